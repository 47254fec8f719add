// Package weave writes regions in the order of their target, in one pass, however they interleave: an
// image and its padding, planes stacked on the last axis, channels picked by a table, a triangle.
//
// It works in three steps:
//
//  1. Each region becomes strands, in which every address is affine (cut.go). Where an index has tests,
//     divisions or tables, its values are traced (trace.go), and each straight piece is a strand.
//  2. Strands that share loops are put under them, which gives a tree in the target's order (tree.go).
//  3. A short subtree becomes the period of one kernel, which shuffles, computes and stores (period.go).
//
// What is left of the tree is walked when the job runs (run.go).
package weave

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"

	"github.com/tlc/tlc/exec/internal/kernel"
	"github.com/tlc/tlc/exec/internal/machine"
	"github.com/tlc/tlc/exec/internal/source"
	"github.com/tlc/tlc/exec/internal/vector"
	"github.com/tlc/tlc/ir"
)

// A Weave is the schedule of some regions. Several goroutines may use it at once.
type Weave struct {
	steps           []step
	sources         []source.Source
	kernels         []*vector.Kernel
	set             kernel.Set
	inCache, stream bool
	low, high       int // the bytes of the target
	calls           int // of kernels, in one run
	threads, tasks  int
}

// A builder holds what the regions of one output share while they are scheduled.
type builder struct {
	kernel.Options
	*Weave
	target   ir.Type
	table    *source.Table
	buffers  []*ir.Buffer // by their numbers in sources
	move     *shape       // of the strands that compute nothing
	shapes   map[string]*shape
	operands int // how many the shapes have numbered

	elementwise map[elementwiseKey]*vector.Kernel
	fills       map[int64]int // the numbers of the sources that repeat an element
	flattened   int           // the bytes of the long periods so far
}

// Schedule weaves the regions that gain by it, and returns the others. The weave is nil if there are
// none. The regions' targets are disjoint, and o has the footprint.
func Schedule(target ir.Type, regions []ir.Region, table *source.Table, o kernel.Options) (w *Weave, others []ir.Region) {
	if target.Size > machine.Tuning.Period {
		return nil, regions
	}
	w = &Weave{set: o.Kernels, inCache: o.Footprint < machine.Tuning.Cached}
	w.stream = o.Streams() && isHuge(o)
	b := &builder{Options: o, Weave: w, target: target, table: table}
	b.move = b.moveShape()

	// Regions that interleave are woven all together or not at all, since a period has no holes.
	bytes := 0
	for _, group := range interleaved(regions, targetOf) {
		if woven := b.weave(group); woven > 0 {
			bytes += woven
		} else {
			others = append(others, group...)
		}
	}
	if len(w.steps) == 0 {
		return nil, others
	}
	w.low, w.high = w.steps[0].dst, w.steps[len(w.steps)-1].end()
	w.threads, w.tasks = o.Share(bytes, w.lines())
	return w, others
}

// isHuge reports whether a job is too large for the cache even if it writes in order. Such stores are
// prefetched well, so they pass through the cache for longer than others.
func isHuge(o kernel.Options) bool { return o.Footprint >= 2*machine.Tuning.Stream }

// A stretch is the positions [first, end) of a target.
type stretch struct{ first, end int }

func targetOf(r ir.Region) stretch {
	first, last, _ := r.Target.Span(r.Extents)
	return stretch{int(first), int(last) + 1}
}

// interleaved groups things whose stretches overlap, in the order of the target.
func interleaved[T any](things []T, stretchOf func(T) stretch) (groups [][]T) {
	byStart := func(a, b T) int { return cmp.Compare(stretchOf(a).first, stretchOf(b).first) }
	if !slices.IsSortedFunc(things, byStart) {
		things = slices.SortedFunc(slices.Values(things), byStart)
	}
	for len(things) > 0 {
		count, end := 1, stretchOf(things[0]).end
		for count < len(things) && stretchOf(things[count]).first < end {
			end = max(end, stretchOf(things[count]).end)
			count++
		}
		groups = append(groups, things[:count])
		things = things[count:]
	}
	return groups
}

// weave adds the steps of some interleaved regions, and returns the bytes that they write, or 0 if
// it leaves them to others.
func (b *builder) weave(regions []ir.Region) (bytes int) {
	var strands []strand
	for _, r := range regions {
		more, ok := b.strandsOf(r)
		if !ok {
			return 0
		}
		strands = append(strands, more...)
	}
	if b.prefersBlocks(strands) {
		return 0
	}
	branches, ok := b.sequence(strands, 0, 1)
	if !ok {
		return 0
	}

	steps, calls, ok := b.compile(branches, 0, 0)
	elements := 0
	for k := range strands {
		elements += strands[k].elements(0)
	}
	if !ok || calls > fewCalls+elements/shortestCall {
		return 0
	}
	b.steps = append(b.steps, steps...)
	b.calls += calls
	return elements * b.target.Size
}

// A tile of gathered elements is faster than calls that write fewer than shortestCall elements on
// average, unless they are few.
const (
	shortestCall = 16
	fewCalls     = 32
)

// fewPlaces is how many places in memory the processor follows by itself.
const fewPlaces = 16

// prefersBlocks reports whether the target's order would use the source's cache lines so badly that
// blocks, which follow both sides, are faster.
func (b *builder) prefersBlocks(strands []strand) bool {
	all, transposed := 0, 0
	for k := range strands {
		s := &strands[k]
		all += s.elements(0)
		if s.transposes(b.target.Size) {
			transposed += s.elements(0)
		}
	}
	if transposed > all/4 {
		return true
	}

	// For one copy that does not fit the cache, they also come back to a line before it is evicted, and
	// prefetch many runs of the source.
	alone, size := &strands[0], b.target.Size
	if len(strands) > 1 || alone.shape != b.move || b.Footprint < machine.Tuning.Cached {
		return false
	}
	return alone.returns(size) || isHuge(b.Options) && (alone.run(0, size) >= machine.Line || alone.places(0, size) > fewPlaces)
}

// String describes the schedule.
func (w *Weave) String() string {
	longest := 0
	methods := map[string]bool{}
	for _, k := range w.kernels {
		longest = max(longest, k.Bytes())
		methods[k.Method()+" "+cmp.Or(vector.Describe(k.Formula), "shuffle")] = true
	}
	work := "copies"
	if len(w.kernels) > 0 {
		work = fmt.Sprintf("%s; periods of up to %d B", strings.Join(slices.Sorted(maps.Keys(methods)), ", "), longest)
	}
	return fmt.Sprintf("%v weave of %s; %s; %s; %s",
		w.set, english.Plural(w.calls, "piece", ""), work, kernel.Stores(w.stream), english.Plural(w.threads, "thread", ""))
}
