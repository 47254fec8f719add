package resolve_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tlc/tlc/internal/search/normalize"
	"github.com/tlc/tlc/internal/testkit/randprog"
	"github.com/tlc/tlc/internal/trusted/reference"
	"github.com/tlc/tlc/ir"
	"github.com/tlc/tlc/parser"
	"github.com/tlc/tlc/parser/internal/resolve"
)

// meets reports whether sizes meet g's requirements, each of which must be valid when it is reached.
func meets(t *testing.T, g *ir.Graph, sizes map[string]int64) bool {
	for _, requirement := range g.Conditions {
		holds, err := requirement.Holds.Eval(ir.Env{Sizes: sizes})
		require.NoError(t, err)
		if holds.Sign() == 0 {
			return false
		}
	}
	return true
}

// fixSizes returns a copy of n with values for the open sizes.
func fixSizes(n *ir.Node, fix func(*ir.Expr) *ir.Expr) *ir.Node {
	all := func(exprs []*ir.Expr) (fixed []*ir.Expr) {
		for _, e := range exprs {
			fixed = append(fixed, fix(e))
		}
		return fixed
	}
	fixed := &ir.Node{Step: n.Step, Shape: all(n.Shape), Type: n.Type, Origin: n.Origin}
	for _, arg := range n.Args {
		fixed.Args = append(fixed.Args, fixSizes(arg, fix))
	}
	switch step := n.Step.(type) {
	case ir.Slice:
		step.Ranges = slices.Clone(step.Ranges)
		for k, r := range step.Ranges {
			step.Ranges[k] = ir.Range{Start: fix(r.Start), Stride: fix(r.Stride), Drop: r.Drop}
		}
		fixed.Step = step
	case ir.Roll:
		fixed.Step = ir.Roll{Axis: step.Axis, Shift: fix(step.Shift)}
	case ir.Pad:
		step.Before = fix(step.Before)
		fixed.Step = step
	case ir.Window:
		fixed.Step = ir.Window{Axis: step.Axis, Stride: fix(step.Stride)}
	case ir.Pull:
		step.Coords = all(step.Coords)
		fixed.Step = step
	}
	return fixed
}

// checkOpenAgainstFixed checks the package's promise for one program at one choice of sizes, and
// reports whether the program is valid there. open is nil if it evidently never is.
func checkOpenAgainstFixed(t *testing.T, p *ir.Program, open *ir.Graph, inputs []resolve.Input, sizes map[string]int64, random *rand.Rand) bool {
	fixed, err := graphOf(p, sizes, inputs)
	if holds := open != nil && meets(t, open, sizes); holds != (err == nil) {
		require.Fail(t, "the requirements are not exact", "%v at %v: they hold: %v, but resolving gives %v", p, sizes, holds, err)
	}
	if err != nil {
		return false
	}
	fix := ir.Rewriter(func(e *ir.Expr) *ir.Expr {
		if e.Op == ir.Name {
			return ir.Int(sizes[e.Name])
		}
		return e
	})
	zeros := func(b *ir.Buffer, _ int64) []byte { return make([]byte, b.Type.Size) }
	for i, output := range fixed.Outputs {
		want, got := output.Node, fixSizes(open.Outputs[i].Node, fix)
		require.Equal(t, ir.ShapeString(want.Shape), ir.ShapeString(got.Shape), "%v at %v", p, sizes)
		for n := min(ir.Product(want.Shape).Int, 6); n > 0; n-- {
			var index []int64
			for _, size := range want.Shape {
				index = append(index, random.Int64N(size.Int))
			}
			wanted, wantErr := reference.Trace(want, index, zeros)
			traced, err := reference.Trace(got, index, zeros)
			require.Equal(t, fmt.Sprint(wanted.Reads, wantErr), fmt.Sprint(traced.Reads, err), "%v at %v", p, sizes)
		}
	}
	return true
}

