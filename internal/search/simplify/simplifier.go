package simplify

import (
	"slices"

	"github.com/tlc/tlc/internal/search/effort"
	"github.com/tlc/tlc/internal/search/poly"
	"github.com/tlc/tlc/internal/trusted/check"
	"github.com/tlc/tlc/ir"
)

// A style says how far to go with a division that does not come out exactly.
type style uint8

const (
	// cancel keeps it as an opaque digit, in the form that a later step can undo.
	cancel style = iota
	// nest also splits off digits and merges quotients of quotients, which a later step can still undo.
	nest
	// normalise splits digits wherever a common factor allows. It gives equal digits equal forms,
	// but destroys the patterns that cancel, so it comes after.
	normalise
)

// A simplifier makes one pass over expressions under one set of assumptions.
type simplifier struct {
	*poly.Evaluator
	style style
	atoms []*atom // by ID

	// What is assumed.
	assumptions   []inequality
	unfiled       []inequality // those that are no one atom's relation, such as (h - 1)*(w - h) >= 0
	substitutions []substitution
	related       bool  // some assumption says more than the range of one atom
	atomsAfter    []int // by given: how many atoms there were after it

	// What is derived from that. The epoch advances with each assumption, and the tables are cleared.
	epoch     int
	divisions map[uint64]*division    // by hash
	searched  map[uint64]searchResult // by hash

	nesting int // of rewrites within rewrites
	fuel    int // what is left for the search for one inequality
}

// An atom is one of the table's, with what the simplifier knows of it.
type atom struct {
	*poly.Atom

	// division is set for a Div or Mod with a positive divisor. A Mod's may have a more canonical
	// quotient than the Div before it.
	division *division
	// twin is set on an element with expanded arguments: the first element that expanded to it.
	twin *expansion

	// By side.
	assumed   [2]bound         // from the assumptions
	relations [2][]relation    // to earlier atoms
	derived   [2]derivedBounds // from what it is

	tightening int // calls of tighten that are under way
}

// newSimplifier returns a simplifier that has taken in the givens.
func newSimplifier(style style, let check.Let, given []*ir.Expr, budget *effort.Budget) *simplifier {
	s := &simplifier{style: style, epoch: 1, divisions: map[uint64]*division{}, searched: map[uint64]searchResult{}}
	s.Evaluator = poly.NewEvaluator(poly.NewTable(budget, poly.Narrow), strategy{s})
	s.Let = let
	s.OnAtom = s.addAtom
	s.Spend(20)
	s.assumeAll(given)
	return s
}

func (s *simplifier) addAtom(a *poly.Atom) {
	s.atoms = append(s.atoms, &atom{Atom: a})

	// A choice between 1 and 0 is its test.
	if a.Op == ir.Where && a.Args[1].Is(1) && a.Args[2].Is(0) {
		if premises := s.within(poly.One, a.Args[0]); premises != nil {
			equation := s.axiom(a.ID, check.Definition, premises...)
			s.substitutions = append(s.substitutions, substitution{a.Monomial, a.Sum.Sub(a.Args[0]), equation})
		}
	}
}

// soleAtom returns the atom that p consists of, or nil.
func (s *simplifier) soleAtom(p poly.Sum) *atom {
	if a := p.Atom(); a != nil {
		return s.atoms[a.ID]
	}
	return nil
}

// top returns the first of atomsOf(p), for a p that is not a constant.
func (s *simplifier) top(p poly.Sum) *atom { return s.atoms[p.Top().ID] }

// atomsOf returns the distinct atoms of p, by descending rank.
func (s *simplifier) atomsOf(p poly.Sum) []*atom {
	atoms := make([]*atom, 0, len(p))
	for id := range p.Factors() {
		atoms = append(atoms, s.atoms[id])
	}
	slices.SortFunc(atoms, func(a, b *atom) int { return b.Rank() - a.Rank() })
	return slices.Compact(atoms)
}

// soleVarying returns the atom of p that varies, if there is just one.
func (s *simplifier) soleVarying(p poly.Sum) *atom {
	atoms := s.atomsOf(p)
	if len(atoms) == 0 || !atoms[0].Varies || len(atoms) > 1 && atoms[1].Varies {
		return nil
	}
	return atoms[0]
}

// reachable returns the atoms in sums and in their arguments, innermost first.
func (s *simplifier) reachable(sums ...poly.Sum) (atoms []*atom) {
	for _, id := range s.Reachable(sums...) {
		atoms = append(atoms, s.atoms[id])
	}
	return atoms
}
