package emit

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tlc/tlc/ir"
)

// randomFloat returns an f32 expression in the first elements of an input.
func randomFloat(random *rand.Rand, input *ir.Buffer, depth int) *ir.Expr {
	operand := func() *ir.Expr { return randomFloat(random, input, depth-1) }
	switch random.IntN(3 + 7*depth) {
	case 0:
		constants := []float64{0, 1, -8, 1e-30, 3e38, math.Inf(-1), math.NaN()}
		return ir.Int(ir.FloatBits(ir.F32, constants[random.IntN(len(constants))]))
	case 1:
		return input.At(ir.Int(random.Int64N(input.Len.Int)))
	case 2:
		return converted(ir.Int(int64(random.Uint64())), ir.U64, ir.F32)
	case 3:
		return converted(converted(operand(), ir.F32, ir.F64), ir.F64, ir.F32)
	}
	op := []ir.Op{ir.Add, ir.Sub, ir.Mul, ir.Ratio}[random.IntN(4)]
	return &ir.Expr{Op: ir.Apply, Func: op, From: ir.F32, To: ir.F32, Args: []*ir.Expr{operand(), operand()}}
}

func TestMagnitudesBoundFloatsOfFiniteInputs(t *testing.T) {
	finite := []float64{0, 1, -1, 1e-40, math.MaxFloat32, -math.MaxFloat32}
	input := &ir.Buffer{Type: ir.F32.Type(), Len: ir.Int(3)}
	bounded := 0
	for seed := range uint64(3000) {
		random := rand.New(rand.NewPCG(seed, 1))
		e := randomFloat(random, input, 1+int(seed%3))
		m := magnitudes{inputs: []*buffer{{element: &elementType{scalar: ir.F32}}}, known: map[typedExpr]float64{}}
		bound := m.of(e, ir.F32)
		if math.IsNaN(bound) {
			continue
		}
		bounded++
		require.Equal(t, e.ReadsInput(), len(m.supposedFinite) == 1)
		anyFinite := func(*ir.Buffer, int64) int64 { return ir.FloatBits(ir.F32, finite[random.IntN(len(finite))]) }
		for range 20 {
			bits, err := e.Eval(ir.Env{Input: anyFinite})
			require.NoError(t, err)
			require.True(t, math.Abs(ir.FloatValue(ir.F32, bits.Int64())) <= bound, "%v exceeds %v", e, bound)
		}
	}
	require.Greater(t, bounded, 1000)
}
