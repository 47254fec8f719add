package diff_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tlc/tlc"
	"github.com/tlc/tlc/diff"
	"github.com/tlc/tlc/tensor"
	"github.com/tlc/tlc/tensor/npy"
	"github.com/tlc/tlc/tensor/npz"
	"github.com/tlc/tlc/tensor/raw"
	"github.com/tlc/tlc/tensor/safetensors"
)

type set = map[string]*tensor.Tensor

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func from(values any) *tensor.Tensor { return must(tensor.From(values)) }

func apply(steps string, x *tensor.Tensor) *tensor.Tensor {
	return must(must(tlc.ParseSteps(steps)).Run(context.Background(), x))[0]
}

func filled(value func(i int) uint16, shape ...int) *tensor.Tensor {
	values := make([]uint16, tensor.Spec{Shape: shape}.Len())
	for i := range values {
		values[i] = value(i)
	}
	return must(must(tensor.FromSlice(values)).Reshape(shape...))
}

func noise(seed uint64, shape ...int) *tensor.Tensor {
	random := rand.New(rand.NewPCG(seed, 0))
	return filled(func(int) uint16 { return uint16(random.IntN(50)) }, shape...)
}

func compare(t *testing.T, a, b set) *diff.Report {
	report, err := diff.Tensors(t.Context(), a, b, diff.Options{})
	require.NoError(t, err)
	return report
}

func lines(report *diff.Report) (all []string) {
	for _, difference := range report.Differences {
		all = append(all, strings.Join(strings.Fields(difference.String()), " "))
	}
	return all
}

func list(numbers []int) string {
	return strings.ReplaceAll(strings.Trim(fmt.Sprint(numbers), "[]"), " ", ", ")
}

func TestAnyReshapeAndPermuteIsExplained(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	kinds := map[string]func(i int) uint16{
		"few values":    func(int) uint16 { return uint16(random.IntN(40)) },
		"bits":          func(int) uint16 { return uint16(random.IntN(2)) },
		"nearly zero":   func(int) uint16 { return uint16(random.IntN(60) / 59) },
		"zeros first":   func(i int) uint16 { return uint16(min(i/50, 1) * random.IntN(9)) },
		"repeated rows": func(i int) uint16 { return uint16(i % 12) },
		"periodic":      func(i int) uint16 { return uint16(i % 7) },
	}
	for _, kind := range slices.Sorted(maps.Keys(kinds)) {
		for range 60 {
			digits := make([]int, 2+random.IntN(4))
			for n := range digits {
				digits[n] = []int{1, 2, 2, 3, 4, 5, 6, 8, 12}[random.IntN(9)]
			}
			a := filled(kinds[kind], digits[0], tensor.Spec{Shape: digits[1:]}.Len())
			steps := fmt.Sprintf("reshape(%s) |> permute(%s) |> reshape(-1, %d)", list(digits), list(random.Perm(len(digits))), digits[1])
			b := apply(steps, a)
			report := compare(t, set{"x": a}, set{"x": b})
			if report.Same() {
				require.Equal(t, a, b)
				continue
			}
			found := report.Differences[0]
			require.Equal(t, diff.Rearranged, found.Status, "%s: %s", kind, steps)
			require.NotEmpty(t, found.Steps, "%s: %s", kind, steps)
			require.Equal(t, b, apply(found.Steps, a), "%s: %s", kind, steps)
		}
	}
}

func TestStepsAreThoseThatAPersonWouldWrite(t *testing.T) {
	const rope = "reshape(4, 2, 8, 24) |> permute(0, 2, 1, 3) |> reshape(64, 24)"
	order := rand.New(rand.NewPCG(3, 4)).Perm(256)
	oneHot := filled(func(i int) uint16 { return uint16(1 - min((order[i/256]-i%256)&255, 1)) }, 256, 256)
	triangle := filled(func(i int) uint16 { return uint16(min(max(i/64-i%64, 0), 1)) }, 64, 64)
	for _, c := range []struct {
		x     *tensor.Tensor
		steps string
	}{
		{noise(1, 64, 24), rope},
		{noise(1, 64, 24), "reshape(24, 64)"},
		{noise(1, 64, 24), "reshape(64, 3, 8) |> permute(1, 0, 2)"},
		{noise(1, 8, 6, 3, 3), "permute(2, 3, 1, 0)"},
		{noise(1, 1, 6, 4, 5), "permute(0, 2, 3, 1)"},
		{noise(1, 1), "reshape()"},
		{noise(1, 101, 103), "permute(1, 0)"},
		{oneHot, "permute(1, 0)"},
		{triangle, "permute(1, 0)"},
	} {
		report := compare(t, set{"x": c.x}, set{"x": apply(c.steps, c.x)})
		assert.Equal(t, []string{"rearranged x: " + c.steps}, lines(report))
	}
}

