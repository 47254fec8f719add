package certify

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"

	"github.com/tlc/tlc/internal/trusted/reference"
	"github.com/tlc/tlc/ir"
)

// A mapping is claimed to copy each element of its inputs to exactly one place in its outputs. It is
// a whole program, or one reindex. This file asks the reference evaluator about one at known sizes.
type mapping struct {
	inputs, outputs []ir.Named
	buffers         []*ir.Buffer // by input
	numbers         map[int]int  // of the inputs, by Buffer.Input
}

func newMapping(inputs, outputs []ir.Named) mapping {
	m := mapping{inputs: inputs, outputs: outputs, numbers: map[int]int{}}
	for i, input := range inputs {
		n := input.Node
		for len(n.Args) > 0 { // a column-major input is permuted
			n = n.Args[0]
		}
		m.buffers = append(m.buffers, n.Step.(ir.Stored).Buffer)
		m.numbers[m.buffers[i].Input] = i
	}
	return m
}

// mapping returns the step alone, reading a stand-in for its source.
func (w writtenStep) mapping() mapping {
	shape := w.node.Args[0].Shape
	buffer := &ir.Buffer{Name: "source", Input: ir.MaxTokens, Type: ir.U8.Type(), Len: ir.Product(shape)}
	source, step := &ir.Node{Step: ir.Stored{Buffer: buffer}, Shape: shape, Type: buffer.Type}, *w.node
	step.Args, step.Type = slices.Concat([]*ir.Node{source}, step.Args[1:]), buffer.Type
	return newMapping([]ir.Named{{Name: buffer.Name, Node: source}}, []ir.Named{{Name: "output", Node: &step}})
}

// A place is a row-major position in one of the outputs, or a position in one input's storage.
type place struct {
	tensor int
	flat   int64
}

func shapeOf(t ir.Named) []int64 {
	shape, _ := ir.Fixed(t.Node.Shape)
	return shape
}

func totalCount(tensors []ir.Named) *ir.Expr {
	total := ir.Int(0)
	for _, t := range tensors {
		total = ir.New(ir.Add, total, ir.Product(t.Node.Shape))
	}
	return total
}

// firstPlaces yields the places of each tensor in order, at most limit of each.
func firstPlaces(tensors []ir.Named, limit int64) iter.Seq[place] {
	return func(yield func(place) bool) {
		for i, t := range tensors {
			for flat := range min(count(shapeOf(t)), limit) {
				if !yield(place{i, flat}) {
					return
				}
			}
		}
	}
}

// A bitmap is a set of places. It takes memory only for the pages that are used.
type bitmap map[place]*[pageBits / 64]uint64

const pageBits = 1 << 12

func (b bitmap) has(p place) bool {
	page := b[place{p.tensor, p.flat / pageBits}]
	return page != nil && page[p.flat%pageBits/64]>>(p.flat%64)&1 == 1
}

func (b bitmap) add(p place) {
	key := place{p.tensor, p.flat / pageBits}
	if b[key] == nil {
		b[key] = new([pageBits / 64]uint64)
	}
	b[key][p.flat%pageBits/64] |= 1 << (p.flat % 64)
}

// A survey follows places of the outputs back to the inputs.
type survey struct {
	mapping
	run      *evaluation // nil before there is data
	computes []bool      // by output
	read     bitmap
}

func (m mapping) survey(run *evaluation) *survey {
	s := &survey{mapping: m, run: run, read: bitmap{}}
	for _, output := range m.outputs {
		s.computes = append(s.computes, run == nil && computes(output.Node))
	}
	return s
}

func notBijective(index []int64, format string, args ...any) *Counterexample {
	return &Counterexample{Kind: "bijection", Index: index, Detail: fmt.Sprintf(format, args...)}
}

func (m mapping) inputOf(read reference.Access) int {
	if i, ok := m.numbers[read.Input]; ok {
		return i
	}
	return -1
}

func (m mapping) owns(b *ir.Buffer) bool {
	i, ok := m.numbers[b.Input]
	return ok && m.buffers[i] == b
}

var errNeedsData = errors.New("its index comes from an input")

