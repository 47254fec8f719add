package ir

import "math"

// CastWide is the cast between any two scalars, on elements held in two words. The high word is the
// imaginary part of a c128, and is 0 for other types. A cast to a real type drops the imaginary part.
func CastWide(from, to Scalar, low, high int64) (int64, int64) {
	if from == to {
		return from.Wrap(low), high
	}
	if from == C64 {
		high = low >> 32
	}
	part, re := widen(from.Part(), from.Part().Wrap(low))
	im := part.Wrap(high)

	switch to {
	case C64:
		return castReal(part, F32, re) | castReal(part, F32, im)<<32, 0
	case C128:
		return castReal(part, F64, re), castReal(part, F64, im)
	case Bool:
		return castReal(part, Bool, re) | castReal(part, Bool, im), 0
	}
	return castReal(part, to, re), 0
}

// widen returns a real element exactly, in a type that has arithmetic.
func widen(s Scalar, element int64) (Scalar, int64) {
	spare := 64 - s.Bits()
	switch {
	case s == Bool:
		return U8, truth(element != 0)
	case !s.IsNarrow():
		return s, element
	case s.Kind() == KindFloat:
		return F64, FloatBits(F64, FloatValue(s, element))
	case s.Kind() == KindSigned:
		return I8, element << spare >> spare
	}
	return U8, int64(uint64(element) << spare >> spare)
}

// castReal converts an element of a type that has arithmetic to any real type.
func castReal(from, to Scalar, a int64) int64 {
	switch {
	case from == to:
		return a
	case from.IsFloat() && to == Bool:
		return truth(FloatValue(from, a) != 0)
	case from.IsFloat() && to.Kind() == KindFloat:
		return FloatBits(to, FloatValue(from, a))
	case from.IsFloat():
		return integerElement(to, saturate(to, FloatValue(from, a)))
	case to == Bool:
		return truth(a != 0)
	case to.Kind() == KindFloat:
		return integerToFloat(from, to, a)
	}
	return integerElement(to, a)
}

// integerElement returns the element of an integer type of any width that has the low bits of n.
func integerElement(s Scalar, n int64) int64 {
	if s.IsNarrow() {
		return n & (1<<s.Bits() - 1)
	}
	return s.Wrap(n)
}

func integerToFloat(from, to Scalar, a int64) int64 {
	magnitude := uint64(a)
	sign := 1.0
	if from.IsSigned() && a < 0 {
		magnitude = -magnitude
		sign = -1
	}

	// Bits that f64 would round away are kept as one sticky bit, so that only the last step rounds.
	const roundedAway = 1<<11 - 1
	if to != F64 && magnitude > 1<<53 && magnitude&roundedAway != 0 {
		magnitude = magnitude&^roundedAway | (roundedAway + 1)
	}
	return FloatBits(to, math.Copysign(float64(magnitude), sign))
}

// saturate truncates x to the nearest value of an integer type. NaN gives 0.
func saturate(s Scalar, x float64) int64 {
	least, most := s.IntegerRange()
	switch {
	case math.IsNaN(x):
		return 0
	case x >= float64(most): // which is most+1 where most does not fit a float
		return int64(most)
	case x <= float64(least):
		return least
	case x < 0:
		return int64(x)
	}
	return int64(uint64(x))
}
