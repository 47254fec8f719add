package simplify

import (
	"github.com/tlc/tlc/internal/trusted/check"
	"github.com/tlc/tlc/ir"
)

// The functions in this file walk an expression in the checker's order, and leave a hint or a
// rewrite wherever the checker's function of the same name takes one.

func (s *simplifier) rewritten(p poly) poly {
	p, equation := s.reduce(p)
	s.proof.Rewrites = append(s.proof.Rewrites, equation)
	return p
}

func (s *simplifier) operand(e *ir.Expr) poly { return s.rewritten(s.value(e)) }

func (s *simplifier) value(e *ir.Expr) poly {
	e = s.let.Resolve(e)
	if e.Op == ir.Const {
		return constant(e.Int)
	}
	p, ok := s.values[e]
	if !ok {
		p = s.evaluate(e)
		s.spend(1 + p.cost())
		s.values[e] = p
	}
	return p
}

func (s *simplifier) evaluate(e *ir.Expr) poly {
	switch e.Op {
	case ir.Add:
		return s.value(e.Args[0]).add(s.value(e.Args[1]))
	case ir.Sub:
		return s.value(e.Args[0]).sub(s.value(e.Args[1]))
	case ir.Mul:
		return s.value(e.Args[0]).mul(s.value(e.Args[1]))
	case ir.Neg:
		return s.value(e.Args[0]).scale(-1)
	case ir.Div, ir.Mod:
		return s.quotientOrRemainder(e.Op, s.operand(e.Args[0]), s.operand(e.Args[1]))
	case ir.Shl, ir.Shr:
		return s.shift(e.Op, s.operand(e.Args[0]), s.operand(e.Args[1]))
	case ir.BitAnd, ir.BitOr, ir.BitXor:
		return s.bitwise(e.Op, s.operand(e.Args[0]), s.operand(e.Args[1]), 0)
	case ir.Lt, ir.Le, ir.Gt, ir.Ge:
		return s.isNonNegative(s.rewritten(s.margin(e)))
	case ir.Eq:
		return s.isZero(s.margin(e))
	case ir.Ne:
		return one.sub(s.isZero(s.margin(e)))
	case ir.Not:
		return one.sub(s.truth(e.Args[0]))
	case ir.Where, ir.And, ir.Or, ir.Min, ir.Max, ir.Abs:
		return s.choose(check.Branches(e))
	}
	return s.element(e)
}

func (s *simplifier) element(e *ir.Expr) poly {
	var args []poly
	var constants []int64
	for _, arg := range e.Args {
		args = append(args, s.operand(arg))
		if n, ok := args[len(args)-1].value(); ok {
			constants = append(constants, n)
		}
	}
	if n, ok := check.FoldElement(e, constants); ok {
		return constant(n)
	}
	if s.style == normalise && len(args) > 0 {
		return s.canonicalElement(e, args)
	}
	return s.named(s.intern(e.Op, e, args...))
}

func (s *simplifier) named(a *atom) poly {
	s.hint(check.Hint{Atom: a.id})
	return a.poly
}

// An expansion is an atom, with the equations argument - expanded argument = 0.
type expansion struct {
	atom      *atom
	equations []fact
}

// canonicalElement returns one atom for all reads or operations whose arguments expand alike.
func (s *simplifier) canonicalElement(e *ir.Expr, args []poly) poly {
	expanded := make([]poly, len(args))
	equations := make([]fact, len(args))
	for i, arg := range args {
		expanded[i], equations[i] = s.expand(arg)
	}
	canonical := s.intern(e.Op, e, expanded...)
	if canonical.twin == nil {
		canonical.twin = &expansion{s.intern(e.Op, e, args...), equations}
	}
	hint := check.Hint{Atom: canonical.twin.atom.id}
	for i, equation := range equations {
		hint.Differences = append(hint.Differences, s.sum(0, parts{}.plus(equation).scaled(-1, canonical.twin.equations[i])))
	}
	s.hint(hint)
	return canonical.twin.atom.poly
}

func (s *simplifier) margin(e *ir.Expr) poly {
	left, right := s.value(e.Args[0]), s.value(e.Args[1])
	if e.Op == ir.Lt || e.Op == ir.Le {
		left, right = right, left
	}
	if e.Op == ir.Lt || e.Op == ir.Gt {
		right = right.plus(1)
	}
	return left.sub(right)
}

