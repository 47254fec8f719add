package emit_test

import (
	"flag"
	"fmt"
	"io"
	"math/rand/v2"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tlc/tlc"
	"github.com/tlc/tlc/internal/testkit/randprog"
	"github.com/tlc/tlc/ir"
	"github.com/tlc/tlc/tensor"
)

var (
	firstSeed = flag.Uint64("seed", 0, "the first seed of the random programs")
	thorough  = flag.Bool("thorough", false, "try all casts and operators on all types, with go vet and C's sanitiser")
	seeds     = flag.Uint64("seeds", 16, "how many random programs to try")
)

// The trials share one build for each language.
func TestCodeAgreesWithRun(t *testing.T) {
	trials := slices.Concat(examples(t), written(t), elementwise(t), refusals(t), random(t))
	for name, run := range map[string]func(*testing.T, []trial){"go": runGo, "c": runC} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			run(t, trials)
		})
	}
}

func compile(t *testing.T, program *tlc.Program, specs ...*tensor.Spec) *tlc.Report {
	report, err := program.Compile(specs...)
	require.NoError(t, err, "%v", program)
	return report
}

func parse(t *testing.T, name, text string) *tlc.Program {
	program, err := tlc.Parse(name, text)
	require.NoError(t, err)
	return program
}

func newTrial(t *testing.T, program *tlc.Program, report *tlc.Report, sizes map[string]int64, inputs []*tensor.Tensor) trial {
	outputs, err := program.Run(t.Context(), inputs...)
	require.NoError(t, err, "%v", program)
	tr := trial{program: program, report: report, sizes: sizes, buffers: append(outputs, inputs...)}
	for _, output := range outputs {
		tr.want += fmt.Sprintf("%x;", output.Bytes())
	}
	return tr
}

// openTrial leaves the sizes open, and calls at unequal sizes. An input named table holds 0 and 1.
func openTrial(t *testing.T, program *tlc.Program) trial {
	report := compile(t, program)
	sizes, fixed := map[string]int64{}, program
	for k, name := range report.Sizes {
		sizes[name] = int64(2 + (k+1)%3)
		if len(report.Requirements) > 0 {
			sizes[name] = 3 * report.Example[name]
		}
		var err error
		fixed, err = fixed.Set(name, sizes[name])
		require.NoError(t, err)
	}
	source := rand.NewChaCha8([32]byte{})
	var inputs []*tensor.Tensor
	for _, info := range compile(t, fixed).Inputs {
		spec := tensor.Spec{Type: tensor.U16, Shape: make([]int, len(info.Shape))}
		if scalar, ok := ir.ScalarNamed(info.Type); ok {
			spec.Type = scalar.Type()
		}
		for k, size := range info.Shape {
			_, err := fmt.Sscan(size, &spec.Shape[k])
			require.NoError(t, err)
		}
		input, err := tensor.New(spec)
		require.NoError(t, err)
		for k := range input.Bytes() {
			if info.Name != "table" {
				input.Bytes()[k] = byte(source.Uint64())
			} else if k%spec.Type.Size == 0 {
				input.Bytes()[k] = byte(source.Uint64() % 2)
			}
		}
		inputs = append(inputs, input)
	}
	return newTrial(t, program, report, sizes, inputs)
}

func examples(t *testing.T) (trials []trial) {
	paths, _ := filepath.Glob("../../../examples/*.tl")
	require.NotEmpty(t, paths)
	for _, path := range paths {
		program, err := tlc.ParseFile(path)
		require.NoError(t, err)
		if set, err := program.Set("head_size", 6); err == nil {
			program = set
		}
		trials = append(trials, openTrial(t, program))
	}
	return trials
}

const hostileComments = "# */ #error ??/\n# ends in a backslash \\\n#go:build ignore\n# //go:generate false\n# +build ignore\n# %d \"\\\" \x1b \u202e ???/\n"

