//go:build z3

package check_test

import (
	"bytes"
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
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

// z3 does no induction on bits, so an identity about them is asked of it for operands that fit a short word.
func TestZ3ProvesEveryIdentity(t *testing.T) {
	box := exprs(t, "x >= -32, x < 32, y >= -32, y < 10, z >= -2, z < 6, w >= -32, w < 10")
	for name, statement := range identityStatements() {
		require.Equal(t, "unsat", askBitVectors(t, box, statement), name)
	}
	require.Equal(t, "sat", askBitVectors(t, box, exprs(t, "x & y <= x")[0]))
}

func TestZ3AgreesWithWordsAndCarries(t *testing.T) {
	const word = "x >= -4096, x < 4096, y >= -4096, y < 4096"
	systems := carrySystems()
	for operation, text := range wordOperations {
		for _, relation := range []string{"> x + y", "== 5 - x", "< -3"} {
			if operation != "read" {
				valid := map[string]string{"div": "y > 0", "mod": "y > 0", "shl": "y >= 0", "shr": "y >= 0"}[operation]
				premises := append(slices.Clone(threeBits), cmp.Or(valid, "y < 7"), "("+text+") "+relation)
				systems = append(systems, contradiction(check.Words, operation, premises...))
			}
		}
	}
	for i, s := range systems {
		if i%5 != 0 && strings.Contains(s.proof, "carries") {
			continue
		}
		premises := exprs(t, s.premises)
		_, rejected := s.learn(t, premises)
		answer := askBitVectors(t, append(exprs(t, word), premises...), ir.Int(0))
		require.Equal(t, rejected == "", answer == "unsat", "%s: %s, and z3 says %s", s.premises, rejected, answer)
	}
}

// bitVectorForms has each operator on bit vectors, which z3 decides. They are too wide for anything here to wrap.
var bitVectorForms = map[ir.Op]string{
	ir.Add: "(bvadd A B)", ir.Sub: "(bvsub A B)", ir.Mul: "(bvmul A B)", ir.Neg: "(bvneg A)",
	ir.Div: "(bvsdiv (bvsub A (bvsmod A B)) B)", ir.Mod: "(bvsmod A B)", ir.Shl: "(bvshl A B)", ir.Shr: "(bvashr A B)",
	ir.BitAnd: "(bvand A B)", ir.BitOr: "(bvor A B)", ir.BitXor: "(bvxor A B)",
	ir.Eq: "(truth (= A B))", ir.Ne: "(truth (distinct A B))", ir.Not: "(truth (= A zero))",
	ir.Lt: "(truth (bvslt A B))", ir.Le: "(truth (bvsle A B))", ir.Gt: "(truth (bvsgt A B))", ir.Ge: "(truth (bvsge A B))",
	ir.And: "(truth (and (distinct A zero) (distinct B zero)))", ir.Or: "(truth (or (distinct A zero) (distinct B zero)))",
}

func askBitVectors(t *testing.T, given []*ir.Expr, claim *ir.Expr) string {
	var write func(e *ir.Expr) string
	write = func(e *ir.Expr) string {
		switch e.Op {
		case ir.Const:
			return fmt.Sprintf("#x%04x", uint16(e.Int))
		case ir.Name:
			return e.Name
		}
		return strings.NewReplacer("A", write(e.Args[0]), "B", write(e.Args[len(e.Args)-1])).Replace(bitVectorForms[e.Op])
	}
	query := "(define-sort W () (_ BitVec 16)) (define-fun zero () W (_ bv0 16)) (define-fun truth ((b Bool)) W (ite b (_ bv1 16) zero))\n"
	for _, variable := range variables {
		query += fmt.Sprintf("(declare-const %s W)\n", variable.Name)
	}
	query += fmt.Sprintf("(assert (distinct %s zero)) (assert (= %s zero)) (check-sat)\n", write(ir.All(given...)), write(claim))
	answers, err := smt.Z3(t.Context(), strings.NewReader(query), 20_000_000)
	require.NoError(t, err)
	require.Len(t, answers, 1)
	return answers[0]
}
