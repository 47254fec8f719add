package certify

import (
	"cmp"
	"context"
	"fmt"
	"io"

	"github.com/tlc/tlc/internal/trusted/refute"
	"github.com/tlc/tlc/ir"
)

// Settle evaluates each undecided claim at every index, on the inputs of a run as they are stored.
// It returns a [*ClaimError] if a claim fails.
func (r *Result) Settle(ctx context.Context, inputs []io.ReaderAt) error {
	reader := pagedReader{inputs: inputs}
	for _, claim := range r.Claims {
		if claim.Verdict != Undecided {
			continue
		}
		if claim.stated == nil {
			return fmt.Errorf("it cannot be settled whether %s", claim.What)
		}
		fault, err := refute.Settle(ctx, claim.stated, reader.element)
		if err := cmp.Or(reader.err, err); err != nil {
			return err
		}
		if fault != nil {
			claim.Verdict = Refuted
			claim.Counterexample = fault.Against(claim.stated)
			return &ClaimError{claim}
		}
	}
	return nil
}

// A pagedReader reads single elements through a small cache of pages, and keeps the first failure.
type pagedReader struct {
	inputs []io.ReaderAt
	pages  [cachedPages]page
	err    error
}

// Pages are small, so that reading elements at random costs little more than it would without them.
const (
	pageBytes   = 512
	cachedPages = 256
)

type page struct {
	input  *ir.Buffer
	number int64
	bytes  []byte
}

// element returns bytes that stay as they are: a page that is replaced gets new memory.
func (r *pagedReader) element(input *ir.Buffer, at int64) []byte {
	size := int64(input.Type.Size)
	perPage := max(pageBytes/max(size, 1), 1)
	number := at / perPage
	p := &r.pages[(number+int64(input.Input)*(cachedPages/4+1))%cachedPages]
	if p.input != input || p.number != number {
		elements := min(perPage, input.Len.Int-number*perPage)
		*p = page{input: input, number: number, bytes: make([]byte, elements*size)}
		if n, err := r.inputs[input.Input].ReadAt(p.bytes, number*perPage*size); n < len(p.bytes) {
			r.err = cmp.Or(r.err, err, io.ErrUnexpectedEOF)
		}
	}
	offset := at % perPage * size
	return p.bytes[offset : offset+size : offset+size]
}
