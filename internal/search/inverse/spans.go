package inverse

import (
	"github.com/tlc/tlc/internal/interval"
	"github.com/tlc/tlc/ir"
)

// spanRules compares the ends of spans at the samples.
func (s *solver) spanRules() interval.Sizes {
	return interval.Sizes{
		New:    func(op ir.Op, args ...*ir.Expr) *ir.Expr { return s.adopt(ir.New(op, args...)) },
		AtMost: func(a, b *ir.Expr) bool { return s.sizes.always(a, ir.Le, b) },
	}
}

// span bounds e within the branch.
func (s *solver) span(e *ir.Expr) interval.Span {
	if !s.varies[e] {
		return interval.Span{Low: e, High: e}
	}
	if r, isLimited := s.limits[e]; isLimited {
		return r
	}
	if _, done := s.spans[e]; !done {
		s.spans[e] = s.deriveSpan(abbreviated(s.arithmetic(e)))
	}
	return s.spans[e]
}

func (s *solver) deriveSpan(e *ir.Expr) interval.Span {
	switch {
	case e.Op == ir.Read && len(e.Buffer.Values) > 0:
		values := interval.OfBuffer(e.Buffer)
		return interval.Span{Low: ir.Int(values.Low), High: ir.Int(values.High)}
	case e.Op.IsArithmetic():
		return s.spanRules().Apply(e.Op, each(e.Args, s.span)...)
	}
	return s.limits[e]
}

// isIndex reports whether e lies in 0 <= e < size.
func (s *solver) isIndex(e, size *ir.Expr) bool {
	r := s.span(e)
	return s.spanRules().IsNatural(r) && r.High != nil && s.sizes.always(r.High, ir.Lt, size)
}

// leastIfNarrow returns the low end of e's span if no two values in it differ by as much as size, or nil.
func (s *solver) leastIfNarrow(e, size *ir.Expr) *ir.Expr {
	r := s.span(e)
	if r.Low == nil || r.High == nil || !s.sizes.always(ir.New(ir.Sub, r.High, r.Low), ir.Lt, size) {
		return nil
	}
	return s.adopt(r.Low)
}

// fixedSpan returns e's span, if it is the same for all sizes and its width fits an int64.
func (s *solver) fixedSpan(e *ir.Expr) (interval.Range, bool) {
	r := s.span(e)
	if r.Low == nil || r.High == nil {
		return interval.Range{}, false
	}
	first := interval.Range{Low: s.sizes.at(r.Low)[0], High: s.sizes.at(r.High)[0]}
	_, fits := ir.Fold(ir.Sub, first.High, first.Low)
	return first, fits && s.sizes.always(r.Low, ir.Eq, s.number(first.Low)) && s.sizes.always(r.High, ir.Eq, s.number(first.High))
}

// assume takes a condition of the branch as an equation, or as a limit.
func (s *solver) assume(condition *ir.Expr) {
	switch {
	case condition.Op == ir.And:
		s.assume(condition.Args[0])
		s.assume(condition.Args[1])
		return
	case condition.Op == ir.Not && condition.Args[0].Op.IsComparison():
		condition = s.apply(negation[condition.Args[0].Op], condition.Args[0].Args...)
	case !condition.Op.IsComparison():
		return
	}

	// Two sides that differ are in order if one cannot be less than the other.
	excess := s.sub(condition.Args[0], condition.Args[1])
	isZero := func(end *ir.Expr) bool { return end != nil && s.sizes.always(end, ir.Eq, s.number(0)) }
	switch op := condition.Op; {
	case op == ir.Eq:
		s.assumed = append(s.assumed, equation{excess, s.number(0)})
	case op == ir.Ge:
		s.limit(excess)
	case op == ir.Le:
		s.limit(s.negated(excess))
	case op == ir.Gt, op == ir.Ne && isZero(s.span(excess).Low):
		s.limit(s.sub(excess, s.number(1)))
	case op == ir.Lt, op == ir.Ne && isZero(s.span(excess).High):
		s.limit(s.sub(s.number(-1), excess))
	}
}

// limit narrows a span so that margin is 0 or more, if margin is coef*t + c for sizes coef and c. That
// means t >= -(c // coef) for a positive coef, and t <= c // -coef for a negative one.
func (s *solver) limit(margin *ir.Expr) {
	form := s.linear(margin)
	if len(form.summands) != 1 || s.varies[form.known] {
		return
	}
	t := form.summands[0]
	end := s.div(form.known, s.absolute(t.coef))
	allowed := interval.Span{Low: s.negated(end)}
	if s.isNegative(t.coef) {
		allowed = interval.Span{High: end}
	}
	r := s.spanRules().Meet(s.span(t.atom), allowed)
	s.limits[t.atom] = r
	clear(s.spans)
	if r.Low != nil && r.High != nil && s.sizes.always(r.Low, ir.Eq, r.High) {
		s.assumed = append(s.assumed, equation{t.atom, s.adopt(r.Low)})
	}
}
