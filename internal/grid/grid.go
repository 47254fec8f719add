package grid

import (
	"iter"
	"slices"
)

// A Grid cuts a shape into cells of one size, which are numbered in row-major order. The last cell
// along an axis may reach past the end.
type Grid struct{ Shape, Cell []int64 }

// Counts returns the number of cells along each axis.
func (g Grid) Counts() []int64 {
	counts := make([]int64, len(g.Shape))
	for k, size := range g.Shape {
		counts[k] = CeilDiv(size, g.Cell[k])
	}
	return counts
}

// Len returns the number of cells.
func (g Grid) Len() int64 { return Whole(g.Shape).Tiles(g.Cell) }

// Box returns the part of cell n that lies inside the shape.
func (g Grid) Box(n int64) Box { return Whole(g.Shape).Tile(g.Cell, n) }

// Full returns all of cell n.
func (g Grid) Full(n int64) Box { return Box{g.Box(n).Start, g.Cell} }

// Holding returns the number of the cell that holds an index.
func (g Grid) Holding(index []int64) int64 {
	n := int64(0)
	for k, size := range g.Shape {
		n = n*CeilDiv(size, g.Cell[k]) + index[k]/g.Cell[k]
	}
	return n
}

// Touching yields the numbers of the cells that hold a point of l, in ascending order.
func (g Grid) Touching(l Lattice) iter.Seq[int64] {
	return func(yield func(int64) bool) {
		if l.Len() == 0 {
			return
		}
		point := slices.Clone(l.Start)
		for yield(g.Holding(point)) && g.advance(l, point) {
		}
	}
}

// advance moves a point of l to the first one in the next cell, if there is one.
func (g Grid) advance(l Lattice, point []int64) bool {
	for k := len(point) - 1; k >= 0; k-- {
		point[k] = l.firstFrom(k, (point[k]/g.Cell[k]+1)*g.Cell[k])
		if point[k] < l.End(k) {
			return true
		}
		point[k] = l.Start[k]
	}
	return false
}

// A Lattice is the indices in a box whose distance from its start is a multiple of Step along each axis.
type Lattice struct {
	Box
	Step []int64
}

// Solid returns the lattice of all the indices in b.
func (b Box) Solid() Lattice { return Lattice{b, slices.Repeat([]int64{1}, len(b.Size))} }

// firstFrom returns the least coordinate along axis k that is in step and not below from.
func (l Lattice) firstFrom(k int, from int64) int64 {
	return l.Start[k] + CeilDiv(max(from-l.Start[k], 0), l.Step[k])*l.Step[k]
}

// PointsIn returns how many points of l lie in a box.
func (l Lattice) PointsIn(b Box) int64 {
	points := int64(1)
	for k, step := range l.Step {
		first := l.firstFrom(k, b.Start[k])
		points *= CeilDiv(max(min(l.End(k), b.End(k))-first, 0), step)
	}
	return points
}
