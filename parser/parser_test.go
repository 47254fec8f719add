package parser_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/tlc/tlc/internal/testkit/randprog"
	"github.com/tlc/tlc/ir"
	"github.com/tlc/tlc/parser"
)

// The messages for faulty programs are tested with the resolver's, in parser/internal/resolve/testdata.

func printed(t *testing.T, text string) string {
	p, err := parser.Parse("test.tl", text)
	require.NoError(t, err)
	return p.String()
}

const everything = `param heads
param d = 2*heads
const order = [2, 0, -1]
const mean = f32[[0.5], [1e-3]]
const none = u8[[], []]
size block, size
input any
input typed: bf16
input höhe: u8[..., h, 2*w + 1]
input full: []
assume block % 8 == 0 and (h < 1 << 70 or size > 36893488147419103232)
def cdiv(a, b) = (a + b - 1) // b
def blocks() = cdiv(h, block)
assert all(i: blocks(), j: -3..i, k: int, all: 1.., def: ..0 -> cdiv(i, 2) <= order[0] or j < k)
assert all(-> block > 0)
let a = concat(0, any, stack(-1, full, full) |> flip()) |> permute(1, 0)
output b = zip(u: a, v: full(f32[h, 1], -inf) -> where(u < v, sqrt(u), v / 2))
let steps = arange(i32[h, 2]) |> bitcast(uint4) |> cast(float8_e5m2, saturate=1)
let whole = typed |> map(v -> floor(v) + ceil(v) + round(v))
output c = höhe
  |> reshape(h, -1)
  |> flatten()
  |> broadcast(2, h / 2)
  |> pull(i: h, j: w -> order[i % 3], not i or j and (i < 2) == 1)
  |> pull_flat(k: [h, w] -> k ^ k >> 1)
  |> reindex(->)
  |> rearrange("b (or (d 2)) ... -> () or 2 b (d ...)", or=heads)
  |> repeat("a -> a r 2 2", r=2)
  |> slice(1:-1, ::-2, 0, ..., :, h:)
  |> roll(0, -(h - 1))
  |> pad(0, 1, 2, mode="reflect")
  |> pad(0, 1, 2, value=nan)
  |> window(0, 3, step=2)
  |> take(0, order |> flip(0))
  |> map(h -> h*h)
  |> cast(f16)
assert a == a |> window(0, 1)
`

func TestProgramsPrintAsTheyAreWritten(t *testing.T) {
	assert.Equal(t, everything, printed(t, everything))
}

func TestPrintingKeepsTheMeaning(t *testing.T) {
	for seed := range uint64(300) {
		p := randprog.New(seed, randprog.Options{Open: seed%2 == 0, Elements: 30})
		want, err := p.Expected()
		require.NoError(t, err)
		p.Text = printed(t, p.Text)
		got, err := p.Expected()
		require.NoError(t, err)
		require.Equal(t, want, got, p.Text)
	}
}

func TestPrecedenceIsPythons(t *testing.T) {
	for text, want := range map[string]int64{
		"1 + 2*3 - 4 - 1": 2, "-7 // 2": -4, "-7 % 4 * 2": 2, "1 << 2 + 1": 8, "6 & 3 << 1": 6, "1 | 2 ^ 3 & 2": 1, "1 | 2 == 3": 1,
		"not 1 == 2": 1, "not 0 and 0": 0, "1 or 0 and 0": 1, "2 - -+-1": 1, "0b11 + 0o10 + 0xe+1_0": 35, "max(1, 5, 3,)": 5,
	} {
		exprs, err := parser.ParseExprs("test", text)
		require.NoError(t, err)
		got, err := exprs[0].Eval(ir.Env{})
		require.NoError(t, err)
		assert.Equal(t, want, got.Int64(), text)
	}
}

