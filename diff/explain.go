package diff

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/tlc/tlc/diff/internal/rearrange"
)

const (
	// maxChecks is how many proposed steps are run on a whole tensor. Without symmetries, the first is right.
	maxChecks = 32
	// maxWitnesses is how many indices are kept from each check that fails.
	maxWitnesses = 16
)

// takeProfile reads an item's profile, unless it has one.
func takeProfile(ctx context.Context, d data) error {
	if d.profile != nil || d.size() == 0 {
		return nil
	}
	length, width := d.spec.Len(), d.spec.Type.Size
	profile := rearrange.NewProfile(length, width)
	buffer := make([]byte, blockLength(length, width)*width)
	err := eachBlock(ctx, length, width, func(start, count int) error {
		block := buffer[:count*width]
		if err := d.read(block, start); err != nil {
			return err
		}
		profile.Add(block)
		return nil
	})
	d.profile = profile
	return err
}

// mayShareElements reports whether the headers allow one item to be the other in another order.
func mayShareElements(a, b *item) bool {
	return sameType(a, b) && a.spec.Len() == b.spec.Len() && a.size() > 0 && !a.verbatim
}

// findSteps returns steps that lead from a to b, which it has run and compared on every element.
// It returns "" if it finds none.
func (c *comparison) findSteps(ctx context.Context, a, b data) (string, error) {
	var witnesses []witness
	checks := 0
	for order := range rearrange.Orders(a.profile, b.profile) {
		// The elements that refuted earlier proposals refute most others, at far less cost.
		passes, err := passesAll(a, order, witnesses)
		if err := cmp.Or(err, ctx.Err()); err != nil {
			return "", err
		}
		if !passes {
			continue
		}

		steps := order.Steps(a.spec.Shape, b.spec.Shape)
		check := &checker{want: b}
		err = c.apply(ctx, steps, a.spec, a.ReaderAt, check)
		switch {
		case check.witnesses != nil:
			witnesses = append(witnesses, check.witnesses...)
		case err != nil:
			return "", err
		case check.compared == b.size():
			return steps, nil
		}
		checks++
		if checks == maxChecks {
			break
		}
	}
	return "", nil
}

// A witness is an element of the target.
type witness struct {
	index int
	bits  []byte
}

func passesAll(source data, order rearrange.Order, witnesses []witness) (bool, error) {
	element := make([]byte, source.spec.Type.Size)
	for n, w := range witnesses {
		if err := source.read(element, order.Source(w.index)); err != nil {
			return false, err
		}
		if !bytes.Equal(element, w.bits) {
			// It is likely to refute the next proposal too.
			witnesses[0], witnesses[n] = w, witnesses[0]
			return false, nil
		}
	}
	return true, nil
}

var errMismatch = errors.New("the steps give other elements")

// A checker compares what is written to it with a tensor, and stops the run at the first block that differs.
type checker struct {
	want      data
	buffer    []byte
	compared  int64
	witnesses []witness
}

func (c *checker) WriteAt(p []byte, offset int64) (int, error) {
	width := c.want.spec.Type.Size
	index := int(offset) / width
	for got := range slices.Chunk(p, blockLength(c.want.spec.Len(), width)*width) {
		c.buffer = slices.Grow(c.buffer[:0], len(got))[:len(got)]
		if err := c.want.read(c.buffer, index); err != nil {
			return 0, err
		}
		if !bytes.Equal(got, c.buffer) {
			c.collect(got, index)
			return 0, errMismatch
		}
		index += len(got) / width
	}
	c.compared += int64(len(p))
	return len(p), nil
}

// collect keeps the first elements in which got differs from the buffer. Both start at a flat index.
func (c *checker) collect(got []byte, index int) {
	width := c.want.spec.Type.Size
	for k := 0; k*width < len(got) && len(c.witnesses) < maxWitnesses; k++ {
		want := c.buffer[k*width:][:width]
		if !bytes.Equal(got[k*width:][:width], want) {
			c.witnesses = append(c.witnesses, witness{index + k, slices.Clone(want)})
		}
	}
}
