package solve

import (
	"fmt"
	"slices"

	"github.com/tlc/tlc/internal/trusted/check"
	"github.com/tlc/tlc/ir"
)

// Bit operations, shifts, reads and elementwise operations start as unknowns with no meaning. Where the
// model gets one wrong, the search adds a lemma about it, from the checker's laws.

// maxLemmaGenerations limits lemmas about the atoms that lemmas about powers brought in.
const maxLemmaGenerations = 2

// addLemma assumes a law about a, unless it was assumed before or does not apply. It reports whether it did.
func (s *solver) addLemma(law check.Law, a *atom, args ...sum) bool {
	lemma := check.Lemma{Law: law, Atom: a.id}
	for _, arg := range args {
		lemma.Args = append(lemma.Args, s.write(arg))
	}
	key := fmt.Sprint(lemma)
	if s.stated[key] {
		return false
	}
	s.stated[key] = true
	s.spend(40)

	leaves := func(sums []sum) []*ir.Expr {
		exprs := make([]*ir.Expr, len(sums))
		for i, p := range sums {
			exprs[i] = &ir.Expr{Op: ir.Operand}
			s.values[exprs[i]] = p
		}
		return exprs
	}
	statement := law.About(check.Operation(a.op, a.head, leaves(a.args)), leaves(args)...)
	if statement == nil {
		return false
	}
	s.proof.Lemmas = append(s.proof.Lemmas, lemma)
	s.generation = a.generation
	if law == check.Stages || law == check.Fields && !args[0].isConstant() {
		s.generation++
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
		case a.op == ir.BitAnd:
			added = s.isMiscomputed(a) && s.defineAnd(a) || added
		case a.op == ir.Read:
		case s.addLemma(check.Meaning, a):
			added = true
		case a.isPower() && a.generation < maxLemmaGenerations:
			added = s.relatePowers(a) || added
		}
	}
	return added
}

func (a *atom) isPower() bool { return a.op == ir.Shl && a.args[0].is(1) }

// relatePowers writes a power of two as a multiple of one that is no greater in the model, if it is not.
func (s *solver) relatePowers(a *atom) bool {
	return slices.ContainsFunc(s.atoms, func(b *atom) bool {
		return b != a && b.isPower() && b.generation == 0 && a.generation == 0 &&
			s.model.holds(a.args[1].sub(b.args[1])) && s.addLemma(check.Stages, a, b.args[1])
	})
}

// defineAnd takes a & b apart: at the runs of a constant mask, at a power of two that an operand is
// made of, or where one operand has no more bits.
func (s *solver) defineAnd(t *atom) bool {
	a, b := t.args[0], t.args[1]
	number := func(k int) sum { return constant(whole(int64(k))) }
	if mask, isConstant := b.number(); isConstant {
		run := 1
		for bits := mask.big(); bits.Bit(run) == bits.Bit(0) && run <= bits.BitLen(); {
			run++
		}
		if mask.add(whole(1)).cmp(twoToThe(run)) == 0 {
			return s.addLemma(check.Mask, t, number(run))
		}
		return s.addLemma(check.Fields, t, number(run))
	}
	if s.addLemma(check.Extent, t) {
		return true
	}
	for _, power := range s.atoms {
		if !power.isPower() || power.generation > 0 {
			continue
		}
		if s.model.isZero(b.plus(1).sub(power.sum)) && s.addLemma(check.Mask, t, power.args[1]) {
			return true
		}
	}
	for _, operand := range []sum{a, b} {
		if zeros := int(operand.content(integer{}).big().TrailingZeroBits()); zeros > 0 {
			return s.addLemma(check.Fields, t, number(zeros))
		}
	}
	if widthA, widthB := s.widthOf(a), s.widthOf(b); widthA != widthB {
		return s.addLemma(check.Fields, t, number(min(widthA, widthB)))
	}
	return t.generation == 0 && slices.ContainsFunc(s.atoms, func(power *atom) bool {
		return power.isPower() && power.generation == 0 && s.addLemma(check.Fields, t, power.args[1])
	})
}

// widthOf returns how many bits p has, if its atoms' bounds show that it is not negative, and otherwise maxBits.
func (s *solver) widthOf(p sum) int {
	var ends [2]integer
	for _, d := range sides {
		offset, rest := p.parts()
		ends[d] = offset
		for _, e := range rest {
			b := s.unknowns[e.column].bounds[d.times(e.coef.sign())]
			if b.why == nil {
				return maxBits
			}
			ends[d] = ends[d].add(e.coef.mul(b.value))
		}
	}
	if ends[lower].sign() < 0 {
		return maxBits
	}
	return max(ends[upper].bitLen(), 1)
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

// evaluateOperations gives a miscomputed operation its value at the model's arguments. It keeps the first
// argument open where the second alone makes the operation linear. If onlyFew is set, it leaves out
// operations for which this might go on for long.
func (s *solver) evaluateOperations(onlyFew bool) bool {
	const fewBits = 7
	return slices.ContainsFunc(s.operations(), func(a *atom) bool {
		if a.op == ir.Apply || a.op == ir.Read && !a.isTable() || !s.isMiscomputed(a) {
			return false
		}
		last := a.args[len(a.args)-1]
		if onlyFew && s.widthOf(last) > fewBits && (!a.isTable() || len(a.head.Buffer.Values) > 1<<fewBits) {
			return false
		}
		args := slices.Clone(a.args)
		args[len(args)-1] = constant(s.model.floor(last))
		return s.addLemma(check.Congruence, a, args...)
	})
}
