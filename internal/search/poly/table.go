package poly

import (
	"slices"

	"github.com/tlc/tlc/internal/search/effort"
	"github.com/tlc/tlc/ir"
)

// Limits say where a table gives up.
type Limits struct {
	Atoms  int
	Degree int // of a monomial
	// Wide lets the arguments of atoms, and the values of expressions, have coefficients that are no
	// int64s. Such a sum can be written into a proof, but not as an expression.
	Wide bool
}

// Narrow are the limits for sums that will be written as expressions.
var Narrow = Limits{Atoms: 1 << 24, Degree: 4096}

// A Table has the atoms and monomials of one search. Sums of different tables do not mix, but for constants.
type Table struct {
	Atoms     []*Atom
	Monomials []*Monomial
	Budget    *effort.Budget

	// These, if set, are shown each atom that Intern makes, and each new monomial.
	OnAtom     func(*Atom)
	OnMonomial func(*Monomial)

	limits   Limits
	interned map[uint64]*Atom // by hash
	opaque   map[*ir.Expr]*Atom
	products map[productKey]*Monomial
}

// A productKey is a monomial, as the product of all its factors but the last, and the last.
type productKey struct {
	front int32
	last  AtomID
}

// NewTable returns a table that takes its steps from budget.
func NewTable(budget *effort.Budget, limits Limits) *Table {
	const usual = 16
	return &Table{
		Atoms: make([]*Atom, 0, usual), Monomials: append(make([]*Monomial, 0, usual), Unit),
		Budget: budget, limits: limits, interned: map[uint64]*Atom{},
	}
}

// Spend takes steps from the budget, and gives up if it does not have them.
func (t *Table) Spend(steps int) {
	if !t.Budget.Spend(steps) {
		GiveUp()
	}
}

// admit gives up unless p is within the limits.
func (t *Table) admit(p Sum) {
	if len(p) > maxTerms || !t.limits.Wide && !p.IsNarrow() {
		GiveUp()
	}
}

// add numbers a new monomial.
func (t *Table) add(m *Monomial, factors []AtomID, varies bool) *Monomial {
	t.Spend(4)
	*m = Monomial{ID: len(t.Monomials), Factors: factors, Varies: varies, table: t}
	m.alone[0] = Term{IntOf(1), m}
	t.Monomials = append(t.Monomials, m)
	if t.OnMonomial != nil {
		t.OnMonomial(m)
	}
	return m
}

// Slack returns a new monomial that is no product of atoms. A linear program has it stand for a sum, and
// never multiplies it.
func (t *Table) Slack() *Monomial { return t.add(new(Monomial), nil, false) }

// Product returns the monomial of some ascending factors.
func (t *Table) Product(factors []AtomID) *Monomial { return t.product(factors, true) }

// product builds a monomial up factor by factor. Unless create is set, it returns nil for a new one.
func (t *Table) product(factors []AtomID, create bool) *Monomial {
	if len(factors) == 0 {
		return Unit
	}
	var kept []AtomID // a copy of factors, which the new monomials share
	m := t.Atoms[factors[0]].Monomial
	for last := 1; last < len(factors); last++ {
		key := productKey{int32(m.ID), factors[last]}
		next := t.products[key]
		if next == nil {
			if !create {
				return nil
			}
			if len(factors) > t.limits.Degree {
				GiveUp()
			}
			if kept == nil {
				kept = slices.Clone(factors)
			}
			next = t.newProduct(key, kept[:last+1:last+1])
		}
		m = next
	}
	return m
}

func (t *Table) newProduct(key productKey, factors []AtomID) *Monomial {
	if t.products == nil {
		t.products = map[productKey]*Monomial{}
	}
	varies := t.Monomials[key.front].Varies || t.Atoms[key.last].Varies
	t.products[key] = t.add(new(Monomial), factors, varies)
	return t.products[key]
}

// Mul is Sum.Mul for sums that may both be long, and spends what their product takes.
func (t *Table) Mul(p, q Sum) Sum {
	if !p.IsConstant() {
		t.Spend(len(p) * len(q))
	}
	return p.Mul(q)
}

// Expand multiplies out e, if it is a constant, a sum, a difference, a product or a negation. It asks value
// for the operands.
func (t *Table) Expand(e *ir.Expr, value func(*ir.Expr) Sum) (Sum, bool) {
	switch e.Op {
	case ir.Const:
		return Number(e.Int), true
	case ir.Add:
		return value(e.Args[0]).Add(value(e.Args[1])), true
	case ir.Sub:
		return value(e.Args[0]).Sub(value(e.Args[1])), true
	case ir.Mul:
		return t.Mul(value(e.Args[0]), value(e.Args[1])), true
	case ir.Neg:
		return value(e.Args[0]).Neg(), true
	}
	return nil, false
}
