package refute

import (
	"bytes"
	"errors"
	"fmt"
	"iter"
	"slices"

	"github.com/tlc/tlc/internal/grid"
	"github.com/tlc/tlc/internal/trusted/chain"
	"github.com/tlc/tlc/internal/trusted/check"
	"github.com/tlc/tlc/internal/trusted/goals"
	"github.com/tlc/tlc/internal/trusted/reference"
	"github.com/tlc/tlc/ir"
)

// A Mapping is claimed to copy each element of its inputs to exactly one place in its outputs. It is
// a whole program, or one reindex with its source for the input.
type Mapping struct {
	Inputs, Outputs []ir.Named
	isStep          bool
}

// MappingOf returns the mapping of a Bijection or an Inversion.
func MappingOf(c *goals.Claim) Mapping {
	if c.Kind == goals.Inversion {
		return Mapping{Inputs: c.Inputs, Outputs: c.Outputs}
	}
	return Mapping{[]ir.Named{{Name: "source", Node: c.Node.Args[0]}}, []ir.Named{{Name: "output", Node: c.Node}}, true}
}

// A Place is a row-major position in one of the outputs, or in one of the inputs.
type Place struct {
	Tensor int
	Flat   int64
}

// Source returns a number that tells apart the elements that an output may copy at an index. It is -1
// where the output copies none.
func (m Mapping) Source(output int, index []*ir.Expr) *ir.Expr {
	n := m.Outputs[output].Node
	if m.isStep {
		_, reads, _, _ := chain.Written(n)
		return ir.AtIndex(index)(ir.Linearize(reads, n.Args[0].Shape))
	}
	return m.numbered(chain.At(n, index).Value, map[*ir.Expr]*ir.Expr{})
}

// numbered puts a number in the place of each element that e may be.
func (m Mapping) numbered(e *ir.Expr, done map[*ir.Expr]*ir.Expr) *ir.Expr {
	switch {
	case done[e] != nil:
	case e.Op == ir.Where:
		done[e] = ir.New(ir.Where, e.Args[0], m.numbered(e.Args[1], done), m.numbered(e.Args[2], done))
	case e.Op == ir.Read && !e.Buffer.IsLiteral():
		position := ir.New(ir.Mul, e.Args[0], ir.Int(int64(len(m.Inputs))))
		done[e] = ir.New(ir.Add, position, ir.Int(int64(e.Buffer.Input)))
	default:
		done[e] = ir.Int(-1)
	}
	return done[e]
}

// A Survey follows places of a mapping's outputs back to its inputs, at known sizes.
type Survey struct {
	Mapping
	instance *Instance
	data     Data   // the inputs of a run; nil before there is one
	computes []bool // by output
	read     bitmap
}

// Survey returns a survey of a Bijection or an Inversion, and nil for any other claim.
func (in *Instance) Survey() *Survey {
	if in.claim.Kind != goals.Bijection && in.claim.Kind != goals.Inversion {
		return nil
	}
	s := &Survey{Mapping: MappingOf(in.fixed), instance: in, read: bitmap{}}
	for _, output := range s.Outputs {
		s.computes = append(s.computes, reference.Computes(output.Node))
	}
	return s
}

func (s *Survey) fault(index []int64, format string, args ...any) *Fault {
	return s.instance.fault(Counterexample{Kind: "bijection", Index: index, Detail: fmt.Sprintf(format, args...)})
}

// describePlace returns a place's index, and the place as a program would write it.
func describePlace(tensors []ir.Named, p Place) ([]int64, string) {
	index := grid.Unravel(p.Flat, shapeOf(tensors[p.Tensor].Node))
	return index, tensors[p.Tensor].Name + indexString(index)
}

// ErrNeedsData says that an input decides what a reindex reads.
var ErrNeedsData = errors.New("its index comes from an input")

