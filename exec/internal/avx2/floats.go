package avx2

import (
	"math"

	"github.com/tlc/tlc/exec/internal/loop"
	"github.com/tlc/tlc/exec/internal/x86"
	"github.com/tlc/tlc/ir"
)

// The fields of an f32, and of a bf16, which is its high half.
const (
	f32Fraction  = 23
	f32Bias      = 127
	bf16Fraction = 7
	bf16Infinity = 0x7f80
	bf16NaN      = 0x7fc0
)

// keptFraction is how many bits of an f64's fraction go through f32 on the way to a small float: two
// more than f16 has. So few are exact in f32 wherever bf16 is not zero.
const keptFraction = 12

// castSmallFloat converts between floats, of which one has at most 16 bits.
func (g *generator) castSmallFloat(v x86.Value, from, to ir.Scalar) x86.Value {
	singles := g.words(4)
	switch {
	case from == ir.F16 && to == ir.F32:
		return g.Do(x86.VCVTPH2PS, v)
	case from == ir.F16 && to == ir.F64:
		return g.f16ToF64(v)
	case from == ir.BF16 && to == ir.F32:
		wide := g.extendBF16(v)
		return g.or(wide, g.and(singles.isNaN(wide), singles.splat(1<<(f32Fraction-1))))
	case from.IsNarrow() && to == ir.BF16:
		return g.narrowToBF16(v, from)
	case from.IsNarrow() && to == ir.F32:
		return g.extendBF16(g.narrowToBF16(v, from))

	case to.Float().Specials == ir.PowersOfTwo && from == ir.F32:
		return g.f32ToPower(v)
	case to.Float().Specials == ir.PowersOfTwo:
		return g.fail()
	case from == ir.F64:
		return g.cast(g.Do(x86.VCVTPD2PS, g.words(8).roundToOdd(v, f64Fraction-keptFraction)), ir.F32, to)
	case from == ir.F32 && to == ir.F16:
		return g.With(x86.VCVTPS2PH, x86.ToNearest, v)
	case from == ir.F32 && to == ir.BF16:
		nan := g.or(g.and(v, singles.signBits()), singles.splat(bf16NaN<<16))
		return g.resize(singles.roundRight(g.blend(singles.isNaN(v), nan, v), 16, 0), ir.U32, 2)
	case from == ir.F32 && to.IsNarrow():
		return g.f32ToNarrow(v, to)
	}
	return g.fail()
}

// extendBF16 makes bf16s the high halves of f32s.
func (g *generator) extendBF16(v x86.Value) x86.Value {
	return g.words(4).left(g.resize(v, ir.U16, 4), 16)
}

// roundRight adds a constant, then drops some low bits, rounding to nearest and ties to even.
func (w words) roundRight(v x86.Value, bits int, plus int64) x86.Value {
	odd := w.and(w.right(v, bits), w.splat(1))
	return w.right(w.add(w.add(v, w.splat(plus+1<<(bits-1)-1)), odd), bits)
}

// f16ToF64 keeps a NaN signalling, which the instructions make quiet.
func (g *generator) f16ToF64(v x86.Value) x86.Value {
	w := g.words(8)
	wide := g.Do(x86.VCVTPS2PD, g.Do(x86.VCVTPH2PS, v))
	fraction := w.left(g.resize(v, ir.U16, 8), f64Fraction-ir.F16.Float().FractionBits)
	wasClear := g.without(w.splat(1<<(f64Fraction-1)), fraction)
	return g.without(wide, g.and(w.isNaN(wide), wasClear))
}

