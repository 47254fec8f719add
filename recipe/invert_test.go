package recipe_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tlc/tlc/recipe"
)

func TestTheInverseRestoresTheSource(t *testing.T) {
	const experts = "0.e0.g=u8[2,3] 0.e1.g=u8[2,3] 0.e0.u=u8[2,3] 0.e1.u=u8[2,3] norm=u8[3]"
	for _, c := range []struct{ source, recipe, shows string }{
		{"l.0=u8[] l.1=u8[] x=u8[]", `optional drop "y" keep "x" rename "l.{i:int}" -> "m.{2*i + 1}"`, `(i - 1) // 2`},
		{"l.2=u8[] l.4=u8[]", `param every = 2 rename "l.{i:int}" -> "l.{i / every}" if i > 0`, `{i*every}`},
		{"head=u8[] a=u8[]", `rename "{x}" -> "model.{x}" unless "head"`, `"model.{x}" -> "{x}"`},
		{experts, `rule { input g = "{l}.e{#e}.g" input u = "{l}.e{#e}.u" output "{l}.gu" = concat(1, g, u) }`, `"{l}.e{#e}.u"`},
		{experts, `rule { input g = "{l}.e{#e}.{p}" output "{l}.{p}" = g } rule if rank(x) == 3 { input x = "{p}" output "{p}" = x |> permute(0, 2, 1) }`, `rank(`},
		{experts, `rule { input x = "{l}.e{#e}.g" input y = "{l}.e{#e}.u" output "{l}.{#e}" = x |> flip() output "{l}.y" = y }`, `flip`},
		{"q=u8[8,2] k=u8[4,2]", `param head = config("head") rule { input w = "{p:q|k}": [h*head, d] output "{p}" = w |> rearrange("(h p t) d -> (h t p) d", h=h, t=2) }`, `config("head", 4)`},
		{"a.weight=u8[6,2] a.bias=u8[6]", `rule { input x = "a.{p}" let t = x |> rearrange("(c three) ... -> three c ...", three=3)
			output "q.{p}" = t |> slice(0) output "k.{p}" = t |> slice(1) output "v.{p}" = t |> slice(2) }`, "rank(v) == 1 {\n  input q"},
		{"q=u8[4,2] k=u8[2,2]", `rule { input q = "q" input k = "k" output "qk" = concat(0, q, k) }`, `slice`},
		{"0/n=u8[2] 1/n=u8[2]! 0/w=u8[1,2] 1/w=u8[1,2]", `rule { input n = "{=r}/n" output "n" = n } rule { input w = "{#r}/w" output "w" = w |> permute() }`, `{=r:2}`},
		{"n=u8[2] w=u8[4]", `param ranks = 2 rule { input n = "n" output "{=r:ranks}/n" = n } rule { input w = "w" output "{#r}/w" = w |> reshape(ranks, -1) }`, `{=r:ranks}`},
		{"0=u8[3] 1=u8[3]", `const t = [2, 0, 1] rule { input x = "{i:int}": [3] output "{i + 1}" = x |> roll(0, i) |> take(0, t) }`, `i - 1`},
		{"w=bf16[4]", `rule { input x = "w" output "w" = x |> cast(f32) }`, `cast(bf16)`},
		{"0=f16[2,3] 1=f16[2,3]", `rule { input x = "{#e}" output "all" = x |> cast(f64) |> permute() }`, `cast(f16)`},
		{"w=bf16[4] ids=i64[4]", `rule if x is float { input x = "{p}" output "{p}" = x |> cast(f32) }`, `is float`},
		{"w=bf16[4] ids=i64[4]", `rule if x is bf16 { input x = "{p}" output "{p}" = x |> cast(f32) }`, `is f32`},
		{"w=i32[8,1]", `rule { input x = "w": i32[8*k, n] output "w" = x |> bitcast(uint4) |> permute() |> bitcast(i32) }`, `bitcast`},
		{"a=u8[]", `set config("head") = 8 set config("new") = 1 rename "a" -> "b"`, `set config("head") = 4`},
	} {
		t.Run(c.recipe, func(t *testing.T) {
			source := modelOf(t, c.source)
			f := newFixture(t, source)
			f.write("config.json", `{"head": 4}`)
			inverse, err := parse(t, c.recipe).Invert(t.Context(), f.source, recipe.Options{})
			require.NoError(t, err)
			assert.Contains(t, inverse.String(), c.shows)

			_, err = f.convert(c.recipe)
			require.NoError(t, err)
			got, err := f.convert(inverse.String())
			require.NoError(t, err, inverse)
			assert.Equal(t, show(source), show(got), inverse)
		})
	}
}

func TestWhatCannotBeUndoneIsNamed(t *testing.T) {
	for text, message := range map[string]string{
		`drop "head"`:                      `it drops head`,
		`rename "model.{x}" -> "{x}"`:      `the name model\.head, and not head`,
		`rename "model.{i:int}" -> "only"`: `i is no field`,

		`rule { input x = "head" output "head" = x |> cast(f16) }`:                    `bijection`,
		`rule { input x = "head" output "head" = x |> slice(1:) }`:                    `bijection`,
		`rule { input x = "head" input y = "model.0" output "head" = x }`:             `model\.0`,
		`rule unless "head" if n == 3 { input x = "{p}": [n] output "m" = x }`:        `p is no field`,
		`rule if x is bf16 { input x = "{p}" output "{p}" = x |> cast(f32) }`:         `would not restore head`,
		`rule if i == 0 { input x = "model.{i:int}" output "{i % 2}" = x |> flip() }`: `cannot be solved`,
	} {
		f := newFixture(t, modelOf(t, "model.0=bf16[3] head=f32[3]"))
		_, err := parse(t, "\n"+text).Invert(t.Context(), f.source, recipe.Options{})
		assert.ErrorIs(t, err, recipe.ErrIrreversible, text)
		assert.Regexp(t, `^r.tl:2:1: .*(`+message+`)`, err, text)
	}
}
