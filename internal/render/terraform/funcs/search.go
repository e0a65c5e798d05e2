package funcs

import (
	"github.com/zclconf/go-cty/cty"

	"github.com/clustervet/clustervet/internal/render/terraform/value"
)

// Equal compares two values; the result may be unknown. A list equals a tuple
// of the same items, since the functions here return tuples where Terraform's return lists.
func Equal(b *value.Budget, x, y cty.Value) cty.Value {
	if x, y := value.Bare(x), value.Bare(y); x.Type() == cty.String && y.Type() == cty.String && x.IsKnown() && y.IsKnown() && !x.IsNull() && !y.IsNull() {
		b.Spend(min(len(x.AsString()), len(y.AsString())) / (16 * value.BytesPerStep))
		return cty.BoolVal(x.AsString() == y.AsString())
	}
	b.Weigh(x)
	b.Weigh(y)
	x, _ = value.Strip(x)
	y, _ = value.Strip(y)
	return asTuple(x).Equals(asTuple(y))
}

func asTuple(v cty.Value) cty.Value {
	if value.IsList(v) && v.Type().IsListType() {
		return cty.TupleVal(value.Values(v))
	}
	return v
}

// position finds item in list: -1 if it is not there. It is unsure if an unknown item came first.
func position(b *value.Budget, list, item cty.Value) (at int, sure bool) {
	sure = true
	b.Visit(list)
	for i, candidate := range value.Values(list) {
		if same := Equal(b, candidate, item); !same.IsKnown() {
			sure = false
		} else if same.True() {
			return i, sure
		}
	}
	return -1, sure
}

func contains(b *value.Budget, args []cty.Value) (cty.Value, bool) {
	if has, sure := value.SetHas(args[0], args[1]); sure {
		return cty.BoolVal(has), true
	}
	if at, sure := position(b, args[0], args[1]); at >= 0 || sure {
		return cty.BoolVal(at >= 0), value.IsList(args[0])
	}
	return value.Unknown, true
}

func index(b *value.Budget, args []cty.Value) (cty.Value, bool) {
	if at, sure := position(b, args[0], args[1]); sure {
		return cty.NumberIntVal(int64(at)), at >= 0
	}
	return value.Unknown, true
}

func matchkeys(b *value.Budget, args []cty.Value) (cty.Value, bool) {
	items, names := value.Values(args[0]), value.Values(args[1])
	if len(items) != len(names) {
		return value.Unknown, false
	}
	var kept []cty.Value
	for i, name := range names {
		if at, sure := position(b, args[2], name); at >= 0 {
			kept = append(kept, items[i])
		} else if !sure {
			return value.Unknown, true
		}
	}
	return cty.TupleVal(kept), true
}
