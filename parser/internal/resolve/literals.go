package resolve

import (
	"fmt"
	"math"
	"math/big"
	"slices"

	"github.com/tlc/tlc/internal/diagnose"
	"github.com/tlc/tlc/ir"
)

// constant adds the nodes of a const statement.
func (r *resolver) constant(s *ir.Statement) *ir.Node {
	stored := s.Scalar
	if stored == ir.C128 {
		stored = ir.F64
	}
	values := make([]int64, len(s.Values))
	for i, e := range s.Values {
		values[i] = r.element(e, stored.Type())
	}
	buffer := &ir.Buffer{Name: s.Name, Input: -1, Type: stored.Type(), Len: ir.Int(int64(len(values))), Values: values}
	x := r.add(ir.Stored{Buffer: buffer}, s.Shape, buffer.Type)
	if stored != s.Scalar {
		return r.cast(x, s.Scalar)
	}
	return x
}

// literal returns e, which is made of numbers and sizes, as an element of t.
func (r *resolver) literal(e *ir.Expr, t ir.Type) *ir.Expr {
	isOpen := func(e *ir.Expr) bool { return e.Op == ir.Name && r.numbers[e.Name].Op != ir.Const }
	switch {
	case e.Is(0) && t.Scalar != ir.F8E8M0FNU: // the one type whose zero bytes are not 0
		return e
	case t.Scalar == ir.C128:
		value := r.literal(e, ir.F64.Type())
		if value.Is(0) {
			return value
		}
		return converted(value, ir.F64, ir.C128)
	case anyNode(e, isOpen):
		return r.openLiteral(e, t)
	case t.Known():
		return ir.Int(r.element(e, t))
	}
	n := r.evaluate(e)
	if n.isPlainZero() {
		return zero
	}
	return &ir.Expr{Op: ir.Number, Name: n.String(), Pos: e.Pos}
}

// openLiteral returns a literal that depends on open sizes, as text. If it is a size, it is required
// to fit t. Any other is checked when the sizes are bound.
func (r *resolver) openLiteral(e *ir.Expr, t ir.Type) *ir.Expr {
	value := r.withSizes(e)
	if r.isSize(e) {
		value = r.size(e)
		if value.Op == ir.Const {
			return r.literal(value, t)
		}
		if !r.requireFit(value, t) {
			failFit(e, value, t)
		}
	}
	if value.Contains(func(e *ir.Expr) bool { return e.Op == ir.Name && (e.Name == "inf" || e.Name == "nan") }) {
		// Equal texts are taken for equal values, and this one would read as the number.
		diagnose.Fail(e.Pos, "a value uses an open size that is called inf or nan; rename it, or %w", ErrSizeNeeded)
	}
	return &ir.Expr{Op: ir.Number, Name: value.String(), To: t.Scalar, Pos: e.Pos}
}

// requireFit requires a size to be a value of t.
func (r *resolver) requireFit(size *ir.Expr, t ir.Type) bool {
	least, most, limited := limits(t)
	if !limited {
		return true
	}
	fitsBelow := least == math.MinInt64 || r.Require(r.AtLeast(size, ir.Int(least)))
	return fitsBelow && (most >= math.MaxInt64 || r.Require(r.AtLeast(ir.Int(int64(most)), size)))
}

// arange resolves the source of that name. Its last value must be one that the type has.
func (r *resolver) arange(call *ir.Call) *ir.Node {
	shape := r.shape(call.Args)
	t := call.Scalar.Type()
	last := r.Sub(r.Product(shape), one)
	switch _, most, limited := limits(t); {
	case last.Op == ir.Const && last.Int >= 0:
		r.element(&ir.Expr{Op: ir.Const, Int: last.Int, Pos: call.Pos}, t)
	case limited && most < math.MaxInt64 && !r.Require(r.AtLeast(ir.Int(int64(most)), last)):
		failFit(&ir.Expr{Pos: call.Pos}, last, t)
	}
	return r.add(ir.Arange{}, shape, t)
}

