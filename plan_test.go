package tlc_test

import (
	"context"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tlc/tlc"
	"github.com/tlc/tlc/tensor"
)

func counting(t testing.TB, shape ...int) *tensor.Tensor {
	values := make([]int32, tensor.Spec{Shape: shape}.Len())
	for i := range values {
		values[i] = int32(i)
	}
	x, err := tensor.FromSlice(values, shape...)
	require.NoError(t, err)
	return x
}

func bindSteps(t testing.TB, steps string, spec tensor.Spec) *tlc.Plan {
	program, err := tlc.ParseSteps(steps)
	require.NoError(t, err)
	plan, err := program.Bind(spec)
	require.NoError(t, err)
	return plan
}

func int32s(t testing.TB, x *tensor.Tensor) []int32 {
	values, err := tensor.Values[int32](x)
	require.NoError(t, err)
	return values
}

func TestAChainThatMovesNothingSharesItsBuffer(t *testing.T) {
	x := counting(t, 4, 6)
	for steps, shares := range map[string]bool{
		"reshape(3, 8)": true,
		"permute() |> reshape(4, 6) |> roll(1, 2) |> roll(1, -2) |> reshape(6, 4) |> permute()": true,
		"pad(0, 1, 1) |> slice(1:-1)": true,
		"permute()":                   false,
		"slice(:2)":                   false,
	} {
		outputs, err := bindSteps(t, steps, x.Spec()).Run(t.Context(), x)
		require.NoError(t, err)
		assert.Equal(t, shares, &outputs[0].Bytes()[0] == &x.Bytes()[0], steps)
	}
}

func TestAPlanRunsFromSeveralGoroutines(t *testing.T) {
	x := counting(t, 2, 3)
	plan := bindSteps(t, "permute()", x.Spec())
	var group sync.WaitGroup
	for range 8 {
		y := counting(t, 3, 2)
		group.Go(func() {
			assert.NoError(t, plan.RunInto(t.Context(), []*tensor.Tensor{y}, x))
			assert.Equal(t, []int32{0, 3, 1, 4, 2, 5}, int32s(t, y))
		})
	}
	group.Wait()
}

func TestRunIntoRefusesWhatItCannotWriteSafely(t *testing.T) {
	x := counting(t, 3, 3)
	plan := bindSteps(t, "permute()", x.Spec())
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	assert.ErrorContains(t, plan.RunInto(t.Context(), []*tensor.Tensor{x}, x), "overlaps")
	assert.ErrorContains(t, plan.RunInto(t.Context(), []*tensor.Tensor{counting(t, 9)}, x), "bound for i32[3, 3]")
	assert.ErrorContains(t, plan.RunInto(t.Context(), []*tensor.Tensor{nil}, x), "output 0")
	assert.ErrorContains(t, plan.RunInto(t.Context(), nil, x), "1 outputs, but 0")
	assert.ErrorIs(t, plan.RunInto(cancelled, []*tensor.Tensor{counting(t, 3, 3)}, x), context.Canceled)
	assert.Equal(t, int32s(t, counting(t, 3, 3)), int32s(t, x))
}

func TestASmallRunAllocatesNothing(t *testing.T) {
	x, outputs, ctx := counting(t, 64, 64), []*tensor.Tensor{counting(t, 64, 64)}, t.Context()
	plan := bindSteps(t, "permute()", x.Spec())
	assert.Zero(t, testing.AllocsPerRun(100, func() { _ = plan.RunInto(ctx, outputs, x) }))
}

func TestTheFlatMapAgreesWithTheRun(t *testing.T) {
	x := counting(t, 5, 7)
	plan := bindSteps(t, "permute() |> reshape(5, 7) |> roll(1, 2) |> pad(0, 1, 0, value=-1)", x.Spec())
	outputs, err := plan.Run(t.Context(), x)
	require.NoError(t, err)
	fused, err := plan.Map(0)
	require.NoError(t, err)
	for flat, want := range int32s(t, outputs[0]) {
		if input, position, err := fused.Source(flat); want < 0 {
			assert.ErrorContains(t, err, "not moved")
		} else {
			assert.Equal(t, []any{0, int(want), nil}, []any{input, position, err})
		}
	}
	_, _, err = fused.Source(42)
	assert.ErrorContains(t, err, "out of range")
}

func TestAFalseAssertStopsTheRun(t *testing.T) {
	program := parse(t, "input x: [n]\nassert x |> roll(0, n // 2) |> roll(0, n // 2) == x\noutput y = x")
	_, err := program.Run(t.Context(), counting(t, 4))
	require.NoError(t, err)
	_, err = program.Run(t.Context(), counting(t, 3))
	var refuted *tlc.ClaimError
	require.ErrorAs(t, err, &refuted)
	assert.True(t, strings.HasPrefix(err.Error(), "test.tl:2:1: refuted"), err)
	assert.Contains(t, err.Error(), "at index [0] the left side reads x[1], and the right side reads x[0]")
}

