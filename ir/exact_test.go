package ir

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
)

// keepsValue reports whether a cast gives an element with the same value, and the same sign of zero.
func keepsValue(from, to Scalar, element int64) bool {
	low, high := CastWide(from, to, element, 0)
	after, _ := CastWide(to, F64, low, high)
	before := ApplyScalar(Cast, from, F64, element)
	return before == after || math.IsNaN(FloatValue(F64, before)) && math.IsNaN(FloatValue(F64, after))
}

func TestHoldsAgreesWithEveryElementOfTheShortTypes(t *testing.T) {
	for _, from := range Scalars() {
		if from.Bits() > 16 {
			continue
		}
		for _, to := range Scalars() {
			keepsAll := true
			for element := int64(0); keepsAll && element < 1<<from.Bits(); element++ {
				keepsAll = keepsValue(from, to, element)
			}
			assert.Equal(t, keepsAll, to.Holds(from), "%v to %v", from, to)
		}
	}
}

func TestWhatHoldsTheLongTypes(t *testing.T) {
	for from, want := range map[Scalar][]Scalar{
		I32: {I32, I64, F64, C128}, U32: {I64, U32, U64, F64, C128}, I64: {I64}, U64: {U64},
		F32: {F32, F64, C64, C128}, F64: {F64, C128}, C64: {C64, C128}, C128: {C128}, Opaque: nil,
	} {
		var holders []Scalar
		for _, to := range Scalars() {
			if to.Holds(from) {
				holders = append(holders, to)
			}
		}
		assert.Equal(t, want, holders, from)
	}
}
