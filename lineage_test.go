package tlc_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tlc/tlc"
	"github.com/tlc/tlc/tensor"
)

func TestLineage(t *testing.T) {
	// The axes of x are a, b and c. A capital is an axis that was moved, ? a new one, and ! computed values.
	for steps, want := range map[string]string{
		"permute(2, 0, 1) |> cast(f64)":             "cab",
		"flip(1) |> roll(2, 1)":                     "aBC",
		"slice(1, :, 1:)":                           "bC",
		"slice(::-1) |> pad(1, 0, 0)":               "Abc",
		"pad(2, 1, 0) |> map(v -> v + 1)":           "abC!",
		`rearrange("a b c -> c (a b)")`:             "c?",
		`repeat("a b c -> b n c a", n=2)`:           "b?ca",
		"reshape(6, 4, 5)":                          "??c",
		"window(1, 3)":                              "aBc?",
		"broadcast(2, 4, 6, 5)":                     "?abc",
		"take(1, arange(i32[2]))":                   "aBc",
		"take(0, arange(i32[2, 1]))":                "??bc",
		"pull(i: 5, j: 4 -> j, (i + j) % 6, 0)":     "??",
		"pull(i: 5, j: 4 -> j, 0, (2 * i + 1) % 5)": "Ca",
		"bitcast(u32)":                              "abc!",
	} {
		program, err := tlc.ParseSteps(steps)
		require.NoError(t, err)
		plan, err := program.Bind(tensor.Spec{Type: tensor.F32, Shape: []int{4, 6, 5}})
		require.NoError(t, err, steps)
		lineage, err := plan.Lineage(0)
		require.NoError(t, err)

		got := ""
		for k, axis := range lineage.Axes {
			names := "?abc"
			if lineage.Moved[k] {
				names = "?ABC"
			}
			got += names[axis+1:][:1]
		}
		if lineage.Computed {
			got += "!"
		}
		assert.Equal(t, want, got, steps)
	}
}
