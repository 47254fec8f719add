package blocks

import (
	"slices"

	"github.com/tlc/tlc/internal/grid"
	"github.com/tlc/tlc/ir"
)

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

func abs(n int64) int64 { return max(n, -n) }
