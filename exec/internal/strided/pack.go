package strided

import (
	"unsafe"

	"github.com/tlc/tlc/exec/internal/ints"
	"github.com/tlc/tlc/exec/internal/kernel"
	"github.com/tlc/tlc/exec/internal/machine"
)

// A packing copies crowded columns side by side into a buffer, and transposes that.
type packing struct {
	copier, transposer *kernel.Mover
	from, to           []int // the offset of each column in the source and in the buffer
	height, size       int   // the rows that are transposed in one step, and the size of the buffer
}

// newPacking returns nil if a part does not transpose, or packing would not pay.
func newPacking(p *part, footprint int, sizes *machine.Sizes) *packing {
	m := p.mover
	if m.MinHeight == 1 || m.Overrun > 0 || p.padded || p.runs == nil {
		return nil
	}
	// A tile of larger elements uses most of a line at once. It gains only if the L2 cache is crowded too.
	crowdsL2 := p.cols.axes[0].Src%(4*cacheSets*machine.Line) == 0 && p.cols.usualCount() > 4*cacheWays
	if p.size > 4 || p.size > 2 && (footprint < 4*sizes.Stream || p.stream && !crowdsL2) {
		return nil
	}
	// The copier needs a line of each column, and the transposer rows that it can stream at any alignment.
	streamable := p.cols.leastCount()*p.size >= machine.Line && count(p.cols.largest())*p.size <= kernel.LongestTransposed
	if p.rows.leastCount()*p.size < machine.Line || p.stream && !streamable || !p.crowded() {
		return nil
	}
	from := offsets(p.cols.largest(), srcStride)
	k := &packing{copier: p.set.ShortRuns(), transposer: p.set.Transpose(p.size), from: from}
	tallest := len(p.dstRows)
	if p.band > 0 {
		tallest = min(tallest, p.band+p.leastBand())
	}
	pitch := oddLines(tallest * p.size)
	k.to = offsets([]Axis{{Extent: len(from), Dst: pitch}}, dstStride)
	k.size = len(from) * pitch
	k.height = roundUp(ints.CeilDiv(sizes.Pack, len(from)*p.size), m.MinHeight)
	k.transposer.SetColumns(k.to)
	if p.byRows(sizes) {
		k.transposer.StreamByRows()
	}
	return k
}

// oddLines rounds up to an odd number of lines: rows of such a pitch are spread over the cache.
func oddLines(bytes int) int { return (ints.CeilDiv(bytes, machine.Line) | 1) * machine.Line }

// startPacking packs the first band of a task.
func (p *part) startPacking(w *worker, src []byte, first *band) {
	w.block.Ahead.Stop()
	p.pack(&w.block, w.packed[0].of(p.packing.size), src, first, 0, first.width)
}

// pack copies the columns [first, end) of a band into a buffer.
func (p *part) pack(b *kernel.Block, buffer, src []byte, of *band, first, end int) {
	if k := p.packing; first < end {
		b.Aim(unsafe.Pointer(&buffer[0]), unsafe.Pointer(&src[p.start(of)]), k.to[first:end], k.from[first:end], (of.end-of.first)*p.size)
		if !p.set.Streams() {
			kernel.Touch(src, p.start(of), b.SrcRows, b.Width)
		}
		k.copier.Move(b)
	}
}

// movePacked transposes a band from one buffer while it packs the next into the other. It takes small
// steps, so that memory is read and written at once, and few prefetched columns wait in one set.
func (p *part) movePacked(w *worker, src []byte, this, next *band) {
	k, b := p.packing, &w.block
	full, empty := w.packed[0].of(k.size), w.packed[1].of(k.size)
	w.packed[0], w.packed[1] = w.packed[1], w.packed[0]
	dst, dstRows := b.Dst, b.DstRows
	start := uintptr(unsafe.Pointer(&src[0])) + uintptr(p.start(next))
	length := (next.end - next.first) * p.size
	steps := max(1, len(dstRows)/k.height)
	column := func(step int) int { return step * next.width / steps }
	for step := range steps {
		// Prefetch the columns that the next step packs.
		first, end := step*k.height, (step+1)*k.height
		if work := 2 * k.height * this.width * p.size; step < steps-1 {
			b.Ahead.Start(start, k.from[column(step+1):column(step+2)], length, work)
		} else {
			end = len(dstRows)
			b.Ahead.Start(start+uintptr(length), k.from[:column(1)], length, work) // most often, the band after
		}

		// Transpose some rows of this band, then pack some columns of the next.
		b.Aim(dst, unsafe.Pointer(&full[0]), dstRows[first:end], p.srcRows[first:], this.width)
		if p.stream {
			p.useTails(w, this.first+first)
			k.transposer.Stream(b)
		} else {
			k.transposer.Move(b)
		}
		p.pack(b, empty, src, next, column(step), column(step+1))
	}
}
