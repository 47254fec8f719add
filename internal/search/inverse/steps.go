package inverse

import (
	"slices"

	"github.com/tlc/tlc/ir"
)

// undo restores n from the one node that uses it.
func (w *writer) undo(n, user *ir.Node) *trail {
	if call, last := w.reversedPattern(n, user); call != nil {
		return then(w.restore(last), call)
	}
	if call := w.opposite(n, user); call != nil {
		return then(w.restore(user), call)
	}
	switch step := user.Step.(type) {
	case ir.Reshape:
		if t := w.unstacked(user); t != nil {
			return t
		}
		return w.reshaped(w.restore(user), user.Shape, n.Shape)
	case ir.Concat:
		return w.part(n, user, step.Axis)
	case ir.Slice:
		if w.sameCount(n, user) {
			return w.forwards(user, step.Ranges, n.Shape)
		}
	case ir.Zip:
		if step.Value.Op == ir.Operand && len(user.Args) == 1 {
			return w.restore(user)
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
		back := w.tidy(w.given, w.negated(w.adopt(step.Shift)))
		return &ir.Call{Verb: ir.CallRoll, Args: []*ir.Expr{ir.Int(int64(step.Axis)), back}}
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

// reshaped gives a chain another shape, if it differs.
func (w *writer) reshaped(t *trail, from, to []*ir.Expr) *trail {
	if t == nil || slices.EqualFunc(from, to, w.same) {
		return t
	}
	if t.last.Verb == ir.CallReshape || t.last.Verb == ir.CallFlatten {
		t = t.before
	}
	if len(to) == 1 {
		return then(t, &ir.Call{Verb: ir.CallFlatten})
	}
	return then(t, &ir.Call{Verb: ir.CallReshape, Args: to})
}

// forwards restores a slice in a shape with all the axes of its source, each in the source's direction.
func (w *writer) forwards(slice *ir.Node, ranges []ir.Range, shape []*ir.Expr) *trail {
	t := w.reshaped(w.restore(slice), slice.Shape, shape)
	var backwards []int
	for axis, r := range ranges {
		if w.sizes.always(r.Stride, ir.Lt, ir.Int(0)) {
			backwards = append(backwards, axis)
		}
	}
	if backwards == nil {
		return t
	}
	return then(t, &ir.Call{Verb: ir.CallFlip, Args: ir.Ints(backwards)})
}
