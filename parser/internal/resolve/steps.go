package resolve

import (
	"fmt"
	"slices"

	"github.com/dustin/go-humanize/english"

	"github.com/tlc/tlc/internal/diagnose"
	"github.com/tlc/tlc/ir"
)

// apply resolves a step on x, or a source. tensors are the call's own.
func (r *resolver) apply(call *ir.Call, x *ir.Node, tensors []*ir.Node) *ir.Node {
	switch call.Verb {
	case ir.CallConcat, ir.CallStack:
		return r.join(call, tensors)
	case ir.CallFull:
		t := call.Scalar.Type()
		return r.add(ir.Full{Value: r.literal(call.Body[0], t)}, r.shape(call.Args), t)
	case ir.CallZip:
		return r.zip(call, tensors)
	case ir.CallMap:
		return r.zip(call, []*ir.Node{x})
	case ir.CallCast:
		return r.castStep(call, x)
	case ir.CallBitcast:
		return r.bitcast(x, call.Scalar)
	case ir.CallArange:
		return r.arange(call)
	case ir.CallPermute:
		return r.permute(call, x)
	case ir.CallReshape:
		return r.reshape(call, x)
	case ir.CallFlatten:
		return r.move(ir.Reshape{}, x, []*ir.Expr{r.Product(x.Shape)})
	case ir.CallBroadcast:
		return r.broadcast(x, r.shape(call.Args))
	case ir.CallFlip:
		return r.move(ir.Flip{Axes: r.axes(call.Args, x)}, x, x.Shape)
	case ir.CallRearrange, ir.CallRepeat:
		return r.einops(call.Pattern, x)
	case ir.CallSlice:
		return r.slice(call.Selectors, x)
	case ir.CallRoll:
		return r.roll(call, x)
	case ir.CallPad:
		return r.pad(call, x)
	case ir.CallWindow:
		return r.window(call, x)
	case ir.CallTake:
		return r.take(call, x, tensors[0])
	}
	return r.pull(call, x)
}

func (r *resolver) take(call *ir.Call, x, table *ir.Node) *ir.Node {
	axis := r.axis(call.Args[0], x, 0)
	checkIndexType(table, call.Tensors[0][0].Pos)
	return r.add(ir.Take{Axis: axis}, replaced(x.Shape, axis, table.Shape...), x.Type, x, table)
}

// replaced returns shape with one axis replaced by others.
func replaced(shape []*ir.Expr, axis int, others ...*ir.Expr) []*ir.Expr {
	return slices.Concat(shape[:axis], others, shape[axis+1:])
}

func (r *resolver) permute(call *ir.Call, x *ir.Node) *ir.Node {
	switch len(call.Args) {
	case 0:
		return r.reversed(x)
	case len(x.Shape):
		return r.permuted(x, r.axes(call.Args, x))
	}
	r.fail("permute lists %s, but must list every axis of %s", english.Plural(len(call.Args), "axis", "axes"), ir.ShapeString(x.Shape))
	return nil
}

func (r *resolver) reversed(x *ir.Node) *ir.Node {
	axes := upTo(len(x.Shape))
	slices.Reverse(axes)
	return r.permuted(x, axes)
}

func (r *resolver) permuted(x *ir.Node, axes []int) *ir.Node {
	return r.move(ir.Permute{Axes: axes}, x, pick(x.Shape, axes))
}

// pick returns the sizes of some axes.
func pick(shape []*ir.Expr, axes []int) []*ir.Expr {
	picked := make([]*ir.Expr, len(axes))
	for k, axis := range axes {
		picked[k] = shape[axis]
	}
	return picked
}

func (r *resolver) reshape(call *ir.Call, x *ir.Node) *ir.Node {
	// Read the sizes, with 1 for now on the axis that is to be worked out.
	shape := make([]*ir.Expr, len(call.Args))
	free := -1
	namesSize := func(e *ir.Expr) bool { return e.Op == ir.Name && !r.params[e.Name] }
	for k, e := range call.Args {
		// A -1 that comes from a size is a mistake, and no request to work the size out.
		switch {
		case !r.size(e).Is(-1) || anyNode(e, namesSize):
			shape[k] = r.atLeast(zero, e, "a size")
		case free >= 0:
			diagnose.Fail(e.Pos, "reshape can work out only one -1")
		default:
			shape[k] = one
			free = k
		}
	}

	total := r.Product(x.Shape)
	given := r.Product(shape)
	if free < 0 {
		if !r.Require(r.Equal(total, given)) {
			r.fail("cannot reshape %s into %s: they have %v and %v elements", ir.ShapeString(x.Shape), ir.ShapeString(shape), total, given)
		}
		return r.move(ir.Reshape{}, x, shape)
	}

	// The free axis gets what the others leave.
	shape[free] = minusOne // for the messages
	if !r.Require(r.AtLeast(given, one)) {
		r.fail("cannot reshape %s into %s: beside a size of 0, the -1 could be anything", ir.ShapeString(x.Shape), ir.ShapeString(shape))
	}
	size, ok := r.DivideExactly(total, given)
	if !ok {
		r.fail("cannot reshape %s into %s: %v elements are not a multiple of %v", ir.ShapeString(x.Shape), ir.ShapeString(shape), total, given)
	}
	shape[free] = size
	return r.move(ir.Reshape{}, x, shape)
}

