package tensorio_test

import (
	"io"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tlc/tlc/internal/files/tensorio"
	"github.com/tlc/tlc/internal/files/tensorio/formattest"
)

func TestTheFirstElementIsTheLowHalf(t *testing.T) {
	assert.Equal(t, []byte{0x21, 0x43}, tensorio.Pack([]byte{1, 2, 0xf3, 4}))
}

func TestNibblesAreWrittenAndReadInAnyPieces(t *testing.T) {
	const length, start = 200_000, 3
	random := rand.New(rand.NewPCG(1, 2))
	elements := make([]byte, length)
	for i := range elements {
		elements[i] = byte(random.IntN(16))
	}
	cuts := []int{0, 1, 2, 5, 6, 70_001, 70_004, 199_999, length}

	file := make(formattest.Buffer, start+length/2)
	for _, n := range random.Perm(len(cuts) - 1) {
		_, err := tensorio.Packer{File: file, Start: start}.WriteAt(elements[cuts[n]:cuts[n+1]], int64(cuts[n]))
		require.NoError(t, err)
	}
	require.True(t, slices.Equal(tensorio.Pack(elements), file[start:]))

	unpacked := tensorio.Unpacked(io.NewSectionReader(file, start, length/2))
	for n := range len(cuts) - 1 {
		piece := make([]byte, cuts[n+1]-cuts[n])
		_, err := unpacked.ReadAt(piece, int64(cuts[n]))
		require.NoError(t, err)
		require.True(t, slices.Equal(elements[cuts[n]:cuts[n+1]], piece))
	}
}
