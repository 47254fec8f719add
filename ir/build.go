package ir

import (
	"math"
	"math/bits"
	"slices"
)

var zero, one = Int(0), Int(1)

// Int returns the constant n.
func Int(n int64) *Expr { return &Expr{Op: Const, Int: n} }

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

// At returns the element of b at a flat index.
func (b *Buffer) At(flat *Expr) *Expr { return &Expr{Op: Read, Buffer: b, Args: []*Expr{flat}} }

// New returns op(args...) for one of Add to Where. It folds constants and drops neutral operands,
// but never an operand that could be invalid.
func New(op Op, args ...*Expr) *Expr {
	a, b := args[0], args[len(args)-1]
	if a.Op == Const {
		switch {
		case op == Where && a.Int != 0:
			return args[1]
		case op == Where, op == Add && a.Int == 0, op == Mul && a.Int == 1:
			return b
		case op == And && a.Int == 0:
			return a
		case op == Or && a.Int != 0:
			return Int(1)
		case b.Op == Const:
			if n, ok := Fold(op, a.Int, b.Int); ok {
				return Int(n)
			}
		case (op == And || op == Or) && b.IsBoolean():
			return b
		}
	}
	if b.Is(0) && (op == Add || op == Sub) || b.Is(1) && (op == Mul || op == Div || op == And && a.IsBoolean()) {
		return a
	}
	if len(args) != 2 {
		return &Expr{Op: op, Args: slices.Clone(args)}
	}
	binary := &struct { // one allocation
		Expr
		args [2]*Expr
	}{Expr{Op: op}, [2]*Expr{a, b}}
	binary.Args = binary.args[:]
	return &binary.Expr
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
		index[k], flat = New(Mod, flat, shape[k]), New(Div, flat, shape[k])
	}
	if len(index) > 0 {
		index[0] = flat
	}
	return index
}

// Fold computes one of Add to Abs; a unary operator ignores b. It fails if the operation is
// invalid or its result is not an int64.
func Fold(op Op, a, b int64) (int64, bool) {
	switch op {
	case Add:
		return a + b, (a+b > a) == (b > 0)
	case Sub:
		return a - b, (a-b < a) == (b > 0)
	case Mul:
		high, low := bits.Mul64(uint64(a), uint64(b))
		return int64(low), int64(high)-(a>>63&b)-(b>>63&a) == int64(low)>>63
	case Div, Mod:
		if b <= 0 {
			return 0, false
		}
		if op == Div {
			return a/b + a%b>>63, true
		}
		return a%b + a%b>>63&b, true
	case BitAnd:
		return a & b, true
	case BitOr:
		return a | b, true
	case BitXor:
		return a ^ b, true
	case Shl:
		return a << uint64(b), b >= 0 && a<<b>>b == a
	case Shr:
		return a >> uint64(b), b >= 0
	case Min:
		return min(a, b), true
	case Max:
		return max(a, b), true
	case Neg:
		return -a, a != math.MinInt64
	case Abs:
		return max(a, -a), a != math.MinInt64
	}
	var holds bool
	switch op {
	case Eq, Le, Ge:
		holds = a == b || op == Le && a < b || op == Ge && a > b
	case Ne, Lt, Gt:
		holds = a < b && op != Gt || a > b && op != Lt
	case And:
		holds = a != 0 && b != 0
	case Or:
		holds = a != 0 || b != 0
	case Not:
		holds = a == 0
	default:
		return 0, false
	}
	if holds {
		return 1, true
	}
	return 0, true
}

// GCD returns the greatest common divisor of a and b, which is 0 only if both are.
func GCD(a, b int64) int64 {
	for b != 0 {
		a, b = b, a%b
	}
	return max(a, -a)
}
