package avx2

import (
	"math"

	"github.com/tlc/tlc/exec/internal/loop"
	"github.com/tlc/tlc/exec/internal/x86"
	"github.com/tlc/tlc/ir"
)

func (w words) applyToFloats(f *loop.Formula) x86.Value {
	last := f.Args[len(f.Args)-1]
	if f.Func == ir.Min || f.Func == ir.Max {
		return w.extremeFloat(f)
	}
	a, b := w.number(f.Args[0]), x86.Value(0)
	if len(f.Args) > 1 {
		b = w.number(last)
	}
	switch f.Func {
	case ir.Add:
		return w.Do(x86.FloatAdd[w.size], a, b)
	case ir.Sub:
		return w.Do(x86.FloatSub[w.size], a, b)
	case ir.Mul:
		return w.Do(x86.FloatMul[w.size], a, b)
	case ir.Ratio:
		return w.Do(x86.FloatDiv[w.size], a, b)
	case ir.Sqrt:
		return w.Do(x86.FloatSqrt[w.size], a)
	case ir.Floor:
		return w.round(a, x86.Downwards)
	case ir.Ceil:
		return w.round(a, x86.Upwards)
	case ir.Round:
		return w.round(a, x86.ToNearest)
	}
	return w.fail()
}

func (w words) round(a x86.Value, direction int) x86.Value {
	return w.With(x86.FloatRound[w.size], direction, a)
}

func (w words) isNaN(a x86.Value) x86.Value {
	return w.With(x86.FloatCompare[w.size], x86.IsUnordered, a, a)
}

// extremeFloat is Min or Max. The instructions give their second operand if either is a NaN or both
// are zeros, but the language passes a NaN in the first on.
func (w words) extremeFloat(f *loop.Formula) x86.Value {
	a := w.value(f.Args[0])
	if isClamp(f) {
		return w.clamp(f, a)
	}
	return w.blend(w.isNaN(a), a, w.Do(w.extremeOp(f.Func), a, w.value(f.Args[1])))
}

// isClamp reports whether f is Min or Max of a float and a constant that is neither a NaN nor a zero.
func isClamp(f *loop.Formula) bool {
	isExtreme := f.Kind == loop.KindApply && f.From.IsFloat() && (f.Func == ir.Min || f.Func == ir.Max)
	return isExtreme && f.Args[1].IsConstant() && math.Abs(ir.FloatValue(f.From, f.Args[1].Bits)) > 0
}

// clamp needs only to exchange the operands.
func (w words) clamp(f *loop.Formula, a x86.Value) x86.Value {
	return w.Do(w.extremeOp(f.Func), w.value(f.Args[1]), a)
}

func (w words) extremeOp(fn ir.Op) *x86.Op {
	if fn == ir.Min {
		return x86.FloatMin[w.size]
	}
	return x86.FloatMax[w.size]
}

func (w words) applyToIntegers(f *loop.Formula) x86.Value {
	last := f.Args[len(f.Args)-1]
	a, b := w.value(f.Args[0]), w.value(last)
	if d, byConstant := f.Divisor(); byConstant {
		return w.divide(f.From, a, d)
	}
	switch f.Func {
	case ir.Add:
		return w.add(a, b)
	case ir.Sub:
		return w.sub(a, b)
	case ir.Mul:
		return w.multiply(a, b)
	case ir.BitAnd:
		return w.and(a, b)
	case ir.BitOr:
		return w.or(a, b)
	case ir.BitXor:
		return w.xor(a, b)
	case ir.Min, ir.Max:
		return w.extreme(f.Func, f.From, a, b)
	case ir.Shl, ir.Shr:
		return w.shift(f.Func, f.From, a, last)
	}
	return w.fail()
}

func (w words) extreme(fn ir.Op, s ir.Scalar, a, b x86.Value) x86.Value {
	switch {
	case w.size == 8 && fn == ir.Min:
		return w.blend(w.compare(ir.Lt, s, a, b), a, b)
	case w.size == 8:
		return w.blend(w.compare(ir.Lt, s, a, b), b, a)
	case s.IsSigned() && fn == ir.Min:
		return w.Do(x86.MinSigned[w.size], a, b)
	case s.IsSigned():
		return w.Do(x86.MaxSigned[w.size], a, b)
	case fn == ir.Min:
		return w.Do(x86.MinUnsigned[w.size], a, b)
	}
	return w.Do(x86.MaxUnsigned[w.size], a, b)
}

// multiply returns the low halves of the products.
func (w words) multiply(a, b x86.Value) x86.Value {
	switch w.size {
	case 1: // The low byte of a product of pairs is that of their low bytes.
		pairs := w.words(2)
		even := w.and(pairs.multiply(a, b), pairs.splat(0xff))
		odd := pairs.multiply(pairs.right(a, 8), w.without(b, pairs.splat(0xff)))
		return w.or(even, odd)
	case 8:
		crossed := w.add(w.Do(x86.VPMULUDQ, w.right(a, 32), b), w.Do(x86.VPMULUDQ, a, w.right(b, 32)))
		return w.add(w.Do(x86.VPMULUDQ, a, b), w.left(crossed, 32))
	}
	return w.Do(x86.Mul[w.size], a, b)
}

// highProduct returns the high halves of the unsigned products with the low bytes of m.
func (w words) highProduct(a x86.Value, m uint64) x86.Value {
	quads := w.words(8)
	times := func(v x86.Value, factor uint64) x86.Value { return w.Do(x86.VPMULUDQ, v, quads.splat(int64(factor))) }
	switch w.size {
	case 1:
		pairs := w.words(2)
		lowBytes, factor := pairs.splat(0xff), pairs.splat(int64(m&0xff))
		even := pairs.right(pairs.multiply(w.and(a, lowBytes), factor), 8)
		odd := w.without(pairs.multiply(pairs.right(a, 8), factor), lowBytes)
		return w.or(even, odd)
	case 2:
		return w.Do(x86.VPMULHUW, a, w.splat(int64(m)))
	case 4:
		const oddLanes = 0xaa
		return w.With(x86.VPBLENDD, oddLanes, quads.right(times(a, m), 32), times(quads.right(a, 32), m))
	}
	// Long multiplication in two digits of 32 bits. No sum overflows, as (2^32-1)² + 2(2^32-1) < 2^64.
	high := w.right(a, 32)
	first := w.add(times(high, m), w.right(times(a, m), 32))
	second := w.add(times(a, m>>32), w.and(first, w.splat(math.MaxUint32)))
	return w.add(w.add(times(high, m>>32), w.right(first, 32)), w.right(second, 32))
}

// divide rounds down, for a divisor of 3 or more that is no power of two. See [loop.Reciprocal].
func (w words) divide(s ir.Scalar, a x86.Value, d int64) x86.Value {
	if s.IsSigned() {
		// For a negative x, ^x = -x-1 is not negative, and ⌊x/d⌋ = ^⌊^x/d⌋.
		m, shift := loop.Reciprocal(d, w.bits()-1)
		flip := w.negative(a)
		return w.xor(w.right(w.highProduct(w.xor(a, flip), m), shift-w.bits()), flip)
	}
	// m is one bit wider than a lane, so the high half of x*m is x + t. Half of that is t + (x-t)/2,
	// which does not overflow.
	m, shift := loop.Reciprocal(d, w.bits())
	t := w.highProduct(a, m)
	return w.right(w.add(t, w.right(w.sub(a, t), 1)), shift-w.bits()-1)
}
