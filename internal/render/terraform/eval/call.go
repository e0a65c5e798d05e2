package eval

import (
	"errors"
	"io/fs"
	"path"
	"path/filepath"
	"strings"
	"unicode/utf8"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/clustervet/clustervet/internal/model"
	"github.com/clustervet/clustervet/internal/render/terraform/funcs"
	"github.com/clustervet/clustervet/internal/render/terraform/syntax"
	"github.com/clustervet/clustervet/internal/render/terraform/value"
)

const (
	// maxTemplates bounds template files that render one another.
	maxTemplates = 32
	// diskCost is the steps that one look at the disk is worth.
	diskCost = 20
)

func (s scope) call(e *hclsyntax.FunctionCallExpr) cty.Value {
	name := strings.TrimPrefix(e.Name, "core::")
	switch {
	case name == "try":
		for _, arg := range e.Args {
			if v, ok := s.attempt(arg); ok {
				return v
			}
		}
		return s.fail()
	case name == "can" && len(e.Args) == 1:
		if v, ok := s.attempt(e.Args[0]); !ok || v.IsKnown() {
			return cty.BoolVal(ok)
		}
		return cty.UnknownVal(cty.Bool)
	}
	args := s.all(e.Args)
	if e.ExpandFinal {
		last := args[len(args)-1]
		if !value.IsList(last) {
			return s.must(value.Unknown, !last.IsKnown())
		}
		args = append(args[:len(args)-1], value.Values(last)...)
		s.budget.Spend(len(args))
	}
	if f, ok := funcs.Lookup(name); ok {
		return s.must(f(&s.budget, args))
	}
	if f, ok := s.fileFunction(name, args); ok {
		path, known := value.Known(args[0])
		if !known || downloaded(path) {
			return s.must(value.Unknown, known || !args[0].IsKnown())
		}
		s.budget.Spend(diskCost)
		return value.Derived(f(s.host.path(path)), args[0])
	}
	return s.host.function(name, args)
}

// fileFunction returns a function whose first argument is a path, with its other arguments given.
func (s scope) fileFunction(name string, args []cty.Value) (func(path string) cty.Value, bool) {
	digest, isDigest := funcs.OfFile(name)
	switch {
	case len(args) == 1 && isDigest:
		return func(path string) cty.Value {
			return s.read(path, func(data []byte) cty.Value { return cty.StringVal(digest(data)) })
		}, true
	case len(args) == 1 && name == "file":
		return func(path string) cty.Value {
			return s.read(path, func(data []byte) cty.Value { return s.must(cty.StringVal(string(data)), utf8.Valid(data)) })
		}, true
	case len(args) == 1 && name == "fileexists":
		return s.fileExists, true
	case len(args) == 1 && name == "abspath":
		return func(path string) cty.Value { return cty.StringVal(filepath.ToSlash(path)) }, true
	case len(args) == 2 && name == "fileset":
		return func(dir string) cty.Value { return s.fileSet(dir, args[1]) }, true
	case len(args) == 2 && name == "templatefile":
		return func(path string) cty.Value {
			return s.read(path, func(data []byte) cty.Value { return s.template(path, data, args[1]) })
		}, true
	}
	return nil, false
}

// read hands a file's content to use. An encrypted file is unknown.
func (s scope) read(path string, use func([]byte) cty.Value) cty.Value {
	data, ok := s.contents[path]
	if !ok {
		var err error
		if data, err = s.repo.ReadFile(path); err != nil {
			return s.must(value.Unknown, s.refused(err))
		}
		s.contents[path], s.used[path] = data, true
	}
	if syntax.Encrypted(data) {
		return cty.UnknownVal(cty.String)
	}
	s.budget.Spend(len(data) / value.BytesPerStep)
	return use(data)
}

func (s scope) fileExists(path string) cty.Value {
	info, err := s.repo.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return cty.False
	case err != nil:
		return cty.UnknownVal(cty.Bool)
	}
	return s.must(cty.True, info.Mode().IsRegular())
}

func (s scope) fileSet(dir string, glob cty.Value) cty.Value {
	pattern, ok := value.Known(glob)
	if !ok || !doublestar.ValidatePattern(pattern) {
		return s.must(value.Unknown, !glob.IsKnown())
	}
	base, pattern := doublestar.SplitPattern(path.Clean(pattern))
	if _, err := s.repo.Real(join(dir, base)); s.refused(err) {
		return value.Unknown
	}
	deepest := strings.Count(pattern, "/")
	// Each {a,b} doubles the work of a match.
	matchCost := 1 << min(strings.Count(pattern, "{"), 30)
	var found []cty.Value
	var walk func(sub string, depth int)
	walk = func(sub string, depth int) {
		entries, _ := s.repo.ReadDir(filepath.Join(dir, base, sub))
		s.budget.Spend(diskCost)
		for _, entry := range entries {
			s.budget.Spend(matchCost)
			switch name := path.Join(sub, entry.Name()); {
			case !entry.IsDir():
				if doublestar.MatchUnvalidated(pattern, name) {
					found = append(found, cty.StringVal(path.Join(base, name)))
				}
			case !downloaded(entry.Name()) && (depth < deepest || strings.Contains(pattern, "**")):
				walk(name, depth+1)
			}
		}
	}
	walk("", 0)
	if len(found) == 0 {
		return cty.SetValEmpty(cty.String)
	}
	return value.Listed(cty.SetVal(found))
}

type templateFile struct {
	expr hclsyntax.Expression
	err  *syntax.Error
}

func (s scope) template(path string, data []byte, vars cty.Value) cty.Value {
	if s.templates >= maxTemplates {
		panic(value.Limit("template files render one another more deeply than the limit of 32 levels"))
	}
	parsed := s.Sources.templates.Get(path, func() (t templateFile) {
		t.expr, t.err = syntax.Template(data)
		return t
	})
	if parsed.err != nil && parsed.err.Limit {
		s.refuse(model.Pos{File: s.repo.Display(path), Line: parsed.err.Line}, value.Limit(parsed.err.Msg))
		return value.Unknown
	}
	if parsed.err != nil || vars.IsKnown() && !value.IsMap(vars) {
		return s.fail()
	}
	inner := scope{run: s.run, host: s.host, templates: s.templates + 1}
	for key, item := range value.Items(vars) {
		s.budget.Spend(1)
		inner = inner.with(key.AsString(), item)
	}
	if !vars.IsKnown() {
		// Each name is unknown then, and the text around them is still there.
		v, _ := inner.attempt(parsed.expr)
		return v
	}
	return inner.eval(parsed.expr)
}
