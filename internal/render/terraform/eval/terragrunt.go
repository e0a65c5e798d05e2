package eval

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/clustervet/clustervet/internal/model"
	"github.com/clustervet/clustervet/internal/render/terraform/value"
)

// UnitFile makes a folder a Terragrunt unit.
const UnitFile = "terragrunt.hcl"

// unit is what a folder's terragrunt.hcl, with all that it includes, tells Terraform.
// A folder that has none has an empty unit.
type unit struct {
	// source is the folder of a local terraform.source, which stands at sourceAt. remote is the place of any other.
	source           string
	sourceAt, remote model.Pos
	inputs           cty.Value
	generated        []generated
	arguments        []varArgument
	// includes are the files that it includes.
	includes []string
	used     map[string]bool
	trouble  model.Output
}

type generated struct {
	name      string
	file      *file
	overwrite bool
}

// varArgument is a -var-file, or else the values of a -var.
type varArgument struct {
	file     string
	optional bool
	values   cty.Value
}

func (s *Sources) unit(dir string) *unit {
	return s.units.Get(dir, func() *unit {
		u := &unit{inputs: cty.EmptyObjectVal}
		path := filepath.Join(dir, UnitFile)
		if !s.exists(path) {
			return u
		}
		r := s.newRun(context.Background())
		own := r.gruntFile(path, dir, dir, 0)
		u.inputs = own.inputs()
		layers := own.layers()
		for _, layer := range layers {
			u.setSource(layer)
		}
		for _, included := range own.includes {
			u.includes = append(u.includes, included.at)
		}
		for _, b := range named(layers, "generate") {
			u.generate(b)
		}
		for _, b := range named(layers, "extra_arguments") {
			u.addArguments(b)
		}
		u.used, u.trouble = r.used, r.out
		return u
	})
}

// gruntBlock is a block with the file that evaluates it.
type gruntBlock struct {
	*hclsyntax.Block
	in *grunt
}

func (b gruntBlock) get(name string) cty.Value { return b.in.top().optional(b.in.file, b.Body, name) }

func (b gruntBlock) text(name string) string {
	text, _ := value.Known(b.get(name))
	return text
}

// named lists the blocks of a type, also those in a terraform block. A later one replaces one of the same name.
func named(layers []*grunt, kind string) []gruntBlock {
	var out []gruntBlock
	at := map[string]int{}
	var visit func(*grunt, hclsyntax.Blocks)
	visit = func(g *grunt, blocks hclsyntax.Blocks) {
		for _, b := range blocks {
			if b.Type == "terraform" {
				visit(g, b.Body.Blocks)
			}
			if b.Type != kind || len(b.Labels) != 1 {
				continue
			}
			if _, ok := at[b.Labels[0]]; !ok {
				at[b.Labels[0]], out = len(out), append(out, gruntBlock{})
			}
			out[at[b.Labels[0]]] = gruntBlock{b, g}
		}
	}
	for _, g := range layers {
		visit(g, g.file.Body.Blocks)
	}
	return out
}

func (u *unit) setSource(g *grunt) {
	for _, b := range g.file.Body.Blocks {
		attr, ok := b.Body.Attributes["source"]
		if b.Type != "terraform" || !ok {
			continue
		}
		source, _, _ := strings.Cut(gruntBlock{b, g}.text("source"), "?")
		if source != "" && !filepath.IsAbs(source) && g.exists(join(g.dir, source)) {
			source = "./" + source // unlike Terraform, Terragrunt needs no dot before a folder
		}
		u.sourceAt, u.remote = g.file.pos(attr), model.Pos{}
		if u.source, ok = g.local(g.dir, source); !ok {
			u.remote = u.sourceAt
		}
	}
}

func (u *unit) generate(b gruntBlock) {
	name, contents := filepath.Clean(b.text("path")), b.get("contents")
	text, ok := value.Text(contents)
	hcl := slices.Contains([]string{".tf", ".tofu", ".tfvars"}, filepath.Ext(name))
	if !ok || !hcl || name != filepath.Base(name) || b.text("disable") == "true" {
		return
	}
	pos := b.in.file.pos(b.Block)
	f := b.in.generated.Get(pos.String()+"\n"+text, func() *file {
		f := newFile(pos.File)
		f.pinned = pos.Line
		if f.parse([]byte(text)); f.broken() && !contents.IsKnown() {
			f.trouble = model.Output{Unchecked: []model.Unchecked{{
				Reason: "the contents of the generated " + name + " are not known before Terragrunt runs",
				Cause:  "a file that Terragrunt generates is not known", Fix: planFix, Pos: pos,
			}}}
		}
		return f
	})
	u.generated = append(u.generated, generated{name, f, strings.HasPrefix(b.text("if_exists"), "overwrite")})
}

func (u *unit) addArguments(b gruntBlock) {
	if commands := b.get("commands"); value.IsList(commands) && !slices.ContainsFunc(value.Values(commands), func(command cty.Value) bool {
		name, known := value.Known(command)
		return !known || name == "apply" || name == "plan"
	}) {
		return
	}
	addFile := func(path cty.Value, optional bool) {
		if name, ok := value.Known(path); ok && name != "" {
			u.arguments = append(u.arguments, varArgument{file: name, optional: optional})
		} else {
			u.arguments = append(u.arguments, varArgument{values: value.Unknown})
		}
	}
	words := value.Values(b.get("arguments"))
	for i, word := range words {
		text, _ := value.Text(word)
		flag, arg, joined := strings.Cut(text, "=")
		if !joined && i+1 < len(words) {
			arg, _ = value.Text(words[i+1])
		}
		switch name, given, _ := strings.Cut(arg, "="); flag {
		case "-var-file":
			addFile(value.String(arg), false)
		case "-var":
			u.arguments = append(u.arguments, varArgument{values: cty.ObjectVal(map[string]cty.Value{name: value.String(given)})})
		}
	}
	for _, path := range value.Items(b.get("required_var_files")) {
		addFile(path, false)
	}
	for _, path := range value.Items(b.get("optional_var_files")) {
		addFile(path, true)
	}
}

// mergeInputs lays the inputs of a file over those of one that it includes.
func mergeInputs(under, over cty.Value, deep bool) cty.Value {
	switch {
	case value.IsList(under) && value.IsList(over):
		return cty.TupleVal(append(value.Values(under), value.Values(over)...))
	case !value.IsMap(over) || under.IsKnown() && !value.IsMap(under):
		return over
	}
	fields := value.Fields(under)
	for key, item := range value.Items(over) {
		if earlier, ok := fields[key.AsString()]; ok && deep {
			item = mergeInputs(earlier, item, true)
		}
		fields[key.AsString()] = item
	}
	if !under.IsKnown() || value.IsOpen(under) {
		return value.Resource(fields)
	}
	return cty.ObjectVal(fields)
}
