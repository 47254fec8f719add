// Package chain says what a tensor's element is, as one expression in its index: the steps' index
// maps, composed and not simplified. Every goal is stated with it, so it is trusted; tests compare
// it with the reference evaluator, with which it shares nothing.
package chain

import (
	"slices"

	"github.com/tlc/tlc/ir"
)

// An Element is one element of a tensor.
type Element struct {
	Value *ir.Expr
	// Valid is 0 if an index that comes from an input is out of range. Value clamps such indices.
	Valid *ir.Expr
}

var zero, one = ir.Int(0), ir.Int(1)

// At returns n's element at an index.
func At(n *ir.Node, index []*ir.Expr) Element { return whole.at(n, index) }

// AtFlat returns n's element at a row-major position.
func AtFlat(n *ir.Node, flat *ir.Expr) Element { return whole.atFlat(n, flat) }

// A Flat is a tensor's element at any row-major position. All the regions of an output share one.
type Flat struct {
	Element
	Position *ir.Expr // a leaf
}

// Anywhere returns n's element at a position that is left open.
func Anywhere(n *ir.Node) Flat {
	position := ir.Size("flat position") // no program can name it
	return Flat{AtFlat(n, position), position}
}

// isEmpty reports whether n has no element to ask for. Only a branch that is never chosen asks.
func isEmpty(n *ir.Node) bool {
	return slices.ContainsFunc(n.Shape, func(size *ir.Expr) bool { return size.Is(0) })
}

// atFlat keeps a position flat through the steps that keep the row-major order.
func (p piece) atFlat(n *ir.Node, flat *ir.Expr) Element {
	if isEmpty(n) {
		return Element{zero, one}
	}
	switch step := n.Step.(type) {
	case ir.Stored:
		return Element{p.of(step.Buffer.At(flat), n.Type), one}
	case ir.Arange:
		if n.Type.Scalar.IsInteger() { // It is required to fit.
			return Element{p.of(flat, n.Type), one}
		}
		return p.compute(n, convert(ir.Cast, flat, ir.I64, n.Type.Scalar), nil)
	case ir.Reshape:
		return p.atFlat(n.Args[0], flat)
	case ir.Bitcast:
		return p.bitcast(n, flat, func(inner piece, i *ir.Expr) Element { return inner.atFlat(n.Args[0], i) })
	case ir.Zip:
		return p.compute(n, step.Value, func(inner piece, arg *ir.Node) Element { return inner.atFlat(arg, flat) })
	case ir.Pull:
		if step.Flat {
			return p.pull(n, step, []*ir.Expr{flat})
		}
	}
	return p.at(n, ir.Unlinearize(flat, n.Shape))
}

func (p piece) at(n *ir.Node, index []*ir.Expr) Element {
	if isEmpty(n) {
		return Element{zero, one}
	}
	switch step := n.Step.(type) {
	case ir.Stored, ir.Arange, ir.Reshape:
		return p.atFlat(n, ir.Linearize(index, n.Shape))
	case ir.Full:
		return p.compute(n, step.Value, nil)
	case ir.Zip:
		return p.compute(n, step.Value, func(inner piece, arg *ir.Node) Element { return inner.at(arg, index) })
	case ir.Bitcast:
		if len(index) == 0 {
			return p.atFlat(n, zero)
		}
		axis := len(index) - 1
		return p.bitcast(n, index[axis], func(inner piece, i *ir.Expr) Element { return inner.at(n.Args[0], with(index, axis, i)) })
	case ir.Concat:
		return p.concat(n.Args, step.Axis, index)
	case ir.Take:
		source, conditions := take(n, step, index)
		return conditions.guard(p.at(n.Args[0], source))
	case ir.Pull:
		if step.Flat {
			return p.atFlat(n, ir.Linearize(index, n.Shape))
		}
		return p.pull(n, step, index)
	case ir.Pad:
		if step.Mode == ir.PadConstant {
			inner := ir.New(ir.Sub, index[step.Axis], step.Before)
			inside := p.at(n.Args[0], with(index, step.Axis, inner))
			return choose(ir.Within(inner, n.Args[0].Shape[step.Axis]), inside, p.compute(n, step.Value, nil))
		}
	}

	// Any other step reads one element of its source, whatever the data.
	return p.at(n.Args[0], Source(n, index))
}

