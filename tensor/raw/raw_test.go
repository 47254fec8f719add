package raw_test

import (
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tlc/tlc/internal/files/tensorio/formattest"
	"github.com/tlc/tlc/tensor"
	"github.com/tlc/tlc/tensor/raw"
)

func TestFilesAreRowMajorAndLittleEndian(t *testing.T) {
	t.Chdir(t.TempDir())
	spec := tensor.Spec{Type: tensor.U16, Shape: []int{2, 2}, ColumnMajor: true}
	spec.Type.BigEndian = true
	x, err := tensor.FromBytes(spec, []byte("AaCcBbDd"))
	require.NoError(t, err)
	require.NoError(t, raw.WriteFile("x.raw", x))
	contents, err := os.ReadFile("x.raw")
	require.NoError(t, err)
	assert.Equal(t, "aAbBcCdD", string(contents))

	again, err := raw.ReadFile("x.raw", x.Canonical().Spec())
	require.NoError(t, err)
	assert.Equal(t, x.Canonical(), again)
	_, err = raw.ReadFile("x.raw", tensor.Spec{Type: tensor.U16, Shape: []int{3}})
	assert.ErrorContains(t, err, "x.raw: u16[3] needs 6 bytes")
}

func TestOnlyAnUnmistakableStartGetsAWarning(t *testing.T) {
	for contents, warnings := range map[string]int{"\x93NUMPY\x01": 1, "version https://git-lfs": 1, "\x80\x02": 0, "": 0} {
		listing, err := formattest.List(raw.Format{}, contents)
		require.NoError(t, err)
		assert.Len(t, listing.Warnings, warnings, contents)
	}
}
