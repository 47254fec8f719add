package emit

import (
	"fmt"
	"slices"

	"github.com/tlc/tlc/internal/diagnose"
	"github.com/tlc/tlc/internal/interval"
	"github.com/tlc/tlc/ir"
)

// A translator turns expressions into terms, at one place in a nest.
type translator struct {
	*generator
	*analysis
	index  []*term // by axis; 0 for one whose loop is not open
	loops  int     // how many are open
	checks checkPolicy
	quick  bool // it lets the processor choose the bits of a NaN
	done   map[translation]*term

	// These are set inside a row.
	counted *term // how many iterations are done
	sources []*source
}

// A checkPolicy says whether an operation is to be checked for overflow.
type checkPolicy func(*facts) bool

func checkNothing(*facts) bool        { return false }
func checkRisky(f *facts) bool        { return f.risky }
func checkUnlessItFits(f *facts) bool { return !f.fits }

type translation struct {
	e     *ir.Expr
	quick bool
	typ   any // an elementType, or the name of another type
}

// translator returns the one for the outside of all loops.
func (g *generator) translator(a *analysis, checks checkPolicy) *translator {
	index := slices.Repeat([]*term{g.number(0)}, len(a.box))
	return &translator{generator: g, analysis: a, index: index, checks: checks, done: map[translation]*term{}}
}

// inLoop returns the translator for the inside of a loop over an axis.
func (t *translator) inLoop(axis int, index *term) *translator {
	inside := t.translator(t.analysis, t.checks)
	inside.loops = t.loops + 1
	inside.quick = t.quick
	copy(inside.index, t.index)
	inside.index[axis] = index
	return inside
}

// withQuick returns a translator for the same place that is quick, or is precise.
func (t *translator) withQuick(quick bool) *translator {
	changed := *t
	changed.quick = quick
	return &changed
}

func (t *translator) once(e *ir.Expr, typ any, translate func() *term) *term {
	key := translation{e, t.quick, typ}
	if t.done[key] == nil {
		t.done[key] = translate()
	}
	return t.done[key]
}

// condition returns e != 0.
func (t *translator) condition(e *ir.Expr) *term {
	return t.once(e, t.boolean, func() *term {
		f := t.of(e)
		switch {
		case f.exact && (f.Low > 0 || f.High < 0), f.isConstant():
			return t.truth(f.Low != 0)
		case e.Op == ir.Not:
			return t.not(t.condition(e.Args[0]))
		case e.Op == ir.And || e.Op == ir.Or:
			return t.logical(e.Op, t.condition(e.Args[0]), t.condition(e.Args[1]))
		case e.Op == ir.Where:
			return t.choose(t.condition(e.Args[0]), func(k int) *term { return t.condition(e.Args[k]) })
		case e.Op == ir.Apply && e.To == ir.Bool:
			return t.test(e)
		case e.Op.IsComparison():
			return t.compare(e.Op, t.value(e.Args[0]), t.value(e.Args[1]))
		}
		return t.compare(ir.Ne, t.value(e), t.number(0))
	})
}

// value returns e as an integer.
func (t *translator) value(e *ir.Expr) *term {
	if t.quick { // An integer shows the bits of a NaN.
		return t.withQuick(false).value(e)
	}
	return t.once(e, t.integer, func() *term {
		f := t.of(e)
		switch {
		case f.isConstant():
			return t.number(f.Low)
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

// arithmetic returns a strict operator on integers.
func (t *translator) arithmetic(e *ir.Expr) *term {
	if chosen := t.evidentExtreme(e); chosen != nil {
		return t.value(chosen)
	}
	right := e.Args[len(e.Args)-1]
	a := t.value(e.Args[0])
	b := t.value(right)

	// Fold constants. One that is invalid is never chosen, but a compiler would refuse it.
	if b.constant && interval.MayBeInvalid(e.Op, interval.Exactly(b.value)) {
		return t.number(0)
	}
	if n, ok := ir.Fold(e.Op, a.value, b.value); ok && a.constant && b.constant {
		return t.number(n)
	}

	var result term
	switch {
	case t.checks(t.of(e)):
		result = t.checked(e.Op, a, b)
	case a.constant && b.constant: // It overflows, so a check has failed if it is chosen.
		return t.number(0)
	default:
		result = t.unchecked(e, a, b)
	}
	if interval.MayBeInvalid(e.Op, t.of(right).Range) {
		least, _ := interval.LeastOperand(e.Op)
		result.guard = fmt.Sprintf("%%[2]s >= %d", least)
	}
	return t.intern(result)
}

// evidentExtreme returns the operand that a Min or a Max always gives, or nil.
func (t *translator) evidentExtreme(e *ir.Expr) *ir.Expr {
	if e.Op != ir.Min && e.Op != ir.Max {
		return nil
	}
	for k, lesser := range e.Args {
		greater := e.Args[1-k]
		if !t.of(lesser).exact || !t.of(greater).exact || t.of(lesser).High > t.of(greater).Low {
			continue
		}
		if e.Op == ir.Min {
			return lesser
		}
		return greater
	}
	return nil
}

// checked returns an operation that sets the variable overflow if it does not fit.
func (g *generator) checked(op ir.Op, a, b *term) term {
	switch op {
	case ir.Neg:
		return g.checked(ir.Sub, g.number(0), a)
	case ir.Abs:
		return g.extreme(ir.Max, a, g.intern(g.checked(ir.Neg, a, a)))
	}
	result := call(g.integer, g.helper("checked"+camelCase(opName(op)), ir.Opaque), a, b, g.word("", "&overflow"))
	result.checked = true
	result.unsettled = true
	return result
}

// unchecked uses the language's own operator where that evidently means the same.
func (t *translator) unchecked(e *ir.Expr, a, b *term) term {
	const widestShift = 62
	mayBeNegative := t.of(e.Args[0]).Low < 0
	switch e.Op {
	case ir.Min, ir.Max:
		return t.extreme(e.Op, a, b)
	case ir.Neg:
		return prefix("-", a)
	case ir.Abs:
		return t.extreme(ir.Max, a, t.intern(prefix("-", a)))
	case ir.Div, ir.Mod:
		if mayBeNegative {
			return call(t.integer, t.helper("floor"+camelCase(opName(e.Op)), ir.Opaque), a, b)
		}
	case ir.Shl, ir.Shr:
		// A constant on the left would give the shift a narrower type.
		if mayBeNegative || a.constant || t.of(e.Args[1]).High > widestShift {
			return call(t.integer, t.helper("index"+camelCase(opName(e.Op)), ir.Opaque), a, b)
		}
	}
	return infix(t.integer, e.Op, a, b)
}

func (g *generator) extreme(op ir.Op, a, b *term) term {
	if g.isGo() {
		return call(g.integer, op.String(), a, b)
	}
	return call(g.integer, g.operator("extreme", op, ir.Opaque), a, b)
}
