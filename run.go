package tlc

import (
	"context"
	"fmt"

	"github.com/tlc/tlc/tensor"
)

// Run binds the program to its inputs and runs it once.
func (p *Program) Run(ctx context.Context, inputs ...*tensor.Tensor) ([]*tensor.Tensor, error) {
	specs := make([]tensor.Spec, len(inputs))
	for i, input := range inputs {
		if input == nil {
			return nil, fmt.Errorf("input %d is nil", i)
		}
		specs[i] = input.Spec()
	}
	plan, err := p.Bind(specs...)
	if err != nil {
		return nil, err
	}
	return plan.Run(ctx, inputs...)
}
