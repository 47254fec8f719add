package ir

import "math"

// A FloatLayout is a binary floating-point encoding: a sign, then an exponent, then a fraction.
type FloatLayout struct {
	ExponentBits, FractionBits int
	Bias                       int
	Specials                   Specials
}

// Specials says which bit patterns of a float are not numbers.
type Specials uint8

// The ways to spend patterns on infinity and NaN.
const (
	IEEE           Specials = iota // the top exponent holds the infinities and the NaNs
	NaNIsAllOnes                   // no infinity; the top pattern of each sign is NaN
	NaNIsMinusZero                 // no infinity; the pattern of -0 is the one NaN
	AllFinite                      // no infinity and no NaN
	PowersOfTwo                    // an exponent alone, with no sign and no zero; all ones is NaN
)

// signBit lies just above the exponent.
func (f FloatLayout) signBit() int64 { return 1 << (f.ExponentBits + f.FractionBits) }

// Largest returns the bits of the largest finite value.
func (f FloatLayout) Largest() int64 {
	allOnes := f.signBit() - 1
	switch f.Specials {
	case IEEE:
		return allOnes - 1<<f.FractionBits
	case NaNIsAllOnes, PowersOfTwo:
		return allOnes - 1
	}
	return allOnes
}

const (
	f64FractionBits = 52
	f64Infinity     = 0x7ff << f64FractionBits
	f64QuietBit     = 1 << (f64FractionBits - 1)
)

// nan returns a quiet NaN with the sign of sign.
func nan(sign float64) float64 {
	return math.Copysign(math.Float64frombits(f64Infinity|f64QuietBit), sign)
}

// FloatValue returns the value of an element of a scalar of KindFloat, exactly.
func FloatValue(s Scalar, bits int64) float64 {
	switch s {
	case F64:
		return math.Float64frombits(uint64(bits))
	case F32:
		return float64(math.Float32frombits(uint32(bits)))
	case BF16:
		return FloatValue(F32, bits<<16)
	}
	layout := s.Float()
	magnitude := bits & (layout.signBit() - 1)
	fraction := magnitude & (1<<layout.FractionBits - 1)
	exponent := int(magnitude >> layout.FractionBits)
	sign := 1.0
	if bits&layout.signBit() != 0 && layout.Specials != PowersOfTwo {
		sign = -1
	}

	// The patterns that are no finite number. Only the NaNs of f16 keep their payload.
	isSpecial := magnitude > layout.Largest()
	switch {
	case isSpecial && layout.Specials == IEEE && (fraction == 0 || s == F16):
		payload := uint64(fraction) << (f64FractionBits - layout.FractionBits)
		return math.Copysign(math.Float64frombits(f64Infinity|payload), sign)
	case isSpecial, layout.Specials == NaNIsMinusZero && magnitude == 0 && sign < 0:
		return nan(sign)
	}

	// A subnormal has the scale of the least exponent, and no hidden bit.
	significand := fraction
	if exponent == 0 && layout.Specials != PowersOfTwo {
		exponent = 1
	} else {
		significand |= 1 << layout.FractionBits
	}
	return math.Copysign(math.Ldexp(float64(significand), exponent-layout.Bias-layout.FractionBits), sign)
}

// FloatBits rounds x to the nearest element of a scalar of KindFloat, ties to even. What is too large
// becomes infinite; or NaN, if the type has no infinity; or the largest value, if it has neither.
func FloatBits(s Scalar, x float64) int64 {
	switch s {
	case F64:
		return int64(math.Float64bits(x))
	case F32:
		return int64(math.Float32bits(float32(x)))
	}
	layout := s.Float()
	if layout.Specials == PowersOfTwo {
		return layout.nearestPower(x)
	}
	sign := int64(0)
	if math.Signbit(x) {
		sign = layout.signBit()
	}

	// Only f16 keeps the top of a NaN's payload.
	switch {
	case math.IsNaN(x) && s == F16:
		payload := int64(math.Float64bits(x)>>(f64FractionBits-layout.FractionBits)) & (1<<layout.FractionBits - 1)
		return layout.nanBits(sign) | payload
	case math.IsNaN(x):
		return layout.nanBits(sign)
	}

	// Round the magnitude, and then see whether the type has it.
	magnitude := layout.round(math.Abs(x))
	tooLarge := magnitude > layout.Largest()
	switch {
	case tooLarge && layout.Specials == IEEE:
		return sign | (layout.Largest() + 1)
	case tooLarge && layout.Specials == AllFinite:
		return sign | layout.Largest()
	case tooLarge:
		return layout.nanBits(sign)
	case magnitude == 0 && layout.Specials == NaNIsMinusZero:
		return 0
	}
	return sign | magnitude
}

// round returns the bits that a magnitude would have if the exponent had no upper limit.
func (f FloatLayout) round(x float64) int64 {
	switch {
	case x == 0:
		return 0
	case math.IsInf(x, 0):
		return math.MaxInt64
	}
	// The significand includes the hidden bit, so one that rounds up carries into the exponent.
	exponent := max(math.Ilogb(x), 1-f.Bias)
	significand := int64(math.RoundToEven(math.Ldexp(x, f.FractionBits-exponent)))
	return int64(exponent+f.Bias-1)<<f.FractionBits + significand
}

// nanBits returns what a NaN becomes, given its sign bit.
func (f FloatLayout) nanBits(sign int64) int64 {
	switch f.Specials {
	case IEEE:
		quietBit := int64(1) << (f.FractionBits - 1)
		return sign | (f.Largest() + 1) | quietBit
	case NaNIsMinusZero:
		return f.signBit()
	case AllFinite: // as in ml_dtypes, the zero of the other sign
		return sign ^ f.signBit()
	}
	return sign | (f.Largest() + 1)
}

// nearestPower rounds to a layout of PowersOfTwo, ties up. What is not positive becomes NaN.
func (f FloatLayout) nearestPower(x float64) int64 {
	notANumber := f.Largest() + 1
	if x <= 0 || math.IsNaN(x) || math.IsInf(x, 0) {
		return notANumber
	}
	exponent := math.Ilogb(x)
	if math.Ldexp(x, -exponent) >= 1.5 {
		exponent++
	}
	return min(max(int64(exponent+f.Bias), 0), notANumber)
}
