package tlc_test

import (
	"context"
	"fmt"
	"log"
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tlc/tlc"
	"github.com/tlc/tlc/ir"
	"github.com/tlc/tlc/tensor"
)

// A permutation that is known only at run time, perhaps from a file's header.
func ExampleBuilder() {
	order := []int{1, 0}

	var b tlc.Builder
	b.Output("y", b.Input("x", tensor.Type{}).Permute(order...).Pad(-1, 0, 1, -1))
	program, err := b.Program()
	if err != nil {
		log.Fatal(err)
	}
	x, _ := tensor.From([][]int32{{1, 2, 3}, {4, 5, 6}})
	outputs, err := program.Run(context.Background(), x)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Print(program)
	fmt.Println(tensor.Nested[[][]int32](outputs[0]))
	// Output:
	// input x
	// output y = x |> permute(1, 0) |> pad(-1, 0, 1, value=-1)
	// [[1 4 -1] [2 5 -1] [3 6 -1]] <nil>
}

func ExampleBuilder_Zip() {
	var b tlc.Builder
	pixels := b.Input("image", tensor.U8, "h", "w", 3).Cast(tensor.F32)
	mean := b.Const("mean", []float32{0.5, 0.25, 0})
	centred := b.Zip(map[string]tlc.Chain{"v": pixels, "m": mean}, "v / 255 - m")
	b.Output("planes", centred.Rearrange("h w c -> c h w", nil))
	program, err := b.Program()
	if err != nil {
		log.Fatal(err)
	}
	fmt.Print(program)
	// Output:
	// input image: u8[h, w, 3]
	// const mean = f32[0.5, 0.25, 0]
	// output planes = zip(m: mean, v: image |> cast(f32) -> v / 255 - m)
	//   |> rearrange("h w c -> c h w")
}

func TestBuilderWritesEverySourceAndStep(t *testing.T) {
	var b tlc.Builder
	b.Param("p", nil)
	b.Param("q", "2*p")
	x := b.Input("x", tensor.F32, "...", "n", []uint8{2, 3})
	s := b.Input("s", tensor.Type{}, []int{})
	table := b.Let("table", b.Const("c", [][]int8{{-1}, {0}}).Flip())
	b.Output("a", x.Permute().Reshape([]int{2, 3}, -1).Flatten().Broadcast(2, "6*n").Flip(0, -1).Roll(1, "-q"))
	b.Output("b", x.Pull([]string{"i", "j"}, []any{"n", 2}, "table[j, 0]", "i").Reindex([]string{"k"}, 4, "k ^ 1").PullFlat("k", []int{2, 2}, "k"))
	b.Output("d", x.Rearrange("(a b) -> b a", map[string]any{"b": "p"}).Repeat("a -> a r", map[string]any{"r": 2}).Slice("1:-1", "::n // 2", 0, "..."))
	b.Output("e", x.Pad(0, 1, "n", math.Inf(-1)).PadMode(1, 2, 0, "wrap").Window(0, 3, 2).Take(0, table).Map("v", "v*v").Cast(tensor.BF16))
	b.Assert(b.Concat(0, x, b.Full(tensor.F32, 0.5, 1, "n")), b.Stack(-1, s, s))
	built, err := b.Program()
	require.NoError(t, err)

	written, err := tlc.Parse("written", `param p param q = 2*p
		input x: f32[..., n, 2, 3] input s: []
		const _1 = i8[-1, 0] let c = _1 |> reshape(2, 1) let table = c |> flip()
		output a = x |> permute() |> reshape(2, 3, -1) |> flatten() |> broadcast(2, 6*n) |> flip(0, -1) |> roll(1, -q)
		output b = x |> pull(i: n, j: 2 -> table[j, 0], i) |> reindex(k: 4 -> k ^ 1) |> pull_flat(k: [2, 2] -> k)
		output d = x |> rearrange("(a b) -> b a", b=p) |> repeat("a -> a r", r=2) |> slice(1:-1, ::n // 2, 0, ...)
		output e = x |> pad(0, 1, n, value=-inf) |> pad(1, 2, 0, mode="wrap") |> window(0, 3, step=2) |> take(0, table)
			|> map(v -> v*v) |> cast(bf16)
		assert concat(0, x, full(f32[1, n], 0.5)) == stack(-1, s, s)`)
	require.NoError(t, err)
	assert.Equal(t, written.String(), built.String())
}