func fold(op ir.Op, a, b poly) (poly, bool) {
	if !a.isConstant() || !b.isConstant() {
		return nil, false
	}
	x, _ := a.value()
	y, _ := b.value()
	n, ok := ir.Fold(op, x, y)
	return constant(n), ok
}

func (s *simplifier) quotientOrRemainder(op ir.Op, x, d poly) poly {
	if folded, ok := fold(op, x, d); ok {
		return folded
	}
	positive, ok := s.nonNegative(d.plus(-1))
	if !ok {
		quotient, remainder := s.pair(x, d)
		if op == ir.Div {
			return s.named(quotient)
		}
		return s.named(remainder)
	}
	v := s.divide(x, d, positive)
	s.hint(check.Hint{Quotient: check.Poly(v.q), Facts: []fact{v.low, v.high, v.equation}})
	if op == ir.Div {
		return v.q
	}
	return v.r
}

func (s *simplifier) shift(op ir.Op, x, count poly) poly {
	k, ok := count.value()
	switch {
	case !ok || k < 0 || k > check.MaxShift:
		return s.named(s.intern(op, nil, x, count))
	case op == ir.Shl:
		return x.scale(1 << k)
	}
	return s.quotientOrRemainder(ir.Div, x, constant(1<<k))
}

// decided leaves the hint that facts settle an operation as result.
func (s *simplifier) decided(result poly, facts ...fact) poly {
	s.hint(check.Hint{Facts: facts})
	return result
}

func (s *simplifier) isNonNegative(p poly) poly {
	if folded, ok := fold(ir.Ge, p, nil); ok {
		return folded
	}
	if why, ok := s.nonNegative(p); ok {
		return s.decided(one, why)
	}
	if why, ok := s.nonNegative(constant(-1).sub(p)); ok {
		return s.decided(nil, why)
	}
	return s.named(s.intern(ir.Ge, nil, p))
}

// isZero also leaves the rewrite of p, so that it can rewrite p to 0.
func (s *simplifier) isZero(p poly) poly {
	// Rewrite p, to a constant if expanding its remainders or pinching it gives one.
	p, equation := s.reduce(p)
	if s.style == normalise {
		if expanded, why := s.expand(p); expanded.isConstant() {
			p = expanded
			equation = s.total(equation, why)
		}
	}
	above, isAbove := s.nonNegative(p)
	below, isBelow := s.nonNegative(p.scale(-1))
	if isAbove && isBelow && len(p) > 0 {
		p = nil
		equation = s.total(equation, s.pinch(above, below))
	}
	s.proof.Rewrites = append(s.proof.Rewrites, equation)
	if folded, ok := fold(ir.Eq, p, nil); ok {
		return folded
	}

	// Bounds may keep p from 0, or make it a single bit.
	if isAbove || isBelow {
		magnitude := p
		if isBelow {
			magnitude = p.scale(-1)
		}
		if why, ok := s.nonNegative(magnitude.plus(-1)); ok {
			return s.decided(nil, why)
		}
	}
	if isAbove {
		if atMostOne, ok := s.byRanges(one.sub(p)); ok {
			return s.decided(one.sub(p), above, atMostOne)
		}
	}
	return s.named(s.intern(ir.Eq, nil, p))
}

func (s *simplifier) truth(e *ir.Expr) poly {
	if e.IsBoolean() {
		return s.operand(e)
	}
	return s.rewritten(one.sub(s.isZero(s.value(e))))
}

func (s *simplifier) choose(condition, yes, no *ir.Expr) poly {
	test := s.truth(condition)
	switch {
	case test.is(1):
		return s.value(yes)
	case test.is(0):
		return s.value(no)
	case s.onOpenTest != nil:
		s.onOpenTest(test)
	}
	a, b := s.operand(yes), s.operand(no)
	if a.equal(b) {
		return a
	}
	w := s.intern(ir.Where, nil, test, a, b)
	if a.is(1) && b.is(0) { // it is the test itself
		if weights := s.within(one, test); weights != nil {
			s.rules = append(s.rules, rule{w.poly[0], w.poly.sub(test), s.axiom(w, check.Definition, weights...)})
		}
	}
	return s.named(w)
}
