package avx2

import (
	"encoding/binary"

	"github.com/tlc/tlc/exec/internal/x86"
	"github.com/tlc/tlc/ir"
)

func (g *generator) and(a, b x86.Value) x86.Value { return g.Do(x86.VPAND, a, b) }
func (g *generator) or(a, b x86.Value) x86.Value  { return g.Do(x86.VPOR, a, b) }
func (g *generator) xor(a, b x86.Value) x86.Value { return g.Do(x86.VPXOR, a, b) }
func (g *generator) not(a x86.Value) x86.Value    { return g.xor(a, g.words(8).splat(-1)) }

// without returns a with the bits of b cleared.
func (g *generator) without(a, b x86.Value) x86.Value { return g.Do(x86.VPANDN, b, a) }

// blend returns yes in the bytes where the mask's top bit is set, and no in the others.
func (g *generator) blend(mask, yes, no x86.Value) x86.Value {
	return g.Do(x86.VPBLENDVB, no, yes, mask)
}

// words generates operations on lanes of one size. It makes up for the instructions that AVX2 lacks.
type words struct {
	*generator
	size int
}

func (g *generator) words(size int) words { return words{g, size} }

func (w words) bits() int { return 8 * w.size }

// splat returns the constant with the low bytes of n in every lane.
func (w words) splat(n int64) x86.Value {
	word := uint64(n)
	for bits := w.bits(); bits < 64; bits *= 2 {
		word = word&(1<<bits-1) | word<<bits
	}
	var v x86.Vector
	for at := 0; at < len(v); at += 8 {
		binary.LittleEndian.PutUint64(v[at:], word)
	}
	return w.Constant(v)
}

// tabulate returns the constant whose lanes have the low bytes of some values.
func (w words) tabulate(value func(lane int) uint64) x86.Value {
	var v x86.Vector
	for lane := range len(v) / w.size {
		var word [8]byte
		binary.LittleEndian.PutUint64(word[:], value(lane))
		copy(v[lane*w.size:], word[:w.size])
	}
	return w.Constant(v)
}

func (w words) signBits() x86.Value { return w.splat(1 << (w.bits() - 1)) }

func (w words) add(a, b x86.Value) x86.Value     { return w.Do(x86.Add[w.size], a, b) }
func (w words) sub(a, b x86.Value) x86.Value     { return w.Do(x86.Sub[w.size], a, b) }
func (w words) equal(a, b x86.Value) x86.Value   { return w.Do(x86.Equal[w.size], a, b) }
func (w words) greater(a, b x86.Value) x86.Value { return w.Do(x86.Greater[w.size], a, b) }

// negative returns all ones in the lanes whose top bit is set.
func (w words) negative(a x86.Value) x86.Value { return w.greater(w.splat(0), a) }

// left shifts by a constant of less than the width. Bytes shift in pairs, and lose what crosses over.
func (w words) left(a x86.Value, n int) x86.Value {
	if w.size == 1 {
		return w.and(w.With(x86.Left[2], n, a), w.splat(0xff<<n))
	}
	return w.With(x86.Left[w.size], n, a)
}

// right is like left, and shifts zeros in.
func (w words) right(a x86.Value, n int) x86.Value {
	if w.size == 1 {
		return w.and(w.With(x86.Right[2], n, a), w.splat(0xff>>n))
	}
	return w.With(x86.Right[w.size], n, a)
}

// compare returns all ones in the lanes where one of Eq, Ne, Lt and Le holds.
func (w words) compare(fn ir.Op, s ir.Scalar, a, b x86.Value) x86.Value {
	if s.IsFloat() {
		predicates := [...]int{ir.Eq: x86.IsEqual, ir.Ne: x86.IsNotEqual, ir.Lt: x86.IsLess, ir.Le: x86.IsLessOrEqual}
		return w.With(x86.FloatCompare[w.size], predicates[fn], a, b)
	}
	switch fn {
	case ir.Eq:
		return w.equal(a, b)
	case ir.Ne:
		return w.not(w.equal(a, b))
	case ir.Le:
		return w.not(w.compare(ir.Lt, s, b, a))
	}
	if s.IsSigned() {
		return w.greater(b, a)
	}
	return w.greater(w.xor(b, w.signBits()), w.xor(a, w.signBits()))
}
