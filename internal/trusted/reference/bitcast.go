package reference

import (
	"slices"

	"github.com/tlc/tlc/ir"
)

// bitcast returns an element of n. It is a stretch of the bits that the last axis of n's argument
// has when its elements are laid end to end, and is copied from there one bit at a time.
func (t *tracer) bitcast(n *ir.Node, index []int64) ([]byte, error) {
	x := n.Args[0]
	if err := checkFixed(x); err != nil {
		return nil, err
	}
	width, sourceWidth := int64(n.Type.Bits()), int64(x.Type.Bits())
	source := slices.Clone(index)
	start := int64(0) // A tensor of rank 0 is like an axis of one element.
	if len(index) > 0 {
		start = index[len(index)-1] * width
	}

	result := make([]byte, n.Type.Size)
	known := true
	var element []byte
	for bit := range width {
		offset := (start + bit) % sourceWidth
		if bit == 0 || offset == 0 {
			if len(source) > 0 {
				source[len(source)-1] = (start + bit) / sourceWidth
			}
			next, err := t.element(x, source)
			if err != nil {
				return nil, err
			}
			element = next
			known = known && len(element) > 0
		}
		if known {
			result[bit/8] |= (element[offset/8] >> (offset % 8) & 1) << (bit % 8)
		}
	}
	if !known {
		return nil, nil
	}
	return result, nil
}
