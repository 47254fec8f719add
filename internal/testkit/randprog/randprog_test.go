package randprog_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tlc/tlc/internal/testkit/randprog"
	"github.com/tlc/tlc/ir"
)

func TestProgramsAreValidAndCoverTheLanguage(t *testing.T) {
	used := map[ir.Verb]bool{}
	for seed := range uint64(1200) {
		options := randprog.Options{Open: seed%3 == 0, NoEmpty: seed%4 == 0, NoInputIndex: seed%5 == 0, MovementOnly: seed%7 == 0, Bits: seed%2 == 0}
		p := randprog.New(seed, options)
		graph, err := p.Graph()
		require.NoError(t, err, "%v", p)
		results, err := p.Expected()
		require.NoError(t, err, "%v", p)
		for i, output := range graph.Outputs {
			shape, _ := ir.Fixed(output.Node.Shape)
			require.Equal(t, p.Outputs[i], randprog.Output{Type: output.Node.Type, Shape: shape}, "%v", p)
			require.False(t, options.NoEmpty && len(results[i]) == 0, "%v", p)
		}
		for _, n := range graph.Nodes {
			if n.Origin != nil {
				used[n.Origin.Verb] = true
			}
		}
	}
	assert.Len(t, used, int(ir.CallCast)+1)
}

func TestASeedGivesOneProgram(t *testing.T) {
	first := randprog.New(7, randprog.Options{Steps: 12})
	assert.Equal(t, first, randprog.New(7, randprog.Options{Steps: 12}))
	assert.NotEqual(t, first.Text, randprog.New(8, randprog.Options{Steps: 12}).Text)
}
