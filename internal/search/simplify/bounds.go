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
			why, p = why.weighted(coef.scale(sign), signed, end.why), rest.addProduct(coef, end.value)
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
			if end = s.end(s.atoms[t.Atoms[0]], d.times(t.Coef)); !end.ok {
				return bound{}
			}
			why, t.Atoms = why.scaled(exactly(ir.Abs, t.Coef, 0), end.why), nil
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
	below, above := s.bound(p, lower), s.bound(p, upper)
	low, lowIsConstant := below.value.value()
	high, highIsConstant := above.value.value()
	_, fits := ir.Fold(ir.Sub, high, low)
	return low, high, below.ok && above.ok && lowIsConstant && highIsConstant && fits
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
		derived.epoch, derived.bounds, derived.best = s.epoch, nil, a.assumed[d]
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
		if a.division != nil && d == lower {
			return []bound{{nil, a.division.low, true}}
		} else if a.division != nil {
			if most := s.bound(a.division.d.plus(-1), upper); most.ok {
				return []bound{{most.value, s.total(a.division.high, most.why), true}}
			}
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
	type candidate struct {
		bound
		guard fact // weight*g, if the bound is on the branch less its guard
	}
	var candidates [2][]candidate
	for i, branch := range w.args[1:] {
		candidates[i] = []candidate{{bound: s.bound(branch, d)}}
		if id, ok := w.args[0].atom(); ok && s.atoms[id].op == ir.Ge {
			guard := s.atoms[id].args[0]
			if i == 1 {
				guard = constant(-1).sub(guard)
			}
			guarded := s.bound(branch.sub(guard.scale(d.sign())), d)
			candidates[i] = append(candidates[i], candidate{guarded, s.axiom(s.atoms[id], check.Definition+int64(i))})
		}
		candidates[i] = slices.DeleteFunc(candidates[i], func(c candidate) bool { return !c.ok })
	}
	for _, end := range slices.Concat(candidates[:]...) {
		why, covered := parts{}, 0
		for i := range candidates {
			for _, c := range candidates[i] {
				if slack, ok := s.search(c.value.sub(end.value).scale(d.sign())); ok {
					why, covered = why.product(weights[i], s.total(c.why, slack)).plus(c.guard), covered+1
					break
				}
			}
		}
		if covered == 2 {
			bounds = append(bounds, bound{end.value, s.sum(0, why.scaled(d.sign(), s.axiom(w, check.Definition, weights...))), true})
		}
	}
	return bounds
}
