package vector

import (
	"bytes"
	"slices"
	"sync"
	"unsafe"

	"github.com/tlc/tlc/exec/internal/kernel"
	"github.com/tlc/tlc/exec/internal/loop"
	"github.com/tlc/tlc/exec/internal/machine"
	"github.com/tlc/tlc/internal/sys/pages"
	"github.com/tlc/tlc/ir"
)

// An operation computes n elements from as many of each argument. None overlaps dst.
type operation func(dst, a, b, c unsafe.Pointer, n int)

// A pass gives one part of a formula its elements for a batch of periods. It has one of constant,
// stream, arrange and operate.
type pass struct {
	constant []byte
	stream   *loop.Source // the elements lie there in order already
	arrange  kernel.Code
	operate  operation
	args     [3]int // passes
	slot     int    // where it writes in the scratch memory
	isScalar bool   // it has no vector code, and does not work on whole words
	repeats  bool   // it gives every batch the same elements
}

// A batcher runs a loop a batch at a time, and each batch a pass at a time.
type batcher struct {
	*loop.Loop
	passes  []pass
	periods int // in a batch
	memory  int
}

// inPasses returns code for any loop.
func inPasses(set kernel.Set, l *loop.Loop) kernel.Code {
	if l.Formula.IsOperand() {
		return arranger(set.ByteShuffle(), l, l.Formula)
	}
	b := newBatcher(set, l)
	if b.costsMoreThanALookup() {
		if code := tabulated(l, b.run); code != nil {
			return code
		}
	}
	return b.run
}

// costsMoreThanALookup reports whether some pass goes through its elements one by one.
func (b *batcher) costsMoreThanALookup() bool {
	return slices.ContainsFunc(b.passes, func(p pass) bool { return p.isScalar })
}

func newBatcher(set kernel.Set, l *loop.Loop) *batcher {
	var parts []*loop.Formula
	widest := 1
	l.Formula.Walk(func(f *loop.Formula) {
		parts = append(parts, f)
		widest = max(widest, f.Size)
	})

	b := &batcher{Loop: l, periods: max(1, machine.Tuning.Batch/(widest*l.Period))}
	numbers := make(map[*loop.Formula]int, len(parts))
	for number, f := range parts {
		numbers[f] = number
		p := b.newPass(set, f)
		for k, arg := range f.Args {
			p.args[k] = numbers[arg]
		}
		if p.constant == nil && p.stream == nil {
			p.slot = b.memory
			b.memory += (b.periods*l.Period*f.Size/machine.Line + 1) * machine.Line
		}
		b.passes = append(b.passes, p)
	}
	return b
}

func (b *batcher) newPass(set kernel.Set, f *loop.Formula) pass {
	switch {
	case f.IsConstant():
		return pass{constant: bytes.Repeat(loop.Encode(ir.Type{Size: f.Size}, f.Bits), b.periods*b.Period)}
	case !f.IsOperand():
		return operationPass(set, f)
	}
	runs := runsOf(b.Loop, f)
	if isDense(b.Loop, runs) {
		return pass{stream: &runs[0].Source}
	}
	alone := *b.Loop
	alone.Formula = f
	if code, _ := set.Generate(&alone, loop.InCache); code != nil {
		return pass{arrange: code, repeats: isStill(b.Loop, runs)}
	}
	return pass{arrange: arranger(set.ByteShuffle(), b.Loop, f), repeats: isStill(b.Loop, runs), isScalar: set.ByteShuffle() == nil}
}

// A scratch is the memory of one call.
type scratch struct {
	memory          []byte
	values, streams []unsafe.Pointer
}

var scratches = sync.Pool{New: func() any { return new(scratch) }}

// takeScratch returns a scratch with so much memory, and empty lists.
func takeScratch(bytes int) *scratch {
	s := scratches.Get().(*scratch)
	if len(s.memory) < bytes {
		s.memory = pages.Alloc(bytes)
	}
	return s
}

// release returns s to the pool, which must not keep the caller's buffers alive.
func (s *scratch) release() {
	clear(s.values)
	clear(s.streams)
	s.values, s.streams = s.values[:0], s.streams[:0]
	scratches.Put(s)
}

func (b *batcher) run(dst unsafe.Pointer, streams []unsafe.Pointer, periods int) {
	s := takeScratch(b.memory)
	s.values = append(s.values, make([]unsafe.Pointer, len(b.passes))...)
	s.streams = append(s.streams, streams...)
	for done := 0; done < periods; done += b.periods {
		for k, step := range b.Steps {
			s.streams[k] = unsafe.Add(streams[k], done*step)
		}
		b.runBatch(s, unsafe.Add(dst, done*b.Bytes()), min(b.periods, periods-done), done == 0)
	}
	s.release()
}

// runBatch does every pass. The last writes to dst.
func (b *batcher) runBatch(s *scratch, dst unsafe.Pointer, periods int, isFirst bool) {
	for k := range b.passes {
		p, isLast := &b.passes[k], k == len(b.passes)-1
		switch {
		case p.repeats && !isFirst:
		case p.constant != nil && isLast:
			copy(array[byte](dst, periods*b.Bytes()), p.constant)
		case p.constant != nil:
			s.values[k] = unsafe.Pointer(&p.constant[0])
		case p.stream != nil:
			s.values[k] = unsafe.Add(s.streams[p.stream.Stream], p.stream.Offset)
		case p.arrange != nil:
			s.values[k] = unsafe.Pointer(&s.memory[p.slot])
			p.arrange(s.values[k], s.streams, periods)
		default:
			s.values[k] = unsafe.Pointer(&s.memory[p.slot])
			if isLast {
				s.values[k] = dst
			}
			p.operate(s.values[k], s.values[p.args[0]], s.values[p.args[1]], s.values[p.args[2]], periods*b.Period)
		}
	}
}

// operationPass does the root of f in the set's own code if it has any, or else in Go.
func operationPass(set kernel.Set, f *loop.Formula) pass {
	if generated := generatedOperation(set, f); generated != nil {
		return pass{operate: generated}
	}
	twin := portableOperation(f)
	cast := set.Cast(f.From, f.To)
	if f.Kind != loop.KindCast || cast == nil {
		return pass{operate: twin, isScalar: !worksOnWords(f)}
	}
	return pass{operate: func(dst, a, _, _ unsafe.Pointer, n int) {
		whole := n - n%kernel.CastLanes
		if whole > 0 {
			cast(dst, a, whole)
		}
		if whole < n {
			twin(unsafe.Add(dst, whole*f.Size), unsafe.Add(a, whole*f.From.Size()), nil, nil, n-whole)
		}
	}}
}

// generatedOperation generates the root of f alone. So one operation that has no code, or too many
// values for the registers, slow the rest of a formula only a little.
func generatedOperation(set kernel.Set, f *loop.Formula) operation {
	alone := *f
	alone.Args = make([]*loop.Formula, len(f.Args))
	steps := make([]int, len(f.Args))
	for k, arg := range f.Args {
		alone.Args[k] = arg
		steps[k] = arg.Size
		if !arg.IsConstant() {
			alone.Args[k] = loop.Read(k, arg.Size)
		}
	}
	l := loop.Elementwise(&alone, []int{0, 1, 2}[:len(steps)], steps)
	code, _ := set.Generate(&l, loop.InCache)
	if code == nil {
		return nil
	}
	return func(dst, a, b, c unsafe.Pointer, n int) { code(dst, []unsafe.Pointer{a, b, c}, n) }
}