func TestStepsAreCheckedOnEveryElement(t *testing.T) {
	a := noise(1, 600, 500)
	b := apply("permute(1, 0)", a)

	// Exchanging two values twice, in opposite directions, keeps the moment of every digit.
	for _, x := range []struct{ row, column, value int }{{498, 598, 1}, {498, 599, 2}, {499, 598, 2}, {499, 599, 1}} {
		require.NoError(t, tensor.Set(a, uint16(x.value), x.column, x.row))
		require.NoError(t, tensor.Set(b, uint16(3-x.value), x.row, x.column))
	}
	found := compare(t, set{"x": a}, set{"x": b}).Differences[0]
	assert.Equal(t, diff.Rearranged, found.Status)
	assert.Empty(t, found.Steps)
}

func TestNames(t *testing.T) {
	p, q, r, s := noise(1, 4, 6), noise(2, 4, 6), noise(3, 4, 6), noise(4, 4, 6)
	ones := filled(func(int) uint16 { return 1 }, 4, 6)
	for _, c := range []struct {
		a, b set
		want []string
	}{
		{set{"p": p, "q": q}, set{"p": p, "q": q}, nil},
		{set{"p": p, "q": q}, set{"p": q, "q": p}, []string{"renamed p -> q", "renamed q -> p"}},
		{set{"p": p, "q": q}, set{"r": apply("permute()", p), "s": s},
			[]string{"rearranged p -> r: permute(1, 0)", "only in A q: u16[4, 6]", "only in B s: u16[4, 6]"}},
		{set{"0": p, "1": q, "2": r}, set{"0": p, "1": r}, []string{"only in A 1: u16[4, 6]", "renamed 2 -> 1"}},
		{set{"tied": p}, set{"tied": p, "head": p}, []string{"only in B head: u16[4, 6]"}},
		{set{"h.1.ln_a": ones, "h.1.ln_b": ones, "h.10.ln_a": ones}, set{"10.ln_a": ones, "a.1.ln_b": ones, "b.1.ln_a": ones},
			[]string{"renamed h.1.ln_a -> b.1.ln_a", "renamed h.1.ln_b -> a.1.ln_b", "renamed h.10.ln_a -> 10.ln_a"}},
		{set{"e": noise(1, 0, 3), "f": noise(1, 0)}, set{"g": noise(1, 0, 3), "f": noise(1, 0, 0)},
			[]string{"renamed e -> g", "different f: u16[0] against u16[0, 0]"}},
		{set{"p": p}, set{"q": apply("cast(i16)", p)}, []string{"only in A p: u16[4, 6]", "only in B q: i16[4, 6]"}},
	} {
		assert.Equal(t, c.want, lines(compare(t, c.a, c.b)))
	}

	statuses := compare(t, set{"bias": ones}, set{"bias": p, "other": ones}).Differences
	assert.Equal(t, []diff.Status{diff.Different, diff.OnlyB}, []diff.Status{statuses[0].Status, statuses[1].Status})
}

func TestSymptoms(t *testing.T) {
	nan := float32(math.NaN())
	for _, c := range []struct {
		a, b any
		want string
	}{
		{[][]float32{{1, 2}, {3, 4}}, [][]float32{{1, 2.5}, {3, 6}},
			"2 of 4 elements, the first at [0, 1]; the largest difference is 2, at [1, 1]: 4 against 6"},
		{[]float32{nan, 0}, []float32{nan, float32(math.Copysign(0, -1))},
			"1 of 2 elements, the first at [1]; the largest difference is 0, at [1]: 0 against -0"},
		{[]float32{5, 1}, []float32{-5, nan}, "the largest difference is +Inf, at [1]: 1 against NaN"},
		{[]int64{math.MinInt64}, []int64{math.MinInt64 + 1}, "is 1, at [0]: -9223372036854775808 against -9223372036854775807"},
		{[]int8{-1}, []uint64{3}, "i8[1] against u64[1]; 1 of 1 element, the first at [0]; the largest difference is 4"},
		{complex64(1 + 1i), complex64(4 + 5i), "the first at []; the largest difference is 5"},
		{[]float32{0.5, nan}, []float64{0.5, math.NaN()}, "f32[2] against f64[2]; the values are equal"},
		{[]struct{ a, b, c byte }{{}, {a: 1}}, []struct{ a, b, c byte }{{}, {b: 1}}, "1 of 2 elements, the first at [1]"},
	} {
		report := compare(t, set{"x": from(c.a)}, set{"x": from(c.b)})
		require.Len(t, report.Differences, 1)
		assert.Equal(t, diff.Different, report.Differences[0].Status)
		assert.Contains(t, report.String(), c.want)
		assert.True(t, json.Valid(must(json.Marshal(report))))
	}
}

