package vector

import (
	"encoding/binary"
	"math"
	"math/bits"
	"unsafe"

	"github.com/tlc/tlc/ir"
)

type (
	integer interface {
		int8 | int16 | int32 | int64 | uint8 | uint16 | uint32 | uint64
	}
	float  interface{ float32 | float64 }
	number interface{ integer | float }
)

// An operand reads a tile or a splat alike.
type operand[T any] struct {
	first unsafe.Pointer
	step  int
}

func operandOf[T any](b []byte, n int) operand[T] {
	var element T
	o := operand[T]{unsafe.Pointer(&b[0]), int(unsafe.Sizeof(element))}
	if len(b) < n*o.step {
		o.step = 0
	}
	return o
}

func (o operand[T]) at(i int) T { return *(*T)(unsafe.Add(o.first, i*o.step)) }

func operands[T any](dst, a, b []byte) (d []T, x, y operand[T]) {
	d = Elements[T](dst)
	return d, operandOf[T](a, len(d)), operandOf[T](b, len(d))
}

// twin returns the portable kernel of an operation.
func twin(fn ir.Op, from, to ir.Scalar) Kernel {
	var k Kernel
	switch {
	case fn == ir.Cast:
		k = castTwin(from, to)
	case ir.Add <= fn && fn <= ir.Le || fn == ir.Ratio || fn == ir.Sqrt:
		if family := families[from]; family != nil {
			k = func(dst, a, b, _ []byte) { family(fn, dst, a, b) }
		}
	}
	if k == nil {
		return byDefinition(fn, from, to)
	}
	return k
}

var families = [ir.C128 + 1]func(fn ir.Op, dst, a, b []byte){
	ir.I8: integers[int8], ir.I16: integers[int16], ir.I32: integers[int32], ir.I64: integers[int64],
	ir.U8: integers[uint8], ir.U16: integers[uint16], ir.U32: integers[uint32], ir.U64: integers[uint64],
	ir.F32: floats[float32], ir.F64: floats[float64],
}

// byDefinition returns a slow kernel that asks package ir for each element.
func byDefinition(fn ir.Op, from, to ir.Scalar) Kernel {
	in, out := from.Size(), to.Size()
	return func(dst, a, b, _ []byte) {
		n := len(dst) / out
		for i := range n {
			low, high := words(element(a, i, n, in))
			switch {
			case fn == ir.Cast:
				low, high = ir.CastWide(from, to, low, high)
			case b == nil:
				low = ir.ApplyScalar(fn, from, to, low)
			default:
				second, _ := words(element(b, i, n, in))
				low = ir.ApplyScalar(fn, from, to, low, second)
			}
			result := [2]int64{low, high}
			copy(dst[i*out:][:out], (*[16]byte)(unsafe.Pointer(&result))[:])
		}
	}
}

// element returns the bytes of element i of n, in a tile or a splat.
func element(b []byte, i, n, size int) []byte {
	if len(b) < n*size {
		i = 0
	}
	return b[i*size:][:size]
}

func words(element []byte) (low, high int64) {
	var padded [16]byte
	copy(padded[:], element)
	return int64(binary.LittleEndian.Uint64(padded[:])), int64(binary.LittleEndian.Uint64(padded[8:]))
}

func integers[T integer](fn ir.Op, dst, a, b []byte) {
	switch d, x, y := operands[T](dst, a, b); fn {
	case ir.Add:
		for i := range d {
			d[i] = x.at(i) + y.at(i)
		}
	case ir.Sub:
		for i := range d {
			d[i] = x.at(i) - y.at(i)
		}
	case ir.Mul:
		for i := range d {
			d[i] = x.at(i) * y.at(i)
		}
	case ir.Div:
		for i := range d {
			d[i], _ = divide(x.at(i), y.at(i))
		}
	case ir.Mod:
		for i := range d {
			_, d[i] = divide(x.at(i), y.at(i))
		}
	case ir.BitAnd:
		for i := range d {
			d[i] = x.at(i) & y.at(i)
		}
	case ir.BitOr:
		for i := range d {
			d[i] = x.at(i) | y.at(i)
		}
	case ir.BitXor:
		for i := range d {
			d[i] = x.at(i) ^ y.at(i)
		}
	case ir.Shl:
		for i := range d {
			d[i] = x.at(i) << uint64(y.at(i))
		}
	case ir.Shr:
		for i := range d {
			d[i] = x.at(i) >> uint64(y.at(i))
		}
	case ir.Min:
		for i := range d {
			d[i] = min(x.at(i), y.at(i))
		}
	case ir.Max:
		for i := range d {
			d[i] = max(x.at(i), y.at(i))
		}
	default:
		comparisons[T](fn, dst, a, b)
	}
}

