package check

import "github.com/tlc/tlc/ir"

// wrappedArithmetic returns an Apply on integer types as arithmetic on mathematical integers, or
// nil for any other. It restates [ir.ApplyScalar], against which it is tested.
func wrappedArithmetic(t *ir.Expr) *ir.Expr {
	operand := func(i int) *ir.Expr { return wrap(t.Args[i], t.From) }
	isTrue := func(e *ir.Expr) *ir.Expr { return ir.New(ir.Ne, e, ir.Int(0)) }
	last := len(t.Args) - 1
	var exact *ir.Expr
	switch {
	case t.Func == ir.Cast && t.From.IsInteger() && t.To == ir.Bool:
		return isTrue(operand(0))
	case t.Func == ir.Cast && t.From == ir.Bool && t.To.IsInteger():
		return isTrue(wrap(t.Args[0], ir.U8))
	case !t.From.IsInteger() || !t.To.IsInteger():
		return nil
	case t.Func == ir.Cast:
		exact = operand(0)
	case t.From != t.To:
		return nil
	case t.Func == ir.Where && len(t.Args) == 3:
		exact = ir.New(ir.Where, wrap(t.Args[0], ir.U8), operand(1), operand(2))
	case t.Func == ir.Neg || t.Func == ir.Abs:
		exact = ir.New(t.Func, operand(0))
	case ir.Add <= t.Func && t.Func <= ir.Ge:
		exact = total(t.Func, operand(0), operand(last))
	default:
		return nil
	}
	if t.To == ir.U64 { // an expression holds a u64 as the i64 with the same bits
		return wrap(exact, ir.I64)
	}
	return wrap(exact, t.To)
}

// wrap returns the value of the type s that has e's low bytes.
func wrap(e *ir.Expr, s ir.Scalar) *ir.Expr {
	width := int64(s.Bits())
	least := ir.Int(0)
	if s.IsSigned() {
		least = ir.Int(-1 << (width - 1))
	}
	return ir.New(ir.Add, ir.New(ir.Mod, ir.New(ir.Sub, e, least), twoToThe(ir.Int(width))), least)
}

// total returns a binary operation that has a value where the same one on indices is invalid.
func total(op ir.Op, a, b *ir.Expr) *ir.Expr {
	const widest = 64
	zero := ir.Int(0)
	switch op {
	case ir.Div, ir.Mod:
		// Negating both operands keeps the quotient and negates the remainder. Dividing by 0 gives 0.
		mirrored := ir.New(op, ir.New(ir.Neg, a), ir.New(ir.Neg, b))
		if op == ir.Mod {
			mirrored = ir.New(ir.Neg, mirrored)
		}
		return ir.New(ir.Where, ir.New(ir.Gt, b, zero), ir.New(op, a, b), ir.New(ir.Where, b, mirrored, zero))
	case ir.Shl, ir.Shr:
		// A count that is negative, or too large, shifts every bit out.
		return ir.New(ir.Where, ir.Within(b, ir.Int(widest)), ir.New(op, a, b), ir.New(op, a, ir.Int(widest)))
	}
	return ir.New(op, a, b)
}
