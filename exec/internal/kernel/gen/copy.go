package main

import (
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// copy emits the kernel that copies Block.count runs of Block.run bytes to each row, Mover.Pitch
// apart, with ordinary stores. A run is at least half a line, and its last move overlaps the others.
func (g *generator) copy() string {
	const step = line / 2
	return g.kernel("copy", func(ahead *prefetcher) {
		v, last := g.take().AsY(), g.load(g.ofBlock("run"))
		g.SUBQ(operand.U8(step), last)
		g.eachRow(func(j reg.Register) {
			dst, i := g.rowStart("Dst", j), g.zero()
			run := g.here("run")
			src, cols := g.rowStart("Src", j), g.load(g.ofMover("cols"))
			g.ADDQ(at(cols).Idx(i, word), src)
			move := func(offset reg.Register) {
				g.VMOVUPS(at(src).Idx(offset, 1), v)
				g.VMOVUPS(v, at(dst).Idx(offset, 1))
			}
			done := g.zero()
			next := g.here("half")
			move(done)
			g.ADDQ(operand.U8(step), done)
			g.CMPQ(done, last)
			g.JLT(next)
			move(last)
			ahead.advanceBytes(g.ofBlock("run"), 0)
			g.ADDQ(g.ofMover("Pitch"), dst)
			g.INCQ(i)
			g.CMPQ(i, g.ofBlock("count"))
			g.JLT(run)
		})
	})
}
