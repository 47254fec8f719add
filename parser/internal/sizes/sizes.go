// Package sizes does arithmetic on sizes that may be open, and collects the conditions on them.
//
// A size is a constant, or a polynomial in canonical form over open sizes and over subterms such
// as n // 2. The package is trusted: what it calls evident is never proved again. So it reasons
// only in a few simple ways, and leaves everything else as a requirement.
package sizes

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/tlc/tlc/internal/diagnose"
	"github.com/tlc/tlc/ir"
)

// ErrOverflow reports a size that is not an int64.
var ErrOverflow = errors.New("a size does not fit 64 bits")

// An Algebra makes sizes. Its methods take constants and the sizes that it made, and report faults
// with [diagnose.Fail]. The zero value is ready to use.
type Algebra struct {
	Pos        ir.Pos    // of the next requirement or fault
	Ground     ir.Ground // of the next requirement
	Conditions []ir.Condition
	Refused    bool // whether the last call of Require reported false

	polys    map[*ir.Expr]poly
	exprs    map[string]*ir.Expr // by the key of the polynomial
	atoms    map[string]*atom    // by the operator and the keys of the arguments
	required map[string]bool     // by the keys of the options
	work     int
}

// What a search for evidence counts for against ir.MaxSizeWork, beside the terms that it handles.
const (
	comparisonWork = 20
	divisionWork   = 300
)

// Open returns the size called name, which is 1 or more.
func (a *Algebra) Open(name string) *ir.Expr {
	size := a.atom(name, func() *ir.Expr { return ir.Size(name) }).poly()
	assume(size.minus(constant(1)))
	return a.expr(size)
}

// Opaque returns a size that stands for e, of which nothing is known.
func (a *Algebra) Opaque(e *ir.Expr) *ir.Expr {
	return a.expr(a.atom(fmt.Sprintf("%p", e), func() *ir.Expr { return e }).poly())
}

func (a *Algebra) atom(key string, build func() *ir.Expr) *atom {
	if a.atoms == nil {
		a.polys = map[*ir.Expr]poly{}
		a.exprs = map[string]*ir.Expr{}
		a.atoms = map[string]*atom{}
		a.required = map[string]bool{}
	}
	if a.atoms[key] == nil {
		a.atoms[key] = &atom{id: len(a.atoms), expr: build()}
	}
	return a.atoms[key]
}

// operation returns the atom x op y. Its expression is a new node, never folded: two atoms that shared
// one would be taken for each other.
func (a *Algebra) operation(op ir.Op, x, y poly) *atom {
	return a.atom(op.String()+x.key()+","+y.key(), func() *ir.Expr {
		return &ir.Expr{Op: op, Args: []*ir.Expr{a.expr(x), a.expr(y)}}
	})
}

func (a *Algebra) poly(e *ir.Expr) poly {
	if e.Op == ir.Const {
		return a.checked(constant(e.Int))
	}
	p, ok := a.polys[e]
	if !ok {
		panic("sizes: " + e.String() + " is from another algebra")
	}
	return p
}

// checked charges for p, and fails if it could not be computed.
func (a *Algebra) checked(p poly) poly {
	a.work += p.weight()
	if a.work > ir.MaxSizeWork {
		p.err = ir.ErrSizeWork
	}
	if p.err != nil {
		diagnose.Fail(a.Pos, "%w", p.err)
	}
	return p
}

// expr returns the one expression for p.
func (a *Algebra) expr(p poly) *ir.Expr {
	if n, ok := a.checked(p).constant(); ok {
		return ir.Int(n)
	}
	key := p.key()
	if a.exprs[key] == nil {
		e := p.expr()
		a.exprs[key] = e
		a.polys[e] = p
	}
	return a.exprs[key]
}

// Add returns x + y.
func (a *Algebra) Add(x, y *ir.Expr) *ir.Expr { return a.Apply(ir.Add, x, y) }

// Sub returns x - y.
func (a *Algebra) Sub(x, y *ir.Expr) *ir.Expr { return a.Apply(ir.Sub, x, y) }

// Mul returns x*y.
func (a *Algebra) Mul(x, y *ir.Expr) *ir.Expr { return a.Apply(ir.Mul, x, y) }

