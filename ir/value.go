package ir

import (
	"cmp"
	"math"
)

// ApplyScalar defines the elementwise operations. It returns fn of elements of the type from, as an
// element of the type to; [Expr] describes both. Only an argument's low bytes count. For c128, which
// does not fit an int64, see [CastWide].
//
// The results are NumPy's on x86, on every processor: arithmetic passes on its first NaN operand, made
// quiet, and an invalid operation gives the negative quiet NaN.
func ApplyScalar(fn Op, from, to Scalar, args ...int64) int64 {
	a, b := from.Wrap(args[0]), from.Wrap(args[len(args)-1])
	switch {
	case fn == Cast:
		low, _ := CastWide(from, to, a, 0)
		return low
	case fn == Where && Bool.Wrap(args[0]) != 0:
		return from.Wrap(args[1])
	case fn == Where:
		return b
	case from.IsFloat():
		return applyFloat(fn, from, a, b)
	}
	return from.Wrap(applyInteger(fn, from, a, b))
}

// Wrap returns the element of s that has the low bytes of n.
func (s Scalar) Wrap(n int64) int64 {
	spare := 64 - 8*s.Size()
	switch {
	case spare <= 0 || s == Opaque:
		return n
	case s.IsSigned():
		return n << spare >> spare
	}
	return int64(uint64(n) << spare >> spare)
}

func applyInteger(fn Op, s Scalar, a, b int64) int64 {
	order := cmp.Compare(a, b)
	if s == U64 {
		order = cmp.Compare(uint64(a), uint64(b))
	}
	switch fn {
	case Div, Mod:
		quotient, remainder := divide(s, a, b)
		if fn == Div {
			return quotient
		}
		return remainder
	case Shl: // A negative count acts as one past the width.
		return a << uint64(b)
	case Shr:
		if s.IsSigned() {
			return a >> uint64(b)
		}
		return int64(uint64(a) >> uint64(b))
	case Min, Max:
		if (order < 0) == (fn == Min) {
			return a
		}
		return b
	case Abs:
		if !s.IsSigned() {
			return a
		}
	case Eq, Ne, Lt, Le, Gt, Ge:
		a, b = int64(order), 0
	}
	wrapped, _ := Fold(fn, a, b)
	return wrapped
}

// divide rounds down, for a divisor of either sign. Division by zero gives zeros.
func divide(s Scalar, a, b int64) (quotient, remainder int64) {
	switch {
	case b == 0:
		return 0, 0
	case !s.IsSigned():
		return int64(uint64(a) / uint64(b)), int64(uint64(a) % uint64(b))
	case a%b != 0 && (a < 0) != (b < 0):
		return a/b - 1, a%b + b
	}
	return a / b, a % b
}

// applyFloat computes in f64 and rounds to s. For + - * / and sqrt that equals rounding once,
// because f64 has more than twice the digits of any narrower type, and two more.
func applyFloat(fn Op, s Scalar, a, b int64) int64 {
	x, y := floatValue(s, a), floatValue(s, b)
	sign := int64(1) << (8*s.Size() - 1)
	switch fn {
	case Add, Sub, Mul, Ratio, Sqrt:
		return floatBits(s, arithmetic(fn, x, y))
	case Neg:
		return a ^ sign
	case Abs:
		return a &^ sign
	case Min, Max:
		// Between 0 and -0, NumPy keeps the first in f16 and the second in every other type.
		if math.IsNaN(x) || fn == Min && x < y || fn == Max && x > y || s == F16 && x == y {
			return a
		}
		return b
	}
	holds := fn == Ne
	if !math.IsNaN(x) && !math.IsNaN(y) {
		result, _ := Fold(fn, int64(cmp.Compare(x, y)), 0)
		holds = result != 0
	}
	return floatBits(s, float64(truth(holds)))
}

func arithmetic(fn Op, x, y float64) (result float64) {
	switch fn {
	case Add:
		result = x + y
	case Sub:
		result = x - y
	case Mul:
		result = x * y
	case Ratio:
		result = x / y
	case Sqrt:
		result = math.Sqrt(x)
	}
	if !math.IsNaN(result) {
		return result
	}
	const quiet = 1 << 51
	for _, operand := range [...]float64{x, y} {
		if math.IsNaN(operand) {
			return math.Float64frombits(math.Float64bits(operand) | quiet)
		}
	}
	return math.Float64frombits(0xfff<<52 | quiet)
}

