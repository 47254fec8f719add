package engine

import (
	"bytes"
	"context"
	"encoding/binary"
	"flag"
	"iter"
	"math"
	"math/big"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tlc/tlc/exec/internal/kernel"
	"github.com/tlc/tlc/exec/internal/loop"
	"github.com/tlc/tlc/exec/internal/machine"
	"github.com/tlc/tlc/internal/testkit/guard"
	"github.com/tlc/tlc/ir"
)

var seeds = flag.Uint64("seeds", 200, "how many random regions to try")

// inOrder turns little-endian bytes into those of t, or back.
func inOrder(t ir.Type, element []byte) []byte {
	element = slices.Clone(element)
	if t.BigEndian {
		for word := range slices.Chunk(element, loop.WordSize(t)) {
			slices.Reverse(word)
		}
	}
	return element
}

func store(t ir.Type, values ...int64) []byte {
	data := []byte{}
	for _, v := range values {
		data = append(data, inOrder(t, binary.LittleEndian.AppendUint64(nil, uint64(v))[:t.Size])...)
	}
	return data
}

// points yields each position in r's target, with the environment that evaluates r there.
func points(r ir.Region, inputs [][]byte) iter.Seq2[int64, ir.Env] {
	env := ir.Env{Index: make([]int64, len(r.Extents)), Input: func(b *ir.Buffer, at int64) int64 {
		var word [8]byte
		copy(word[:], inOrder(b.Type, inputs[b.Input][int(at)*b.Type.Size:][:b.Type.Size]))
		return b.Type.Scalar.Wrap(int64(binary.LittleEndian.Uint64(word[:])))
	}}
	return func(yield func(int64, ir.Env) bool) {
		for i := range int64(product(r.Extents)) {
			flat := r.Target.Offset
			for k, extent := range slices.Backward(r.Extents) {
				env.Index[k], i = i%extent, i/extent
				flat += env.Index[k] * r.Target.Strides[k]
			}
			if !yield(flat, env) {
				return
			}
		}
	}
}

func product(extents []int64) int { return elements([]ir.Region{{Extents: extents}}) }

func eval(t *testing.T, e *ir.Expr, env ir.Env) *big.Int {
	value, err := e.Eval(env)
	if err != nil {
		t.Fatalf("%v at %v: %v", e, env.Index, err)
	}
	return value
}

// useTiles makes tiles so small that small regions have many, with remainders and several workers.
func useTiles(t *testing.T, bytes int) {
	old := machine.Tuning
	t.Cleanup(func() { machine.Tuning = old })
	s := &machine.Tuning
	s.Tile, s.MaxTile, s.Batch, s.Stage = bytes, 2*bytes, bytes, 32*bytes
	s.DstRun, s.Task, s.Thread = max(bytes/16, 16), 4*bytes, bytes
	s.Period, s.Call, s.Canvas = bytes, bytes/8, max(bytes/4, 2*machine.Line)
	s.MaxStage = 128 * bytes
	s.Stream, s.Cached, s.MinStaged, s.ShuffleRows = 1<<30, 1, 0, 0
}

// eachWay calls try with regions compiled for every kernel set, and several thread counts and footprints.
func eachWay(t *testing.T, target ir.Type, regions []ir.Region, try func(*Output)) {
	for _, set := range kernel.Available() {
		for _, o := range []Options{{Kernels: set}, {Kernels: set, Threads: 3, Footprint: 1 << 31}} {
			out, err := Compile(target, regions, o)
			require.NoError(t, err)
			try(out)
		}
	}
}

// agrees checks that regions write what the exact evaluator says, and nothing else. It returns their schedules.
func agrees(t *testing.T, target ir.Type, span int64, inputs [][]byte, regions ...ir.Region) (schedules string) {
	blank := bytes.Repeat([]byte{0xa5}, int(span)*target.Size)
	want := slices.Clone(blank)
	for _, r := range regions {
		for flat, env := range points(r, inputs) {
			copy(want[int(flat)*target.Size:], store(target, eval(t, r.Value, env).Int64()))
		}
	}
	guarded := make([][]byte, len(inputs))
	for i, input := range inputs {
		guarded[i] = guard.Bytes(t, len(input))
		copy(guarded[i], input)
	}
	got := guard.Bytes(t, len(want))
	eachWay(t, target, regions, func(out *Output) {
		schedules += out.String()
		for range 2 { // The second run finds the first one's frames.
			copy(got, blank)
			require.NoError(t, out.Check(t.Context(), guarded))
			require.NoError(t, out.Run(t.Context(), got, guarded))
			if !bytes.Equal(want, got) {
				require.Equal(t, want, got, "%v as %v by\n%v", regions, target, out)
			}
		}
	})
	return schedules
}

