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
		case e.Op == ir.Apply && e.Func == ir.Reinterpret && e.To == s:
			return t.fromInteger(s, t.value(e.Args[0]))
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
	if e.Op == ir.Apply && e.Func == ir.Cast && e.From != ir.Opaque {
		if operand := e.Args[0]; operand.Op == ir.Apply && operand.Func.IsComparison() {
			return t.compareElements(operand)
		}
	}
	return t.nonzero(ir.Bool, t.scalar(e, ir.Bool))
}

func (t *translator) read(e *ir.Expr, typ elementType) *term {
	if element := t.fromSource(e, t.typeOf(&typ)); element != nil {
		return element
	}
	b := e.Buffer
	position := t.value(e.Args[0])
	isPastEnd := b.Len.Op == ir.Const && position.value >= b.Len.Int
	switch {
	case b.Len.Is(0), position.constant && (position.value < 0 || isPastEnd):
		return t.zeroOf(typ) // Nothing chooses this branch, but a compiler would refuse it.
	case b.IsLiteral():
		return t.lookup(b, typ.scalar, position)
	}
	input := t.inputs[b.Input]
	format := input.Name + "[%s]"
	if typ.scalar == ir.Opaque && !t.isGo() {
		format = fmt.Sprintf("%s(%s, %%s, %s)", t.helper("at", ir.Opaque), input.Name, input.Size)
	}
	return t.subscript(t.typeOf(&typ), format, position, input.Len)
}

// lookup returns an element of a literal tensor.
func (g *generator) lookup(b *ir.Buffer, s ir.Scalar, position *term) *term {
	if position.constant {
		return g.literal(s, b.Values[position.value])
	}
	table := g.table(b)
	entry := g.subscript(table.Type, table.Name+g.pick("[%s]", "(%s)"), position, b.Len.String())
	if table.scalar != s {
		return g.fromBits(s, entry)
	}
	return entry
}

func (g *generator) subscript(typ, format string, position *term, length string) *term {
	return g.intern(term{typ: typ, format: format, args: []*term{position}, level: atom, guard: "0 <= %[1]s && %[1]s < " + length})
}

func (g *generator) zeroOf(typ elementType) *term {
	if typ.scalar == ir.Opaque {
		return g.word(g.typeOf(&typ), g.pick("*new("+typ.parameter+")", "NULL"))
	}
	return g.literal(typ.scalar, 0)
}

// hasLiteral reports whether both languages can spell an element. Go has no literal for -0.
func hasLiteral(s ir.Scalar, bits int64) bool {
	if !isNativeFloat(s) {
		return true
	}
	x := ir.FloatValue(s, bits)
	return bits == 0 || x != 0 && !math.IsNaN(x) && !math.IsInf(x, 0)
}

func (g *generator) literal(s ir.Scalar, bits int64) *term {
	typ := g.scalarType(s)
	bits = s.Wrap(bits)
	switch {
	case s == ir.C64:
		return g.call(typ, g.helper("make", s), g.literal(ir.F32, bits), g.literal(ir.F32, bits>>32))
	case s == ir.C128:
		return g.call(typ, g.helper("make", s), g.literal(ir.F64, bits), g.literal(ir.F64, 0))
	case s == ir.Bool && g.isGo():
		return g.truth(bits != 0)
	case isFloatBits(s):
		return g.constant(typ, fmt.Sprintf("0x%0*x", 2*s.Size(), bits), bits)
	case !hasLiteral(s, bits):
		return g.constant(typ, fmt.Sprintf("%s(%#x)", g.helper("fromBits", s), uint64(bits)), bits)
	case s.IsFloat():
		return g.constant(typ, g.floatText(s, bits), bits)
	}
	return g.constant(typ, g.integerText(s, bits), bits)
}

func (l *language) floatText(s ir.Scalar, bits int64) string {
	text := strconv.FormatFloat(ir.FloatValue(s, bits), 'g', -1, s.Bits())
	if !strings.ContainsAny(text, ".e") {
		text += ".0"
	}
	if s == ir.F32 {
		text += l.pick("", "f")
	}
	return text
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
	case isNativeFloat(s) || s == ir.C64:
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
	case isNativeFloat(s) || s == ir.C64:
		return g.fromBits(s, g.convert(g.scalarType(unsigned(s)), a))
	}
	return g.convert(g.scalarType(s), a)
}

func (g *generator) fromBits(s ir.Scalar, bits *term) *term {
	return g.call(g.scalarType(s), g.helper("fromBits", s), bits)
}
