package undo

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tlc/tlc/ir"
)

// undo recovers n from the one node that uses it.
func (w *writer) undo(n, user *ir.Node) *trail {
	if call, last := w.reversedPattern(n, user); call != nil {
		return then(w.recover(last), call)
	}
	switch step := user.Step.(type) {
	case ir.Reshape:
		if chain := w.unstacked(user); chain != nil {
			return chain
		}
		return w.reshaped(w.recover(user), user.Shape, n.Shape)
	case ir.Permute:
		axes := make([]int, len(step.Axes))
		for k, axis := range step.Axes {
			axes[axis] = k
		}
		return then(w.recover(user), &ir.Call{Verb: ir.CallPermute, Args: ir.Ints(axes)})
	case ir.Flip:
		return then(w.recover(user), &ir.Call{Verb: ir.CallFlip, Args: ir.Ints(step.Axes)})
	case ir.Roll:
		return then(w.recover(user), &ir.Call{Verb: ir.CallRoll, Args: []*ir.Expr{ir.Int(int64(step.Axis)), w.negated(step.Shift)}})
	case ir.Concat:
		return w.part(n, user, step.Axis)
	case ir.Slice:
		if w.sameCount(n, user) {
			return w.forwards(user, step, n.Shape)
		}
	}
	// The shortest stretch that ends with as many elements as it began with is a bijection, if the whole is.
	for !w.sameCount(n, user) && len(w.users[user]) == 1 {
		user = w.users[user][0]
	}
	if !w.sameCount(n, user) {
		return nil
	}
	return w.gather(n, []*ir.Node{user})
}

func (w *writer) sameCount(a, b *ir.Node) bool {
	return w.same(ir.Product(a.Shape), ir.Product(b.Shape))
}

func (w *writer) negated(size *ir.Expr) *ir.Expr {
	if size.Op == ir.Neg {
		return size.Args[0]
	}
	return w.tidy(ir.New(ir.Neg, size))
}

// reshaped gives a chain another shape, if it differs.
func (w *writer) reshaped(chain *trail, from, to []*ir.Expr) *trail {
	if slices.EqualFunc(from, to, w.same) {
		return chain
	}
	if chain != nil && (chain.last.Verb == ir.CallReshape || chain.last.Verb == ir.CallFlatten) {
		chain = chain.before
	}
	if len(to) == 1 {
		return then(chain, &ir.Call{Verb: ir.CallFlatten})
	}
	return then(chain, &ir.Call{Verb: ir.CallReshape, Args: to})
}

// reversedPattern returns the opposite of the rearrange that starts with first, if there is one, and
// the last node of that rearrange.
func (w *writer) reversedPattern(source, first *ir.Node) (*ir.Call, *ir.Node) {
	last := first
	for last.Origin == nil {
		last = w.users[last][0]
	}
	if last.Origin.Verb != ir.CallRearrange || source.Origin == nil {
		return nil, nil
	}
	pattern := last.Origin.Pattern
	left, right, _ := strings.Cut(pattern.Text, "->")
	call := &ir.Call{Verb: ir.CallRearrange, Pattern: &ir.Pattern{Text: strings.TrimSpace(strings.TrimSpace(right) + " -> " + left)}}
	extents := extentsOf(pattern, source, last)
	for _, group := range pattern.Right {
		// The shape gives one size of each group. Let that be an open one, if any is.
		unsized := slices.DeleteFunc(slices.Clone(group.Axes), func(k int) bool { return isLiteral(pattern.Axes[k]) })
		solved := slices.IndexFunc(unsized, func(k int) bool { return extents[k] == nil })
		if solved < 0 {
			solved = max(slices.IndexFunc(unsized, func(k int) bool { return extents[k].Op != ir.Const }), 0)
		}
		for i, k := range unsized {
			switch name := pattern.Axes[k].Name; {
			case name == "..." && !group.Spread, i != solved && (extents[k] == nil || extents[k].Is(0)):
				return nil, nil
			case i != solved:
				call.Names, call.Args = append(call.Names, name), append(call.Args, extents[k])
			}
		}
	}
	return call, last
}

func isLiteral(axis ir.PatternAxis) bool { return '0' <= axis.Name[0] && axis.Name[0] <= '9' }

// extentsOf returns the size of each axis of a pattern that some node of the rearrange shows.
func extentsOf(pattern *ir.Pattern, source, last *ir.Node) []*ir.Expr {
	extents := make([]*ir.Expr, len(pattern.Axes))
	read := func(groups []ir.Group, shape []*ir.Expr) {
		axis := 0
		for _, group := range groups {
			if group.Spread {
				axis += len(shape) - len(groups)
			} else if len(group.Axes) == 1 {
				extents[group.Axes[0]] = shape[axis]
			}
			axis++
		}
	}
	read(pattern.Left, source.Shape)
	read(pattern.Right, last.Shape)
	for n := last; n != source; n = n.Args[0] {
		if _, split := n.Step.(ir.Permute); split {
			var apart []ir.Group
			for _, group := range pattern.Right {
				for _, k := range group.Axes {
					apart = append(apart, ir.Group{Axes: []int{k}, Spread: pattern.Axes[k].Name == "..."})
				}
			}
			read(apart, n.Shape)
		}
	}
	return extents
}

