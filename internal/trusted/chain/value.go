package chain

import (
	"slices"

	"github.com/tlc/tlc/ir"
)

// A computation puts the elements of a zip's operands into its value. It reads only those that the
// value names. A literal is a value with no operands.
type computation struct {
	operands []*ir.Node
	element  func(piece, *ir.Node) Element
	valid    *ir.Expr
	read     map[operandPiece]*ir.Expr
}

type operandPiece struct {
	operand int64
	piece
}

// compute returns a piece of value, which has n's type. element reads n's operands, if it has any.
func (p piece) compute(n *ir.Node, value *ir.Expr, element func(piece, *ir.Node) Element) Element {
	if p == whole && element == nil {
		return Element{value, one}
	}
	c := computation{operands: n.Args, element: element, valid: one, read: map[operandPiece]*ir.Expr{}}
	if p == whole || n.Type.Scalar != ir.C128 {
		result := p.of(c.value(value), n.Type)
		return Element{result, c.valid}
	}

	// A c128 fits no word, so the piece is taken from its real or its imaginary half.
	perHalf := ir.Int(int64(maxPieceBits / p.bits))
	half := c.half(value, ir.New(ir.Div, p.lane, perHalf))
	result := piece{p.bits, ir.New(ir.Mod, p.lane, perHalf)}.of(half, ir.F64.Type())
	return Element{result, c.valid}
}

func (c *computation) operand(p piece, k int64) *ir.Expr {
	key := operandPiece{k, p}
	if c.read[key] == nil {
		element := c.element(p, c.operands[k])
		c.read[key] = element.Value
		c.valid = ir.New(ir.And, c.valid, element.Valid)
	}
	return c.read[key]
}

// value returns e with whole elements for its operands. A zip's value is a tree, but for its leaves.
func (c *computation) value(e *ir.Expr) *ir.Expr {
	switch {
	case e.Op == ir.Operand:
		return c.operand(whole, e.Int)
	case e.Op != ir.Apply: // a literal, or an index
		return e
	case e.Func == ir.Cast && e.From == ir.C128 && slices.ContainsFunc(c.operands, hasBitcast):
		return castHalves(c.half(e.Args[0], zero), c.half(e.Args[0], one), e.To)
	}
	args := make([]*ir.Expr, len(e.Args))
	for i, arg := range e.Args {
		args[i] = c.value(arg)
	}
	return e.WithArgs(args...)
}

// half returns the real part of the c128 e if which is 0, and its imaginary part if it is 1.
// The type has no arithmetic: e is an operand, the literal 0, a where or a cast.
func (c *computation) half(e, which *ir.Expr) *ir.Expr {
	switch {
	case e.Op == ir.Operand:
		return convert(ir.Reinterpret, c.operand(piece{maxPieceBits, which}, e.Int), ir.U64, ir.F64)
	case e.Op != ir.Apply:
		return e
	case e.Func == ir.Where:
		return apply(ir.Where, ir.F64, c.value(e.Args[0]), c.half(e.Args[1], which), c.half(e.Args[2], which))
	case e.From == ir.C64:
		bits := piece{ir.F32.Bits(), which}.of(c.value(e.Args[0]), ir.C64.Type())
		return convert(ir.Cast, convert(ir.Reinterpret, bits, ir.U32, ir.F32), ir.F32, ir.F64)
	}
	return ir.New(ir.Where, ir.New(ir.Eq, which, zero), convert(ir.Cast, c.value(e.Args[0]), e.From, ir.F64), zero)
}

// castHalves is the cast of the c128 that has these two parts.
func castHalves(re, im *ir.Expr, to ir.Scalar) *ir.Expr {
	halves := [...]*ir.Expr{re, im}
	switch to {
	case ir.Bool:
		isReal := convert(ir.Cast, re, ir.F64, ir.Bool)
		return apply(ir.Where, ir.Bool, isReal, isReal, convert(ir.Cast, im, ir.F64, ir.Bool))
	case ir.C64:
		bits := piece{ir.C64.Bits(), zero}.assemble(ir.F32.Bits(), func(half piece) Element {
			narrowed := convert(ir.Cast, halves[half.lane.Int], ir.F64, ir.F32)
			return Element{convert(ir.Reinterpret, narrowed, ir.F32, ir.U32), one}
		})
		return convert(ir.Reinterpret, bits.Value, ir.U64, ir.C64)
	}
	return convert(ir.Cast, re, ir.F64, to)
}
