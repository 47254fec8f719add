package weave

import (
	"slices"

	"github.com/tlc/tlc/exec/internal/ints"
	"github.com/tlc/tlc/exec/internal/loop"
	"github.com/tlc/tlc/exec/internal/machine"
	"github.com/tlc/tlc/ir"
)

// A strand is a loop nest in which the target and every read are affine. The slices are shared
// between strands, and never changed.
type strand struct {
	*shape
	dst   int    // in elements
	axes  []axis // from the outermost; none has an extent of 1
	reads []read // one for each operand of the shape
}

type axis struct {
	extent int
	dst    int   // in elements
	src    []int // in bytes, for each read
}

// A read is where an operand starts: a byte of a buffer or, without a buffer, the element itself.
type read struct {
	buffer *ir.Buffer
	at     int64
}

// A shape is what a strand computes. Its operands have the numbers from first on.
type shape struct {
	formula *loop.Formula
	first   int
	types   []ir.Type // of the operands
}

func (b *builder) moveShape() *shape {
	b.operands++
	return &shape{formula: loop.Read(0, b.target.Size), types: []ir.Type{b.target}}
}

// elements returns the number of indices of the axes from one on.
func (s *strand) elements(from int) int {
	n := 1
	for _, a := range s.axes[from:] {
		n *= a.extent
	}
	return n
}

// reach returns how far the axes from one on move in the target.
func (s *strand) reach(from int) (elements int) {
	for _, a := range s.axes[from:] {
		elements += (a.extent - 1) * a.dst
	}
	return elements
}

// moved returns s after some steps along an axis.
func (s strand) moved(a axis, steps int) strand {
	if steps == 0 {
		return s
	}
	s.dst += steps * a.dst
	s.reads = slices.Clone(s.reads)
	for k := range s.reads {
		s.reads[k].at += int64(steps * a.src[k])
	}
	return s
}

// withAxes returns s with count axes from one on replaced by others.
func (s strand) withAxes(from, count int, others ...axis) strand {
	s.axes = slices.Concat(s.axes[:from], others, s.axes[from+count:])
	return s
}

// inRange reports whether every read stays inside its buffer.
func (s *strand) inRange() bool {
	for k, r := range s.reads {
		if r.buffer == nil {
			continue
		}
		low, high, size := r.at, r.at, int64(r.buffer.Type.Size)
		for _, a := range s.axes {
			reach, fits := ir.Fold(ir.Mul, int64(a.src[k]), int64(a.extent-1))
			low += min(reach, 0)
			high += max(reach, 0)
			if !fits || low < 0 || high < 0 {
				return false
			}
		}
		if low < 0 || high > (r.buffer.Len.Int-1)*size {
			return false
		}
	}
	return true
}

// run returns the bytes that read k takes in order along the inner axes, for elements of a size.
func (s *strand) run(k, size int) int {
	for _, a := range slices.Backward(s.axes) {
		if a.src[k] != size {
			break
		}
		size *= a.extent
	}
	return size
}

// minTransposed is how many bytes each side of a transposition needs to fill a register.
const minTransposed = 32

// transposes reports whether some read is a transposition: the neighbours of its short runs in the
// source are along an outer axis, and make a block that is too large for a period's shuffles.
func (s *strand) transposes(size int) bool {
	for k, t := range s.types {
		run := s.run(k, t.Size)
		for depth, a := range s.axes {
			if run >= minTransposed || s.elements(depth+1)*size < minTransposed || ints.Abs(a.src[k]) != run {
				continue
			}
			if s.neighbours(k, run) >= minTransposed && s.scatters(k, depth+1) && a.extent*a.dst*size > machine.Tuning.Call {
				return true
			}
		}
	}
	return false
}

// neighbours returns the bytes around a run that read k takes in all, along any axes.
func (s *strand) neighbours(k, run int) int {
	for {
		next := slices.IndexFunc(s.axes, func(a axis) bool { return ints.Abs(a.src[k]) == run })
		if next < 0 || run >= minTransposed {
			return run
		}
		run *= s.axes[next].extent
	}
}

// scatters reports whether the axes from one on make read k visit several places that lie apart.
func (s *strand) scatters(k, from int) bool {
	places := 1
	for _, a := range s.axes[from:] {
		if ints.Abs(a.src[k]) >= minTransposed {
			places *= a.extent
		}
	}
	return places*s.run(k, s.types[k].Size) >= minTransposed
}

// places returns in how many places that lie apart read k reads while it writes one long period.
func (s *strand) places(k, size int) int {
	places, reach := 1, s.types[k].Size
	for _, a := range slices.SortedFunc(slices.Values(s.axes), func(a, b axis) int { return ints.Abs(a.src[k]) - ints.Abs(b.src[k]) }) {
		turns := min(a.extent, ints.CeilDiv(machine.Tuning.Period, a.dst*size))
		if ints.Abs(a.src[k]) > reach+machine.Line {
			places *= turns
		} else {
			reach += ints.Abs(a.src[k]) * (turns - 1)
		}
	}
	return places
}

// returns reports whether a move comes back for more of a line after the line has left the first-level cache.
func (s *strand) returns(size int) bool {
	return slices.ContainsFunc(s.axes, func(a axis) bool {
		return a.src[0] != 0 && ints.Abs(a.src[0]) < machine.Line && a.dst*size > machine.Tuning.Period
	})
}
