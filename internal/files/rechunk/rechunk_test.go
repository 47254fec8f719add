package rechunk

import (
	"context"
	"errors"
	"io"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tlc/tlc"
	"github.com/tlc/tlc/internal/files/chunked"
	"github.com/tlc/tlc/internal/grid"
	"github.com/tlc/tlc/tensor"
)

// A store is an array in memory, which counts the reads and the writes of each chunk.
type store struct {
	chunked.Array
	whole         grid.View
	mutex         sync.Mutex
	reads, writes map[int64]int
}

func newStore(g grid.Grid, width int64) *store {
	s := &store{Array: chunked.Array{Grid: g, Width: width, Parallel: 2}, reads: map[int64]int{}, writes: map[int64]int{}}
	s.whole = grid.Whole(g.Shape).Dense(make([]byte, s.Bytes()), width)
	s.Read = func(_ context.Context, n int64, data, _ []byte) error {
		s.mutex.Lock()
		defer s.mutex.Unlock()
		if s.writes[n] == 0 {
			return errors.New("a chunk is read that was not written")
		}
		s.reads[n]++
		grid.Copy(s.Full(n).Dense(data, width), s.whole, s.Box(n), width)
		return nil
	}
	return s
}

func (s *store) write(_ context.Context, n int64, from grid.View, _ []byte) error {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.writes[n]++
	grid.Copy(s.whole, from, s.Box(n), s.Width)
	return nil
}

// runPass runs the tasks of a pass in two errands, as two processes would.
func runPass(t *testing.T, pass *Pass, readers []io.ReaderAt, memory int64) *store {
	target := newStore(pass.Files, pass.Width)
	for part := range int64(2) {
		e := Errand{
			Readers: readers, Threads: make(chan struct{}, 2), Write: target.write,
			Advance: func(int64) {}, Done: func(context.Context, int64) error { return nil },
		}
		for task := part; task < pass.Tasks(); task += 2 {
			e.Tasks = append(e.Tasks, task)
		}
		e.Crew = pass.Staff(int64(len(e.Tasks)), 1, 2, memory)
		require.NoError(t, pass.Run(t.Context(), e))
	}
	return target
}

// runJob plans and runs a job, and checks that each chunk of it is written once.
func runJob(t *testing.T, job Job, readers []io.ReaderAt, memory int64) (*Plan, *store) {
	plan, err := NewPlan(job, NewBudget(memory, job.Bytes()))
	require.NoError(t, err)
	for n, detour := range plan.Detours {
		if detour != nil {
			plan.Final.Inputs[n] = &runPass(t, detour, make([]io.ReaderAt, 1), memory).Array
		}
	}
	target := runPass(t, plan.Final, readers, memory)
	for n := range target.Len() {
		require.Equal(t, 1, target.writes[n], "writes of chunk %d", n)
	}
	return plan, target
}

func randomGrid(r *rand.Rand, shape []int) grid.Grid {
	g := grid.Grid{Shape: grid.Convert[int64](shape)}
	for _, size := range g.Shape {
		g.Cell = append(g.Cell, grid.CeilDiv(max(size, 1), []int64{1, 2, 3, 5, 9}[r.IntN(5)]))
	}
	return g
}

func storeOf(t *testing.T, g grid.Grid, data []byte) *store {
	s := newStore(g, int64(len(data))/grid.Volume(g.Shape))
	for n := range s.Len() {
		require.NoError(t, s.write(t.Context(), n, grid.Whole(g.Shape).Dense(data, s.Width), nil))
	}
	return s
}

func bind(t testing.TB, steps string, x tensor.Spec) *tlc.Plan {
	program, err := tlc.ParseSteps(steps)
	require.NoError(t, err)
	plan, err := program.Bind(x)
	require.NoError(t, err)
	return plan
}

