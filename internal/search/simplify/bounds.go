package simplify

import (
	"math"
	"math/bits"
	"slices"

	"github.com/tlc/tlc/internal/trusted/check"
	"github.com/tlc/tlc/ir"
)

// A side is lower or upper. Its values are those of check.AtLeast and check.AtMost.
type side int

const (
	lower side = check.AtLeast
	upper side = check.AtMost
)

func (d side) sign() int64 { return 1 - 2*int64(d) }

// times returns the side of x that bounds sign*x on side d.
func (d side) times(sign int64) side {
	if sign < 0 {
		return 1 - d
	}
	return d
}

// A bound on p is a polynomial in sizes alone. why is sign*(p - value).
type bound struct {
	value poly
	why   fact
	ok    bool
}

// number returns the bound, if there is one and it is a constant.
func (b bound) number() (int64, bool) {
	n, isConstant := b.value.value()
	return n, b.ok && isConstant
}

// bound bounds p by putting, for each atom that varies, the end of its range that p's coefficient
// asks for. That is exact for the digits of a number.
func (s *simplifier) bound(p poly, d side) (result bound) {
	s.spend(p.cost())
	attempt(func() {
		if !slices.ContainsFunc(p, func(t term) bool { return len(t.Atoms) > 1 }) {
			result = s.boundLinear(p, d)
			return
		}
		var why parts
		for top := s.top(p); top != nil && top.varies; top = s.top(p) {
			s.spend(p.cost() / 2)
			coef, rest := p.factor(top.id)
			sign, signed := s.sign(coef, s.byRanges)
			if sign == 0 {
				return
			}
			end := s.end(top, d.times(sign))
			if !end.ok {
				return
			}
			why = why.weighted(coef.scale(sign), signed, end.why)
			p = rest.addProduct(coef, end.value)
		}
		result = bound{p, s.sum(0, why), true}
	})
	return result
}

// boundLinear is bound for constant coefficients, in one sweep.
func (s *simplifier) boundLinear(p poly, d side) bound {
	var value poly
	var number int64
	why := make(parts, 0, len(p))
	for _, t := range p {
		end := bound{value: one}
		if s.termVaries(t) {
			end = s.end(s.atoms[t.Atoms[0]], d.times(t.Coef))
			if !end.ok {
				return bound{}
			}
			why = why.scaled(exactly(ir.Abs, t.Coef, 0), end.why)
			t.Atoms = nil
		}
		if n, ok := end.value.value(); ok && len(t.Atoms) == 0 {
			number = exactly(ir.Add, number, exactly(ir.Mul, t.Coef, n))
		} else {
			value = value.addTimes(t, end.value)
		}
	}
	return bound{value.plus(number), s.sum(0, why), true}
}

// span returns constant bounds on p.
func (s *simplifier) span(p poly) (low, high int64, ok bool) {
	low, lowIsFixed := s.bound(p, lower).number()
	high, highIsFixed := s.bound(p, upper).number()
	_, fits := ir.Fold(ir.Sub, high, low)
	return low, high, lowIsFixed && highIsFixed && fits
}

// end returns the best known bound on an atom.
func (s *simplifier) end(a *atom, d side) bound {
	if a.isVariable() {
		return a.assumed[d]
	}
	s.derivedBounds(a, d)
	return a.derived[d].best
}

// derivedBounds returns the bounds that follow from what an atom is.
func (s *simplifier) derivedBounds(a *atom, d side) []bound {
	derived := &a.derived[d]
	if derived.epoch != s.epoch {
		*derived = derivedBounds{epoch: s.epoch, best: a.assumed[d]} // first, since deriving may come back here
		attempt(func() { derived.bounds = s.deriveBounds(a, d) })
		for _, b := range derived.bounds {
			if s.improves(b, derived.best, d) {
				derived.best = b
			}
		}
	}
	return derived.bounds
}

// improves reports whether next is known to be at least as tight as old, and is not the same.
func (s *simplifier) improves(next, old bound, d side) (better bool) {
	if !next.ok || !old.ok {
		return next.ok
	}
	attempt(func() { _, better = s.search(next.value.sub(old.value).scale(d.sign())) })
	return better && !next.value.equal(old.value)
}

