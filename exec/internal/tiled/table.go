package tiled

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"unsafe"

	"github.com/tlc/tlc/exec/internal/kernel"
	"github.com/tlc/tlc/exec/internal/machine"
	"github.com/tlc/tlc/exec/internal/source"
	"github.com/tlc/tlc/exec/internal/vector"
	"github.com/tlc/tlc/internal/interval"
	"github.com/tlc/tlc/internal/sys/parallel"
	"github.com/tlc/tlc/ir"
)

// Nearly every index from data is an entry of a table, tested against a range and clamped to it. This
// file gives those a short cut, for the check and for the gather.

// An entry is an index that is an element of a table, clamped to [0, last].
type entry struct {
	read *ir.Expr
	last int64
}

// asEntry returns e as an entry, if it is written as one or is an unsigned element.
func asEntry(e *ir.Expr) (found entry, ok bool) {
	isTable := func(e *ir.Expr) bool {
		return e.Op == ir.Read && e.Buffer.Type.Scalar.IsInteger() && !e.Buffer.Type.BigEndian
	}
	found = entry{e, interval.Anything.High}
	if e.Op == ir.Min && e.Args[1].Op == ir.Const {
		found = entry{e.Args[0], e.Args[1].Int}
	}
	isRaised := found.read.Op == ir.Max && found.read.Args[1].Is(0)
	if isRaised {
		found.read = found.read.Args[0]
	}
	if !isTable(found.read) {
		return found, false
	}
	elements := interval.OfScalar(found.read.Buffer.Type.Scalar)
	found.last = min(found.last, elements.High)
	return found, found.last >= 0 && (isRaised || elements.Low == 0)
}

// lookUp returns the step that gathers g's runs straight by the entries of a table, or nil. The
// offsets of g's columns are within.
func (c *compiler) lookUp(g *gather, within sum) *node {
	if !g.inRange || g.rows.axes != 0 || len(within.terms) != 1 || !within.terms[0].isTile() {
		return nil
	}
	only := within.terms[0]
	found, isEntry := c.entries[only.node]
	if !isEntry {
		return nil
	}
	t := found.read.Buffer.Type
	lookup := vector.Table{Scalar: t.Scalar, Last: found.last, Pitch: int(only.factor) * g.size, Bytes: g.runBytes}.Lookup()
	// The gather is in range for the bounds of its term, which may be narrower than the clamp.
	if lookup == nil || only.bounds != (interval.Range{Low: 0, High: found.last}) {
		return nil
	}

	entries := c.dense(c.element(found.read, t), only.axes)
	n := &node{name: fmt.Sprintf("look up %d bytes at a time", g.runBytes), args: []*node{g.rows.node, entries.node}}
	n.loops, n.bytes = g.base.loops, g.count*g.runBytes
	n.fill = func(f *frame, dst []byte) {
		first := g.base.at(f) + f.integers(g.rows)[0] + within.offset
		lookup(dst, unsafe.Pointer(&g.data(f)[int(first)*g.size]), f.data[entries.id])
	}
	return n
}

// A Check looks for an invalid element of a region.
type Check struct {
	screens []screen // if not nil, the region is valid when they all pass
	sweeps  func() []*Sweep
}

// A screen tests all of a stretch of a table.
type screen struct {
	*vector.RangeTest
	table          source.Source
	first, end     int // in bytes
	threads, tasks int
}

// Check returns the check of r, or nil if no data can make it invalid.
func (j *Job) Check(r ir.Region) *Check {
	r = withinMaxRank(r)
	known := newFacts(r.Extents)
	verdict, overflows := verdictOf(r, known)
	if verdict.Is(valid) {
		return nil
	}
	c := &Check{sweeps: j.later(r, verdict, known)}
	if !overflows {
		c.screens = j.screens(r)
	}
	return c
}

