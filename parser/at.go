package parser

import (
	"slices"

	"github.com/tlc/tlc/ir"
)

// InputsAt returns the inputs that g was resolved with, given values for its open sizes, and standIn
// for each type that is unknown.
func InputsAt(g *ir.Graph, inputs []Input, sizes map[string]int64, standIn ir.Type) []Input {
	fixed := slices.Clone(inputs)
	for i, input := range g.Inputs {
		fixed[i].Shape, fixed[i].Shaped = ShapeAt(input.Node.Shape, sizes), true
		if fixed[i].Type = input.Node.Type; !fixed[i].Type.Known() {
			fixed[i].Type = standIn
		}
	}
	return fixed
}

// ShapeAt gives a shape's open sizes their values.
func ShapeAt(shape []*ir.Expr, sizes map[string]int64) (fixed []*ir.Expr) {
	substitute := ir.Rewriter(func(e *ir.Expr) *ir.Expr {
		if e.Op == ir.Name {
			return ir.Int(sizes[e.Name])
		}
		return e
	})
	for _, size := range shape {
		fixed = append(fixed, substitute(size))
	}
	return fixed
}