func TestEachChunkIsReadOnce(t *testing.T) {
	// Each of the first few reads every element at most once, and evidently so.
	const once = 6
	programs := []string{
		"", "permute(2, 0, 1)", "flip(1) |> roll(2, 7)", "slice(3:, ::5, 2:-1) |> cast(f32)", "pad(1, 3, 2) |> permute()",
		`rearrange("(a p) b c -> a (c p) b", p=2)`, "window(0, 3) |> slice(::2)", "bitcast(u8) |> flip(2)", "reshape(-1, 7)",
		"slice(0, 0) |> broadcast(30, 20, 28)", "pull(i: 24, j: 20, k: 28 -> i * 5 % 24, j, (k + j) % 28)", "pull_flat(i: [50] -> i * i * 37 % 13440)",
	}
	x, err := tensor.New(tensor.Spec{Type: tensor.U16, Shape: []int{24, 20, 28}})
	require.NoError(t, err)
	_, _ = rand.NewChaCha8([32]byte{}).Read(x.Bytes())
	stages := map[int]int{}

	for seed := range 5 * len(programs) {
		r := rand.New(rand.NewPCG(uint64(seed), 0))
		source := storeOf(t, randomGrid(r, x.Spec().Shape), x.Bytes())
		job, want := Job{Inputs: []*chunked.Array{&source.Array}}, x
		if steps := programs[seed%len(programs)]; steps != "" {
			job.Program = bind(t, steps, x.Spec())
			outputs, err := job.Program.Run(t.Context(), x)
			require.NoError(t, err)
			want = outputs[0]
		}
		job.Files = randomGrid(r, want.Spec().Shape)
		job.Width = int64(want.Spec().Type.Size)

		memory := 4*job.fileBytes() + 2*source.ChunkBytes() + 1000<<r.IntN(7)
		plan, got := runJob(t, job, make([]io.ReaderAt, 1), memory)
		stages[1+len(plan.Detours)]++
		require.True(t, slices.Equal(want.Bytes(), got.whole.Data), "seed %d", seed)
		if seed%len(programs) < once && !plan.Final.Feeds[0].Shared {
			for n, count := range source.reads {
				require.Equal(t, 1, count, "seed %d: reads of chunk %d", seed, n)
			}
		}
	}
	assert.Greater(t, min(stages[1], stages[2]), 5, "both kinds of plan are tried")
}

// maps returns the job of turning maps, one for each time step, into chunks of another shape.
func maps(t testing.TB, steps string, count int64, chunks ...int64) Job {
	source := &chunked.Array{Grid: grid.Grid{Shape: []int64{count, 721, 1440}, Cell: []int64{1, 721, 1440}}, Width: 4}
	job := Job{Files: grid.Grid{Shape: source.Shape, Cell: chunks}, Width: 4, Inputs: []*chunked.Array{source}}
	source.Scratch = source.ChunkBytes() * 5 / 4
	job.Scratch = job.fileBytes() * 9 / 4
	if steps != "" {
		job.Program = bind(t, steps, tensor.Spec{Type: tensor.F32, Shape: grid.Convert[int](source.Shape)})
	}
	return job
}

func TestThereIsADetourOnlyIfOnePassCannotFit(t *testing.T) {
	for _, steps := range []string{"", "flip(1) |> roll(2, 720)"} {
		job := maps(t, steps, 2400, 240, 32, 32)
		plan, err := NewPlan(job, NewBudget(1400<<20, job.Bytes()))
		require.NoError(t, err)
		assert.Empty(t, plan.Detours)
		assert.EqualValues(t, 10, plan.Final.Tasks())

		plan, err = NewPlan(job, NewBudget(500<<20, job.Bytes()))
		require.NoError(t, err)
		require.Len(t, plan.Detours, 1)
		assert.EqualValues(t, 2400, plan.Detours[0].Feeds[0].Reads)
		assert.GreaterOrEqual(t, plan.Detours[0].fileBytes(), int64(1<<20))
		for _, pass := range []*Pass{plan.Detours[0], plan.Final} {
			assert.LessOrEqual(t, pass.Staff(pass.Tasks(), 48, 16, 500<<20).Memory, int64(500<<20))
		}
	}

	job := maps(t, "", 2400, 2400, 200, 200)
	_, err := NewPlan(job, NewBudget(500<<20, job.Bytes()))
	assert.ErrorContains(t, err, "--memory")
}

func TestTheCoverIsChecked(t *testing.T) {
	job := maps(t, "", 100, 10, 32, 32)
	all := grid.Whole(job.Files.Shape)
	require.NoError(t, (&Pass{Job: job, Region: all, Task: []int64{30, 64, 1440}}).checkCover(all))
	for name, pass := range map[string]Pass{
		"a chunk is shared":   {Region: all, Task: []int64{30, 48, 1440}},
		"the end is left out": {Region: all.With(0, 0, 90), Task: []int64{30, 64, 1440}},
		"the start is":        {Region: all.With(2, 32, 1408), Task: []int64{30, 64, 1440}},
		"there is one more":   {Region: all.With(0, 0, 150), Task: []int64{50, 64, 1440}},
	} {
		pass.Job = job
		assert.Error(t, pass.checkCover(all), name)
	}
}

// BenchmarkPlan100TB plans the job that docs/stores.md shows, with a program.
func BenchmarkPlan100TB(b *testing.B) {
	job := maps(b, "flip(1) |> roll(2, 720)", 24_090_000, 8760, 32, 32)
	for b.Loop() {
		_, err := NewPlan(job, NewBudget(2<<30, job.Bytes()))
		require.NoError(b, err)
	}
}
