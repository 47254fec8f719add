package blocks

import (
	"encoding/binary"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tlc/tlc/internal/grid"
	"github.com/tlc/tlc/ir"
)

const dataLen, tableLen = 30_000, 50

// A sample is a random plan of one output, and its inputs: data, and a table of indices.
type sample struct {
	*rand.Rand
	plan        *ir.Plan
	data, table *ir.Buffer
	inputs      [][]byte
	gathers     bool // whether reads may be other than strided
}

func newSample(seed uint64, gathers bool) *sample {
	s := &sample{Rand: rand.New(rand.NewPCG(seed, 6)), gathers: gathers}
	element := []ir.Scalar{ir.U8, ir.U16, ir.U32, ir.I64}[s.IntN(4)].Type()
	s.data = &ir.Buffer{Name: "x", Input: 0, Type: element, Len: ir.Int(dataLen)}
	s.table = &ir.Buffer{Name: "t", Input: 1, Type: ir.U8.Type(), Len: ir.Int(tableLen)}
	for _, b := range []*ir.Buffer{s.data, s.table} {
		bytes := make([]byte, int(b.Len.Int)*b.Type.Size)
		_, _ = rand.NewChaCha8([32]byte{byte(seed), byte(b.Input)}).Read(bytes)
		s.inputs = append(s.inputs, bytes)
	}
	shape := make([]int64, s.IntN(5))
	for k := range shape {
		shape[k] = 1 + s.Int64N(8)
	}
	output := ir.OutputPlan{Name: "y", Type: element, Shape: shape}
	output.Regions = s.cover(shape, ir.Affine{Strides: grid.Strides(shape)}, 6)
	s.plan = &ir.Plan{Inputs: []*ir.Buffer{s.data, s.table}, Outputs: []ir.OutputPlan{output}}
	return s
}

// cover returns regions that fill a nest, after cutting, interleaving, joining and splitting axes.
func (s *sample) cover(extents []int64, target ir.Affine, depth int) []ir.Region {
	if depth == 0 || len(extents) == 0 {
		return []ir.Region{{Extents: extents, Target: target, Value: s.value(extents), Valid: ir.Int(1)}}
	}
	k := s.IntN(len(extents))
	n, stride := extents[k], target.Strides[k]
	replace := func(axes int, skip int64, newExtents, newStrides []int64) []ir.Region {
		return s.cover(slices.Replace(slices.Clone(extents), k, k+axes, newExtents...), ir.Affine{
			Offset:  target.Offset + skip*stride,
			Strides: slices.Replace(slices.Clone(target.Strides), k, k+axes, newStrides...),
		}, depth-1)
	}
	switch choice, part := s.IntN(6), 1+s.Int64N(n); {
	case choice == 0 && part < n:
		return append(replace(1, 0, []int64{part}, []int64{stride}), replace(1, part, []int64{n - part}, []int64{stride})...)
	case choice == 1 && n > 3:
		return append(replace(1, 0, []int64{(n + 1) / 2}, []int64{2 * stride}), replace(1, 1, []int64{n / 2}, []int64{2 * stride})...)
	case choice <= 3 && k+1 < len(extents) && stride == extents[k+1]*target.Strides[k+1]:
		return replace(2, 0, []int64{n * extents[k+1]}, target.Strides[k+1:k+2])
	case choice == 4 && n%part == 0:
		return replace(1, 0, []int64{n / part, part}, []int64{part * stride, stride})
	}
	return s.cover(extents, target, depth-1)
}

// affine returns an index that stays in [0, n).
func (s *sample) affine(extents []int64, n int64) *ir.Expr {
	a := ir.Affine{Strides: make([]int64, len(extents))}
	room := n - 1
	for _, k := range s.Perm(len(extents)) {
		stride := min(s.Int64N(1<<s.IntN(14)+1), room/extents[k])
		room -= stride * (extents[k] - 1)
		if a.Strides[k] = stride; s.IntN(4) == 0 {
			a.Strides[k], a.Offset = -stride, a.Offset+stride*(extents[k]-1)
		}
	}
	a.Offset += s.Int64N(room + 1)
	return a.Expr()
}

func (s *sample) value(extents []int64) *ir.Expr {
	lookup := func(index *ir.Expr) *ir.Expr { return s.table.At(ir.New(ir.Mod, index, ir.Int(tableLen))) }
	guarded := func(index *ir.Expr) *ir.Expr {
		return ir.New(ir.Where, ir.Within(index, s.data.Len), s.data.At(index), ir.Int(9))
	}
	choices := 4
	if s.gathers {
		choices = 10
	}
	switch s.IntN(choices) {
	case 0:
		return ir.Int(7)
	case 1:
		scalar := s.data.Type.Scalar
		return &ir.Expr{Op: ir.Apply, Func: ir.Add, From: scalar, To: scalar, Args: []*ir.Expr{
			s.data.At(s.affine(extents, dataLen)), s.data.At(s.affine(extents, dataLen)),
		}}
	case 4:
		return s.data.At(s.table.At(s.affine(extents, tableLen)))
	case 5:
		row := ir.New(ir.Mul, lookup(lookup(s.affine(extents, 99))), ir.Int(100))
		return s.data.At(ir.New(ir.Add, row, s.affine(extents, 100)))
	case 6:
		return s.data.At(ir.New(ir.Mod, ir.New(ir.Mul, s.affine(extents, dataLen), ir.Int(37)), s.data.Len))
	case 7:
		return guarded(ir.New(ir.Sub, s.affine(extents, 2*dataLen), ir.Int(dataLen/2)))
	case 8:
		row := ir.New(ir.Mul, ir.New(ir.Sub, s.table.At(s.affine(extents, tableLen)), ir.Int(60)), ir.Int(200))
		return guarded(ir.New(ir.Sub, row, s.affine(extents, 300)))
	}
	return s.data.At(s.affine(extents, dataLen))
}

// reference evaluates the plan one element at a time. It also marks the bytes that it reads.
func (s *sample) reference(t *testing.T) (result []byte, read [][]bool) {
	read = [][]bool{make([]bool, len(s.inputs[0])), make([]bool, len(s.inputs[1]))}
	input := func(b *ir.Buffer, at int64) int64 {
		var word [8]byte
		for i := range b.Type.Size {
			offset := int(at)*b.Type.Size + i
			word[i], read[b.Input][offset] = s.inputs[b.Input][offset], true
		}
		return int64(binary.LittleEndian.Uint64(word[:]))
	}
	output := s.plan.Outputs[0]
	width := int64(output.Type.Size)
	result = make([]byte, grid.Volume(output.Shape)*width)
	for _, r := range output.Regions {
		all, unit := grid.Whole(r.Extents), slices.Repeat([]int64{1}, len(r.Extents))
		for n := range all.Tiles(unit) {
			index := all.Tile(unit, n).Start
			value, err := r.Value.Eval(ir.Env{Index: index, Input: input})
			require.NoError(t, err)
			flat := r.Target.Offset + grid.Dot(r.Target.Strides, index)
			copy(result[flat*width:][:width], binary.LittleEndian.AppendUint64(nil, uint64(value.Int64())))
		}
	}
	return result, read
}