// withSizes puts in the value of each name. It folds nothing, since x + 0 and x // 1 change a float.
func (r *resolver) withSizes(e *ir.Expr) *ir.Expr {
	if e.Op == ir.Name {
		return r.numbers[e.Name]
	}
	copied := *e
	copied.Args = make([]*ir.Expr, len(e.Args))
	for i, arg := range e.Args {
		copied.Args[i] = r.withSizes(arg)
	}
	return &copied
}

// isSize reports whether Python's meaning of e is its meaning as a size.
func (r *resolver) isSize(e *ir.Expr) bool {
	divides := e.Op == ir.Div || e.Op == ir.Mod
	if !divides && !slices.Contains([]ir.Op{ir.Const, ir.Name, ir.Add, ir.Sub, ir.Mul, ir.Neg, ir.Min, ir.Max}, e.Op) {
		return false
	}
	for _, arg := range e.Args {
		if !r.isSize(arg) {
			return false
		}
	}
	return !divides || r.AtLeast(r.size(e.Args[1]), zero).Holds()
}

// limits returns the range of the literals of t, if they must be integers.
func limits(t ir.Type) (least int64, most uint64, limited bool) {
	switch t.Scalar.Kind() {
	case ir.KindBool, ir.KindSigned, ir.KindUnsigned:
		least, most = t.Scalar.IntegerRange()
		return least, most, true
	case ir.KindOpaque:
		return 0, 0, t.Known()
	}
	return 0, 0, false
}

// element returns e, which has no open size, as an element of t, which is known. For c128 it
// returns the real part.
func (r *resolver) element(e *ir.Expr, t ir.Type) int64 {
	least, most, limited := limits(t)
	if limited && e.Op == ir.Const && e.Int >= 0 && uint64(e.Int) <= most {
		return e.Int // Large tables are made of these.
	}
	n := r.evaluate(e)
	if !limited {
		return floatElement(e, n, t.Scalar.Part())
	}

	whole := n.whole()
	if whole == nil || whole.Cmp(big.NewInt(least)) < 0 || whole.Cmp(new(big.Int).SetUint64(most)) > 0 {
		failFit(e, n, t)
	}
	if t.Scalar == ir.Opaque {
		return 0
	}
	if whole.IsInt64() {
		return ir.ApplyScalar(ir.Cast, ir.I64, t.Scalar, whole.Int64())
	}
	return int64(whole.Uint64())
}

// floatElement rounds n, the value of e, to a float type. It must stay the sort of value that it
// is: a finite number may not turn infinite or NaN, nor those into a number.
func floatElement(e *ir.Expr, n number, s ir.Scalar) int64 {
	x := n.toFloat(e, s != ir.F64)
	element := ir.FloatBits(s, x)
	stored := ir.FloatValue(s, element)
	switch {
	case math.IsNaN(x) == math.IsNaN(stored) && math.IsInf(x, 0) == math.IsInf(stored, 0):
	case math.IsNaN(x) || math.IsInf(x, 0) || x <= 0 && s.Float().Specials == ir.PowersOfTwo:
		diagnose.Fail(e.Pos, "%v has no value %.40v", s, n)
	default:
		largest := ir.FloatValue(s, s.Float().Largest())
		diagnose.Fail(e.Pos, "%.40v does not fit %v, whose largest finite value is %g; compute in a wider type, and cast afterwards", n, s, largest)
	}
	return element
}

func failFit(e *ir.Expr, value fmt.Stringer, t ir.Type) {
	if t.Scalar == ir.Opaque {
		diagnose.Fail(e.Pos, "the only value that a program can write for the type %v is 0, not %v", t, value)
	}
	least, most, _ := limits(t)
	diagnose.Fail(e.Pos, "%.40v does not fit %v, which holds the integers from %d to %d", value, t.Scalar, least, most)
}