func TestBuiltConstsKeepTheirBits(t *testing.T) {
	for _, values := range []any{
		[]float32{float32(math.Copysign(0, -1)), 0.1, math.MaxFloat32, math.SmallestNonzeroFloat32, 1 << 30, float32(math.Inf(-1))},
		[][]uint64{{math.MaxUint64}}, []int64{math.MinInt64}, []bool{true, false}, math.Pi, [][]int16{{}, {}},
	} {
		var b tlc.Builder
		b.Output("y", b.Const("c", values))
		program, err := b.Program()
		require.NoError(t, err)
		outputs, err := program.Run(t.Context())
		require.NoError(t, err)
		want, err := tensor.From(values)
		require.NoError(t, err)
		assert.Equal(t, want.Spec().String(), outputs[0].Spec().String())
		assert.Equal(t, string(want.Bytes()), string(outputs[0].Bytes()))
	}
}

func TestBuilderRefusesBadArguments(t *testing.T) {
	type chain = tlc.Chain
	var other tlc.Builder
	for want, step := range map[string]func(chain) chain{
		`"1) |> flip(0" is not one expression`: func(x chain) chain { return x.Roll(0, "1) |> flip(0") },
		`"1, 2" is not one expression`:         func(x chain) chain { return x.Reshape("1, 2") },
		`") |> slice(" is not one expression`:  func(x chain) chain { return x.Slice(":) |> slice(:") },
		"has a quote in it":                    func(x chain) chain { return x.Rearrange(`a -> a”) |> repeat(“a -> a 2`, nil) },
		"cannot be a name":                     func(x chain) chain { return x.Map("v -> 0) |> map(v", "v") },
		"found <nil>":                          func(x chain) chain { return x.Roll(0, nil) },
		"found []int":                          func(x chain) chain { return x.Reshape([][]int{{1}}) },
		"but the sizes [2 3]":                  func(x chain) chain { return x.Pull([]string{"i"}, []int{2, 3}, "i") },
		"cannot name the type":                 func(x chain) chain { return x.Cast(tensor.Type{Size: 3, Label: "|V3"}) },
		"from another builder":                 func(x chain) chain { return x.Take(0, other.Input("x", tensor.I64)) },
		"or from none":                         func(chain) chain { return chain{}.Flip().Roll(0, "(") },
		"m is not defined":                     func(x chain) chain { return x.Reshape("m") },
		"the pad modes are":                    func(x chain) chain { return x.PadMode(0, 1, 1, "mirror") },
	} {
		var b tlc.Builder
		b.Output("y", step(b.Input("x", tensor.F32, "n")))
		_, err := b.Program()
		assert.ErrorContains(t, err, want)
	}
}

func TestAChainThatIsUsedTwiceIsWrittenOnce(t *testing.T) {
	var b tlc.Builder
	x := b.Input("x", tensor.F32)
	for range 60 {
		x = b.Concat(0, x, x)
	}
	b.Output("y", x)
	_, err := b.Program()
	assert.ErrorIs(t, err, ir.ErrSteps)
}

func TestBuilderWritesClaimsOnIntegersAndBits(t *testing.T) {
	var b tlc.Builder
	b.Size("n", "block")
	b.Assume("n % block == 0")
	b.Def("tile", []string{"i"}, "i // block")
	b.AssertAll([]tlc.Range{{"i", 0, "n"}, {"j", -1, nil}, {"k", nil, nil}}, "tile(i) <= n + j + k*k")
	b.Output("y", b.Arange(tensor.I32, "n").CastSaturating(tensor.F16).Bitcast(tensor.U8))
	program, err := b.Program()
	require.NoError(t, err)
	assert.Equal(t, `size n
size block
assume n % block == 0
def tile(i) = i // block
assert all(i: n, j: -1.., k: int -> tile(i) <= n + j + k*k)
output y = arange(i32[n]) |> cast(f16, saturate=1) |> bitcast(u8)
`, program.String())
}