func written(t *testing.T) (trials []trial) {
	for _, text := range []string{
		`input x: [n] output y = x |> pull(i: 3*n -> (i - 2*n - 1) % n)`,
		`input x: [n] output y = x |> pull(i: 9 -> (i - 7) // 3 % n)`,
		`input x: [n] output y = x |> pull(i: 9 -> ((-i) >> 1) % n) |> roll(0, -7)`,
		`input x: [n, m] output y = x |> pull(i: 9, j: 4 -> (-i * 5) // (j + 1) % n, (j - i) // n % m)`,
		`input x: [n] output y = x |> pad(0, 9, 9, mode="reflect") |> pad(0, 40, 1, mode="symmetric")`,
		`input x: [n] input k: i8[m] output y = x |> pull(i: m -> k[i] // 3 % n)`,
		`input x: i8[8*n] input d: i8[8*n] output y = zip(a: x, b: d -> a // (b >> 4)) output z = zip(a: x, b: d -> a % (b >> 4))`,
		`input x: f32[n, m] output y = x |> map(v -> v / n + sqrt(m) * 0.1) |> cast(bf16)`,
		`input x: [n] input k: i8[m] output y = x |> pull(i: m -> (k[i] > 0 and k[i] < 9 and (k[i] != 5 and k[i] > 0)) % n)`,
		`input a: [n] input b: [m] output y = concat(0, a, b |> flip()) |> roll(0, 1)`,
		`input func: [int, höhe] input len: u8[range, h_he] output nil = func |> permute() output type = len |> map(v -> v + 1)`,
		`input fmt: [i0, t0, k0] input err: [lens, overflow, T] output errors = fmt |> permute() |> flatten() output math = err |> flip()`,
		`input 高: [宽, 深, _] const 表 = [1, 0] output 低 = 高 |> permute() output min = 高 |> pad(0, 1, 1, mode="edge") |> take(0, 表)`,
		`input x: f32[n, m] input z: f32[n, m] output y = zip(a: x, b: z -> a*b + a / 2 - b) |> pad(1, 2, 1, value=nan)`,
		`input x: f64[n, 9*m] output y = x |> map(v -> (v*v - v) * 1e300) |> cast(f32) output z = x |> map(v -> v*v) |> cast(i16)`,
		`input x: f32[9*n] input w: f32[m] let nans = x |> bitcast(u32) |> map(v -> v | 0x7f000000) |> bitcast(f32)
			output y = zip(a: nans |> pad(0, 1, m) |> window(0, m), b: w -> b * a) output z = zip(a: nans, b: nans |> flip() -> a + b)`,
		`input x: f32[9*n, 1] input w: f32[9*m] output y = zip(a: x, b: w -> a * b + 1) output z = zip(a: x, b: w -> a * b * 0)`,
		`input x: [n, m, 3] output y = x |> roll(1, 1) |> pad(0, 1, 2) |> pad(2, 0, 1)`,
		`input x: i32[8*k, n] output y = x |> bitcast(uint4) |> rearrange("(k r) (n a b) -> k (n b a) r", r=8, a=2, b=4) |> bitcast(i32)`,
		`input x: f32[n, 2*m] output y = x |> map(v -> v * v) |> bitcast(u8) |> flip() |> bitcast(f64)`,
		`input x: f32[n] output y = zip(v: x, k: arange(f32[n]) -> round(v) + k) |> cast(float8_e4m3fn, saturate=1)`,
		`input x: [n, m] assume n < 1 << 64 and not -(1 << 70) > n*m output y = x |> flip()`,
		hostileComments + `input x: [n] output y = x |> flip()`,
	} {
		trials = append(trials, openTrial(t, parse(t, "odd */ ??/\n#error\n//go:build x\\", text)))
	}
	return trials
}

// Unless the test is thorough, each type is cast only to and from the hubs, which other casts go by way
// of, and operators are tried only on one type of each kind.
var (
	hubs      = []ir.Scalar{ir.I64, ir.F64}
	computers = []ir.Scalar{ir.I8, ir.U64, ir.F16, ir.F32}
)

