package blocks

import (
	"slices"

	"github.com/tlc/tlc/exec/internal/frame"
	"github.com/tlc/tlc/internal/grid"
	"github.com/tlc/tlc/ir"
)

type (
	// A regionNest is all or a part of a region. Its values are the region's index.
	regionNest  = frame.Nest[*ir.Region]
	regionFrame = frame.Frame[*ir.Region]
)

func nestsOf(regions []ir.Region) []regionNest {
	nests := make([]regionNest, len(regions))
	for n := range regions {
		r := &regions[n]
		nests[n] = regionNest{Work: r, Offset: r.Target.Offset, Values: make([]int64, len(r.Extents))}
		for _, k := range longAxes(r.Extents) {
			a := frame.Axis{Extent: r.Extents[k], Stride: r.Target.Strides[k], Slopes: make([]int64, len(r.Extents))}
			a.Slopes[k] = 1
			nests[n].Axes = append(nests[n].Axes, a)
		}
	}
	return nests
}

// regionOfNest returns a nest as a region of its own, which is taken to be valid.
func regionOfNest(n regionNest) ir.Region {
	r := ir.Region{Target: ir.Affine{Offset: n.Offset}, Valid: ir.Int(1)}
	index := ir.Ints(n.Values)
	for k, i := range ir.Indices(len(n.Axes)) {
		a := n.Axes[k]
		r.Extents = append(r.Extents, a.Extent)
		r.Target.Strides = append(r.Target.Strides, a.Stride)
		for own, slope := range a.Slopes {
			if slope != 0 {
				index[own] = ir.New(ir.Add, index[own], ir.New(ir.Mul, ir.Int(slope), i))
			}
		}
	}
	r.Value = ir.AtIndex(index)(n.Work.Value)
	return r
}

// shifted returns the coordinates of a box's points, in terms of an index that starts at 0.
func shifted(b grid.Box) []*ir.Expr {
	index := ir.Indices(len(b.Start))
	for k, start := range b.Start {
		index[k] = ir.New(ir.Add, index[k], ir.Int(start))
	}
	return index
}

// project returns the part of r where every axis but the given ones is 0.
func project(r ir.Region, axes []int) ir.Region {
	index := slices.Repeat([]*ir.Expr{ir.Int(0)}, len(r.Extents))
	result := ir.Region{Target: ir.Affine{Offset: r.Target.Offset}}
	for n, i := range ir.Indices(len(axes)) {
		k := axes[n]
		index[k] = i
		result.Extents = append(result.Extents, r.Extents[k])
		result.Target.Strides = append(result.Target.Strides, r.Target.Strides[k])
	}
	at := ir.AtIndex(index)
	result.Value = at(r.Value)
	result.Valid = at(r.Valid)
	return result
}

// regionOf returns the loop nest that stores a tile's value where target says.
func regionOf(tile grid.Box, target ir.Affine, value, valid *ir.Expr) ir.Region {
	target.Offset += grid.Dot(target.Strides, tile.Start)
	return project(ir.Region{Extents: tile.Size, Target: target, Value: value, Valid: valid}, longAxes(tile.Size))
}

// longAxes returns the axes whose size is more than 1.
func longAxes(size []int64) []int {
	var axes []int
	for k, n := range size {
		if n > 1 {
			axes = append(axes, k)
		}
	}
	return axes
}

// dependence says of some expressions, for each axis, whether they depend on it.
type dependence map[*ir.Expr][]bool

func dependenceOf(rank int, roots ...*ir.Expr) dependence {
	known := dependence{}
	ir.Walk(func(e *ir.Expr) {
		known[e] = make([]bool, rank)
		for k := range rank {
			known[e][k] = e.Op == ir.Index && e.Int == int64(k) || known.anyOn(k, e.Args...)
		}
	}, roots...)
	return known
}

// anyOn reports whether any of some expressions depends on axis k.
func (known dependence) anyOn(k int, exprs ...*ir.Expr) bool {
	return slices.ContainsFunc(exprs, func(e *ir.Expr) bool { return known[e][k] })
}
