package tlc

import (
	"cmp"
	"fmt"

	"github.com/tlc/tlc/ir"
	"github.com/tlc/tlc/parser"
	"github.com/tlc/tlc/tensor"
)

// known says what specs tell of each input. A nil spec tells nothing, and a zero Type only the shape.
func (p *Program) known(specs []*tensor.Spec) ([]parser.Input, error) {
	if err := p.check(); err != nil {
		return nil, err
	}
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
		typed.Type = cmp.Or(spec.Type, tensor.U8)
		if _, err := typed.ByteSize(); err != nil {
			return nil, fmt.Errorf("input %s: %w", names[i], err)
		}
		inputs[i] = inputOf(*spec)
	}
	return inputs, nil
}

// inputOf states a valid spec for the resolver, in the simplest form that its layout has.
func inputOf(spec tensor.Spec) parser.Input {
	input := parser.Input{Type: spec.Type, Shape: ir.Ints(spec.Shape), Shaped: true}
	switch {
	case spec.IsRowMajor():
	case spec.IsColumnMajor():
		input.ColumnMajor = true
	default:
		input.View = &ir.Affine{Offset: int64(spec.Origin()), Strides: make([]int64, len(spec.Strides))}
		for axis, stride := range spec.Strides {
			if spec.Shape[axis] > 1 { // otherwise the stride may be anything
				input.View.Strides[axis] = int64(stride)
			}
		}
	}
	return input
}
