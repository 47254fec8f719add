package check

import "github.com/tlc/tlc/ir"

// A Lemma applies an Identity to the operation that Atom stands for. Args are the identity's other operands.
type Lemma struct {
	Identity Identity `json:"law"`
	Atom     AtomID   `json:"atom"`
	Args     []Poly   `json:"args,omitempty"`
}

// An Identity is a statement about one operation that is true of all integers. So a proof may assume it.
type Identity string

// The identities. Each is about an operation t, with the operands a and b, and some take a further k.
const (
	// Congruence: t has the same value at other operands, if they are equal to its own.
	Congruence Identity = "congruence"
	// Meaning: |, ^, a shift or an elementwise operation on integers, in terms of simpler ones.
	Meaning Identity = "meaning"
	// Extent: the sign and the bounds of a & b.
	Extent Identity = "extent"
	// Fields: a bit operation acts on the bits from k up, and on those below k, apart.
	Fields Identity = "fields"
	// Mask: a & (2^k - 1) is a % 2^k, and a & -2^k is the rest of a.
	Mask Identity = "mask"
	// Modulus: Mask, for any k that is positive and has one bit set, in place of 2^k.
	Modulus Identity = "modulus"
	// Single: 1 << b has one bit set.
	Single Identity = "single"
	// Stages: a shift by b is a shift by k, and then by the rest.
	Stages Identity = "stages"
)

// Operation returns the operation of an atom with a head or two arguments, applied to operands.
func Operation(op ir.Op, head *ir.Expr, operands []*ir.Expr) *ir.Expr {
	if head != nil {
		return head.WithArgs(operands...)
	}
	return &ir.Expr{Op: op, Args: operands}
}

// state returns what a lemma says. Its polynomials become leaves whose values are already known.
func (c *checker) state(lemma Lemma) *ir.Expr {
	leaf := func(p poly) *ir.Expr {
		e := &ir.Expr{Op: ir.Operand}
		c.values[e] = p
		c.keep(p)
		return e
	}
	a := c.atom(lemma.Atom)
	require(a.head != nil || arity[a.op] == 2, "an identity does not apply")
	var operands, others []*ir.Expr
	for _, arg := range a.args {
		operands = append(operands, leaf(arg))
	}
	for _, arg := range lemma.Args {
		others = append(others, leaf(c.read(arg, len(c.atoms))))
	}
	statement := lemma.Identity.About(Operation(a.op, a.head, operands), others...)
	require(statement != nil, "an identity does not apply")
	return statement
}

// About returns what the identity says about t, or nil if it does not apply.
func (identity Identity) About(t *ir.Expr, others ...*ir.Expr) *ir.Expr {
	switch {
	case len(t.Args) == 0:
	case identity == Congruence && len(others) == len(t.Args):
		return congruence(t, others)
	case identity == Meaning && t.Op == ir.Apply:
		if value := wrappedArithmetic(t); value != nil {
			return ir.New(ir.Eq, t, value)
		}
	case identity == Meaning:
		return meaning(t)
	case identity == Extent && t.Op == ir.BitAnd:
		return extent(t)
	case identity == Fields && isBitwise(t.Op) && len(others) == 1:
		return fields(t, others[0])
	case identity == Mask && t.Op == ir.BitAnd && len(others) == 1:
		return implies(natural(others[0]), mask(t, twoToThe(others[0])))
	case identity == Modulus && t.Op == ir.BitAnd && len(others) == 1:
		return implies(ir.All(ir.New(ir.Gt, others[0], ir.Int(0)), hasOneBit(others[0])), mask(t, others[0]))
	case identity == Single && t.Op == ir.Shl:
		return implies(natural(t.Args[1]), hasOneBit(twoToThe(t.Args[1])))
	case identity == Stages && (t.Op == ir.Shl || t.Op == ir.Shr) && len(others) == 1:
		return stages(t, others[0])
	}
	return nil
}

func isBitwise(op ir.Op) bool { return op == ir.BitAnd || op == ir.BitOr || op == ir.BitXor }

func implies(condition, consequence *ir.Expr) *ir.Expr {
	return ir.New(ir.Or, ir.New(ir.Not, condition), consequence)
}

