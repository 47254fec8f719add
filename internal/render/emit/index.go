package emit

import (
	"fmt"

	"github.com/tlc/tlc/internal/diagnose"
	"github.com/tlc/tlc/ir"
)

// A translator turns the expressions over one box into terms.
type translator struct {
	*generator
	*analysis
	index  []*term
	checks func(*facts) bool // whether an operation is to be checked for overflow
	done   map[translation]*term
}

type translation struct {
	e   *ir.Expr
	typ any // an elementType, or the name of another type
}

func (g *generator) translator(a *analysis, index []*term, checks func(*facts) bool) *translator {
	return &translator{g, a, index, checks, map[translation]*term{}}
}

func unchecked(*facts) bool { return false }

func (t *translator) once(e *ir.Expr, typ any, translate func() *term) *term {
	key := translation{e, typ}
	if t.done[key] == nil {
		t.done[key] = translate()
	}
	return t.done[key]
}

func (g *generator) number(n int64) *term { return g.constant(g.integer, g.integerText(ir.I64, n), n) }

// condition returns e != 0.
func (t *translator) condition(e *ir.Expr) *term {
	return t.once(e, t.boolean, func() *term {
		switch f := t.of(e); {
		case f.exact && (f.low > 0 || f.high < 0), f.isConstant():
			return t.truth(f.low != 0)
		case e.Op == ir.Not:
			return t.not(t.condition(e.Args[0]))
		case e.Op == ir.And || e.Op == ir.Or:
			return t.logical(e.Op, t.condition(e.Args[0]), t.condition(e.Args[1]))
		case e.Op == ir.Where:
			return t.choose(t.condition(e.Args[0]), func(k int) *term { return t.condition(e.Args[k]) })
		case e.Op.IsComparison():
			return t.compare(e.Op, t.value(e.Args[0]), t.value(e.Args[1]))
		}
		return t.compare(ir.Ne, t.value(e), t.number(0))
	})
}

func (g *generator) compare(op ir.Op, a, b *term) *term {
	if a == b || a.constant && b.constant {
		holds, _ := ir.Fold(op, a.value, b.value)
		return g.truth(holds != 0)
	}
	return g.intern(infix(g.boolean, op, a, b))
}

// value returns e as an integer.
func (t *translator) value(e *ir.Expr) *term {
	return t.once(e, t.integer, func() *term {
		switch f := t.of(e); {
		case f.isConstant():
			return t.number(f.low)
		case e.Op == ir.Name:
			return t.word(t.integer, t.sizeNames[e.Name])
		case e.Op == ir.Index:
			return t.index[e.Int]
		case e.IsBoolean():
			return t.zeroOrOne(t.condition(e))
		case e.Op == ir.Where:
			return t.choose(t.condition(e.Args[0]), func(k int) *term { return t.value(e.Args[k]) })
		case isStrict(e.Op):
			return t.arithmetic(e)
		}
		own := t.ownType(e)
		if own.scalar == ir.Opaque || own.scalar == ir.C128 {
			failUntyped(e)
		}
		return t.toInteger(own.scalar, t.element(e, own))
	})
}

func failUntyped(e *ir.Expr) {
	diagnose.Fail(e.Pos, "generated code must know the type of the elements that it computes or pads with; "+
		"declare it, as in input x: f32[n, m], or give it, as in --shape 'f32[2,3]'")
}

func (g *generator) zeroOrOne(condition *term) *term {
	switch {
	case condition.constant:
		return g.number(condition.value)
	case g.isGo():
		return g.call(g.integer, g.helper("bit", ir.Opaque), condition)
	}
	return g.convert(g.integer, condition)
}

// arithmetic uses the language's own operator where that evidently means the same.
func (t *translator) arithmetic(e *ir.Expr) *term {
	op, left, right := e.Op, e.Args[0], e.Args[len(e.Args)-1]
	x, y := t.of(left), t.of(right)
	if (op == ir.Min || op == ir.Max) && x.exact && y.exact && (x.high <= y.low || y.high <= x.low) {
		if (x.high <= y.low) == (op == ir.Min) {
			return t.value(left)
		}
		return t.value(right)
	}
	a, b := t.value(left), t.value(right)
	least, limited := leastOperand(op)
	if limited && b.constant && b.value < least {
		return t.number(0) // Nothing chooses this branch, but a compiler would refuse it.
	}
	if n, ok := ir.Fold(op, a.value, b.value); ok && a.constant && b.constant {
		return t.number(n)
	}
	helper := func(kind string, args ...*term) term { return call(t.integer, t.helper(kind, ir.Opaque), args...) }
	var result term
	switch {
	case t.checks(t.of(e)):
		if op == ir.Neg || op == ir.Abs {
			op, a = ir.Sub, t.number(0)
		}
		result = helper("checked"+camelCase(opName(op)), a, b, t.word("", "&overflow"))
		if result.checked, result.unsettled = true, true; e.Op == ir.Abs {
			return t.extreme(ir.Max, b, t.intern(result))
		}
	case a.constant && b.constant:
		return t.number(0) // It overflows, so the check has failed if it is chosen.
	case op == ir.Min || op == ir.Max:
		return t.extreme(op, a, b)
	case op == ir.Neg:
		return t.prefix("-", a)
	case op == ir.Abs:
		return t.extreme(ir.Max, a, t.prefix("-", a))
	case (op == ir.Div || op == ir.Mod) && x.low < 0:
		result = helper("floor"+camelCase(opName(op)), a, b)
	case (op == ir.Shl || op == ir.Shr) && (a.constant || x.low < 0 || y.high > 62):
		result = helper(map[ir.Op]string{ir.Shl: "shiftLeft", ir.Shr: "shiftRight"}[op], a, b)
	default:
		result = infix(t.integer, op, a, b)
	}
	if result.divides = op == ir.Div || op == ir.Mod; mayBeInvalid(op, y) {
		result.guard = fmt.Sprintf("%%[2]s >= %d", least)
	}
	return t.intern(result)
}

func (g *generator) extreme(op ir.Op, a, b *term) *term {
	if g.isGo() {
		return g.call(g.integer, op.String(), a, b)
	}
	return g.call(g.integer, g.define("extreme", op.String(), ordering(op), ir.Opaque), a, b)
}

// ordering returns the comparison under which Min or Max picks its first operand.
func ordering(op ir.Op) string { return map[ir.Op]string{ir.Min: "<", ir.Max: ">"}[op] }
