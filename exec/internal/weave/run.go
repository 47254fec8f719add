package weave

import (
	"context"
	"sync"
	"unsafe"

	"github.com/tlc/tlc/exec/internal/ints"
	"github.com/tlc/tlc/exec/internal/kernel"
	"github.com/tlc/tlc/exec/internal/machine"
	"github.com/tlc/tlc/internal/sys/pages"
	"github.com/tlc/tlc/internal/sys/parallel"
)

// Run writes the regions into dst. inputs is indexed by Buffer.Input. It allocates nothing and starts
// no goroutine if the schedule has one thread.
func (w *Weave) Run(ctx context.Context, dst []byte, inputs [][]byte) error {
	if w.threads == 1 {
		return parallel.Serial(ctx, w.tasks, func(_, task int) error { return w.runTask(task, dst, inputs) })
	}
	shared := append([][]byte(nil), inputs...) // so that inputs can stay on the caller's stack
	return parallel.Do(ctx, w.threads, w.tasks, func(_, task int) error { return w.runTask(task, dst, shared) })
}

// lines returns the length of the target in cache lines. A task has some of them.
func (w *Weave) lines() int { return ints.CeilDiv(w.high-w.low, machine.Line) }

// A walker writes the periods that start in one stretch of the target.
type walker struct {
	*Weave
	dst        []byte
	first, end int // the stretch, in bytes
	bases      []unsafe.Pointer
	pointers   []unsafe.Pointer // of the current kernel's streams
	index      [maxDepth]int    // of the loops around it

	// What is to be streamed waits in the canvas, and belongs at canvasAt.
	canvas   []byte
	canvasAt int
}

// maxDepth bounds the branches around a strand: each but the last turns at least twice.
const maxDepth = 64

var walkers = sync.Pool{New: func() any { return new(walker) }}

func (w *Weave) runTask(task int, dst []byte, inputs [][]byte) error {
	k := walkers.Get().(*walker)
	k.Weave = w
	k.dst = dst[:w.high:len(dst)]
	k.first, k.end = w.low, w.high
	if w.tasks > 1 {
		k.first = w.low + machine.Line*kernel.TaskStart(task, w.tasks, w.lines())
		k.end = w.low + machine.Line*kernel.TaskStart(task+1, w.tasks, w.lines())
	}
	for _, s := range w.sources {
		k.bases = append(k.bases, unsafe.Pointer(unsafe.SliceData(s.Bytes(inputs))))
	}

	k.walk(w.steps, 0, 0)
	if w.stream {
		k.flush(len(k.canvas))
		w.set.Fence()
	}

	// The pool must not keep the caller's buffers alive.
	clear(k.bases)
	clear(k.pointers)
	k.Weave = nil
	k.dst = nil
	k.bases = k.bases[:0]
	walkers.Put(k)
	return nil
}

// walk does the steps of a period that starts at origin, under depth loops.
func (k *walker) walk(steps []step, depth, origin int) {
	for n := range steps {
		s := &steps[n]
		start := origin + s.dst
		first, end := 0, s.count
		if start < k.first || origin+s.end() > k.end {
			first, end = k.turns(s, start)
		}
		switch {
		case first >= end:
		case s.isRun():
			run := unsafe.Slice((*byte)(k.locate(&s.streams[0])), end*s.period)
			copy(k.dst[start+first*s.period:], run[first*s.period:])
		case s.kernel != nil:
			k.index[depth] = first
			k.call(s, start+first*s.period, end-first)
		default:
			for turn := first; turn < end; turn++ {
				k.index[depth] = turn
				k.walk(s.body, depth+1, start+turn*s.period)
			}
		}
	}
}

// turns returns the periods of a step that the walker has a part in. A period without a body is whole in
// the task that it starts in.
func (k *walker) turns(s *step, start int) (first, end int) {
	before := max(k.first-start, 0)
	first = before / s.period
	if s.body == nil {
		first = ints.CeilDiv(before, s.period)
	}
	return first, min(ints.CeilDiv(max(k.end-start, 0), s.period), s.count)
}

// locate returns where a stream is at the walker's index.
func (k *walker) locate(from *stream) unsafe.Pointer {
	offset := from.offset
	for depth, stride := range from.strides {
		offset += stride * k.index[depth]
	}
	return unsafe.Add(k.bases[from.source], offset)
}

// call writes some periods of a kernel, from a byte of the target on.
func (k *walker) call(s *step, at, periods int) {
	if len(k.pointers) < len(s.streams) {
		k.pointers = make([]unsafe.Pointer, len(s.streams))
	}
	for n := range s.streams {
		k.pointers[n] = k.locate(&s.streams[n])
	}

	dst, streams := unsafe.Pointer(&k.dst[at]), k.pointers[:len(s.streams)]
	switch {
	case k.inCache:
		s.kernel.Run(dst, streams, periods)
	case !k.stream:
		s.kernel.Fetch(dst, streams, periods)
	case !isWorthStreaming(dst, periods*s.period) || !s.kernel.Stream(dst, streams, periods):
		k.paint(s, at, periods, streams)
	}
}

// isWorthStreaming reports whether a stretch has no partial lines at its ends, or so many whole ones
// that those do not matter.
func isWorthStreaming(dst unsafe.Pointer, bytes int) bool {
	return (uintptr(dst)|uintptr(bytes))%machine.Line == 0 || bytes >= machine.Tuning.Period
}

// paint writes periods that cannot be streamed directly. They collect in the canvas, which leaves in
// whole lines.
func (k *walker) paint(s *step, at, periods int, streams []unsafe.Pointer) {
	if room := 2*machine.Tuning.Canvas + machine.Tuning.Period + shortPeriod; cap(k.canvas) < room {
		k.canvas = pages.Alloc(room)[:0]
	}
	if k.canvasAt+len(k.canvas) != at {
		k.flush(len(k.canvas))
		k.canvasAt = at
	}
	for {
		filled := len(k.canvas)
		count := min(periods, ints.CeilDiv(machine.Tuning.Canvas, s.period))
		k.canvas = k.canvas[:filled+count*s.period]
		s.kernel.Fetch(unsafe.Pointer(&k.canvas[filled]), streams, count)
		if len(k.canvas) >= machine.Tuning.Canvas {
			end := uintptr(unsafe.Pointer(&k.dst[k.canvasAt])) + uintptr(len(k.canvas))
			k.flush(max(len(k.canvas)-int(end%machine.Line), 0))
		}
		periods -= count
		if periods == 0 {
			return
		}
		s.kernel.Skip(streams, count)
	}
}

// flush streams the first bytes of the canvas to the target.
func (k *walker) flush(bytes int) {
	if bytes > 0 {
		k.set.Stream(k.dst[k.canvasAt:], k.canvas[:bytes])
		k.canvasAt += bytes
		k.canvas = k.canvas[:copy(k.canvas, k.canvas[bytes:])]
	}
}
