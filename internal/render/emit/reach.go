package emit

import (
	"math"

	"github.com/tlc/tlc/internal/interval"
	"github.com/tlc/tlc/ir"
)

// The proofs are about mathematical integers, and generated code has 64 bits. Where sizes are open,
// numbers cannot show that this is enough. So each expression also gets bounds that are expressions in
// the sizes. The code evaluates those once, with checked arithmetic, and its loops need no checks.

// A reach says that a value lies from -down to up. Each is 0 or more, or nil if there is no bound.
type reach struct{ down, up *ir.Expr }

var (
	zero = ir.Int(0)
	one  = ir.Int(1)
)

// smallData is the most that a bound takes from a type's range. A larger one would refuse sizes
// that are fine for the actual data.
const smallData = 1 << 16

// reachOf returns the reach of e, whose other facts are f.
func (a *analysis) reachOf(e *ir.Expr, f *facts, args []*facts) (r reach) {
	switch {
	case !f.open:
		r = reach{f.numericBound(-max(f.Low, -math.MaxInt64)), f.numericBound(f.High)}
	case f.size && f.Low >= 0:
		r.up = e
	case f.size:
		r = reach{ir.New(ir.Max, ir.New(ir.Neg, e), zero), ir.New(ir.Max, e, zero)}
	case e.Op == ir.Index:
		r.up = below(a.of(a.box[e.Int]))
	case e.IsBoolean():
		r.up = one
	default:
		r = reachOfOperator(e, args)
	}
	if f.Low >= 0 {
		r.down = zero
	}
	return r
}

// numericBound returns one end of f's range as a bound, if it is of any use.
func (f *facts) numericBound(distance int64) *ir.Expr {
	isLoose := f.data || !f.exact
	if distance == math.MaxInt64 || distance > smallData && isLoose {
		return nil
	}
	return ir.Int(max(distance, 0))
}

func reachOfOperator(e *ir.Expr, args []*facts) reach {
	a := args[0]
	b := args[len(args)-1]
	switch e.Op {
	case ir.Add:
		return reach{combine(ir.Add, a.down, b.down), combine(ir.Add, a.up, b.up)}
	case ir.Sub:
		return reach{combine(ir.Add, a.down, b.up), combine(ir.Add, a.up, b.down)}
	case ir.Neg:
		return reach{a.up, a.down}
	case ir.Abs:
		return reach{zero, combine(ir.Max, a.down, a.up)}
	case ir.Mul:
		return reach{
			combine(ir.Max, combine(ir.Mul, a.up, b.down), combine(ir.Mul, a.down, b.up)),
			combine(ir.Max, combine(ir.Mul, a.up, b.up), combine(ir.Mul, a.down, b.down)),
		}
	case ir.Div, ir.Shr:
		return reachOfQuotient(e, a, b)
	case ir.Mod:
		return reach{zero, below(b)}
	case ir.Shl:
		return reach{combine(ir.Shl, a.down, b.up), combine(ir.Shl, a.up, b.up)}
	case ir.Min:
		return reach{combine(ir.Max, a.down, b.down), combine(ir.Min, a.up, b.up)}
	case ir.Max:
		return reach{combine(ir.Min, a.down, b.down), combine(ir.Max, a.up, b.up)}
	case ir.Where:
		return reach{combine(ir.Max, args[1].down, b.down), combine(ir.Max, args[1].up, b.up)}
	}
	return reachOfBits(e.Op, a, b)
}

// reachOfQuotient divides the dividend's bounds. A negative quotient is rounded away from 0, by less than 1.
func reachOfQuotient(e *ir.Expr, dividend, divisor *facts) reach {
	if !divisor.size {
		return dividend.reach
	}
	by := e.Args[1]
	if least, _ := interval.LeastOperand(e.Op); divisor.Low < least {
		by = ir.New(ir.Max, by, ir.Int(least))
	}
	return reach{combine(ir.Add, combine(e.Op, dividend.down, by), one), combine(e.Op, dividend.up, by)}
}

func reachOfBits(op ir.Op, a, b *facts) reach {
	both := combine(ir.Add, a.up, b.up)
	switch {
	case op == ir.BitAnd && b.Low >= 0:
		return reach{zero, b.up}
	case op == ir.BitAnd && a.Low >= 0:
		return reach{zero, a.up}
	case a.Low >= 0 && b.Low >= 0:
		return reach{zero, both}
	}
	// |x op y| <= |x| + |y|, for each of the three.
	both = combine(ir.Add, both, combine(ir.Add, a.down, b.down))
	return reach{both, both}
}

// below bounds the integers from 0 that are less than a value.
func below(f *facts) *ir.Expr {
	last := combine(ir.Sub, f.up, one)
	if last == nil || f.Low >= 1 {
		return last
	}
	return ir.New(ir.Max, last, zero)
}

// combine is [ir.New] for bounds, which are not negative and may be missing.
func combine(op ir.Op, a, b *ir.Expr) *ir.Expr {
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
	overflows := a.Op == ir.Const && b.Op == ir.Const && result.Op != ir.Const
	if overflows {
		return nil
	}
	return result
}
