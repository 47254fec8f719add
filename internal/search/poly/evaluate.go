package poly

import (
	"github.com/tlc/tlc/internal/trusted/check"
	"github.com/tlc/tlc/ir"
)

// The functions in this file walk an expression in the checker's order, and leave a hint or a rewrite
// wherever the checker's function of the same name takes one.

// A Strategy makes the choices that the checker leaves to a proof. It derives the facts that it cites.
type Strategy interface {
	// Rewrite returns another form of an operand, and the equation p - result = 0.
	Rewrite(p Sum) (Sum, check.FactID)
	// Compare takes the test of p against 0, by Ge or by Eq.
	Compare(op ir.Op, p Sum) Comparison
	// Divide returns q and r with the facts r, d - 1 - r and x - d*q - r = 0, or no facts to leave it to atoms.
	Divide(x, d Sum) (q, r Sum, facts []check.FactID)
	// Bitwise returns the hint for a bit operation, of which b is the constant if it has one: the facts that
	// a lies under the mask b, or that both are single bits; or a cut; or none of these to leave it to an atom.
	Bitwise(op ir.Op, a, b Sum) check.Hint
	// Element returns the hint that names the atom for a variable, a read or an elementwise operation.
	Element(e *ir.Expr, args []Sum) check.Hint
}

// A Comparison is what a Strategy makes of a test of p against 0.
type Comparison struct {
	Margin   Sum          // p, rewritten
	Equation check.FactID // p - Margin = 0
	// If there are Facts, they show that the test is Value.
	Facts []check.FactID
	Value Sum
}

// An Evaluator turns expressions into sums, and writes the proof by which the checker gets the same.
type Evaluator struct {
	*Table
	Proof  check.Proof // but for its latest atoms; see Written
	Values map[*ir.Expr]Sum
	Let    check.Let
	// OnOpenTest, if set, is shown the test of each choice that stays undecided, before its branches are visited.
	OnOpenTest func(test Sum)

	strategy Strategy
	assumed  int64 // how many assumptions the checker has numbered
}

// NewEvaluator returns an evaluator whose proof has only fact 0, which is 0 = 0.
func NewEvaluator(table *Table, strategy Strategy) *Evaluator {
	const usualFacts = 32
	return &Evaluator{
		Table: table, strategy: strategy, Values: map[*ir.Expr]Sum{},
		Proof: check.Proof{Facts: make([]check.Fact, 1, usualFacts)},
	}
}

// An Assumption is Sum >= 0, or Sum = 0 if it is an equation. Recording Step makes it a fact.
type Assumption struct {
	Sum        Sum
	IsEquation bool
	Step       check.Fact
}

// Assume shows take each assumption that the checker draws from e being true, as soon as it is evaluated.
func (v *Evaluator) Assume(e *ir.Expr, take func(Assumption)) {
	var drawn Assumption
	switch e.Op {
	case ir.And:
		v.Assume(e.Args[0], take)
		v.Assume(e.Args[1], take)
		return
	case ir.Lt, ir.Le, ir.Gt, ir.Ge, ir.Eq:
		drawn = Assumption{Sum: v.margin(e), IsEquation: e.Op == ir.Eq}
	default:
		drawn = Assumption{Sum: v.truth(e).Plus(-1), IsEquation: true}
	}
	drawn.Step = check.Fact{Rule: check.Given, N: v.assumed}
	v.assumed++
	take(drawn)
}

// Operand returns e's value as the strategy rewrites it.
func (v *Evaluator) Operand(e *ir.Expr) Sum { return v.rewritten(v.Value(e)) }

func (v *Evaluator) rewritten(p Sum) Sum {
	p, equation := v.strategy.Rewrite(p)
	v.Proof.Rewrites = append(v.Proof.Rewrites, equation)
	return p
}

