package solve

import (
	"slices"

	"github.com/tlc/tlc/internal/search/poly"
	"github.com/tlc/tlc/ir"
)

// A valuation computes atoms from values of the variables, to see whether those are a counterexample.
type valuation struct {
	*solver
	guess  func(*atom) poly.Int // the value of a variable, or of an operation that cannot be computed
	values map[*atom]poly.Int
	opaque []call  // those operations
	given  []*atom // atoms that were given values, and not computed
	tooFar bool    // some value is too large to compute
}

type call struct {
	atom *atom
	args []poly.Int
}

// isCounterexample reports whether the goal fails at the guessed values, and keeps them if so.
func (s *solver) isCounterexample(guess func(*atom) poly.Int) bool {
	v := &valuation{solver: s, guess: guess, values: map[*atom]poly.Int{}}
	for _, f := range s.premises {
		if sign := v.sum(f.p).Sign(); sign < 0 || sign > 0 && f.equation {
			return false
		}
	}
	if !v.tooFar {
		s.found = v
	}
	return !v.tooFar
}

func (v *valuation) sum(p poly.Sum) (total poly.Int) {
	v.Spend(len(p))
	for _, term := range p {
		product := term.Coef
		for _, id := range term.Of.Factors {
			product = product.Mul(v.atom(v.atoms[id]))
		}
		total = total.Add(product)
	}
	return total
}

func (v *valuation) atom(a *atom) poly.Int {
	value, done := v.values[a]
	if !done {
		value = v.derive(a)
		v.values[a] = value
	}
	return value
}

func (v *valuation) derive(a *atom) poly.Int {
	if a.Op == ir.Where {
		if v.sum(a.Args[0]).Is(0) {
			return v.sum(a.Args[2])
		}
		return v.sum(a.Args[1])
	}
	args := make([]poly.Int, len(a.Args))
	for i, arg := range a.Args {
		args[i] = v.sum(arg)
	}
	if value, ok := a.Compute(args); ok {
		return value
	}
	v.tooFar = v.tooFar || a.IsShift() && args[1].Sign() > 0
	for _, earlier := range v.opaque {
		if earlier.atom.Applies(a.Op, a.Head) && slices.EqualFunc(earlier.args, args, poly.Int.Equal) {
			return v.values[earlier.atom]
		}
	}
	v.opaque = append(v.opaque, call{a, args})
	return v.guess(a)
}

// point returns the valuation's variables and data. It returns nil for a nil valuation, or if a size is not an int64.
func (v *valuation) point() *Point {
	if v == nil {
		return nil
	}
	point := NewPoint()
	for _, a := range v.variables() {
		value := v.atom(a)
		n, fits := value.Int64()
		switch {
		case fits:
			point.Set(a.Head, n)
		case a.Op == ir.Index:
			point.Wide[a.Head.Int] = value.Big()
		default:
			return nil
		}
	}
	for _, read := range v.opaque {
		if read.atom.Op == ir.Read && !read.atom.IsLookup() {
			at, _ := read.args[0].Int64()
			value, _ := v.values[read.atom].Int64()
			point.Elements = append(point.Elements, Element{read.atom.Head.Buffer, at, value})
		}
	}
	return &point
}
