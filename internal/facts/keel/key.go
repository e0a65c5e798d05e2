package keel

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/rusenask/cron"

	"github.com/clustervet/clustervet/internal/facts/kyverno"
	"github.com/clustervet/clustervet/internal/facts/truth"
	"github.com/clustervet/clustervet/internal/model"
	"github.com/clustervet/clustervet/internal/tree"
)

// The keys that Go has to parse or to look for.
const (
	prefix          = "keel."
	keyPolicy       = "keel.sh/policy"
	keyLegacyPolicy = "keel.observer/policy"
	keySchedule     = "keel.sh/pollSchedule"
	keyApprovals    = "keel.sh/approvals"
	keyMonitor      = "keel.sh/monitorContainers"
)

// keyNames are the keys of #Metadata.
var keyNames = []string{
	keyPolicy, keyLegacyPolicy, keySchedule, keyApprovals, keyMonitor,
	"keel.sh/matchTag", "keel.sh/match-tag", "keel.sh/matchPreRelease", "keel.sh/trigger", "keel.sh/initContainers",
}

// fields are the two maps of an object's metadata.
var fields = []string{kyverno.Labels, kyverno.Annotations}

// entry is one of Keel's keys on an object.
type entry struct {
	// field is labels or annotations. The key is name as it was written.
	field, name, key string
	kyverno.Entry
}

// entries are the keys in one place, in a fixed order.
type entries []entry

// nameOf returns the one of keyNames that key stands for, or "".
func nameOf(key string) string {
	switch {
	case strings.EqualFold(key, keyMonitor):
		return keyMonitor
	case strings.HasPrefix(key, prefix) && slices.Contains(keyNames, key):
		return key
	}
	return ""
}

// hasKeys reports whether an object or a pod template declares any key.
func hasKeys(holder *tree.Node) bool {
	for _, field := range fields {
		for key := range holder.Fields("metadata", field) {
			if nameOf(key) != "" {
				return true
			}
		}
	}
	return false
}

// written reads the keys of a metadata block that are surely there.
func written(metadata *tree.Node) entries {
	var all entries
	for _, field := range fields {
		for key, value := range metadata.Fields(field) {
			if name := nameOf(key); name != "" && value.IsUnknown() {
				all = append(all, entry{field, name, key, kyverno.Entry{Present: truth.Unknown}})
			} else if name != "" {
				all = append(all, entry{field, name, key, kyverno.Entry{Present: truth.Yes, Value: value.Text}})
			}
		}
	}
	return all
}

// mutated reads the keys that are there, or may be, after Kyverno.
func mutated(md *kyverno.Metadata) entries {
	var all entries
	for _, field := range fields {
		found := md.Select(field, func(key string) bool { return nameOf(key) != "" })
		// A map that is unknown as a whole, or a computed key, names no key.
		if md.Get(field, prefix+"sh/any").Present == truth.Unknown {
			for _, name := range keyNames {
				found[name] = md.Get(field, name)
			}
		}
		start := len(all)
		for key, e := range found {
			if name := nameOf(key); name != "" && e.Present != truth.No {
				all = append(all, entry{field, name, key, e})
			}
		}
		slices.SortFunc(all[start:], func(a, b entry) int { return strings.Compare(a.key, b.key) })
	}
	return all
}

// find returns the entry for one of keyNames, or nil.
func (all entries) find(field, name string) *entry {
	for i := range all {
		if all[i].field == field && all[i].name == name {
			return &all[i]
		}
	}
	return nil
}

func (all entries) hasPolicy() bool {
	return slices.ContainsFunc(all, func(e entry) bool { return e.name == keyPolicy || e.name == keyLegacyPolicy })
}

// Key is #Key of schema/keel.
type Key struct {
	Set     bool            `json:"set"`
	Known   bool            `json:"known"`
	Key     string          `json:"key"`
	Value   string          `json:"value"`
	Lower   string          `json:"lower"`
	Place   string          `json:"place"`
	Path    string          `json:"path"`
	Source  string          `json:"source"`
	Own     bool            `json:"own"`
	Targets bool            `json:"targets"`
	Related []model.Related `json:"related"`
	Valid   bool            `json:"valid"`
	Scheme  string          `json:"scheme"`
	Pattern string          `json:"pattern"`
	Compare bool            `json:"compare"`
	Fields  int             `json:"fields"`
}

var absentKey = tree.From(Key{Known: true})

// node is #Metadata. template is the path of the pod template, if the keys are on it.
func (all entries) node(template tree.Path) *tree.Node {
	metadata := tree.NewMap()
	for _, field := range fields {
		keys := tree.NewMap()
		for _, name := range keyNames {
			if e := all.find(field, name); e != nil {
				keys.Add(name, tree.From(e.describe(template)))
			} else {
				keys.Add(name, absentKey)
			}
		}
		metadata.Add(field, keys)
	}
	return metadata
}

func (e *entry) describe(template tree.Path) Key {
	k := Key{
		Set: true, Known: e.Present == truth.Yes, Key: e.key, Value: e.Value, Lower: strings.ToLower(e.Value),
		Place: strings.TrimSuffix(e.field, "s"), Path: slices.Concat(template, tree.Path{"metadata", e.field, e.key}).String(),
		Own: e.Rule == nil, Targets: e.ThroughTargets(),
	}
	if template != nil {
		k.Place = "pod template " + k.Place
	}
	if k.Source = k.Place; e.Rule != nil {
		at := e.Rule.Path
		if i := slices.IndexFunc(e.Rule.Writes, func(w kyverno.Write) bool { return w.Field == e.field && w.Key == e.key }); i >= 0 {
			at = e.Rule.Writes[i].Path
		}
		k.Source, k.Related = e.Rule.Policy.Ref.String(), related(e.Rule, at)
	}
	if k.Known {
		k.parse(e.name)
	}
	return k
}

// related is a place in a Kyverno rule.
func related(r *kyverno.Rule, at tree.Path) []model.Related {
	note := r.Policy.Ref.String()
	if r.Name != "" {
		note += ", rule " + r.Name
	}
	return []model.Related{{Pos: r.Policy.At(at), Note: note}}
}

// parse reads the value with the libraries that Keel uses.
func (k *Key) parse(name string) {
	switch name {
	case keyPolicy, keyLegacyPolicy:
		scheme, pattern, ok := strings.Cut(k.Value, ":")
		if !ok {
			return
		}
		k.Scheme, k.Pattern, k.Valid = scheme, pattern, !strings.Contains(pattern, ":")
		if scheme == "regexp" {
			expr, err := regexp.Compile(pattern)
			k.Valid, k.Compare = err == nil, err == nil && expr.SubexpIndex("compare") >= 0
		}
	case keySchedule:
		// The library reads the first byte unguarded.
		if k.Value != "" {
			_, err := cron.Parse(k.Value)
			k.Valid = err == nil
		}
		if !strings.HasPrefix(k.Value, "@") {
			k.Fields = len(strings.Fields(k.Value))
		}
	case keyApprovals:
		_, err := strconv.Atoi(k.Value)
		k.Valid = err == nil
	case keyMonitor:
		_, err := regexp.Compile(k.Value)
		k.Valid = err == nil
	}
}