// divide rounds down. Division by zero gives zeros.
func divide[T integer](x, y T) (quotient, remainder T) {
	if y == 0 {
		return 0, 0
	}
	quotient, remainder = x/y, x%y
	if remainder != 0 && (x < 0) != (y < 0) {
		return quotient - 1, remainder + y
	}
	return quotient, remainder
}

func floats[T float](fn ir.Op, dst, a, b []byte) {
	if b == nil {
		b = a
	}
	switch d, x, y := operands[T](dst, a, b); fn {
	case ir.Eq, ir.Ne, ir.Lt, ir.Le:
		comparisons[T](fn, dst, a, b)
	case ir.Min, ir.Max:
		for i := range d {
			u, v := x.at(i), y.at(i)
			if isNaN(u) || fn == ir.Min && u < v || fn == ir.Max && u > v {
				v = u
			}
			d[i] = v
		}
	default:
		for i := untilNaN(fn, d, x, y, 0); i < len(d); i = untilNaN(fn, d, x, y, i+1) {
			d[i] = nanOf(x.at(i), y.at(i))
		}
	}
}

// untilNaN computes from element i on, and returns where it stopped: at the end, or at a NaN. Which NaN
// Go gives depends on the processor, and on the order in which the compiler puts the operands.
func untilNaN[T float](fn ir.Op, d []T, x, y operand[T], i int) int {
	switch fn {
	case ir.Add:
		for ; uint(i) < uint(len(d)); i++ {
			result := x.at(i) + y.at(i)
			if isNaN(result) {
				break
			}
			d[i] = result
		}
	case ir.Sub:
		for ; uint(i) < uint(len(d)); i++ {
			result := x.at(i) - y.at(i)
			if isNaN(result) {
				break
			}
			d[i] = result
		}
	case ir.Mul:
		for ; uint(i) < uint(len(d)); i++ {
			result := x.at(i) * y.at(i)
			if isNaN(result) {
				break
			}
			d[i] = result
		}
	case ir.Ratio:
		for ; uint(i) < uint(len(d)); i++ {
			result := x.at(i) / y.at(i)
			if isNaN(result) {
				break
			}
			d[i] = result
		}
	case ir.Sqrt:
		for ; uint(i) < uint(len(d)); i++ {
			result := T(math.Sqrt(float64(x.at(i))))
			if isNaN(result) {
				break
			}
			d[i] = result
		}
	}
	return i
}

func isNaN[T float](x T) bool { return x != x } //nolint:gocritic // Only a NaN differs from itself.

// nanOf returns the first operand that is a NaN, made quiet, or else the negative quiet NaN.
func nanOf[T float](x, y T) T {
	switch {
	case isNaN(x):
	case isNaN(y):
		x = y
	default:
		x = T(math.Inf(-1))
	}
	if unsafe.Sizeof(x) == 4 {
		*(*uint32)(unsafe.Pointer(&x)) |= 1 << 22
	} else {
		*(*uint64)(unsafe.Pointer(&x)) |= 1 << 51
	}
	return x
}

func comparisons[T number](fn ir.Op, dst, a, b []byte) {
	switch d, x, y := operands[T](dst, a, b); fn {
	case ir.Eq, ir.Ne:
		for i := range d {
			d[i] = T(truth((x.at(i) == y.at(i)) == (fn == ir.Eq)))
		}
	case ir.Lt:
		for i := range d {
			d[i] = T(truth(x.at(i) < y.at(i)))
		}
	case ir.Le:
		for i := range d {
			d[i] = T(truth(x.at(i) <= y.at(i)))
		}
	}
}

func truth(holds bool) uint8 {
	if holds {
		return 1
	}
	return 0
}

func selectTwin(size int) Kernel {
	switch size {
	case 1:
		return choose[uint8]
	case 2:
		return choose[uint16]
	case 4:
		return choose[uint32]
	case 8:
		return choose[uint64]
	}
	return func(dst, a, b, c []byte) {
		n := len(dst) / size
		for i := range n {
			chosen := b
			if element(a, i, n, 1)[0] == 0 {
				chosen = c
			}
			copy(dst[i*size:], element(chosen, i, n, size))
		}
	}
}

func choose[T integer](dst, a, b, c []byte) {
	d, condition, x := operands[T](dst, a, b)
	y := operandOf[T](c, len(d))
	for i := range d {
		mask := -T(truth(condition.at(i) != 0))
		d[i] = x.at(i)&mask | y.at(i)&^mask
	}
}

func swapTwin(width int) Kernel {
	switch width {
	case 2:
		return reverse[uint16]
	case 4:
		return reverse[uint32]
	}
	return reverse[uint64]
}

func reverse[T uint16 | uint32 | uint64](dst, a, _, _ []byte) {
	d, x, _ := operands[T](dst, a, a)
	for i := range d {
		d[i] = T(bits.ReverseBytes64(uint64(x.at(i))) >> (64 - 8*unsafe.Sizeof(d[0])))
	}
}
