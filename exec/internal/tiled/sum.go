package tiled

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/tlc/tlc/exec/internal/vector"
	"github.com/tlc/tlc/internal/interval"
	"github.com/tlc/tlc/ir"
)

// A sum is an index over a grid: an offset plus multiples of atoms, modulo 2^64. Keeping it apart
// until a kernel needs it lets each part be computed only along the axes, and only as often, as it varies.
type sum struct {
	offset int64
	terms  []term
}

type term struct {
	factor int64
	atom
}

// An atom is a dense tile of int64s or, without a node, a lane's coordinate or a tile's counter.
type atom struct {
	node        *node
	axes, loops axisSet // what it varies with
	bounds      interval.Range
}

// maxTerms bounds the tiles in a sum, so that a long chain compiles in linear time.
const maxTerms = 8

// coordinate returns Index k.
func (c *compiler) coordinate(k int) sum {
	s := sum{offset: c.origin[k]}
	if c.lanes.has(k) {
		s.terms = append(s.terms, term{1, atom{axes: axis(k), bounds: interval.Range{Low: 0, High: c.tile[k] - 1}}})
	}
	if c.loops.has(k) {
		s.terms = append(s.terms, term{c.tile[k], atom{loops: axis(k), bounds: interval.Range{Low: 0, High: c.counts[k] - 1}}})
	}
	return s
}

func (c *compiler) affine(a ir.Affine) sum {
	s := sum{offset: a.Offset}
	for k, stride := range a.Strides {
		s = s.plus(stride, c.coordinate(k))
	}
	return s
}

// termOf returns the sum that is v, a tile of int64s within bounds.
func (c *compiler) termOf(v value, bounds interval.Range) sum {
	if bounds.Low == bounds.High {
		return sum{offset: bounds.Low}
	}
	v = c.dense(v, v.axes)
	return sum{terms: []term{{1, atom{v.node, v.axes, v.loops, bounds}}}}
}

// plus returns s + factor*t.
func (s sum) plus(factor int64, t sum) sum {
	terms := append(make([]term, 0, len(s.terms)+len(t.terms)), s.terms...)
	for _, added := range t.terms {
		if i := slices.IndexFunc(terms, func(t term) bool { return t.atom == added.atom }); i >= 0 {
			terms[i].factor += factor * added.factor
		} else {
			terms = append(terms, term{factor * added.factor, added.atom})
		}
	}
	return sum{s.offset + factor*t.offset, slices.DeleteFunc(terms, func(t term) bool { return t.factor == 0 })}
}

// split returns the terms that match, and the others with the offset.
func (s sum) split(match func(term) bool) (matching, rest sum) {
	rest.offset = s.offset
	for _, t := range s.terms {
		if match(t) {
			matching.terms = append(matching.terms, t)
		} else {
			rest.terms = append(rest.terms, t)
		}
	}
	return matching, rest
}

func (t term) isTile() bool    { return t.node != nil }
func (t term) isLane() bool    { return t.node == nil && t.axes != 0 }
func (t term) isCounter() bool { return t.node == nil && t.loops != 0 }

func (s sum) axes() (axes axisSet) {
	for _, t := range s.terms {
		axes |= t.axes
	}
	return axes
}

// bounds returns the interval of s. Unless that is anything, s does not wrap round.
func (s sum) bounds() interval.Range {
	total := interval.Exactly(s.offset)
	for _, t := range s.terms {
		scaled, productFits := bound(ir.Mul, interval.Exactly(t.factor), t.bounds)
		next, sumFits := bound(ir.Add, total, scaled)
		if !productFits || !sumFits {
			return interval.Anything
		}
		total = next
	}
	return total
}

// laneStrides returns the factor of each lane coordinate in s.
func (c *compiler) laneStrides(s sum) []int64 {
	strides := make([]int64, len(c.tile))
	for _, t := range s.terms {
		if t.isLane() {
			strides[t.axes.last()] = t.factor
		}
	}
	return strides
}

// A drift is the part of a sum that needs only the counters.
type drift struct {
	offset int64
	loops  axisSet
	steps  []step
}

type step struct {
	axis   int
	factor int64
}

func (s sum) drift() drift {
	d := drift{offset: s.offset}
	for _, t := range s.terms {
		if t.isCounter() {
			d.loops |= t.loops
			d.steps = append(d.steps, step{t.loops.last(), t.factor})
		}
	}
	return d
}

func (d drift) at(f *frame) int64 {
	at := d.offset
	for _, s := range d.steps {
		at += s.factor * f.counters[s.axis]
	}
	return at
}

// total adds up s. What varies least is added first, so that those additions are seldom repeated.
func (c *compiler) total(s sum) value {
	tiles, affine := s.split(term.isTile)
	lanes, rest := affine.split(term.isLane)
	var parts []term
	part := func(v value) { parts = append(parts, term{1, atom{node: v.node, axes: v.axes, loops: v.loops}}) }
	if len(lanes.terms) > 0 {
		part(c.ramp(lanes, rest.offset))
		rest.offset = 0
	}
	if len(rest.terms) > 0 {
		part(c.counter(rest.drift()))
	} else if rest.offset != 0 || len(s.terms) == 0 {
		part(c.integer(rest.offset))
	}
	parts = append(parts, tiles.terms...)
	slices.SortStableFunc(parts, func(a, b term) int {
		return cmp.Or(min(a.loops.len(), 1)-min(b.loops.len(), 1), c.count(a.axes)-c.count(b.axes))
	})

	var total value
	for i, t := range parts {
		v, op := value{node: t.node, size: 8, axes: t.axes}, ir.Add
		if t.factor == -1 && i > 0 {
			op = ir.Sub
		} else if t.factor != 1 {
			v = c.apply(ir.Mul, ir.I64, v, c.integer(t.factor))
		}
		if i > 0 {
			v = c.apply(op, ir.I64, total, v)
		}
		total = v
	}
	return total
}

func (c *compiler) integer(n int64) value { return c.splat(ir.I64.Type(), n) }

// ramp returns the table of offset plus the lane coordinates of s.
func (c *compiler) ramp(s sum, offset int64) value {
	axes, strides, tile := s.axes(), c.laneStrides(s), c.tile
	return value{size: 8, axes: axes, node: c.once(recipe{name: fmt.Sprint("ramp", offset, strides)}, func() *node {
		return &node{bytes: 8 * c.count(axes), fill: func(_ *frame, dst []byte) {
			table, filled := vector.Elements[int64](dst), 1
			table[0] = offset
			for k, stride := range slices.Backward(strides) {
				if axes.has(k) {
					for i := filled; i < filled*int(tile[k]); i++ {
						table[i] = table[i-filled] + stride
					}
					filled *= int(tile[k])
				}
			}
		}}
	})}
}

// counter returns d as a value.
func (c *compiler) counter(d drift) value {
	return value{size: 8, node: c.once(recipe{name: fmt.Sprint("counter", d.offset, d.steps)}, func() *node {
		return &node{bytes: 8, loops: d.loops, fill: func(f *frame, dst []byte) {
			vector.Elements[int64](dst)[0] = d.at(f)
		}}
	})}
}
