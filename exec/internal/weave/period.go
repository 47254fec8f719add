package weave

import (
	"bytes"
	"encoding/binary"
	"slices"

	"github.com/tlc/tlc/exec/internal/frame"
	"github.com/tlc/tlc/exec/internal/ints"
	"github.com/tlc/tlc/exec/internal/loop"
	"github.com/tlc/tlc/exec/internal/vector"
	"github.com/tlc/tlc/ir"
)

// A step is a branch as it runs: a loop over a body, one call of a kernel, or else a run:
// consecutive elements that are copied from its only stream.
type step struct {
	dst           int // in bytes, from the start of the period that it is part of
	count, period int // the period in bytes
	body          []step
	kernel        *vector.Kernel
	streams       []stream
}

func (s *step) end() int { return s.dst + s.count*s.period }

// A stream says where a kernel reads: at an offset in a source, plus a stride for each loop around
// the kernel, and last for the kernel's own. All are in bytes.
type stream struct {
	source, offset int
	strides        []int
}

// step returns how far the stream moves with each period of its kernel.
func (s stream) step() int { return s.strides[len(s.strides)-1] }

// compile returns the steps of the branches in a period that starts at origin. It reports false if a
// stride is too long for a kernel.
func (b *builder) compile(branches []branch, origin int64) (steps []step, ok bool) {
	steps = make([]step, len(branches))
	for k := range branches {
		br := &branches[k]
		s := &steps[k]
		*s = step{dst: b.bytes(br.Start - origin), count: int(br.Turns), period: b.bytes(br.Period)}
		switch {
		case br.body != nil:
			s.body, ok = b.compile(br.body, br.Start)
		case br.Period == 1:
			ok = b.compileRun(s, &br.Nests[0]) || b.compileElement(s, &br.Nests[0])
		default:
			ok = b.compilePeriod(s, br)
		}
		if !ok {
			return nil, false
		}
	}
	return joinRuns(steps), true
}

// An elementwiseKey identifies a kernel with a period of one element. A triangle has thousands of
// branches, and only a few such kernels.
type elementwiseKey struct {
	*shape
	operands string // the step or the constant of each
}

// compileElement gives s the kernel of one strand that has no inner axis.
func (b *builder) compileElement(s *step, only *strand) bool {
	// Find the streams, and a kernel that is made already.
	v := only.Work
	operands := make([]byte, 0, 64)
	for k, value := range only.Values {
		if v.buffer(k) == nil {
			operands = binary.AppendVarint(append(operands, 'c'), value)
			continue
		}
		from := b.streamOf(only, k, s.count)
		s.streams = append(s.streams, from)
		operands = binary.AppendVarint(append(operands, 's'), int64(from.step()))
	}
	s.kernel = b.elementwise[elementwiseKey{v.shape, string(operands)}]
	if s.kernel != nil {
		return true
	}

	// Each operand is a stream of its own, or a constant.
	l := loop.Loop{Formula: v.formula, Period: 1, Operands: map[int]loop.Operand{}}
	streams := int32(0)
	for k, value := range only.Values {
		operand := loop.Operand{Lanes: []loop.Source{{Stream: streams}}}
		if v.buffer(k) == nil {
			operand.Lanes[0].Stream = loop.Constant
			operand.Constants = loop.Encode(v.types[k], value)
		} else {
			streams++
		}
		l.Operands[v.first+k] = operand
	}
	if !b.finish(s, l) {
		return false
	}
	if b.elementwise == nil {
		b.elementwise = map[elementwiseKey]*vector.Kernel{}
	}
	b.elementwise[elementwiseKey{v.shape, string(operands)}] = s.kernel
	return true
}

// streamOf returns the stream that starts where an operand of a strand does, for a kernel that writes
// count periods of the strand's innermost common loop.
func (b *builder) streamOf(s *strand, operand, count int) stream {
	buffer := s.Work.buffer(operand)
	number := slices.Index(b.buffers, buffer)
	if number < 0 {
		number = len(b.buffers)
		b.buffers = append(b.buffers, buffer)
		b.sources = append(b.sources, b.table.Of(buffer))
	}
	strides := make([]int, s.Depth)
	for depth := range strides {
		strides[depth] = int(s.Axes[depth].Slopes[operand])
	}
	if count == 1 {
		strides[s.Depth-1] = 0
	}
	return stream{number, int(s.Values[operand]), strides}
}

// finish gives s the kernel of a loop that lacks only the steps of s's streams.
func (b *builder) finish(s *step, l loop.Loop) bool {
	for _, from := range s.streams {
		if ints.Abs(from.step()) > loop.MaxOffset {
			return false
		}
		l.Steps = append(l.Steps, from.step())
	}
	s.kernel = vector.Compile(b.Kernels, l)
	b.kernels = append(b.kernels, s.kernel)
	return true
}

