package avx2

import (
	"encoding/binary"
	"math"

	"github.com/tlc/tlc/exec/internal/loop"
	"github.com/tlc/tlc/exec/internal/x86"
)

func (g *generator) choose(f *loop.Formula) x86.Value {
	condition, yes, no := f.Args[0], f.Args[1], f.Args[2]
	switch {
	case condition.Size != f.Size:
		return g.fail()
	case condition.Kind == loop.KindCompare:
		return g.blend(g.mask(condition), g.value(yes), g.value(no))
	}
	return g.words(f.Size).where(condition, -1, func() x86.Value { return g.value(yes) }, func() x86.Value { return g.value(no) })
}

// where returns yes in the lanes where a condition has any of some bits set, and no in the others. If the
// condition's lanes are constants, it computes only the branches that some lane of the register takes.
func (w words) where(condition *loop.Formula, bits int64, yes, no func() x86.Value) x86.Value {
	known, isConstant := w.constantLanes(condition)
	if !isConstant {
		tested := w.value(condition)
		if bits != -1 {
			tested = w.and(tested, w.splat(bits))
		}
		return w.blend(w.equal(tested, w.splat(0)), no(), yes())
	}

	taken := 0
	for lane, value := range known[:w.lanes] {
		known[lane] = 0
		if int64(value)&bits != 0 {
			known[lane] = math.MaxUint64
			taken++
		}
	}
	switch taken {
	case 0:
		return no()
	case w.lanes:
		return yes()
	}
	mask := w.tabulate(func(lane int) uint64 { return known[lane] })
	return w.blend(mask, yes(), no())
}

// laneValues has a number for each lane of a register, and zeros beyond.
type laneValues [x86.VectorSize]uint64

// constantLanes returns the current register of f, if f is an operand that reads nothing there.
func (w words) constantLanes(f *loop.Formula) (values laneValues, ok bool) {
	if !f.IsOperand() {
		return values, false
	}
	w.Piece(&w.piece, w.Operands[f.Number], w.size, w.first*w.size, w.lanes*w.size)
	for lane := range w.lanes {
		var word [8]byte
		copy(word[:w.size], w.piece.Constants[lane*w.size:])
		values[lane] = binary.LittleEndian.Uint64(word[:])
	}
	return values, w.piece.Read == 0
}
