package bench

import (
	"context"
	"fmt"
	"os"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/tlc/tlc"
	"github.com/tlc/tlc/exec"
	"github.com/tlc/tlc/internal/sys/pages"
	"github.com/tlc/tlc/internal/sys/parallel"
	"github.com/tlc/tlc/ir"
	"github.com/tlc/tlc/tensor"
)

// A job is a line of cases.tsv.
type job struct {
	name, steps string
	input       tensor.Spec
}

func jobs(t testing.TB) (all []job) {
	table, err := os.ReadFile("cases.tsv")
	require.NoError(t, err)
	for _, line := range slices.Collect(strings.Lines(string(table)))[1:] {
		fields := strings.Split(strings.TrimSpace(line), "\t")
		scalar, ok := ir.ScalarNamed(fields[1])
		require.True(t, ok, line)
		j := job{name: fields[0], steps: fields[3], input: tensor.Spec{Type: scalar.Type()}}
		for text := range strings.SplitSeq(fields[2], ",") {
			size, err := strconv.Atoi(text)
			require.NoError(t, err)
			j.input.Shape = append(j.input.Shape, size)
		}
		all = append(all, j)
	}
	return all
}

func (j job) bind(t testing.TB) *tlc.Plan {
	program, err := tlc.ParseSteps(j.steps)
	require.NoError(t, err)
	plan, err := program.Bind(j.input)
	require.NoError(t, err)
	return plan
}

const bufferSize = 160 << 20

// buffers returns a target and a source, with every page in place.
func buffers() (dst, src []byte) {
	dst, src = pages.Alloc(bufferSize), pages.Alloc(bufferSize)
	for i := 0; i < bufferSize; i += os.Getpagesize() {
		dst[i], src[i] = 1, 1
	}
	return dst, src
}

// prepare returns a run of the job on buffers that start some elements into dst and src, and the
// mean of the bytes that it reads and writes.
func (j job) prepare(b *testing.B, dst, src []byte, skip int) (run func(), bytes int) {
	view := func(spec tensor.Spec, buffer []byte) *tensor.Tensor {
		t, err := tensor.FromBytes(spec, buffer[skip*spec.Type.Size:][:spec.Len()*spec.Type.Size])
		require.NoError(b, err)
		return t
	}
	plan := j.bind(b)
	input, outputs := view(j.input, src), []*tensor.Tensor{view(plan.Outputs()[0], dst)}
	run = func() { require.NoError(b, plan.RunInto(b.Context(), outputs, input)) }
	return run, (len(input.Bytes()) + len(outputs[0].Bytes())) / 2
}

// share runs work on equal parts of [0, n), on some threads.
func share(threads, n int, work func(first, end int)) {
	// The work cannot fail, and is not cancelled.
	_ = parallel.Do(context.Background(), threads, threads, func(_, k int) error {
		work(k*n/threads, (k+1)*n/threads)
		return nil
	})
}

// streamingCopy is the speed limit: the best stores that the processor has, on every thread.
func streamingCopy(b *testing.B, dst, src []byte) func() {
	copyBytes, err := exec.Copier(len(src), runtime.GOMAXPROCS(0))
	require.NoError(b, err)
	return func() { require.NoError(b, copyBytes(b.Context(), dst, src)) }
}

// race benchmarks run, and reports its speed as a multiple of the peer's. The two take turns and
// the median ratio counts, since the speed of a shared machine's memory drifts.
func race(b *testing.B, unit string, run, peer func()) {
	seconds := func(f func()) float64 {
		start := time.Now()
		f()
		return time.Since(start).Seconds()
	}
	var ratios []float64
	for b.Loop() {
		b.StopTimer()
		theirs := seconds(peer)
		b.StartTimer()
		ratios = append(ratios, theirs/seconds(run))
	}
	slices.Sort(ratios)
	b.ReportMetric(ratios[len(ratios)/2], unit)
}

// BenchmarkJobs runs each job on each kernel set, and on the best with buffers off by one element.
func BenchmarkJobs(b *testing.B) {
	dst, src := buffers()
	suite := func(name string, set string, skip int) {
		b.Run(name, func(b *testing.B) {
			b.Setenv("TLC_KERNELS", set)
			for _, j := range jobs(b) {
				b.Run(j.name, func(b *testing.B) {
					run, bytes := j.prepare(b, dst, src, skip)
					b.SetBytes(int64(2 * bytes))
					race(b, "of-copy", run, streamingCopy(b, dst[:bytes], src[:bytes]))
				})
			}
		})
	}
	for _, set := range slices.Backward(exec.KernelSets()) {
		suite(set, set, 0)
	}
	suite("unaligned", bestKernels(), 1)
}

