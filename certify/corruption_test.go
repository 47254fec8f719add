package certify_test

import (
	"cmp"
	"context"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/tlc/tlc/internal/grid"

	"github.com/stretchr/testify/require"

	"github.com/tlc/tlc/certify"
	"github.com/tlc/tlc/internal/search/effort"
	"github.com/tlc/tlc/internal/search/prover"
	"github.com/tlc/tlc/internal/search/simplify"
	"github.com/tlc/tlc/internal/testkit/randexpr"
	"github.com/tlc/tlc/internal/testkit/randprog"
	"github.com/tlc/tlc/internal/trusted/check"
	"github.com/tlc/tlc/internal/trusted/goals"
	"github.com/tlc/tlc/internal/trusted/reference"
	"github.com/tlc/tlc/ir"
	"github.com/tlc/tlc/lower"
	"github.com/tlc/tlc/parser"
)

// A victim is a copy of an output's loops, with their proofs, that is about to be corrupted.
type victim struct {
	*rand.Rand
	lower.Loops
	node   *ir.Node
	region *ir.Region // one of them
}

func (v *victim) nudge(numbers ...*int64) {
	if len(numbers) > 0 {
		*numbers[v.IntN(len(numbers))] += 2*v.Int64N(2) - 1
	}
}

func each(list []int64) (numbers []*int64) {
	for i := range list {
		numbers = append(numbers, &list[i])
	}
	return numbers
}

// editable copies e, and returns its constants. Subterms are shared as before, so a proof still lines up.
func editable(e *ir.Expr) (_ *ir.Expr, constants []*int64) {
	copies := map[*ir.Expr]*ir.Expr{}
	ir.Walk(func(node *ir.Expr) {
		clone := *node
		clone.Args = nil
		for _, arg := range node.Args {
			clone.Args = append(clone.Args, copies[arg])
		}
		if copies[node] = &clone; node.Op == ir.Const {
			constants = append(constants, &clone.Int)
		}
	}, e)
	return copies[e], constants
}

// withoutAStep returns n with one step on its main chain turned into a reshape, or nil.
func withoutAStep(random *rand.Rand, n *ir.Node) *ir.Node {
	if len(n.Args) == 0 {
		return nil
	}
	changed, source := *n, n.Args[0]
	if source.Type == n.Type && ir.Product(source.Shape).Int == ir.Product(n.Shape).Int && random.IntN(3) > 0 {
		changed.Step, changed.Args = ir.Reshape{}, n.Args[:1]
	} else if changed.Args = slices.Concat([]*ir.Node{withoutAStep(random, source)}, n.Args[1:]); changed.Args[0] == nil {
		return nil
	}
	return &changed
}

var corruptions = map[string]func(v *victim){
	"a target stride": func(v *victim) { v.nudge(each(v.region.Target.Strides)...) },
	"a target offset": func(v *victim) { v.nudge(&v.region.Target.Offset) },
	"an extent":       func(v *victim) { v.nudge(each(v.region.Extents)...) },
	"a source stride, offset or value": func(v *victim) {
		var constants []*int64
		v.region.Value, constants = editable(v.region.Value)
		v.nudge(constants...)
	},
	"a dropped step": func(v *victim) {
		if shorter := withoutAStep(v.Rand, v.node); shorter != nil {
			if loops, ok := lower.Output(context.Background(), shorter, lower.Regions); ok {
				v.Loops = loops
			}
		}
	},
	"a dropped region": func(v *victim) { v.Regions = v.Regions[:len(v.Regions)-1] },
	"a dropped region and its cut": func(v *victim) {
		if last := len(v.Cuts) - 1; last >= 0 && !v.Cuts[last].Tile {
			v.Regions, v.Cuts = v.Regions[:len(v.Regions)-1], v.Cuts[:last]
		}
	},
	"an extra region": func(v *victim) { v.Regions, v.Proofs = append(v.Regions, v.Regions[0]), append(v.Proofs, v.Proofs[0]) },
	"a region on top of another": func(v *victim) {
		last := len(v.Regions) - 1
		v.Regions[0], v.Proofs[0] = v.Regions[last], v.Proofs[last]
	},
	"another region's value": func(v *victim) {
		if other := v.Regions[v.IntN(len(v.Regions))]; len(other.Extents) == len(v.region.Extents) {
			v.region.Value = other.Value
		}
	},
}

// elementAt returns an element of stored data as an expression sees it.
func elementAt(t ir.Type, data []byte, at int64) int64 {
	return reference.ElementValue(t, data[int(at)*t.Size:][:t.Size])
}

// writes runs regions the slow way, and reports whether they write each element of want just once.
func writes(regions []ir.Region, inputs [][]byte, t ir.Type, want []byte) bool {
	elements, written := int64(len(want)/t.Size), map[int64]bool{}
	env := ir.Env{Input: func(b *ir.Buffer, at int64) int64 { return elementAt(b.Type, inputs[b.Input], at) }}
	for _, region := range regions {
		for flat := range grid.Volume(region.Extents) {
			env.Index = grid.Unravel(flat, region.Extents)
			at := ir.AtIndex(ir.Ints(env.Index))(region.Target.Expr()).Int
			value, err := region.Value.Eval(env)
			if err != nil || at < 0 || at >= elements || written[at] || t.Scalar.Wrap(value.Int64()) != elementAt(t, want, at) {
				return false
			}
			written[at] = true
		}
	}
	return int64(len(written)) == elements
}

