package tensor_test

import (
	"flag"
	"math"
	"os"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/tlc/tlc/tensor"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1") // the command line may override it
	os.Exit(m.Run())
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func failure[T any](_ T, err error) error { return err }

func spec(t tensor.Type, shape ...int) tensor.Spec { return tensor.Spec{Type: t, Shape: shape} }

func bigEndian(t tensor.Type) tensor.Type {
	t.BigEndian = true
	return t
}

var shapes = rapid.SliceOfN(rapid.IntRange(0, 4), 0, 4)

// counting draws an i32 tensor whose values count up in row-major order, however they are stored.
func counting(t *rapid.T) (*tensor.Tensor, []int32) {
	s := spec(tensor.I32, shapes.Draw(t, "shape")...)
	s.ColumnMajor, s.Type.BigEndian = rapid.Bool().Draw(t, "column-major"), rapid.Bool().Draw(t, "big-endian")
	data := make([]byte, 4*s.Len()+3)[rapid.IntRange(0, 3).Draw(t, "misalignment"):][:4*s.Len()]
	values := make([]int32, s.Len())
	for position := range values {
		values[position] = int32(position + 1000)
		stored := position
		if s.ColumnMajor {
			stored = 0
			for axis, rest := len(s.Shape)-1, position; axis >= 0; axis-- {
				stored, rest = stored*s.Shape[axis]+rest%s.Shape[axis], rest/s.Shape[axis]
			}
		}
		element := data[4*stored:][:4]
		element[0], element[1] = byte(values[position]), byte(values[position]>>8)
		if s.Type.BigEndian {
			slices.Reverse(element)
		}
	}
	return must(tensor.FromBytes(s, data)), values
}

func TestImpossibleSpecs(t *testing.T) {
	for message, s := range map[string]tensor.Spec{
		"not set":                 {},
		"not an element type":     spec(tensor.Type{Size: 3}),
		"negative":                spec(tensor.U8, 0, -1),
		"rank 65":                 spec(tensor.U8, make([]int, 65)...),
		"element count overflows": spec(tensor.U8, math.MaxInt, 2),
		"byte count overflows":    spec(tensor.F32, math.MaxInt/2),
		"this machine has":        spec(tensor.U8, 1<<60),
	} {
		assert.ErrorContains(t, failure(tensor.New(s)), message)
	}
	assert.EqualError(t, failure(tensor.FromBytes(spec(tensor.F32, 2, 3), make([]byte, 23))), "f32[2, 3] needs 24 bytes, but the buffer has 23")
}

func TestShapeIsCopied(t *testing.T) {
	shape := []int{2, 3}
	x := must(tensor.New(spec(tensor.U8, shape...)))
	shape[0] = 100
	assert.Equal(t, []int{2, 3}, x.Shape())
}

func TestMatches(t *testing.T) {
	x := must(tensor.New(spec(tensor.F32, 2, 3)))
	same := spec(tensor.F32, 2, 3)
	assert.True(t, x.Matches(same))
	assert.False(t, x.Matches(spec(tensor.F32, 3, 2)))
	assert.False(t, x.Matches(spec(bigEndian(tensor.F32), 2, 3)))
	assert.False(t, x.Matches(tensor.Spec{Type: tensor.F32, Shape: []int{2, 3}, ColumnMajor: true}))
	assert.True(t, must(x.Reshape(1, 6)).Matches(tensor.Spec{Type: tensor.F32, Shape: []int{1, 6}, ColumnMajor: true}))
	assert.Zero(t, testing.AllocsPerRun(10, func() { _ = x.Matches(same) && x.Matches(x.Spec()) }))
}

func TestEveryStorageReadsAlike(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		x, want := counting(t)
		before := x.Clone()
		require.Equal(t, want, must(tensor.Values[int32](x)))
		require.Equal(t, want, must(tensor.Values[int32](x.Flatten())))
		require.Equal(t, want, must(tensor.Values[int32](x.Canonical())))
		require.Equal(t, spec(tensor.I32, x.Shape()...), x.Canonical().Spec())
		for position, value := range want {
			index := must(tensor.Unlinearize(x.Shape(), position))
			require.Equal(t, position, must(tensor.Linearize(x.Shape(), index)))
			require.Equal(t, value, must(tensor.At[int32](x, index...)))
		}
		require.Equal(t, before, x)
	})
}

func TestSetAndFill(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		x, _ := counting(t)
		want := slices.Repeat([]int32{-7}, x.Len())
		require.NoError(t, tensor.Fill(x, int32(-7)))
		if x.Len() > 0 {
			position := rapid.IntRange(0, x.Len()-1).Draw(t, "position")
			want[position] = 0x01020304
			require.NoError(t, tensor.Set(x, want[position], must(tensor.Unlinearize(x.Shape(), position))...))
		}
		require.Equal(t, want, must(tensor.Values[int32](x)))
	})
}

