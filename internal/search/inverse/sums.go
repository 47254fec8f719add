package inverse

import (
	"cmp"
	"slices"

	"github.com/tlc/tlc/ir"
)

// A summand is a size times something unknown.
type summand struct{ coef, atom *ir.Expr }

// A linearForm is a sum of summands, the least coefficient first, and of what the coordinates tell.
type linearForm struct {
	summands []summand
	known    *ir.Expr
}

func (s *solver) negated(e *ir.Expr) *ir.Expr {
	if e.Op == ir.Neg {
		return e.Args[0]
	}
	return s.apply(ir.Neg, e)
}

func (s *solver) isNegative(size *ir.Expr) bool { return slices.Min(s.sizes.at(size)) < 0 }

func (s *solver) absolute(size *ir.Expr) *ir.Expr {
	if s.isNegative(size) {
		return s.negated(size)
	}
	return size
}

// isSum reports whether e is a sum, or an or or xor of operands that have no bit in common.
func (s *solver) isSum(e *ir.Expr) bool {
	return e.Op == ir.Add || (e.Op == ir.BitOr || e.Op == ir.BitXor) && s.agree(e, s.add(e.Args[0], e.Args[1]))
}

func (s *solver) linear(e *ir.Expr) linearForm {
	if value := s.value(e); value != nil {
		return linearForm{known: value}
	}
	return s.linearInside(e)
}

// maxSummands bounds the walk in linearInside, which does not remember shared subterms.
const maxSummands = 4096

// linearInside takes e apart even if its value is known.
func (s *solver) linearInside(e *ir.Expr) linearForm {
	form := linearForm{known: s.number(0)}
	visits := 0
	var add func(e, coef *ir.Expr)
	add = func(e, coef *ir.Expr) {
		visits++
		if visits > 1 && !s.isUnknown(e) {
			form.known = s.addTimes(form.known, coef, s.value(e))
			return
		}
		e = s.arithmetic(e)
		switch {
		case visits > maxSummands:
			form.summands = s.plusSummand(form.summands, summand{coef, e})
		case s.isSum(e):
			add(e.Args[0], coef)
			add(e.Args[1], coef)
		case e.Op == ir.Sub:
			add(e.Args[0], coef)
			add(e.Args[1], s.negated(coef))
		case e.Op == ir.Neg:
			add(e.Args[0], s.negated(coef))
		case e.Op == ir.Mul && !s.varies[e.Args[0]]:
			add(e.Args[1], s.mul(coef, e.Args[0]))
		case e.Op == ir.Mul && !s.varies[e.Args[1]]:
			add(e.Args[0], s.mul(coef, e.Args[1]))
		default:
			form.summands = s.plusSummand(form.summands, summand{coef, e})
		}
	}
	add(e, s.number(1))

	// Beside one of its own digits, a number is written in digits too: k - k % 2 is 2*(k // 2).
	for _, digit := range slices.Clone(form.summands) {
		if d := digit.atom; (d.Op == ir.Div || d.Op == ir.Mod) && !s.varies[d.Args[1]] {
			if i := slices.IndexFunc(form.summands, func(t summand) bool { return t.atom == d.Args[0] }); i >= 0 {
				whole := form.summands[i]
				form.summands = slices.Delete(form.summands, i, i+1)
				add(s.add(s.mul(d.Args[1], s.div(whole.atom, d.Args[1])), s.mod(whole.atom, d.Args[1])), whole.coef)
			}
		}
	}
	form.summands = s.ordered(form.summands)
	return form
}

func (s *solver) plusSummand(summands []summand, t summand) []summand {
	i := slices.IndexFunc(summands, func(other summand) bool { return other.atom == t.atom })
	if i < 0 {
		return append(summands, t)
	}
	summands[i].coef = s.add(summands[i].coef, t.coef)
	return summands
}

