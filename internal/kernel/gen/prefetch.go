package main

import (
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// lineCredit is what one prefetch costs; package kernel has the same constant.
const lineCredit = 256

// A prefetcher walks Block.Ahead while a kernel works on the block, with the cursor in registers.
type prefetcher struct {
	*generator
	at, end, credit reg.Register
}

func (g *generator) newPrefetcher() *prefetcher {
	p := &prefetcher{generator: g}
	p.at, p.end, p.credit = g.load(p.state("at")), g.load(p.state("end")), g.load(p.state("credit"))
	return p
}

func (p *prefetcher) state(name string) operand.Mem { return p.ofBlock("Ahead+Prefetch_" + name) }

func (p *prefetcher) save() {
	p.MOVQ(p.at, p.state("at"))
	p.MOVQ(p.end, p.state("end"))
	p.MOVQ(p.credit, p.state("credit"))
}

// advance prefetches as much as is earned by writing some lines.
func (p *prefetcher) advance(lines int) {
	nextRun, fetch, done := p.label("nextRun"), p.label("fetch"), p.label("fetched")
	earned := operand.Op(p.state("pace"))
	if lines > 1 {
		earned = p.GP64()
		p.IMUL3Q(operand.U32(lines), p.state("pace"), earned)
	}
	p.ADDQ(earned, p.credit)
	p.JLE(done)
	spend := p.here("spend")
	p.CMPQ(p.at, p.end)
	p.JCC(nextRun)
	p.place(fetch)
	p.PREFETCHT1(at(p.at))
	p.ADDQ(operand.U8(line), p.at)
	p.SUBQ(operand.U32(lineCredit), p.credit)
	p.JGT(spend)
	p.place(done)

	p.cold = append(p.cold, func() {
		exhausted := p.label("exhausted")
		p.place(nextRun)
		p.MOVQ(p.state("next"), p.end)
		p.CMPQ(p.end, length(p.state("runs")))
		p.JGE(exhausted)
		p.INCQ(p.state("next"))
		p.MOVQ(p.state("runs"), p.at)
		p.MOVQ(at(p.at).Idx(p.end, word), p.at)
		p.ADDQ(p.state("base"), p.at)
		p.MOVQ(p.state("length"), p.end)
		p.ADDQ(p.at, p.end)
		p.ANDQ(operand.I8(-line), p.at)
		p.JMP(fetch)
		p.place(exhausted)
		p.MOVQ(operand.U32(0), p.state("pace"))
		p.XORQ(p.credit, p.credit)
		p.JMP(done)
	})
}