func TestTextAsEditorsSaveIt(t *testing.T) {
	text := "# größe\n" + everything
	variants := []string{
		strings.ReplaceAll(text, "\n", "\r\n"), strings.ReplaceAll(text, "\n", "\r"), "\ufeff" + text, strings.TrimSpace(text),
		strings.ReplaceAll(text, " ", "\t"), strings.ReplaceAll(text, " ", "\u00a0"), strings.ReplaceAll(text, `"`, "'"),
		strings.NewReplacer("->", "→", "-1", "−1", "...", "…", `("`, "(“", `",`, "”,").Replace(text),
		"# gr\xf6\xdfe\n" + everything,
	}
	for _, order := range []unicode.Endianness{unicode.LittleEndian, unicode.BigEndian} {
		wide, err := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(text)
		require.NoError(t, err)
		variants = append(variants, wide)
	}
	for _, variant := range variants {
		assert.Equal(t, everything, printed(t, variant))
	}
	for damaged, cause := range map[string]string{"input h\xf6he": "saved as UTF-8", "i\x00n\x00": "saved as UTF-8", "\x1b[1minput": "colour codes"} {
		_, err := parser.Parse("test.tl", damaged)
		assert.ErrorContains(t, err, cause)
	}
}

func TestHabitsThatWork(t *testing.T) {
	for habit, want := range map[string]string{
		"permute((1, 0))": "permute(1, 0)", "permute(axes=[1, 0],)": "permute(1, 0)", "reshape((6,))": "reshape(6)", "reshape(())": "reshape()",
		"reshape((1 + 2)*2)": "reshape((1 + 2)*2)", "|> flip(axis=0)": "flip(0)", "roll(shift=2, axis=0)": "roll(0, 2)", "cast('f16')": "cast(f16)",
		"pad(0, 1, 1, edge)": `pad(0, 1, 1, mode="edge")`, "take(axis=0, x)": "take(0, x)", "pull(i: 2, -> i,)": "pull(i: 2 -> i)",
		"cast(float32)": "cast(f32)", "cast(f16, saturate=True)": "cast(f16, saturate=1)", "cast(f16, 0)": "cast(f16)",
		"rearrange('a\n  b->b a')": `rearrange("a b -> b a")`, "slice(::, 1::)": "slice(:, 1:)",
	} {
		p, err := parser.ParseSteps(habit)
		require.NoError(t, err)
		assert.Equal(t, "input x\noutput y = x |> "+want+"\n", p.String())
	}
}

func TestHabitsThatGetAdvice(t *testing.T) {
	for habit, want := range map[string]string{
		"x |> flip()": "only the steps", "np.flip()": "without a prefix", "x.T": "x |> step(…)", "x[0]": "write slice(…)",
		"slice[1:2]": "slice needs round brackets", "sum(0)": "tlc has none",
		"view(bf16)": "write bitcast(bf16)", "view(2, 3)": "write reshape(…)", "cast(i4)": "i32 for 4 bytes, or int4 for 4 bits",
		`reshape(3, 2, order="F")`: "permute() |> reshape(…) |> permute()", `flatten(order="F")`: "permute() |> flatten()",
	} {
		_, err := parser.ParseSteps(habit)
		assert.ErrorContains(t, err, want)
	}
}

func TestADefInASizeIsWrittenOut(t *testing.T) {
	got := printed(t, "size n def cdiv(a, b) = (a + b - 1) // b def all = cdiv(n, 4) output y = full(u8[all, cdiv(2, n)], 0)")
	assert.Contains(t, got, "full(u8[(n + 4 - 1) // 4, (2 + n - 1) // n], 0)")
}

func TestFaultyClaimsAndDefs(t *testing.T) {
	for text, want := range map[string]string{
		"def f(i) = f(i - 1)":                                    "cannot be recursive",
		"size n def h = n def g(n) = h / 1":                      "h uses n, which has another meaning here",
		"size n def h = n assert all(n: 3 -> h / 1 == n)":        "h uses n, which has another meaning here",
		"def f(i, i) = i":                                        "f binds i twice",
		"def min(i) = i":                                         "one of the language's functions",
		"def f(i) = j":                                           "j is not defined",
		"def f(i) = i assert all(i: 2 -> f(i, i))":               "f takes 1 argument, not 2",
		"assert all(i: 2 -> f(i))\ndef f(i) = i":                 "f is used before its definition on line 2",
		"def f(i) = i input x output y = x |> map(v -> f(v))":    "cannot stand in a value",
		"def f(i) = i & 1 input x output y = x |> roll(0, f(1))": `"&" cannot stand in a size`,
		"const t = [1] def f(i) = t[i] assume f(0) > 0":          "sizes and params alone",
		"assert all(i: j, j: 2 -> 1)":                            "j is not defined",
		"assert all(i: -> 1)":                                    "i needs a range",
		"assert all(i -> 1)":                                     "write all(i: n",
		"assert all(i: 2 -> i < 0.5)":                            "0.5 is a float",
		"size n size n":                                          "n is already defined",
		"size n, input x":                                        "expected a name",
		"size n assume n > 1":                                    "no output and no assert",
	} {
		_, err := parser.Parse("test.tl", text)
		assert.ErrorContains(t, err, want, text)
	}
}

