package goals_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tlc/tlc/internal/testkit/randexpr"
	"github.com/tlc/tlc/internal/testkit/randprog"
	"github.com/tlc/tlc/internal/trusted/goals"
	"github.com/tlc/tlc/ir"
	"github.com/tlc/tlc/parser"
)

func pick(random *rand.Rand, choices ...string) string { return choices[random.IntN(len(choices))] }

// filled puts a random size in the place of each "?".
func filled(random *rand.Rand, text string, depth int) string {
	for strings.Contains(text, "?") {
		size := pick(random, "m", "n", "m", "n", "1", "2", "3", "5")
		if depth > 0 && random.IntN(2) == 0 {
			size = filled(random, pick(random, "(? + ?)", "(? - ?)", "(? * ?)", "(? // ?)", "(? % ?)", "((m*n) // ((3*n) % (2*n)))", "min(?, ?)"), depth-1)
		}
		text = strings.Replace(text, "?", size, 1)
	}
	return text
}

func randomSteps(random *rand.Rand) string {
	return filled(random, pick(random,
		"slice(?) |> flatten()", "slice(?:)", "slice(:?)", "roll(0, ?)", "pad(0, ?, 0)", "window(0, ?) |> flatten()", "reshape(-1, ?) |> flatten()",
	), 2)
}

func state(t *testing.T, text string) *goals.Statement {
	program, err := parser.Parse("test.tl", text)
	require.NoError(t, err, text)
	subject, err := goals.Resolve(goals.Program{Syntax: program})
	if err != nil {
		return nil
	}
	statement, err := goals.State(subject)
	require.NoError(t, err, text)
	return statement
}

func binds(t *testing.T, text string, sizes map[string]int64) bool {
	program, err := parser.Parse("test.tl", text)
	require.NoError(t, err, text)
	_, err = parser.Graph(program, sizes, nil)
	return err == nil
}

// The whole program's conditions hold just where it binds, and a claim's just where the program would
// bind if it had only the steps that the claim reads.
func TestConditionsHoldExactlyWhereTheStepsBind(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	outcomes := map[[2]bool]int{}
	for range randexpr.Trials(150) {
		head := "input x: u8[m] input z: u8[n] " + filled(random, pick(random, "", "", "assume ? != ? ", "assume ? % ? < 2 or ? > 3 "), 1)
		lets := make([]string, 3)
		for k := range lets {
			lets[k] = fmt.Sprintf("let t%d = %s |> %s ", k, pick(random, "x", "x", "z"), randomSteps(random))
		}
		read := random.IntN(len(lets))
		claim := fmt.Sprintf("output u = t%d |> %s |> pull(i: 1 -> 0)", read, randomSteps(random))
		whole := head + strings.Join(lets, "") + claim + " |> broadcast(m) |> " + randomSteps(random)
		statement := state(t, whole)
		if statement == nil {
			continue
		}

		for range 12 {
			sizes := map[string]int64{"m": 1 + random.Int64N(12), "n": 1 + random.Int64N(6)}
			outcome := [2]bool{binds(t, whole, sizes), binds(t, head+lets[read]+claim, sizes)}
			require.Equal(t, outcome[0], statement.Scope.Meets(sizes), "%s at %v", whole, sizes)
			require.Equal(t, outcome[1], statement.Claims[0].Scope.Meets(sizes), "%s at %v", whole, sizes)
			outcomes[outcome]++
		}
	}
	for _, outcome := range [][2]bool{{true, true}, {false, true}, {false, false}} {
		assert.Greater(t, outcomes[outcome], 100, outcome)
	}
}

func TestEveryResolvedGraphIsWellFormed(t *testing.T) {
	for seed := range uint64(randexpr.Trials(300)) {
		p := randprog.New(seed, randprog.Options{Bits: seed%2 == 0})
		g, err := p.Graph()
		require.NoError(t, err, p)
		_, err = goals.State(goals.Of(g))
		require.NoError(t, err, p)
	}
}

func TestAMalformedGraphIsRefused(t *testing.T) {
	longer := func(n *ir.Node) { n.Shape = append(ir.Ints([]int64{n.Shape[0].Int + 1}), n.Shape[1:]...) }
	step := func(s ir.Step) func(*ir.Node) { return func(n *ir.Node) { n.Step = s } }
	whole := ir.Range{Start: ir.Int(0), Stride: ir.Int(1)}
	for _, c := range []struct {
		steps  string
		change func(*ir.Node)
	}{
		{"", longer},
		{"|> flatten()", longer},
		{"|> flip()", longer},
		{"|> flip()", step(ir.Flip{Axes: []int{2}})},
		{"|> flip()", step(nil)},
		{"|> flip()", func(n *ir.Node) { n.Type = ir.F64.Type() }},
		{"|> flip()", func(n *ir.Node) { n.Args = []*ir.Node{n} }},
		{"|> flip()", func(n *ir.Node) { n.Shape = []*ir.Expr{ir.Size("n"), ir.Int(6)} }},
		{"|> permute()", step(ir.Permute{Axes: []int{0, 1}})},
		{"|> permute()", step(ir.Permute{Axes: []int{1, 1}})},
		{"|> broadcast(4, 6)", longer},
		{"|> roll(0, 1)", step(ir.Roll{})},
		{"|> slice(1:)", longer},
		{"|> slice(1:)", step(ir.Slice{Ranges: []ir.Range{{Start: ir.Int(1), Stride: ir.Int(-1)}, whole}})},
		{"|> slice(1:)", step(ir.Slice{Ranges: []ir.Range{whole}})},
		{"|> pad(0, 1, 1)", step(ir.Pad{Before: ir.Int(3), Value: ir.Int(0)})},
		{"|> pad(0, 1, 1)", step(ir.Pad{Before: ir.Int(1)})},
		{`|> slice(:0) |> pad(0, 0, 0, mode="wrap")`, longer},
		{"|> window(0, 2)", longer},
		{"|> window(0, 2)", step(ir.Window{Stride: ir.Int(2)})},
		{"|> take(0, t)", longer},
		{"|> pull(i: 4 -> i, 0)", step(ir.Pull{Coords: ir.Indices(2)})},
		{"|> pull(i: 4 -> i, 0)", step(ir.Pull{Coords: ir.Indices(1)})},
		{"|> map(v -> v + 1)", longer},
		{"|> map(v -> v + 1)", step(ir.Zip{Value: &ir.Expr{Op: ir.Operand, Int: 1}})},
		{"|> bitcast(u8)", longer},
		{"|> bitcast(u8)", func(n *ir.Node) { n.Type = ir.U16.Type() }},
		{"output z = concat(0, x, x)", longer},
		{"output z = arange(u8[256])", longer},
	} {
		program, err := parser.Parse("test.tl", "const t = [1, 0] input x: f32[4, 6] output y = x "+c.steps)
		require.NoError(t, err)
		g, err := parser.Graph(program, nil, nil)
		require.NoError(t, err)
		c.change(g.Outputs[len(g.Outputs)-1].Node)
		_, err = goals.State(goals.Of(g))
		assert.ErrorContains(t, err, "the graph is malformed", c.steps)
	}

	program, err := parser.Parse("test.tl", "input x: [n] output y = x |> slice(5)")
	require.NoError(t, err)
	open, err := parser.Graph(program, nil, nil)
	require.NoError(t, err)
	_, err = goals.State(goals.Of(open))
	assert.ErrorContains(t, err, "only with its program")
}
