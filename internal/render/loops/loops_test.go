package loops_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tlc/tlc/internal/render/loops"
	"github.com/tlc/tlc/internal/testkit/randexpr"
	"github.com/tlc/tlc/internal/testkit/randprog"
	"github.com/tlc/tlc/internal/trusted/chain"
	"github.com/tlc/tlc/ir"
	"github.com/tlc/tlc/parser"
)

// firstOutput returns the shape and the element of a program's first output, and what its sizes meet.
func firstOutput(t *testing.T, text string) (shape []*ir.Expr, value *ir.Expr, given []*ir.Expr) {
	program, err := parser.Parse("p.tl", text)
	require.NoError(t, err)
	g, err := parser.Graph(program, nil, make([]parser.Input, len(program.Names(ir.InputStatement))))
	require.NoError(t, err, text)
	for _, name := range g.Sizes {
		given = append(given, ir.New(ir.Ge, ir.Size(name), ir.Int(1)))
	}
	for _, condition := range g.Conditions {
		given = append(given, condition.Holds)
	}
	n := g.Outputs[0].Node
	return n.Shape, chain.At(n, ir.Indices(len(n.Shape))).Value, given
}

func isInput(b *ir.Buffer) bool { return !b.IsLiteral() }

// written runs a nest on inputs whose elements all differ, and returns what it writes.
func written(t *testing.T, nest loops.Nest, sizes map[string]int64) (elements []int64) {
	element := func(b *ir.Buffer, at int64) int64 { return int64(b.Input+1)<<20 + at }
	env := ir.Env{Sizes: sizes, Index: make([]int64, len(nest.Box)), Input: element}
	eval := func(e *ir.Expr) int64 {
		value, err := e.Eval(env)
		require.NoError(t, err)
		return value.Int64()
	}
	var run func([]loops.Statement)
	run = func(statements []loops.Statement) {
		for _, statement := range statements {
			switch s := statement.(type) {
			case loops.Loop:
				require.LessOrEqual(t, eval(s.From), eval(s.To))
				for env.Index[s.Axis] = eval(s.From); env.Index[s.Axis] < eval(s.To); env.Index[s.Axis]++ {
					run(s.Body)
				}
			case loops.Branch:
				run(map[bool][]loops.Statement{true: s.Then, false: s.Else}[eval(s.Test) != 0])
			case loops.Store:
				elements = append(elements, eval(s.Value))
			case loops.Copy:
				for k := range eval(s.Count) {
					elements = append(elements, element(s.Input, eval(s.Position)+k))
				}
			case loops.Clear:
				elements = append(elements, make([]int64, eval(s.Count))...)
			}
		}
	}
	run(nest.Body)
	return elements
}

func TestArrangedWritesWhatPlainDoes(t *testing.T) {
	for seed := range uint64(randexpr.Trials(150)) {
		p := randprog.New(seed, randprog.Options{
			Open: true, NoEmpty: true, OneOutput: true, MovementOnly: true, NoInputIndex: true,
			Steps: 3, Elements: 60, Types: []ir.Type{ir.I32.Type()},
		})
		shape, value, given := firstOutput(t, p.Text)
		if !value.Contains(func(e *ir.Expr) bool { return e.Op == ir.Number }) {
			arranged := loops.Arranged(shape, value, given, isInput)
			require.Equal(t, written(t, loops.Plain(shape, value), p.Sizes), written(t, arranged, p.Sizes), p.Text)
		}
	}
}

func outline(statements []loops.Statement) string {
	var words []string
	for _, statement := range statements {
		switch s := statement.(type) {
		case loops.Loop:
			words = append(words, "for("+outline(s.Body)+")")
		case loops.Branch:
			words = append(words, "if("+outline(s.Then)+"; "+outline(s.Else)+")")
		default:
			words = append(words, strings.TrimPrefix(fmt.Sprintf("%T", s), "loops."))
		}
	}
	return strings.Join(words, " ")
}

func TestWindowsOnPadsAreRightAtEverySize(t *testing.T) {
	for _, mode := range []string{"constant", "edge", "reflect", "symmetric", "wrap"} {
		for _, steps := range []string{
			`pad(1, k // 2, k, MODE) |> window(1, k, step=3)`,
			`pad(1, k, 1, MODE) |> window(1, k) |> flip(1, 2)`,
			`pad(0, 1, 1, MODE) |> pad(1, 1, 1, MODE) |> window(0, 3, step=2) |> window(1, 3)`,
		} {
			steps = strings.ReplaceAll(steps, "MODE", fmt.Sprintf("mode=%q", mode))
			shape, value, given := firstOutput(t, "size k input x: [h, w] output y = x |> "+steps)
			nest := loops.Arranged(shape, value, given, isInput)
			for n := range int64(36) {
				sizes := map[string]int64{"h": 1 + n%7, "w": 1 + n%9, "k": 1 + n%4 + n/30}
				require.Equal(t, written(t, loops.Plain(shape, value), sizes), written(t, nest, sizes), "%s at %v", steps, sizes)
			}
		}
	}
}

func TestEverydayStepsGetTheLoopsThatAPersonWouldWrite(t *testing.T) {
	for steps, want := range map[string]string{
		`reshape(-1)`:                       "Copy",
		`permute(1, 0, 2)`:                  "for(for(Copy))",
		`rearrange("h w c -> (w h) c")`:     "for(for(Copy))",
		`rearrange("h w c -> c (h w)")`:     "for(for(Store))",
		`pad(1, 1, 2)`:                      "for(Clear Copy Clear)",
		`pad(0, 1, 1) |> pad(2, 0, 1)`:      "for(if(for(Copy Store); Clear))",
		`roll(2, c // 2)`:                   "for(Copy Copy)",
		`pad(2, 1, 1, mode="edge")`:         "for(Store Copy Store)",
		`repeat("h w c -> h w (c r)", r=2)`: "for(Store Store)",
		`pad(2, 9, 9) |> window(2, 19)`:     "for(for(Clear Copy Clear) for(Copy) for(Clear Copy Clear))",
	} {
		shape, value, given := firstOutput(t, "input x: [h, w, c] output y = x |> "+steps)
		nest := loops.Arranged(shape, value, given, isInput)
		assert.Equal(t, want, outline(nest.Body), steps)
		for _, size := range []int64{1, 2, 5, 23} {
			sizes := map[string]int64{"h": 2, "w": 3, "c": size}
			assert.Equal(t, written(t, loops.Plain(shape, value), sizes), written(t, nest, sizes), steps)
		}
	}
}

func TestVisitingLeavesOutLoopsThatChangeNothing(t *testing.T) {
	shape, value, given := firstOutput(t, `input x: [n] input w: [m] output y = x |> repeat("n -> 3 (n r)", r=m)`)
	nest, first := loops.Visiting(shape, value, given)
	assert.Len(t, written(t, nest, map[string]int64{"n": 4, "m": 5}), 4)
	assert.Equal(t, "[0, m*i1]", ir.ShapeString(first))
}
