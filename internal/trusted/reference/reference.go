// Package reference says what a graph means. It follows one index at a time back through the steps,
// in plain integers, and shares no index arithmetic with the compiler.
package reference

import (
	"errors"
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
	count := int64(1)
	for _, size := range n.Shape {
		count *= size.Int
	}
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

type tracer struct {
	input     func(*ir.Buffer, int64) []byte
	scratch   []int64
	recording bool
	reads     []Access
	tables    int // how many of the enclosing reads are for an index
}

// newIndex returns room for an index.
func (t *tracer) newIndex(rank int) []int64 {
	used := len(t.scratch)
	t.scratch = append(t.scratch, make([]int64, rank)...)
	return t.scratch[used:][:rank:rank]
}

func position(index []int64, shape []*ir.Expr) (flat int64) {
	for k, i := range index {
		flat = flat*shape[k].Int + i
	}
	return flat
}

func (t *tracer) coordinates(flat int64, shape []*ir.Expr) []int64 {
	index := t.newIndex(len(shape))
	for k := len(shape) - 1; k >= 0; k-- {
		index[k], flat = flat%shape[k].Int, flat/shape[k].Int
	}
	return index
}

// element returns the little-endian bytes of n at an index inside it.
func (t *tracer) element(n *ir.Node, index []int64) ([]byte, error) {
	switch step := n.Step.(type) {
	case ir.Stored:
		return t.read(step.Buffer, index, position(index, n.Shape))
	case ir.Full:
		return t.value(n, step.Value, index)
	case ir.Zip:
		return t.value(n, step.Value, index)
	case ir.Arange:
		low, high := ir.CastWide(ir.I64, n.Type.Scalar, position(index, n.Shape), 0)
		return elementBytes(low, high, n.Type.Size), nil
	case ir.Bitcast:
		return t.bitcast(n, index)
	case ir.Concat:
		inner := t.newIndex(len(index))
		copy(inner, index)
		for _, part := range n.Args {
			length := part.Shape[step.Axis].Int
			if inner[step.Axis] < length {
				return t.element(part, inner)
			}
			inner[step.Axis] -= length
		}
	case ir.Pad:
		if i := index[step.Axis] - step.Before.Int; step.Mode == ir.PadConstant && (i < 0 || i >= n.Args[0].Shape[step.Axis].Int) {
			return t.value(n, step.Value, index)
		}
	}
	x := n.Args[0]
	if err := checkFixed(x); err != nil {
		return nil, err
	}
	source, err := t.source(n, index)
	if err != nil {
		return nil, err
	}
	element, err := t.element(x, source)
	if t.recording && err == nil && n.Origin != nil && n.Origin.Verb == ir.CallName {
		t.reads[len(t.reads)-1].Index = slices.Clone(index) // n is a column-major input.
	}
	return element, err
}

func (t *tracer) read(b *ir.Buffer, index []int64, flat int64) ([]byte, error) {
	if t.recording {
		t.reads = append(t.reads, Access{Name: b.Name, Input: b.Input, Index: slices.Clone(index), Flat: flat, Table: t.tables > 0})
	}
	switch {
	case b.IsLiteral():
		return elementBytes(b.Values[flat], 0, b.Type.Size), nil
	case t.input != nil:
		return swapped(t.input(b, flat), b.Type), nil
	case t.tables > 0:
		return nil, errors.New("the index depends on the elements of the input " + b.Name)
	}
	return nil, nil
}

// source returns the index into its first argument that a movement step reads.
func (t *tracer) source(n *ir.Node, index []int64) ([]int64, error) {
	shape := n.Args[0].Shape
	source := t.newIndex(len(shape))
	copy(source, index)
	switch step := n.Step.(type) {
	case ir.Pull:
		return t.pull(n, step, index)
	case ir.Take:
		return t.take(n, step, index)
	case ir.Reshape:
		return t.coordinates(position(index, n.Shape), shape), nil
	case ir.Permute:
		for k, axis := range step.Axes {
			source[axis] = index[k]
		}
	case ir.Broadcast:
		for k, size := range shape {
			if source[k] = index[len(index)-len(shape)+k]; size.Int == 1 {
				source[k] = 0
			}
		}
	case ir.Slice:
		for k, r := range step.Ranges {
			if source[k] = r.Start.Int; !r.Drop {
				source[k] += index[0] * r.Stride.Int
				index = index[1:]
			}
		}
	case ir.Flip:
		for _, axis := range step.Axes {
			source[axis] = shape[axis].Int - 1 - index[axis]
		}
	case ir.Roll:
		size := shape[step.Axis].Int
		source[step.Axis] = padded(ir.PadWrap, index[step.Axis]-padded(ir.PadWrap, step.Shift.Int, size), size)
	case ir.Pad:
		source[step.Axis] = padded(step.Mode, index[step.Axis]-step.Before.Int, shape[step.Axis].Int)
	case ir.Window:
		source[step.Axis] = index[step.Axis]*step.Stride.Int + index[len(index)-1]
	}
	return source, nil
}

// padded returns the element of an axis of the given size that stands at i, once the axis is
// continued without end in both directions.
func padded(mode ir.PadMode, i, size int64) int64 {
	// The mirroring modes cut the line into laps, which run forwards and backwards in turn.
	lap := size
	if mode == ir.PadReflect {
		lap--
	}
	if mode == ir.PadEdge || lap == 0 {
		return min(max(i, 0), size-1)
	}
	laps, offset := i/lap, i%lap
	if offset < 0 {
		laps, offset = laps-1, offset+lap
	}
	if mode == ir.PadWrap || laps%2 == 0 {
		return offset
	}
	return size - 1 - offset
}
