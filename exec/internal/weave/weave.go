// Package weave writes regions in the order of their target, in one pass, however they interleave: an
// image and its padding, planes stacked on the last axis, channels picked by a table, a triangle.
//
// It works in three steps:
//
//  1. Each region becomes strands, in which every address is affine (cut.go). Where an index has tests,
//     divisions or tables, its values are traced (trace.go), and each straight piece is a strand.
//  2. Package frame puts strands under their common loops, which gives a tree in the target's order (tree.go).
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

	"github.com/tlc/tlc/exec/internal/frame"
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
	for _, group := range frame.Interleaved(regions, targetOf) {
		woven := b.weave(group)
		if woven == 0 {
			others = append(others, group...)
		}
		bytes += woven
	}
	if len(w.steps) == 0 {
		return nil, others
	}
	w.low = w.steps[0].dst
	w.high = w.steps[len(w.steps)-1].end()
	w.threads, w.tasks = o.Share(bytes, w.lines())
	return w, others
}

// isHuge reports whether a job is too large for the cache even if it writes in order. Such stores are
// prefetched well, so they pass through the cache for longer than others.
func isHuge(o kernel.Options) bool { return o.Footprint >= 2*machine.Tuning.Stream }

func targetOf(r ir.Region) frame.Stretch {
	first, last, _ := r.Target.Span(r.Extents)
	return frame.Stretch{First: first, End: last + 1}
}

// bytes returns the size of some elements of the target.
func (b *builder) bytes(elements int64) int { return int(elements) * b.target.Size }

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
	if b.suitsOthers(strands) {
		return 0
	}
	branches, ok := b.sequence(strands, 1)
	if !ok {
		return 0
	}

	elements := int64(0)
	for _, s := range strands {
		elements += frame.Elements(s.Axes)
	}
	calls := callsOf(branches)
	if calls > fewCalls+int(elements/shortestCall) {
		return 0
	}
	steps, ok := b.compile(branches, 0)
	if !ok {
		return 0
	}
	b.steps = append(b.steps, steps...)
	b.calls += calls
	return b.bytes(elements)
}

// A tile of gathered elements is faster than calls that write fewer than shortestCall elements on
// average, unless they are few.
const (
	shortestCall = 16
	fewCalls     = 32
)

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
