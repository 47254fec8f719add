package recipe_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tlc/tlc"
	"github.com/tlc/tlc/recipe"
)

// show writes a model as words such as a=u8[2]:0001, in order of name.
func show(m model) string {
	var words []string
	for _, name := range slices.Sorted(maps.Keys(m)) {
		spec := strings.ReplaceAll(m[name].Spec().String(), " ", "")
		words = append(words, fmt.Sprintf("%s=%s:%x", name, spec, m[name].Bytes()))
	}
	return strings.Join(words, " ")
}

func TestWhatClausesDo(t *testing.T) {
	for _, c := range []struct{ about, source, recipe, want string }{
		{"a clause takes all its matches at once", "0=u8[] 1=u8[]",
			`rename "{i:int}" -> "{1 - i}"`, "0=u8[]:01 1=u8[]:00"},
		{"earlier fields take as little as they can", "a.b.c=u8[]",
			`rename "{x}.{y}" -> "{y}/{x}"`, "b.c/a=u8[]:00"},
		{"a number has all its digits", "l12=u8[] l3=u8[]",
			`optional drop "l1{i:int}" rename "{x}{i:int}" -> "{i + 1}{x}"`, "13l=u8[]:00 4l=u8[]:01"},
		{"a number that is only named keeps its zeros", "l07=u8[]",
			`rename "l{i:int}" -> "{i}.{i + 0}"`, "07.7=u8[]:00"},
		{"only braces are special", "{a}*=u8[] xa=u8[]",
			`rename "{{{x}}}*" -> "}}{x}"`, "xa=u8[]:01 }a=u8[]:00"},
		{"a repeated field has one text", "a.a=u8[] a.b=u8[]",
			`drop "{x}.{x}"`, "a.b=u8[]:01"},
		{"guards", "0.w=u8[] 1.w=u8[] 1.b=u8[] 2.w=u8[]",
			`def odd(n) = n % 2 == 1 drop "{i:int}.{p}" unless "{x}.b" if odd(i) or i > 0 and 4 // i == 2`, "0.w=u8[]:00 1.b=u8[]:02"},
		{"a stack is in numeric order", "0=u8[] 1=u8[] 10=u8[] 2=u8[] 3=u8[] 4=u8[] 5=u8[] 6=u8[] 7=u8[] 8=u8[] 9=u8[]",
			`rule { input x = "{#e}" output "all" = x }`, "all=u8[11]:0001030405060708090a02"},
		{"several axes, from left to right", "0.0=u8[] 0.1=u8[] 0.2=u8[] 1.0=u8[] 1.1=u8[] 1.2=u8[]",
			`rule { input x = "{#a}.{#b}" output "{#b}" = x |> permute() }`, "0=u8[2]:0003 1=u8[2]:0104 2=u8[2]:0205"},
		{"copies", "0/n=u8[2] 1/n=u8[2]!",
			`rule { input x = "{=r}/n" output "n{=r:3}" = x |> flip(0) }`, "n0=u8[2]:0100 n1=u8[2]:0100 n2=u8[2]:0100"},
		{"a shared input", "0.q=u8[1] 0.k=u8[1] 0.s=u8[1] 1.s=u8[1]",
			`rule { input w = "{i}.{p:q|k}" input s = "{i}.s" output "{i}.{p}" = concat(0, w, s) }`, "0.k=u8[2]:0102 0.q=u8[2]:0002 1.s=u8[1]:03"},
		{"inputs with no field in common", "a0=u8[1] a1=u8[1] b0=u8[1]",
			`rule { input a = "a{i}" input b = "b{j}" output "{i}{j}" = concat(0, a, b) }`, "00=u8[2]:0002 10=u8[2]:0102"},
		{"or skip", "a.w=u8[1] a.s=u8[1] b.w=u8[1]",
			`rule { input w = "{p}.w" input s = "{p}.s": [1] or skip output "{p}.w" = concat(0, s, w) }`, "a.w=u8[2]:0100 b.w=u8[1]:02"},
		{"unless leaves a whole match alone", "a.w=u8[1] a.s=u8[1] b.w=u8[1] b.s=u8[1]",
			`rule unless "b.s" { input w = "{p}.w" input s = "{p}.s" output "{p}" = concat(0, s, w) }`, "a=u8[2]:0100 b.s=u8[1]:03 b.w=u8[1]:02"},
		{"a condition binds no shape that it has ruled out", "m=u8[1,2] t=u8[2,1] v=u8[2]",
			`rule if rank(x) == 2 and n > 1 { input x = "{p}": [k, n] output "{p}.{n}" = x |> flip() }`, "m.2=u8[1,2]:0100 t=u8[2,1]:0203 v=u8[2]:0405"},
		{"a condition on types excuses a missing input", "a.w=i8[1] a.s=i8[1] b.w=f16[1] c.w=u8[1]",
			`rule if w is not float and not w is uint8 { input w = "{p}.w" input s = "{p}.s" output "{p}" = concat(0, s, w) }`, "a=i8[2]:0100 b.w=f16[1]:0203 c.w=u8[1]:04"},
		{"fields are params, and sizes are bound afresh", "1=u8[3] 2=u8[4]",
			`const t = [1, 0] def back(k) = k - 1 rule { param by = i input x = "{i:int}": [n] output "{i}" = x |> roll(0, by) |> pull(i: 2 -> back(n) - t[i]) }`,
			"1=u8[2]:0001 2=u8[2]:0304"},
		{"a rule without inputs", "a=u8[]",
			`param unused rule { output "positions" = arange(u8[3]) }`, "a=u8[]:00 positions=u8[3]:000102"},
		{"no word is reserved", "a=u8[2]",
			`param keep = 1 param drop = keep + config("x", 0) rule { input rule = "{input}" output "{input}" = rule |> roll(0, drop) }`, "a=u8[2]:0100"},
	} {
		t.Run(c.about, func(t *testing.T) {
			f := newFixture(t, modelOf(t, c.source))
			got, err := f.convert(c.recipe)
			require.NoError(t, err)
			assert.Equal(t, c.want, show(got))
			assert.Empty(t, f.warnings)
		})
	}
}

