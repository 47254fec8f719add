package exec_test

import (
	"bytes"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tlc/tlc/exec"
	"github.com/tlc/tlc/internal/testkit/guard"
	"github.com/tlc/tlc/internal/testkit/randprog"
	"github.com/tlc/tlc/ir"
)

// A family is a kind of job, and the words that its schedule must have. "$code" stands for "generated"
// on a kernel set that generates code, and else for "interpreted". t holds indices below 20.
type family struct {
	name, y  string
	x        ir.Scalar
	shape    []int64
	schedule string
}

var families = []family{
	{"small blocks", "x |> permute(0, 2, 1)", ir.F32, []int64{200, 3, 3}, "weave of 1 piece; $code shuffle"},
	{"reversed channels", "x |> flip(2)", ir.U8, []int64{30, 31, 3}, "weave of 1 piece; $code shuffle"},
	{"added channel", "x |> pad(2, 0, 1, value=255)", ir.U8, []int64{30, 31, 3}, "weave of 1 piece; $code shuffle"},
	{"stack", "stack(1, x, x |> flip())", ir.I16, []int64{999}, "weave of 1 piece; $code shuffle"},
	{"padded images", "x |> pad(1, 2, 2, mode='reflect') |> pad(2, 1, 1)", ir.U8, []int64{9, 14, 14}, "weave of 1 piece; $code shuffle"},
	{"im2col", "x |> pad(1, 1, 1) |> pad(2, 1, 1) |> window(1, 3) |> window(2, 3) |> permute(0, 3, 4, 1, 2)", ir.F32, []int64{5, 8, 8}, "weave of 1 piece"},
	{"nearest", "x |> pull(i: 72, j: 120 -> i*2 // 3, j*2 // 3)", ir.U8, []int64{48, 80}, "weave of 1 piece"},
	{"constant table", "x |> take(1, order)", ir.U8, []int64{500, 4}, "weave of 1 piece; $code shuffle"},
	{"swizzle", "x |> pull(i: 64, j: 64 -> i, j ^ i % 8 * 8)", ir.F16, []int64{64, 64}, "weave of 1 piece; $code shuffle"},
	{"skew", "x |> pull(i: 90, j: 90 -> i, (i + j) % 90)", ir.F32, []int64{90, 90}, "weave of 179 pieces; copies"},
	{"triangle", "x |> pad(1, 0, 1) |> pull(i: 90, j: 90 -> i, where(j >= i, j, 90))", ir.F32, []int64{90, 90}, "weave of 179 pieces; copies"},
	{"mask of aranges", "zip(v: x, keep: zip(i: arange(i32[90, 1]), j: arange(i32[90]) -> j <= i) |> cast(bool) -> where(keep, v, -1))", ir.F32, []int64{90, 90}, "weave of 179 pieces; copies"},
	{"arithmetic", "x |> map(v -> floor(min(v, 3) * 7)) |> cast(i16)", ir.F32, []int64{999}, "$code f32 min + f32 * + f32 floor + f32 to i16"},
	{"division", "x |> map(v -> v // 60)", ir.I32, []int64{999}, "$code i32 //;"},
	{"broadcast", "zip(u: x, v: x |> slice(0) -> u - v)", ir.F32, []int64{300, 3}, "weave of 1 piece; $code f32 -"},
	{"8-bit floats", "x |> cast(float8_e4m3fn, saturate=1)", ir.BF16, []int64{999}, "weave of 1 piece; $code bf16 to f32"},
	{"nibbles", "x |> bitcast(uint4) |> rearrange('(i r) (j a b) -> i (j b a r)', r=8, a=2, b=4) |> bitcast(i32)", ir.I32, []int64{16, 40}, "weave of 2 pieces; $code u8 >>"},

	{"transposition", "x |> permute()", ir.F32, []int64{70, 90}, "transpose;"},
	{"computed transposition", "zip(u: x, v: x |> permute() -> u + v)", ir.F32, []int64{130, 130}, "arrange, f32 +"},
	{"table of elements", "x |> take(0, t)", ir.F32, []int64{20}, "look up 4 bytes at a time, in place"},
	{"checked table", "x |> take(0, t)", ir.F32, []int64{20}, "check indices by the range"},
	{"table of rows", "x |> take(0, t)", ir.U8, []int64{20, 40}, "gather 40 bytes at a time, in place"},
}

