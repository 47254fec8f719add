package strided

import (
	"slices"
	"unsafe"

	"github.com/tlc/tlc/internal/kernel"
)

// A part is the schedule of one nest.
type part struct {
	choice
	set    kernel.Set
	bytes  int
	stream bool

	loops            []Axis // around the blocks, innermost first
	colLoop, rowLoop int    // which of them go from chunk to chunk
	blocks           int

	dstRows, srcRows []int
	aligned          bool // every row starts on a line if the first does
	innerSpan        span // of the source, for one step of both groups' last axes

	stageRows []int // where each row of a strip lies in the stage
	stageSize int
	strip     int // rows that are staged at a time

	ahead []int // the runs of the source that a block reads
	run   int   // their length
}

// newPart schedules a box. Footprint is what the whole job writes.
func newPart(b box, set kernel.Set, footprint int, stream bool, lim *limits) *part {
	p := &part{choice: choose(b, set, lim), set: set, bytes: b.bytes()}
	rows := p.rows.largest()
	p.dstRows, p.srcRows = offsets(rows, dstStride), offsets(rows, srcStride)
	p.orderLoops()

	offLine := func(a Axis) bool { return a.Extent > 1 && a.Dst%kernel.Line != 0 }
	p.aligned = !slices.ContainsFunc(p.loops, offLine) && !slices.ContainsFunc(rows, offLine)
	stretch := b.stretch()
	p.stream = stream && p.pitch == p.size && (stretch >= 4*kernel.Line || p.aligned && stretch%kernel.Line == 0)

	p.innerSpan = span{0, p.size}
	for _, g := range []*group{&p.cols, &p.rows} {
		for _, a := range g.axes[:len(g.axes)-1] {
			p.innerSpan = p.innerSpan.along(a.Extent, a.Src)
		}
	}
	if p.stream || p.needsStage() {
		p.planStage(lim)
	}
	if set.Streams() && p.blocks > 1 && footprint >= lim.prefetch {
		p.planPrefetch()
	}
	return p
}

// orderLoops walks the source in order: memory takes scattered writes better than scattered reads.
func (p *part) orderLoops() {
	cols, rows := p.cols.loop(), p.rows.loop()
	p.loops = slices.Concat(p.axes, []Axis{cols, rows})
	slices.SortStableFunc(p.loops, bySource)
	// Loops that are equal have one chunk each, so it does not matter which is found.
	p.colLoop, p.rowLoop = slices.Index(p.loops, cols), slices.Index(p.loops, rows)
	p.blocks = count(p.loops)
}

func (p *part) planStage(lim *limits) {
	m := p.mover
	// There is room to spill, and an odd number of lines keeps rows out of each other's cache sets.
	pitch := (ceilDiv(max(count(p.cols.largest()), m.MinWidth)*p.size, kernel.Line) + 1 | 1) * kernel.Line
	p.strip = roundUp(max(1, min(lim.strip/pitch, len(p.dstRows))), m.MinHeight)
	p.stageRows = offsets([]Axis{{Extent: p.strip, Dst: pitch}}, dstStride)
	p.stageSize = p.strip * pitch
}

func (p *part) planPrefetch() {
	axes := slices.Concat(p.cols.largest(), p.rows.largest())
	slices.SortFunc(axes, bySource)
	run := span{0, p.size}
	for len(axes) > 0 && abs(axes[0].Src) < run.high-run.low+kernel.Line {
		run, axes = run.along(axes[0].Extent, axes[0].Src), axes[1:]
	}
	if count(axes) > 4*maxRows {
		return
	}
	p.ahead, p.run = offsets(axes, srcStride), run.high-run.low
	for k := range p.ahead {
		p.ahead[k] += run.low
	}
}

// A cursor is the position of a block.
type cursor struct {
	index    [maxRank]int
	dst, src int
}

// maxRank bounds the loops: all but two have an extent of at least 2, and their product is an int.
const maxRank = 64

