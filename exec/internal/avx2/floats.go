package avx2

import (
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
	case from == ir.F8E4M3FN && to == ir.F32:
		return g.e4m3ToF32(v)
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
		return g.f32ToBF16(v)
	case from == ir.F32 && to.IsNarrow():
		return g.f32ToNarrow(v, to)
	}
	return g.fail()
}

// extendBF16 makes bf16s the high halves of f32s.
func (g *generator) extendBF16(v x86.Value) x86.Value {
	return g.words(4).left(g.resize(v, ir.U16, 4), 16)
}

// f32ToBF16 rounds to nearest by adding just under a half, and one more to an odd result.
func (g *generator) f32ToBF16(v x86.Value) x86.Value {
	w := g.words(4)
	nan := g.or(g.and(v, w.signBits()), w.splat(bf16NaN<<16))
	rounded := w.add(w.add(v, w.splat(1<<15-1)), g.and(w.right(v, 16), w.splat(1)))
	return g.part(g.blend(w.isNaN(v), nan, rounded), 4, 2, 2)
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

// e4m3ToF32 is a short cut for the commonest narrow float. With its fields where an f16 has them, an
// element is an f16 of 2^-8 its value, subnormal or not.
func (g *generator) e4m3ToF32(v x86.Value) x86.Value {
	const sign, fields, f16NaN = 0x8000, 0x3f80, 0x7e00
	w := g.words(2)
	half := g.and(w.left(g.resize(v, ir.I8, 2), 7), w.splat(sign|fields))
	isNaN := w.equal(g.and(half, w.splat(fields)), w.splat(fields))
	half = g.xor(half, g.and(isNaN, w.splat(fields^f16NaN)))
	return g.Do(x86.FloatMul[4], g.Do(x86.VCVTPH2PS, half), g.words(4).float(1<<8))
}

// f32ToNarrow follows [ir.FloatBits]. It adds to the magnitude an anchor, whose last bit is worth as
// much as the result's, so the processor rounds the significand into the low bits of the sum. The
// significand includes the hidden bit, so the result is that plus the exponents above the least.
func (g *generator) f32ToNarrow(v x86.Value, to ir.Scalar) x86.Value {
	w, layout := g.words(4), to.Float()
	width := layout.ExponentBits + layout.FractionBits
	dropped := f32Fraction - layout.FractionBits
	leastExponent := int64(f32Bias + 1 - layout.Bias)

	// What is too large stops at the pattern after the largest number, if there is one.
	limit := layout.Largest() + 1
	if layout.Specials == ir.AllFinite {
		limit--
	}
	limitAsF32 := limit<<dropped + (leastExponent-1)<<f32Fraction
	magnitude := w.extreme(ir.Min, ir.U32, g.without(v, w.signBits()), w.splat(limitAsF32))

	// Only the low byte of the result counts. So the anchor's own can take the least exponent away.
	exponent := w.extreme(ir.Max, ir.U32, g.and(magnitude, w.splat(0xff<<f32Fraction)), w.splat(leastExponent<<f32Fraction))
	anchor := w.add(exponent, w.splat(int64(dropped)<<f32Fraction|-leastExponent<<layout.FractionBits&0xff))
	result := w.add(g.Do(x86.FloatAdd[4], magnitude, anchor), w.right(exponent, dropped))

	sign := g.and(w.right(v, 31-width), w.splat(1<<width))
	switch layout.Specials {
	case ir.IEEE:
		result = g.or(result, g.and(w.isNaN(v), w.splat(1<<(layout.FractionBits-1))))
	case ir.NaNIsMinusZero:
		sign = g.without(sign, g.words(1).equal(result, w.splat(0)))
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
