package inverse

import (
	"cmp"
	"slices"

	"github.com/tlc/tlc/internal/search/poly"
	"github.com/tlc/tlc/ir"
)

// A summand is a size times something unknown.
type summand struct{ coef, atom *ir.Expr }

// A linearForm is a sum of summands, the least coefficient first, and of what the coordinates tell.
type linearForm struct {
	summands []summand
	known    *ir.Expr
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

// linearInside takes e apart even if its value is known.
func (s *solver) linearInside(e *ir.Expr) linearForm {
	x := expansion{s, map[*ir.Expr]poly.Sum{}}
	sum := x.inside(e)

	// Beside one of its own digits, a number is written in digits too: k - k % 2 is 2*(k // 2).
	for _, t := range s.formOf(sum).summands {
		if !s.isDigit(t.atom) {
			continue
		}
		number := t.atom.Args[0]
		radix := t.atom.Args[1]
		if coef, rest := sum.Factor(s.atoms.Opaque(number, true)); coef != nil {
			inDigits := s.add(s.mul(radix, s.div(number, radix)), s.mod(number, radix))
			sum = rest.AddProduct(coef, x.of(inDigits))
		}
	}
	return s.formOf(sum)
}

// An expansion multiplies out expressions. In its sums, the atoms that vary are the unknown ones.
type expansion struct {
	*solver
	sums map[*ir.Expr]poly.Sum
}

func (x expansion) of(e *ir.Expr) poly.Sum {
	switch value := x.value(e); {
	case value != nil && value.Op == ir.Const:
		return poly.Number(value.Int)
	case value != nil:
		return x.atoms.Opaque(value, false).Sum
	}
	if _, done := x.sums[e]; !done {
		x.sums[e] = x.inside(e)
	}
	return x.sums[e]
}

func (x expansion) inside(e *ir.Expr) poly.Sum {
	e = x.arithmetic(e)
	if x.isSum(e) {
		return x.of(e.Args[0]).Add(x.of(e.Args[1]))
	}
	if isLinear := e.Op != ir.Mul || !x.varies[e.Args[0]] || !x.varies[e.Args[1]]; isLinear {
		if sum, ok := x.atoms.Expand(e, x.of); ok {
			return sum
		}
	}
	return x.atoms.Opaque(e, true).Sum
}

// formOf reads a sum of an expansion, in which no term has two unknown factors.
func (s *solver) formOf(sum poly.Sum) linearForm {
	write := s.atoms.Writer()
	digits, known := sum.Digits()
	slices.Reverse(digits)
	summands := each(digits, func(d poly.Digit) summand { return summand{s.adopt(write.Sum(d.Coef)), d.Of.Sum().Atom().Head} })
	return linearForm{s.ordered(summands), s.adopt(write.Sum(known))}
}

// ordered drops the summands that are 0, and puts the least coefficient first.
func (s *solver) ordered(summands []summand) []summand {
	summands = slices.DeleteFunc(summands, func(t summand) bool { return s.sizes.magnitude(t.coef) == 0 })
	slices.SortStableFunc(summands, func(a, b summand) int { return cmp.Compare(s.sizes.magnitude(a.coef), s.sizes.magnitude(b.coef)) })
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
	return s.ordered(each(summands, func(t summand) summand { return summand{change(t.coef), t.atom} }))
}

func (s *solver) divided(summands []summand, factor *ir.Expr) []summand {
	return s.rescaled(summands, func(coef *ir.Expr) *ir.Expr { return s.div(coef, factor) })
}

// commonFactor returns a large size that divides the coefficients of summands, and others.
func (s *solver) commonFactor(summands []summand, others ...*ir.Expr) *ir.Expr {
	for _, t := range summands {
		others = append(others, s.absolute(t.coef))
	}

	// One of them may divide the rest. If none does, a number may.
	var constant int64
	for _, size := range others {
		if every(others, func(other *ir.Expr) bool { return s.sizes.divides(size, other) }) {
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
		t := summands[0]
		if s.isNegative(t.coef) {
			y = s.negated(y)
		}
		return []equation{{t.atom, s.div(y, s.absolute(t.coef))}}
	}
	for cut := 1; cut < len(summands); cut++ {
		low := s.total(summands[:cut])
		unit := s.commonFactor(summands[cut:])
		high := s.total(s.divided(summands[cut:], unit))
		parted := func(least, divisor *ir.Expr) []equation {
			above := s.sub(y, least)
			return []equation{{low, s.add(s.mod(above, divisor), least)}, {high, s.div(above, divisor)}}
		}
		if least := s.leastIfNarrow(low, unit); least != nil {
			return parted(least, unit)
		}

		// The branch's conditions may keep the lower summands narrower than their span. At sizes where
		// the branch is empty, the unit may be 0.
		if s.ventures {
			venture := parted(s.leastSeen(low), s.apply(ir.Max, unit, s.number(1)))
			if s.agree(low, venture[0].right) {
				return venture
			}
		}
	}
	return []equation{{s.total(summands), y}}
}

// leastSeen returns the least value that e has at the points of the branch, or 0 if it has none.
func (s *solver) leastSeen(e *ir.Expr) *ir.Expr {
	var seen []int64
	for i, value := range s.points.at(e) {
		if s.inBranch[i] != 0 && value != invalid {
			seen = append(seen, value)
		}
	}
	if seen == nil {
		return s.number(0)
	}
	return s.number(slices.Min(seen))
}
