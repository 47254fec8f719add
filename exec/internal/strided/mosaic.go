package strided

import (
	"fmt"
	"math"
	"math/bits"
	"slices"
	"sync/atomic"

	"github.com/tlc/tlc/exec/internal/kernel"
)

// A mosaic is nests that cover a range of the target between them, in pieces so short that they
// share cache lines: an image and its padding, or planes stacked on the last axis. One after
// another, each would fetch those lines from memory. A mosaic instead finishes one window of the
// target at a time, in cache.
type mosaic struct {
	layers []*layer
	target span
	window int
	set    kernel.Set
	stream bool
}

// A layer is one nest of a mosaic, seen as steps that never straddle two windows.
type layer struct {
	step  []Axis // in bytes
	loops []Axis // over the steps, in the order of the target
	box
	// parts has the schedules for runs of steps, each made when first needed. See part.
	parts []atomic.Pointer[part]
	lim   *limits
}

// linesPerEdge says when a mosaic pays: if more than one line in this many holds the end of a stretch.
const linesPerEdge = 16

// newMosaic returns nil if the boxes are better copied one by one, or cannot be cut into windows.
func newMosaic(boxes []box, set kernel.Set, stream bool, lim *limits) *mosaic {
	m := &mosaic{target: span{math.MaxInt, 0}, set: set, stream: stream}
	total, edges, cells := 0, 0, []int{kernel.Line}
	for _, b := range boxes {
		dst, _ := b.spans()
		m.target, total = m.target.union(dst), total+b.bytes()
		if !b.inWholeLines() {
			edges += 2 * b.bytes() / b.stretch()
		}
		for _, a := range b.axes {
			cells = append(cells, a.Dst)
		}
	}
	if len(boxes) < 2 || total < lim.prefetch || total != m.target.high-m.target.low || edges*linesPerEdge*kernel.Line < total {
		return nil
	}
	// A window is a number of cells, whose size is one of the strides. Large steps are best.
	slices.Sort(cells)
	cells = slices.Compact(cells)
	fitting, _ := slices.BinarySearch(cells, lim.window+1)
	slices.Reverse(cells[:fitting])
	for _, cell := range cells {
		if cell > 2*lim.window {
			break
		}
		if m.window = cell << bits.Len(uint(lim.window/cell/2)); m.cut(boxes, lim) {
			return m
		}
	}
	return nil
}

// cut makes the layers, unless one has no steps that suit the window, or too much of the source
// would be read a few bytes of a line at a time, as in a transposition.
func (m *mosaic) cut(boxes []box, lim *limits) bool {
	m.layers = m.layers[:0]
	sparse := 0
	for _, b := range boxes {
		l := m.newLayer(b, lim)
		if l == nil {
			return false
		}
		dense := func(a Axis) bool { return a.Dst < m.window && abs(a.Src) <= 4*b.size }
		rereads := func(a Axis) bool { return a.Dst >= m.window && a.Src != 0 && abs(a.Src) < kernel.Line }
		if slices.ContainsFunc(b.axes, rereads) && !slices.ContainsFunc(b.axes, dense) {
			sparse += b.bytes()
		}
		m.layers = append(m.layers, l)
	}
	return sparse <= (m.target.high-m.target.low)/8
}

func (m *mosaic) newLayer(b box, lim *limits) *layer {
	// Each byte of an element is a step if nothing larger will do.
	axes := slices.Concat([]Axis{{b.size, 1, 1}}, b.axes)
	reach := make([]int, len(axes)+1) // of the axes within each
	reach[0] = 1
	for k, a := range axes {
		if a.Dst < reach[k] {
			return nil
		}
		reach[k+1] = reach[k] + (a.Extent-1)*a.Dst
	}
	// Steps start at multiples of grid from the first, and so do windows from theirs.
	grid := m.window
	for k, a := range slices.Backward(axes) {
		if grid = gcd(grid, a.Dst); (b.dst-m.target.low)%grid+reach[k] > grid {
			continue
		}
		if k == 0 && b.size < kernel.Line && len(b.axes) > 0 {
			break // Far too slow.
		}
		parts := make([]atomic.Pointer[part], 16*bits.Len(uint(m.window/a.Dst+2)))
		return &layer{parts: parts, step: axes[:k], loops: axes[k:], box: b, lim: lim}
	}
	return nil
}

// part returns the schedule for as many as it can of n steps. Only numbers with five significant
// bits have one, so there are few schedules, and three of them cover any number below 32768.
func (l *layer) part(n int, set kernel.Set) (p *part, steps int) {
	shift := max(0, bits.Len(uint(n))-5)
	slot, steps := &l.parts[16*shift+n>>shift], n>>shift<<shift
	if p = slot.Load(); p == nil {
		run := Nest{ElemSize: 1, Axes: append(slices.Clip(l.step), Axis{steps, l.loops[0].Dst, l.loops[0].Src})}
		p = newPart(run.normalise(), set, l.bytes(), false, l.lim)
		slot.Store(p)
	}
	return p, steps
}

// finished is the position in the target of a layer that has no steps left.
const finished = math.MaxInt

// seek goes to the first step that starts at or after an offset of the target.
func (l *layer) seek(c *cursor, offset int) {
	c.seek(l.loops, l.dst, l.src, 0)
	for k, a := range slices.Backward(l.loops) {
		c.move(k, a, min(max(0, (offset-c.dst)/a.Dst), a.Extent-1))
	}
	if c.dst < offset && !c.advance(l.loops) {
		c.dst = finished
	}
}

func (m *mosaic) work() (units, bytes int) {
	bytes = m.target.high - m.target.low
	return ceilDiv(bytes, m.window), bytes
}

func (m *mosaic) do(w *worker, dst []byte, first, end int) {
	w.layers = slices.Grow(w.layers[:0], len(m.layers))[:len(m.layers)]
	for k, l := range m.layers {
		l.seek(&w.layers[k], m.target.low+first*m.window)
	}
	for window := first; window < end; window++ {
		low := m.target.low + window*m.window
		high := min(low+m.window, m.target.high)
		canvas := dst[low:high]
		if m.stream {
			canvas = w.canvas.of(high - low)
		}
		var next []byte // what the largest layer that reads in order is likely to read for the next window
		for k, l := range m.layers {
			c, src := &w.layers[k], w.srcs[l.source]
			start := c.src
			for c.dst < high {
				along := l.loops[0]
				p, steps := l.part(min(along.Extent-c.index[0], ceilDiv(high-c.dst, along.Dst)), m.set)
				at := place{dst: c.dst - low, src: c.src}
				if c.move(0, along, steps-1); !c.advance(l.loops) {
					c.dst = finished
				}
				at.nextSrc = c.src
				p.move(w, canvas, src, at, 0, p.blocks)
			}
			if read := c.src - start; len(next) < read && read <= 2*m.window && c.src+read <= len(src) {
				next = src[c.src:][:read]
			}
		}
		if m.stream {
			m.set.StreamAndFetch(dst[low:high], canvas, next)
		}
	}
}

func (m *mosaic) String() string {
	windows, _ := m.work()
	return fmt.Sprintf("%v mosaic of %d nests; %d windows of %d B; %s", m.set, len(m.layers), windows, m.window, stores(m.stream))
}
