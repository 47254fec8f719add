package blocks

import (
	"bytes"
	"errors"
	"io"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tlc/tlc/exec/internal/engine"
	"github.com/tlc/tlc/ir"
)

var unreadable = readerFunc(func([]byte, int64) (int, error) { return 0, errors.New("the check needs no data") })

// risky returns an element whose indices overflow for the largest entries of the table, on some paths.
func (s *sample) risky(extents []int64, depth int) *ir.Expr {
	entry := s.table.At(s.affine(extents, tableLen))
	hashed := func(n *ir.Expr) *ir.Expr { return ir.New(ir.Mod, ir.New(ir.Mul, entry, ir.Int((1<<63-1)/245)), n) }
	scalar := s.data.Type.Scalar
	switch choice := s.IntN(8); {
	case choice == 0 && depth > 0:
		args := []*ir.Expr{s.risky(extents, depth-1), s.risky(extents, depth-1)}
		return &ir.Expr{Op: ir.Apply, Func: ir.Add, From: scalar, To: scalar, Args: args}
	case choice <= 2 && depth > 0:
		tested := []*ir.Expr{entry, s.affine(extents, 256)}[s.IntN(2)]
		return ir.New(ir.Where, ir.New(ir.Lt, tested, ir.Int(128)), s.risky(extents, depth-1), s.risky(extents, depth-1))
	case choice == 3:
		return s.data.At(s.table.At(hashed(s.table.Len)))
	case choice == 4:
		return hashed(ir.Int(100))
	case choice == 5:
		return s.data.At(s.affine(extents, dataLen))
	}
	return s.data.At(hashed(s.data.Len))
}

func TestRandomChecksFindWhatTheyFindInMemory(t *testing.T) {
	const seeds = 200
	faults := 0
	for seed := range uint64(seeds) {
		s := newSample(seed, false)
		output := &s.plan.Outputs[0]
		for n := range output.Regions {
			r := &output.Regions[n]
			r.Value = s.risky(r.Extents, 2)
			if s.IntN(4) == 0 {
				r.Valid = ir.New(ir.Lt, s.table.At(s.affine(r.Extents, tableLen)), ir.Int(245))
			}
		}
		inMemory, err := engine.Compile(output.Type, output.Regions, engine.Options{})
		require.NoError(t, err)
		want := inMemory.Check(t.Context(), s.inputs)
		if want != nil {
			faults++
		}

		inputs := []io.ReaderAt{unreadable, bytes.NewReader(s.inputs[1])}
		j := Start(s.plan, inputs, []bool{s.IntN(2) == 0}, Options{Threads: 1, Memory: 512 << s.IntN(8)})
		require.Equal(t, want, j.Finish(j.Check(t.Context(), 0)), "seed %d", seed)
	}
	assert.InDelta(t, seeds/2, faults, seeds/3)
}

func TestCheckFindsTheFirstBadIndex(t *testing.T) {
	const n = 5000
	x := &ir.Buffer{Name: "x", Type: ir.U8.Type(), Len: ir.Int(10)}
	table := &ir.Buffer{Name: "t", Input: 1, Type: ir.U8.Type(), Len: ir.Int(n)}
	entries := make([]byte, n)
	entries[2000], entries[n/2+7] = 200, 200 // the later of these comes first in the output
	entry := table.At(ir.Affine{Strides: []int64{1, n / 2}}.Expr())
	wrapping := ir.New(ir.Mod, ir.New(ir.Mul, entry, ir.Int(1<<60)), x.Len)
	nested := ir.New(ir.Mod, table.At(ir.New(ir.Mod, ir.New(ir.Mul, entry, ir.Int(1<<60)), table.Len)), x.Len)
	for _, c := range []struct {
		index, valid *ir.Expr
		overflow     bool
	}{{entry, ir.Within(entry, x.Len), false}, {wrapping, ir.Int(1), true}, {nested, ir.Int(1), true}} {
		region := ir.Region{Extents: []int64{n / 2, 2}, Target: at(0, 2, 1), Value: x.At(c.index), Valid: c.valid}
		plan := &ir.Plan{Inputs: []*ir.Buffer{x, table}, Outputs: []ir.OutputPlan{{Type: x.Type, Shape: []int64{n}, Regions: []ir.Region{region}}}}
		err := run(t.Context(), plan, &recorder{}, []io.ReaderAt{unreadable, bytes.NewReader(entries)}, Options{Threads: 1, Memory: 2048})
		assert.Equal(t, &engine.InvalidIndex{Flat: 15, Overflow: c.overflow}, err)
	}
}
