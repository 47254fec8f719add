package strided

import (
	"sync"
	"unsafe"

	"github.com/tlc/tlc/internal/kernel"
	"github.com/tlc/tlc/internal/pages"
)

// A worker is the scratch memory of one task.
type worker struct {
	block         kernel.Block
	cursor        cursor
	tails         kernel.Tails
	stage, packed scratch
	srcs          [][]byte

	// For mosaics.
	canvas scratch
	layers []cursor
}

var workers = sync.Pool{New: func() any { return new(worker) }}

// release returns w to the pool, which must not keep the caller's buffers alive.
func (w *worker) release() {
	clear(w.srcs)
	w.srcs, w.block.Dst, w.block.Src = w.srcs[:0], nil, nil
	workers.Put(w)
}

// A scratch is a buffer that grows.
type scratch []byte

// of returns n bytes that start on a line, with a line on each side that kernels may read.
func (s *scratch) of(n int) []byte {
	if len(*s) < n+2*kernel.Line {
		*s = pages.Alloc(n + 2*kernel.Line)
	}
	return (*s)[kernel.Line:][:n]
}

// A place is where a part lies in its buffers, if not where it was scheduled.
type place struct {
	dst, src int
	nextSrc  int // where it will be asked to read next
}

func (p *part) do(w *worker, dst []byte, first, end int) {
	p.move(w, dst, w.srcs[p.source], place{}, first, end)
}

// move copies the blocks [first, end).
func (p *part) move(w *worker, dst, src []byte, at place, first, end int) {
	m, b, c := p.mover, &w.block, &w.cursor
	if p.stageSize > 0 {
		b.Stage = unsafe.Pointer(&w.stage.of(p.stageSize)[0])
	}
	if p.stream && len(w.tails) < len(p.dstRows) {
		w.tails = make(kernel.Tails, len(p.dstRows))
	}
	c.seek(p.loops, at.dst+p.dst, at.src+p.src, first)
	for range end - first {
		cols, rows := p.cols.extent(c.index[0]), p.rows.extent(c.index[p.rowLoop])
		width, height := cols*p.cols.inner, rows*p.rows.inner
		b.Dst, b.Src, b.Width = unsafe.Pointer(&dst[c.dst]), unsafe.Pointer(&src[c.src]), width
		b.DstRows, b.SrcRows = p.dstRows[:height], p.srcRows[:height]

		// Near the ends of the source, a kernel that reads more than it needs gives way to its twin.
		roomy := true
		if overrun := m.Overrun + max(0, m.MinHeight-height)*p.size; overrun > 0 {
			read := p.innerSpan.along(cols, p.cols.last().Src).along(rows, p.rows.last().Src)
			roomy = span{c.src + read.low - overrun, c.src + read.high + overrun}.within(len(src))
		}
		staged := roomy && p.padded
		if p.stream {
			b.WholeLines = p.aligned && (uintptr(b.Dst)|uintptr(width*p.size))%kernel.Line == 0
			staged = !roomy || !m.CanStream(b) || p.compact && !b.WholeLines
		}

		if p.runs != nil && !p.set.Streams() {
			p.touch(dst, src, c, b)
		}
		step := -c.src
		if !c.advance(p.loops) {
			step += at.nextSrc - at.src
		}
		packed := p.packing != nil && roomy && !staged
		p.prefetch(b, step+c.src, packed || staged && p.stream && m.Prefetches)

		switch {
		case staged:
			p.moveStaged(w, roomy)
		case packed:
			p.movePacked(w)
		case p.stream:
			p.useTails(w, 0)
			m.Stream(b)
		case roomy:
			m.Move(b)
		default:
			m.MoveExactly(b)
		}
	}
	if p.stream {
		w.tails[:len(p.dstRows)].Flush(b.Dst)
	}
}

// prefetch has the kernels fetch the source of the block that is some bytes from b's. Twice says
// that two kernels, both of which prefetch, write each byte.
func (p *part) prefetch(b *kernel.Block, step int, twice bool) {
	if p.runs == nil || step == 0 {
		b.Ahead.Stop()
		return
	}
	next, length, written := uintptr(b.Src)+uintptr(step), p.runLength, b.Width*len(b.DstRows)*p.size
	if (next|uintptr(p.runBits))%kernel.Line == 0 {
		length -= (length - 1) % kernel.Line // The first byte of the last line is enough.
	}
	if twice {
		written *= 2
	}
	b.Ahead.Start(next, p.runs, length, written)
}

// touch brings both sides of a block into the cache, for kernels that cannot prefetch. A few long
// runs are left to the processor.
func (p *part) touch(dst, src []byte, c *cursor, b *kernel.Block) {
	const fewRuns = 8
	if len(p.runs) > fewRuns {
		kernel.Touch(src, c.src, p.runs, p.runLength)
	}
	if len(b.DstRows) > fewRuns && !p.touching && p.pitch == p.size {
		kernel.Touch(dst, c.dst, b.DstRows, b.Width*p.size)
	}
}

// moveStaged builds the worker's block in cache, a piece at a time, and copies the pieces out.
// Pieces are small so that the processor builds one while it still stores the last.
func (p *part) moveStaged(w *worker, roomy bool) {
	m, b := p.mover, &w.block
	dst, src, width, dstRows, srcRows := b.Dst, b.Src, b.Width, b.DstRows, b.SrcRows
	for j := 0; j < len(dstRows); j += len(p.stageRows) {
		end := min(j+len(p.stageRows), len(dstRows))
		for i, n := 0, 0; i < width; i += n {
			if n = width - i; n >= p.pieceWidth+m.MinWidth {
				n = p.pieceWidth
			}
			if b.Dst, b.Src = b.Stage, src; i > 0 {
				b.Src = m.Skip(src, i)
			}
			first := j
			if roomy {
				// A low piece is made up with the rows before it, or if there are none, with junk.
				first = max(0, min(j, end-m.MinHeight))
				b.DstRows, b.SrcRows, b.Width = p.stageRows[:max(end-first, m.MinHeight)], srcRows[first:], max(n, m.MinWidth)
				m.Move(b)
			} else {
				b.DstRows, b.SrcRows, b.Width = p.stageRows[:end-j], srcRows[j:], n
				m.MoveExactly(b)
			}

			b.Dst, b.Src = unsafe.Add(dst, i*p.size), b.Stage
			if !p.compact {
				b.DstRows, b.SrcRows, b.Width = dstRows[j:end], p.stageRows[j-first:], n*p.size
				p.drain(w, j)
				continue
			}
			// Rows touch until the first axis of their group starts again.
			for k, stop, extent := j, 0, p.rows.axes[0].Extent; k < end; k = stop {
				stop = min(end, (k/extent+1)*extent)
				b.DstRows, b.SrcRows, b.Width = dstRows[k:k+1], p.stageRows[k-first:], (stop-k)*n*p.size
				p.drain(w, k)
			}
		}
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
