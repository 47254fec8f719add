package solve

import (
	"math/bits"
	"slices"

	"github.com/tlc/tlc/internal/trusted/check"
	"github.com/tlc/tlc/ir"
)

// The functions in this file walk an expression in the checker's order. They rewrite next to nothing, and
// leave a hint wherever the checker's function of the same name takes one.

// An atom is an operation that the linear program takes for an unknown.
type atom struct {
	id   check.AtomID
	op   ir.Op
	head *ir.Expr
	args []sum
	sum  sum // the atom alone

	origin
	scales  bool     // it is a size, or part of a divisor
	truth   [2]*fact // by side, if the atom is known to be 0 or 1
	settled bool     // the facts of this branch say which of its cases applies
}

// An origin says where an atom came from. The zero value is the goal.
type origin struct {
	auxiliary  bool // a lemma brought it in, to take another atom apart
	generation int  // how many lemmas that cut at a power of two it took
}

func (a *atom) isVariable() bool { return a.op == ir.Name || a.op == ir.Index }
func (a *atom) isOrder() bool    { return a.op == ir.Ge }
func (a *atom) isBitwise() bool  { return a.op == ir.BitAnd || a.op == ir.BitOr || a.op == ir.BitXor }
func (a *atom) isShift() bool    { return a.op == ir.Shl || a.op == ir.Shr }
func (a *atom) isTable() bool    { return a.op == ir.Read && a.head.Buffer.IsLiteral() }

// sameOperation reports whether two atoms differ in nothing but their arguments.
func (a *atom) sameOperation(op ir.Op, head *ir.Expr) bool {
	return a.op == op && (head == nil || check.SameHead(a.head, head))
}

// intern returns the atom for op(args...). head is nil if op says it all.
func (s *solver) intern(op ir.Op, head *ir.Expr, args ...sum) *atom {
	key := uint64(op)
	for _, arg := range args {
		key = key*31 + arg.hash()
	}
	for _, a := range s.interned[key] {
		if a.sameOperation(op, head) && slices.EqualFunc(a.args, args, sum.equal) {
			return a
		}
	}
	if len(s.atoms) == maxAtoms {
		panic(exhausted{})
	}
	a := &atom{id: check.AtomID(len(s.atoms)), op: op, head: head, args: args, origin: s.origin}
	a.sum = s.productOf([]check.AtomID{a.id}, true).sum()
	a.scales = op != ir.Index && op != ir.Read
	for _, arg := range args {
		s.atomsIn(arg, func(inner *atom) { a.scales = a.scales && inner.scales })
	}
	written := check.Atom{Op: op, Head: head}
	for _, arg := range args {
		written.Args = append(written.Args, s.write(arg))
	}
	s.interned[key] = append(s.interned[key], a)
	s.atoms = append(s.atoms, a)
	s.proof.Atoms = append(s.proof.Atoms, written)
	s.describe(a)
	return a
}

// division returns the atoms x // d and x % d, which the checker wants side by side.
func (s *solver) division(x, d sum) (quotient, remainder *atom) {
	quotient = s.intern(ir.Div, nil, x, d)
	s.atomsIn(d, func(a *atom) { a.scales = true })
	return quotient, s.intern(ir.Mod, nil, x, d)
}

func (s *solver) hint(h check.Hint) { s.proof.Hints = append(s.proof.Hints, h) }

func (s *solver) named(a *atom) sum {
	s.hint(check.Hint{Atom: a.id})
	return a.sum
}

// assume adds what e being true says to the facts that hold on every branch.
func (s *solver) assume(e *ir.Expr) {
	var p sum
	equation := true
	switch e.Op {
	case ir.And:
		s.assume(e.Args[0])
		s.assume(e.Args[1])
		return
	case ir.Lt, ir.Le, ir.Gt, ir.Ge, ir.Eq:
		p = s.margin(e)
		equation = e.Op == ir.Eq
	default:
		p = s.truth(e).plus(-1)
	}
	f := s.record(check.Fact{Rule: check.Given, N: int64(len(s.assumed))}, p)
	f.equation = equation
	s.assumed = append(s.assumed, f)
	s.universal = append(s.universal, f)
}

func (s *solver) unchanged(p sum) sum {
	s.proof.Rewrites = append(s.proof.Rewrites, 0)
	return p
}

func (s *solver) operand(e *ir.Expr) sum { return s.unchanged(s.value(e)) }

func (s *solver) value(e *ir.Expr) sum {
	e = s.goal.Let.Resolve(e)
	if e.Op == ir.Const {
		return constant(whole(e.Int))
	}
	p, done := s.values[e]
	if !done {
		p = s.evaluate(e)
		s.spend(2 + len(p))
		s.values[e] = p
	}
	return p
}

func (s *solver) evaluate(e *ir.Expr) sum {
	switch e.Op {
	case ir.Add:
		return s.value(e.Args[0]).add(s.value(e.Args[1]))
	case ir.Sub:
		return s.value(e.Args[0]).sub(s.value(e.Args[1]))
	case ir.Mul:
		return s.mul(s.value(e.Args[0]), s.value(e.Args[1]))
	case ir.Neg:
		return s.value(e.Args[0]).neg()
	case ir.Div, ir.Mod:
		return s.divide(e.Op, s.operand(e.Args[0]), s.operand(e.Args[1]))
	case ir.Shl, ir.Shr:
		return s.shift(e.Op, s.operand(e.Args[0]), s.operand(e.Args[1]))
	case ir.BitAnd, ir.BitOr, ir.BitXor:
		return s.bitwise(e.Op, s.operand(e.Args[0]), s.operand(e.Args[1]))
	case ir.Lt, ir.Le, ir.Gt, ir.Ge:
		return s.test(ir.Ge, s.unchanged(s.margin(e)))
	case ir.Eq:
		return s.test(ir.Eq, s.unchanged(s.margin(e)))
	case ir.Ne:
		return one.sub(s.test(ir.Eq, s.unchanged(s.margin(e))))
	case ir.Not:
		return one.sub(s.truth(e.Args[0]))
	case ir.Where, ir.And, ir.Or, ir.Min, ir.Max, ir.Abs:
		return s.choose(check.Branches(e))
	}
	return s.element(e)
}

