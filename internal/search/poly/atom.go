package poly

import (
	"slices"

	"github.com/tlc/tlc/internal/trusted/check"
	"github.com/tlc/tlc/ir"
)

// An AtomID is a position in Table.Atoms, and so among the atoms of a proof.
type AtomID = check.AtomID

// An Atom is an operation on sums of earlier atoms, which polynomials take for a variable. A Ge or an Eq
// compares its one argument with 0, and a Mod directly follows the Div of the same arguments.
type Atom struct {
	ID   AtomID
	Op   ir.Op
	Head *ir.Expr // says which variable, buffer or elementwise operation is meant; nil if Op says it all
	Args []Sum
	// Varies is set if the atom depends on an index or on data, and not on sizes alone.
	Varies bool

	// The atom alone.
	Monomial *Monomial
	Sum      Sum

	opaque bool // it stands for all of Head, and has no Args
}

// IsVariable reports whether a is an open size or an index.
func (a *Atom) IsVariable() bool { return a.Op == ir.Name || a.Op == ir.Index }

// IsBitwise reports whether a is an and, an or or an xor of bits.
func (a *Atom) IsBitwise() bool { return a.Op == ir.BitAnd || a.Op == ir.BitOr || a.Op == ir.BitXor }

// IsShift reports whether a is a shift.
func (a *Atom) IsShift() bool { return a.Op == ir.Shl || a.Op == ir.Shr }

// IsLookup reports whether a reads a literal.
func (a *Atom) IsLookup() bool { return a.Op == ir.Read && a.Head.Buffer.IsLiteral() }

// Applies reports whether a is the given operation, whatever its arguments.
func (a *Atom) Applies(op ir.Op, head *ir.Expr) bool {
	return a.Op == op && (head == nil || check.SameHead(a.Head, head))
}

// Rank puts atoms that vary above sizes, and later ones above earlier. So an atom ranks above all that it
// is made of, and bounds eliminate atoms from the top.
func (a *Atom) Rank() int {
	const aboveSizes = 1 << 30
	if a.Varies {
		return int(a.ID) + aboveSizes
	}
	return int(a.ID)
}

// Compute returns the value of an atom at the values of its arguments, if they decide it.
func (a *Atom) Compute(args []Int) (Int, bool) {
	switch {
	case a.Head != nil:
		return computeElement(a.Head, args)
	case a.Op == ir.Where && args[0].Is(0):
		return args[2], true
	case a.Op == ir.Where:
		return args[1], true
	case len(args) == 1:
		return compute(a.Op, args[0], Int{})
	}
	return compute(a.Op, args[0], args[1])
}

func computeElement(head *ir.Expr, args []Int) (Int, bool) {
	var small []int64
	for _, arg := range args {
		if n, fits := arg.Int64(); fits {
			small = append(small, n)
		}
	}
	n, ok := check.FoldElement(head, small)
	return IntOf(n), ok
}

func compute(op ir.Op, a, b Int) (Int, bool) {
	if n, fits := ir.Fold(op, a.small, b.small); fits && a.wide == nil && b.wide == nil {
		return IntOf(n), true
	}
	if op == ir.Shl && b.Cmp(IntOf(check.MaxLongShift)) > 0 {
		return Int{}, false
	}
	n, err := ir.FoldExact(op, a.Big(), b.Big())
	if err != nil {
		return Int{}, false
	}
	return FromBig(n), true
}

// Intern returns the atom for op(args...). head is nil if op says it all.
func (t *Table) Intern(op ir.Op, head *ir.Expr, args ...Sum) *Atom {
	// Look for it from its hash on, up to the first key that is free.
	key := hashAtom(op, head, args)
	for ; t.interned[key] != nil; key++ {
		if a := t.interned[key]; a.Applies(op, head) && slices.EqualFunc(a.Args, args, Sum.Equal) {
			return a
		}
	}

	for _, arg := range args {
		t.admit(arg)
	}
	readsData := op == ir.Read && !head.Buffer.IsLiteral()
	varies := op == ir.Index || readsData || slices.ContainsFunc(args, Sum.Varies)
	a := t.newAtom(Atom{Op: op, Head: head, Args: slices.Clone(args), Varies: varies})
	t.interned[key] = a
	if t.OnAtom != nil {
		t.OnAtom(a)
	}
	return a
}

func hashAtom(op ir.Op, head *ir.Expr, args []Sum) uint64 {
	key := uint64(op)
	if head != nil {
		key = mix(mix(key, uint64(head.Int)), uint64(head.Func))
		for _, letter := range head.Name {
			key = mix(key, uint64(letter))
		}
	}
	for _, arg := range args {
		key = arg.Hash(key)
	}
	return key
}

// Division returns the atoms x // d and x % d, which the checker wants side by side.
func (t *Table) Division(x, d Sum) (quotient, remainder *Atom) {
	return t.Intern(ir.Div, nil, x, d), t.Intern(ir.Mod, nil, x, d)
}

// Opaque returns the atom that stands for the node e, without a look inside. No proof can name it.
func (t *Table) Opaque(e *ir.Expr, varies bool) *Atom {
	if t.opaque == nil {
		t.opaque = map[*ir.Expr]*Atom{}
	}
	if t.opaque[e] == nil {
		t.opaque[e] = t.newAtom(Atom{Op: e.Op, Head: e, Varies: varies, opaque: true})
	}
	return t.opaque[e]
}

// newAtom numbers an atom, and makes its monomial in the same allocation.
func (t *Table) newAtom(a Atom) *Atom {
	if len(t.Atoms) == t.limits.Atoms {
		GiveUp()
	}
	a.ID = AtomID(len(t.Atoms))
	made := &struct {
		atom     Atom
		monomial Monomial
		factors  [1]AtomID
	}{atom: a, factors: [1]AtomID{a.ID}}
	made.atom.Monomial = t.add(&made.monomial, made.factors[:], a.Varies)
	made.atom.Sum = made.monomial.Sum()
	t.Atoms = append(t.Atoms, &made.atom)
	return &made.atom
}

// Reachable returns the atoms in sums and in their arguments, innermost first.
func (t *Table) Reachable(sums ...Sum) (reached []AtomID) {
	marked := make([]bool, len(t.Atoms))
	mark := func(sums []Sum) {
		for _, p := range sums {
			for id := range p.Factors() {
				marked[id] = true
			}
		}
	}
	mark(sums)
	for _, a := range slices.Backward(t.Atoms) {
		if marked[a.ID] {
			mark(a.Args)
			reached = append(reached, a.ID)
		}
	}
	slices.Reverse(reached)
	return reached
}
