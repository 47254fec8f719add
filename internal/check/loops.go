package check

import (
	"errors"
	"fmt"
	"math"
	"math/big"
	"slices"

	"github.com/tlc/tlc/ir"
)

// A Cut changes a list of loop nests without changing the positions they visit. It parts the
// loop Axis of one Nest after At iterations, and appends the rest as a new nest; or, if Tile is
// set, it makes that loop two, the inner one of At iterations.
type Cut struct {
	Nest int   `json:"nest"`
	Axis int   `json:"axis"`
	At   int64 `json:"at"`
	Tile bool  `json:"tile,omitempty"`
}

// Apply makes a cut that divides its loop. No product overflows: each is the distance between two elements.
func (cut Cut) Apply(nests []ir.Region) []ir.Region {
	nest := &nests[cut.Nest]
	extent, stride := nest.Extents[cut.Axis], nest.Target.Strides[cut.Axis]
	if cut.Tile {
		nest.Extents = slices.Replace(nest.Extents, cut.Axis, cut.Axis+1, extent/cut.At, cut.At)
		nest.Target.Strides = slices.Replace(nest.Target.Strides, cut.Axis, cut.Axis+1, stride*cut.At, stride)
		return nests
	}
	rest := ir.Region{Extents: slices.Clone(nest.Extents)}
	rest.Target = ir.Affine{Offset: nest.Target.Offset + stride*cut.At, Strides: slices.Clone(nest.Target.Strides)}
	nest.Extents[cut.Axis], rest.Extents[cut.Axis] = cut.At, extent-cut.At
	return append(nests, rest)
}

// Covers checks that regions write each of count elements exactly once: they must be what cuts
// make of a single loop over all the elements.
func Covers(count int64, cuts []Cut, regions []ir.Region) error {
	var nests []ir.Region
	if count > 0 {
		nests = append(nests, ir.Region{Extents: []int64{count}, Target: ir.Affine{Strides: []int64{1}}})
	}
	for _, cut := range cuts {
		if cut.Nest < 0 || cut.Nest >= len(nests) || cut.Axis < 0 || cut.Axis >= len(nests[cut.Nest].Extents) {
			return errors.New("a cut names no loop")
		}
		extent := nests[cut.Nest].Extents[cut.Axis]
		if cut.At <= 0 || cut.At >= extent || cut.Tile && (extent%cut.At != 0 || cut.At == 1) {
			return errors.New("a cut does not divide its loop")
		}
		if nests = cut.Apply(nests); len(nests) > len(regions) {
			break
		}
	}
	if !slices.EqualFunc(nests, regions, sameLoops) {
		return errors.New("the regions are not shown to cover the output exactly once")
	}
	return nil
}

// sameLoops reports whether region is nest without its loops of one iteration.
func sameLoops(nest, region ir.Region) bool {
	var extents, strides []int64
	for k, extent := range nest.Extents {
		if extent > 1 {
			extents, strides = append(extents, extent), append(strides, nest.Target.Strides[k])
		}
	}
	return nest.Target.Offset == region.Target.Offset && slices.Equal(extents, region.Extents) && slices.Equal(strides, region.Target.Strides)
}

// An interval holds the integers from low to high. fromData marks one that input data decides.
type interval struct {
	low, high *big.Int
	fromData  bool
}

// ErrOverflow says that index arithmetic is not shown to fit 64 bits.
var ErrOverflow = errors.New("index arithmetic does not fit 64 bits")

// Fits checks that every subterm of exprs is an int64 throughout a box. Arithmetic on input data is
// exempt, since it is checked as it runs.
func Fits(extents []int64, exprs ...*ir.Expr) error {
	var failure error
	ranges, elements := map[*ir.Expr]interval{}, map[*ir.Buffer]interval{}
	ir.Walk(func(e *ir.Expr) {
		args := make([]interval, len(e.Args))
		fromData := e.Op == ir.Read && !e.Buffer.IsLiteral()
		for i, arg := range e.Args {
			args[i] = ranges[arg]
			fromData = fromData || args[i].fromData
		}
		r, known := elements[e.Buffer]
		if !known {
			r = rangeOf(e, args, extents)
		}
		if e.Op == ir.Read { // a table is scanned once, however many reads it has
			elements[e.Buffer] = r
		}
		if !r.low.IsInt64() || !r.high.IsInt64() {
			if r = span(math.MinInt64, math.MaxInt64); !fromData {
				failure = ErrOverflow
			}
		}
		r.fromData = fromData
		ranges[e] = r
	}, exprs...)
	return failure
}

