package check

import "github.com/tlc/tlc/ir"

// The functions in this file say how expressions are read and how goals follow from one another.
// They are exported because whoever writes a proof must walk the same expressions.

// Branches returns the where that a Where, And, Or, Min, Max or Abs abbreviates.
func Branches(e *ir.Expr) (condition, yes, no *ir.Expr) {
	a, b := e.Args[0], e.Args[len(e.Args)-1]
	if (e.Op == ir.And || e.Op == ir.Or) && !b.IsBoolean() {
		b = ir.New(ir.Ne, b, ir.Int(0))
	}
	switch e.Op {
	case ir.And:
		return a, b, ir.Int(0)
	case ir.Or:
		return a, ir.Int(1), b
	case ir.Min:
		return ir.New(ir.Le, a, b), a, b
	case ir.Max:
		return ir.New(ir.Ge, a, b), a, b
	case ir.Abs:
		return ir.New(ir.Ge, a, ir.Int(0)), a, ir.New(ir.Neg, a)
	}
	return a, e.Args[1], b
}

// SameHead reports whether two nodes with one operator differ in nothing but their arguments.
func SameHead(a, b *ir.Expr) bool {
	return a.Int == b.Int && a.Name == b.Name && a.Buffer == b.Buffer && a.Func == b.Func && a.From == b.From && a.To == b.To
}

// FoldElement computes a Read of a literal, or an Apply, if args has all its arguments.
func FoldElement(e *ir.Expr, args []int64) (int64, bool) {
	computable := func(s ir.Scalar) bool { return s != ir.Opaque && !s.IsComplex() }
	switch {
	case len(args) < len(e.Args):
	case e.Op == ir.Read && 0 <= args[0] && args[0] < int64(len(e.Buffer.Values)):
		return e.Buffer.Values[args[0]], true
	case e.Op == ir.Apply && computable(e.From) && computable(e.To):
		return ir.ApplyScalar(e.Func, e.From, e.To, args...), true
	}
	return 0, false
}

// Express returns p as an expression. lookup gives the definition of each atom in it.
func Express(p Poly, lookup func(AtomID) Atom) *ir.Expr {
	return expresser{lookup: lookup, done: map[AtomID]*ir.Expr{}}.sum(p)
}

// An expresser gives each atom one expression.
type expresser struct {
	lookup func(AtomID) Atom
	done   map[AtomID]*ir.Expr
}

func (x expresser) sum(p Poly) *ir.Expr {
	total := ir.Int(0)
	for _, t := range p {
		product := ir.Int(t.Coef)
		for _, id := range t.Atoms {
			product = ir.New(ir.Mul, product, x.atom(id))
		}
		total = ir.New(ir.Add, total, product)
	}
	return total
}

func (x expresser) atom(id AtomID) *ir.Expr {
	if x.done[id] != nil {
		return x.done[id]
	}
	a := x.lookup(id)
	var args []*ir.Expr
	for _, arg := range a.Args {
		args = append(args, x.sum(arg))
	}
	switch {
	case a.Head != nil:
		x.done[id] = a.Head.WithArgs(args...)
	case a.Op == ir.Ge || a.Op == ir.Eq:
		x.done[id] = ir.New(a.Op, args[0], ir.Int(0))
	default:
		x.done[id] = ir.New(a.Op, args...)
	}
	return x.done[id]
}

// Case returns g, which has no Let, with the sign of e among its givens, at position at.
func (g Goal) Case(e *ir.Expr, negative bool, at int) Goal {
	op := ir.Ge
	if negative {
		op = ir.Lt
	}
	given := append(append(g.Given[:at:at], ir.New(op, e, ir.Int(0))), g.Given[at:]...)
	return Goal{Given: given, Claim: g.Claim}
}

// Where returns g, which has no Let, with n for a variable, which is a Name or an Index.
func (g Goal) Where(variable *ir.Expr, n int64) Goal {
	substitute := ir.Rewriter(func(e *ir.Expr) *ir.Expr {
		if e.Op == variable.Op && SameHead(e, variable) {
			return ir.Int(n)
		}
		if args, fixed := ir.Fixed(e.Args); fixed {
			if element, ok := FoldElement(e, args); ok {
				return ir.Int(element)
			}
		}
		return e
	})
	result := Goal{Claim: substitute(g.Claim)}
	for _, given := range g.Given {
		if there := substitute(given); !there.Is(1) {
			result.Given = append(result.Given, there)
		}
	}
	return result
}

// IsEvident reports whether g needs no proof, because its claim is a constant that holds.
func (g Goal) IsEvident() bool { return g.Claim.Op == ir.Const && g.Claim.Int != 0 }
