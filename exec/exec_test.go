package exec_test

import (
	"slices"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tlc/tlc/certify"
	"github.com/tlc/tlc/exec"
	"github.com/tlc/tlc/internal/search/prover"
	"github.com/tlc/tlc/internal/testkit/randprog"
	"github.com/tlc/tlc/internal/trusted/goals"
	"github.com/tlc/tlc/ir"
)

// runner certifies and schedules a program whose inputs x and t are bytes, of the given shapes.
func runner(t testing.TB, text string, shapes ...[]int64) *exec.Runner {
	program := randprog.Program{Text: text}
	for i, shape := range shapes {
		program.Inputs = append(program.Inputs, randprog.Input{Name: []string{"x", "t"}[i], Type: ir.U8.Type(), Shape: shape})
	}
	return runnerOf(t, program)
}

func runnerOf(t testing.TB, program randprog.Program) *exec.Runner {
	graph, err := program.Graph()
	require.NoError(t, err)
	result, err := certify.Certify(t.Context(), prover.Search{}, goals.Of(graph))
	require.NoError(t, err)
	r, err := exec.New(result.Plan, exec.Options{})
	require.NoError(t, err)
	return r
}

func TestOnlyCertifiedPlansRun(t *testing.T) {
	for _, plan := range []*certify.Plan{nil, {}} {
		_, err := exec.New(plan, exec.Options{})
		assert.Error(t, err)
	}
	assert.ErrorContains(t, new(exec.Runner).Run(t.Context(), nil, nil), "no plan")
	assert.Empty(t, new(exec.Runner).Schedule(0))
}

func TestBuffersAreChecked(t *testing.T) {
	r := runner(t, "input x output y = x |> flip() output z = x |> roll(0, 1)", []int64{4})
	memory := []byte{1, 2, 3, 4, 0, 0, 0, 0, 0, 0, 0, 0}
	x, y, z := memory[:4], memory[4:8], memory[8:]
	for message, buffers := range map[string][2][][]byte{
		"wrong number of inputs":     {{y, z}, {}},
		"wrong number of outputs":    {{y}, {x}},
		"input x has 3 bytes":        {{y, z}, {x[:3]}},
		"output z has 0 bytes":       {{y, nil}, {x}},
		"output y overlaps input x":  {{memory[3:7], z}, {x}},
		"output z overlaps output y": {{y, memory[7:11]}, {x}},
	} {
		assert.ErrorContains(t, r.Run(t.Context(), buffers[0], buffers[1]), message)
		assert.Equal(t, make([]byte, 8), memory[4:])
	}
	require.NoError(t, r.Run(t.Context(), [][]byte{y, z}, [][]byte{x}))
	assert.Equal(t, []byte{1, 2, 3, 4, 4, 3, 2, 1, 4, 1, 2, 3}, memory)
}

func TestAnUnmovedOutputMayBeLeftOut(t *testing.T) {
	r := runner(t, "input x output y = x |> reshape(2, 2) output z = x |> flip()", []int64{4})
	z := make([]byte, 4)
	require.NoError(t, r.Run(t.Context(), [][]byte{nil, z}, [][]byte{{1, 2, 3, 4}}))
	assert.Equal(t, []byte{4, 3, 2, 1}, z)
}

func TestABadIndexWritesNothing(t *testing.T) {
	for text, want := range map[string]*exec.IndexError{
		"take(0, t)":                         {Output: 1, Flat: 2},
		"pull(i: 4 -> (1 << t[i] * 13) % 3)": {Output: 1, Flat: 2, Overflow: true},
	} {
		r := runner(t, "input x input t output y = x |> flip() output z = x |> "+text, []int64{4}, []int64{4})
		outputs := [][]byte{make([]byte, 4), make([]byte, 4)}
		assert.Equal(t, want, r.Run(t.Context(), outputs, [][]byte{{1, 2, 3, 4}, {3, 0, 5, 9}}))
		assert.Equal(t, make([]byte, 8), slices.Concat(outputs...))
	}
}

func TestRunsAtOnce(t *testing.T) {
	const n = 1 << 20
	r := runner(t, "input x output y = x |> flip() |> map(v -> v + 1)", []int64{n})
	var runs sync.WaitGroup
	for seed := range 4 {
		runs.Go(func() {
			x, y, want := make([]byte, n), make([]byte, n), make([]byte, n)
			for i := range x {
				x[i] = byte(i%251 + seed)
				want[n-1-i] = x[i] + 1
			}
			assert.NoError(t, r.Run(t.Context(), [][]byte{y}, [][]byte{x}))
			assert.True(t, slices.Equal(want, y))
		})
	}
	runs.Wait()
}

func TestSchedule(t *testing.T) {
	lines := runner(t, "input x input t output y = x |> take(0, t) |> cast(f32)", []int64{9, 100}, []int64{5}).Schedule(0)
	require.Len(t, lines, 2)
	assert.Contains(t, lines[0], "check indices")
	assert.Contains(t, lines[1], "gather 100 bytes at a time, u8 to f32")
}
