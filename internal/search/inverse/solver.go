package inverse

import (
	"math/rand/v2"
	"slices"

	"github.com/tlc/tlc/ir"
)

const (
	testPoints    = 48
	venturePoints = 1024 // more, since then they alone decide
	maxEquations  = 4096
)

// An equation says what the coordinates tell of an expression in the unknown index.
type equation struct{ left, right *ir.Expr }

// A solver inverts one piece. Its first variables are the unknown index, and the rest the coordinates.
type solver struct {
	*finder
	unknowns, coordinates []*ir.Expr

	sizes, points Points
	inPiece       []int64 // by point: whether the piece's conditions hold
	spans         map[*ir.Expr]span

	assumed, pending []equation
	known            map[*ir.Expr]*ir.Expr // the right side of each left side
	values           map[*ir.Expr]*ir.Expr // what follows from known so far; nil for nothing
	fields           []knownField
}

// newSolver returns nil if the box is empty at every sample.
func (f *finder) newSolver(p Piece) *solver {
	s := &solver{finder: f, spans: map[*ir.Expr]span{}, known: map[*ir.Expr]*ir.Expr{}, values: map[*ir.Expr]*ir.Expr{}}
	box := f.adoptAll(p.Box)
	var samples []map[string]int64
	for i, count := range f.Points().at(f.adopt(ir.Product(box))) {
		if count > 0 {
			samples = append(samples, f.Samples[i])
		}
	}
	if samples == nil {
		return nil
	}
	points := testPoints
	if f.ventures {
		points = venturePoints
	}
	s.sizes = newPoints(samples)
	s.points = newPoints(slices.Repeat(samples, points/len(samples)+1))

	// Each point has an index drawn from the box, and the coordinates that it leads to.
	random := rand.New(rand.NewPCG(7, 8))
	for k, size := range box {
		i := f.variable(k)
		s.unknowns = append(s.unknowns, i)
		s.points.columns[i] = draw(random, s.points.at(size))
		s.spans[i] = s.below(size)
		if s.sizes.Always(size, ir.Eq, s.number(1)) {
			s.assumed = append(s.assumed, equation{i, s.number(0)})
		}
	}
	for k, size := range f.adoptAll(f.shape) {
		y := f.variable(len(box) + k)
		s.coordinates = append(s.coordinates, y)
		s.points.columns[y] = s.points.at(p.Coords[k])
		s.spans[y] = s.below(size)
	}

	s.inPiece = s.points.at(f.adopt(ir.All(p.When...)))
	for _, condition := range f.adoptAll(p.When) {
		s.assume(condition)
	}
	for k, y := range s.coordinates {
		s.learn(equation{p.Coords[k], y})
	}
	for _, q := range s.assumed {
		s.learn(q)
	}
	return s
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

// agree reports whether no point of the piece shows a and b to differ.
func (s *solver) agree(a, b *ir.Expr) bool {
	left, right := s.points.at(a), s.points.at(b)
	for i, inside := range s.inPiece {
		if inside != 0 && left[i] != right[i] && left[i] != invalid && right[i] != invalid {
			return false
		}
	}
	return true
}

// learn adds equations, if all seem to hold and some are news.
func (s *solver) learn(equations ...equation) (news bool) {
	if slices.ContainsFunc(equations, func(q equation) bool { return !s.agree(q.left, q.right) }) {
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

// value returns e in summands of the coordinates, or nil.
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
	case e.Op == ir.Mod && !s.varies[e.Args[1]]:
		return s.peelRemainder(q, s.linear(e.Args[0]), e.Args[1])
	case e.Op == ir.Read && e.Buffer.IsLiteral():
		return s.peelTable(e, q.right)
	case e.Op == ir.BitXor && !s.isSum(e):
		return s.peelXor(e, q.right)
	}
	form := s.linearInside(q.left)
	return s.peelSum(form.summands, s.sub(q.right, form.known))
}
