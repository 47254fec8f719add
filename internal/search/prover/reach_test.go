package prover_test

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tlc/tlc"
)

// Each claim of the corpus is proved, and its certificate verifies. Those with a comment are slow or
// undecided, and are left to bench/claims.py.
func TestTheCorpusOfClaimsIsProved(t *testing.T) {
	paths, err := filepath.Glob("../../../testdata/claims/*.txt")
	require.NoError(t, err)
	require.NotEmpty(t, paths)
	for _, path := range paths {
		text, err := os.ReadFile(path)
		require.NoError(t, err)
		for line := range strings.Lines(string(text)) {
			if strings.TrimSpace(line) == "" || strings.Contains(line, "#") {
				continue
			}
			program, err := tlc.Parse(path, line)
			require.NoError(t, err)
			report, err := program.Compile()
			require.NoError(t, err, line)
			require.Equal(t, tlc.Proved, report.Status, line)

			var certificate bytes.Buffer
			require.NoError(t, report.WriteCertificate(&certificate), line)
			require.NoError(t, program.Verify(&certificate), line)
		}
	}
}
