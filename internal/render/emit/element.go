package emit

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/tlc/tlc/ir"
)

// ownType returns the type of a Read, an Apply or a Number.
func (t *translator) ownType(e *ir.Expr) elementType {
	switch {
	case e.Op != ir.Read:
		return elementType{scalar: e.To}
	case e.Buffer.IsLiteral():
		return elementType{scalar: e.Buffer.Type.Scalar}
	}
	return *t.inputs[e.Buffer.Input].element
}

// element returns e as an element of a type.
func (t *translator) element(e *ir.Expr, typ elementType) *term {
	return t.once(e, typ, func() *term {
		s := typ.scalar
		branch := func(k int) *term { return t.element(e.Args[k], typ) }
		switch {
		case e.Op == ir.Where:
			return t.choose(t.condition(e.Args[0]), branch)
		case e.Op == ir.Apply && e.Func == ir.Where && (e.To == s || e.To == ir.Opaque):
			return t.choose(t.test(e.Args[0]), branch)
		case e.Op == ir.Read && t.ownType(e) == typ:
			return t.read(e, typ)
		case e.Is(0):
			return t.zeroOf(typ)
		case s == ir.Opaque, e.Op == ir.Apply && e.From == ir.Opaque:
			failUntyped(e)
		case e.Op == ir.Number && (e.To == s || e.To == ir.Opaque):
			return t.element(t.spelled(e, s), typ)
		case e.Op == ir.Apply && e.To == s:
			return t.apply(e)
		}
		return t.fromInteger(s, t.value(e))
	})
}

func (t *translator) scalar(e *ir.Expr, s ir.Scalar) *term {
	return t.element(e, elementType{scalar: s})
}

// test returns whether e, which is a bool, is true.
func (t *translator) test(e *ir.Expr) *term {
	if e.Op == ir.Apply && e.Func == ir.Cast && e.Args[0].Op == ir.Apply && e.Args[0].Func.IsComparison() && e.From != ir.Opaque {
		return t.compareElements(e.Args[0])
	}
	return t.nonzero(ir.Bool, t.scalar(e, ir.Bool))
}

func (t *translator) read(e *ir.Expr, typ elementType) *term {
	b, position := e.Buffer, t.value(e.Args[0])
	if b.Len.Is(0) || position.constant && (position.value < 0 || b.Len.Op == ir.Const && position.value >= b.Len.Int) {
		return t.zeroOf(typ) // Nothing chooses this branch.
	}
	read := term{typ: t.typeOf(&typ), args: []*term{position}, level: atom, guard: "0 <= %[1]s && %[1]s < "}
	if b.IsLiteral() {
		if position.constant {
			return t.literal(typ.scalar, b.Values[position.value])
		}
		table := t.table(b)
		read.typ, read.format, read.guard = table.Type, table.Name+t.pick("[%s]", "(%s)"), read.guard+b.Len.String()
		if table.scalar != typ.scalar {
			return t.fromBits(typ.scalar, t.intern(read))
		}
		return t.intern(read)
	}
	input := t.inputs[b.Input]
	read.format, read.guard = input.Name+"[%s]", read.guard+input.Len
	if typ.scalar == ir.Opaque && !t.isGo() {
		read.format = fmt.Sprintf("%s(%s, %%s, %s)", t.helper("at", ir.Opaque), input.Name, input.Size)
	}
	return t.intern(read)
}

func (g *generator) zeroOf(typ elementType) *term {
	if typ.scalar == ir.Opaque {
		return g.word(g.typeOf(&typ), g.pick("*new("+typ.parameter+")", "NULL"))
	}
	return g.literal(typ.scalar, 0)
}

// floatValue returns the value of an f32 or an f64.
func floatValue(s ir.Scalar, bits int64) float64 {
	return math.Float64frombits(uint64(ir.ApplyScalar(ir.Cast, s, ir.F64, bits)))
}

// hasLiteral reports whether both languages can spell an element. Go has no literal for -0.
func hasLiteral(s ir.Scalar, bits int64) bool {
	if s != ir.F32 && s != ir.F64 {
		return true
	}
	x := floatValue(s, bits)
	return bits == 0 || x != 0 && !math.IsNaN(x) && !math.IsInf(x, 0)
}

func (g *generator) literal(s ir.Scalar, bits int64) *term {
	typ := g.scalarType(s)
	switch bits = s.Wrap(bits); {
	case s.IsComplex():
		imaginary := map[ir.Scalar]int64{ir.C64: bits >> 32}[s]
		return g.call(typ, g.helper("make", s), g.literal(part(s), bits), g.literal(part(s), imaginary))
	case s == ir.Bool && g.isGo():
		return g.truth(bits != 0)
	case isHalf(s):
		return g.constant(typ, fmt.Sprintf("0x%04x", bits), bits)
	case !hasLiteral(s, bits):
		return g.constant(typ, fmt.Sprintf("%s(%#x)", g.helper("fromBits", s), uint64(bits)), bits)
	case s.IsFloat():
		text := strconv.FormatFloat(floatValue(s, bits), 'g', -1, 8*s.Size())
		if !strings.ContainsAny(text, ".e") {
			text += ".0"
		}
		if s == ir.F32 {
			text += g.pick("", "f")
		}
		return g.constant(typ, text, bits)
	}
	return g.constant(typ, g.integerText(s, bits), bits)
}

func (l *language) integerText(s ir.Scalar, n int64) string {
	switch {
	case s == ir.U64 && n < 0:
		return strconv.FormatUint(uint64(n), 10) + l.pick("", "u")
	case n == math.MinInt64 && !l.isGo():
		return "INT64_MIN"
	}
	return strconv.FormatInt(n, 10)
}

// toInteger returns an integer element's value, and any other's bits.
func (g *generator) toInteger(s ir.Scalar, a *term) *term {
	switch {
	case a.constant:
		return g.number(a.value)
	case s == ir.Bool && g.isGo():
		return g.zeroOrOne(a)
	case s == ir.F32 || s == ir.F64 || s == ir.C64:
		a = g.call(g.scalarType(unsigned(s)), g.helper("toBits", s), a)
	}
	return g.convert(g.integer, a)
}

// fromInteger returns the element that has the low bytes of a.
func (g *generator) fromInteger(s ir.Scalar, a *term) *term {
	switch {
	case a.constant:
		return g.literal(s, a.value)
	case s == ir.Bool && g.isGo():
		return g.compare(ir.Ne, a, g.number(0))
	case s == ir.C128:
		return g.cast(ir.F64, s, g.fromInteger(ir.F64, a))
	case s == ir.F32 || s == ir.F64 || s == ir.C64:
		return g.fromBits(s, g.convert(g.scalarType(unsigned(s)), a))
	}
	return g.convert(g.scalarType(s), a)
}

func (g *generator) fromBits(s ir.Scalar, bits *term) *term {
	return g.call(g.scalarType(s), g.helper("fromBits", s), bits)
}