// Value returns a sum equal to e wherever the assumptions hold.
func (v *Evaluator) Value(e *ir.Expr) Sum {
	e = v.Let.Resolve(e)
	if e.Op == ir.Const {
		return Number(e.Int)
	}
	p, done := v.Values[e]
	if !done {
		p = v.evaluate(e)
		v.admit(p)
		v.Spend(1 + p.Cost())
		v.Values[e] = p
	}
	return p
}

func (v *Evaluator) evaluate(e *ir.Expr) Sum {
	switch e.Op {
	case ir.Div, ir.Mod:
		return v.divide(e.Op, v.Operand(e.Args[0]), v.Operand(e.Args[1]))
	case ir.Shl, ir.Shr:
		return v.shift(e.Op, v.Operand(e.Args[0]), v.Operand(e.Args[1]))
	case ir.BitAnd, ir.BitOr, ir.BitXor:
		return v.bitwise(e.Op, v.Operand(e.Args[0]), v.Operand(e.Args[1]), 0)
	case ir.Lt, ir.Le, ir.Gt, ir.Ge:
		return v.compare(ir.Ge, v.margin(e))
	case ir.Eq:
		return v.compare(ir.Eq, v.margin(e))
	case ir.Ne:
		return One.Sub(v.compare(ir.Eq, v.margin(e)))
	case ir.Not:
		return One.Sub(v.truth(e.Args[0]))
	case ir.Where, ir.And, ir.Or, ir.Min, ir.Max, ir.Abs:
		return v.choose(check.Branches(e))
	}
	if p, isArithmetic := v.Expand(e, v.Value); isArithmetic {
		return p
	}
	return v.element(e)
}

func (v *Evaluator) hint(h check.Hint) { v.Proof.Hints = append(v.Proof.Hints, h) }

func (v *Evaluator) named(a *Atom) Sum {
	v.hint(check.Hint{Atom: a.ID})
	return a.Sum
}

// element evaluates a variable, a read or an elementwise operation.
func (v *Evaluator) element(e *ir.Expr) Sum {
	args := make([]Sum, len(e.Args))
	var constants []int64
	for i, arg := range e.Args {
		args[i] = v.Operand(arg)
		if n, isSmall := args[i].Int64(); isSmall {
			constants = append(constants, n)
		}
	}
	if n, folds := check.FoldElement(e, constants); folds {
		return Number(n)
	}
	h := v.strategy.Element(e, args)
	v.hint(h)
	return v.Atoms[h.Atom].Sum
}

// margin returns what a comparison compares with 0: it is 0 or more just when an order holds.
func (v *Evaluator) margin(e *ir.Expr) Sum {
	left := v.Value(e.Args[0])
	right := v.Value(e.Args[1])
	if e.Op == ir.Lt || e.Op == ir.Le {
		left, right = right, left
	}
	if e.Op == ir.Lt || e.Op == ir.Gt {
		right = right.Plus(1)
	}
	return left.Sub(right)
}

// fold computes an operation on constants, if they and the result are int64s.
func fold(op ir.Op, a, b Sum) (Sum, bool) {
	x, xIsSmall := a.Int64()
	y, yIsSmall := b.Int64()
	n, fits := ir.Fold(op, x, y)
	if !xIsSmall || !yIsSmall || !fits {
		return nil, false
	}
	return Number(n), true
}

func (v *Evaluator) divide(op ir.Op, x, d Sum) Sum {
	if folded, folds := fold(op, x, d); folds {
		return folded
	}
	q, r, facts := v.strategy.Divide(x, d)
	if facts == nil {
		quotient, remainder := v.Division(x, d)
		if op == ir.Div {
			return v.named(quotient)
		}
		return v.named(remainder)
	}
	v.hint(check.Hint{Quotient: q.ForProof(), Facts: facts})
	if op == ir.Div {
		return q
	}
	return r
}

func (v *Evaluator) shift(op ir.Op, x, count Sum) Sum {
	k, isConstant := count.Int64()
	isLong := k > check.MaxShift
	if !isConstant || k < 0 || k > check.MaxLongShift || isLong && !v.limits.Wide {
		return v.named(v.Intern(op, nil, x, count))
	}
	if isLong {
		v.hint(check.Hint{Cut: int(k)})
	}
	power := TwoToThe(int(k))
	if op == ir.Shl {
		return x.Scale(power)
	}
	return v.divide(ir.Div, x, Constant(power))
}

