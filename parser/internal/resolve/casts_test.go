package resolve_test

import (
	"encoding/hex"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tlc/tlc/internal/trusted/reference"
	"github.com/tlc/tlc/parser"
)

// bytesOf returns the first output of a program without inputs, in hexadecimal.
func bytesOf(text string) (string, error) {
	program, err := parser.Parse("test.tl", text)
	if err != nil {
		return "", err
	}
	graph, err := graphOf(program, nil, nil)
	if err != nil {
		return "", err
	}
	bytes, err := reference.Evaluate(graph.Outputs[0].Node, nil)
	return hex.EncodeToString(bytes), err
}

func TestCastsBitcastsAndRanges(t *testing.T) {
	for _, c := range []struct{ literal, steps, want string }{
		{"u16[0x4321]", "bitcast(uint4)", "01020304"},
		{"uint2[1, 2, 3, 0]", "bitcast(u8)", "39"},
		{"int4[-1, 2]", "bitcast(i8)", "2f"},
		{"f32[1, -2]", "bitcast(c64) |> cast(f16)", "003c"},
		{"c128[1]", "bitcast(u32) |> slice(1)", "0000f03f"},
		{"f32[1000, -inf, nan, 1]", "cast(float8_e4m3fn)", "7fff7f38"},
		{"f32[1000, -inf, nan, 1]", "cast(float8_e4m3fn, saturate=1)", "7efe7f38"},
		{"bf16[1e5, -1e5]", "cast(f16, saturate=1)", "ff7bfffb"},
		{"i32[70000]", "cast(f16, saturate=1)", "ff7b"},
		{"f64[1e300]", "cast(f32, saturate=1)", "ffff7f7f"},
		{"f32[inf]", "cast(f64, saturate=1)", "ffffffffffffef7f"},
		{"i16[300, -300, 5]", "cast(u8, saturate=1)", "ff0005"},
		{"u8[200, 3]", "cast(int4, saturate=1)", "0703"},
		{"f16[0.5, 1.5, -2.5]", "map(v -> round(v)) |> cast(i8)", "0002fe"},
		{"f16[-0.5, 1.5]", "map(v -> floor(v) + 4*ceil(v)) |> cast(i8)", "ff09"},
		{"i8[1]", "map(v -> v + floor(7 / 2) + round(2.5))", "06"},
	} {
		got, err := bytesOf("const t = " + c.literal + " output y = t |> " + c.steps)
		require.NoError(t, err, c)
		assert.Equal(t, c.want, got, c)
	}
	got, err := bytesOf("output y = arange(u16[2, 2])")
	require.NoError(t, err)
	assert.Equal(t, "0000010002000300", got)
}

func TestValuesThatTheirTypeLacks(t *testing.T) {
	for tensor, want := range map[string]string{
		"full(f16[1], 1) |> map(v -> v / 100000)":              "100000 does not fit f16, whose largest finite value is 65504",
		"full(f32[1], 1) |> pad(0, 1, 1, value=-1e39)":         "does not fit f32",
		"full(c64[1], 1e39)":                                   "does not fit f32",
		"full(float8_e4m3fn[1], 500)":                          "largest finite value is 448",
		"full(float8_e4m3fn[1], inf)":                          "has no value inf",
		"full(float4_e2m1fn[1], nan)":                          "has no value nan",
		"full(float8_e8m0fnu[1], 0)":                           "has no value 0",
		"full(int4[1], 8)":                                     "holds the integers from -8 to 7",
		"arange(u8[257])":                                      "256 does not fit u8",
		"arange(f16[70000])":                                   "does not fit f16",
		"full(int4[2], 1) |> map(v -> v + 1)":                  "write cast(i8) first",
		"full(u8[2, 3], 1) |> bitcast(u16)":                    "not a multiple of 2",
		"full(u32[], 1) |> bitcast(u8)":                        "write reshape(1) first",
		"full(i32[1], 1) |> map(v -> floor(v))":                "is for floats",
		"full(f32[1], 1) |> map(v -> v + floor(inf))":          "has no integer value",
		"full(f32[1], 1) |> cast(float8_e5m2, saturate=maybe)": "saturate is 0 or 1",
	} {
		_, err := bytesOf("output y = " + tensor)
		assert.ErrorContains(t, err, want, tensor)
	}
}
