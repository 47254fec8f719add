package simplify

import (
	"maps"
	"math"
	"slices"

	"github.com/tlc/tlc/internal/search/solve"
	"github.com/tlc/tlc/internal/trusted/check"
	"github.com/tlc/tlc/ir"
)

// Finding a point that meets the assumptions is constraint solving: narrow every atom's interval by
// every constraint, then fix one variable and narrow again. Divisions are constraints like any other,
// so a condition deep in a chain is carried back through each step to the output index.

const (
	infinity    = math.MaxInt64 // and its negative
	largestSize = 1 << 40
	solverSteps = 1_000_000 // for one point
	// solverRate is how many of those steps take as long as one of a Budget.
	solverRate = 8
)

type interval struct{ low, high int64 }

type solver struct {
	*simplifier
	atoms       []*atom
	constraints []poly // each is 0 or more
	from        side   // the end of its range at which an index is tried first
	steps       int
	after       []int64 // room for narrowBy
}

// findPoint returns a point that meets the assumptions and makes each of also 0 or more, with the least
// sizes, and indices from one end of their ranges.
func (s *simplifier) findPoint(from side, also ...poly) (Point, bool) {
	allowed := min(solverSteps, solverRate*s.budget.Steps)
	v := &solver{simplifier: s, from: from, steps: allowed, constraints: also}
	for _, known := range s.assumptions {
		v.constraints = append(v.constraints, known.p)
	}
	v.atoms = s.reachable(v.constraints...)
	domains := slices.Repeat([]interval{{-infinity, infinity}}, len(s.atoms))
	attempt(func() {
		for _, a := range v.atoms {
			switch a.op {
			case ir.Name:
				domains[a.id] = interval{0, largestSize}
			case ir.Div, ir.Mod:
				if d := s.atoms[a.id-atomID(a.op-ir.Div)].division; d != nil {
					v.constraints = append(v.constraints, d.r, d.d.plus(-1).sub(d.r), d.zero(), d.zero().scale(-1))
				}
			}
		}
	})
	domains = v.solve(domains)
	s.spend((allowed - max(v.steps, 0)) / solverRate)
	if domains == nil {
		return Point{}, false
	}
	point := solve.NewPoint()
	for _, a := range v.atoms {
		if a.isVariable() {
			point.Set(a.head, domains[a.id].low)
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

func (v *solver) solve(domains []interval) []interval {
	if !v.narrow(domains) {
		return nil
	}
	var next *atom
	for _, a := range v.atoms {
		if d := domains[a.id]; a.isVariable() && d.low < d.high && (next == nil || next.varies && !a.varies) {
			next = a
		}
	}
	if next == nil {
		return domains
	}
	d := domains[next.id]
	if d.low == -infinity || d.high == infinity {
		return nil
	}
	middle := d.low + (d.high-d.low)/2
	choices := []interval{{d.low, d.low}, {d.low + 1, middle}, {middle + 1, d.high}}
	if next.varies && v.from == upper {
		choices = []interval{{d.high, d.high}, {middle + 1, d.high - 1}, {d.low, middle}}
	}
	for _, choice := range choices {
		if choice.low <= choice.high && v.steps >= 0 {
			v.steps -= len(domains) / 8
			narrowed := slices.Clone(domains)
			narrowed[next.id] = choice
			if solution := v.solve(narrowed); solution != nil {
				return solution
			}
		}
	}
	return nil
}

// narrow reports false if some interval becomes empty, or the steps run out.
func (v *solver) narrow(domains []interval) bool {
	// Intervals can shrink by one for ever; past this many sweeps, branching is quicker.
	for sweeps, changed := 0, true; changed && sweeps < 16+4*len(v.atoms); sweeps++ {
		changed = false
		restrict := func(id atomID, to interval) bool {
			old := domains[id]
			domains[id] = interval{max(old.low, to.low), min(old.high, to.high)}
			changed = changed || domains[id] != old
			return domains[id].low <= domains[id].high
		}
		slices.Reverse(v.constraints) // so that news travels along the chain both ways
		for _, p := range v.constraints {
			if v.steps -= p.size(); v.steps < 0 || !v.narrowBy(p, domains, restrict) {
				return false
			}
		}
		for _, a := range v.atoms {
			v.steps -= len(a.args)
			if n, ok := compute(a, domains); ok && !restrict(a.id, interval{n, n}) {
				return false
			}
		}
	}
	return true
}

// narrowBy bounds each term that has one open atom by the most that the other terms can give.
func (v *solver) narrowBy(p poly, domains []interval, restrict func(atomID, interval) bool) bool {
	v.after = slices.Grow(v.after[:0], len(p))[:len(p)]
	var most, before int64
	for i := len(p) - 1; i >= 0; i-- {
		v.after[i], most = most, addEnds(most, rangeOf(p[i:i+1], domains).high, infinity)
	}
	if most < 0 {
		return false
	}
	for i, t := range p {
		if i > 0 {
			before = addEnds(before, rangeOf(p[i-1:i], domains).high, infinity)
		}
		open := slices.IndexFunc(t.Atoms, func(id atomID) bool { return domains[id].low < domains[id].high })
		if open < 0 {
			continue
		}
		coef := times(times(interval{t.Coef, t.Coef}, t.Atoms[:open], domains), t.Atoms[open+1:], domains)
		others := addEnds(before, v.after[i], infinity)
		if coef.low != coef.high || coef.low == 0 || others == infinity || others == -infinity {
			continue
		}
		reach, _ := ir.Fold(ir.Div, others, max(coef.low, -coef.low))
		to := interval{-reach, infinity}
		if coef.low < 0 {
			to = interval{-infinity, reach}
		}
		if !restrict(t.Atoms[open], to) {
			return false
		}
	}
	return true
}

func rangeOf(p poly, domains []interval) (sum interval) {
	for _, t := range p {
		product := times(interval{t.Coef, t.Coef}, t.Atoms, domains)
		sum = interval{addEnds(sum.low, product.low, -infinity), addEnds(sum.high, product.high, infinity)}
	}
	return sum
}

// times multiplies an interval by atoms.
func times(product interval, atoms []atomID, domains []interval) interval {
	for _, id := range atoms {
		d := domains[id]
		a, b := multiplyEnds(product.low, d.low), multiplyEnds(product.high, d.high)
		c, e := a, b
		if product.low != product.high && d.low != d.high {
			c, e = multiplyEnds(product.low, d.high), multiplyEnds(product.high, d.low)
		}
		product = interval{min(a, b, c, e), max(a, b, c, e)}
	}
	return product
}

// addEnds gives unknown if either end is that infinity, or the sum overflows.
func addEnds(a, b, unknown int64) int64 {
	if sum, ok := ir.Fold(ir.Add, a, b); ok && a != unknown && b != unknown {
		return sum
	}
	return unknown
}

func multiplyEnds(a, b int64) int64 {
	if product, ok := ir.Fold(ir.Mul, a, b); ok {
		return product
	} else if (a < 0) != (b < 0) {
		return -infinity
	}
	return infinity
}

// compute returns the value of an atom whose arguments are all fixed.
func compute(a *atom, domains []interval) (int64, bool) {
	if len(a.args) == 0 {
		return 0, false
	}
	args := make([]int64, 0, 3)
	for _, arg := range a.args {
		r := rangeOf(arg, domains)
		if r.low != r.high {
			return 0, false
		}
		args = append(args, r.low)
	}
	switch {
	case a.head != nil:
		return check.FoldElement(a.head, args)
	case a.op == ir.Where && args[0] != 0:
		return args[1], true
	case a.op == ir.Where:
		return args[2], true
	}
	return ir.Fold(a.op, args[0], append(args, 0)[1])
}