func (s *solver) element(e *ir.Expr) sum {
	args := make([]sum, len(e.Args))
	var constants []int64
	for i, arg := range e.Args {
		args[i] = s.operand(arg)
		if n, ok := args[i].small(); ok {
			constants = append(constants, n)
		}
	}
	if n, ok := check.FoldElement(e, constants); ok {
		return constant(whole(n))
	}
	return s.named(s.intern(e.Op, e, args...))
}

func (s *solver) margin(e *ir.Expr) sum {
	left, right := s.value(e.Args[0]), s.value(e.Args[1])
	if e.Op == ir.Lt || e.Op == ir.Le {
		left, right = right, left
	}
	if e.Op == ir.Lt || e.Op == ir.Gt {
		right = right.plus(1)
	}
	return left.sub(right)
}

func fold(op ir.Op, a, b sum) (sum, bool) {
	x, xIsSmall := a.small()
	y, yIsSmall := b.small()
	n, ok := ir.Fold(op, x, y)
	return constant(whole(n)), ok && xIsSmall && yIsSmall
}

func (s *solver) divide(op ir.Op, x, d sum) sum {
	if folded, ok := fold(op, x, d); ok {
		return folded
	}
	if divisor, isConstant := d.number(); isConstant && divisor.sign() > 0 {
		return s.divideByConstant(op, x, divisor)
	}
	quotient, remainder := s.division(x, d)
	if op == ir.Div {
		return s.named(quotient)
	}
	return s.named(remainder)
}

// divideByConstant takes the terms that are multiples of d out of x, and divides the rest. So dividends
// that differ by such terms share their atoms, and a bounded rest has a bounded quotient.
func (s *solver) divideByConstant(op ir.Op, x sum, d integer) sum {
	offset, terms := x.parts()
	rest := slices.DeleteFunc(slices.Clone(terms), func(e entry) bool { return e.coef.mod(d).is(0) }).add(constant(offset.mod(d)))
	q, r := x.sub(rest).over(d), rest
	var facts []check.FactID
	if rest.isConstant() {
		facts = []check.FactID{s.known(r).id, s.known(constant(d).sub(r).plus(-1)).id, 0}
	} else {
		quotient, remainder := s.division(rest, constant(d))
		q, r = q.add(quotient.sum), remainder.sum
		for _, f := range s.remainderFacts(remainder) {
			facts = append(facts, f.id)
		}
	}
	s.hint(check.Hint{Quotient: s.write(q), Facts: facts})
	if op == ir.Div {
		return q
	}
	return r
}

func (s *solver) shift(op ir.Op, x, count sum) sum {
	k, isConstant := count.small()
	if !isConstant || k < 0 || k > check.MaxLongShift {
		return s.named(s.intern(op, nil, x, count))
	}
	if k > check.MaxShift {
		s.hint(check.Hint{Cut: int(k)})
	}
	if op == ir.Shl {
		return x.scale(twoToThe(int(k)))
	}
	return s.divide(ir.Div, x, constant(twoToThe(int(k))))
}

func (s *solver) bitwise(op ir.Op, a, b sum) sum {
	if folded, ok := fold(op, a, b); ok {
		return folded
	}
	if _, isSmall := a.small(); isSmall {
		a, b = b, a
	}
	if mask, ok := b.small(); ok && op == ir.BitAnd && mask > 0 && mask&(mask+1) == 0 && mask < 1<<check.MaxShift {
		return s.lowBits(a, bits.Len64(uint64(mask)))
	}
	var and sum
	switch {
	case b.is(0):
	case b.is(-1) || b.equal(a):
		and = a
	default:
		return s.named(s.intern(op, nil, a, b))
	}
	switch op {
	case ir.BitOr:
		return a.add(b).sub(and)
	case ir.BitXor:
		return a.add(b).addTimes(whole(-2), and)
	}
	return and
}

// lowBits returns a & (2^k - 1) as a remainder. The checker cuts the operation at k. Above that the mask
// is 0, and below it the remainder lies under the mask.
func (s *solver) lowBits(a sum, k int) sum {
	s.hint(check.Hint{Cut: k})
	s.divideByConstant(ir.Div, a, twoToThe(k))
	remainder := s.divideByConstant(ir.Mod, a, twoToThe(k))
	if !remainder.isConstant() {
		inRange := s.proof.Hints[len(s.proof.Hints)-1].Facts[:2]
		s.hint(check.Hint{Facts: inRange})
	}
	return remainder
}

// test compares p with 0, by Ge or by Eq.
func (s *solver) test(op ir.Op, p sum) sum {
	if folded, ok := fold(op, p, nil); ok {
		return folded
	}
	return s.named(s.intern(op, nil, p))
}

func (s *solver) truth(e *ir.Expr) sum {
	if e.IsBoolean() {
		return s.operand(e)
	}
	return s.unchanged(one.sub(s.test(ir.Eq, s.operand(e))))
}

func (s *solver) choose(condition, yes, no *ir.Expr) sum {
	test := s.truth(condition)
	switch {
	case test.is(1):
		return s.value(yes)
	case test.is(0):
		return s.value(no)
	}
	a, b := s.operand(yes), s.operand(no)
	if a.equal(b) {
		return a
	}
	return s.named(s.intern(ir.Where, nil, test, a, b))
}
