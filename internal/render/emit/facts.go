package emit

import (
	"math"
	"math/bits"
	"slices"

	"github.com/tlc/tlc/ir"
)

// facts hold of an expression at every index of a box, whichever branches are chosen. An invalid
// operation counts as 0, which is what one gives when it is evaluated ahead of its guard.
type facts struct {
	interval
	reach
	fits  bool // the operator at the root cannot overflow, whatever the sizes and the data
	exact bool // nor can any below it, so the interval holds without a check
	open  bool // it depends on an open size
	data  bool // it depends on elements
	size  bool // it is arithmetic on sizes alone, and is always valid
	risky bool // it may overflow, and only evaluating it can tell
}

// An interval holds the integers from low to high. Its ends saturate, as checked arithmetic does.
type interval struct{ low, high int64 }

var anything = interval{math.MinInt64, math.MaxInt64}

func (a interval) hull(b interval) interval { return interval{min(a.low, b.low), max(a.high, b.high)} }

func (f *facts) isConstant() bool { return f.exact && f.low == f.high }

// An analysis finds the facts of expressions over one box.
type analysis struct {
	box     []*ir.Expr
	known   map[*ir.Expr]*facts
	mustFit []*ir.Expr // sizes; if they can be evaluated without overflow, so can all that is not risky
}

func newAnalysis(box []*ir.Expr) *analysis { return &analysis{box: box, known: map[*ir.Expr]*facts{}} }

func (a *analysis) of(e *ir.Expr) *facts {
	if f, ok := a.known[e]; ok {
		return f
	}
	f := &facts{interval: anything, fits: true, exact: true, size: e.Op == ir.Const || e.Op == ir.Name || isStrict(e.Op)}
	args := make([]*facts, len(e.Args))
	for i, arg := range e.Args {
		args[i] = a.of(arg)
		f.exact, f.size = f.exact && args[i].exact, f.size && args[i].size
		f.open, f.data = f.open || args[i].open, f.data || args[i].data
	}
	switch e.Op {
	case ir.Const:
		f.interval = interval{e.Int, e.Int}
	case ir.Name:
		f.low, f.open = 1, true
	case ir.Index:
		extent := a.of(a.box[e.Int])
		f.interval, f.open = interval{0, max(extent.high, 1) - 1}, extent.open
	case ir.Read:
		f.interval, f.exact, f.open, f.data = elementsOf(e.Buffer), true, false, f.data || !e.Buffer.IsLiteral()
	case ir.Apply, ir.Number:
		f.interval, f.exact, f.open, f.data = valuesOf(e.To), true, false, true
	default:
		f.interval, f.fits = bound(e.Op, args)
		if f.exact = f.exact && f.fits; mayBeInvalid(e.Op, args[len(args)-1]) {
			f.interval, f.size = f.hull(interval{}), false
		}
	}
	a.findReach(e, f, args)
	a.known[e] = f
	return f
}

// isStrict reports whether op is an operator on integers that evaluates all its operands.
func isStrict(op ir.Op) bool { return ir.Add <= op && op <= ir.Abs && op != ir.And && op != ir.Or }

// leastOperand returns the least valid right operand of op, if there is one.
func leastOperand(op ir.Op) (int64, bool) {
	if op == ir.Div || op == ir.Mod {
		return 1, true
	}
	return 0, op == ir.Shl || op == ir.Shr
}

func mayBeInvalid(op ir.Op, right *facts) bool {
	least, limited := leastOperand(op)
	return limited && right.low < least
}

func valuesOf(s ir.Scalar) interval {
	width := 8 * s.Size()
	switch {
	case width == 0 || width >= 64:
		return anything
	case s.IsSigned():
		return interval{-1 << (width - 1), 1<<(width-1) - 1}
	}
	return interval{0, 1<<width - 1}
}

func elementsOf(b *ir.Buffer) interval {
	if len(b.Values) == 0 {
		return valuesOf(b.Type.Scalar)
	}
	return interval{slices.Min(b.Values), slices.Max(b.Values)}.hull(interval{})
}

// bound returns the interval of an operator's result, and whether it needed no saturation.
func bound(op ir.Op, args []*facts) (interval, bool) {
	a, b := args[0].interval, args[len(args)-1].interval
	if least, limited := leastOperand(op); limited {
		b = interval{max(b.low, least), max(b.high, least)}
	}
	switch op {
	case ir.Add, ir.Sub, ir.Mul, ir.Div, ir.Shl, ir.Shr, ir.Min, ir.Max, ir.Lt, ir.Le, ir.Gt, ir.Ge:
		return corners(op, a, b)
	case ir.Neg:
		return corners(ir.Sub, interval{}, a)
	case ir.Abs:
		both, fits := corners(ir.Mul, a, interval{-1, 1})
		return interval{0, both.high}, fits
	case ir.Mod:
		return interval{0, b.high - 1}, true
	case ir.Eq, ir.Ne:
		if a.high < b.low || b.high < a.low || a.low == a.high && a == b {
			return corners(op, a, b)
		}
	case ir.Where:
		return args[1].hull(b), true
	case ir.BitAnd, ir.BitOr, ir.BitXor:
		return boundBits(op, a, b), true
	}
	return interval{0, 1}, true
}

func boundBits(op ir.Op, a, b interval) interval {
	mask := int64(1)<<bits.Len64(uint64(max(a.high, b.high, ^a.low, ^b.low))) - 1
	switch {
	case op == ir.BitAnd && b.low >= 0:
		return interval{0, b.high}
	case op == ir.BitAnd && a.low >= 0:
		return interval{0, a.high}
	case a.low >= 0 && b.low >= 0:
		return interval{0, mask}
	}
	return interval{^mask, mask}
}

// corners bounds an operator that is monotone in each operand while the other is fixed.
func corners(op ir.Op, a, b interval) (interval, bool) {
	result, allFit := interval{math.MaxInt64, math.MinInt64}, true
	for _, x := range [...]int64{a.low, a.high} {
		for _, y := range [...]int64{b.low, b.high} {
			n, fits := ir.Fold(op, x, y)
			if !fits { // The exact result has the sign of x, except in these cases.
				if n = math.MaxInt64; (x < 0) != (op == ir.Mul && y < 0) {
					n = math.MinInt64
				}
			}
			result, allFit = result.hull(interval{n, n}), allFit && fits
		}
	}
	return result, allFit
}