// CastWide is the cast between any two scalars, on elements held in two words. The high word is the
// imaginary part of a c128, and is 0 for other types. A cast to a real type drops the imaginary part.
func CastWide(from, to Scalar, low, high int64) (int64, int64) {
	if from == to {
		return from.Wrap(low), high
	}
	switch from {
	case C64:
		from, high = F32, low>>32
	case C128:
		from = F64
	}
	re, im := from.Wrap(low), from.Wrap(high)
	switch to {
	case C64:
		return castReal(from, F32, re) | castReal(from, F32, im)<<32, 0
	case C128:
		return castReal(from, F64, re), castReal(from, F64, im)
	case Bool:
		return castReal(from, Bool, re) | castReal(from, Bool, im), 0
	}
	return castReal(from, to, re), 0
}

func castReal(from, to Scalar, a int64) int64 {
	if from == Bool {
		from, a = U8, truth(a != 0)
	}
	switch {
	case from == to:
		return a
	case from.IsFloat() && to == Bool:
		return truth(floatValue(from, a) != 0)
	case from.IsFloat() && to.IsFloat():
		return floatBits(to, floatValue(from, a))
	case from.IsFloat():
		return saturate(to, floatValue(from, a))
	case to == Bool:
		return truth(a != 0)
	case to.IsInteger():
		return to.Wrap(a)
	}
	magnitude, sign := uint64(a), 1.0
	if from.IsSigned() && a < 0 {
		magnitude, sign = -magnitude, -1
	}
	// Bits that f64 would round away are kept as one sticky bit, so that only the last step rounds.
	if to != F64 && magnitude > 1<<53 && magnitude&0x7ff != 0 {
		magnitude = magnitude&^0x7ff | 0x800
	}
	return floatBits(to, math.Copysign(float64(magnitude), sign))
}

// saturate truncates x to the nearest value of an integer type. NaN gives 0.
func saturate(s Scalar, x float64) int64 {
	width, least := 8*s.Size(), int64(0)
	if s.IsSigned() {
		width--
		least = -1 << width
	}
	switch {
	case math.IsNaN(x):
		return 0
	case x >= math.Ldexp(1, width):
		return 1<<width - 1
	case x <= float64(least):
		return least
	case x < 0:
		return int64(x)
	}
	return int64(uint64(x))
}

// floatValue returns the value of a float element, exactly.
func floatValue(s Scalar, bits int64) float64 {
	switch s {
	case F64:
		return math.Float64frombits(uint64(bits))
	case F32:
		return float64(math.Float32frombits(uint32(bits)))
	case BF16:
		return floatValue(F32, bits<<16)
	}
	sign, exponent, fraction := bits>>15&1, int(bits>>10&0x1f), bits&0x3ff
	switch exponent {
	case 0x1f:
		return floatValue(F64, sign<<63|0x7ff<<52|fraction<<42)
	case 0:
		exponent++
	default:
		fraction |= 0x400
	}
	return math.Copysign(math.Ldexp(float64(fraction), exponent-25), float64(-sign))
}

// floatBits rounds x to the nearest element of a float type, ties to even.
func floatBits(s Scalar, x float64) int64 {
	switch s {
	case F64:
		return int64(math.Float64bits(x))
	case F32:
		return int64(math.Float32bits(float32(x)))
	}
	digits, bias := 10, 15
	if s == BF16 {
		digits, bias = 7, 127
	}
	sign, infinity := truth(math.Signbit(x))<<15, int64(2*bias+1)<<digits
	switch {
	case math.IsNaN(x) && s == F16:
		return sign | 0x7e00 | int64(math.Float64bits(x)>>42&0x3ff)
	case math.IsNaN(x):
		return sign | 0x7fc0
	case math.IsInf(x, 0):
		return sign | infinity
	case x == 0:
		return sign
	}
	// The significand includes the hidden bit, so one that rounds up carries into the exponent.
	exponent := max(math.Ilogb(x), 1-bias)
	significand := int64(math.RoundToEven(math.Ldexp(math.Abs(x), digits-exponent)))
	return sign | min(int64(exponent+bias-1)<<digits+significand, infinity)
}
