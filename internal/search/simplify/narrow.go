package simplify

import (
	"maps"
	"slices"

	"github.com/tlc/tlc/internal/interval"
	"github.com/tlc/tlc/internal/search/solve"
	"github.com/tlc/tlc/internal/trusted/check"
	"github.com/tlc/tlc/ir"
)

// Finding a point that meets the assumptions is constraint solving: narrow every atom's range by
// every constraint, then fix one variable and narrow again. Divisions are constraints like any other,
// so a condition deep in a chain is carried back through each step to the output index. This proves
// nothing, and reaches chains that are far too long for package solve.

const (
	largestSize = 1 << 40
	// farEnd is where the end of a range is taken for no bound, since sums saturate a little past it.
	farEnd = 1<<63 - 1<<58

	narrowingSteps = 1_000_000 // for one point
	// narrowingRate is how many of those steps take as long as one of a Budget.
	narrowingRate = 8
)

// A narrower looks for one point.
type narrower struct {
	atoms       []*atom
	constraints []poly // each is 0 or more
	from        side   // the end of its range at which an index is tried first
	steps       int
	changed     bool    // in the present sweep
	highs       []int64 // room for narrowBy
}

// domains has the range of each atom.
type domains []interval.Range

// findPoint returns a point that meets the assumptions and makes each of also 0 or more, with the least
// sizes, and indices from one end of their ranges.
func (s *simplifier) findPoint(from side, also ...poly) (Point, bool) {
	allowed := min(narrowingSteps, narrowingRate*s.budget.Steps)
	n := &narrower{from: from, steps: allowed, constraints: also}
	for _, known := range s.assumptions {
		n.constraints = append(n.constraints, known.p)
	}
	n.atoms = s.reachable(n.constraints...)

	// Add what the atoms themselves imply.
	ranges := slices.Repeat(domains{interval.Anything}, len(s.atoms))
	attempt(func() {
		for _, a := range n.atoms {
			switch a.op {
			case ir.Name:
				ranges[a.id] = interval.Range{High: largestSize}
			case ir.Div, ir.Mod:
				if v := s.atoms[a.quotientID()].division; v != nil {
					n.constraints = append(n.constraints, v.r, v.d.plus(-1).sub(v.r), v.zero(), v.zero().scale(-1))
				}
			}
		}
	})

	ranges = n.fix(ranges)
	s.spend((allowed - max(n.steps, 0)) / narrowingRate)
	if ranges == nil {
		return Point{}, false
	}
	point := solve.NewPoint()
	for _, a := range n.atoms {
		if a.isVariable() {
			point.Set(a.head, ranges[a.id].Low)
		}
	}
	return point, true
}

// complete adds the variables that enumeration has replaced by constants.
func (p *prover) complete(point Point) Point {
	maps.Copy(point.Sizes, p.fixed.Sizes)
	maps.Copy(point.Index, p.fixed.Index)
	return point
}

// fix returns ranges narrowed to one value for each variable, or nil.
func (n *narrower) fix(ranges domains) domains {
	if !n.narrow(ranges) {
		return nil
	}

	// Take the first variable that is still open, and sizes before indices.
	var next *atom
	for _, a := range n.atoms {
		if a.isVariable() && !ranges[a.id].IsExact() && (next == nil || next.varies && !a.varies) {
			next = a
		}
	}
	if next == nil {
		return ranges
	}
	low, high := ranges[next.id].Low, ranges[next.id].High
	if low <= -farEnd || high >= farEnd {
		return nil
	}

	// Try one end, then the rest of its half, then the other half.
	middle := low + (high-low)/2
	choices := [][2]int64{{low, low}, {low + 1, middle}, {middle + 1, high}}
	if next.varies && n.from == upper {
		choices = [][2]int64{{high, high}, {middle + 1, high - 1}, {low, middle}}
	}
	for _, choice := range choices {
		if choice[0] > choice[1] || n.steps < 0 {
			continue
		}
		n.steps -= len(ranges) / 8
		narrowed := slices.Clone(ranges)
		narrowed[next.id] = interval.Range{Low: choice[0], High: choice[1]}
		if solution := n.fix(narrowed); solution != nil {
			return solution
		}
	}
	return nil
}

