package interval

import (
	"math"
	"math/big"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tlc/tlc/ir"
)

var samples = []int64{math.MinInt64, math.MinInt64 + 1, -9, -4, -1, 0, 1, 2, 7, 8, 63, math.MaxInt64}

// eachRange calls visit with every range between two samples, and the samples that it holds.
func eachRange(visit func(r Range, held []int64)) {
	for first := range samples {
		for last := first; last < len(samples); last++ {
			visit(Range{samples[first], samples[last]}, samples[first:last+1])
		}
	}
}

func TestApplyHoldsEveryValidResult(t *testing.T) {
	for op := ir.Add; op <= ir.Abs; op++ {
		eachRange(func(a Range, xs []int64) {
			eachRange(func(b Range, ys []int64) {
				result, fits := Apply(op, a, b)
				for _, x := range xs {
					for _, y := range ys {
						if !holds(result, fits, op, x, y) {
							require.Failf(t, "a result is missed", "%d %v %d: %v and %v give %v, %v", x, op, y, a, b, result, fits)
						}
					}
				}
			})
		})
	}
}

// holds reports whether x op y is invalid, or is covered by what Apply returned.
func holds(result Range, fits bool, op ir.Op, x, y int64) bool {
	if MayBeInvalid(op, Exactly(y)) {
		return true
	}
	if value, ok := ir.Fold(op, x, y); ok {
		return result.Low <= value && value <= result.High
	}
	if op == ir.Shl {
		y = min(y, 64) // It overflows on the same side.
	}
	exact, _ := ir.FoldExact(op, big.NewInt(x), big.NewInt(y))
	if exact.Sign() < 0 {
		return !fits && result.Low == math.MinInt64
	}
	return !fits && result.High == math.MaxInt64
}

func TestBox(t *testing.T) {
	i := ir.Indices(2)
	table := &ir.Buffer{Input: -1, Type: ir.I64.Type(), Values: []int64{5, -2, 3}}
	box := Over([]int64{3, 10})
	for e, want := range map[*ir.Expr]Range{
		ir.Linearize(i, ir.Ints([]int{3, 10})):       {0, 29},
		ir.New(ir.Sub, table.At(i[0]), i[1]):         {-11, 5},
		ir.New(ir.Lt, i[0], ir.Int(3)):               {1, 1},
		ir.New(ir.Div, i[1], i[0]):                   Anything,
		ir.New(ir.Mul, i[1], ir.Int(math.MaxInt64)):  Anything,
		(&ir.Buffer{Type: ir.U8.Type()}).At(i[0]):    {0, 255},
		ir.New(ir.Where, i[0], i[1], ir.Int(-1)):     {-1, 9},
		ir.New(ir.BitAnd, ir.Size("n"), ir.Int(255)): {0, 255},
	} {
		assert.Equal(t, want, box.Of(e), "%v", e)
	}
}
