package resolve

import (
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"

	"github.com/tlc/tlc/internal/diagnose"
	"github.com/tlc/tlc/ir"
)

// einops splits x into a pattern's elementary axes, puts them in order, repeats the new ones and
// merges the groups.
func (r *resolver) einops(p *ir.Pattern, x *ir.Node) *ir.Node {
	// Each axis of the pattern stands for one elementary axis, or for several if it is the ellipsis.
	extents := r.splitAxes(p, x)
	left, right, sources := axisOrders(p)

	// The source, split into elementary axes, has size 1 on each new one.
	split := make([]*ir.Expr, 0, len(left))
	first := make([]int, len(p.Axes)) // the position in split of each axis of the pattern
	for _, k := range left {
		first[k] = len(split)
		if k < sources {
			split = append(split, extents[k]...)
		} else {
			split = append(split, one)
		}
	}

	// The right side gives their order, and the sizes to which the new ones are repeated.
	order := make([]int, 0, len(split))
	repeated := make([]*ir.Expr, 0, len(split))
	for _, k := range right {
		for i, size := range extents[k] {
			order = append(order, first[k]+i)
			repeated = append(repeated, size)
		}
	}

	// A pattern that neither moves nor repeats an axis is only the last reshape.
	moves := !slices.IsSorted(order)
	if moves || sources < len(p.Axes) {
		x = r.reshaped(ir.Reshape{}, x, split)
		if moves {
			x = r.permuted(x, order)
		}
		x = r.reshaped(ir.Broadcast{}, x, repeated)
	}
	return r.reshaped(ir.Reshape{}, x, r.mergedShape(p, extents, repeated))
}

// axisOrders lists a pattern's axes in the order of each side. The first so many are the source's. On
// the left, each new axis goes in after the axis that precedes it on the right.
func axisOrders(p *ir.Pattern) (left, right []int, sources int) {
	for _, group := range p.Left {
		sources += len(group.Axes)
	}
	left = upTo(sources)
	right = make([]int, 0, len(p.Axes))
	for _, group := range p.Right {
		for _, k := range group.Axes {
			if k >= sources {
				place := 0
				if len(right) > 0 {
					place = slices.Index(left, right[len(right)-1]) + 1
				}
				left = slices.Insert(left, place, k)
			}
			right = append(right, k)
		}
	}
	return left, right, sources
}

// mergedShape returns the shape of a pattern's right side, given the sizes of its elementary axes in order.
func (r *resolver) mergedShape(p *ir.Pattern, extents [][]*ir.Expr, elementary []*ir.Expr) []*ir.Expr {
	merged := make([]*ir.Expr, 0, len(p.Right))
	for _, group := range p.Right {
		count := 0
		for _, k := range group.Axes {
			count += len(extents[k])
		}
		if group.Spread {
			merged = append(merged, elementary[:count]...)
		} else {
			merged = append(merged, r.Product(elementary[:count]))
		}
		elementary = elementary[count:]
	}
	return merged
}

// splitAxes returns the sizes that each axis of a pattern stands for.
func (r *resolver) splitAxes(p *ir.Pattern, x *ir.Node) [][]*ir.Expr {
	spare := len(x.Shape) - len(p.Left)
	spreads := slices.ContainsFunc(p.Left, func(g ir.Group) bool { return g.Spread })
	if !spreads && spare != 0 || spare < -1 {
		side, _, _ := strings.Cut(p.Text, "->")
		r.refuse("the pattern's left side, %s, does not match the %s of %s",
			diagnose.Quote(strings.TrimSpace(side)), english.Plural(len(x.Shape), "axis", "axes"), ir.ShapeString(x.Shape))
	}

	// Each extent is a window on single, so that solving a group fills it in.
	single := make([]*ir.Expr, len(p.Axes))
	extents := make([][]*ir.Expr, len(p.Axes))
	for k, a := range p.Axes {
		extents[k] = single[k : k+1]
		if a.Size != nil {
			single[k] = r.atLeast(zero, a.Size, "a size")
		}
	}

	axis := 0
	for _, group := range p.Left {
		if group.Spread {
			extents[group.Axes[0]] = x.Shape[axis : axis+spare+1]
			axis += spare
		} else {
			r.solveGroup(p, group, single, x, axis)
		}
		axis++
	}
	return extents
}

// solveGroup matches a group with an axis of x, and fills in the one size that it may lack.
func (r *resolver) solveGroup(p *ir.Pattern, group ir.Group, extents []*ir.Expr, x *ir.Node, axis int) {
	// Multiply the sizes that are known.
	given := one
	unknown := -1
	for _, k := range group.Axes {
		if extents[k] == nil {
			unknown = k
		} else {
			given = r.Mul(given, extents[k])
		}
	}

	n := x.Shape[axis]
	refuse := func(why string) {
		names := make([]string, len(group.Axes))
		for i, k := range group.Axes {
			names[i] = p.Axes[k].Name
		}
		r.fail("axis %d of %s has size %v, but the pattern's (%s) %s", axis, ir.ShapeString(x.Shape), n, strings.Join(names, " "), why)
	}

	// Their product is the axis, or divides it.
	switch {
	case unknown < 0:
		if !r.Require(r.Equal(n, given)) {
			refuse("is " + given.String())
		}
	case given.Is(1):
		extents[unknown] = n
	case !r.Require(r.AtLeast(given, one)):
		refuse("has a size of 0, which leaves " + p.Axes[unknown].Name + " unknown")
	default:
		quotient, exact := r.DivideExactly(n, given)
		if !exact {
			refuse("needs a multiple of " + given.String())
		}
		extents[unknown] = quotient
	}
}