// narrow reports false if some range becomes empty, or the steps run out.
func (n *narrower) narrow(ranges domains) bool {
	// Ranges can shrink by one for ever; past this many sweeps, branching is quicker.
	for range 16 + 4*len(n.atoms) {
		n.changed = false
		slices.Reverse(n.constraints) // so that news travels along the chain both ways
		for _, p := range n.constraints {
			n.steps -= p.size()
			if n.steps < 0 || !n.narrowBy(p, ranges) {
				return false
			}
		}
		for _, a := range n.atoms {
			n.steps -= len(a.args)
			if value, ok := ranges.compute(a); ok && !n.restrict(&ranges[a.id], interval.Exactly(value)) {
				return false
			}
		}
		if !n.changed {
			break
		}
	}
	return true
}

// restrict narrows r, and reports whether anything is left of it.
func (n *narrower) restrict(r *interval.Range, to interval.Range) bool {
	narrowed := interval.Range{Low: max(r.Low, to.Low), High: min(r.High, to.High)}
	n.changed = n.changed || narrowed != *r
	*r = narrowed
	return r.Low <= r.High
}

// narrowBy bounds each term that has one open atom by the most that the other terms can give.
func (n *narrower) narrowBy(p poly, ranges domains) bool {
	// highs[i] is the most of all the terms after term i.
	n.highs = slices.Grow(n.highs[:0], len(p))[:len(p)]
	var most int64
	for i, t := range slices.Backward(p) {
		n.highs[i] = most
		most = addHighs(most, ranges.times(interval.Exactly(t.Coef), t.Atoms).High)
	}
	if most < 0 {
		return false
	}

	var before int64
	for i, t := range p {
		others := addHighs(before, n.highs[i])
		if open := slices.IndexFunc(t.Atoms, func(id atomID) bool { return !ranges[id].IsExact() }); open >= 0 {
			coef := ranges.times(ranges.times(interval.Exactly(t.Coef), t.Atoms[:open]), t.Atoms[open+1:])
			if coef.IsExact() && !n.restrict(&ranges[t.Atoms[open]], solutions(coef.Low, others)) {
				return false
			}
		}
		before = addHighs(before, ranges.times(interval.Exactly(t.Coef), t.Atoms).High)
	}
	return true
}

// solutions returns the x for which coef*x + others >= 0.
func solutions(coef, others int64) interval.Range {
	reach, valid := ir.Fold(ir.Div, others, max(coef, -coef))
	switch {
	case !valid || others <= -farEnd || others >= farEnd:
		return interval.Anything
	case coef < 0:
		return interval.Range{Low: interval.Anything.Low, High: reach}
	}
	return interval.Range{Low: -reach, High: interval.Anything.High}
}

// addHighs adds upper bounds, either of which may be none.
func addHighs(a, b int64) int64 {
	sum, fits := ir.Fold(ir.Add, a, b)
	if !fits || a >= farEnd || b >= farEnd {
		return interval.Anything.High
	}
	return sum
}

// times multiplies a range by atoms.
func (ranges domains) times(product interval.Range, atoms []atomID) interval.Range {
	for _, id := range atoms {
		product, _ = interval.Apply(ir.Mul, product, ranges[id])
	}
	return product
}

// value returns p's value, if the ranges decide it.
func (ranges domains) value(p poly) (sum int64, ok bool) {
	for _, t := range p {
		product := ranges.times(interval.Exactly(t.Coef), t.Atoms)
		sum, ok = ir.Fold(ir.Add, sum, product.Low)
		if !ok || !product.IsExact() || product.High >= farEnd || product.Low <= -farEnd {
			return 0, false
		}
	}
	return sum, true
}

// compute returns the value of an atom whose arguments are all fixed.
func (ranges domains) compute(a *atom) (int64, bool) {
	if len(a.args) == 0 {
		return 0, false
	}
	args := make([]int64, 0, 3)
	for _, arg := range a.args {
		value, fixed := ranges.value(arg)
		if !fixed {
			return 0, false
		}
		args = append(args, value)
	}
	switch {
	case a.head != nil:
		return check.FoldElement(a.head, args)
	case a.op == ir.Where && args[0] != 0:
		return args[1], true
	case a.op == ir.Where:
		return args[2], true
	case len(args) == 1: // a comparison with 0
		return ir.Fold(a.op, args[0], 0)
	}
	return ir.Fold(a.op, args[0], args[1])
}
