package avx2

import (
	"math"

	"github.com/tlc/tlc/exec/internal/loop"
	"github.com/tlc/tlc/exec/internal/x86"
	"github.com/tlc/tlc/ir"
)

// Immediates of VPERMQ: two bits for each quarter of the result say which quarter it comes from.
const (
	evenQuarters   = 0b11_01_10_00 // 0, 2, 1, 3
	doubledQuarter = 0b01_01_00_00 // 0, 0, 1, 1
)

// The fields of an f64.
const (
	f64Fraction = 52
	f64Bias     = 1023
)

// cast converts as [loop.Cast] leaves it to do.
func (g *generator) cast(v x86.Value, from, to ir.Scalar) x86.Value {
	isWideFloat := func(s ir.Scalar) bool { return s == ir.F32 || s == ir.F64 }
	switch {
	case from == to:
		return v
	case from.IsInteger() && to.IsInteger():
		return g.resize(v, from, to.Size())
	case from.IsInteger() && isWideFloat(to):
		return g.integerToFloat(v, from, to)
	case isWideFloat(from) && to.IsInteger():
		return g.floatToInteger(v, from, to)
	case from == ir.F32 && to == ir.F64, from == ir.C64 && to == ir.C128:
		return g.Do(x86.VCVTPS2PD, v)
	case from == ir.F64 && to == ir.F32, from == ir.C128 && to == ir.C64:
		return g.Do(x86.VCVTPD2PS, v)
	case from == ir.C128 && to == ir.F64:
		return g.With(x86.VPERMQ, evenQuarters, v)
	case from == ir.F64 && to == ir.C128:
		realParts := vectorOf(func(k int) int { return k/8%2 - 1 })
		return g.and(g.With(x86.VPERMQ, doubledQuarter, v), g.Constant(realParts))
	case from.Kind() == ir.KindFloat && to.Kind() == ir.KindFloat:
		return g.castSmallFloat(v, from, to)
	}
	return g.fail()
}

// resize extends integers, or keeps their low bytes.
func (g *generator) resize(v x86.Value, from ir.Scalar, size int) x86.Value {
	switch {
	case size == from.Size():
		return v
	case size > from.Size() && from.IsSigned():
		return g.Do(x86.SignExtend[from.Size()][size], v)
	case size > from.Size():
		return g.Do(x86.ZeroExtend[from.Size()][size], v)
	}
	return g.part(v, from.Size(), 0, size)
}

// part returns size bytes, from the byte first on, of each lane of a width. It packs them at the start
// of each half, then brings the halves together.
func (g *generator) part(v x86.Value, width, first, size int) x86.Value {
	perHalf := loop.WindowSize / width * size
	kept := func(k int) int { return k%perHalf/size*width + first + k%size }
	switch {
	case g.lanes*width <= loop.WindowSize:
		return g.shuffle(v, kept)
	case perHalf == 8:
		return g.With(x86.VPERMQ, evenQuarters, g.shuffle(v, kept))
	}
	// The high half puts its bytes just after the places of the low half's, so an OR joins them.
	apart := g.shuffle(v, func(k int) int {
		if k%loop.WindowSize/perHalf != k/loop.WindowSize {
			return loop.Unchosen
		}
		return kept(k)
	})
	return g.or(apart, g.With(x86.VEXTRACTI128, 1, apart))
}

func (w words) float(x float64) x86.Value {
	if w.size == 4 {
		return w.splat(int64(math.Float32bits(float32(x))))
	}
	return w.splat(int64(math.Float64bits(x)))
}

// integerToFloat rounds once. Where there is no instruction, it converts two parts of the integer
// exactly, and adds them.
func (g *generator) integerToFloat(v x86.Value, from, to ir.Scalar) x86.Value {
	w := g.words(to.Size())
	switch {
	case from.Size() < 4 || from == ir.I32:
		return g.Do(x86.FromInt32[w.size], g.resize(v, from, 4))
	case from == ir.U32 && to == ir.F32:
		high := g.Do(x86.FloatMul[4], g.Do(x86.FromInt32[4], w.right(v, 16)), w.float(1<<16))
		return g.Do(x86.FloatAdd[4], high, g.Do(x86.FromInt32[4], g.and(v, w.splat(1<<16-1))))
	case from == ir.U32:
		return g.integerToFloat(g.resize(v, from, 8), ir.U64, to)
	case to == ir.F32:
		return g.Do(x86.VCVTPD2PS, g.integerToFloat(g.fitF64(v, from), from, ir.F64))
	}

	// As the fraction of 2^52, the low half counts ones. As that of 2^84, the high half counts 2^32s.
	// A signed high half is first raised by 2^31, which is 2^63 in the result.
	const oddLanes = 0xaa
	raise, excess := int64(0), 0x1p84+0x1p52
	if from.IsSigned() {
		raise = 1 << 31
		excess += 0x1p63
	}
	low := g.With(x86.VPBLENDD, oddLanes, v, w.float(0x1p52))
	high := g.xor(w.right(v, 32), w.splat(int64(math.Float64bits(0x1p84))|raise))
	return g.Do(x86.FloatAdd[8], g.Do(x86.FloatSub[8], high, w.float(excess)), low)
}

