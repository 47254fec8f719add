package npy

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func FuzzTheShortCutAgreesWithTheGrammar(f *testing.F) {
	for _, shape := range []string{"()", "(3,)", "(3)", "(2, 3)", "(2 3)", "(,)", "(99999999999999999999,)"} {
		f.Add("{'descr': '>f4', 'fortran_order': True, 'shape': " + shape + ", }  \n")
	}
	f.Fuzz(func(t *testing.T, text string) {
		if quick, ok := parseUsualHeader(text); ok && len(quick.Shape) <= 64 {
			spec, err := parseHeader(text)
			require.NoError(t, err)
			require.Equal(t, spec, quick)
		}
	})
}

func TestWhatIsWrittenTakesTheShortCut(t *testing.T) {
	spec, err := parseHeader("{'descr': 'f4', 'fortran_order': False, 'shape': (2,3)}")
	require.NoError(t, err)
	header, err := EncodeHeader(spec)
	require.NoError(t, err)
	_, ok := parseUsualHeader(string(header[prefixLength(1):]))
	require.True(t, ok)
}
