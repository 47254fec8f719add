package blocks

import (
	"slices"

	"github.com/tlc/tlc/internal/grid"
	"github.com/tlc/tlc/ir"
)

// A placement says where a region lies in a frame.
type placement struct {
	corner []int64 // the frame's coordinates of the region's index 0
	axis   []int   // for each axis of the region, the frame's axis that it moves along
	step   []int64 // and by how much
}

// place returns the placement of a region that was made from one of a frame's nests.
func place(r ir.Region, f regionFrame) placement {
	var p placement
	rest := r.Target.Offset - f.Origin
	for _, pitch := range f.Pitches {
		p.corner = append(p.corner, rest/pitch)
		rest %= pitch
	}
	for _, stride := range r.Target.Strides {
		axis := slices.IndexFunc(f.Pitches, func(pitch int64) bool { return stride%pitch == 0 })
		p.axis = append(p.axis, axis)
		p.step = append(p.step, stride/f.Pitches[axis])
	}
	return p
}

// within returns the map from the region's index to a position in a dense copy of a block.
func (p placement) within(block grid.Box) ir.Affine {
	strides := grid.Strides(block.Size)
	target := ir.Affine{Offset: grid.Dot(p.corner, strides) - grid.Dot(block.Start, strides)}
	for k, axis := range p.axis {
		target.Strides = append(target.Strides, p.step[k]*strides[axis])
	}
	return target
}

// typical returns the size of the largest box of the region that a block of a shape can hold.
func (p placement) typical(extents, shape []int64) []int64 {
	size := make([]int64, len(extents))
	for k, axis := range p.axis {
		size[k] = min(extents[k], grid.CeilDiv(shape[axis], p.step[k]))
	}
	return size
}

// clip appends to boxes the parts of b, a box of the region, that lie in a block of the frame.
func (p placement) clip(boxes []grid.Box, b, block grid.Box) []grid.Box {
	for axis := range p.corner {
		// Counted from b's first coordinate on this axis, b spans [0, reach] and the block [low, high].
		first, reach, k := p.span(b, axis)
		low := block.Start[axis] - first
		high := low + block.Size[axis] - 1
		if reach < low || high < 0 {
			return boxes
		}
		if low <= 0 && reach <= high {
			continue
		}

		// Slices along k that lie inside stay together; one that crosses an edge is cut further.
		step := p.step[k]
		sliceReach := reach - step*(b.Size[k]-1)
		for i := grid.CeilDiv(max(low-sliceReach, 0), step); i < b.Size[k] && i*step <= high; {
			n := int64(1)
			if low <= i*step && i*step+sliceReach <= high {
				n = min(b.Size[k], (high-sliceReach)/step+1) - i
			}
			boxes = p.clip(boxes, b.With(k, b.Start[k]+i, n), block)
			i += n
		}
		return boxes
	}
	return append(boxes, b)
}

// span returns where a box of the region starts along an axis of the frame and how far it reaches,
// and the outermost axis of the box that moves along it, or -1.
func (p placement) span(b grid.Box, axis int) (first, reach int64, outermost int) {
	first = p.corner[axis]
	outermost = -1
	for k, along := range slices.Backward(p.axis) {
		if along != axis {
			continue
		}
		first += p.step[k] * b.Start[k]
		if b.Size[k] > 1 {
			outermost = k
			reach += p.step[k] * (b.Size[k] - 1)
		}
	}
	return first, reach, outermost
}
