package tlc

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/tlc/tlc/certify"
	"github.com/tlc/tlc/ir"
	"github.com/tlc/tlc/tensor"
)

// A FlatMap is an output's fused map, from its flat index to the flat index of a source.
type FlatMap struct {
	name   string
	count  int64
	value  *ir.Expr // in Index 0
	inputs []tensor.Spec
}

// Map returns the fused map of an output, proved equal to its chain.
func (p *Plan) Map(output int) (*FlatMap, error) {
	whole, err := p.output(output)
	if err != nil {
		return nil, err
	}
	count := ir.Product(whole.Node.Shape)
	flat := &ir.Node{Step: ir.Reshape{}, Args: []*ir.Node{whole.Node}, Shape: []*ir.Expr{count}, Type: whole.Node.Type}
	return &FlatMap{name: whole.Name, count: count.Int, value: certify.Map(context.Background(), search, flat), inputs: p.inputs}, nil
}

// String writes the map as an equation, such as "y[i0] = x[3*(i0 % 2) + i0 // 2]".
func (m *FlatMap) String() string {
	if m == nil || m.value == nil {
		return ""
	}
	return strings.Join(assignment(m.name, ir.Indices(1), m.value), "\n")
}

// Source returns the input from which an output element is moved, and the position in its buffer.
// It fails for an element that is a literal, is computed, or is picked by the data of an input.
func (m *FlatMap) Source(flat int) (input, position int, err error) {
	if m == nil || m.value == nil {
		return 0, 0, errors.New("the map is nil, or was not made by Plan.Map")
	}
	if flat < 0 || int64(flat) >= m.count {
		return 0, 0, fmt.Errorf("%s has %d elements, so %d is out of range", m.name, m.count, flat)
	}
	env := ir.Env{Index: []int64{int64(flat)}}

	// Follow the choices that the index settles, down to the one value that it gets.
	value := m.value
	for value.Op == ir.Where && !value.Args[0].ReadsInput() {
		condition, err := value.Args[0].Eval(env)
		if err != nil {
			return 0, 0, err
		}
		if condition.Sign() != 0 {
			value = value.Args[1]
		} else {
			value = value.Args[2]
		}
	}

	if value.Op != ir.Read || value.Buffer.IsLiteral() || value.Args[0].ReadsInput() {
		return 0, 0, fmt.Errorf("%s[%d] is not moved from a fixed place in an input", m.name, flat)
	}
	if value.Buffer.Type.Size != m.inputs[value.Buffer.Input].Type.Size {
		return 0, 0, fmt.Errorf("%s[%d] is not moved from a whole element of an input", m.name, flat)
	}
	at, err := value.Args[0].Eval(env)
	if err != nil {
		return 0, 0, err
	}
	return value.Buffer.Input, int(at.Int64()), nil
}
