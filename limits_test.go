package tlc_test

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tlc/tlc"
	"github.com/tlc/tlc/ir"
	"github.com/tlc/tlc/tensor"
)

func TestAHugeShiftIsRefusedInEveryKindOfExpression(t *testing.T) {
	for steps, want := range map[string]string{
		"reshape(1 << 99999999999)":                       "does not fit 64 bits",
		"pull(i: 3 -> 1 << 99999999999)":                  ir.ErrIntegerSize.Error(),
		"pull(i: 3 -> where(i << 99999999999 > 0, 1, 0))": ir.ErrIntegerSize.Error(),
		"map(v -> v + (1 << 99999999999))":                ir.ErrIntegerSize.Error(),
	} {
		program, err := tlc.Parse("test.tl", "input x: i64[3] output y = x |> "+steps)
		if err == nil {
			_, err = program.Compile()
		}
		assert.ErrorContains(t, err, want, steps)
	}
	unchosen := compile(t, "input x: [3] output y = x |> pull(i: 3 -> where(i < 3, i, 1 << 99999999999))")
	assert.Equal(t, tlc.Proved, unchosen.Status)
}

func TestAnIntegerPastTheLimitRefutesNothing(t *testing.T) {
	for _, verb := range []string{"pull", "reindex"} {
		report := compile(t, "input x: [n] output y = x |> "+verb+"(i: n -> i << 3000 << 3000 >> 6000)")
		assert.NotEqual(t, tlc.Refuted, report.Status, report)
	}
}

func TestJoiningOpaqueTypesDoesNotAdviseACast(t *testing.T) {
	_, err := parse(t, "input a input b output y = concat(0, a, b)").Bind(
		tensor.Spec{Type: ir.Type{Size: 4, Label: ">U1"}, Shape: []int{1}}, tensor.Spec{Type: ir.Type{Size: 4, Label: "<U1"}, Shape: []int{1}})
	assert.ErrorContains(t, err, "only numbers can be cast or change byte order")
}

func TestAMessageCropsWhatItQuotes(t *testing.T) {
	_, err := tlc.Parse("test.tl", "output y = "+strings.Repeat("ö", 1<<20))
	require.ErrorContains(t, err, "ö is not defined")
	assert.Less(t, len(err.Error()), 3000)
}

// heapUse returns the bytes that work allocates, and those of them that stay in use.
func heapUse(work func()) (allocated, kept int64) {
	var before, after runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&before)
	work()
	runtime.GC()
	runtime.ReadMemStats(&after)
	return int64(after.TotalAlloc - before.TotalAlloc), int64(after.HeapAlloc) - int64(before.HeapAlloc)
}

func TestAReportDoesNotKeepTheChainForEachRegion(t *testing.T) {
	var report *tlc.Report
	_, kept := heapUse(func() {
		report = compile(t, "input x: u8[5] output y = concat(0"+strings.Repeat(", x", 200)+")")
	})
	assert.Equal(t, tlc.Proved, report.Status)
	assert.Less(t, kept, int64(8<<20))
}

func TestNestedTablesCostLinearMemory(t *testing.T) {
	turn := []byte{1, 2, 0}
	path := filepath.Join(t.TempDir(), "turn")
	require.NoError(t, os.WriteFile(path, turn, 0o600))
	file, err := os.Open(path)
	require.NoError(t, err)
	defer file.Close()
	cost := func(levels int) int64 {
		text := "input t0: u8[3]\n"
		for k := range levels {
			text += fmt.Sprintf("let t%d = t%d |> take(0, t%[2]d)\n", k+1, k)
		}
		plan, err := parse(t, text+fmt.Sprintf("output y = t%d", levels)).Bind(tensor.Spec{Type: tensor.U8, Shape: []int{3}})
		require.NoError(t, err)
		result := make(sink, 3)
		allocated, _ := heapUse(func() {
			require.NoError(t, plan.RunAt(t.Context(), []io.WriterAt{result}, []io.ReaderAt{file}, tlc.StreamOptions{}))
		})
		assert.EqualValues(t, turn, result, "an even number of squarings leaves a turn of three as it is")
		return allocated
	}
	assert.Less(t, cost(10), 8*cost(8))
}

// requireLinear checks that four times the size allocates well under sixteen times the memory.
func requireLinear(t *testing.T, size int, text func(size int) string, work func(text string)) {
	t.Helper()
	cost := func(size int) int64 {
		allocated, _ := heapUse(func() { work(text(size)) })
		return allocated
	}
	require.Less(t, cost(4*size), 7*cost(size), text(2))
}

// repeated returns a program with as many copies of its middle as are asked for.
func repeated(start, middle, end string) func(int) string {
	return func(count int) string { return start + strings.Repeat(middle, count) + end }
}

