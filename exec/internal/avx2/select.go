package avx2

import (
	"bytes"
	"encoding/binary"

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
	mask, taken, isConstant := w.constantMask(condition, bits)
	switch {
	case isConstant && taken == 0:
		return no()
	case isConstant && taken == w.lanes:
		return yes()
	case isConstant:
		return w.blend(w.Constant(mask), yes(), no())
	}
	tested := w.value(condition)
	if bits != -1 {
		tested = w.and(tested, w.splat(bits))
	}
	return w.blend(w.equal(tested, w.splat(0)), no(), yes())
}

// constantMask returns all ones in the lanes of an operand that have any of some bits set, and how many
// those are, if the current register of the operand reads nothing.
func (w words) constantMask(f *loop.Formula, bits int64) (mask x86.Vector, set int, isConstant bool) {
	if !f.IsOperand() {
		return mask, 0, false
	}
	w.Piece(&w.piece, w.Operands[f.Number], w.size, w.first*w.size, w.lanes*w.size)
	for at := 0; at < w.lanes*w.size; at += w.size {
		var lane [8]byte
		copy(lane[:w.size], w.piece.Constants[at:])
		if int64(binary.LittleEndian.Uint64(lane[:]))&bits != 0 {
			copy(mask[at:], bytes.Repeat([]byte{0xff}, w.size))
			set++
		}
	}
	return mask, set, w.piece.Read == 0
}
