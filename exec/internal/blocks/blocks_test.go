package blocks

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"io"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tlc/tlc/exec/internal/engine"
	"github.com/tlc/tlc/exec/internal/frame"
	"github.com/tlc/tlc/internal/grid"
	"github.com/tlc/tlc/ir"
)

// A recorder is an output that notes how it is written.
type recorder struct {
	data         []byte
	calls, total int64
	outOfOrder   bool
	after        func()
}

func (r *recorder) WriteAt(p []byte, offset int64) (int, error) {
	r.outOfOrder = r.outOfOrder || offset != r.total
	r.calls, r.total = r.calls+1, r.total+int64(len(p))
	if r.data != nil {
		copy(r.data[offset:][:len(p)], p)
	}
	if r.after != nil {
		r.after()
	}
	return len(p), nil
}

type readerFunc func(p []byte, offset int64) (int, error)

func (f readerFunc) ReadAt(p []byte, offset int64) (int, error) { return f(p, offset) }

func run(ctx context.Context, plan *ir.Plan, output io.WriterAt, inputs []io.ReaderAt, options Options) error {
	j := Start(plan, inputs, []bool{true}, options)
	err := j.Check(ctx, 0)
	if err == nil {
		err = j.Write(ctx, 0, output)
	}
	return j.Finish(err)
}

func inFile(t *testing.T, data []byte) (*os.File, io.ReaderAt) {
	const header = 77
	file, err := os.Create(filepath.Join(t.TempDir(), "input"))
	require.NoError(t, err)
	t.Cleanup(func() { file.Close() })
	_, err = file.WriteAt(data, header)
	require.NoError(t, err)
	return file, io.NewSectionReader(file, header, int64(len(data)))
}

func TestRandomPlansMatchTheEvaluator(t *testing.T) {
	for seed := range uint64(500) {
		s := newSample(seed, true)
		want, _ := s.reference(t)
		ranges := Ranges(s.plan, Gap)
		inputs := make([]io.ReaderAt, len(s.inputs))
		for n, data := range s.inputs {
			inputs[n] = readerFunc(func(p []byte, offset int64) (int, error) {
				listed := func(r Range) bool { return r.Offset <= offset && offset+int64(len(p)) <= r.Offset+r.Length }
				assert.True(t, slices.ContainsFunc(ranges[n], listed), "seed %d reads bytes that Ranges leaves out", seed)
				return bytes.NewReader(data).ReadAt(p, offset)
			})
			if s.IntN(8) == 0 {
				_, inputs[n] = inFile(t, data)
			}
		}
		var done int64
		options := Options{Threads: 1 + s.IntN(3), Memory: 512 << s.IntN(13), InOrder: s.IntN(3) == 0}
		options.Progress = func(now, total int64) {
			assert.EqualValues(t, len(want), total)
			done = now
		}
		got := &recorder{data: make([]byte, len(want))}
		require.NoError(t, run(t.Context(), s.plan, got, inputs, options), "seed %d", seed)
		require.Equal(t, want, got.data, "seed %d", seed)
		require.EqualValues(t, len(want), got.total, "seed %d writes a byte twice", seed)
		require.Equal(t, got.total, done)
		require.False(t, options.InOrder && got.outOfOrder, "seed %d", seed)
	}
}

func TestRangesCoverWhatIsRead(t *testing.T) {
	for seed := range uint64(150) {
		s := newSample(seed, seed%2 == 0)
		_, read := s.reference(t)
		for n, ranges := range Ranges(s.plan, 0) {
			listed, end := make([]bool, len(read[n])), int64(-1)
			for _, r := range ranges {
				require.Greater(t, r.Offset, end, "seed %d: ranges are in order, and apart", seed)
				end = r.Offset + r.Length
				for offset := r.Offset; offset < end; offset++ {
					listed[offset] = true
				}
			}
			for offset, isRead := range read[n] {
				if isRead != listed[offset] && (isRead || !s.gathers) {
					require.Failf(t, "wrong ranges", "seed %d: byte %d of input %d: read is %v", seed, offset, n, isRead)
				}
			}
		}
	}
}

// A part of a test's plan: a nest, and the strides with which it reads, or none for a fill.
type nest struct {
	extents []int64
	target  ir.Affine
	source  []int64
}

