package tlc_test

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tlc/tlc"
	"github.com/tlc/tlc/internal/testkit/randexpr"
	"github.com/tlc/tlc/internal/testkit/randprog"
	"github.com/tlc/tlc/ir"
	"github.com/tlc/tlc/tensor"
)

func ExampleProgram_Invert() {
	program, _ := tlc.Parse("heads.tl", `
		input x: [tokens, 8*depth]
		output heads = x |> roll(0, 1) |> rearrange("t (h d) -> h t d", h=8)`)
	inverse, report, _ := program.Invert()
	fmt.Print(report.Status, "\n", inverse)
	// Output:
	// proved
	// input heads: [8, tokens, depth]
	// output x = heads |> rearrange("h t d -> t (h d)") |> roll(0, -1)
}

// numbered is distinctInputs as tensors.
func numbered(t *testing.T, report *tlc.Report, sizes map[string]int64) (inputs []*tensor.Tensor) {
	for _, input := range distinctInputs(t, report, sizes) {
		x, err := tensor.FromBytes(specOf(input), input.Data)
		require.NoError(t, err)
		inputs = append(inputs, x)
	}
	return inputs
}

// permutes runs a program, and reports whether its outputs have the elements of its inputs.
func permutes(t *testing.T, program *tlc.Program, inputs []*tensor.Tensor) bool {
	outputs, err := program.Run(t.Context(), inputs...)
	require.NoError(t, err, program)
	elements := func(tensors []*tensor.Tensor) (all []int32) {
		for _, x := range tensors {
			all = append(all, int32s(t, x)...)
		}
		slices.Sort(all)
		return all
	}
	return slices.Equal(elements(inputs), elements(outputs))
}

// requireRoundTrip runs a program and then the printed text of its inverse, with the sizes that it asks for.
func requireRoundTrip(t *testing.T, program, inverse *tlc.Program, report *tlc.Report, sizes map[string]int64) {
	back := parse(t, inverse.String())
	for _, param := range regexp.MustCompile(`(?m)^param (\S+)$`).FindAllStringSubmatch(inverse.String(), -1) {
		var err error
		back, err = back.Set(param[1], sizes[param[1]])
		require.NoError(t, err)
	}
	inputs := numbered(t, report, sizes)
	outputs, err := program.Run(t.Context(), inputs...)
	require.NoError(t, err, program)
	again, err := back.Run(t.Context(), outputs...)
	require.NoError(t, err, "%v\n%v", program, inverse)
	for i, input := range inputs {
		require.Equal(t, input.String(), again[i].String(), "%v\n%v", program, inverse)
		require.Equal(t, int32s(t, input), int32s(t, again[i]), "%v\n%v", program, inverse)
	}
}

// checkInverse tests the verdict of Invert by running the program, and returns the inverse and the report.
func checkInverse(t *testing.T, program *tlc.Program, specs ...*tensor.Spec) (*tlc.Program, *tlc.Report) {
	inverse, report, err := program.Invert(specs...)
	require.NoError(t, err, program)
	require.Equal(t, report.Status == tlc.Proved, inverse != nil)
	if report.Status == tlc.Proved {
		requireRoundTrip(t, program, inverse, report, report.Example)
	} else if report.Status == tlc.Refuted && len(report.Claims) > 0 && report.Claims[len(report.Claims)-1].What == "the program is a bijection" {
		require.False(t, permutes(t, program, numbered(t, report, report.Counterexample.Sizes)), "%v\n%v", program, report)
	}
	return inverse, report
}

