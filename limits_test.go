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
