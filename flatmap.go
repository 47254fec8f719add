package tlc

import (
	"fmt"
	"strings"

	"github.com/tlc/tlc/certify"
	"github.com/tlc/tlc/ir"
)

// A FlatMap is an output's fused map, from its flat index to the flat index of a source.
type FlatMap struct {
	name  string
	count int64
	value *ir.Expr // in Index 0
}

// Map returns the fused map of an output, proved equal to its chain.
func (p *Plan) Map(output int) (*FlatMap, error) {
	whole, err := p.output(output)
	if err != nil {
		return nil, err
	}
	count := ir.Product(whole.Node.Shape)
	flat := &ir.Node{Step: ir.Reshape{}, Args: []*ir.Node{whole.Node}, Shape: []*ir.Expr{count}, Type: whole.Node.Type}
	return &FlatMap{whole.Name, count.Int, certify.Map(ir.Named{Name: whole.Name, Node: flat})}, nil
}

// String writes the map as an equation, such as "y[i0] = x[3*(i0 % 2) + i0 // 2]".
func (m *FlatMap) String() string {
	return strings.Join(assignment(m.name, ir.Indices(1), m.value), "\n")
}

// Source returns the input from which an output element is moved, and the position in its buffer.
// It fails for an element that is a literal, is computed, or is picked by the data of an input.
func (m *FlatMap) Source(flat int) (input, position int, err error) {
	if flat < 0 || int64(flat) >= m.count {
		return 0, 0, fmt.Errorf("%s has %d elements, so %d is out of range", m.name, m.count, flat)
	}
	env, e := ir.Env{Index: []int64{int64(flat)}}, m.value
	for (e.Op == ir.Where || e.Op == ir.Read && !e.Buffer.IsLiteral()) && !e.Args[0].ReadsInput() {
		n, err := e.Args[0].Eval(env)
		switch {
		case err != nil:
			return 0, 0, err
		case e.Op == ir.Read:
			return e.Buffer.Input, int(n.Int64()), nil
		case n.Sign() != 0:
			e = e.Args[1]
		default:
			e = e.Args[2]
		}
	}
	return 0, 0, fmt.Errorf("%s[%d] is not moved from a fixed place in an input", m.name, flat)
}
