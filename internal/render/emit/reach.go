package emit

import (
	"math"

	"github.com/tlc/tlc/ir"
)

// The proofs are about mathematical integers, and generated code has 64 bits. Where sizes are open,
// intervals cannot show that this is enough. So each expression also gets bounds that are expressions
// in the sizes. The code evaluates those once, with checked arithmetic, and its loops need no checks.

// A reach says that a value lies from -down to up. Each is 0 or more, or nil if there is no bound.
type reach struct{ down, up *ir.Expr }

var zero, one = ir.Int(0), ir.Int(1)

// smallData is the most that a bound takes from a type's range. A larger one would refuse sizes
// that are fine for the actual data.
const smallData = 1 << 16

// findReach sets f's reach, and says how an overflow will be found.
func (a *analysis) findReach(e *ir.Expr, f *facts, args []*facts) {
	switch {
	case !f.open:
		known := func(n int64) *ir.Expr {
			if n > smallData && (f.data || !f.exact) || n == math.MaxInt64 {
				return nil
			}
			return ir.Int(max(n, 0))
		}
		f.reach = reach{known(-max(f.low, -math.MaxInt64)), known(f.high)}
	case f.size && f.low >= 0:
		f.up = e
	case f.size:
		f.reach = reach{ir.New(ir.Max, ir.New(ir.Neg, e), zero), ir.New(ir.Max, e, zero)}
	case e.Op == ir.Index:
		f.up = below(a.of(a.box[e.Int]))
	case e.IsBoolean():
		f.up = one
	default:
		f.reach = reachOf(e, args)
	}
	if f.low >= 0 {
		f.down = zero
	}
	switch {
	case f.fits:
	case !f.open || f.down == nil || f.up == nil:
		f.risky = true
	case f.size:
		a.mustFit = append(a.mustFit, e)
	default:
		a.mustFit = append(a.mustFit, f.down, f.up)
	}
}

func reachOf(e *ir.Expr, args []*facts) reach {
	a, b := args[0], args[len(args)-1]
	switch e.Op {
	case ir.Add:
		return reach{apply(ir.Add, a.down, b.down), apply(ir.Add, a.up, b.up)}
	case ir.Sub:
		return reach{apply(ir.Add, a.down, b.up), apply(ir.Add, a.up, b.down)}
	case ir.Neg:
		return reach{a.up, a.down}
	case ir.Abs:
		return reach{zero, apply(ir.Max, a.down, a.up)}
	case ir.Mul:
		return reach{
			apply(ir.Max, apply(ir.Mul, a.up, b.down), apply(ir.Mul, a.down, b.up)),
			apply(ir.Max, apply(ir.Mul, a.up, b.up), apply(ir.Mul, a.down, b.down)),
		}
	case ir.Div, ir.Shr:
		if !b.size {
			return a.reach
		}
		by := e.Args[1]
		if least, _ := leastOperand(e.Op); b.low < least {
			by = ir.New(ir.Max, by, ir.Int(least))
		}
		return reach{apply(ir.Add, apply(e.Op, a.down, by), one), apply(e.Op, a.up, by)}
	case ir.Mod:
		return reach{zero, below(b)}
	case ir.Shl:
		return reach{apply(ir.Shl, a.down, b.up), apply(ir.Shl, a.up, b.up)}
	case ir.Min:
		return reach{apply(ir.Max, a.down, b.down), apply(ir.Min, a.up, b.up)}
	case ir.Max:
		return reach{apply(ir.Min, a.down, b.down), apply(ir.Max, a.up, b.up)}
	case ir.Where:
		return reach{apply(ir.Max, args[1].down, b.down), apply(ir.Max, args[1].up, b.up)}
	}
	return reachOfBits(e.Op, a, b)
}

func reachOfBits(op ir.Op, a, b *facts) reach {
	both := apply(ir.Add, a.up, b.up)
	switch {
	case op == ir.BitAnd && b.low >= 0:
		return reach{zero, b.up}
	case op == ir.BitAnd && a.low >= 0:
		return reach{zero, a.up}
	case a.low >= 0 && b.low >= 0:
		return reach{zero, both}
	}
	// |x op y| <= |x| + |y|, for each of the three.
	both = apply(ir.Add, both, apply(ir.Add, a.down, b.down))
	return reach{both, both}
}

// below bounds the integers from 0 that are less than a value.
func below(f *facts) *ir.Expr {
	last := apply(ir.Sub, f.up, one)
	if last == nil || f.low >= 1 {
		return last
	}
	return ir.New(ir.Max, last, zero)
}

// apply is [ir.New] for bounds.
func apply(op ir.Op, a, b *ir.Expr) *ir.Expr {
	isZero := func(e *ir.Expr) bool { return e != nil && e.Is(0) }
	switch {
	case isZero(a) && op != ir.Add && op != ir.Max, isZero(b) && (op == ir.Mul || op == ir.Min):
		return zero
	case op == ir.Min && a == nil, op == ir.Max && isZero(a):
		return b
	case op == ir.Min && b == nil, op == ir.Max && isZero(b):
		return a
	case a == nil || b == nil:
		return nil
	}
	result := ir.New(op, a, b)
	if a.Op == ir.Const && b.Op == ir.Const && result.Op != ir.Const {
		return nil
	}
	return result
}
