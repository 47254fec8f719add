package loop

import (
	"math"

	"github.com/tlc/tlc/ir"
)

// The rules here make cheaper formulas with the same bits. Most serve bitcasts, which take each
// narrow element out of a word, narrow it, widen it again and shift it into another word.

// withConstant returns a cheaper formula for fn of a and a constant, or nil.
func withConstant(fn ir.Op, s ir.Scalar, a *Formula, constant int64) *Formula {
	literal := func(n int64) *Formula { return Const(n, a.Size) }
	switch {
	case (fn == ir.Shl || fn == ir.Shr) && constant == 0, fn == ir.BitAnd && literal(-1).is(constant):
		return a

	// x / 2^k = x * 2^-k, if that is a number of the type.
	case fn == ir.Ratio:
		divisor := ir.FloatValue(s, constant)
		if fraction, _ := math.Frexp(divisor); math.Abs(fraction) == 0.5 && ir.FloatValue(s, ir.FloatBits(s, 1/divisor))*divisor == 1 {
			return Apply(ir.Mul, s, a, literal(ir.FloatBits(s, 1/divisor)))
		}

	// (x & m) & n = x & (m & n)
	case fn == ir.BitAnd && a.hasConstant(ir.BitAnd):
		return Apply(ir.BitAnd, s, a.Args[0], literal(a.Args[1].Bits&constant))

	// narrow(x) & m = narrow(x & m)
	case fn == ir.BitAnd && a.narrows():
		wide := a.Args[0]
		return resize(Apply(ir.BitAnd, Unsigned(wide.Size), wide, Const(constant, wide.Size)), a.Size)

	// ((x >> j) & m) << k = (x shifted by k - j) & (m << k), if m keeps none of the zeros that came in.
	case fn == ir.Shl && a.hasConstant(ir.BitAnd) && a.Args[0].hasConstant(ir.Shr):
		x, mask := a.Args[0].Args[0], uint64(a.Args[1].Bits)
		j, k, width := uint64(a.Args[0].Args[1].Bits), uint64(constant), uint64(8*a.Size)
		if j >= width || k >= width || mask>>(width-j) != 0 {
			return nil
		}
		shifted := Apply(ir.Shl, s, x, literal(int64(k-j)))
		if j > k {
			shifted = Apply(ir.Shr, Unsigned(a.Size), x, literal(int64(j-k)))
		}
		return Apply(ir.BitAnd, s, shifted, literal(int64(mask<<k)))
	}
	return nil
}

// widenAgain returns a cheaper formula for the zero extension of f to a size, or nil:
// widen(narrow(x)) = x & mask, if x has that size.
func widenAgain(f *Formula, size int) *Formula {
	if !f.narrows() || f.Args[0].Size != size {
		return nil
	}
	return Apply(ir.BitAnd, Unsigned(size), f.Args[0], Const(1<<(8*f.Size)-1, size))
}

// hasConstant reports whether f is fn of something and a constant.
func (f *Formula) hasConstant(fn ir.Op) bool {
	return f.Kind == KindApply && f.Func == fn && f.Args[1].IsConstant()
}

// narrows reports whether f is the low bytes of an integer.
func (f *Formula) narrows() bool {
	return f.Kind == KindCast && f.From.IsInteger() && f.To.IsInteger() && f.Size < f.Args[0].Size
}
