package tlc

import (
	"slices"

	"github.com/tlc/tlc/ir"
)

// A Lineage says what an output keeps of an input, so that names and attributes can follow.
type Lineage struct {
	// Input is the one that the elements come from: the first, if there are several, or else -1.
	Input int
	// Axes has, for each axis of the output, the axis of the input that it runs along, or -1.
	Axes []int
	// Moved marks the axes along which elements were reordered, left out or added.
	Moved []bool
	// Computed says that the elements are not the input's own values, in its type or cast once.
	Computed bool
}

// Lineage follows an output back through the steps that make it.
func (p *Plan) Lineage(output int) (Lineage, error) {
	whole, err := p.output(output)
	if err != nil {
		return Lineage{}, err
	}
	return lineages{p.graph, map[*ir.Node]Lineage{}}.of(whole.Node), nil
}

// lineages remembers the lineage of each node of a graph.
type lineages struct {
	graph *ir.Graph
	known map[*ir.Node]Lineage
}

func (t lineages) of(n *ir.Node) Lineage {
	if _, ok := t.known[n]; !ok {
		t.known[n] = t.derive(n)
	}
	return t.known[n]
}

func (t lineages) derive(n *ir.Node) Lineage {
	l := Lineage{Axes: slices.Repeat([]int{-1}, len(n.Shape)), Moved: make([]bool, len(n.Shape))}
	l.Input = slices.IndexFunc(t.graph.Inputs, func(input ir.Named) bool { return input.Node == n })
	if l.Input >= 0 {
		for k := range l.Axes {
			l.Axes[k] = k
		}
		return l
	}

	// The elements come from the first argument, or in a concat or a zip from the first that has an input.
	args := n.Args[:min(len(n.Args), 1)]
	switch n.Step.(type) {
	case ir.Concat, ir.Zip:
		args = n.Args
	}
	first := slices.IndexFunc(args, func(arg *ir.Node) bool { return t.of(arg).Input >= 0 })
	if first < 0 {
		return l
	}
	x := args[first]
	from := t.of(x)
	l.Input = from.Input
	// Two casts can round a value and then give it its old type.
	castsAgain := n.Type.Scalar != x.Type.Scalar && x.Type.Scalar != t.graph.Inputs[l.Input].Node.Type.Scalar
	l.Computed = from.Computed || computes(n.Step) || castsAgain
	for k := range n.Shape {
		if axis, moved := axisUnder(n, x, k); axis >= 0 && from.Axes[axis] >= 0 {
			l.Axes[k] = from.Axes[axis]
			l.Moved[k] = moved || from.Moved[axis] || n.Shape[k].Int != x.Shape[axis].Int
		}
	}
	return l
}

// computes reports whether a step changes values, other than by a cast.
func computes(step ir.Step) bool {
	switch step := step.(type) {
	case ir.Zip:
		value := step.Value
		for value.Op == ir.Apply && value.Func == ir.Cast {
			value = value.Args[0]
		}
		return value.Op != ir.Operand
	case ir.Bitcast:
		return true
	}
	return false
}

// axisUnder returns the axis of the argument x that axis k of n runs along, or -1. It also reports
// whether the step reorders that axis; a change of its size goes without saying.
func axisUnder(n, x *ir.Node, k int) (axis int, moved bool) {
	switch step := n.Step.(type) {
	case ir.Permute:
		return step.Axes[k], false
	case ir.Flip:
		return k, slices.Contains(step.Axes, k)
	case ir.Roll:
		return k, k == step.Axis && !step.Shift.Is(0)
	case ir.Pad, ir.Concat, ir.Zip, ir.Bitcast:
		return k, false
	case ir.Window:
		if k < len(x.Shape) {
			return k, false
		}
	case ir.Broadcast:
		return k - (len(n.Shape) - len(x.Shape)), false
	case ir.Reshape:
		return axisUnderReshape(n.Shape, x.Shape, k), false
	case ir.Slice:
		var kept []int
		for axis, r := range step.Ranges {
			if !r.Drop {
				kept = append(kept, axis)
			}
		}
		return kept[k], step.Ranges[kept[k]].Stride.Int < 0
	case ir.Take:
		added := len(n.Shape) - len(x.Shape) // by the axes of the indices
		switch {
		case k < step.Axis:
			return k, false
		case k > step.Axis+added:
			return k - added, false
		case added == 0:
			return k, true
		}
	case ir.Pull:
		if !step.Flat {
			return axisUnderPull(step.Coords, k)
		}
	}
	return -1, false
}

// axisUnderReshape finds an axis that is neither split nor merged: it has the same size, and as many
// elements before it. Axes of size 1 are paired off in order.
func axisUnderReshape(to, from []*ir.Expr, k int) int {
	alike := func(shape []*ir.Expr) (axes []int) {
		for axis, size := range shape {
			if size.Int == to[k].Int && ir.Product(shape[:axis]).Int == ir.Product(to[:k]).Int {
				axes = append(axes, axis)
			}
		}
		return axes
	}
	candidates := alike(from)
	if rank := slices.Index(alike(to), k); rank < len(candidates) {
		return candidates[rank]
	}
	return -1
}

// axisUnderPull finds the one coordinate that depends on index k, if it depends on no other index.
func axisUnderPull(coords []*ir.Expr, k int) (axis int, moved bool) {
	isOwn := func(e *ir.Expr) bool { return e.Op == ir.Index && e.Int == int64(k) }
	isOther := func(e *ir.Expr) bool { return e.Op == ir.Index && e.Int != int64(k) }
	usesOwn := func(coord *ir.Expr) bool { return coord.Contains(isOwn) }
	axis = slices.IndexFunc(coords, usesOwn)
	if axis < 0 || coords[axis].Contains(isOther) || slices.ContainsFunc(coords[axis+1:], usesOwn) {
		return -1, false
	}
	return axis, !isOwn(coords[axis])
}
