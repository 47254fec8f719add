package blocks

import (
	"slices"

	"github.com/tlc/tlc/exec/internal/engine"
	"github.com/tlc/tlc/ir"
)

// Gap is the widest hole, in bytes, that a read passes over: one more call would cost more.
const Gap = 4096

// lineSize is the length of a cache line.
const lineSize = 64

// An access is one place where a region reads an input.
type access struct {
	buffer *ir.Buffer
	index  *ir.Expr
	// strided says that the index is origin + Σ slopes[k]*i[k] + jitter, where jitter lies in
	// [0, spread]. Otherwise it is a gather.
	strided        bool
	origin, spread int64
	slopes         []int64
	jitter         *ir.Expr
}

// accessesOf lists the reads of inputs under e, each after those that its index makes. It returns
// e with access n reading the buffer numbered first+n, by which a rewrite can tell them apart.
func accessesOf(e *ir.Expr, rank, first int) (*ir.Expr, []access) {
	var accesses []access
	var indices []*ir.Expr
	e = ir.Rewriter(func(e *ir.Expr) *ir.Expr {
		if e.Op != ir.Read || e.Buffer.IsLiteral() {
			return e
		}
		own := *e.Buffer
		own.Input = first + len(accesses)
		accesses = append(accesses, access{buffer: e.Buffer, index: e.Args[0], jitter: ir.Int(0)})
		indices = append(indices, e.Args[0])
		return own.At(e.Args[0])
	})(e)

	known := slopesOf(rank, indices...)
	atZero := ir.AtIndex(ir.Ints(make([]int64, rank)))
	for n := range accesses {
		a := &accesses[n]
		origin := atZero(a.index)
		a.origin, a.slopes = origin.Int, known[a.index]
		a.strided = origin.Op == ir.Const && !slices.Contains(a.slopes, irregular)
	}
	return e, accesses
}

// steadied returns a gather as a strided access, if its irregular part stays within limit bytes
// and picks enough of them to be worth reading them all. A shuffle within each row is like that.
func (a access) steadied(extents []int64, limit int64) access {
	index, slopes, picks := ir.Indices(len(extents)), slices.Clone(a.slopes), 1.0
	for k, slope := range slopes {
		if slope == irregular {
			slopes[k], picks = 0, picks*float64(extents[k])
		} else {
			index[k] = ir.Int(0)
		}
	}
	rest := ir.AtIndex(index)(a.index)
	low, high := engine.Bounds(rest, extents)
	if bytes := (float64(high) - float64(low) + 1) * float64(a.width()); bytes > min(float64(limit), picks*readCall) || abs(low) > a.buffer.Len.Int {
		return a
	}
	a.strided, a.slopes, a.origin, a.spread, a.jitter = true, slopes, low, high-low, ir.New(ir.Sub, rest, ir.Int(low))
	return a
}

func (a access) width() int64 { return int64(a.buffer.Type.Size) }

// bytes returns the length of the whole input.
func (a access) bytes() int64 { return a.buffer.Len.Int * a.width() }

// footprint returns the runs that a box of the given size reads, passing over holes of up to gap
// bytes. A gather's runs have no holes, since its irregular axes are likely to be what fills them.
func (a access) footprint(size []int64, gap int64) footprint {
	if a.strided {
		return footprintOf(a.slopes, size, 1+a.spread, gap/max(a.width(), 1))
	}
	f := footprintOf(a.slopes, size, 1, 0)
	slices.Sort(f.outer)
	return f
}

// pitch returns how far apart to store the runs of f. Long runs are an odd number of cache lines
// apart, so that a kernel that walks across them uses every set of the cache.
func (a access) pitch(f footprint) int64 {
	width := a.width()
	if !a.strided || f.count == 1 || f.run*width < 8*lineSize || lineSize%width != 0 {
		return f.run
	}
	return (ceilDiv(f.run*width, lineSize) | 1) * lineSize / width
}
