package tlc

import (
	"fmt"

	"github.com/tlc/tlc/ir"
	"github.com/tlc/tlc/parser"
	"github.com/tlc/tlc/tensor"
)

// known says what specs tell of each input. A nil spec tells nothing, and a zero Type only the shape.
func (p *Program) known(specs []*tensor.Spec) ([]parser.Input, error) {
	names := p.Inputs()
	if len(specs) > len(names) {
		return nil, fmt.Errorf("the program has the inputs %v, but %d are given", names, len(specs))
	}
	inputs := make([]parser.Input, len(names))
	for i, spec := range specs {
		if spec == nil {
			continue
		}
		typed := *spec
		if !typed.Type.Known() {
			typed.Type = tensor.U8
		}
		if _, err := typed.ByteSize(); err != nil {
			return nil, fmt.Errorf("input %s: %w", names[i], err)
		}
		inputs[i] = parser.Input{Type: spec.Type, Shape: ir.Ints(spec.Shape), Shaped: true, ColumnMajor: !spec.IsRowMajor()}
	}
	return inputs, nil
}
