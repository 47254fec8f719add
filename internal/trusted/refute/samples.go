package refute

import (
	"math"
	"math/rand/v2"

	"github.com/tlc/tlc/internal/trusted/reference"
	"github.com/tlc/tlc/ir"
)

// The seeds of SampleData, in order: small whole numbers, which are valid indices and easy to read;
// fractions; any bits; and the special values.
const (
	wholeSeeds    = len(wholeBounds)
	fractionSeeds = wholeSeeds + 4
	anyBitsSeeds  = fractionSeeds + 2
	// SampleSeeds is the number of ways in which [SampleData] fills the inputs.
	SampleSeeds = anyBitsSeeds + len(specialValues)
)

var wholeBounds = [...]int64{100, 10, 4, 3, 2, 2}

// specialValues are where the laws of arithmetic fail. An integer type gets 0 or one of its ends.
var specialValues = [...]float64{0, math.Copysign(0, -1), math.NaN(), math.Inf(1), math.Inf(-1)}

// SampleData makes up the elements of inputs.
func SampleData(seed int) Data {
	return func(b *ir.Buffer, at int64) []byte {
		random := rand.New(rand.NewPCG(uint64(at), uint64(seed)<<32+uint64(b.Input)))
		random.Uint64()
		bits := random.Int64()
		scalar := b.Type.Scalar
		converted := func(x float64) int64 { return ir.ApplyScalar(ir.Cast, ir.F64, scalar, int64(math.Float64bits(x))) }
		switch {
		case scalar == ir.Bool:
			bits &= 1
		case scalar == ir.Opaque || scalar.IsComplex():
		case scalar.Bits() < 8:
			bits &= 1<<scalar.Bits() - 1
		case seed < wholeSeeds:
			bits = ir.ApplyScalar(ir.Cast, ir.I64, scalar, bits%wholeBounds[seed])
		case seed < fractionSeeds:
			bits = converted(random.NormFloat64() * 100)
		case seed < anyBitsSeeds:
			bits = int64(random.Uint64())
		default:
			bits = converted(specialValues[(uint64(at)+uint64(seed+b.Input))%uint64(len(specialValues))])
		}
		return reference.ElementBytes(b.Type, bits)
	}
}
