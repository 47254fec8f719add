package emit

import (
	"math"
	"slices"

	"github.com/tlc/tlc/internal/render/loops"
	"github.com/tlc/tlc/ir"
)

// Processors and compilers agree on when float arithmetic gives a NaN, but not on its bits. To set those
// after each operation takes longer than the operation, and even to test for one slows a short loop by
// half. So an output is first written quickly, with the language's own operators. Only the elements that
// are then NaN are computed again, with the precise ones.
//
// A sum is NaN if a summand is, and is finite only if all are. So one pass that adds up a buffer clears
// the output. Often the inputs are far shorter, and it is enough that they are finite.

// fillPrecisely returns the statements that give an output the bits of tlc run. nest is value, arranged.
func (f *function) fillPrecisely(t *translator, output *buffer, value *ir.Expr, nest loops.Nest) []statement {
	scalar := output.element.scalar
	switch {
	case !value.Contains(choosesNaN):
		return f.fill(t, output, nest)
	case scalar == ir.Bool || scalar.IsInteger(): // It cannot show which NaN there was.
		return f.fill(t.withQuick(true), output, nest)
	}
	plain := loops.Plain(output.shape(), value)
	facts := f.analyse(plain.Box)
	if !isNativeFloat(scalar) || facts.anyRisky(plain.Body) {
		return f.fill(t, output, nest)
	}

	quick := f.fill(t.withQuick(true), output, nest)
	hasNaN := f.logical(ir.And, f.inputsMayMakeNaN(output, value), f.isNaN(f.total(output)))
	if hasNaN == f.truth(false) {
		return quick
	}
	return append(quick, when(hasNaN, f.mendNaNs(f.translator(facts, checkNothing), output, plain)...))
}

// mendNaNs returns the loops of a plain nest that compute again each element that is NaN.
func (f *function) mendNaNs(t *translator, output *buffer, plain loops.Nest) []statement {
	next := f.fresh("k")
	stored := output.Name + "[" + next + "]"
	mend := f.visit(t, plain.Body, func(t *translator, value *ir.Expr) []statement {
		test := verbatim("if (%[1]s != %[1]s) {", stored)
		test.body = []statement{{format: stored + " = %s;", terms: []*term{t.element(value, *output.element)}}}
		return []statement{test, verbatim("%s++;", next)}
	})
	return append([]statement{verbatim(f.local, f.integer, next, "0")}, mend...)
}

// inputsMayMakeNaN returns a condition without which no operation in value gives a NaN. It reads the
// inputs only if they are shorter than the output.
func (g *generator) inputsMayMakeNaN(output *buffer, value *ir.Expr) *term {
	m := magnitudes{inputs: g.inputs, known: map[typedExpr]float64{}}
	mayBeNaN := func(e *ir.Expr) bool { return e.Op == ir.Number || choosesNaN(e) && math.IsNaN(m.of(e, e.To)) }
	if value.Contains(mayBeNaN) {
		return g.truth(true)
	}
	floats := m.supposedFinite
	if floats == nil {
		return g.truth(false)
	}

	length := g.number(0)
	for _, input := range floats {
		length = g.plus(length, g.word(g.integer, input.Len))
	}
	may := g.compare(ir.Ge, length, g.word(g.integer, output.Len))
	for _, input := range floats {
		total := g.total(input)
		zeroIfFinite := g.intern(infix(total.typ, ir.Mul, total, g.literal(input.element.scalar, 0)))
		may = g.logical(ir.Or, may, g.isNaN(zeroIfFinite))
	}
	return may
}

// total returns the sum of a buffer's floats, in any order.
func (g *generator) total(b *buffer) *term {
	args := []*term{g.word("", b.Name)}
	if !g.isGo() {
		args = append(args, g.word(g.integer, b.Len))
	}
	return g.call(b.Type, g.helper("total", b.element.scalar), args...)
}

func (g *generator) isNaN(x *term) *term { return g.intern(infix(g.boolean, ir.Ne, x, x)) }

// choosesNaN reports whether e is an operation that the language has, but for the bits of a NaN.
func choosesNaN(e *ir.Expr) bool {
	if e.Op != ir.Apply || !isNativeFloat(e.From) || !isNativeFloat(e.To) {
		return false
	}
	switch e.Func {
	case ir.Add, ir.Sub, ir.Mul, ir.Ratio, ir.Cast:
		return true
	}
	return false
}

// magnitudes bounds the absolute values of native floats, supposing that the inputs are finite. The bound
// is NaN for whatever may be NaN, and arithmetic on bounds passes that on.
type magnitudes struct {
	inputs         []*buffer
	supposedFinite []*buffer // those of them that a bound rests on
	known          map[typedExpr]float64
}

type typedExpr struct {
	e *ir.Expr
	s ir.Scalar
}

// of bounds e as an element of s. Rounding is monotone, so a bound may be rounded as the element is.
func (m *magnitudes) of(e *ir.Expr, s ir.Scalar) float64 {
	key := typedExpr{e, s}
	if _, done := m.known[key]; !done {
		m.known[key] = ir.FloatValue(s, ir.FloatBits(s, m.derive(e, s)))
	}
	return m.known[key]
}

func (m *magnitudes) derive(e *ir.Expr, s ir.Scalar) float64 {
	switch {
	case e.Op == ir.Const:
		return math.Abs(ir.FloatValue(s, s.Wrap(e.Int)))
	case e.Op == ir.Where:
		return max(m.of(e.Args[1], s), m.of(e.Args[2], s))
	case e.Op == ir.Apply && e.To == s:
		return m.ofOperation(e)
	case e.Op == ir.Read && !e.Buffer.IsLiteral() && m.inputs[e.Buffer.Input].element.scalar == s:
		if input := m.inputs[e.Buffer.Input]; !slices.Contains(m.supposedFinite, input) {
			m.supposedFinite = append(m.supposedFinite, input)
		}
		return ir.FloatValue(s, s.Float().Largest())
	}
	return math.NaN()
}

// ofOperation rules out ∞ - ∞, 0 * ∞, 0 / 0 and ∞ / ∞, which are how arithmetic makes a NaN.
func (m *magnitudes) ofOperation(e *ir.Expr) float64 {
	if e.Func == ir.Cast && e.From.IsInteger() {
		return math.MaxUint64
	}
	if !choosesNaN(e) {
		return math.NaN()
	}
	right := e.Args[len(e.Args)-1]
	a := m.of(e.Args[0], e.From)
	b := m.of(right, e.From)
	switch {
	case e.Func == ir.Cast:
		return a
	case (e.Func == ir.Add || e.Func == ir.Sub) && !math.IsInf(min(a, b), 0):
		return a + b
	case e.Func == ir.Mul && !math.IsInf(max(a, b), 0):
		return a * b
	case e.Func == ir.Ratio && right.Op == ir.Const && b != 0:
		return a / b
	}
	return math.NaN()
}
