package resolve

import (
	"slices"
	"strings"

	"github.com/tlc/tlc/internal/diagnose"
	"github.com/tlc/tlc/ir"
)

// einops splits x into a pattern's elementary axes, puts them in order, repeats the new ones and
// merges the groups.
func (r *resolver) einops(p *ir.Pattern, x *ir.Node) *ir.Node {
	// Each axis of the pattern stands for one elementary axis, or for several if it is the ellipsis.
	extents := r.splitAxes(p, x)
	sources := 0
	for _, group := range p.Left {
		sources += len(group.Axes)
	}

	// Each new axis goes in, with size 1, after the axis that precedes it on the right.
	left, right := upTo(sources), make([]int, 0, len(p.Axes))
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
	split, first := make([]*ir.Expr, 0, len(left)), make([]int, len(p.Axes))
	for _, k := range left {
		if first[k] = len(split); k < sources {
			split = append(split, extents[k]...)
		} else {
			split = append(split, one)
		}
	}
	order, repeated := make([]int, 0, len(split)), make([]*ir.Expr, 0, len(split))
	for _, k := range right {
		for i, size := range extents[k] {
			order, repeated = append(order, first[k]+i), append(repeated, size)
		}
	}

	if sources < len(p.Axes) || !slices.IsSorted(order) {
		if x = r.reshaped(ir.Reshape{}, x, split); !slices.IsSorted(order) {
			x = r.permuted(x, order)
		}
		x = r.reshaped(ir.Broadcast{}, x, repeated)
	}
	merged := make([]*ir.Expr, 0, len(p.Right))
	for _, group := range p.Right {
		count := 0
		for _, k := range group.Axes {
			count += len(extents[k])
		}
		if group.Spread {
			merged = append(merged, repeated[:count]...)
		} else {
			merged = append(merged, r.Product(repeated[:count]))
		}
		repeated = repeated[count:]
	}
	return r.reshaped(ir.Reshape{}, x, merged)
}

// splitAxes returns the sizes that each axis of a pattern stands for.
func (r *resolver) splitAxes(p *ir.Pattern, x *ir.Node) [][]*ir.Expr {
	spare := len(x.Shape) - len(p.Left)
	if spreads := slices.ContainsFunc(p.Left, func(g ir.Group) bool { return g.Spread }); !spreads && spare != 0 || spare < -1 {
		side, _, _ := strings.Cut(p.Text, "->")
		r.fail("the pattern's left side, %s, does not match the %s of %s",
			diagnose.Quote(strings.TrimSpace(side)), diagnose.Count(len(x.Shape), "axis", "axes"), ir.ShapeString(x.Shape))
	}
	single, extents := make([]*ir.Expr, len(p.Axes)), make([][]*ir.Expr, len(p.Axes))
	for k, a := range p.Axes {
		if extents[k] = single[k : k+1]; a.Size != nil {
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
	n, given, unknown := x.Shape[axis], one, -1
	for _, k := range group.Axes {
		if extents[k] == nil {
			unknown = k
		} else {
			given = r.Mul(given, extents[k])
		}
	}
	refuse := func(why string) {
		names := make([]string, len(group.Axes))
		for i, k := range group.Axes {
			names[i] = p.Axes[k].Name
		}
		r.fail("axis %d of %s has size %v, but the pattern's (%s) %s", axis, ir.ShapeString(x.Shape), n, strings.Join(names, " "), why)
	}
	var ok bool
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
		if extents[unknown], ok = r.DivideExactly(n, given); !ok {
			refuse("needs a multiple of " + given.String())
		}
	}
}