func TestMistakesNameTheTensorAndTheLine(t *testing.T) {
	const source = "0.e.0=u8[2] 0.e.1=u8[2] 0.e.2=u8[2] 1.e.0=u8[2] 1.e.1=u8[2] 0.gate=u8[3] 0.up=f16[3] 1.gate=u8[2,2]"
	for text, message := range map[string]string{
		`drop "0.gaet"`:                       `2:6: "0.gaet" matches no tensor of .* 0\.gate`,
		`drop "{i:int}.gate" if i > 5`:        `2:1: .*turns down all 2`,
		`rename "{i}.gate" -> "gate"`:         `2:1: two tensors would have the name gate: .*0\.gate.*1\.gate`,
		`rename "0.gate" -> "0.up"`:           `two tensors would have the name 0\.up`,
		`rename "{i:int}.gate" -> "{i - 1}"`:  `i - 1 is -1(?s:.*)0\.gate`,
		`rename "{i:int}.gate" -> "{i / 2}"`:  `remainder(?s:.*)1\.gate`,
		`param n drop "{i:int}.up" if i == n`: `2:1: the param n has no value`,
		`param n = 3 assume n < 2 keep "{x}"`: `2:13: .*does not hold, with n = 3`,

		`rule { input x = "{i}.e.{#e}" output "{i}" = x }`:                         `2:18: there is no tensor 1\.e\.2 to go with 1\.e\.0`,
		`rule { input x = "0.e.{#e:4}" output "y" = x }`:                           `there is no tensor 0\.e\.3`,
		`rule { input x = "0.e.{#e:2}" output "y" = x }`:                           `0\.e\.2 is one too many`,
		`rule { input x = "{#i}.gate" output "y" = x }`:                            `one type and shape, but .*u8\[3\].*u8\[2, 2\]`,
		`rule { input x = "0.e.{=e}" output "y" = x }`:                             `same bits, but 0\.e\.1 differs from 0\.e\.0`,
		`rule { input g = "{i}.gate" input u = "{i}.up" output "{i}" = g }`:        `2:39: there is no tensor 1\.up to go with 1\.gate`,
		`rule { input g = "{i}.gate" input u = "{i}.upp" or skip output "y" = g }`: `turns down all 2`,
		`rule { input x = "{i}.gate": [n] output "{i}" = x }`:                      `2:8: (?s:.*)u8\[2, 2\], from .*1\.gate`,
		`rule { input x = "0.up": u8 output "y" = x }`:                             `declared u8(?s:.*)0\.up`,
		`rule { input x = "0.up" output "{#a}.{#b}" = x }`:                         `splits 2 axes`,
		`rule { input x = "0.up" output "{#a:2}" = x }`:                            `wants 2 on axis 0`,
		`rule { input x = "0.up" output "{#a}" = x |> broadcast(1 << 40, 3) }`:     `more tensors than the limit`,
		`rename "0.up" -> "u" rule { input x = "u": [2] output "y" = x }`:          `from u \(0\.up in the source\)`,
		`rule { input x = "0.gate" assert x == x |> flip(0) output "y" = x }`:      `2:\d+: (?s:.*)0\.gate`,

		`renam "a" -> "b"`:                        `2:1: .*did you mean rename`,
		`rename a -> b`:                           `2:8: expected a name in quotes`,
		`rename "{a" -> "b"`:                      `2:9: .*never closed`,
		`rename "{}" -> "b"`:                      `a field needs a name`,
		`rename "{layer}" -> "{lyaer}"`:           `did you mean layer`,
		`rename "{i}" -> "{i + 1}"`:               `write \{i:int\}`,
		`rename "{i + 1}" -> "a"`:                 `only a new name`,
		`rename "{i:int}" -> "a{i + j}"`:          `2:28: j is not defined`,
		`drop "{#e}"`:                             `only in a rule`,
		`drop "{p}" if rank(x) == 2`:              `not an input`,
		`input x output y = x`:                    `--each`,
		`param a = config("x", a) keep "{x}"`:     `a is not defined`,
		`param a = 1`:                             `does nothing`,
		`rule { input x = "{p}" }`:                `no output`,
		`rule { input x = "{p}" output "{p}" = x`: `expected "}"`,

		`rule { input x = "{p}" output "{=r}" = x }`:                           `number of copies`,
		`rule { input x = "{#e}" output "{e}" = x }`:                           `write \{#e\}`,
		`rule { input x = "{p:a|b}" input y = "{p:c}" output "y" = x }`:        `the field p is both`,
		`rule { input x = "{p}" output "{p}" = x |> roll(0, config("hidd")) }`: `name it first`,
	} {
		t.Run(text, func(t *testing.T) {
			_, err := newFixture(t, modelOf(t, source)).convert("\n" + text)
			assert.Regexp(t, message, err)
		})
	}
}

