package reference_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tlc/tlc/internal/trusted/reference"
	"github.com/tlc/tlc/ir"
	"github.com/tlc/tlc/parser"
)

func outputOf(t *testing.T, text string, inputs ...parser.Input) *ir.Node {
	p, err := parser.Parse("test.tl", text)
	require.NoError(t, err)
	g, err := parser.Graph(p, nil, inputs)
	require.NoError(t, err)
	return g.Outputs[0].Node
}

func TestEachStepAsInNumPy(t *testing.T) {
	for tensor, want := range map[string]string{
		`x |> permute()`:                                   "adbecf",
		`x |> reshape(3, 2) |> flip(0)`:                    "efcdab",
		`x |> slice(:, 1:2) |> broadcast(2, 2)`:            "bbee",
		`x |> slice(-1, 3::-2)`:                            "fd",
		`x |> slice(..., 2:1)`:                             "",
		`x |> roll(1, -4)`:                                 "bcaefd",
		`x |> window(1, 2)`:                                "abbcdeef",
		`x |> flatten() |> window(0, 2, step=3)`:           "abde",
		`x |> take(1, t)`:                                  "cafd",
		`x |> pull(i: 2 -> 1 - i, t[i])`:                   "fa",
		`x |> pull(i: 3 -> 0, where(i > 0, 2 // i, 0))`:    "acb",
		`x |> pull(i: 2 -> 0, (i << 80) >> 79)`:            "ac",
		`x |> pull_flat(k: [2, 2] -> 5 - k)`:               "fedc",
		`x |> repeat("h w -> w (2 h)")`:                    "adadbebecfcf",
		`concat(1, x, x |> slice(:, :1))`:                  "abcadefd",
		`stack(1, row, full(u8[3], 0x2e))`:                 "a.b.c.",
		`zip(u: x, v: row -> u - v + 48)`:                  "000333",
		`row |> pad(0, 1, 2, value=42) |> map(v -> v + 1)`: "+bcd++",
		`row |> pad(0, 2, 1, mode="edge")`:                 "aaabcc",
		`row |> pad(0, 5, 4, mode="reflect")`:              "babcbabcbabc",
		`row |> pad(0, 4, 4, mode="symmetric")`:            "ccbaabccbaa",
		`row |> pad(0, 4, 1, mode="wrap")`:                 "cabcabca",
		`row |> slice(:1) |> pad(0, 1, 1, mode="reflect")`: "aaa",
	} {
		got, err := reference.Evaluate(outputOf(t, "const t = [2, 0] input x: u8[2, 3] let row = x |> slice(0) output y = "+tensor), [][]byte{[]byte("abcdef")})
		require.NoError(t, err)
		assert.Equal(t, want, string(got), tensor)
	}
}

func TestByteOrder(t *testing.T) {
	big := parser.Input{Type: ir.Type{Scalar: ir.U16, Size: 2, BigEndian: true}}
	for tensor, want := range map[string][]byte{
		"x |> pad(0, 1, 0, value=3)":    {0, 3, 1, 2},
		"x |> map(v -> v + 1)":          {3, 1},
		"concat(0, x, full(u16[1], 3))": {2, 1, 3, 0},
	} {
		got, err := reference.Evaluate(outputOf(t, "input x: [1] output y = "+tensor, big), [][]byte{{1, 2}})
		require.NoError(t, err)
		assert.Equal(t, want, got, tensor)
	}
}

func TestTraceNeedsNoTensor(t *testing.T) {
	n := outputOf(t, "const t = [2, 0] input x: [1 << 40, 3] output y = x |> take(1, t) |> flip(0)", parser.Input{ColumnMajor: true})
	traced, err := reference.Trace(n, []int64{0, 0}, nil)
	require.NoError(t, err)
	assert.Equal(t, []reference.Access{
		{Name: "t", Input: -1, Index: []int64{0}, Table: true},
		{Name: "x", Index: []int64{1<<40 - 1, 2}, Flat: 3<<40 - 1},
	}, traced.Reads)
	_, err = reference.Trace(n, []int64{0, 2}, nil)
	assert.ErrorContains(t, err, "not in a tensor of shape")
}

func TestIndicesAreCheckedIfTheyAreRead(t *testing.T) {
	const head = "input x: u8[3] input t: i8[2] output y = x |> "
	data := [][]byte{[]byte("abc"), {1, 0xff}}
	got, err := reference.Evaluate(outputOf(t, head+"take(0, t) |> slice(:1)"), data)
	require.NoError(t, err)
	assert.Equal(t, "b", string(got))

	element := func(b *ir.Buffer, at int64) []byte { return data[b.Input][at : at+1] }
	for step, want := range map[string]string{
		"take(0, t)":                   "the index -1 is out of range for axis 0, which has size 3; it comes from t[1]",
		"pull(i: 2 -> t[2*i])":         "the index 2 is out of range for axis 0 of t, which has size 2",
		"pull(i: 2 -> 1 // t[i])":      "the divisor -1 is not positive; it comes from t[1]",
		"pull_flat(k: [2] -> k << 64)": "the flat index 18446744073709551616 is out of range for 3 elements",
	} {
		n := outputOf(t, head+step)
		_, err := reference.Evaluate(n, data)
		var fault *reference.RangeError
		require.ErrorAs(t, err, &fault)
		assert.Same(t, n, fault.Node)
		assert.EqualError(t, err, "at output index [1], "+want)
		assert.NoError(t, reference.CheckIndex(n, []int64{0}, element))
		assert.EqualError(t, reference.CheckIndex(n, []int64{1}, element), err.Error())
	}
}
