package resolve

import (
	"slices"

	"github.com/dustin/go-humanize/english"

	"github.com/tlc/tlc/internal/diagnose"
	"github.com/tlc/tlc/ir"
)

func (r *resolver) slice(selectors []ir.Selector, x *ir.Node) *ir.Node {
	// Subscripts before a "..." go with the first axes, and those after it with the last.
	before := selectors
	var after []ir.Selector
	if k := slices.IndexFunc(selectors, func(s ir.Selector) bool { return s.Ellipsis }); k >= 0 {
		before = selectors[:k]
		after = selectors[k+1:]
	}
	rank := len(x.Shape)
	if count := len(before) + len(after); count > rank {
		r.fail("slice has %s, but %s has %s",
			english.Plural(count, "subscript", "subscripts"), ir.ShapeString(x.Shape), english.Plural(rank, "axis", "axes"))
	}

	ranges := make([]ir.Range, rank)
	shape := make([]*ir.Expr, 0, rank)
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
			ranges[k] = ir.Range{Start: zero, Stride: one}
			shape = append(shape, n)
		default:
			read, count := r.interval(s, x, k)
			ranges[k] = read
			shape = append(shape, count)
		}
	}
	return r.move(ir.Slice{Ranges: ranges}, x, shape)
}

// position returns a subscript or a bound counted from the start. As written it lies in -n..last.
func (r *resolver) position(e *ir.Expr, x *ir.Node, axis int, last *ir.Expr) *ir.Expr {
	n := x.Shape[axis]
	value := r.size(e)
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
	n := x.Shape[axis]
	stride := one
	if s.Stride != nil {
		stride = r.size(s.Stride)
		if !r.Require(r.AtLeast(stride, one), r.AtLeast(minusOne, stride)) {
			diagnose.Fail(s.Stride.Pos, "a slice cannot have a step of 0")
		}
	}

	// A bound that is left out is the end at which the direction starts or stops.
	forwards := r.AtLeast(stride, zero)
	last := r.Sub(n, one)
	start := r.Where(forwards, zero, last)
	stop := r.Where(forwards, n, minusOne)
	if s.Start != nil {
		start = r.position(s.Start, x, axis, n)
		if !forwards.Holds() { // Backwards, a start of n means the last element.
			start = r.Where(forwards, start, r.Apply(ir.Min, start, last))
		}
	}
	if s.Stop != nil {
		stop = r.position(s.Stop, x, axis, n)
	}

	// The count is the distance in that direction, if it is positive, over the stride's magnitude.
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
