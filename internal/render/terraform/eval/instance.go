package eval

import (
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/clustervet/clustervet/internal/render/terraform/value"
)

// instance is a module as one call evaluates it.
type instance struct {
	*module
	root *root
	// caller is the instance whose block call made this one, as its instance each; nil for the root module.
	caller *instance
	call   *block
	each   repetition
	depth  int

	values     memo
	expansions map[*block]*expansion
}

func (in *instance) top() scope { return scope{run: in.root.run, host: in} }

// prefix is what the addresses in the instance start with.
func (in *instance) prefix() string {
	if in.caller == nil {
		return ""
	}
	return in.caller.prefix() + in.call.key + in.each.index + "."
}

func (in *instance) path(name string) string { return in.root.path(name) }

func (in *instance) function(string, []cty.Value) cty.Value { return value.Unknown }

// named memoises a value, and names it if it is unknown.
func (in *instance) named(key string, compute func() cty.Value) cty.Value {
	return in.values.get(key, func() cty.Value {
		v := compute()
		if !v.IsKnown() {
			v = value.Named(v, in.root.label+in.prefix()+key)
		}
		return v
	})
}

func (in *instance) resolve(ref hcl.Traversal) (cty.Value, hcl.Traversal) {
	if len(ref) < 2 {
		return value.Unknown, nil
	}
	kind, name := ref.RootName(), stepName(ref, 1)
	key := kind + "." + name
	local, isLocal := in.locals[name]
	switch b := in.blocks[key]; {
	case kind == "local" && isLocal:
		return in.named(key, func() cty.Value { return in.top().value(local) }), ref[2:]
	case key == "path.module":
		return cty.StringVal(relative(in.root.dir, in.dir)), ref[2:]
	case key == "path.root":
		return cty.StringVal("."), ref[2:]
	case key == "path.cwd":
		return cty.StringVal(in.root.dir), ref[2:]
	case b == nil || b.Type == "output" || b.Type == "provider":
		return in.unknown(ref), nil
	case b.Type == "variable":
		v := in.named(key, func() cty.Value { return in.variable(b) })
		if !v.IsKnown() && len(ref) > 2 {
			return in.unknown(ref), nil
		}
		return v, ref[2:]
	default:
		return in.member(b, ref)
	}
}

// unknown is the value of a reference that nothing in view gives.
func (in *instance) unknown(ref hcl.Traversal) cty.Value {
	names := make([]string, len(ref))
	for i := range ref {
		names[i] = stepName(ref, i)
	}
	return value.Named(value.Unknown, in.root.label+in.prefix()+strings.Join(names, "."))
}

// member resolves a reference to a resource or a module call. Where the reference
// names one attribute, no other is evaluated: that keeps two modules that feed each other apart.
func (in *instance) member(b *block, ref hcl.Traversal) (cty.Value, hcl.Traversal) {
	x := in.expand(b)
	if x.unknown || x.refused || b.Type == "module" && len(x.children) < len(x.repetitions) {
		return in.unknown(ref), nil
	}
	attributes := func(i int, only string) cty.Value {
		if b.Type == "module" {
			return x.children[i].outputs(only)
		}
		return x.repetitions[i].resourceValue(b, only)
	}
	if name := stepName(ref, 2); x.by == "" && name != "" {
		return in.named(b.key+"."+name, func() cty.Value {
			return value.Attr(attributes(0, name), name)
		}), ref[3:]
	}
	return in.values.get(b.key, func() cty.Value {
		items, fields := make([]cty.Value, len(x.repetitions)), map[string]cty.Value{}
		for i, each := range x.repetitions {
			if items[i] = attributes(i, ""); x.by == "for_each" {
				name, _ := value.Text(each.key)
				fields[name] = items[i]
			}
		}
		switch x.by {
		case "count":
			return cty.TupleVal(items)
		case "for_each":
			return cty.ObjectVal(fields)
		}
		return items[0]
	}), ref[2:]
}

// outputs evaluates the output called only, or all if that is empty.
func (in *instance) outputs(only string) cty.Value {
	fields := map[string]cty.Value{}
	for _, b := range in.module.outputs {
		if name := b.Labels[0]; only == "" || only == name {
			fields[name] = in.named(b.key, func() cty.Value {
				attr, ok := b.attribute("value")
				if !ok {
					return value.Unknown
				}
				return in.conceal(b, in.top().value(attr))
			})
		}
	}
	// A file that cannot be read may declare more.
	return value.Resource(fields)
}

// conceal marks the value of a variable or an output that is declared sensitive.
func (in *instance) conceal(b *block, v cty.Value) cty.Value {
	if in.flag(b, "sensitive") == "true" || in.flag(b, "ephemeral") == "true" {
		return value.Sensitive(v)
	}
	return v
}

func (in *instance) flag(b *block, name string) string {
	text, _ := value.Known(in.top().optional(b.file, b.Body, name))
	return text
}

// configuresCluster reports whether the module, or one that calls it, configures a provider that reaches a cluster.
func (in *instance) configuresCluster() bool {
	return in != nil && (in.caller.configuresCluster() || slices.ContainsFunc(in.providers, func(name string) bool {
		return name == "kubernetes" || name == "kubectl" || name == "helm"
	}))
}

// provider finds the configuration that a name such as "kubernetes.edge" stands for.
func (in *instance) provider(name string) (*instance, *block) {
	if b := in.blocks["provider."+name]; b != nil || in.caller == nil {
		return in, b
	}
	if attr, ok := in.call.attribute("providers"); ok {
		if passed, ok := attr.Expr.(*hclsyntax.ObjectConsExpr); ok {
			for _, item := range passed.Items {
				if providerName(item.KeyExpr) == name {
					return in.caller.provider(providerName(item.ValueExpr))
				}
			}
		}
	}
	return in.caller.provider(name)
}

func providerName(expr hclsyntax.Expression) string {
	ref, _ := hcl.AbsTraversalForExpr(expr)
	return strings.TrimSuffix(stepName(ref, 0)+"."+stepName(ref, 1), ".")
}
