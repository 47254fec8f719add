package chain

import (
	"slices"

	"github.com/tlc/tlc/ir"
)

// Each region of an output is proved along its own path through the chain. A program that appends
// piece after piece, or pads again and again, has as many regions as steps and paths as long, so it
// would cost their product. This file restates such runs as single steps, by three identities:
//
//	a concat of concats, on one axis, is one concat
//	pads with one value, or that all repeat the edge, commute and add up
//	a pad with a value is a concat with two full tensors

// Merged returns a tensor with the same elements as n, whose sizes must be known.
func Merged(n *ir.Node) *ir.Node {
	if padded := mergedPads(n); padded != n {
		return padded
	}
	axis, joins := joinedAxis(n)
	if joins && slices.ContainsFunc(n.Args, func(arg *ir.Node) bool { return isJoinedAlong(arg, axis) }) {
		joined := *n
		joined.Step = ir.Concat{Axis: axis}
		joined.Args = appendParts(nil, n, axis)
		return &joined
	}

	// Any other step is copied only if something under it changes.
	result := n
	for k, arg := range n.Args {
		merged := Merged(arg)
		if merged == arg {
			continue
		}
		if result == n {
			result = new(*n)
			result.Args = slices.Clone(n.Args)
		}
		result.Args[k] = merged
	}
	return result
}

// joinedAxis returns the axis of a concat, or of a pad with a value.
func joinedAxis(n *ir.Node) (int, bool) {
	switch step := n.Step.(type) {
	case ir.Concat:
		return step.Axis, true
	case ir.Pad:
		return step.Axis, step.Mode == ir.PadConstant
	}
	return 0, false
}

func isJoinedAlong(n *ir.Node, axis int) bool {
	along, joins := joinedAxis(n)
	return joins && along == axis
}

// appendParts appends the tensors that make up n along an axis.
func appendParts(parts []*ir.Node, n *ir.Node, axis int) []*ir.Node {
	if !isJoinedAlong(n, axis) {
		return append(parts, Merged(n))
	}
	pad, isPad := n.Step.(ir.Pad)
	if !isPad {
		for _, part := range n.Args {
			parts = appendParts(parts, part, axis)
		}
		return parts
	}

	filler := func(length int64) *ir.Node {
		return &ir.Node{Step: ir.Full{Value: pad.Value}, Shape: with(n.Shape, axis, ir.Int(length)), Type: n.Type, Pos: n.Pos}
	}
	after := n.Shape[axis].Int - pad.Before.Int - n.Args[0].Shape[axis].Int
	parts = append(parts, filler(pad.Before.Int))
	parts = appendParts(parts, n.Args[0], axis)
	return append(parts, filler(after))
}

// mergedPads restates a run of like pads, with n the last, as one for each axis. It returns n if no
// axis is padded twice.
func mergedPads(n *ir.Node) *ir.Node {
	last, isPad := n.Step.(ir.Pad)
	if !isPad {
		return n
	}
	before := map[int]int64{} // by axis
	length := 0
	source := n
	for ; padsAlike(last, source.Step); source = source.Args[0] {
		pad := source.Step.(ir.Pad)
		before[pad.Axis] += pad.Before.Int
		length++
	}
	if length == len(before) {
		return n
	}

	padded := Merged(source)
	for axis, size := range n.Shape {
		if width, isPadded := before[axis]; isPadded {
			step := ir.Pad{Axis: axis, Before: ir.Int(width), Mode: last.Mode, Value: last.Value}
			padded = &ir.Node{Step: step, Args: []*ir.Node{padded}, Shape: with(padded.Shape, axis, size), Type: n.Type, Pos: n.Pos}
		}
	}
	return padded
}

func padsAlike(pad ir.Pad, step ir.Step) bool {
	other, isPad := step.(ir.Pad)
	switch {
	case !isPad || other.Mode != pad.Mode:
		return false
	case pad.Mode == ir.PadConstant:
		return pad.Value.Op == ir.Const && other.Value.Is(pad.Value.Int)
	}
	return pad.Mode == ir.PadEdge
}