// A joint says where each part of a concat lies.
type joint struct {
	positions map[*ir.Node]int
	starts    []*ir.Expr // by position, and then the end
}

func (w *writer) jointOf(whole *ir.Node, axis int) *joint {
	if w.joints[whole] == nil {
		j := &joint{map[*ir.Node]int{}, []*ir.Expr{ir.Int(0)}}
		for i, part := range whole.Args {
			j.positions[part], j.starts = i, append(j.starts, w.tidy(ir.New(ir.Add, j.starts[i], part.Shape[axis])))
		}
		w.joints[whole] = j
	}
	return w.joints[whole]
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
	return then(w.recover(whole), &ir.Call{Verb: ir.CallSlice, Selectors: append(make([]ir.Selector, axis), cut)})
}

// unstacked returns the slice that takes a part out of a stack, if user gives it the stack's new axis.
func (w *writer) unstacked(user *ir.Node) *trail {
	if user.Origin != nil {
		return nil
	}
	whole := w.users[user][0]
	step, ok := whole.Step.(ir.Concat)
	if !ok {
		return nil
	}
	pick := ir.Selector{Single: true, Start: ir.Int(int64(w.jointOf(whole, step.Axis).positions[user]))}
	return then(w.recover(whole), &ir.Call{Verb: ir.CallSlice, Selectors: append(make([]ir.Selector, step.Axis), pick)})
}

// keptShape returns the shape of a slice with each axis that it drops left in, at size 1.
func keptShape(slice *ir.Node, step ir.Slice) []*ir.Expr {
	shape := slices.Clone(slice.Shape)
	for k, r := range step.Ranges {
		if r.Drop {
			shape = slices.Insert(shape, k, ir.Int(1))
		}
	}
	return shape
}

// forwards recovers a slice with all the axes of its source, each in the source's direction.
func (w *writer) forwards(slice *ir.Node, step ir.Slice, shape []*ir.Expr) *trail {
	chain, flip := w.reshaped(w.recover(slice), slice.Shape, shape), &ir.Call{Verb: ir.CallFlip}
	for k, r := range step.Ranges {
		if w.isBackwards(r) {
			flip.Args = append(flip.Args, ir.Int(int64(k)))
		}
	}
	if flip.Args == nil {
		return chain
	}
	return then(chain, flip)
}

func (w *writer) isBackwards(r ir.Range) bool { return w.points.Always(r.Stride, ir.Lt, ir.Int(0)) }

// rejoin recovers n from slices that share out one of its axes, in blocks or in turns.
func (w *writer) rejoin(n *ir.Node, parts []*ir.Node) *trail {
	axis, ok := w.sharedAxis(n, parts)
	if !ok {
		return nil
	}
	along := func(part *ir.Node) ir.Range { return part.Step.(ir.Slice).Ranges[axis] }
	parts = slices.SortedStableFunc(slices.Values(parts), func(a, b *ir.Node) int {
		return cmp.Compare(w.points.Magnitude(along(a).Start), w.points.Magnitude(along(b).Start))
	})
	all := func(holds func(*ir.Node) bool) bool {
		return !slices.ContainsFunc(parts, func(part *ir.Node) bool { return !holds(part) })
	}
	stacked := all(func(part *ir.Node) bool { return along(part).Drop && len(part.Shape) == len(n.Shape)-1 })
	inTurns := all(func(part *ir.Node) bool {
		return along(part).Stride.Is(int64(len(parts))) && w.sameCount(part, parts[0])
	})
	join := &ir.Call{Verb: ir.CallConcat, Args: ir.Ints([]int{axis})}
	for _, part := range parts {
		step := part.Step.(ir.Slice)
		shape := keptShape(part, step)
		if stacked {
			join.Verb, shape, step.Ranges = ir.CallStack, part.Shape, slices.Delete(slices.Clone(step.Ranges), axis, axis+1)
		}
		chain := w.forwards(part, step, shape)
		if chain == nil || !inTurns && !along(part).Stride.Is(1) && !along(part).Stride.Is(-1) {
			return nil
		}
		join.Tensors = append(join.Tensors, chain.calls())
	}
	if inTurns {
		join.Verb, join.Args = ir.CallStack, ir.Ints([]int{axis + 1})
		return w.reshaped(&trail{last: join}, nil, n.Shape)
	}
	return &trail{last: join}
}

// sharedAxis returns the one axis of n that parts cut, if all of them are slices.
func (w *writer) sharedAxis(n *ir.Node, parts []*ir.Node) (axis int, ok bool) {
	axis = -1
	for _, part := range parts {
		step, isSlice := part.Step.(ir.Slice)
		if !isSlice {
			return 0, false
		}
		for k, size := range keptShape(part, step) {
			if !w.same(size, n.Shape[k]) {
				if axis >= 0 && axis != k {
					return 0, false
				}
				axis = k
			}
		}
	}
	return axis, axis >= 0
}
