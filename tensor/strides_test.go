package tensor_test

import (
	"image"
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/tlc/tlc/tensor"
)

func TestAViewReadsAndWritesWhereItsStridesPoint(t *testing.T) {
	const length, offset = 256, 128
	rapid.Check(t, func(t *rapid.T) {
		storage := make([]byte, length)
		for i := range storage {
			storage[i] = byte(i)
		}
		s := spec(tensor.U8, shapes.Draw(t, "shape")...)
		s.Strides = rapid.SliceOfN(rapid.IntRange(-9, 9), len(s.Shape), len(s.Shape)).Draw(t, "strides")
		x := must(tensor.FromView(s, storage, offset))

		want := make([]byte, s.Len())
		for flat := range want {
			position := offset
			for axis, i := range must(tensor.Unlinearize(s.Shape, flat)) {
				position += i * s.Strides[axis]
			}
			want[flat] = byte(position)
		}
		require.Equal(t, want, must(tensor.Values[byte](x)))
		require.Equal(t, want, x.Clone().Bytes())
		if len(s.Shape) > 0 && s.Len() > 0 {
			require.Equal(t, want, must(tensor.Stack(-1, must(x.Unstack(-1))...)).Bytes())
		}

		require.NoError(t, tensor.Fill(x, byte(0)))
		for position, value := range storage[1:] {
			require.Equal(t, slices.Contains(want, byte(position+1)), value == 0)
		}
	})
}

func TestAViewStaysInItsStorage(t *testing.T) {
	view := func(offset int, strides ...int) error {
		return failure(tensor.FromView(tensor.Spec{Type: tensor.U16, Shape: []int{2, 3}, Strides: strides}, make([]byte, 20), offset))
	}
	assert.NoError(t, view(3, 4, 1))
	assert.NoError(t, view(6, -4, -1))
	assert.ErrorContains(t, view(4, 4, 1), "does not lie in")
	assert.ErrorContains(t, view(5, -4, -1), "does not lie in")
	assert.ErrorContains(t, view(math.MaxInt, 0, 0), "does not lie in")
	assert.ErrorContains(t, view(math.MinInt, -1, 0), "does not lie in")
	assert.ErrorContains(t, view(0, 1, math.MinInt), "overflows")
	assert.ErrorContains(t, view(0, 1), "a stride for each axis")
}

func TestAVastBroadcastIsNotGathered(t *testing.T) {
	x := must(tensor.FromView(tensor.Spec{Type: tensor.U8, Shape: []int{1 << 50}, Strides: []int{0}}, []byte{7}, 0))
	assert.Equal(t, byte(7), must(tensor.At[byte](x, 1<<49)))
	assert.ErrorContains(t, failure(tensor.Values[byte](x)), "this machine has")
}

func TestASubImageIsShared(t *testing.T) {
	img := image.NewNRGBA(image.Rect(0, 0, 4, 4))
	x := must(tensor.FromImage(img.SubImage(image.Rect(1, 1, 3, 3))))
	require.NoError(t, tensor.Set(x, uint8(9), 1, 1, 2))
	assert.Equal(t, uint8(9), img.NRGBAAt(2, 2).B)
}
