package tiled

import (
	"slices"

	"github.com/tlc/tlc/exec/internal/loop"
	"github.com/tlc/tlc/exec/internal/machine"
	"github.com/tlc/tlc/ir"
)

// A node is one step in computing a tile. It has one of constant, alias and fill.
type node struct {
	id     int
	name   string // for the schedule; empty for bookkeeping
	args   []*node
	loops  axisSet // it is repeated only when one of these counters changes
	demand *demand
	// isFixed says that it is the same for every tile of every run, so a frame computes it only once.
	isFixed bool

	// One of these is set if it is what fill does.
	gather   *gather
	arranged *value

	// If fill computes a formula, or the node is a constant.
	formula  *loop.Formula
	operands []value // the values of args
	fused    int     // the operations in it

	constant []byte
	alias    func(*frame) []byte // finds the result in a buffer
	fill     func(f *frame, dst []byte)
	bytes    int // what fill writes
	slot     int // where in the frame's memory
}

// A sink takes the finished tiles.
type sink struct {
	name string
	// take is given each tile and its position in the target. If it is nil, the last step writes there itself.
	take   func(f *frame, tile []byte, at int64)
	flush  func(*frame) // ends a task; may be nil
	grain  int          // if not 0, a task should have about so many tiles, or more
	retile func(*tiler) // changes the choice of tiles to suit the sink; may be nil
}

// link returns the sweep that hands each tile of v to a sink.
func (c *compiler) link(v value, target ir.Affine, to sink) *Sweep {
	s := &Sweep{grid: c.grid, nodes: c.nodes, result: v.node, position: c.affine(target).drift(), sink: to}
	s.result.isFixed = false // It may be written in place, and its slot is not kept.
	s.order(c.loops)
	s.allocate(c.loops)
	tiles := product(c.counts)
	s.workers, s.tasks = c.Share(tiles*product(c.tile)*v.size, tiles)
	if to.grain > 0 {
		s.tasks = min(s.tasks, max(tiles/to.grain, s.workers))
	}
	s.size = v.size
	return s
}

// order finds the steps that the result needs. It puts first those that tell where the others read.
func (s *Sweep) order(loops axisSet) {
	needed, early := make([]bool, len(s.nodes)), make([]bool, len(s.nodes))
	needed[s.result.id] = true
	for _, n := range slices.Backward(s.nodes) {
		if !needed[n.id] || n.constant != nil {
			continue
		}
		// An early step comes before the sink, which can only prefetch for the tile after, and only
		// if that needs no other step.
		announced := n.demand != nil && n.loops.last() == loops.last()
		if announced && !early[n.id] {
			s.demands = append(s.demands, n.demand)
		} else if announced && n.demand.starts.loops == 0 {
			s.demands = append(s.demands, n.demand.oneLater(loops.last()))
		}
		for _, arg := range n.args {
			needed[arg.id] = true
			early[arg.id] = early[arg.id] || early[n.id] || announced
		}
		if early[n.id] {
			s.early = append(s.early, n)
		} else {
			s.late = append(s.late, n)
		}
	}
	slices.Reverse(s.early)
	slices.Reverse(s.late)
	s.steps = slices.Concat(s.early, s.late)
}

// allocate gives each step its memory, with a line to spare at both ends of the whole. A slot is free
// again after its last use, unless a later tile may use it without repeating the step.
func (s *Sweep) allocate(loops axisSet) {
	lastUse, kept := make([]*node, len(s.nodes)), make([]bool, len(s.nodes))
	kept[s.result.id] = len(s.early) > 0 || s.result.loops != loops // It outlasts the next tile's early steps.
	for _, n := range s.steps {
		for _, arg := range n.args {
			lastUse[arg.id] = n
			kept[arg.id] = kept[arg.id] || arg.loops != n.loops || arg.isFixed != n.isFixed
		}
	}
	free := map[int][]int{}
	s.memory = machine.Line
	for _, n := range s.steps {
		if slots := free[n.bytes]; len(slots) > 0 && !kept[n.id] {
			n.slot = slots[len(slots)-1]
			free[n.bytes] = slots[:len(slots)-1]
		} else {
			n.slot = s.memory
			s.memory += (n.bytes + machine.Line - 1) &^ (machine.Line - 1)
		}
		for _, arg := range n.args {
			if lastUse[arg.id] == n && !kept[arg.id] {
				free[arg.bytes] = append(free[arg.bytes], arg.slot)
				lastUse[arg.id] = nil
			}
		}
	}
	s.memory += machine.Line
}
