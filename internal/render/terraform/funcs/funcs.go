// Package funcs holds Terraform's pure functions. Most are cty's; those written here
// are Terraform's own, or keep more of a value that is known only in part.
package funcs

import (
	"maps"
	"strconv"
	"sync"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"
	"github.com/zclconf/go-cty/cty/function/stdlib"

	"github.com/clustervet/clustervet/internal/render/terraform/value"
)

// Func computes a result, and reports false where Terraform would fail.
type Func func(b *value.Budget, args []cty.Value) (cty.Value, bool)

// Lookup finds a function by name.
func Lookup(name string) (Func, bool) {
	f, ok := table()[name]
	return f, ok
}

var table = sync.OnceValue(func() map[string]Func {
	all := map[string]Func{}
	for name, f := range map[string]function.Function{
		"abs": stdlib.AbsoluteFunc, "ceil": stdlib.CeilFunc, "floor": stdlib.FloorFunc, "log": stdlib.LogFunc,
		"max": stdlib.MaxFunc, "min": stdlib.MinFunc, "parseint": stdlib.ParseIntFunc, "pow": stdlib.PowFunc,
		"signum": stdlib.SignumFunc, "lower": stdlib.LowerFunc, "upper": stdlib.UpperFunc, "title": stdlib.TitleFunc,
		"strrev": stdlib.ReverseFunc, "substr": stdlib.SubstrFunc, "trim": stdlib.TrimFunc,
		"trimprefix": stdlib.TrimPrefixFunc, "trimsuffix": stdlib.TrimSuffixFunc,
		"regex":      stdlib.RegexFunc,
		"formatdate": stdlib.FormatDateFunc, "timeadd": stdlib.TimeAddFunc,
		"compact": stdlib.CompactFunc, "sort": stdlib.SortFunc, "chunklist": stdlib.ChunklistFunc,
		"setunion": stdlib.SetUnionFunc, "setintersection": stdlib.SetIntersectionFunc, "setsubtract": stdlib.SetSubtractFunc,
	} {
		all[name] = Library(f)
	}
	for _, group := range []map[string]Func{collections(), texts(), encodings(), networks()} {
		maps.Copy(all, group)
	}
	return all
})

// Library adapts a cty function. Its result is secret if any part of an argument is.
func Library(f function.Function) Func {
	params, rest := f.Params(), f.VarParam()
	return func(b *value.Budget, args []cty.Value) (cty.Value, bool) {
		if len(args) < len(params) || rest == nil && len(args) > len(params) {
			return value.Unknown, false
		}
		plain, sensitive := make([]cty.Value, len(args)), false
		for i, arg := range args {
			param := rest
			if i < len(params) {
				param = &params[i]
			}
			b.Weigh(arg)
			arg, secret := value.Strip(arg)
			arg, ok := b.Convert(arg, param.Type)
			if !ok {
				return value.Unknown, false
			}
			plain[i], sensitive = value.Bare(arg), sensitive || secret
		}
		out, err := f.Call(plain)
		if err != nil {
			// cty also refuses some arguments only because their type is not known yet.
			return value.Unknown, !cty.TupleVal(plain).IsWhollyKnown()
		}
		out = value.Listed(out)
		b.Weigh(out)
		if sensitive {
			out = value.Sensitive(out)
		}
		return out, true
	}
}

// arity makes f fail unless it has from least to most arguments.
func arity(least, most int, f Func) Func {
	return func(b *value.Budget, args []cty.Value) (cty.Value, bool) {
		if len(args) < least || len(args) > most {
			return value.Unknown, false
		}
		return f(b, args)
	}
}

// known makes the result of f unknown if an argument is.
func known(f Func) Func {
	return func(b *value.Budget, args []cty.Value) (cty.Value, bool) {
		for _, arg := range args {
			if !arg.IsKnown() {
				return value.Unknown, true
			}
		}
		return f(b, args)
	}
}

// scalars adapts a function of n scalars, which it takes as text.
func scalars(n int, f func(args []string) (cty.Value, bool)) Func {
	return arity(n, n, known(func(b *value.Budget, args []cty.Value) (cty.Value, bool) {
		texts := make([]string, n)
		for i, arg := range args {
			var ok bool
			if texts[i], ok = value.Text(arg); !ok {
				return value.Unknown, false
			}
			b.Weigh(arg)
		}
		out, ok := f(texts)
		if !ok {
			return value.Unknown, false
		}
		return value.Derived(out, args...), true
	}))
}

// mapping adapts a function from one string to another.
func mapping(f func(string) string) Func {
	return scalars(1, func(args []string) (cty.Value, bool) { return cty.StringVal(f(args[0])), true })
}

func integer(v cty.Value) (int, bool) {
	text, _ := value.Known(v)
	i, err := strconv.Atoi(text)
	return i, err == nil
}
