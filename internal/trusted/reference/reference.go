// Package reference says what a graph means. It follows one index at a time back through the steps,
// in plain integers, and shares no index arithmetic with the compiler.
package reference

import (
	"fmt"
	"slices"

	"github.com/tlc/tlc/ir"
)

// Traced is one element of a tensor, and where it came from.
type Traced struct {
	Bytes []byte // little-endian; empty if it depends on a type that is not known
	Reads []Access
}

// An Access is the reading of one element of an input or a const.
type Access struct {
	Name  string
	Input int     // as in Buffer
	Index []int64 // in the declared order of the axes
	Flat  int64   // the position in storage
	Table bool    // whether it was read as an index, and not as data
}

// Evaluate returns all of n's elements in row-major order, and in the byte order of its type.
// inputs holds the bytes of the graph's inputs as they are stored. Every size must be a constant.
// An index that is invalid gives a [*RangeError], but only if an element depends on it.
func Evaluate(n *ir.Node, inputs [][]byte) ([]byte, error) {
	if err := checkInputs(n, inputs, map[*ir.Node]bool{}); err != nil {
		return nil, err
	}
	t := tracer{input: func(b *ir.Buffer, at int64) []byte {
		return inputs[b.Input][at*int64(b.Type.Size):][:b.Type.Size]
	}}

	count := ir.Product(n.Shape).Int
	result := make([]byte, 0, count*int64(n.Type.Size))
	for flat := range count {
		t.scratch = t.scratch[:0]
		index := t.coordinates(flat, n.Shape)
		element, err := t.element(n, index)
		if err != nil {
			t.recording = true // The reads tell which table is at fault.
			_, err = t.element(n, index)
			return nil, err
		}
		result = append(result, swapped(element, n.Type)...)
	}
	return result, nil
}

func checkInputs(n *ir.Node, inputs [][]byte, seen map[*ir.Node]bool) error {
	if seen[n] {
		return nil
	}
	seen[n] = true
	if err := checkFixed(n); err != nil {
		return err
	}
	if stored, ok := n.Step.(ir.Stored); ok && !stored.Buffer.IsLiteral() {
		b := stored.Buffer
		if !b.Type.Known() || b.Input >= len(inputs) || int64(len(inputs[b.Input])) != b.Len.Int*int64(b.Type.Size) {
			return fmt.Errorf("input %s needs a type, and the bytes of %v elements", b.Name, b.Len)
		}
	}
	for _, arg := range n.Args {
		if err := checkInputs(arg, inputs, seen); err != nil {
			return err
		}
	}
	return nil
}

func checkFixed(n *ir.Node) error {
	if slices.ContainsFunc(n.Shape, func(size *ir.Expr) bool { return size.Op != ir.Const }) {
		return fmt.Errorf("cannot evaluate a tensor of the open shape %s", ir.ShapeString(n.Shape))
	}
	return nil
}

// Trace returns one element of n, in a graph whose sizes are constants. It builds no tensor:
// element gives the stored bytes at a position of an input. If element is nil, only the reads are
// traced, and no input can be a table.
func Trace(n *ir.Node, index []int64, element func(input *ir.Buffer, at int64) []byte) (Traced, error) {
	if err := checkInside(n, index); err != nil {
		return Traced{}, err
	}
	t := tracer{input: element, recording: true}
	bytes, err := t.element(n, index)
	return Traced{Bytes: bytes, Reads: t.reads}, err
}

// CheckIndex returns a [*RangeError] if n is a Pull or a Take whose coordinates at index are invalid,
// or lie outside its source. element is as for [Trace].
func CheckIndex(n *ir.Node, index []int64, element func(input *ir.Buffer, at int64) []byte) error {
	err := checkInside(n, index)
	if err != nil {
		return err
	}
	t := tracer{input: element, recording: true}
	switch step := n.Step.(type) {
	case ir.Pull:
		_, err = t.pull(n, step, index)
	case ir.Take:
		_, err = t.take(n, step, index)
	}
	return err
}

func checkInside(n *ir.Node, index []int64) error {
	if !slices.EqualFunc(index, n.Shape, func(i int64, size *ir.Expr) bool { return size.Op == ir.Const && 0 <= i && i < size.Int }) {
		return fmt.Errorf("the index %s is not in a tensor of shape %s", ir.ShapeString(ir.Ints(index)), ir.ShapeString(n.Shape))
	}
	return nil
}
