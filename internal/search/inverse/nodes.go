package inverse

import (
	"cmp"
	"slices"

	"github.com/tlc/tlc/internal/trusted/check"
	"github.com/tlc/tlc/ir"
)

// A nodeTable makes one node for all expressions that are written alike, so that == compares them.
type nodeTable struct {
	nodes  map[nodeKey]*ir.Expr
	varies map[*ir.Expr]bool // with an index or with data
	tables []*ir.Buffer
	// adopt interns any expression, and spells out the comparison in each choice.
	adopt func(*ir.Expr) *ir.Expr
}

type nodeKey struct {
	op, function ir.Op
	from, to     ir.Scalar
	n            int64
	name         string
	buffer       *ir.Buffer
	args         [3]*ir.Expr
}

func newNodeTable() *nodeTable {
	t := &nodeTable{nodes: map[nodeKey]*ir.Expr{}, varies: map[*ir.Expr]bool{}}
	t.adopt = ir.Rewriter(t.spelledOut)
	return t
}

// intern takes a node whose arguments are interned.
func (t *nodeTable) intern(e *ir.Expr) *ir.Expr {
	key := nodeKey{op: e.Op, function: e.Func, from: e.From, to: e.To, n: e.Int, name: e.Name, buffer: e.Buffer}
	copy(key.args[:], e.Args)
	if t.nodes[key] == nil {
		t.nodes[key] = e
		t.varies[e] = e.Op == ir.Index || e.Op == ir.Read && !e.Buffer.IsLiteral() || t.anyVaries(e.Args)
	}
	return t.nodes[key]
}

func (t *nodeTable) anyVaries(exprs []*ir.Expr) bool {
	return slices.ContainsFunc(exprs, func(e *ir.Expr) bool { return t.varies[e] })
}

func (t *nodeTable) number(n int64) *ir.Expr { return t.intern(ir.Int(n)) }

func (t *nodeTable) variable(k int) *ir.Expr { return t.intern(&ir.Expr{Op: ir.Index, Int: int64(k)}) }

// apply is ir.New, but drops operands even if they could be invalid.
func (t *nodeTable) apply(op ir.Op, args ...*ir.Expr) *ir.Expr {
	a := args[0]
	b := args[len(args)-1]
	switch {
	case (op == ir.Mul || op == ir.BitAnd) && (a.Is(0) || b.Is(0)), (op == ir.Div || op == ir.Mod) && a.Is(0),
		op == ir.Mod && b.Is(1), op == ir.Sub && a == b:
		return t.number(0)
	case op == ir.Neg && a.Op == ir.Neg:
		return a.Args[0]
	case op == ir.Neg && a.Op == ir.Sub:
		return t.sub(a.Args[1], a.Args[0])
	case op == ir.Sub && b.Op == ir.Neg:
		return t.add(a, b.Args[0])
	case op == ir.Div && a == b:
		return t.number(1)
	case (op == ir.BitXor || op == ir.BitOr) && a.Is(0):
		return b
	case (op == ir.BitXor || op == ir.BitOr || op == ir.Shl || op == ir.Shr) && b.Is(0):
		return a
	case op == ir.Sub && b.Op == ir.Const && b.Int < 0 && -b.Int > 0:
		return t.apply(ir.Add, a, t.number(-b.Int))
	}
	return t.intern(ir.New(op, args...))
}

func (t *nodeTable) add(a, b *ir.Expr) *ir.Expr  { return t.apply(ir.Add, a, b) }
func (t *nodeTable) sub(a, b *ir.Expr) *ir.Expr  { return t.apply(ir.Sub, a, b) }
func (t *nodeTable) mul(a, b *ir.Expr) *ir.Expr  { return t.apply(ir.Mul, a, b) }
func (t *nodeTable) div(a, b *ir.Expr) *ir.Expr  { return t.apply(ir.Div, a, b) }
func (t *nodeTable) mod(a, b *ir.Expr) *ir.Expr  { return t.apply(ir.Mod, a, b) }
func (t *nodeTable) negated(a *ir.Expr) *ir.Expr { return t.apply(ir.Neg, a) }

