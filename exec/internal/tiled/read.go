package tiled

import (
	"github.com/tlc/tlc/exec/internal/machine"
	"github.com/tlc/tlc/exec/internal/source"
	"github.com/tlc/tlc/ir"
)

// callLanes is how many elements repay the call of a kernel.
const callLanes = 256

// A read is a Read whose index has been taken apart.
type read struct {
	source.Source
	size, elements int // of the buffer
	index          sum
	inRange        bool // in every lane, even those that a Where discards
}

func (r read) data(f *frame) []byte { return r.Bytes(f.inputs) }

// read returns the elements of a Read as they are stored.
func (c *compiler) read(e *ir.Expr) value {
	b := e.Buffer
	r := read{Source: c.Sources.Of(b), size: b.Type.Size, elements: int(b.Len.Int)}
	if c.staging != nil && c.staging.read == e {
		return c.stage(r, c.staging)
	}
	r.index = c.index(e.Args[0])
	r.inRange = r.index.bounds().Within(b.Len.Int)
	tiles, _ := r.index.split(term.isTile)
	// The index is affine along the axes inside those that its tiles vary with.
	inner := r.index.axes() &^ (axis(tiles.axes().last()+1) - 1)
	if r.inRange {
		run, _ := c.run(r, inner)
		switch {
		case inner == r.index.axes():
			return c.window(r)
		case c.count(inner) >= callLanes && run != inner && (c.count(run)*r.size < machine.Line || run.last() != inner.last()):
			return c.blocks(r, inner)
		}
	}
	return c.gather(r, r.index.axes()&^tiles.axes())
}

// starts splits r's index into the terms along inner, and where they start from: a drift, plus one
// offset for each lane along outer.
func (c *compiler) starts(r read, outer, inner axisSet) (within sum, base drift, offsets value) {
	within, rest := r.index.split(func(t term) bool { return t.axes&inner != 0 })
	varying, counters := rest.split(func(t term) bool { return !t.isCounter() })
	return within, counters.drift(), c.dense(c.total(varying), outer)
}

// view returns the strided view that the lane coordinates in s make, and its length in bytes.
func (c *compiler) view(r read, s sum) (value, int) {
	span := s.bounds()
	return value{size: r.size, axes: s.axes(), strides: c.laneStrides(s), offset: -span.Low}, int(span.High-span.Low+1) * r.size
}

// window returns a strided view of the buffer itself.
func (c *compiler) window(r read) value {
	within, base, offset := c.starts(r, 0, r.index.axes())
	v, bytes := c.view(r, within)
	v.node = c.add(&node{args: []*node{offset.node}, loops: base.loops, alias: func(f *frame) []byte {
		first := base.at(f) + f.integers(offset)[0] - v.offset
		return r.data(f)[int(first)*r.size:][:bytes]
	}})
	v.demand = c.demand(r, base, offset, c.pieces(v.strides, r.size, machine.Line))
	return v
}

// blocks gathers one strided block along inner for each lane of the other axes.
func (c *compiler) blocks(r read, inner axisSet) value {
	outer := r.index.axes() &^ inner
	within, base, offsets := c.starts(r, outer, inner)
	block, bytes := c.view(r, within)
	load, blockBytes := c.intoTile(c.nest(block, inner, c.layout(inner)), false), c.count(inner)*r.size
	n := &node{name: "gather strided blocks", args: []*node{offsets.node}, loops: base.loops, bytes: c.count(outer) * blockBytes}
	n.fill = func(f *frame, dst []byte) {
		src, first := r.data(f), base.at(f)-block.offset
		for i, offset := range f.integers(offsets) {
			load.Move(dst[i*blockBytes:], src[int(first+offset)*r.size:][:bytes])
		}
	}
	n.demand = c.demand(r, base, offsets, c.pieces(block.strides, r.size, machine.Line))
	return value{node: c.add(n), size: r.size, axes: outer | inner}
}