// randomly checks regions that draw makes, and that their schedules take each of some paths.
func randomly(t *testing.T, count uint64, draw func(*generator) (ir.Type, *ir.Expr), paths ...string) {
	var schedules strings.Builder
	for seed := range count {
		t.Run("", func(t *testing.T) {
			g := newGenerator(seed, 1500)
			useTiles(t, pick(g, 32, 256, 2048, 8192))
			target, value := draw(g)
			layout, span := g.target()
			schedules.WriteString(agrees(t, target, span, g.inputs, ir.Region{Extents: g.extents, Target: layout, Value: value, Valid: ir.Int(1)}))
		})
	}
	for _, path := range paths {
		require.True(t, strings.Contains(schedules.String(), path), path)
	}
}

func TestRandomRegions(t *testing.T) {
	paths := []string{"gather", "where", "swap bytes", "store", "in place", "weave"}
	if slices.Max(kernel.Available()).Streams() {
		paths = append(paths, "stream")
	}
	randomly(t, *seeds, func(g *generator) (ir.Type, *ir.Expr) {
		target := g.elementType()
		return target, g.element(target, g.IntN(4))
	}, paths...)
}

func TestFloatChains(t *testing.T) {
	randomly(t, *seeds/4, func(g *generator) (ir.Type, *ir.Expr) {
		g.extents = []int64{1 + g.Int64N(4), 200 + g.Int64N(400)}
		to := pick(g, ir.F32, ir.F32, ir.F16, ir.BF16, ir.U8, ir.I16)
		return to.Type(), cast(ir.F32, to, g.floats(1+g.IntN(3)))
	})
}

func TestReshapedViews(t *testing.T) {
	randomly(t, *seeds/2, func(g *generator) (ir.Type, *ir.Expr) {
		target := g.elementType()
		return target, g.reshaped(target)
	}, "stage a reshaped view")
}

func TestRowGathers(t *testing.T) {
	randomly(t, *seeds/4, func(g *generator) (ir.Type, *ir.Expr) {
		g.extents = []int64{2 + g.Int64N(6), 6 + g.Int64N(20), 8 + g.Int64N(40)}
		target, n := g.elementType(), g.extents[1]*g.extents[2]
		position := with(ir.Mod, g.buffer(ir.U8.Type(), g.extents[0], g.Int64).At(ir.Indices(1)[0]), 9)
		inner := pick(g, strides(0, g.extents[2], 1), strides(0, 1, g.extents[1]),
			with(ir.Add, strides(0, g.extents[2], -1), g.extents[2]-1))
		return target, g.buffer(target, 9*n, g.Int64).At(row(position, n, inner))
	}, "gather strided blocks")
}

func TestLookupsWithinRows(t *testing.T) {
	randomly(t, *seeds/4, func(g *generator) (ir.Type, *ir.Expr) {
		const length = 23
		g.extents = []int64{1 + g.Int64N(4), 1 + g.Int64N(9), 10 + g.Int64N(40)}
		target, rows := g.elementType(), g.extents[0]*g.extents[1]
		table := g.buffer(pick(g, ir.U8, ir.I16, ir.I64).Type(), rows*g.extents[2], func() int64 { return g.Int64N(length + 1) })
		entry := with(ir.Min, with(ir.Max, table.At(strides(g.extents[1]*g.extents[2], g.extents[2], 1)), 0), length-1)
		start := pick(g, strides(g.extents[1], 1, 0), strides(1, g.extents[0], 0), strides(1, 0, 0), with(ir.Add, strides(0, -1, 0), rows-1))
		return target, g.buffer(target, rows*length, g.Int64).At(row(start, length, entry))
	}, "look up")
}

