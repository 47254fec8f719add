package solve

import (
	"cmp"
	"slices"
)

// A column numbers an unknown of the linear program: a product of atoms, or a slack that stands for
// a sum of those. Column 0 is the empty product, 1.
type column int32

// A sum is a linear form in columns, and so a polynomial in atoms. Its columns ascend, and no
// coefficient is 0. Nothing in one is ever modified.
type sum []entry

type entry struct {
	column column
	coef   integer
}

var one = constant(whole(1))

func constant(n integer) sum {
	if n.is(0) {
		return nil
	}
	return sum{{0, n}}
}

func (c column) sum() sum { return sum{{c, whole(1)}} }

// parts returns p's constant term and the rest.
func (p sum) parts() (integer, sum) {
	if len(p) > 0 && p[0].column == 0 {
		return p[0].coef, p[1:]
	}
	return integer{}, p
}

// number returns p's constant term, and whether that is all of p.
func (p sum) number() (integer, bool) {
	n, rest := p.parts()
	return n, len(rest) == 0
}

func (p sum) isConstant() bool { return len(p) == 0 || p[len(p)-1].column == 0 }

// small returns p's value, if it is a constant that fits an int64.
func (p sum) small() (int64, bool) {
	n, isConstant := p.number()
	small, fits := n.int64()
	return small, isConstant && fits
}

func (p sum) is(n int64) bool {
	small, ok := p.small()
	return ok && small == n
}

func (p sum) coefOf(c column) integer {
	i, found := slices.BinarySearchFunc(p, c, func(e entry, c column) int { return cmp.Compare(e.column, c) })
	if !found {
		return integer{}
	}
	return p[i].coef
}

func (p sum) equal(q sum) bool {
	return slices.EqualFunc(p, q, func(a, b entry) bool { return a.column == b.column && a.coef.cmp(b.coef) == 0 })
}

// cost is the steps that computing p takes.
func (p sum) cost() int {
	steps := len(p)
	for _, e := range p {
		if e.coef.wide != nil {
			steps += 4 + e.coef.bitLen()/64
		}
	}
	return steps
}

func (p sum) hash() (h uint64) {
	for _, e := range p {
		low, _ := e.coef.int64()
		h = (h ^ h>>29 ^ uint64(low) ^ uint64(e.column)<<40) * 0x9e3779b97f4a7c15
	}
	return h
}

// combine returns a*p + b*q.
func combine(a integer, p sum, b integer, q sum) sum {
	result := make(sum, 0, len(p)+len(q))
	for len(p) > 0 || len(q) > 0 {
		var next entry
		switch {
		case len(q) == 0 || len(p) > 0 && p[0].column < q[0].column:
			next = entry{p[0].column, a.mul(p[0].coef)}
			p = p[1:]
		case len(p) == 0 || q[0].column < p[0].column:
			next = entry{q[0].column, b.mul(q[0].coef)}
			q = q[1:]
		default:
			next = entry{p[0].column, a.mul(p[0].coef).add(b.mul(q[0].coef))}
			p, q = p[1:], q[1:]
		}
		if !next.coef.is(0) {
			result = append(result, next)
		}
	}
	return result
}

func (p sum) addTimes(n integer, q sum) sum { return combine(whole(1), p, n, q) }
func (p sum) add(q sum) sum                 { return p.addTimes(whole(1), q) }
func (p sum) sub(q sum) sum                 { return p.addTimes(whole(-1), q) }
func (p sum) plus(n int64) sum              { return p.addTimes(whole(n), one) }
func (p sum) scale(n integer) sum           { return combine(n, p, n, nil) }
func (p sum) neg() sum                      { return p.scale(whole(-1)) }

// opposite returns -1 - p, which is 0 or more just when p is not.
func (p sum) opposite() sum { return combine(whole(-1), p, whole(-1), one) }

// without returns p with no term in c.
func (p sum) without(c column) sum {
	return slices.DeleteFunc(slices.Clone(p), func(e entry) bool { return e.column == c })
}

// content returns the greatest common divisor of p's coefficients and of n.
func (p sum) content(n integer) integer {
	for i := 0; i < len(p) && !n.is(1); i++ {
		n = n.gcd(p[i].coef)
	}
	return n
}

// over divides p by a positive factor of its coefficients.
func (p sum) over(d integer) sum {
	if d.is(1) {
		return p
	}
	quotient := make(sum, len(p))
	for i, e := range p {
		quotient[i] = entry{e.column, e.coef.div(d)}
	}
	return quotient
}

// direction writes p, which is not a constant, as factor*form + offset. The form has no constant
// term and no common factor, and starts with a positive term, so all parallel sums have the same.
func (p sum) direction() (factor integer, form sum, offset integer) {
	offset, form = p.parts()
	factor = form.content(integer{})
	form = form.over(factor)
	if form[0].coef.sign() < 0 {
		return factor.neg(), form.neg(), offset
	}
	return factor, form, offset
}
