package sizes

import (
	"cmp"
	"math"
	"slices"
	"strconv"

	"github.com/tlc/tlc/ir"
)

// An atom is a factor that is not a polynomial: an open size, a quotient, a minimum and so on.
type atom struct {
	id   int // an atom is made only of atoms with lower ids
	expr *ir.Expr

	bounded bool
	low     int64
	facts   []poly // each 0 or more, and with this as its newest atom

	// If scale has terms, it is positive, and scale*atom = value.
	scale, value poly
}

// A term is a coefficient, never 0, times factors in order of id.
type term struct {
	coef    int64
	factors []*atom
}

// A poly is a sum of terms in the order of compareFactors, so equal polynomials look alike. An
// operation that cannot give its result sets err, and every later one passes that on.
type poly struct {
	terms []term
	err   error
}

func constant(n int64) poly {
	switch n {
	case 0:
		return poly{}
	case math.MinInt64: // It cannot be negated.
		return poly{err: ErrOverflow}
	}
	return poly{terms: []term{{coef: n}}}
}

func (t term) poly() poly  { return poly{terms: []term{t}} }
func (a *atom) poly() poly { return term{1, []*atom{a}}.poly() }

func (p poly) isZero() bool { return len(p.terms) == 0 && p.err == nil }

// split returns p without its constant term, and that term.
func (p poly) split() (poly, int64) {
	if last := len(p.terms) - 1; last >= 0 && len(p.terms[last].factors) == 0 {
		return poly{terms: p.terms[:last]}, p.terms[last].coef
	}
	return p, 0
}

func (p poly) constant() (int64, bool) {
	rest, n := p.split()
	return n, rest.isZero()
}

func compareAtoms(a, b *atom) int { return cmp.Compare(a.id, b.id) }

// compareFactors puts higher degrees first. Multiplying two terms by a third keeps their order,
// which long division relies on.
func compareFactors(a, b term) int {
	return cmp.Or(cmp.Compare(len(b.factors), len(a.factors)), slices.CompareFunc(a.factors, b.factors, compareAtoms))
}

// collect sorts terms in place and adds up like ones.
func collect(terms []term) poly {
	slices.SortFunc(terms, compareFactors)
	sum := terms[:0]
	for _, t := range terms {
		last := len(sum) - 1
		if last < 0 || compareFactors(sum[last], t) != 0 {
			sum = append(sum, t)
			continue
		}
		coef, ok := ir.Fold(ir.Add, sum[last].coef, t.coef)
		if !ok {
			return poly{err: ErrOverflow}
		}
		sum[last].coef = coef
		if coef == 0 {
			sum = sum[:last]
		}
	}
	p := poly{terms: sum}
	switch {
	case slices.ContainsFunc(sum, func(t term) bool { return t.coef == math.MinInt64 }):
		return poly{err: ErrOverflow}
	case p.weight() > ir.MaxSizeTerms:
		return poly{err: ir.ErrSizeTerms}
	}
	return p
}

// weight returns the number of terms and factors.
func (p poly) weight() int {
	n := len(p.terms)
	for _, t := range p.terms {
		n += len(t.factors)
	}
	return n
}

func (p poly) plus(q poly) poly {
	if err := cmp.Or(p.err, q.err); err != nil {
		return poly{err: err}
	}
	return collect(slices.Concat(p.terms, q.terms))
}

func (p poly) negated() poly {
	terms := slices.Clone(p.terms)
	for i := range terms {
		terms[i].coef = -terms[i].coef
	}
	return poly{terms, p.err}
}

func (p poly) minus(q poly) poly { return p.plus(q.negated()) }

func (p poly) times(q poly) poly {
	if err := cmp.Or(p.err, q.err); err != nil {
		return poly{err: err}
	}
	if len(p.terms)*q.weight()+len(q.terms)*p.weight() > 8*ir.MaxSizeTerms {
		return poly{err: ir.ErrSizeTerms}
	}
	terms := make([]term, 0, len(p.terms)*len(q.terms))
	for _, a := range p.terms {
		for _, b := range q.terms {
			coef, ok := ir.Fold(ir.Mul, a.coef, b.coef)
			if !ok {
				return poly{err: ErrOverflow}
			}
			factors := slices.Concat(a.factors, b.factors)
			slices.SortFunc(factors, compareAtoms)
			terms = append(terms, term{coef, factors})
		}
	}
	return collect(terms)
}