// TestEveryOperation covers what the engine spells in other operations.
func TestEveryOperation(t *testing.T) {
	g := newGenerator(0, 1)
	g.extents = []int64{150}
	try := func(value func(x, y *ir.Expr) *ir.Expr, s ir.Scalar) {
		g.inputs = nil
		special := func() int64 {
			return pick(g, int64(g.Uint64()), g.Int64N(5)-2, 1<<(8*s.Size()-1), 0x7c01, 0x7f81, 1<<40+1<<32+1, 1<<25+1<<17+1)
		}
		e := value(g.buffer(s.Type(), 150, special).At(strides(1)), g.buffer(s.Type(), 150, special).At(strides(1)))
		t.Run("", func(t *testing.T) { agrees(t, e.To.Type(), 150, g.inputs, whole(e, 150)) })
	}
	for s := ir.Bool; s <= ir.C64; s++ {
		for to := ir.Bool; to <= ir.C64; to++ {
			try(func(x, _ *ir.Expr) *ir.Expr { return cast(s, to, x) }, s)
		}
		if s == ir.Bool || s == ir.C64 {
			continue
		}
		for _, fn := range []ir.Op{ir.Min, ir.Max, ir.Gt, ir.Ge} {
			try(func(x, y *ir.Expr) *ir.Expr { return on(s, fn, x, y) }, s)
		}
		try(func(x, y *ir.Expr) *ir.Expr {
			return on(s, ir.Where, cast(s, ir.Bool, on(s, ir.Lt, x, y)), on(s, ir.Abs, x), on(s, ir.Neg, y))
		}, s)
		for _, d := range []int64{1, 7, 16} {
			if s.IsInteger() {
				try(func(x, y *ir.Expr) *ir.Expr {
					return on(s, ir.Add, on(s, ir.Div, x, ir.Int(d)), on(s, ir.Mod, y, ir.Int(d)))
				}, s)
			}
		}
	}
}

// The next tile's index is computed before a tile is written, and must not disturb it.
func TestATableThatIsAlsoAnOperand(t *testing.T) {
	useTiles(t, 1024)
	const n = 2000
	entry := input(0, ir.U8.Type(), 2*n).At(strides(2))
	value := on(ir.F32, ir.Add, cast(ir.U8, ir.F32, entry), cast(ir.U8, ir.F32, input(0, ir.U8.Type(), 2*n).At(entry)))
	agrees(t, ir.F32.Type(), n, [][]byte{counting(2 * n)}, whole(value, n))
}

// overflowsAt reports whether a value on the path that e's lazy operators choose is not an int64.
func overflowsAt(t *testing.T, e *ir.Expr, env ir.Env) bool {
	for i, arg := range e.Args {
		if i > 0 && (e.Op == ir.Where || e.Op == ir.And || e.Op == ir.Or) {
			if holds := eval(t, e.Args[0], env).Sign() != 0; holds != (i == 1 && e.Op != ir.Or) {
				continue
			}
		}
		if overflowsAt(t, arg, env) {
			return true
		}
	}
	return !eval(t, e, env).IsInt64()
}

func TestCheckFindsTheFirstInvalidElement(t *testing.T) {
	extremes := []int64{math.MinInt64, math.MinInt64 + 1, math.MaxInt64, 1 << 62, -1 << 62, 1 << 32, 3037000500, -1}
	verdicts := map[string]int{}
	for seed := range *seeds {
		t.Run("", func(t *testing.T) {
			g := newGenerator(seed, 200)
			useTiles(t, pick(g, 32, 256, 8192))
			rarity := pick(g, 2, 30, 1000)
			var wild func(depth int) *ir.Expr
			wild = func(depth int) *ir.Expr {
				if depth == 0 {
					at, n := g.affine()
					table := &ir.Buffer{Name: "t", Input: len(g.inputs), Type: g.stored(ir.I64), Len: ir.Int(n)}
					values := make([]int64, n)
					for i := range values {
						if values[i] = g.Int64N(3); g.IntN(rarity) == 0 {
							values[i] = pick(g, extremes...)
						}
					}
					g.inputs = append(g.inputs, store(table.Type, values...))
					return table.At(at)
				}
				a, b := wild(depth-1), pick(g, wild(0), g.between(-2, 3), g.index(0))
				return pick(g, ir.New(pick(g, ir.Add, ir.Sub, ir.Mul, ir.And, ir.Or), a, b), ir.New(pick(g, ir.Neg, ir.Abs), a),
					ir.New(ir.Shl, a, ir.New(ir.Mod, b, ir.Int(70))), ir.New(ir.Where, b, a, ir.Int(1)), ir.New(ir.Mul, b, a))
			}
			layout, _ := g.target()
			r := ir.Region{Extents: g.extents, Target: layout, Value: wild(g.IntN(3))}
			r.Valid = pick(g, ir.Int(1), ir.New(ir.Lt, wild(g.IntN(3)), ir.Int(1<<40)))

			var want error
			verdict := "valid"
			for flat, env := range points(r, g.inputs) {
				if overflowsAt(t, r.Valid, env) || eval(t, r.Valid, env).Sign() != 0 && overflowsAt(t, r.Value, env) {
					want, verdict = &InvalidIndex{Flat: flat, Overflow: true}, "overflow"
					break
				}
				if eval(t, r.Valid, env).Sign() == 0 {
					want, verdict = &InvalidIndex{Flat: flat}, "range"
					break
				}
			}
			verdicts[verdict]++
			eachWay(t, ir.I64.Type(), []ir.Region{r}, func(out *Output) {
				require.Equal(t, want, out.Check(t.Context(), g.inputs), "%v where %v", r.Value, r.Valid)
			})
		})
	}
	require.Len(t, verdicts, 3)
}