func TestInversesAreWrittenStepByStep(t *testing.T) {
	for text, want := range map[string]string{
		"input x: [a, b, c] output y = x |> permute(2, 0, 1) |> flip(1)": "input y: [c, a, b]; output x = y |> flip(1) |> permute(1, 2, 0)",
		"input x: [m, n] output y = x |> flatten() |> roll(0, -n)":       "param n; input y: [m*n]; output x = y |> roll(0, n) |> reshape(m, n)",
		"input x: [n, 1] output y = x |> slice(::-1, 0)":                 "input y: [n]; output x = y |> reshape(n, 1) |> flip(0)",
		`input x: [h, w] output y = x |> rearrange("(h p) w -> w h p", p=4)`: "input y: [w, h / 4, 4]; " +
			`output x = y |> rearrange("w h p -> (h p) w")`,
		`input x: [a, 2, 3] output y = x |> rearrange("a ... -> (...) a")`: "input y: [6, a]; output x = y |> reshape(2, 3, a) |> permute(2, 0, 1)",
		"input x: [n] output a = x |> slice(n // 2:) output b = x |> slice(:n // 2)": "input a: [a_0]; input b: [b_0]; " +
			"output x = concat(0, b, a)",
		"input x: [2*n] output even = x |> slice(::2) output odd = x |> slice(1::2)": "input even: [n]; input odd: [n]; " +
			"output x = stack(1, even, odd) |> flatten()",
		"input x: [n, 2] output re = x |> slice(:, 0) output im = x |> slice(:, 1)": "input re: [n]; input im: [n]; output x = stack(1, re, im)",
		"input a: [n] input b: [n] output y = stack(1, a, b)":                       "input y: [n, 2]; output a = y |> slice(:, 0); output b = y |> slice(:, 1)",
		"input a: [3, n] input b: [m, n] output y = concat(0, a, b) |> permute()": "input y: [n, m + 3]; let joined = y |> permute(1, 0); " +
			"output a = joined |> slice(:3); output b = joined |> slice(3:)",
		`input x: [n] output y = x |> pad(0, 2, 0, mode="wrap") |> slice(:n) |> flip()`: "input y: [n]; " +
			"output x = y |> flip(0) |> pull(i: n -> (i + 2) % n)",
		"const t = [2, 0, 1] input x: [i, 3] output y = x |> take(1, t)": "const table = [1, 2, 0]; input y: [i, 3]; " +
			"output x = y |> pull(i2: i, j: 3 -> i2, table[j])",
	} {
		inverse, report := checkInverse(t, parse(t, text))
		require.NotNil(t, inverse, report)
		require.Equal(t, want, strings.ReplaceAll(strings.TrimSpace(inverse.String()), "\n", "; "))
	}
}

func TestInversesKeepAssumptionsAndUndoTypes(t *testing.T) {
	for text, want := range map[string]string{
		"size k, unused input x: [n] assume n % k == 0 and n <= 64 assume unused > 2 output y = x |> roll(0, k)": "param k; input y: [n]; " +
			"assume n % k == 0; assume n <= 64; output x = y |> roll(0, -k)",
		"input x: bf16[m, n] output y = x |> cast(f32) |> permute() |> cast(f64)": "input y: f64[n, m]; " +
			"output x = y |> cast(f32) |> permute(1, 0) |> cast(bf16)",
		"input x: i32[n] output y = x |> cast(u32)": "input y: u32[n]; output x = y |> cast(i32)",
		"input a: i8[n] input b: f32[m] output y = concat(0, a |> cast(f32), b)": "param n; input y: f32[n + m]; " +
			"output a = y |> slice(:n) |> cast(i8); output b = y |> slice(n:)",
		"input x: float8_e4m3fn[n] output y = x |> cast(f16, saturate=1)": "input y: f16[n]; output x = y |> cast(float8_e4m3fn)",
		"input x: u8[n] output y = x |> bitcast(uint4) |> cast(u8)":       "input y: u8[2*n]; output x = y |> cast(uint4) |> bitcast(u8)",
		"input x: c128[n] output y = x |> bitcast(u16) |> flip()":         "input y: u16[8*n]; output x = y |> flip(0) |> bitcast(c128)",
		"input x: [n] output y = x |> take(0, arange(i64[n]) |> flip())":  "input y: [n]; output x = y |> pull(i: n -> n - 1 - i)",
	} {
		inverse, report, err := parse(t, text).Invert()
		require.NoError(t, err)
		if assert.NotNil(t, inverse, "%s\n%v", text, report) {
			assert.Equal(t, want, strings.ReplaceAll(strings.TrimSpace(inverse.String()), "\n", "; "))
		}
	}
}

func TestInvertRepackedNibbles(t *testing.T) {
	program := parse(t, `input awq: i32[8*k, n]
		output gptq = awq |> bitcast(uint4)
		|> rearrange("(k r) (n two four) -> k (n four two) r", r=8, two=2, four=4)
		|> bitcast(i32) |> reshape(k, 8*n)`)
	inverse, report := checkInverse(t, program)
	require.NotNil(t, inverse, report)
	requireRoundTrip(t, program, inverse, report, map[string]int64{"k": 3, "n": 5})
}

