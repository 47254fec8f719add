package check

import (
	"errors"
	"math"
	"math/big"
	"slices"

	"github.com/tlc/tlc/ir"
)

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
	_, err := Bound(extents, exprs...)
	return err
}

// Bound is [Fits], and also lists the reads that bounds alone do not keep in their buffers.
func Bound(extents []int64, exprs ...*ir.Expr) (loose []*ir.Expr, failure error) {
	ranges := map[*ir.Expr]interval{}
	elements := map[*ir.Buffer]interval{}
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
			if length := e.Buffer.Len; length.Op != ir.Const || args[0].low.Sign() < 0 || args[0].high.Int64() >= length.Int {
				loose = append(loose, e)
			}
		}
		if !r.low.IsInt64() || !r.high.IsInt64() {
			r = span(math.MinInt64, math.MaxInt64)
			if !fromData {
				failure = ErrOverflow
			}
		}
		r.fromData = fromData
		ranges[e] = r
	}, exprs...)
	return loose, failure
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
	case e.Op == ir.Apply:
		return elementwiseRange(e, args)
	case e.IsBoolean():
		return span(0, 1)
	case !e.Op.IsArithmetic():
		return span(math.MinInt64, math.MaxInt64)
	}
	a, b := args[0], args[len(args)-1]
	aLow, aHigh := a.low.Int64(), a.high.Int64()
	bLow, bHigh := b.low.Int64(), b.high.Int64()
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

// elementwiseRange bounds an Apply as plain arithmetic where it is that, and otherwise by its type.
func elementwiseRange(e *ir.Expr, args []interval) interval {
	r, last := args[0], args[len(args)-1]
	plain := !slices.ContainsFunc(args, func(arg interval) bool { return !arg.isWithin(e.From) })
	switch e.Func {
	case ir.Div, ir.Mod:
		plain = plain && last.low.Sign() > 0
	case ir.Shl, ir.Shr:
		plain = plain && last.low.Sign() >= 0
	}
	if e.Func != ir.Cast {
		r = rangeOf(&ir.Expr{Op: e.Func}, args, nil)
	}
	if plain && r.isWithin(e.To) {
		return r
	}
	return span(ElementRange(&ir.Buffer{Type: e.To.Type()}))
}

// isWithin reports whether s is an integer type that holds each of r's values as that number.
func (r interval) isWithin(s ir.Scalar) bool {
	low, high := ElementRange(&ir.Buffer{Type: s.Type()})
	if s == ir.U64 {
		low = 0
	}
	return s.IsInteger() && r.low.Cmp(big.NewInt(low)) >= 0 && r.high.Cmp(big.NewInt(high)) <= 0
}

// corners bounds an operation that is monotone in each argument while the other is fixed.
func corners(a, b interval, op func(z, x, y *big.Int) *big.Int) interval {
	values := []*big.Int{
		op(new(big.Int), a.low, b.low), op(new(big.Int), a.low, b.high),
		op(new(big.Int), a.high, b.low), op(new(big.Int), a.high, b.high),
	}
	return interval{low: slices.MinFunc(values, (*big.Int).Cmp), high: slices.MaxFunc(values, (*big.Int).Cmp)}
}
