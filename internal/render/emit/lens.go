package emit

import (
	"fmt"
	"math"
	"slices"

	"github.com/tlc/tlc/ir"
)

// lensBody returns the body of the function that checks the sizes and counts the elements. Once that
// passes, arithmetic on sizes and indices cannot overflow unless it is risky. It comes after all the
// other bodies, which say what it must check.
func (g *generator) lensBody() string {
	f := g.newFunction(g.pick("lens, ", ""))
	t := g.translator(newAnalysis(nil), checkUnlessItFits)
	for _, size := range g.Graph.Sizes {
		tooSmall := g.compare(ir.Lt, t.value(ir.Size(size)), g.number(1))
		f.write(when(tooSmall, f.fail(size+" must be 1 or more", "")))
	}

	// A condition may rely on those before it, so their order stays.
	var statements []statement
	listed := map[*term]bool{g.truth(true): true}
	for _, condition := range g.Conditions {
		holds := t.condition(withoutHugeBounds(condition.Holds))
		if !listed[holds] {
			listed[holds] = true
			statements = append(statements, f.require(holds, f.fail("the sizes must meet "+condition.Text, "")))
		}
	}

	var counts []*term
	for k, buffer := range g.Buffers {
		counts = append(counts, t.value(buffer.length()))
		statements = append(statements, statement{format: fmt.Sprintf("lens[%d] = %%s;", k), terms: counts[k : k+1]})
	}

	bounds := g.uncoveredBounds(t, counts)
	if len(bounds) > 0 {
		statements = append(statements, verbatim("// The extremes of the index arithmetic must fit too."))
	}
	for _, bound := range bounds {
		statements = append(statements, f.evaluate(bound))
	}
	f.write(statements...)
	if slices.ContainsFunc(slices.Concat(counts, bounds), func(t *term) bool { return t.unsettled }) {
		f.failOnOverflow()
	}
	return f.finish()
}

// withoutHugeBounds restates each comparison with a number past 64 bits, as in n < 1 << 64. Every int64
// lies on the same side of that, so all that is left to test is that the other operand does not overflow.
func withoutHugeBounds(condition *ir.Expr) *ir.Expr {
	return ir.Rewriter(func(e *ir.Expr) *ir.Expr {
		if !e.Op.IsComparison() {
			return e
		}
		for k, side := range e.Args {
			bound, err := side.Eval(ir.Env{})
			if err != nil || bound.IsInt64() {
				continue
			}
			var signs [2]int64
			signs[k] = int64(bound.Sign())
			fits := ir.New(ir.Le, e.Args[1-k], ir.Int(math.MaxInt64))
			if holds, _ := ir.Fold(e.Op, signs[0], signs[1]); holds == 0 {
				return ir.New(ir.Not, fits)
			}
			return fits
		}
		return e
	})(condition)
}

// uncoveredBounds returns each size that must fit and may overflow, and that is not evaluated as a part of
// another or of a count.
func (g *generator) uncoveredBounds(t *translator, counts []*term) (uncovered []*term) {
	covered := map[*term]bool{}
	var cover func(*term)
	cover = func(t *term) {
		if covered[t] {
			return
		}
		covered[t] = true
		if t.choice == 0 { // A choice may leave out its arguments.
			for _, arg := range t.args {
				cover(arg)
			}
		}
	}
	for _, count := range counts {
		cover(count)
	}

	// A term is younger than its parts, so the youngest come first.
	var bounds []*term
	for _, a := range g.analyses {
		for _, e := range a.mustFit {
			bounds = append(bounds, t.value(e))
		}
	}
	slices.SortFunc(bounds, func(a, b *term) int { return b.id - a.id })
	for _, bound := range bounds {
		if bound.checked && !covered[bound] {
			cover(bound)
			uncovered = append(uncovered, bound)
		}
	}
	slices.Reverse(uncovered)
	return uncovered
}
