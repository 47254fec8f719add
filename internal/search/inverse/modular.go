package inverse

import (
	"maps"
	"math/big"
	"slices"

	"github.com/tlc/tlc/ir"
)

// maxLaps is how many multiples of an open modulus are tried in search of a reciprocal.
const maxLaps = 64

// reciprocal returns a size that gives 1 modulo d when multiplied by a, or nil.
func (s *solver) reciprocal(a, d *ir.Expr) *ir.Expr {
	switch {
	case a.Is(1) || a.Is(-1):
		return a
	case a.Op == ir.Const && d.Op == ir.Const && d.Int > 0:
		return s.constantReciprocal(a.Int, d.Int)
	}

	// a may divide a number that is next to a multiple of d.
	for laps := range int64(maxLaps) {
		for _, sign := range []int64{1, -1} {
			multiple := s.add(s.mul(s.number(laps), d), s.number(sign))
			if s.sizes.divides(s.absolute(a), multiple) {
				return s.mul(s.number(sign), s.div(multiple, a))
			}
		}
	}

	// It may be its own reciprocal, or have one among the sizes.
	candidates := []*ir.Expr{a}
	for _, name := range slices.Sorted(maps.Keys(s.sizes.sizes[0])) {
		candidates = append(candidates, s.intern(ir.Size(name)))
	}
	for _, b := range candidates {
		if s.sizes.divides(d, s.sub(s.mul(a, b), s.number(1))) {
			return b
		}
	}
	if a.Op == ir.Const && 1 < a.Int && a.Int <= maxLaps {
		return s.reciprocalByRemainder(a, d)
	}
	return nil
}

func (s *solver) constantReciprocal(a, d int64) *ir.Expr {
	const large = 1 << 20
	inverse := new(big.Int).ModInverse(big.NewInt(a), big.NewInt(d))
	if inverse == nil {
		return nil
	}
	if n := inverse.Int64(); n > large && d-n < n {
		return s.number(n - d) // so that its products fit
	}
	return s.number(inverse.Int64())
}

// reciprocalByRemainder returns (laps*d + 1) // a for a constant a, where laps depends on d % a.
func (s *solver) reciprocalByRemainder(a, d *ir.Expr) *ir.Expr {
	laps := make([]int64, a.Int)
	for remainder := range a.Int {
		if inverse := s.constantReciprocal(a.Int-remainder, a.Int); inverse != nil {
			laps[remainder] = inverse.Int
		}
	}
	multiple := s.add(s.mul(s.intern(s.table(laps).At(s.mod(d, a))), d), s.number(1))
	if !s.sizes.divides(a, multiple) {
		return nil
	}
	return s.div(multiple, a)
}

// peelRemainder solves q, whose left side is form % d.
func (s *solver) peelRemainder(q equation, form linearForm, d *ir.Expr) []equation {
	summands := slices.DeleteFunc(form.summands, func(t summand) bool { return s.sizes.divides(d, t.coef) })
	y := s.sub(q.right, form.known)

	// unwrapped solves Σ summands = y modulo d, if the sum has no two values with one remainder.
	unwrapped := func(summands []summand, y *ir.Expr) []equation {
		sum := s.total(summands)
		if least := s.leastIfNarrow(sum, d); least != nil {
			return []equation{{sum, s.add(s.mod(s.sub(y, least), d), least)}}
		}
		return nil
	}
	if len(summands) == 0 {
		return nil
	}
	if solved := unwrapped(summands, y); solved != nil {
		return solved
	}

	// A factor of the modulus and of all the summands can be divided out.
	if factor := s.commonFactor(summands, d); !factor.Is(1) {
		reduced := s.mod(s.total(s.divided(summands, factor)), s.div(d, factor))
		return []equation{{reduced, s.div(s.mod(y, d), factor)}}
	}

	// Multiplying by the reciprocal of one coefficient may make the sum narrow.
	for _, t := range summands {
		inverse := s.reciprocal(t.coef, d)
		if inverse == nil {
			continue
		}
		scaled := s.rescaled(summands, func(coef *ir.Expr) *ir.Expr {
			if s.sizes.divides(s.absolute(t.coef), coef) {
				return s.div(coef, t.coef)
			}
			return s.mod(s.mul(coef, inverse), d)
		})
		if solved := unwrapped(scaled, s.mul(inverse, y)); solved != nil {
			return solved
		}
		if len(summands) == 1 {
			return []equation{{s.mod(t.atom, d), s.mod(s.mul(inverse, y), d)}}
		}
	}

	// Modulo a factor that all the other summands have, one summand stands alone.
	for i, t := range summands {
		factor := s.commonFactor(without(summands, i), d)
		if alone := s.mod(s.mul(t.coef, t.atom), factor); len(summands) > 1 && s.isUnknown(alone) {
			return []equation{q, {alone, s.mod(y, factor)}}
		}
	}
	return []equation{{s.mod(s.total(summands), d), s.mod(y, d)}}
}

// A congruence says that Σ summands = y modulo a size, or exactly if that is nil.
type congruence struct {
	summands   []summand
	y, modulus *ir.Expr
}

// eliminate takes a summand out of two linear equations, as in Gauss's method.
func (s *solver) eliminate() bool {
	var all []congruence
	for _, q := range s.pending {
		var modulus *ir.Expr
		form := s.linearInside(q.left)
		if e := s.arithmetic(q.left); e.Op == ir.Mod && s.isDigit(e) {
			form = s.linear(e.Args[0])
			modulus = e.Args[1]
		}
		all = append(all, congruence{form.summands, s.sub(q.right, form.known), modulus})
	}
	for i, a := range slices.Backward(all) {
		for _, b := range slices.Backward(all[:i]) {
			if a.modulus == b.modulus && slices.ContainsFunc(a.summands, func(t summand) bool { return s.cancel(t, a, b) }) {
				return true
			}
		}
	}
	return false
}

// cancel learns the combination of a and b that lacks a's summand t, if that is shorter than either.
func (s *solver) cancel(t summand, a, b congruence) bool {
	i := slices.IndexFunc(b.summands, func(other summand) bool { return other.atom == t.atom })
	if i < 0 {
		return false
	}
	factor := s.commonFactor([]summand{t, b.summands[i]})
	forA := s.div(b.summands[i].coef, factor)
	forB := s.negated(s.div(t.coef, factor))
	combined := s.linearInside(s.addTimes(s.mul(forA, s.total(a.summands)), forB, s.total(b.summands)))
	summands := combined.summands
	if len(summands) >= min(len(a.summands), len(b.summands)) {
		return false
	}
	y := s.addTimes(s.mul(forA, a.y), forB, b.y)
	q := equation{s.total(summands), s.sub(y, combined.known)}
	if a.modulus != nil {
		q = equation{s.mod(q.left, a.modulus), s.mod(q.right, a.modulus)}
	}
	return s.learn(q)
}
