package tlc

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tlc/tlc/tensor"
)

func zeroInputs(t testing.TB, spec tensor.Spec) []*tensor.Tensor {
	x, err := tensor.New(spec)
	require.NoError(t, err)
	return []*tensor.Tensor{x}
}

func TestEachSpecIsBoundOnce(t *testing.T) {
	program, err := ParseSteps("flip(0)")
	require.NoError(t, err)
	bigEndian := tensor.F32
	bigEndian.BigEndian = true
	specs := []tensor.Spec{
		{Type: tensor.F32, Shape: []int{2, 3}},
		{Type: tensor.F32, Shape: []int{3, 2}},
		{Type: tensor.I32, Shape: []int{2, 3}},
		{Type: bigEndian, Shape: []int{2, 3}},
		{Type: tensor.F32, Shape: []int{2, 3}, ColumnMajor: true},
		{Type: tensor.F32, Shape: []int{2, 3}, Strides: []int{-3, 1}},
		{Type: tensor.Type{Size: 4, Label: "|V4"}, Shape: []int{2, 3}},
		{Type: tensor.Type{Size: 4, Label: "|S4"}, Shape: []int{2, 3}},
	}
	plans := map[*Plan]bool{}
	for round := range 2 {
		for _, spec := range specs {
			inputs := zeroInputs(t, spec)
			assert.Equal(t, round > 0, program.plans.find(inputs) != nil, spec)
			outputs, err := program.Run(t.Context(), inputs...)
			require.NoError(t, err)
			assert.Equal(t, spec.Dense(), outputs[0].Spec())
			plans[program.plans.find(inputs)] = true
		}
	}
	assert.Len(t, plans, len(specs))
}

func TestTheCacheIsBoundedAndIgnoresACollision(t *testing.T) {
	program, err := ParseSteps("flip()")
	require.NoError(t, err)
	var inputs []*tensor.Tensor
	for size := range maxCachedPlans + 10 {
		inputs = zeroInputs(t, tensor.Spec{Type: tensor.U8, Shape: []int{size}})
		_, err := program.Run(t.Context(), inputs...)
		require.NoError(t, err)
	}
	assert.Len(t, program.plans.plans, maxCachedPlans)

	others := zeroInputs(t, tensor.Spec{Type: tensor.F32, Shape: []int{1}})
	program.plans.add(others, program.plans.find(inputs))
	assert.Nil(t, program.plans.find(others))
}

// The first should take less than 1 µs more than the second.
func BenchmarkRepeatedShape(b *testing.B) {
	program, err := ParseSteps("permute()")
	require.NoError(b, err)
	spec := tensor.Spec{Type: tensor.F32, Shape: []int{16, 16}}
	plan, err := program.Bind(spec)
	require.NoError(b, err)
	inputs := zeroInputs(b, spec)
	b.Run("Program.Run", func(b *testing.B) {
		for b.Loop() {
			_, _ = program.Run(b.Context(), inputs...)
		}
	})
	b.Run("New and RunInto", func(b *testing.B) {
		for b.Loop() {
			y, _ := tensor.New(spec)
			_ = plan.RunInto(b.Context(), []*tensor.Tensor{y}, inputs...)
		}
	})
}

// Each run has a shape that the cache has dropped or never seen.
func BenchmarkNewShape(b *testing.B) {
	for _, steps := range []string{"permute()", `rearrange("n (h d) -> h n d", h=8)`, "roll(0, 1) |> cast(f16)", "pad(1, 1, 1)"} {
		program, err := ParseSteps(steps)
		require.NoError(b, err)
		storage := make([]byte, 1<<20)
		b.Run(steps, func(b *testing.B) {
			for n := 0; b.Loop(); n++ {
				spec := tensor.Spec{Type: tensor.F32, Shape: []int{2 + n%61, 16 + 8*(n%67)}}
				x, _ := tensor.FromView(spec, storage, 0)
				_, _ = program.Run(b.Context(), x)
			}
		})
	}
}
