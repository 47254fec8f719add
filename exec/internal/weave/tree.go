package weave

import (
	"github.com/tlc/tlc/exec/internal/frame"
	"github.com/tlc/tlc/exec/internal/machine"
)

// shortPeriod is the most bytes of a period that costs too little to count.
const shortPeriod = 256

// A branch is a loop that some strands have in common.
type branch struct {
	frame.Loop[*variant]
	body  []branch // the parts of a period, in order, unless one kernel writes it
	calls int      // of kernels, for the whole branch
}

// sequence returns the branches of strands whose common loops so far turn repeats times in all. It
// reports false if the strands leave holes in a period, or have no further loop in common.
func (b *builder) sequence(strands []strand, repeats int) (branches []branch, ok bool) {
	loops, ok := frame.Loops(strands)
	branches = make([]branch, 0, len(loops))
	for k := 0; ok && k < len(loops); k++ {
		branches, ok = b.grow(branches, loops[k], repeats*int(loops[k].Turns))
	}
	return branches, ok
}

// grow appends the branch of a loop whose period is written repeats times in all. The period becomes
// one kernel if it is short enough, and its parts would be too short to repay a call each.
func (b *builder) grow(branches []branch, l frame.Loop[*variant], repeats int) ([]branch, bool) {
	bytes := b.bytes(l.Period)
	mayFlatten := b.mayFlatten(bytes, repeats)
	if l.Period == 1 || mayFlatten && bytes < machine.Tuning.Call {
		return append(branches, b.flatten(l)), true
	}
	if l.Turns == 1 {
		body, ok := b.sequence(l.Unrolled(), repeats)
		return append(branches, body...), ok
	}

	// Only the body tells how many calls a longer period would save. Streaming wants the fewest.
	flattenedBefore := b.flattened
	body, ok := b.sequence(l.Nests, repeats)
	calls := callsOf(body)
	if mayFlatten && (!ok || bytes < calls*machine.Tuning.Call || b.stream) {
		b.flattened = flattenedBefore
		return append(branches, b.flatten(l)), true
	}
	return append(branches, branch{l, body, int(l.Turns) * calls}), ok
}

// mayFlatten reports whether a period may become one kernel. That costs time and code by its length,
// so a long one must be written several times.
func (b *builder) mayFlatten(bytes, repeats int) bool {
	if bytes <= shortPeriod {
		return true
	}
	return bytes <= machine.Tuning.Period && repeats >= minRepeats && b.flattened < machine.Tuning.Periods
}

// flatten returns the branch in which one kernel writes l, and counts its period against the limit for all.
func (b *builder) flatten(l frame.Loop[*variant]) branch {
	if bytes := b.bytes(l.Period); bytes > shortPeriod {
		b.flattened += bytes
	}
	return branch{Loop: l, calls: 1}
}

func callsOf(branches []branch) (calls int) {
	for k := range branches {
		calls += branches[k].calls
	}
	return calls
}
