package interval

import (
	"cmp"
	"math/bits"
	"slices"

	"github.com/tlc/tlc/ir"
)

// A Span is a Range whose ends are expressions in the open sizes. An end is nil if there is no bound.
type Span struct{ Low, High *ir.Expr }

// Sizes is the arithmetic on the ends of spans.
type Sizes struct {
	New    func(op ir.Op, args ...*ir.Expr) *ir.Expr // like [ir.New]
	AtMost func(a, b *ir.Expr) bool                  // whether a <= b is known; spans are as sound as this
}

var (
	zero = ir.Int(0)
	one  = ir.Int(1)
)

// Apply is the package's [Apply] for spans. The ends that it makes are valid if those of args are.
func (s Sizes) Apply(op ir.Op, args ...Span) Span {
	a := args[0]
	b := args[len(args)-1]
	if least, limited := LeastOperand(op); limited {
		b = s.atLeast(b, ir.Int(least))
	}
	switch op {
	case ir.Add:
		return Span{s.combine(ir.Add, a.Low, b.Low), s.combine(ir.Add, a.High, b.High)}
	case ir.Sub:
		return Span{s.combine(ir.Sub, a.Low, b.High), s.combine(ir.Sub, a.High, b.Low)}
	case ir.Neg:
		return Span{s.combine(ir.Neg, a.High), s.combine(ir.Neg, a.Low)}
	case ir.Abs:
		return Span{zero, s.Hull(a, s.Apply(ir.Neg, a)).High}
	case ir.Mul:
		return s.product(a, b)
	case ir.Shl:
		return s.product(a, Span{s.combine(ir.Shl, one, b.Low), s.combine(ir.Shl, one, b.High)})
	case ir.Div, ir.Shr:
		if b.Low == b.High {
			return Span{s.combine(op, a.Low, b.Low), s.combine(op, a.High, b.Low)}
		}
		return s.Hull(a, Span{zero, zero}) // Each quotient lies between its dividend and 0.
	case ir.Mod:
		if s.IsNatural(a) && s.isOrdered(a.High, s.combine(ir.Sub, b.Low, one)) {
			return a
		}
		return Span{zero, s.combine(ir.Sub, b.High, one)}
	case ir.Min:
		return Span{s.extreme(ir.Min, a.Low, b.Low), s.tighter(ir.Min, a.High, b.High)}
	case ir.Max:
		return Span{s.tighter(ir.Max, a.Low, b.Low), s.extreme(ir.Max, a.High, b.High)}
	case ir.Where:
		return s.Hull(args[1], b)
	case ir.BitAnd, ir.BitOr, ir.BitXor:
		return s.bitwise(op, a, b)
	}
	return Span{zero, one}
}

// Hull returns a span that holds both a and b.
func (s Sizes) Hull(a, b Span) Span {
	return Span{s.extreme(ir.Min, a.Low, b.Low), s.extreme(ir.Max, a.High, b.High)}
}

// Meet returns a span that holds what both a and b do.
func (s Sizes) Meet(a, b Span) Span {
	return Span{s.tighter(ir.Max, a.Low, b.Low), s.tighter(ir.Min, a.High, b.High)}
}

// IsNatural reports whether a is known to hold nothing negative.
func (s Sizes) IsNatural(a Span) bool { return s.isOrdered(zero, a.Low) }

// atLeast raises a span's ends to least. One that was a single size stays so.
func (s Sizes) atLeast(a Span, least *ir.Expr) Span {
	low := s.tighter(ir.Max, a.Low, least)
	if a.Low != nil && a.Low == a.High {
		return Span{low, low}
	}
	return Span{low, s.extreme(ir.Max, a.High, least)}
}

// product is monotone in each operand while the other is fixed, so its extremes are at the ends of both.
func (s Sizes) product(a, b Span) Span {
	switch {
	case s.IsNatural(a) && s.IsNatural(b):
		return Span{s.combine(ir.Mul, a.Low, b.Low), s.combine(ir.Mul, a.High, b.High)}
	case a.Low == a.High:
		return s.scaled(a.Low, b)
	case b.Low == b.High:
		return s.scaled(b.Low, a)
	}
	return s.Hull(s.scaled(a.Low, b), s.scaled(a.High, b))
}

func (s Sizes) scaled(factor *ir.Expr, a Span) Span {
	kept := Span{s.combine(ir.Mul, factor, a.Low), s.combine(ir.Mul, factor, a.High)}
	turned := Span{kept.High, kept.Low}
	switch {
	case s.isOrdered(zero, factor):
		return kept
	case s.isOrdered(factor, zero):
		return turned
	}
	return s.Hull(kept, turned)
}

func (s Sizes) bitwise(op ir.Op, a, b Span) Span {
	switch {
	case op == ir.BitAnd && s.IsNatural(a) && s.IsNatural(b):
		return Span{zero, s.tighter(ir.Min, a.High, b.High)}
	case op == ir.BitAnd && s.IsNatural(a):
		return Span{zero, a.High}
	case op == ir.BitAnd && s.IsNatural(b):
		return Span{zero, b.High}
	case !s.IsNatural(a) || !s.IsNatural(b):
		// |x op y| <= |x| + |y|, for each of the three.
		most := s.Apply(ir.Add, s.Apply(ir.Abs, a), s.Apply(ir.Abs, b)).High
		return Span{s.combine(ir.Neg, most), most}
	}

	// Only the bits that one operand may have can change in the other. The lesser has the fewer.
	isNumber := func(end *ir.Expr) bool { return end != nil && end.Op == ir.Const }
	if isNumber(a.High) && (!isNumber(b.High) || a.High.Int < b.High.Int) {
		a, b = b, a
	}
	if isNumber(b.High) {
		mask := int64(1)<<bits.Len64(uint64(b.High.Int)) - 1
		return Span{zero, s.combine(ir.BitOr, a.High, ir.Int(mask))}
	}
	return Span{zero, s.combine(ir.Add, a.High, b.High)}
}

func (s Sizes) isOrdered(a, b *ir.Expr) bool {
	return a != nil && b != nil && (a == b || s.AtMost(a, b))
}

// extreme returns the Min or the Max of two ends, or nil if either is.
func (s Sizes) extreme(op ir.Op, a, b *ir.Expr) *ir.Expr {
	switch {
	case op == ir.Min && s.isOrdered(a, b), op == ir.Max && s.isOrdered(b, a):
		return a
	case op == ir.Min && s.isOrdered(b, a), op == ir.Max && s.isOrdered(a, b):
		return b
	}
	return s.combine(op, a, b)
}

// tighter is extreme for ends of which either is a bound, so that one may be missing.
func (s Sizes) tighter(op ir.Op, a, b *ir.Expr) *ir.Expr {
	if a == nil || b == nil {
		return cmp.Or(a, b)
	}
	return s.extreme(op, a, b)
}

// combine applies an operator to ends. It returns nil if one is missing, or if numbers overflow.
func (s Sizes) combine(op ir.Op, ends ...*ir.Expr) *ir.Expr {
	if slices.Contains(ends, nil) {
		return nil
	}
	result := s.New(op, ends...)
	if _, areNumbers := ir.Fixed(ends); areNumbers && result.Op != ir.Const {
		return nil
	}
	return result
}