// narrowToBF16 is exact, for every narrow float.
func (g *generator) narrowToBF16(v x86.Value, from ir.Scalar) x86.Value {
	w, layout := g.words(2), from.Float()
	width := layout.ExponentBits + layout.FractionBits
	v = g.resize(v, ir.U8, 2)
	magnitude := g.and(v, w.splat(1<<width-1))

	// A normal number only moves its fields. The at most 8 with the least exponent come from a table.
	normal := w.add(w.left(magnitude, bf16Fraction-layout.FractionBits), w.splat(int64(f32Bias-layout.Bias)<<bf16Fraction))
	table := vectorOf(func(k int) int {
		return int(ir.ApplyScalar(ir.Cast, from, ir.BF16, int64(k%loop.WindowSize/2)) >> (k % 2 * 8))
	})
	entries := w.add(w.multiply(magnitude, w.splat(0x0202)), w.splat(0x0100))
	isSmall := w.greater(w.splat(1<<layout.FractionBits), magnitude)
	result := g.blend(isSmall, g.Do(x86.VPSHUFB, g.Constant(table), entries), normal)

	// The patterns that are no numbers.
	above := func(pattern int64, becomes int64) {
		result = g.blend(w.greater(magnitude, w.splat(pattern)), w.splat(becomes), result)
	}
	switch layout.Specials {
	case ir.IEEE:
		above(layout.Largest(), bf16Infinity)
		above(layout.Largest()+1, bf16NaN)
	case ir.NaNIsAllOnes, ir.PowersOfTwo:
		above(layout.Largest(), bf16NaN)
	case ir.NaNIsMinusZero:
		result = g.blend(w.equal(v, w.splat(1<<width)), w.splat(bf16NaN), result)
	}
	return g.or(result, g.and(w.left(v, 15-width), w.signBits()))
}

// f32ToNarrow follows [ir.FloatBits].
func (g *generator) f32ToNarrow(v x86.Value, to ir.Scalar) x86.Value {
	w, layout := g.words(4), to.Float()
	width := layout.ExponentBits + layout.FractionBits
	dropped := f32Fraction - layout.FractionBits
	magnitude := g.without(v, w.signBits())
	sign := w.right(g.and(v, w.signBits()), 31-width)

	// A normal result moves its fields. A subnormal one counts units, so adding a number whose last
	// bit is one unit makes the processor round it.
	normal := w.roundRight(magnitude, dropped, int64(layout.Bias-f32Bias)<<f32Fraction)
	anchor := w.float(math.Ldexp(1, 1-layout.Bias+dropped))
	subnormal := w.sub(g.Do(x86.FloatAdd[4], magnitude, anchor), anchor)
	isSubnormal := w.greater(w.float(math.Ldexp(1, 1-layout.Bias)), magnitude)
	result := g.blend(isSubnormal, subnormal, normal)

	// What is too large stops at the pattern after the largest number, if there is one.
	limit := layout.Largest() + 1
	if layout.Specials == ir.AllFinite {
		limit--
	}
	result = w.extreme(ir.Min, ir.U32, result, w.splat(limit))
	switch layout.Specials {
	case ir.IEEE:
		result = g.or(result, g.and(w.isNaN(v), w.splat(1<<(layout.FractionBits-1))))
	case ir.NaNIsMinusZero:
		sign = g.without(sign, w.equal(result, w.splat(0)))
	case ir.AllFinite: // A NaN becomes the zero of the other sign.
		isNaN := w.isNaN(v)
		result = g.without(result, isNaN)
		sign = g.xor(sign, g.and(isNaN, w.splat(1<<width)))
	}
	return g.resize(g.or(result, sign), ir.U32, 1)
}

// f32ToPower rounds to the nearest power of two, ties up, and returns its biased exponent. Half of
// the least normal f32 is the least power, so the subnormals round at three quarters.
func (g *generator) f32ToPower(v x86.Value) x86.Value {
	const half, notANumber = 1 << (f32Fraction - 1), 0xff
	w := g.words(4)
	exponent := w.extreme(ir.Min, ir.U32, w.right(w.add(v, w.splat(half)), f32Fraction), w.splat(notANumber))
	exponent = g.without(exponent, w.greater(w.splat(half+half/2), v))
	return g.resize(g.blend(w.greater(v, w.splat(0)), exponent, w.splat(notANumber)), ir.U32, 1)
}