func (t *nodeTable) withArgs(e *ir.Expr, args []*ir.Expr) *ir.Expr {
	if e.Op.IsArithmetic() {
		return t.apply(e.Op, args...)
	}
	if values, fixed := ir.Fixed(args); fixed {
		if element, ok := check.FoldElement(e, values); ok {
			return t.number(element)
		}
	}
	return t.intern(e.WithArgs(args...))
}

// substitution returns a function that replaces subterms, of which none is under another.
func (t *nodeTable) substitution(values map[*ir.Expr]*ir.Expr) func(*ir.Expr) *ir.Expr {
	return ir.Rewriter(func(e *ir.Expr) *ir.Expr {
		e = t.withArgs(e, e.Args)
		return cmp.Or(values[e], e)
	})
}

// spelledOut is adopt for a node whose arguments are adopted.
func (t *nodeTable) spelledOut(e *ir.Expr) *ir.Expr {
	if !t.anyVaries(e.Args) {
		return t.withArgs(e, e.Args)
	}
	a := e.Args[0]
	b := e.Args[len(e.Args)-1]
	switch {
	case e.Op == ir.Min:
		return t.apply(ir.Where, t.apply(ir.Le, a, b), a, b)
	case e.Op == ir.Max:
		return t.apply(ir.Where, t.apply(ir.Ge, a, b), a, b)
	case e.Op == ir.Abs:
		return t.apply(ir.Where, t.apply(ir.Ge, a, t.number(0)), a, t.negated(a))
	case (e.Op.IsLazy() || e.Op == ir.Not) && !a.IsBoolean():
		return t.apply(e.Op, slices.Concat([]*ir.Expr{t.apply(ir.Ne, a, t.number(0))}, e.Args[1:])...)
	}
	return t.withArgs(e, e.Args)
}

// abbreviated turns a where back into the min or the max that was spelled out.
func abbreviated(e *ir.Expr) *ir.Expr {
	if e.Op == ir.Where && slices.Equal(e.Args[0].Args, e.Args[1:]) {
		if op, ok := map[ir.Op]ir.Op{ir.Le: ir.Min, ir.Ge: ir.Max}[e.Args[0].Op]; ok {
			return ir.New(op, e.Args[1:]...)
		}
	}
	return e
}

// arithmetic writes a shift by a constant, or a mask, with products, quotients and remainders.
func (t *nodeTable) arithmetic(e *ir.Expr) *ir.Expr {
	if len(e.Args) != 2 {
		return e
	}
	x := e.Args[0]
	c := e.Args[1]
	if e.Op == ir.BitAnd && x.Op == ir.Const {
		x, c = c, x
	}
	isCount := c.Op == ir.Const && 0 <= c.Int && c.Int <= check.MaxShift
	isMask := c.Op == ir.Const && -1<<check.MaxShift <= c.Int && c.Int < 1<<check.MaxShift
	switch {
	case e.Op == ir.Shl && isCount:
		return t.mul(t.number(1<<c.Int), x)
	case e.Op == ir.Shr && isCount:
		return t.div(x, t.number(1<<c.Int))
	case e.Op == ir.BitAnd && isMask:
		return t.masked(x, c.Int)
	}
	return e
}

// masked writes x & mask as a sum of digits of x, one for each run of ones. Adding a run's lowest bit to
// the mask clears the run, and sets the bit above it.
func (t *nodeTable) masked(x *ir.Expr, mask int64) *ir.Expr {
	sum := t.number(0)
	for mask != 0 {
		unit := mask & -mask
		carried := mask + unit
		digit := t.div(x, t.number(unit))
		if carried != 0 {
			digit = t.mod(digit, t.number(carried&-carried/unit))
		}
		sum = t.add(sum, t.mul(t.number(unit), digit))
		mask &= carried
	}
	return sum
}

// table returns a literal with the given elements.
func (t *nodeTable) table(values []int64) *ir.Buffer {
	i := slices.IndexFunc(t.tables, func(b *ir.Buffer) bool { return slices.Equal(b.Values, values) })
	if i >= 0 {
		return t.tables[i]
	}
	table := &ir.Buffer{Name: "inverse", Input: -1, Type: ir.I64.Type(), Len: ir.Int(int64(len(values))), Values: values}
	t.tables = append(t.tables, table)
	return table
}
