package chain

import (
	"slices"

	"github.com/tlc/tlc/ir"
)

// Shifts and ors can take any element of up to 64 bits apart and put it together again. But where
// the pieces are whole bytes, it is better never to: a tensor in memory can be taken as unsigned
// words of the pieces' width, and then a bitcast is plain movement. This file restates the two ends
// of a graph in that way. For c128 and opaque types, which no integer holds, it is the only way.

// AsStored returns a tensor with the same bytes as the output n, whose elements are read in one piece.
func AsStored(n *ir.Node) *ir.Node {
	bits := finestPiece(n)
	if bits == 0 || n.Type.Bits() < 8 {
		return n
	}
	return inWords(n, max(bits, 8))
}

// AsCompared returns two tensors that have equal elements just if left and right, which have one
// shape, have equal bits. Their elements are read in one piece.
func AsCompared(left, right *ir.Node) (*ir.Node, *ir.Node) {
	bits := finestPiece(left, right)
	if bits == 0 {
		return left, right
	}
	return inWords(left, bits), inWords(right, bits)
}

// finestPiece returns the narrowest pieces that the bitcasts under some nodes move, or 0 if there is
// none. It does not look into computed elements or into tables, which are needed whole.
func finestPiece(nodes ...*ir.Node) (bits int) {
	for _, n := range nodes {
		if isBitcast(n) {
			bits = finer(bits, finer(widestPiece(n.Type), widestPiece(n.Args[0].Type)))
		}
		bits = finer(bits, finestPiece(moved(n)...))
	}
	return bits
}

// finer returns the lesser of two widths, of which 0 is no width.
func finer(a, b int) int {
	if a == 0 || b == 0 {
		return a + b
	}
	return min(a, b)
}

// moved returns the arguments whose bits become those of n.
func moved(n *ir.Node) []*ir.Node {
	switch n.Step.(type) {
	case ir.Zip:
		return nil
	case ir.Take, ir.Pull:
		return n.Args[:1]
	}
	return n.Args
}

// inWords returns the bitcast of n to unsigned integers of a width that divides its own.
func inWords(n *ir.Node, bits int) *ir.Node {
	if len(n.Shape) == 0 {
		n = &ir.Node{Step: ir.Reshape{}, Args: []*ir.Node{n}, Shape: []*ir.Expr{one}, Type: n.Type, Pos: n.Pos}
	}
	shape, t := wordLayout(n, bits)
	return &ir.Node{Step: ir.Bitcast{}, Args: []*ir.Node{n}, Shape: shape, Type: t, Pos: n.Pos}
}

// wordLayout returns the shape and type of n, which has an axis, in words. The only big-endian type
// that is ever stored in words is c128, as its two halves, so the words keep its byte order.
func wordLayout(n *ir.Node, bits int) ([]*ir.Expr, ir.Type) {
	last := len(n.Shape) - 1
	length := ir.New(ir.Mul, n.Shape[last], ir.Int(int64(n.Type.Bits()/bits)))
	t := ir.Unsigned(bits).Type()
	t.BigEndian = n.Type.BigEndian && bits > 8
	return with(n.Shape, last, length), t
}

// SplitInputs restates, in place, the inputs that bitcasts take apart: each becomes a bitcast of a
// buffer of words. An input has the same words in all the graphs. If there are two, their outputs
// are to be compared. It must come before any element is asked for, if a graph has a bitcast.
func SplitInputs(graphs ...*ir.Graph) error {
	if !someNode(graphs, isBitcast) {
		return nil
	}
	if someNode(graphs, fitsNoInteger) {
		if err := requireTypes(graphs); err != nil {
			return err
		}
	}

	reads, err := surveyReads(graphs)
	if err != nil {
		return err
	}
	for _, g := range graphs {
		var nodes []*ir.Node
		for _, n := range g.Nodes {
			if stored, ok := n.Step.(ir.Stored); ok && !stored.Buffer.IsLiteral() {
				nodes = append(nodes, split(n, reads[stored.Buffer.Input])...)
			}
			nodes = append(nodes, n)
		}
		g.Nodes = nodes
	}
	return nil
}

func someNode(graphs []*ir.Graph, match func(*ir.Node) bool) bool {
	return slices.ContainsFunc(graphs, func(g *ir.Graph) bool { return slices.ContainsFunc(g.Nodes, match) })
}

func fitsNoInteger(n *ir.Node) bool {
	return n.Type.Scalar == ir.C128 || n.Type.Scalar == ir.Opaque && n.Type.Known()
}

// requireTypes refuses an input of unknown type. Beside tensors that must be read in words it may be
// one itself, or have an imaginary part that a cast to c128 would keep.
func requireTypes(graphs []*ir.Graph) error {
	for _, g := range graphs {
		for _, n := range g.Nodes {
			if !n.Type.Known() {
				return errUntyped(g, n)
			}
		}
	}
	return nil
}

func errUntyped(g *ir.Graph, n *ir.Node) error {
	return g.Source.Errorf(n.Pos, "a bitcast needs the width of these elements; declare their type, or give it with --shape")
}

// wordWidth chooses the words for an input of the type t, or returns 0 to leave it as it is.
func wordWidth(t ir.Type, reads readCounts) int {
	bits := 0
	for width := range reads {
		bits = finer(bits, width)
	}
	switch {
	case t.Bits() == 0:
		return 0
	case t.Scalar == ir.C128 && t.BigEndian:
		return maxPieceBits
	case t.Scalar == ir.C128 || t.Scalar == ir.Opaque:
		return max(finer(bits, widestPiece(t)), 8)
	case bits == 0 || reads[computed] > 0 || t.BigEndian || t.Bits() < 8:
		return 0
	}
	return max(bits, 8)
}

// split makes the stored input n a bitcast of words, and returns the nodes that it now rests on.
func split(n *ir.Node, reads readCounts) []*ir.Node {
	bits := wordWidth(n.Type, reads)
	if bits == 0 || n.Type.Scalar == ir.Unsigned(bits) {
		return nil
	}
	buffer := *n.Step.(ir.Stored).Buffer
	buffer.Len = ir.New(ir.Mul, buffer.Len, ir.Int(int64(n.Type.Bits()/bits)))

	// A bitcast between widths needs an axis, so an input of rank 0 goes by way of rank 1.
	elements := &ir.Node{Step: ir.Bitcast{}, Shape: n.Shape, Type: n.Type, Pos: n.Pos}
	if len(n.Shape) == 0 {
		elements.Shape = []*ir.Expr{one}
	}
	words := &ir.Node{Step: ir.Stored{Buffer: &buffer}, Pos: n.Pos}
	words.Shape, words.Type = wordLayout(elements, bits)
	buffer.Type = words.Type
	elements.Args = []*ir.Node{words}

	n.Step = ir.Reshape{}
	n.Args = []*ir.Node{elements}
	return []*ir.Node{words, elements}
}