func TestNoCastThatLosesAnythingIsInverted(t *testing.T) {
	for _, from := range ir.Scalars() {
		for _, to := range ir.Scalars() {
			inverse, _, err := parse(t, fmt.Sprintf("input x: %v[2] output y = x |> cast(%v)", from, to)).Invert()
			require.NoError(t, err)
			changesSign := from.IsInteger() && to.IsInteger() && from.Bits() == to.Bits()
			assert.Equal(t, to.Holds(from) || changesSign, inverse != nil, "%v to %v", from, to)
			if from.Bits() == 8 && from != ir.Bool {
				checkSaturatingInverse(t, from, to)
			}
		}
	}
	for _, steps := range []string{
		"bitcast(bf16) |> cast(f32)", // It would lose the bits of a NaN.
		"bitcast(bool) |> cast(u8)",
		"cast(f32) |> cast(f16) |> cast(f64)",
		"cast(f32) |> map(v -> floor(v / 2))",
		"cast(u8, saturate=1)",
		"cast(i16, saturate=1)",
		"bitcast(u8) |> pull(i: 2*n -> i // 2)",
	} {
		inverse, _, err := parse(t, "input x: u16[n] output y = x |> "+steps).Invert()
		require.NoError(t, err)
		assert.Nil(t, inverse, steps)
	}
}

// checkSaturatingInverse runs the inverse of a saturating cast, if there is one, on every byte.
func checkSaturatingInverse(t *testing.T, from, to ir.Scalar) {
	program := parse(t, fmt.Sprintf("input x: %v[256] output y = x |> cast(%v, saturate=1)", from, to))
	inverse, _, err := program.Invert()
	if err != nil || inverse == nil {
		return
	}
	all := make([]byte, 256)
	for k := range all {
		all[k] = byte(k)
	}
	x, err := tensor.FromBytes(tensor.Spec{Type: from.Type(), Shape: []int{256}}, all)
	require.NoError(t, err)
	y, err := program.Run(t.Context(), x)
	require.NoError(t, err)
	again, err := inverse.Run(t.Context(), y...)
	require.NoError(t, err)
	value := func(element byte) string {
		return ir.ElementString(ir.F64, ir.ApplyScalar(ir.Cast, from, ir.F64, int64(element)))
	}
	for k, element := range again[0].Bytes() {
		assert.Equal(t, value(all[k]), value(element), "%v to %v", from, to)
	}
}

func TestProgramsThatOnlyTheirFusedMapInverts(t *testing.T) {
	for _, text := range []string{
		"input x: [2*m, 2*n] output y = stack(0, x |> slice(::2, ::2), x |> slice(1::2, ::2), x |> slice(::2, 1::2), x |> slice(1::2, 1::2))",
		"input x: [n] output even = x |> slice(::2) output odd = x |> slice(1::2)",
		"input x: [n + 1] output head = x |> slice(0) output tail = x |> flip() |> slice(:-1)",
		"input a: [n] input b: [n] output y = concat(0, a, b, a) |> slice(n:)",
		"input x: [m, n] output y = concat(1, x, x) |> slice(:, 1:n + 1)",
		"input x: [0, 3] output y = x |> pull(i: 0 -> 0, 0)",
	} {
		inverse, report := checkInverse(t, parse(t, text))
		require.NotNil(t, inverse, report)
	}
}

func TestInvertSaysWhyThereIsNoInverse(t *testing.T) {
	for text, want := range map[string]string{
		"input x: [n] output y = x |> broadcast(2, n)":                             "with n = 1: y[0, 0] and y[1, 0] both read x[0]",
		"input x: [n] output a = x output b = x":                                   "with n = 1: a[0] and b[0] both read x[0]",
		"input x: [2] input unused: [1] output y = x":                              "nothing reads unused[0]",
		"input x: [1 << 40] output y = x |> slice(:-1)":                            "nothing reads x[1099511627775]",
		"input x: [1 << 40] output y = x |> slice(1:) |> pad(0, 0, 1)":             "y[1099511627775] is filled with a value, and reads no input",
		"input x: [1 << 40] output y = x |> pull(i: 1 << 40 -> i - (i == 777777))": "y[777776] and y[777777] both read x[777776]",
		"input x: f32[3] output y = x |> cast(bf16)":                               "y[0] is computed, and is no copy of an input's element",
		"input x: f16[3] output y = x |> cast(f32) |> slice(1:)":                   "nothing reads x[0]",
		"input x: f32[3] output y = x |> bitcast(u8) |> slice(1:)":                 "it makes 88 bits from 96",
		"input x: f32[3] output y = x |> map(v -> -v)":                             "y[0] is computed, and is no copy of an input's element",
	} {
		inverse, report, err := parse(t, text).Invert()
		require.NoError(t, err)
		require.Nil(t, inverse)
		require.Equal(t, tlc.Refuted, report.Status, text)
		require.Equal(t, want, report.Counterexample.String())
	}
}