func TestShapes(t *testing.T) {
	for text, want := range map[string]string{
		"2,3": "opaque[2, 3]", "f32[h, 2*w]": "f32[h, 2*w]", "(2, 3,)": "opaque[2, 3]", "(n + 1)*2": "opaque[(n + 1)*2]", "[]": "opaque[]", "uint8[]": "u8[]",
	} {
		scalar, sizes, err := parser.ParseShape("--shape", text)
		require.NoError(t, err)
		assert.Equal(t, want, scalar.String()+ir.ShapeString(sizes))
	}
	for text, want := range map[string]string{"2 3": `expected ","`, "[2] 3": "expected the end", "n < 3": "cannot stand in a size", "1.5": "is a float"} {
		_, _, err := parser.ParseShape("--shape", text)
		assert.ErrorContains(t, err, want)
	}
}

func TestErrorsPointIntoStepsAndPatterns(t *testing.T) {
	_, err := parser.ParseSteps(`flip() |> rearrange("höhe b -> b hohe")`)
	assert.EqualError(t, err, `-e:1:34: hohe is only on the right of the pattern; did you mean höhe?
  flip() |> rearrange("höhe b -> b hohe")
                                   ^`)
}

func TestLimits(t *testing.T) {
	const head = "input x: [n] output y = "
	numbered := func(format string, count int) (text string) {
		for k := range count {
			text += fmt.Sprintf(format, k)
		}
		return text
	}
	doubling := "input t0\n"
	for k := range 60 {
		doubling += fmt.Sprintf("let t%d = concat(0, t%d, t%[2]d)\n", k+1, k)
	}
	chainedDefs := ""
	for k := range 60 {
		chainedDefs += fmt.Sprintf("def f%d(v) = f%d(v) + f%[2]d(v + 1)\n", k+1, k)
	}
	for _, c := range []struct {
		text string
		want error
	}{
		{strings.Repeat(" ", ir.MaxProgramBytes+1), ir.ErrProgramBytes},
		{strings.Repeat("x ", ir.MaxTokens), ir.ErrTokens},
		{head + strings.Repeat("(", 100_000), ir.ErrNesting},
		{head + "x |> roll(0, " + strings.Repeat("-", 100_000) + "1)", ir.ErrExprDepth},
		{head + "x |> pull(i: n -> " + strings.Repeat("not ", 10_000) + "1)", ir.ErrExprDepth},
		{head + "x |> roll(0, " + strings.Repeat("1 + ", 10_000) + "1)", ir.ErrExprDepth},
		{head + "x |> reshape(" + strings.Repeat("1, ", ir.MaxRank) + "n)", ir.ErrRank},
		{head + "concat(0" + strings.Repeat(", x", ir.MaxArguments+1) + ")", ir.ErrArguments},
		{"const t = [" + strings.Repeat("0,", ir.MaxTableLength+1) + "]", ir.ErrTableLength},
		{head + "x" + strings.Repeat(" |> flip()", ir.MaxSteps), ir.ErrSteps},
		{head + "zip(" + numbered("u%d: x, ", ir.MaxOperands+1) + "-> 0)", ir.ErrOperands},
		{numbered("input x%d: [n%[1]d] ", ir.MaxSizeNames+1), ir.ErrSizeNames},
		{"def twice(v) = v + v assert all(i: 2 -> " + strings.Repeat("twice(", 60) + "i" + strings.Repeat(")", 61), ir.ErrDefNodes},
		{"def f0(v) = -v\n" + chainedDefs, ir.ErrDefNodes},
		{doubling + "output y = t60", ir.ErrSteps},
		{strings.NewReplacer("concat(0, ", "t0 |> pull(i: 1 -> ", ", t", "[i] + t", ")", "[i])").Replace(doubling), ir.ErrSteps},
	} {
		_, err := parser.Parse("test.tl", c.text)
		require.ErrorIs(t, err, c.want)
		assert.Less(t, len(err.Error()), 500)
	}
}