// accepts reports whether loops pass with the proofs of equality that they carry, and whether with new ones.
func accepts(n *ir.Node, loops lower.Loops) (replayed, searched bool) {
	prove := func(goal check.Goal) error {
		proof, _ := simplify.Prove(goal, &effort.Budget{Steps: 50_000}, nil)
		return check.Check(goal, proof)
	}
	replay := func(i int, stated goals.RegionGoals) error {
		return cmp.Or(stated.CheckSame(new(check.Budget), loops.Proofs[i]), prove(stated.InRange))
	}
	afresh := func(_ int, stated goals.RegionGoals) error {
		return cmp.Or(prove(stated.Same()), prove(stated.InRange))
	}
	return goals.CheckLoops(n, loops.Cuts, loops.Regions, replay) == nil, goals.CheckLoops(n, loops.Cuts, loops.Regions, afresh) == nil
}

// certifiedLoops returns a copy of the loops of a result's first output.
func certifiedLoops(result *certify.Result) lower.Loops {
	loops := lower.Loops{Cuts: slices.Clone(result.Record.Loops[0].Cuts)}
	for _, stored := range result.Record.Loops[0].Regions {
		region := stored.Region
		region.Extents, region.Target.Strides = slices.Clone(region.Extents), slices.Clone(region.Target.Strides)
		region.Value, _ = editable(region.Value)
		loops.Regions, loops.Proofs = append(loops.Regions, region), append(loops.Proofs, stored.Proof)
	}
	return loops
}

func TestEveryCorruptionThatChangesTheResultIsRejected(t *testing.T) {
	harmful := map[string]int{}
	for seed := range uint64(randexpr.Trials(250)) {
		p := randprog.New(seed, randprog.Options{Elements: 40, OneOutput: true, NoEmpty: true, Types: []ir.Type{ir.I32.Type(), ir.F32.Type()}})
		g, err := p.Graph()
		require.NoError(t, err, p)
		result, err := certify.Certify(t.Context(), prover.Search{}, goals.Of(g))
		require.NoError(t, err, p)
		if result.Record.Loops[0].Verbatim || slices.ContainsFunc(g.Nodes, func(n *ir.Node) bool { return n.Type.Scalar.IsComplex() }) {
			continue
		}
		n := g.Outputs[0].Node
		want, err := reference.Evaluate(n, p.Data())
		require.NoError(t, err, p)
		intact := certifiedLoops(result)
		replayed, _ := accepts(n, intact)
		require.True(t, replayed && writes(intact.Regions, p.Data(), n.Type, want), p)

		random := rand.New(rand.NewPCG(seed, 1))
		for _, name := range slices.Sorted(maps.Keys(corruptions)) {
			v := &victim{Rand: random, Loops: certifiedLoops(result), node: n}
			v.region = &v.Regions[random.IntN(len(v.Regions))]
			if corruptions[name](v); !writes(v.Regions, p.Data(), n.Type, want) {
				replayed, searched := accepts(n, v.Loops)
				require.False(t, replayed || searched, "%s: %v in\n%v", name, v.Regions, p)
				harmful[name]++
			}
		}
	}
	for name := range corruptions {
		require.Greater(t, harmful[name], 20, name)
	}
}

// These change no result for valid inputs, so the test above cannot see them.
func TestLoopsThatAreRightButUnsafeAreRejected(t *testing.T) {
	program, err := parser.Parse("", "input x: f32[5] input t: i32[4] output y = x |> take(0, t)")
	require.NoError(t, err)
	g, err := parser.Graph(program, nil, make([]parser.Input, 2))
	require.NoError(t, err)
	result, err := certify.Certify(t.Context(), prover.Search{}, goals.Of(g))
	require.NoError(t, err)
	passes := func(change func(*ir.Region)) bool {
		loops := certifiedLoops(result)
		change(&loops.Regions[0])
		replayed, searched := accepts(g.Outputs[0].Node, loops)
		return replayed || searched
	}
	detour := func(step int64) func(*ir.Region) {
		return func(r *ir.Region) {
			far := ir.New(ir.Mul, ir.Indices(1)[0], ir.Int(step))
			r.Value = r.Value.WithArgs(ir.New(ir.Add, r.Value.Args[0], ir.New(ir.Sub, far, far)))
		}
	}
	require.True(t, passes(detour(1<<60)))
	require.False(t, passes(detour(1<<62)), "overflow")
	cancelled := func(offset int64) func(*ir.Region) {
		return func(r *ir.Region) {
			entry := g.Inputs[1].Node.Step.(ir.Stored).Buffer.At(ir.New(ir.Add, ir.Indices(1)[0], ir.Int(offset)))
			unused := ir.New(ir.Where, ir.New(ir.Lt, ir.Indices(1)[0], ir.Int(3)), ir.New(ir.Sub, entry, entry), ir.Int(0))
			r.Value = r.Value.WithArgs(ir.New(ir.Add, r.Value.Args[0], unused))
		}
	}
	require.True(t, passes(cancelled(1)))
	require.False(t, passes(cancelled(2)), "a read past the end")
	require.False(t, passes(cancelled(-1)), "a read before the start")
	require.False(t, passes(func(r *ir.Region) { r.Valid = ir.Int(1) }), "no check of the indices")
	require.False(t, passes(func(r *ir.Region) {
		r.Valid = ir.New(ir.Ge, g.Inputs[1].Node.Step.(ir.Stored).Buffer.At(ir.Indices(1)[0]), ir.Int(0))
	}), "half a check")
}
