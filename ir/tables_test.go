package ir

import (
	"math"
	"math/big"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestEveryScalarHasAWholeRow(t *testing.T) {
	for _, s := range Scalars() {
		require.NotEqual(t, KindOpaque, s.Kind(), "scalar %d", s)
		assert.Contains(t, []int{2, 4, 8, 16, 32, 64, 128}, s.Bits(), s)
		for _, name := range []string{s.String(), s.Names().NumPy} {
			named, _ := ScalarNamed(name)
			assert.Equal(t, s, named)
		}

		switch layout := s.Float(); {
		case s.IsComplex():
			assert.Equal(t, s.Bits(), 2*s.Part().Bits(), s)
		case s.Kind() == KindFloat && layout.Specials == PowersOfTwo:
			assert.Equal(t, s.Bits(), layout.ExponentBits, s)
		case s.Kind() == KindFloat:
			assert.Equal(t, s.Bits(), 1+layout.ExponentBits+layout.FractionBits, s)
		}

		// Every type has the number 1, and every cast keeps it.
		one, _ := CastWide(I64, s, 1, 0)
		for _, to := range Scalars() {
			got, high := CastWide(s, to, one, 0)
			back, _ := CastWide(to, I64, got, high)
			assert.EqualValues(t, 1, back, "%v to %v", s, to)
		}
	}
}

func TestNoTwoScalarsShareANameInAFormat(t *testing.T) {
	seen := map[[2]string]bool{}
	for _, s := range Scalars() {
		names := s.Names()
		for format, name := range map[string]string{"npy": names.Npy, "safetensors": names.Safetensors, "torch": names.Storage, "gguf": names.GGUF} {
			assert.False(t, name != "" && seen[[2]string{format, name}], name)
			seen[[2]string{format, name}] = true
		}
	}
}

func TestEveryOperatorHasAWholeRow(t *testing.T) {
	for op := range Op(OpCount) {
		stored, err := op.MarshalText()
		require.NoError(t, err)
		require.NotEmpty(t, stored, "operator %d", op)
		var back Op
		require.NoError(t, back.UnmarshalText(stored))
		assert.Equal(t, op, back)
	}

	// On 4 and 2, each operator gives the same in every type that it works on.
	for _, op := range Operators() {
		args := []int64{4, 2, 1}[:op.Arity()]
		want := map[Op]int64{Ratio: 2, Sqrt: 2, Floor: 4, Ceil: 4, Round: 4, Where: 2}[op]
		if op.IsArithmetic() && op != Where {
			exact, err := FoldExact(op, big.NewInt(4), big.NewInt(2))
			require.NoError(t, err, op)
			folded, ok := Fold(op, 4, 2)
			require.True(t, ok, op)
			want = exact.Int64()
			assert.Equal(t, want, folded, op)
		}
		if op.Works(OnIntegers) {
			assert.Equal(t, want, ApplyScalar(op, I32, I32, args...), op)
		}
		if op.Works(OnFloats) && op != Where {
			floats := slices.Clone(args)
			for k, arg := range args {
				floats[k] = FloatBits(F32, float64(arg))
			}
			assert.Equal(t, float64(want), FloatValue(F32, ApplyScalar(op, F32, F32, floats...)), op)
		}
	}
}

// The values are those that ml_dtypes gives for the types of these names.
func TestTheEndsOfTheNarrowFloats(t *testing.T) {
	for s, want := range map[Scalar]struct {
		largest, least         float64
		tooLarge, nan, negZero int64
	}{
		F8E4M3FN:   {448, 0x1p-9, 0x7f, 0x7f, 0x80},
		F8E5M2:     {57344, 0x1p-16, 0x7c, 0x7e, 0x80},
		F8E4M3FNUZ: {240, 0x1p-10, 0x80, 0x80, 0},
		F8E5M2FNUZ: {57344, 0x1p-17, 0x80, 0x80, 0},
		F8E8M0FNU:  {0x1p127, 0x1p-126, 0xff, 0xff, 0xff},
		F4E2M1FN:   {6, 0.5, 7, 8, 8},
	} {
		assert.Equal(t, want.largest, FloatValue(s, s.Float().Largest()), s)
		assert.Equal(t, want.least, FloatValue(s, 1), s)
		assert.Equal(t, want.tooLarge, FloatBits(s, 2*want.largest), s)
		assert.Equal(t, want.tooLarge, FloatBits(s, math.Inf(1)), s)
		assert.Equal(t, want.nan, FloatBits(s, nan(1)), s)
		assert.Equal(t, want.negZero, FloatBits(s, math.Copysign(0, -1)), s)
	}
}

func TestSmallFloatsRoundToTheNearest(t *testing.T) {
	for _, s := range Scalars() {
		if s.Kind() != KindFloat || s.Bits() > 16 {
			continue
		}
		for below := range s.Float().Largest() {
			low, high := FloatValue(s, below), FloatValue(s, below+1)
			require.Less(t, low, high)
			tie := below + below%2
			if s.Float().Specials == PowersOfTwo {
				tie = below + 1
			}
			middle := (low + high) / 2
			got := [...]int64{FloatBits(s, low), FloatBits(s, math.Nextafter(middle, 0)), FloatBits(s, middle), FloatBits(s, math.Nextafter(middle, high))}
			require.Equal(t, [...]int64{below, below, tie, below + 1}, got, s)
		}
	}
}

func TestCastsOfNarrowIntegers(t *testing.T) {
	assert.EqualValues(t, 0x0f, ApplyScalar(Cast, I32, Int4, -1), "only the low bits are set")
	assert.EqualValues(t, 1, ApplyScalar(Cast, I32, Uint4, 17), "integers wrap")
	assert.EqualValues(t, -3, ApplyScalar(Cast, Int4, I32, 0xfd), "the high bits do not count")
	assert.EqualValues(t, 7, ApplyScalar(Cast, F32, Int4, FloatBits(F32, 99.5)), "floats saturate")
	assert.EqualValues(t, 2, ApplyScalar(Cast, F32, Int2, FloatBits(F32, -99.5)))
	assert.EqualValues(t, 0, ApplyScalar(Cast, Uint4, Bool, 0x10))
	assert.Equal(t, "-8", ElementString(Int4, 8))
	assert.Equal(t, "448", ElementString(F8E4M3FN, 0x7e))
}

func TestBigIntegersKeepTheirValue(t *testing.T) {
	for _, text := range []string{"5", "18446744073709551616", "-0x9e3779b97f4a7c15f39cc0605cedc834"} {
		want, _ := new(big.Int).SetString(text, 0)
		got, err := BigInt(want).Eval(Env{})
		require.NoError(t, err)
		assert.Zero(t, want.Cmp(got), text)
	}
}
