package weave

import (
	"cmp"
	"slices"

	"github.com/tlc/tlc/exec/internal/frame"
	"github.com/tlc/tlc/exec/internal/ints"
	"github.com/tlc/tlc/exec/internal/machine"
)

const (
	// minTransposed is how many bytes each side of a transposition needs to fill a register.
	minTransposed = 32
	// fewPlaces is how many places in memory the processor follows by itself.
	fewPlaces = 16
)

// suitsOthers reports whether the target's order would use the source's cache lines so badly that
// the other schedulers, which follow both sides, are faster.
func (b *builder) suitsOthers(strands []strand) bool {
	var all, transposed int64
	for _, s := range strands {
		all += frame.Elements(s.Axes)
		if b.transposes(s) {
			transposed += frame.Elements(s.Axes)
		}
	}
	if transposed > all/4 {
		return true
	}

	// For one copy that does not fit the cache, they also come back to a line before it is evicted, and
	// prefetch many runs of the source.
	if len(strands) > 1 || strands[0].Work.shape != b.move || b.Footprint < machine.Tuning.Cached {
		return false
	}
	only := b.readOf(strands[0], 0)
	return only.returns() || isHuge(b.Options) && (only.run() >= machine.Line || only.places() > fewPlaces)
}

func (b *builder) transposes(s strand) bool {
	for k := range s.Values {
		if b.readOf(s, k).transposes() {
			return true
		}
	}
	return false
}

// A read is the way that one operand of a strand goes through memory.
type read struct {
	axes             []frame.Axis
	operand          int
	size, targetSize int64 // of an element
}

func (b *builder) readOf(s strand, operand int) read {
	return read{s.Axes, operand, int64(s.Work.types[operand].Size), int64(b.target.Size)}
}

// distance returns the bytes between the elements that r takes along an axis.
func (r read) distance(a frame.Axis) int64 { return ints.Abs(a.Slopes[r.operand]) }

// run returns the bytes that r takes in order along the inner axes.
func (r read) run() int64 {
	run := r.size
	for _, a := range slices.Backward(r.axes) {
		if a.Slopes[r.operand] != run {
			break
		}
		run *= a.Extent
	}
	return run
}

// transposes reports whether r is a transposition: the neighbours of its short runs in the source are
// along an outer axis, and make a block that is too large for a period's shuffles.
func (r read) transposes() bool {
	run := r.run()
	if run >= minTransposed || r.neighbourhood(run) < minTransposed {
		return false
	}
	for k, a := range r.axes {
		inner := r.axes[k+1:]
		isWide := frame.Elements(inner)*r.targetSize >= minTransposed && r.scatters(inner)*run >= minTransposed
		isLarge := a.Extent*a.Stride*r.targetSize > int64(machine.Tuning.Call)
		if r.distance(a) == run && isWide && isLarge {
			return true
		}
	}
	return false
}

// neighbourhood returns the bytes around a run that r takes in all, along any axes. It stops counting
// once they fill a register.
func (r read) neighbourhood(run int64) int64 {
	for run < minTransposed {
		next := slices.IndexFunc(r.axes, func(a frame.Axis) bool { return r.distance(a) == run })
		if next < 0 {
			break
		}
		run *= r.axes[next].Extent
	}
	return run
}

// scatters returns how many places that lie more than a register apart some axes make r visit.
func (r read) scatters(axes []frame.Axis) int64 {
	places := int64(1)
	for _, a := range axes {
		if r.distance(a) >= minTransposed {
			places *= a.Extent
		}
	}
	return places
}

// places returns in how many places that lie more than a line apart r reads while one long period is written.
func (r read) places() int64 {
	byDistance := func(a, b frame.Axis) int { return cmp.Compare(r.distance(a), r.distance(b)) }
	places := int64(1)
	reach := r.size
	for _, a := range slices.SortedFunc(slices.Values(r.axes), byDistance) {
		turns := min(a.Extent, ints.CeilDiv(int64(machine.Tuning.Period), a.Stride*r.targetSize))
		if r.distance(a) > reach+machine.Line {
			places *= turns
		} else {
			reach += r.distance(a) * (turns - 1)
		}
	}
	return places
}

// returns reports whether r comes back for more of a line after the line has left the first-level cache.
func (r read) returns() bool {
	return slices.ContainsFunc(r.axes, func(a frame.Axis) bool {
		return 0 < r.distance(a) && r.distance(a) < machine.Line && a.Stride*r.targetSize > int64(machine.Tuning.Period)
	})
}
