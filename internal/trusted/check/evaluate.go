package check

import (
	"slices"

	"github.com/tlc/tlc/ir"
)

// An atom is a proof's Atom once the checker has read it.
type atom struct {
	op   ir.Op
	args []poly
	head *ir.Expr
}

// arity lists the operators that an atom may have; -1 is any number of arguments.
var arity = map[ir.Op]int{
	ir.Name: 0, ir.Index: 0, ir.Number: 0, ir.Read: 1, ir.Apply: -1, ir.Ge: 1, ir.Eq: 1, ir.Where: 3,
	ir.Div: 2, ir.Mod: 2, ir.BitAnd: 2, ir.BitOr: 2, ir.BitXor: 2, ir.Shl: 2, ir.Shr: 2,
}

func atomPoly(id AtomID) poly { return poly{{one[0].coef, []AtomID{id}}} }

func (c *checker) atom(id AtomID) *atom {
	if at(c.atoms, id) == nil {
		written := c.proof.Atoms[id]
		n, ok := arity[written.Op]
		require(ok && (n < 0 || n == len(written.Args)), "an atom is malformed")
		c.atoms[id] = &atom{op: written.Op}
		for _, arg := range written.Args {
			c.atoms[id].args = append(c.atoms[id].args, c.read(arg, int(id)))
		}
	}
	return c.atoms[id]
}

// named returns the hint's atom, which must stand for op(args...). head is nil if op says it all.
func (c *checker) named(h *Hint, op ir.Op, head *ir.Expr, args ...poly) poly {
	a := c.atom(h.Atom)
	for i, difference := range h.Differences {
		args[i] = c.sub(at(args, i), c.zero(difference))
	}
	if a.head == nil {
		a.head = head
	}
	require(a.op == op && slices.EqualFunc(a.args, args, poly.equal) && (head == nil || SameHead(head, a.head)), "an atom stands for something else")
	return atomPoly(h.Atom)
}

func (c *checker) nextHint() *Hint {
	require(c.hints < len(c.proof.Hints), "the hints run out")
	c.hints++
	return &c.proof.Hints[c.hints-1]
}

// rewritten returns p in the form that the proof wants it in.
func (c *checker) rewritten(p poly) poly {
	c.rewrites++
	return c.sub(p, c.zero(at(c.proof.Rewrites, c.rewrites-1)))
}

func (c *checker) operand(e *ir.Expr) poly { return c.rewritten(c.value(e)) }

// value returns a polynomial equal to e wherever the assumptions hold.
func (c *checker) value(e *ir.Expr) poly {
	e = c.let.Resolve(e)
	if e.Op == ir.Const {
		return c.constant(e.Int)
	}
	p, ok := c.values[e]
	if !ok {
		p = c.evaluate(e)
		c.values[e] = p
		c.keep(p)
	}
	return p
}

func (c *checker) evaluate(e *ir.Expr) poly {
	switch e.Op {
	case ir.Add:
		return c.add(c.value(e.Args[0]), c.value(e.Args[1]))
	case ir.Sub:
		return c.sub(c.value(e.Args[0]), c.value(e.Args[1]))
	case ir.Mul:
		return c.mul(c.value(e.Args[0]), c.value(e.Args[1]))
	case ir.Neg:
		return c.sub(nil, c.value(e.Args[0]))
	case ir.Div:
		return c.divide(ir.Div, c.operand(e.Args[0]), c.operand(e.Args[1]))
	case ir.Mod:
		return c.divide(ir.Mod, c.operand(e.Args[0]), c.operand(e.Args[1]))
	case ir.Shl, ir.Shr:
		return c.shift(e.Op, c.operand(e.Args[0]), c.operand(e.Args[1]))
	case ir.BitAnd, ir.BitOr, ir.BitXor:
		return c.bitwise(e.Op, c.operand(e.Args[0]), c.operand(e.Args[1]))
	case ir.Lt, ir.Le, ir.Gt, ir.Ge:
		return c.nonNegative(c.rewritten(c.margin(e)))
	case ir.Eq:
		return c.isZero(c.rewritten(c.margin(e)))
	case ir.Ne:
		return c.sub(one, c.isZero(c.rewritten(c.margin(e))))
	case ir.Not:
		return c.sub(one, c.truth(e.Args[0]))
	case ir.Where, ir.And, ir.Or, ir.Min, ir.Max, ir.Abs:
		return c.choose(Branches(e))
	}
	return c.element(e)
}

// element evaluates a variable, a read or an elementwise operation.
func (c *checker) element(e *ir.Expr) poly {
	args := make([]poly, len(e.Args))
	constants := make([]int64, 0, len(e.Args))
	for i, arg := range e.Args {
		args[i] = c.operand(arg)
		if n, ok := args[i].small(); ok {
			constants = append(constants, n)
		}
	}
	if n, ok := FoldElement(e, constants); ok {
		return c.constant(n)
	}
	return c.named(c.nextHint(), e.Op, e, args...)
}

// margin returns what a comparison compares with 0: it is 0 or more just when an order holds.
func (c *checker) margin(e *ir.Expr) poly {
	left, right := c.value(e.Args[0]), c.value(e.Args[1])
	if e.Op == ir.Lt || e.Op == ir.Le {
		left, right = right, left
	}
	if e.Op == ir.Lt || e.Op == ir.Gt {
		right = c.add(right, one)
	}
	return c.sub(left, right)
}