func TestRequirementsAreExactForRandomPrograms(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	valid := map[bool]int{}
	for seed := range uint64(300) {
		example := randprog.New(seed, randprog.Options{Open: true})
		p := parse(t, example.Text)
		var inputs []resolve.Input
		for _, in := range example.Inputs {
			inputs = append(inputs, resolve.Input{Type: in.Type, ColumnMajor: in.ColumnMajor})
		}
		open, err := graphOf(p, nil, inputs)
		require.NoError(t, err, "%v", p)
		require.True(t, checkOpenAgainstFixed(t, p, open, inputs, example.Sizes, random))
		for range 8 {
			sizes := maps.Clone(example.Sizes)
			for _, name := range open.Sizes {
				if random.IntN(2) == 0 {
					sizes[name] = 1 + random.Int64N(2*sizes[name]+2)
				}
			}
			valid[checkOpenAgainstFixed(t, p, open, inputs, sizes, random)]++
		}
	}
	assert.Greater(t, min(valid[true], valid[false]), 250)
}

func randomSize(random *rand.Rand, depth int) string {
	if depth == 0 {
		return []string{"a", "b", "a", "b", "0", "1", "2", "3", "4", "-1", "-2"}[random.IntN(11)]
	}
	forms := []string{
		"(%s + %s)", "(%s - %s)", "(%s * %s)", "(%s + %s)", "(%s - %s)", "(%s * %s)", "(%s // %s)", "(%s %% %s)", "(%s / %s)",
		"((%s * a) // (%s * a))", "((3*b) %% (2*b) + %s * %s)", // These cancel to divisions that fold.
		"((%s + %s) // 2)", "((%s - %s) %% 3)", "min(%s, %s)", "max(%s, %s)", "(%s << %s %% 3)", "(%s >> %s)",
	}
	return fmt.Sprintf(forms[random.IntN(len(forms))], randomSize(random, random.IntN(depth)), randomSize(random, random.IntN(depth)))
}

// Unlike those of randprog, these steps are not made to be valid: each ? is any size at all.
var wildSteps = []string{
	"slice(?:?)", "slice(?:?:?)", "slice(::?)", "slice(?::-1)", "slice(:?:-2)", "slice(?:)", "slice(:?)", "slice(?) |> flatten()",
	"pad(0, ?, ?)", `pad(0, ?, 0, mode="reflect")`, "roll(0, ?)", "window(0, ?, step=?) |> flatten()",
	"reshape(?, -1) |> permute() |> flatten()", "reshape(?, ?) |> flatten()", "reshape(-1, ?) |> slice(:, 0)", "broadcast(?)",
	`rearrange("(p q) -> (q p)", p=?)`, `repeat("n -> (n r)", r=?)`, "pull(i: ? -> i + ?)",
}

func wildProgram(t *testing.T, random *rand.Rand) *ir.Program {
	chain := func() string {
		text := "x"
		for range 1 + random.IntN(2) {
			text += " |> " + wildSteps[random.IntN(len(wildSteps))]
		}
		return text
	}
	text := "input unused: [a, b] input x: u8[?] output y = " + []string{chain(), chain(), chain(), "zip(u: x, v: " + chain() + " -> u + v)"}[random.IntN(4)]
	for strings.Contains(text, "?") {
		text = strings.Replace(text, "?", randomSize(random, random.IntN(4)), 1)
	}
	return parse(t, text)
}

func TestRequirementsAreExactForWildSizesWhateverIsProposed(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	lying := func() parser.Normalizer { return liar{normalize.New(), random} }
	for name, normalizer := range map[string]func() parser.Normalizer{"tlc's": normalize.New, "none": nil, "a liar": lying} {
		random = rand.New(rand.NewPCG(3, 4))
		valid := map[bool]int{}
		for range 300 {
			p := wildProgram(t, random)
			open, _ := parser.Resolve(p, parser.Setup{NewNormalizer: normalizer})
			for k := range int64(36) {
				valid[checkOpenAgainstFixed(t, p, open, nil, map[string]int64{"a": 1 + k/6, "b": 1 + k%6}, random)]++
			}
		}
		assert.Greater(t, min(valid[true], valid[false]), 900, name)
	}
}