// IsMask reports whether p is an int64 of the form 2^k - 1, for some k >= 1.
func IsMask(p Sum) bool {
	n, isSmall := p.Int64()
	return isSmall && n > 0 && n&(n+1) == 0
}

// maxCuts is enough for any int64. Without a limit, cutting would go on for ever where the bounds of an
// operand do not shrink.
const maxCuts = 64

// bitwise evaluates a & b, a | b or a ^ b, which so many cuts have led to.
func (v *Evaluator) bitwise(op ir.Op, a, b Sum, cuts int) Sum {
	v.Spend(1)
	if folded, folds := fold(op, a, b); folds {
		return folded
	}
	if _, isSmall := a.Int64(); isSmall {
		a, b = b, a
	}

	// Given a & b: a | b = a + b - (a & b), and a ^ b = a + b - 2*(a & b).
	fromAnd := func(and Sum) Sum {
		switch op {
		case ir.BitOr:
			return a.Add(b).Sub(and)
		case ir.BitXor:
			return a.Add(b).AddTimes(IntOf(-2), and)
		}
		return and
	}
	if b.Is(0) {
		return fromAnd(nil)
	}
	if b.Is(-1) || b.Equal(a) {
		return fromAnd(a)
	}

	h := v.strategy.Bitwise(op, a, b)
	if h.Facts == nil && (h.Cut == 0 || cuts == maxCuts) {
		return v.named(v.Intern(op, nil, a, b))
	}
	v.hint(h)
	switch {
	case len(h.Facts) == 2: // a lies under the mask b
		return fromAnd(a)
	case len(h.Facts) == 4 && op == ir.BitXor: // single bits, for which the operations are a half adder's
		return v.divide(ir.Mod, a.Add(b), Number(2))
	case len(h.Facts) == 4:
		return fromAnd(v.divide(ir.Div, a.Add(b), Number(2)))
	}
	unit := Number(1 << h.Cut)
	high := v.bitwise(op, v.divide(ir.Div, a, unit), v.divide(ir.Div, b, unit), cuts+1)
	low := v.bitwise(op, v.divide(ir.Mod, a, unit), v.divide(ir.Mod, b, unit), cuts+1)
	return low.AddProduct(unit, high)
}

// compare rewrites p, and returns 1 where it is 0 or more (Ge) or is 0 (Eq), and 0 elsewhere.
func (v *Evaluator) compare(op ir.Op, p Sum) Sum {
	c := v.strategy.Compare(op, p)
	v.Proof.Rewrites = append(v.Proof.Rewrites, c.Equation)
	if folded, folds := fold(op, c.Margin, nil); folds {
		return folded
	}
	if c.Facts == nil {
		return v.named(v.Intern(op, nil, c.Margin))
	}
	v.hint(check.Hint{Facts: c.Facts})
	return c.Value
}

// truth returns 0 where e = 0, and 1 elsewhere.
func (v *Evaluator) truth(e *ir.Expr) Sum {
	if e.IsBoolean() {
		return v.Operand(e)
	}
	return v.rewritten(One.Sub(v.compare(ir.Eq, v.Value(e))))
}

// choose evaluates a where, and only the branch that it takes if the condition is decided.
func (v *Evaluator) choose(condition, yes, no *ir.Expr) Sum {
	test := v.truth(condition)
	switch {
	case test.Is(1):
		return v.Value(yes)
	case test.Is(0):
		return v.Value(no)
	case v.OnOpenTest != nil:
		v.OnOpenTest(test)
	}
	a := v.Operand(yes)
	b := v.Operand(no)
	if a.Equal(b) {
		return a
	}
	return v.named(v.Intern(ir.Where, nil, test, a, b))
}
