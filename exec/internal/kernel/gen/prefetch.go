package main

import (
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// Package kernel has the same constants.
const (
	volley     = 4    // prefetches that are issued together
	volleyCost = 1024 // in credit
)

// scoutAhead is in runs.
const scoutAhead = 4

// A prefetcher walks Block.Ahead while a kernel works on the block, with the cursor in registers.
type prefetcher struct {
	*generator
	at, credit reg.Register
}

func (g *generator) newPrefetcher() *prefetcher {
	p := &prefetcher{generator: g}
	p.at, p.credit = g.load(p.state("at")), g.load(p.state("credit"))
	return p
}

func (p *prefetcher) state(name string) operand.Mem { return p.ofBlock("Ahead+Prefetch_" + name) }

func (p *prefetcher) save() {
	p.MOVQ(p.at, p.state("at"))
	p.MOVQ(p.credit, p.state("credit"))
}

// advance prefetches as much as is earned by writing some lines.
func (p *prefetcher) advance(lines int) {
	earned := operand.Op(p.state("pace"))
	if lines > 1 {
		earned = p.GP64()
		p.IMUL3Q(operand.U32(lines), p.state("pace"), earned)
	}
	p.spend(earned)
}

// advanceBytes is advance for a number of bytes, halved as many times as given.
func (p *prefetcher) advanceBytes(bytes operand.Mem, halvings int) {
	earned := p.load(bytes)
	p.IMULQ(p.state("pace"), earned)
	p.SHRQ(operand.U8(6+halvings), earned)
	p.spend(earned)
}

// spend adds to the credit, and issues the volleys that it pays for. The last volley of a run is
// moved back to end with the run.
func (p *prefetcher) spend(earned operand.Op) {
	spend, done := p.label("spend"), p.label("fetched")
	p.ADDQ(earned, p.credit)
	p.JGT(spend)
	p.place(done)

	p.cold = append(p.cold, func() {
		nextRun := p.label("nextRun")
		p.place(spend)
		gap := p.load(p.state("gap"))
		p.CMPQ(p.at, p.state("last"))
		p.JCC(nextRun)
		p.volley(gap)
		spent := p.here("spent")
		p.SUBQ(operand.U32(volleyCost), p.credit)
		p.JLE(done)
		p.JMP(spend)

		exhausted := p.label("exhausted")
		p.place(nextRun)
		p.MOVQ(p.state("last"), p.at)
		p.volley(gap)
		next := p.load(p.state("next"))
		p.CMPQ(next, length(p.state("runs")))
		p.JGE(exhausted)
		p.INCQ(p.state("next"))
		p.MOVQ(p.state("runs"), p.at)
		p.MOVQ(at(p.at).Idx(next, word), p.at)
		p.ADDQ(p.state("base"), p.at)
		p.scout(next)
		p.MOVQ(p.state("toLast"), next)
		p.ADDQ(p.at, next)
		p.MOVQ(next, p.state("last"))
		p.JMP(spent)
		p.place(exhausted)
		p.MOVQ(operand.U32(0), p.state("pace"))
		p.XORQ(p.credit, p.credit)
		p.JMP(done)
	})
}

// scout requests the first line of a run some way after run next, which it destroys. The page of that
// run is then mapped, and the processor may fetch more of it, before its volleys take up line buffers.
func (p *prefetcher) scout(next reg.Register) {
	done := p.label("scouted")
	p.ADDQ(operand.U8(scoutAhead), next)
	p.CMPQ(next, length(p.state("runs")))
	p.JGE(done)
	p.SHLQ(operand.U8(3), next)
	p.ADDQ(p.state("runs"), next)
	p.MOVQ(at(next), next)
	p.ADDQ(p.state("base"), next)
	p.PREFETCHT1(at(next))
	p.place(done)
}

func (p *prefetcher) volley(gap reg.Register) {
	for range volley / 2 {
		p.PREFETCHT1(at(p.at))
		p.PREFETCHT1(at(p.at).Idx(gap, 1))
		p.LEAQ(at(p.at).Idx(gap, 2), p.at)
	}
}

// fetch emits the kernel that only prefetches, as much as is earned by writing Block.run bytes.
func (g *generator) fetch() string {
	return g.kernel("fetch", func(ahead *prefetcher) { ahead.advanceBytes(g.ofBlock("run"), 0) })
}
