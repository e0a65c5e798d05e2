package funcs

import (
	"math"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function/stdlib"

	"github.com/clustervet/clustervet/internal/render/terraform/value"
)

func texts() map[string]Func {
	return map[string]Func{
		"trimspace":   arity(1, 1, drafted(Library(stdlib.TrimSpaceFunc), 0)),
		"chomp":       arity(1, 1, drafted(Library(stdlib.ChompFunc), 0)),
		"indent":      arity(2, 2, drafted(known(indent), 1)),
		"replace":     arity(3, 3, drafted(known(replace), 0)),
		"join":        arity(2, math.MaxInt, drafted(known(join), 1)),
		"format":      arity(1, math.MaxInt, drafted(padded(Library(stdlib.FormatFunc)), 1)),
		"formatlist":  arity(1, math.MaxInt, padded(Library(stdlib.FormatListFunc))),
		"regexall":    arity(2, 2, splitting(Library(stdlib.RegexAllFunc))),
		"csvdecode":   arity(1, 1, splitting(Library(stdlib.CSVDecodeFunc))),
		"split":       arity(2, 2, split),
		"startswith":  test(strings.HasPrefix),
		"endswith":    test(strings.HasSuffix),
		"strcontains": test(strings.Contains),
		"basename":    mapping(path.Base),
		"dirname":     mapping(path.Dir),
	}
}

func test(f func(s, part string) bool) Func {
	return scalars(2, func(args []string) (cty.Value, bool) { return cty.BoolVal(f(args[0], args[1])), true })
}

// drafted lets a function that copies text to its result work around unknown and secret
// parts. at is the argument whose text is copied; for join and format, the later ones are too.
func drafted(f Func, at int) Func {
	return func(b *value.Budget, args []cty.Value) (cty.Value, bool) {
		var parts draftParts
		spelled := slices.Clone(args)
		for i := at; i < len(args) && (i == at || at > 0); i++ {
			b.Weigh(args[i])
			spelled[i] = parts.spell(args[i])
		}
		out, ok := f(b, spelled)
		if !ok || !out.IsKnown() {
			return value.Unknown, ok || parts.holes > 0
		}
		return parts.restore(out), true
	}
}

// draftParts are the unknown and secret scalars that went into a text.
type draftParts struct {
	holes   int
	secrets []cty.Value
}

// spell returns v without marks, and with text in the place of what is unknown.
func (d *draftParts) spell(v cty.Value) cty.Value {
	switch {
	case value.IsMap(v):
		fields := map[string]cty.Value{}
		for key, item := range value.Items(v) {
			fields[key.AsString()] = d.spell(item)
		}
		return cty.ObjectVal(fields)
	case value.IsList(v):
		items := value.Values(v)
		for i, item := range items {
			items[i] = d.spell(item)
		}
		return cty.TupleVal(items)
	case value.IsSensitive(v):
		d.secrets = append(d.secrets, v)
	}
	if v.IsKnown() {
		return value.Bare(v)
	}
	text, _ := value.Text(v)
	d.holes += value.Holes(text)
	return cty.StringVal(text)
}

// restore marks a text that was made of spelled values. If it lost a hole it is
// wholly unknown, and if it changed a secret it is wholly secret.
func (d *draftParts) restore(out cty.Value) cty.Value {
	text, _ := value.Text(out)
	if value.Holes(text) < d.holes {
		return value.Unknown
	}
	out = value.Derived(value.String(text), out)
	for _, secret := range d.secrets {
		for _, part := range value.SecretParts(secret) {
			if !strings.Contains(text, part) {
				return value.Sensitive(out)
			}
		}
	}
	return value.Carry(out, d.secrets...)
}

// spendBytes charges for a text of count pieces before it is made.
func spendBytes(b *value.Budget, count, each int) {
	b.Spend(int(min(float64(count)*float64(each)/value.BytesPerStep, math.MaxInt32)))
}

