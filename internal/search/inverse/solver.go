package inverse

import (
	"math/rand/v2"
	"slices"

	"github.com/tlc/tlc/ir"
)

const (
	testPoints   = 48
	maxEquations = 4096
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
	box, samples := f.adoptAll(p.Box), []map[string]int64(nil)
	for i, count := range f.Points().at(f.adopt(ir.Product(box))) {
		if count > 0 {
			samples = append(samples, f.Samples[i])
		}
	}
	if samples == nil {
		return nil
	}
	s.sizes, s.points = newPoints(samples), newPoints(slices.Repeat(samples, testPoints/len(samples)+1))
	random := rand.New(rand.NewPCG(7, 8))
	for k, size := range box {
		column := slices.Clone(s.points.at(size))
		for i, n := range column {
			if column[i] = random.Int64N(n); i == 0 {
				column[i] = n - 1
			}
		}
		i := f.variable(k)
		s.unknowns, s.points.columns[i], s.spans[i] = append(s.unknowns, i), column, s.below(size)
		if s.sizes.Always(size, ir.Eq, s.number(1)) {
			s.assumed = append(s.assumed, equation{i, s.number(0)})
		}
	}
	for k, size := range f.adoptAll(f.shape) {
		y := f.variable(len(box) + k)
		s.coordinates, s.points.columns[y], s.spans[y] = append(s.coordinates, y), s.points.at(p.Coords[k]), s.below(size)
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

// run returns the unknown index, with Index k for coordinate k, or nil.
func (s *solver) run(tabulates bool) []*ir.Expr {
	for slices.ContainsFunc(s.unknowns, s.isUnknown) {
		s.pending = slices.DeleteFunc(s.pending, func(q equation) bool { return !slices.ContainsFunc(q.left.Args, s.isUnknown) })
		if len(s.known) > maxEquations || (!s.peels || !s.peelAll() && !s.eliminate()) && !s.untangle(tabulates) {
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
			s.known[q.left], s.pending, news = q.right, append(s.pending, q), true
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
	} else if right := s.known[e]; right != nil || e.Op == ir.Index {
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
		if simpler := s.peel(q); s.learn(simpler...) {
			if progress = true; !slices.Contains(simpler, q) {
				continue
			}
		}
		s.pending = append(s.pending, q)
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
	return s.peelSum(form.terms, s.sub(q.right, form.known))
}