func input(position int, t ir.Type, n int64) *ir.Buffer {
	return &ir.Buffer{Name: "x", Input: position, Type: t, Len: ir.Int(n)}
}

// whole returns the region that is all of a row-major tensor.
func whole(value *ir.Expr, shape ...int64) ir.Region {
	target, _ := ir.AffineOf(ir.Linearize(ir.Indices(len(shape)), ir.Ints(shape)), len(shape))
	return ir.Region{Extents: shape, Target: target, Value: value, Valid: ir.Int(1)}
}

func counting(n int) []byte {
	data := make([]byte, n)
	for i := range data {
		data[i] = byte(i*7 + i>>8 + 1)
	}
	return data
}

func TestWideAndEmptyElements(t *testing.T) {
	const n = 100
	i := ir.Indices(1)[0]
	for _, from := range []ir.Type{{Label: "empty"}, {Size: 5000, Label: "record"}, ir.C128.Type(), {Scalar: ir.C128, Size: 16, BigEndian: true}} {
		to, x := from, counting(n*from.Size)
		to.BigEndian = false
		var want []byte
		for k := range n {
			element := inOrder(from, x[k*k%n*from.Size:][:from.Size])
			if k%3 == 0 {
				clear(element)
			}
			want = append(want, element...)
		}
		value := ir.New(ir.Where, ir.New(ir.Mod, i, ir.Int(3)), input(0, from, n).At(ir.New(ir.Mod, ir.New(ir.Mul, i, i), ir.Int(n))), ir.Int(0))
		eachWay(t, to, []ir.Region{whole(value, n)}, func(out *Output) {
			got := counting(len(want))
			require.NoError(t, out.Run(t.Context(), got, [][]byte{x}))
			require.True(t, bytes.Equal(want, got), "%v", from)
		})
	}
}

func TestInvalidIndicesAreHarmless(t *testing.T) {
	i := ir.Indices(2)
	table := input(1, ir.I64.Type(), 4).At(i[0])
	inputs := [][]byte{guard.Bytes(t, 400), store(ir.I64.Type(), math.MinInt64, -1, 99, math.MaxInt64)}
	for _, at := range []*ir.Expr{
		ir.New(ir.Add, i[1], ir.Int(90)), ir.New(ir.Add, ir.New(ir.Mul, table, ir.Int(50)), i[1]), ir.New(ir.Sub, table, i[1]),
		ir.New(ir.Div, i[1], ir.Int(0)), ir.New(ir.Mod, table, ir.New(ir.Neg, i[1])), ir.New(ir.Shl, i[1], table),
	} {
		eachWay(t, ir.F32.Type(), []ir.Region{whole(input(0, ir.F32.Type(), 100).At(at), 4, 50)}, func(out *Output) {
			require.NoError(t, out.Run(t.Context(), guard.Bytes(t, 800), inputs))
		})
	}
}

func TestDeepChain(t *testing.T) {
	shapes := [][]*ir.Expr{ir.Ints([]int{6, 35}), ir.Ints([]int{10, 21}), ir.Ints([]int{14, 15})}
	flat := ir.Indices(1)[0]
	for step := range 300 {
		shape := shapes[step%len(shapes)]
		at := ir.Unlinearize(flat, shape)
		flat = ir.Linearize([]*ir.Expr{at[1], ir.New(ir.Mod, ir.New(ir.Sub, at[0], ir.Int(1)), shape[0])}, []*ir.Expr{shape[1], shape[0]})
	}
	agrees(t, ir.U8.Type(), 210, [][]byte{counting(210)}, whole(input(0, ir.U8.Type(), 210).At(flat), 210))
}

func TestManyTerms(t *testing.T) {
	i, total := ir.Indices(1)[0], ir.Int(0)
	for d := range int64(24) {
		total = ir.New(ir.Sub, with(ir.Mod, i, d+2), total)
	}
	agrees(t, ir.I32.Type(), 500, nil, whole(total, 500))
}

func TestMoreAxesThanBits(t *testing.T) {
	shape := append(slices.Repeat([]int64{1}, 70), 5)
	agrees(t, ir.U8.Type(), 5, nil, whole(with(ir.Mod, ir.Indices(71)[70], 3), shape...))
}

