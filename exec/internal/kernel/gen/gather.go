package main

import (
	"github.com/mmcloughlin/avo/attr"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// runsAhead is how many runs early a run is prefetched.
const runsAhead = 16

// gather emits the kernel that copies runs of at least half a line, each from its own offset. It
// prefetches a later run as it goes. A run's last move overlaps the one before.
func (g *generator) gather() string {
	const step = line / 2
	g.Function("gather" + g.name)
	g.Attributes(attr.NOSPLIT)
	g.Pragma("noescape")
	g.SignatureExpr("func(dst, src *byte, offsets *int64, count int, base int64, size, bytes int)")
	g.resetVectors()
	param := func(name string) reg.Register { return g.Load(g.Param(name), g.GP64()) }
	dst, src, offsets, count := param("dst"), param("src"), param("offsets"), param("count")
	base, size, last := param("base"), param("size"), param("bytes")
	v := g.take().AsY()
	g.SUBQ(operand.U8(step), last)

	// Near the end of the list, a run stands in for the later one.
	run, found := g.here("run"), g.label("found")
	from := g.load(at(offsets))
	later := g.load(from)
	g.CMPQ(count, operand.U8(runsAhead))
	g.JLE(found)
	g.MOVQ(at(offsets).Offset(word*runsAhead), later)
	g.place(found)
	for _, address := range []reg.Register{from, later} {
		g.ADDQ(base, address)
		g.IMULQ(size, address)
		g.ADDQ(src, address)
	}

	move := func(offset reg.Register) {
		g.PREFETCHT0(at(later).Idx(offset, 1).Offset(step - 1))
		g.VMOVUPS(at(from).Idx(offset, 1), v)
		g.VMOVUPS(v, at(dst).Idx(offset, 1))
	}
	g.PREFETCHT0(at(later))
	done := g.zero()
	next := g.here("half")
	move(done)
	g.ADDQ(operand.U8(step), done)
	g.CMPQ(done, last)
	g.JLT(next)
	move(last)

	g.LEAQ(at(dst).Idx(last, 1).Offset(step), dst)
	g.ADDQ(operand.U8(word), offsets)
	g.DECQ(count)
	g.JNZ(run)
	g.VZEROUPPER()
	g.RET()
	return "gather" + g.name
}
