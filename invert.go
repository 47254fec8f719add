package tlc

import (
	"context"

	"github.com/tlc/tlc/certify"
	"github.com/tlc/tlc/tensor"
)

// Invert returns the program that takes this one's outputs back to its inputs, with the round trip
// proved. inputs is as for [Program.Compile]. Sizes that are open stay open; one that the outputs'
// shapes do not determine is a param of the inverse, for [Program.Set].
//
// The inverse is nil unless the report's status is Proved. A program that is no bijection is refuted
// in the report, and is no error.
func (p *Program) Invert(inputs ...*tensor.Spec) (*Program, *Report, error) {
	return p.InvertContext(context.Background(), inputs...)
}

// InvertContext is Invert, but gives up with the context's error once that has one.
func (p *Program) InvertContext(ctx context.Context, inputs ...*tensor.Spec) (*Program, *Report, error) {
	if err := checkContext(ctx); err != nil {
		return nil, nil, err
	}
	subject, err := p.subject(inputs)
	if err != nil {
		return nil, nil, err
	}
	syntax, result, err := certify.Invert(ctx, search, subject)
	if err != nil {
		return nil, nil, err
	}
	if syntax == nil {
		return nil, reportOf(subject, result), nil
	}
	return &Program{syntax: syntax}, reportOf(subject, result), nil
}
