package advice

import (
	"slices"
	"strings"

	"github.com/tlc/tlc/internal/diagnose"
)

// A habits table says what to write for words from NumPy, PyTorch and other languages. Each key lists
// such words.
type habits [][2]string

var (
	stepHabits = habits{
		{"transpose T swapaxes moveaxis movedim permute_dims", "permute(…), with every axis in its new order"},
		{"view", "reshape(…) for another shape, or bitcast(…) for the same bits in another type"},
		{"unflatten resize", "reshape(…)"},
		{"reinterpret reinterpret_cast view_as_real view_as_complex", "bitcast(…)"},
		{"ravel", "flatten()"},
		{"squeeze unsqueeze expand_dims", `reshape(…), or a pattern such as rearrange("h w -> 1 h w")`},
		{"broadcast_to expand", "broadcast(…)"},
		{"astype to", "cast(f32)"},
		{"tile repeat_interleave", `repeat("n -> (2 n)") to tile, or repeat("n -> (n 2)") to repeat each element`},
		{"reverse flipud fliplr", "flip(axis)"},
		{"gather index_select", "take(axis, indices), or pull(i: n -> table[i])"},
		{"unfold sliding_window_view", "window(axis, size, step=1)"},
		{"narrow select split chunk crop", "slice(start:stop, …)"},
		{"concatenate cat hstack vstack", "concat(axis, a, b) at the start of a chain"},
		{"reduce sum mean", "the reduction in another tool: tlc has none"},
		{"iota range", "arange(i32[n]) at the start of a chain"},
		{"zeros ones", "full(f32[n, m], 0) at the start of a chain"},
	}
	// NumPy counts bytes in "i4", and compilers count bits.
	typeHabits = habits{
		{"half fp16", "f16"}, {"single fp32", "f32"}, {"double fp64", "f64"}, {"float", "f32 or f64"},
		{"long", "i64"}, {"int", "i32 or i64"}, {"byte", "u8 or i8"},
		{"i1", "i8 for 1 byte, or bool for 1 bit"}, {"u1", "u8 for 1 byte, or bool for 1 bit"},
		{"i2", "i16 for 2 bytes, or int2 for 2 bits"}, {"u2", "u16 for 2 bytes, or uint2 for 2 bits"},
		{"i4", "i32 for 4 bytes, or int4 for 4 bits"}, {"u4", "u32 for 4 bytes, or uint4 for 4 bits"},
		{"f2", "f16 for 2 bytes; no float has 2 bits"}, {"f4", "f32 for 4 bytes, or float4_e2m1fn for 4 bits"},
		{"f8", "f64 for 8 bytes, or float8_e4m3fn or float8_e5m2 for 8 bits"},
		{"c8", "c64 for 8 bytes"}, {"c16", "c128 for 16 bytes"},
		{"fp8 float8", "float8_e4m3fn or float8_e5m2"}, {"fp4 float4", "float4_e2m1fn"},
	}
	functionHabits = habits{
		{"minimum", "min"}, {"maximum", "max"}, {"clip clamp", "min(max(v, low), high)"}, {"relu", "max(v, 0)"},
		{"rint around", "round"}, {"cdiv ceil_div ceildiv", "def cdiv(a, b) = (a + b - 1) // b first"},
		{"pow square", "v*v"}, {"len shape size", "the name that the input's shape gives the size"},
	}
	nameHabits = habits{
		{"None newaxis", "reshape(…) to add an axis, and nothing for an open end of a slice"},
		{"True true", "1"}, {"False false", "0"}, {"Inf infinity", "inf"}, {"NaN", "nan"},
	}
	modeHabits = habits{{"replicate nearest", `"edge"`}, {"circular", `"wrap"`}, {"zeros", `"constant"`}, {"mirror", `"reflect"`}}
	signHabits = habits{
		{".", "x |> step(…) to apply a step, and names without a prefix such as np."},
		{"**", "n*n for a square, or 1 << n for a power of two"},
		{"&&", "and"}, {"||", "or"}, {"!", "not"}, {"~", "-1 - n"}, {"=>", "->"},
		{"? if", "where(condition, a, b)"},
		{"; \\", "nothing: a line break is white space"},
		{"{ }", "round brackets for arguments, and square ones for shapes"},
	}
)

// advise returns what to write for an unknown word: a habit's counterpart, a near candidate, or "".
func advise(word string, table habits, candidates []string) string {
	for _, habit := range table {
		if slices.Contains(strings.Fields(habit[0]), word) {
			return "; write " + habit[1]
		}
	}
	return diagnose.Suggest(word, candidates)
}
