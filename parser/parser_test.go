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
input any
input typed: bf16
input höhe: u8[..., h, 2*w + 1]
input full: []
let a = concat(0, any, stack(-1, full, full) |> flip()) |> permute(1, 0)
output b = zip(u: a, v: full(f32[h, 1], -inf) -> where(u < v, sqrt(u), v / 2))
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
	} {
		_, err := parser.ParseSteps(habit)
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
		{doubling + "output y = t60", ir.ErrSteps},
		{strings.NewReplacer("concat(0, ", "t0 |> pull(i: 1 -> ", ", t", "[i] + t", ")", "[i])").Replace(doubling), ir.ErrSteps},
	} {
		_, err := parser.Parse("test.tl", c.text)
		require.ErrorIs(t, err, c.want)
		assert.Less(t, len(err.Error()), 500)
	}
}
