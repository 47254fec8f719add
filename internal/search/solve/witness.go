package solve

import (
	"slices"

	"github.com/tlc/tlc/internal/trusted/check"
	"github.com/tlc/tlc/ir"
)

// A witness computes atoms from values of the variables, to see whether those are a counterexample.
type witness struct {
	*solver
	guess  func(*atom) integer // the value of a variable, or of an operation that cannot be computed
	values map[*atom]integer
	opaque []call  // those operations
	given  []*atom // atoms that were given values, and not computed
	tooFar bool    // some value is too large to compute
}

type call struct {
	atom *atom
	args []integer
}

// isCounterexample reports whether the goal fails at the guessed values, and keeps them if so.
func (s *solver) isCounterexample(guess func(*atom) integer) bool {
	w := &witness{solver: s, guess: guess, values: map[*atom]integer{}}
	for _, f := range s.premises {
		if sign := w.sum(f.p).sign(); sign < 0 || sign > 0 && f.equation {
			return false
		}
	}
	if !w.tooFar {
		s.found = w
	}
	return !w.tooFar
}

func (w *witness) sum(p sum) (total integer) {
	w.spend(len(p))
	for _, e := range p {
		product := e.coef
		for _, id := range w.unknowns[e.column].atoms {
			product = product.mul(w.atom(w.atoms[id]))
		}
		total = total.add(product)
	}
	return total
}

func (w *witness) atom(a *atom) integer {
	value, done := w.values[a]
	if !done {
		value = w.derive(a)
		w.values[a] = value
	}
	return value
}

func (w *witness) derive(a *atom) integer {
	if a.op == ir.Where {
		if w.sum(a.args[0]).is(0) {
			return w.sum(a.args[2])
		}
		return w.sum(a.args[1])
	}
	args := make([]integer, len(a.args))
	for i, arg := range a.args {
		args[i] = w.sum(arg)
	}
	if value, ok := compute(a, args); ok {
		return value
	}
	w.tooFar = w.tooFar || a.isShift() && args[1].sign() > 0
	for _, earlier := range w.opaque {
		if earlier.atom.sameOperation(a.op, a.head) && slices.EqualFunc(earlier.args, args, func(x, y integer) bool { return x.cmp(y) == 0 }) {
			return w.values[earlier.atom]
		}
	}
	w.opaque = append(w.opaque, call{a, args})
	return w.guess(a)
}

// compute returns the value of an atom other than a where, if its arguments decide it.
func compute(a *atom, args []integer) (integer, bool) {
	if a.head != nil {
		var small []int64
		for _, arg := range args {
			if n, fits := arg.int64(); fits {
				small = append(small, n)
			}
		}
		n, ok := check.FoldElement(a.head, small)
		return whole(n), ok
	}
	var second integer // a comparison's is 0
	if len(args) > 1 {
		second = args[1]
	}
	if args[0].wide == nil && second.wide == nil {
		if n, ok := ir.Fold(a.op, args[0].small, second.small); ok {
			return whole(n), true
		}
	}
	if a.op == ir.Shl && second.cmp(whole(check.MaxLongShift)) > 0 {
		return integer{}, false
	}
	n, err := ir.FoldExact(a.op, args[0].big(), second.big())
	if err != nil {
		return integer{}, false
	}
	return fromBig(n), true
}

// point returns the witness's variables and data. It returns nil for a nil witness, or if a size is not an int64.
func (w *witness) point() *Point {
	if w == nil {
		return nil
	}
	point := NewPoint()
	for _, a := range w.variables() {
		value := w.atom(a)
		n, fits := value.int64()
		switch {
		case fits:
			point.Set(a.head, n)
		case a.op == ir.Index:
			point.Wide[a.head.Int] = value.big()
		default:
			return nil
		}
	}
	for _, read := range w.opaque {
		if read.atom.op == ir.Read && !read.atom.isTable() {
			at, _ := read.args[0].int64()
			value, _ := w.values[read.atom].int64()
			point.Elements = append(point.Elements, Element{read.atom.head.Buffer, at, value})
		}
	}
	return &point
}

// variables returns the sizes, and then the indices in order.
func (s *solver) variables() []*atom {
	variables := slices.DeleteFunc(slices.Clone(s.atoms), func(a *atom) bool { return !a.isVariable() })
	slices.SortStableFunc(variables, compareVariables)
	return variables
}

func compareVariables(a, b *atom) int {
	if a.op != b.op {
		return int(a.op) - int(b.op)
	}
	return int(a.head.Int - b.head.Int)
}
