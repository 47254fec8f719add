// Package normalize proposes plain forms for open sizes, and for the conditions on them.
//
// A size is a constant, or a polynomial in open sizes and in subterms such as n // 2. The resolver takes
// a form only with a proof, so a mistake here can only leave a size as it was written. But goals are
// stated in these forms, so stored certificates need them to stay as they are.
package normalize

import (
	"cmp"
	"errors"
	"math"

	"github.com/tlc/tlc/internal/diagnose"
	"github.com/tlc/tlc/internal/search/effort"
	"github.com/tlc/tlc/internal/search/poly"
	"github.com/tlc/tlc/ir"
	"github.com/tlc/tlc/parser"
)

var errOverflow = errors.New("a size does not fit 64 bits")

// A normalizer serves one graph.
type normalizer struct {
	table *poly.Table
	known []*knowledge // by atom

	sums       map[*ir.Expr]poly.Sum // of each size
	tests      map[*ir.Expr]test     // of each comparison
	forms      map[string]*ir.Expr   // by the key of the sum
	operations map[string]*poly.Atom // by the operator and the keys of the arguments
	required   map[string]bool       // by the keys of the options
	work       int

	arguer
}

// What a search for evidence counts for against ir.MaxSizeWork, beside the terms that it handles.
const (
	comparisonWork = 20
	divisionWork   = 300
)

// New returns a normalizer that knows no size.
func New() parser.Normalizer {
	n := &normalizer{
		table: poly.NewTable(&effort.Budget{Steps: math.MaxInt}, poly.Narrow),
		sums:  map[*ir.Expr]poly.Sum{}, tests: map[*ir.Expr]test{}, forms: map[string]*ir.Expr{},
		operations: map[string]*poly.Atom{}, required: map[string]bool{},
	}
	n.arguer = newArguer(n.leastOf)
	return n
}

// attempt runs work, and returns the error for a limit that it passes.
func (n *normalizer) attempt(work func()) (err error) {
	defer diagnose.Catch(nil, &err)
	if n.isExhausted() {
		return ir.ErrSizeWork
	}
	if !poly.Attempt(work) {
		return ir.ErrSizeTerms
	}
	return nil
}

// checked charges for p, and fails if it passes a limit.
func (n *normalizer) checked(p poly.Sum) poly.Sum {
	n.work += p.Size()
	switch {
	case n.work > ir.MaxSizeWork:
		diagnose.Fail(ir.Pos{}, "%w", ir.ErrSizeWork)
	case p.Size() > ir.MaxSizeTerms:
		diagnose.Fail(ir.Pos{}, "%w", ir.ErrSizeTerms)
	case !p.IsNarrow() || !p.Neg().IsNarrow():
		diagnose.Fail(ir.Pos{}, "%w", errOverflow)
	}
	return p
}

// Open notes that a size is 1 or more.
func (n *normalizer) Open(size *ir.Expr) { n.assume(n.sum(size).Plus(-1)) }

// Simplify returns the form of an operation. It also remembers the operation itself, which takes the
// form's place if no proof is found.
func (n *normalizer) Simplify(operation *ir.Expr) (form *ir.Expr, err error) {
	err = n.attempt(func() {
		if operation.Op.IsComparison() {
			n.tests[operation] = n.compare(operation)
			form = n.testForm(n.tests[operation])
		} else {
			n.sums[operation] = n.apply(operation)
			form = n.form(n.sums[operation])
		}
	})
	return form, err
}

// sum returns the polynomial of a size. One that was not made here is an atom, of which nothing is known.
func (n *normalizer) sum(size *ir.Expr) poly.Sum {
	if size.Op == ir.Const {
		return n.checked(poly.Number(size.Int))
	}
	if p, known := n.sums[size]; known {
		return p
	}
	return n.newAtom(size).Sum
}

func (n *normalizer) newAtom(e *ir.Expr) *poly.Atom {
	atom := n.table.Opaque(e, false)
	n.known = append(n.known, &knowledge{})
	n.sums[e] = atom.Sum
	return atom
}