func natural(e *ir.Expr) *ir.Expr  { return ir.New(ir.Ge, e, ir.Int(0)) }
func negative(e *ir.Expr) *ir.Expr { return ir.New(ir.Not, natural(e)) }
func twoToThe(k *ir.Expr) *ir.Expr { return ir.New(ir.Shl, ir.Int(1), k) }

func congruence(t *ir.Expr, others []*ir.Expr) *ir.Expr {
	same := make([]*ir.Expr, len(others))
	for i, other := range others {
		same[i] = ir.New(ir.Eq, t.Args[i], other)
	}
	return implies(ir.All(same...), ir.New(ir.Eq, t, t.WithArgs(others...)))
}

// meaning: a + b counts each bit that both have twice, a | b once, and a ^ b not at all.
func meaning(t *ir.Expr) *ir.Expr {
	a, b := t.Args[0], t.Args[len(t.Args)-1]
	both := ir.New(ir.BitAnd, a, b)
	either := ir.New(ir.Sub, ir.New(ir.Add, a, b), both)
	power := twoToThe(b)
	switch t.Op {
	case ir.BitOr:
		return ir.New(ir.Eq, t, either)
	case ir.BitXor:
		return ir.New(ir.Eq, t, ir.New(ir.Sub, either, both))
	case ir.Shl:
		return implies(natural(b), ir.All(ir.New(ir.Eq, t, ir.New(ir.Mul, a, power)), ir.New(ir.Gt, power, b)))
	case ir.Shr:
		return implies(natural(b), ir.New(ir.Eq, t, ir.New(ir.Div, a, power)))
	}
	return nil
}

// extent: a & b clears bits of a. That lowers a, unless the sign is among them. And if either is
// negative then so is a | b, which is a + b - t.
func extent(t *ir.Expr) *ir.Expr {
	a, b := t.Args[0], t.Args[1]
	atMost := func(bound *ir.Expr) *ir.Expr { return ir.New(ir.Le, t, bound) }
	exceedsSum := ir.New(ir.Gt, t, ir.New(ir.Add, a, b))
	return ir.All(
		ir.New(ir.Eq, t, ir.New(ir.BitAnd, b, a)),
		implies(natural(a), ir.All(natural(t), atMost(a))),
		implies(natural(b), ir.All(natural(t), atMost(b))),
		implies(negative(a), ir.All(exceedsSum, atMost(b))),
		implies(negative(b), ir.All(exceedsSum, atMost(a))),
	)
}

func fields(t, k *ir.Expr) *ir.Expr {
	a, b := t.Args[0], t.Args[1]
	unit := twoToThe(k)
	high := ir.New(t.Op, ir.New(ir.Div, a, unit), ir.New(ir.Div, b, unit))
	low := ir.New(t.Op, ir.New(ir.Mod, a, unit), ir.New(ir.Mod, b, unit))
	return implies(natural(k), ir.New(ir.Eq, t, ir.New(ir.Add, ir.New(ir.Mul, unit, high), low)))
}

// mask holds if unit is a power of two.
func mask(t, unit *ir.Expr) *ir.Expr {
	a, b := t.Args[0], t.Args[1]
	low := ir.New(ir.Mod, a, unit)
	keepsLow := implies(ir.New(ir.Eq, b, ir.New(ir.Sub, unit, ir.Int(1))), ir.New(ir.Eq, t, low))
	keepsHigh := implies(ir.New(ir.Eq, b, ir.New(ir.Neg, unit)), ir.New(ir.Eq, t, ir.New(ir.Sub, a, low)))
	return ir.All(keepsLow, keepsHigh)
}

// hasOneBit: subtracting 1 from a positive n clears its lowest bit, and leaves those above it.
func hasOneBit(n *ir.Expr) *ir.Expr {
	return ir.New(ir.Not, ir.New(ir.BitAnd, n, ir.New(ir.Sub, n, ir.Int(1))))
}

func stages(t, k *ir.Expr) *ir.Expr {
	a, b := t.Args[0], t.Args[1]
	rest := ir.New(ir.Sub, b, k)
	staged := ir.New(ir.Shr, ir.New(ir.Shr, a, k), rest)
	if t.Op == ir.Shl {
		staged = ir.New(ir.Mul, a, ir.New(ir.Mul, twoToThe(k), twoToThe(rest)))
	}
	return implies(ir.All(natural(k), natural(rest)), ir.New(ir.Eq, t, staged))
}