func TestIndicesAreChecked(t *testing.T) {
	x := must(tensor.New(spec(tensor.U8, 2, 3)))
	for _, index := range [][]int{{}, {0}, {0, 3}, {-1, 0}, {0, 0, 0}} {
		assert.ErrorContains(t, failure(tensor.At[uint8](x, index...)), "is not in shape [2, 3]")
		assert.ErrorContains(t, tensor.Set(x, uint8(1), index...), "is not in shape [2, 3]")
		assert.ErrorContains(t, failure(tensor.Linearize(x.Shape(), index)), "is not in shape [2, 3]")
	}
	assert.ErrorContains(t, failure(tensor.Unlinearize(x.Shape(), 6)), "position 6")
	assert.ErrorContains(t, failure(tensor.Unlinearize([]int{0}, 0)), "position 0")
	assert.EqualError(t, tensor.Fill(x, 1.5), "the elements of u8[2, 3] are not float64, which is f64")
}

func TestReshape(t *testing.T) {
	x := must(tensor.New(spec(tensor.U8, 2, 6)))
	y := must(x.Reshape(-1, 4))
	assert.Equal(t, []int{3, 4}, y.Shape())
	assert.Same(t, &x.Bytes()[0], &y.Bytes()[0])
	assert.Equal(t, []int{2, 3, 2}, must(x.Unflatten(-1, 3, -1)).Shape())
	assert.ErrorContains(t, failure(x.Unflatten(0, 3)), "2 elements are not 3")
	assert.ErrorContains(t, failure(x.Unflatten(2, 1)), "axis 2 is out of range")
	for message, shape := range map[string][]int{
		"12 elements are not 1": {}, "not a multiple of 5": {5, -1}, "only one": {-1, -1},
		"ambiguous": {0, -1}, "negative": {-2, -6}, "overflows": {1<<62 + 3, 4},
	} {
		assert.ErrorContains(t, failure(x.Reshape(shape...)), message)
	}
}

func TestAsShape(t *testing.T) {
	assert.Equal(t, []int{-1, 3}, must(must(tensor.From([]int8{-1, 3})).AsShape()))
	assert.Equal(t, []int{255}, must(must(tensor.From([]uint8{255})).AsShape()))
	assert.Equal(t, []int{258}, must(must(tensor.FromBytes(spec(bigEndian(tensor.I16), 1), []byte{1, 2})).AsShape()))
	for _, value := range []any{[]float32{2}, [][]int{{2}}, 2, []uint64{math.MaxUint64}} {
		assert.Error(t, failure(must(tensor.From(value)).AsShape()))
	}
}

func TestStackUndoesUnstack(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		x, values := counting(t)
		for axis, size := range x.Shape() {
			parts := must(x.Unstack(axis - len(x.Shape())))
			require.Len(t, parts, size)
			for position, value := range values {
				index := must(tensor.Unlinearize(x.Shape(), position))
				part := parts[index[axis]]
				require.Equal(t, value, must(tensor.At[int32](part, slices.Delete(index, axis, axis+1)...)))
			}
			if size > 0 {
				parts[size-1] = parts[size-1].Canonical()
				stacked := must(tensor.Stack(axis, parts...))
				require.Equal(t, x.Shape(), stacked.Shape())
				require.Equal(t, values, must(tensor.Values[int32](stacked)))
			}
		}
	})
	assert.Error(t, failure(tensor.Stack(0)))
	assert.EqualError(t, failure(tensor.Stack(0, must(tensor.From(1)), must(tensor.From(1.0)))), "cannot stack i64[] with f64[]")
}

func TestFunctions(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		x, values := counting(t)
		doubled := must(tensor.Map(x, func(v int32) float64 { return 2 * float64(v) }))
		difference := must(tensor.ZipWith(doubled, x, func(a float64, b int32) int32 { return int32(a) - b }))
		require.Equal(t, x.Shape(), difference.Shape())
		require.Equal(t, values, must(tensor.Values[int32](difference)))

		flipped := must(tensor.Pull(x, x.Shape(), func(index, source []int) {
			for axis, size := range x.Shape() {
				source[axis], index[axis] = size-1-index[axis], -1
			}
		}))
		reversed := must(tensor.PullFlat(x, x.Shape(), func(k int) int { return x.Len() - 1 - k }))
		slices.Reverse(values)
		require.Equal(t, values, must(tensor.Values[int32](flipped)))
		require.Equal(t, values, must(tensor.Values[int32](reversed)))
	})
}

func TestFunctionsAreChecked(t *testing.T) {
	x := must(tensor.From([]int{1, 2, 3}))
	assert.EqualError(t, failure(tensor.Pull(x, []int{2, 3}, func(i, source []int) { source[0] = i[0] + i[1] })),
		"pull at [1, 2]: index [3] is not in shape [3]")
	assert.ErrorContains(t, failure(tensor.PullFlat(x, []int{2}, func(k int) int { return -k })), "pull at position 1: position -1")
	assert.ErrorContains(t, failure(tensor.Map(x, func(int) string { return "" })), "string holds pointers")
	assert.ErrorContains(t, failure(tensor.ZipWith(x, must(x.Reshape(1, 3)), func(a, b int) int { return a + b })), "shapes differ")
}
