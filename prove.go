package tlc

import (
	"cmp"
	"context"
	"errors"
	"io"

	"github.com/tlc/tlc/certify"
	"github.com/tlc/tlc/internal/certificate"
	"github.com/tlc/tlc/internal/search/prover"
	"github.com/tlc/tlc/internal/trusted/goals"
	"github.com/tlc/tlc/tensor"
)

// search is the prover behind every entry point. Tests put one that lies in its place.
var search certify.Prover = prover.Search{}

// ErrRejected is wrapped by the error for a certificate that does not prove a program's goals.
var ErrRejected = certificate.ErrRejected

// Compile fuses the program and decides its claims. inputs describes the first inputs, and a zero
// Type gives only a shape. An input that is nil or left out keeps the sizes that it declares, and
// everything is then proved for all sizes. A claim that fails is in the report, and is no error.
func (p *Program) Compile(inputs ...*tensor.Spec) (*Report, error) {
	return p.CompileContext(context.Background(), inputs...)
}

// CompileContext is Compile, but gives up with the context's error once that has one.
func (p *Program) CompileContext(ctx context.Context, inputs ...*tensor.Spec) (*Report, error) {
	if err := checkContext(ctx); err != nil {
		return nil, err
	}
	subject, err := p.subject(inputs)
	if err != nil {
		return nil, err
	}
	return decide(ctx, subject)
}

func decide(ctx context.Context, subject *goals.Subject) (*Report, error) {
	result, err := certify.Certify(ctx, search, subject)
	if err != nil {
		return nil, err
	}
	report := reportOf(subject, result)
	if err := cmp.Or(report.describeOutputs(ctx), ctx.Err()); err != nil {
		return nil, err
	}
	return report, nil
}

// Equiv decides whether two programs accept the same sizes, and give the same outputs for the same
// inputs, which it pairs by position. Each program's declarations are its own; inputs, and what
// [Program.Assume] and [Program.WithShape] have told either, narrow both. inputs is as for [Program.Compile].
func Equiv(a, b *Program, inputs ...*tensor.Spec) (*Report, error) {
	return EquivContext(context.Background(), a, b, inputs...)
}

// EquivContext is Equiv, but gives up with the context's error once that has one.
func EquivContext(ctx context.Context, a, b *Program, inputs ...*tensor.Spec) (*Report, error) {
	first, firstErr := a.setup(inputs)
	second, secondErr := b.setup(nil)
	if err := cmp.Or(checkContext(ctx), firstErr, secondErr); err != nil {
		return nil, err
	}
	subject, err := goals.Compare(first, second)
	if err != nil {
		return nil, err
	}
	subject.IndexType = cmp.Or(a.indexType, b.indexType)
	return decide(ctx, subject)
}

// Verify restates the program's goals and replays a certificate with the checker. inputs must give
// the shapes that the certificate was made for.
func (p *Program) Verify(r io.Reader, inputs ...*tensor.Spec) error {
	_, err := p.VerifyContext(context.Background(), r, inputs...)
	return err
}

// VerifyContext is Verify, but gives up with the context's error once that has one. It also returns
// the claims that the certificate proves, and their conditions.
func (p *Program) VerifyContext(ctx context.Context, r io.Reader, inputs ...*tensor.Spec) (*Report, error) {
	if err := checkContext(ctx); err != nil {
		return nil, err
	}
	if r == nil {
		return nil, errors.New("the certificate's reader is nil")
	}
	subject, err := p.subject(inputs)
	if err != nil {
		return nil, err
	}
	result, err := certificate.Verify(ctx, search, subject, r)
	if err != nil {
		return nil, err
	}
	return reportOf(subject, result), nil
}
