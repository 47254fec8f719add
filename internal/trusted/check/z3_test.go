//go:build z3

package check_test

import (
	"bytes"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tlc/tlc/internal/render/smt"
	"github.com/tlc/tlc/internal/testkit/randexpr"
	"github.com/tlc/tlc/internal/trusted/check"
	"github.com/tlc/tlc/ir"
)

func askZ3(t *testing.T, goal check.Goal, effort int) string {
	var query bytes.Buffer
	require.NoError(t, smt.Write(&query, []smt.Obligation{{Goal: goal}}))
	answers, err := smt.Z3(t.Context(), &query, effort)
	require.NoError(t, err)
	require.Len(t, answers, 1)
	return answers[0]
}

func TestZ3ProvesEveryRule(t *testing.T) {
	for _, rule := range rules() {
		t.Run(rule.name, func(t *testing.T) {
			goal, rejected := rule.learn(t, exprs(t, rule.premises))
			require.Empty(t, rejected)
			if strings.HasSuffix(rule.name, " cut") || strings.HasSuffix(rule.name, " identities") {
				// For all integers these need induction on the bits, which z3 does not do.
				goal.Given = exprs(t, "x >= -16, x < 16, y >= -16, y < 16")
			}
			require.Equal(t, "unsat", askZ3(t, goal, 20_000_000), "%v", goal.Claim)
			require.Equal(t, "sat", askZ3(t, check.Goal{Given: goal.Given, Claim: ir.New(ir.Not, goal.Claim)}, 20_000_000), "the premises can be met")
		})
	}
}

// Enumeration stops at small sizes, and z3 does not.
func TestZ3RefutesNothingThatTheCheckerAccepts(t *testing.T) {
	answers := map[string]int{}
	eachProof(200, func(_ *rand.Rand, _ *randexpr.World, goal check.Goal, proof *check.Proof) {
		require.NoError(t, check.Check(goal, proof))
		answer := askZ3(t, goal, 100_000)
		require.NotEqual(t, "sat", answer, "%v given %v", goal.Claim, goal.Given)
		answers[answer]++
	})
	require.Greater(t, answers["unsat"], 2*answers["unknown"], answers)
}
