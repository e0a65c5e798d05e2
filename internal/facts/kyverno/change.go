package kyverno

import (
	"cmp"

	"github.com/clustervet/clustervet/internal/facts/truth"
)

// Entry is what is known of one label or annotation.
type Entry struct {
	// Present is unknown if either the presence or the value is.
	Present truth.Value
	Value   string
	// Rule is the rule that gave the value, or that may change it; nil for the object's own.
	Rule *Rule
}

// ThroughTargets reports whether the value comes from a rule with targets, which
// runs in the background, some time after admission.
func (e Entry) ThroughTargets() bool { return e.Rule != nil && len(e.Rule.Targets) > 0 }

// change is the sum of some writes to one key. The zero change writes nothing.
type change struct {
	writes bool
	// sure is set if the key is there afterwards, and known if value is all that is written.
	sure, known bool
	// overwrites is set if an earlier value may be replaced, and firm if it surely is.
	overwrites, firm bool
	value            string
	rule             *Rule
}

func ownChange(value string, present truth.Value) change {
	yes := present == truth.Yes
	return change{writes: present != truth.No, sure: yes, known: yes, value: value}
}

func (w *Write) change(rule *Rule, applies truth.Value) change {
	if applies == truth.No {
		return change{}
	}
	sure := applies == truth.Yes && !w.Conditional && !w.Unknown && !wild(w.Key)
	return change{
		writes: true, sure: sure, known: !w.Unknown,
		overwrites: !w.IfAbsent, firm: sure && !w.IfAbsent, value: w.Value, rule: rule,
	}
}

func (c change) agrees(d change) bool { return c.known && d.known && c.value == d.value }

// then is c followed by d.
func (c change) then(d change) change {
	switch {
	case c.agrees(d):
	case d.firm:
		return d
	case c.sure && !d.overwrites:
		return c
	}
	return c.with(d)
}

// with is c and d in either order.
func (c change) with(d change) change {
	switch {
	case !d.writes:
		return c
	case !c.writes:
		return d
	case c.agrees(d):
		if !c.sure && d.sure {
			c.rule = d.rule
		}
		c.sure, c.firm, c.overwrites = c.sure || d.sure, c.firm || d.firm, c.overwrites || d.overwrites
		return c
	case c.firm && !d.overwrites:
		return c
	case d.firm && !c.overwrites:
		return d
	}
	return change{writes: true, overwrites: c.overwrites || d.overwrites, rule: cmp.Or(c.rule, d.rule)}
}

// absorbs reports whether c stays as it is with one more write, so that its rule need not be matched.
func (c change) absorbs(w *Write) bool {
	same := c.known && !w.Unknown && c.value == w.Value
	switch {
	case c.firm:
		return same || w.IfAbsent
	case c.sure:
		return same && w.IfAbsent
	}
	return c.writes && !c.known && (c.overwrites || w.IfAbsent)
}

func (c change) entry() Entry {
	switch {
	case !c.writes:
		return Entry{Present: truth.No}
	case c.sure && c.known:
		return Entry{Present: truth.Yes, Value: c.value, Rule: c.rule}
	}
	return Entry{Present: truth.Unknown, Rule: c.rule}
}
