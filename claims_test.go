package tlc_test

import (
	"bytes"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"
	"github.com/stretchr/testify/require"

	"github.com/tlc/tlc"
)

func claims(t testing.TB) []txtar.File {
	archive, err := txtar.ParseFile("testdata/claims.txt")
	require.NoError(t, err)
	return archive.Files
}

func TestClaimsGetTheirVerdicts(t *testing.T) {
	for _, claim := range claims(t) {
		t.Run(claim.Name, func(t *testing.T) {
			want, _, _ := strings.Cut(claim.Name, ":")
			report := compile(t, string(claim.Data))
			require.Equal(t, want, report.Status.String(), report)
			require.Equal(t, report.Status == tlc.Refuted, report.Counterexample != nil)
			var certificate bytes.Buffer
			if err := report.WriteCertificate(&certificate); report.Status != tlc.Proved {
				require.Error(t, err)
				return
			}
			require.NoError(t, parse(t, string(claim.Data)).Verify(&certificate))
		})
	}
}

func parse(t testing.TB, text string) *tlc.Program {
	t.Helper()
	program, err := tlc.Parse("test.tl", text)
	require.NoError(t, err)
	return program
}

func compile(t testing.TB, text string) *tlc.Report {
	t.Helper()
	report, err := parse(t, text).Compile()
	require.NoError(t, err, text)
	return report
}
