package poly_test

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tlc/tlc/internal/search/poly"
	"github.com/tlc/tlc/internal/testkit/randexpr"
	"github.com/tlc/tlc/internal/trusted/check"
	"github.com/tlc/tlc/ir"
)

// naming is the strategy that decides nothing, and leaves every operation to an atom.
type naming struct{ *poly.Table }

func (naming) Rewrite(p poly.Sum) (poly.Sum, check.FactID)                { return p, 0 }
func (naming) Compare(_ ir.Op, p poly.Sum) poly.Comparison                { return poly.Comparison{Margin: p} }
func (naming) Divide(_, _ poly.Sum) (q, r poly.Sum, facts []check.FactID) { return nil, nil, nil }
func (naming) Bitwise(_ ir.Op, _, _ poly.Sum) check.Hint                  { return check.Hint{} }

func (n naming) Element(e *ir.Expr, args []poly.Sum) check.Hint {
	return check.Hint{Atom: n.Intern(e.Op, e, args...).ID}
}

// cutting also cuts each bit operation with a constant, bit by bit.
type cutting struct{ naming }

func (cutting) Bitwise(_ ir.Op, _, b poly.Sum) check.Hint {
	if n, isConstant := b.Int64(); isConstant && n > 1 {
		return check.Hint{Cut: 1}
	}
	return check.Hint{}
}

func newEvaluator(limits poly.Limits) *poly.Evaluator {
	table := newTable(limits)
	return poly.NewEvaluator(table, cutting{naming{table}})
}

func TestAnExpressionIsWrittenBackWithItsValue(t *testing.T) {
	for seed := range uint64(randexpr.Trials(200)) {
		world := randexpr.New(rand.New(rand.NewPCG(seed, 3)))
		e := world.Expr(4)
		v := newEvaluator(poly.Narrow)
		written := v.Writer().Sum(v.Value(e))
		at, fails := world.Counterexample(ir.New(ir.Eq, e, written))
		require.False(t, fails, "seed %d: %v became %v, which differs at %v", seed, e, written, at)
	}
}

// proves has the checker follow the evaluator through the givens, and through a claim that comes to 1.
func proves(v *poly.Evaluator, goal check.Goal) error {
	for _, given := range goal.Given {
		v.Assume(given, func(poly.Assumption) {})
	}
	v.Proof.Rest = v.Operand(goal.Claim).ForProof()
	return check.Check(goal, v.Written())
}

func TestTheCheckerFollowsTheEvaluator(t *testing.T) {
	for seed := range uint64(randexpr.Trials(300)) {
		world := randexpr.New(rand.New(rand.NewPCG(seed, 4)))
		a, b := world.Expr(4), world.Expr(3)
		claim := ir.New(ir.Eq, ir.New(ir.Mul, a, ir.New(ir.Add, b, ir.Int(1))), ir.New(ir.Add, a, ir.New(ir.Mul, b, a)))
		require.NoError(t, proves(newEvaluator(poly.Narrow), check.Goal{Given: world.Given, Claim: claim}), "seed %d", seed)
	}
}

func TestTheCheckerReadsWideCoefficients(t *testing.T) {
	x := ir.Indices(1)[0]
	shifted := func(counts ...int64) *ir.Expr {
		e := ir.New(ir.Neg, x)
		for _, count := range counts {
			e = ir.New(ir.Shl, e, ir.Int(count))
		}
		return ir.New(ir.Div, e, x)
	}
	wide := poly.Limits{Atoms: 10, Degree: 2, Wide: true}
	require.NoError(t, proves(newEvaluator(wide), check.Goal{Claim: ir.New(ir.Eq, shifted(130), shifted(60, 70))}))
}

func TestAtomsComputeTheirOperations(t *testing.T) {
	for seed := range uint64(randexpr.Trials(300)) {
		e := randexpr.New(rand.New(rand.NewPCG(seed, 5))).Expr(4)
		at := ir.Env{Sizes: map[string]int64{"m": 3, "n": 2}, Index: []int64{int64(seed%7) - 2, 5}}
		v := newEvaluator(poly.Narrow)
		p := v.Value(e)

		w := &world{Table: v.Table, values: make([]poly.Int, len(v.Atoms))}
		for _, id := range v.Reachable(p) {
			a := v.Atoms[id]
			var args []poly.Int
			for _, arg := range a.Args {
				args = append(args, w.value(t, arg))
			}
			value, computed := a.Compute(args)
			require.Equal(t, !a.IsVariable(), computed)
			if !computed {
				n, _ := a.Head.Eval(at)
				value = poly.FromBig(n)
			}
			w.values[id] = value
		}
		want, err := e.Eval(at)
		require.NoError(t, err)
		require.True(t, w.value(t, p).Equal(poly.FromBig(want)), "seed %d: %v", seed, e)
	}
}
