package emit

import (
	"slices"

	"github.com/tlc/tlc/ir"
)

// An elementType is a scalar, or an open type that several tensors may share.
type elementType struct {
	scalar    ir.Scalar
	parameter string       // if it is open
	same      *elementType // if it turned out to be another
}

type nodeTypes map[*ir.Node]*elementType

func (types nodeTypes) of(n *ir.Node) *elementType {
	t := types[n]
	for t.same != nil {
		t = t.same
	}
	return t
}

// inferTypes gives an untyped tensor the type of whatever it is joined or zipped with. A table of
// indices that is still untyped then is i64.
func inferTypes(g *ir.Graph) nodeTypes {
	types := nodeTypes{}
	var tables []*ir.Node
	for _, n := range g.Nodes {
		types[n] = &elementType{scalar: n.Type.Scalar}
		data := n.Args
		switch step := n.Step.(type) {
		case ir.Take, ir.Pull:
			data, tables = n.Args[:1], append(tables, n.Args[1:]...)
		case ir.Zip:
			if step.Value.Contains(func(e *ir.Expr) bool { return e.Func == ir.Cast && e.From == ir.Opaque }) {
				continue
			}
		}
		for _, arg := range data {
			switch from, to := types.of(arg), types.of(n); {
			case from == to || arg.Type.Scalar != ir.Opaque:
			case to.scalar == ir.Opaque:
				to.same = from
			case from.scalar == ir.Opaque:
				from.same = to
			}
		}
	}
	for _, n := range tables {
		if t := types.of(n); t.scalar == ir.Opaque {
			t.scalar = ir.I64
		}
	}
	return types
}

func isHalf(s ir.Scalar) bool { return s == ir.F16 || s == ir.BF16 }

// unsigned returns the integer type that holds the bits of s, which has at most 8 bytes.
func unsigned(s ir.Scalar) ir.Scalar {
	return ir.U8 + ir.Scalar(slices.Index([]int{1, 2, 4, 8}, s.Size()))
}

// part returns the type of a complex number's parts.
func part(s ir.Scalar) ir.Scalar { return s - ir.C64 + ir.F32 }
