package solve

import (
	"cmp"
	"iter"
	"slices"

	"github.com/tlc/tlc/internal/search/poly"
	"github.com/tlc/tlc/ir"
)

// An atom is one of the table's, with what the solver knows of it.
type atom struct {
	*poly.Atom
	origin
	scales  bool     // it is a size, or part of a divisor
	truth   [2]*fact // by side, if the atom is known to be 0 or 1
	settled bool     // the facts of this branch say which of its cases applies
}

// An origin says where an atom came from. The zero value is the goal.
type origin struct {
	auxiliary  bool // a lemma brought it in, to take another atom apart
	generation int  // how many lemmas that cut at a power of two it took
}

func (a *atom) isOrder() bool { return a.Op == ir.Ge }
func (a *atom) isPower() bool { return a.Op == ir.Shl && a.Args[0].Is(1) }

func innermostFirst(a, b *atom) int { return cmp.Compare(a.ID, b.ID) }

func (s *solver) addAtom(made *poly.Atom) {
	a := &atom{Atom: made, origin: s.origin, scales: made.Op != ir.Index && made.Op != ir.Read}
	for inner := range s.atomsIn(a.Args...) {
		a.scales = a.scales && inner.scales
	}
	if a.Op == ir.Div {
		for inDivisor := range s.atomsIn(a.Args[1]) {
			inDivisor.scales = true
		}
	}
	s.atoms = append(s.atoms, a)
	s.describe(a)
}

// atomsIn yields each factor of each term of sums.
func (s *solver) atomsIn(sums ...poly.Sum) iter.Seq[*atom] {
	return func(yield func(*atom) bool) {
		for _, p := range sums {
			for id := range p.Factors() {
				if !yield(s.atoms[id]) {
					return
				}
			}
		}
	}
}

// hasAtom reports whether match accepts some factor of p.
func (s *solver) hasAtom(p poly.Sum, match func(*atom) bool) bool {
	for a := range s.atomsIn(p) {
		if match(a) {
			return true
		}
	}
	return false
}

// soleAtom returns the atom that p consists of, or nil.
func (s *solver) soleAtom(p poly.Sum) *atom {
	if a := p.Atom(); a != nil {
		return s.atoms[a.ID]
	}
	return nil
}

// variables returns the sizes, and then the indices in order.
func (s *solver) variables() []*atom {
	variables := filter(s.atoms, (*atom).IsVariable)
	slices.SortStableFunc(variables, func(a, b *atom) int {
		return cmp.Or(cmp.Compare(a.Op, b.Op), cmp.Compare(a.Head.Int, b.Head.Int))
	})
	return variables
}

// filter returns the items that keep accepts.
func filter[T any](items []T, keep func(T) bool) (kept []T) {
	for _, item := range items {
		if keep(item) {
			kept = append(kept, item)
		}
	}
	return kept
}