func (s *simplifier) deriveBounds(a *atom, d side) []bound {
	between := func(low, high int64, premises ...fact) []bound {
		return []bound{{constant([]int64{low, high}[d]), s.axiom(a, int64(d), premises...), true}}
	}
	switch a.op {
	case ir.Ge, ir.Eq:
		return between(0, 1)
	case ir.Mod:
		if a.division != nil {
			return s.boundRemainder(a.division, d)
		}
	case ir.Div:
		if a.division != nil && a.varies && !s.varies(a.division.d) {
			return s.boundQuotient(a.division, d)
		}
	case ir.Where:
		return s.boundBranches(a, d)
	case ir.BitAnd, ir.BitOr, ir.BitXor:
		_, aMost, aOK := s.span(a.args[0])
		_, bMost, bOK := s.span(a.args[1])
		mask := int64(1)<<bits.Len64(uint64(max(aMost, bMost, 0))) - 1
		if aOK && bOK {
			if premises := s.within(constant(mask), a.args...); premises != nil {
				return between(0, mask, premises...)
			}
		}
	case ir.Read:
		s.spend(len(a.head.Buffer.Values) / 64)
		if low, high := check.ElementRange(a.head.Buffer); low > math.MinInt64 {
			return between(low, high)
		}
	}
	return nil
}

// within derives p and most - p for each of polys, or returns nil.
func (s *simplifier) within(most poly, polys ...poly) (facts []fact) {
	for _, p := range polys {
		low, isAbove := s.nonNegative(p)
		if !isAbove {
			return nil
		}
		high, isBelow := s.nonNegative(most.sub(p))
		if !isBelow {
			return nil
		}
		facts = append(facts, low, high)
	}
	return facts
}

func (s *simplifier) boundRemainder(v *division, d side) []bound {
	if d == lower {
		return []bound{{nil, v.low, true}}
	}
	most := s.bound(v.d.plus(-1), upper)
	if !most.ok {
		return nil
	}
	return []bound{{most.value, s.total(v.high, most.why), true}}
}

// boundQuotient divides the dividend's bound.
func (s *simplifier) boundQuotient(v *division, d side) []bound {
	end := s.bound(v.x, d)
	if !end.ok {
		return nil
	}
	atEnd := s.divide(end.value, v.d, v.positive)
	if d == lower {
		return []bound{{atEnd.q, s.monotone(atEnd, v, end.why), true}}
	}
	return []bound{{atEnd.q, s.monotone(v, atEnd, end.why), true}}
}

// boundBranches returns the bounds of one branch of a where that hold for the other too. With a test
// t of 0 or 1, w - L = t*(yes - L) + (1 - t)*(no - L). A branch may use its guard g >= 0, since
// yes - L = (yes - g - L) + g; that is what bounds min and max.
func (s *simplifier) boundBranches(w *atom, d side) (bounds []bound) {
	weights := s.within(one, w.args[0])
	if weights == nil {
		return nil
	}
	branches := [2][]branchBound{s.boundBranch(w, 0, d), s.boundBranch(w, 1, d)}
	for _, end := range slices.Concat(branches[:]...) {
		// Each branch needs a bound of its own that is at least as tight.
		var why parts
		covered := 0
		for i, own := range branches {
			for _, b := range own {
				if slack, ok := s.search(b.value.sub(end.value).scale(d.sign())); ok {
					why = why.product(weights[i], s.total(b.why, slack)).plus(b.guard)
					covered++
					break
				}
			}
		}
		if covered == len(branches) {
			why = why.scaled(d.sign(), s.axiom(w, check.Definition, weights...))
			bounds = append(bounds, bound{end.value, s.sum(0, why), true})
		}
	}
	return bounds
}

// A branchBound bounds a branch of a where.
type branchBound struct {
	bound
	guard fact // weight*g, if the bound is on the branch less its guard
}

// boundBranch bounds the first branch of a where or the second, alone and with its guard.
func (s *simplifier) boundBranch(w *atom, i int, d side) []branchBound {
	branch := w.args[1+i]
	bounds := []branchBound{{bound: s.bound(branch, d)}}
	if id, ok := w.args[0].atom(); ok && s.atoms[id].op == ir.Ge {
		guard := s.atoms[id].args[0]
		if i == 1 {
			guard = constant(-1).sub(guard)
		}
		guarded := s.bound(branch.sub(guard.scale(d.sign())), d)
		bounds = append(bounds, branchBound{guarded, s.axiom(s.atoms[id], check.Definition+int64(i))})
	}
	return slices.DeleteFunc(bounds, func(b branchBound) bool { return !b.ok })
}
