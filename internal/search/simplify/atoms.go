package simplify

import (
	"slices"

	"github.com/tlc/tlc/internal/trusted/check"
	"github.com/tlc/tlc/ir"
)

// An atom is an operation that polynomials treat as a variable.
type atom struct {
	id   atomID
	poly poly // the atom alone
	op   ir.Op
	head *ir.Expr
	args []poly
	// varies is set if the atom depends on an index or on data, and not on sizes alone.
	varies bool

	// division is set for a Div or Mod with a positive divisor. A Mod's may have a more canonical
	// quotient than the Div before it.
	division *division
	// twin is set on an element with expanded arguments: the first element that expanded to it.
	twin *expansion

	// What is known of the atom, by side.
	assumed [2]bound         // from the assumptions
	limits  [2][]limit       // relative to earlier atoms
	derived [2]derivedBounds // from what it is

	tightening int // calls of tighten that are under way
}

// derivedBounds are current while the simplifier's epoch is theirs.
type derivedBounds struct {
	epoch  int
	bounds []bound
	best   bound // of those, and the assumed one
}

// quotientID returns the Div of a Div or a Mod, which is the atom before a Mod.
func (a *atom) quotientID() atomID {
	if a.op == ir.Mod {
		return a.id - 1
	}
	return a.id
}

func (a *atom) isVariable() bool { return a.op == ir.Name || a.op == ir.Index }

// intern returns the atom for op(args...). head is nil if op says it all.
func (s *simplifier) intern(op ir.Op, head *ir.Expr, args ...poly) *atom {
	// Look for it from its hash on, up to the first key that is free.
	key := hashAtom(op, head, args)
	for ; ; key++ {
		id, taken := s.interned[key]
		if !taken {
			break
		}
		a := s.atoms[id]
		if a.op == op && slices.EqualFunc(a.args, args, poly.equal) && (head == nil || check.SameHead(a.head, head)) {
			return a
		}
	}

	s.spend(4)
	a := s.spareAtom()
	*a = atom{id: atomID(len(s.atoms)), op: op, head: head, args: args}
	a.poly = poly{{Coef: 1, Atoms: []atomID{a.id}}}
	a.varies = op == ir.Index || op == ir.Read && !head.Buffer.IsLiteral() || slices.ContainsFunc(args, s.varies)
	written := check.Atom{Op: op, Head: head}
	for _, arg := range args {
		written.Args = append(written.Args, check.Poly(arg))
	}
	s.interned[key] = a.id
	s.atoms = append(s.atoms, a)
	s.proof.Atoms = append(s.proof.Atoms, written)
	return a
}

func hashAtom(op ir.Op, head *ir.Expr, args []poly) uint64 {
	key := uint64(op)
	if head != nil {
		key += uint64(head.Int)<<8 + uint64(head.Func)<<32
		for _, r := range head.Name {
			key = key*131 + uint64(r)<<8
		}
	}
	for _, arg := range args {
		key = arg.hash(key)
	}
	return key
}

// spareAtom returns an atom of an earlier pass, if one is left.
func (s *simplifier) spareAtom() *atom {
	if spares := s.atoms[len(s.atoms):cap(s.atoms)]; len(spares) > 0 && spares[0] != nil {
		return spares[0]
	}
	return new(atom)
}

func (s *simplifier) termVaries(t term) bool {
	return slices.ContainsFunc(t.Atoms, func(id atomID) bool { return s.atoms[id].varies })
}

func (s *simplifier) varies(p poly) bool { return slices.ContainsFunc(p, s.termVaries) }

// split parts a term into its coefficient in sizes, and its atoms that vary.
func (s *simplifier) split(t term) (sizes term, varying []atomID) {
	sizes.Coef = t.Coef
	for _, id := range t.Atoms {
		if s.atoms[id].varies {
			varying = append(varying, id)
		} else {
			sizes.Atoms = append(sizes.Atoms, id)
		}
	}
	return sizes, varying
}

// atomsOf returns the distinct atoms of p in the order in which bounds eliminate them: those that
// vary before sizes, and later ones before earlier.
func (s *simplifier) atomsOf(p poly) []*atom {
	atoms := make([]*atom, 0, len(p))
	for _, t := range p {
		for _, id := range t.Atoms {
			atoms = append(atoms, s.atoms[id])
		}
	}
	slices.SortFunc(atoms, func(a, b *atom) int { return b.rank() - a.rank() })
	return slices.Compact(atoms)
}

// top returns the first of atomsOf(p), or nil for a constant.
func (s *simplifier) top(p poly) (top *atom) {
	for _, t := range p {
		for _, id := range t.Atoms {
			if a := s.atoms[id]; top == nil || a.rank() > top.rank() {
				top = a
			}
		}
	}
	return top
}

// varyingRank is above the rank of every size.
const varyingRank = 1 << 30

// rank orders atoms as atomsOf does, the highest first.
func (a *atom) rank() int {
	if a.varies {
		return int(a.id) + varyingRank
	}
	return int(a.id)
}

// soleVarying returns the atom of p that varies, if there is just one.
func (s *simplifier) soleVarying(p poly) *atom {
	atoms := s.atomsOf(p)
	if len(atoms) == 0 || !atoms[0].varies || len(atoms) > 1 && atoms[1].varies {
		return nil
	}
	return atoms[0]
}

// reachable returns the atoms in polys and in their arguments, innermost first.
func (s *simplifier) reachable(polys ...poly) []*atom {
	marked := make([]bool, len(s.atoms))
	mark := func(polys []poly) {
		for _, p := range polys {
			for _, t := range p {
				for _, id := range t.Atoms {
					marked[id] = true
				}
			}
		}
	}
	mark(polys)
	var atoms []*atom
	for _, a := range slices.Backward(s.atoms) {
		if marked[a.id] {
			mark(a.args)
			atoms = append(atoms, a)
		}
	}
	slices.Reverse(atoms)
	return atoms
}
