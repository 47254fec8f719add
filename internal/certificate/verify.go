// Package certificate stores a program's proofs as JSON, and verifies them.
//
// It is not trusted. A certificate holds no goal, and to verify one is to certify the program again,
// with the file in the place of the prover. Before that, an audit rejects a file that falls short, so
// that the user hears why, and no search makes up for what is missing. version1.go has the exceptions.
package certificate

import (
	"context"
	"errors"
	"fmt"
	"io"
	"iter"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/tlc/tlc/certify"
	"github.com/tlc/tlc/internal/trusted/goals"
	"github.com/tlc/tlc/ir"
)

// ErrRejected is wrapped by the error for a certificate that does not prove a program's goals.
var ErrRejected = errors.New("the certificate is rejected")

// Verify returns what a certificate proves of one program. The search is asked only whether no data can
// keep an index in range, and about the goals of version 1 that have changed since.
func Verify(ctx context.Context, search certify.Prover, subject *goals.Subject, r io.Reader) (*certify.Result, error) {
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(r, unicode.BOMOverride(transform.Nop)), maxBytes+1))
	if err != nil {
		return nil, err
	}
	f, err := decode(text)
	if err != nil {
		return nil, rejection(ctx, err)
	}

	// A certificate brings its claims about overflow with it.
	withOverflow := *subject
	withOverflow.IndexType, err = f.indexType(subject.IndexType)
	if err != nil {
		return nil, rejection(ctx, err)
	}
	statement, err := goals.State(&withOverflow)
	if err != nil {
		return nil, err
	}

	replay, err := audit(ctx, statement, f)
	if err != nil {
		return nil, rejection(ctx, err)
	}
	replay.Prover = search
	result, err := certify.Decide(ctx, replay, statement)
	if err == nil {
		err = result.Failure()
	}
	if err != nil {
		return nil, rejection(ctx, err)
	}
	result.Record = nil // It is not written again.
	return result, nil
}

// rejection blames the certificate for a failure, unless the context has ended.
func rejection(ctx context.Context, reason error) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	return fmt.Errorf("%w: %.800w", ErrRejected, reason) // It may quote the file.
}

// indexType returns the index type that a file was made with. If the caller asks for one, it must be that.
func (f *file) indexType(asked ir.Scalar) (ir.Scalar, error) {
	made, _ := ir.ScalarNamed(f.IndexType)
	switch {
	case f.IndexType != "" && !made.IsInteger():
		return ir.Opaque, errors.New("it is damaged: its index type is no integer type")
	case asked != ir.Opaque && asked != made:
		return ir.Opaque, fmt.Errorf("it was not made with --index-type %v", asked)
	}
	return made, nil
}

// A replayer is a prover that offers what an audit has passed, and searches for the rest.
type replayer struct {
	certify.Prover
	example map[string]int64
	claims  map[*goals.Claim]certify.Evidence
	maps    []certify.MapEvidence  // of the outputs that are still to come
	loops   []certify.LoopEvidence // likewise
}

func (r *replayer) Example(ctx context.Context, scope *goals.Scope) map[string]int64 {
	if scope.Meets(r.example) {
		return r.example
	}
	return r.Prover.Example(ctx, scope)
}

func (r *replayer) Decide(ctx context.Context, claim *goals.Claim) certify.Answer {
	if evidence, stored := r.claims[claim]; stored {
		return certify.Answer{Evidence: evidence}
	}
	return r.Prover.Decide(ctx, claim)
}

func (r *replayer) Maps(context.Context, *ir.Node, *goals.Scope) []certify.MapEvidence {
	stored := r.maps[0]
	r.maps = r.maps[1:]
	if stored.Value == nil {
		return nil
	}
	return []certify.MapEvidence{stored}
}

func (r *replayer) Loops(ctx context.Context, n *ir.Node) iter.Seq[certify.LoopEvidence] {
	stored := r.loops[0]
	r.loops = r.loops[1:]
	return func(yield func(certify.LoopEvidence) bool) {
		if !stored.Verbatim && yield(stored) {
			r.Prover.Loops(ctx, n)(yield)
		}
	}
}
