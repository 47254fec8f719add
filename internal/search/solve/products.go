package solve

import (
	"slices"

	"github.com/tlc/tlc/internal/trusted/check"
)

// The linear program takes each product of atoms for an unknown of its own. This file names them.

// noColumn is the result of looking up a product that has none.
const noColumn column = -1

// A productKey is a product of atoms, as the product of all but the last, and the last.
type productKey struct {
	front column
	last  check.AtomID
}

// productOf returns the column of a product of atoms, which ascend. It makes one only if asked to.
func (s *solver) productOf(atoms []check.AtomID, create bool) column {
	c := column(0)
	for i, id := range atoms {
		key := productKey{c, id}
		next, exists := s.products[key]
		if !exists && !create {
			return noColumn
		}
		if !exists {
			next = s.newColumn(&unknown{atoms: slices.Clone(atoms[:i+1])})
			s.products[key] = next
		}
		c = next
	}
	return c
}

// times returns the column of the product of two others.
func (s *solver) times(a, b column, create bool) column {
	if a == 0 || b == 0 {
		return a + b
	}
	var room [8]check.AtomID
	atoms := append(append(room[:0], s.unknowns[a].atoms...), s.unknowns[b].atoms...)
	if len(atoms) > maxDegree {
		if create {
			panic(exhausted{})
		}
		return noColumn
	}
	slices.Sort(atoms)
	return s.productOf(atoms, create)
}

// quotient returns the column of product / factor, if that is a product of atoms.
func (s *solver) quotient(product, factor column) (column, bool) {
	var room [8]check.AtomID
	atoms := append(room[:0], s.unknowns[product].atoms...)
	for _, id := range s.unknowns[factor].atoms {
		i := slices.Index(atoms, id)
		if i < 0 {
			return noColumn, false
		}
		atoms = slices.Delete(atoms, i, i+1)
	}
	return s.productOf(atoms, true), true
}

func (s *solver) degree(c column) int { return len(s.unknowns[c].atoms) }

func (s *solver) isLinear(p sum) bool {
	return !slices.ContainsFunc(p, func(e entry) bool { return s.degree(e.column) > 1 })
}

func (s *solver) mul(p, q sum) sum {
	if n, isConstant := p.number(); isConstant {
		return q.scale(n)
	}
	s.spend(len(p) * len(q))
	var product sum
	for _, a := range p {
		row := make(sum, len(q))
		for i, b := range q {
			row[i] = entry{s.times(a.column, b.column, true), b.coef}
		}
		slices.SortFunc(row, func(x, y entry) int { return int(x.column - y.column) })
		product = product.addTimes(a.coef, row)
	}
	return product
}

// atomsIn calls visit for each factor of each term of p.
func (s *solver) atomsIn(p sum, visit func(*atom)) {
	for _, e := range p {
		for _, id := range s.unknowns[e.column].atoms {
			visit(s.atoms[id])
		}
	}
}

// write returns p as the checker reads it. A wide coefficient becomes a term for each of its digits.
func (s *solver) write(p sum) check.Poly {
	written := make(check.Poly, 0, len(p))
	for _, e := range p {
		atoms := s.unknowns[e.column].atoms
		coef := e.coef
		for coef.wide != nil {
			radix := twoToThe(check.RadixBits)
			written = append(written, check.Term{Coef: coef.mod(radix).small, Atoms: atoms})
			coef = coef.div(radix)
			atoms = append(slices.Clip(atoms), check.Radix)
		}
		written = append(written, check.Term{Coef: coef.small, Atoms: atoms})
	}
	return written
}
