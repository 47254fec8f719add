package blocks

import (
	"cmp"
	"iter"
	"math"
	"slices"

	"github.com/tlc/tlc/ir"
)

// irregular is the slope of an index along an axis on which it is not linear.
const irregular = math.MaxInt64

// slopes remembers, for each expression, how much it grows with one step along each axis.
type slopes map[*ir.Expr][]int64

func slopesOf(rank int, roots ...*ir.Expr) slopes {
	known := slopes{}
	ir.Walk(func(e *ir.Expr) {
		known[e] = make([]int64, rank)
		for k := range rank {
			known[e][k] = known.along(e, k)
		}
	}, roots...)
	return known
}

// along returns the slope of e, given those of its arguments.
func (known slopes) along(e *ir.Expr, k int) int64 {
	if e.Op == ir.Index && e.Int == int64(k) {
		return 1
	}
	if !slices.ContainsFunc(e.Args, func(arg *ir.Expr) bool { return known[arg][k] != 0 }) {
		return 0
	}
	left, right := e.Args[0], e.Args[len(e.Args)-1]
	a, b := known[left][k], known[right][k]
	switch {
	case a == irregular || b == irregular:
		return irregular
	case e.Op == ir.Mul && left.Op == ir.Const:
		a = left.Int
	case e.Op == ir.Mul && right.Op == ir.Const:
		b = right.Int
	case e.Op != ir.Add && e.Op != ir.Sub && e.Op != ir.Neg:
		return irregular
	}
	if slope, ok := ir.Fold(e.Op, a, b); ok && slope != math.MinInt64 {
		return slope
	}
	return irregular
}

// A footprint is what a box touches of a buffer, as runs of one length. Units are elements.
type footprint struct {
	strides, size []int64
	outer         []int // the axes that count runs, the slowest first; the others lie within a run
	count         int64 // how many runs there are
	run           int64 // their length
	lead          int64 // how far into a run the element with index 0 lies
}

// footprintOf starts from a run for each index, and folds axes into it, the finest first, while the
// holes are at most gap wide.
func footprintOf(strides, size []int64, run, gap int64) footprint {
	f := footprint{strides: strides, size: size, count: 1, run: run}
	axes := slices.DeleteFunc(longAxes(size), func(k int) bool { return strides[k] == 0 })
	slices.SortStableFunc(axes, func(a, b int) int { return cmp.Compare(abs(strides[b]), abs(strides[a])) })
	for len(axes) > 0 {
		k := axes[len(axes)-1]
		reach, fits := ir.Fold(ir.Mul, abs(strides[k]), size[k]-1)
		if abs(strides[k])-gap > f.run || !fits || reach > irregular/2-f.run {
			break
		}
		f.run += reach
		if strides[k] < 0 {
			f.lead += reach
		}
		axes = axes[:len(axes)-1]
	}
	f.outer = axes
	for _, k := range axes {
		f.count *= size[k]
	}
	return f
}

// starts yields the number and first position of each run, if index 0 is at origin.
func (f footprint) starts(origin int64) iter.Seq2[int64, int64] {
	return func(yield func(int64, int64) bool) {
		index := make([]int64, len(f.size))
		at := origin - f.lead
		for n := range f.count {
			if !yield(n, at) {
				return
			}
			for _, k := range slices.Backward(f.outer) {
				at += f.strides[k]
				if index[k]++; index[k] < f.size[k] {
					break
				}
				at -= f.strides[k] * f.size[k]
				index[k] = 0
			}
		}
	}
}

// packed returns where each index lies once the runs are stored in order, pitch apart.
func (f footprint) packed(pitch int64) ir.Affine {
	strides := make([]int64, len(f.size))
	for _, k := range longAxes(f.size) {
		strides[k] = f.strides[k]
	}
	for _, k := range slices.Backward(f.outer) {
		strides[k] = pitch
		pitch *= f.size[k]
	}
	return ir.Affine{Offset: f.lead, Strides: strides}
}
