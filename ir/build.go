package ir

import (
	"math/big"
	"slices"
)

var zero, one = Int(0), Int(1)

// Int returns the constant n.
func Int(n int64) *Expr { return &Expr{Op: Const, Int: n} }

// BigInt returns n as a constant or, if it does not fit an int64, as arithmetic on constants.
func BigInt(n *big.Int) *Expr {
	if n.IsInt64() {
		return Int(n.Int64())
	}
	const base = 1 << 32
	high, low := new(big.Int).DivMod(n, big.NewInt(base), new(big.Int))
	return New(Add, New(Mul, BigInt(high), Int(base)), Int(low.Int64()))
}

// Ints returns each of ns as a constant.
func Ints[T ~int | ~int64](ns []T) []*Expr {
	exprs := make([]*Expr, len(ns))
	for i, n := range ns {
		exprs[i] = Int(int64(n))
	}
	return exprs
}

// Fixed returns the values of exprs, if all are constants.
func Fixed(exprs []*Expr) ([]int64, bool) {
	values := make([]int64, len(exprs))
	for i, e := range exprs {
		if e.Op != Const {
			return nil, false
		}
		values[i] = e.Int
	}
	return values, true
}

// Size returns the open size called name.
func Size(name string) *Expr { return &Expr{Op: Name, Name: name} }

// Indices returns Index 0 to Index rank-1.
func Indices(rank int) []*Expr {
	index := make([]*Expr, rank)
	for k := range index {
		index[k] = &Expr{Op: Index, Int: int64(k)}
	}
	return index
}

// New returns op(args...) for an operator that [Op.IsArithmetic]. It folds constants and drops neutral
// operands, but never an operand that could be invalid.
func New(op Op, args ...*Expr) *Expr {
	if folded := foldTrivial(op, args); folded != nil {
		return folded
	}
	if len(args) != 2 {
		return &Expr{Op: op, Args: slices.Clone(args)}
	}

	// Most nodes are binary, and take one allocation together with their arguments.
	binary := &struct {
		Expr
		args [2]*Expr
	}{Expr{Op: op}, [2]*Expr{args[0], args[1]}}
	binary.Args = binary.args[:]
	return &binary.Expr
}

// foldTrivial returns what op(args...) is if a constant argument settles that, and otherwise nil.
func foldTrivial(op Op, args []*Expr) *Expr {
	first := args[0]
	last := args[len(args)-1]

	// A constant on the left may choose a branch, be neutral, or settle the result.
	if first.Op == Const {
		switch {
		case op == Where && first.Int != 0:
			return args[1]
		case op == Where, op == Add && first.Int == 0, op == Mul && first.Int == 1:
			return last
		case op == And && first.Int == 0:
			return first
		case op == Or && first.Int != 0:
			return Int(1)
		case last.Op == Const:
			if n, ok := Fold(op, first.Int, last.Int); ok {
				return Int(n)
			}
		case (op == And || op == Or) && last.IsBoolean():
			return last
		}
	}

	// One on the right may be neutral.
	switch {
	case last.Is(0) && (op == Add || op == Sub):
		return first
	case last.Is(1) && (op == Mul || op == Div):
		return first
	case last.Is(1) && op == And && first.IsBoolean():
		return first
	}
	return nil
}

// All returns the lazy conjunction of conditions.
func All(conditions ...*Expr) *Expr {
	all := one
	for _, condition := range conditions {
		all = New(And, all, condition)
	}
	return all
}

// Within returns the condition 0 <= i < n.
func Within(i, n *Expr) *Expr { return New(And, New(Le, zero, i), New(Lt, i, n)) }

// Product returns the number of elements of a shape.
func Product(shape []*Expr) *Expr {
	product := one
	for _, size := range shape {
		if size.Is(0) {
			return size
		}
		product = New(Mul, product, size)
	}
	return product
}

// Linearize returns the row-major position of index in shape.
func Linearize(index, shape []*Expr) *Expr {
	if len(index) == 0 {
		return Int(0)
	}
	flat := index[0]
	for k := 1; k < len(index); k++ {
		flat = New(Add, New(Mul, flat, shape[k]), index[k])
	}
	return flat
}

// Unlinearize returns the coordinates of a row-major position in shape.
func Unlinearize(flat *Expr, shape []*Expr) []*Expr {
	index := make([]*Expr, len(shape))
	for k := len(shape) - 1; k > 0; k-- {
		index[k] = New(Mod, flat, shape[k])
		flat = New(Div, flat, shape[k])
	}
	if len(index) > 0 {
		index[0] = flat
	}
	return index
}
