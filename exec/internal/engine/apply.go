package engine

import (
	"math/bits"

	"github.com/tlc/tlc/exec/internal/vector"
	"github.com/tlc/tlc/ir"
)

// elementwise returns the value of an Apply, little-endian.
func (c *compiler) elementwise(e *ir.Expr) value {
	s := e.From
	arg := func(i int) value { return c.element(e.Args[i], s.Type()) }
	last := e.Args[len(e.Args)-1]
	switch {
	case e.Func == ir.Cast:
		return c.cast(arg(0), s, e.To)
	case e.Func == ir.Where && isComparison(e.Args[0], s):
		return c.choose(c.element(e.Args[0].Args[0], s.Type()), vector.ConditionType(s.Size()), arg(1), arg(2))
	case e.Func == ir.Where:
		return c.choose(c.element(e.Args[0], ir.Bool.Type()), ir.U8, arg(1), arg(2))
	case len(e.Args) == 1:
		return c.apply(e.Func, s, arg(0))
	case (e.Func == ir.Div || e.Func == ir.Mod) && last.Op == ir.Const && s.Wrap(last.Int) > 0:
		return c.divideElements(e.Func, s, arg(0), s.Wrap(last.Int))
	}
	return c.apply(e.Func, s, arg(0), arg(1))
}

// isComparison reports whether a bool is cast from a comparison of elements of s, whose bits serve as well.
func isComparison(e *ir.Expr, s ir.Scalar) bool {
	if e.Op != ir.Apply || e.Func != ir.Cast || e.From != s {
		return false
	}
	inner := e.Args[0]
	return inner.Op == ir.Apply && inner.To == s && ir.Eq <= inner.Func && inner.Func <= ir.Ge
}

// apply returns fn of args. It spells an operation that has no fast kernel in those that have.
func (c *compiler) apply(fn ir.Op, s ir.Scalar, args ...value) value {
	a, b := args[0], args[len(args)-1]
	word := vector.Unsigned(s.Size())
	sign := int64(1) << (8*s.Size() - 1)
	half := s == ir.F16 || s == ir.BF16
	switch {
	case fn == ir.Gt:
		return c.apply(ir.Lt, s, b, a)
	case fn == ir.Ge:
		return c.apply(ir.Le, s, b, a)
	case fn == ir.Neg && s.IsFloat():
		return c.apply(ir.BitXor, word, a, c.splat(s.Type(), sign))
	case fn == ir.Abs && s.IsFloat():
		return c.apply(ir.BitAnd, word, a, c.splat(s.Type(), ^sign))
	case fn == ir.Neg:
		return c.apply(ir.Sub, s, c.splat(s.Type(), 0), a)
	case fn == ir.Abs && s.IsSigned():
		return c.apply(ir.Max, s, a, c.apply(ir.Neg, s, a))
	case fn == ir.Abs:
		return a
	case half && (fn == ir.Min || fn == ir.Max):
		return c.extremeHalf(fn, s, a, b)
	case half: // f32 has more than twice the digits, so rounding twice equals rounding once.
		wide := make([]value, len(args))
		for i, arg := range args {
			wide[i] = c.cast(arg, s, ir.F32)
		}
		return c.cast(c.apply(fn, ir.F32, wide...), ir.F32, s)
	}
	return c.kernel(recipe{fn: fn, from: s, to: s}, vector.Apply(c.Kernels, fn, s, s), s.Size(), args...)
}

// extremeHalf is Min or Max of 16-bit floats. It chooses between the operands, since a round trip
// through f32 would change a NaN.
func (c *compiler) extremeHalf(fn ir.Op, s ir.Scalar, a, b value) value {
	x, y := c.cast(a, s, ir.F32), c.cast(b, s, ir.F32)
	isNaN, beats := c.apply(ir.Ne, ir.F32, x, x), ir.Lt
	if s == ir.F16 {
		beats = ir.Le // Of two zeros, f16 keeps the first.
	}
	if fn == ir.Max {
		x, y = y, x
	}
	first := c.apply(ir.BitOr, ir.U32, isNaN, c.apply(beats, ir.F32, x, y))
	return c.choose(c.cast(first, ir.F32, ir.U16), ir.U16, a, b)
}

// divideElements is Div or Mod of integers by a positive constant.
func (c *compiler) divideElements(fn ir.Op, s ir.Scalar, a value, d int64) value {
	switch {
	case d&(d-1) == 0 && fn == ir.Div:
		return c.apply(ir.Shr, s, a, c.splat(s.Type(), int64(bits.TrailingZeros64(uint64(d)))))
	case d&(d-1) == 0:
		return c.apply(ir.BitAnd, s, a, c.splat(s.Type(), d-1))
	case s == ir.U64:
		return c.apply(fn, s, a, c.splat(s.Type(), d))
	}
	wide := c.termOf(c.cast(a, s, ir.I64), valuesOf(s, s.Size()))
	return c.cast(c.total(c.divide(fn, wide, d)), ir.I64, s)
}

// cast converts v. Where no fast kernel does so, it goes through a type that changes no result.
func (c *compiler) cast(v value, from, to ir.Scalar) value {
	through := func(s ir.Scalar) value { return c.cast(c.cast(v, from, s), s, to) }
	switch {
	case from == to, from.IsInteger() && to.IsInteger() && from.Size() == to.Size():
		return v
	case from.IsComplex() || to.IsComplex():
	case from == ir.Bool:
		return c.cast(c.apply(ir.Min, ir.U8, v, c.splat(ir.U8.Type(), 1)), ir.U8, to)
	case to == ir.Bool:
		return c.cast(c.apply(ir.Ne, from, v, c.splat(from.Type(), 0)), from, ir.U8)
	case from == ir.F16 && to != ir.F32 && to != ir.F64, from == ir.BF16 && to != ir.F32:
		return through(ir.F32)
	case from.IsInteger() && (to == ir.F16 || to == ir.BF16 && from.Size() <= 2):
		return through(ir.F32) // An integer that f32 rounds is infinite in f16.
	case from.IsInteger() && (to == ir.BF16 && from.Size() == 4):
		return through(ir.F64)
	case from.IsInteger() && to == ir.F64 && from.Size() <= 2:
		return through(ir.F32)
	}
	return c.kernel(recipe{fn: ir.Cast, from: from, to: to}, vector.Apply(c.Kernels, ir.Cast, from, to), to.Size(), v)
}

// choose returns a where the condition is not 0, and b elsewhere. Narrowing must not make the condition 0.
func (c *compiler) choose(condition value, s ir.Scalar, a, b value) value {
	condition = c.cast(condition, s, vector.ConditionType(a.size))
	return c.kernel(recipe{name: "where"}, vector.Select(c.Kernels, a.size), a.size, condition, a, b)
}