// Origin returns the element that a place of the outputs is a copy of, or says that it is no copy.
func (s *Survey) Origin(p Place) (Place, *Fault, error) {
	if p.Flat < 0 || p.Flat >= grid.Volume(shapeOf(s.Outputs[p.Tensor].Node)) {
		return Place{}, nil, errors.New("the place is outside its output")
	}
	if s.isStep {
		return s.originInStep(p)
	}
	return s.originInProgram(p)
}

func (s *Survey) originInStep(p Place) (Place, *Fault, error) {
	n := s.Outputs[0].Node
	data := s.data
	if data == nil {
		data = zeros
	}
	source, reads, err := reference.Pulled(n, grid.Unravel(p.Flat, shapeOf(n)), data)
	if s.data == nil && slices.ContainsFunc(reads, func(read reference.Access) bool { return read.Input >= 0 }) {
		err = ErrNeedsData
	}
	if err != nil {
		return Place{}, nil, err
	}
	return Place{Flat: flatten(source, shapeOf(n.Args[0]))}, nil, nil
}

func (s *Survey) originInProgram(p Place) (Place, *Fault, error) {
	n := s.Outputs[p.Tensor].Node
	index := grid.Unravel(p.Flat, shapeOf(n))
	fault := func(format string, args ...any) (Place, *Fault, error) {
		return Place{}, s.fault(index, "%s%s %s", s.Outputs[p.Tensor].Name, indexString(index), fmt.Sprintf(format, args...)), nil
	}
	traced, err := reference.Trace(n, index, zeros)
	if err != nil {
		return Place{}, nil, err
	}

	// Collect the elements of inputs that it reads.
	var copied []Place
	for _, read := range traced.Reads {
		if read.Input < 0 {
			continue
		}
		if read.Table {
			return fault("uses %s%s as an index, so what it reads depends on the data", read.Name, indexString(read.Index))
		}
		source := Place{read.Input, flatten(read.Index, shapeOf(s.Inputs[read.Input].Node))}
		if !slices.Contains(copied, source) {
			copied = append(copied, source)
		}
	}

	// It must be a copy of one of them.
	if len(copied) == 0 {
		return fault("is filled with a value, and reads no input")
	}
	if s.computes[p.Tensor] {
		copied = s.copiedAmong(copied, n, index)
	}
	if len(copied) == 0 {
		return fault("is computed, and is no copy of an input's element")
	}
	return copied[0], nil, nil
}

// copiedAmong keeps the elements that n's element at index equals, for all sample data.
func (s *Survey) copiedAmong(sources []Place, n *ir.Node, index []int64) []Place {
	for seed := 0; seed < SampleSeeds && len(sources) > 0; seed++ {
		got, err := reference.Trace(n, index, SampleData(seed))
		if err != nil {
			continue
		}
		sources = slices.DeleteFunc(sources, func(source Place) bool {
			input := s.Inputs[source.Tensor].Node
			want, _ := reference.Trace(input, grid.Unravel(source.Flat, shapeOf(input)), SampleData(seed))
			return len(got.Bytes) != len(want.Bytes) || !bytes.Equal(got.Bytes, want.Bytes) && !alike(n.Type.Scalar, got.Bytes, want.Bytes)
		})
	}
	return sources
}

// Among looks for a place that is no copy, or for two that read one element.
func (s *Survey) Among(places iter.Seq[Place]) (*Fault, error) {
	clear(s.read)
	for p := range places {
		source, fault, err := s.Origin(p)
		if fault != nil || err != nil {
			return fault, err
		}
		if s.read.has(source) {
			if fault := s.collision(places, p, source); fault != nil {
				return fault, nil
			}
		}
		s.read.add(source)
	}
	return nil, nil
}

// collision finds another place than second that reads its source.
func (s *Survey) collision(places iter.Seq[Place], second, source Place) *Fault {
	for first := range places {
		earlier, fault, err := s.Origin(first)
		if first == second || earlier != source || fault != nil || err != nil {
			continue
		}
		_, a := describePlace(s.Outputs, first)
		index, b := describePlace(s.Outputs, second)
		_, read := describePlace(s.Inputs, source)
		found := s.fault(index, "%s and %s both read %s", a, b, read)
		if s.isStep {
			found.found.Values = defsAt(s.Outputs[0].Node, index)
		}
		return found
	}
	return nil
}

