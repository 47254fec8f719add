package poly

import (
	"cmp"
	"slices"
)

// A Monomial is a product of atoms. A table makes each once, so == compares them.
type Monomial struct {
	ID      int      // its position in Table.Monomials
	Factors []AtomID // ascending, each as often as it is a factor
	Varies  bool     // some factor does

	table *Table
	alone [1]Term
}

// Unit is the empty product, 1. It is monomial 0 of every table.
var Unit = func() *Monomial {
	unit := &Monomial{}
	unit.alone[0] = Term{IntOf(1), unit}
	return unit
}()

// Sum returns the monomial alone.
func (m *Monomial) Sum() Sum { return m.alone[:] }

// Degree counts the factors.
func (m *Monomial) Degree() int { return len(m.Factors) }

// fewFactors is room for the factors of a usual monomial, so that looking it up allocates nothing.
const fewFactors = 8

// Times returns the product of two monomials.
func (m *Monomial) Times(other *Monomial) *Monomial { return m.times(other, true) }

// KnownTimes is Times if the table has that product already, and otherwise nil.
func (m *Monomial) KnownTimes(other *Monomial) *Monomial { return m.times(other, false) }

func (m *Monomial) times(other *Monomial, create bool) *Monomial {
	switch {
	case m == Unit:
		return other
	case other == Unit:
		return m
	}
	factors := append(make([]AtomID, 0, fewFactors), m.Factors...)
	factors = append(factors, other.Factors...)
	slices.Sort(factors)
	return m.table.product(factors, create)
}

// Over returns m / d, if that is a monomial.
func (m *Monomial) Over(d *Monomial) (*Monomial, bool) {
	switch {
	case d == Unit:
		return m, true
	case m.Degree() <= d.Degree():
		return Unit, m == d
	}
	left := make([]AtomID, 0, fewFactors)
	wanted := d.Factors
	for _, id := range m.Factors {
		if len(wanted) > 0 && wanted[0] == id {
			wanted = wanted[1:]
		} else {
			left = append(left, id)
		}
	}
	if len(wanted) > 0 {
		return nil, false
	}
	return m.table.Product(left), true
}

// GCD returns the greatest monomial that divides both.
func (m *Monomial) GCD(other *Monomial) *Monomial {
	common := make([]AtomID, 0, fewFactors)
	rest := other.Factors
	for _, id := range m.Factors {
		if i := slices.Index(rest, id); i >= 0 {
			common = append(common, id)
			rest = rest[i+1:]
		}
	}
	return m.table.Product(common)
}

// Separate parts m into its factors that are sizes, and those that vary.
func (m *Monomial) Separate() (sizes, varying *Monomial) {
	switch {
	case !m.Varies:
		return m, Unit
	case m.Degree() == 1:
		return Unit, m
	}
	factors := append(make([]AtomID, 0, fewFactors), m.Factors...)
	sizes = m.table.Product(slices.DeleteFunc(factors, func(id AtomID) bool { return m.table.Atoms[id].Varies }))
	varying, _ = m.Over(sizes)
	return sizes, varying
}

// compareFactors orders monomials by their latest factors, then by the ones before, and so on. Unlike the
// order of their numbers, this one is kept when two are multiplied by a third, as long division needs.
func compareFactors(a, b *Monomial) int {
	for back := 1; back <= min(a.Degree(), b.Degree()); back++ {
		if order := cmp.Compare(a.Factors[a.Degree()-back], b.Factors[b.Degree()-back]); order != 0 {
			return order
		}
	}
	return cmp.Compare(a.Degree(), b.Degree())
}
