package value

import (
	"iter"
	"strconv"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"
)

// IsMap reports whether v is a known map or object.
func IsMap(v cty.Value) bool {
	return v.IsKnown() && !v.IsNull() && (v.Type().IsMapType() || v.Type().IsObjectType())
}

// IsList reports whether v is a known list, tuple or set.
func IsList(v cty.Value) bool {
	t := v.Type()
	return v.IsKnown() && !v.IsNull() && (t.IsListType() || t.IsTupleType() || t.IsSetType())
}

// Countable reports whether v is a collection whose keys are known.
// In a set, an unknown item may equal another.
func Countable(v cty.Value) bool {
	if m := membersOf(v); m != nil {
		return m.known
	}
	return IsMap(v) || IsList(v) && (!v.Type().IsSetType() || v.IsWhollyKnown())
}

// Items yields the keys and values of a collection, in Terraform's order; of anything else, none.
func Items(v cty.Value) iter.Seq2[cty.Value, cty.Value] {
	return func(yield func(cty.Value, cty.Value) bool) {
		if !IsMap(v) && !IsList(v) {
			return
		}
		sensitive, set := IsSensitive(v), v.Type().IsSetType()
		for key, item := range elements(v) {
			if sensitive {
				item = Sensitive(item)
			}
			if set {
				key = item
			}
			if !yield(key, item) {
				return
			}
		}
	}
}

// Values lists the items of a collection.
func Values(v cty.Value) []cty.Value {
	var items []cty.Value
	for _, item := range Items(v) {
		items = append(items, item)
	}
	return items
}

// Fields returns the entries of a map or an object, in a map that the caller may change.
func Fields(v cty.Value) map[string]cty.Value {
	fields := map[string]cty.Value{}
	for key, item := range Items(v) {
		fields[key.AsString()] = item
	}
	return fields
}

// Index returns coll[key], and false where Terraform would fail.
func Index(coll, key cty.Value) (cty.Value, bool) {
	if !coll.IsKnown() || !key.IsKnown() {
		return Derived(Unknown, coll), !coll.IsNull()
	}
	name, ok := Text(key)
	if !ok || coll.IsNull() {
		return Unknown, false
	}
	bare := Bare(coll)
	switch t := bare.Type(); {
	case t.IsObjectType() && t.HasAttribute(name):
		return Derived(bare.GetAttr(name), coll), true
	case t.IsObjectType():
		return Unknown, coll.HasMark(open{})
	case t.IsMapType():
		key = cty.StringVal(name)
	case t.IsListType() || t.IsTupleType():
		i, err := strconv.ParseInt(name, 10, 32)
		if err != nil {
			return Unknown, false
		}
		key = cty.NumberIntVal(i)
	default:
		return Unknown, false
	}
	if bare.HasIndex(key).False() {
		return Unknown, false
	}
	return Derived(bare.Index(key), coll), true
}

// Attr returns the attribute of an object, or null if it has none.
func Attr(v cty.Value, name string) cty.Value {
	if attr, ok := Index(v, cty.StringVal(name)); ok {
		return attr
	}
	return cty.NullVal(cty.DynamicPseudoType)
}

// Convert is cty's conversion, but in linear time for collections whose items have one type.
func (b *Budget) Convert(v cty.Value, want cty.Type) (cty.Value, bool) {
	switch {
	case want == cty.DynamicPseudoType:
		return v, true
	case !v.IsKnown() && (want == cty.String || want == cty.Number || want == cty.Bool):
		return cty.UnknownVal(want).WithSameMarks(v), true
	case (want.IsListType() || want.IsSetType()) && IsList(v), want.IsMapType() && IsMap(v):
		return b.convertItems(v, want)
	case want.IsObjectType() && IsMap(v):
		return b.convertObject(v, want)
	}
	return b.convert(v, want)
}

func (b *Budget) convert(v cty.Value, want cty.Type) (cty.Value, bool) {
	b.Weigh(v)
	out, err := convert.Convert(v, want)
	if err != nil {
		return Unknown, false
	}
	return out, true
}

func (b *Budget) convertItems(v cty.Value, want cty.Type) (cty.Value, bool) {
	var keys []string
	var items []cty.Value
	for key, item := range Items(Nonsensitive(v)) {
		b.Weigh(item)
		item, ok := b.Convert(item, want.ElementType())
		if !ok {
			return Unknown, false
		}
		if want.IsMapType() {
			keys = append(keys, key.AsString())
		}
		items = append(items, item)
	}
	fields := make(map[string]cty.Value, len(keys))
	for i, key := range keys {
		fields[key] = items[i]
	}
	var out cty.Value
	switch {
	case len(items) == 0:
		return b.convert(v, want)
	case !cty.CanListVal(items):
		b.Spend(len(items) * len(items) / 16) // cty compares each type with each other
		if out, ok := b.convert(v, want); ok && (out.IsKnown() || want.IsSetType()) {
			return out, true
		} else if v.IsWhollyKnown() {
			return Unknown, false
		}
		// An unknown value has no type to agree on, which is no reason to lose the others.
		if out = cty.TupleVal(items); want.IsMapType() {
			out = cty.ObjectVal(fields)
		}
	case want.IsMapType():
		out = cty.MapVal(fields)
	case want.IsSetType():
		b.Spend(setCost * len(items))
		out = Listed(narrow(cty.SetVal(items)))
	default:
		out = cty.ListVal(items)
	}
	return Derived(out, v), true
}

func (b *Budget) convertObject(v cty.Value, want cty.Type) (cty.Value, bool) {
	attrs := map[string]cty.Value{}
	for name, t := range want.AttributeTypes() {
		attr, ok := Index(v, cty.StringVal(name))
		if ok {
			attr, ok = b.Convert(attr, t)
		} else if ok = want.AttributeOptional(name); ok {
			attr = cty.NullVal(t.WithoutOptionalAttributesDeep())
		}
		if !ok {
			return Unknown, false
		}
		attrs[name] = attr
	}
	return cty.ObjectVal(attrs), true
}
