package engine

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/tlc/tlc/exec/internal/kernel"
	"github.com/tlc/tlc/exec/internal/vector"
	"github.com/tlc/tlc/internal/sys/pages"
	"github.com/tlc/tlc/internal/sys/parallel"
)

// A sweep visits every tile of a grid.
type sweep struct {
	grid
	sink
	nodes       []*node
	steps       []*node // the nodes that the result needs, but for constants: the early, then the late
	early, late []*node // the early steps say where the late ones read
	demands     []*demand
	result      *node
	position    drift

	memory, perTask, workers int
	frames                   sync.Pool
}

// A frame is one worker's state.
type frame struct {
	data     [][]byte        // by node
	shuffles []*kernel.Mover // by node
	counters []int64
	warm     bool // every node holds its value for the counters

	inputs  [][]byte
	dst     []byte
	invalid *InvalidIndex

	loading, storing kernel.Block
	tails            kernel.Tails
	operands, held   [][]byte
	addresses        []int
}

// integers returns the lanes of a dense value. A splat has one.
func (f *frame) integers(v value) []int64 {
	lanes := vector.Elements[int64](f.data[v.id])
	if v.axes == 0 {
		return lanes[:1]
	}
	return lanes
}

func (s *sweep) newFrame() *frame {
	if f, ok := s.frames.Get().(*frame); ok {
		return f
	}
	f := &frame{
		data: private[[]byte](len(s.nodes)), shuffles: make([]*kernel.Mover, len(s.nodes)), counters: private[int64](len(s.counts)),
		operands: private[[]byte](0), held: private[[]byte](0), addresses: private[int](0),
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
func (s *sweep) release(f *frame) {
	for _, n := range s.steps {
		if n.alias != nil {
			f.data[n.id] = nil
		}
	}
	clear(f.inputs)
	clear(f.tails)
	clear(f.held)
	clear(f.operands[:cap(f.operands)])
	*f = frame{inputs: f.inputs[:0], tails: f.tails, operands: f.operands, held: f.held, data: f.data, shuffles: f.shuffles, counters: f.counters, addresses: f.addresses}
	s.frames.Put(f)
}

// run visits the tiles, and returns the first invalid element that a check noted.
func (s *sweep) run(ctx context.Context, dst []byte, inputs [][]byte) (*InvalidIndex, error) {
	frames := make([]*frame, s.workers)
	for i := range frames {
		frames[i] = s.newFrame()
		frames[i].dst, frames[i].inputs = dst, append(frames[i].inputs, inputs...) // so that inputs can stay on the stack
	}
	tiles := product(s.counts)
	err := parallel.Do(ctx, s.workers, (tiles+s.perTask-1)/s.perTask, func(worker, task int) error {
		s.visit(frames[worker], task*s.perTask, min((task+1)*s.perTask, tiles))
		return nil
	})
	var first *InvalidIndex
	for _, f := range frames {
		first = earlier(first, f.invalid)
		s.release(f)
	}
	return first, err
}

// visit computes the tiles [first, end). The sink takes each only after the early steps of the next,
// when it can know what to prefetch.
func (s *sweep) visit(f *frame, first, end int) {
	changed := s.seek(f, int64(first))
	f.run(s.early, changed)
	for tile := first; tile < end; tile++ {
		f.run(s.late, changed)
		f.warm = true
		result, at := f.data[s.result.id], s.position.at(f)
		if tile+1 < end {
			changed = s.advance(f)
			f.run(s.early, changed)
		}
		s.take(f, result, at)
	}
	if s.flush != nil {
		s.flush(f)
	}
}

func (f *frame) run(steps []*node, changed axisSet) {
	for _, n := range steps {
		switch {
		case f.warm && n.loops&changed == 0:
		case n.alias != nil:
			f.data[n.id] = n.alias(f)
		default:
			n.fill(f, f.data[n.id])
		}
	}
}

// seek sets the counters to a tile, and returns those that changed.
func (s *sweep) seek(f *frame, tile int64) (changed axisSet) {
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
func (s *sweep) advance(f *frame) (changed axisSet) {
	for k := len(s.counts) - 1; k >= 0; k-- {
		changed |= axis(k)
		if f.counters[k]++; f.counters[k] < s.counts[k] {
			break
		}
		f.counters[k] = 0
	}
	return changed
}

// String names the steps that are repeated from tile to tile.
func (s *sweep) String() string {
	const mostNames = 12
	var names []string
	for _, n := range s.steps {
		if n.name != "" && (n.loops != 0 || product(s.counts) == 1) {
			names = append(names, n.name)
		}
	}
	if len(names) > mostNames {
		names = append(names[:mostNames], fmt.Sprintf("%d more steps", len(names)-mostNames))
	}
	return fmt.Sprintf("%v tiles of %v; %s; threads %d", s.counts, s.tile, strings.Join(append(names, s.name), ", "), s.workers)
}
