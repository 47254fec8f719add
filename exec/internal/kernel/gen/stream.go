package main

import (
	"github.com/mmcloughlin/avo/attr"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

func (g *generator) fence() string {
	g.Function("fence" + g.name)
	g.Attributes(attr.NOSPLIT)
	g.SignatureExpr("func()")
	g.SFENCE()
	g.RET()
	return "fence" + g.name
}

// A streamer writes runs of any length and alignment. Runs that touch in the target form a
// stretch, and every line that lies within a stretch is streamed whole: the end of one run waits
// in registers for the start of the next. Only the ends of a stretch go through the cache.
type streamer struct {
	*generator
	tail    reg.Register // the row's kernel.tail, which keeps the next three between calls
	start   operand.Mem  // of the stretch
	cursor  reg.Register // its end
	pending []reg.VecPhysical
}

func (g *generator) newStreamer() *streamer {
	s := &streamer{generator: g, tail: g.GP64(), cursor: g.GP64(), pending: g.takeLine()}
	s.start = field(s.tail, "tail_start")
	return s
}

// stream emits the kernel that copies Block.count runs of Block.run bytes to each row. It loads
// whole lines' worth, so it reads up to a line before and after each run.
func (g *generator) stream() string {
	return g.kernel("stream", func(ahead *prefetcher) {
		s := g.newStreamer()
		g.MOVQ(g.ofBlock("tails"), s.tail)
		g.eachRow(func(j reg.Register) {
			s.resume(g.rowStart("Dst", j))
			i, run := g.zero(), g.here("run")
			src, cols := g.rowStart("Src", j), g.load(g.ofMover("cols"))
			g.ADDQ(at(cols).Idx(i, word), src)
			s.append(src, ahead)
			g.INCQ(i)
			g.CMPQ(i, g.ofBlock("count"))
			g.JLT(run)

			g.MOVQ(s.cursor, field(s.tail, "tail_end"))
			g.storeLine(s.pending, field(s.tail, "tail_line"), false)
			g.ADDQ(g.ofBlock("tailStride"), s.tail)
		})
	})
}

// append adds the run at src to the stretch.
func (s *streamer) append(src reg.Register, ahead *prefetcher) {
	body, tail, done := s.label("body"), s.label("tail"), s.label("appended")
	s.SUBQ(s.cursor, src)
	dst, used := s.load(s.cursor), s.load(s.cursor)
	from, v := at(dst).Idx(src, 1), s.takeLine()
	s.ADDQ(s.ofBlock("run"), s.cursor)
	s.ANDQ(operand.I8(-line), dst)
	s.ANDQ(operand.U8(line-1), used)
	s.JEQ(body)

	s.blend(from, used, v, s.pending)
	first, finished := s.label("first"), s.label("finished")
	s.LEAQ(at(dst).Offset(line), used)
	s.CMPQ(used, s.cursor)
	s.JHI(done)
	s.CMPQ(s.start, dst)
	s.JHI(first)
	s.storeLine(s.pending, at(dst), true)
	s.place(finished)
	s.cold = append(s.cold, func() {
		s.place(first)
		s.storePart(s.pending, s.load(s.start), used)
		s.JMP(finished)
	})
	s.ADDQ(operand.U8(line), dst)
	ahead.advance(1)

	s.place(body)
	end := s.load(s.cursor)
	s.ANDQ(operand.I8(-line), end)
	s.CMPQ(dst, end)
	s.JCC(tail)
	whole := s.here("whole")
	ahead.advance(1)
	s.loadLine(from, v)
	s.storeLine(v, at(dst), true)
	s.ADDQ(operand.U8(line), dst)
	s.CMPQ(dst, end)
	s.JCS(whole)

	s.place(tail)
	s.CMPQ(dst, s.cursor)
	s.JEQ(done)
	s.loadLine(from, s.pending)
	s.place(done)
}

// drain emits the kernel that streams rows of at least a line from a stage.
func (g *generator) drain() string {
	return g.kernel("drain", func(ahead *prefetcher) {
		s, bytes := g.newStreamer(), g.ofBlock("Width")
		g.MOVQ(g.ofBlock("tails"), s.tail)
		g.eachRow(func(j reg.Register) {
			s.appendStaged(g.rowStart("Dst", j), g.rowStart("Src", j), bytes)
			ahead.advanceBytes(bytes, 0)
			g.ADDQ(g.ofBlock("tailStride"), s.tail)
		})
	})
}

// appendStaged streams a row of at least a line that has just been written at src. It destroys dst.
//
// A load that straddles two recent stores waits until they leave the store queue, where they are
// behind the streaming stores of the last strip. So AVX-512 loads the lines as they were stored,
// rotates them to the target's alignment, and takes each line from two of those.
func (s *streamer) appendStaged(dst, src reg.Register, bytes operand.Mem) {
	first, rest := s.label("first"), s.label("rest")
	shift, used := s.GP64(), s.GP64()
	scratch, rotation, fresh := s.takeLine(), s.take(), s.K()
	defer s.release(append(scratch, rotation)...)
	from, out := at(dst).Idx(shift, 1), s.takeLine()
	defer s.release(out...)

	next := func() {
		if !s.masks() {
			s.loadLine(from, out)
			return
		}
		s.VMOVUPS(s.pending[0], out[0])
		s.VPERMB(from, rotation, s.pending[0])
		s.VMOVDQU8(s.pending[0], fresh, out[0])
	}

	s.resume(dst)
	s.MOVQ(bytes, s.cursor)
	s.ADDQ(dst, s.cursor)
	s.MOVQ(s.cursor, field(s.tail, "tail_end"))
	s.MOVQ(dst, used)
	s.ANDQ(operand.U8(line-1), used)
	s.SUBQ(used, dst)
	s.MOVQ(src, shift)
	s.SUBQ(dst, shift)
	if s.masks() {
		s.VMOVUPS(s.rampAt(used), rotation)
		s.VPMOVB2M(rotation, fresh)
		next()
	} else {
		s.SUBQ(used, shift)
		s.blend(from, used, scratch, out)
	}
	s.CMPQ(s.start, dst)
	s.JHI(first)

	whole := s.here("whole")
	s.storeLine(out, at(dst), true)
	s.place(rest)
	s.ADDQ(operand.U8(line), dst)
	next()
	s.LEAQ(at(dst).Offset(line), used)
	s.CMPQ(used, s.cursor)
	s.JLS(whole)
	s.storeLine(out, field(s.tail, "tail_line"), false)

	s.cold = append(s.cold, func() {
		s.place(first)
		s.LEAQ(at(dst).Offset(line), used)
		s.storePart(out, s.load(s.start), used)
		s.JMP(rest)
	})
}

// streamLines streams a row of whole lines.
func (g *generator) streamLines(dst, src reg.Register, bytes operand.Mem) {
	v, i := g.takeLine(), g.zero()
	defer g.release(v...)
	next := g.here("line")
	g.loadLine(at(src).Idx(i, 1), v)
	g.storeLine(v, at(dst).Idx(i, 1), true)
	g.ADDQ(operand.U8(line), i)
	g.CMPQ(i, bytes)
	g.JLT(next)
}

// resume loads the tail's stretch. Unless a row at dst continues it, it ends, and another starts.
func (s *streamer) resume(dst reg.Register) {
	apart, touching := s.label("apart"), s.label("touching")
	s.MOVQ(field(s.tail, "tail_end"), s.cursor)
	s.loadLine(field(s.tail, "tail_line"), s.pending)
	s.CMPQ(dst, s.cursor)
	s.JNE(apart)
	s.place(touching)
	s.cold = append(s.cold, func() {
		s.place(apart)
		s.endStretch()
		s.MOVQ(dst, s.start)
		s.MOVQ(dst, s.cursor)
		s.JMP(touching)
	})
}

// rampAt addresses a line whose byte k has its top bit set if k >= used, and is (k-used) mod 64 in
// its low bits.
func (s *streamer) rampAt(used reg.Register) operand.Mem {
	ramp := s.GP64()
	s.LEAQ(s.ramp.Offset(line), ramp)
	s.SUBQ(used, ramp)
	return at(ramp)
}

// blend sets out to the first used bytes of the pending line, and loads the others.
func (s *streamer) blend(from operand.Mem, used reg.Register, scratch, out []reg.VecPhysical) {
	s.loadLine(s.rampAt(used), scratch)
	if s.masks() {
		fresh := s.K()
		s.VPMOVB2M(scratch[0], fresh)
		s.VPBLENDMB(from, s.pending[0], fresh, out[0])
		return
	}
	for k, v := range s.pending {
		s.VPBLENDVB(scratch[k], from.Offset(k*s.vector), v, out[k])
	}
}

// endStretch stores what is pending.
func (s *streamer) endStretch() {
	done := s.label("ended")
	s.TESTQ(operand.U32(line-1), s.cursor)
	s.JEQ(done)
	low := s.load(s.cursor)
	s.ANDQ(operand.I8(-line), low)
	s.CMPQ(low, s.start)
	s.CMOVQCS(s.start, low)
	s.storePart(s.pending, low, s.load(s.cursor))
	s.place(done)
}

// storePart stores the bytes of a line that belong at the addresses [low, high), which are less than a line.
// It destroys them, and both registers.
func (s *streamer) storePart(bytes []reg.VecPhysical, low, high reg.Register) {
	n := high
	s.SUBQ(low, n)
	if s.masks() {
		bits, mask := s.load(operand.I32(-1)), s.K()
		s.BZHIQ(n, bits, bits)
		s.SHLXQ(low, bits, bits)
		s.KMOVQ(bits, mask)
		s.ANDQ(operand.I8(-line), low)
		s.VMOVDQU8(bytes[0], mask, at(low))
		return
	}
	spill := field(s.tail, "tail_line")
	s.storeLine(bytes, spill, false)
	from, v, r, done := s.load(low), bytes[0], s.GP64(), s.label("stored")
	s.ANDQ(operand.U8(line-1), from)
	s.LEAQ(spill.Idx(from, 1), from)
	// Two moves of the greatest size that fits cover the part, from its two ends.
	for _, m := range []struct {
		size int
		move func(from, to operand.Op)
		via  operand.Op
	}{
		{32, s.VMOVDQU, v}, {16, s.VMOVDQU, v.AsX()},
		{8, s.MOVQ, r}, {4, s.MOVL, r.As32()}, {2, s.MOVW, r.As16()}, {1, s.MOVB, r.As8()},
	} {
		shorter := s.label("shorter")
		s.CMPQ(n, operand.U8(m.size))
		s.JCS(shorter)
		m.move(at(from), m.via)
		m.move(m.via, at(low))
		m.move(at(from).Idx(n, 1).Offset(-m.size), m.via)
		m.move(m.via, at(low).Idx(n, 1).Offset(-m.size))
		s.JMP(done)
		s.place(shorter)
		s.NOP()
	}
	s.place(done)
}
