package resolve_test

import (
	"encoding/binary"
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tlc/tlc/internal/search/normalize"
	"github.com/tlc/tlc/internal/trusted/reference"
	"github.com/tlc/tlc/ir"
	"github.com/tlc/tlc/parser"
	"github.com/tlc/tlc/parser/internal/resolve"
)

func parse(t testing.TB, text string) *ir.Program {
	p, err := parser.Parse("test.tl", text)
	require.NoError(t, err)
	return p
}

func shaped(t ir.Type, shape ...int64) resolve.Input {
	return resolve.Input{Type: t, Shape: ir.Ints(shape), Shaped: true}
}

func TestSizesAreSolvedInAnyOrder(t *testing.T) {
	for _, c := range []struct {
		inputs string
		shapes [][]int64
		want   string
	}{
		{"x: [h*d, d]", [][]int64{{12, 4}}, "[12, 4]; h = 3; d = 4"},
		{"x: [h*d] input z: [2*d + 1]", [][]int64{{12}, {7}}, "[12]; h = 4; d = 3"},
		{"x: [..., 10 - n, m/2, k + k, j << 2]", [][]int64{{9, 4, 3, 8, 8}}, "[9, 4, 3, 8, 8]; n = 6; m = 6; k = 4; j = 2"},
		{"x: [n, ..., n*(m + 1)]", [][]int64{{2, 2}}, "[2, 2]; n = 2; m = 0"},
		{"x: [b, b*d, n // 2, d, n]", [][]int64{{0, 0, 3, 5, 7}}, "[0, 0, 3, 5, 7]; b = 0; d = 5; n = 7"},
		{"x: [h*d] input z: [d]", [][]int64{{12}}, "[12]; h = 12 // d; 12 % d == 0"},
	} {
		var inputs []resolve.Input
		for _, shape := range c.shapes {
			inputs = append(inputs, shaped(ir.Type{}, shape...))
		}
		g, err := graphOf(parse(t, "input "+c.inputs+" output y = x"), nil, inputs)
		require.NoError(t, err)
		assert.Equal(t, c.want, summary(g), c.inputs)
	}
}

func TestDataThatDoesNotMatchItsDeclaration(t *testing.T) {
	for declared, want := range map[string]string{
		"[n, n]":         "axis 1 has size 6, but n is 4",
		"[n, 3]":         "the data is [4, 6]: axis 1 has size 6, not 3",
		"[n, n*m]":       "no whole m of 0 or more makes n*m that, with n = 4",
		"[n + 5, m]":     "no whole n of 0 or more",
		"[a*b, m]":       "does not determine a and b in a*b",
		"[n // 2, m]":    "give it with --set n=N",
		"[n]":            "declared [n], but the data has 2 axes: [4, 6]",
		"[a, ..., b, c]": "the data has 2 axes",
		"u8":             "declared u8, but the data is f32[4, 6]",
	} {
		_, err := graphOf(parse(t, "input x: "+declared+" output y = x"), nil, []resolve.Input{shaped(ir.F32.Type(), 4, 6)})
		assert.ErrorContains(t, err, want, declared)
	}
}

func TestSettings(t *testing.T) {
	p := parse(t, "param heads = 2 param twice = 2*heads input x: [twice*d, rows] output y = x")
	g, err := graphOf(p, map[string]int64{"heads": 3, "d": 5}, nil)
	require.NoError(t, err)
	assert.Equal(t, "[30, rows]; d = 5", summary(g))
	assert.Equal(t, []string{"rows"}, g.Sizes)

	_, err = graphOf(p, map[string]int64{"haeds": 3}, nil)
	assert.ErrorContains(t, err, "did you mean heads?")
	_, err = graphOf(p, map[string]int64{"d": -1}, nil)
	assert.ErrorContains(t, err, "the size d cannot be -1")
	_, err = graphOf(p, map[string]int64{"rows": 2}, []resolve.Input{shaped(ir.Type{}, 4, 3)})
	assert.ErrorContains(t, err, "rows is 2")
}

func TestWhatNeedsAShape(t *testing.T) {
	_, err := graphOf(parse(t, "input x: f32[..., n] output y = x"), nil, nil)
	assert.ErrorIs(t, err, resolve.ErrRankUnknown)
	_, err = graphOf(parse(t, "input x: [m, n] output y = x |> flip(n % 2)"), nil, nil)
	assert.ErrorIs(t, err, resolve.ErrSizeNeeded)
}

func TestOpaqueTypes(t *testing.T) {
	v2 := []resolve.Input{shaped(ir.Type{Size: 2, Label: "|V2"}, 3)}
	g, err := graphOf(parse(t, "input x: bf16 output y = x"), nil, v2)
	require.NoError(t, err)
	assert.Equal(t, ir.BF16.Type(), g.Outputs[0].Node.Type)
	_, err = graphOf(parse(t, "input x output y = x |> cast(f32)"), nil, v2)
	assert.ErrorContains(t, err, "declare the input as bf16")
	_, err = graphOf(parse(t, "input x output y = x |> pad(0, 1, 1, value=1)"), nil, v2)
	assert.ErrorContains(t, err, "is 0, not 1")
}