func TestJoiningCostsLinearMemory(t *testing.T) {
	for _, text := range []func(int) string{
		repeated("input x: i32[4, 6] output y = concat(0", ", x", ")"),
		repeated("input x: i32[4, 6] output y = stack(1", ", x", ") |> permute() |> cast(f32)"),
		repeated("input x: i32[4, 6] output y = stack(2", ", x |> roll(0, 1) |> roll(1, 2)", ")"),
		repeated("input x: i32[4, 6] output y = stack(0", ", x |> pad(0, 1, 1) |> pad(1, 2, 2)", ")"),
	} {
		requireLinear(t, 50, text, func(text string) {
			require.NoError(t, compile(t, text).WriteCertificate(io.Discard))
		})
	}
}

func TestManyPartsLandInTheirPlaces(t *testing.T) {
	const parts = 300
	text, want := "input x: [2, 300] output y = stack(1", make([]int32, 2*parts)
	for k := range parts {
		text += fmt.Sprintf(", x |> slice(:, %d) |> roll(0, %d)", k*7%parts, k)
		want[k%2*parts+k], want[(k+1)%2*parts+k] = int32(k*7%parts), int32(parts+k*7%parts)
	}
	outputs, err := parse(t, text+")").Run(t.Context(), counting(t, 2, parts))
	require.NoError(t, err)
	require.Equal(t, want, int32s(t, outputs[0]))
}

func TestPadsThatMakeTooManyRegionsAreNotCutOneByOne(t *testing.T) {
	cost := func(pads int) int64 {
		// Pads that follow one another become one step, so a roll stands between them.
		text := repeated("input x: u8[5] output y = x", " |> pad(0, 1, 1) |> roll(0, 1)", "")(pads)
		allocated, _ := heapUse(func() { compile(t, text) })
		return allocated
	}
	assert.Less(t, cost(400), cost(200))
}

func TestInvertingCostsLinearMemory(t *testing.T) {
	for _, text := range []func(int) string{
		repeated("input x: [n] output y = x", " |> flip(0)", ""),
		repeated("input x: [6] output y = x", " |> reshape(2, 3) |> reshape(3, 2) |> flip(0)", ""),
	} {
		requireLinear(t, 1000, text, func(text string) {
			_, report, err := parse(t, text).Invert()
			require.NoError(t, err)
			require.Equal(t, tlc.Proved, report.Status)
		})
	}
}

func TestASumOfManyReadsIsRefutedAsAnInverseInLinearMemory(t *testing.T) {
	doubled := func(reads int) string {
		text, level := "input a0: f32[n]\n", 0
		for ; 1<<level < reads; level++ {
			text += fmt.Sprintf("let a%d = zip(u: a%d, v: a%[2]d -> u + v)\n", level+1, level)
		}
		return text + fmt.Sprintf("output y = a%d", level)
	}
	requireLinear(t, 128, doubled, func(text string) {
		_, report, err := parse(t, text).Invert()
		require.NoError(t, err)
		require.Equal(t, tlc.Refuted, report.Status)
	})
}

func TestTheGreatestRankIsInvertedWithOpenSizes(t *testing.T) {
	text := "input x: ["
	for k := range ir.MaxRank {
		text += fmt.Sprintf("a%d, ", k)
	}
	_, report, err := parse(t, text+"] output y = x |> permute() |> flip() |> flatten()").Invert()
	require.NoError(t, err)
	require.Equal(t, tlc.Proved, report.Status)
}

func TestAComputedTableIsBoundedByItsValues(t *testing.T) {
	const start = "input x: [8] const t = f32[0.5, 2, 1] "
	for table, want := range map[string][]int32{
		"t |> cast(i64)":                                          {1, 5, 3},
		"t |> cast(i64) |> map(v -> v + 1)":                       {3, 7, 5},
		"zip(a: t, b: t |> flip() -> a / b) |> cast(u64)":         {1, 3, 5},
		"t |> cast(i64) |> broadcast(1 << 40, 3) |> slice(12345)": {1, 5, 3},
	} {
		outputs, err := parse(t, start+"let u = "+table+" output y = x |> pull(i: 3 -> 2*u[i] + 1)").Run(t.Context(), counting(t, 8))
		require.NoError(t, err, table)
		assert.Equal(t, want, int32s(t, outputs[0]), table)
	}
	_, err := parse(t, start+"let u = t |> map(v -> v * 4e18) |> cast(i64) output y = x |> pull(i: 3 -> 2*u[i] % 8)").Run(t.Context(), counting(t, 8))
	assert.ErrorContains(t, err, "does not fit 64 bits")
}
