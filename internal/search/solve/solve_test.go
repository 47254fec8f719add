package solve_test

import (
	"context"
	"fmt"
	"math/big"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tlc/tlc/internal/search/effort"
	"github.com/tlc/tlc/internal/search/solve"
	"github.com/tlc/tlc/internal/testkit/randexpr"
	"github.com/tlc/tlc/internal/trusted/check"
	"github.com/tlc/tlc/ir"
	"github.com/tlc/tlc/parser"
)

// goalOf parses "given, …, claim", in which x, y and z are the first three indices.
func goalOf(t *testing.T, text string) check.Goal {
	exprs, err := parser.ParseExprs("", text)
	require.NoError(t, err)
	index := ir.Indices(3)
	bind := ir.Rewriter(func(e *ir.Expr) *ir.Expr {
		if e.Op == ir.Name {
			return index[strings.Index("xyz", e.Name)]
		}
		return e
	})
	for i, e := range exprs {
		exprs[i] = bind(e)
	}
	return check.Goal{Given: exprs[:len(exprs)-1], Claim: exprs[len(exprs)-1]}
}

// failsAt evaluates a goal at a point.
func failsAt(goal check.Goal, point solve.Point) bool {
	at := ir.Rewriter(func(e *ir.Expr) *ir.Expr {
		switch {
		case e.Op == ir.Name:
			return ir.Int(point.Sizes[e.Name])
		case e.Op == ir.Index && point.Wide[e.Int] != nil:
			return ir.BigInt(point.Wide[e.Int])
		case e.Op == ir.Index:
			return ir.Int(point.Index[e.Int])
		}
		return e
	})
	fails, err := at(ir.New(ir.And, ir.All(goal.Given...), ir.New(ir.Not, goal.Claim))).Eval(ir.Env{})
	return err == nil && fails.Sign() != 0
}

func steps(n int) *effort.Budget { return &effort.Budget{Steps: n} }

// Each of these needs the method that it is named for.
func TestEachMethodProvesItsKind(t *testing.T) {
	for method, text := range map[string]string{
		"cases":          "max(min(x, y), min(x, z)) == min(x, max(y, z))",
		"rounding":       "3*x + 10 != 0",
		"lattice":        "not (27 <= 11*x + 13*y and 11*x + 13*y <= 45 and -10 <= 7*x - 9*y and 7*x - 9*y <= 4)",
		"unbounded cone": "x >= 0, x < y // 32*32, x // 32*32 + x % 8*4 + x % 32 // 8 < y",
		"reduction":      "x >= 0, x < 1 << 32, (x*0xaaaaaaab % (1 << 32) <= 0x55555555) == (x % 3 == 0)",
		"wide numbers":   "x >= 0, x < 1 << 64, x*((1 << 67) // 10 + 1) >> 67 == x // 10",
		"products":       "y >= 1, (x // y < z) == (x < z*y)",
		"order":          "z >= 1, (x % z + y % z) % z == (x + y) % z",
		"equations":      "y >= 1, z >= 1, x // y // z == x // (y*z)",
		"residues":       "x*(x + 1) % 2 == 0",
		"words":          "x >= 0, x < 1 << 32, y >= 0, y < 32, (x >> y & 1) << y == x & 1 << y",
		"carries":        "(x & x - 1) + (x & -x) == x",
		"fields":         "y >= 0, y < 1 << 20, x << 20 | y == x*1048576 + y",
		"powers":         "y >= 0, z >= 0, x << y << z == x << y + z",
	} {
		t.Run(method, func(t *testing.T) {
			goal := goalOf(t, text)
			result := solve.Goal(goal, steps(1_000_000), true)
			require.NotNil(t, result.Proof)
			require.NoError(t, check.Check(goal, result.Proof))
		})
	}
}

