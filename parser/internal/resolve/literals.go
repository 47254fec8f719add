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
	case e.Is(0):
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
		if value = r.size(e); value.Op == ir.Const {
			return r.literal(value, t)
		}
		least, most, limited := limits(t)
		if limited && least > math.MinInt64 && !r.Require(r.AtLeast(value, ir.Int(least))) ||
			limited && most < math.MaxInt64 && !r.Require(r.AtLeast(ir.Int(int64(most)), value)) {
			failFit(e, value, t)
		}
	}
	if value.Contains(func(e *ir.Expr) bool { return e.Op == ir.Name && (e.Name == "inf" || e.Name == "nan") }) {
		// Equal texts are taken for equal values, and this one would read as the number.
		diagnose.Fail(e.Pos, "a value uses an open size that is called inf or nan; rename it, or %w", ErrSizeNeeded)
	}
	return &ir.Expr{Op: ir.Number, Name: value.String(), To: t.Scalar, Pos: e.Pos}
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

// limits returns the range of the literals of t, unless it takes any number.
func limits(t ir.Type) (least int64, most uint64, limited bool) {
	spare := 64 - 8*t.Size
	switch s := t.Scalar; {
	case s.IsSigned():
		return math.MinInt64 >> spare, math.MaxInt64 >> spare, true
	case s.IsInteger():
		return 0, math.MaxUint64 >> spare, true
	case s == ir.Bool:
		return 0, 1, true
	}
	return 0, 0, t.Scalar == ir.Opaque && t.Known()
}

// element returns e, which has no open size, as an element of t, which is known and is not c128.
func (r *resolver) element(e *ir.Expr, t ir.Type) int64 {
	least, most, limited := limits(t)
	if limited && e.Op == ir.Const && e.Int >= 0 && uint64(e.Int) <= most {
		return e.Int // Large tables are made of these.
	}
	n := r.evaluate(e)
	if !limited {
		return ir.ApplyScalar(ir.Cast, ir.F64, t.Scalar, int64(math.Float64bits(n.toFloat(e, t.Scalar != ir.F64))))
	}
	whole := n.whole()
	if whole == nil || whole.Cmp(big.NewInt(least)) < 0 || whole.Cmp(new(big.Int).SetUint64(most)) > 0 {
		failFit(e, n, t)
	}
	if whole.IsInt64() {
		return whole.Int64()
	}
	return int64(whole.Uint64())
}

func failFit(e *ir.Expr, value fmt.Stringer, t ir.Type) {
	if t.Scalar == ir.Opaque {
		diagnose.Fail(e.Pos, "the only value that a program can write for the type %v is 0, not %v", t, value)
	}
	least, most, _ := limits(t)
	diagnose.Fail(e.Pos, "%.40v does not fit %v, which holds the integers from %d to %d", value, t.Scalar, least, most)
}
