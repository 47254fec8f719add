package solve

import (
	"fmt"
	"math/bits"
	"slices"

	"github.com/tlc/tlc/internal/search/poly"
	"github.com/tlc/tlc/internal/trusted/check"
	"github.com/tlc/tlc/ir"
)

// Bit operations, shifts, reads and elementwise operations start as unknowns with no meaning. Where the
// model gets one wrong, the search adds a lemma about it, from the checker's identities.

// addLemma assumes an identity about a, unless it was assumed before or does not apply. It reports whether it did.
func (s *solver) addLemma(identity check.Identity, a *atom, args ...poly.Sum) bool {
	lemma := check.Lemma{Identity: identity, Atom: a.ID}
	for _, arg := range args {
		lemma.Args = append(lemma.Args, arg.ForProof())
	}
	key := fmt.Sprint(lemma)
	if s.stated[key] {
		return false
	}
	s.stated[key] = true
	s.Spend(40)

	// State it as the checker will.
	leaves := func(sums []poly.Sum) []*ir.Expr {
		exprs := make([]*ir.Expr, len(sums))
		for i, p := range sums {
			exprs[i] = &ir.Expr{Op: ir.Operand}
			s.Values[exprs[i]] = p
		}
		return exprs
	}
	statement := identity.About(check.Operation(a.Op, a.Head, leaves(a.Args)), leaves(args)...)
	if statement == nil {
		return false
	}
	s.Proof.Lemmas = append(s.Proof.Lemmas, lemma)
	s.origin = origin{auxiliary: identity != check.Single, generation: a.generation}
	if identity == check.Stages || identity == check.Fields {
		s.origin.generation++
	}
	s.Assume(statement, s.assume)
	return true
}

// operations returns the relevant atoms that only lemmas or bits give a meaning.
func (s *solver) operations() []*atom {
	return filter(s.relevant, func(a *atom) bool {
		return a.IsBitwise() || a.IsShift() || a.Op == ir.Read || a.Op == ir.Apply
	})
}

func (s *solver) miscomputed() []*atom {
	return filter(s.operations(), s.isMiscomputed)
}

// isMiscomputed reports whether the model's value of an operation is not what its arguments give.
func (s *solver) isMiscomputed(a *atom) bool {
	args := make([]poly.Int, len(a.Args))
	for i, arg := range a.Args {
		if s.model.isFraction(arg) {
			return true
		}
		args[i] = s.model.floor(arg)
	}
	value, computable := a.Compute(args)
	return !computable && (a.IsShift() || a.Op == ir.Apply) || computable && !s.model.isZero(a.Sum.Sub(poly.Constant(value)))
}

// defineOperations adds the lemmas that reduce operations to simpler ones. There are only so many.
func (s *solver) defineOperations() (added bool) {
	for _, a := range s.operations() {
		switch {
		case a.IsBitwise() || a.Op == ir.Read:
		case s.addLemma(check.Meaning, a):
			added = true
		case a.IsShift():
			added = s.relateShifts(a, s.isSurelyNatural) || added
		}
	}
	return added
}

// describePowers tells the rules for bits that a power of two has one, if the goal has bit operations.
func (s *solver) describePowers() (added bool) {
	if !slices.ContainsFunc(s.relevant, (*atom).IsBitwise) {
		return false
	}
	for _, a := range s.relevant {
		if a.isPower() && !a.auxiliary && s.knownWidth(a.Args[1]) > fewBits && s.addLemma(check.Single, a) {
			added = true
		}
	}
	return added
}

// relateShifts writes a power of two, or a right shift, as another of the same number shifted further, if
// isNatural accepts the difference of their counts.
func (s *solver) relateShifts(a *atom, isNatural func(poly.Sum) bool) bool {
	if !a.isPower() && a.Op != ir.Shr || a.generation > 0 {
		return false
	}
	return slices.ContainsFunc(s.atoms, func(b *atom) bool {
		isAlike := b != a && b.Op == a.Op && b.generation == 0 && b.Args[0].Equal(a.Args[0])
		return isAlike && isNatural(a.Args[1].Sub(b.Args[1])) && s.addLemma(check.Stages, a, b.Args[1])
	})
}

// isSurelyNatural reports whether the linear program shows that p >= 0.
func (s *solver) isSurelyNatural(p poly.Sum) bool {
	return s.isKnown(p) || s.conflict == nil && s.model.holds(p) && s.isFresh(p.Opposite()) && s.probe(p.Opposite(), s.isFeasible)
}

// orderShifts relates shifts whose counts only the model orders.
func (s *solver) orderShifts() bool {
	return slices.ContainsFunc(s.relevant, func(a *atom) bool { return s.relateShifts(a, s.model.holds) })
}

// matchOperations adds the lemma that two operations with equal arguments are equal, if the model breaks it.
func (s *solver) matchOperations() (added bool) {
	operations := s.operations()
	s.Spend(len(operations) * len(operations) / 4)
	sameValue := func(p, q poly.Sum) bool { return s.model.isZero(p.Sub(q)) }
	for i, a := range operations {
		for _, b := range operations[:i] {
			if a.Applies(b.Op, b.Head) && slices.EqualFunc(a.Args, b.Args, sameValue) && !sameValue(a.Sum, b.Sum) {
				added = s.addLemma(check.Congruence, a, b.Args...) || added
			}
		}
	}
	return added
}

// evaluateOperations gives a miscomputed operation its value at the model's value of one argument, which
// makes it linear or nearly so. It leaves out those for which that argument may have more than the given bits.
func (s *solver) evaluateOperations(mostBits int) bool {
	for _, a := range s.miscomputed() {
		if a.Op == ir.Apply || a.Op == ir.Read && !a.IsLookup() {
			continue
		}
		fixed := len(a.Args) - 1
		width := s.knownWidth(a.Args[fixed])
		if a.IsBitwise() && s.knownWidth(a.Args[0]) < width {
			fixed = 0
			width = s.knownWidth(a.Args[0])
		}
		if a.IsLookup() {
			width = bits.Len(uint(len(a.Head.Buffer.Values)))
		}
		args := slices.Clone(a.Args)
		args[fixed] = poly.Constant(s.model.floor(args[fixed]))
		if width <= mostBits && s.addLemma(check.Congruence, a, args...) {
			return true
		}
	}
	return false
}
