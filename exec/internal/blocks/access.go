package blocks

import (
	"math"
	"slices"

	"github.com/tlc/tlc/exec/internal/affine"
	"github.com/tlc/tlc/exec/internal/ints"
	"github.com/tlc/tlc/internal/grid"
	"github.com/tlc/tlc/internal/interval"
	"github.com/tlc/tlc/ir"
)

// Gap is the widest hole, in bytes, that a read passes over: one more call would cost more.
const Gap = 4096

// lineSize is the length of a cache line.
const lineSize = 64

// irregular is the slope of an index along an axis on which it is not linear.
const irregular = math.MaxInt64

// An access is one place where a region reads an input.
type access struct {
	buffer *ir.Buffer
	index  *ir.Expr
	source *source // set once the access belongs to a job

	// strided says that the index is origin + Σ slopes[k]*i[k] + jitter, where jitter lies in
	// [0, spread]. Otherwise it is a gather.
	strided        bool
	origin, spread int64
	slopes         []int64
	jitter         *ir.Expr

	// guarded says that a tile reads its copy only where the index lies inside the buffer. So the tile
	// still computes the index, and a check sees whether that overflows.
	guarded bool
}

// readsInput reports whether e itself is the read of an input.
func readsInput(e *ir.Expr) bool { return e.Op == ir.Read && !e.Buffer.IsLiteral() }

// accessesOf lists the reads of inputs under some expressions, each after those that its index makes.
// It returns the expressions with an input for each access, so that each may get a copy of its own.
func accessesOf(rank int, roots ...*ir.Expr) ([]*ir.Expr, []access) {
	var accesses []access
	var indices []*ir.Expr
	separate := ir.Rewriter(func(e *ir.Expr) *ir.Expr {
		if !readsInput(e) {
			return e
		}
		accesses = append(accesses, access{buffer: e.Buffer, index: e.Args[0], jitter: ir.Int(0)})
		indices = append(indices, e.Args[0])
		return asInput(e.Buffer, len(accesses)-1).At(e.Args[0])
	})
	separated := make([]*ir.Expr, len(roots))
	for n, root := range roots {
		separated[n] = separate(root)
	}

	// An index is linear along the axes on which none of its other terms depends.
	known := dependenceOf(rank, indices...)
	for n := range accesses {
		a := &accesses[n]
		form := affine.Of(a.index, rank)
		a.strided = form.IsStrided()
		a.origin = form.Offset
		a.slopes = form.Strides
		for k := range rank {
			if slices.ContainsFunc(form.Terms, func(t affine.Term) bool { return known[t.Expr][k] }) {
				a.slopes[k] = irregular
			}
		}
	}
	return separated, accesses
}

// asInput returns a buffer like b at another position among the inputs.
func asInput(b *ir.Buffer, position int) *ir.Buffer {
	moved := *b
	moved.Input = position
	return &moved
}

// steadied returns a gather as a strided access, if its irregular part stays within limit bytes
// and picks enough of them to be worth reading them all. A shuffle within each row is like that.
func (a access) steadied(extents []int64, limit int64) access {
	// The irregular part is what remains of the index when the linear axes are 0.
	index := ir.Indices(len(extents))
	linear := slices.Clone(a.slopes)
	picks := 1.0
	for k, slope := range a.slopes {
		if slope == irregular {
			linear[k] = 0
			picks *= float64(extents[k])
		} else {
			index[k] = ir.Int(0)
		}
	}
	rest := ir.AtIndex(index)(a.index)

	reach := interval.Over(extents).Of(rest)
	bytes := (float64(reach.High) - float64(reach.Low) + 1) * float64(a.width())
	if bytes > min(float64(limit), picks*readCall) || ints.Abs(reach.Low) > a.buffer.Len.Int {
		return a
	}
	a.strided = true
	a.slopes = linear
	a.origin = reach.Low
	a.spread = reach.High - reach.Low
	a.jitter = ir.New(ir.Sub, rest, ir.Int(reach.Low))
	return a
}

func (a access) width() int64 { return int64(a.buffer.Type.Size) }

// runs returns what a box of the given size reads, passing over holes of up to gap bytes. A
// gather's runs have no holes, since its irregular axes are likely to be what fills them.
func (a access) runs(size []int64, gap int64) runs {
	if a.strided {
		return runsOf(a.slopes, size, 1+a.spread, gap/max(a.width(), 1))
	}
	r := runsOf(a.slopes, size, 1, 0)
	slices.Sort(r.outer)
	return r
}

// minPaddedLines is the length of the shortest runs that are worth padding.
const minPaddedLines = 8

// pitch returns how far apart to store some runs. Long ones are an odd number of cache lines
// apart, so that a kernel that walks across them uses every set of the cache.
func (a access) pitch(r runs) int64 {
	width := a.width()
	if !a.strided || r.count == 1 || r.length*width < minPaddedLines*lineSize || lineSize%width != 0 {
		return r.length
	}
	lines := grid.CeilDiv(r.length*width, lineSize) | 1
	return lines * lineSize / width
}
