package loop

import (
	"math/bits"

	"github.com/tlc/tlc/ir"
)

// Apply returns an operation other than Cast and Where on elements of s. What remains after spelling is:
//
//   - Add, Sub, Mul, Min and Max on integers, f32 and f64, and the comparisons Eq, Ne, Lt and Le;
//   - BitAnd, BitOr, BitXor, Shl and Shr on integers, Div by a constant, and Div and Mod in 64 bits;
//   - Ratio, Sqrt, Floor, Ceil and Round on f32 and f64;
//   - any operator that this function does not know, for which the definition is the kernel.
func Apply(fn ir.Op, s ir.Scalar, args ...*Formula) *Formula {
	a, b := args[0], args[len(args)-1]
	size := s.Size()
	sign := int64(1) << (8*size - 1)
	switch {
	case fn == ir.Gt:
		return Apply(ir.Lt, s, b, a)
	case fn == ir.Ge:
		return Apply(ir.Le, s, b, a)
	case fn == ir.Neg && s.IsFloat():
		return Apply(ir.BitXor, Unsigned(size), a, Const(sign, size))
	case fn == ir.Abs && s.IsFloat():
		return Apply(ir.BitAnd, Unsigned(size), a, Const(^sign, size))
	case fn == ir.Neg:
		return Apply(ir.Sub, s, Const(0, size), a)
	case fn == ir.Abs && s.IsSigned():
		return Apply(ir.Max, s, a, Apply(ir.Neg, s, a))
	case fn == ir.Abs:
		return a
	case s == ir.F16 || s == ir.BF16:
		return applyToHalves(fn, s, args)
	case ir.Eq <= fn && fn <= ir.Le:
		one := ir.ApplyScalar(ir.Cast, ir.U8, s, 1)
		return Select(compare(fn, s, a, b), Const(one, size), Const(0, size))
	case (fn == ir.Div || fn == ir.Mod) && b.IsConstant() && s.Wrap(b.Bits) > 0:
		return divideByConstant(fn, s, a, b)
	case (fn == ir.Div || fn == ir.Mod) && size < 8:
		return divideInFloats(fn, s, a, b)
	case len(args) == 2 && b.IsConstant():
		if cheaper := withConstant(fn, s, a, b.Bits); cheaper != nil {
			return cheaper
		}
	}
	return &Formula{Kind: KindApply, Func: fn, From: s, To: s, Size: size, Args: args}
}

// applyToHalves computes in f32. That has more than twice the digits, so rounding twice equals
// rounding once.
func applyToHalves(fn ir.Op, s ir.Scalar, args []*Formula) *Formula {
	wide := make([]*Formula, len(args))
	for k, arg := range args {
		wide[k] = Cast(arg, s, ir.F32)
	}
	if fn != ir.Min && fn != ir.Max {
		return Cast(Apply(fn, ir.F32, wide...), ir.F32, s)
	}

	// These choose between the operands, since a round trip through f32 would change a NaN.
	x, y := wide[0], wide[1]
	isNaN := compare(ir.Ne, ir.F32, x, x)
	beats := ir.Lt
	if s == ir.F16 {
		beats = ir.Le // Of two zeros, f16 keeps the first.
	}
	if fn == ir.Max {
		x, y = y, x
	}
	takesFirst := Apply(ir.BitOr, ir.U32, isNaN, compare(beats, ir.F32, x, y))
	return Select(resize(takesFirst, s.Size()), args[0], args[1])
}

// divideByConstant is Div or Mod by a positive constant. It leaves only a Div by no power of two.
func divideByConstant(fn ir.Op, s ir.Scalar, a, divisor *Formula) *Formula {
	d := divisor.Bits
	isPowerOfTwo := d&(d-1) == 0
	switch {
	case isPowerOfTwo && fn == ir.Div:
		return Apply(ir.Shr, s, a, Const(int64(bits.TrailingZeros64(uint64(d))), a.Size))
	case isPowerOfTwo:
		return Apply(ir.BitAnd, s, a, Const(d-1, a.Size))
	case fn == ir.Mod:
		return Apply(ir.Sub, s, a, Apply(ir.Mul, s, Apply(ir.Div, s, a, divisor), divisor))
	}
	return &Formula{Kind: KindApply, Func: ir.Div, From: s, To: s, Size: a.Size, Args: []*Formula{a, divisor}}
}

// divideInFloats is Div or Mod of integers of at most 32 bits. A quotient that is no integer is at least
// 1/|a| of itself away from one, which the float's digits resolve, so its floor is exact.
func divideInFloats(fn ir.Op, s ir.Scalar, a, b *Formula) *Formula {
	float, whole := ir.F32, ir.I32
	if s.Size() == 4 {
		float, whole = ir.F64, s
	}
	exact := Apply(ir.Floor, float, Apply(ir.Ratio, float, Cast(a, s, float), Cast(b, s, float)))
	result := Cast(Cast(exact, float, whole), whole, s)
	if s == ir.I32 { // The least integer over -1 wraps round, where a cast saturates.
		result = Select(compare(ir.Eq, s, b, Const(-1, a.Size)), Apply(ir.Neg, s, a), result)
	}
	if fn == ir.Mod {
		result = Apply(ir.Sub, s, a, Apply(ir.Mul, s, result, b))
	}
	return Select(b, result, Const(0, a.Size))
}

// Divisor returns the constant that f divides by, if f is a Div by a constant of 3 or more.
func (f *Formula) Divisor() (d int64, ok bool) {
	if f.Kind != KindApply || f.Func != ir.Div || !f.Args[1].IsConstant() {
		return 0, false
	}
	d = f.From.Wrap(f.Args[1].Bits)
	return d, d > 0
}
