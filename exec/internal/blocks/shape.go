package blocks

import (
	"cmp"
	"slices"

	"github.com/tlc/tlc/internal/grid"
)

// Costs are in the time that copying one byte takes. They were measured on files in the page
// cache; a disk only adds to the worth of long runs, which they already seek.
const (
	readCall  = 8 << 10
	writeCall = 64 << 10 // a write that starts inside a page also has to prepare that page
	jumpCost  = 256      // starting a new run in memory
	itemCost  = 32       // sorting one run of a gather
)

const (
	// Blocks and tiles shrink towards these sizes, for the caches' sake, while it is nearly free.
	goodBlock  = 4 << 20
	goodTile   = 1 << 20
	nearlyFree = 1.05
	// clearlyLess keeps rounding errors from deciding between two costs.
	clearlyLess = 0.999

	// maxWeighed bounds how many of a frame's regions have a say in the shape of its blocks.
	maxWeighed = 16
)

// A fitting is the search for the shape of a block or a tile.
type fitting struct {
	bytes       func(shape []int64) float64 // the memory that a shape takes
	cost        func(shape []int64) float64 // its time for each element
	limit, good float64                     // the memory that it may take, and need not go under
	inOrder     bool                        // the pieces must follow each other in the target
}

// fit starts from the whole box and halves the axis on which that costs least, again and again.
// The last cut that the limit forces is no deeper than it must be.
func (f fitting) fit(extents []int64) []int64 {
	shape := slices.Clone(extents)
	for {
		bytes := f.bytes(shape)
		if bytes <= min(f.good, f.limit) {
			return shape
		}
		smaller, cost := f.cheapestCut(shape, bytes)
		if smaller == nil || bytes <= f.limit && cost > f.cost(shape)*nearlyFree {
			return shape
		}
		shape = smaller
	}
}

// cheapestCut returns the best way to shorten one axis of a shape that takes some bytes, or nil if none is long.
func (f fitting) cheapestCut(shape []int64, bytes float64) (best []int64, least float64) {
	for _, k := range longAxes(shape) {
		smaller := slices.Clone(shape)
		smaller[k] = grid.CeilDiv(shape[k], 2)
		if bytes > f.limit {
			enough := int64(float64(shape[k]) * f.limit / bytes)
			smaller[k] = min(max(smaller[k], enough), shape[k]-1)
		}
		// Of two cuts that cost the same, the outer one keeps the writes in order.
		cost := f.cost(smaller)
		if best == nil || cost < least*clearlyLess {
			best = smaller
			least = cost
		}
		if f.inOrder {
			break
		}
	}
	return best, least
}

// readCost returns the time that a box of p spends on its inputs, for each element.
func readCost(p *part, size []int64) (cost float64) {
	for _, a := range p.accesses {
		switch {
		case a.source == unread:
		case a.source.held:
			r := a.runs(size, lineSize)
			cost += float64(r.count) * (float64(r.length*a.width()) + jumpCost)
		case a.strided:
			r := a.runs(size, a.source.gap)
			cost += float64(r.count) * (float64(r.length*a.width()) + readCall)
		default:
			cost += a.gatherCost(a.runs(size, 0))
		}
	}
	return cost / float64(grid.Volume(size))
}

// storeCost returns the time for each element of storing a box, at a price for each run.
func storeCost(strides, size []int64, width, price float64) float64 {
	return width + price/float64(runsOf(strides, size, 1, 0).length)
}

// blockShape chooses the blocks of the frame, and returns their cost for each element.
func (w *frameWriter) blockShape(inOrder bool) ([]int64, float64) {
	f := w.frame
	width := float64(w.width)
	parts := slices.Clone(w.parts)
	slices.SortStableFunc(parts, func(a, b *part) int { return cmp.Compare(grid.Volume(b.extents), grid.Volume(a.extents)) })
	parts = parts[:min(len(parts), maxWeighed)]
	search := fitting{
		bytes: func(shape []int64) float64 { return float64(grid.Volume(shape)) * width },
		cost: func(shape []int64) float64 {
			cost := width + storeCost(f.Pitches, shape, width, writeCall)
			for _, p := range parts {
				share := float64(grid.Volume(p.extents)) / float64(f.End-f.First)
				cost += share * readCost(p, p.typical(p.extents, shape))
			}
			return cost
		},
		limit:   float64(w.blockLimit),
		good:    goodBlock,
		inOrder: inOrder,
	}
	shape := search.fit(f.Extents())
	return shape, search.cost(shape)
}

// tileShape chooses the tiles of a box of p, whose elements are stored with the given strides.
func (j *Job) tileShape(p *part, size, strides []int64, width float64) []int64 {
	search := fitting{
		bytes: func(shape []int64) float64 {
			// The target is not scratch, but a tile of a broadcast must not be the whole block.
			return max(j.scratchBytes(p, shape), float64(grid.Volume(shape))*width/2)
		},
		cost: func(shape []int64) float64 {
			return readCost(p, shape) + storeCost(strides, shape, width, jumpCost)
		},
		limit: float64(j.tileLimit),
		good:  goodTile,
	}
	return search.fit(size)
}
