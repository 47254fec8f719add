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
	a := from.Wrap(args[0])
	b := from.Wrap(args[len(args)-1])
	switch {
	case fn == Cast:
		low, _ := CastWide(from, to, a, 0)
		return low
	case fn == Reinterpret:
		return to.Wrap(a)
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
		holds, _ := Fold(fn, int64(order), 0)
		return holds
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
	x, y := FloatValue(s, a), FloatValue(s, b)
	sign := s.Float().signBit()
	switch fn {
	case Add, Sub, Mul, Ratio, Sqrt, Floor, Ceil, Round:
		return FloatBits(s, arithmetic(fn, x, y))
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

	// What remains is a comparison, in which a NaN differs from everything.
	holds := fn == Ne
	if !math.IsNaN(x) && !math.IsNaN(y) {
		result, _ := Fold(fn, int64(cmp.Compare(x, y)), 0)
		holds = result != 0
	}
	return FloatBits(s, float64(truth(holds)))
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
	case Floor:
		result = math.Floor(x)
	case Ceil:
		result = math.Ceil(x)
	case Round:
		result = math.RoundToEven(x)
	}
	if !math.IsNaN(result) {
		return result
	}

	// Processors differ in which NaN they give, so it is chosen here.
	for _, operand := range [...]float64{x, y} {
		if math.IsNaN(operand) {
			return math.Float64frombits(math.Float64bits(operand) | f64QuietBit)
		}
	}
	return nan(-1)
}