func planOf(elements int64, nests ...nest) *ir.Plan {
	x := &ir.Buffer{Name: "x", Type: ir.U32.Type(), Len: ir.Int(elements)}
	output := ir.OutputPlan{Type: x.Type, Shape: []int64{0}}
	for _, n := range nests {
		value := ir.Int(0)
		if n.source != nil {
			value = x.At(ir.Affine{Strides: n.source}.Expr())
		}
		output.Regions = append(output.Regions, ir.Region{Extents: n.extents, Target: n.target, Value: value, Valid: ir.Int(1)})
		output.Shape[0] += grid.Volume(n.extents)
	}
	return &ir.Plan{Inputs: []*ir.Buffer{x}, Outputs: []ir.OutputPlan{output}}
}

func at(offset int64, strides ...int64) ir.Affine { return ir.Affine{Offset: offset, Strides: strides} }

func TestReadsAndWritesAreLongRuns(t *testing.T) {
	const n, elements = 1 << 11, 1 << 22
	for name, nests := range map[string][]nest{
		"square transpose": {{[]int64{n, n}, at(0, n, 1), []int64{1, n}}},
		"tall transpose":   {{[]int64{8, elements / 8}, at(0, elements/8, 1), []int64{1, 8}}},
		"reversed axes":    {{[]int64{32, 64, 64, 32}, at(0, 64*n, n, 32, 1), []int64{1, 32, n, 64 * n}}},
		"every other":      {{[]int64{elements / 2}, at(0, 1), []int64{2}}},
		"three of four":    {{[]int64{elements / 4, 3}, at(0, 3, 1), []int64{4, 1}}},
		"pad the last axis": {
			{[]int64{elements / 4, 4}, at(0, 5, 1), []int64{4, 1}},
			{[]int64{elements / 4}, at(4, 5), nil},
		},
		"pad a tall transpose": {
			{[]int64{2, 16, 64 * n}, at(0, 17*64*n, 64*n, 1), []int64{elements / 2, 1, 16}},
			{[]int64{2, 64 * n}, at(16*64*n, 17*64*n, 1), nil},
		},
	} {
		for _, inOrder := range []bool{false, true} {
			var calls, total atomic.Int64
			input := readerFunc(func(p []byte, _ int64) (int, error) {
				calls.Add(1)
				total.Add(int64(len(p)))
				return len(p), nil
			})
			output := &recorder{}
			options := Options{Threads: 2, Memory: 4 << 20, InOrder: inOrder}
			require.NoError(t, run(t.Context(), planOf(elements, nests...), output, []io.ReaderAt{input}, options))
			// A transpose has no better choice, in this little memory, than runs of 700 bytes.
			overhead := 1.1
			if transposes := nests[0].source[0] == 1 || name == "pad a tall transpose"; transposes {
				overhead = 17
			}
			assert.Less(t, float64(total.Load()+calls.Load()*readCall), overhead*4*elements, "%s: cost of the reads", name)
			assert.Greater(t, output.total/output.calls, int64(writeCall), "%s: bytes in a write", name)
			assert.False(t, inOrder && output.outOfOrder, name)
		}
	}
}

func TestAFrameMayStartInsideARow(t *testing.T) {
	// In rows of 8, no region is cut in two if the rows start at 0 rather than 5.
	plan := planOf(32,
		nest{[]int64{5}, at(0, 1), []int64{1}},
		nest{[]int64{2, 3}, at(5, 8, 1), []int64{1, 2}},
		nest{[]int64{3, 2}, at(8, 8, 1), []int64{2, 7}},
		nest{[]int64{3}, at(10, 1), []int64{3}},
		nest{[]int64{2, 6}, at(18, 8, 1), []int64{1, 4}},
	)
	frames := frame.Of(nestsOf(plan.Outputs[0].Regions))
	require.Less(t, frames[1].Origin, frames[1].First)

	s := &sample{plan: plan, inputs: [][]byte{make([]byte, 4*32), nil}}
	_, _ = rand.NewChaCha8([32]byte{}).Read(s.inputs[0])
	want, _ := s.reference(t)
	for memory := int64(16); memory < 1024; memory += 24 {
		got := &recorder{data: make([]byte, len(want))}
		options := Options{Threads: 1, Memory: memory, InOrder: true}
		require.NoError(t, run(t.Context(), plan, got, []io.ReaderAt{bytes.NewReader(s.inputs[0])}, options))
		require.Equal(t, want, got.data)
		require.False(t, got.outOfOrder)
	}
}

