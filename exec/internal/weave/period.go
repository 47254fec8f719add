package weave

import (
	"bytes"
	"encoding/binary"
	"slices"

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

// compile returns the steps of branches under depth loops, in a period that starts at origin. It
// reports false if a stride is too long for a kernel.
func (b *builder) compile(branches []branch, depth, origin int) (steps []step, calls int, ok bool) {
	steps = make([]step, len(branches))
	for k := range branches {
		br, s := &branches[k], &steps[k]
		*s = step{dst: (br.dst - origin) * b.target.Size, count: br.count, period: br.period * b.target.Size}
		switch {
		case br.body != nil:
			s.body, _, ok = b.compile(br.body, depth+1, br.dst)
		case br.period == 1:
			ok = b.compileRun(s, &br.strands[0], depth) || b.compileElement(s, &br.strands[0], depth)
		default:
			ok = b.compilePeriod(s, br, depth)
		}
		if !ok {
			return nil, 0, false
		}
		calls += br.calls
	}
	return joinRuns(steps), calls, true
}

// An elementwiseKey identifies a kernel with a period of one element. A triangle has thousands of
// branches, and only a few such kernels.
type elementwiseKey struct {
	*shape
	operands string // the step or the constant of each
}

// compileElement gives s the kernel of one strand that has no axis after its own at depth.
func (b *builder) compileElement(s *step, only *strand, depth int) bool {
	// Find the streams, and a kernel that is made already.
	operands := make([]byte, 0, 64)
	for k, r := range only.reads {
		if r.buffer == nil {
			operands = binary.AppendVarint(append(operands, 'c'), r.at)
			continue
		}
		s.streams = append(s.streams, b.streamOf(only, k, depth, s.count))
		operands = binary.AppendVarint(append(operands, 's'), int64(s.streams[len(s.streams)-1].strides[depth]))
	}
	s.kernel = b.elementwise[elementwiseKey{only.shape, string(operands)}]
	if s.kernel != nil {
		return true
	}

	// Each operand is a stream of its own, or a constant.
	l := loop.Loop{Formula: only.formula, Period: 1, Operands: map[int]loop.Operand{}}
	streams := int32(0)
	for k, r := range only.reads {
		operand := loop.Operand{Lanes: []loop.Source{{Stream: streams}}}
		if r.buffer == nil {
			operand.Lanes[0].Stream = loop.Constant
			operand.Constants = loop.Encode(only.types[k], r.at)
		} else {
			streams++
		}
		l.Operands[only.first+k] = operand
	}
	if !b.finish(s, l) {
		return false
	}
	if b.elementwise == nil {
		b.elementwise = map[elementwiseKey]*vector.Kernel{}
	}
	b.elementwise[elementwiseKey{only.shape, string(operands)}] = s.kernel
	return true
}

// streamOf returns the stream that starts where read k of a strand does, for a kernel at depth that
// writes count periods.
func (b *builder) streamOf(s *strand, k, depth, count int) stream {
	r := s.reads[k]
	number := slices.Index(b.buffers, r.buffer)
	if number < 0 {
		number = len(b.buffers)
		b.buffers = append(b.buffers, r.buffer)
		b.sources = append(b.sources, b.table.Of(r.buffer))
	}
	strides := make([]int, depth+1)
	for d := range strides {
		strides[d] = s.axes[d].src[k]
	}
	if count == 1 {
		strides[depth] = 0
	}
	return stream{number, int(r.at), strides}
}

// finish gives s the kernel of a loop that lacks only the steps of s's streams.
func (b *builder) finish(s *step, l loop.Loop) bool {
	for _, from := range s.streams {
		stride := from.strides[len(from.strides)-1]
		if ints.Abs(stride) > loop.MaxOffset {
			return false
		}
		l.Steps = append(l.Steps, stride)
	}
	s.kernel = vector.Compile(b.Kernels, l)
	b.kernels = append(b.kernels, s.kernel)
	return true
}

// compilePeriod gives s the kernel that writes a whole period of a branch. It computes each shape in
// all lanes, and a constant operand then selects the lanes that belong to the shape.
func (b *builder) compilePeriod(s *step, br *branch, depth int) bool {
	l := loop.Loop{Period: br.period, Operands: map[int]loop.Operand{}}
	selectors := map[*shape][]byte{}
	conditionSize := max(loop.Unsigned(b.target.Size), ir.U8).Size()
	selected := bytes.Repeat([]byte{1}, conditionSize)
	var lanes, offsets []int
	for k := range br.strands {
		st := &br.strands[k]
		if _, known := selectors[st.shape]; !known {
			selectors[st.shape] = b.addShape(&l, st.shape, conditionSize)
		}
		lanes = st.spread(lanes, depth+1, st.dst-br.dst, func(a axis) int { return a.dst })
		if selector := selectors[st.shape]; selector != nil {
			for _, lane := range lanes {
				copy(selector[lane*conditionSize:], selected)
			}
		}
		for j, r := range st.reads {
			offsets = st.spread(offsets, depth+1, int(r.at), func(a axis) int { return a.src[j] })
			b.placeRead(s, l.Operands[st.first+j], st, j, depth, lanes, offsets)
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

// spread lists, in the memory of an earlier list, where each index of the axes from one on lies.
func (s *strand) spread(list []int, from, start int, stride func(axis) int) []int {
	list = append(list[:0], start)
	for _, a := range slices.Backward(s.axes[from:]) {
		step := stride(a)
		for k := range len(list) * (a.extent - 1) {
			list = append(list, list[k]+step)
		}
	}
	return list
}

// placeRead makes some lanes of an operand take read k of a strand, from a byte offset each.
func (b *builder) placeRead(s *step, operand loop.Operand, st *strand, k, depth int, lanes, offsets []int) {
	r, size := st.reads[k], st.types[k].Size
	if r.buffer == nil {
		element := loop.Encode(st.types[k], r.at)
		for _, lane := range lanes {
			copy(operand.Constants[lane*size:], element)
		}
		return
	}

	// What a literal gives to every period alike is constant too.
	wanted := b.streamOf(st, k, depth, s.count)
	if r.buffer.IsLiteral() && !slices.ContainsFunc(wanted.strides, func(stride int) bool { return stride != 0 }) {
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
