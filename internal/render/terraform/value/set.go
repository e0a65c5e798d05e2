package value

import (
	"iter"

	"github.com/zclconf/go-cty/cty"
)

// members marks a set with its items, which cty would sort anew for every look at them.
type members struct {
	// of is the set's type. cty keeps marks when it converts a value; they do not describe the result.
	of    cty.Type
	items []cty.Value
	known bool
	// texts holds the items of a set of strings.
	texts map[string]bool
}

// Listed makes a set quick to go through and to search. It leaves any other value alone.
func Listed(v cty.Value) cty.Value {
	if !IsList(v) || !v.Type().IsSetType() {
		return v
	}
	m := &members{of: v.Type(), items: Bare(v).AsValueSlice(), known: true, texts: map[string]bool{}}
	for _, item := range m.items {
		m.known = m.known && item.IsWhollyKnown()
		if text, ok := Known(item); ok && item.Type() == cty.String {
			m.texts[text] = true
		}
	}
	return v.Mark(m)
}

// membersOf returns what Listed noted of v; nil if it did not.
func membersOf(v cty.Value) *members {
	if v.Type().IsSetType() {
		for mark := range v.Marks() {
			if m, ok := mark.(*members); ok && m.of.Equals(v.Type()) {
				return m
			}
		}
	}
	return nil
}

// SetHas looks up a string in a set. It is not sure if that takes a search.
func SetHas(set, item cty.Value) (has, sure bool) {
	m := membersOf(set)
	text, known := Known(item)
	if m == nil || !known || item.Type() != cty.String {
		return false, false
	}
	return m.texts[text], m.texts[text] || m.known
}

// elements yields the keys and items of a collection, as cty does.
func elements(v cty.Value) iter.Seq2[cty.Value, cty.Value] {
	m := membersOf(v)
	if m == nil {
		return Bare(v).Elements()
	}
	return func(yield func(cty.Value, cty.Value) bool) {
		for _, item := range m.items {
			if !yield(item, item) {
				return
			}
		}
	}
}
