package simplify

import (
	"slices"

	"github.com/tlc/tlc/internal/trusted/check"
	"github.com/tlc/tlc/ir"
)

// The simplifier computes with the terms that its proofs are written in.
type (
	atomID = check.AtomID
	term   = check.Term
)

// A poly has no zero coefficient, and its terms and each term's atoms descend, so a constant term
// comes last. Nothing in one is ever modified.
type poly []term

// tooLarge is the panic of arithmetic that leaves int64, of a polynomial that outgrows maxTerms, and
// of a spent budget. It abandons the rewrite or bound being tried.
type tooLarge struct{}

const maxTerms = 4096

var one = constant(1)

// exactly is ir.Fold for a result that must fit.
func exactly(op ir.Op, a, b int64) int64 {
	n, ok := ir.Fold(op, a, b)
	if !ok {
		panic(tooLarge{})
	}
	return n
}

// attempt runs f, and reports whether its numbers stayed small enough.
func attempt(f func()) (ok bool) {
	defer func() {
		if reason := recover(); reason != nil && reason != (tooLarge{}) {
			panic(reason)
		}
	}()
	f()
	return true
}

func constant(n int64) poly {
	if n == 0 {
		return nil
	}
	return poly{{Coef: n}}
}

// value returns p's constant term, and whether that is all of p.
func (p poly) value() (int64, bool) {
	if len(p) == 0 || len(p[len(p)-1].Atoms) > 0 {
		return 0, len(p) == 0
	}
	return p[len(p)-1].Coef, len(p) == 1
}

// size counts p's terms and their factors.
func (p poly) size() int {
	size := len(p)
	for _, t := range p {
		size += len(t.Atoms)
	}
	return size
}

// cost is the steps that going through p takes: one for each term, unless the terms are long.
func (p poly) cost() int { return max(len(p), p.size()/4) }

func (p poly) isConstant() bool { return len(p) == 0 || len(p[0].Atoms) == 0 }

func (p poly) is(n int64) bool {
	value, ok := p.value()
	return ok && value == n
}

// atom returns the atom that p consists of, if it does.
func (p poly) atom() (atomID, bool) {
	if len(p) != 1 || p[0].Coef != 1 || len(p[0].Atoms) != 1 {
		return 0, false
	}
	return p[0].Atoms[0], true
}

func (p poly) has(id atomID) bool {
	return slices.ContainsFunc(p, func(t term) bool { return slices.Contains(t.Atoms, id) })
}

func (p poly) equal(q poly) bool {
	return slices.EqualFunc(p, q, func(a, b term) bool { return a.Coef == b.Coef && slices.Equal(a.Atoms, b.Atoms) })
}

func (p poly) hash(seed uint64) uint64 {
	mix := func(n uint64) { seed = (seed ^ n ^ seed>>29) * 0x9e3779b97f4a7c15 }
	for _, t := range p {
		mix(uint64(t.Coef))
		for _, id := range t.Atoms {
			mix(uint64(id) << 40)
		}
	}
	mix(uint64(len(p)))
	return seed
}

func multiplyTerms(a, b term) term {
	product := term{Coef: exactly(ir.Mul, a.Coef, b.Coef), Atoms: a.Atoms}
	if len(a.Atoms) == 0 {
		product.Atoms = b.Atoms
	} else if len(b.Atoms) > 0 {
		product.Atoms = slices.Concat(a.Atoms, b.Atoms)
		if len(product.Atoms) > maxTerms {
			panic(tooLarge{})
		}
		slices.SortFunc(product.Atoms, func(x, y atomID) int { return int(y - x) })
	}
	return product
}

// divideTerms returns a / b, if it is a term.
func divideTerms(a, b term) (term, bool) {
	if a.Coef%b.Coef != 0 || len(a.Atoms) < len(b.Atoms) {
		return term{}, false
	}
	quotient := term{Coef: a.Coef / b.Coef, Atoms: a.Atoms}
	for _, id := range b.Atoms {
		i := slices.Index(quotient.Atoms, id)
		if i < 0 {
			return term{}, false
		}
		quotient.Atoms = without(quotient.Atoms, i)
	}
	return quotient, true
}

func without(atoms []atomID, i int) []atomID {
	if i == 0 {
		return atoms[1:]
	}
	return append(atoms[:i:i], atoms[i+1:]...)
}

// commonFactor returns the greatest term that divides both a and b.
func commonFactor(a, b term) term {
	common := term{Coef: ir.GCD(a.Coef, b.Coef)}
	for _, id := range a.Atoms {
		if i := slices.Index(b.Atoms, id); i >= 0 {
			common.Atoms = append(common.Atoms, id)
			b.Atoms = without(b.Atoms, i)
		}
	}
	return common
}

// addTimes returns p + factor*q. Multiplying by one term keeps q's order, so this is a merge.
func (p poly) addTimes(factor term, q poly) poly {
	switch {
	case len(q) == 0 || factor.Coef == 0:
		return p
	case len(p) == 0 && factor.Coef == 1 && len(factor.Atoms) == 0:
		return q
	case len(p) > maxTerms:
		panic(tooLarge{})
	}
	sum := make(poly, 0, len(p)+len(q))
	for _, t := range q {
		t = multiplyTerms(factor, t)
		for len(p) > 0 && slices.Compare(p[0].Atoms, t.Atoms) > 0 {
			sum = append(sum, p[0])
			p = p[1:]
		}
		if len(p) > 0 && slices.Equal(p[0].Atoms, t.Atoms) {
			t.Coef = exactly(ir.Add, t.Coef, p[0].Coef)
			p = p[1:]
		}
		if t.Coef != 0 {
			sum = append(sum, t)
		}
	}
	return append(sum, p...)
}

func (p poly) add(q poly) poly    { return p.addTimes(term{Coef: 1}, q) }
func (p poly) sub(q poly) poly    { return p.addTimes(term{Coef: -1}, q) }
func (p poly) plus(n int64) poly  { return p.addTimes(term{Coef: n}, one) }
func (p poly) scale(n int64) poly { return poly(nil).addTimes(term{Coef: n}, p) }
func (p poly) mul(q poly) poly    { return poly(nil).addProduct(p, q) }

// addProduct returns p + a*b.
func (p poly) addProduct(a, b poly) poly {
	if len(a) > len(b) || b.isConstant() {
		a, b = b, a
	}
	for _, t := range a {
		p = p.addTimes(t, b)
	}
	return p
}

// factor writes p as coef*id + rest, where rest lacks the atom.
func (p poly) factor(id atomID) (coef, rest poly) {
	rest = make(poly, 0, len(p)-1)
	for _, t := range p {
		if i := slices.Index(t.Atoms, id); i >= 0 {
			coef = append(coef, term{Coef: t.Coef, Atoms: without(t.Atoms, i)})
		} else {
			rest = append(rest, t)
		}
	}
	return coef, rest
}

// quoRem writes p as d*q + r, where d's first term divides no term of r.
func (p poly) quoRem(d poly) (q, r poly) {
	for len(p) > 0 {
		t, ok := divideTerms(p[0], d[0])
		if ok {
			q = append(q, t)
			p = p[1:].addTimes(term{Coef: exactly(ir.Neg, t.Coef, 0), Atoms: t.Atoms}, d[1:])
		} else {
			r = append(r, p[0])
			p = p[1:]
		}
		if len(q) > maxTerms {
			panic(tooLarge{})
		}
	}
	return q, r
}

// over returns p / d, if it is a polynomial.
func (p poly) over(d poly) (poly, bool) {
	q, r := p.quoRem(d)
	return q, len(r) == 0
}
