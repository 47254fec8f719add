package emit

import "github.com/tlc/tlc/ir"

// This file follows ir.ApplyScalar and ir.CastWide, which define the operations. Constants are folded
// with them, since Go would compute with constants exactly, and refuse a result that wraps.

func (t *translator) apply(e *ir.Expr) *term {
	op, s := e.Func, e.From
	if op.IsComparison() {
		return t.fromCondition(s, t.compareElements(e))
	}
	args := make([]*term, len(e.Args))
	for i, arg := range e.Args {
		args[i] = t.scalar(arg, s)
	}
	a, b, typ := args[0], args[len(args)-1], t.scalarType(s)
	wraps := op == ir.Add || op == ir.Sub || op == ir.Mul || ir.BitAnd <= op && op <= ir.BitXor
	switch {
	case op == ir.Cast:
		return t.cast(s, e.To, a)
	case a.constant && b.constant:
		return t.literal(s, ir.ApplyScalar(op, s, s, a.value, b.value))
	case op == ir.Min || op == ir.Max:
		return t.call(typ, t.define("extreme", op.String(), ordering(op), s), a, b)
	case s.IsInteger() && wraps && t.isGo():
		return t.intern(infix(typ, op, a, b))
	case s.IsInteger() && wraps:
		return t.call(typ, t.operator("wrapping", op, s), a, b)
	case s.IsInteger() || op == ir.Neg || op == ir.Abs:
		return t.call(typ, t.helper(opName(op), s), args...)
	case isHalf(s):
		for i, arg := range args {
			args[i] = t.cast(s, ir.F64, arg)
		}
		return t.cast(ir.F64, s, t.rounded(op, ir.F64, args))
	}
	return t.rounded(op, s, args)
}

func (g *generator) rounded(op ir.Op, s ir.Scalar, args []*term) *term {
	if op == ir.Sqrt {
		return g.call(g.scalarType(s), g.helper("sqrt", s), args...)
	}
	return g.call(g.scalarType(s), g.operator("rounded", op, s), args...)
}

func (t *translator) compareElements(e *ir.Expr) *term {
	op, s := e.Func, e.From
	a, b := t.scalar(e.Args[0], s), t.scalar(e.Args[1], s)
	switch {
	case a.constant && b.constant:
		return t.truth(ir.ApplyScalar(op, s, s, a.value, b.value) != 0)
	case isHalf(s):
		a, b = t.cast(s, ir.F64, a), t.cast(s, ir.F64, b)
	case s.IsInteger() && !t.isGo(): // In a function, a comparison that a type settles draws no warning.
		return t.call(t.boolean, t.operator("compare", op, s), a, b)
	}
	return t.intern(infix(t.boolean, op, a, b))
}

// fromCondition returns 0 or 1 as an element.
func (g *generator) fromCondition(s ir.Scalar, condition *term) *term {
	switch {
	case condition.constant:
		return g.literal(s, ir.ApplyScalar(ir.Cast, ir.Bool, s, condition.value))
	case s == ir.Bool && g.isGo():
		return condition
	case isHalf(s):
		return g.cast(ir.F64, s, g.fromCondition(ir.F64, condition))
	case g.isGo():
		condition = g.zeroOrOne(condition)
	}
	return g.convert(g.scalarType(s), condition)
}

func (g *generator) nonzero(s ir.Scalar, a *term) *term {
	switch {
	case s.IsComplex():
		real, imaginary := g.parts(s, a)
		return g.logical(ir.Or, g.nonzero(part(s), real), g.nonzero(part(s), imaginary))
	case a.constant:
		return g.truth(ir.ApplyScalar(ir.Cast, s, ir.Bool, a.value) != 0)
	case s == ir.Bool && g.isGo():
		return a
	case isHalf(s):
		s, a = ir.F64, g.cast(s, ir.F64, a)
	}
	return g.intern(infix(g.boolean, ir.Ne, a, g.literal(s, 0)))
}

func (g *generator) parts(s ir.Scalar, a *term) (real, imaginary *term) {
	field := func(format string) *term {
		return g.intern(term{typ: g.scalarType(part(s)), format: format, args: []*term{a}, level: atom})
	}
	return field(g.pick("real(%s)", "%s.re")), field(g.pick("imag(%s)", "%s.im"))
}

func (g *generator) cast(from, to ir.Scalar, a *term) *term {
	typ, wide := g.scalarType(to), g.scalarType(ir.F64)
	switch {
	case from == to:
		return a
	case to == ir.Bool:
		return g.fromCondition(to, g.nonzero(from, a))
	case from.IsComplex() || to.IsComplex():
		return g.castComplex(from, to, a)
	case a.constant:
		return g.literal(to, ir.ApplyScalar(ir.Cast, from, to, a.value))
	case from == ir.Bool:
		return g.fromCondition(to, g.nonzero(from, a))
	case from.IsInteger() && !isHalf(to):
		return g.convert(typ, a)
	case from.IsInteger() && from.Size() == 8:
		a = g.call(wide, g.helper("sticky", from), a)
	case from.IsInteger():
		a = g.convert(wide, a)
	case from != ir.F64:
		a = g.call(wide, g.helper("widen", from), a)
	}
	switch {
	case to.IsInteger():
		return g.call(typ, g.helper("saturate", to), a)
	case to != ir.F64:
		return g.call(typ, g.helper("narrow", to), a)
	}
	return a
}

func (g *generator) castComplex(from, to ir.Scalar, a *term) *term {
	var real, imaginary *term
	if from.IsComplex() {
		real, imaginary = g.parts(from, a)
		from = part(from)
	} else {
		real, imaginary = a, g.literal(from, 0)
	}
	if !to.IsComplex() {
		return g.cast(from, to, real)
	}
	return g.call(g.scalarType(to), g.helper("make", to), g.cast(from, part(to), real), g.cast(from, part(to), imaginary))
}
