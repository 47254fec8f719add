package certify

import (
	"context"
	"slices"

	"github.com/tlc/tlc/ir"
)

// A settler evaluates a claim at every index, for known sizes and inputs.
type settler func(*evaluation) (*Counterexample, error)

type evaluation struct {
	ctx     context.Context
	element func(*ir.Buffer, int64) []byte
}

// Settle evaluates each undecided claim at every index, with the reference evaluator. element gives
// an input's element as it is stored. It returns a [*ClaimError] if a claim fails.
func (r *Result) Settle(ctx context.Context, element func(input *ir.Buffer, at int64) []byte) error {
	for _, claim := range r.Claims {
		if claim.Verdict != Undecided {
			continue
		}
		found, err := claim.settle(&evaluation{ctx, element})
		if err != nil {
			return err
		} else if found != nil {
			return &ClaimError{claim.refutedBy(found)}
		}
	}
	return nil
}

func (e *evaluation) everyIndex(sizes []*ir.Expr, test func(index []int64) *Counterexample) (*Counterexample, error) {
	shape, _ := ir.Fixed(sizes)
	if slices.Contains(shape, 0) {
		return nil, nil
	}
	for flat := range count(shape) {
		if found := test(unflatten(flat, shape)); found != nil {
			return found, nil
		}
		if flat%1024 == 0 && e.ctx.Err() != nil {
			return nil, context.Cause(e.ctx)
		}
	}
	return nil, nil
}
