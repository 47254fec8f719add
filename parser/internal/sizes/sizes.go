// Package sizes does arithmetic on sizes that may be open, and collects the conditions on them.
//
// It computes with constants, and decides nothing about an open size. It records each operation on an
// open size unchanged, and lets a [Normalizer] propose a simpler form. That form is used only if the
// checker accepts a proof that the two are equal, under the conditions so far.
package sizes

import (
	"slices"

	"github.com/tlc/tlc/internal/diagnose"
	"github.com/tlc/tlc/ir"
)

// An Algebra makes sizes, and reports faults with [diagnose.Fail].
type Algebra struct {
	// NewNormalizer is called at the first open size. If it is nil, nothing is simplified.
	NewNormalizer func() Normalizer

	Pos        ir.Pos    // of the next requirement or fault
	Ground     ir.Ground // where the next requirement comes from
	Conditions []ir.Condition
	Refused    bool // whether the latest failure is due to the sizes, as when a requirement cannot hold; callers may set it

	normalizer Normalizer
	facts      []*ir.Expr // that each open size is 1 or more, the requirements, and lemmas; never an assumption
	shown      map[equation]bool
}

var zero, one = ir.Int(0), ir.Int(1)

// Open returns the size called name, which is 1 or more.
func (a *Algebra) Open(name string) *ir.Expr {
	size := ir.Size(name)
	a.facts = append(a.facts, ir.New(ir.Ge, size, one))
	if a.normalizer == nil && a.NewNormalizer != nil {
		a.normalizer = a.NewNormalizer()
	}
	if a.normalizer != nil {
		a.normalizer.Open(size)
	}
	return size
}

// Identical reports whether two sizes are one expression, or equal constants.
func Identical(x, y *ir.Expr) bool { return x == y || x.Op == ir.Const && y.Is(x.Int) }

// Add returns x + y.
func (a *Algebra) Add(x, y *ir.Expr) *ir.Expr { return a.Apply(ir.Add, x, y) }

// Sub returns x - y.
func (a *Algebra) Sub(x, y *ir.Expr) *ir.Expr { return a.Apply(ir.Sub, x, y) }

// Mul returns x*y.
func (a *Algebra) Mul(x, y *ir.Expr) *ir.Expr { return a.Apply(ir.Mul, x, y) }

// Apply returns x op y, for + - * // % << >>, min and max. The caller must have required a divisor
// to be positive, and a shift count not to be negative.
func (a *Algebra) Apply(op ir.Op, x, y *ir.Expr) *ir.Expr {
	if x.Op != ir.Const || y.Op != ir.Const {
		return a.simplified(op, x, y)
	}
	n, ok := ir.Fold(op, x.Int, y.Int)
	if !ok {
		diagnose.Fail(a.Pos, "%d %v %d does not fit 64 bits", x.Int, op, y.Int)
	}
	return ir.Int(n)
}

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

// A Test compares two sizes.
type Test struct{ condition *ir.Expr }

// Holds reports whether t is shown to be true, given the requirements so far.
func (t Test) Holds() bool { return t.condition.Is(1) }

// Fails reports whether t is shown to be false, given the requirements so far.
func (t Test) Fails() bool { return t.condition.Is(0) }

func decided(holds bool) Test {
	if holds {
		return Test{one}
	}
	return Test{zero}
}

// AtLeast returns the test x >= y.
func (a *Algebra) AtLeast(x, y *ir.Expr) Test {
	if x.Op == ir.Const && y.Op == ir.Const {
		return decided(x.Int >= y.Int)
	}
	return Test{a.simplified(ir.Ge, x, y)}
}

// Equal returns the test x == y.
func (a *Algebra) Equal(x, y *ir.Expr) Test {
	if Identical(x, y) || x.Op == ir.Const && y.Op == ir.Const {
		return decided(Identical(x, y))
	}
	return Test{a.simplified(ir.Eq, x, y)}
}

// Where returns x if t holds, and else y.
func (a *Algebra) Where(t Test, x, y *ir.Expr) *ir.Expr {
	switch {
	case t.Holds() || Identical(x, y):
		return x
	case t.Fails():
		return y
	}
	return a.simplified(ir.Where, t.condition, x, y)
}

// Require makes it a requirement that one of the options holds. It reports false if all are shown to fail.
func (a *Algebra) Require(options ...Test) bool {
	if slices.ContainsFunc(options, Test.Holds) {
		return a.addRequirement(one)
	}
	either := zero
	for _, option := range options {
		if !option.Fails() {
			either = ir.New(ir.Or, either, option.condition)
		}
	}
	if either != zero && a.normalizer != nil {
		form, err := a.normalizer.Require(either)
		either = a.checked(either, form, err)
	}
	return a.addRequirement(either)
}

// DivideExactly requires x to be a multiple of d, which must be positive, and returns x / d. It
// fails if x is shown to be no such multiple.
func (a *Algebra) DivideExactly(x, d *ir.Expr) (*ir.Expr, bool) {
	divides := ir.New(ir.Eq, ir.New(ir.Mod, x, d), zero)
	quotient := ir.New(ir.Div, x, d)
	if divides.Op == ir.Const || a.normalizer == nil {
		return quotient, a.addRequirement(divides)
	}
	dividesForm, quotientForm, err := a.normalizer.Divide(x, d)
	if !a.addRequirement(a.checked(divides, dividesForm, err)) {
		return nil, false
	}
	return a.checked(quotient, quotientForm, nil), true
}

// addRequirement makes a condition a requirement, and reports whether it may hold.
func (a *Algebra) addRequirement(condition *ir.Expr) bool {
	a.Refused = condition.Is(0)
	if condition.Op != ir.Const {
		a.Conditions = append(a.Conditions, ir.Condition{Holds: condition, Ground: a.Ground, Pos: a.Pos})
		a.facts = append(a.facts, condition)
	}
	return !a.Refused
}