// largeFamilies are scheduled but not run. Those that stream need a kernel set that can.
var largeFamilies = []family{
	{"transposition", "x |> permute()", ir.F32, []int64{5001, 6007}, "transpose in bands"},
	{"crowded transposition", "x |> permute()", ir.F16, []int64{8192, 8192}, "packed transpose"},
	{"permuted rows", "x |> permute(1, 0, 2)", ir.F32, []int64{300, 400, 200}, "streaming stores"},
	{"planes", "x |> permute(2, 0, 1)", ir.U8, []int64{4000, 6000, 3}, "shuffle; "},
	{"im2col", "x |> pad(1, 3, 3) |> pad(2, 3, 3) |> window(1, 7, step=2) |> window(2, 7, step=2) |> permute(0, 3, 4, 1, 2)", ir.F32, []int64{48, 224, 224}, "weave of"},
	{"cast", "x |> cast(f16)", ir.F32, []int64{1 << 26}, "$code f32 to f16; periods of up to 2 B; streaming stores"},
	{"computed transposition", "zip(u: x, v: x |> permute() -> u + v)", ir.F32, []int64{5000, 5000}, "stream by rows"},
	{"unaligned reshape", "x |> permute() |> reshape(5001, 6007) |> permute()", ir.F32, []int64{5001, 6007}, "stage a reshaped view"},
	{"table of rows", "x |> take(0, t)", ir.F32, []int64{400_000, 64}, "stream runs"},
}

func (f family) program(withData bool) randprog.Program {
	x := randprog.Input{Name: "x", Type: f.x.Type(), Shape: f.shape}
	t := randprog.Input{Name: "t", Type: ir.I16.Type(), Shape: []int64{400_000}}
	if withData {
		t.Shape = []int64{333}
		x.Data, t.Data = make([]byte, ir.Product(ir.Ints(f.shape)).Int*int64(f.x.Size())), make([]byte, 2*333)
		_, _ = rand.NewChaCha8([32]byte{}).Read(x.Data) // It cannot fail.
		for k := 0; k < len(t.Data); k += 2 {
			t.Data[k] = byte(k * k % 19)
		}
	}
	return randprog.Program{Text: "input x input t const order = [2, 1, 0, 3] output y = " + f.y, Inputs: []randprog.Input{x, t}}
}

// scheduled returns the family's runner on a kernel set, having checked its schedule.
func (f family) scheduled(t *testing.T, p randprog.Program, set string) *exec.Runner {
	t.Setenv("TLC_KERNELS", set)
	r := runnerOf(t, p)
	code := "interpreted"
	if strings.HasPrefix(set, "avx") {
		code = "generated"
	}
	if strings.HasPrefix(set, "avx") || !strings.Contains(f.schedule, "stream") {
		assert.Contains(t, strings.Join(r.Schedule(0), "\n"), strings.ReplaceAll(f.schedule, "$code", code), set)
	}
	return r
}

func TestEachFamilyTakesItsKernel(t *testing.T) {
	for _, f := range families {
		t.Run(f.name, func(t *testing.T) {
			p := f.program(true)
			want, err := p.Expected()
			require.NoError(t, err)
			x := guard.Bytes(t, len(p.Inputs[0].Data))
			copy(x, p.Inputs[0].Data)
			for _, set := range exec.KernelSets() {
				got := guard.Bytes(t, len(want[0]))
				require.NoError(t, f.scheduled(t, p, set).Run(t.Context(), [][]byte{got}, [][]byte{x, p.Inputs[1].Data}))
				require.True(t, bytes.Equal(want[0], got), set)
			}
		})
	}
}

func TestEachLargeFamilyTakesItsKernel(t *testing.T) {
	for _, f := range largeFamilies {
		t.Run(f.name, func(t *testing.T) {
			for _, set := range exec.KernelSets() {
				f.scheduled(t, f.program(false), set)
			}
		})
	}
}