// Scan tests the first places of each output, up to limit. If those are all, it also finds an element
// that none reads.
func (s *Survey) Scan(limit int64) (*Fault, error) {
	fault, err := s.Among(firstPlaces(s.Outputs, limit))
	if fault != nil || err != nil || slices.ContainsFunc(s.Outputs, func(t ir.Named) bool { return grid.Volume(shapeOf(t.Node)) > limit }) {
		return fault, err
	}
	for p := range firstPlaces(s.Inputs, everyPlace) {
		if !s.read.has(p) {
			return s.unread(p), nil
		}
	}
	return nil, nil
}

// WasRead reports whether the last call of Among or Scan found a place that reads an element.
func (s *Survey) WasRead(element Place) bool { return s.read.has(element) }

func (s *Survey) unread(element Place) *Fault {
	index, name := describePlace(s.Inputs, element)
	return s.fault(index, "nothing reads %s", name)
}

// Unread tests whether no place reads an element. It cannot evaluate them all, so it needs proofs.
func (s *Survey) Unread(element Place, prove Prove) *Fault {
	input := s.Inputs[element.Tensor].Node
	if element.Flat < 0 || element.Flat >= grid.Volume(shapeOf(input)) {
		return nil
	}
	number := ir.Int(element.Flat)
	if !s.isStep {
		number = s.numbered(chain.AtFlat(input, number).Value, map[*ir.Expr]*ir.Expr{})
	}
	if number.Is(-1) { // It is stored in pieces.
		return nil
	}

	for k, output := range s.Outputs {
		shape := output.Node.Shape
		source := s.Source(k, ir.Indices(len(shape)))
		never := ir.New(ir.Ne, source, number)
		if s.computes[k] && !s.isStep { // A computed value has the number -1 too, and may read any element.
			never = ir.New(ir.And, never, ir.New(ir.Ge, source, ir.Int(0)))
		}
		goal := check.Goal{Given: chain.Box(shape), Claim: never}
		if check.Check(goal, prove(goal)) != nil {
			return nil
		}
	}
	return s.unread(element)
}

// Miscount tests whether the outputs have as many elements as the inputs. The index of its fault is
// only that of the first element, so a fault that shows more is better.
func (s *Survey) Miscount() *Fault {
	written, stored := goals.TotalCount(s.Outputs), goals.TotalCount(s.Inputs)
	if written.Op != ir.Const || stored.Op != ir.Const || written.Int == stored.Int {
		return nil
	}
	fault := s.fault(make([]int64, len(s.Outputs[0].Node.Shape)), "it makes %d elements from %d", written.Int, stored.Int)
	fault.vague = true
	return fault
}

const everyPlace = 1<<63 - 1

// firstPlaces yields the places of each tensor in order, at most limit of each.
func firstPlaces(tensors []ir.Named, limit int64) iter.Seq[Place] {
	return func(yield func(Place) bool) {
		for i, t := range tensors {
			for flat := range min(grid.Volume(shapeOf(t.Node)), limit) {
				if !yield(Place{i, flat}) {
					return
				}
			}
		}
	}
}

// A bitmap is a set of places. It takes memory only for the pages that are used.
type bitmap map[Place]*[pageBits / 64]uint64

const pageBits = 1 << 12

func (b bitmap) has(p Place) bool {
	page := b[Place{p.Tensor, p.Flat / pageBits}]
	return page != nil && page[p.Flat%pageBits/64]>>(p.Flat%64)&1 == 1
}

func (b bitmap) add(p Place) {
	key := Place{p.Tensor, p.Flat / pageBits}
	if b[key] == nil {
		b[key] = new([pageBits / 64]uint64)
	}
	b[key][p.Flat%pageBits/64] |= 1 << (p.Flat % 64)
}
