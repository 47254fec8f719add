package resolve

import (
	"slices"

	"github.com/tlc/tlc/internal/diagnose"
	"github.com/tlc/tlc/ir"
)

func (r *resolver) slice(selectors []ir.Selector, x *ir.Node) *ir.Node {
	before, after := selectors, selectors[:0]
	if k := slices.IndexFunc(selectors, func(s ir.Selector) bool { return s.Ellipsis }); k >= 0 {
		before, after = selectors[:k], selectors[k+1:]
	}
	rank := len(x.Shape)
	if count := len(before) + len(after); count > rank {
		r.fail("slice has %s, but %s has %s",
			diagnose.Count(count, "subscript", "subscripts"), ir.ShapeString(x.Shape), diagnose.Count(rank, "axis", "axes"))
	}
	ranges, shape := make([]ir.Range, rank), make([]*ir.Expr, 0, rank)
	for k, n := range x.Shape {
		var s ir.Selector
		if k < len(before) {
			s = before[k]
		} else if tail := k - (rank - len(after)); tail >= 0 {
			s = after[tail]
		}
		switch {
		case s.Single:
			ranges[k] = ir.Range{Start: r.position(s.Start, x, k, r.Sub(n, one)), Stride: one, Drop: true}
		case s.Start == nil && s.Stop == nil && s.Stride == nil:
			ranges[k], shape = ir.Range{Start: zero, Stride: one}, append(shape, n)
		default:
			ranges[k], n = r.interval(s, x, k)
			shape = append(shape, n)
		}
	}
	return r.move(ir.Slice{Ranges: ranges}, x, shape)
}

// position returns a subscript or a bound counted from the start. As written it lies in -n..last.
func (r *resolver) position(e *ir.Expr, x *ir.Node, axis int, last *ir.Expr) *ir.Expr {
	n, value := x.Shape[axis], r.size(e)
	if !r.Require(r.AtLeast(last, value)) || !r.Require(r.AtLeast(value, r.Sub(zero, n))) {
		advice := ""
		if last == n {
			advice = "; bounds are not clamped, and an omitted one means the end"
		}
		diagnose.Fail(e.Pos, "%v is out of range for axis %d of %s%s", value, axis, ir.ShapeString(x.Shape), advice)
	}
	forwards := r.AtLeast(value, zero)
	if forwards.Holds() {
		return value
	}
	return r.Where(forwards, value, r.Add(value, n))
}

// interval returns what start:stop:stride reads along an axis of x, and how many elements.
func (r *resolver) interval(s ir.Selector, x *ir.Node, axis int) (ir.Range, *ir.Expr) {
	n, stride := x.Shape[axis], one
	if s.Stride != nil {
		if stride = r.size(s.Stride); !r.Require(r.AtLeast(stride, one), r.AtLeast(minusOne, stride)) {
			diagnose.Fail(s.Stride.Pos, "a slice cannot have a step of 0")
		}
	}
	forwards, last := r.AtLeast(stride, zero), r.Sub(n, one)
	start, stop := r.Where(forwards, zero, last), r.Where(forwards, n, minusOne)
	if s.Start != nil {
		// Backwards, a start of n means the last element.
		if start = r.position(s.Start, x, axis, n); !forwards.Holds() {
			start = r.Where(forwards, start, r.Apply(ir.Min, start, last))
		}
	}
	if s.Stop != nil {
		stop = r.position(s.Stop, x, axis, n)
	}
	span := r.Where(forwards, r.Sub(stop, start), r.Sub(start, stop))
	pace := r.Apply(ir.Max, r.Where(forwards, stride, r.Sub(zero, stride)), one)
	count := r.Apply(ir.Max, span, zero)
	if !pace.Is(1) {
		count = r.Add(r.Apply(ir.Div, r.Sub(count, one), pace), one) // rounds up
	}
	if count.Is(0) || count.Is(1) {
		stride = one // A stride that is never taken must not make index arithmetic overflow.
	}
	return ir.Range{Start: start, Stride: stride}, count
}
