package simplify

import (
	"slices"

	"github.com/tlc/tlc/internal/interval"
	"github.com/tlc/tlc/internal/search/poly"
	"github.com/tlc/tlc/internal/search/solve"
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
	constraints []poly.Sum // each is 0 or more
	from        poly.Side  // the end of its range at which an index is tried first
	steps       int
	changed     bool    // in the present sweep
	failed      bool    // likewise: a range is empty, or the steps ran out
	highs       []int64 // room for narrowBy
}

// domains has the range of each atom.
type domains []interval.Range

// findPoint returns a point that meets the assumptions and makes each of also 0 or more, with the least
// sizes, and indices from one end of their ranges.
func (s *simplifier) findPoint(from poly.Side, also ...poly.Sum) (Point, bool) {
	allowed := min(narrowingSteps, narrowingRate*s.Budget.Steps)
	n := &narrower{from: from, steps: allowed, constraints: also}
	for _, known := range s.assumptions {
		n.constraints = append(n.constraints, known.p)
	}
	n.atoms = s.reachable(n.constraints...)

	// Add what the atoms themselves imply.
	ranges := slices.Repeat(domains{interval.Anything}, len(s.atoms))
	for _, a := range n.atoms {
		if a.Op == ir.Name {
			ranges[a.ID] = interval.Range{High: largestSize}
		}
		n.constraints = append(n.constraints, s.impliedBy(a)...)
	}
	n.constraints = slices.DeleteFunc(n.constraints, func(p poly.Sum) bool { return !p.IsNarrow() })

	ranges = n.fix(ranges)
	s.Spend((allowed - max(n.steps, 0)) / narrowingRate)
	if ranges == nil {
		return Point{}, false
	}
	point := solve.NewPoint()
	for _, a := range n.atoms {
		if a.IsVariable() {
			point.Set(a.Head, ranges[a.ID].Low)
		}
	}
	return point, true
}

// impliedBy returns the constraints that tie a quotient or a remainder to its dividend.
func (s *simplifier) impliedBy(a *atom) []poly.Sum {
	v := a.division
	if a.Op == ir.Mod {
		v = s.atoms[a.ID-1].division // which has the two atoms for its q and r
	}
	if v == nil {
		return nil
	}
	return []poly.Sum{v.r, v.d.Plus(-1).Sub(v.r), v.zero(), v.zero().Neg()}
}

// fix returns ranges narrowed to one value for each variable, or nil.
func (n *narrower) fix(ranges domains) domains {
	isLeft := n.narrow(ranges)
	if !isLeft {
		return nil
	}

	// Take the first variable that is still open, and sizes before indices.
	var next *atom
	for _, a := range n.atoms {
		if a.IsVariable() && !ranges[a.ID].IsExact() && (next == nil || next.Varies && !a.Varies) {
			next = a
		}
	}
	if next == nil {
		return ranges
	}
	low := ranges[next.ID].Low
	high := ranges[next.ID].High
	if low <= -farEnd || high >= farEnd {
		return nil
	}

	// Try one end, then the rest of its half, then the other half.
	middle := low + (high-low)/2
	choices := [][2]int64{{low, low}, {low + 1, middle}, {middle + 1, high}}
	if next.Varies && n.from == poly.Upper {
		choices = [][2]int64{{high, high}, {middle + 1, high - 1}, {low, middle}}
	}
	for _, choice := range choices {
		if choice[0] > choice[1] || n.steps < 0 {
			continue
		}
		n.steps -= len(ranges) / 8
		narrowed := slices.Clone(ranges)
		narrowed[next.ID] = interval.Range{Low: choice[0], High: choice[1]}
		solution := n.fix(narrowed)
		if solution != nil {
			return solution
		}
	}
	return nil
}

// narrow reports false if some range becomes empty, or the steps run out.
func (n *narrower) narrow(ranges domains) bool {
	// Ranges can shrink by one for ever; past this many sweeps, branching is quicker.
	for range 16 + 4*len(n.atoms) {
		n.sweep(ranges)
		if n.failed || !n.changed {
			break
		}
	}
	return !n.failed
}

// sweep narrows by each constraint, and then computes each atom that it can.
func (n *narrower) sweep(ranges domains) {
	n.changed = false
	n.failed = false
	slices.Reverse(n.constraints) // so that news travels along the chain both ways
	for _, p := range n.constraints {
		n.steps -= p.Size()
		n.narrowBy(p, ranges)
		n.failed = n.failed || n.steps < 0
		if n.failed {
			return
		}
	}
	for _, a := range n.atoms {
		n.steps -= len(a.Args)
		if value, isFixed := ranges.compute(a); isFixed && !n.failed {
			n.restrict(&ranges[a.ID], interval.Exactly(value))
		}
	}
}

func (n *narrower) restrict(r *interval.Range, to interval.Range) {
	narrowed := interval.Range{Low: max(r.Low, to.Low), High: min(r.High, to.High)}
	n.changed = n.changed || narrowed != *r
	*r = narrowed
	n.failed = n.failed || r.Low > r.High
}

// narrowBy bounds each term that has one open atom by the most that the other terms can give.
func (n *narrower) narrowBy(p poly.Sum, ranges domains) {
	// highs[i] is the most of all the terms after term i.
	n.highs = slices.Grow(n.highs[:0], len(p))[:len(p)]
	var most int64
	for i, t := range slices.Backward(p) {
		n.highs[i] = most
		most = addHighs(most, ranges.product(t, -1).High)
	}
	if most < 0 {
		n.failed = true
		return
	}

	var before int64
	for i, t := range p {
		others := addHighs(before, n.highs[i])
		open := slices.IndexFunc(t.Of.Factors, func(id poly.AtomID) bool { return !ranges[id].IsExact() })
		if coef := ranges.product(t, open); open >= 0 && coef.IsExact() {
			n.restrict(&ranges[t.Of.Factors[open]], solutions(coef.Low, others))
		}
		before = addHighs(before, ranges.product(t, -1).High)
	}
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

// product bounds a term, but for its factor at one position, if that is not -1.
func (ranges domains) product(t poly.Term, but int) interval.Range {
	coef, _ := t.Coef.Int64()
	product := interval.Exactly(coef)
	for i, id := range t.Of.Factors {
		if i != but {
			product, _ = interval.Apply(ir.Mul, product, ranges[id])
		}
	}
	return product
}

// value returns p's value, if the ranges decide it.
func (ranges domains) value(p poly.Sum) (sum poly.Int, isFixed bool) {
	for _, t := range p {
		product := ranges.product(t, -1)
		if !product.IsExact() || product.High >= farEnd || product.Low <= -farEnd {
			return sum, false
		}
		sum = sum.Plus(product.Low)
	}
	return sum, true
}

// compute returns the value of an atom whose arguments are all fixed.
func (ranges domains) compute(a *atom) (int64, bool) {
	if len(a.Args) == 0 {
		return 0, false
	}
	args := make([]poly.Int, 0, 3)
	for _, arg := range a.Args {
		value, isFixed := ranges.value(arg)
		if !isFixed {
			return 0, false
		}
		args = append(args, value)
	}
	value, isDecided := a.Compute(args)
	n, fits := value.Int64()
	return n, isDecided && fits
}
