package reference

import (
	"errors"

	"github.com/tlc/tlc/ir"
)

// Pulled returns the index into its source that a Pull reads at index, and the table elements that
// went into it. element is as for [Trace].
func Pulled(n *ir.Node, index []int64, element func(input *ir.Buffer, at int64) []byte) ([]int64, []Access, error) {
	step, isPull := n.Step.(ir.Pull)
	if !isPull {
		return nil, nil, errors.New("the step is no pull")
	}
	if err := checkInside(n, index); err != nil {
		return nil, nil, err
	}
	t := tracer{input: element, recording: true}
	source, err := t.pull(n, step, index)
	return source, t.reads, err
}