func TestACounterexampleIsTheSmallest(t *testing.T) {
	for text, want := range map[string]map[int64]int64{
		"x >= 0, x*0x24924925 >> 32 == x // 7":          {0: 1431655770},
		"x % 1009 != 5 or x % 1013 != 1012 or x < 0":    {0: 512577},
		"x >= 0, x < 1 << 40, x & 0x8000004000 < 20000": {0: 1 << 39},
		"x > -1000": {0: -1000},
	} {
		goal := goalOf(t, text)
		result := solve.Goal(goal, steps(1_000_000), true)
		require.NotNil(t, result.Point, text)
		require.True(t, failsAt(goal, *result.Point), text)
		require.Equal(t, want, result.Point.Index, text)
	}
}

func TestACounterexampleMayPass64Bits(t *testing.T) {
	result := solve.Goal(goalOf(t, "x < 1 << 70"), steps(100_000), true)
	require.Equal(t, new(big.Int).Lsh(big.NewInt(1), 70), result.Point.Wide[0])
}

func TestBoxesFindTheFactorsOfANumber(t *testing.T) {
	goal := goalOf(t, "x > 1, y > 1, x*y != 221")
	point := solve.Counterexample(goal, steps(1_000_000))
	require.NotNil(t, point)
	require.True(t, failsAt(goal, *point))
}

func TestIntegerElementsHaveTheirMeaning(t *testing.T) {
	input := &ir.Buffer{Name: "v", Type: ir.U8.Type(), Len: ir.Int(9)}
	v := input.At(ir.Int(4))
	apply := func(fn ir.Op, args ...*ir.Expr) *ir.Expr {
		return &ir.Expr{Op: ir.Apply, Func: fn, From: ir.U8, To: ir.U8, Args: args}
	}
	same := check.Goal{Claim: ir.New(ir.Eq, apply(ir.Sub, apply(ir.Add, v, ir.Int(200)), ir.Int(200)), v)}
	require.NoError(t, check.Check(same, solve.Goal(same, steps(100_000), true).Proof))

	halved := check.Goal{Claim: ir.New(ir.Eq, apply(ir.Div, apply(ir.Mul, v, ir.Int(2)), ir.Int(2)), v)}
	point := solve.Goal(halved, steps(100_000), true).Point
	require.Len(t, point.Elements, 1)
	require.Equal(t, int64(4), point.Elements[0].At)
	require.GreaterOrEqual(t, point.Elements[0].Value, int64(128))
}

func TestACancelledSearchStops(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	budget := &effort.Budget{Steps: 1 << 30, Done: ctx.Done()}
	result := solve.Goal(goalOf(t, "x > 0, y > 0, z > 0, x*x*x + y*y*y != z*z*z"), budget, true)
	require.Equal(t, solve.Result{}, result)
}

// The checker must accept each proof, enumeration must agree with it, and each point must be a
// counterexample. Every other goal loses the bounds of its indices.
func TestVerdictsAgreeWithEnumeration(t *testing.T) {
	trials := randexpr.Trials(600)
	proved, refuted := 0, 0
	for seed := range uint64(trials) {
		world := randexpr.New(rand.New(rand.NewPCG(seed, 4)))
		goal := check.Goal{Given: world.Given, Claim: world.Claim()}
		if seed%2 == 1 {
			goal.Given = nil
			for _, given := range world.Given {
				if !given.Contains(func(e *ir.Expr) bool { return e.Op == ir.Index }) {
					goal.Given = append(goal.Given, given)
				}
			}
		}
		about := func() string { return fmt.Sprintf("seed %d: %v given %v", seed, goal.Claim, goal.Given) }
		switch result := solve.Goal(goal, steps(50_000), seed%16 < 2); {
		case result.Proof != nil:
			proved++
			if err := check.Check(goal, result.Proof); err != nil {
				require.NoError(t, err, about())
			}
			if at, fails := world.Counterexample(goal.Claim); fails {
				require.Fail(t, "a false claim is proved", "%s fails at %v", about(), at)
			}
		case result.Point != nil:
			refuted++
			require.True(t, failsAt(goal, *result.Point), "%s holds at %v", about(), result.Point)
		}
	}
	t.Logf("of %d claims, %d proved and %d refuted", trials, proved, refuted)
	require.Greater(t, proved+refuted, trials*9/10)
}
