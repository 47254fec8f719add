package tlc

import (
	"github.com/tlc/tlc/certify"
	"github.com/tlc/tlc/internal/inside"
	"github.com/tlc/tlc/ir"
	"github.com/tlc/tlc/tensor"
)

func init() {
	inside.Resolve = func(program any, inputs []*tensor.Spec) (*ir.Program, certify.Subject, error) {
		p := program.(*Program)
		subject, err := p.subject(inputs)
		return p.syntax, subject, err
	}
}
