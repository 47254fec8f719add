package tlc_test

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tlc/tlc"
	"github.com/tlc/tlc/internal/testkit/randexpr"
	"github.com/tlc/tlc/internal/testkit/randprog"
	"github.com/tlc/tlc/internal/trusted/reference"
	"github.com/tlc/tlc/ir"
	"github.com/tlc/tlc/parser"
	"github.com/tlc/tlc/tensor"
)

var slipPlaces = regexp.MustCompile(`\b\d+\b| [-+] |\|> (flip|roll|permute)\([^()]*\)|"(edge|reflect|symmetric|wrap)"`)

// slipped returns a program with one slip in its steps, which may or may not change its meaning.
func slipped(random *rand.Rand, text string) string {
	steps := regexp.MustCompile(`(?m)^(let|output) `).FindStringIndex(text)[0]
	places := slipPlaces.FindAllStringIndex(text[steps:], -1)
	if len(places) == 0 {
		return text + " |> flip()"
	}
	place := places[random.IntN(len(places))]
	start, end := steps+place[0], steps+place[1]
	replacement := map[string]string{" + ": " - ", " - ": " + "}[text[start:end]]
	if n, err := strconv.Atoi(text[start:end]); err == nil {
		replacement = strconv.Itoa(n + 2*random.IntN(2) - 1)
	} else if text[start] == '"' {
		replacement = []string{`"edge"`, `"reflect"`, `"symmetric"`, `"wrap"`}[random.IntN(4)]
	}
	return text[:start] + replacement + text[end:]
}

// An outcome is a program's one output, by the reference evaluator alone.
type outcome struct {
	valid bool // every step has a meaning, and stays in range
	shape []int64
	data  []byte
}

func outcomeOf(text string, inputs []randprog.Input) outcome {
	p := randprog.Program{Text: text, Inputs: inputs}
	g, err := p.Graph()
	if err != nil {
		return outcome{}
	}
	for _, n := range g.Nodes {
		if _, err := reference.Evaluate(n, p.Data()); err != nil {
			return outcome{}
		}
	}
	shape, _ := ir.Fixed(g.Outputs[0].Node.Shape)
	data, err := reference.Evaluate(g.Outputs[0].Node, p.Data())
	return outcome{err == nil, shape, data}
}

// distinctInputs returns i32 inputs of the reported shapes, at some sizes, with no two elements alike.
func distinctInputs(t *testing.T, report *tlc.Report, sizes map[string]int64) (inputs []randprog.Input) {
	next := uint32(1 << 20) // above any value that a program fills in
	for _, info := range report.Inputs {
		entries, err := parser.ParseExprs("shape", strings.Join(info.Shape, ", "))
		require.NoError(t, err)
		input := randprog.Input{Name: info.Name, Type: tensor.I32}
		for _, entry := range entries {
			size, err := entry.Eval(ir.Env{Sizes: sizes})
			require.NoError(t, err)
			input.Shape = append(input.Shape, size.Int64())
		}
		for range ir.Product(ir.Ints(input.Shape)).Int {
			input.Data, next = binary.LittleEndian.AppendUint32(input.Data, next), next+1
		}
		inputs = append(inputs, input)
	}
	return inputs
}

func specsOf(p randprog.Program) (specs []*tensor.Spec) {
	for _, input := range p.Inputs {
		specs = append(specs, new(specOf(input)))
	}
	return specs
}

// eachPair compares random programs with slipped copies, and wants many of both verdicts.
func eachPair(t *testing.T, trials int, options randprog.Options, test func(p randprog.Program, other string, report *tlc.Report)) {
	options.OneOutput, options.Elements = true, 24
	trials, verdicts := randexpr.Trials(trials), map[tlc.Verdict]int{}
	for seed := range uint64(trials) {
		p := randprog.New(seed, options)
		p.Text = strings.ReplaceAll(p.Text, "reindex(", "pull(")
		other := slipped(rand.New(rand.NewPCG(seed, 5)), p.Text)
		specs := specsOf(p)
		if options.Open {
			specs = nil
		}
		program, err := tlc.Parse("other.tl", other)
		if err != nil {
			continue
		}
		if report, err := tlc.Equiv(parse(t, p.Text), program, specs...); err == nil {
			verdicts[report.Status]++
			test(p, other, report)
		}
	}
	require.Greater(t, min(verdicts[tlc.Proved], verdicts[tlc.Refuted]), trials/10, verdicts)
}

func TestProvedPairsGiveTheSameBytes(t *testing.T) {
	t.Parallel()
	eachPair(t, 400, randprog.Options{}, func(p randprog.Program, other string, report *tlc.Report) {
		// A slip may put an index from an input out of range, which is no claim's business.
		if b := outcomeOf(other, p.Inputs); report.Status == tlc.Proved && (b.valid || len(p.Inputs) == 1) {
			a := outcomeOf(p.Text, p.Inputs)
			require.Equal(t, a.shape, b.shape, "%v\n%s", p, other)
			require.Equal(t, a.data, b.data, "%v\n%s", p, other)
		}
	})
}

