package strided

import (
	"context"
	"errors"
	"fmt"
	"sort"
	"strings"

	"github.com/dustin/go-humanize/english"

	"github.com/tlc/tlc/exec/internal/kernel"
	"github.com/tlc/tlc/internal/sys/parallel"
)

// Options say what a schedule may use, and what surrounds it.
type Options struct {
	Kernels   kernel.Set
	Threads   int  // the most goroutines to use; 0 means 1
	Footprint int  // bytes the whole job writes, when the nest is one part of it; 0: the nest's own
	Cached    bool // the target is about to be read: no streaming stores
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
	do(w *worker, dst []byte, first, end int)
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
	switch {
	case c.stream:
	case footprint < lim.prefetch, footprint < lim.stream && c.set.Streams():
		lim = lim.inCache()
	default:
		lim = lim.cached()
	}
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
	if !c.fits(dst, srcs) {
		return errDoesNotFit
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

// Move is Run on the calling goroutine, for small copies in an inner loop. It panics on a fault,
// and if the nests do not fit.
func (c *Copy) Move(dst []byte, srcs ...[]byte) {
	if !c.fits(dst, srcs) {
		panic(errDoesNotFit)
	}
	for _, j := range c.jobs {
		units, _ := j.work()
		c.runUnits(j, 0, units, dst, srcs)
	}
}

func (c *Copy) fits(dst []byte, srcs [][]byte) bool {
	for k, read := range c.srcs {
		if k >= len(srcs) || !read.within(len(srcs[k])) {
			return false
		}
	}
	return c.dst.within(len(dst))
}

func (c *Copy) runTask(task int, dst []byte, srcs [][]byte) error {
	k := sort.SearchInts(c.ends, task+1)
	tasks := c.ends[k]
	if k > 0 {
		task, tasks = task-c.ends[k-1], tasks-c.ends[k-1]
	}
	units, _ := c.jobs[k].work()
	c.runUnits(c.jobs[k], taskStart(task, tasks, units), taskStart(task+1, tasks, units), dst, srcs)
	return nil
}

func (c *Copy) runUnits(j job, first, end int, dst []byte, srcs [][]byte) {
	w := workers.Get().(*worker)
	w.srcs = append(w.srcs, srcs...)
	j.do(w, dst, first, end)
	if c.stream {
		c.set.Fence()
	}
	w.release()
}

// taskStart returns the first unit of a task. Tasks shrink steadily: long ones keep prefetching
// busy, and short ones at the end let the threads finish together.
func taskStart(task, tasks, units int) int {
	left := float64(tasks-task) / float64(tasks)
	return units - (tasks - task) - int(float64(units-tasks)*left*left)
}

// String describes the schedule, with a line for each nest.
func (c *Copy) String() string {
	lines := make([]string, len(c.jobs))
	for k, j := range c.jobs {
		lines[k] = fmt.Sprintf("%v; %s", j, english.Plural(c.threads, "thread", ""))
	}
	return strings.Join(lines, "\n")
}