// origin returns the element that a place is a copy of, or says that it is no copy.
func (s *survey) origin(p place) (reference.Access, *Counterexample, error) {
	output := s.outputs[p.tensor]
	index := unflatten(p.flat, shapeOf(output))
	traced, err := reference.Trace(output.Node, index, func(b *ir.Buffer, at int64) []byte {
		if s.run == nil || s.owns(b) {
			return make([]byte, b.Type.Size)
		}
		return s.run.element(b, at)
	})
	if err != nil {
		return reference.Access{}, nil, err
	}
	var copied []reference.Access
	for _, read := range traced.Reads {
		switch own := s.inputOf(read) >= 0; {
		case own && read.Table:
			return read, notBijective(index, "%s%s uses %s%s as an index, so what it reads depends on the data",
				output.Name, indexString(index), read.Name, indexString(read.Index)), nil
		case own:
			copied = append(copied, read)
		case read.Input >= 0 && s.run == nil:
			return read, nil, errNeedsData
		}
	}
	if len(copied) == 0 {
		return reference.Access{}, notBijective(index, "%s%s is filled with a value, and reads no input", output.Name, indexString(index)), nil
	}
	if s.computes[p.tensor] {
		if copied = s.copiedAmong(copied, output.Node, index); len(copied) == 0 {
			return reference.Access{}, notBijective(index, "%s%s is computed, and is no copy of an input's element", output.Name, indexString(index)), nil
		}
	}
	return copied[0], nil, nil
}

// copiedAmong keeps the reads that n's element at index equals, for all sample data.
func (s *survey) copiedAmong(reads []reference.Access, n *ir.Node, index []int64) []reference.Access {
	seen := map[place]bool{}
	reads = slices.DeleteFunc(reads, func(read reference.Access) bool {
		p := place{read.Input, read.Flat}
		repeated := seen[p]
		seen[p] = true
		return repeated
	})
	for seed := 0; seed < sampleSeeds && len(reads) > 0; seed++ {
		got, err := reference.Trace(n, index, sampleData(seed))
		if err != nil {
			continue
		}
		reads = slices.DeleteFunc(reads, func(read reference.Access) bool {
			want, _ := reference.Trace(s.inputs[s.inputOf(read)].Node, read.Index, sampleData(seed))
			return len(got.Bytes) != len(want.Bytes) || !bytes.Equal(got.Bytes, want.Bytes) && !alike(n.Type.Scalar, got.Bytes, want.Bytes)
		})
	}
	return reads
}

// among looks for a place that is no copy, or for two that read one element. No place may come twice.
func (s *survey) among(places iter.Seq[place]) (*Counterexample, error) {
	clear(s.read)
	for p := range places {
		read, found, err := s.origin(p)
		if found != nil || err != nil {
			return found, err
		}
		source := place{s.inputOf(read), read.Flat}
		if s.read.has(source) {
			return s.collision(places, p, read), nil
		}
		if s.read.add(source); s.run != nil && p.flat%1024 == 0 && s.run.ctx.Err() != nil {
			return nil, context.Cause(s.run.ctx)
		}
	}
	return nil, nil
}

// collision finds the place before second that makes the same read.
func (s *survey) collision(places iter.Seq[place], second place, read reference.Access) *Counterexample {
	for first := range places {
		if earlier, _, _ := s.origin(first); first != second && earlier.Input == read.Input && earlier.Flat == read.Flat {
			a, b := s.outputs[first.tensor], s.outputs[second.tensor]
			index := unflatten(second.flat, shapeOf(b))
			return notBijective(index, "%s%s and %s%s both read %s%s",
				a.Name, indexString(unflatten(first.flat, shapeOf(a))), b.Name, indexString(index), read.Name, indexString(read.Index))
		}
	}
	return nil
}

// scan tests the first places of each output, up to limit. If those are all, it also finds an element
// that none reads.
func (s *survey) scan(limit int64) (*Counterexample, error) {
	found, err := s.among(firstPlaces(s.outputs, limit))
	if found != nil || err != nil || slices.ContainsFunc(s.outputs, func(t ir.Named) bool { return count(shapeOf(t)) > limit }) {
		return found, err
	}
	for p := range firstPlaces(s.inputs, everyPlace) {
		if !s.read.has(p) {
			return s.unread(p), nil
		}
	}
	return nil, nil
}

const everyPlace = 1<<63 - 1

// unread says that no output reads an element.
func (m mapping) unread(p place) *Counterexample {
	input := m.inputs[p.tensor]
	index := unflatten(p.flat, shapeOf(input))
	if len(input.Node.Args) > 0 { // column-major
		index = unflatten(p.flat, shapeOf(ir.Named{Node: input.Node.Args[0]}))
		slices.Reverse(index)
	}
	return notBijective(index, "nothing reads %s%s", input.Name, indexString(index))
}
