package strided

import (
	"sync"
	"unsafe"

	"github.com/tlc/tlc/exec/internal/kernel"
	"github.com/tlc/tlc/exec/internal/machine"
	"github.com/tlc/tlc/internal/sys/pages"
)

// A worker is the scratch memory of one task.
type worker struct {
	block  kernel.Block
	cursor cursor
	tails  kernel.Tails // of the current block's rows
	own    kernel.Tails
	stage  scratch
	packed [2]scratch
}

var workers = sync.Pool{New: func() any { return new(worker) }}

// release returns w to the pool, which must not keep the caller's buffers alive.
func (w *worker) release() {
	w.block.Dst, w.block.Src = nil, nil
	w.tails = nil
	workers.Put(w)
}

// tailsFor returns a tail for each row of a block, if the part streams.
func (w *worker) tailsFor(p *part) kernel.Tails {
	if !p.stream {
		return nil
	}
	if len(w.own) < len(p.dstRows) {
		w.own = make(kernel.Tails, len(p.dstRows))
	}
	return w.own[:len(p.dstRows)]
}

// A scratch is a buffer that grows.
type scratch []byte

// of returns n bytes that start on a line, with a line on each side that kernels may read.
func (s *scratch) of(n int) []byte {
	if len(*s) < n+2*machine.Line {
		*s = pages.Alloc(n + 2*machine.Line)
	}
	return (*s)[machine.Line:][:n]
}

// move copies the blocks [first, end). Blocks that differ only in their columns share their tails, and
// the others have theirs so many apart.
func (p *part) move(w *worker, dst, src []byte, first, end int, tails kernel.Tails, apart int) {
	c := &w.cursor
	if p.stageSize > 0 {
		w.block.Stage = unsafe.Pointer(&w.stage.of(p.stageSize)[0])
	}
	c.seek(p.loops, p.dst, p.src, first)
	next := p.firstBand(c, src)
	if p.packing != nil {
		p.startPacking(w, src, &next)
	}
	for first < end {
		this := next
		w.tails = tails[first/p.cols.chunks*apart:]
		if this.end < this.height {
			p.descend(&next, p.band)
		} else {
			first++
			next = p.nextBlock(c, src)
		}
		p.aim(&w.block, dst, src, &this)
		if p.packing != nil {
			p.movePacked(w, src, &this, &next)
		} else {
			p.moveBand(w, &this, &next)
		}
	}
}

// nextBlock advances a cursor, and returns the first band there. After the last block that is empty.
func (p *part) nextBlock(c *cursor, src []byte) band {
	if !c.advance(p.loops) {
		return band{src: c.src}
	}
	return p.firstBand(c, src)
}

// aim points b at a band.
func (p *part) aim(b *kernel.Block, dst, src []byte, at *band) {
	b.Aim(unsafe.Pointer(&dst[at.dst]), unsafe.Pointer(&src[at.src]), p.dstRows[at.first:at.end], p.srcRows[at.first:at.end], at.width)
	b.WholeLines = p.aligned && (uintptr(b.Dst)|uintptr(b.Width*p.size))%machine.Line == 0
	if p.runs == nil || p.set.Streams() {
		return
	}
	// These kernels cannot prefetch, so both sides are touched. A few long runs are left to the processor.
	const fewRuns = 8
	if len(p.runs) > fewRuns && p.packing == nil {
		kernel.Touch(src, p.start(at), p.runs, p.runLength)
	}
	if len(b.DstRows) > fewRuns && !p.touching && p.pitch == p.size {
		kernel.Touch(dst, at.dst, b.DstRows, b.Width*p.size)
	}
}

// moveBand copies the band that the worker's block is aimed at, and prefetches the next.
func (p *part) moveBand(w *worker, this, next *band) {
	m, b := p.mover, &w.block
	staged := this.roomy && p.padded
	if p.stream {
		staged = !this.roomy || !m.CanStream(b) || p.compact && !b.WholeLines
	}
	p.prefetch(b, this, next, staged && p.stream && m.Prefetches)
	switch {
	case staged:
		p.moveStaged(w, this)
	case p.stream:
		p.useTails(w, this.first)
		m.Stream(b)
	case this.roomy:
		m.Move(b)
	default:
		m.MoveExactly(b)
	}
}

