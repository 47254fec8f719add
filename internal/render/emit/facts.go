package emit

import (
	"math"
	"slices"

	"github.com/tlc/tlc/internal/interval"
	"github.com/tlc/tlc/internal/render/loops"
	"github.com/tlc/tlc/ir"
)

// facts hold of an expression at every index of a box, whichever branches are chosen. An invalid
// operation counts as 0, which is what one gives when it is evaluated ahead of its guard.
type facts struct {
	interval.Range
	reach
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
	f.reach = a.reachOf(e, f, args)
	a.planForOverflow(e, f)
	a.known[e] = f
	return f
}

// derive returns all of e's facts but those about its reach.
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

// planForOverflow says how an overflow at e's root will be found: once from the sizes, or at each index.
func (a *analysis) planForOverflow(e *ir.Expr, f *facts) {
	switch {
	case f.fits:
	case !f.open || f.down == nil || f.up == nil:
		f.risky = true
	case f.size:
		a.mustFit = append(a.mustFit, e)
	default:
		a.mustFit = append(a.mustFit, f.down, f.up)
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
