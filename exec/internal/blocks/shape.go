package blocks

import (
	"cmp"
	"slices"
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
		var best []int64
		var least float64
		for _, k := range longAxes(shape) {
			smaller := slices.Clone(shape)
			smaller[k] = ceilDiv(shape[k], 2)
			if bytes > f.limit {
				smaller[k] = min(max(smaller[k], int64(float64(shape[k])*f.limit/bytes)), shape[k]-1)
			}
			// Of two cuts that cost the same, the outer one keeps the writes in order.
			if cost := f.cost(smaller); best == nil || cost < least*0.999 {
				best, least = smaller, cost
			}
			if f.inOrder {
				break
			}
		}
		if best == nil || bytes <= f.limit && least > f.cost(shape)*nearlyFree {
			return shape
		}
		shape = best
	}
}

// readCost returns the time that a box of p spends on its inputs, for each element.
func (j *Job) readCost(p *part, size []int64) (cost float64) {
	for _, a := range p.accesses {
		held := j.source(a).held
		gap := int64(Gap)
		if held {
			gap = lineSize
		}
		f := a.footprint(size, gap)
		count := float64(f.count)
		cost += count * float64(f.run) * float64(a.width())
		switch {
		case held:
			cost += count * jumpCost
		case a.strided:
			cost += count * readCall
		default:
			cost += count*itemCost + min(count*readCall, float64(a.bytes()))
		}
	}
	return cost / float64(volume(size))
}

// storeCost returns the time for each element of storing a box, at a price for each run.
func storeCost(strides, size []int64, width, price float64) float64 {
	return width + price/float64(footprintOf(strides, size, 1, 0).run)
}

// blockShape chooses the blocks of the frame, and returns their cost for each element.
func (w *frameWriter) blockShape(inOrder bool) ([]int64, float64) {
	f, parts, width := w.frame, slices.Clone(w.parts), float64(w.width)
	slices.SortStableFunc(parts, func(a, b *part) int { return cmp.Compare(volume(b.extents), volume(a.extents)) })
	parts = parts[:min(len(parts), maxWeighed)]
	search := fitting{
		bytes: func(shape []int64) float64 { return float64(volume(shape)) * width },
		cost: func(shape []int64) float64 {
			cost := width + storeCost(f.pitches, shape, width, writeCall)
			for _, p := range parts {
				share := float64(volume(p.extents)) / float64(f.length)
				cost += share * w.readCost(p, p.typical(p.extents, shape))
			}
			return cost
		},
		limit:   float64(w.blockLimit),
		good:    goodBlock,
		inOrder: inOrder,
	}
	shape := search.fit(f.extents())
	return shape, search.cost(shape)
}

// tileShape chooses the tiles of a box of p, whose elements are stored with the given strides.
func (j *Job) tileShape(p *part, size, strides []int64, width float64) []int64 {
	search := fitting{
		bytes: func(shape []int64) float64 {
			// The target is not scratch, but a tile of a broadcast must not be the whole block.
			return max(j.scratchBytes(p, shape), float64(volume(shape))*width/2)
		},
		cost: func(shape []int64) float64 {
			return j.readCost(p, shape) + storeCost(strides, shape, width, jumpCost)
		},
		limit: float64(j.tileLimit),
		good:  goodTile,
	}
	return search.fit(size)
}
