package engine

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/tlc/tlc/internal/pages"
	"github.com/tlc/tlc/internal/parallel"
	"github.com/tlc/tlc/internal/vector"
)

// A node is one step in computing a tile. It has one of constant, alias and fill.
type node struct {
	id    int
	name  string // for the schedule; empty for bookkeeping
	args  []*node
	loops axisSet // it is repeated only when one of these counters changes

	constant []byte
	alias    func(*frame) []byte // finds the result in a buffer
	fill     func(f *frame, dst []byte)
	bytes    int     // what fill writes
	inPlace  []*node // the arguments that fill may overwrite
	slot     int     // where in the frame's memory
}

// A sweep visits every tile of a grid.
type sweep struct {
	grid
	nodes   []*node
	steps   []*node // the nodes that are needed, but for constants
	memory  int
	perTask int
	workers int
	frames  sync.Pool
}

// A frame is one worker's state.
type frame struct {
	data     [][]byte // by node
	counters []int64
	warm     bool // every node holds its value for the counters
	inputs   [][]byte
	dst      []byte
	invalid  *InvalidIndex
	err      error
}

func (f *frame) integers(v value) []int64 { return vector.Elements[int64](f.data[v.id]) }

func (f *frame) fail(err error) {
	if err != nil {
		f.err = err
	}
}

// link returns the sweep that hands each tile of v to a last step.
func (c *compiler) link(v value, name string, finish func(*frame, []byte)) *sweep {
	last, size := c.add(&node{name: name, args: []*node{v.node}, loops: c.loops, fill: finish}), v.size
	s := &sweep{grid: c.grid, nodes: c.nodes}
	// A node's memory is free after its last use, unless a later tile may use it without repeating it.
	lastUse, kept := make([]*node, len(c.nodes)), make([]bool, len(c.nodes))
	lastUse[last.id] = last
	for _, n := range slices.Backward(c.nodes) {
		if lastUse[n.id] == nil || n.constant != nil {
			continue
		}
		s.steps = append(s.steps, n)
		for _, arg := range n.args {
			if lastUse[arg.id] == nil {
				lastUse[arg.id] = n
			}
			kept[arg.id] = kept[arg.id] || arg.loops != n.loops
		}
	}
	slices.Reverse(s.steps)

	free := map[int][]int{}
	release := func(n *node, args []*node) {
		for _, arg := range args {
			if lastUse[arg.id] == n && !kept[arg.id] {
				free[arg.bytes], lastUse[arg.id] = append(free[arg.bytes], arg.slot), nil
			}
		}
	}
	for _, n := range s.steps {
		release(n, n.inPlace)
		if slots := free[n.bytes]; len(slots) > 0 && !kept[n.id] {
			n.slot, free[n.bytes] = slots[len(slots)-1], slots[:len(slots)-1]
		} else {
			n.slot = s.memory
			s.memory += (n.bytes + lineBytes - 1) &^ (lineBytes - 1)
		}
		release(n, n.args)
	}

	s.perTask = max(tuning.task/(product(c.tile)*size), 1)
	s.workers = max(min(c.Threads, s.tasks()/2), 1)
	return s
}

func (s *sweep) tasks() int { return (product(s.counts) + s.perTask - 1) / s.perTask }

func (s *sweep) newFrame() *frame {
	if f, ok := s.frames.Get().(*frame); ok {
		return f
	}
	f := &frame{data: make([][]byte, len(s.nodes)), counters: make([]int64, len(s.counts))}
	for _, n := range s.nodes {
		f.data[n.id] = n.constant
	}
	memory := pages.Alloc(s.memory)
	for _, n := range s.steps {
		f.data[n.id] = memory[n.slot:][:n.bytes:n.bytes]
	}
	return f
}

// release keeps f for another run, but none of the caller's memory.
func (s *sweep) release(f *frame) {
	for _, n := range s.steps {
		if n.alias != nil {
			f.data[n.id] = nil
		}
	}
	*f = frame{data: f.data, counters: f.counters}
	s.frames.Put(f)
}

// run visits the tiles, and returns the first invalid element that a check noted.
func (s *sweep) run(ctx context.Context, dst []byte, inputs [][]byte) (*InvalidIndex, error) {
	frames := make([]*frame, s.workers)
	for i := range frames {
		frames[i] = s.newFrame()
		frames[i].dst, frames[i].inputs = dst, inputs
	}
	err := parallel.Do(ctx, s.workers, s.tasks(), func(worker, task int) error {
		return s.runTask(frames[worker], task)
	})
	var first *InvalidIndex
	for _, f := range frames {
		first = earlier(first, f.invalid)
		s.release(f)
	}
	return first, err
}

func (s *sweep) runTask(f *frame, task int) error {
	first := task * s.perTask
	changed := s.seek(f, int64(first))
	for range min(s.perTask, product(s.counts)-first) - 1 {
		s.runTile(f, changed)
		changed = s.advance(f)
	}
	s.runTile(f, changed)
	return f.err
}

func (s *sweep) runTile(f *frame, changed axisSet) {
	for _, n := range s.steps {
		switch {
		case f.warm && n.loops&changed == 0:
		case n.alias != nil:
			f.data[n.id] = n.alias(f)
		default:
			n.fill(f, f.data[n.id])
		}
	}
	f.warm = true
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
	for k, count := range slices.Backward(s.counts) {
		changed |= axis(k)
		if f.counters[k]++; f.counters[k] < count {
			break
		}
		f.counters[k] = 0
	}
	return changed
}

func (s *sweep) String() string {
	const mostNames = 12
	var names []string
	for _, n := range s.steps {
		if n.name != "" && (n.loops != 0 || product(s.counts) == 1) {
			names = append(names, n.name)
		}
	}
	if len(names) > mostNames {
		names = append(names[:mostNames], fmt.Sprintf("and %d more steps", len(names)-mostNames))
	}
	return fmt.Sprintf("%v tiles of %v, %d at a time: %s", s.counts, s.tile, s.workers, strings.Join(names, ", "))
}
