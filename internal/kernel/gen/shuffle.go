package main

import (
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// termSize is the size of kernel.term.
const termSize = 128

// window returns the number of bytes that one byte permutation chooses from.
func (g *generator) window() int {
	if g.masks() {
		return line
	}
	return lane
}

// shuffle emits the kernel that interprets Mover.terms: for each row, each period of the row and
// each line of the period, it merges some permuted windows of the source.
func (g *generator) shuffle(streaming bool) string {
	name := "shuffle"
	if streaming {
		name = "streamShuffle"
	}
	return g.kernel(name, func(ahead *prefetcher) {
		merged := g.takeLine()
		var readable reg.Register
		if g.masks() {
			readable = g.K()
			g.KMOVQ(g.ofMover("readable"), readable)
		}
		g.eachRow(func(j reg.Register) {
			dst, src, left := g.rowStart("Dst", j), g.rowStart("Src", j), g.load(g.ofBlock("Width"))
			g.SUBQ(g.ofMover("MinWidth"), left)
			period := g.here("period")
			term := g.load(g.ofMover("terms"))
			nextLine := g.here("line")
			ahead.advance(1)
			for _, v := range merged {
				g.VXORPS(v.AsX(), v.AsX(), v.AsX())
			}
			if g.masks() {
				g.mergeByMask(src, term, readable, merged[0])
			} else {
				g.mergeByOr(src, term, merged)
			}
			if g.masks() && !streaming {
				written := g.K()
				g.KMOVQ(field(term, "term_written").Offset(-termSize), written)
				g.VMOVDQU8(merged[0], written, at(dst))
			} else {
				g.storeLine(merged, at(dst), streaming)
			}
			g.ADDQ(field(term, "term_advance").Offset(-termSize), dst)
			g.CMPB(field(term, "term_endsPeriod").Offset(-termSize), operand.U8(0))
			g.JEQ(nextLine)
			g.ADDQ(g.ofMover("step"), src)
			g.SUBQ(g.ofMover("MinWidth"), left)
			g.JGE(period)
		})
	})
}

// eachTerm emits a loop over the terms of one line, which leaves term just past them.
func (g *generator) eachTerm(term reg.Register, body func()) {
	top := g.here("term")
	body()
	g.ADDQ(operand.U32(termSize), term)
	g.CMPB(field(term, "term_endsLine").Offset(-termSize), operand.U8(0))
	g.JEQ(top)
}

func (g *generator) windowOf(src, term reg.Register, k int) operand.Mem {
	return at(src).Idx(g.load(field(term, "term_windows").Offset(k*word)), 1)
}

func (g *generator) mergeByMask(src, term, readable reg.Register, merged reg.VecPhysical) {
	control, v, chosen := g.take(), g.take(), g.K()
	g.VMOVUPS(field(term, "term_control"), control)
	g.eachTerm(term, func() {
		g.KMOVQ(field(term, "term_chosen"), chosen)
		g.VMOVDQU8_Z(g.windowOf(src, term, 0), readable, v)
		g.VPERMB(v, control, chosen, merged)
	})
}

func (g *generator) mergeByOr(src, term reg.Register, merged []reg.VecPhysical) {
	v := g.take()
	g.eachTerm(term, func() {
		for k, half := range merged {
			g.VMOVUPS(g.windowOf(src, term, 2*k), v.AsX())
			g.VINSERTI128(operand.U8(1), g.windowOf(src, term, 2*k+1), v, v)
			g.VPSHUFB(field(term, "term_control").Offset(k*g.vector), v, v)
			g.VPOR(v, half, half)
		}
	})
}
