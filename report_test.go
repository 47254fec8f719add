package tlc_test

import (
	"bytes"
	"context"
	"encoding/json"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tlc/tlc"
	"github.com/tlc/tlc/tensor"
)

func TestAReportIsReadBackFromItsJSON(t *testing.T) {
	for _, text := range []string{
		"input x: f32[4, 6] output y = x |> roll(1, 2)",
		"input x: [n] input t: [m] assume m < n output y = x |> take(0, t)",
		"input x: [n] output y = x |> pull(i: 4 -> i)",
		"input x: [] assert x == x |> flatten()",
		"input x: f32[] assert x == x |> map(v -> -v)",
		"input x: [n] input t: i32[1] assert x |> pull(i: n -> (i + t[0]) % n) == x",
		"def twice(i) = 2*i assert all(i: 0.. -> twice(i) < 1 << 100)",
		"size m, n assert all(i: m -> n < 1 << 64)",
		"input x: f32[n] assert x |> map(v -> v + v) == x |> map(v -> 2*v)",
	} {
		report := compile(t, text)
		written, err := json.Marshal(report)
		require.NoError(t, err)
		var read tlc.Report
		require.NoError(t, json.Unmarshal(written, &read), text)
		again, err := json.Marshal(read)
		require.NoError(t, err)

		assert.JSONEq(t, string(written), string(again))
		assert.Equal(t, report.Status, read.Status)
		assert.Equal(t, report.Summary(), read.Summary())
		if found := report.Counterexample; found != nil {
			assert.Equal(t, found.Index, read.Counterexample.Index, text)
			assert.Contains(t, read.String(), found.String())
		}
		assert.Error(t, read.WriteCertificate(new(bytes.Buffer)))
	}
	assert.Error(t, json.Unmarshal([]byte(`{"status":"likely"}`), new(tlc.Report)))
}

func TestEachClaimListsItsOwnConditions(t *testing.T) {
	report := compile(t, `input x: [m, n]
assume m > 1
let unread = x |> slice(99)
let pairs = x |> reshape(m, -1, 2)
assert pairs |> flatten() == x |> flatten()
assert x |> slice(:, 2) == x |> slice(:, 2:3) |> flatten()
assert all(i: m -> i < m)`)
	require.Equal(t, tlc.Proved, report.Status)
	assert.Equal(t, []string{"m > 1", "n % 2 == 0"}, report.Claims[0].Conditions)
	assert.Equal(t, []string{"m > 1", "n >= 3"}, report.Claims[1].Conditions)
	assert.Equal(t, []string{"m > 1"}, report.Claims[2].Conditions)
	assert.Equal(t, []string{"m > 1", "n % 2 == 0", "n >= 3"}, report.Conditions)
	assert.Contains(t, report.Requirements, "m >= 100")
}

// The shift cancels to m // 1, which was once taken for another size called m.
func TestTheStrongestBoundStays(t *testing.T) {
	report := compile(t, "input x: f32[m, n] output y = x |> slice(99) let a = x |> roll(0, (m*n) // ((3*n) % (2*n))) let b = x |> slice(1)")
	assert.Equal(t, []string{"m >= 100"}, report.Conditions)
}

func TestConditionsOnElementTypesAreListed(t *testing.T) {
	for text, want := range map[string][]string{
		"input x: [n] output y = x |> pad(0, 1, 1)":                                         {},
		"input x: [n] output y = x |> map(v -> v + v)":                                      {"x holds integers or floats"},
		"input x: [n] output y = x |> map(v -> v >> 1) |> map(v -> v + -40000)":             {"x holds i32 or i64"},
		"input x: [n] output y = x |> cast(f32)":                                            {"x holds numbers or bool"},
		"input x: [n] input z: [n] output y = zip(a: x, b: z -> a)":                         {"x and z have one type"},
		"input x: [n] input z: [n] output y = concat(0, x, z)":                              {"x and z have one type"},
		"input x: [n] input z: f16[n] assert x == x assert z == stack(0, x, z) |> slice(1)": {"x holds f16"},
		"input x: [n] input c: [n] output y = zip(u: x, k: c -> where(k, sqrt(u), u))":      {"x holds floats"},
	} {
		got := compile(t, text).Conditions
		assert.Equal(t, want, got[:min(len(got), max(len(want), 1))], text)
	}
}

func TestACounterexampleThatNeedsDataGivesIt(t *testing.T) {
	program := parse(t, "input x: i32[n] input t: i32[n] output a = x |> take(0, t) output b = x |> take(0, t) |> flip() assert a == b")
	for _, specs := range [][]*tensor.Spec{nil, {{Shape: []int{100_000}}}} {
		report, err := program.Compile(specs...)
		require.NoError(t, err)
		require.Equal(t, tlc.Refuted, report.Status)
		found := report.Counterexample
		n := int64(100_000)
		if specs == nil {
			n = found.Sizes["n"]
		}

		table := make([]int64, n)
		copy(table, found.Data["t"])
		for _, i := range table {
			require.True(t, 0 <= i && i < n)
		}
		assert.NotEqual(t, table[found.Index[0]], table[n-1-found.Index[0]])
	}
}

