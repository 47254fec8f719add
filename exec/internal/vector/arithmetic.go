package vector

import (
	"encoding/binary"
	"math"
	"math/bits"
	"unsafe"

	"github.com/tlc/tlc/exec/internal/loop"
	"github.com/tlc/tlc/ir"
)

type (
	unsigned interface {
		uint8 | uint16 | uint32 | uint64
	}
	integer interface {
		int8 | int16 | int32 | int64 | unsigned
	}
	float  interface{ float32 | float64 }
	number interface{ integer | float }
)

// portableOperation returns the root of f in Go.
func portableOperation(f *loop.Formula) operation {
	var found operation
	switch {
	case f.Kind == loop.KindCast:
		found = portableCast(f.From, f.To)
	case f.Kind == loop.KindSelect:
		found = selection(f.Size)
	case f.Kind == loop.KindSwap:
		found = swap(f.From.Size(), f.Size)
	case arithmetics[f.From] != nil:
		found = arithmetics[f.From](f)
	}
	if found == nil {
		return byDefinition(f)
	}
	return found
}

// arithmetics has, for each type that Go has, the function that finds an operation on it, or gives nil.
var arithmetics = [ir.ScalarCount]func(*loop.Formula) operation{
	ir.I8: onIntegers[int8], ir.I16: onIntegers[int16], ir.I32: onIntegers[int32], ir.I64: onIntegers[int64],
	ir.U8: onIntegers[uint8], ir.U16: onIntegers[uint16], ir.U32: onIntegers[uint32], ir.U64: onIntegers[uint64],
	ir.F32: onFloats[float32, uint32], ir.F64: onFloats[float64, uint64],
}

// byDefinition returns a slow operation that asks package ir for each element.
func byDefinition(f *loop.Formula) operation {
	in, out := f.From.Size(), f.Size
	return func(dst, a, b, _ unsafe.Pointer, n int) {
		for i := range n {
			result := words(a, i, in)
			switch {
			case f.Kind == loop.KindCast:
				result[0], result[1] = ir.CastWide(f.From, f.To, result[0], result[1])
			case len(f.Args) == 1:
				result[0] = ir.ApplyScalar(f.Func, f.From, f.To, result[0])
			default:
				result[0] = ir.ApplyScalar(f.Func, f.From, f.To, result[0], words(b, i, in)[0])
			}
			copy(array[byte](unsafe.Add(dst, i*out), out), array[byte](unsafe.Pointer(&result), out))
		}
	}
}

// words returns element i of some that have a size, in two words.
func words(p unsafe.Pointer, i, size int) (element [2]int64) {
	copy(array[byte](unsafe.Pointer(&element), size), array[byte](unsafe.Add(p, i*size), size))
	return element
}

func arrays[T any](dst, a, b unsafe.Pointer, n int) (d, x, y []T) {
	return array[T](dst, n), array[T](a, n), array[T](b, n)
}

func onIntegers[T integer](f *loop.Formula) operation {
	if f.Kind == loop.KindCompare {
		return func(dst, a, b, _ unsafe.Pointer, n int) { compare[T, T](f.Func, dst, a, b, n) }
	}
	if d, byConstant := f.Divisor(); byConstant && (f.Size < 8 || f.From.IsSigned()) {
		return divideBy[T](d)
	}
	switch f.Func {
	case ir.BitAnd, ir.BitOr, ir.BitXor:
		return func(dst, a, b, _ unsafe.Pointer, n int) { bitwise(f.Func, dst, a, b, n*f.Size) }
	case ir.Min, ir.Max:
		return func(dst, a, b, _ unsafe.Pointer, n int) { extremeIntegers[T](f.Func, dst, a, b, n) }
	case ir.Add, ir.Sub, ir.Mul, ir.Div, ir.Mod, ir.Shl, ir.Shr:
		if worksOnWords(f) {
			return shiftBy[T](f.Func, uint64(f.Args[1].Bits))
		}
		return func(dst, a, b, _ unsafe.Pointer, n int) { integers[T](f.Func, dst, a, b, n) }
	}
	return nil
}

