package resolve

import (
	"slices"

	"github.com/tlc/tlc/internal/diagnose"
	"github.com/tlc/tlc/ir"
)

// size returns the value of a size expression.
func (r *resolver) size(e *ir.Expr) *ir.Expr {
	switch e.Op {
	case ir.Const:
		return e
	case ir.Name:
		return r.numbers[e.Name]
	case ir.Neg:
		return r.arithmetic(e, ir.Sub, zero, r.size(e.Args[0]))
	}
	return r.arithmetic(e, e.Op, r.size(e.Args[0]), r.size(e.Args[1]))
}

// arithmetic returns x op y, and requires it to be valid. e is how the program writes it.
func (r *resolver) arithmetic(e *ir.Expr, op ir.Op, x, y *ir.Expr) *ir.Expr {
	if e.Pos != (ir.Pos{}) {
		defer func(pos ir.Pos) { r.Pos = pos }(r.Pos)
		r.Pos = e.Pos
	}
	switch op {
	case ir.Div, ir.Mod, ir.Ratio:
		if !r.Require(r.AtLeast(y, one)) {
			r.fail("the divisor in %v must be positive, but is %v", e, y)
		}
	case ir.Shl, ir.Shr:
		if !r.Require(r.AtLeast(y, zero)) {
			r.fail("the shift count in %v cannot be negative, but is %v", e, y)
		}
	}
	if op != ir.Ratio {
		return r.Apply(op, x, y)
	}
	quotient, ok := r.DivideExactly(x, y)
	if !ok {
		r.fail("%v leaves a remainder; write // to round down", ir.New(ir.Ratio, x, y))
	}
	return quotient
}

// atLeast returns the value of e, and requires it to be least or more. what names it.
func (r *resolver) atLeast(least *ir.Expr, e *ir.Expr, what string) *ir.Expr {
	size := r.size(e)
	if !r.Require(r.AtLeast(size, least)) {
		diagnose.Fail(e.Pos, "%s must be %v or more, but %s", what, least, valued(e, size))
	}
	return size
}

// valued words the value of an expression: "is 3", or "n - 1 is 3".
func valued(e, value *ir.Expr) string {
	if written := e.String(); written != value.String() {
		return written + " is " + value.String()
	}
	return "is " + value.String()
}

func (r *resolver) shape(exprs []*ir.Expr) []*ir.Expr {
	shape := make([]*ir.Expr, len(exprs))
	for k, e := range exprs {
		shape[k] = r.atLeast(zero, e, "a size")
	}
	return shape
}

// axis returns an axis, counted from 0, of a tensor that has extra axes more than x.
func (r *resolver) axis(e *ir.Expr, x *ir.Node, extra int) int {
	value := r.size(e)
	rank := int64(len(x.Shape) + extra)
	switch {
	case value.Op != ir.Const:
		diagnose.Fail(e.Pos, "the axis %v depends on an open size; %w", e, ErrSizeNeeded)
	case rank == 0:
		diagnose.Fail(e.Pos, "%v needs an axis, but the shape [] has none", r.call.Verb)
	case value.Int < -rank || value.Int >= rank:
		diagnose.Fail(e.Pos, "axis %v is out of range for %v on %s; the axes are 0 to %d, or -%d to -1",
			value, r.call.Verb, ir.ShapeString(x.Shape), rank-1, rank)
	}
	return int((value.Int + rank) % rank)
}

// axes returns distinct axes of x, or all of them if there are no exprs.
func (r *resolver) axes(exprs []*ir.Expr, x *ir.Node) []int {
	if len(exprs) == 0 {
		return upTo(len(x.Shape))
	}
	axes := make([]int, len(exprs))
	for i, e := range exprs {
		axes[i] = r.axis(e, x, 0)
		if slices.Contains(axes[:i], axes[i]) {
			diagnose.Fail(e.Pos, "%v names axis %d of %s twice", r.call.Verb, axes[i], ir.ShapeString(x.Shape))
		}
	}
	return axes
}

func upTo(n int) []int {
	all := make([]int, n)
	for k := range all {
		all[k] = k
	}
	return all
}
