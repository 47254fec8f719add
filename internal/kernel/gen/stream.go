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
			dst, apart, touching := g.rowStart("Dst", j), g.label("apart"), g.label("touching")
			g.MOVQ(field(s.tail, "tail_end"), s.cursor)
			g.loadLine(field(s.tail, "tail_line"), s.pending)
			g.CMPQ(dst, s.cursor)
			g.JNE(apart)
			g.place(touching)
			g.cold = append(g.cold, func() {
				g.place(apart)
				s.endStretch()
				g.MOVQ(dst, s.start)
				g.MOVQ(dst, s.cursor)
				g.JMP(touching)
			})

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

	s.blend(from, used, v)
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
		s.storePart(s.load(s.start), used)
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

// appendLong streams a row of at least a line, with fewer instructions than append would need.
// It destroys dst.
func (s *streamer) appendLong(dst, src, bytes reg.Register, ahead *prefetcher) {
	apart, rest, tail := s.label("apart"), s.label("rest"), s.label("tail")
	end, v := field(s.tail, "tail_end"), s.takeLine()
	defer s.release(v...)
	shift := s.GP64()
	from := at(dst).Idx(shift, 1)
	begin := func() (used reg.Register) {
		used = s.load(dst)
		s.LEAQ(at(dst).Idx(bytes, 1), s.cursor)
		s.MOVQ(s.cursor, end)
		s.MOVQ(src, shift)
		s.SUBQ(dst, shift)
		s.ANDQ(operand.I8(-line), dst)
		s.ANDQ(operand.U8(line-1), used)
		return used
	}
	s.loadLine(field(s.tail, "tail_line"), s.pending)
	s.CMPQ(dst, end)
	s.JNE(apart)
	s.blend(from, begin(), v)
	s.storeLine(s.pending, at(dst), true)
	s.ADDQ(operand.U8(line), dst)
	s.place(rest)
	s.ANDQ(operand.I8(-line), s.cursor)
	s.CMPQ(dst, s.cursor)
	s.JCC(tail)
	whole := s.here("whole")
	s.loadLine(from, v)
	s.storeLine(v, at(dst), true)
	s.ADDQ(operand.U8(line), dst)
	s.CMPQ(dst, s.cursor)
	s.JCS(whole)
	s.place(tail)
	s.loadLine(from, v)
	s.storeLine(v, field(s.tail, "tail_line"), false)
	s.MOVQ(bytes, shift)
	s.IMULQ(ahead.state("pace"), shift)
	s.SHRQ(operand.U8(7), shift)
	ahead.spend(shift)

	s.cold = append(s.cold, func() {
		s.place(apart)
		s.MOVQ(end, s.cursor)
		s.endStretch()
		s.MOVQ(dst, s.start)
		begin()
		s.JEQ(rest)
		s.loadLine(from, s.pending)
		s.ADDQ(operand.U8(line), dst)
		s.storePart(s.load(s.start), s.load(dst))
		s.JMP(rest)
	})
}

// blend loads all but the first used bytes of the pending line. It destroys used and scratch.
func (s *streamer) blend(from operand.Mem, used reg.Register, scratch []reg.VecPhysical) {
	if s.masks() {
		bits, mask := s.load(operand.I32(-1)), s.K()
		s.SHLXQ(used, bits, bits)
		s.KMOVQ(bits, mask)
		s.VMOVDQU8(from, mask, s.pending[0])
		return
	}
	ramp := s.GP64()
	s.LEAQ(s.ramp.Offset(line), ramp)
	s.SUBQ(used, ramp)
	s.loadLine(at(ramp), scratch)
	for k, v := range s.pending {
		s.VPBLENDVB(scratch[k], from.Offset(k*s.vector), v, v)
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
	s.storePart(low, s.load(s.cursor))
	s.place(done)
}

// storePart stores the pending bytes for the addresses [low, high), which are less than a line.
// It destroys them, and both registers.
func (s *streamer) storePart(low, high reg.Register) {
	n := high
	s.SUBQ(low, n)
	if s.masks() {
		bits, mask := s.load(operand.I32(-1)), s.K()
		s.BZHIQ(n, bits, bits)
		s.SHLXQ(low, bits, bits)
		s.KMOVQ(bits, mask)
		s.ANDQ(operand.I8(-line), low)
		s.VMOVDQU8(s.pending[0], mask, at(low))
		return
	}
	spill := field(s.tail, "tail_line")
	s.storeLine(s.pending, spill, false)
	from, v, r, done := s.load(low), s.pending[0], s.GP64(), s.label("stored")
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
