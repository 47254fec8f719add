package vector

import (
	"math"
	"unsafe"

	"github.com/tlc/tlc/ir"
)

// portableCast returns a cast in Go, or nil if the definition must do.
func portableCast(from, to ir.Scalar) operation {
	switch {
	case from.IsNarrow() && to == ir.BF16:
		return byTable[uint16](from, to)
	case from.IsNarrow() && to == ir.F32:
		return byTable[uint32](from, to)
	case from == ir.BF16 && to == ir.F32:
		return fromBF16
	case from == ir.F16 && to == ir.F32:
		return fromF16[float32, uint32]
	case from == ir.F16 && to == ir.F64:
		return fromF16[float64, uint64]
	case from == ir.F32 && to == ir.BF16:
		return toBF16
	case from == ir.F32 && to.Kind() == ir.KindFloat && to.Size() < 4:
		return toSmallFloat[float32](to)
	case from == ir.F64 && to.Kind() == ir.KindFloat && to.Size() < 4:
		return toSmallFloat[float64](to)
	case from.IsComplex() || to.IsComplex():
		return complexCasts[[2]ir.Scalar{from, to}]
	case castsFrom[from] != nil:
		return castsFrom[from](to)
	}
	return nil
}

var castsFrom = [ir.ScalarCount]func(to ir.Scalar) operation{
	ir.I8: castFrom[int8], ir.I16: castFrom[int16], ir.I32: castFrom[int32], ir.I64: castFrom[int64],
	ir.U8: castFrom[uint8], ir.U16: castFrom[uint16], ir.U32: castFrom[uint32], ir.U64: castFrom[uint64],
	ir.F32: castFrom[float32], ir.F64: castFrom[float64],
}

func castFrom[S number](to ir.Scalar) operation {
	switch to {
	case ir.I8:
		return toInteger[S, int8]()
	case ir.I16:
		return toInteger[S, int16]()
	case ir.I32:
		return toInteger[S, int32]()
	case ir.I64:
		return toInteger[S, int64]()
	case ir.U8:
		return toInteger[S, uint8]()
	case ir.U16:
		return toInteger[S, uint16]()
	case ir.U32:
		return toInteger[S, uint32]()
	case ir.U64:
		return toInteger[S, uint64]()
	case ir.F32:
		return convert[S, float32]
	case ir.F64:
		return convert[S, float64]
	}
	return nil
}

func toInteger[S number, D integer]() operation {
	if isFloat := S(1)/2 != 0; isFloat {
		return saturate[S, D]
	}
	return convert[S, D]
}

// convert is Go's conversion, which wraps between integers and rounds to nearest even.
func convert[S, D number](dst, a, _, _ unsafe.Pointer, n int) {
	i := 0
	for ; i+4 <= n; i += 4 {
		d, x := four[D](dst, i), four[S](a, i)
		d[0], d[1], d[2], d[3] = D(x[0]), D(x[1]), D(x[2]), D(x[3])
	}
	for d, x := array[D](dst, n), array[S](a, n); i < n; i++ {
		d[i] = D(x[i])
	}
}

// saturate truncates floats to the nearest integer of D, and NaN to 0.
func saturate[S number, D integer](dst, a, _, _ unsafe.Pointer, n int) {
	var least D
	if ^least < 0 {
		least = 1 << (8*unsafe.Sizeof(least) - 1)
	}
	// ^least is the greatest integer. One more is a power of two, and so exact as a float.
	low, high := S(least), S(^least/2+1)*2
	d := array[D](dst, n)
	for i, v := range array[S](a, n) {
		switch {
		case low <= v && v < high:
			d[i] = D(v)
		case v >= high:
			d[i] = ^least
		case v < low:
			d[i] = least
		default:
			d[i] = 0
		}
	}
}

var complexCasts = map[[2]ir.Scalar]operation{
	{ir.C64, ir.C128}: func(dst, a, _, _ unsafe.Pointer, n int) { convert[float32, float64](dst, a, nil, nil, 2*n) },
	{ir.C128, ir.C64}: func(dst, a, _, _ unsafe.Pointer, n int) { convert[float64, float32](dst, a, nil, nil, 2*n) },
	{ir.F64, ir.C128}: func(dst, a, _, _ unsafe.Pointer, n int) {
		d := array[[2]uint64](dst, n)
		for i, v := range array[uint64](a, n) {
			d[i] = [2]uint64{v, 0}
		}
	},
	{ir.C128, ir.F64}: func(dst, a, _, _ unsafe.Pointer, n int) { moveUnits[[8]byte](column{dst, a, 8, 16}, n) },
}

