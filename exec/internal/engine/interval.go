package engine

import (
	"math"
	"math/bits"
	"slices"

	"github.com/tlc/tlc/ir"
)

// An interval bounds what the kernels compute, in every lane: also in those that a Where discards.
type interval struct{ low, high int64 }

var anything = interval{math.MinInt64, math.MaxInt64}

func exactly(n int64) interval { return interval{n, n} }

func (a interval) hull(b interval) interval { return interval{min(a.low, b.low), max(a.high, b.high)} }

// within reports whether a holds only positions in a buffer of n elements.
func (a interval) within(n int64) bool { return 0 <= a.low && a.high < n }

func spanOf(a ir.Affine, extents []int64) interval {
	low, high, ok := a.Span(extents)
	if !ok {
		return anything
	}
	return interval{low, high}
}

// valuesOf bounds the elements of a type, taken as indices.
func valuesOf(s ir.Scalar, size int) interval {
	switch {
	case size >= 8:
		return anything
	case s.IsSigned():
		return interval{-1 << (8*size - 1), 1<<(8*size-1) - 1}
	}
	return interval{0, 1<<(8*size) - 1}
}

// elementsOf bounds what a read of b gives, at a position in the interval at.
func elementsOf(b *ir.Buffer, at interval) interval {
	if b.IsLiteral() && b.Type.Scalar.IsInteger() && at.within(int64(len(b.Values))) {
		return interval{slices.Min(b.Values), slices.Max(b.Values)}
	}
	return valuesOf(b.Type.Scalar, b.Type.Size)
}

// bound returns the interval of one of Add to Abs, and whether it is sure not to wrap round. A unary
// operator ignores b.
func bound(op ir.Op, a, b interval) (interval, bool) {
	switch op {
	case ir.Div, ir.Mod:
		if b.low <= 0 {
			return anything, true
		}
		if op == ir.Mod {
			return interval{0, b.high - 1}, true
		}
	case ir.Shr:
		if b.low < 0 {
			return a.hull(exactly(0)), true
		}
	case ir.BitAnd, ir.BitOr, ir.BitXor:
		return boundBits(op, a, b), true
	case ir.Eq, ir.Ne, ir.And, ir.Or, ir.Not:
		return boundTruth(op, a, b), true
	}
	// What remains is monotonic in each operand, but for Abs around 0.
	result := interval{math.MaxInt64, math.MinInt64}
	for _, x := range []int64{a.low, a.high} {
		for _, y := range []int64{b.low, b.high} {
			corner, fits := ir.Fold(op, x, y)
			if !fits {
				return anything, false
			}
			result = result.hull(exactly(corner))
		}
	}
	if op == ir.Abs && a.low < 0 && 0 < a.high {
		result.low = 0
	}
	return result, true
}

func boundBits(op ir.Op, a, b interval) interval {
	// Read as unsigned, a negative bound has all 64 bits.
	top := func(a interval) uint64 { return uint64(a.high | a.low>>63) }
	high := uint64(1)<<bits.Len64(top(a)|top(b)) - 1
	if op == ir.BitAnd {
		high = min(top(a), top(b))
	}
	if high > math.MaxInt64 {
		return anything
	}
	return interval{0, int64(high)}
}

func boundTruth(op ir.Op, a, b interval) interval {
	equal := func(a, b interval) interval {
		switch {
		case a.high < b.low || b.high < a.low:
			return exactly(0)
		case a.low == a.high && a == b:
			return exactly(1)
		}
		return interval{0, 1}
	}
	not := func(a interval) interval { return equal(a, exactly(0)) }
	x, y := not(not(a)), not(not(b))
	switch op {
	case ir.Eq:
		return equal(a, b)
	case ir.Ne:
		return not(equal(a, b))
	case ir.And:
		return interval{x.low & y.low, x.high & y.high}
	case ir.Or:
		return interval{x.low | y.low, x.high | y.high}
	}
	return not(a)
}
