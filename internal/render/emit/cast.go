package emit

import "github.com/tlc/tlc/ir"

// This file follows ir.CastWide, which defines the casts.

func (g *generator) cast(from, to ir.Scalar, a *term) *term {
	switch {
	case from == to:
		return a
	case a.constant && !to.IsComplex():
		return g.literal(to, ir.ApplyScalar(ir.Cast, from, to, a.value))
	case from.IsNarrow():
		wider, value := g.widened(from, a)
		return g.cast(wider, to, value)
	case to == ir.Bool:
		return g.fromCondition(to, g.nonzero(from, a))
	case from.IsComplex() || to.IsComplex():
		return g.castComplex(from, to, a)
	case from == ir.Bool:
		return g.fromCondition(to, g.nonzero(from, a))
	case from.IsInteger() && !isFloatBits(to):
		return g.lowBits(to, g.convert(g.scalarType(to), a))
	}
	return g.fromF64(to, g.toF64(from, a))
}

// widened returns an element of a narrow type exactly, in a type that has arithmetic.
func (g *generator) widened(s ir.Scalar, a *term) (ir.Scalar, *term) {
	if a.constant {
		return ir.F32, g.cast(s, ir.F32, a)
	}
	bits := g.lowBits(s, a)
	switch s.Kind() {
	case ir.KindFloat:
		return ir.F32, g.lookup(g.decoder(s), ir.F32, g.convert(g.integer, bits))
	case ir.KindSigned:
		// With its sign bit flipped, the element counts up from the least value.
		sign := g.number(1 << (s.Bits() - 1))
		offset := g.intern(infix(g.integer, ir.BitXor, g.convert(g.integer, bits), sign))
		return ir.I8, g.convert(g.scalarType(ir.I8), g.intern(infix(g.integer, ir.Sub, offset, sign)))
	}
	return ir.U8, bits
}

// decoder returns the table of the value of each element of a narrow float.
func (g *generator) decoder(s ir.Scalar) *ir.Buffer {
	if g.decoders[s] == nil {
		values := make([]int64, 1<<s.Bits())
		for bits := range values {
			values[bits] = ir.ApplyScalar(ir.Cast, s, ir.F32, int64(bits))
		}
		g.decoders[s] = &ir.Buffer{Name: s.String(), Input: -1, Type: ir.F32.Type(), Len: ir.Int(int64(len(values))), Values: values}
	}
	return g.decoders[s]
}

// lowBits clears the bits of a byte that an element of fewer does not use.
func (g *generator) lowBits(s ir.Scalar, a *term) *term {
	if s.Bits() >= 8 {
		return a
	}
	return g.intern(infix(a.typ, ir.BitAnd, a, g.literal(ir.U8, 1<<s.Bits()-1)))
}

// toF64 converts a real element so that fromF64 rounds it only once.
func (g *generator) toF64(from ir.Scalar, a *term) *term {
	wide := g.scalarType(ir.F64)
	switch {
	case from == ir.F64:
		return a
	case from.IsFloat():
		return g.call(wide, g.helper("widen", from), a)
	case from.Bits() == 64:
		return g.call(wide, g.helper("sticky", from), a)
	}
	return g.convert(wide, a)
}

func (g *generator) fromF64(to ir.Scalar, a *term) *term {
	kind := "narrow"
	switch {
	case to == ir.F64:
		return a
	case to.Kind() != ir.KindFloat:
		kind = "saturate"
	case to == ir.F32:
		kind = "single"
	case to.Float().Specials == ir.PowersOfTwo:
		kind = "nearestPower"
	}
	return g.call(g.scalarType(to), g.helper(kind, to), a)
}

func (g *generator) castComplex(from, to ir.Scalar, a *term) *term {
	re := a
	im := g.literal(from.Part(), 0)
	if from.IsComplex() {
		re, im = g.parts(from, a)
	}
	re = g.cast(from.Part(), to.Part(), re)
	if !to.IsComplex() {
		return re
	}
	return g.call(g.scalarType(to), g.helper("make", to), re, g.cast(from.Part(), to.Part(), im))
}

func (g *generator) parts(s ir.Scalar, a *term) (re, im *term) {
	field := func(format string) *term {
		return g.intern(term{typ: g.scalarType(s.Part()), format: format, args: []*term{a}, level: atom})
	}
	return field(g.pick("real(%s)", "%s.re")), field(g.pick("imag(%s)", "%s.im"))
}

// fromCondition returns 0 or 1 as an element.
func (g *generator) fromCondition(s ir.Scalar, condition *term) *term {
	switch {
	case condition.constant:
		return g.literal(s, ir.ApplyScalar(ir.Cast, ir.Bool, s, condition.value))
	case s == ir.Bool && g.isGo():
		return condition
	case isFloatBits(s):
		return g.fromF64(s, g.fromCondition(ir.F64, condition))
	case g.isGo():
		condition = g.zeroOrOne(condition)
	}
	return g.convert(g.scalarType(s), condition)
}

// nonzero returns the condition that an element of a type that is not narrow is not 0.
func (g *generator) nonzero(s ir.Scalar, a *term) *term {
	switch {
	case s.IsComplex():
		re, im := g.parts(s, a)
		return g.logical(ir.Or, g.nonzero(s.Part(), re), g.nonzero(s.Part(), im))
	case a.constant:
		return g.truth(ir.ApplyScalar(ir.Cast, s, ir.Bool, a.value) != 0)
	case s == ir.Bool && g.isGo():
		return a
	case isFloatBits(s):
		return g.nonzero(ir.F64, g.toF64(s, a))
	}
	return g.intern(infix(g.boolean, ir.Ne, a, g.literal(s, 0)))
}
