package resolve

import (
	"math"
	"slices"

	"github.com/tlc/tlc/ir"
)

func converted(e *ir.Expr, from, to ir.Scalar) *ir.Expr {
	if from == to {
		return e
	}
	return &ir.Expr{Op: ir.Apply, Func: ir.Cast, From: from, To: to, Args: []*ir.Expr{e}}
}

func (r *resolver) checkComputable(x *ir.Node) {
	if !x.Type.Known() || x.Type.Scalar != ir.Opaque {
		return
	}
	advice := ""
	switch {
	case x.Type.StandsFor(ir.BF16):
		advice = "; if it is bfloat16, declare the input as bf16"
	case x.Type.StandsFor(ir.F8E4M3FN):
		advice = "; if it is a narrow type such as float8_e4m3fn, declare the input as that"
	}
	r.fail("%v cannot compute with elements of the type %v, which can only be moved%s", r.call.Verb, x.Type, advice)
}

// castStep resolves cast.
func (r *resolver) castStep(call *ir.Call, x *ir.Node) *ir.Node {
	if !call.Saturate {
		return r.cast(x, call.Scalar)
	}
	r.checkComputable(x)
	if !x.Type.Known() {
		r.fail("a cast that saturates needs the element type; declare it, as in x: f32, or give it with --shape")
	}
	return r.add(ir.Zip{Value: saturated(operand(0), x.Type.Scalar, call.Scalar)}, x.Shape, call.Scalar.Type(), x)
}

func (r *resolver) cast(x *ir.Node, to ir.Scalar) *ir.Node {
	r.checkComputable(x)
	value := typedBy(converted(operand(0), x.Type.Scalar, to), r.typeSources(x))
	return r.add(ir.Zip{Value: value}, x.Shape, to.Type(), x)
}

// saturated casts e after clamping it to the finite range of the type to. min and max pass a NaN on.
func saturated(e *ir.Expr, from, to ir.Scalar) *ir.Expr {
	if to == ir.Bool || to.IsComplex() || from == ir.Bool {
		return converted(e, from, to)
	}

	// The clamp is made in a type with arithmetic that holds both e and the bounds exactly.
	work := from.Part()
	switch {
	case work.Kind() == ir.KindFloat && (work == ir.F64 || to == ir.F64):
		work = ir.F64
	case work.Kind() == ir.KindFloat:
		work = ir.F32
	case work.IsNarrow():
		work = ir.I8
	}
	e = converted(e, from, work)
	for _, bound := range saturationBounds(work, to) {
		e = &ir.Expr{Op: ir.Apply, Func: bound.clamp, From: work, To: work, Args: []*ir.Expr{e, ir.Int(bound.element)}}
	}
	return converted(e, work, to)
}

// A saturationBound is an element, and the Min or Max that keeps a value on its side of it.
type saturationBound struct {
	clamp   ir.Op
	element int64
}

// saturationBounds returns the bounds, as elements of work, that keep it within the range of to.
func saturationBounds(work, to ir.Scalar) (bounds []saturationBound) {
	if to.Kind() == ir.KindFloat {
		// A cast from f64 to an integer truncates and saturates, which is just what a bound needs.
		largest := ir.FloatValue(to, to.Float().Largest())
		element := func(x float64) int64 { return ir.ApplyScalar(ir.Cast, ir.F64, work, int64(math.Float64bits(x))) }
		return []saturationBound{{ir.Min, element(largest)}, {ir.Max, element(-largest)}}
	}
	if work.IsFloat() {
		return nil // The cast to an integer saturates by itself.
	}

	least, most := to.IntegerRange()
	workLeast, workMost := work.IntegerRange()
	if most < workMost {
		bounds = append(bounds, saturationBound{ir.Min, int64(most)})
	}
	if least > workLeast {
		bounds = append(bounds, saturationBound{ir.Max, least})
	}
	return bounds
}

// bitcast resolves the step of that name. The last axis keeps its number of bits.
func (r *resolver) bitcast(x *ir.Node, to ir.Scalar) *ir.Node {
	from, width := int64(x.Type.Bits()), int64(to.Bits())
	switch {
	case !x.Type.Known():
		r.fail("bitcast needs the width of the elements; declare their type, as in x: f32, or give it with --shape")
	case from == width:
		return r.add(ir.Bitcast{}, x.Shape, to.Type(), x)
	case from == 0 || from > width && from%width != 0:
		r.fail("cannot bitcast %s to %v: an element of %d bits does not split into elements of %d", describe(x), to, from, width)
	case len(x.Shape) == 0:
		r.fail("cannot bitcast %s to %v: the widths differ, and there is no last axis to take that up; write reshape(1) first", describe(x), to)
	}

	// So many old elements make so many new ones.
	common := ir.GCD(from, width)
	oldCount, newCount := ir.Int(width/common), ir.Int(from/common)
	last := len(x.Shape) - 1
	groups, ok := r.DivideExactly(x.Shape[last], oldCount)
	if !ok {
		r.fail("cannot bitcast %s to %v: the last axis has size %v, which is not a multiple of %v", describe(x), to, x.Shape[last], oldCount)
	}
	shape := append(slices.Clone(x.Shape[:last]), r.Mul(groups, newCount))
	return r.add(ir.Bitcast{}, shape, to.Type(), x)
}