// elementwise tries casts and operators on random bits and on special values.
func elementwise(t *testing.T) (trials []trial) {
	for _, from := range ir.Scalars() {
		stored := from
		if from == ir.Bool { // Go's bool holds only 0 and 1.
			stored = ir.I8
		}
		text := fmt.Sprintf(`input x: %v[16*n]
			const special = f64[0, -0.0, 1, -1, 0.5, 2.5, 3, -7, 255.5, 464, 465, 65520, 1e-7, 3e9, -1e19, 1e39, inf, -inf, nan]
			let u = concat(0, x |> cast(%v), special |> cast(%[2]v))`, stored, from)
		for _, to := range ir.Scalars() {
			if *thorough || slices.Contains(hubs, from) || slices.Contains(hubs, to) {
				text += fmt.Sprintf("\noutput as_%v = u |> cast(%[1]v)", to)
			}
		}
		for k, value := range operations(from) {
			text += fmt.Sprintf("\noutput y%d = zip(a: u |> reshape(-1, 1), b: u |> slice(-23:) -> %s)", k, value)
		}
		trials = append(trials, openTrial(t, parse(t, from.String(), text)))
	}
	return append(trials, openTrial(t, parse(t, "bits", `input x: f32[n]
		const odd = f32[nan, -0.0, inf] const z = c64[1, -2]
		output y = concat(0, x, odd) output w = concat(0, x |> cast(c64), z)`)))
}

// operations returns each operator that works on a scalar, applied to a and b.
func operations(s ir.Scalar) (values []*ir.Expr) {
	if !*thorough && !slices.Contains(computers, s) {
		return nil
	}
	operands := []*ir.Expr{ir.Size("a"), ir.Size("b"), ir.Int(1)}
	for _, op := range ir.Operators() {
		if s.IsInteger() && op.Works(ir.OnIntegers) || s.IsFloat() && op.Works(ir.OnFloats) {
			values = append(values, &ir.Expr{Op: op, Args: operands[:op.Arity()]})
		}
	}
	return values
}

// refusals are calls that must fail, and leave the output as it was.
func refusals(t *testing.T) (trials []trial) {
	for _, c := range []struct {
		text, message string
		n             int64
	}{
		{`input x: [n] output y = x`, "n must be 1 or more", 0},
		{`input x: [n] output y = x`, "y has the wrong length", 2},
		{`input x: [n] output y = x |> reshape(2, -1)`, "the sizes must meet n % 2 == 0", 3},
		{`input x: [n] assume n >= 4 output y = x |> pull(i: 4 -> i)`, "the sizes must meet n >= 4", 3},
		{`size n input x: [3] assume n & (n - 1) == 0 output y = x`, "the sizes must meet n & ", 3},
		{`input x: [n] output y = x |> broadcast(n, n)`, "does not fit 64 bits", 1 << 32},
		{`input x: [n] output y = x |> pull(i: 2 -> (i * n * n + 1) // 7 % n)`, "does not fit 64 bits", 1 << 32},
		{`input x: u8[n] output y = x |> map(v -> v + n)`, "the sizes must meet", 256},
		{`input x: u8[n] output y = x |> cast(f16) |> map(v -> v / n) |> cast(u8)`, "n fits f16", 70_000},
		{`input x: u8[n] output y = x |> take(0, x)`, "an index from an input is out of range", 3},
	} {
		program := parse(t, "refused.tl", c.text)
		x, err := tensor.FromSlice([]uint8{0, 1, 3}, 3)
		require.NoError(t, err)
		trials = append(trials, trial{program, compile(t, program), map[string]int64{"n": c.n}, []*tensor.Tensor{x, x}, ".*" + c.message + ".*;010101;"})
	}
	return trials
}

// random leaves the sizes open in every other program.
func random(t *testing.T) (trials []trial) {
	for seed := *firstSeed; seed < *firstSeed+*seeds; seed++ {
		open := seed%2 == 0
		p := randprog.New(seed, randprog.Options{Open: open, Elements: 40, MovementOnly: seed%6 < 2, Bits: seed%4 < 2})
		isOpaque := func(in randprog.Input) bool { return in.Type.Scalar == ir.Opaque }
		if open && slices.ContainsFunc(p.Inputs, isOpaque) && strings.Contains(p.Text, "bitcast") {
			continue // Its text cannot declare the width.
		}
		var inputs []*tensor.Tensor
		var specs []*tensor.Spec
		for _, in := range p.Inputs {
			input := native(t, in, open)
			inputs = append(inputs, input)
			if !open {
				specs = append(specs, new(input.Spec()))
			} else if in.Type.Scalar != ir.Opaque {
				p.Text = strings.Replace(p.Text, "input "+in.Name+": [", "input "+in.Name+": "+in.Type.Scalar.String()+"[", 1)
			}
		}
		program := parse(t, fmt.Sprint("seed", seed), p.Text)
		if report := compile(t, program, specs...); report.Status == tlc.Proved && !bitcastsWide(report) {
			trials = append(trials, newTrial(t, program, report, p.Sizes, inputs))
		}
	}
	require.Greater(t, uint64(len(trials)), *seeds/2)
	return trials
}