// narrowJobs make and use the weights of quantised models.
var narrowJobs = []job{
	{"bf16-to-float8", "cast(float8_e4m3fn)", tensor.Spec{Type: tensor.BF16, Shape: []int{8192, 8192}}},
	{"saturating", "cast(float8_e4m3fn, saturate=1)", tensor.Spec{Type: tensor.BF16, Shape: []int{8192, 8192}}},
	{"f32-to-float8", "cast(float8_e5m2)", tensor.Spec{Type: tensor.F32, Shape: []int{8192, 4096}}},
	{"float8-to-bf16", "cast(bf16)", tensor.Spec{Type: ir.F8E4M3FN.Type(), Shape: []int{8192, 8192}}},
	{
		"awq-to-gptq", `bitcast(uint4) |> rearrange("(i row) (j a b) -> i (j b a row)", row=8, a=2, b=4) |> bitcast(i32)`,
		tensor.Spec{Type: tensor.I32, Shape: []int{16384, 2048}},
	},
}

func BenchmarkNarrowTypes(b *testing.B) {
	dst, src := buffers()
	for _, j := range narrowJobs {
		b.Run(j.name, func(b *testing.B) {
			run, bytes := j.prepare(b, dst, src, 0)
			race(b, "of-copy", run, streamingCopy(b, dst[:bytes], src[:bytes]))
		})
	}
}

// tiledByHand transposes the rows [first, end) of a matrix, as a careful programmer would.
func tiledByHand[T any](dst, src []T, rows, cols, first, end int) {
	const tile = 32
	for top := first; top < end; top += tile {
		bottom := min(top+tile, end)
		for left := 0; left < cols; left += tile {
			for j := left; j < min(left+tile, cols); j++ {
				row := dst[j*rows+top : j*rows+bottom]
				for i := range row {
					row[i] = src[(top+i)*cols+j]
				}
			}
		}
	}
}

// BenchmarkPortable sets the portable kernels against tiledByHand, on one thread and on all.
func BenchmarkPortable(b *testing.B) {
	b.Setenv("TLC_KERNELS", "portable")
	dst, src := buffers()
	for _, j := range jobs(b) {
		if !strings.HasPrefix(j.name, "transpose") {
			continue
		}
		for _, threads := range slices.Compact([]int{1, runtime.GOMAXPROCS(0)}) {
			b.Run(fmt.Sprintf("%s/hand-threads=%d", j.name, threads), func(b *testing.B) {
				byHand := map[int]func(*testing.B, job, []byte, []byte) func(first, end int){
					1: transposer[uint8], 2: transposer[uint16], 4: transposer[uint32],
				}[j.input.Type.Size](b, j, dst, src)
				run, _ := j.prepare(b, dst, src, 0)
				race(b, "times-by-hand", run, func() { share(threads, j.input.Shape[0], byHand) })
			})
		}
	}
}

func transposer[T any](b *testing.B, j job, dst, src []byte) func(first, end int) {
	values := func(buffer []byte) []T {
		t, err := tensor.TypeOf[T]()
		require.NoError(b, err)
		flat, err := tensor.FromBytes(tensor.Spec{Type: t, Shape: []int{len(buffer) / t.Size}}, buffer)
		require.NoError(b, err)
		values, err := tensor.Values[T](flat)
		require.NoError(b, err)
		return values
	}
	to, from := values(dst), values(src)
	return func(first, end int) { tiledByHand(to, from, j.input.Shape[0], j.input.Shape[1], first, end) }
}

func TestEveryJobBindsAndFitsTheBuffers(t *testing.T) {
	for _, j := range append(jobs(t), narrowJobs...) {
		for _, spec := range []tensor.Spec{j.input, j.bind(t).Outputs()[0]} {
			require.Less(t, spec.Len()*spec.Type.Size, bufferSize, j.name)
		}
	}
}

func TestTheLoopByHandTransposes(t *testing.T) {
	dst := make([]int, 6)
	tiledByHand(dst, []int{1, 2, 3, 4, 5, 6}, 2, 3, 0, 2)
	require.Equal(t, []int{1, 4, 2, 5, 3, 6}, dst)
}

func bestKernels() string {
	sets := exec.KernelSets()
	return sets[len(sets)-1]
}