func indent(b *value.Budget, args []cty.Value) (cty.Value, bool) {
	spaces, ok := integer(args[0])
	text, scalar := value.Text(args[1])
	if !ok || !scalar || spaces < 0 {
		return value.Unknown, false
	}
	spendBytes(b, strings.Count(text, "\n")+1, spaces)
	return cty.StringVal(strings.ReplaceAll(text, "\n", "\n"+strings.Repeat(" ", spaces))), true
}

func replace(b *value.Budget, args []cty.Value) (cty.Value, bool) {
	return scalars(3, func(args []string) (cty.Value, bool) {
		text, old, with := args[0], args[1], args[2]
		if len(old) < 2 || old[0] != '/' || old[len(old)-1] != '/' {
			spendBytes(b, strings.Count(text, old), len(with))
			return cty.StringVal(strings.ReplaceAll(text, old, with)), true
		}
		pattern, err := regexp.Compile(old[1 : len(old)-1])
		if err != nil {
			return value.Unknown, false
		}
		matches := len(pattern.FindAllStringIndex(text, b.Left))
		b.Spend(matches)
		spendBytes(b, matches, len(with))
		spendBytes(b, strings.Count(with, "$"), len(text))
		return cty.StringVal(pattern.ReplaceAllString(text, with)), true
	})(b, args)
}

func join(b *value.Budget, args []cty.Value) (cty.Value, bool) {
	separator, ok := value.Text(args[0])
	var parts []string
	for _, list := range args[1:] {
		ok = ok && value.IsList(list)
		for _, item := range value.Items(list) {
			text, scalar := value.Text(item)
			parts, ok = append(parts, text), ok && scalar
		}
	}
	spendBytes(b, len(parts), len(separator))
	return value.Derived(cty.StringVal(strings.Join(parts, separator)), args[0]), ok
}

// splitting charges for a function that may make a value of every other byte of its last argument.
func splitting(f Func) Func {
	return func(b *value.Budget, args []cty.Value) (cty.Value, bool) {
		text, _ := value.Text(args[len(args)-1])
		b.Spend(len(text) / 2)
		return f(b, args)
	}
}

var verbWidths = regexp.MustCompile(`%[-+# 0]*(\d*)\.?(\d*)`)

// padded charges for the most that the verbs of a format can write.
func padded(f Func) Func {
	return func(b *value.Budget, args []cty.Value) (cty.Value, bool) {
		format, _ := value.Text(args[0])
		rows, size, before := 1, len(format), b.Left
		for _, arg := range args[1:] {
			if b.Weigh(arg); value.IsList(arg) {
				rows = max(rows, value.Bare(arg).LengthInt())
			}
		}
		// Only a verb with an index can write an argument twice.
		spendBytes(b, strings.Count(format, "]"), (before-b.Left)*value.BytesPerStep)
		for _, verb := range verbWidths.FindAllStringSubmatch(format, -1) {
			for _, digits := range verb[1:] {
				width, _ := strconv.ParseInt(digits, 10, 32)
				size += int(width)
			}
		}
		spendBytes(b, rows, size)
		return f(b, args)
	}
}

// split cuts a text that is known in part only between YAML documents; any other
// separator may well be in the unknown part.
func split(b *value.Budget, args []cty.Value) (cty.Value, bool) {
	separator, separatorOK := value.Text(args[0])
	text, textOK := value.Text(args[1])
	documents := strings.Contains(separator, "---")
	if !separatorOK || !textOK || !args[0].IsKnown() || !args[1].IsKnown() && (!documents || !strings.Contains(text, separator)) {
		return value.Unknown, separatorOK && textOK
	}
	b.Spend(strings.Count(text, separator) + len(text)/value.BytesPerStep)
	var items []cty.Value
	for part := range strings.SplitSeq(text, separator) {
		if documents {
			items = append(items, value.Carry(value.String(part), args[1]))
		} else {
			items = append(items, value.Derived(cty.StringVal(part), args[1]))
		}
	}
	return cty.TupleVal(items), true
}