// anyNode is [ir.Expr.Contains] for the expressions of a program, which share nothing.
func anyNode(e *ir.Expr, match func(*ir.Expr) bool) bool {
	return match(e) || slices.ContainsFunc(e.Args, func(arg *ir.Expr) bool { return anyNode(arg, match) })
}

func (r *resolver) broadcast(x *ir.Node, shape []*ir.Expr) *ir.Node {
	added := len(shape) - len(x.Shape)
	if added < 0 {
		r.fail("cannot broadcast %s to %s, which has fewer axes", ir.ShapeString(x.Shape), ir.ShapeString(shape))
	}
	for k, size := range x.Shape {
		target := shape[added+k]
		if !r.Require(r.Equal(size, target), r.Equal(size, one)) {
			r.fail("cannot broadcast %s to %s: axis %d has size %v, which is neither %v nor 1",
				ir.ShapeString(x.Shape), ir.ShapeString(shape), k, size, target)
		}
	}
	return r.move(ir.Broadcast{}, x, shape)
}

func (r *resolver) roll(call *ir.Call, x *ir.Node) *ir.Node {
	axis := r.axis(call.Args[0], x, 0)
	shift := r.size(call.Args[1])

	// Whole turns are dropped, so that no shift makes index arithmetic overflow.
	if n := x.Shape[axis]; shift.Op == ir.Const && n.Op == ir.Const {
		shift = ir.Int(shift.Int % max(n.Int, 1))
	}
	return r.move(ir.Roll{Axis: axis, Shift: shift}, x, x.Shape)
}

func (r *resolver) pad(call *ir.Call, x *ir.Node) *ir.Node {
	step := ir.Pad{Axis: r.axis(call.Args[0], x, 0), Before: r.atLeast(zero, call.Args[1], "a pad width"), Mode: call.Mode}
	n := x.Shape[step.Axis]
	added := r.Add(step.Before, r.atLeast(zero, call.Args[2], "a pad width"))
	switch {
	case call.Mode != ir.PadConstant:
		if !r.Require(r.AtLeast(n, one), r.Equal(added, zero)) {
			r.fail(`axis %d of %s is empty, so mode="%v" has nothing to pad with`, step.Axis, ir.ShapeString(x.Shape), call.Mode)
		}
	case len(call.Body) == 0:
		step.Value = zero
	default:
		step.Value = typedBy(r.literal(call.Body[0], x.Type), r.typeSources(x))
	}
	return r.move(step, x, replaced(x.Shape, step.Axis, r.Add(n, added)))
}

func (r *resolver) window(call *ir.Call, x *ir.Node) *ir.Node {
	axis := r.axis(call.Args[0], x, 0)
	size := r.atLeast(zero, call.Args[1], "a window's size")
	stride := r.atLeast(one, call.Args[2], "a window's step")
	if !r.Require(r.AtLeast(x.Shape[axis], size)) {
		r.fail("a window of %v does not fit axis %d of %s", size, axis, ir.ShapeString(x.Shape))
	}
	count := r.Add(r.Apply(ir.Div, r.Sub(x.Shape[axis], size), stride), one)
	if count.Is(1) {
		stride = one // A stride that is never taken must not make index arithmetic overflow.
	}
	return r.move(ir.Window{Axis: axis, Stride: stride}, x, append(replaced(x.Shape, axis, count), size))
}

// join resolves concat and stack.
func (r *resolver) join(call *ir.Call, parts []*ir.Node) *ir.Node {
	first := parts[0]
	stacked := call.Verb == ir.CallStack
	newAxes := 0
	if stacked {
		newAxes = 1
	}
	axis := r.axis(call.Args[0], first, newAxes)

	// Each part must agree with the first in type, in rank, and in all sizes but the one that is joined.
	t := first.Type
	for i, part := range parts[1:] {
		refuse := func(why string) {
			diagnose.Fail(call.Tensors[i+1][0].Pos, "cannot %v %s and %s: %s", call.Verb, describe(first), describe(part), why)
		}
		common, ok := commonType(t, part.Type)
		switch {
		case !ok && (common.Scalar == ir.Opaque || part.Type.Scalar == ir.Opaque):
			refuse("the element types differ, and only numbers can be cast or change byte order")
		case !ok:
			refuse("the element types differ; cast one")
		case len(part.Shape) != len(first.Shape):
			refuse("the ranks differ")
		}
		t = common
		for k, size := range part.Shape {
			if (k != axis || stacked) && !r.Require(r.Equal(first.Shape[k], size)) {
				refuse(fmt.Sprintf("the sizes of axis %d differ", k))
			}
		}
	}

	// A stack is a concat along a new axis of size 1.
	if stacked {
		for i, part := range parts {
			parts[i] = r.move(ir.Reshape{}, part, slices.Insert(slices.Clone(part.Shape), axis, one))
		}
	}
	return r.add(ir.Concat{Axis: axis}, replaced(parts[0].Shape, axis, r.totalLength(parts, axis)), t, parts...)
}

// totalLength adds by halves, since adding to an open size costs as much as it has terms.
func (r *resolver) totalLength(parts []*ir.Node, axis int) *ir.Expr {
	if len(parts) == 1 {
		return parts[0].Shape[axis]
	}
	return r.Add(r.totalLength(parts[:len(parts)/2], axis), r.totalLength(parts[len(parts)/2:], axis))
}