// screens returns the tests that suffice for r.Valid, or nil unless that only bounds entries of
// tables, of which the region reads a good part.
func (j *Job) screens(r ir.Region) (screens []screen) {
	const sparsest = 4
	var entries []entry
	for _, condition := range conjuncts(r.Valid, maxScreens) {
		found, ok := asBound(condition)
		if !ok {
			return nil
		}
		if k := slices.IndexFunc(entries, func(e entry) bool { return e.read == found.read }); k >= 0 {
			entries[k].last = min(entries[k].last, found.last)
		} else {
			entries = append(entries, found)
		}
	}

	for _, e := range entries {
		b := e.read.Buffer
		index, isAffine := ir.AffineOf(e.read.Args[0], len(r.Extents))
		span := spanOf(index, r.Extents)
		if !isAffine || !span.Within(b.Len.Int) || e.last < 0 || int(span.High-span.Low)/sparsest > product(r.Extents) {
			return nil
		}
		s := screen{RangeTest: vector.NewRangeTest(j.Kernels, b.Type.Size, e.last), table: j.Sources.Of(b)}
		s.first, s.end = int(span.Low)*b.Type.Size, int(span.High+1)*b.Type.Size
		s.threads, s.tasks = j.Share(s.end-s.first, s.lines())
		screens = append(screens, s)
	}
	return screens
}

// maxScreens bounds the depth of the conjunction that screens take apart.
const maxScreens = 6

func conjuncts(e *ir.Expr, depth int) []*ir.Expr {
	if e.Op != ir.And || depth == 0 {
		return []*ir.Expr{e}
	}
	return append(conjuncts(e.Args[0], depth-1), conjuncts(e.Args[1], depth-1)...)
}

// asBound returns an entry for which a condition holds whenever the element needs no clamp.
func asBound(condition *ir.Expr) (found entry, ok bool) {
	if condition.Op < ir.Lt || condition.Op > ir.Ge {
		return found, false
	}
	// Bring it to low + gap <= high.
	low, high, gap := condition.Args[0], condition.Args[1], int64(0)
	if condition.Op == ir.Gt || condition.Op == ir.Ge {
		low, high = high, low
	}
	if condition.Op == ir.Lt || condition.Op == ir.Gt {
		gap = 1
	}
	switch {
	case low.Op == ir.Const && low.Int <= -gap:
		found = entry{high, interval.Anything.High}
	case high.Op == ir.Const && high.Int >= gap:
		found = entry{low, high.Int - gap}
	default:
		return found, false
	}
	b := found.read.Buffer
	return found, found.read.Op == ir.Read && b.Type.Scalar.IsInteger() && !b.Type.BigEndian
}

func (s *screen) lines() int { return (s.end - s.first + machine.Line - 1) / machine.Line }

var errScreened = errors.New("an entry is out of range")

func (s *screen) run(ctx context.Context, inputs [][]byte) error {
	table := s.table.Bytes(inputs)[s.first:s.end]
	if s.threads == 1 {
		return parallel.Serial(ctx, s.tasks, func(_, task int) error { return s.runTask(task, table) })
	}
	return parallel.Do(ctx, s.threads, s.tasks, func(_, task int) error { return s.runTask(task, table) })
}

func (s *screen) runTask(task int, table []byte) error {
	first := machine.Line * kernel.TaskStart(task, s.tasks, s.lines())
	end := machine.Line * kernel.TaskStart(task+1, s.tasks, s.lines())
	if !s.Holds(table[first:min(end, len(table))]) {
		return errScreened
	}
	return nil
}

// Run returns the first invalid element, or nil.
func (c *Check) Run(ctx context.Context, inputs [][]byte) (first *InvalidIndex, err error) {
	for k := 0; k < len(c.screens) && err == nil; k++ {
		err = c.screens[k].run(ctx, inputs)
	}
	if c.screens != nil && !errors.Is(err, errScreened) {
		return nil, err
	}
	for _, s := range c.sweeps() {
		found, err := s.Run(ctx, nil, inputs)
		if err != nil {
			return nil, err
		}
		first = Earlier(first, found)
	}
	return first, nil
}

// Describe returns a line for each part of the work.
func (c *Check) Describe() (lines []string) {
	for _, s := range c.screens {
		lines = append(lines, fmt.Sprintf("check indices by the range of %d B of a table", s.end-s.first))
	}
	if c.screens == nil {
		for _, s := range c.sweeps() {
			lines = append(lines, "check indices in "+s.String())
		}
	}
	return lines
}
