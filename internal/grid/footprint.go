package grid

import "slices"

// A Footprint holds every element of an array that some computation reads.
type Footprint struct {
	Lattices []Lattice // none is empty; they may overlap
	// Gathered says that some index is not linear, so that the lattices may hold more than is read.
	Gathered bool
	// Sparse says that they certainly hold much more.
	Sparse bool
}

// FootprintOf returns the footprint of reading a box.
func FootprintOf(b Box) Footprint {
	if b.Len() == 0 {
		return Footprint{}
	}
	return Footprint{Lattices: []Lattice{b.Solid()}}
}

// Hull returns the least box that holds a footprint that is not empty.
func (f Footprint) Hull() Box {
	hull := f.Lattices[0].Box
	for _, l := range f.Lattices[1:] {
		hull = hull.Hull(l.Box)
	}
	return hull
}

// PointsIn bounds how many elements of f lie in a box.
func (f Footprint) PointsIn(b Box) int64 {
	points := int64(0)
	for _, l := range f.Lattices {
		points = min(points+l.PointsIn(b), b.Len())
	}
	return points
}

// A patch is the cells that a lattice touches: a box of the grid's coordinates, and for each axis
// how many of those coordinates are used.
type patch struct {
	Box
	used []int64
}

func (g Grid) patchOf(l Lattice) patch {
	p := patch{Whole(make([]int64, len(g.Cell))), make([]int64, len(g.Cell))}
	for k, cell := range g.Cell {
		points := CeilDiv(l.Size[k], l.Step[k])
		last := l.Start[k] + (points-1)*l.Step[k]
		p.Start[k] = l.Start[k] / cell
		p.Size[k] = last/cell + 1 - p.Start[k]
		p.used[k] = min(p.Size[k], points)
	}
	return p
}

// joined returns the union of two patches, if both are solid and so is that.
func (p patch) joined(other patch) (patch, bool) {
	hull := p.Hull(other.Box)
	solid := slices.Equal(p.used, p.Size) && slices.Equal(other.used, other.Size)
	return patch{hull, hull.Size}, solid && hull.Len()-p.Len() == other.Len()-p.Meet(other.Box).Len()
}

// patchesOf returns patches that cover the cells of f, joined where that is easy to see.
func (g Grid) patchesOf(f Footprint) []patch {
	var patches []patch
	for _, l := range f.Lattices {
		next := g.patchOf(l)
		for n := len(patches) - 1; n >= 0; n-- {
			if union, ok := next.joined(patches[n]); ok {
				next = union
				patches = slices.Delete(patches, n, n+1)
				n = len(patches) // the larger patch may now join one that it passed
			}
		}
		patches = append(patches, next)
	}
	return patches
}

// Touched bounds the number of cells that hold an element of f. It takes no time for each cell.
func (g Grid) Touched(f Footprint) int64 {
	if len(f.Lattices) == 0 {
		return 0
	}
	most := g.patchOf(f.Hull().Solid()).Len()
	count := int64(0)
	for _, p := range g.patchesOf(f) {
		count = min(count+Volume(p.used), most)
	}
	return count
}

// Apart reports whether it is evident that no cell holds elements of both footprints.
func (g Grid) Apart(a, b Footprint) bool {
	others := g.patchesOf(b)
	for _, p := range g.patchesOf(a) {
		if slices.ContainsFunc(others, func(other patch) bool { return p.Meet(other.Box).Len() > 0 }) {
			return false
		}
	}
	return true
}
