package undo

import (
	"slices"

	"github.com/tlc/tlc/ir"
)

// undo recovers n from the one node that uses it.
func (w *writer) undo(n, user *ir.Node) *trail {
	if call, last := w.reversedPattern(n, user); call != nil {
		return then(w.recover(last), call)
	}
	if call := w.opposite(n, user); call != nil {
		return then(w.recover(user), call)
	}
	switch step := user.Step.(type) {
	case ir.Reshape:
		if chain := w.unstacked(user); chain != nil {
			return chain
		}
		return w.reshaped(w.recover(user), user.Shape, n.Shape)
	case ir.Concat:
		return w.part(n, user, step.Axis)
	case ir.Slice:
		if w.sameCount(n, user) {
			return w.forwards(user, step, n.Shape)
		}
	case ir.Zip:
		if step.Value.Op == ir.Operand && len(user.Args) == 1 {
			return w.recover(user)
		}
	}
	return w.gatherFromStretch(n, user)
}

// opposite returns the one step that takes user back to n, or nil.
func (w *writer) opposite(n, user *ir.Node) *ir.Call {
	switch step := user.Step.(type) {
	case ir.Permute:
		axes := make([]int, len(step.Axes))
		for k, axis := range step.Axes {
			axes[axis] = k
		}
		return &ir.Call{Verb: ir.CallPermute, Args: ir.Ints(axes)}
	case ir.Flip:
		return &ir.Call{Verb: ir.CallFlip, Args: ir.Ints(step.Axes)}
	case ir.Roll:
		return &ir.Call{Verb: ir.CallRoll, Args: []*ir.Expr{ir.Int(int64(step.Axis)), w.negated(step.Shift)}}
	case ir.Bitcast:
		if n.Type.Scalar != ir.Opaque {
			return &ir.Call{Verb: ir.CallBitcast, Scalar: n.Type.Scalar}
		}
	case ir.Zip:
		// Whether the cast loses anything depends on the steps before it too, so the proof decides.
		if user.Origin != nil && user.Origin.Verb == ir.CallCast && n.Type.Scalar != ir.Opaque {
			return &ir.Call{Verb: ir.CallCast, Scalar: n.Type.Scalar}
		}
	}
	return nil
}

func (w *writer) negated(size *ir.Expr) *ir.Expr {
	if size.Op == ir.Neg {
		return size.Args[0]
	}
	return w.tidy(ir.New(ir.Neg, size))
}

// reshaped gives a chain another shape, if it differs.
func (w *writer) reshaped(chain *trail, from, to []*ir.Expr) *trail {
	if chain == nil || slices.EqualFunc(from, to, w.same) {
		return chain
	}
	if chain.last.Verb == ir.CallReshape || chain.last.Verb == ir.CallFlatten {
		chain = chain.before
	}
	if len(to) == 1 {
		return then(chain, &ir.Call{Verb: ir.CallFlatten})
	}
	return then(chain, &ir.Call{Verb: ir.CallReshape, Args: to})
}

// forwards recovers a slice in a shape with all the axes of its source, each in the source's direction.
func (w *writer) forwards(slice *ir.Node, step ir.Slice, shape []*ir.Expr) *trail {
	chain := w.reshaped(w.recover(slice), slice.Shape, shape)
	var backwards []int
	for axis, r := range step.Ranges {
		if w.points.Always(r.Stride, ir.Lt, ir.Int(0)) {
			backwards = append(backwards, axis)
		}
	}
	if backwards == nil {
		return chain
	}
	return then(chain, &ir.Call{Verb: ir.CallFlip, Args: ir.Ints(backwards)})
}
