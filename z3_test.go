//go:build z3

package tlc_test

import (
	"bytes"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tlc/tlc"
	"github.com/tlc/tlc/internal/render/smt"
	"github.com/tlc/tlc/internal/testkit/randexpr"
	"github.com/tlc/tlc/internal/testkit/randprog"
	"github.com/tlc/tlc/tensor"
)

// z3Agrees asks z3 about a report's obligations. It fails the test if z3 contradicts the verdict, and
// returns whether z3 confirms it.
func z3Agrees(t *testing.T, report *tlc.Report, context string) bool {
	var queries bytes.Buffer
	require.NoError(t, report.WriteSMT(&queries))
	// z3 passes its limit on long queries, and 4.8 can crash when it meets the limit in a recursive function.
	if report.Status == tlc.Undecided || queries.Len() > 8000 || bytes.Contains(queries.Bytes(), []byte("define-fun-rec")) {
		return false
	}
	asked := bytes.Count(queries.Bytes(), []byte("(check-sat)"))
	answers, err := smt.Z3(t.Context(), &queries, 100_000)
	require.NoError(t, err, context)
	require.Len(t, answers, asked, context)
	refutes := slices.Contains(answers, "sat")
	if !refutes && slices.Contains(answers, "unknown") {
		return false
	}

	// That some data keeps the indices in range is no obligation, so there is no query for it.
	hasRefutedQuery := slices.ContainsFunc(report.Claims, func(claim tlc.Claim) bool {
		return claim.Status == tlc.Refuted && !strings.Contains(claim.What, "from an input are in range")
	})
	require.Equal(t, hasRefutedQuery, refutes, "%s\n%v", context, answers)
	return true
}

func TestZ3AgreesOnTheClaims(t *testing.T) {
	all, confirmed := claims(t), 0
	for _, claim := range all {
		if z3Agrees(t, compile(t, string(claim.Data)), claim.Name) {
			confirmed++
		}
	}
	require.Greater(t, confirmed, len(all)/2)
}

func TestZ3AgreesOnRandomPairs(t *testing.T) {
	confirmed := map[tlc.Verdict]int{}
	eachPair(t, 150, randprog.Options{Steps: 3, MovementOnly: true}, func(p randprog.Program, other string, report *tlc.Report) {
		if z3Agrees(t, report, p.String()+other) {
			confirmed[report.Status]++
		}
	})
	require.Greater(t, min(confirmed[tlc.Proved], confirmed[tlc.Refuted]), 15)
}

func TestZ3AgreesOnLoopPlans(t *testing.T) {
	trials, confirmed := randexpr.Trials(100), 0
	for seed := range uint64(trials) {
		p := randprog.New(seed, randprog.Options{Steps: 3, Elements: 40, OneOutput: true, Types: []tensor.Type{tensor.F32, tensor.U8}})
		report, err := parse(t, p.Text).Compile(specsOf(p)...)
		require.NoError(t, err, p)
		if z3Agrees(t, report, p.String()) {
			confirmed++
		}
	}
	require.Greater(t, confirmed, trials/2)
}
