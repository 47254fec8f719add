package loops

import (
	"slices"

	"github.com/tlc/tlc/internal/interval"
	"github.com/tlc/tlc/internal/search/effort"
	"github.com/tlc/tlc/internal/search/simplify"
	"github.com/tlc/tlc/internal/trusted/chain"
	"github.com/tlc/tlc/internal/trusted/check"
	"github.com/tlc/tlc/ir"
)

// Past these limits a nest is still right, only slower.
const (
	maxNodes    = 1_000     // of a map that is arranged
	searchSteps = 4_000_000 // for one nest
	singleSteps = 400_000   // for one rewrite or proof
)

var (
	zero = ir.Int(0)
	one  = ir.Int(1)
)

// A rewriter simplifies the expressions of one nest, within one budget.
type rewriter struct {
	given []*ir.Expr // conditions on the sizes
	steps int        // that are left
}

func newRewriter(given []*ir.Expr) *rewriter { return &rewriter{given: given, steps: searchSteps} }

// within returns what is known at each index of a box.
func (r *rewriter) within(box []*ir.Expr) []*ir.Expr { return slices.Concat(r.given, chain.Box(box)) }

// spend lets one search take its share of the steps.
func (r *rewriter) spend(search func(*effort.Budget)) {
	if r.steps <= 0 {
		return
	}
	budget := effort.Budget{Steps: singleSteps}
	search(&budget)
	r.steps -= singleSteps - budget.Steps
}

// proves reports whether the checker accepts that a claim follows from what is known.
func (r *rewriter) proves(known []*ir.Expr, claim *ir.Expr) (proved bool) {
	if claim.Op == ir.Const {
		return claim.Int != 0
	}
	goal := check.Goal{Given: known, Claim: claim}
	r.spend(func(budget *effort.Budget) {
		proof, found := simplify.ProveDirectly(goal, budget)
		proved = found && check.Check(goal, proof) == nil
	})
	return proved
}

// guess returns a simpler form of e, which nothing has checked.
func (r *rewriter) guess(known []*ir.Expr, e *ir.Expr) *ir.Expr {
	r.spend(func(budget *effort.Budget) {
		if simpler, ok := simplify.Cancel(known, budget, e); ok {
			e = simpler[0]
		}
	})
	return e
}

// simplified returns a simpler form of e that is proved equal to it, or else e.
func (r *rewriter) simplified(known []*ir.Expr, e *ir.Expr) *ir.Expr {
	if len(e.Args) == 0 {
		return e
	}
	simpler := r.guess(known, e)
	if !r.proves(known, ir.New(ir.Eq, e, simpler)) {
		return e
	}
	return simpler
}

// shortest is simplified for an expression that may be in its best form already.
func (r *rewriter) shortest(known []*ir.Expr, e *ir.Expr) *ir.Expr {
	if simpler := r.simplified(known, e); nodes(simpler) < nodes(e) {
		return simpler
	}
	return e
}

// withoutImplied drops each condition that follows from the others.
func (r *rewriter) withoutImplied(known, conditions []*ir.Expr) []*ir.Expr {
	for k := len(conditions) - 1; k >= 0; k-- {
		others := slices.Delete(slices.Clone(conditions), k, k+1)
		if r.proves(slices.Concat(known, others), conditions[k]) {
			conditions = others
		}
	}
	return conditions
}

// isTotal reports whether e can be evaluated even where the map would not have chosen to.
func (r *rewriter) isTotal(known []*ir.Expr, e *ir.Expr) bool {
	return !e.Contains(func(node *ir.Expr) bool {
		if least, limited := interval.LeastOperand(node.Op); limited {
			return !r.proves(known, ir.New(ir.Ge, node.Args[1], ir.Int(least)))
		}
		return node.Op == ir.Read || node.Op == ir.Apply || node.Op == ir.Number
	})
}

// nodes counts the distinct nodes of e.
func nodes(e *ir.Expr) (count int) {
	ir.Walk(func(*ir.Expr) { count++ }, e)
	return count
}

func dependsOn(e *ir.Expr, axis int) bool {
	return e.Contains(func(node *ir.Expr) bool { return node.Op == ir.Index && node.Int == int64(axis) })
}

// depths holds, for each expression, how many loops must be open for it to have a value.
type depths map[*ir.Expr]int

func (d depths) of(e *ir.Expr) int {
	depth, known := d[e]
	if known {
		return depth
	}
	if e.Op == ir.Index {
		depth = int(e.Int) + 1
	}
	for _, arg := range e.Args {
		depth = max(depth, d.of(arg))
	}
	d[e] = depth
	return depth
}

func depthOf(e *ir.Expr) int { return depths{}.of(e) }

// replaced returns e with value in the place of one axis's Index.
func replaced(e *ir.Expr, axis int, value *ir.Expr) *ir.Expr {
	return ir.Rewriter(func(node *ir.Expr) *ir.Expr {
		if node.Op == ir.Index && node.Int == int64(axis) {
			return value
		}
		return node
	})(e)
}

func counter(axis int) *ir.Expr { return ir.Indices(axis + 1)[axis] }

// regrouped orders the terms of each sum in e from the outermost loop to the innermost, so that the
// front of a sum can be computed outside the loops that only its end depends on.
func regrouped(e *ir.Expr) *ir.Expr {
	d := depths{}
	isSum := func(e *ir.Expr) bool { return e.Op == ir.Add || e.Op == ir.Sub }

	// insert returns sum ± term, for a sum that is in order already.
	var insert func(sum *ir.Expr, op ir.Op, term *ir.Expr) *ir.Expr
	insert = func(sum *ir.Expr, op ir.Op, term *ir.Expr) *ir.Expr {
		switch {
		case isSum(sum) && d.of(term) < d.of(sum.Args[1]):
			return ir.New(sum.Op, insert(sum.Args[0], op, term), sum.Args[1])
		case op == ir.Add && d.of(term) < d.of(sum):
			return ir.New(ir.Add, term, sum)
		}
		return ir.New(op, sum, term)
	}
	return ir.Rewriter(func(node *ir.Expr) *ir.Expr {
		if !isSum(node) {
			return node
		}
		return insert(node.Args[0], node.Op, node.Args[1])
	})(e)
}