func TestBuffersStayWithinTheLimit(t *testing.T) {
	for seed := range uint64(200) {
		s := newSample(seed, true)
		limit := int64(8192) << s.IntN(3)
		inputs := []io.ReaderAt{bytes.NewReader(s.inputs[0]), bytes.NewReader(s.inputs[1])}
		j := Start(s.plan, inputs, []bool{true}, Options{Threads: 2, Memory: limit})
		require.NoError(t, j.Write(t.Context(), 0, &recorder{}))
		used := 0
		for _, b := range slices.Concat(j.blocks[:], j.scratch) {
			used += cap(b.Bytes())
		}
		require.NoError(t, j.Finish(nil))
		require.LessOrEqual(t, int64(used), limit, "seed %d", seed)
	}
}

func TestAScatteredGatherReadsItsInputOnce(t *testing.T) {
	const elements, picks = 1 << 20, 1 << 17
	data, entries := make([]byte, 4*elements), make([]byte, 4*picks)
	random := rand.NewChaCha8([32]byte{})
	_, _ = random.Read(data)
	_, _ = random.Read(entries)
	x := &ir.Buffer{Name: "x", Type: ir.U32.Type(), Len: ir.Int(elements)}
	table := &ir.Buffer{Name: "t", Input: 1, Type: ir.U32.Type(), Len: ir.Int(picks)}
	i := ir.Indices(2)
	entry := ir.New(ir.Mod, table.At(i[0]), x.Len)
	backwards := ir.New(ir.Sub, ir.New(ir.Sub, ir.New(ir.Mod, table.At(i[0]), ir.Int(2*elements)), ir.Int(elements/2)), i[1])

	for name, c := range map[string]struct {
		value *ir.Expr
		scans int64
	}{
		"by a table":               {x.At(entry), 1},
		"by the input itself":      {x.At(ir.New(ir.Mod, x.At(entry), x.Len)), 3},
		"reversed runs, some miss": {ir.New(ir.Where, ir.Within(backwards, x.Len), x.At(backwards), ir.Int(9)), 1},
	} {
		region := ir.Region{Extents: []int64{picks, 2}, Target: at(0, 2, 1), Value: c.value, Valid: ir.Int(1)}
		output := ir.OutputPlan{Type: x.Type, Shape: []int64{picks, 2}, Regions: []ir.Region{region}}
		plan := &ir.Plan{Inputs: []*ir.Buffer{x, table}, Outputs: []ir.OutputPlan{output}}
		want := make([]byte, 8*picks)
		inMemory, err := engine.Compile(x.Type, output.Regions, engine.Options{})
		require.NoError(t, err)
		require.NoError(t, inMemory.Run(t.Context(), want, [][]byte{data, entries}))

		var read atomic.Int64
		input := readerFunc(func(p []byte, offset int64) (int, error) {
			read.Add(int64(len(p)))
			return bytes.NewReader(data).ReadAt(p, offset)
		})
		got := &recorder{data: make([]byte, len(want))}
		options := Options{Threads: 2, Memory: 512 << 10}
		require.NoError(t, run(t.Context(), plan, got, []io.ReaderAt{input, bytes.NewReader(entries)}, options), name)
		assert.True(t, bytes.Equal(want, got.data), name)
		assert.LessOrEqual(t, read.Load(), c.scans*int64(len(data))+4096, name)
	}
}

func TestFootprintsHoldWhatIsRead(t *testing.T) {
	for seed := range uint64(150) {
		s := newSample(seed, seed%2 == 0)
		_, read := s.reference(t)
		// The elements of the array may be narrower or wider than those that the plan reads.
		width := int64(1) << s.IntN(3)
		bytes := int64(len(read[0]))
		shape := [][]int64{{bytes / width}, {bytes / width / 150, 150}, {25, bytes / width / 250, 10}}[s.IntN(3)]
		f := Footprint(s.plan, 0, shape, width)
		for offset, isRead := range read[0] {
			point := grid.Box{Size: []int64{1, 1, 1}[:len(shape)]}
			if isRead {
				point.Start = grid.Unravel(int64(offset)/width, shape)
				require.EqualValues(t, 1, f.PointsIn(point), "seed %d: %v is read, but not in %v", seed, point.Start, f)
			}
		}
	}
}

