package blocks

import (
	"cmp"
	"iter"
	"math"
	"slices"

	"github.com/tlc/tlc/exec/internal/ints"
	"github.com/tlc/tlc/ir"
)

// runs are what a box touches of a buffer, as stretches of one length. Units are elements.
type runs struct {
	strides, size []int64
	outer         []int // the axes that count runs, the slowest first; the others lie within a run
	count         int64
	length        int64
	lead          int64 // how far into a run the element with index 0 lies
}

// maxRun keeps sums of positions and lengths from overflowing.
const maxRun = math.MaxInt64 / 2

// runsOf starts from a run of some length for each index. It folds axes into that, the finest
// first, for as long as the holes are at most gap wide.
func runsOf(strides, size []int64, length, gap int64) runs {
	r := runs{strides: strides, size: size, count: 1, length: length}
	r.outer = slices.DeleteFunc(longAxes(size), func(k int) bool { return strides[k] == 0 })
	slices.SortStableFunc(r.outer, func(a, b int) int { return cmp.Compare(ints.Abs(strides[b]), ints.Abs(strides[a])) })
	for len(r.outer) > 0 {
		k := r.outer[len(r.outer)-1]
		hole := ints.Abs(strides[k]) - r.length
		reach, fits := ir.Fold(ir.Mul, ints.Abs(strides[k]), size[k]-1)
		if hole > gap || !fits || reach > maxRun-r.length {
			break
		}
		r.length += reach
		if strides[k] < 0 {
			r.lead += reach
		}
		r.outer = r.outer[:len(r.outer)-1]
	}
	for _, k := range r.outer {
		r.count *= size[k]
	}
	return r
}

// starts yields the number and first position of each run, if index 0 is at origin.
func (r runs) starts(origin int64) iter.Seq2[int64, int64] {
	return func(yield func(int64, int64) bool) {
		index := make([]int64, len(r.size))
		at := origin - r.lead
		for n := range r.count {
			if !yield(n, at) {
				return
			}
			// Count on like an odometer.
			for _, k := range slices.Backward(r.outer) {
				at += r.strides[k]
				index[k]++
				if index[k] < r.size[k] {
					break
				}
				at -= r.strides[k] * r.size[k]
				index[k] = 0
			}
		}
	}
}

// packed returns where each index lies once the runs are stored in order, pitch apart.
func (r runs) packed(pitch int64) ir.Affine {
	strides := make([]int64, len(r.size))
	for _, k := range longAxes(r.size) {
		strides[k] = r.strides[k]
	}
	for _, k := range slices.Backward(r.outer) {
		strides[k] = pitch
		pitch *= r.size[k]
	}
	return ir.Affine{Offset: r.lead, Strides: strides}
}
