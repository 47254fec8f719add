package emit

import "github.com/tlc/tlc/ir"

// This file follows ir.ApplyScalar, which defines the operations. Constants are folded with it, since
// Go would compute with constants exactly, and refuse a result that wraps.

func (t *translator) apply(e *ir.Expr) *term {
	op := e.Func
	s := e.From
	if op.IsComparison() {
		return t.fromCondition(s, t.compareElements(e))
	}
	args := make([]*term, len(e.Args))
	for k, arg := range e.Args {
		args[k] = t.scalar(arg, s)
	}
	a := args[0]
	b := args[len(args)-1]
	switch {
	case a.constant && b.constant && !e.To.IsComplex():
		return t.literal(e.To, ir.ApplyScalar(op, s, e.To, a.value, b.value))
	case t.quick && choosesNaN(e):
		return t.quickly(e, args)
	case op == ir.Cast:
		return t.cast(s, e.To, a)
	case op == ir.Min || op == ir.Max:
		return t.call(t.scalarType(s), t.operator("extreme", op, s), a, b)
	case s.IsInteger() && wraps(op) && t.isGo():
		return t.intern(infix(t.scalarType(s), op, a, b))
	case s.IsInteger() && wraps(op):
		return t.call(t.scalarType(s), t.operator("wrapping", op, s), a, b)
	case s.IsInteger() || op == ir.Neg || op == ir.Abs:
		return t.call(t.scalarType(s), t.helper(opName(op), s), args...)
	}
	return t.rounded(op, s, args)
}

// wraps reports whether op's result depends only on the low bits of its operands.
func wraps(op ir.Op) bool {
	switch op {
	case ir.Add, ir.Sub, ir.Mul, ir.BitAnd, ir.BitOr, ir.BitXor:
		return true
	}
	return false
}

// rounded returns an operation on floats whose exact result is rounded once.
func (g *generator) rounded(op ir.Op, s ir.Scalar, args []*term) *term {
	if !isNativeFloat(s) {
		wide := make([]*term, len(args))
		for k, arg := range args {
			wide[k] = g.cast(s, ir.F64, arg)
		}
		return g.cast(ir.F64, s, g.rounded(op, ir.F64, wide))
	}
	if op.Arity() == 1 {
		return g.call(g.scalarType(s), g.define("library", opName(op), g.libraryName(op), s), args...)
	}
	return g.call(g.scalarType(s), g.operator("rounded", op, s), args...)
}

// libraryName returns what the standard library calls a function on floats.
func (l *language) libraryName(op ir.Op) string {
	if op == ir.Round {
		return l.pick("RoundToEven", "nearbyint")
	}
	return l.pick(camelCase(op.String()), op.String())
}

// quickly returns an operation that choosesNaN, in the language's own form.
func (g *generator) quickly(e *ir.Expr, args []*term) *term {
	typ := g.scalarType(e.To)
	if e.Func == ir.Cast {
		return g.convert(typ, args[0])
	}
	// A compiler may fuse a product into the sum that takes it, and would then round once, not twice.
	isProduct := func(e *ir.Expr) bool { return e.Op == ir.Apply && (e.Func == ir.Mul || e.Func == ir.Ratio) }
	for k, arg := range args {
		if (e.Func == ir.Add || e.Func == ir.Sub) && !arg.constant && e.Args[k].Contains(isProduct) {
			args[k] = g.call(typ, g.unfused(e.To), arg)
		}
	}
	return g.intern(infix(typ, e.Func, args[0], args[1]))
}

// unfused returns the function that makes its argument be rounded. In Go, a conversion does.
func (g *generator) unfused(s ir.Scalar) string {
	if g.isGo() {
		return g.scalarType(s)
	}
	return g.helper("unfused", s)
}

func (t *translator) compareElements(e *ir.Expr) *term {
	s := e.From
	a := t.scalar(e.Args[0], s)
	b := t.scalar(e.Args[1], s)
	switch {
	case a.constant && b.constant:
		return t.truth(ir.ApplyScalar(e.Func, s, s, a.value, b.value) != 0)
	case isFloatBits(s):
		a = t.cast(s, ir.F64, a)
		b = t.cast(s, ir.F64, b)
	case s.IsInteger() && !t.isGo(): // In a function, a comparison that a type settles draws no warning.
		return t.call(t.boolean, t.operator("compare", e.Func, s), a, b)
	}
	return t.intern(infix(t.boolean, e.Func, a, b))
}