// over returns t/d, if that is a term.
func (t term) over(d term) (term, bool) {
	quotient := term{coef: t.coef / d.coef}
	wanted := d.factors
	for _, factor := range t.factors {
		if len(wanted) > 0 && wanted[0] == factor {
			wanted = wanted[1:]
		} else {
			quotient.factors = append(quotient.factors, factor)
		}
	}
	return quotient, len(wanted) == 0 && t.coef%d.coef == 0
}

// divided returns q and r with p = q*d + r. For a d of several terms, either r is 0 or q is.
func (p poly) divided(d poly) (q, r poly) {
	switch {
	case p.err != nil || len(d.terms) == 0:
		return poly{}, p
	case len(d.terms) == 1:
		for _, t := range p.terms {
			if quotient, ok := t.over(d.terms[0]); ok {
				q.terms = append(q.terms, quotient)
			} else {
				r.terms = append(r.terms, t)
			}
		}
		return q, r
	}

	// Long division: each round cancels the leading term of r.
	for r = p; !r.isZero(); {
		if r.err != nil || q.err != nil {
			return poly{}, p
		}
		quotient, ok := r.terms[0].over(d.terms[0])
		if !ok {
			return poly{}, p
		}
		q = q.plus(quotient.poly())
		r = r.minus(d.times(quotient.poly()))
	}
	return q, r
}

// content returns the greatest term that divides all of terms, with factors that are least or more.
func content(least int64, terms []term) term {
	common := term{factors: slices.Clone(terms[0].factors)}
	common.factors = slices.DeleteFunc(common.factors, func(a *atom) bool { return !a.bounded || a.low < least })
	for _, t := range terms {
		common.coef = ir.GCD(common.coef, t.coef)

		// Keep the factors that t has too, each as often as both have it.
		rest := t.factors
		kept := common.factors[:0]
		for _, factor := range common.factors {
			if k := slices.Index(rest, factor); k >= 0 {
				rest = rest[k+1:]
				kept = append(kept, factor)
			}
		}
		common.factors = kept
	}
	return common
}

// over returns p/d, for a d that divides each term.
func (p poly) over(d term) poly {
	q, _ := p.divided(d.poly())
	return q
}

// newest returns the atom of p that has the highest id among those that match, or nil.
func (p poly) newest(match func(*atom) bool) (found *atom) {
	for _, t := range p.terms {
		for _, a := range t.factors {
			if match(a) && (found == nil || a.id > found.id) {
				found = a
			}
		}
	}
	return found
}

// key returns a text that only equal polynomials share.
func (p poly) key() string {
	var key []byte
	for _, t := range p.terms {
		key = strconv.AppendInt(append(key, ' '), t.coef, 36)
		for _, a := range t.factors {
			key = strconv.AppendInt(append(key, '*'), int64(a.id), 36)
		}
	}
	return string(key)
}

// signs returns the polynomials with positive coefficients whose difference is p.
func (p poly) signs() (positive, negative poly) {
	for _, t := range p.terms {
		if t.coef > 0 {
			positive.terms = append(positive.terms, t)
		} else {
			negative.terms = append(negative.terms, term{-t.coef, t.factors})
		}
	}
	return positive, negative
}

// expr writes p out, starting with a positive term if it has one.
func (p poly) expr() *ir.Expr {
	first := max(0, slices.IndexFunc(p.terms, func(t term) bool { return t.coef > 0 }))
	sum := p.terms[first].expr()
	for i, t := range p.terms {
		switch {
		case i == first:
		case t.coef > 0:
			sum = ir.New(ir.Add, sum, t.expr())
		default:
			sum = ir.New(ir.Sub, sum, term{-t.coef, t.factors}.expr())
		}
	}
	return sum
}

func (t term) expr() *ir.Expr {
	product := ir.Int(t.coef)
	for _, a := range t.factors {
		product = ir.New(ir.Mul, product, a.expr)
	}
	return product
}
