//go:build z3

package smt_test

import (
	"bytes"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tlc/tlc"
	"github.com/tlc/tlc/internal/render/smt"
	"github.com/tlc/tlc/tensor"
)

// Each true claim has a false twin, so a query that lost a condition, or gained one, would show.
func TestZ3DecidesClaimsOnIntegers(t *testing.T) {
	const offset = " def at(i, j) = i*4096 + j assert all(i: n, j: 4096 -> at(i, j) >= 0)"
	for _, c := range []struct {
		text    string
		in32    bool
		refuted bool
	}{
		{text: "size n assume n % 4 == 0 assert all(i: n -> i ^ 3 < n)"},
		{text: "size n assume n % 2 == 0 assert all(i: n -> i ^ 3 < n)", refuted: true},
		{text: "assert all(k: int, s: 0..5 -> (k << s) >> s == k)"},
		{text: "assert all(k: int, s: 0..5 -> (k >> s) << s == k)", refuted: true},
		{text: "assert all(i: 16, j: 16 -> (i | j) >= j)"},
		{text: "assert all(i: 16, j: 16 -> (i ^ j) >= j)", refuted: true},
		{text: "assert all(i: 1..9 -> 8 // i > 0)"},
		{text: "assert all(i: 9 -> 0 * (8 // i) == 0)", refuted: true},
		{text: "assert all(k: 1 << 70.. -> k > 1 << 69)"},
		{text: "assert all(k: 1 << 68.. -> k > 1 << 69)", refuted: true},
		{text: "size n assume n <= 1 << 19" + offset, in32: true},
		{text: "size n assume n <= (1 << 19) + 1" + offset, in32: true, refuted: true},
	} {
		program, err := tlc.Parse("p.tl", c.text)
		require.NoError(t, err)
		if c.in32 {
			program, err = program.WithIndexType(tensor.I32)
			require.NoError(t, err)
		}
		report, err := program.Compile()
		require.NoError(t, err)
		var queries bytes.Buffer
		require.NoError(t, report.WriteSMT(&queries))

		answers, err := smt.Z3(t.Context(), &queries, 50_000_000)
		require.NoError(t, err, c.text)
		require.NotEmpty(t, answers, c.text)
		assert.NotContains(t, answers, "unknown", c.text)
		assert.Equal(t, c.refuted, slices.Contains(answers, "sat"), c.text)
		assert.Equal(t, c.refuted, report.Status == tlc.Refuted, c.text)
	}
}
