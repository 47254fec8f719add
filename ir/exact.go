package ir

import "math"

// Holds reports whether s has every value of another scalar, so that a cast to s and back changes
// nothing but which NaN, or which true, an element is.
func (s Scalar) Holds(other Scalar) bool {
	switch {
	case s == Opaque || other == Opaque:
		return false
	case s == other:
		return true
	case s.IsComplex():
		return s.Part().Holds(other.Part())
	case other.IsComplex():
		return false
	case other.Kind() == KindFloat:
		return s.Kind() == KindFloat && holdsFloats(s, other)
	}
	least, most := other.IntegerRange()
	if s.Kind() == KindFloat {
		return holdsIntegersUpTo(s, max(-float64(least), float64(most)))
	}
	ownLeast, ownMost := s.IntegerRange()
	return ownLeast <= least && most <= ownMost
}

// holdsIntegersUpTo reports whether a float has each integer of either sign up to a magnitude.
func holdsIntegersUpTo(s Scalar, magnitude float64) bool {
	layout := s.Float()
	withoutGaps := math.Ldexp(1, layout.FractionBits+1)
	return layout.Specials != PowersOfTwo && magnitude <= min(withoutGaps, FloatValue(s, layout.Largest()))
}

// holdsFloats reports whether s has as many digits as other, and each of other's extremes. Every value
// of other is a multiple of its least positive one, so s then has the digits for it, even as a subnormal.
func holdsFloats(s, other Scalar) bool {
	if s.Float().FractionBits < other.Float().FractionBits {
		return false
	}
	leastPositive := int64(1)
	if other.Float().Specials == PowersOfTwo {
		leastPositive = 0
	}
	extremes := []int64{leastPositive, other.Float().Largest()}
	for _, special := range []float64{math.Copysign(0, -1), math.Inf(-1), math.NaN()} {
		extremes = append(extremes, FloatBits(other, special))
	}
	for _, element := range extremes {
		x := FloatValue(other, element)
		y := FloatValue(s, FloatBits(s, x))
		bothNaN := math.IsNaN(x) && math.IsNaN(y)
		if !bothNaN && math.Float64bits(x) != math.Float64bits(y) {
			return false
		}
	}
	return true
}
