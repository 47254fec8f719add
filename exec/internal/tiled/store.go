package tiled

import (
	"cmp"
	"slices"
	"unsafe"

	"github.com/tlc/tlc/exec/internal/kernel"
	"github.com/tlc/tlc/exec/internal/machine"
	"github.com/tlc/tlc/exec/internal/strided"
	"github.com/tlc/tlc/exec/internal/vector"
	"github.com/tlc/tlc/ir"
)

const (
	// minStreamBytes is the shortest piece of the target that is worth streaming.
	minStreamBytes = 4 * machine.Line
	// leadBytes is how far ahead a gather of runs prefetches.
	leadBytes = 3 << 10
)

// store returns the sweep that writes each tile of v to its place in the target, by the first way that suits.
func (c *compiler) store(v value, target ir.Affine) *Sweep {
	rows := c.pieces(target.Strides, v.size, 0)
	if len(rows.offsets) > 1 {
		if sweep := c.storeByRows(v, target); sweep != nil {
			return sweep
		}
	}
	large := product(c.tile)*v.size > 2*machine.Tuning.MaxTile
	if !large && c.Streams() && rows.length >= minStreamBytes && slices.IsSorted(rows.offsets) {
		return c.stream(v, target, rows)
	}

	// A step that makes every tile anew can write it in place, if the target has the tile's layout.
	isFresh := v.fill != nil && v.loops == c.loops && v.axes == c.lanes && c.isDense(v)
	if isFresh && len(rows.offsets) == 1 && rows.length == v.bytes && slices.IsSortedFunc(target.Strides, descending) {
		return c.link(v, target, sink{name: "in place"})
	}

	// A streaming copy ends in a fence, which takes as long as a small tile.
	o := c.Options
	o.Threads = 1
	o.Cached = o.Cached || !large
	o.FromCache = true
	store := strided.Schedule(c.nest(v, c.lanes, target.Strides), o)
	if store.Streams() {
		return c.link(v, target, c.streamLarge(store, v.size))
	}
	return c.link(v, target, sink{name: "store", take: func(f *frame, tile []byte, at int64) {
		store.Move(f.dst[int(at)*v.size:], tile)
	}})
}

// streamLarge returns the sink for tiles of many rows, which may be short. Each row's last line waits for
// the next tile. Only a task's ends pass through the cache, and they cost as much as a few tiles.
func (c *compiler) streamLarge(store *strided.Copy, size int) sink {
	const grain = 16
	return sink{name: "stream", grain: grain, flush: c.flushTails, take: func(f *frame, tile []byte, at int64) {
		if f.tails == nil {
			f.tails = store.NewTails()
		}
		store.Continue(f.dst[int(at)*size:], tile, f.tails)
	}}
}

func descending(a, b int64) int { return cmp.Compare(b, a) }

// stream writes tiles past the cache. While it writes one, it prefetches what the next one reads, so
// that memory works in both directions as it does in a copy.
func (c *compiler) stream(v value, target ir.Affine, rows pieces) *Sweep {
	v = c.dense(v, c.lanes)
	s := &streamer{set: c.Kernels, size: v.size, rows: rows, tails: len(rows.offsets)}
	if g := v.gather; g != nil && g.runBytes >= machine.Line && g.inRange && s.tails == 1 {
		s.rows = pieces{spaced(rows.length/g.runBytes, g.runBytes), g.runBytes}
		v.node = c.add(g.positions())
		return c.link(v, target, sink{name: "stream runs", flush: c.flushTails, retile: (*tiler).enlarge, take: func(f *frame, tile []byte, at int64) {
			s.writeRuns(f, g.data(f), vector.Elements[int](tile), at)
		}})
	}
	if v.fill == nil {
		v = c.arrange(v, c.lanes) // The kernel reads a little around its source, which a frame allows.
	}
	var ahead lookahead
	starts := spaced(len(rows.offsets), rows.length)
	sweep := c.link(v, target, sink{name: "stream", flush: c.flushTails, take: func(f *frame, tile []byte, at int64) {
		f.storing.Ahead.Start(0, ahead.addresses(f), ahead.length, len(starts)*rows.length)
		s.write(f, tile, starts, at)
	}})
	ahead = newLookahead(sweep.demands)
	return sweep
}

func spaced(count, step int) []int {
	offsets := make([]int, count)
	for i := range offsets {
		offsets[i] = i * step
	}
	return offsets
}

// A streamer writes the rows of a tile.
type streamer struct {
	set   kernel.Set
	size  int
	rows  pieces
	tails int // the stretches of the target that a tile writes
}

// write streams each row from its start in src, to the tile at a position in the target.
func (s *streamer) write(f *frame, src []byte, starts []int, at int64) {
	dst := f.dst[int(at)*s.size:][:s.rows.offsets[len(starts)-1]+s.rows.length]
	if f.tails == nil {
		f.tails = make(kernel.Tails, s.tails)
	}
	b := &f.storing
	b.Aim(unsafe.Pointer(&dst[0]), unsafe.Pointer(&src[0]), s.rows.offsets, starts, s.rows.length)
	b.Use(f.tails, s.tails == 1)
	s.set.Runs().Stream(b)
}

// writeRuns is write straight from an input, which it prefetches a few runs ahead. It copies instead
// if a run is so near an end of the input that the kernel would read past it.
func (s *streamer) writeRuns(f *frame, src []byte, starts []int, at int64) {
	overrun, length := s.set.Runs().Overrun, s.rows.length
	base := uintptr(unsafe.Pointer(&src[0]))
	low, high := len(src), 0
	bits := 0 // of all the starts, to tell their alignment
	for _, start := range starts {
		low, high = min(low, start), max(high, start)
		bits |= start
	}
	if low >= overrun && high+length+overrun <= len(src) {
		later := starts[min(leadBytes/length+1, len(starts)):]
		f.storing.Ahead.Start(base, later, kernel.ToFetch(length, base|uintptr(bits)), len(later)*length)
		s.write(f, src, starts, at)
		return
	}
	for i, start := range starts {
		copy(f.dst[int(at)*s.size+s.rows.offsets[i]:], src[start:][:s.rows.length])
	}
}

func (j *Job) flushTails(f *frame) {
	f.tails.Flush(unsafe.Pointer(&f.dst[0]))
	j.Kernels.Fence()
}
