package avx2

import (
	"github.com/tlc/tlc/exec/internal/loop"
	"github.com/tlc/tlc/exec/internal/x86"
	"github.com/tlc/tlc/ir"
)

// shift is Shl or Shr. A count is read as unsigned, and one of the width or more shifts all bits out.
func (w words) shift(fn ir.Op, s ir.Scalar, a x86.Value, count *loop.Formula) x86.Value {
	if fn == ir.Shr && s.IsSigned() {
		if op := x86.RightSigned[w.size]; op != nil && count.IsConstant() {
			return w.With(op, int(min(uint64(count.Bits), uint64(w.bits()))), a)
		}
		flip := w.negative(a)
		return w.xor(w.shift(fn, loop.Unsigned(w.size), w.xor(a, flip), count), flip)
	}
	switch {
	case !count.IsConstant():
		return w.shiftEach(fn, a, count)
	case uint64(count.Bits) >= uint64(w.bits()):
		return w.splat(0)
	}
	return w.shiftAll(fn, a, int(count.Bits))
}

func (w words) shiftAll(fn ir.Op, a x86.Value, n int) x86.Value {
	if fn == ir.Shl {
		return w.left(a, n)
	}
	return w.right(a, n)
}

// shiftEach shifts each lane by its own count, and zeros in.
func (w words) shiftEach(fn ir.Op, a x86.Value, counts *loop.Formula) x86.Value {
	switch {
	case w.size >= 4 && fn == ir.Shl:
		return w.Do(x86.LeftEach[w.size], a, w.value(counts))
	case w.size >= 4:
		return w.Do(x86.RightEach[w.size], a, w.value(counts))
	}
	if known, ok := w.constantLanes(counts); ok {
		return w.shiftByProducts(fn, a, known)
	}

	// Shift by each power of two that is in the count.
	for n := 1; n < w.bits(); n *= 2 {
		a = w.where(counts, int64(n), func() x86.Value { return w.shiftAll(fn, a, n) }, func() x86.Value { return a })
	}
	return w.where(counts, int64(-w.bits()), func() x86.Value { return w.splat(0) }, func() x86.Value { return a })
}

// shiftByProducts is shiftEach for lanes of one or two bytes, whose counts are known.
//
//	a << n = the low half of a * 2^n
//	a >> n = the high half of a * 2^(bits - n)
func (w words) shiftByProducts(fn ir.Op, a x86.Value, counts laneValues) x86.Value {
	pairs := w.words(2)
	switch {
	case fn == ir.Shl:
		return w.multiply(a, w.tabulate(func(lane int) uint64 { return 1 << counts[lane] }))
	case w.size == 2:
		// The factor for a count of 0 does not fit, and becomes 0. Only then is 1 >> n not 0.
		factors := w.tabulate(func(lane int) uint64 { return 0x10000 >> counts[lane] })
		unshifted := w.tabulate(func(lane int) uint64 { return -(1 >> counts[lane]) })
		return w.or(w.Do(x86.VPMULHUW, a, factors), w.and(a, unshifted))
	}

	// Each byte of a pair is multiplied by itself, from where its result lands in its own place.
	evenFactors := pairs.tabulate(func(pair int) uint64 { return 0x100 >> counts[2*pair] })
	oddFactors := pairs.tabulate(func(pair int) uint64 { return 0x100 >> counts[2*pair+1] })
	even := w.Do(x86.VPMULHUW, pairs.left(a, 8), evenFactors)
	odd := pairs.multiply(pairs.right(a, 8), oddFactors)
	return w.or(even, w.and(odd, pairs.splat(0xff00)))
}
