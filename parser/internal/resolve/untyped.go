package resolve

import "github.com/tlc/tlc/ir"

// Two inputs without a type may turn out to have different ones, and then 0.1 or v - 1 means one
// thing for each. So an operation on an unknown type says, in its Int, which inputs decide that type.

// typeSources returns a bit for each input that decides x's type, or 0 if that is known.
func (r *resolver) typeSources(x *ir.Node) int64 {
	if x.Type.Known() {
		return 0
	}
	switch step := x.Step.(type) {
	case ir.Zip:
		return r.zipSources[x]
	case ir.Stored:
		if step.Buffer.Input >= 63 {
			r.fail("input %s needs a declared element type, since only the first 63 inputs can compute without one", step.Buffer.Name)
		}
		return 1 << step.Buffer.Input
	}
	return r.typeSources(x.Args[0])
}

// typedBy marks the operations and literals of a new value whose type is still unknown.
func typedBy(value *ir.Expr, sources int64) *ir.Expr {
	if sources != 0 {
		ir.Walk(func(e *ir.Expr) {
			if e.Int == 0 && (e.Op == ir.Apply && e.From == ir.Opaque || e.Op == ir.Number && e.To == ir.Opaque) {
				e.Int = sources
			}
		}, value)
	}
	return value
}
