package emit

import (
	"math"
	"slices"

	"github.com/tlc/tlc/internal/interval"
	"github.com/tlc/tlc/internal/render/loops"
	"github.com/tlc/tlc/ir"
)

// The proofs are about mathematical integers, and generated code has 64 bits. Where sizes are open,
// numbers cannot show that this is enough. So each expression also gets a span, whose ends are in the
// sizes. The code evaluates those once, with checked arithmetic, and its loops need no checks.

var (
	zero = ir.Int(0)
	one  = ir.Int(1)
)

// smallData is the most that a span takes from a type's range. A wider one would refuse sizes
// that are fine for the actual data.
const smallData = 1 << 16

// facts hold of an expression at every index of a box, whichever branches are chosen. An invalid
// operation counts as 0, which is what one gives when it is evaluated ahead of its guard.
type facts struct {
	interval.Range
	span  interval.Span
	fits  bool // the operator at the root cannot overflow, whatever the sizes and the data
	exact bool // nor can any below it, so the range holds without a check
	open  bool // it depends on an open size
	data  bool // it depends on elements
	size  bool // it is arithmetic on sizes alone, and is always valid
	risky bool // it may overflow, and only evaluating it can tell
}

func (f *facts) isConstant() bool { return f.exact && f.IsExact() }

// An analysis finds the facts of expressions over one box.
type analysis struct {
	box     []*ir.Expr
	known   map[*ir.Expr]*facts
	mustFit []*ir.Expr // sizes; if they can be evaluated without overflow, so can all that is not risky
}

func newAnalysis(box []*ir.Expr) *analysis { return &analysis{box: box, known: map[*ir.Expr]*facts{}} }

// analyse is newAnalysis for code that runs once the sizes have been checked, and relies on that.
func (g *generator) analyse(box []*ir.Expr) *analysis {
	a := newAnalysis(box)
	g.analyses = append(g.analyses, a)
	return a
}

func (a *analysis) of(e *ir.Expr) *facts {
	if f, ok := a.known[e]; ok {
		return f
	}
	args := make([]*facts, len(e.Args))
	for k, arg := range e.Args {
		args[k] = a.of(arg)
	}
	f := a.derive(e, args)
	f.span = a.spanOf(e, f, args)
	a.planForOverflow(f)
	a.known[e] = f
	return f
}

// derive returns all of e's facts but its span.
func (a *analysis) derive(e *ir.Expr, args []*facts) *facts {
	f := &facts{fits: true, exact: true}
	switch e.Op {
	case ir.Const:
		f.Range = interval.Exactly(e.Int)
		f.size = true
	case ir.Name:
		f.Range = interval.Range{Low: 1, High: math.MaxInt64}
		f.size = true
		f.open = true
	case ir.Index:
		extent := a.of(a.box[e.Int])
		f.Range = interval.Range{Low: 0, High: max(extent.High, 1) - 1}
		f.open = extent.open
	case ir.Read:
		f.Range = interval.OfBuffer(e.Buffer).Hull(interval.Exactly(0))
		f.data = args[0].data || !e.Buffer.IsLiteral()
	case ir.Apply, ir.Number:
		f.Range = interval.OfScalar(e.To)
		f.data = true
	default:
		return deriveOperator(e.Op, args)
	}
	return f
}

func deriveOperator(op ir.Op, args []*facts) *facts {
	f := &facts{exact: true, size: isStrict(op)}
	ranges := make([]interval.Range, len(args))
	for k, arg := range args {
		ranges[k] = arg.Range
		f.exact = f.exact && arg.exact
		f.size = f.size && arg.size
		f.open = f.open || arg.open
		f.data = f.data || arg.data
	}
	f.Range, f.fits = interval.Apply(op, ranges...)
	f.exact = f.exact && f.fits
	if interval.MayBeInvalid(op, ranges[len(ranges)-1]) {
		f.Range = f.Hull(interval.Exactly(0))
		f.size = false
	}
	return f
}

// isStrict reports whether op is an operator on integers that evaluates all its operands.
func isStrict(op ir.Op) bool { return ir.Add <= op && op <= ir.Abs && op != ir.And && op != ir.Or }

// spanOf returns the span of e, whose other facts are f.
func (a *analysis) spanOf(e *ir.Expr, f *facts, args []*facts) interval.Span {
	switch {
	case f.size && (f.open || f.exact):
		return interval.Span{Low: e, High: e}
	case !f.open:
		return interval.Span{Low: f.usefulEnd(f.Low), High: f.usefulEnd(f.High)}
	case e.Op == ir.Index:
		return interval.Span{Low: zero, High: ir.New(ir.Sub, a.box[e.Int], one)}
	}
	sizes := interval.Sizes{New: ir.New, AtMost: a.atMost}
	spans := make([]interval.Span, len(args))
	for k, arg := range args {
		spans[k] = arg.span
	}
	span := sizes.Apply(e.Op, spans...)
	if interval.MayBeInvalid(e.Op, args[len(args)-1].Range) {
		span = sizes.Hull(span, interval.Span{Low: zero, High: zero})
	}
	if f.Low >= 0 { // The simplest bound will do, since only its size matters.
		span.Low = zero
	}
	return span
}

// usefulEnd returns an end of f's range as one of its span, or nil.
func (f *facts) usefulEnd(end int64) *ir.Expr {
	isLoose := f.data || !f.exact
	if end == math.MinInt64 || end == math.MaxInt64 || isLoose && max(end, -end) > smallData {
		return nil
	}
	return ir.Int(end)
}

// atMost compares two sizes by their ranges. Those hold unless one overflows, so it then must fit.
func (a *analysis) atMost(x, y *ir.Expr) bool { return a.of(x).High <= a.of(y).Low }

// planForOverflow says how an overflow at e's root will be found: once from the sizes, or at each index.
func (a *analysis) planForOverflow(f *facts) {
	switch {
	case f.fits:
	case !f.open || f.span.Low == nil || f.span.High == nil:
		f.risky = true
	default:
		a.mustFit = append(a.mustFit, f.span.Low, f.span.High)
	}
}

// anyRisky reports whether some part of a nest is risky.
func (a *analysis) anyRisky(nest []loops.Statement) bool {
	return anyContains(loops.Expressions(nest), func(e *ir.Expr) bool { return a.of(e).risky })
}

// anyContains reports whether match holds for some node under exprs.
func anyContains(exprs []*ir.Expr, match func(*ir.Expr) bool) bool {
	return slices.ContainsFunc(exprs, func(e *ir.Expr) bool { return e.Contains(match) })
}
