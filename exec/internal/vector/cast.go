package vector

import (
	"math"
	"unsafe"

	"github.com/x448/float16"

	"github.com/tlc/tlc/ir"
)

// castTwin returns the portable kernel of a cast, or nil if it has no fast one.
func castTwin(from, to ir.Scalar) Kernel {
	switch {
	case from == ir.F16 && to == ir.F32:
		return fromF16
	case from == ir.BF16 && to == ir.F32:
		return fromBF16
	case from == ir.F16 && to == ir.F64:
		return f16ToF64
	case from == ir.F32 && (to == ir.F16 || to == ir.BF16):
		return func(dst, a, _, _ []byte) { toHalves[float32](to, dst, a) }
	case from == ir.F64 && (to == ir.F16 || to == ir.BF16):
		return func(dst, a, _, _ []byte) { toHalves[float64](to, dst, a) }
	}
	if source := castSources[from]; source != nil {
		return source(from, to)
	}
	return nil
}

var castSources = [ir.C128 + 1]func(from, to ir.Scalar) Kernel{
	ir.I8: castOf[int8], ir.I16: castOf[int16], ir.I32: castOf[int32], ir.I64: castOf[int64],
	ir.U8: castOf[uint8], ir.U16: castOf[uint16], ir.U32: castOf[uint32], ir.U64: castOf[uint64],
	ir.F32: castOf[float32], ir.F64: castOf[float64],
}

func castOf[S number](from, to ir.Scalar) Kernel {
	switch to {
	case ir.I8:
		return toInteger[S, int8](from)
	case ir.I16:
		return toInteger[S, int16](from)
	case ir.I32:
		return toInteger[S, int32](from)
	case ir.I64:
		return toInteger[S, int64](from)
	case ir.U8:
		return toInteger[S, uint8](from)
	case ir.U16:
		return toInteger[S, uint16](from)
	case ir.U32:
		return toInteger[S, uint32](from)
	case ir.U64:
		return toInteger[S, uint64](from)
	case ir.F32:
		return convert[S, float32]
	case ir.F64:
		return convert[S, float64]
	}
	return nil
}

func toInteger[S number, D integer](from ir.Scalar) Kernel {
	if from.IsFloat() {
		return saturate[S, D]
	}
	return convert[S, D]
}

// convert is Go's conversion, which wraps between integers and rounds to nearest even.
func convert[S, D number](dst, a, _, _ []byte) {
	d := Elements[D](dst)
	x := operandOf[S](a, len(d))
	for i := range d {
		d[i] = D(x.at(i))
	}
}

// saturate truncates floats to the nearest integer of D, and NaN to 0.
func saturate[S number, D integer](dst, a, _, _ []byte) {
	d := Elements[D](dst)
	x := operandOf[S](a, len(d))
	var least D
	if ^least < 0 {
		least = 1 << (8*unsafe.Sizeof(least) - 1)
	}
	// ^least is the greatest integer. As a float it is exact, or rounds up to one more.
	low, high := S(least), S(^least)
	for i := range d {
		switch v := x.at(i); {
		case v >= high:
			d[i] = ^least
		case v > low:
			d[i] = D(v)
		case v <= low:
			d[i] = least
		default:
			d[i] = 0
		}
	}
}

func fromF16(dst, a, _, _ []byte) {
	d := Elements[float32](dst)
	x := operandOf[float16.Float16](a, len(d))
	for i := range d {
		d[i] = x.at(i).Float32()
	}
}

// f16ToF64 keeps a NaN's bits, which a detour through f32 would not.
func f16ToF64(dst, a, _, _ []byte) {
	d := Elements[uint64](dst)
	x := operandOf[float16.Float16](a, len(d))
	for i := range d {
		if d[i] = math.Float64bits(float64(x.at(i).Float32())); x.at(i).IsNaN() {
			d[i] = uint64(ir.ApplyScalar(ir.Cast, ir.F16, ir.F64, int64(x.at(i))))
		}
	}
}

func fromBF16(dst, a, _, _ []byte) {
	d := Elements[uint32](dst)
	x := operandOf[uint16](a, len(d))
	for i := range d {
		bits := uint32(x.at(i)) << 16
		if bits<<1 > 0xff<<24 {
			bits |= 1 << 22 // A NaN becomes quiet.
		}
		d[i] = bits
	}
}

func toHalves[S float](to ir.Scalar, dst, a []byte) {
	d := Elements[uint16](dst)
	x := operandOf[S](a, len(d))
	for i := range d {
		v := float32(x.at(i))
		if unsafe.Sizeof(x.at(i)) == 8 {
			v = roundToOdd(float64(x.at(i)))
		}
		switch bits := math.Float32bits(v); {
		case to == ir.F16:
			d[i] = float16.Fromfloat32(v).Bits()
		case isNaN(v):
			d[i] = uint16(bits>>16)&0x8000 | 0x7fc0
		default:
			d[i] = uint16((bits + 0x7fff + bits>>16&1) >> 16)
		}
	}
}

// roundToOdd truncates x and sets the last bit if that lost anything. Rounding the result to a type
// with at least two digits fewer then equals rounding x itself.
func roundToOdd(x float64) float32 {
	nearest := float32(x)
	if float64(nearest) == x || isNaN(x) {
		return nearest
	}
	bits := math.Float32bits(nearest)
	if math.Abs(float64(nearest)) > math.Abs(x) {
		bits--
	}
	return math.Float32frombits(bits | 1)
}