// fitF64 rounds the 64-bit integers that an f64 cannot hold to odd, in their bit 11.
func (g *generator) fitF64(v x86.Value, from ir.Scalar) x86.Value {
	w := g.words(8)
	magnitude := v
	if from.IsSigned() {
		magnitude = g.xor(v, w.negative(v))
	}
	fits := w.equal(w.right(magnitude, f64Fraction+1), w.splat(0))
	return g.blend(fits, v, w.roundToOdd(v, 63-f64Fraction))
}

// roundToOdd clears some low bits, and sets the next one if any was set. To round the result to at
// least two bits fewer then equals rounding v itself.
func (w words) roundToOdd(v x86.Value, bits int) x86.Value {
	low := w.splat(1<<bits - 1)
	return w.without(w.or(v, w.add(w.and(v, low), low)), low)
}

// floatToInteger truncates and saturates, and turns NaN into 0.
func (g *generator) floatToInteger(v x86.Value, from, to ir.Scalar) x86.Value {
	if from == ir.F32 && to.Size() == 8 {
		return g.floatToInteger(g.Do(x86.VCVTPS2PD, v), ir.F64, to)
	}
	w := g.words(from.Size())
	v = g.without(v, w.isNaN(v))
	switch {
	case to.Size() == 8:
		return g.f64ToLong(v, to)
	case from == ir.F32 && to == ir.I32:
		// The instruction gives the least integer for what is out of range on either side.
		tooLarge := w.compare(ir.Le, from, w.float(0x1p31), v)
		return g.xor(g.Do(x86.Truncate[4], v), tooLarge)
	case from == ir.F32 && to == ir.U32:
		// From 2^31 on, that is the top bit, and the other bits come from what is left without it.
		v = g.Do(x86.FloatMax[4], v, w.float(0))
		low := g.Do(x86.Truncate[4], v)
		high := g.and(g.Do(x86.Truncate[4], g.Do(x86.FloatSub[4], v, w.float(0x1p31))), w.negative(low))
		return g.or(g.or(low, high), w.compare(ir.Le, from, w.float(0x1p32), v))
	}

	least, most := to.IntegerRange()
	v = g.Do(x86.FloatMin[w.size], v, w.float(float64(most)))
	if to != ir.I32 {
		v = g.Do(x86.FloatMax[w.size], v, w.float(float64(least)))
	}
	if to == ir.U32 { // Added to 2^52, a whole number is the low bits of the sum.
		return g.resize(g.Do(x86.FloatAdd[8], w.round(v, x86.TowardsZero), w.float(0x1p52)), ir.U64, 4)
	}
	return g.resize(g.Do(x86.Truncate[w.size], v), ir.I32, to.Size())
}

// f64ToLong converts numbers to 64-bit integers, by shifting the significand as the exponent says.
func (g *generator) f64ToLong(v x86.Value, to ir.Scalar) x86.Value {
	w := g.words(8)
	negative := w.negative(v)
	magnitude := g.without(v, w.signBits())
	significand := g.or(w.left(v, 63-f64Fraction), w.signBits())
	excess := w.sub(w.splat(f64Bias+63), w.right(magnitude, f64Fraction))
	whole := g.Do(x86.RightEach[8], significand, excess)

	if !to.IsSigned() {
		tooLarge := w.compare(ir.Le, ir.F64, w.float(0x1p64), magnitude)
		return g.without(g.or(whole, tooLarge), negative)
	}
	tooLarge := w.compare(ir.Le, ir.F64, w.float(0x1p63), magnitude)
	signed := w.sub(g.xor(whole, negative), negative)
	return g.blend(tooLarge, g.xor(negative, w.splat(math.MaxInt64)), signed)
}
