package inverse

import (
	"math"
	"slices"

	"github.com/tlc/tlc/internal/trusted/check"
	"github.com/tlc/tlc/ir"
)

// invalid stands for a value that does not exist, or does not fit.
const invalid = math.MinInt64

// points evaluates expressions at many points at once.
type points struct {
	sizes   []map[string]int64   // by point
	columns map[*ir.Expr][]int64 // by expression, then by point
}

func newPoints(sizes []map[string]int64) points { return points{sizes, map[*ir.Expr][]int64{}} }

// meeting returns the sizes of the points at which a condition holds.
func (p points) meeting(condition *ir.Expr) (sizes []map[string]int64) {
	for i, holds := range p.at(condition) {
		if holds == 1 {
			sizes = append(sizes, p.sizes[i])
		}
	}
	return sizes
}

// enlarged returns sizes that meet given and are far above the samples, so that a size divided by a
// constant is seldom 0.
func enlarged(samples []map[string]int64, given []*ir.Expr) []map[string]int64 {
	const leastFactor = 33
	var candidates []map[string]int64
	for k, sample := range samples {
		for _, offset := range []int64{0, int64(k) + 1} {
			scaled := map[string]int64{}
			for name, size := range sample {
				scaled[name] = size*int64(leastFactor+k) + offset
			}
			candidates = append(candidates, scaled)
		}
	}
	return newPoints(candidates).meeting(ir.All(given...))
}

// at returns e's value at each point. Each Index must have been given a column.
func (p points) at(e *ir.Expr) []int64 {
	if column, ok := p.columns[e]; ok {
		return column
	}
	args := each(e.Args, p.at)
	column := make([]int64, len(p.sizes))
	row := make([]int64, len(e.Args))
	for i := range column {
		for k := range args {
			row[k] = args[k][i]
		}
		column[i] = compute(e, row, p.sizes[i])
	}
	p.columns[e] = column
	return column
}

// compute returns the value of one node at one point.
func compute(e *ir.Expr, args []int64, sizes map[string]int64) int64 {
	var n int64
	var ok bool
	switch {
	case e.Op == ir.Const:
		return e.Int
	case e.Op == ir.Name:
		n, ok = sizes[e.Name]
	case len(args) == 0 || args[0] == invalid:
	case e.Op == ir.Where && args[0] != 0:
		return args[1]
	case e.Op == ir.Where:
		return args[2]
	case e.Op == ir.And && args[0] == 0:
		return 0
	case e.Op == ir.Or && args[0] != 0:
		return 1
	case slices.Contains(args, invalid):
	case e.Op == ir.Read && !e.Buffer.IsLiteral():
		return (args[0] + 1) % 3 // any data will do
	case e.Op == ir.Read || e.Op == ir.Apply:
		n, ok = check.FoldElement(e, args)
	default:
		n, ok = ir.Fold(e.Op, args[0], args[len(args)-1])
	}
	if !ok {
		return invalid
	}
	return n
}

// always reports whether a op b holds at every point, for a comparison op.
func (p points) always(a *ir.Expr, op ir.Op, b *ir.Expr) bool {
	right := p.at(b)
	for i, left := range p.at(a) {
		if holds, _ := ir.Fold(op, left, right[i]); holds == 0 || left == invalid || right[i] == invalid {
			return false
		}
	}
	return true
}

// divides reports whether d is positive and divides x, at every point.
func (p points) divides(d, x *ir.Expr) bool {
	dividends := p.at(x)
	for i, divisor := range p.at(d) {
		if divisor <= 0 || dividends[i] == invalid || dividends[i]%divisor != 0 {
			return false
		}
	}
	return true
}

// magnitude orders sizes: it is the sum of their absolute values at all points.
func (p points) magnitude(e *ir.Expr) (sum float64) {
	for _, n := range p.at(e) {
		sum += math.Abs(float64(n))
	}
	return sum
}
