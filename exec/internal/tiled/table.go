package tiled

import (
	"fmt"
	"unsafe"

	"github.com/tlc/tlc/exec/internal/vector"
	"github.com/tlc/tlc/internal/interval"
	"github.com/tlc/tlc/ir"
)

// Nearly every index from data is an entry of a table, tested against a range and clamped to it. Those
// have short cuts: here for the gather, and in screen.go for the check.

// An entry is an index that is an integer element, of a table or computed, clamped to [0, last].
type entry struct {
	element *ir.Expr
	last    int64
}

// integerType returns the type of an element that is a little-endian integer, or else Opaque.
func integerType(e *ir.Expr) ir.Scalar {
	switch {
	case e.Op == ir.Read && e.Buffer.Type.Scalar.IsInteger() && !e.Buffer.Type.BigEndian:
		return e.Buffer.Type.Scalar
	case e.Op == ir.Apply && e.To.IsInteger():
		return e.To
	}
	return ir.Opaque
}

// asEntry returns e as an entry, if it is written as one or is an unsigned element.
func asEntry(e *ir.Expr) (found entry, ok bool) {
	found = entry{e, interval.Anything.High}
	if e.Op == ir.Min && e.Args[1].Op == ir.Const {
		found = entry{e.Args[0], e.Args[1].Int}
	}
	isRaised := found.element.Op == ir.Max && found.element.Args[1].Is(0)
	if isRaised {
		found.element = found.element.Args[0]
	}
	s := integerType(found.element)
	values := interval.OfScalar(s)
	found.last = min(found.last, values.High)
	return found, s != ir.Opaque && found.last >= 0 && (isRaised || values.Low == 0)
}

// minRowEntries is how many entries repay a call for each row.
const minRowEntries = 16

// lookUp returns the step that gathers g's runs straight by the entries of a table, or nil. The
// offsets of g's columns are within.
func (c *compiler) lookUp(g *gather, within sum) *node {
	tiles, lanes := within.split(term.isTile)
	if !g.inRange || g.rows.axes != 0 || len(tiles.terms) != 1 {
		return nil
	}
	only := tiles.terms[0]
	found, isEntry := c.entries[only.node]
	if !isEntry {
		return nil
	}
	t := integerType(found.element).Type()
	table := vector.Table{Scalar: t.Scalar, Last: found.last, Pitch: int(only.factor) * g.size, Bytes: g.runBytes}

	// The entries of a row may count from that row of the source, as in a sort of each row.
	if lanes.axes() != 0 {
		outer := only.axes & (axis(lanes.axes().last()+1) - 1)
		if lanes.axes()&^only.axes != 0 || c.count(only.axes&^outer) < minRowEntries {
			return nil
		}
		table.Rows = c.offsets(outer, 0, c.laneStrides(lanes), g.size)
	}

	lookup := table.Lookup(c.Kernels)
	// The gather is in range for the bounds of its term, which may be narrower than the clamp.
	if lookup == nil || only.bounds != (interval.Range{Low: 0, High: found.last}) {
		return nil
	}

	entries := c.dense(c.element(found.element, t), only.axes)
	n := &node{name: fmt.Sprintf("look up %d bytes at a time", g.runBytes), args: []*node{g.rows.node, entries.node}}
	n.loops = g.base.loops
	n.bytes = g.count * g.runBytes
	n.fill = func(f *frame, dst []byte) {
		first := g.base.at(f) + f.integers(g.rows)[0] + within.offset
		lookup(dst, unsafe.Pointer(&g.data(f)[int(first)*g.size]), f.data[entries.id])
	}
	return n
}
