package tlc

import (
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
	subject, err := p.subject(inputs)
	if err != nil {
		return nil, nil, err
	}
	syntax, result, err := certify.Invert(subject)
	if err != nil {
		return nil, nil, err
	}
	report, err := reportOf(subject.Graphs[0], result)
	if syntax == nil || err != nil {
		return nil, report, err
	}
	return &Program{syntax: syntax}, report, nil
}
