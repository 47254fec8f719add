package vector

import (
	"math"
	"unsafe"

	"github.com/tlc/tlc/exec/internal/loop"
	"github.com/tlc/tlc/ir"
)

// onFloats is for floats of T, whose bits are a U.
func onFloats[T float, U unsigned](f *loop.Formula) operation {
	switch f.Func {
	case ir.Eq, ir.Ne, ir.Lt, ir.Le:
		return func(dst, a, b, _ unsafe.Pointer, n int) { compare[T, U](f.Func, dst, a, b, n) }
	case ir.Min, ir.Max:
		return func(dst, a, b, _ unsafe.Pointer, n int) { extremes[T, U](f.Func, dst, a, b, n) }
	case ir.Add, ir.Sub, ir.Mul, ir.Ratio, ir.Sqrt, ir.Floor, ir.Ceil, ir.Round:
		return func(dst, a, b, _ unsafe.Pointer, n int) {
			if len(f.Args) == 1 {
				b = a
			}
			d, x, y := arrays[T](dst, a, b, n)
			done, sum := floatsByFours[T](f.Func, dst, a, b, n)
			if isNaN(sum + floats(f.Func, d[done:], x[done:], y[done:])) {
				mendNaNs(d, x, y)
			}
		}
	}
	return nil
}

// floatsByFours is floats for the commonest operators, and returns how many elements it did.
func floatsByFours[T float](fn ir.Op, dst, a, b unsafe.Pointer, n int) (done int, sum T) {
	store := func(r0, r1, r2, r3 T) {
		d := four[T](dst, done)
		d[0], d[1], d[2], d[3] = r0, r1, r2, r3
		sum += (r0 + r1) + (r2 + r3)
	}
	for ; done+4 <= n && fn == ir.Add; done += 4 {
		x, y := four[T](a, done), four[T](b, done)
		store(x[0]+y[0], x[1]+y[1], x[2]+y[2], x[3]+y[3])
	}
	for ; done+4 <= n && fn == ir.Sub; done += 4 {
		x, y := four[T](a, done), four[T](b, done)
		store(x[0]-y[0], x[1]-y[1], x[2]-y[2], x[3]-y[3])
	}
	for ; done+4 <= n && fn == ir.Mul; done += 4 {
		x, y := four[T](a, done), four[T](b, done)
		store(x[0]*y[0], x[1]*y[1], x[2]*y[2], x[3]*y[3])
	}
	return done, sum
}

// floats computes as Go does. It returns a NaN if any result is one, and sometimes if none is.
func floats[T float](fn ir.Op, d, x, y []T) T {
	x, y = x[:len(d)], y[:len(d)]
	switch fn {
	case ir.Add, ir.Sub, ir.Mul:
		addSubOrMul(fn, d, x, y)
	case ir.Ratio:
		for i := range d {
			d[i] = x[i] / y[i]
		}
	case ir.Sqrt:
		for i := range d {
			d[i] = T(math.Sqrt(float64(x[i])))
		}
	case ir.Floor:
		for i := range d {
			d[i] = T(math.Floor(float64(x[i])))
		}
	case ir.Ceil:
		for i := range d {
			d[i] = T(math.Ceil(float64(x[i])))
		}
	case ir.Round:
		for i := range d {
			d[i] = T(math.RoundToEven(float64(x[i])))
		}
	}
	var sum T
	for ; len(d) >= 4; d = d[4:] {
		sum += (d[0] + d[1]) + (d[2] + d[3])
	}
	for _, result := range d {
		sum += result
	}
	return sum
}

func isNaN[T float](x T) bool { return x != x } //nolint:gocritic // Only a NaN differs from itself.

// mendNaNs makes each NaN in d the first operand that is a NaN, made quiet, or else the negative quiet
// NaN. Which one Go gives depends on the processor, and on the order in which the compiler puts the operands.
func mendNaNs[T float](d, x, y []T) {
	for i := range d {
		switch {
		case !isNaN(d[i]):
			continue
		case isNaN(x[i]):
			d[i] = x[i]
		case isNaN(y[i]):
			d[i] = y[i]
		default:
			d[i] = T(math.Inf(-1))
		}
		if unsafe.Sizeof(d[i]) == 4 {
			*(*uint32)(unsafe.Pointer(&d[i])) |= 1 << 22
		} else {
			*(*uint64)(unsafe.Pointer(&d[i])) |= 1 << 51
		}
	}
}

// extremes chooses between the bits of its operands, since a branch would be mispredicted.
func extremes[T float, U unsigned](fn ir.Op, dst, a, b unsafe.Pointer, n int) {
	d, first, second := arrays[U](dst, a, b, n)
	x, y := array[T](a, n), array[T](b, n)
	if fn == ir.Max {
		x, y = y, x
	}
	for i, own := range array[T](a, n) {
		mask := -U(truth(x[i] < y[i]) | truth(isNaN(own)))
		d[i] = second[i] ^ (first[i]^second[i])&mask
	}
}