func TestACounterexampleIsTheSmallestAndSaysWhatToAssume(t *testing.T) {
	for text, want := range map[string][2]string{
		"input x: [n] output y = x |> pull(i: n -> i % (n - 1))":                    {"with n = 1:", "n >= 2"},
		"input x: [n] output y = x |> pull(i: n -> i + i // 100000)":                {"with n = 100001:", "n <= 100000"},
		"input x: [m, n] output y = x |> pull(i: m -> i, i)":                        {"with m = 2, n = 1:", "m <= n"},
		"input x: [n] output y = x |> pull(i: n -> i ^ 1)":                          {"with n = 1:", "n % 2 == 0"},
		"input x: [n] output y = x |> pull(i: n -> i + 1)":                          {"with n = 1:", ""},
		"size n assert all(i: n -> i < 1000)":                                       {"with n = 1001: at i = 1000,", ""},
		"size n assert all(i: int -> n < 1 << 64)":                                  {"with n = 18446744073709551616: at i = 0,", ""},
		"assert all(i: int, j: int -> i > -5000 or j < 7)":                          {"at i = -5000, j = 7,", ""},
		"def h(i) = i // 2 assert all(i: 1.. -> h(i) >= 0 and 2*h(i + 6) == i + 6)": {"at i = 1, 2*h(i + 6) == i + 6 is false; h(1) is 0, h(7) is 3,", ""},
	} {
		found := compile(t, text).Counterexample
		require.NotNil(t, found, text)
		assert.Contains(t, found.String(), want[0], text)
		assert.Equal(t, want[1], found.Assume, text)
	}
}

func TestEquivKeepsTheNamesOfTwoProgramsApart(t *testing.T) {
	const identity = "input x: [n] output y = x"
	for _, c := range []struct {
		a, b, assume string
		want         tlc.Verdict
	}{
		{identity, "size n input x: [m] output y = x |> roll(0, n)", "1", tlc.Refuted},
		{"size m input x: [n] output y = x |> roll(0, m - n)", "size n input x: [m] output y = x |> roll(0, n - m)", "1", tlc.Refuted},
		{"size s input x: [n] output y = x |> roll(0, s)", "size s input x: [m] output y = x |> roll(0, s + m)", "1", tlc.Proved},
		{"input x: [h*w] output y = x |> reshape(h, w)", "input x: [h*w] output y = x |> reshape(-1, w)", "1", tlc.Proved},
		{"input x: [n, m] assume m % 2 == 0 output y = x", "input x: [m, n] output y = x", "n % 2 == 0", tlc.Refuted},
		{"input x: [n, m] assume n % 2 == 0 output y = x", "input x: [m, n] output y = x", "n % 2 == 0", tlc.Proved},
		{"input x: [n + 1] output y = x", "input x: [m] output y = x |> pull(i: max(m, 2) -> i % m)", "1", tlc.Refuted},
		{"input x: [n + 1] output y = x |> pull(i: 1 -> 1)", "input x: [m] output y = x |> pull(i: 1 -> 1)", "1", tlc.Refuted},
		{"input x: [n + 1] output y = x", identity, "1", tlc.Proved},
	} {
		a, err := parse(t, c.a).Assume(c.assume)
		require.NoError(t, err)
		report, err := tlc.Equiv(a, parse(t, c.b))
		require.NoError(t, err, c)
		assert.Equal(t, c.want, report.Status, "%v\n%v", c, report)
	}

	_, err := tlc.Equiv(parse(t, "input x: [h] output y = x"), parse(t, "input x: [h*w] output y = x |> reshape(h, w) |> permute() |> flatten()"))
	assert.ErrorContains(t, err, "does not determine h and w")
}

func TestACertificateHidesNoFaultOfData(t *testing.T) {
	program := parse(t, "input x: f32[n] input t: u8[1] output y = x |> pull(i: n -> t[0] + n)")
	err := program.Verify(strings.NewReader(currentHead + `"example":{"n":2},"claims":[{"proofs":[null]}],"maps":[{}]}`))
	assert.ErrorIs(t, err, tlc.ErrRejected)
	assert.ErrorContains(t, err, "no data keeps every index in range")
}

func TestARunNeedsEverySize(t *testing.T) {
	program := parse(t, "size shift input x: [n] assume shift < n output y = x |> roll(0, shift)")
	_, err := program.Run(t.Context(), counting(t, 3))
	require.ErrorContains(t, err, "--set shift=N")
	for shift, want := range map[int64]string{1: "", 3: "the assumption shift < n does not hold with shift = 3, n = 3"} {
		fixed, err := program.Set("shift", shift)
		require.NoError(t, err)
		_, err = fixed.Run(t.Context(), counting(t, 3))
		if want == "" {
			require.NoError(t, err)
		} else {
			require.ErrorContains(t, err, want)
		}
	}
}

func TestProvingEndsWithItsContext(t *testing.T) {
	hard := "input x: [n] output y = x " + strings.Repeat("assert all(a: 1.., b: 1.., c: 1.. -> a*a*a + b*b*b != c*c*c) ", 1000)
	program := parse(t, hard)
	for name, prove := range map[string]func(context.Context) error{
		"compile": func(ctx context.Context) error {
			_, err := program.CompileContext(ctx)
			return err
		},
		"bind": func(ctx context.Context) error {
			_, err := program.BindContext(ctx, tensor.Spec{Type: tensor.U8, Shape: []int{4}})
			return err
		},
	} {
		ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
		assert.ErrorIs(t, prove(ctx), context.DeadlineExceeded, name)
		cancel()
	}
}
