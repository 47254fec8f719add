package inverse

import (
	"math/big"
	"slices"

	"github.com/tlc/tlc/ir"
)

// maxLaps is how many multiples of an open modulus are tried in search of a reciprocal.
const maxLaps = 64

// reciprocal returns a size that gives 1 modulo d when multiplied by a, or nil.
func (s *solver) reciprocal(a, d *ir.Expr) *ir.Expr {
	if a.Is(1) || a.Is(-1) {
		return a
	} else if a.Op == ir.Const && d.Op == ir.Const && d.Int > 0 {
		inverse := new(big.Int).ModInverse(big.NewInt(a.Int), big.NewInt(d.Int))
		if inverse == nil {
			return nil
		}
		if least := inverse.Int64() - d.Int; inverse.Int64() > 1<<20 && -least < inverse.Int64() {
			return s.number(least) // so that its products fit
		}
		return s.number(inverse.Int64())
	}
	for laps := range int64(maxLaps) {
		for _, sign := range []int64{1, -1} {
			if multiple := s.add(s.mul(s.number(laps), d), s.number(sign)); s.sizes.Divides(s.absolute(a), multiple) {
				return s.mul(s.number(sign), s.div(multiple, a))
			}
		}
	}
	return nil
}

// peelRemainder solves q, whose left side is form % d.
func (s *solver) peelRemainder(q equation, form linearForm, d *ir.Expr) []equation {
	terms := slices.DeleteFunc(form.terms, func(t term) bool { return s.sizes.Divides(d, t.coef) })
	y := s.sub(q.right, form.known)
	// unwrapped solves Σ terms = y modulo d, if the sum has no two values with one remainder.
	unwrapped := func(terms []term, y *ir.Expr) []equation {
		sum := s.total(terms)
		if r := s.span(sum); s.narrowerThan(r, d) {
			return []equation{{sum, s.add(s.mod(s.sub(y, r.low), d), r.low)}}
		}
		return nil
	}
	if len(terms) == 0 {
		return nil
	} else if solved := unwrapped(terms, y); solved != nil {
		return solved
	} else if factor := s.commonFactor(terms, d); !factor.Is(1) {
		return []equation{{s.mod(s.total(s.divided(terms, factor)), s.div(d, factor)), s.div(s.mod(y, d), factor)}}
	}
	for _, t := range terms {
		inverse := s.reciprocal(t.coef, d)
		if inverse == nil {
			continue
		}
		scaled := s.rescaled(terms, func(coef *ir.Expr) *ir.Expr {
			if s.sizes.Divides(s.absolute(t.coef), coef) {
				return s.div(coef, t.coef)
			}
			return s.mod(s.mul(coef, inverse), d)
		})
		if solved := unwrapped(scaled, s.mul(inverse, y)); solved != nil {
			return solved
		} else if len(terms) == 1 {
			return []equation{{s.mod(t.atom, d), s.mod(s.mul(inverse, y), d)}}
		}
	}
	// Modulo a factor that all the other terms have, one term stands alone.
	for i, t := range terms {
		factor := s.commonFactor(slices.Delete(slices.Clone(terms), i, i+1), d)
		if alone := s.mod(s.mul(t.coef, t.atom), factor); len(terms) > 1 && s.isUnknown(alone) {
			return []equation{q, {alone, s.mod(y, factor)}}
		}
	}
	return []equation{{s.mod(s.total(terms), d), s.mod(y, d)}}
}

// A congruence says that Σ terms = y modulo a size, or exactly if that is nil.
type congruence struct {
	terms      []term
	y, modulus *ir.Expr
}

// eliminate takes a term out of two linear equations, as in Gauss's method.
func (s *solver) eliminate() bool {
	var all []congruence
	for _, q := range s.pending {
		form, modulus := s.linearInside(q.left), (*ir.Expr)(nil)
		if e := s.arithmetic(q.left); e.Op == ir.Mod && !s.varies[e.Args[1]] {
			form, modulus = s.linear(e.Args[0]), e.Args[1]
		}
		all = append(all, congruence{form.terms, s.sub(q.right, form.known), modulus})
	}
	for i, a := range slices.Backward(all) {
		for _, b := range slices.Backward(all[:i]) {
			if a.modulus == b.modulus && slices.ContainsFunc(a.terms, func(t term) bool { return s.cancel(t, a, b) }) {
				return true
			}
		}
	}
	return false
}

// cancel learns the combination of a and b that lacks a's term t, if that is shorter than either.
func (s *solver) cancel(t term, a, b congruence) bool {
	i := slices.IndexFunc(b.terms, func(other term) bool { return other.atom == t.atom })
	if i < 0 {
		return false
	}
	factor := s.commonFactor([]term{t, b.terms[i]})
	forA, forB := s.div(b.terms[i].coef, factor), s.negated(s.div(t.coef, factor))
	terms := s.rescaled(a.terms, func(coef *ir.Expr) *ir.Expr { return s.mul(forA, coef) })
	for _, other := range b.terms {
		terms = s.plusTerm(terms, term{s.mul(forB, other.coef), other.atom})
	}
	if terms = s.ordered(terms); len(terms) >= min(len(a.terms), len(b.terms)) {
		return false
	}
	q := equation{s.total(terms), s.addTimes(s.mul(forA, a.y), forB, b.y)}
	if a.modulus != nil {
		q = equation{s.mod(q.left, a.modulus), s.mod(q.right, a.modulus)}
	}
	return s.learn(q)
}
