package simplify

import (
	"math"
	"math/bits"
	"slices"

	"github.com/tlc/tlc/internal/interval"
	"github.com/tlc/tlc/internal/search/poly"
	"github.com/tlc/tlc/internal/trusted/check"
	"github.com/tlc/tlc/ir"
)

// This file derives bounds as facts, from the assumptions and from the checker's axioms for each atom.

// A bound on p is a sum in sizes alone. why is sign*(p - value), with the sign of its side.
type bound struct {
	value poly.Sum
	why   fact
	ok    bool
}

// number returns the bound, if there is one and it is an int64.
func (b bound) number() (int64, bool) {
	n, isSmall := b.value.Int64()
	return n, b.ok && isSmall
}

// between returns the range from one bound to another, if both and their distance are int64s.
func between(low, high bound) (interval.Range, bool) {
	least, hasLeast := low.number()
	most, hasMost := high.number()
	_, fits := ir.Fold(ir.Sub, most, least)
	return interval.Range{Low: least, High: most}, hasLeast && hasMost && fits
}

// fixedRange bounds p by numbers.
func (s *simplifier) fixedRange(p poly.Sum) (interval.Range, bool) {
	return between(s.bound(p, poly.Lower), s.bound(p, poly.Upper))
}

// ends returns both bounds on p, if it has both.
func (s *simplifier) ends(p poly.Sum) (least, most poly.Sum, ok bool) {
	low := s.bound(p, poly.Lower)
	high := s.bound(p, poly.Upper)
	return low.value, high.value, low.ok && high.ok
}

// bound bounds p by putting, for each atom that varies, the end of its range that p's coefficient
// asks for. That is exact for the digits of a number.
func (s *simplifier) bound(p poly.Sum, d poly.Side) (result bound) {
	s.Spend(p.Cost())
	poly.Attempt(func() {
		if p.IsLinear() {
			result = s.boundLinear(p, d)
		} else {
			result = s.boundProducts(p, d)
		}
	})
	return result
}

// boundProducts replaces one atom at a time, since the sign of its coefficient depends on the others.
func (s *simplifier) boundProducts(p poly.Sum, d poly.Side) bound {
	var why parts
	for p.Varies() {
		s.Spend(p.Cost() / 2)
		top := s.top(p)
		coef, rest := p.Factor(top.Atom)
		sign, signed := s.sign(coef, s.byRanges)
		if sign == 0 {
			return bound{}
		}
		end := s.end(top, d.Times(sign))
		if !end.ok {
			return bound{}
		}
		why = why.weighted(coef.Signed(sign), signed, end.why)
		p = rest.AddProduct(coef, end.value)
	}
	return bound{p, s.combine(why), true}
}

// boundLinear replaces all atoms in one sweep, and adds up the ends that are numbers apart from the others.
func (s *simplifier) boundLinear(p poly.Sum, d poly.Side) bound {
	offset, terms := p.Parts()
	var sizes poly.Sum
	why := make(parts, 0, len(terms))
	for _, t := range slices.Backward(terms) {
		end := bound{t.Of.Sum(), 0, true}
		if t.Of.Varies {
			end = s.end(s.atoms[t.Of.Factors[0]], d.Times(t.Coef.Sign()))
		}
		if !end.ok {
			return bound{}
		}
		why = why.scaled(t.Coef.Abs(), end.why)
		number, inSizes := end.value.Parts()
		offset = offset.Add(t.Coef.Mul(number))
		sizes = sizes.AddTimes(t.Coef, inSizes)
	}
	return bound{sizes.Add(poly.Constant(offset)), s.combine(why), true}
}

// within derives p and most - p for each of sums, or returns nil.
func (s *simplifier) within(most poly.Sum, sums ...poly.Sum) (facts []fact) {
	for _, p := range sums {
		low, isAbove := s.nonNegative(p)
		if !isAbove {
			return nil
		}
		high, isBelow := s.nonNegative(most.Sub(p))
		if !isBelow {
			return nil
		}
		facts = append(facts, low, high)
	}
	return facts
}

// end returns the best known bound on an atom.
func (s *simplifier) end(a *atom, d poly.Side) bound {
	if a.IsVariable() {
		return a.assumed[d]
	}
	return s.derived(a, d).best
}

// derivedBounds follow from what an atom is. They are current while the simplifier's epoch is theirs.
type derivedBounds struct {
	epoch int
	all   []bound
	best  bound // of those, and the assumed one
}

func (s *simplifier) derived(a *atom, d poly.Side) *derivedBounds {
	derived := &a.derived[d]
	if derived.epoch == s.epoch {
		return derived
	}
	*derived = derivedBounds{epoch: s.epoch, best: a.assumed[d]} // first, since deriving may come back here
	poly.Attempt(func() { derived.all = s.boundAtom(a, d) })
	for _, b := range derived.all {
		if s.improves(b, derived.best, d) {
			derived.best = b
		}
	}
	return derived
}