func TestAClaimOnTheDataIsSettledEvenIfTheOutputIsACopy(t *testing.T) {
	const text = `rule { input x = "{p}" assert x |> cast(f32) |> map(v -> sqrt(v * v)) == x |> cast(f32) output "new.{p}" = x }`
	got, err := newFixture(t, modelOf(t, "a=u8[3]")).convert(text)
	require.NoError(t, err)
	assert.Equal(t, "new.a=u8[3]:000102", show(got))

	const unique = `rule { input x = "x": [n] input t = "t": [n] let y = x |> reindex(i: n -> t[i]) output "x" = x }`
	m := modelOf(t, "x=u8[2] t=u8[2]")
	clear(m["t"].Bytes())
	_, err = newFixture(t, m).convert(unique)
	assert.ErrorContains(t, err, "model.safetensors:t")
}

func TestAnAlternativeThatNeverMatchesGetsAWarning(t *testing.T) {
	f := newFixture(t, modelOf(t, "q=u8[] k=u8[]"))
	_, err := f.convert(`optional keep "{p:q|v}" keep "{p:q|kk}"`)
	require.NoError(t, err)
	assert.Equal(t, []string{`r.tl:1: the alternative "kk" of {p} matches no tensor`}, f.warnings)
}

func TestStrictFindsWhatNoClauseMatches(t *testing.T) {
	f := newFixture(t, modelOf(t, "weight=u8[] norm=u8[] bias=u8[] old=u8[]"))
	r := parse(t, `rename "weight" -> "w" keep "norm" drop "old"`)
	_, err := recipe.Preview(t.Context(), r, f.source, "", recipe.Options{Strict: true})
	assert.Regexp(t, "none matches bias$", err)
}

func TestAListingNamesOnlyWhatATensorComesFrom(t *testing.T) {
	f := newFixture(t, modelOf(t, "e0=u8[2] e1=u8[2] e2=u8[2] n0=u8[1] n1=u8[1]! empty=u8[0]"))
	listing, err := recipe.Preview(t.Context(), parse(t, `
		rule { input x = "e{#e}" output "f{#e}" = x |> flip() }
		drop "f1"
		rule { input n = "n{=r}" input none = "empty" output "n" = concat(0, n, none) }`), f.source, "", recipe.Options{})
	require.NoError(t, err)
	assert.ElementsMatch(t, []recipe.Entry{
		{Name: "f0", Type: "u8", Shape: []int{2}, Sources: []string{"e2"}},
		{Name: "f2", Type: "u8", Shape: []int{2}, Sources: []string{"e0"}},
		{Name: "n", Type: "u8", Shape: []int{1}, Sources: []string{"n0", "empty", "n1"}},
	}, listing.Tensors)
	assert.Equal(t, []string{"e1"}, listing.Dropped)
}