// Source returns the index that a step with one source and no choice reads. It is in range by the
// step's requirements.
func Source(n *ir.Node, index []*ir.Expr) []*ir.Expr {
	from := n.Args[0].Shape
	source := make([]*ir.Expr, len(from))
	copy(source, index)
	switch step := n.Step.(type) {
	case ir.Permute:
		for k, axis := range step.Axes {
			source[axis] = index[k]
		}
	case ir.Broadcast:
		for k, size := range from {
			source[k] = index[len(index)-len(from)+k]
			if size.Is(1) {
				source[k] = zero
			} else if size.Op != ir.Const { // it is the target's size, or 1
				source[k] = ir.New(ir.Min, source[k], last(size))
			}
		}
	case ir.Slice:
		for k, r := range step.Ranges {
			source[k] = r.Start
			if !r.Drop {
				source[k] = ir.New(ir.Add, r.Start, ir.New(ir.Mul, index[0], r.Stride))
				index = index[1:]
			}
		}
	case ir.Flip:
		for _, axis := range step.Axes {
			source[axis] = ir.New(ir.Sub, last(from[axis]), index[axis])
		}
	case ir.Roll:
		size, shift := from[step.Axis], step.Shift
		if size.Op == ir.Const && shift.Op == ir.Const {
			shift = ir.New(ir.Mod, shift, size) // so that the difference fits 64 bits
		}
		source[step.Axis] = ir.New(ir.Mod, ir.New(ir.Sub, index[step.Axis], shift), size)
	case ir.Window:
		source[step.Axis] = ir.New(ir.Add, ir.New(ir.Mul, index[step.Axis], step.Stride), index[len(from)])
	case ir.Pad:
		source[step.Axis] = continued(step.Mode, ir.New(ir.Sub, index[step.Axis], step.Before), from[step.Axis])
	}
	return source
}

func last(size *ir.Expr) *ir.Expr { return ir.New(ir.Sub, size, one) }

func clamp(i, size *ir.Expr) *ir.Expr { return ir.New(ir.Min, ir.New(ir.Max, i, zero), last(size)) }

// continued maps any integer i onto an axis, as a pad mode does.
func continued(mode ir.PadMode, i, size *ir.Expr) *ir.Expr {
	twice := ir.New(ir.Mul, ir.Int(2), size)
	switch mode {
	case ir.PadEdge:
		return clamp(i, size)
	case ir.PadSymmetric: // 0 1 2 2 1 0
		phase := ir.New(ir.Mod, i, twice)
		return ir.New(ir.Min, phase, ir.New(ir.Sub, last(twice), phase))
	case ir.PadReflect: // 0 1 2 1
		period := ir.New(ir.Max, ir.New(ir.Sub, twice, ir.Int(2)), one)
		phase := ir.New(ir.Mod, i, period)
		return ir.New(ir.Min, phase, ir.New(ir.Sub, period, phase))
	}
	return ir.New(ir.Mod, i, size)
}

func with(index []*ir.Expr, axis int, i *ir.Expr) []*ir.Expr {
	index = slices.Clone(index)
	index[axis] = i
	return index
}

func choose(condition *ir.Expr, yes, no Element) Element {
	return Element{ir.New(ir.Where, condition, yes.Value, no.Value), chooseCondition(condition, yes.Valid, no.Valid)}
}

func chooseCondition(condition, yes, no *ir.Expr) *ir.Expr {
	if yes.Is(1) && no.Is(1) {
		return one
	}
	return ir.New(ir.Where, condition, yes, no)
}

// concat halves the list of parts, so that a long one makes a shallow expression.
func (p piece) concat(parts []*ir.Node, axis int, index []*ir.Expr) Element {
	if len(parts) == 1 {
		return p.at(parts[0], index)
	}
	front, back := parts[:len(parts)/2], parts[len(parts)/2:]
	length := totalLength(front, axis)
	inFront := ir.New(ir.Lt, index[axis], length)
	rest := with(index, axis, ir.New(ir.Sub, index[axis], length))
	switch {
	case inFront.Is(1):
		return p.concat(front, axis, index)
	case inFront.Is(0):
		return p.concat(back, axis, rest)
	}
	return choose(inFront, p.concat(front, axis, index), p.concat(back, axis, rest))
}

func totalLength(parts []*ir.Node, axis int) *ir.Expr {
	var fixed int64 // it fits, as the whole axis does
	for ; len(parts) > 0 && parts[0].Shape[axis].Op == ir.Const; parts = parts[1:] {
		fixed += parts[0].Shape[axis].Int
	}
	length := ir.Int(fixed)
	for _, part := range parts {
		length = ir.New(ir.Add, length, part.Shape[axis])
	}
	return length
}
