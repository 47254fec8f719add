package simplify

import (
	"cmp"
	"math"
	"slices"

	"github.com/tlc/tlc/ir"
)

// A writer turns polynomials into expressions for people and for kernels. Simplifying one gives
// the polynomial back.
type writer struct {
	*simplifier
	written   map[atomID]*ir.Expr
	dividends map[atomID]*ir.Expr // by the quotient, so that its remainder shares it
}

func (s *simplifier) writer() *writer {
	return &writer{s, map[atomID]*ir.Expr{}, map[atomID]*ir.Expr{}}
}

// poly writes p as a sum of digits, the most significant first, each with its whole coefficient.
func (w *writer) poly(p poly) *ir.Expr {
	type digit struct {
		atoms []atomID
		coef  poly
	}
	var digits []digit
	for _, t := range p {
		sizes, varying := w.split(t)
		i := slices.IndexFunc(digits, func(d digit) bool { return len(varying) > 0 && slices.Equal(d.atoms, varying) })
		if i < 0 {
			digits = append(digits, digit{varying, poly{sizes}})
		} else {
			digits[i].coef = digits[i].coef.add(poly{sizes})
		}
	}

	// Sizes alone come last. Before them, the coefficient with the most sizes, and then the greatest, is first.
	magnitude := func(d digit) uint64 { return uint64(max(d.coef[0].Coef, -d.coef[0].Coef)) }
	slices.Reverse(digits)
	slices.SortStableFunc(digits, func(a, b digit) int {
		return cmp.Or(min(len(b.atoms), 1)-min(len(a.atoms), 1), len(b.coef[0].Atoms)-len(a.coef[0].Atoms), cmp.Compare(magnitude(b), magnitude(a)))
	})

	// Start with a positive term, if there is one: n - i, not -i + n.
	if i := slices.IndexFunc(digits, func(d digit) bool { return d.coef[0].Coef > 0 }); i > 0 {
		digits = slices.Concat(digits[i:i+1], digits[:i], digits[i+1:])
	}
	sum := ir.Int(0)
	for i, d := range digits {
		op := ir.Add
		if lead := d.coef[0].Coef; lead < 0 && lead != math.MinInt64 && i > 0 {
			op = ir.Sub
			d.coef = d.coef.scale(-1)
		}
		sum = ir.New(op, sum, w.product(w.coefficient(d.coef), d.atoms))
	}
	return sum
}

func (w *writer) coefficient(p poly) *ir.Expr {
	if len(p) > 1 {
		return w.poly(p)
	}
	return w.product(ir.Int(p[0].Coef), p[0].Atoms)
}

func (w *writer) product(e *ir.Expr, atoms []atomID) *ir.Expr {
	for _, id := range slices.Backward(atoms) {
		if w.written[id] == nil {
			w.written[id] = w.atom(w.atoms[id])
		}
		if e.Is(-1) {
			e = ir.New(ir.Neg, w.written[id])
		} else {
			e = ir.New(ir.Mul, e, w.written[id])
		}
	}
	return e
}

func (w *writer) atom(a *atom) *ir.Expr {
	switch a.op {
	case ir.Div, ir.Mod:
		quotient := a.quotientID()
		if w.dividends[quotient] == nil {
			w.dividends[quotient] = w.poly(a.args[0])
		}
		return ir.New(a.op, w.dividends[quotient], w.poly(a.args[1]))
	case ir.Ge, ir.Eq:
		return w.comparison(a.op, a.args[0])
	case ir.Where:
		return w.where(a.args[0], a.args[1], a.args[2])
	}
	args := make([]*ir.Expr, len(a.args))
	for i, arg := range a.args {
		args[i] = w.poly(arg)
	}
	switch {
	case a.head == nil:
		return ir.New(a.op, args...)
	case len(args) == 0:
		return new(*a.head) // a copy, as one read from a certificate would be
	}
	return a.head.WithArgs(args...)
}

// comparison writes p >= 0 or p == 0 with no negative term.
func (w *writer) comparison(op ir.Op, p poly) *ir.Expr {
	var left, right poly
	for _, t := range p {
		if t.Coef > 0 {
			left = append(left, t)
		} else {
			right = right.sub(poly{t})
		}
	}
	if op == ir.Ge && w.top(right) == w.top(p) {
		if n, _ := right.value(); n > 0 {
			return ir.New(ir.Lt, w.poly(right.plus(-1)), w.poly(left))
		}
		return ir.New(ir.Le, w.poly(right), w.poly(left))
	}
	return ir.New(op, w.poly(left), w.poly(right))
}

// where writes a choice as the min, max, and or or that it is, if it is one.
func (w *writer) where(test, yes, no poly) *ir.Expr {
	a, b := w.poly(yes), w.poly(no)
	if id, ok := test.atom(); ok && w.atoms[id].op == ir.Ge {
		op := ir.Where
		attempt(func() {
			if margin := w.atoms[id].args[0]; margin.equal(no.sub(yes)) {
				op = ir.Min
			} else if margin.equal(yes.sub(no)) {
				op = ir.Max
			}
		})
		if op != ir.Where {
			return ir.New(op, a, b)
		}
	}
	condition := w.poly(test)
	if id, ok := one.sub(test).atom(); ok {
		condition = ir.New(ir.Not, w.poly(w.atoms[id].poly))
		if w.atoms[id].op == ir.Eq {
			condition = ir.New(ir.Ne, condition.Args[0].Args...)
		}
	}
	switch {
	case b.Is(0) && a.IsBoolean() && a.Op != ir.Const:
		return ir.New(ir.And, condition, a)
	case a.Is(1) && b.IsBoolean() && b.Op != ir.Const:
		return ir.New(ir.Or, condition, b)
	}
	return ir.New(ir.Where, condition, a, b)
}