func TestJSON(t *testing.T) {
	a := set{"gone": from(1), "x": from([]int8{1, 2, 3})}
	report := compare(t, a, set{"x": from([]int8{3, 2, 1})})
	assert.JSONEq(t, `{"same": false, "alike": 0, "tensors": [
		{"a": "gone", "b": null, "status": "only_a", "steps": null, "type_a": "i64", "shape_a": []},
		{"a": "x", "b": "x", "status": "rearranged", "steps": null, "type_a": "i8", "type_b": "i8", "shape_a": [3], "shape_b": [3],
		 "differing": 2, "first_index": [0], "largest_difference": 2, "largest_index": [0]}]}`, string(must(json.Marshal(report))))
	assert.JSONEq(t, `{"same": true, "alike": 2, "tensors": []}`, string(must(json.Marshal(compare(t, a, a)))))
}

func TestHowATensorIsStoredDoesNotCount(t *testing.T) {
	t.Chdir(t.TempDir())
	x := noise(1, 600, 200)
	turned := apply("permute(1, 0)", x)
	swapped := slices.Clone(turned.Bytes())
	for pair := range slices.Chunk(swapped, 2) {
		slices.Reverse(pair)
	}
	spec := tensor.Spec{Type: tensor.U16, Shape: x.Shape(), ColumnMajor: true}
	spec.Type.BigEndian = true
	half := must(tensor.FromBytes(tensor.Spec{Type: tensor.BF16, Shape: x.Shape()}, x.Bytes()))
	require.NoError(t, errors.Join(
		npy.WriteFile("odd.npy", must(tensor.FromBytes(spec, swapped))),
		npy.WriteFile("turned.npy", turned),
		raw.WriteFile("x.raw", x),
		npz.WriteFile("m.npz", set{"x": x, "half": half}),
		os.Mkdir("model", 0o777),
		safetensors.WriteFile("model/model.safetensors", &safetensors.Model{Tensors: set{"x": x, "half": half}}),
	))

	// The least memory sends the copy of odd.npy to the disk.
	for _, memory := range []int64{0, 100_000} {
		files := func(a, b string) []string {
			return lines(must(diff.Files(t.Context(), a, b, diff.Options{Memory: memory})))
		}
		assert.Empty(t, files("odd.npy", "m.npz:x"))
		assert.Empty(t, files("x.raw", "odd.npy"))
		assert.Empty(t, files("m.npz", "model"))
		assert.Equal(t, []string{"rearranged permute(1, 0)"}, files("odd.npy", "turned.npy"))
	}
}

func TestATensorThatCannotBeReadIsNeverTakenForTheSame(t *testing.T) {
	t.Chdir(t.TempDir())
	require.NoError(t, errors.Join(
		safetensors.WriteFile("1.safetensors", &safetensors.Model{Tensors: set{"x": from(1)}}),
		os.WriteFile("m.index.json", []byte(`{"weight_map": {"x": "1.safetensors", "y": "2.safetensors"}}`), 0o666),
		npz.WriteFile("other.npz", set{"x": from(2), "y": from(3)}),
	))
	_, err := diff.Files(t.Context(), "m.index.json", "m.index.json", diff.Options{})
	assert.ErrorContains(t, err, "2.safetensors")

	var warning string
	report, err := diff.Files(t.Context(), "m.index.json", "other.npz", diff.Options{Warn: func(message string) { warning = message }})
	require.NoError(t, err)
	assert.Len(t, report.Differences, 1)
	assert.Contains(t, warning, `tensor "y"`)
}

func BenchmarkTensors(b *testing.B) {
	weights := func(seed uint64) *tensor.Tensor {
		random := rand.New(rand.NewPCG(seed, 0))
		bits := filled(func(int) uint16 { return uint16(math.Float32bits(float32(random.NormFloat64())) >> 16) }, 4096, 4096)
		return must(tensor.FromBytes(tensor.Spec{Type: tensor.BF16, Shape: bits.Shape()}, bits.Bytes()))
	}
	x := weights(1)
	others := set{"same": x.Clone(), "transposed": apply("permute()", x), "different": weights(2)}
	for _, name := range slices.Sorted(maps.Keys(others)) {
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(len(x.Bytes())))
			for b.Loop() {
				must(diff.Tensors(b.Context(), set{"x": x}, set{"x": others[name]}, diff.Options{}))
			}
		})
	}
}

func TestBadArguments(t *testing.T) {
	x := set{"x": from(1)}
	_, err := diff.Tensors(t.Context(), x, set{"x": nil}, diff.Options{})
	assert.ErrorContains(t, err, `"x" is nil`)
	_, err = diff.Files(t.Context(), "absent.npy", "absent.npy", diff.Options{})
	assert.ErrorIs(t, err, os.ErrNotExist)
	vast := must(tensor.FromView(tensor.Spec{Type: tensor.U8, Shape: []int{1 << 60}, Strides: []int{0}}, []byte{7}, 0))
	_, err = diff.Tensors(t.Context(), set{"x": vast}, set{"x": vast}, diff.Options{})
	assert.ErrorContains(t, err, "no room")
	canceled, cancel := context.WithCancel(t.Context())
	cancel()
	_, err = diff.Tensors(canceled, x, x, diff.Options{})
	assert.ErrorIs(t, err, context.Canceled)
}