func TestInvertTheExamples(t *testing.T) {
	for _, name := range []string{"bit-reversal", "merge-heads", "patches", "pixel-shuffle", "rope", "split-qkv", "windows"} {
		program, err := tlc.ParseFile(filepath.Join("examples", name+".tl"))
		require.NoError(t, err)
		if set, err := program.Set("head_size", 6); err == nil {
			program = set
		}
		inverse, report := checkInverse(t, program)
		require.NotNil(t, inverse, report)
		sizes := map[string]int64{}
		for k, size := range report.Sizes {
			sizes[size] = int64(k + 3)
		}
		requireRoundTrip(t, program, inverse, report, sizes)
	}
}

func TestInvertRandomPrograms(t *testing.T) {
	bijective := []ir.Verb{ir.CallPermute, ir.CallReshape, ir.CallFlatten, ir.CallFlip, ir.CallRoll, ir.CallRearrange, ir.CallReindex}
	for name, options := range map[string]randprog.Options{
		"bijective":       {Verbs: bijective, OneOutput: true, Steps: 7},
		"bijective, open": {Verbs: bijective, OneOutput: true, Open: true, NoEmpty: true},
		"any":             {Steps: 3, Elements: 24},
	} {
		t.Run(name, func(t *testing.T) {
			options.MovementOnly, options.NoInputIndex, options.Types = true, true, []ir.Type{tensor.I32}
			trials, undecided := randexpr.Trials(60), 0
			for seed := range uint64(trials) {
				p := randprog.New(seed, options)
				var specs []*tensor.Spec
				if !options.Open {
					specs = specsOf(p)
				}
				if _, report := checkInverse(t, parse(t, p.Text), specs...); report.Status == tlc.Undecided {
					undecided++
					t.Logf("%s%v", p.Text, report)
				}
			}
			require.LessOrEqual(t, undecided, trials/20)
		})
	}
}

// randomMap returns steps on an index i below n that are often a bijection, and often nearly one.
func randomMap(random *rand.Rand, n int) string {
	e := "i"
	for range 1 + random.IntN(3) {
		a, b := 1+random.IntN(n), random.IntN(n)
		e = strings.NewReplacer("E", "("+e+")", "N", fmt.Sprint(n), "A", fmt.Sprint(a), "B", fmt.Sprint(b), "K", fmt.Sprint(1+b%4)).Replace([]string{
			"(A*E + B) % N", "(E ^ B) % N", "(E ^ E >> K) % N", "(E ^ E << K) % N", "N - 1 - E", "(E % K * (N // K) + E // K) % N",
			"where(E == B, A - 1, where(E == A - 1, B, E))", "where(E < A, A - 1 - E, E)", "where(E % 2 == 0, E, (N - E) % N)",
			"(E + E // K) % N", "(E - E % 4 + t[E % 4]) % N", "(2*E*E + E) % N", "min(E + (E == B), N - 1)",
		}[random.IntN(13)])
	}
	return e
}

func TestReindexAgreesWithEnumeration(t *testing.T) {
	verdicts := map[tlc.Verdict]int{}
	for seed := range uint64(randexpr.Trials(150)) {
		random := rand.New(rand.NewPCG(seed, 11))
		n := []int{6, 8, 12, 15, 16, 32, 35, 64}[random.IntN(8)]
		text := fmt.Sprintf("const t = [2, 0, 3, 1]\ninput x: [%d]\noutput y = x |> reindex(i: %[1]d -> %s)", n, randomMap(random, n))
		report, want := compile(t, text), tlc.Refuted
		if pull := parse(t, strings.Replace(text, "reindex", "pull", 1)); permutes(t, pull, numbered(t, report, nil)) {
			var certificate bytes.Buffer
			require.NoError(t, report.WriteCertificate(&certificate), text)
			require.NoError(t, parse(t, text).Verify(&certificate), text)
			inverse, inverted := checkInverse(t, pull)
			require.NotNil(t, inverse, inverted)
			want = tlc.Proved
		}
		require.Equal(t, want, report.Status, text)
		verdicts[want]++
	}
	require.Greater(t, min(verdicts[tlc.Proved], verdicts[tlc.Refuted]), 30)
}
