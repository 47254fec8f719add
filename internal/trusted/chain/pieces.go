package chain

import (
	"slices"

	"github.com/tlc/tlc/ir"
)

// A piece says which bits of an element are wanted: lane*bits up to (lane+1)*bits, counted from the
// lowest. Its value is an unsigned integer, of one byte if it is narrower than that.
//
// Taking a piece commutes with every movement step, so a piece rides along with the index until it
// meets a stored or computed element, or a bitcast. That is why a bitcast fuses like any other step.
type piece struct {
	bits int // a power of two, at most 64, that divides the element's width
	lane *ir.Expr
}

// whole is the element itself, in its own type.
var whole piece

const maxPieceBits = 64

// widestPiece returns the width of the widest pieces that elements of t can be cut into.
func widestPiece(t ir.Type) int { return int(ir.GCD(int64(t.Bits()), maxPieceBits)) }

// container returns the unsigned type with arithmetic that holds so many bits.
func container(bits int) ir.Scalar { return ir.Unsigned(max(bits, 8)) }

func apply(fn ir.Op, s ir.Scalar, args ...*ir.Expr) *ir.Expr {
	return &ir.Expr{Op: ir.Apply, Func: fn, From: s, To: s, Args: args}
}

// convert applies a Cast or a Reinterpret.
func convert(fn ir.Op, e *ir.Expr, from, to ir.Scalar) *ir.Expr {
	if from == to {
		return e
	}
	return &ir.Expr{Op: ir.Apply, Func: fn, From: from, To: to, Args: []*ir.Expr{e}}
}

// of returns the piece of a whole element of the type t, which has at most 64 bits unless it is 0.
func (p piece) of(element *ir.Expr, t ir.Type) *ir.Expr {
	if p == whole || element.Is(0) {
		return element
	}
	if t.Scalar == ir.Opaque || t.Bits() > maxPieceBits {
		panic("chain: an input of the type " + t.String() + " is bitcast, but is not in words")
	}

	// Shift the piece down, then drop what lies above it.
	unsigned := container(t.Bits())
	value := convert(ir.Reinterpret, element, t.Scalar, unsigned)
	if shift := ir.New(ir.Mul, p.lane, ir.Int(int64(p.bits))); t.Bits() > p.bits && !shift.Is(0) {
		value = apply(ir.Shr, unsigned, value, shift)
	}
	value = convert(ir.Cast, value, unsigned, container(p.bits))
	if p.bits < 8 {
		value = apply(ir.BitAnd, ir.U8, value, ir.Int(1<<p.bits-1))
	}
	return value
}

// bitcast returns a piece of the bitcast n at the position i of its last axis. source gives a piece
// of n's argument, at a position of its own last axis. Row-major positions work just as well.
func (p piece) bitcast(n *ir.Node, i *ir.Expr, source func(piece, *ir.Expr) Element) Element {
	width, from := n.Type.Bits(), n.Args[0].Type
	if p == whole {
		if n.Type.Scalar == ir.Opaque || width > maxPieceBits {
			panic("chain: a bitcast to " + n.Type.String() + " is not read in words")
		}
		element := piece{width, zero}.bitcast(n, i, source)
		element.Value = convert(ir.Reinterpret, element.Value, container(width), n.Type.Scalar)
		return element
	}

	// A piece that spans several of the argument's elements is put together from those.
	if narrow := widestPiece(from); narrow < p.bits {
		return p.assemble(narrow, func(part piece) Element { return part.bitcast(n, i, source) })
	}

	// Otherwise count pieces along the axis: both tensors have the same ones in the same order.
	if width == from.Bits() {
		return source(p, i)
	}
	position := ir.New(ir.Add, ir.New(ir.Mul, i, ir.Int(int64(width/p.bits))), p.lane)
	if from.Bits() == p.bits {
		return source(piece{p.bits, zero}, position)
	}
	perElement := ir.Int(int64(from.Bits() / p.bits))
	return source(piece{p.bits, ir.New(ir.Mod, position, perElement)}, ir.New(ir.Div, position, perElement))
}

// assemble returns p, made of narrower pieces of the same element.
func (p piece) assemble(narrow int, get func(piece) Element) Element {
	unsigned := container(p.bits)
	count := p.bits / narrow
	firstLane := ir.New(ir.Mul, p.lane, ir.Int(int64(count)))
	result := Element{Valid: one}
	for k := range count {
		part := get(piece{narrow, ir.New(ir.Add, firstLane, ir.Int(int64(k)))})
		result.Valid = ir.New(ir.And, result.Valid, part.Valid)
		value := convert(ir.Cast, part.Value, container(narrow), unsigned)
		if k > 0 {
			shifted := apply(ir.Shl, unsigned, value, ir.Int(int64(k*narrow)))
			value = apply(ir.BitOr, unsigned, result.Value, shifted)
		}
		result.Value = value
	}
	return result
}

func isBitcast(n *ir.Node) bool {
	_, is := n.Step.(ir.Bitcast)
	return is
}

// hasBitcast reports whether n is, or is made from, a bitcast.
func hasBitcast(n *ir.Node) bool { return isBitcast(n) || slices.ContainsFunc(n.Args, hasBitcast) }
