package parser

import (
	"fmt"
	"maps"
	"math/big"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/tlc/tlc/internal/diagnose"
	"github.com/tlc/tlc/ir"
)

// usage shows how each source and step is written.
var usage = [...]string{
	ir.CallConcat:    "concat(axis, a, b)",
	ir.CallStack:     "stack(axis, a, b)",
	ir.CallFull:      "full(f32[n, m], 0.5)",
	ir.CallArange:    "arange(i32[n])",
	ir.CallZip:       "zip(u: a, v: b -> u + v)",
	ir.CallPermute:   "permute(2, 0, 1)",
	ir.CallReshape:   "reshape(n, -1)",
	ir.CallFlatten:   "flatten(), or reshape(n, -1) to keep an axis",
	ir.CallBroadcast: "broadcast(b, n, m)",
	ir.CallFlip:      "flip(0, -1)",
	ir.CallPull:      "pull(i: n, j: m -> j, i)",
	ir.CallReindex:   "reindex(i: n, j: m -> j, i)",
	ir.CallPullFlat:  "pull_flat(k: [n, m] -> 2*k)",
	ir.CallRearrange: `rearrange("b (h d) -> h b d", h=8)`,
	ir.CallRepeat:    `repeat("h w -> h (w r)", r=2)`,
	ir.CallSlice:     "slice(1:-1, ::2, 0, ...)",
	ir.CallRoll:      "roll(axis, shift)",
	ir.CallPad:       `pad(axis, before, after, mode="constant", value=0)`,
	ir.CallWindow:    "window(axis, size, step=1)",
	ir.CallTake:      "take(axis, indices)",
	ir.CallMap:       "map(v -> 2*v)",
	ir.CallBitcast:   "bitcast(u8)",
	ir.CallCast:      "cast(f32)",
}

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

// spellings returns the names of the constants from first to last.
func spellings[T interface {
	~uint8
	fmt.Stringer
}](first, last T) []string {
	var names []string
	for ; first <= last; first++ {
		names = append(names, first.String())
	}
	return names
}

func scalarNamed(name string, pos ir.Pos) ir.Scalar {
	if scalar, ok := ir.ScalarNamed(name); ok {
		return scalar
	}
	advice := advise(name, typeHabits, nil)
	if advice == "" {
		advice = "; the types are " + strings.Join(spellings(ir.Bool, ir.ScalarCount-1), " ")
	}
	diagnose.Fail(pos, "%s is not an element type%s", diagnose.Quote(name), advice)
	return ir.Opaque
}

// failStep words a name after "|>" that is no step. args are its arguments, if it has any.
func failStep(name string, pos ir.Pos, args []*argument) {
	switch verb, ok := ir.VerbNamed(name); {
	case ok && verb.IsSource():
		diagnose.Fail(pos, "%s starts a chain, and cannot follow |>; write %s", name, usage[verb])
	case ok:
		diagnose.Fail(pos, "%s needs round brackets; write %s", name, usage[verb])
	}

	steps := spellings(ir.CallPermute, ir.CallCast)
	advice := advise(name, stepHabits, steps)
	_, isFunction := functions[name]
	switch {
	case isFunction:
		advice = "; write map(v -> " + name + "(v…))"
	case name == "view" && len(args) == 1 && isTypeName(args[0].word()):
		advice = "; write bitcast(" + args[0].word() + ") for the same bits in another type"
	case advice == "":
		advice = "; the steps are " + strings.Join(steps, ", ")
	}
	diagnose.Fail(pos, "there is no step %s%s", name, advice)
}

func isTypeName(name string) bool {
	_, ok := ir.ScalarNamed(name)
	return ok
}

// failIfOrdered catches NumPy's order= on a reshape. Merely dropping it would give other elements.
func failIfOrdered(call *ir.Call, args []*argument) {
	k := slices.IndexFunc(args, func(a *argument) bool { return a.key == "order" })
	if k < 0 || call.Verb != ir.CallReshape && call.Verb != ir.CallFlatten {
		return
	}
	recipe := "permute() |> flatten()"
	if call.Verb == ir.CallReshape {
		recipe = "permute() |> reshape(…) |> permute(), with the sizes in reverse order"
	}
	diagnose.Fail(args[k].keyPos, `%v has no order= and is always row-major; for order="F" write %s`, call.Verb, recipe)
}

// failFunction words the use of a name that is neither a function nor one of defs.
func failFunction(name string, pos ir.Pos, defs []string) {
	builtIn := slices.Sorted(maps.Keys(functions))
	advice := advise(name, functionHabits, slices.Concat(builtIn, defs))
	if isTypeName(name) || name == "cast" {
		advice = "; change the type with the step cast(f32)"
	} else if advice == "" {
		advice = "; the functions are " + strings.Join(builtIn, ", ")
	}
	diagnose.Fail(pos, "there is no function %s%s", name, advice)
}

func failArity(name string, pos ir.Pos, wanted, given int) {
	diagnose.Fail(pos, "%s takes %s, not %d", name, diagnose.Count(wanted, "argument", "arguments"), given)
}

func failOperator(e *ir.Expr, kind exprKind) {
	switch {
	case e.Op == ir.Subscript:
		diagnose.Fail(e.Pos, "%s[…] cannot stand in %v; only an index of pull reads a table", e.Name, kind)
	case kind == valueExpr:
		diagnose.Fail(e.Pos, "%q cannot stand in a value; comparisons give 0 or 1, so write min for and, max for or, and == 0 for not", e.Op)
	case kind == sizeExpr:
		diagnose.Fail(e.Pos, "%q cannot stand in a size, which has + - * / // %% << >> min and max", e.Op)
	}
	diagnose.Fail(e.Pos, "%q cannot stand in %v", e.Op, kind)
}

// checkInteger checks a number that is no int64, in a size or an index.
func checkInteger(e *ir.Expr, in scope) {
	_, whole := new(big.Int).SetString(e.Name, 0)
	switch {
	case !whole:
		diagnose.Fail(e.Pos, "%v is an integer, but %s is a float", in.kind, e.Name)
	case !in.unbounded:
		diagnose.Fail(e.Pos, "%s does not fit 64 bits", diagnose.Quote(e.Name))
	}
}

func failNumber(text string, pos ir.Pos) {
	const longestProduct = 20
	advice := ""
	factor := strings.TrimLeft(text, "0123456789")
	if text[0] != '0' && IsName(factor) && len(text) < longestProduct {
		advice = "; write " + strings.TrimSuffix(text, factor) + "*" + factor + " for a product"
	}
	diagnose.Fail(pos, "%s is not a number%s", diagnose.Quote(text), advice)
}

func failUnclosedString(pos ir.Pos) { diagnose.Fail(pos, "this string has no closing quote") }

func failCharacter(pos ir.Pos, r rune) {
	if r == utf8.RuneError || r == 0 {
		diagnose.Fail(pos, "this is not UTF-8 text; a program is a text file, saved as UTF-8")
	}
	if r == '\x1b' {
		diagnose.Fail(pos, "the text has a terminal's colour codes in it; save it without them")
	}
	diagnose.Fail(pos, "unexpected character %q (%U)", r, r)
}