// ordered drops the summands that are 0, and puts the least coefficient first.
func (s *solver) ordered(summands []summand) []summand {
	summands = slices.DeleteFunc(summands, func(t summand) bool { return s.sizes.Magnitude(t.coef) == 0 })
	slices.SortStableFunc(summands, func(a, b summand) int { return cmp.Compare(s.sizes.Magnitude(a.coef), s.sizes.Magnitude(b.coef)) })
	return summands
}

// addTimes returns sum + coef*e.
func (s *solver) addTimes(sum, coef, e *ir.Expr) *ir.Expr {
	if s.isNegative(coef) && !sum.Is(0) {
		return s.sub(sum, s.mul(s.negated(coef), e))
	}
	return s.add(sum, s.mul(coef, e))
}

func (s *solver) total(summands []summand) *ir.Expr {
	sum := s.number(0)
	for _, t := range slices.Backward(summands) {
		sum = s.addTimes(sum, t.coef, t.atom)
	}
	return sum
}

// rescaled returns summands with other coefficients.
func (s *solver) rescaled(summands []summand, change func(coef *ir.Expr) *ir.Expr) []summand {
	changed := make([]summand, len(summands))
	for i, t := range summands {
		changed[i] = summand{change(t.coef), t.atom}
	}
	return s.ordered(changed)
}

func (s *solver) divided(summands []summand, factor *ir.Expr) []summand {
	return s.rescaled(summands, func(coef *ir.Expr) *ir.Expr { return s.div(coef, factor) })
}

// commonFactor returns a large size that divides the coefficients of summands, and others.
func (s *solver) commonFactor(summands []summand, others ...*ir.Expr) *ir.Expr {
	for _, t := range summands {
		others = append(others, s.absolute(t.coef))
	}
	var constant int64
	for _, size := range others {
		if !slices.ContainsFunc(others, func(other *ir.Expr) bool { return !s.sizes.Divides(size, other) }) {
			return size
		}
		for _, n := range s.sizes.at(size) {
			constant = ir.GCD(constant, n)
		}
	}
	return s.number(max(constant, 1))
}

// peelSum solves Σ summands = y. If a factor of the higher summands exceeds the spread of the lower, then
// dividing by it parts them.
func (s *solver) peelSum(summands []summand, y *ir.Expr) []equation {
	if len(summands) == 1 {
		coef := summands[0].coef
		if s.isNegative(coef) {
			coef = s.negated(coef)
			if y.Op == ir.Sub {
				y = s.sub(y.Args[1], y.Args[0])
			} else {
				y = s.negated(y)
			}
		}
		return []equation{{summands[0].atom, s.div(y, coef)}}
	}
	for cut := 1; cut < len(summands); cut++ {
		low := s.total(summands[:cut])
		unit := s.commonFactor(summands[cut:])
		high := s.total(s.divided(summands[cut:], unit))
		parted := func(least, divisor *ir.Expr) []equation {
			above := s.sub(y, least)
			return []equation{{low, s.add(s.mod(above, divisor), least)}, {high, s.div(above, divisor)}}
		}
		r := s.span(low)
		if s.narrowerThan(r, unit) {
			return parted(r.low, unit)
		}
		// The piece's conditions may keep the lower summands narrower than their span. At sizes where
		// the piece is empty, the unit may be 0.
		if s.ventures {
			venture := parted(s.leastSeen(low), s.apply(ir.Max, unit, s.number(1)))
			if s.agree(low, venture[0].right) {
				return venture
			}
		}
	}
	return []equation{{s.total(summands), y}}
}

// leastSeen returns the least value that e has at the points of the piece, or 0 if it has none.
func (s *solver) leastSeen(e *ir.Expr) *ir.Expr {
	var seen []int64
	for i, value := range s.points.at(e) {
		if s.inPiece[i] != 0 && value != invalid {
			seen = append(seen, value)
		}
	}
	if seen == nil {
		return s.number(0)
	}
	return s.number(slices.Min(seen))
}
