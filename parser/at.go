package parser

import "github.com/tlc/tlc/ir"

// ShapeAt gives some or all of a shape's open sizes their values.
func ShapeAt(shape []*ir.Expr, sizes map[string]int64) (fixed []*ir.Expr) {
	substitute := ir.Rewriter(func(e *ir.Expr) *ir.Expr {
		if value, known := sizes[e.Name]; known && e.Op == ir.Name {
			return ir.Int(value)
		}
		return e
	})
	for _, size := range shape {
		fixed = append(fixed, substitute(size))
	}
	return fixed
}