// divide holds the one rule of division: if x = d*q + r and 0 <= r < d, then x // d = q and x % d = r.
func (c *checker) divide(op ir.Op, x, d poly) poly {
	if n, ok := fold(op, x, d); ok {
		return c.constant(n)
	}
	h := c.nextHint()
	if len(h.Facts) == 0 {
		return c.named(h, op, nil, x, d)
	}
	q, r := c.read(h.Quotient, len(c.atoms)), c.known(h.Facts[0])
	c.requireWithin(r, c.sub(d, one), r, c.known(at(h.Facts, 1)))
	require(x.equal(c.add(c.add(c.mul(d, q), r), c.zero(at(h.Facts, 2)))), "a quotient and remainder do not make up the dividend")
	if op == ir.Div {
		return q
	}
	return r
}

func fold(op ir.Op, a, b poly) (int64, bool) {
	x, xIsSmall := a.small()
	y, yIsSmall := b.small()
	n, ok := ir.Fold(op, x, y)
	return n, ok && xIsSmall && yIsSmall
}

func (c *checker) shift(op ir.Op, x, count poly) poly {
	k, isConstant := count.small()
	if !isConstant || k < 0 || k > MaxShift {
		h := c.nextHint()
		if h.Cut == 0 {
			return c.named(h, op, nil, x, count)
		}
		require(isConstant && k == int64(h.Cut) && 0 < k && k <= MaxLongShift, "a shift is out of range")
	}
	if op == ir.Shl {
		return c.mul(x, c.power(k))
	}
	return c.divide(ir.Div, x, c.power(k))
}

// bitwise evaluates a & b, a | b or a ^ b.
func (c *checker) bitwise(op ir.Op, a, b poly) poly {
	if n, ok := fold(op, a, b); ok {
		return c.constant(n)
	}
	if _, ok := a.small(); ok {
		a, b = b, a
	}

	// Given a & b: a | b = a + b - (a & b), and a ^ b = a + b - 2*(a & b).
	fromAnd := func(and poly) poly {
		switch op {
		case ir.BitOr:
			return c.sub(c.add(a, b), and)
		case ir.BitXor:
			return c.sub(c.add(a, b), c.add(and, and))
		}
		return and
	}
	if len(b) == 0 {
		return fromAnd(nil)
	}
	if b.equal(minusOne) || b.equal(a) {
		return fromAnd(a)
	}

	h := c.nextHint()
	switch {
	case len(h.Facts) == 2: // a lies under the mask b
		require(isMask(b), "an operand is not a mask")
		c.requireWithin(a, b, c.known(h.Facts[0]), c.known(h.Facts[1]))
		return fromAnd(a)
	case len(h.Facts) == 4: // single bits, for which the operations are a half adder's
		c.requireWithin(a, one, c.known(h.Facts[0]), c.known(h.Facts[1]))
		c.requireWithin(b, one, c.known(h.Facts[2]), c.known(h.Facts[3]))
		if op == ir.BitXor {
			return c.divide(ir.Mod, c.add(a, b), c.constant(2))
		}
		return fromAnd(c.divide(ir.Div, c.add(a, b), c.constant(2)))
	case h.Cut != 0: // the bits above the cut and those below it do not interact
		require(0 < h.Cut && h.Cut <= MaxShift && c.depth < maxDepth, "a cut is out of range")
		unit := c.constant(1 << h.Cut)
		c.depth++
		high := c.bitwise(op, c.divide(ir.Div, a, unit), c.divide(ir.Div, b, unit))
		low := c.bitwise(op, c.divide(ir.Mod, a, unit), c.divide(ir.Mod, b, unit))
		c.depth--
		return c.add(c.mul(unit, high), low)
	}
	return c.named(h, op, nil, a, b)
}

// nonNegative returns 1 where p >= 0, and 0 elsewhere.
func (c *checker) nonNegative(p poly) poly {
	if n, ok := fold(ir.Ge, p, nil); ok {
		return c.constant(n)
	}
	h := c.nextHint()
	switch {
	case len(h.Facts) == 0:
		return c.named(h, ir.Ge, nil, p)
	case c.known(h.Facts[0]).equal(p):
		return one
	}
	require(c.known(h.Facts[0]).equal(c.sub(minusOne, p)), "a comparison is not decided")
	return nil
}

// isZero returns 1 where p = 0, and 0 elsewhere.
func (c *checker) isZero(p poly) poly {
	if n, ok := fold(ir.Eq, p, nil); ok {
		return c.constant(n)
	}
	h := c.nextHint()
	switch len(h.Facts) {
	case 0:
		return c.named(h, ir.Eq, nil, p)
	case 1: // p >= 1 or p <= -1
		positive := c.add(c.known(h.Facts[0]), one)
		require(positive.equal(p) || positive.equal(c.sub(nil, p)), "a value is not shown to differ from 0")
		return nil
	}
	c.requireWithin(p, one, c.known(h.Facts[0]), c.known(h.Facts[1]))
	return c.sub(one, p)
}

// truth returns 0 where e = 0, and 1 elsewhere.
func (c *checker) truth(e *ir.Expr) poly {
	if e.IsBoolean() {
		return c.operand(e)
	}
	return c.rewritten(c.sub(one, c.isZero(c.operand(e))))
}

// choose evaluates a where, and only the branch that it takes if the condition is decided.
func (c *checker) choose(condition, yes, no *ir.Expr) poly {
	test := c.truth(condition)
	switch {
	case test.equal(one):
		return c.value(yes)
	case len(test) == 0:
		return c.value(no)
	}
	a, b := c.operand(yes), c.operand(no)
	if a.equal(b) {
		return a
	}
	return c.named(c.nextHint(), ir.Where, nil, test, a, b)
}
