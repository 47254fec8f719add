package strided

import (
	"slices"
	"unsafe"

	"github.com/tlc/tlc/internal/kernel"
)

// A part is the schedule of one nest.
type part struct {
	aheadBits uintptr
	tileBand  int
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

	force              bool
	band               int // columns that are staged at a time
	shared, stripOuter bool
	stageRows          []int // where each row of a strip lies in the stage
	stageSize          int
	strip              int // rows that are staged at a time

	ahead []int // the runs of the source that a block reads
	run   int   // their length
}

// newPart schedules a box. Footprint is what the whole job writes.
func newPart(b box, set kernel.Set, footprint int, stream bool, lim *limits) *part {
	p := &part{choice: choose(b, set, lim), set: set, bytes: b.bytes()}
	rows := p.rows.largest()
	p.dstRows, p.srcRows = offsets(rows, dstStride), offsets(rows, srcStride)
	p.orderLoops(lim)

	offLine := func(a Axis) bool { return a.Extent > 1 && a.Dst%kernel.Line != 0 }
	p.aligned = !slices.ContainsFunc(p.loops, offLine) && !slices.ContainsFunc(rows, offLine)
	stretch := b.stretch()
	p.stream = stream && p.pitch == p.size && (stretch >= 4*kernel.Line || p.aligned && stretch%kernel.Line == 0)

	p.shared = len(p.dstRows) == 1 || p.cols.chunks == 1 && p.dstRows[1] == p.cols.count()*p.size
	p.tileBand = roundUp(max(1, lim.band/p.size), max(lineful(p.size), p.mover.MinWidth))
	if p.shared && p.cols.count()*p.size <= 1024 && p.stream {
		p.tileBand = p.cols.count()
	}
	p.force = lim.x&2 != 0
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
func (p *part) orderLoops(lim *limits) {
	cols, rows := p.cols.loop(), p.rows.loop()
	p.loops = slices.Concat(p.axes, []Axis{cols, rows})
	slices.SortStableFunc(p.loops, bySource)
	if lim.x&1 == 0 {
		for front, row := 0, p.cols.inner*p.cols.usual*p.pitch; row < lim.chain || front == 0; front++ {
			k := slices.IndexFunc(p.loops[front:], func(a Axis) bool { return a == cols || front > 0 && a.Dst == row })
			if k < 0 {
				break
			}
			a := p.loops[front+k]
			p.loops = slices.Insert(slices.Delete(p.loops, front+k, front+k+1), front, a)
			if row *= a.Extent; front == 0 {
				row = p.cols.count() * p.pitch
			}
		}
	}
	// Loops that are equal have one chunk each, so it does not matter which is found.
	p.colLoop, p.rowLoop = slices.Index(p.loops, cols), slices.Index(p.loops, rows)
	p.blocks = count(p.loops)
}

func (p *part) planStage(lim *limits) {
	m := p.mover
	p.band = count(p.cols.largest())
	if p.stream && m.MinHeight == 1 {
		p.band = min(p.band, roundUp(max(1, lim.strip/p.size), m.MinWidth))
	}
	p.stripOuter = lim.y == 1 || p.shared
	// There is room to spill, and an odd number of lines keeps rows out of each other's cache sets.
	pitch := (ceilDiv((p.band+m.MinWidth)*p.size, kernel.Line) + 1 | 1) * kernel.Line
	p.strip = roundUp(max(1, min(lim.strip/(p.band*p.size), len(p.dstRows))), m.MinHeight)
	p.stageRows = offsets([]Axis{{Extent: p.strip, Dst: pitch}}, dstStride)
	p.stageSize = max(p.strip*pitch, 16*19*64)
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
	runs := offsets(axes, srcStride)
	for k := range runs {
		runs[k] += run.low
		p.aheadBits |= uintptr(runs[k])
	}
	p.ahead, p.run = runs, run.high-run.low
}

// move copies the blocks [first, end).
func (p *part) move(w *worker, dst, src []byte, dstAt, srcAt, first, end int) {
	m, b, c := p.mover, &w.block, &w.cursor
	c.seek(p.loops, dstAt+p.dst, srcAt+p.src, first)
	b.Band = p.tileBand
	b.Stage = unsafe.Pointer(&w.stage.of(p.stageSize + 2*kernel.Line)[0])
	if p.stream {
		if len(w.tails) < len(p.dstRows) {
			w.tails = make(kernel.Tails, len(p.dstRows))
		}
		defer w.tails[:len(p.dstRows)].Flush(unsafe.Pointer(&dst[0]))
	}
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
		direct := roomy && !p.needsStage() && (!p.stream || m.CanStream(wholeLines) && (m.Name != "transpose" || width*p.size >= kernel.Line))
		if p.stream && roomy && m.Name == "transpose" && width*p.size >= kernel.Line && height >= m.MinHeight && width >= m.MinWidth && m.CanStream(false) {
			direct = true
		}

		here := c.src
		c.advance(p.loops)
		if b.Ahead.Stop(); p.ahead != nil && c.src != here {
			written := width * height * p.size
			if !direct && p.stream && m.Prefetches {
				written *= 2
			}
			next, run := uintptr(b.Src)+uintptr(c.src-here), p.run
			if (next|p.aheadBits)%kernel.Line == 0 {
				run = (run-1)&^(kernel.Line-1) + 1
			}
			b.Ahead.Start(next, p.ahead, run, written)
		}

		switch {
		case direct && p.stream && wholeLines && !p.force && m.HasDirect():
			m.Direct(b)
		case direct && p.stream:
			b.Use(w.tails, p.shared)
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
	m, b, stage := p.mover, &w.block, unsafe.Pointer(&w.stage.of(p.stageSize + 2*kernel.Line)[0])
	dst, src, width, dstRows, srcRows := b.Dst, b.Src, b.Width, b.DstRows, b.SrcRows
	band := p.band
	if !roomy {
		for j := range dstRows {
			b.Dst, b.Src, b.DstRows, b.SrcRows = dst, src, dstRows[j:j+1], srcRows[j:]
			m.MoveExactly(b)
		}
		return
	}
	runs := p.set.Runs()
	b.Band = 1 << 30
	defer func() { b.Band = p.tileBand }()
	piece := func(i, j int) {
		n := band
		if width-i < band+m.MinWidth {
			n = width - i
		}
		end := min(j+p.strip, len(dstRows))
		// A short strip is made up with rows before it, or if there are none, with junk.
		first := max(0, min(j, end-m.MinHeight))
		b.Dst, b.Src, b.First = stage, src, i
		b.DstRows, b.SrcRows, b.Width = p.stageRows[:max(end-first, m.MinHeight)], srcRows[first:], max(n, m.MinWidth)
		m.Move(b)
		b.Dst, b.Src, b.First = unsafe.Add(dst, i*p.size), stage, 0
		b.DstRows, b.SrcRows, b.Width = dstRows[j:end], p.stageRows[j-first:], n*p.size
		if !p.stream {
			runs.Move(b)
			return
		}
		if p.shared {
			b.Use(w.tails, true)
		} else {
			b.Use(w.tails[j:], false)
		}
		p.set.Drain(b)
	}
	if p.stripOuter {
		for j := 0; j < len(dstRows); j += p.strip {
			for i := 0; i == 0 || i+m.MinWidth <= width; i += band {
				piece(i, j)
			}
		}
		return
	}
	for i := 0; i == 0 || i+m.MinWidth <= width; i += band {
		for j := 0; j < len(dstRows); j += p.strip {
			piece(i, j)
		}
	}
}
