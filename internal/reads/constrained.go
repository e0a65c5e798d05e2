package reads

import (
	"cuelang.org/go/cue/ast"
	"cuelang.org/go/cue/token"
)

// constrained is what the declarations of a schema look at in the value that they are unified with.
func constrained(decls []*ast.Field) *Shape {
	root := &Shape{}
	places := map[ast.Node]*Shape{}
	for _, decl := range decls {
		constrain(decl.Value, root, places)
	}
	// A reference to a field of the schema sees all that the value has there.
	for _, decl := range decls {
		ast.Walk(decl.Value, func(node ast.Node) bool {
			if ident, ok := node.(*ast.Ident); ok && places[ident.Node] != nil {
				places[ident.Node].whole = true
			}
			return true
		}, nil)
	}
	root.settle()
	return root
}

func constrain(expr ast.Expr, shape *Shape, places map[ast.Node]*Shape) {
	places[expr] = shape
	switch x := expr.(type) {
	case *ast.StructLit:
		for _, decl := range x.Elts {
			constrainDecl(decl, shape, places)
		}
		return
	case *ast.ListLit:
		if len(x.Elts) == 1 {
			if rest, ok := x.Elts[0].(*ast.Ellipsis); ok && rest.Type != nil {
				constrain(rest.Type, shape.element(), places)
				return
			}
		}
	case *ast.BinaryExpr:
		if x.Op == token.AND {
			constrain(x.X, shape, places)
			constrain(x.Y, shape, places)
			return
		}
	}
	shape.whole = true
}

func constrainDecl(decl ast.Decl, shape *Shape, places map[ast.Node]*Shape) {
	switch decl := decl.(type) {
	case *ast.Field:
		if name, ok := labelName(decl); ok {
			constrain(decl.Value, shape.field(name), places)
		} else {
			constrain(decl.Value, shape.element(), places)
		}
	case *ast.Comprehension:
		constrain(decl.Value, shape, places)
	case *ast.EmbedDecl:
		constrain(decl.Expr, shape, places)
	}
}
