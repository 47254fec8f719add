package ir

import (
	"math"
	"math/bits"
)

// Fold computes an arithmetic operator other than Where; a unary one ignores b. It fails if the
// operation is invalid or its result is not an int64. The result is then the wrapped one, if any.
func Fold(op Op, a, b int64) (int64, bool) {
	switch op {
	case Add:
		return a + b, (a+b > a) == (b > 0)
	case Sub:
		return a - b, (a-b < a) == (b > 0)
	case Mul:
		return multiply(a, b)
	case Div, Mod:
		return floorDivide(op, a, b)
	case BitAnd:
		return a & b, true
	case BitOr:
		return a | b, true
	case BitXor:
		return a ^ b, true
	case Shl:
		return a << uint64(b), b >= 0 && a<<b>>b == a
	case Shr:
		return a >> uint64(b), b >= 0
	case Min:
		return min(a, b), true
	case Max:
		return max(a, b), true
	case Neg:
		return -a, a != math.MinInt64
	case Abs:
		return max(a, -a), a != math.MinInt64
	case Eq:
		return truth(a == b), true
	case Ne:
		return truth(a != b), true
	case Lt:
		return truth(a < b), true
	case Le:
		return truth(a <= b), true
	case Gt:
		return truth(a > b), true
	case Ge:
		return truth(a >= b), true
	case And:
		return truth(a != 0 && b != 0), true
	case Or:
		return truth(a != 0 || b != 0), true
	case Not:
		return truth(a == 0), true
	}
	return 0, false
}

// multiply returns the low word of a*b, and whether that is all of it.
//
// Read as unsigned, a negative factor is 2^64 too large, which adds the other factor to the high
// word of the product. With that taken off, the product fits if the high word only repeats the sign.
func multiply(a, b int64) (int64, bool) {
	unsignedHigh, low := bits.Mul64(uint64(a), uint64(b))
	high := int64(unsignedHigh)
	if a < 0 {
		high -= b
	}
	if b < 0 {
		high -= a
	}
	return int64(low), high == int64(low)>>63
}

// floorDivide computes Div or Mod. Go rounds towards zero, so a negative remainder is one step off.
func floorDivide(op Op, a, b int64) (int64, bool) {
	if b <= 0 {
		return 0, false
	}
	quotient := a / b
	remainder := a % b
	if remainder < 0 {
		quotient--
		remainder += b
	}
	if op == Div {
		return quotient, true
	}
	return remainder, true
}

// GCD returns the greatest common divisor of a and b, which is 0 only if both are.
func GCD(a, b int64) int64 {
	for b != 0 {
		a, b = b, a%b
	}
	return max(a, -a)
}
