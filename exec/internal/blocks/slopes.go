package blocks

import (
	"math"
	"slices"

	"github.com/tlc/tlc/ir"
)

// irregular is the slope of an index along an axis on which it is not linear.
const irregular = math.MaxInt64

// slopes remembers, for each expression, how much it grows with one step along each axis.
type slopes map[*ir.Expr][]int64

func slopesOf(rank int, roots ...*ir.Expr) slopes {
	known := slopes{}
	ir.Walk(func(e *ir.Expr) {
		known[e] = make([]int64, rank)
		for k := range rank {
			known[e][k] = known.along(e, k)
		}
	}, roots...)
	return known
}

// along returns the slope of e, given those of its arguments.
func (known slopes) along(e *ir.Expr, k int) int64 {
	if e.Op == ir.Index && e.Int == int64(k) {
		return 1
	}
	if !slices.ContainsFunc(e.Args, func(arg *ir.Expr) bool { return known[arg][k] != 0 }) {
		return 0
	}

	// A sum's slope is the sum of the slopes, and a constant factor scales the other side's.
	left, right := e.Args[0], e.Args[len(e.Args)-1]
	a, b := known[left][k], known[right][k]
	switch {
	case a == irregular || b == irregular:
		return irregular
	case e.Op == ir.Mul && left.Op == ir.Const:
		a = left.Int
	case e.Op == ir.Mul && right.Op == ir.Const:
		b = right.Int
	case e.Op != ir.Add && e.Op != ir.Sub && e.Op != ir.Neg:
		return irregular
	}
	if slope, ok := ir.Fold(e.Op, a, b); ok && slope != math.MinInt64 {
		return slope
	}
	return irregular
}
