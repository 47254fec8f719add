package inverse

import (
	"slices"
	"strings"

	"github.com/tlc/tlc/ir"
)

// reversedPattern returns the opposite of the rearrange of source that starts with the node first, if
// there is one, and the last node of that rearrange.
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
	text := strings.TrimSpace(right) + " -> " + strings.TrimSpace(left)
	call := &ir.Call{Verb: ir.CallRearrange, Pattern: &ir.Pattern{Text: strings.TrimSpace(text)}}

	// The groups of the right side are now split. The shape gives one size of each, and the call the rest.
	extents := extentsOf(pattern, source, last)
	for _, group := range pattern.Right {
		unsized := slices.DeleteFunc(slices.Clone(group.Axes), func(k int) bool { return isLiteral(pattern.Axes[k]) })
		solved := bestToSolve(unsized, extents)
		for i, k := range unsized {
			name := pattern.Axes[k].Name
			switch {
			case name == "..." && !group.Spread: // Nothing would say how many axes it stands for.
				return nil, nil
			case i == solved:
			case extents[k] == nil || extents[k].Is(0):
				return nil, nil
			default:
				call.Names = append(call.Names, name)
				call.Args = append(call.Args, extents[k])
			}
		}
	}
	return call, last
}

func isLiteral(axis ir.PatternAxis) bool { return '0' <= axis.Name[0] && axis.Name[0] <= '9' }

// bestToSolve chooses among axes one whose extent is unknown, or else one whose extent is open.
func bestToSolve(axes []int, extents []*ir.Expr) int {
	if unknown := slices.IndexFunc(axes, func(k int) bool { return extents[k] == nil }); unknown >= 0 {
		return unknown
	}
	return max(slices.IndexFunc(axes, func(k int) bool { return extents[k].Op != ir.Const }), 0)
}

// extentsOf returns the size of each axis of a pattern that some node of the rearrange shows.
func extentsOf(pattern *ir.Pattern, source, last *ir.Node) []*ir.Expr {
	extents := make([]*ir.Expr, len(pattern.Axes))
	read := func(groups []ir.Group, shape []*ir.Expr) {
		axis := 0
		for _, group := range groups {
			switch {
			case group.Spread:
				axis += len(shape) - len(groups)
			case len(group.Axes) == 1:
				extents[group.Axes[0]] = shape[axis]
			}
			axis++
		}
	}
	read(pattern.Left, source.Shape)
	read(pattern.Right, last.Shape)

	// If the rearrange permutes, it has all the axes apart there, in the order of the right side.
	var apart []ir.Group
	for _, group := range pattern.Right {
		for _, k := range group.Axes {
			apart = append(apart, ir.Group{Axes: []int{k}, Spread: pattern.Axes[k].Name == "..."})
		}
	}
	for n := last; n != source; n = n.Args[0] {
		if _, permutes := n.Step.(ir.Permute); permutes {
			read(apart, n.Shape)
		}
	}
	return extents
}