func TestNumbersAreEvaluatedAsPythonWould(t *testing.T) {
	f32 := func(x float32) uint64 { return uint64(math.Float32bits(x)) }
	for full, want := range map[string]uint64{
		"i8[], 7 // -2":                            0xfc,
		"i8[], 7 % -2":                             0xff,
		"u8[], 6 / 2":                              3,
		"u8[], (1 << 100) >> 98":                   4,
		"u8[], where(1 < 2.5, 9, 1 // 0)":          9,
		"u8[], (1 << 53) + 1 > 9007199254740992.0": 1,
		"u64[], 0xffff_ffff_ffff_ffff":             math.MaxUint64,
		"i64[], -9223372036854775808":              1 << 63,
		"f32[], 1 / 255":                           f32(1.0 / 255),
		"f32[], -7.5 // 2 + -7.5 % 2":              f32(-3.5),
		"f32[], -0.0":                              1 << 31,
		"f32[], -0":                                0,
		"f32[], nan":                               0x7fc00000,
		"f32[], (1 << 80) + (1 << 56) + 1":         f32(0x1.000002p80), // Through f64 it would round to even.
		"f16[], 65519":                             0x7bff,
		"bf16[], min(sqrt(4), 3, inf)":             0x4000,
		"c64[], 1.5":                               f32(1.5),
		"c128[], 1.5":                              math.Float64bits(1.5),
	} {
		g, err := graphOf(parse(t, "output y = full("+full+")"), nil, nil)
		require.NoError(t, err)
		element, err := reference.Evaluate(g.Outputs[0].Node, nil)
		require.NoError(t, err)
		assert.Equal(t, want, binary.LittleEndian.Uint64(append(element, make([]byte, 8)...)), full)
	}
}

func TestOpenLiteralsHaveCanonicalText(t *testing.T) {
	for value, want := range map[string]string{
		"2.0": "2", "0x10 / 8": "2", "5e-1": "0.5", "-0.0": "-0.0", "0.0": "0", "1 + n + n": "2*n + 1", "1 / (p*n)": "1 / (3*n)", "n - n": "0",
	} {
		g, err := graphOf(parse(t, "param p = 3 input x: [n] output y = x |> pad(0, 1, 1, value="+value+")"), nil, nil)
		require.NoError(t, err)
		assert.Equal(t, want, g.Outputs[0].Node.Step.(ir.Pad).Value.String(), value)
	}
}

func TestEachCallEndsInItsOwnNode(t *testing.T) {
	text := `input x: [4, 6] output y = x |> rearrange("a b -> a b") |> repeat("(a c) b -> b (r a) c", c=2, r=3) |> repeat("a b c -> a (b 2) c")`
	g, err := graphOf(parse(t, text), nil, []resolve.Input{{ColumnMajor: true}})
	require.NoError(t, err)
	var steps []string
	for _, n := range g.Nodes {
		if steps = append(steps, fmt.Sprintf("%T", n.Step)[len("ir."):]); n.Origin != nil {
			steps = append(steps, "<"+n.Origin.Verb.String()+">")
		}
	}
	assert.Equal(t, "Stored Permute <name> Reshape <rearrange> Reshape Permute Broadcast Reshape <repeat> Reshape Broadcast Reshape <repeat>",
		strings.Join(steps, " "))
}

func TestPatternsBeyondEinops(t *testing.T) {
	for pattern, want := range map[string]string{
		`"((a b) c) d -> (d (c b)) a", a=2, b=3`: "[36, 2]",
		`"(a 2) (3 b) -> 3 b a 2"`:               "[3, 2, 6, 2]",
		`"(... c) d -> d ... c", c=3`:            "[6, 4, 3]",
	} {
		g, err := graphOf(parse(t, "input x: [12, 6] output y = x |> rearrange("+pattern+")"), nil, nil)
		require.NoError(t, err)
		assert.Equal(t, want, summary(g), pattern)
	}
}

func TestGrowingSizesAreRefused(t *testing.T) {
	var shape []string
	for k := range 40 {
		shape = append(shape, fmt.Sprintf("n%d + 1", k))
	}
	_, err := graphOf(parse(t, "input x: ["+strings.Join(shape, ", ")+"] output y = x"), nil, nil)
	assert.ErrorIs(t, err, ir.ErrSizeTerms)
	_, err = graphOf(parse(t, "input x: [n] output y = x"+strings.Repeat(" |> roll(0, n // 2)", 4_000)), nil, nil)
	assert.ErrorIs(t, err, ir.ErrSizeWork)
}

const fiveSteps = `param win = 7
input x: [b, h*win, w*win, c]
output y = x |> roll(1, -3) |> roll(2, -3) |> rearrange("b (h p) (w q) c -> (b h w) p q c", p=win, q=win)
  |> permute(0, 3, 1, 2) |> reshape(-1, c, win*win)`

func BenchmarkParse(b *testing.B) {
	for b.Loop() {
		parse(b, fiveSteps)
	}
}

func BenchmarkResolve(b *testing.B) {
	p := parse(b, fiveSteps)
	for name, inputs := range map[string][]resolve.Input{"fixed": {shaped(ir.F32.Type(), 8, 56, 56, 96)}, "open": nil} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				if _, err := graphOf(p, nil, inputs); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

func graphOf(p *ir.Program, params map[string]int64, inputs []resolve.Input) (*ir.Graph, error) {
	return parser.Resolve(p, parser.Setup{Params: params, Inputs: inputs, NewNormalizer: normalize.New})
}

func TestDeepSizesAreSimplifiedToTheEnd(t *testing.T) {
	g, err := graphOf(parse(t, "input x: [n] output y = x"+strings.Repeat(" |> slice(::2)", 100)), nil, nil)
	require.NoError(t, err)
	assert.Empty(t, g.Conditions)
	assert.NotContains(t, g.Outputs[0].Node.Shape[0].String(), "max")
}