// improves reports whether next is known to be at least as tight as old, and is not the same.
func (s *simplifier) improves(next, old bound, d poly.Side) bool {
	if !next.ok || !old.ok {
		return next.ok
	}
	_, isAsTight := s.search(next.value.Sub(old.value).Signed(d.Sign()))
	return isAsTight && !next.value.Equal(old.value)
}

func (s *simplifier) boundAtom(a *atom, d poly.Side) []bound {
	byAxiom := func(low, high int64, premises ...fact) []bound {
		ends := [...]int64{poly.Lower: low, poly.Upper: high}
		return []bound{{poly.Number(ends[d]), s.axiom(a.ID, int64(d), premises...), true}}
	}
	switch v := a.division; {
	case a.Op == ir.Ge || a.Op == ir.Eq:
		return byAxiom(0, 1)
	case a.Op == ir.Mod && v != nil:
		return s.boundRemainder(v, d)
	case a.Op == ir.Div && v != nil && a.Varies && !v.d.Varies():
		return s.boundQuotient(v, d)
	case a.Op == ir.Where:
		return s.boundBranches(a, d)
	case a.IsBitwise():
		if mask, premises := s.maskOver(a.Args[0], a.Args[1]); premises != nil {
			return byAxiom(0, mask, premises...)
		}
	case a.Op == ir.Read:
		s.Spend(len(a.Head.Buffer.Values) / 64)
		if low, high := check.ElementRange(a.Head.Buffer); low > math.MinInt64 {
			return byAxiom(low, high)
		}
	}
	return nil
}

// maskOver returns the least mask that two operands lie under, with the facts that they do, or no facts.
func (s *simplifier) maskOver(a, b poly.Sum) (int64, []fact) {
	x, xIsFixed := s.fixedRange(a)
	y, yIsFixed := s.fixedRange(b)
	if !xIsFixed || !yIsFixed {
		return 0, nil
	}
	mask := int64(1)<<bits.Len64(uint64(max(x.High, y.High, 0))) - 1
	return mask, s.within(poly.Number(mask), a, b)
}

func (s *simplifier) boundRemainder(v *division, d poly.Side) []bound {
	if d == poly.Lower {
		return []bound{{nil, v.low, true}}
	}
	most := s.bound(v.d.Plus(-1), poly.Upper)
	if !most.ok {
		return nil
	}
	return []bound{{most.value, s.total(v.high, most.why), true}}
}

// boundQuotient divides the dividend's bound.
func (s *simplifier) boundQuotient(v *division, d poly.Side) []bound {
	end := s.bound(v.x, d)
	if !end.ok {
		return nil
	}
	atEnd := s.divide(end.value, v.d, v.positive)
	if d == poly.Lower {
		return []bound{{atEnd.q, s.monotone(atEnd, v, end.why), true}}
	}
	return []bound{{atEnd.q, s.monotone(v, atEnd, end.why), true}}
}

// boundBranches returns the bounds of one branch of a where that hold for the other too. With a test
// t of 0 or 1, w - L = t*(yes - L) + (1 - t)*(no - L). A branch may use its guard g >= 0, since
// yes - L = (yes - g - L) + g; that is what bounds min and max.
func (s *simplifier) boundBranches(w *atom, d poly.Side) (bounds []bound) {
	weights := s.within(poly.One, w.Args[0]) // t and 1 - t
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
				if slack, isAsTight := s.search(b.value.Sub(end.value).Signed(d.Sign())); isAsTight {
					why = why.product(weights[i], s.total(b.why, slack)).plus(b.guard)
					covered++
					break
				}
			}
		}
		if covered == len(branches) {
			why = why.signed(d.Sign(), s.axiom(w.ID, check.Definition, weights...))
			bounds = append(bounds, bound{end.value, s.combine(why), true})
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
func (s *simplifier) boundBranch(w *atom, i int, d poly.Side) []branchBound {
	branch := w.Args[1+i]
	bounds := []branchBound{{bound: s.bound(branch, d)}}
	if test := w.Args[0].Atom(); test != nil && test.Op == ir.Ge {
		guard := test.Args[0]
		property := int64(check.Definition)
		if i == 1 {
			guard = guard.Opposite()
			property = check.Otherwise
		}
		guarded := s.bound(branch.Sub(guard.Signed(d.Sign())), d)
		bounds = append(bounds, branchBound{guarded, s.axiom(test.ID, property)})
	}
	return slices.DeleteFunc(bounds, func(b branchBound) bool { return !b.ok })
}
