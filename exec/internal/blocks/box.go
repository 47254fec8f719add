package blocks

import (
	"slices"

	"github.com/tlc/tlc/ir"
)

// A box is the indices i with start[k] <= i[k] < start[k]+size[k].
type box struct{ start, size []int64 }

func whole(extents []int64) box { return box{make([]int64, len(extents)), extents} }

// with returns b with axis k replaced.
func (b box) with(k int, start, size int64) box {
	b = box{slices.Clone(b.start), slices.Clone(b.size)}
	b.start[k], b.size[k] = start, size
	return b
}

// count returns how many tiles of a shape cover b.
func (b box) count(shape []int64) int {
	n := int64(1)
	for k, size := range b.size {
		n *= ceilDiv(size, shape[k])
	}
	return int(n)
}

// tile returns the nth of those tiles, in row-major order.
func (b box) tile(shape []int64, n int) box {
	tile := box{make([]int64, len(shape)), make([]int64, len(shape))}
	rest := int64(n)
	for k := len(shape) - 1; k >= 0; k-- {
		along := ceilDiv(b.size[k], shape[k])
		skip := rest % along * shape[k]
		tile.start[k], tile.size[k] = b.start[k]+skip, min(shape[k], b.size[k]-skip)
		rest /= along
	}
	return tile
}

// shifted returns the coordinates of b's points, in terms of an index that starts at 0.
func (b box) shifted() []*ir.Expr {
	index := ir.Indices(len(b.start))
	for k, start := range b.start {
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
	result.Value, result.Valid = at(r.Value), at(r.Valid)
	return result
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

// rowMajor returns the strides of a dense array.
func rowMajor(size []int64) []int64 {
	strides := make([]int64, len(size))
	stride := int64(1)
	for k := len(size) - 1; k >= 0; k-- {
		strides[k] = stride
		stride *= size[k]
	}
	return strides
}

func volume(size []int64) int64 {
	n := int64(1)
	for _, extent := range size {
		n *= extent
	}
	return n
}

func dot(a, b []int64) (sum int64) {
	for k := range a {
		sum += a[k] * b[k]
	}
	return sum
}

// ceilDiv rounds a/b up, for a >= 0 and b > 0.
func ceilDiv(a, b int64) int64 { return a/b + min(a%b, 1) }

func abs(n int64) int64 { return max(n, -n) }
