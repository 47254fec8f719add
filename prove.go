package tlc

import (
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/tlc/tlc/certify"
	"github.com/tlc/tlc/ir"
	"github.com/tlc/tlc/parser"
	"github.com/tlc/tlc/tensor"
)

// ErrRejected is wrapped by the error for a certificate that does not prove a program's goals.
var ErrRejected = certify.ErrRejected

// Compile fuses the program and decides its claims. inputs describes the first inputs, and a zero
// Type gives only a shape. An input that is nil or left out keeps the sizes that it declares, and
// everything is then proved for all sizes. A claim that fails is in the report, and is no error.
func (p *Program) Compile(inputs ...*tensor.Spec) (*Report, error) {
	subject, err := p.subject(inputs)
	if err != nil {
		return nil, err
	}
	return newReport(subject)
}

// Equiv decides whether two programs give the same outputs for the same inputs, which it pairs by
// position. It assumes the requirements of both. inputs is as for [Program.Compile].
func Equiv(a, b *Program, inputs ...*tensor.Spec) (*Report, error) {
	if len(a.Inputs()) != len(b.Inputs()) {
		return nil, fmt.Errorf("the programs have different numbers of inputs: %v and %v", a.Inputs(), b.Inputs())
	}
	subject, err := a.subject(inputs, b)
	if errors.Is(err, parser.ErrRankUnknown) {
		// Only the second declares the ranks, so it gives the shapes to the first.
		if subject, err = b.subject(inputs, a); err == nil {
			at := subject.At
			slices.Reverse(subject.Graphs)
			subject.At = func(sizes map[string]int64, standIn ir.Type) ([]*ir.Graph, error) {
				graphs, err := at(sizes, standIn)
				slices.Reverse(graphs)
				return graphs, err
			}
		}
	}
	if err != nil {
		return nil, err
	}
	return newReport(subject)
}

// Verify restates the program's goals and replays a certificate with the checker alone. inputs must
// give the shapes that the certificate was made for.
func (p *Program) Verify(certificate io.Reader, inputs ...*tensor.Spec) error {
	g, err := p.graph(inputs)
	if err != nil {
		return err
	}
	return certify.Verify(g, certificate)
}