// Each rule takes and leaves the tensors w0 to w2 of shape [4, 4], and they use the same names for different things.
var shuffles = []string{
	`rule { input x = "w{i:int}": [n, m] output "w{i}" = x |> roll(0, i + 1) |> permute() }`,
	`rule { input x = "w{#e}": [n, m, i] output "w{#e}" = x |> pull(j: n, k: m, x: i -> (j + k) % n, k, (x + j) % i) }`,
	`rule { input n = "w0" input x = "w1" output "w1" = concat(0, x, n) |> slice(2:6) output "w0" = zip(n: n, m: x -> n + 3*m) }`,
	`rule { const t = [2, 0, 3, 1] input x = "w2": [2*n, m] output "w2" = x |> rearrange("(n x) m -> (x n) m", n=n) |> take(1, t) }`,
	`rule { def f(n) = 3 - n input x = "w{i:int}" output "w{2 - i}" = x |> pull(n: 4, m: 4 -> f(m), n) }`,
	`rule { input x = "w{#e}" output "all" = x |> flip(0, 2) } rule { input x = "all" output "w{#e}" = x |> roll(0, 1) }`,
	`rule { input x = "w1" output "p{#a}.{#b}" = x |> reshape(2, 2, 4) } rule { input x = "p{#b}.{#a}" output "w1" = x |> permute(1, 0, 2) |> reshape(4, 4) }`,
	`rename "w{i:int}" -> "w{(i + 1) % 3}"`,
}

func TestFusedRulesGiveWhatOneAfterAnotherGives(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 25 {
		source := modelOf(t, "w0=u8[4,4] w1=u8[4,4] w2=u8[4,4]")
		var clauses []string
		var want model
		stepwise := newFixture(t, source)
		for range 3 {
			clause := shuffles[random.IntN(len(shuffles))]
			clauses = append(clauses, clause)
			var err error
			want, err = stepwise.convert(clause)
			require.NoError(t, err, clause)
		}
		got, err := newFixture(t, source).convert(strings.Join(clauses, "\n"))
		require.NoError(t, err, clauses)
		require.Equal(t, show(want), show(got), clauses)
	}
}

func TestPiecesOfATallStackReadOnlyTheMembersTheyNeed(t *testing.T) {
	const members = 12
	var words []string
	for n := range members {
		words = append(words, fmt.Sprintf("%d.%d=u16[3]", n/4, n%4))
	}
	for _, steps := range []string{
		"flip()", "roll(0, 5)", "pad(0, 1, 1) |> window(0, 2) |> slice(1:)", "permute() |> reshape(12, 3)",
		"take(0, t)", "bitcast(u8) |> flatten() |> roll(0, 1) |> reshape(12, 6)", "bitcast(uint4) |> flip() |> bitcast(u16)",
	} {
		source := modelOf(t, strings.Join(words, " "))
		rule := `const t = [7, 7, 0, 11] rule { input x = "{#a}.{#b}" output "%s" = x |> reshape(12, 3) |> ` + steps + ` }`
		unsplit := newFixture(t, source)
		_, err := unsplit.convert(fmt.Sprintf(rule, "all"))
		require.NoError(t, err)
		want, err := unsplit.convert(`rule { input x = "all" output "{#k}" = x }`)
		require.NoError(t, err)
		got, err := newFixture(t, source).convert(fmt.Sprintf(rule, "{#k}"))
		require.NoError(t, err)
		assert.Equal(t, show(want), show(got), steps)
	}
}

func TestRulesThatDoubleTheirWorkAreRefused(t *testing.T) {
	_, err := newFixture(t, modelOf(t, "a=u8[2]")).convert(strings.Repeat(`rule { input x = "a" output "a" = concat(0, x, x) |> slice(1:3) }`, 40))
	assert.ErrorContains(t, err, "limit")
}