// compilePeriod gives s the kernel that writes a whole period of a branch. It computes each shape in
// all lanes, and a constant operand then selects the lanes that belong to the shape.
func (b *builder) compilePeriod(s *step, br *branch) bool {
	l := loop.Loop{Period: int(br.Period), Operands: map[int]loop.Operand{}}
	selectors := map[*shape][]byte{}
	conditionSize := max(loop.Unsigned(b.target.Size), ir.U8).Size()
	selected := bytes.Repeat([]byte{1}, conditionSize)
	var lanes, offsets []int
	for k := range br.Nests {
		st := &br.Nests[k]
		shape := st.Work.shape
		if _, known := selectors[shape]; !known {
			selectors[shape] = b.addShape(&l, shape, conditionSize)
		}

		// The strand's lanes take its shape, and read its operands.
		lanes = spread(lanes, st.Inner(), st.Offset-br.Start, func(a frame.Axis) int64 { return a.Stride })
		if selector := selectors[shape]; selector != nil {
			for _, lane := range lanes {
				copy(selector[lane*conditionSize:], selected)
			}
		}
		for j, start := range st.Values {
			offsets = spread(offsets, st.Inner(), start, func(a frame.Axis) int64 { return a.Slopes[j] })
			b.placeRead(s, l.Operands[shape.first+j], st, j, lanes, offsets)
		}
	}
	return b.finish(s, l)
}

// addShape adds a shape to l's formula, with operands that read nothing yet. It returns the
// conditions that select the shape, or nil for the first one, which has all other lanes.
func (b *builder) addShape(l *loop.Loop, s *shape, conditionSize int) []byte {
	blank := func(size int) loop.Operand {
		return loop.Operand{Lanes: slices.Repeat([]loop.Source{{Stream: loop.Constant}}, l.Period), Constants: make([]byte, l.Period*size)}
	}
	for k, t := range s.types {
		l.Operands[s.first+k] = blank(t.Size)
	}
	if l.Formula == nil {
		l.Formula = s.formula
		return nil
	}
	number := b.operands
	b.operands++
	l.Operands[number] = blank(conditionSize)
	l.Formula = loop.Select(loop.Read(number, conditionSize), s.formula, l.Formula)
	return l.Operands[number].Constants
}

// spread lists, in the memory of an earlier list, where each index of some axes lies.
func spread(list []int, axes []frame.Axis, start int64, stride func(frame.Axis) int64) []int {
	list = append(list[:0], int(start))
	for _, a := range slices.Backward(axes) {
		step := int(stride(a))
		for k := range len(list) * int(a.Extent-1) {
			list = append(list, list[k]+step)
		}
	}
	return list
}

// placeRead makes some lanes of an operand take read k of a strand, from a byte offset each.
func (b *builder) placeRead(s *step, operand loop.Operand, st *strand, k int, lanes, offsets []int) {
	buffer := st.Work.buffer(k)
	size := st.Work.types[k].Size
	if buffer == nil {
		element := loop.Encode(st.Work.types[k], st.Values[k])
		for _, lane := range lanes {
			copy(operand.Constants[lane*size:], element)
		}
		return
	}

	// What a literal gives to every period alike is constant too.
	wanted := b.streamOf(st, k, s.count)
	if buffer.IsLiteral() && !slices.ContainsFunc(wanted.strides, func(stride int) bool { return stride != 0 }) {
		literal := b.sources[wanted.source].Bytes(nil)
		for j, lane := range lanes {
			copy(operand.Constants[lane*size:][:size], literal[offsets[j]:])
		}
		return
	}

	// Reads that move alike share a stream, so that one load can serve several.
	number := -1
	for j, lane := range lanes {
		if number < 0 || ints.Abs(offsets[j]-s.streams[number].offset) > loop.MaxOffset {
			wanted.offset = offsets[j]
			number = s.streamLike(wanted)
		}
		operand.Lanes[lane] = loop.Source{Stream: int32(number), Offset: int32(offsets[j] - s.streams[number].offset)}
	}
}

// streamLike returns the number of a stream that moves with the wanted one and is near it. It adds
// that one if there is none.
func (s *step) streamLike(wanted stream) int {
	for number, known := range s.streams {
		if known.source == wanted.source && ints.Abs(known.offset-wanted.offset) <= loop.MaxOffset && slices.Equal(known.strides, wanted.strides) {
			return number
		}
	}
	s.streams = append(s.streams, wanted)
	return len(s.streams) - 1
}
