package ir

import (
	"errors"
	"fmt"
	"math"
	"math/big"
)

// An Env gives values to the leaves of an expression.
type Env struct {
	Sizes   map[string]int64
	Index   []int64
	Input   func(b *Buffer, at int64) int64 // an input's element; at is in range
	Operand func(*Expr) (*big.Int, error)   // a table's element, inside a Pull
}

// Eval returns the exact value of e. It fails where e is invalid, and with [ErrIntegerSize] where a
// value passes [MaxIntegerBits]. The caller must not change the result.
func (e *Expr) Eval(env Env) (*big.Int, error) {
	return (&evaluator{Env: env}).eval(e)
}

type evaluator struct {
	Env
	known map[*Expr]*big.Int
}

func (v *evaluator) eval(e *Expr) (*big.Int, error) {
	if len(e.Args) == 0 {
		return v.compute(e)
	}
	if value, ok := v.known[e]; ok {
		return value, nil
	}
	value, err := v.compute(e)
	if err != nil {
		return nil, err
	}
	if v.known == nil {
		v.known = map[*Expr]*big.Int{}
	}
	v.known[e] = value
	return value, nil
}

func (v *evaluator) compute(e *Expr) (*big.Int, error) {
	switch {
	case e.Op.IsLazy():
		return v.choose(e)
	case e.Op == Operand && v.Operand != nil:
		return v.Operand(e)
	}

	// Every other operator needs all its arguments.
	args := make([]*big.Int, len(e.Args))
	for i, arg := range e.Args {
		value, err := v.eval(arg)
		if err != nil {
			return nil, err
		}
		args[i] = value
	}

	switch {
	case e.Op == Const:
		return big.NewInt(e.Int), nil
	case e.Op == Name:
		if size, ok := v.Sizes[e.Name]; ok {
			return big.NewInt(size), nil
		}
	case e.Op == Index && 0 <= e.Int && e.Int < int64(len(v.Index)):
		return big.NewInt(v.Index[e.Int]), nil
	case e.Op == Read:
		return v.read(e.Buffer, args[0])
	case e.Op == Apply && e.From != Opaque && e.To != Opaque && e.From != C128 && e.To != C128:
		elements := make([]int64, len(args))
		for i, arg := range args {
			elements[i] = lowWord(arg)
		}
		return big.NewInt(ApplyScalar(e.Func, e.From, e.To, elements...)), nil
	case e.Op.IsArithmetic():
		return FoldExact(e.Op, args[0], args[len(args)-1])
	}
	return nil, fmt.Errorf("%v has no value", e)
}

// choose evaluates a lazy operator.
func (v *evaluator) choose(e *Expr) (*big.Int, error) {
	first, err := v.eval(e.Args[0])
	if err != nil {
		return nil, err
	}
	holds := first.Sign() != 0
	switch {
	case e.Op == Where && holds:
		return v.eval(e.Args[1])
	case e.Op == Where:
		return v.eval(e.Args[2])
	case holds == (e.Op == Or):
		return big.NewInt(truth(holds)), nil
	}
	second, err := v.eval(e.Args[1])
	if err != nil {
		return nil, err
	}
	return big.NewInt(truth(second.Sign() != 0)), nil
}

func (v *evaluator) read(b *Buffer, at *big.Int) (*big.Int, error) {
	length, err := v.eval(b.Len)
	switch {
	case err != nil:
		return nil, err
	case at.Sign() < 0 || at.Cmp(length) >= 0 || !at.IsInt64():
		return nil, fmt.Errorf("position %v is outside %s, which has %v elements", at, b.Name, length)
	case b.IsLiteral():
		return big.NewInt(b.Values[at.Int64()]), nil
	case v.Input == nil:
		return nil, fmt.Errorf("%s[%v] has no value", b.Name, at)
	}
	return big.NewInt(v.Input(b, at.Int64())), nil
}

// FoldExact is [Fold] on integers of any size up to [MaxIntegerBits]. It leaves a and b as they are.
func FoldExact(op Op, a, b *big.Int) (*big.Int, error) {
	switch {
	case (op == Div || op == Mod) && b.Sign() <= 0:
		return nil, fmt.Errorf("the divisor %v is not positive", b)
	case (op == Shl || op == Shr) && b.Sign() < 0:
		return nil, fmt.Errorf("the shift count %v is negative", b)
	}

	z := new(big.Int)
	switch op {
	case Add:
		z.Add(a, b)
	case Sub:
		z.Sub(a, b)
	case Mul:
		z.Mul(a, b)
	case Div: // Euclidean division rounds down when the divisor is positive.
		z.Div(a, b)
	case Mod:
		z.Mod(a, b)
	case BitAnd:
		z.And(a, b)
	case BitOr:
		z.Or(a, b)
	case BitXor:
		z.Xor(a, b)
	case Shl:
		z.Lsh(a, cappedCount(b, MaxIntegerBits))
	case Shr:
		z.Rsh(a, cappedCount(b, a.BitLen()))
	case Min, Max:
		z.Set(a)
		if (a.Cmp(b) > 0) == (op == Min) {
			z.Set(b)
		}
	case Neg:
		z.Neg(a)
	case Abs:
		z.Abs(a)
	case Eq, Ne, Lt, Le, Gt, Ge:
		holds, _ := Fold(op, int64(a.Cmp(b)), 0)
		z.SetInt64(holds)
	case And, Or, Not:
		holds, _ := Fold(op, int64(a.Sign()), int64(b.Sign()))
		z.SetInt64(holds)
	default:
		return nil, errors.New(op.String() + " is not an operation on integers")
	}
	if z.BitLen() > MaxIntegerBits {
		return nil, ErrIntegerSize
	}
	return z, nil
}

// cappedCount returns the lesser of a shift count and limit.
func cappedCount(count *big.Int, limit int) uint {
	if !count.IsInt64() {
		return uint(limit)
	}
	return uint(min(count.Int64(), int64(limit)))
}

// lowWord returns the low 64 bits of n in two's complement.
func lowWord(n *big.Int) int64 {
	if n.IsInt64() {
		return n.Int64()
	}
	return int64(new(big.Int).And(n, new(big.Int).SetUint64(math.MaxUint64)).Uint64())
}

func truth(holds bool) int64 {
	if holds {
		return 1
	}
	return 0
}