func (p *part) seek(c *cursor, block int) {
	c.dst, c.src = p.dst, p.src
	for k, a := range p.loops {
		if c.index[k] = 0; block > 0 {
			c.index[k], block = block%a.Extent, block/a.Extent
			c.dst += c.index[k] * a.Dst
			c.src += c.index[k] * a.Src
		}
	}
}

func (p *part) advance(c *cursor) {
	for k, a := range p.loops {
		if c.index[k]++; c.index[k] < a.Extent {
			c.dst += a.Dst
			c.src += a.Src
			return
		}
		c.index[k] = 0
		c.dst -= (a.Extent - 1) * a.Dst
		c.src -= (a.Extent - 1) * a.Src
	}
}

// move copies the blocks [first, end).
func (p *part) move(w *worker, dst, src []byte, first, end int) {
	m, b, c := p.mover, &w.block, &w.cursor
	p.seek(c, first)
	for block := first; block < end; block++ {
		cols, rows := p.cols.extent(c.index[p.colLoop]), p.rows.extent(c.index[p.rowLoop])
		width, height := cols*p.cols.inner, rows*p.rows.inner
		b.Dst, b.Src, b.Width = unsafe.Pointer(&dst[c.dst]), unsafe.Pointer(&src[c.src]), width
		b.DstRows, b.SrcRows = p.dstRows[:height], p.srcRows[:height]

		// Near the ends of the source, a kernel that reads more than it needs gives way to its twin.
		roomy := true
		if overrun := m.Overrun + max(0, m.MinHeight-height)*p.size; overrun > 0 {
			read := p.innerSpan.along(cols, p.cols.last().Src).along(rows, p.rows.last().Src)
			roomy = span{c.src + read.low - overrun, c.src + read.high + overrun}.within(len(src))
		}
		wholeLines := p.aligned && (uintptr(b.Dst)|uintptr(width*p.size))%kernel.Line == 0
		direct := roomy && !p.needsStage() && (!p.stream || m.CanStream(wholeLines))

		here := c.src
		p.advance(c)
		if b.Ahead = (kernel.Prefetch{}); p.ahead != nil && c.src != here {
			written := width * height * p.size
			if !direct && p.stream && m.Prefetches {
				written *= 2
			}
			b.Ahead.Start(uintptr(b.Src)+uintptr(c.src-here), p.ahead, p.run, written)
		}

		switch {
		case direct && p.stream:
			m.Stream(b)
		case direct:
			m.Move(b)
		case !roomy && !p.stream:
			m.MoveExactly(b)
		default:
			p.moveStaged(w, roomy)
		}
	}
}

// moveStaged builds the worker's block in cache, a strip of rows at a time, and copies the rows out.
func (p *part) moveStaged(w *worker, roomy bool) {
	m, b, stage := p.mover, &w.block, w.stage(p.stageSize)
	dst, src, width, dstRows, srcRows := b.Dst, b.Src, b.Width, b.DstRows, b.SrcRows
	for j := 0; j < len(dstRows); j += p.strip {
		first, end := j, min(j+p.strip, len(dstRows))
		b.Dst, b.Src = stage, src
		if roomy {
			// A short strip is made up with rows before it, or if there are none, with junk.
			first = max(0, min(j, end-m.MinHeight))
			b.DstRows, b.SrcRows, b.Width = p.stageRows[:max(end-first, m.MinHeight)], srcRows[first:], max(width, m.MinWidth)
			m.Move(b)
		} else {
			b.DstRows, b.SrcRows, b.Width = p.stageRows[:end-first], srcRows[first:], width
			m.MoveExactly(b)
		}
		b.Dst, b.Src, b.DstRows, b.SrcRows, b.Width = dst, stage, dstRows[j:end], p.stageRows[j-first:], width*p.size
		if p.stream {
			p.set.Runs().Stream(b)
		} else {
			p.set.Runs().Move(b)
		}
	}
}
