package strided

import (
	"context"
	"errors"
	"fmt"
	"sort"
	"strings"
	"sync"

	"github.com/klauspost/cpuid/v2"

	"github.com/tlc/tlc/internal/kernel"
	"github.com/tlc/tlc/internal/pages"
	"github.com/tlc/tlc/internal/parallel"
)

// Options say what a schedule may use, and what surrounds it.
type Options struct {
	Kernels   kernel.Set
	Threads   int  // the most goroutines to use; 0 means 1
	Footprint int  // bytes the whole job writes, when the nest is one part of it; 0: the nest's own
	Cached    bool // the target is about to be read: no streaming stores
}

var machine = limitsFor(cpuid.CPU.Cache.L2, cpuid.CPU.Cache.L3)

// limitsFor derives the limits from the sizes of the caches, which are negative if unknown.
func limitsFor(l2, l3 int) limits {
	l2, l3 = min(max(l2, 256<<10), 1<<20), min(max(l3, 8<<20), 32<<20)
	return limits{
		block: l2 / 16, smallBlock: 16 << 10, dstRun: 256, srcRun: 2048,
		row: 8 << 10, strip: 2 << 10, chain: 8 << 10, band: 256, window: 16 << 10,
		prefetch: l2, stream: l3 / 4, thread: 512 << 10, task: 8 << 20,
	}
}

// A Copy is a scheduled copy.
type Copy struct {
	set     kernel.Set
	stream  bool
	threads int
	dst     span
	srcs    []span // what is read of each source
	jobs    []job
	ends    []int // the number of tasks up to and including each job
}

// A job is work in numbered units that can be done in any order.
type job interface {
	fmt.Stringer
	work() (units, bytes int)
	do(w *worker, dst []byte, srcs [][]byte, first, end int)
}

// Schedule chooses how to copy a nest.
func Schedule(n Nest, o Options) *Copy { return ScheduleAll([]Nest{n}, o) }

// ScheduleAll chooses how to copy nests to disjoint parts of one target.
func ScheduleAll(nests []Nest, o Options) *Copy { return schedule(nests, o, &machine) }

func schedule(nests []Nest, o Options, lim *limits) *Copy {
	c := &Copy{set: o.Kernels}
	boxes, total := make([]box, 0, len(nests)), 0
	for _, n := range nests {
		if n.empty() {
			continue
		}
		b := n.normalise()
		boxes, total = append(boxes, b), total+b.bytes()
		for len(c.srcs) <= b.source {
			c.srcs = append(c.srcs, span{})
		}
		dst, src := b.spans()
		c.dst, c.srcs[b.source] = c.dst.union(dst), c.srcs[b.source].union(src)
	}
	footprint := max(total, o.Footprint)
	c.stream = !o.Cached && o.Kernels.Streams() && footprint >= lim.stream
	c.threads = max(1, min(o.Threads, total/lim.thread))
	if m := newMosaic(boxes, c.set, c.stream, lim); m != nil {
		c.jobs = []job{m}
	} else {
		for _, b := range boxes {
			c.jobs = append(c.jobs, newPart(b, c.set, footprint, c.stream, lim))
		}
	}

	tasks := 0
	for _, j := range c.jobs {
		units, bytes := j.work()
		n := ceilDiv(2*bytes, lim.task)
		if c.threads > 1 {
			n = max(n, ceilDiv(tasksPerThread*c.threads, total/bytes))
		}
		tasks += min(n, units)
		c.ends = append(c.ends, tasks)
	}
	return c
}

const tasksPerThread = 8

func (s span) union(t span) span { return span{min(s.low, t.low), max(s.high, t.high)} }

var errDoesNotFit = errors.New("a loop nest does not fit its buffers")