// worksOnWords reports whether the portable operation takes all the elements in a word at once.
func worksOnWords(f *loop.Formula) bool {
	switch f.Func {
	case ir.BitAnd, ir.BitOr, ir.BitXor:
		return true
	case ir.Shl, ir.Shr:
		return f.Args[1].IsConstant() && (f.Func == ir.Shl || !f.From.IsSigned())
	}
	return false
}

// four returns elements i to i+3 at p. The busiest loops take four a turn, as Go unrolls none.
func four[T any](p unsafe.Pointer, i int) *[4]T {
	var element T
	return (*[4]T)(unsafe.Add(p, uintptr(i)*unsafe.Sizeof(element)))
}

func extremeIntegers[T integer](fn ir.Op, dst, a, b unsafe.Pointer, n int) {
	i := 0
	for ; i+4 <= n && fn == ir.Min; i += 4 {
		d, x, y := four[T](dst, i), four[T](a, i), four[T](b, i)
		d[0], d[1], d[2], d[3] = min(x[0], y[0]), min(x[1], y[1]), min(x[2], y[2]), min(x[3], y[3])
	}
	for ; i+4 <= n; i += 4 {
		d, x, y := four[T](dst, i), four[T](a, i), four[T](b, i)
		d[0], d[1], d[2], d[3] = max(x[0], y[0]), max(x[1], y[1]), max(x[2], y[2]), max(x[3], y[3])
	}
	for d, x, y := arrays[T](dst, a, b, n); i < n; i++ {
		d[i] = max(x[i], y[i])
		if fn == ir.Min {
			d[i] = min(x[i], y[i])
		}
	}
}

// addSubOrMul does the operators that Go spells alike for integers and floats.
func addSubOrMul[T number](fn ir.Op, d, x, y []T) {
	x, y = x[:len(d)], y[:len(d)]
	switch fn {
	case ir.Add:
		for i := range d {
			d[i] = x[i] + y[i]
		}
	case ir.Sub:
		for i := range d {
			d[i] = x[i] - y[i]
		}
	case ir.Mul:
		for i := range d {
			d[i] = x[i] * y[i]
		}
	}
}

