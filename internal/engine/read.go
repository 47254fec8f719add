package engine

import (
	"context"
	"fmt"
	"slices"

	"github.com/tlc/tlc/internal/vector"
	"github.com/tlc/tlc/ir"
)

const (
	// callLanes is how many elements repay the call of a kernel.
	callLanes = 256
	// minRunBytes is the shortest run worth gathering whole if the tile must then be transposed.
	minRunBytes = 16
)

// A read is a Read whose index has been taken apart.
type read struct {
	source
	size, length int // of an element, and of the buffer in elements
	index        sum
}

func (r read) data(f *frame) []byte { return r.bytes(f.inputs)[:r.length*r.size] }

// read returns the elements of a Read as they are stored.
func (c *compiler) read(e *ir.Expr) value {
	b := e.Buffer
	r := read{c.sourceOf(origin{buffer: b}), b.Type.Size, int(b.Len.Int), c.index(e.Args[0])}
	tiles, _ := r.index.split(term.isTile)
	// The index is affine along the axes inside those that its tiles vary with.
	inner := r.index.axes() &^ (axis(tiles.axes().last()+1) - 1)
	if r.index.bounds().within(b.Len.Int) {
		run, _ := c.run(r, inner)
		switch {
		case inner == r.index.axes():
			return c.window(r)
		case c.count(inner) >= callLanes && run != inner:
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
	return value{size: r.size, axes: s.axes(), strides: c.laneStrides(s), offset: -span.low}, int(span.high-span.low+1) * r.size
}

// window returns a strided view of the buffer itself.
func (c *compiler) window(r read) value {
	within, base, offset := c.starts(r, 0, r.index.axes())
	v, bytes := c.view(r, within)
	v.node = c.add(&node{args: []*node{offset.node}, loops: base.loops, alias: func(f *frame) []byte {
		first := base.at(f) + f.integers(offset)[0] - v.offset
		return r.data(f)[int(first)*r.size:][:bytes]
	}})
	return v
}

// blocks gathers one strided block along inner for each lane of the other axes.
func (c *compiler) blocks(r read, inner axisSet) value {
	outer := r.index.axes() &^ inner
	within, base, offsets := c.starts(r, outer, inner)
	block, bytes := c.view(r, within)
	load, blockBytes := c.inCache(c.nest(block, inner, c.layout(inner))), c.count(inner)*r.size
	n := &node{name: "gather strided blocks", args: []*node{offsets.node}, loops: base.loops, bytes: c.count(outer) * blockBytes}
	n.fill = func(f *frame, dst []byte) {
		src, first := r.data(f), base.at(f)-block.offset
		for i, offset := range f.integers(offsets) {
			f.fail(load.Run(context.Background(), dst[i*blockBytes:], src[int(first+offset)*r.size:][:bytes]))
		}
	}
	return value{node: c.add(n), size: r.size, axes: outer | inner}
}

// run returns those of the axes along which r reads consecutive elements, the innermost first.
func (c *compiler) run(r read, affine axisSet) (axes axisSet, order []axisSet) {
	strides := c.laneStrides(r.index)
	for {
		k := slices.Index(strides, int64(c.count(axes)))
		if k < 0 || !affine.has(k) {
			return axes, order
		}
		axes |= axis(k)
		order = append(order, axis(k))
	}
}

// gather reads a tile as rows of columns of runs. A run is consecutive in the buffer. Rows and columns
// have a table of offsets each, which is less to compute than one for the whole tile.
func (c *compiler) gather(r read, affine axisSet) value {
	all := r.index.axes()
	run, order := c.run(r, affine)
	if !run.has(all.last()&63) && c.count(run)*r.size < minRunBytes {
		run, order = 0, nil
	}
	rows, columns := all&^run, axisSet(0)
	straddles := func(t term) bool { return t.axes&rows != 0 && t.axes&columns != 0 }
	for rows != 0 && (c.count(columns) < callLanes || slices.ContainsFunc(r.index.terms, straddles)) {
		columns |= axis(rows.last())
		rows &^= columns
	}

	within, base, rowOffsets := c.starts(r, rows, columns|run)
	within, _ = within.split(func(t term) bool { return t.axes&columns != 0 })
	columnOffsets := c.dense(c.total(within), columns)
	rowCount, columnCount, length := c.count(rows), c.count(columns), c.count(run)
	gather, rowBytes := vector.Runs(c.Kernels, r.size, length), columnCount*length*r.size
	n := &node{name: "gather elements", args: []*node{rowOffsets.node, columnOffsets.node}, loops: base.loops, bytes: rowCount * rowBytes}
	if length > 1 {
		n.name = fmt.Sprintf("gather runs of %d bytes", length*r.size)
	}
	n.fill = func(f *frame, dst []byte) {
		src, first, offsets := r.data(f), base.at(f), f.integers(columnOffsets)[:columnCount]
		for i, row := range f.integers(rowOffsets)[:rowCount] {
			gather(dst[i*rowBytes:], src, first+row, offsets)
		}
	}
	order = append(order, columns, rows)
	slices.Reverse(order)
	return value{node: c.add(n), size: r.size, axes: all, strides: c.layout(order...)}
}
