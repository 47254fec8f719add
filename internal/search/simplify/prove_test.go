package simplify_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tlc/tlc/internal/search/effort"
	"github.com/tlc/tlc/internal/search/simplify"
	"github.com/tlc/tlc/internal/testkit/randexpr"
	"github.com/tlc/tlc/internal/trusted/check"
	"github.com/tlc/tlc/ir"
)

func budget() *effort.Budget { return &effort.Budget{Steps: 100_000} }

func TestRewritingKeepsEveryValue(t *testing.T) {
	for seed := range uint64(randexpr.Trials(300)) {
		world := randexpr.New(rand.New(rand.NewPCG(seed, 1)))
		e := world.Expr(4)
		cancelled, ok := simplify.Cancel(world.Given, budget(), e)
		require.True(t, ok, "seed %d: %v", seed, e)
		normal, ok := simplify.Normalise(world.Given, budget(), cancelled[0])
		require.True(t, ok, "seed %d: %v", seed, e)
		for _, simpler := range slices.Concat(cancelled, normal) {
			at, fails := world.Counterexample(ir.New(ir.Eq, e, simpler))
			require.False(t, fails, "seed %d: %v became %v, which differs at %v", seed, e, simpler, at)
		}
	}
}

// The checker must accept each proof that the prover offers, and enumeration must agree with it.
func TestProofsAreAcceptedAndTrue(t *testing.T) {
	proved, truths := 0, 0
	for seed := range uint64(randexpr.Trials(300)) {
		world := randexpr.New(rand.New(rand.NewPCG(seed, 2)))
		goal := check.Goal{Given: world.Given, Claim: world.Claim()}
		about := fmt.Sprintf("seed %d: %v given %v", seed, goal.Claim, goal.Given)
		at, fails := world.Counterexample(goal.Claim)
		proof, err := simplify.Prove(goal, budget(), nil)
		if err == nil {
			require.NoError(t, check.Check(goal, proof), about)
			require.False(t, fails, "%s fails at %v", about, at)
		}
		if !fails && !world.Open {
			if truths++; err == nil {
				proved++
			} else {
				t.Log(about, err)
			}
		}
	}
	require.Greater(t, proved, truths*99/100, "true claims about small fixed boxes should be proved")
}

// Multiplying by one more factor takes as long as the term is, so a product is quadratic work.
func TestLongTermsCostMoreSteps(t *testing.T) {
	steps := func(factors int) int {
		left := budget()
		_, ok := simplify.Cancel(nil, left, ir.Product(slices.Repeat([]*ir.Expr{ir.Size("n")}, factors)))
		require.True(t, ok)
		return budget().Steps - left.Steps
	}
	require.Greater(t, steps(128), 8*steps(32))
}
