package ir

import (
	"math"
	"math/big"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/x448/float16"
)

func TestIntegerOperationsWrapTheExactResult(t *testing.T) {
	for _, s := range []Scalar{I8, U8, I64, U64} {
		value := func(n int64) *big.Int {
			if s == U64 {
				return new(big.Int).SetUint64(uint64(n))
			}
			return big.NewInt(n)
		}
		samples := []int64{0, 1, 2, 7, 8, 63, 64, 127, -1, -2, -7, -128, math.MinInt64, math.MaxInt64}
		for op := Add; op <= Ge; op++ {
			for _, a := range samples {
				for _, b := range samples {
					a, b := s.Wrap(a), s.Wrap(b)
					if exact, err := FoldExact(op, value(a), value(b)); err == nil {
						require.Equal(t, s.Wrap(lowWord(exact)), ApplyScalar(op, s, s, a, b), "%v: %d %v %d", s, a, op, b)
					}
				}
			}
		}
	}
}

func f32(x float32) int64 { return int64(math.Float32bits(x)) }
func f64(x float64) int64 { return int64(math.Float64bits(x)) }

func TestEdgesOfOperations(t *testing.T) {
	const nan, negativeZero = 0x7fc00001, 1 << 31
	for _, c := range []struct {
		fn         Op
		s          Scalar
		a, b, want int64
	}{
		{Div, I8, 7, 0, 0}, {Mod, U8, 7, 0, 0}, {Div, I8, 7, -2, -4}, {Mod, I8, 7, -2, -1}, {Div, I64, math.MinInt64, -1, math.MinInt64},
		{Shl, I8, 1, -1, 0}, {Shr, I8, -5, -1, -1}, {Shr, U64, -1, -1, 0}, {Abs, I8, -128, -128, -128}, {Abs, U64, -1, -1, -1}, {Neg, U8, 1, 1, 255},
		{Min, F32, nan, f32(1), nan}, {Max, F32, f32(1), nan, nan}, {Max, F32, 0, negativeZero, negativeZero}, {Max, F16, 0, 1 << 15, 0},
		{Eq, F32, nan, nan, 0}, {Ne, F32, nan, nan, f32(1)}, {Le, F16, 1 << 15, 0, 0x3c00},
		{Ratio, F32, 0, 0, 0xffc00000}, {Add, F32, f32(1), nan, nan}, {Neg, F64, 0, 0, math.MinInt64},
		{Add, F16, 0x6800, 0x3c00, 0x6800}, {Add, F16, 0x6801, 0x3c00, 0x6802}, {Mul, BF16, 0x7f7f, 0x4000, 0x7f80},
	} {
		assert.Equal(t, c.want, ApplyScalar(c.fn, c.s, c.s, c.a, c.b), "%+v", c)
	}
	assert.EqualValues(t, 5, ApplyScalar(Where, I16, I16, 2, 5, 6), "any byte but 0 is true")
}

func TestCasts(t *testing.T) {
	for _, c := range []struct {
		from, to Scalar
		a, want  int64
	}{
		{I16, U8, -1, 255}, {U8, I8, 200, -56}, {I32, Bool, 256, 1}, {Bool, F32, 2, f32(1)}, {F32, Bool, 1 << 31, 0}, {F32, Bool, 0x7fc00000, 1},
		{F32, I8, f32(-1.9), -1}, {F32, I8, f32(128), 127}, {F32, U8, f32(-3), 0}, {F32, I32, 0x7fc00000, 0},
		{F64, I64, f64(0x1p63), math.MaxInt64}, {F64, U64, f64(0x1p63), math.MinInt64}, {F64, U64, f64(math.Inf(1)), -1},
		{U64, F64, -1, f64(0x1p64)}, {I64, F32, math.MinInt64, f32(-0x1p63)}, {I32, F16, 65520, 0x7c00},
		// Rounding twice would give the even neighbour.
		{F64, F16, f64(1 + 0x1p-11 + 0x1p-40), 0x3c01}, {F64, BF16, f64(1 + 0x1p-8 + 0x1p-40), 0x3f81},
		{I64, F32, 1<<60 + 1<<36 + 1, f32(0x1.000002p60)}, {I64, BF16, 1<<60 + 1<<52 + 1, 0x5d81},
		{I8, C64, -2, f32(-2)}, {C64, Bool, f32(1) << 32, 1}, {C64, F64, f32(1)<<32 | f32(3), f64(3)},
	} {
		assert.Equal(t, c.want, ApplyScalar(Cast, c.from, c.to, c.a), "%+v", c)
	}
	re, im := CastWide(C64, C128, f32(-2)<<32|f32(3), 0)
	assert.Equal(t, []int64{f64(3), f64(-2)}, []int64{re, im})
}

func TestHalfPrecisionAgreesWithALibrary(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for bits := range int64(1 << 16) {
		wide := float16.Frombits(uint16(bits)).Float32()
		// Beside each half, and beside each tie between two.
		near := f32(wide) + random.Int64N(2)<<12 + random.Int64N(3) - 1
		if x := math.Float32frombits(uint32(near)); !math.IsNaN(float64(wide + x)) {
			require.Equal(t, f32(wide), ApplyScalar(Cast, F16, F32, bits))
			require.EqualValues(t, float16.Fromfloat32(x).Bits(), ApplyScalar(Cast, F32, F16, near))
		}
	}
}
