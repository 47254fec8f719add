package check

import (
	"math/big"
	"slices"
)

// A poly is a sum of monomials. It has no zero coefficient, and its monomials and each one's atoms
// descend. So equal polynomials are equal slices. Nothing in one is ever modified.
type poly []monomial

// A monomial is a proof's Term once the checker has read it.
type monomial struct {
	coef  *big.Int
	atoms []AtomID
}

var (
	one      = poly{{coef: big.NewInt(1)}}
	minusOne = poly{{coef: big.NewInt(-1)}}
)

// A number is a big.Int with room for its digits, so that a block of them is one allocation.
type number struct {
	value  big.Int
	digits [2]big.Word
}

func (c *checker) newInt() *big.Int {
	if len(c.spareNumbers) == 0 {
		c.spareNumbers = make([]number, 32)
	}
	n := &c.spareNumbers[0]
	c.spareNumbers = c.spareNumbers[1:]
	return n.value.SetBits(n.digits[:0])
}

// newPoly returns an empty polynomial with room for n terms, from a block if they are few.
func (c *checker) newPoly(n int) poly {
	if n > 8 {
		return make(poly, 0, n)
	}
	if len(c.spareMonomials) < n {
		c.spareMonomials = make(poly, 48)
	}
	p := c.spareMonomials[:0:n]
	c.spareMonomials = c.spareMonomials[n:]
	return p
}

func (c *checker) constant(n int64) poly {
	if n == 0 {
		return nil
	}
	return append(c.newPoly(1), monomial{coef: c.newInt().SetInt64(n)})
}

// power returns 2^k.
func (c *checker) power(k int64) poly {
	return append(c.newPoly(1), monomial{coef: c.newInt().Lsh(one[0].coef, uint(k))})
}

// readTerm returns coef times atoms, all of which must come before limit.
func (c *checker) readTerm(coef int64, atoms []AtomID, limit int) monomial {
	for _, id := range atoms {
		require(Radix <= id && int(id) < limit, "an atom is used before it is defined")
	}
	m := monomial{c.newInt().SetInt64(coef), descending(atoms)}
	if first := slices.Index(m.atoms, Radix); first >= 0 {
		shift := RadixBits * (len(m.atoms) - first)
		require(shift <= maxBits, "a term is too large")
		m.coef.Lsh(m.coef, uint(shift))
		m.atoms = m.atoms[:first]
	}
	return m
}

func descending(atoms []AtomID) []AtomID {
	if len(atoms) > 1 {
		atoms = slices.Clone(atoms)
		slices.Sort(atoms)
		slices.Reverse(atoms)
	}
	return atoms
}

// read converts a proof's polynomial.
func (c *checker) read(p Poly, limit int) (sum poly) {
	for _, t := range p {
		sum = c.addTimes(sum, c.readTerm(t.Coef, t.Atoms, limit), one)
	}
	return sum
}

// addTimes returns p + factor*q. Multiplying by one term keeps q's order, so this is a merge.
func (c *checker) addTimes(p poly, factor monomial, q poly) poly {
	if len(q) == 0 || factor.coef.Sign() == 0 {
		return p
	}
	c.spend(len(p))
	sum := c.newPoly(len(p) + len(q))
	for _, t := range q {
		t = c.multiply(factor, t)
		for len(p) > 0 && slices.Compare(p[0].atoms, t.atoms) > 0 {
			sum = append(sum, p[0])
			p = p[1:]
		}
		if len(p) > 0 && slices.Equal(p[0].atoms, t.atoms) {
			t.coef = c.newInt().Add(t.coef, p[0].coef)
			p = p[1:]
		}
		if t.coef.Sign() != 0 {
			sum = append(sum, t)
		}
	}
	return append(sum, p...)
}

func (c *checker) multiply(a, b monomial) monomial {
	c.spend(1 + len(a.atoms) + len(b.atoms) + len(a.coef.Bits())*len(b.coef.Bits()))
	require(len(a.atoms)+len(b.atoms) <= maxAtoms && a.coef.BitLen()+b.coef.BitLen() <= maxBits, "a term is too large")
	// Most factors are the shared 1, or have no atoms, and then nothing need be allocated.
	if b.coef == one[0].coef {
		b.coef = a.coef
	} else if a.coef != one[0].coef {
		b.coef = c.newInt().Mul(a.coef, b.coef)
	}
	if len(b.atoms) == 0 {
		b.atoms = a.atoms
	} else if len(a.atoms) > 0 {
		b.atoms = descending(slices.Concat(a.atoms, b.atoms))
	}
	return b
}

func (c *checker) add(p, q poly) poly { return c.addTimes(p, one[0], q) }
func (c *checker) sub(p, q poly) poly { return c.addTimes(p, minusOne[0], q) }

func (c *checker) mul(p, q poly) (product poly) {
	if len(p) > len(q) {
		p, q = q, p
	}
	for _, t := range p {
		product = c.addTimes(product, t, q)
	}
	return product
}

func (p poly) equal(q poly) bool {
	return slices.EqualFunc(p, q, func(a, b monomial) bool { return a.coef.Cmp(b.coef) == 0 && slices.Equal(a.atoms, b.atoms) })
}

// small returns p's value, if it is a constant that fits an int64.
func (p poly) small() (int64, bool) {
	if len(p) == 0 {
		return 0, true
	}
	return p[0].coef.Int64(), len(p[0].atoms) == 0 && p[0].coef.IsInt64()
}

// isNegative reports whether p is a constant below 0.
func (p poly) isNegative() bool { return len(p) == 1 && len(p[0].atoms) == 0 && p[0].coef.Sign() < 0 }
