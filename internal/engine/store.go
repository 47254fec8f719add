package engine

import (
	"cmp"
	"slices"
	"unsafe"

	"github.com/tlc/tlc/internal/kernel"
	"github.com/tlc/tlc/internal/strided"
	"github.com/tlc/tlc/ir"
)

// minStreamBytes is the shortest piece of the target that is worth streaming.
const minStreamBytes = 4 * kernel.Line

// store returns the sweep that writes each tile of v to its place in the target.
func (c *compiler) store(v value, target ir.Affine) *sweep {
	rows := c.pieces(target.Strides, v.size, 0)
	large := product(c.tile)*v.size > 2*tuning.maxTile
	if !large && !c.Cached && c.Kernels.Streams() && c.Footprint >= tuning.stream && rows.length >= minStreamBytes && slices.IsSorted(rows.offsets) {
		return c.stream(v, target, rows)
	}
	// A streaming copy ends in a fence, which takes as long as a small tile.
	o := c.stridedOptions(1)
	o.Cached = o.Cached || !large
	store := strided.Schedule(c.nest(v, c.lanes, target.Strides), o)
	return c.link(v, target, sink{name: "store", take: func(f *frame, tile []byte, at int64) {
		f.copy(store, f.dst[int(at)*v.size:], tile)
	}})
}

// stream writes tiles past the cache. While it writes one, it prefetches what the next one reads, so
// that memory works in both directions as it does in a copy.
func (c *compiler) stream(v value, target ir.Affine, rows pieces) *sweep {
	if v = c.dense(v, c.lanes); v.fill == nil {
		v = c.arrange(v, c.lanes) // The kernel reads a little around its source, which only a frame allows.
	}
	starts := make([]int, len(rows.offsets))
	for i := range starts {
		starts[i] = i * rows.length
	}
	var ahead lookahead
	runs := c.Kernels.Runs()
	s := c.link(v, target, sink{
		name: "stream",
		take: func(f *frame, tile []byte, at int64) {
			dst := f.dst[int(at)*v.size:][:rows.offsets[len(starts)-1]+rows.length]
			b := &f.storing
			b.Dst, b.Src, b.DstRows, b.SrcRows, b.Width = unsafe.Pointer(&dst[0]), unsafe.Pointer(&tile[0]), rows.offsets, starts, rows.length
			b.Ahead.Start(0, ahead.addresses(f), ahead.length, len(tile))
			runs.Stream(b)
		},
		flush: func(f *frame) {
			c.Kernels.Fence()
		},
	})
	ahead = newLookahead(s.demands)
	return s
}

// pieces are stretches of memory of one length. All is in bytes.
type pieces struct {
	offsets []int
	length  int
}

// pieces returns what a tile touches with the given strides, joining what lies at most gap apart.
func (c *compiler) pieces(strides []int64, size, gap int) pieces {
	var axes []strided.Axis
	for k, stride := range strides {
		if stride != 0 && c.lanes.has(k) {
			axes = append(axes, strided.Axis{Extent: int(c.tile[k]), Src: int(stride) * size})
		}
	}
	step := func(a strided.Axis) int { return max(a.Src, -a.Src) }
	slices.SortFunc(axes, func(a, b strided.Axis) int { return cmp.Compare(step(a), step(b)) })
	p := pieces{[]int{0}, size}
	for _, a := range axes {
		if len(p.offsets) == 1 && step(a) <= p.length+gap {
			p.offsets[0] += min(a.Src, 0) * (a.Extent - 1)
			p.length += step(a) * (a.Extent - 1)
			continue
		}
		for i := range len(p.offsets) * (a.Extent - 1) {
			p.offsets = append(p.offsets, p.offsets[i]+a.Src)
		}
	}
	return p
}

// A demand is the memory that a node reads for a tile: the same pieces at each of some starts.
type demand struct {
	pieces
	read
	base   drift
	starts value
	count  int
	scalar value // added to every start, if it has a node
}

// demand returns nil for a buffer that stays in the cache anyway.
func (c *compiler) demand(r read, base drift, starts value, p pieces) *demand {
	if r.elements*r.size <= tuning.cached {
		return nil
	}
	return &demand{pieces: p, read: r, base: base, starts: starts, count: c.count(starts.axes)}
}

func (d *demand) shift(scalar value) {
	if d != nil {
		d.scalar = scalar
	}
}

// A lookahead is the demands of a sweep, cut into pieces of one length.
type lookahead struct {
	demands []demand
	length  int
}

func newLookahead(demands []*demand) (l lookahead) {
	if len(demands) == 0 {
		return l
	}
	shortest := slices.MinFunc(demands, func(a, b *demand) int { return a.length - b.length })
	l.length = shortest.length
	if len(demands) > 1 {
		l.length = max(l.length, kernel.Line)
	}
	for _, d := range demands {
		cut := *d
		cut.offsets = nil
		for _, offset := range d.offsets {
			for at := 0; at < d.length; at += l.length {
				cut.offsets = append(cut.offsets, offset+min(at, max(d.length-l.length, 0)))
			}
		}
		l.demands = append(l.demands, cut)
	}
	return l
}

// addresses lists the pieces that f's current tile reads.
func (l *lookahead) addresses(f *frame) []int {
	list := f.addresses[:0]
	for i := range l.demands {
		d := &l.demands[i]
		base := d.base.at(f)
		if d.scalar.node != nil {
			base += f.integers(d.scalar)[0]
		}
		first := int(uintptr(unsafe.Pointer(&d.data(f)[0]))) + int(base)*d.size
		for _, start := range f.integers(d.starts)[:d.count] {
			for _, offset := range d.offsets {
				list = append(list, first+int(start)*d.size+offset)
			}
		}
	}
	f.addresses = list
	return list
}
