package vector

import (
	"slices"
	"unsafe"

	"github.com/tlc/tlc/exec/internal/kernel"
	"github.com/tlc/tlc/exec/internal/loop"
	"github.com/tlc/tlc/exec/internal/machine"
)

// A run is bytes of a period that are consecutive in their stream too. The offset of a constant run
// is its place in the period.
type run struct {
	loop.Source
	at, length int
}

// runsOf returns the longest runs that make up one period of an operand.
func runsOf(l *loop.Loop, operand *loop.Formula) (runs []run) {
	for lane, source := range l.Operands[operand.Number].Lanes {
		at := lane * operand.Size
		if source.Stream == loop.Constant {
			source.Offset = int32(at)
		}
		if last := len(runs) - 1; last >= 0 && runs[last].Next(runs[last].length) == source {
			runs[last].length += operand.Size
		} else {
			runs = append(runs, run{source, at, operand.Size})
		}
	}
	return runs
}

// isDense reports whether the runs of one period after another are one long run of a stream.
func isDense(l *loop.Loop, runs []run) bool {
	return len(runs) == 1 && runs[0].Stream != loop.Constant && l.Steps[runs[0].Stream] == runs[0].length
}

// isStill reports whether the runs give every period the same.
func isStill(l *loop.Loop, runs []run) bool {
	return !slices.ContainsFunc(runs, func(r run) bool { return r.Stream != loop.Constant && l.Steps[r.Stream] != 0 })
}

// minBlock is the fewest periods that repay setting up the move of a run.
const minBlock = 12

// An arrangement writes an operand without generated code. It takes a block of periods that fits the
// cache, and moves one run of them all before the next: so the inner loop has a fixed length to move.
type arrangement struct {
	runs      []run
	steps     []int
	constants []byte
	bytes     int // of a period
}

// arranger returns the code that writes an operand's lanes in order. The shuffle may be nil.
func arranger(shuffle kernel.Shuffle, l *loop.Loop, operand *loop.Formula) kernel.Code {
	a := &arrangement{runs: runsOf(l, operand), steps: l.Steps, bytes: l.Period * operand.Size}
	a.constants = append(make([]byte, 0, a.bytes), l.Operands[operand.Number].Constants...)[:a.bytes]
	if isDense(l, a.runs) {
		return a.copy
	}
	if isStill(l, a.runs) {
		return a.repeat
	}
	if shuffled := newShuffler(shuffle, l, operand, a); shuffled != nil {
		return shuffled.write
	}
	if masked := newMasker(l, operand, a); masked != nil {
		return masked.write
	}
	return a.write
}

func (a *arrangement) copy(dst unsafe.Pointer, streams []unsafe.Pointer, periods int) {
	from := unsafe.Add(streams[a.runs[0].Stream], a.runs[0].Offset)
	copy(array[byte](dst, periods*a.bytes), array[byte](from, periods*a.bytes))
}

// repeat writes periods that are all the same: a few, and then copies of what is written.
func (a *arrangement) repeat(dst unsafe.Pointer, streams []unsafe.Pointer, periods int) {
	first := min(periods, machine.Line/a.bytes+1)
	a.write(dst, streams, first)
	all := array[byte](dst, periods*a.bytes)
	chunk := first * a.bytes
	for done := chunk; done < len(all); {
		done += copy(all[done:], all[:chunk])
		if chunk < machine.Tuning.Tile {
			chunk = done
		}
	}
}

func (a *arrangement) write(dst unsafe.Pointer, streams []unsafe.Pointer, periods int) {
	a.writeFrom(0, dst, streams, periods)
}

// writeFrom writes the periods [first, end).
func (a *arrangement) writeFrom(first int, dst unsafe.Pointer, streams []unsafe.Pointer, end int) {
	block := max(minBlock, machine.Tuning.Tile/2/a.bytes)
	for ; first < end; first += block {
		count := min(block, end-first)
		for _, r := range a.runs {
			c := column{dst: unsafe.Add(dst, first*a.bytes+r.at), dstStep: a.bytes}
			if r.Stream == loop.Constant {
				c.src = unsafe.Pointer(&a.constants[r.at])
			} else {
				c.srcStep = a.steps[r.Stream]
				c.src = unsafe.Add(streams[r.Stream], first*c.srcStep+int(r.Offset))
			}
			c.move(r.length, count)
		}
	}
}

// A column is the same run in each of some periods.
type column struct {
	dst, src         unsafe.Pointer
	dstStep, srcStep int
}

func (c column) move(length, count int) {
	switch {
	case length == 1:
		moveUnits[[1]byte](c, count)
	case length == 2:
		moveUnits[[2]byte](c, count)
	case length < 4:
		movePairs[[2]byte](c, length, count)
	case length == 4:
		moveUnits[[4]byte](c, count)
	case length < 8:
		movePairs[[4]byte](c, length, count)
	case length == 8:
		moveUnits[[8]byte](c, count)
	case length < 16:
		movePairs[[8]byte](c, length, count)
	case length == 16:
		moveUnits[[16]byte](c, count)
	case length <= 32:
		movePairs[[16]byte](c, length, count)
	default:
		for i := range count {
			copy(array[byte](unsafe.Add(c.dst, i*c.dstStep), length), array[byte](unsafe.Add(c.src, i*c.srcStep), length))
		}
	}
}

// A unit is what one load and one store move. Arrays of bytes may have any alignment.
type unit interface {
	[1]byte | [2]byte | [4]byte | [8]byte | [16]byte
}

func moveUnits[U unit](c column, count int) {
	to, from := 0, 0
	if count%2 != 0 {
		*(*U)(c.dst) = *(*U)(c.src)
		to, from = c.dstStep, c.srcStep
	}
	if count < 2 {
		return
	}
	secondDst, secondSrc := unsafe.Add(c.dst, c.dstStep), unsafe.Add(c.src, c.srcStep)
	dstStep, srcStep := 2*c.dstStep, 2*c.srcStep
	for end := count * c.dstStep; to < end; to, from = to+dstStep, from+srcStep {
		*(*U)(unsafe.Add(c.dst, to)) = *(*U)(unsafe.Add(c.src, from))
		*(*U)(unsafe.Add(secondDst, to)) = *(*U)(unsafe.Add(secondSrc, from))
	}
}

// movePairs copies each run as a unit at its start and a unit at its end.
func movePairs[U unit](c column, length, count int) {
	var u U
	secondDst, secondSrc := unsafe.Add(c.dst, length-len(u)), unsafe.Add(c.src, length-len(u))
	for to, from, end := 0, 0, count*c.dstStep; to < end; to, from = to+c.dstStep, from+c.srcStep {
		*(*U)(unsafe.Add(c.dst, to)) = *(*U)(unsafe.Add(c.src, from))
		*(*U)(unsafe.Add(secondDst, to)) = *(*U)(unsafe.Add(secondSrc, from))
	}
}
