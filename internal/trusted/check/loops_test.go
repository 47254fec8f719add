package check_test

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tlc/tlc/internal/trusted/check"
	"github.com/tlc/tlc/ir"
)

// points lists the indices of a box.
func points(extents []int64) [][]int64 {
	all := make([][]int64, ir.Product(ir.Ints(extents)).Int)
	for flat := range all {
		all[flat], _ = ir.Fixed(ir.Unlinearize(ir.Int(int64(flat)), ir.Ints(extents)))
	}
	return all
}

// positions lists the values of an affine map over a box.
func positions(a ir.Affine, extents []int64) (values []int64) {
	for _, index := range points(extents) {
		value := a.Offset
		for k, i := range index {
			value += i * a.Strides[k]
		}
		values = append(values, value)
	}
	return values
}

// randomCover cuts a loop at random. If sloppy, cuts need not divide their loops.
func randomCover(random *rand.Rand, count int64, sloppy bool) (cuts []check.Cut, regions []ir.Region) {
	nests := []ir.Region{{Extents: []int64{count}, Target: ir.Affine{Strides: []int64{1}}}}
	for range random.IntN(10) {
		cut := check.Cut{Nest: random.IntN(len(nests)), Tile: random.IntN(2) == 0}
		cut.Axis = random.IntN(len(nests[cut.Nest].Extents))
		extent := nests[cut.Nest].Extents[cut.Axis]
		cut.At = 1 + random.Int64N(max(extent, 0)+1)
		if sloppy || cut.At < extent && (!cut.Tile || cut.At > 1 && extent%cut.At == 0) {
			cuts, nests = append(cuts, cut), cut.Apply(nests)
		}
	}
	for _, nest := range nests {
		region := ir.Region{Target: ir.Affine{Offset: nest.Target.Offset}}
		for k, extent := range nest.Extents {
			if extent > 1 {
				region.Extents, region.Target.Strides = append(region.Extents, extent), append(region.Target.Strides, nest.Target.Strides[k])
			}
		}
		regions = append(regions, region)
	}
	return cuts, regions
}

func TestCoversAcceptsOnlyExactCovers(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for trial := range 6000 {
		count, fault := 1+random.Int64N(48), trial%8
		cuts, regions := randomCover(random, count, fault == 1)
		i := random.IntN(len(regions))
		switch r := &regions[i]; {
		case fault == 2:
			r.Target.Offset++
		case fault == 3:
			regions = slices.Delete(regions, i, i+1)
		case fault == 4:
			regions = append(regions, *r)
		case fault == 5:
			count--
		case fault == 6 && len(r.Extents) > 0:
			r.Extents[random.IntN(len(r.Extents))]--
		case fault == 7 && len(r.Extents) > 0:
			r.Target.Strides[random.IntN(len(r.Extents))]++
		}
		if err := check.Covers(count, cuts, regions); err != nil {
			require.NotZero(t, fault, "%v", err)
			continue
		}
		var written []int64
		for _, r := range regions {
			written = append(written, positions(r.Target, r.Extents)...)
		}
		slices.Sort(written)
		require.Equal(t, positions(ir.Affine{Strides: []int64{1}}, []int64{count}), written, "%v %v", cuts, regions)
	}
}

func TestCoversRefusesCutsOfNothing(t *testing.T) {
	for _, cut := range []check.Cut{{Nest: -1, At: 2}, {Nest: 1, At: 2}, {Axis: -1, At: 2}, {Axis: 1, At: 2}, {Tile: true}, {At: -2, Tile: true}, {At: math.MinInt64}} {
		require.ErrorContains(t, check.Covers(8, []check.Cut{cut}, make([]ir.Region, 2)), "a cut")
	}
	require.NoError(t, check.Covers(0, nil, nil))
}

// nearOverflow returns an expression in two indices whose subterms are often near the ends of int64.
func nearOverflow(random *rand.Rand, depth int) *ir.Expr {
	if depth == 0 {
		constant := []int64{0, 1, 2, 3, 61, 62, 63, 1 << 31, 1 << 32, 1 << 61, 1 << 62, math.MaxInt64 - 1, math.MaxInt64}[random.IntN(13)]
		if random.IntN(3) == 0 {
			constant = ^constant
		}
		index := ir.Indices(2)
		return []*ir.Expr{ir.Int(constant), ir.Int(constant), index[0], index[1], table.At(index[0])}[random.IntN(5)]
	}
	e := &ir.Expr{Op: ir.Add + ir.Op(random.IntN(int(ir.Where-ir.Add)+1))}
	if random.IntN(3) == 0 {
		e.Op = ir.Add + ir.Op(random.IntN(3))
	}
	arity, ok := map[ir.Op]int{ir.Not: 1, ir.Neg: 1, ir.Abs: 1, ir.Where: 3}[e.Op]
	if !ok {
		arity = 2
	}
	for range arity {
		e.Args = append(e.Args, nearOverflow(random, random.IntN(depth)))
	}
	return e
}

