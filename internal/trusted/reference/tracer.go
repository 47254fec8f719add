package reference

import (
	"errors"
	"slices"

	"github.com/tlc/tlc/ir"
)

// A tracer follows an index from a node back to the elements that are stored.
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
		index[k] = flat % shape[k].Int
		flat /= shape[k].Int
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
		i := index[step.Axis] - step.Before.Int
		isOutside := i < 0 || i >= n.Args[0].Shape[step.Axis].Int
		if step.Mode == ir.PadConstant && isOutside {
			return t.value(n, step.Value, index)
		}
	}

	// Every other element is one of the first argument's.
	x := n.Args[0]
	if err := checkFixed(x); err != nil {
		return nil, err
	}
	source, err := t.source(n, index)
	if err != nil {
		return nil, err
	}
	before := len(t.reads)
	element, err := t.element(x, source)

	// An input that is stored in another order, or in words, is still read once, at its own index.
	isInput := n.Origin != nil && n.Origin.Verb == ir.CallName
	if isInput && len(t.reads) > before {
		t.reads = t.reads[:before+1]
		t.reads[before].Index = slices.Clone(index)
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
			source[k] = index[len(index)-len(shape)+k]
			if size.Int == 1 {
				source[k] = 0
			}
		}
	case ir.Slice:
		for k, r := range step.Ranges {
			source[k] = r.Start.Int
			if !r.Drop {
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
		laps--
		offset += lap
	}
	if mode == ir.PadWrap || laps%2 == 0 {
		return offset
	}
	return size - 1 - offset
}