// byTable casts from a type of one byte, by looking up what the definition gives.
func byTable[D unsigned](from, to ir.Scalar) operation {
	var table [1 << 8]D
	for element := range table {
		table[element] = D(ir.ApplyScalar(ir.Cast, from, to, int64(element)))
	}
	return func(dst, a, _, _ unsafe.Pointer, n int) {
		d := array[D](dst, n)
		for i, element := range array[uint8](a, n) {
			d[i] = table[element]
		}
	}
}

// The casts below do ordinary numbers themselves, and leave the rest to the definition.

const (
	f32Infinity = 0xff << 23
	f64Fraction = 52
	f64Bias     = 1023
)

func fromBF16(dst, a, _, _ unsafe.Pointer, n int) {
	d := array[uint32](dst, n)
	for i, half := range array[uint16](a, n) {
		d[i] = uint32(half) << 16
		if d[i]<<1 > f32Infinity<<1 {
			d[i] = uint32(ir.ApplyScalar(ir.Cast, ir.BF16, ir.F32, int64(half)))
		}
	}
}

func toBF16(dst, a, _, _ unsafe.Pointer, n int) {
	d := array[uint16](dst, n)
	for i, bits := range array[uint32](a, n) {
		d[i] = uint16((bits + 0x7fff + bits>>16&1) >> 16)
		if bits<<1 > f32Infinity<<1 {
			d[i] = uint16(ir.ApplyScalar(ir.Cast, ir.F32, ir.BF16, int64(bits)))
		}
	}
}

// f16Scales has, for the sign and the exponent of an f16, the value of its last bit.
var f16Scales = func() (scales [64]float64) {
	for top := range scales {
		pattern := int64(top << 10)
		scales[top] = ir.FloatValue(ir.F16, pattern+1) - ir.FloatValue(ir.F16, pattern)
	}
	return scales
}()

// fromF16 gives floats of D, whose bits are a U.
func fromF16[D float, U unsigned](dst, a, _, _ unsafe.Pointer, n int) {
	const exponent, fraction, hidden = 0x7c00, 0x3ff, 0x400
	d, to := array[D](dst, n), ir.F32
	if unsafe.Sizeof(d[0]) == 8 {
		to = ir.F64
	}
	for i, half := range array[uint16](a, n) {
		significand := int32(half&fraction | min(half&exponent, hidden))
		d[i] = D(float64(significand) * f16Scales[half>>10])
		if half&exponent == exponent {
			array[U](dst, n)[i] = U(ir.ApplyScalar(ir.Cast, ir.F16, to, int64(half)))
		}
	}
}

func toSmallFloat[S float](to ir.Scalar) operation {
	switch {
	case to.Float().Specials == ir.PowersOfTwo:
		return nil
	case to.Size() == 1:
		return func(dst, a, _, _ unsafe.Pointer, n int) { round(to, array[uint8](dst, n), array[S](a, n)) }
	}
	return func(dst, a, _, _ unsafe.Pointer, n int) { round(to, array[uint16](dst, n), array[S](a, n)) }
}

// round gives each number to the processor with another added, whose last bit is worth as much as the
// result's. The low bits of the sum are then the rounded significand.
func round[S float, D unsigned](to ir.Scalar, d []D, x []S) {
	layout := to.Float()
	leastExponent, largest := uint64(f64Bias+1-layout.Bias), ir.FloatValue(to, layout.Largest())
	fraction, width := uint64(layout.FractionBits)&63, uint64(layout.ExponentBits+layout.FractionBits)&63
	hasMinusZero := layout.Specials != ir.NaNIsMinusZero
	for i, v := range x[:len(d)] {
		magnitude := math.Abs(float64(v))
		exponent := max(math.Float64bits(magnitude)>>f64Fraction, leastExponent)
		anchor := (exponent + f64Fraction - fraction) << f64Fraction
		significand := math.Float64bits(magnitude+math.Float64frombits(anchor)) - anchor
		sign := math.Float64bits(float64(v)) >> 63
		if ordinary := magnitude <= largest && (hasMinusZero || significand != 0); ordinary {
			d[i] = D(sign<<width | ((exponent-leastExponent)<<fraction + significand))
		} else {
			d[i] = D(ir.FloatBits(to, float64(v)))
		}
	}
}
