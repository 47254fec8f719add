package emit

import "github.com/tlc/tlc/ir"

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

// unite makes two nodes' types one, if either is open.
func (types nodeTypes) unite(arg, n *ir.Node) {
	from := types.of(arg)
	to := types.of(n)
	switch {
	case from == to:
	case to.scalar == ir.Opaque:
		to.same = from
	case from.scalar == ir.Opaque:
		from.same = to
	}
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
			data = n.Args[:1]
			tables = append(tables, n.Args[1:]...)
		case ir.Zip:
			if step.Value.Contains(castsAnyType) {
				continue
			}
		}
		for _, arg := range data {
			if arg.Type.Scalar == ir.Opaque {
				types.unite(arg, n)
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

func castsAnyType(e *ir.Expr) bool { return e.Func == ir.Cast && e.From == ir.Opaque }

// isNativeFloat reports whether both languages compute in s.
func isNativeFloat(s ir.Scalar) bool { return s == ir.F32 || s == ir.F64 }

// isFloatBits reports whether s is a float that the code holds as an unsigned integer.
func isFloatBits(s ir.Scalar) bool { return s.Kind() == ir.KindFloat && !isNativeFloat(s) }

// unsigned returns the integer type that holds the bits of s, which has at most 8 bytes.
func unsigned(s ir.Scalar) ir.Scalar { return ir.Unsigned(8 * s.Size()) }