func TestCompileRefusesOpenSizes(t *testing.T) {
	_, err := Compile(ir.U8.Type(), []ir.Region{whole(ir.Size("n"), 4)}, Options{})
	require.ErrorContains(t, err, "n has no value")
}

func TestCancellation(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	eachWay(t, ir.I64.Type(), []ir.Region{whole(ir.Indices(1)[0], 100)}, func(out *Output) {
		require.ErrorIs(t, out.Run(ctx, make([]byte, 800), nil), context.Canceled)
	})
}

func TestOverflowsInCasts(t *testing.T) {
	const n = 3000
	x := input(0, ir.F32.Type(), n).At(strides(1))
	butTheLast := func(e *ir.Expr) *ir.Expr { return ir.New(ir.Where, with(ir.Lt, strides(1), n-1), e, ir.Int(0)) }
	for _, c := range []struct {
		value    *ir.Expr
		to       ir.Scalar
		last     float64
		overflow bool
	}{
		{cast(ir.F32, ir.F16, x), ir.F16, 65519, false},
		{cast(ir.F32, ir.F16, x), ir.F16, -65520, true},
		{cast(ir.F32, ir.F16, x), ir.F16, math.Inf(1), false},
		{cast(ir.F32, ir.F16, x), ir.F16, math.NaN(), false},
		{cast(ir.F32, ir.BF16, x), ir.BF16, math.MaxFloat32, true},
		{cast(ir.F32, ir.F8E4M3FN, x), ir.F8E4M3FN, 500, true},
		{cast(ir.F32, ir.F8E4M3FNUZ, x), ir.F8E4M3FNUZ, 500, true},
		{cast(ir.F32, ir.F8E8M0FNU, x), ir.F8E8M0FNU, 0, true},
		{cast(ir.F32, ir.F4E2M1FN, x), ir.F4E2M1FN, 500, false},
		{cast(ir.F32, ir.I8, x), ir.I8, 500, false},
		{on(ir.F16, ir.Min, cast(ir.F32, ir.F16, x), ir.Int(0)), ir.F16, 1e6, true},
		{butTheLast(cast(ir.F32, ir.F16, x)), ir.F16, 1e6, false},
	} {
		values := slices.Repeat([]int64{ir.FloatBits(ir.F32, 2)}, n)
		values[n-1] = ir.FloatBits(ir.F32, c.last)
		inputs, dst := [][]byte{store(ir.F32.Type(), values...)}, make([]byte, n*c.to.Size())
		eachWay(t, c.to.Type(), []ir.Region{whole(c.value, n)}, func(out *Output) {
			require.NoError(t, out.Run(t.Context(), dst, inputs))
			overflow, err := out.Overflows(t.Context(), dst, inputs)
			require.NoError(t, err)
			require.Equal(t, c.overflow, overflow, "%v of %v", c.value, c.last)
		})
	}
}

func TestOverflowsInEitherPartOfAComplexCast(t *testing.T) {
	const n = 3000
	for _, bigEndian := range []bool{false, true} {
		whole128, part := ir.C128.Type(), ir.F64.Type()
		whole128.BigEndian, part.BigEndian = bigEndian, bigEndian
		x := input(0, whole128, n).At(strides(1))
		butTheLast := ir.New(ir.Where, with(ir.Lt, strides(1), n-1), x, ir.Int(0))
		butTheFirst := ir.New(ir.Where, with(ir.Lt, strides(1), 1), ir.Int(0), x)
		for _, c := range []struct {
			value           *ir.Expr
			to              ir.Scalar
			real, imaginary float64
			overflow        bool
		}{
			{x, ir.C64, 1e300, 1, true},
			{x, ir.C64, 1, -1e300, true},
			{x, ir.C64, math.NaN(), 1e300, true},
			{x, ir.C64, 1, math.Inf(1), false},
			{x, ir.F32, math.Inf(1), 1e300, false},
			{butTheFirst, ir.C64, 1, 1e300, true},
			{butTheLast, ir.C64, 1, 1e300, false},
		} {
			parts := make([]int64, 2*n)
			parts[2*n-2], parts[2*n-1] = ir.FloatBits(ir.F64, c.real), ir.FloatBits(ir.F64, c.imaginary)
			eachWay(t, c.to.Type(), []ir.Region{whole(cast(ir.C128, c.to, c.value), n)}, func(out *Output) {
				overflow, err := out.Overflows(t.Context(), nil, [][]byte{store(part, parts...)})
				require.NoError(t, err)
				require.Equal(t, c.overflow, overflow, "%v of %v and %v", c.value, c.real, c.imaginary)
			})
		}
	}
}
