package resolve

import (
	"slices"

	"github.com/tlc/tlc/ir"
)

// InputsAt returns the inputs that g was resolved with, given values for its open sizes, and standIn
// for each type that is unknown.
func InputsAt(g *ir.Graph, inputs []Input, sizes map[string]int64, standIn ir.Type) []Input {
	fixed := slices.Clone(inputs)
	substitute := ir.Rewriter(func(e *ir.Expr) *ir.Expr {
		if e.Op == ir.Name {
			return ir.Int(sizes[e.Name])
		}
		return e
	})
	for i, input := range g.Inputs {
		fixed[i].Shape, fixed[i].Shaped = nil, true
		for _, size := range input.Node.Shape {
			fixed[i].Shape = append(fixed[i].Shape, substitute(size))
		}
		if fixed[i].Type = input.Node.Type; !fixed[i].Type.Known() {
			fixed[i].Type = standIn
		}
	}
	return fixed
}
