package inverse

import (
	"math/bits"
	"slices"

	"github.com/tlc/tlc/ir"
)

// A span is the least and the greatest value of an expression, as sizes. Both are nil if unknown.
type span struct{ low, high *ir.Expr }

func (s *solver) between(low, high int64) span { return span{s.number(low), s.number(high)} }

func (s *solver) below(size *ir.Expr) span { return span{s.number(0), s.sub(size, s.number(1))} }

func (s *solver) isNatural(r span) bool {
	return r.low != nil && s.sizes.Always(r.low, ir.Ge, s.number(0))
}

// isIndex reports whether e lies in 0 <= e < size.
func (s *solver) isIndex(e, size *ir.Expr) bool {
	r := s.span(e)
	return s.isNatural(r) && s.sizes.Always(r.high, ir.Lt, size)
}

// narrowerThan reports whether no two values of a span differ by as much as size.
func (s *solver) narrowerThan(r span, size *ir.Expr) bool {
	return r.low != nil && s.sizes.Always(s.sub(r.high, r.low), ir.Lt, size)
}

// fixedSpan returns e's span, if it is the same for all sizes.
func (s *solver) fixedSpan(e *ir.Expr) (low, high int64, ok bool) {
	r := s.span(e)
	if r.low == nil {
		return 0, 0, false
	}
	low, high = s.sizes.at(r.low)[0], s.sizes.at(r.high)[0]
	_, fits := ir.Fold(ir.Sub, high, low)
	return low, high, fits && s.sizes.Always(r.low, ir.Eq, s.number(low)) && s.sizes.Always(r.high, ir.Eq, s.number(high))
}

func (s *solver) span(e *ir.Expr) span {
	if !s.varies[e] {
		return span{e, e}
	}
	r, ok := s.spans[e]
	if !ok {
		r = s.deriveSpan(s.arithmetic(e))
		s.spans[e] = r
	}
	return r
}

// extreme returns the Min or the Max of two sizes.
func (s *solver) extreme(op ir.Op, a, b *ir.Expr) *ir.Expr {
	order := map[ir.Op]ir.Op{ir.Min: ir.Le, ir.Max: ir.Ge}[op]
	if s.sizes.Always(a, order, b) {
		return a
	}
	if s.sizes.Always(b, order, a) {
		return b
	}
	return s.apply(op, a, b)
}

func (s *solver) deriveSpan(e *ir.Expr) span {
	switch {
	case e.IsBoolean():
		return s.between(0, 1)
	case e.Op == ir.Read && len(e.Buffer.Values) > 0:
		return s.between(slices.Min(e.Buffer.Values), slices.Max(e.Buffer.Values))
	case len(e.Args) == 0:
		return s.spans[e]
	case e.Op == ir.Mod && !s.varies[e.Args[1]]:
		if s.isIndex(e.Args[0], e.Args[1]) {
			return s.span(e.Args[0])
		}
		return s.below(e.Args[1])
	case e.Op == ir.Mod:
		if divisor := s.span(e.Args[1]); divisor.high != nil {
			return s.below(divisor.high)
		}
	}
	last := e.Args[len(e.Args)-1]
	a, b := s.span(e.Args[max(len(e.Args)-2, 0)]), s.span(last)
	if a.low == nil || b.low == nil {
		return span{}
	}
	switch e.Op {
	case ir.Add:
		return span{s.add(a.low, b.low), s.add(a.high, b.high)}
	case ir.Sub:
		return span{s.sub(a.low, b.high), s.sub(a.high, b.low)}
	case ir.Neg:
		return span{s.apply(ir.Neg, a.high), s.apply(ir.Neg, a.low)}
	case ir.Mul:
		r := span{s.mul(a.low, b.low), s.mul(a.low, b.low)}
		for _, corner := range []*ir.Expr{s.mul(a.high, b.high), s.mul(a.low, b.high), s.mul(a.high, b.low)} {
			r = span{s.extreme(ir.Min, r.low, corner), s.extreme(ir.Max, r.high, corner)}
		}
		return r
	case ir.Div:
		if !s.varies[last] {
			return span{s.div(a.low, last), s.div(a.high, last)}
		}
	case ir.Where:
		if test := e.Args[0]; test.Op == ir.Le && slices.Equal(test.Args, e.Args[1:]) { // a min
			return span{s.extreme(ir.Min, a.low, b.low), s.extreme(ir.Min, a.high, b.high)}
		}
		return span{s.extreme(ir.Min, a.low, b.low), s.extreme(ir.Max, a.high, b.high)}
	case ir.BitAnd, ir.BitOr, ir.BitXor:
		if s.isNatural(a) && s.isNatural(b) {
			// Only bits that the lesser operand has can change in the greater.
			lesser := slices.Max(s.sizes.at(s.extreme(ir.Min, a.high, b.high)))
			return span{s.number(0), s.apply(ir.BitOr, s.extreme(ir.Max, a.high, b.high), s.number(1<<bits.Len64(uint64(lesser))-1))}
		}
	}
	return span{}
}

// assume narrows the span of the one summand that a condition is about, or takes it as an equation.
func (s *solver) assume(condition *ir.Expr) {
	switch {
	case condition.Op == ir.And:
		s.assume(condition.Args[0])
		s.assume(condition.Args[1])
		return
	case condition.Op == ir.Not && condition.Args[0].Op.IsComparison():
		condition = s.apply(opposite[condition.Args[0].Op], condition.Args[0].Args...)
	case !condition.Op.IsComparison():
		return
	}
	difference := s.sub(condition.Args[0], condition.Args[1])
	if condition.Op == ir.Eq {
		s.assumed = append(s.assumed, equation{difference, s.number(0)})
		return
	}
	form := s.linear(difference)
	if len(form.summands) != 1 || s.varies[form.known] {
		return
	}
	// Write the condition as coef*t + known op 0, with a positive coef.
	op, known := condition.Op, form.known
	coef, t := form.summands[0].coef, form.summands[0].atom
	if s.isNegative(coef) {
		op = map[ir.Op]ir.Op{ir.Lt: ir.Gt, ir.Gt: ir.Lt, ir.Le: ir.Ge, ir.Ge: ir.Le, ir.Ne: ir.Ne}[op]
		coef, known = s.negated(coef), s.negated(known)
	}
	r := s.span(t)
	one := s.number(1)
	if r.low == nil {
		return
	}
	floor, ceiling := s.div(s.negated(known), coef), s.negated(s.div(known, coef))
	switch exact := s.sizes.Always(floor, ir.Eq, ceiling); {
	case op == ir.Le:
		r.high = s.extreme(ir.Min, r.high, floor)
	case op == ir.Ge:
		r.low = s.extreme(ir.Max, r.low, ceiling)
	case op == ir.Lt, op == ir.Ne && exact && s.sizes.Always(floor, ir.Eq, r.high):
		r.high = s.extreme(ir.Min, r.high, s.sub(ceiling, one))
	case op == ir.Gt, op == ir.Ne && exact && s.sizes.Always(floor, ir.Eq, r.low):
		r.low = s.extreme(ir.Max, r.low, s.add(floor, one))
	}
	s.spans[t] = r
	if s.sizes.Always(r.low, ir.Eq, r.high) {
		s.assumed = append(s.assumed, equation{t, r.low})
	}
}