func integers[T integer](fn ir.Op, dst, a, b unsafe.Pointer, n int) {
	d, x, y := arrays[T](dst, a, b, n)
	switch fn {
	case ir.Add, ir.Sub, ir.Mul:
		addSubOrMul(fn, d, x, y)
	case ir.Div:
		for i := range d {
			d[i], _ = divide(x[i], y[i])
		}
	case ir.Mod:
		for i := range d {
			_, d[i] = divide(x[i], y[i])
		}
	case ir.Shl:
		for i := range d {
			d[i] = x[i] << uint64(y[i])
		}
	case ir.Shr:
		for i := range d {
			d[i] = x[i] >> uint64(y[i])
		}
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

// divideBy divides what fits an int64 by d >= 2, rounding down. For a negative x, ^x = -x-1 is not
// negative, and ⌊x/d⌋ = ^⌊^x/d⌋.
func divideBy[T integer](d int64) operation {
	m, shift := loop.Reciprocal(d, 63)
	return func(dst, a, _, _ unsafe.Pointer, n int) {
		quotients, x, _ := arrays[T](dst, a, a, n)
		for i := range quotients {
			flip := int64(x[i]) >> 63
			high, _ := bits.Mul64(uint64(int64(x[i])^flip), m)
			quotients[i] = T(int64(high>>(shift&63)) ^ flip)
		}
	}
}

// bitwise works on words, since it is the same for elements of every size.
func bitwise(fn ir.Op, dst, a, b unsafe.Pointer, bytes int) {
	words := bytes / wordSize &^ 3
	for i := 0; i < words; i += 4 {
		d, x, y := four[uint64](dst, i), four[uint64](a, i), four[uint64](b, i)
		switch fn {
		case ir.BitAnd:
			d[0], d[1], d[2], d[3] = x[0]&y[0], x[1]&y[1], x[2]&y[2], x[3]&y[3]
		case ir.BitOr:
			d[0], d[1], d[2], d[3] = x[0]|y[0], x[1]|y[1], x[2]|y[2], x[3]|y[3]
		default:
			d[0], d[1], d[2], d[3] = x[0]^y[0], x[1]^y[1], x[2]^y[2], x[3]^y[3]
		}
	}
	rest, left, right := arrays[byte](dst, a, b, bytes)
	for i := words * wordSize; i < bytes; i++ {
		result, _ := ir.Fold(fn, int64(left[i]), int64(right[i]))
		rest[i] = byte(result)
	}
}

// shiftBy shifts zeros in. It rotates whole words, and clears the bits that came from another element.
func shiftBy[T integer](fn ir.Op, count uint64) operation {
	const wordBits = 64
	size := int(unsafe.Sizeof(T(0)))
	ones := uint64(math.MaxUint64) >> (wordBits - 8*size)
	kept := ones >> count
	rotation := -int(count % wordBits)
	if fn == ir.Shl {
		kept = ones << count & ones
		rotation = -rotation
	}
	kept *= math.MaxUint64 / ones // once for each element of a word
	return func(dst, a, _, _ unsafe.Pointer, n int) {
		words := n * size / wordSize &^ 3
		rotateWords(dst, a, words, rotation, kept)
		rest, from, _ := arrays[T](dst, a, a, n)
		for i := words * wordSize / size; i < n; i++ {
			rest[i] = T(bits.RotateLeft64(uint64(from[i]), rotation) & kept)
		}
	}
}

// rotateWords rotates and masks a multiple of four words.
func rotateWords(dst, a unsafe.Pointer, words, rotation int, kept uint64) {
	for i := 0; i < words; i += 4 {
		d, x := four[uint64](dst, i), four[uint64](a, i)
		d[0] = bits.RotateLeft64(x[0], rotation) & kept
		d[1] = bits.RotateLeft64(x[1], rotation) & kept
		d[2] = bits.RotateLeft64(x[2], rotation) & kept
		d[3] = bits.RotateLeft64(x[3], rotation) & kept
	}
}

func compare[T number, U integer](fn ir.Op, dst, a, b unsafe.Pointer, n int) {
	d, x, y := array[U](dst, n), array[T](a, n), array[T](b, n)
	switch fn {
	case ir.Eq:
		for i := range d {
			d[i] = U(truth(x[i] == y[i]))
		}
	case ir.Ne:
		for i := range d {
			d[i] = U(truth(x[i] != y[i]))
		}
	case ir.Lt:
		for i := range d {
			d[i] = U(truth(x[i] < y[i]))
		}
	case ir.Le:
		for i := range d {
			d[i] = U(truth(x[i] <= y[i]))
		}
	}
}

func truth(holds bool) uint8 {
	if holds {
		return 1
	}
	return 0
}

func selection(size int) operation {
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
	return func(dst, a, b, c unsafe.Pointer, n int) {
		for i, condition := range array[byte](a, n) {
			chosen := b
			if condition == 0 {
				chosen = c
			}
			copy(array[byte](unsafe.Add(dst, i*size), size), array[byte](unsafe.Add(chosen, i*size), size))
		}
	}
}

func choose[T unsigned](dst, a, b, c unsafe.Pointer, n int) {
	d, yes, no := arrays[T](dst, b, c, n)
	for i, condition := range array[T](a, n) {
		d[i] = no[i] ^ (yes[i]^no[i])&-T(truth(condition != 0))
	}
}

// swap reverses each group of width bytes in elements of a size.
func swap(width, size int) operation {
	return func(dst, a, _, _ unsafe.Pointer, n int) {
		d, x, _ := arrays[byte](dst, a, a, n*size)
		for at := 0; at < len(d); at += width {
			switch width {
			case 2:
				binary.LittleEndian.PutUint16(d[at:], binary.BigEndian.Uint16(x[at:]))
			case 4:
				binary.LittleEndian.PutUint32(d[at:], binary.BigEndian.Uint32(x[at:]))
			default:
				binary.LittleEndian.PutUint64(d[at:], binary.BigEndian.Uint64(x[at:]))
			}
		}
	}
}