func TestConfig(t *testing.T) {
	const config = "\ufeff" + `{"dim": 8.0, "none": null, "text": {"heads": 2}, "sizes": [3, 4], "limit": [0.0, Infinity], "act": "NaN <", "eps": 1e-05}` + "\r\n"
	for expression, want := range map[string]string{
		`config("dim") / config("text.heads")`:    "^4=",
		`config("sizes.1")`:                       "^4=",
		`config("none", config("absent", 2) + 3)`: "^5=",
		`config("dim", config("absent") // 0)`:    "^8=",
		`config("heads")`:                         `config.json has no "heads"; did you mean text.heads`,
		`config("act")`:                           "no integer",
		`config("eps")`:                           "no integer",
	} {
		f := newFixture(t, modelOf(t, "a=u8[]"))
		f.write("config.json", config)
		got, err := f.convert("param n = " + expression + ` rename "a" -> "{n}"`)
		assert.Regexp(t, want, show(got)+fmt.Sprint(err), expression)
	}

	// A default that is set is not evaluated, and edits change only the copy.
	f := newFixture(t, modelOf(t, "a=u8[]"))
	f.write("config.json", config)
	r, err := parse(t, `param n = config("absent")
		set config("dim") = config("dim") * n  set config("sizes.0") = 1  set config("new.kind") = "x"  drop config("text.heads")`).Set("n", 2)
	require.NoError(t, err)
	require.NoError(t, recipe.Convert(t.Context(), r, f.folder, f.path("out")+"/", f.options()))
	edited, err := os.ReadFile(f.path("out/config.json"))
	require.NoError(t, err)
	assert.Equal(t, `{"act":"NaN<","dim":16,"eps":1e-05,"limit":[0.0,Infinity],"new":{"kind":"x"},"none":null,"sizes":[1,4],"text":{}}`,
		strings.Join(strings.Fields(string(edited)), ""))
}

func TestAConfigThatMayBeStaleGetsAWarning(t *testing.T) {
	for text, warning := range map[string]string{
		`drop "l.1.{p}"`: "1 of 2 layers are gone",
		`drop "l.1.{p}" set config("layers") = 1`:                    "^$",
		`rename "l.{p}" -> "layer.{p}"`:                              "^$",
		`rule { input x = "l.0.w" output "l.0.w" = x |> cast(f32) }`: "l.0.w goes from u8 to f32",
	} {
		f := newFixture(t, modelOf(t, "l.0.w=u8[] l.1.w=u8[]"))
		f.write("config.json", `{"layers": 2}`)
		require.NoError(t, recipe.Convert(t.Context(), parse(t, text), f.folder, f.path("out")+"/", f.options()))
		assert.Regexp(t, warning, strings.Join(f.warnings, "\n"), text)
	}
}

func TestCompileProvesRulesForAllSizes(t *testing.T) {
	for text, want := range map[string]tlc.Verdict{
		`rule { input x = "{p}": [n] output "{p}" = x |> pull(i: n -> i + 1) }`:                              tlc.Refuted,
		`rule if n > 3 { input x = "{p}": [n] output "{p}" = x |> pull(i: 4 -> i) }`:                         tlc.Proved,
		`rule if x is float { input x = "{p}": [n] output "{p}" = x |> pull(i: 4 -> i) }`:                    tlc.Refuted,
		`rule { input x = "{i:int}": [i + 1] output "{i}" = x |> pull(k: 1 -> i) }`:                          tlc.Proved,
		`rule { input x = "{i:int}": [i + 1] output "{i}" = x |> pull(k: 1 -> i - 1) }`:                      tlc.Refuted, // only at i = 0
		`param a = config("a") param b = a + 1 rule { input x = "w": [b] output "w" = x |> pull(-> a) }`:     tlc.Proved,
		`param a assume a > 1 rule { input x = "w": [a] output "w" = x |> pull(-> 1) }`:                      tlc.Proved,
		`param a = 1 rule if a > 1 { input x = "w": [a] output "w" = x |> pull(-> 1) }`:                      tlc.Proved,
		`rule { input x = "w" output "w" = x |> flip() } rule { assert all(i: 3 -> i < 2) }`:                 tlc.Refuted,
		`rule { input x = "{#e}": [e, n] assert x |> permute() |> permute() == x output "y" = x |> flip() }`: tlc.Proved,
	} {
		report, err := parse(t, text).Compile(t.Context(), "")
		require.NoError(t, err, text)
		assert.Equal(t, want, report.Status, "%s\n%v", text, report)
	}
}
