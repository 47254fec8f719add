package strided

import (
	"slices"
	"unsafe"

	"github.com/tlc/tlc/internal/kernel"
)

// An L1 cache has 64 sets, and at least 8 lines in each.
const (
	cacheSets = 64
	cacheWays = 8
)

// A packing copes with source strides that are multiples of a large power of two. They put the
// columns of a block in one set of the cache, where each line is evicted before the next strip of
// rows comes back for the rest of it. So the columns are first copied side by side into a buffer.
type packing struct {
	copier, transposer *kernel.Mover
	from, to           []int // the offset of each column in the source and in the buffer
	height, size       int   // the rows that are packed at a time, and the size of the buffer
}

// newPacking returns nil if a part does not transpose, or its columns are spread over the cache.
func newPacking(p *part, footprint int, lim *limits) *packing {
	m := p.mover
	if m.MinHeight == 1 || m.Overrun > 0 || p.padded || p.runs == nil {
		return nil
	}
	// A tile of larger elements uses most of a line at once, so there is less to gain.
	if p.size > 4 || p.size == 4 && footprint < 4*lim.stream {
		return nil
	}
	from := offsets(p.cols.largest(), srcStride)
	var crowd [cacheSets]int
	for _, offset := range from {
		crowd[uint(offset)/kernel.Line%cacheSets]++
	}
	height := roundUp(ceilDiv(lim.pack, p.size), m.MinHeight)
	if slices.Max(crowd[:]) <= 2*cacheWays || min(p.rows.usual, p.rows.final)*p.rows.inner*p.size < kernel.Line {
		return nil
	}
	// The last rows are packed with those before them.
	pitch := oddLines(height*p.size + kernel.Line)
	k := &packing{copier: p.set.Shuffle(1, 1, []int{0}, 1, kernel.Line), transposer: p.set.Transpose(p.size), from: from, height: height}
	if k.copier == nil {
		k.copier = p.set.Runs()
	}
	k.to, k.size = offsets([]Axis{{Extent: len(from), Dst: pitch}}, dstStride), len(from)*pitch
	k.transposer.SetColumns(k.to)
	return k
}

// oddLines rounds up to an odd number of lines: rows of such a pitch are spread over the cache.
func oddLines(bytes int) int { return (ceilDiv(bytes, kernel.Line) | 1) * kernel.Line }

// movePacked copies the worker's block by way of the packing's buffer.
func (p *part) movePacked(w *worker) {
	k, b := p.packing, &w.block
	buffer := unsafe.Pointer(&w.packed.of(k.size)[0])
	dst, src, width, dstRows := b.Dst, b.Src, b.Width, b.DstRows
	least := max(ceilDiv(kernel.Line, p.size), p.mover.MinHeight)
	for j, n := 0, 0; j < len(dstRows); j += n {
		if n = len(dstRows) - j; n >= k.height+least {
			n = k.height
		}
		b.Dst, b.Src, b.DstRows, b.SrcRows, b.Width = buffer, unsafe.Add(src, j*p.size), k.to[:width], k.from, n*p.size
		k.copier.Move(b)
		b.Dst, b.Src, b.DstRows, b.SrcRows, b.Width = dst, buffer, dstRows[j:j+n], p.srcRows, width
		if p.stream {
			p.useTails(w, j)
			k.transposer.Stream(b)
		} else {
			k.transposer.Move(b)
		}
	}
}