func TestTheSearchGoesOnAfterALemmaIsRejected(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	p := parse(t, "input x: u8[a] output y = x"+strings.Repeat(" |> pad(0, 2, 3) |> slice(::2) |> slice(1:) |> window(0, 2) |> slice(:, 0)", 8))
	lost := 0
	open, err := parser.Resolve(p, parser.Setup{NewNormalizer: func() parser.Normalizer { return bungler{normalize.New(), &lost} }})
	require.NoError(t, err)
	require.Positive(t, lost)
	for a := range int64(20) {
		checkOpenAgainstFixed(t, p, open, nil, map[string]int64{"a": 1 + a}, random)
	}
}

// summary returns the first output's shape, then the bound sizes and the requirements.
func summary(g *ir.Graph) string {
	parts := []string{ir.ShapeString(g.Outputs[0].Node.Shape)}
	for _, bound := range g.Bound {
		parts = append(parts, bound.Name+" = "+bound.Value.String())
	}
	for _, requirement := range g.Conditions {
		parts = append(parts, requirement.Holds.String())
	}
	return strings.Join(parts, "; ")
}

func TestOpenShapesAndRequirementsArePlain(t *testing.T) {
	for steps, want := range map[string]string{
		`reshape(-1, 7) |> reshape(w, -1)`:                                         "[w, h]; h*w % 7 == 0",
		`rearrange("(h p) w -> p h w", p=16) |> reshape(h, w)`:                     "[h, w]; h % 16 == 0",
		`rearrange("(h p) w -> p h w", p=16) |> reshape(h/16, -1)`:                 "[h // 16, 16*w]; h % 16 == 0",
		`pad(0, 0, -h % 4) |> rearrange("(h p) w -> p (h w)", p=4) |> slice(:, 0)`: "[4]",
		`pad(0, 1, 1) |> pad(1, 1, 1) |> flatten() |> reshape(-1, w + 2)`:          "[h + 2, w + 2]",
		`slice(1:-1, ::-1)`:      "[max(h - 2, 0), w]",
		`slice(:h // 2, w // 2)`: "[h // 2]",
		`slice(::2, 1::2)`:       "[(h + 1) // 2, w // 2]",
		`slice(:3) |> window(1, 2) |> slice(..., 0) |> slice(:, 3:)`: "[3, w - 4]; h >= 3; w >= 2; w >= 4",
		`window(0, w)`:                      "[h - w + 1, w, w]; h >= w",
		`reshape(w, w)`:                     "[w, w]; h == w",
		`broadcast(3, 2, w)`:                "[3, 2, w]; h == 2 or h == 1",
		`slice(:, w - 3)`:                   "[h]; w >= 2",
		`cast(u8) |> map(v -> v + h)`:       "[h, w]; h <= 255",
		`slice(1:) |> pad(0, 1, 0, "edge")`: "[h, w]; h >= 2",
	} {
		g, err := graphOf(parse(t, "input x: [h, w] output y = x |> "+steps), nil, nil)
		require.NoError(t, err)
		assert.Equal(t, want, summary(g), steps)
	}
}

func TestShapesFromAnotherProgram(t *testing.T) {
	a, b := ir.Size("a"), ir.Size("b")
	for _, c := range []struct {
		text  string
		shape []*ir.Expr
		want  string
	}{
		{"input x: [2*h, 3] output y = x |> reshape(h, 6)", []*ir.Expr{a, b}, "[a // 2, 6]; h = a // 2; a % 2 == 0; b == 3"},
		{"input x: [b, a] output y = x |> reshape(a, b)", []*ir.Expr{a, b}, "[b, a]; b = a; a = b"},
		{"input x: [h*d, d] output y = x |> reshape(h, -1)", []*ir.Expr{ir.New(ir.Mul, b, a), a}, "[b, a*a]; h = b; d = a"},
		{"input x: [a*m] output y = x |> reshape(m, a)", []*ir.Expr{ir.New(ir.Mul, a, b)}, "[b, a]; m = b"},
		{"input x: [n] input z: [a] output y = concat(0, x, z)", []*ir.Expr{a}, "[a + a_2]; n = a; a = a_2"},
	} {
		g, err := graphOf(parse(t, c.text), nil, []resolve.Input{{Shape: c.shape, Shaped: true}})
		require.NoError(t, err)
		assert.Equal(t, c.want, summary(g), c.text)
	}
}
