package blocks

import (
	"cmp"
	"slices"

	"github.com/tlc/tlc/internal/grid"
	"github.com/tlc/tlc/ir"
)

// A frame is a stretch of an output, seen as a dense array whose axes every region in it follows.
// So a box of the frame meets each region in a few boxes, and together those fill it. The last
// step along the first axis may reach past the end of the stretch.
type frame struct {
	origin, length int64
	pitches        []int64 // the array's strides: each divides the one before, and the last is 1
	regions        []ir.Region
}

// framesOf groups the regions whose targets interleave, in the order of the output.
func framesOf(regions []ir.Region) []frame {
	regions = slices.Clone(regions)
	slices.SortFunc(regions, func(a, b ir.Region) int { return cmp.Compare(a.Target.Offset, b.Target.Offset) })
	var frames []frame
	for _, r := range regions {
		first, last, _ := r.Target.Span(r.Extents)
		if n := len(frames); n == 0 || first >= frames[n-1].origin+frames[n-1].length {
			frames = append(frames, frame{origin: first, pitches: []int64{1}})
		}
		f := &frames[len(frames)-1]
		f.length = max(f.length, last+1-f.origin)
		f.regions = append(f.regions, project(r, longAxes(r.Extents)))
	}
	return frames
}

func (f frame) extents() []int64 {
	extents := make([]int64, len(f.pitches))
	span := f.length
	for n, pitch := range f.pitches {
		extents[n] = grid.CeilDiv(span, pitch)
		span = pitch
	}
	return extents
}

// refined gives a frame of one axis another for each stride that all its regions can follow.
func (f frame) refined() frame {
	var strides, pitches []int64
	for _, r := range f.regions {
		strides = append(strides, r.Target.Strides...)
	}
	slices.Sort(strides)
	maxRegions := 4*len(f.regions) + 16 // following a stride may cut each region in three
	for _, pitch := range slices.Backward(slices.Compact(strides)) {
		if pitch == 1 || len(pitches) > 0 && pitches[len(pitches)-1]%pitch != 0 {
			continue
		}
		if regions, ok := f.inRows(pitch); ok && len(regions) <= maxRegions {
			f.regions = regions
			pitches = append(pitches, pitch)
		}
	}
	f.pitches = slices.Concat(pitches, f.pitches)
	return f
}

// inRows returns f's regions in a form where each axis either moves by whole rows of the given
// pitch or stays within one row. An axis that runs across rows becomes a part of a row, a nest of
// whole rows, and another part of a row.
func (f frame) inRows(pitch int64) (regions []ir.Region, ok bool) {
	for _, r := range f.regions {
		// Find how far the region moves within a row, and the outermost axis k that does so.
		column := (r.Target.Offset - f.origin) % pitch
		k := -1
		reach := int64(0)
		for axis, stride := range slices.Backward(r.Target.Strides) {
			if stride%pitch != 0 && r.Extents[axis] > 1 {
				k = axis
				reach += stride * (r.Extents[axis] - 1)
			}
		}
		if column+reach < pitch {
			regions = append(regions, r)
			continue
		}

		// Axis k runs across rows. It can be cut if its steps divide a row, and no step lies in two rows.
		stride, extent := r.Target.Strides[k], r.Extents[k]
		withinStep := reach - stride*(extent-1)
		if pitch%stride != 0 || column%stride+withinStep >= stride {
			return nil, false
		}
		perRow := pitch / stride
		head := (perRow - column/stride) % perRow
		rows, tail := (extent-head)/perRow, (extent-head)%perRow
		cuts := []struct{ start, outer, inner int64 }{{0, 1, head}, {head, rows, perRow}, {extent - tail, 1, tail}}
		for _, cut := range cuts {
			if cut.outer*cut.inner > 0 {
				regions = append(regions, splitAxis(r, k, cut.start, cut.outer, cut.inner))
			}
		}
	}
	return regions, true
}

// splitAxis returns the outer*inner steps of r's axis k that begin at start, as two axes.
func splitAxis(r ir.Region, k int, start, outer, inner int64) ir.Region {
	index := ir.Indices(len(r.Extents) + 1)
	joined := ir.New(ir.Add, ir.Linearize(index[k:k+2], ir.Ints([]int64{outer, inner})), ir.Int(start))
	at := ir.AtIndex(slices.Replace(index, k, k+2, joined))
	stride := r.Target.Strides[k]
	split := ir.Region{
		Extents: slices.Replace(slices.Clone(r.Extents), k, k+1, outer, inner),
		Target: ir.Affine{
			Offset:  r.Target.Offset + start*stride,
			Strides: slices.Insert(slices.Clone(r.Target.Strides), k, inner*stride),
		},
		Value: at(r.Value),
		Valid: at(r.Valid),
	}
	return project(split, longAxes(split.Extents))
}

// A placement says where a region lies in a frame.
type placement struct {
	corner []int64 // the frame's coordinates of the region's index 0
	axis   []int   // for each axis of the region, the frame's axis that it moves along
	step   []int64 // and by how much
}

func (f frame) place(r ir.Region) placement {
	var p placement
	rest := r.Target.Offset - f.origin
	for _, pitch := range f.pitches {
		p.corner = append(p.corner, rest/pitch)
		rest %= pitch
	}
	for _, stride := range r.Target.Strides {
		axis := slices.IndexFunc(f.pitches, func(pitch int64) bool { return stride%pitch == 0 })
		p.axis = append(p.axis, axis)
		p.step = append(p.step, stride/f.pitches[axis])
	}
	return p
}

// within returns the map from the region's index to a position in a dense copy of a block.
func (p placement) within(block grid.Box) ir.Affine {
	pitches := grid.Strides(block.Size)
	target := ir.Affine{Offset: grid.Dot(p.corner, pitches) - grid.Dot(block.Start, pitches)}
	for k, axis := range p.axis {
		target.Strides = append(target.Strides, p.step[k]*pitches[axis])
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