// operation returns the atom x op y. Its expression is a new node, never folded: two atoms that shared
// one would be taken for each other.
func (n *normalizer) operation(op ir.Op, x, y poly.Sum) *poly.Atom {
	name := op.String() + key(x) + "," + key(y)
	if n.operations[name] == nil {
		n.operations[name] = n.newAtom(&ir.Expr{Op: op, Args: []*ir.Expr{n.form(x), n.form(y)}})
	}
	return n.operations[name]
}

func (n *normalizer) apply(operation *ir.Expr) poly.Sum {
	args := operation.Args
	x := n.sum(args[len(args)-2])
	y := n.sum(args[len(args)-1])
	switch operation.Op {
	case ir.Add:
		return x.Add(y)
	case ir.Sub:
		return x.Sub(y)
	case ir.Mul:
		return product(x, y)
	case ir.Div:
		return n.divideOriented(x, y).quotient
	case ir.Mod:
		return n.divideOriented(x, y).remainder
	case ir.Shl, ir.Shr:
		return n.shift(operation.Op, x, y)
	case ir.Where:
		return n.choice(n.tests[args[0]], x, y)
	}
	return n.extreme(operation.Op, x, y)
}

// product returns x*y. It gives up at once if that is far past the limit before like terms are added.
func product(x, y poly.Sum) poly.Sum {
	if len(x)*y.Size()+len(y)*x.Size() > 8*ir.MaxSizeTerms {
		poly.GiveUp()
	}
	return x.Mul(y)
}

// maxShift is the greatest count for which a power of two is an int64.
const maxShift = 62

func (n *normalizer) shift(op ir.Op, x, count poly.Sum) poly.Sum {
	fixed, isFixed := count.Int64()
	switch {
	case isFixed && op == ir.Shl:
		return x.Scale(poly.TwoToThe(int(min(fixed, maxShift+1))))
	case isFixed && fixed <= maxShift:
		return n.divideOriented(x, poly.Number(1<<fixed)).quotient
	case op == ir.Shl:
		power := n.operation(op, poly.One, count).Sum
		n.assume(power.Plus(-1))
		return product(x, power)
	}
	shifted := n.operation(op, x, count).Sum
	if n.isNatural(x) {
		n.assume(shifted)
		n.assume(x.Sub(shifted))
	}
	return shifted
}

// extreme returns min(x, y) or max(x, y).
func (n *normalizer) extreme(op ir.Op, x, y poly.Sum) poly.Sum {
	n.work += divisionWork

	// If their order is evident, the result is one of them.
	if n.isNatural(x.Sub(y)) {
		x, y = y, x
	}
	if n.isNatural(y.Sub(x)) {
		if op == ir.Min {
			return x
		}
		return y
	}

	// Otherwise it is an atom, the same for either order of the arguments, and they bound it.
	if cmp.Or(cmp.Compare(x.Size(), y.Size()), cmp.Compare(key(y), key(x))) < 0 {
		x, y = y, x
	}
	result := n.operation(op, x, y).Sum
	for _, p := range [...]poly.Sum{x, y} {
		if op == ir.Min {
			n.assume(p.Sub(result))
			continue
		}
		n.assume(result.Sub(p))
		if low, ok := n.lowerBound(p); ok {
			n.assume(result.Sub(poly.Constant(low)))
		}
	}
	n.assumeEither(result, x, y)
	return result
}

// choice returns where(t, x, y).
func (n *normalizer) choice(t test, x, y poly.Sum) poly.Sum {
	switch t.verdict {
	case holds:
		return x
	case fails:
		return y
	}
	name := "where " + t.key() + "," + key(x) + "," + key(y)
	if n.operations[name] == nil {
		n.operations[name] = n.newAtom(ir.New(ir.Where, n.testForm(t), n.form(x), n.form(y)))
	}
	result := n.operations[name].Sum
	n.assumeEither(result, x, y)
	return result
}

// assumeEither gives p, which equals x or y, a lower bound that they share.
func (n *normalizer) assumeEither(p, x, y poly.Sum) {
	for low := range int64(2) {
		if n.isNatural(x.Plus(-low)) && n.isNatural(y.Plus(-low)) {
			n.assume(p.Plus(-low))
		}
	}
}