func span(low, high int64) interval { return interval{low: big.NewInt(low), high: big.NewInt(high)} }

// rangeOf bounds e wherever it is valid, given int64 bounds on its arguments.
func rangeOf(e *ir.Expr, args []interval, extents []int64) interval {
	switch {
	case e.Op == ir.Const:
		return span(e.Int, e.Int)
	case e.Op == ir.Index && 0 <= e.Int && e.Int < int64(len(extents)):
		return span(0, extents[e.Int]-1)
	case e.Op == ir.Read:
		return span(ElementRange(e.Buffer))
	case e.IsBoolean():
		return span(0, 1)
	case e.Op < ir.Add || e.Op > ir.Where:
		return span(math.MinInt64, math.MaxInt64)
	}
	a, b := args[0], args[len(args)-1]
	aLow, aHigh, bLow, bHigh := a.low.Int64(), a.high.Int64(), b.low.Int64(), b.high.Int64()
	switch e.Op {
	case ir.Add:
		return corners(a, b, (*big.Int).Add)
	case ir.Sub:
		return corners(a, b, (*big.Int).Sub)
	case ir.Mul:
		return corners(a, b, (*big.Int).Mul)
	case ir.Neg:
		return corners(span(0, 0), a, (*big.Int).Sub)
	case ir.Abs:
		return interval{low: new(big.Int), high: corners(a, span(-1, 1), (*big.Int).Mul).high}
	case ir.Div:
		return corners(a, span(max(bLow, 1), max(bHigh, 1)), (*big.Int).Div)
	case ir.Mod:
		return span(0, max(bHigh, 1)-1)
	case ir.Shl:
		power := func(count int64) *big.Int { return new(big.Int).Lsh(big.NewInt(1), uint(min(max(count, 0), 64))) }
		return corners(a, interval{low: power(bLow), high: power(bHigh)}, (*big.Int).Mul)
	case ir.Shr:
		return span(min(aLow>>max(bLow, 0), 0), max(aHigh>>max(bLow, 0), 0))
	case ir.Min:
		return span(min(aLow, bLow), min(aHigh, bHigh))
	case ir.Max:
		return span(max(aLow, bLow), max(aHigh, bHigh))
	case ir.Where:
		return span(min(args[1].low.Int64(), bLow), max(args[1].high.Int64(), bHigh))
	}
	// A bit operation needs no more bits than its operands do, and no sign unless one has.
	mask := int64(1)<<big.NewInt(max(aHigh, bHigh, ^aLow, ^bLow)).BitLen() - 1
	if aLow >= 0 && bLow >= 0 {
		return span(0, mask)
	}
	return span(^mask, mask)
}

// corners bounds an operation that is monotone in each argument while the other is fixed.
func corners(a, b interval, op func(z, x, y *big.Int) *big.Int) interval {
	values := []*big.Int{
		op(new(big.Int), a.low, b.low), op(new(big.Int), a.low, b.high),
		op(new(big.Int), a.high, b.low), op(new(big.Int), a.high, b.high),
	}
	return interval{low: slices.MinFunc(values, (*big.Int).Cmp), high: slices.MaxFunc(values, (*big.Int).Cmp)}
}

// Strided reports whether e is a constant or one strided read, and checks that such a read stays
// in its buffer throughout a box.
func Strided(e *ir.Expr, extents []int64) (bool, error) {
	if e.Op != ir.Read {
		return e.Op == ir.Const, nil
	}
	source, ok := ir.AffineOf(e.Args[0], len(extents))
	if !ok {
		return false, nil
	}
	low, high, fits := source.Span(extents)
	if !fits || low < 0 || e.Buffer.Len.Op != ir.Const || high >= e.Buffer.Len.Int {
		return true, fmt.Errorf("a strided read leaves %s", e.Buffer.Name)
	}
	return true, nil
}