// Run copies to dst from the sources, which must not overlap it. Several goroutines may call it at
// once. It allocates nothing and starts no goroutine if the schedule has one thread.
func (c *Copy) Run(ctx context.Context, dst []byte, srcs ...[]byte) error {
	if !c.dst.within(len(dst)) || len(srcs) < len(c.srcs) {
		return errDoesNotFit
	}
	for k, read := range c.srcs {
		if !read.within(len(srcs[k])) {
			return errDoesNotFit
		}
	}
	if len(c.jobs) == 0 {
		return nil
	}
	tasks := c.ends[len(c.ends)-1]
	if c.threads == 1 {
		return parallel.Serial(ctx, tasks, func(_, task int) error { return c.runTask(task, dst, srcs) })
	}
	shared := append([][]byte(nil), srcs...) // so that srcs can stay on the caller's stack
	return parallel.Do(ctx, c.threads, tasks, func(_, task int) error { return c.runTask(task, dst, shared) })
}

func (c *Copy) runTask(task int, dst []byte, srcs [][]byte) error {
	k := sort.SearchInts(c.ends, task+1)
	tasks := c.ends[k]
	if k > 0 {
		task, tasks = task-c.ends[k-1], tasks-c.ends[k-1]
	}
	units, _ := c.jobs[k].work()
	w := workers.Get().(*worker)
	w.srcs = append(w.srcs, srcs...)
	c.jobs[k].do(w, dst, w.srcs, taskStart(task, tasks, units), taskStart(task+1, tasks, units))
	if c.stream {
		c.set.Fence()
	}
	clear(w.srcs)
	w.srcs, w.block.Dst, w.block.Src = w.srcs[:0], nil, nil
	workers.Put(w)
	return nil
}

// taskStart returns the first unit of a task. Tasks shrink steadily: long ones keep prefetching
// busy, and short ones at the end let the threads finish together.
func taskStart(task, tasks, units int) int {
	left := float64(tasks-task) / float64(tasks)
	return units - (tasks - task) - int(float64(units-tasks)*left*left)
}

// A worker is the scratch memory of one task.
type worker struct {
	block         kernel.Block
	cursor        cursor
	srcs          [][]byte
	stage, canvas scratch
	layers        []cursor
	tails         kernel.Tails
}

var workers = sync.Pool{New: func() any { return new(worker) }}

// A scratch is a buffer that grows.
type scratch []byte

// of returns n bytes that start on a line, with a margin on each side that kernels may read.
func (s *scratch) of(n int) []byte {
	if len(*s) < n+2*kernel.Line {
		*s = pages.Alloc(n + 2*kernel.Line)
	}
	return (*s)[kernel.Line:][:n]
}

func stores(staged, stream bool) string {
	kind := "cached stores"
	if stream {
		kind = "streaming stores"
	}
	if staged {
		return "staged, " + kind
	}
	return kind
}

// String describes the schedule, with a line for each nest.
func (c *Copy) String() string {
	lines := make([]string, len(c.jobs))
	for k, j := range c.jobs {
		lines[k] = fmt.Sprintf("%v; threads %d", j, c.threads)
	}
	return strings.Join(lines, "\n")
}

func (p *part) work() (units, bytes int) { return p.blocks, p.bytes }

func (p *part) do(w *worker, dst []byte, srcs [][]byte, first, end int) {
	p.move(w, dst, srcs[p.source], 0, 0, first, end)
}

func (p *part) String() string {
	stores := "cached"
	if p.stream {
		stores = "streaming"
	}
	if p.needsStage() || p.stream && !p.mover.CanStream(p.aligned) {
		stores = "staged " + stores
	}
	var loops []string
	for _, a := range p.loops {
		if a.Extent > 1 {
			loops = append([]string{fmt.Sprint(a.Extent)}, loops...)
		}
	}
	if loops == nil {
		loops = []string{"1"}
	}
	return fmt.Sprintf("%v %s of %d-byte elements; %s blocks in source order, each %d rows of %d; %s stores",
		p.set, p.mover.Name, p.size, strings.Join(loops, "×"), p.rows.inner*p.rows.usual, p.cols.inner*p.cols.usual, stores)
}