func TestWhatFitsNeverOverflows(t *testing.T) {
	random, extents, fitting := rand.New(rand.NewPCG(2, 2)), []int64{4, 2}, 0
	const trials = 8000
	for range trials {
		e := nearOverflow(random, 3)
		if check.Fits(extents, e) != nil {
			continue
		}
		fitting++
		for _, index := range points(extents) {
			ir.Walk(func(subterm *ir.Expr) {
				value, err := subterm.Eval(ir.Env{Index: index})
				if err == ir.ErrIntegerSize || err == nil && !value.IsInt64() { //nolint:errorlint // Eval does not wrap it.
					require.Fail(t, "overflow", "%v in %v at %v", subterm, e, index)
				}
			}, e)
		}
	}
	require.InDelta(t, trials*3/4, fitting, trials/5)
}

// computedTable returns elementwise operations on a table, which often wrap round in their type.
func computedTable(random *rand.Rand, scalar ir.Scalar, depth int) *ir.Expr {
	if depth == 0 {
		return []*ir.Expr{table.At(ir.Indices(1)[0]), ir.Indices(1)[0], ir.Int(random.Int64N(9) - 2), ir.Int(125)}[random.IntN(4)]
	}
	funcs := []ir.Op{ir.Cast, ir.Neg, ir.Abs, ir.Where, ir.Add + ir.Op(random.IntN(int(ir.Ge-ir.Add)+1))}
	e := &ir.Expr{Op: ir.Apply, Func: funcs[min(random.IntN(16), 4)], From: scalar, To: scalar}
	if e.Func == ir.Cast {
		e.From = ir.Bool + ir.Scalar(random.IntN(int(ir.F64-ir.Bool)+1))
	}
	for range cmp.Or(map[ir.Op]int{ir.Cast: 1, ir.Neg: 1, ir.Abs: 1, ir.Where: 3}[e.Func], 2) {
		e.Args = append(e.Args, computedTable(random, e.From, random.IntN(depth)))
	}
	return e
}

// Adding a constant that takes an extreme element just past 64 bits shows whether its bounds hold it.
func TestAComputedTableIsBoundedByItsOperations(t *testing.T) {
	random, bounded := rand.New(rand.NewPCG(4, 4)), 0
	for range 4000 {
		e := computedTable(random, ir.I8+ir.Scalar(random.IntN(int(ir.U64-ir.I8)+1)), 3)
		for i := range int64(4) {
			value, err := e.Eval(ir.Env{Index: []int64{i}})
			require.NoError(t, err)
			for _, end := range []int64{math.MinInt64, math.MaxInt64} {
				if room, fits := ir.Fold(ir.Sub, end, value.Int64()); fits {
					past := ir.New(ir.Add, ir.New(ir.Add, e, ir.Int(room)), ir.Int(end>>63|1))
					require.Error(t, check.Fits([]int64{4}, past), "%v is %v at %d", e, value, i)
				}
			}
		}
		if e.To.Size() == 8 && check.Fits([]int64{4}, ir.New(ir.Mul, e, ir.Int(1000))) == nil {
			bounded++
		}
	}
	require.Greater(t, bounded, 400)
}

func TestOnlyArithmeticOnDataMayOverflow(t *testing.T) {
	input, huge := &ir.Buffer{Name: "x", Type: ir.I64.Type(), Len: ir.Int(1)}, ir.New(ir.Mul, ir.Indices(1)[0], ir.Int(1<<62))
	require.NoError(t, check.Fits([]int64{3}, ir.New(ir.Mul, input.At(ir.Int(0)), ir.Int(1<<62))))
	require.NoError(t, check.Fits([]int64{2}, input.At(huge)))
	require.ErrorIs(t, check.Fits([]int64{3}, input.At(huge)), check.ErrOverflow)
	require.ErrorIs(t, check.Fits(nil, ir.New(ir.Mul, table.At(ir.Int(0)), ir.Int(1<<62))), check.ErrOverflow)
}

func TestStridedRefusesJustTheReadsThatLeaveTheBuffer(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 3))
	for range 3000 {
		buffer, extents := &ir.Buffer{Name: "x", Len: ir.Int(random.Int64N(30))}, []int64{1 + random.Int64N(4), 1 + random.Int64N(4)}
		source := ir.Affine{Offset: random.Int64N(20) - 2, Strides: []int64{random.Int64N(11) - 5, random.Int64N(5) - 2}}
		read := positions(source, extents)
		strided, err := check.Strided(buffer.At(source.Expr()), extents)
		require.True(t, strided)
		require.Equal(t, slices.Min(read) >= 0 && slices.Max(read) < buffer.Len.Int, err == nil, "%v over %v", source, extents)
	}
	wraps := ir.Affine{Strides: []int64{1 << 62}}
	_, err := check.Strided(table.At(wraps.Expr()), []int64{5})
	require.Error(t, err)
}
