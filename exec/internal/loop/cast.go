package loop

import "github.com/tlc/tlc/ir"

// Cast converts f. Where it can, it goes through a type that changes no result. What remains is:
//
//   - casts among the integers, f32 and f64;
//   - from f32 and f64 to the smaller floats, from those to f32, from f16 to f64, and from the narrow
//     floats to bf16;
//   - between c128 and f64 or c64;
//   - a few rare ones, for which the definition is the kernel.
func Cast(f *Formula, from, to ir.Scalar) *Formula {
	switch {
	case from == to, from.IsInteger() && to.IsInteger() && from.Size() == to.Size():
		return f
	case f.IsConstant() && max(from.Size(), to.Size()) <= 8:
		return Const(ir.ApplyScalar(ir.Cast, from, to, f.Bits), to.Size())
	case f.Kind == KindSelect && f.Args[1].IsConstant() && f.Args[2].IsConstant() && max(from.Size(), to.Size()) <= 8:
		return Select(f.Args[0], Cast(f.Args[1], from, to), Cast(f.Args[2], from, to))
	}
	if spelled := spellCast(f, from, to); spelled != nil {
		return spelled
	}
	if step := stepTowards(from, to); step != ir.Opaque {
		return Cast(Cast(f, from, step), step, to)
	}
	return &Formula{Kind: KindCast, From: from, To: to, Size: to.Size(), Args: []*Formula{f}}
}

// spellCast returns a cast that is integer arithmetic on the bits, or nil.
func spellCast(f *Formula, from, to ir.Scalar) *Formula {
	small := func(n int64) *Formula { return Const(n, 1) }
	switch {
	case from.IsInteger() && !from.IsSigned() && to.IsInteger():
		return widenAgain(f, to.Size())
	case from == ir.Bool:
		return Cast(Select(f, Const(1, 1), Const(0, 1)), ir.U8, to)
	case isNarrowInteger(from):
		wide, spare := byteOf(from), small(int64(8-from.Bits()))
		return Cast(Apply(ir.Shr, wide, Apply(ir.Shl, wide, f, spare), spare), wide, to)

	case to == ir.Bool && from.IsInteger():
		return resize(compare(ir.Ne, from, f, Const(0, f.Size)), 1)
	case to == ir.Bool && (from.IsFloat() || from == ir.C64):
		signs := int64(1)<<(from.Bits()-1) | int64(1)<<(from.Part().Bits()-1)
		word := Unsigned(f.Size)
		return Cast(Apply(ir.BitAnd, word, f, Const(^signs, f.Size)), word, ir.Bool)

	// The real part of a c64 is its low half.
	case from == ir.C64 && to != ir.C128:
		return Cast(resize(f, 4), ir.F32, to)
	case to == ir.C64 && from != ir.C128:
		return resize(Cast(f, from, ir.F32), 8)

	case isNarrowInteger(to) && from.IsInteger():
		return Apply(ir.BitAnd, ir.U8, resize(f, 1), small(1<<to.Bits()-1))
	case isNarrowInteger(to) && from.Kind() == ir.KindFloat:
		least, most := to.IntegerRange()
		raised := Apply(ir.Max, ir.I8, Cast(f, from, ir.I8), small(least))
		return Cast(Apply(ir.Min, ir.I8, raised, small(int64(most))), ir.I8, to)
	}
	return nil
}

// stepTowards returns the type that a cast goes through, or Opaque if it is direct.
func stepTowards(from, to ir.Scalar) ir.Scalar {
	isSmallFloat := func(s ir.Scalar) bool { return s.Kind() == ir.KindFloat && s.Size() < 4 }
	switch {
	case from == ir.C128 && (to == ir.C64 || to == ir.F64 || to == ir.Bool), to == ir.C128 && (from == ir.C64 || from == ir.F64):
		return ir.Opaque
	case from == ir.C128 || to == ir.C128:
		return ir.F64
	case from == ir.F16 && to == ir.F64: // f32 would make a NaN quiet.
		return ir.Opaque
	case isSmallFloat(from) && to != ir.F32 && (!from.IsNarrow() || to != ir.BF16):
		return ir.F32

	// The step must not round, unless what it rounds is too large for the result anyway.
	case from.IsInteger() && isSmallFloat(to) && (from.Size() <= 2 || to.Float().ExponentBits <= 5):
		return ir.F32
	case from.IsInteger() && isSmallFloat(to) && from.Size() == 4:
		return ir.F64
	}
	return ir.Opaque
}

func isNarrowInteger(s ir.Scalar) bool { return s.IsNarrow() && s.Kind() != ir.KindFloat }

// byteOf returns the 8-bit integer type with the signedness of s.
func byteOf(s ir.Scalar) ir.Scalar {
	if s.Kind() == ir.KindSigned {
		return ir.I8
	}
	return ir.U8
}
