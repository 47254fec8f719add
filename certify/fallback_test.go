package certify_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tlc/tlc/certify"
	"github.com/tlc/tlc/internal/search/prover"
	"github.com/tlc/tlc/internal/testkit/randexpr"
	"github.com/tlc/tlc/internal/testkit/randprog"
	"github.com/tlc/tlc/internal/trusted/goals"
)

// A fallback is always right, so only a count shows that the fast plans are the ones in use.
func TestValidProgramsRarelyNeedTheVerbatimChain(t *testing.T) {
	trials, verbatim := randexpr.Trials(200), 0
	for seed := range uint64(trials) {
		p := randprog.New(seed, randprog.Options{Elements: 5000, OneOutput: true})
		g, err := p.Graph()
		require.NoError(t, err, p)
		result, err := certify.Certify(t.Context(), prover.Search{}, goals.Of(g))
		require.NoError(t, err, p)
		require.NotEqual(t, certify.Refuted, result.Verdict(), "%v\n%v", p, result.Claims)
		if result.Record.Loops[0].Verbatim {
			verbatim++
			t.Log("verbatim:", p)
		}
	}
	require.LessOrEqual(t, verbatim, trials/100)
}
