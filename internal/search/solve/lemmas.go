package solve

import (
	"fmt"
	"math/bits"
	"slices"

	"github.com/tlc/tlc/internal/trusted/check"
	"github.com/tlc/tlc/ir"
)

// Bit operations, shifts, reads and elementwise operations start as unknowns with no meaning. Where the
// model gets one wrong, the search adds a lemma about it, from the checker's identities.

// addLemma assumes an identity about a, unless it was assumed before or does not apply. It reports whether it did.
func (s *solver) addLemma(identity check.Identity, a *atom, args ...sum) bool {
	lemma := check.Lemma{Identity: identity, Atom: a.id}
	for _, arg := range args {
		lemma.Args = append(lemma.Args, s.write(arg))
	}
	key := fmt.Sprint(lemma)
	if s.stated[key] {
		return false
	}
	s.stated[key] = true
	s.spend(40)

	// State it as the checker will.
	leaves := func(sums []sum) []*ir.Expr {
		exprs := make([]*ir.Expr, len(sums))
		for i, p := range sums {
			exprs[i] = &ir.Expr{Op: ir.Operand}
			s.values[exprs[i]] = p
		}
		return exprs
	}
	statement := identity.About(check.Operation(a.op, a.head, leaves(a.args)), leaves(args)...)
	if statement == nil {
		return false
	}
	s.proof.Lemmas = append(s.proof.Lemmas, lemma)
	s.origin = origin{auxiliary: identity != check.Single, generation: a.generation}
	if identity == check.Stages || identity == check.Fields {
		s.origin.generation++
	}
	s.assume(statement)
	return true
}

// operations returns the relevant atoms that only lemmas or bits give a meaning.
func (s *solver) operations() []*atom {
	return slices.DeleteFunc(slices.Clone(s.relevant), func(a *atom) bool {
		return !a.isBitwise() && !a.isShift() && a.op != ir.Read && a.op != ir.Apply
	})
}

func (s *solver) miscomputed() []*atom {
	return slices.DeleteFunc(s.operations(), func(a *atom) bool { return !s.isMiscomputed(a) })
}

// isMiscomputed reports whether the model's value of an operation is not what its arguments give.
func (s *solver) isMiscomputed(a *atom) bool {
	args := make([]integer, len(a.args))
	for i, arg := range a.args {
		if s.model.isFraction(arg) {
			return true
		}
		args[i] = s.model.floor(arg)
	}
	value, computable := compute(a, args)
	return !computable && (a.isShift() || a.op == ir.Apply) || computable && !s.model.isZero(a.sum.sub(constant(value)))
}

// defineOperations adds the lemmas that reduce operations to simpler ones. There are only so many.
func (s *solver) defineOperations() (added bool) {
	for _, a := range s.operations() {
		switch {
		case a.isBitwise() || a.op == ir.Read:
		case s.addLemma(check.Meaning, a):
			added = true
		case a.isShift():
			added = s.relateShifts(a, s.isSurelyNatural) || added
		}
	}
	return added
}

// describePowers tells the rules for bits that a power of two has one, if the goal has bit operations.
func (s *solver) describePowers() (added bool) {
	if !slices.ContainsFunc(s.relevant, (*atom).isBitwise) {
		return false
	}
	for _, a := range s.relevant {
		if a.isPower() && !a.auxiliary && s.knownWidth(a.args[1]) > fewBits && s.addLemma(check.Single, a) {
			added = true
		}
	}
	return added
}

func (a *atom) isPower() bool { return a.op == ir.Shl && a.args[0].is(1) }

// relateShifts writes a power of two, or a right shift, as another of the same number shifted further, if
// isNatural accepts the difference of their counts.
func (s *solver) relateShifts(a *atom, isNatural func(sum) bool) bool {
	if !a.isPower() && a.op != ir.Shr || a.generation > 0 {
		return false
	}
	return slices.ContainsFunc(s.atoms, func(b *atom) bool {
		isAlike := b != a && b.op == a.op && b.generation == 0 && b.args[0].equal(a.args[0])
		return isAlike && isNatural(a.args[1].sub(b.args[1])) && s.addLemma(check.Stages, a, b.args[1])
	})
}

// isSurelyNatural reports whether the linear program shows that p >= 0.
func (s *solver) isSurelyNatural(p sum) bool {
	return s.isKnown(p) || s.conflict == nil && s.model.holds(p) && s.isFresh(p.opposite()) && s.probe(p.opposite(), s.isFeasible)
}

// orderShifts relates shifts whose counts only the model orders.
func (s *solver) orderShifts() bool {
	return slices.ContainsFunc(s.relevant, func(a *atom) bool { return s.relateShifts(a, s.model.holds) })
}

// matchOperations adds the lemma that two operations with equal arguments are equal, if the model breaks it.
func (s *solver) matchOperations() (added bool) {
	operations := s.operations()
	s.spend(len(operations) * len(operations) / 4)
	sameValue := func(p, q sum) bool { return s.model.isZero(p.sub(q)) }
	for i, a := range operations {
		for _, b := range operations[:i] {
			if a.sameOperation(b.op, b.head) && slices.EqualFunc(a.args, b.args, sameValue) && !sameValue(a.sum, b.sum) {
				added = s.addLemma(check.Congruence, a, b.args...) || added
			}
		}
	}
	return added
}

// evaluateOperations gives a miscomputed operation its value at the model's value of one argument, which
// makes it linear or nearly so. It leaves out those for which that argument may have more than the given bits.
func (s *solver) evaluateOperations(mostBits int) bool {
	for _, a := range s.miscomputed() {
		if a.op == ir.Apply || a.op == ir.Read && !a.isTable() {
			continue
		}
		fixed := len(a.args) - 1
		width := s.knownWidth(a.args[fixed])
		if a.isBitwise() && s.knownWidth(a.args[0]) < width {
			fixed, width = 0, s.knownWidth(a.args[0])
		}
		if a.isTable() {
			width = bits.Len(uint(len(a.head.Buffer.Values)))
		}
		args := slices.Clone(a.args)
		args[fixed] = constant(s.model.floor(args[fixed]))
		if width <= mostBits && s.addLemma(check.Congruence, a, args...) {
			return true
		}
	}
	return false
}
