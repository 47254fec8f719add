package tiled

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"unsafe"

	"github.com/dustin/go-humanize/english"

	"github.com/tlc/tlc/exec/internal/kernel"
	"github.com/tlc/tlc/exec/internal/vector"
	"github.com/tlc/tlc/internal/sys/pages"
	"github.com/tlc/tlc/internal/sys/parallel"
)

// A Sweep visits every tile of a grid.
type Sweep struct {
	grid
	sink
	nodes       []*node
	steps       []*node // the nodes that the result needs, but for constants: the early, then the late
	early, late []*node // the early steps say where the late ones read
	demands     []*demand
	result      *node
	position    drift

	size                   int // of an element of the result
	memory, workers, tasks int
	frames                 sync.Pool
}

// A frame is one worker's state.
type frame struct {
	data     [][]byte         // by node
	shuffles []*vector.Kernel // by node
	counters []int64
	warm     bool // every node holds its value for the counters
	used     bool // the fixed nodes hold theirs, from this run or an earlier one

	inputs  [][]byte
	dst     []byte
	invalid *InvalidIndex

	storing   kernel.Block
	tails     kernel.Tails
	streams   []unsafe.Pointer
	addresses []int
}

// integers returns the lanes of a dense value.
func (f *frame) integers(v value) []int64 { return vector.Elements[int64](f.data[v.id]) }

// newFrame returns a frame for one run. It copies the list of inputs, so that the caller's can stay on the stack.
func (s *Sweep) newFrame(dst []byte, inputs [][]byte) *frame {
	f, pooled := s.frames.Get().(*frame)
	if !pooled {
		f = s.allocateFrame()
	}
	f.dst = dst
	f.inputs = append(f.inputs, inputs...)
	return f
}

func (s *Sweep) allocateFrame() *frame {
	f := &frame{
		data:      private[[]byte](len(s.nodes)),
		shuffles:  make([]*vector.Kernel, len(s.nodes)),
		counters:  private[int64](len(s.counts)),
		streams:   private[unsafe.Pointer](0),
		addresses: private[int](0),
	}
	for _, n := range s.nodes {
		f.data[n.id] = n.constant
	}
	memory := pages.Alloc(s.memory)
	for _, n := range s.steps {
		f.data[n.id] = memory[n.slot:][:n.bytes:n.bytes]
	}
	return f
}

// private returns a slice that is large enough to share no cache line with another worker's.
func private[T any](n int) []T { return make([]T, n, (n/16+1)*16) }

// release keeps f for another run, but none of the caller's memory.
func (s *Sweep) release(f *frame) {
	for _, n := range s.steps {
		if n.alias != nil || n == s.result && s.take == nil {
			f.data[n.id] = nil
		}
	}
	clear(f.inputs)
	clear(f.tails)
	clear(f.shuffles)
	clear(f.streams[:cap(f.streams)])
	f.inputs = f.inputs[:0]
	f.dst = nil
	f.invalid = nil
	f.warm = false
	f.storing = kernel.Block{}
	s.frames.Put(f)
}

// Run visits the tiles, and returns the first invalid element that a check noted.
func (s *Sweep) Run(ctx context.Context, dst []byte, inputs [][]byte) (first *InvalidIndex, err error) {
	if s.workers == 1 {
		f := s.newFrame(dst, inputs)
		err = parallel.Serial(ctx, s.tasks, func(_, task int) error { return s.visit(f, task) })
		first = f.invalid
		s.release(f)
		return first, err
	}

	frames := make([]*frame, s.workers)
	for i := range frames {
		frames[i] = s.newFrame(dst, inputs)
	}
	err = parallel.Do(ctx, s.workers, s.tasks, func(worker, task int) error { return s.visit(frames[worker], task) })
	for _, f := range frames {
		first = Earlier(first, f.invalid)
		s.release(f)
	}
	return first, err
}

// visit computes the tiles of a task. The sink takes each only after the early steps of the next,
// when it can know what to prefetch.
func (s *Sweep) visit(f *frame, task int) error {
	tiles := product(s.counts)
	first, end := kernel.TaskStart(task, s.tasks, tiles), kernel.TaskStart(task+1, s.tasks, tiles)
	changed := s.seek(f, int64(first))
	f.run(s.early, changed)
	for tile := first; tile < end; tile++ {
		at := s.position.at(f)
		if s.take == nil {
			f.data[s.result.id] = f.dst[int(at)*s.size:][:s.result.bytes]
		}
		f.run(s.late, changed)
		f.warm, f.used = true, true
		result := f.data[s.result.id]
		if tile+1 < end {
			changed = s.advance(f)
			f.run(s.early, changed)
		}
		if s.take != nil {
			s.take(f, result, at)
		}
	}
	if s.flush != nil {
		s.flush(f)
	}
	return nil
}

func (f *frame) run(steps []*node, changed axisSet) {
	for _, n := range steps {
		switch {
		case f.warm && n.loops&changed == 0, f.used && n.isFixed:
		case n.alias != nil:
			f.data[n.id] = n.alias(f)
		default:
			n.fill(f, f.data[n.id])
		}
	}
}

// seek sets the counters to a tile, and returns those that changed.
func (s *Sweep) seek(f *frame, tile int64) (changed axisSet) {
	for k, count := range slices.Backward(s.counts) {
		if f.counters[k] != tile%count {
			f.counters[k] = tile % count
			changed |= axis(k)
		}
		tile /= count
	}
	return changed
}

// advance moves the counters to the next tile, and returns those that changed.
func (s *Sweep) advance(f *frame) (changed axisSet) {
	for k := len(s.counts) - 1; k >= 0; k-- {
		changed |= axis(k)
		f.counters[k]++
		if f.counters[k] < s.counts[k] {
			break
		}
		f.counters[k] = 0
	}
	return changed
}

// String names the steps that are repeated from tile to tile.
func (s *Sweep) String() string {
	const mostNames = 12
	var names []string
	for _, n := range s.steps {
		if name := n.describe(); name != "" && (n.loops != 0 || product(s.counts) == 1) {
			names = append(names, name)
		}
	}
	if len(names) > mostNames {
		names = append(names[:mostNames], fmt.Sprintf("%d more steps", len(names)-mostNames))
	}
	return fmt.Sprintf("%v tiles of %v; %s; %s", s.counts, s.tile, strings.Join(append(names, s.name), ", "), english.Plural(s.workers, "thread", ""))
}