// Product returns the number of elements of a shape.
func (a *Algebra) Product(shape []*ir.Expr) *ir.Expr {
	if len(shape) == 1 {
		return shape[0]
	}
	fixed := int64(1)
	var open []*ir.Expr
	for _, size := range shape {
		if size.Op != ir.Const {
			open = append(open, size)
			continue
		}
		product, fits := ir.Fold(ir.Mul, fixed, size.Int)
		if !fits {
			diagnose.Fail(a.Pos, "the product of %s does not fit 64 bits", ir.ShapeString(shape))
		}
		fixed = product
	}
	product := ir.Int(fixed)
	for _, size := range open {
		product = a.Mul(product, size)
	}
	return product
}

// Apply returns x op y, for + - * // % << >>, min and max. The caller must have required a divisor
// to be positive, and a shift count not to be negative.
func (a *Algebra) Apply(op ir.Op, x, y *ir.Expr) *ir.Expr {
	if x.Op == ir.Const && y.Op == ir.Const {
		n, ok := ir.Fold(op, x.Int, y.Int)
		if !ok {
			diagnose.Fail(a.Pos, "%d %v %d does not fit 64 bits", x.Int, op, y.Int)
		}
		return ir.Int(n)
	}
	p, q := a.poly(x), a.poly(y)
	switch op {
	case ir.Add:
		return a.expr(p.plus(q))
	case ir.Sub:
		return a.expr(p.minus(q))
	case ir.Mul:
		return a.expr(p.times(q))
	case ir.Div:
		return a.expr(a.divideOriented(p, q).quotient)
	case ir.Mod:
		return a.expr(a.divideOriented(p, q).remainder)
	case ir.Shl, ir.Shr:
		return a.shift(op, x, y)
	}
	return a.expr(a.extreme(op, p, q))
}

func (a *Algebra) shift(op ir.Op, x, count *ir.Expr) *ir.Expr {
	switch {
	case count.Op == ir.Const && op == ir.Shl:
		return a.Mul(x, a.Apply(ir.Shl, ir.Int(1), count))
	case count.Op == ir.Const && count.Int < 63:
		return a.Apply(ir.Div, x, ir.Int(1<<count.Int))
	case op == ir.Shl:
		power := a.operation(op, constant(1), a.poly(count)).poly()
		assume(power.minus(constant(1)))
		return a.Mul(x, a.expr(power))
	}
	shifted := a.operation(op, a.poly(x), a.poly(count)).poly()
	if nonNegative(a.poly(x)) {
		assume(shifted)
		assume(a.poly(x).minus(shifted))
	}
	return a.expr(shifted)
}

// extreme returns min(x, y) or max(x, y).
func (a *Algebra) extreme(op ir.Op, x, y poly) poly {
	a.work += divisionWork

	// If their order is evident, the result is one of them.
	if nonNegative(x.minus(y)) {
		x, y = y, x
	}
	if nonNegative(y.minus(x)) {
		if op == ir.Min {
			return x
		}
		return y
	}

	// Otherwise it is an atom, the same for either order of the arguments, and they bound it.
	if cmp.Or(cmp.Compare(x.weight(), y.weight()), cmp.Compare(y.key(), x.key())) < 0 {
		x, y = y, x
	}
	m := a.operation(op, x, y).poly()
	for _, p := range [...]poly{x, y} {
		if op == ir.Min {
			assume(p.minus(m))
			continue
		}
		assume(m.minus(p))
		if low, ok := lowerBound(p); ok {
			assume(m.minus(constant(low)))
		}
	}
	assumeEither(m, x, y)
	return m
}

// assumeEither gives p, which equals x or y, a lower bound that they share.
func assumeEither(p, x, y poly) {
	for low := range int64(2) {
		if nonNegative(x.minus(constant(low))) && nonNegative(y.minus(constant(low))) {
			assume(p.minus(constant(low)))
		}
	}
}

// Where returns x if c holds, and else y.
func (a *Algebra) Where(c Test, x, y *ir.Expr) *ir.Expr {
	switch {
	case c.verdict == holds || Identical(x, y):
		return x
	case c.verdict == fails:
		return y
	}
	p, q := a.poly(x), a.poly(y)
	key := "where " + c.key() + "," + p.key() + "," + q.key()
	choice := a.atom(key, func() *ir.Expr { return ir.New(ir.Where, a.written(c), x, y) }).poly()
	assumeEither(choice, p, q)
	return a.expr(choice)
}

// Identical reports whether two sizes have one canonical form.
func Identical(x, y *ir.Expr) bool { return x == y || x.Op == ir.Const && y.Is(x.Int) }
