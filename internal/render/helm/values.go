package helm

import (
	"slices"
	"strconv"
	"strings"
	"text/template"

	"github.com/clustervet/clustervet/internal/tree"
)

// values gives the release's values the Go types that templates find them in.
func (j *job) values(v variant) map[string]any {
	values, _ := j.value(j.install.Values, nil, v).(map[string]any)
	if values == nil {
		return map[string]any{}
	}
	return values
}

func (j *job) value(n *tree.Node, at tree.Path, v variant) any {
	switch {
	case n == nil:
		return nil
	case n.Kind == tree.Map:
		fields := make(map[string]any, len(n.Kids))
		for i := range n.Kids {
			fields[n.Kids[i].Key] = j.value(&n.Kids[i], append(at, n.Kids[i].Key), v)
		}
		return fields
	case n.Kind == tree.List:
		items := make([]any, len(n.Kids))
		for i := range n.Kids {
			items[i] = j.value(&n.Kids[i], append(at, strconv.Itoa(i)), v)
		}
		return items
	case n.Kind == tree.Unknown && v.unset:
		// Only a boolean switches a subchart off.
		if strings.HasSuffix(strings.ToLower(n.Key), "enabled") {
			return false
		}
		return ""
	case v.masked && n.Kind == tree.String && j.secrets.in(n):
		return maskText
	case v.masked && (n.Kind == tree.Int || n.Kind == tree.Float) && j.secrets.in(n):
		return j.value(tree.NewInt(1), at, variant{})
	}
	// Helm reads a values file as JSON, in which every number is a float64.
	if whole, ok := n.Integer(); ok && !slices.ContainsFunc(j.install.SetPaths, func(set tree.Path) bool { return hasPrefix(at, set) }) {
		return float64(whole)
	}
	return n.Any()
}

func hasPrefix(path, prefix tree.Path) bool {
	return len(prefix) <= len(path) && slices.Equal(path[:len(prefix)], prefix)
}

// numberFuncs read the placeholder as 1. Sprig would give 0, as it does for an
// unset value, and blur could not tell that the number is unknown.
func numberFuncs() template.FuncMap {
	plain := sprigFuncs()
	one := func(v any) any {
		if v == tree.Placeholder {
			return "1"
		}
		return v
	}
	return template.FuncMap{
		"int":     func(v any) int { return plain["int"].(func(any) int)(one(v)) },
		"int64":   func(v any) int64 { return plain["int64"].(func(any) int64)(one(v)) },
		"float64": func(v any) float64 { return plain["float64"].(func(any) float64)(one(v)) },
		"atoi":    func(text string) int { return plain["int"].(func(any) int)(one(text)) },
	}
}

// blur finds what depends on an unknown value without holding its placeholder, as
// after `if`, `int` or `b64enc`. unset is the same release with those values empty.
func blur(documents, unset []document) {
	for doc, other := range counterparts(documents, unset) {
		if other == nil {
			doc.doubt = "whether the chart makes this object depends on a value that is unknown"
			continue
		}
		// A name stays as it is written, for others to refer to.
		name := doc.body.Get("metadata", "name").Clone()
		blurValue(doc.body, other)
		if name != nil {
			doc.body.Set(name, "metadata", "name")
		}
	}
}

// blurValue makes unknown the scalars of n that differ in other. Of what other
// lacks, texts stay: they are the author's, whereas a switch is the unknown value itself.
func blurValue(n, other *tree.Node) {
	switch n.Kind {
	case tree.Map:
		fields := map[string]*tree.Node{}
		if other.Is(tree.Map) {
			for i := range other.Kids {
				fields[other.Kids[i].Key] = &other.Kids[i]
			}
		}
		for key, field := range n.Fields() {
			blurValue(field, fields[key])
			delete(fields, key)
		}
		for key, field := range other.Fields() {
			if fields[key] != nil && field.Kind == tree.Bool {
				n.Set(tree.NewUnknown(), key)
			}
		}
	case tree.List:
		if other.Is(tree.List) && len(other.Kids) == len(n.Kids) {
			for i := range n.Kids {
				blurValue(&n.Kids[i], &other.Kids[i])
			}
		}
	case tree.Null, tree.Unknown:
	default:
		if other == nil && n.Kind == tree.Bool || other != nil && other.Text != n.Text {
			n.Kind, n.Text = tree.Unknown, tree.UnknownText
		}
	}
}
