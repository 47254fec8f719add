package inverse

import (
	"math/rand/v2"
	"slices"

	"github.com/tlc/tlc/internal/interval"
	"github.com/tlc/tlc/internal/search/poly"
	"github.com/tlc/tlc/ir"
)

const (
	testPoints    = 48   // at which each equation is tested
	venturePoints = 1024 // more, since then they alone decide
	maxEquations  = 4096 // of one branch
)

// An equation says what the coordinates tell of an expression in the unknown index.
type equation struct{ left, right *ir.Expr }

// A solver inverts one branch. Its first variables are the unknown index, and the rest the coordinates.
type solver struct {
	*finder
	unknowns, coordinates []*ir.Expr
	atoms                 *poly.Table

	sizes    points  // those at which the box is not empty
	points   points  // each with an index in the box, and the coordinates that it leads to
	inBranch []int64 // by point: whether the branch's conditions hold

	limits map[*ir.Expr]interval.Span // of the variables, and from the branch's conditions
	spans  map[*ir.Expr]interval.Span // what follows from those

	assumed []equation            // from the box and the conditions
	pending []equation            // not yet peeled
	known   map[*ir.Expr]*ir.Expr // the right side of each left side
	values  map[*ir.Expr]*ir.Expr // what follows from known so far; nil for nothing
	fields  []knownField
}

// newSolver returns nil if the box is empty at every sample.
func (f *finder) newSolver(b branch) *solver {
	// At small sizes much holds by accident, so a venture leaves them out.
	samples := slices.Concat(f.sizes.sizes, f.large)
	count := testPoints
	if f.ventures {
		count = venturePoints
		if f.large != nil {
			samples = f.large
		}
	}
	samples = newPoints(samples).meeting(ir.New(ir.Gt, ir.Product(b.box), ir.Int(0)))
	if samples == nil {
		return nil
	}
	s := &solver{
		finder: f, atoms: poly.NewTable(f.budget(mapSteps), poly.Narrow),
		sizes: newPoints(samples), points: newPoints(slices.Repeat(samples, count/len(samples)+1)),
		limits: map[*ir.Expr]interval.Span{}, spans: map[*ir.Expr]interval.Span{},
		known: map[*ir.Expr]*ir.Expr{}, values: map[*ir.Expr]*ir.Expr{},
	}

	// Declare the variables.
	random := rand.New(rand.NewPCG(7, 8))
	for k, size := range b.box {
		s.unknowns = append(s.unknowns, s.declare(size, draw(random, s.points.at(size))))
		if s.sizes.always(size, ir.Eq, s.number(1)) {
			s.assumed = append(s.assumed, equation{s.unknowns[k], s.number(0)})
		}
	}
	for k, size := range f.shape {
		s.coordinates = append(s.coordinates, s.declare(size, s.points.at(b.coords[k])))
	}

	// State what is known of them.
	s.inBranch = s.points.at(s.adopt(ir.All(b.when...)))
	for _, condition := range b.when {
		s.assume(s.adopt(condition))
	}
	for k, y := range s.coordinates {
		s.learn(equation{b.coords[k], y})
	}
	for _, q := range s.assumed {
		s.learn(q)
	}
	return s
}

// declare returns the next variable, which is an index below size and has a value at each point.
func (s *solver) declare(size *ir.Expr, values []int64) *ir.Expr {
	variable := s.variable(len(s.unknowns) + len(s.coordinates))
	s.points.columns[variable] = values
	s.limits[variable] = interval.Span{Low: s.number(0), High: s.sub(s.adopt(size), s.number(1))}
	return variable
}

// draw returns an index below each of sizes. The first is the last that it can be.
func draw(random *rand.Rand, sizes []int64) []int64 {
	indices := make([]int64, len(sizes))
	for i, n := range sizes {
		indices[i] = random.Int64N(n)
	}
	indices[0] = sizes[0] - 1
	return indices
}

// run returns the unknown index, with Index k for coordinate k, or nil.
func (s *solver) run(tabulates bool) []*ir.Expr {
	for slices.ContainsFunc(s.unknowns, s.isUnknown) {
		// An equation whose operands are all known has no more to tell.
		s.pending = slices.DeleteFunc(s.pending, func(q equation) bool { return !slices.ContainsFunc(q.left.Args, s.isUnknown) })
		if len(s.known) > maxEquations {
			return nil
		}
		peeled := s.peels && (s.peelAll() || s.eliminate() || s.rejoinDigits())
		if !peeled && !s.untangle(tabulates) {
			return nil
		}
	}
	renamed := map[*ir.Expr]*ir.Expr{}
	for k, y := range s.coordinates {
		renamed[y] = s.variable(k)
	}
	return each(each(s.unknowns, s.value), s.substitution(renamed))
}

// agree reports whether no point of the branch shows a and b to differ.
func (s *solver) agree(a, b *ir.Expr) bool {
	left := s.points.at(a)
	right := s.points.at(b)
	for i, inside := range s.inBranch {
		if inside != 0 && left[i] != right[i] && left[i] != invalid && right[i] != invalid {
			return false
		}
	}
	return true
}

// learn adds equations, if all seem to hold and some are news.
func (s *solver) learn(equations ...equation) (news bool) {
	if !every(equations, func(q equation) bool { return s.agree(q.left, q.right) }) {
		return false
	}
	for _, q := range equations {
		if s.isUnknown(q.left) {
			news = true
			s.known[q.left] = q.right
			s.pending = append(s.pending, q)
			clear(s.values)
			s.learnField(q)
		}
	}
	return news
}

func (s *solver) isUnknown(e *ir.Expr) bool { return s.value(e) == nil }

// value returns e in terms of the coordinates, or nil.
func (s *solver) value(e *ir.Expr) *ir.Expr {
	if !s.varies[e] {
		return e
	}
	if right := s.known[e]; right != nil || e.Op == ir.Index {
		return right
	}
	value, done := s.values[e]
	if done {
		return value
	}

	// It follows from its operands, from its plainer form, or from other digits of the same number.
	if args := each(e.Args, s.value); !slices.Contains(args, nil) {
		value = s.withArgs(e, args)
	} else if plain := s.arithmetic(e); plain != e {
		value = s.value(plain)
	} else {
		value = s.fieldValue(e)
	}
	s.values[e] = value
	return value
}

// peelAll replaces each equation that it can by simpler ones.
func (s *solver) peelAll() (progress bool) {
	equations := s.pending
	s.pending = nil
	for _, q := range equations {
		simpler := s.peel(q)
		learnt := s.learn(simpler...)
		progress = progress || learnt
		if !learnt || slices.Contains(simpler, q) {
			s.pending = append(s.pending, q)
		}
	}
	return progress
}

// peel returns equations that together say as much as q.
func (s *solver) peel(q equation) []equation {
	switch e := s.arithmetic(q.left); {
	case e.Op == ir.Mod && s.isDigit(e):
		return s.peelRemainder(q, s.linear(e.Args[0]), e.Args[1])
	case e.Op == ir.Read && e.Buffer.IsLiteral():
		return s.peelTable(e, q.right)
	case e.Op == ir.BitXor && !s.isSum(e):
		return s.peelXor(e, q.right)
	}
	form := s.linearInside(q.left)
	return s.peelSum(form.summands, s.sub(q.right, form.known))
}