// prefetch has the kernels fetch the next band while they work on b. Twice says that two kernels, both
// of which prefetch, write each byte.
func (p *part) prefetch(b *kernel.Block, this, next *band, twice bool) {
	step, written := p.start(next)-this.src, b.Width*len(b.DstRows)*p.size
	if twice {
		written *= 2
	}
	switch source := uintptr(b.Src) + uintptr(step); {
	case p.runs == nil || step == 0:
		b.Ahead.Stop()
	case p.fetchesTarget:
		b.Ahead.Start(uintptr(b.Dst)+uintptr(next.dst-this.dst), p.dstRows[next.first:next.end], next.width*p.size, written)
	default:
		b.Ahead.Start(source, p.runs, kernel.ToFetch(p.runLength, source|uintptr(p.runBits)), written)
	}
}

// A piece is the rows [first, end) of a band, from one column on.
type piece struct {
	first, end    int
	column, width int
}

// moveStaged builds the worker's block in cache, a piece at a time, and copies the pieces out.
// Pieces are small so that the processor builds one while it still stores the last.
func (p *part) moveStaged(w *worker, at *band) {
	b := &w.block
	dst, src, width := b.Dst, b.Src, b.Width
	for first := at.first; first < at.end; first += len(p.stageRows) {
		pc := piece{first: first, end: min(first+len(p.stageRows), at.end)}
		for ; pc.column < width; pc.column += pc.width {
			// A remainder too narrow for the kernel joins the piece before it.
			pc.width = width - pc.column
			if pc.width >= p.pieceWidth+p.mover.MinWidth {
				pc.width = p.pieceWidth
			}
			stageRows := p.build(b, src, at, pc)
			p.unload(w, unsafe.Add(dst, pc.column*p.size), stageRows, pc)
		}
	}
}

// build moves a piece into the stage, and returns where its rows lie there.
func (p *part) build(b *kernel.Block, src unsafe.Pointer, at *band, pc piece) (stageRows []int) {
	m := p.mover
	if pc.column > 0 {
		src = m.Skip(src, pc.column)
	}
	if !at.roomy {
		b.Aim(b.Stage, src, p.stageRows[:pc.end-pc.first], p.srcRows[pc.first:pc.end], pc.width)
		m.MoveExactly(b)
		return p.stageRows
	}

	// A low piece is made up with the rows before it, or if there are none, with junk.
	first := max(at.first, min(pc.first, pc.end-m.MinHeight))
	b.Aim(b.Stage, src, p.stageRows[:max(pc.end-first, m.MinHeight)], p.srcRows[first:], max(pc.width, m.MinWidth))
	m.Move(b)
	return p.stageRows[pc.first-first:]
}

// unload copies a piece from the stage to the target.
func (p *part) unload(w *worker, dst unsafe.Pointer, stageRows []int, pc piece) {
	b, bytes := &w.block, pc.width*p.size
	if !p.compact {
		b.Aim(dst, b.Stage, p.dstRows[pc.first:pc.end], stageRows, bytes)
		p.drain(w, pc.first)
		return
	}

	// Rows touch, and leave as one, until the first axis of their group starts again.
	extent := p.rows.axes[0].Extent
	for row := pc.first; row < pc.end; {
		end := min(pc.end, row+extent-row%extent)
		b.Aim(dst, b.Stage, p.dstRows[row:row+1], stageRows[row-pc.first:], (end-row)*bytes)
		p.drain(w, row)
		row = end
	}
}

// drain copies rows from the stage, of which the first is row j of a block.
func (p *part) drain(w *worker, j int) {
	if !p.stream {
		p.set.Runs().Move(&w.block)
		return
	}
	p.useTails(w, j)
	p.set.Drain(&w.block)
}

// useTails prepares to stream some rows of a block, from row j on.
func (p *part) useTails(w *worker, j int) {
	if p.touching {
		j = 0
	}
	w.block.Use(w.tails[j:], p.touching)
}
