package simplify

import (
	"math/bits"

	"github.com/tlc/tlc/internal/search/poly"
	"github.com/tlc/tlc/internal/trusted/check"
	"github.com/tlc/tlc/ir"
)

// A strategy is a simplifier as a [poly.Strategy]. It decides every operation that it can, so that few
// become atoms.
type strategy struct{ *simplifier }

// Rewrite applies the assumed equations, and rejoins digits.
func (s strategy) Rewrite(p poly.Sum) (poly.Sum, fact) { return s.reduce(p) }

// Divide takes every divisor that is known to be positive.
func (s strategy) Divide(x, d poly.Sum) (q, r poly.Sum, facts []fact) {
	positive, isPositive := s.nonNegative(d.Plus(-1))
	if !isPositive {
		return nil, nil, nil
	}
	v := s.divide(x, d, positive)
	return v.q, v.r, []fact{v.low, v.high, v.equation}
}

// An expansion is an atom, with the equations argument - expanded argument = 0.
type expansion struct {
	atom      poly.AtomID
	equations []fact
}

// Element names, when it normalises, one atom for all reads or operations whose arguments expand alike.
func (s strategy) Element(e *ir.Expr, args []poly.Sum) check.Hint {
	if s.style != normalise || len(args) == 0 {
		return check.Hint{Atom: s.Intern(e.Op, e, args...).ID}
	}
	expanded := make([]poly.Sum, len(args))
	equations := make([]fact, len(args))
	for i, arg := range args {
		expanded[i], equations[i] = s.expand(arg)
	}
	id := s.Intern(e.Op, e, expanded...).ID
	canonical := s.atoms[id]
	if canonical.twin == nil {
		canonical.twin = &expansion{s.Intern(e.Op, e, args...).ID, equations}
	}

	hint := check.Hint{Atom: canonical.twin.atom}
	for i, equation := range equations {
		hint.Differences = append(hint.Differences, s.combine(plus(equation).minus(canonical.twin.equations[i])))
	}
	return hint
}

// Compare decides a test by bounds.
func (s strategy) Compare(op ir.Op, p poly.Sum) poly.Comparison {
	var c poly.Comparison
	c.Margin, c.Equation = s.reduce(p)
	switch {
	case c.Margin.IsConstant():
	case op == ir.Ge:
		c.Value, c.Facts = s.decideOrder(c.Margin)
	default:
		s.decideZero(&c)
	}
	return c
}

// decideOrder returns the value of p >= 0 and why, or no facts.
func (s *simplifier) decideOrder(p poly.Sum) (poly.Sum, []fact) {
	if why, holds := s.nonNegative(p); holds {
		return poly.One, []fact{why}
	}
	if why, fails := s.nonNegative(p.Opposite()); fails {
		return nil, []fact{why}
	}
	return nil, nil
}

// decideZero rewrites the margin of an equality to a constant if it can, and otherwise looks for its value.
func (s *simplifier) decideZero(c *poly.Comparison) {
	p := c.Margin
	if s.style == normalise {
		expanded, equation := s.expand(p)
		if expanded.IsConstant() {
			c.Margin = expanded
			c.Equation = s.total(c.Equation, equation)
			return
		}
	}

	// Bounds may pinch p to 0, keep it from 0, or make it a single bit.
	above, isAbove := s.nonNegative(p)
	below, isBelow := s.nonNegative(p.Neg())
	switch {
	case isAbove && isBelow:
		c.Margin = nil
		c.Equation = s.total(c.Equation, s.pinch(above, below))
	case isBelow:
		if why, isNegative := s.nonNegative(p.Opposite()); isNegative {
			c.Facts = []fact{why}
		}
	case isAbove:
		if why, isPositive := s.nonNegative(p.Plus(-1)); isPositive {
			c.Facts = []fact{why}
		} else if atMostOne, isBit := s.byRanges(poly.One.Sub(p)); isBit {
			c.Value = poly.One.Sub(p)
			c.Facts = []fact{above, atMostOne}
		}
	}
}

// Bitwise turns a bit operation into arithmetic where it can, by cutting it into fields in which one
// operand is all zeros, all ones or a single bit.
func (s strategy) Bitwise(op ir.Op, a, b poly.Sum) check.Hint {
	if poly.IsMask(b) {
		if underMask := s.within(b, a); underMask != nil {
			return check.Hint{Facts: underMask}
		}
	}
	if s.style == normalise {
		if singleBits := s.within(poly.One, a, b); singleBits != nil {
			return check.Hint{Facts: singleBits}
		}
	}
	if n, isConstant := b.Int64(); isConstant {
		return check.Hint{Cut: s.cutForConstant(n)}
	}
	return check.Hint{Cut: s.cutBetween(op, a, b)}
}

func isUsableCut(cut int) bool { return 0 < cut && cut <= check.MaxShift }

// cutForConstant returns the bit after n's lowest run of equal bits, or 0. An operation with many runs
// is cheaper to run as it is.
func (s *simplifier) cutForConstant(n int64) int {
	changes := uint64(n ^ n>>1)
	runs := bits.OnesCount64(changes)
	cut := bits.TrailingZeros64(changes) + 1
	if isUsableCut(cut) && (s.style == normalise || runs <= 2) {
		return cut
	}
	return 0
}

// cutBetween returns the bit at which to cut an operation on two operands that vary, or 0.
func (s *simplifier) cutBetween(op ir.Op, a, b poly.Sum) int {
	// Below one operand's lowest bit, if the other comes apart there.
	for _, pair := range [][2]poly.Sum{{a, b}, {b, a}} {
		cut := pair[0].Content(poly.Int{}).TrailingZeros()
		if !isUsableCut(cut) {
			continue
		}
		unit := poly.TwoToThe(cut)
		v, _, _ := s.divideExactly(pair[1], poly.Constant(unit), s.natural(unit.Plus(-1)))
		if v != nil && (op != ir.BitXor || s.style == normalise || v.q.IsConstant()) {
			return cut
		}
	}

	// Bit by bit, if one operand runs out of bits. Above the last, there must be some left.
	runsOut := func(operand poly.Sum) bool {
		r, isFixed := s.fixedRange(operand)
		return isFixed && r.Low >= 0 && r.High >= 1
	}
	if s.style == normalise && (runsOut(a) || runsOut(b)) {
		return 1
	}
	return 0
}