func TestAnUndecidedClaimIsEvaluatedBeforeAnythingIsWritten(t *testing.T) {
	plan, err := parse(t, "input x: i32[n]\nlet r = x |> cast(f64) assert r |> map(v -> where(sqrt(v) == 351, 0, v)) == r\noutput y = x |> flip()").Bind(counting(t, 3).Spec())
	require.NoError(t, err)
	require.Len(t, plan.Notes(), 1)
	x, y := counting(t, 3), counting(t, 3)
	int32s(t, x)[2] = 351 * 351
	var refuted *tlc.ClaimError
	require.ErrorAs(t, plan.RunInto(t.Context(), []*tensor.Tensor{y}, x), &refuted)
	assert.Equal(t, []int64{2}, refuted.Claim.Counterexample.Index)
	assert.Equal(t, []int32{0, 1, 2}, int32s(t, y))
	require.NoError(t, plan.RunInto(t.Context(), []*tensor.Tensor{y}, counting(t, 3)))
	assert.Equal(t, []int32{2, 1, 0}, int32s(t, y))
}

func TestABadTableEntryIsNamed(t *testing.T) {
	rows, err := tensor.From([]int64{0, 7, 1})
	require.NoError(t, err)
	_, err = parse(t, "input x\ninput rows\noutput y = x |> take(0, rows)").Run(t.Context(), counting(t, 3, 2), rows)
	assert.ErrorContains(t, err, "rows[1]")
	assert.ErrorContains(t, err, "7")
	_, err = parse(t, "input x\ninput rows\noutput y = x |> take(0, rows) |> slice(::2)").Run(t.Context(), counting(t, 3, 2), rows)
	assert.NoError(t, err, "an entry that is not read is not checked")
}

func TestBindingCanBeCancelled(t *testing.T) {
	// Neither a proof nor a counterexample is found, so the search would use its whole budget.
	program := parse(t, "input x: [n] assert all(a: 1.., b: 1.., c: 1.. -> a*a*a + b*b*b != c*c*c) output y = x")
	ctx, cancel := context.WithTimeout(t.Context(), time.Millisecond)
	defer cancel()
	_, err := program.BindContext(ctx, counting(t, 3).Spec())
	assert.ErrorIs(t, err, context.DeadlineExceeded)
}

func TestABoxAndAMapOfABitcast(t *testing.T) {
	x := counting(t, 3)
	plan := bindSteps(t, "bitcast(u8) |> flip()", x.Spec())
	box, err := plan.Box(0, []int{3}, []int{5})
	require.NoError(t, err)
	outputs, err := box.Run(t.Context(), x)
	require.NoError(t, err)
	assert.Equal(t, []byte{2, 0, 0, 0, 1}, outputs[0].Bytes())

	fused, err := plan.Map(0)
	require.NoError(t, err)
	_, _, err = fused.Source(0)
	assert.ErrorContains(t, err, "not moved")
}

const fiveSteps = "reshape(b, h, 4, w) |> permute(0, 2, 1, 3) |> reshape(4*b, h, w) |> flip(1) |> permute(2, 0, 1)"

func BenchmarkParseAndCertify(b *testing.B) {
	spec := tensor.Spec{Type: tensor.F32, Shape: []int{8, 224, 56}}
	for b.Loop() {
		if _, err := parse(b, "input x: [b, 4*h, w]\noutput y = x |> "+fiveSteps).Bind(spec); err != nil {
			b.Fatal(err)
		}
	}
}

// The time should not depend on the number of elements.
func BenchmarkBind(b *testing.B) {
	for _, c := range []struct {
		name, steps string
		shape       []int
	}{
		{"five steps, 2^10 elements", fiveSteps, []int{4, 16, 16}},
		{"five steps, 2^40 elements", fiveSteps, []int{1 << 10, 1 << 16, 1 << 14}},
		{"patches", `rearrange("b (h p) (w q) -> b (h w) (p q)", p=4, q=4)`, []int{8, 224, 224}},
		{"rolled windows", `roll(1, -3) |> roll(2, -3) |> rearrange("b (h p) (w q) -> (b h w) p q", p=7, q=7)`, []int{8, 56, 56}},
	} {
		program := parse(b, "input x: [b, 4*h, w]\noutput y = x |> "+c.steps)
		b.Run(c.name, func(b *testing.B) {
			for b.Loop() {
				if _, err := program.Bind(tensor.Spec{Type: tensor.F32, Shape: c.shape}); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

func BenchmarkSmallTranspose(b *testing.B) {
	x, outputs, ctx := counting(b, 64, 64), []*tensor.Tensor{counting(b, 64, 64)}, b.Context()
	plan := bindSteps(b, "permute()", x.Spec())
	b.ReportAllocs()
	for b.Loop() {
		_ = plan.RunInto(ctx, outputs, x)
	}
}
