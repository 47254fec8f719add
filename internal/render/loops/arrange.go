package loops

import (
	"slices"

	"github.com/tlc/tlc/ir"
)

// Limits on the size of the code.
const (
	maxSplits        = 4   // branches and cuts around one statement, each of which repeats the code in it
	maxUnrolled      = 16  // stores in the place of a loop
	maxUnrolledNodes = 160 // in all of them
)

// An arranger writes the statements for one box.
type arranger struct {
	*rewriter
	box      []*ir.Expr
	copyable func(*ir.Buffer) bool
}

// A place is a point in a nest.
type place struct {
	value  *ir.Expr   // of the elements that are written there
	known  []*ir.Expr // what holds there
	splits int        // how many more branches and cuts it may have
}

// A stretch is a part of one loop, which may be empty.
type stretch struct {
	place
	axis     int
	from, to *ir.Expr
	limits   []*ir.Expr // what holds of each index in it, beyond what is known outside it
	// hasPeriod says that the loop has been cut around one period of a division. That is most of a roll
	// or a pad, and there would be no end to the others.
	hasPeriod bool
}

// body returns the place inside the stretch's loop.
func (s stretch) body() place {
	return place{s.value, slices.Concat(s.known, s.limits), s.splits}
}

// inside returns the statements for a place at which the loops before axis are open.
func (a arranger) inside(axis int, p place) []Statement {
	if axis == len(a.box) {
		return []Statement{Store{regrouped(p.value)}}
	}
	return a.arrange(stretch{place: p, axis: axis, from: zero, to: a.box[axis]})
}

// arrange returns the first form of a stretch that applies.
func (a arranger) arrange(s stretch) []Statement {
	for _, form := range []func(stretch) []Statement{a.branch, a.run, a.cut} {
		if statements := form(s); statements != nil {
			return statements
		}
	}
	return a.loop(s, a.inside(s.axis+1, s.body()))
}

// branch takes out of a stretch a choice that is the same all through it.
func (a arranger) branch(s stretch) []Statement {
	if s.splits == 0 {
		return nil
	}
	var test *ir.Expr // the outermost one wins, since the walk comes to it last
	d := depths{}
	ir.Walk(func(e *ir.Expr) {
		isWork := e == s.value || d.of(e) > s.axis // Anything else is computed outside the stretch anyway.
		if e.Op == ir.Where && isWork && d.of(e.Args[0]) <= s.axis {
			test = e.Args[0]
		}
	}, s.value)
	if test == nil || !a.isTotal(s.known, test) {
		return nil
	}
	holds := a.assuming(s, test, withChoice(s.value, test, 1))
	fails := a.assuming(s, ir.New(ir.Not, test), withChoice(s.value, test, 2))
	return []Statement{Branch{Test: regrouped(test), Then: a.arrange(holds), Else: a.arrange(fails)}}
}

// assuming returns a stretch within a branch, where it has a value.
func (a arranger) assuming(s stretch, condition, value *ir.Expr) stretch {
	s.splits--
	s.known = append(slices.Clip(s.known), condition)
	s.value = a.simplified(s.body().known, value)
	return s
}

// withChoice replaces each Where that has a test by one of its arguments.
func withChoice(value, test *ir.Expr, chosen int) *ir.Expr {
	return ir.Rewriter(func(e *ir.Expr) *ir.Expr {
		if e.Op == ir.Where && e.Args[0] == test {
			return e.Args[chosen]
		}
		return e
	})(value)
}

// run writes a stretch, with all the loops inside it, as one copy or as zeros.
func (a arranger) run(s stretch) []Statement {
	isRead := s.value.Op == ir.Read && a.copyable(s.value.Buffer)
	if !isRead && !s.value.Is(0) {
		return nil
	}
	width := ir.Product(a.box[s.axis+1:])
	count := ir.New(ir.Mul, ir.New(ir.Sub, s.to, s.from), width)
	count = regrouped(a.shortest(s.known, count))
	if count.Is(1) {
		return nil
	}
	if !isRead {
		return []Statement{Clear{count}}
	}

	// The input is read in order if its position, less the output's, is the same all through the stretch.
	known := s.body().known
	offset := ir.Linearize(ir.Indices(len(a.box))[s.axis:], a.box[s.axis:])
	origin := a.simplified(known, ir.New(ir.Sub, s.value.Args[0], offset))
	if depthOf(origin) > s.axis {
		return nil
	}
	if !s.from.Is(0) {
		origin = ir.New(ir.Add, origin, ir.New(ir.Mul, s.from, width))
	}
	return []Statement{Copy{count, regrouped(origin), s.value.Buffer}}
}

// isShort reports whether a value is stored so few times that each store can be written out.
func isShort(stores, value *ir.Expr) bool {
	return stores.Op == ir.Const && stores.Int <= maxUnrolled && int(stores.Int)*nodes(value) <= maxUnrolledNodes
}

// iterations returns the index at each iteration of a stretch, if it is short with the loops inside it.
func (a arranger) iterations(s stretch) (indices []*ir.Expr) {
	count := a.shortest(s.known, ir.New(ir.Sub, s.to, s.from))
	if count.Op != ir.Const || !isShort(ir.New(ir.Mul, count, ir.Product(a.box[s.axis+1:])), s.value) {
		return nil
	}
	for i := range count.Int {
		indices = append(indices, ir.New(ir.Add, s.from, ir.Int(i)))
	}
	return indices
}

// unrolled writes out some iterations of a loop.
func (a arranger) unrolled(s stretch, indices []*ir.Expr) (statements []Statement) {
	for _, i := range indices {
		iteration := s.place
		iteration.value = a.simplified(s.known, replaced(s.value, s.axis, i))
		statements = append(statements, a.inside(s.axis+1, iteration)...)
	}
	return statements
}
