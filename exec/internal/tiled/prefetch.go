package tiled

import (
	"cmp"
	"slices"
	"unsafe"

	"github.com/tlc/tlc/exec/internal/machine"
	"github.com/tlc/tlc/exec/internal/strided"
)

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
	count  int // of starts
}

// demand returns nil for a buffer that stays in the cache anyway.
func (c *compiler) demand(r read, base drift, starts value, p pieces) *demand {
	if r.elements*r.size <= machine.Tuning.Cached {
		return nil
	}
	return &demand{p, r, base, starts, c.count(starts.axes)}
}

// oneLater returns the demand of the next tile along a loop.
func (d demand) oneLater(loop int) *demand {
	for _, s := range d.base.steps {
		if s.axis == loop {
			d.base.offset += s.factor
		}
	}
	return &d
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
		l.length = max(l.length, machine.Line)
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
		first := int(uintptr(unsafe.Pointer(&d.data(f)[0]))) + int(d.base.at(f))*d.size
		for _, start := range f.integers(d.starts) {
			for _, offset := range d.offsets {
				list = append(list, first+int(start)*d.size+offset)
			}
		}
	}
	f.addresses = list
	return list
}