// bitcastsWide reports whether a program is refused for a bitcast that generated code cannot make.
func bitcastsWide(report *tlc.Report) bool {
	err := report.WriteC(io.Discard, "")
	return err != nil && strings.Contains(err.Error(), "cannot bitcast")
}

// native returns an input as generated code takes it: little-endian, and with bools of 0 and 1.
func native(t *testing.T, in randprog.Input, rowMajor bool) *tensor.Tensor {
	spec := tensor.Spec{Type: in.Type, ColumnMajor: in.ColumnMajor && !rowMajor}
	for _, size := range in.Shape {
		spec.Shape = append(spec.Shape, int(size))
	}
	for element := range slices.Chunk(in.Data, in.Type.Size) {
		if in.Type.BigEndian {
			slices.Reverse(element)
		} else if in.Type.Scalar == ir.Bool {
			element[0] &= 1
		}
	}
	spec.Type.BigEndian = false
	input, err := tensor.FromBytes(spec, in.Data)
	require.NoError(t, err)
	return input
}

func TestFileNamesTheFunction(t *testing.T) {
	for file, want := range map[string][2]string{
		"split-qkv.tl": {"SplitQkv", "tlc_split_qkv"},
		"int.tl":       {"Int", "tlc_int"},
		"höhe.tl":      {"Höhe", "tlc_h_he"},
		"2d.tl":        {"Reindex2d", "tlc_reindex_2d"},
		"高.tl":         {"Reindex高", "tlc_reindex"},
	} {
		var code strings.Builder
		report := compile(t, parse(t, file, "input x: u8[n] output y = x"))
		require.NoError(t, report.WriteGo(&code, "", ""))
		require.NoError(t, report.WriteC(&code, ""))
		assert.Contains(t, code.String(), "func "+want[0]+"(")
		assert.Contains(t, code.String(), "*"+want[1]+"(")
	}
}

func TestCommentsHoldNoDirective(t *testing.T) {
	var code strings.Builder
	report := compile(t, parse(t, "a\n//go:generate false", hostileComments+"input x: [n] output y = x"))
	require.NoError(t, report.WriteGo(&code, "p", "F"))
	require.NoError(t, report.WriteC(&code, "f"))
	assert.NotRegexp(t, regexp.MustCompile(`(?m)^\s*//(go:|line |\s*\+build)|\\$|\?\?|[\x1b\x{202e}]`), code.String())
}

func TestRefusesWhatItCannotWrite(t *testing.T) {
	for text, want := range map[string]string{
		`input x: [n] output y = x assert x == x |> flip()`:         "a claim is refuted",
		`input x: c128[n] output y = x |> bitcast(u8)`:              "cannot bitcast c128",
		`input x: [n] assert x == x`:                                "has no output",
		`input x: [n] output y = x |> map(v -> v + 1)`:              "must know the type",
		`input x: f32[n] output y = x |> map(v -> v + max(n, 0.5))`: "give them with --shape",
	} {
		assert.ErrorContains(t, compile(t, parse(t, "p.tl", text)).WriteC(io.Discard, ""), want)
	}
	program := parse(t, "p.tl", `input x: [n] output y = x`)
	report := compile(t, program)
	for _, name := range []string{"int", "a b", "f(){}", "main", "9"} {
		assert.ErrorContains(t, report.WriteGo(io.Discard, "", name), "cannot name")
		assert.ErrorContains(t, report.WriteC(io.Discard, name), "cannot name")
	}
	for _, name := range []string{"TLC_API", "INT64_MAX", "size_t"} {
		assert.ErrorContains(t, report.WriteC(io.Discard, name), "cannot name")
	}
	assert.ErrorContains(t, report.WriteGo(io.Discard, "func", ""), "cannot name")
	comparison, err := tlc.Equiv(program, program)
	require.NoError(t, err)
	assert.ErrorContains(t, comparison.WriteGo(io.Discard, "", ""), "comparison")
}
