package lower_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tlc/tlc/internal/trusted/check"
	"github.com/tlc/tlc/ir"
	"github.com/tlc/tlc/lower"
	"github.com/tlc/tlc/parser"
)

func output(t *testing.T, steps string, shape ...int64) *ir.Node {
	program, err := parser.ParseSteps(steps)
	require.NoError(t, err)
	g, err := parser.Graph(program, nil, []parser.Input{{Type: ir.F32.Type(), Shape: ir.Ints(shape), Shaped: true}})
	require.NoError(t, err)
	return g.Outputs[0].Node
}

func TestChainsBecomeFewStridedRegions(t *testing.T) {
	for _, c := range []struct {
		steps   string
		shape   []int64
		regions int
	}{
		{"permute(2, 0, 1) |> flip(1) |> slice(::-3, 1:)", []int64{50, 60, 70}, 1},
		{"permute() |> reshape(5001, 6007)", []int64{5001, 6007}, 1},
		{`repeat("a b -> (a r) (s b)", r=3, s=5)`, []int64{70, 110}, 1},
		{`repeat("n -> (n r)", r=1000) |> slice(:5500)`, []int64{6}, 2},
		{"reshape(" + strings.Repeat("2, ", 40) + ") |> permute() |> flatten()", []int64{1 << 40}, 1},
		{"pull(i: 1024, j: 4 -> i % 32 << 2 | j | i >> 5 << 7)", []int64{4096}, 1},
		{"roll(0, 7)", []int64{1000}, 2},
		{strings.Repeat("roll(0, 7) |> ", 39) + "roll(0, 7)", []int64{1000}, 2},
		{"permute() |> flatten() |> roll(0, 105)", []int64{100, 100}, 4},
		{`roll(0, -3) |> roll(1, -3) |> rearrange("(h p) (w q) -> (h w) p q", p=7, q=7)`, []int64{56, 56}, 9},
		{"pad(0, 1, 2) |> pad(1, 3, 4)", []int64{100, 100}, 5},
		{`pad(0, 30, 40, mode="reflect")`, []int64{100}, 3},
		{`pad(0, 30, 40, mode="symmetric")`, []int64{100}, 3},
		{`pad(0, 30, 40, mode="edge")`, []int64{100}, 3},
		{`pad(0, 30, 40, mode="wrap")`, []int64{100}, 3},
		{`pad(1, 0, 5) |> rearrange("n (c b) h -> n c h b", b=8)`, []int64{10, 27, 30}, 3},
		{"pad(0, 1, 1) |> window(0, 3, step=2)", []int64{224}, 3},
	} {
		n := output(t, c.steps, c.shape...)
		loops, ok := lower.Output(t.Context(), n, lower.Regions)
		require.True(t, ok, c.steps)
		require.NoError(t, check.Covers(ir.Product(n.Shape).Int, loops.Cuts, loops.Regions), c.steps)
		assert.Len(t, loops.Regions, c.regions, c.steps)
		for _, region := range loops.Regions {
			strided, err := check.Strided(region.Value, region.Extents)
			assert.True(t, strided && err == nil, "%s: %v", c.steps, region.Value)
		}
	}
}

func TestEachOfManyPartsGetsItsOwnRegions(t *testing.T) {
	const parts = 600
	for steps, each := range map[string]int{"roll(0, 1) |> roll(1, 2)": 4, "pad(0, 1, 1) |> pad(1, 2, 2)": 5} {
		program, err := parser.Parse("test.tl", "input x: f32[40, 60] output y = stack(2"+strings.Repeat(", x |> "+steps, parts)+")")
		require.NoError(t, err)
		g, err := parser.Graph(program, nil, nil)
		require.NoError(t, err)
		loops, ok := lower.Output(t.Context(), g.Outputs[0].Node, lower.Regions)
		require.True(t, ok, steps)
		assert.Equal(t, each*parts, len(loops.Regions), steps)
	}
}

func TestChainsWithNoStridedFormStayOneGather(t *testing.T) {
	for _, steps := range []string{"permute() |> reshape(5001, 6007) |> permute()", "pull(i: 5001, j: 5001 -> min(i, j), max(i, j))"} {
		loops, ok := lower.Output(t.Context(), output(t, steps, 5001, 6007), lower.Regions)
		require.True(t, ok, steps)
		assert.Len(t, loops.Regions, 1, steps)
	}
}

func TestRegionsThatWouldMultiplyFallBackToAGather(t *testing.T) {
	var steps []string
	for i := range 40 {
		steps = append(steps, fmt.Sprintf("roll(%d, %d) |> reshape(%d, -1)", i%2, 3+i, 8<<(i%5)))
	}
	n := output(t, strings.Join(steps, " |> "), 1024, 1024)
	_, ok := lower.Output(t.Context(), n, lower.Regions)
	assert.False(t, ok)
	loops, ok := lower.Output(t.Context(), n, lower.OneNest)
	require.True(t, ok)
	require.Len(t, loops.Regions, 1)
	nodes := 0
	ir.Walk(func(*ir.Expr) { nodes++ }, loops.Regions[0].Value)
	assert.Less(t, nodes, 40*30)
}
