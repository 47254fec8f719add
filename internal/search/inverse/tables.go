package inverse

import (
	"slices"

	"github.com/tlc/tlc/ir"
)

// maxTable is the most elements of a table that is made by enumeration. Its proof enumerates too.
const maxTable = 1 << 16

// lookUp reads a table. The position is kept in range even outside the branch, where guards evaluate it.
func (s *solver) lookUp(values []int64, position *ir.Expr) *ir.Expr {
	if length := s.number(int64(len(values))); !s.isIndex(position, length) {
		position = s.mod(position, length)
	}
	return s.intern(s.table(values).At(position))
}

// peelTable solves table[x] = y, if no element of the table comes twice.
func (s *solver) peelTable(read, y *ir.Expr) []equation {
	r, fixed := s.fixedSpan(read)
	if !fixed || r.High-r.Low >= ir.MaxTableLength {
		return nil
	}
	inverse := make([]int64, r.High-r.Low+1)
	taken := make([]bool, len(inverse))
	for position, value := range read.Buffer.Values {
		if value < r.Low || value > r.High { // The branch does not read it.
			continue
		}
		if taken[value-r.Low] {
			return nil
		}
		inverse[value-r.Low] = int64(position)
		taken[value-r.Low] = true
	}
	return []equation{{read.Args[0], s.lookUp(inverse, s.sub(y, s.number(r.Low)))}}
}

// A knot is a set of equations that share unknowns, and that cannot be peeled.
type knot struct {
	equations  []equation
	leaves     []*ir.Expr // the unknowns in their left sides
	parameters []*ir.Expr // the known parts of their left sides
}

// untangle solves one knot, as a matrix of bits or else by trying every value of its unknowns.
func (s *solver) untangle(tabulates bool) bool {
	return slices.ContainsFunc(s.knots(), func(k knot) bool {
		return s.peels && s.learn(s.invertMatrix(k)...) || tabulates && s.learn(s.tabulate(k)...)
	})
}

// knots groups the pending equations by the unknowns that they share.
func (s *solver) knots() (knots []knot) {
	for _, q := range s.pending {
		k := s.knotOf(q)
		knots = slices.DeleteFunc(knots, func(other knot) bool {
			shares := slices.ContainsFunc(other.leaves, func(leaf *ir.Expr) bool { return slices.Contains(k.leaves, leaf) })
			if shares {
				k = knot{union(other.equations, k.equations), union(other.leaves, k.leaves), union(other.parameters, k.parameters)}
			}
			return shares
		})
		knots = append(knots, k)
	}
	return knots
}

func union[T comparable](a, b []T) []T {
	return slices.Concat(a, slices.DeleteFunc(slices.Clone(b), func(x T) bool { return slices.Contains(a, x) }))
}

// knotOf returns the knot of one equation.
func (s *solver) knotOf(q equation) knot {
	k := knot{equations: []equation{q}}
	tangled := map[*ir.Expr]bool{} // whether a node has an unknown index under it
	ir.Walk(func(e *ir.Expr) {
		tangled[e] = e.Op == ir.Index && s.isUnknown(e) || slices.ContainsFunc(e.Args, func(arg *ir.Expr) bool { return tangled[arg] })
	}, q.left)

	// Go down until a node is known, or is an unknown that is taken whole.
	seen := map[*ir.Expr]bool{}
	var visit func(*ir.Expr)
	visit = func(e *ir.Expr) {
		switch {
		case seen[e] || e.Op == ir.Const:
		case !tangled[e]:
			k.parameters = append(k.parameters, e)
		case e.Op == ir.Index || s.isSmallDigit(e):
			k.leaves = append(k.leaves, e)
		default:
			for _, arg := range e.Args {
				visit(arg)
			}
		}
		seen[e] = true
	}
	visit(q.left)
	return k
}

// isSmallDigit reports whether e is a remainder of an axis that has an open size, or is known but for it.
func (s *solver) isSmallDigit(e *ir.Expr) bool {
	f := s.fieldOf(e)
	if f.base.Op != ir.Index || f.modulus == nil || !s.isUnknown(e) {
		return false
	}
	_, fixed := s.fixedSpan(f.base)
	return !fixed || !s.isUnknown(s.div(f.base, f.modulus))
}

// A grid numbers all the values that some expressions can have together.
type grid struct {
	lows, extents []int64
	count         int64
}

func (s *solver) gridOf(exprs []*ir.Expr) (grid, bool) {
	g := grid{count: 1}
	for _, e := range exprs {
		r, fixed := s.fixedSpan(e)
		if !fixed || r.High < r.Low || r.High-r.Low >= maxTable/g.count {
			return g, false
		}
		g.lows = append(g.lows, r.Low)
		g.extents = append(g.extents, r.High-r.Low+1)
		g.count *= r.High - r.Low + 1
	}
	return g, true
}

// tabulate evaluates a knot at every value of its leaves and parameters, and looks the leaves up by
// the right sides and the parameters.
func (s *solver) tabulate(k knot) []equation {
	variables := slices.Concat(k.leaves, k.parameters)

	// Each key of the table has its value in the coordinates, and an equal expression that has a fixed span.
	keys := slices.Clone(k.parameters)
	given := each(k.parameters, s.value)
	bounded := slices.Clone(keys)
	for _, q := range k.equations {
		keys = append(keys, q.left)
		given = append(given, q.right)
		if _, fixed := s.fixedSpan(q.right); fixed {
			bounded = append(bounded, q.right)
		} else {
			bounded = append(bounded, q.left)
		}
	}
	from, small := s.gridOf(variables)
	to, smallKeys := s.gridOf(bounded)
	if !small || !smallKeys {
		return nil
	}

	// One point for each combination of the variables.
	points := newPoints(slices.Repeat(s.sizes.sizes[:1], int(from.count)))
	stride := int64(1)
	for j, variable := range variables {
		column := make([]int64, from.count)
		for i := range from.count {
			column[i] = from.lows[j] + i/stride%from.extents[j]
		}
		points.columns[variable] = column
		stride *= from.extents[j]
	}

	// Each leaf gets a table, with its value at each point where the keys of that point lead.
	position := func(parts []*ir.Expr) *ir.Expr {
		sum := s.number(0)
		for j, part := range parts {
			sum = s.add(s.mul(s.number(to.extents[j]), sum), s.sub(part, s.number(to.lows[j])))
		}
		return sum
	}
	solved := make([]equation, len(k.leaves))
	for j, leaf := range k.leaves {
		table := make([]int64, to.count)
		values := points.at(leaf)
		for i, at := range points.at(position(keys)) {
			if 0 <= at && at < to.count {
				table[at] = values[i]
			}
		}
		solved[j] = equation{leaf, s.lookUp(table, position(given))}
	}
	return solved
}
