package tiled

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/tlc/tlc/exec/internal/ints"
	"github.com/tlc/tlc/exec/internal/kernel"
	"github.com/tlc/tlc/exec/internal/machine"
	"github.com/tlc/tlc/exec/internal/source"
	"github.com/tlc/tlc/exec/internal/vector"
	"github.com/tlc/tlc/internal/interval"
	"github.com/tlc/tlc/internal/sys/parallel"
	"github.com/tlc/tlc/ir"
)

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
		if k := slices.IndexFunc(entries, func(e entry) bool { return e.element == found.element }); k >= 0 {
			entries[k].last = min(entries[k].last, found.last)
		} else {
			entries = append(entries, found)
		}
	}

	for _, e := range entries {
		b := e.element.Buffer
		index, isAffine := ir.AffineOf(e.element.Args[0], len(r.Extents))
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
	return found, found.element.Op == ir.Read && integerType(found.element) != ir.Opaque
}

func (s *screen) lines() int { return ints.CeilDiv(s.end-s.first, machine.Line) }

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
