package interval

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tlc/tlc/ir"
)

// A world gives values to the ends of spans.
type world struct {
	*testing.T
	random *rand.Rand
	sizes  map[string]int64
}

func (w world) value(e *ir.Expr) int64 {
	n, err := e.Eval(ir.Env{Sizes: w.sizes})
	require.NoError(w, err, "the end %v is invalid", e)
	return n.Int64()
}

// end returns n as a number or as a size, or else no bound.
func (w world) end(n int64) *ir.Expr {
	name := string(rune('a' + len(w.sizes)))
	w.sizes[name] = n
	return []*ir.Expr{ir.Int(n), ir.Int(n), ir.Size(name), ir.Size(name), ir.Size(name), nil}[w.random.IntN(6)]
}

// span returns a span, and some integers that it holds.
func (w world) span() (Span, []int64) {
	low := w.random.Int64N(16) - 6
	if w.random.IntN(3) == 0 {
		end := w.end(low)
		return Span{end, end}, []int64{low}
	}
	width := w.random.Int64N(10)
	return Span{w.end(low), w.end(low + width)}, []int64{low, low + w.random.Int64N(width+1), low + width}
}

func TestSpansHoldEveryValidResult(t *testing.T) {
	for op := ir.Add; op <= ir.Abs; op++ {
		bounded := 0
		for seed := range uint64(1000) {
			w := world{t, rand.New(rand.NewPCG(seed, uint64(op))), map[string]int64{}}
			sometimes := func(a, b *ir.Expr) bool { return w.random.IntN(3) > 0 && w.value(a) <= w.value(b) }
			a, xs := w.span()
			b, ys := w.span()
			result := Sizes{New: ir.New, AtMost: sometimes}.Apply(op, a, b)
			held := Anything
			if result.Low != nil {
				held.Low = w.value(result.Low)
			}
			if result.High != nil {
				held.High = w.value(result.High)
				bounded++
			}
			for _, x := range xs {
				for _, y := range ys {
					require.True(t, holds(held, true, op, x, y), "%d %v %d: %v and %v give %v at %v", x, op, y, a, b, result, w.sizes)
				}
			}
		}
		require.Greater(t, bounded, 400, "%v", op)
	}
}