// A proof is tested at all small sizes, whatever its conditions say: both programs must refuse them,
// or give the same. So a condition that excludes too much shows as well.
func TestVerdictsOnPairsAgreeWithEnumeration(t *testing.T) {
	t.Parallel()
	for open, trials := range map[bool]int{false: 300, true: 60} {
		options := randprog.Options{Open: open, Steps: 3, MovementOnly: true, NoInputIndex: true, Types: []ir.Type{tensor.I32}}
		eachPair(t, trials, options, func(p randprog.Program, other string, report *tlc.Report) {
			both := func(sizes map[string]int64) (a, b outcome, context string) {
				inputs := distinctInputs(t, report, sizes)
				return outcomeOf(p.Text, inputs), outcomeOf(other, inputs), fmt.Sprintf("at %v:\n%s\n%s\n%v", sizes, p.Text, other, report)
			}
			if report.Status == tlc.Proved {
				a, b, context := both(report.Example)
				require.True(t, a.valid, context)
				require.Equal(t, a, b, context)
				for _, sizes := range smallSizes(report.Sizes) {
					a, b, context := both(sizes)
					require.Equal(t, a, b, context)
				}
			} else if found := report.Counterexample; found != nil {
				switch a, b, context := both(found.Sizes); found.Kind {
				case "range", "domain":
					require.False(t, a.valid && b.valid, context)
				case "shape":
					require.True(t, a.valid && b.valid && !slices.Equal(a.shape, b.shape), context)
				default:
					require.True(t, a.valid && b.valid, context)
					at := 4 * ir.Linearize(ir.Ints(found.Index), ir.Ints(a.shape)).Int
					require.False(t, bytes.Equal(a.data[at:at+4], b.data[at:at+4]), context)
				}
			}
		})
	}
}

// smallSizes returns all assignments of sizes from 1 up, as far as keeps them few.
func smallSizes(names []string) (all []map[string]int64) {
	most := []int64{1, 12, 5, 3, 2, 2, 1}[min(len(names), 6)]
	box := ir.Ints(slices.Repeat([]int64{most}, len(names)))
	for flat := range ir.Product(box).Int {
		sizes := map[string]int64{}
		for k, size := range ir.Unlinearize(ir.Int(flat), box) {
			sizes[names[k]] = 1 + size.Int
		}
		all = append(all, sizes)
	}
	return all
}

// Each of these is true of real numbers, of wrapping integers, or of all sizes that one would try.
func TestPlausibleClaimsAreRefuted(t *testing.T) {
	for _, text := range []string{
		"input x: f32[n] assert x |> map(v -> v + 0) == x",
		"input x: f32[n] assert x |> map(v -> v - v) == full(f32[n], 0)",
		"input x: f32[n] assert x |> map(v -> v == v) == full(f32[n], 1)",
		"input x: f32[n] assert x |> map(v -> min(v, 0)) == x |> map(v -> where(v < 0, v, 0))",
		"input x: f32[n] input y: f32[n] assert zip(a: x, b: y -> min(a, b)) == zip(a: x, b: y -> min(b, a))",
		"input x: i32[n] assert x |> map(v -> v + 1 > v) == full(i32[n], 1)",
		"input x: c64[n] assert x |> cast(f32) |> cast(c64) == x",
		"assert full(f32[1], 0) == full(f32[1], -0.0)",
		"input x: [0, 3] assert x == x |> permute()",
		"input x: [8] assert x |> pull(i: 8 -> i * (1 << 62) * 4 // (1 << 62) % 8) == x |> pull(i: 8 -> 0)",
		"input x: [8] output y = x |> pull(i: 8 -> i + (1 // i and 0))",
		"input x: [8] output y = x |> pull(i: 8 -> i + (1 << i - 1) * 0)",
		"const t = [1] input x: [8] output y = x |> pull(i: 8 -> i + t[i] - t[i])",
		"const t = u8[255] input x: [300] assert x |> take(0, t |> map(v -> v + 1)) == x |> slice(256:257)",
		"input t: i8[1] input x: [2] assert x |> pull(i: 1 -> t[0] < 0) == x |> slice(:1)",
		"input x: [n] assert x |> pull(i: n -> where(n*n == 2*n + 999999*1000001, 0, i)) == x",
		"input x: [n] assert x |> broadcast(3) == x |> slice(:1) |> broadcast(3)",
		"input x: [n] input z: [k] assert zip(a: x, b: z -> a) == x",
		"input x: [n] output y = x |> reindex(i: n - 1 -> i)",
	} {
		require.Equal(t, tlc.Refuted, compile(t, text).Status, text)
	}
}

func TestAComputedTableMayBeUsedInArithmetic(t *testing.T) {
	program := parse(t, "const t = [2, 0, 1] input x: [8] let u = t |> map(v -> 2*v + 1) output y = x |> pull(i: 3 -> u[i] + 2)")
	outputs, err := program.Run(t.Context(), counting(t, 8))
	require.NoError(t, err)
	require.Equal(t, []int32{7, 3, 5}, int32s(t, outputs[0]))
}

// Here a bound on a quotient gives a better one on its dividend, and so on without end.
func TestBoundsAreNotChasedForEver(t *testing.T) {
	const text = "input x: [8, n] output y = x |> window(1, 2, step=3) " +
		"|> pull(i: (n - 2) // 3 + 1 -> 3, min(max(3 + (i | i), 0), (n - 2) // 3 + %d), (not i %% 6) %% 2)"
	allocated, _ := heapUse(func() {
		report, err := tlc.Equiv(parse(t, fmt.Sprintf(text, 0)), parse(t, fmt.Sprintf(text, 1)))
		require.NoError(t, err)
		require.Equal(t, tlc.Refuted, report.Status)
	})
	require.Less(t, allocated, int64(400<<20))
}

// Here the bounds of a size do not show that its low bits lie under the mask, however often it is cut.
func TestBitsAreNotCutForEver(t *testing.T) {
	program := parse(t, "input x: [b, c] assume c <= b output y = x |> pull(j: c, k: b -> (j >> (k & 3)) % c, c - 1 - j) |> reshape(c, -1, 2) |> slice(1:1)")
	report, err := tlc.Equiv(program, program)
	require.NoError(t, err)
	require.Equal(t, tlc.Proved, report.Status)
}
