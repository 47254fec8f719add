package poly

import (
	"cmp"
	"math"
	"slices"

	"github.com/tlc/tlc/ir"
)

// A Writer turns narrow sums into expressions for people and for kernels, and gives up on a wide one.
// Evaluating such an expression gives the sum back. All that one writer writes share their atoms' nodes.
type Writer struct {
	table     *Table
	written   map[AtomID]*ir.Expr
	dividends map[AtomID]*ir.Expr // by the quotient, so that its remainder shares it
}

// Writer returns a new writer for the table's sums.
func (t *Table) Writer() *Writer {
	return &Writer{t, map[AtomID]*ir.Expr{}, map[AtomID]*ir.Expr{}}
}

// A summand is a digit or a term in sizes, with the leading term of its coefficient.
type summand struct {
	Digit
	leading Term
}

// Sum writes p as a sum of digits, the most significant first, and then of sizes.
func (w *Writer) Sum(p Sum) *ir.Expr {
	digits, sizes := p.Digits()
	for _, t := range sizes.Descending() {
		digits = append(digits, Digit{t.Sum(), Unit})
	}
	summands := make([]summand, 0, len(digits))
	for _, d := range slices.Backward(digits) {
		summands = append(summands, summand{d, d.Coef.Leading()})
	}
	slices.SortStableFunc(summands, bySignificance)

	// Start with a positive one, if there is one: n - i, not -i + n.
	if i := slices.IndexFunc(summands, func(s summand) bool { return s.leading.Coef.Sign() > 0 }); i > 0 {
		summands = slices.Concat(summands[i:i+1], summands[:i], summands[i+1:])
	}
	sum := ir.Int(0)
	for i, s := range summands {
		op := ir.Add
		if n, _ := s.leading.Coef.Int64(); n < 0 && n != math.MinInt64 && i > 0 {
			op = ir.Sub
			s.Coef = s.Coef.Neg()
		}
		sum = ir.New(op, sum, w.product(w.coefficient(s.Coef), s.Of))
	}
	return sum
}

// bySignificance puts digits before sizes, and then the coefficient with the most sizes first, and then the greatest.
func bySignificance(a, b summand) int {
	return cmp.Or(
		min(b.Of.Degree(), 1)-min(a.Of.Degree(), 1),
		b.leading.Of.Degree()-a.leading.Of.Degree(),
		b.leading.Coef.Abs().Cmp(a.leading.Coef.Abs()),
	)
}

func (w *Writer) coefficient(p Sum) *ir.Expr {
	if len(p) > 1 {
		return w.Sum(p)
	}
	n, fits := p[0].Coef.Int64()
	if !fits {
		GiveUp()
	}
	return w.product(ir.Int(n), p[0].Of)
}

// product multiplies e by a monomial.
func (w *Writer) product(e *ir.Expr, m *Monomial) *ir.Expr {
	for _, id := range m.Factors {
		if w.written[id] == nil {
			w.written[id] = w.atom(w.table.Atoms[id])
		}
		if e.Is(-1) {
			e = ir.New(ir.Neg, w.written[id])
		} else {
			e = ir.New(ir.Mul, e, w.written[id])
		}
	}
	return e
}

func (w *Writer) atom(a *Atom) *ir.Expr {
	if a.opaque {
		return a.Head
	}
	switch a.Op {
	case ir.Div:
		return ir.New(ir.Div, w.dividend(a.ID), w.Sum(a.Args[1]))
	case ir.Mod:
		return ir.New(ir.Mod, w.dividend(a.ID-1), w.Sum(a.Args[1]))
	case ir.Ge, ir.Eq:
		return w.comparison(a.Op, a.Args[0])
	case ir.Where:
		return w.where(a.Args[0], a.Args[1], a.Args[2])
	}
	args := make([]*ir.Expr, len(a.Args))
	for i, arg := range a.Args {
		args[i] = w.Sum(arg)
	}
	switch {
	case a.Head == nil:
		return ir.New(a.Op, args...)
	case len(args) == 0:
		return new(*a.Head) // a copy, as one read from a certificate would be
	}
	return a.Head.WithArgs(args...)
}

func (w *Writer) dividend(quotient AtomID) *ir.Expr {
	if w.dividends[quotient] == nil {
		w.dividends[quotient] = w.Sum(w.table.Atoms[quotient].Args[0])
	}
	return w.dividends[quotient]
}

// comparison writes p >= 0 or p == 0 with no negative term, and an order with its top atom on the left.
func (w *Writer) comparison(op ir.Op, p Sum) *ir.Expr {
	greater := p.Filter(func(t Term) bool { return t.Coef.Sign() > 0 })
	lesser := greater.Sub(p)
	if op == ir.Eq || lesser.Top() != p.Top() {
		return ir.New(op, w.Sum(greater), w.Sum(lesser))
	}
	if offset, _ := lesser.Parts(); offset.Sign() > 0 {
		return ir.New(ir.Lt, w.Sum(lesser.Plus(-1)), w.Sum(greater))
	}
	return ir.New(ir.Le, w.Sum(lesser), w.Sum(greater))
}

// where writes a choice as the min, max, and or or that it is, if it is one.
func (w *Writer) where(test, yes, no Sum) *ir.Expr {
	a := w.Sum(yes)
	b := w.Sum(no)
	if order := test.Atom(); order != nil && order.Op == ir.Ge {
		switch margin := order.Args[0]; {
		case margin.Equal(no.Sub(yes)):
			return ir.New(ir.Min, a, b)
		case margin.Equal(yes.Sub(no)):
			return ir.New(ir.Max, a, b)
		}
	}
	condition := w.condition(test)
	switch {
	case b.Is(0) && a.IsBoolean() && a.Op != ir.Const:
		return ir.New(ir.And, condition, a)
	case a.Is(1) && b.IsBoolean() && b.Op != ir.Const:
		return ir.New(ir.Or, condition, b)
	}
	return ir.New(ir.Where, condition, a, b)
}

// condition writes a test, and 1 - t as the negation of t.
func (w *Writer) condition(test Sum) *ir.Expr {
	negated := One.Sub(test).Atom()
	switch {
	case negated == nil:
		return w.Sum(test)
	case negated.Op == ir.Eq:
		return ir.New(ir.Ne, w.Sum(negated.Sum).Args...)
	}
	return ir.New(ir.Not, w.Sum(negated.Sum))
}