func TestTheFootprintOfASliceIsExact(t *testing.T) {
	// Of x[40, 30, 20], this reads x[3:36:8, 29:19:-1, 5], with the axes exchanged.
	plan := planOf(40*30*20, nest{[]int64{10, 5}, at(0, 5, 1), nil})
	plan.Outputs[0].Regions[0].Value = plan.Inputs[0].At(at(3*600+29*20+5, -20, 8*600).Expr())
	want := grid.Lattice{Box: grid.Box{Start: []int64{3, 20, 5}, Size: []int64{33, 10, 1}}, Step: []int64{8, 1, 1}}
	assert.Equal(t, grid.Footprint{Lattices: []grid.Lattice{want}}, Footprint(plan, 0, []int64{40, 30, 20}, 4))
}

func TestACastThatOverflowsIsNoticed(t *testing.T) {
	const elements = 1 << 16
	x := &ir.Buffer{Name: "x", Type: ir.F32.Type(), Len: ir.Int(elements)}
	cast := &ir.Expr{Op: ir.Apply, Func: ir.Cast, From: ir.F32, To: ir.F16, Args: []*ir.Expr{x.At(ir.Indices(1)[0])}}
	region := ir.Region{Extents: []int64{elements}, Target: at(0, 1), Value: cast, Valid: ir.Int(1)}
	plan := &ir.Plan{Inputs: []*ir.Buffer{x}, Outputs: []ir.OutputPlan{{Type: ir.F16.Type(), Shape: region.Extents, Regions: []ir.Region{region}}}}
	for value, overflows := range map[float32]bool{1e6: true, 65504: false, float32(math.Inf(1)): false} {
		data := make([]byte, 4*elements)
		binary.LittleEndian.PutUint32(data[4*40_000:], math.Float32bits(value))
		_, mapped := inFile(t, data)
		for _, input := range []io.ReaderAt{mapped, bytes.NewReader(data)} {
			j := Start(plan, []io.ReaderAt{input}, []bool{true}, Options{Threads: 2, Memory: 1 << 20, WatchCasts: true})
			require.NoError(t, j.Finish(j.Write(t.Context(), 0, &recorder{})))
			assert.Equal(t, overflows, j.Overflowed(), "%v from a %T", value, input)
		}
	}
}

func TestPositionsPastFourBillion(t *testing.T) {
	const n = 1 << 20
	plan := planOf(n*n, nest{[]int64{n}, at(1<<33, 1), []int64{n + 1}})
	plan.Outputs[0].Regions[0].Extents[0] = 5000
	input := readerFunc(func(p []byte, offset int64) (int, error) {
		p[0] = byte(offset >> 28)
		return len(p), nil
	})
	var last [2]int64
	output := writerFunc(func(p []byte, offset int64) (int, error) {
		last = [2]int64{offset + int64(len(p)) - 4, int64(p[len(p)-4])}
		return len(p), nil
	})
	require.NoError(t, run(t.Context(), plan, output, []io.ReaderAt{input}, Options{Threads: 1, Memory: 8192}))
	assert.Equal(t, [2]int64{4 * (1<<33 + 4999), 4 * 4999 * (n + 1) >> 28}, last)
}

type writerFunc func(p []byte, offset int64) (int, error)

func (f writerFunc) WriteAt(p []byte, offset int64) (int, error) { return f(p, offset) }

func TestFailuresEndTheRun(t *testing.T) {
	const elements = 1 << 22
	plan := planOf(elements, nest{[]int64{elements}, at(0, 1), []int64{1}})
	data := make([]byte, 4*elements)
	options := Options{Threads: 2, Memory: 1 << 20}

	full := errors.New("disk full")
	failing := writerFunc(func([]byte, int64) (int, error) { return 0, full })
	assert.ErrorIs(t, run(t.Context(), plan, failing, []io.ReaderAt{bytes.NewReader(data)}, options), full)

	ctx, cancel := context.WithCancel(t.Context())
	output := &recorder{after: cancel}
	assert.ErrorIs(t, run(ctx, plan, output, []io.ReaderAt{bytes.NewReader(data)}, options), context.Canceled)
	assert.EqualValues(t, 1, output.calls)

	for _, memory := range []int64{1 << 20, 1 << 30} { // read, and mapped
		for _, length := range []int64{100, 4 * elements} { // whole pages go, or only a few bytes
			file, input := inFile(t, data)
			var refused error
			output := &recorder{after: func() { refused = file.Truncate(length) }}
			err := run(t.Context(), plan, output, []io.ReaderAt{input}, Options{Threads: 2, Memory: memory})
			if refused == nil { // Windows does not let a mapped file shrink
				assert.ErrorIs(t, err, io.ErrUnexpectedEOF)
				assert.ErrorContains(t, err, "input x is shorter")
			}
		}
	}
}
