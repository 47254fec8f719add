package inverse

import (
	"cmp"
	"slices"

	"github.com/tlc/tlc/ir"
)

// A concat or a stack is undone by slices, and slices that share out an axis by a concat or a stack.

// A joint says where each part of a concat lies.
type joint struct {
	positions map[*ir.Node]int
	starts    []*ir.Expr // by position, and then the end
}

func (w *writer) jointOf(whole *ir.Node, axis int) *joint {
	if w.joints[whole] != nil {
		return w.joints[whole]
	}
	j := &joint{map[*ir.Node]int{}, []*ir.Expr{ir.Int(0)}}
	for position, part := range whole.Args {
		j.positions[part] = position
		j.starts = append(j.starts, w.tidy(w.given, ir.New(ir.Add, j.starts[position], part.Shape[axis])))
	}
	w.joints[whole] = j
	return j
}

func sliceAlong(axis int, selector ir.Selector) *ir.Call {
	return &ir.Call{Verb: ir.CallSlice, Selectors: append(make([]ir.Selector, axis), selector)}
}

// part cuts n out of a concat.
func (w *writer) part(n, whole *ir.Node, axis int) *trail {
	j := w.jointOf(whole, axis)
	position := j.positions[n]
	var cut ir.Selector
	if position > 0 {
		cut.Start = j.starts[position]
	}
	if position < len(whole.Args)-1 {
		cut.Stop = j.starts[position+1]
	}
	return then(w.restore(whole), sliceAlong(axis, cut))
}

// unstacked returns the slice that takes a part out of a stack, if the reshape gives it the new axis.
func (w *writer) unstacked(reshape *ir.Node) *trail {
	if reshape.Origin != nil {
		return nil
	}
	whole := w.users[reshape][0]
	step, ok := whole.Step.(ir.Concat)
	if !ok {
		return nil
	}
	position := w.jointOf(whole, step.Axis).positions[reshape]
	return then(w.restore(whole), sliceAlong(step.Axis, ir.Selector{Single: true, Start: ir.Int(int64(position))}))
}

func rangesOf(slice *ir.Node) []ir.Range { return slice.Step.(ir.Slice).Ranges }

// keptShape returns the shape of a slice with each axis that it drops left in, at size 1.
func keptShape(slice *ir.Node) []*ir.Expr {
	shape := slices.Clone(slice.Shape)
	for axis, r := range rangesOf(slice) {
		if r.Drop {
			shape = slices.Insert(shape, axis, ir.Int(1))
		}
	}
	return shape
}

// rejoin restores n from slices that share out one of its axes: in single indices, in turns or in blocks.
func (w *writer) rejoin(n *ir.Node, parts []*ir.Node) *trail {
	axis, ok := w.sharedAxis(n, parts)
	if !ok {
		return nil
	}
	along := func(part *ir.Node) ir.Range { return rangesOf(part)[axis] }
	parts = slices.SortedStableFunc(slices.Values(parts), func(a, b *ir.Node) int {
		return cmp.Compare(w.sizes.magnitude(along(a).Start), w.sizes.magnitude(along(b).Start))
	})

	isSingle := func(part *ir.Node) bool { return along(part).Drop && len(part.Shape) == len(n.Shape)-1 }
	takesTurns := func(part *ir.Node) bool {
		return along(part).Stride.Is(int64(len(parts))) && w.sameCount(part, parts[0])
	}
	isBlock := func(part *ir.Node) bool { return along(part).Stride.Is(1) || along(part).Stride.Is(-1) }
	withAxis := func(part *ir.Node) *trail { return w.forwards(part, rangesOf(part), keptShape(part)) }
	withoutAxis := func(part *ir.Node) *trail { return w.forwards(part, without(rangesOf(part), axis), part.Shape) }
	switch {
	case every(parts, isSingle):
		return joined(ir.CallStack, axis, parts, withoutAxis)
	case every(parts, takesTurns):
		return w.reshaped(joined(ir.CallStack, axis+1, parts, withAxis), nil, n.Shape)
	case every(parts, isBlock):
		return joined(ir.CallConcat, axis, parts, withAxis)
	}
	return nil
}

// joined returns the concat or the stack of some parts, if each can be restored.
func joined(verb ir.Verb, axis int, parts []*ir.Node, restorePart func(*ir.Node) *trail) *trail {
	join := &ir.Call{Verb: verb, Args: ir.Ints([]int{axis})}
	for _, part := range parts {
		t := restorePart(part)
		if t == nil {
			return nil
		}
		join.Tensors = append(join.Tensors, t.calls())
	}
	return &trail{last: join}
}

// sharedAxis returns the one axis of n that parts cut, if all of them are slices.
func (w *writer) sharedAxis(n *ir.Node, parts []*ir.Node) (shared int, ok bool) {
	shared = -1
	for _, part := range parts {
		if _, isSlice := part.Step.(ir.Slice); !isSlice {
			return 0, false
		}
		for axis, size := range keptShape(part) {
			if w.same(size, n.Shape[axis]) {
				continue
			}
			if shared >= 0 && shared != axis {
				return 0, false
			}
			shared = axis
		}
	}
	return shared, shared >= 0
}
