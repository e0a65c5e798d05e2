package kyverno

import (
	"slices"
	"strconv"

	"github.com/clustervet/clustervet/internal/facts/truth"
)

// criteria are all that the mutate rules ask of an object, beside its kind and namespace.
type criteria struct {
	names []text
	// ownName is set if a target takes its name from the trigger.
	ownName bool
	// keys are the labels and annotations that are tested; any may be, if one is a pattern.
	keys   map[string]bool
	anyKey bool
}

func criteriaOf(rules []*Rule) criteria {
	c := criteria{keys: map[string]bool{}}
	for _, r := range rules {
		for _, b := range slices.Concat(r.Match.Blocks, r.Exclude.Blocks) {
			c.names = append(c.names, b.names...)
			c.addSelector(b.selector)
			c.addSelector(b.namespaceSelector)
			c.addPairs(b.annotations)
		}
		for _, t := range r.Targets {
			c.names, c.ownName = append(c.names, t.name.text), c.ownName || t.name.from != nil
			c.addSelector(t.selector)
		}
	}
	seen := map[text]bool{}
	c.names = slices.DeleteFunc(c.names, func(name text) bool {
		repeated := seen[name]
		seen[name] = true
		return repeated
	})
	return c
}

func (c *criteria) addSelector(s *labelSelector) {
	if s == nil {
		return
	}
	for _, key := range s.exact.Keys() {
		c.keys[key] = true
	}
	c.addPairs(s.globs)
}

func (c *criteria) addPairs(pairs []pair) {
	for _, p := range pairs {
		c.keys[p.key.glob], c.anyKey = true, c.anyKey || !p.key.literal()
	}
}

// likeness is equal for objects that no mutate rule can tell apart.
type likeness struct {
	kind                   kindSelector
	namespace              text
	visible                truth.Value
	withTargets, asTrigger bool
	// answers are what the object shows to the criteria.
	answers string
}

func (c *criteria) likenessOf(md *Metadata) likeness {
	s := md.subject
	var answers []byte
	if c.ownName || s.kind.isNamespace() {
		answers = strconv.AppendBool(strconv.AppendQuote(answers, s.name.glob), s.name.open)
	} else {
		for _, pattern := range c.names {
			answers = append(answers, pattern.matches(s.name)[0])
		}
	}
	for _, field := range metadataFields {
		keys := s.metadata.Get(field)
		answers = strconv.AppendBool(answers, keys.IsUnknown())
		for key, value := range keys.Fields() {
			if c.anyKey || c.keys[key] {
				answers = strconv.AppendQuote(strconv.AppendQuote(answers, key), value.Written())
				answers = strconv.AppendBool(answers, value.IsUnknown())
			}
		}
	}
	return likeness{s.kind, s.namespace, md.seen(), md.withTargets, md.asTrigger, string(answers)}
}
