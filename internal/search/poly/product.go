package poly

import (
	"iter"
	"slices"
)

// This file treats a sum as a polynomial in atoms.

// sorted makes a sum, in place, of terms whose monomials all differ.
func sorted(terms []Term) Sum {
	slices.SortFunc(terms, func(a, b Term) int { return a.Of.ID - b.Of.ID })
	return terms
}

func byFactors(a, b Term) int { return compareFactors(a.Of, b.Of) }

// Leading returns the term of p, which is not 0, that has the latest factors.
func (p Sum) Leading() Term { return slices.MaxFunc(p, byFactors) }

// Descending returns p's terms from the leading one down to the constant. That order does not depend on
// when their monomials were made.
func (p Sum) Descending() []Term {
	terms := slices.Clone(p)
	slices.Reverse(terms) // which nearly sorts them
	slices.SortFunc(terms, func(a, b Term) int { return byFactors(b, a) })
	return terms
}

// Factors yields each factor of each term.
func (p Sum) Factors() iter.Seq[AtomID] {
	return func(yield func(AtomID) bool) {
		for _, t := range p {
			for _, id := range t.Of.Factors {
				if !yield(id) {
					return
				}
			}
		}
	}
}

// Atom returns the atom that p consists of, or nil.
func (p Sum) Atom() *Atom {
	if len(p) != 1 || !p[0].Coef.Is(1) || p[0].Of.Degree() != 1 {
		return nil
	}
	return p[0].Of.table.Atoms[p[0].Of.Factors[0]]
}

// Top returns the factor of the highest rank, or nil for a constant.
func (p Sum) Top() (top *Atom) {
	for _, t := range p {
		for _, id := range t.Of.Factors {
			if a := t.Of.table.Atoms[id]; top == nil || a.Rank() > top.Rank() {
				top = a
			}
		}
	}
	return top
}

// Has reports whether an atom is a factor of some term.
func (p Sum) Has(id AtomID) bool {
	return slices.ContainsFunc(p, func(t Term) bool { return slices.Contains(t.Of.Factors, id) })
}

// Varies reports whether p depends on more than sizes.
func (p Sum) Varies() bool { return slices.ContainsFunc(p, func(t Term) bool { return t.Of.Varies }) }

// IsLinear reports whether no term has two factors.
func (p Sum) IsLinear() bool {
	return !slices.ContainsFunc(p, func(t Term) bool { return t.Of.Degree() > 1 })
}

// Mul returns p*q.
func (p Sum) Mul(q Sum) Sum { return Sum(nil).AddProduct(p, q) }

// AddProduct returns p + a*b.
func (p Sum) AddProduct(a, b Sum) Sum {
	if n, isConstant := b.Constant(); isConstant {
		return p.AddTimes(n, a)
	}
	for _, t := range a {
		if len(p) > maxTerms {
			GiveUp()
		}
		p = p.AddTimes(t.Coef, b.times(t.Of))
	}
	return p
}

func (p Sum) times(m *Monomial) Sum {
	if m == Unit {
		return p
	}
	product := make([]Term, len(p))
	for i, t := range p {
		product[i] = Term{t.Coef, m.Times(t.Of)}
	}
	return sorted(product)
}

// Over returns t / d, if that is a term.
func (t Term) Over(d Term) (Term, bool) {
	if t.Of.Degree() < d.Of.Degree() {
		return Term{}, false
	}
	coef, isWhole := t.Coef.Over(d.Coef)
	if !isWhole {
		return Term{}, false
	}
	monomial, divides := t.Of.Over(d.Of)
	return Term{coef, monomial}, divides
}

// GCD returns the greatest term that divides both.
func (t Term) GCD(other Term) Term { return Term{t.Coef.GCD(other.Coef), t.Of.GCD(other.Of)} }

// Factor writes p as coef*a + rest, where rest lacks the atom.
func (p Sum) Factor(a *Atom) (coef, rest Sum) {
	rest = make(Sum, 0, len(p))
	for _, t := range p {
		if slices.Contains(t.Of.Factors, a.ID) {
			others, _ := t.Of.Over(a.Monomial)
			coef = append(coef, Term{t.Coef, others})
		} else {
			rest = append(rest, t)
		}
	}
	return sorted(coef), rest
}

// QuoRem writes p as d*q + r, where the leading term of d, which is not 0, divides no term of r.
func (p Sum) QuoRem(d Sum) (q, r Sum) {
	if len(d) == 1 {
		return p.quoRemTerm(d[0])
	}

	// Long division: each round cancels the leading term of p, or moves it to r.
	divisor := d.Leading()
	for len(p) > 0 {
		if len(q) > maxTerms {
			GiveUp()
		}
		leading := p.Leading()
		if quotient, divides := leading.Over(divisor); divides {
			q = append(q, quotient)
			p = p.AddTimes(quotient.Coef.Neg(), d.times(quotient.Of))
		} else {
			r = append(r, leading)
			p = p.Without(leading.Of)
		}
	}
	return sorted(q), sorted(r)
}

func (p Sum) quoRemTerm(d Term) (q, r Sum) {
	for _, t := range p {
		if quotient, divides := t.Over(d); divides {
			q = append(q, quotient)
		} else {
			r = append(r, t)
		}
	}
	return sorted(q), r
}

// Over returns p / d, if that is a polynomial.
func (p Sum) Over(d Sum) (Sum, bool) {
	q, r := p.QuoRem(d)
	return q, len(r) == 0
}

// A Digit is a product of atoms that vary, with its whole coefficient in sizes: (n + 1)*i is one.
type Digit struct {
	Coef Sum
	Of   *Monomial
}

// Digits writes p as a sum of digits, the leading one first, and of terms in sizes alone.
func (p Sum) Digits() (digits []Digit, sizes Sum) {
	for _, t := range p.Descending() {
		inSizes, varying := t.Of.Separate()
		coef := Term{t.Coef, inSizes}.Sum()
		i := slices.IndexFunc(digits, func(d Digit) bool { return d.Of == varying })
		switch {
		case varying == Unit:
			sizes = sizes.Add(coef)
		case i < 0:
			digits = append(digits, Digit{coef, varying})
		default:
			digits[i].Coef = digits[i].Coef.Add(coef)
		}
	}
	return digits, sizes
}
