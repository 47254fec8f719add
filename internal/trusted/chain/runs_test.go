package chain_test

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tlc/tlc/internal/trusted/chain"
	"github.com/tlc/tlc/internal/trusted/reference"
	"github.com/tlc/tlc/ir"
	"github.com/tlc/tlc/parser"
)

func lastOutput(t *testing.T, text string) *ir.Node {
	program, err := parser.Parse("test.tl", text)
	require.NoError(t, err)
	g, err := parser.Graph(program, nil, nil)
	require.NoError(t, err, text)
	return g.Outputs[0].Node
}

func TestMergingRunsChangesNoElement(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	data := [][]byte{{1, 2, 3, 4, 5, 6}}
	changed := 0
	for range 400 {
		text := "input t0: u8[2, 3] "
		steps := 2 + random.IntN(4)
		for k := range steps {
			axis := random.IntN(2)
			tensor := fmt.Sprintf("concat(%d, t%d, t%[2]d |> flip())", axis, k)
			if random.IntN(4) > 0 {
				mode := []string{"value=0", "value=0", "value=9", `mode="edge"`, `mode="edge"`, `mode="wrap"`}[random.IntN(6)]
				tensor = fmt.Sprintf("t%d |> pad(%d, %d, %d, %s)", k, axis, random.IntN(3), random.IntN(3), mode)
			}
			text += fmt.Sprintf("let t%d = %s ", k+1, tensor)
		}
		n := lastOutput(t, fmt.Sprintf("%s output y = t%d", text, steps))
		want, err := reference.Evaluate(n, data)
		require.NoError(t, err)
		merged := chain.Merged(n)
		got, err := reference.Evaluate(merged, data)
		require.NoError(t, err)
		require.Equal(t, want, got, text)
		require.Equal(t, ir.ShapeString(n.Shape), ir.ShapeString(merged.Shape), text)
		if merged != n {
			changed++
		}
	}
	require.Greater(t, changed, 150)
}

func TestALongRunBecomesAShortPath(t *testing.T) {
	var depth func(n *ir.Node) int
	depth = func(n *ir.Node) (deepest int) {
		for _, arg := range n.Args {
			deepest = max(deepest, 1+depth(arg))
		}
		return deepest
	}
	for _, link := range []string{"concat(0, t%d, t0)", "t%d |> pad(0, 1, 1) |> pad(1, 0, 1)", "t%d |> pad(0, 1, 1, value=%[1]d)"} {
		text := "input t0: u8[2, 3] "
		for k := range 100 {
			text += fmt.Sprintf("let t%d = %s ", k+1, fmt.Sprintf(link, k))
		}
		require.LessOrEqual(t, depth(chain.Merged(lastOutput(t, text+"output y = t100"))), 2, link)
	}
}
