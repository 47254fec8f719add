package check_test

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tlc/tlc/internal/testkit/randexpr"
	"github.com/tlc/tlc/internal/trusted/check"
	"github.com/tlc/tlc/ir"
)

var boxOperators = []ir.Op{
	ir.Add, ir.Add, ir.Sub, ir.Mul, ir.Mul, ir.Div, ir.Mod, ir.Div, ir.Mod, ir.Min, ir.Max, ir.Neg, ir.Abs, ir.Where,
	ir.Eq, ir.Ne, ir.Lt, ir.Le, ir.Gt, ir.Ge, ir.And, ir.Or, ir.Not, ir.BitAnd,
}

// boxExpr returns an expression in two indices. It folds nothing.
func boxExpr(random *rand.Rand, depth int) *ir.Expr {
	switch choice := random.IntN(40); {
	case depth > 0:
	case choice == 0:
		return ir.Int([]int64{math.MaxInt64, math.MinInt64, 1 << 62}[random.IntN(3)])
	case choice < 20:
		return ir.Indices(2)[choice%2]
	default:
		return ir.Int(random.Int64N(12) - 3)
	}
	e := &ir.Expr{Op: boxOperators[random.IntN(len(boxOperators))]}
	for range e.Op.Arity() {
		e.Args = append(e.Args, boxExpr(random, random.IntN(depth)))
	}
	return e
}

func TestWhatABoxEvaluatesIsEqualAtEveryIndex(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	evaluated := map[ir.Op]int{}
	for range randexpr.Trials(30_000) {
		e := boxExpr(random, 1+random.IntN(4))
		box := check.Box{Extents: []int64{1 + random.Int64N(4), 1 + random.Int64N(4)}}
		result := box.Evaluate(e)
		if result == nil {
			continue
		}
		evaluated[e.Op]++
		for flat := range box.Extents[0] * box.Extents[1] {
			env := ir.Env{Index: []int64{flat / box.Extents[1], flat % box.Extents[1]}}
			want, err := e.Eval(env)
			got, _ := result.Eval(env)
			if err != nil || want.Cmp(got) != 0 {
				require.Fail(t, "they differ", "%v and %v over %v, at %v: %v", e, result, box.Extents, env.Index, err)
			}
		}
	}
	for _, op := range boxOperators {
		if op != ir.Abs && op != ir.BitAnd { // Those are left to a proof.
			assert.Greater(t, evaluated[op], 100, op)
		}
	}
}

func TestABoxShowsOnlyTheSameReads(t *testing.T) {
	i := ir.Indices(1)[0]
	x, z := &ir.Buffer{Name: "x", Len: ir.Int(8)}, &ir.Buffer{Name: "x", Input: 1, Len: ir.Int(8)}
	rolled := x.At(ir.New(ir.Mod, ir.New(ir.Sub, i, ir.Int(3)), ir.Int(8)))
	at := func(b *ir.Buffer, offset int64) *ir.Expr {
		return b.At(ir.Affine{Offset: offset, Strides: []int64{1}}.Expr())
	}

	box := check.Box{Extents: []int64{3}}
	assert.True(t, box.Shows(rolled, at(x, 5)))
	assert.False(t, box.Shows(rolled, at(x, 4)))
	assert.False(t, box.Shows(rolled, at(z, 5)))

	box.Extents = []int64{4}
	assert.False(t, box.Shows(rolled, at(x, 5)))
	assert.Equal(t, "(-3 + i0) % 8", box.Obstacle.String())
}
