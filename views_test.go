package tlc_test

import (
	"image"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tlc/tlc"
	"github.com/tlc/tlc/tensor"
)

func TestAViewGivesWhatItsCopyGives(t *testing.T) {
	storage := counting(t, 2001).Bytes()
	random := rand.New(rand.NewPCG(1, 2))
	for _, steps := range []string{"flatten()", "permute() |> flatten() |> roll(0, 3)", "pad(-1, 1, 2) |> cast(f32)"} {
		program, err := tlc.ParseSteps(steps)
		require.NoError(t, err)
		for range 100 {
			spec := tensor.Spec{Type: tensor.I32}
			for range 1 + random.IntN(4) {
				spec.Shape = append(spec.Shape, random.IntN(6))
				spec.Strides = append(spec.Strides, random.IntN(41)-20)
			}
			view, err := tensor.FromView(spec, storage, 1000)
			require.NoError(t, err)
			got, err := program.Run(t.Context(), view)
			require.NoError(t, err, spec)
			want, err := program.Run(t.Context(), view.Clone())
			require.NoError(t, err)
			require.Equal(t, want[0].Bytes(), got[0].Bytes(), "%s on %v", steps, spec)
		}
	}
}

func TestASubImageIsReadInPlace(t *testing.T) {
	img := image.NewGray(image.Rect(0, 0, 4, 3))
	for i := range img.Pix {
		img.Pix[i] = byte(i)
	}
	x, err := tensor.FromImage(img.SubImage(image.Rect(1, 1, 3, 3)))
	require.NoError(t, err)
	y, err := tensor.New(x.Spec().Dense())
	require.NoError(t, err)
	outputs, ctx := []*tensor.Tensor{y}, t.Context()

	plan := bindSteps(t, "flip(0)", x.Spec())
	assert.Zero(t, testing.AllocsPerRun(100, func() { _ = plan.RunInto(ctx, outputs, x) }))
	assert.Equal(t, []byte{9, 10, 5, 6}, y.Bytes())

	require.NoError(t, bindSteps(t, "flip(1)", y.Spec()).RunInto(ctx, outputs, x), "a plan for dense input takes a view too")
	assert.Equal(t, []byte{6, 5, 10, 9}, y.Bytes())
	assert.ErrorContains(t, plan.RunInto(ctx, outputs, y.Clone()), "bound for u8[2, 2, 1] with strides")
}
