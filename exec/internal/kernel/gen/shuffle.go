package main

import (
	"fmt"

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

func shuffleName(kind string, streaming bool) string {
	if streaming {
		return "alignedShuffle" + kind
	}
	return "shuffle" + kind
}

// shuffle emits a kernel that interprets Mover.terms, of which each line of the target has the
// given number: the line is that many permuted windows of the source, merged. The table holds one
// period of a row. Each window supplies part bytes of the line.
func (g *generator) shuffle(terms, part int, streaming bool) string {
	return g.kernel(shuffleName(fmt.Sprintf("%dx%d", terms, part), streaming), func(ahead *prefetcher) {
		first, end := g.load(g.ofMover("terms")), g.GP64()
		g.IMUL3Q(operand.U32(termSize), length(g.ofMover("terms")), end)
		g.ADDQ(first, end)
		merge := g.mergerByOr(part)
		if g.masks() {
			merge = g.mergerByMask()
		}
		g.eachRow(func(j reg.Register) {
			dst, src, left, term := g.rowStart("Dst", j), g.rowStart("Src", j), g.load(g.ofBlock("Width")), g.load(first)
			g.SUBQ(g.ofMover("MinWidth"), left)
			g.align()
			next := g.here("line")
			ahead.advance(1)
			merged := merge(src, term, terms)
			if g.masks() && !streaming {
				written := g.K()
				g.KMOVQ(field(term, "term_written"), written)
				g.VMOVDQU8(merged[0], written, at(dst))
			} else {
				g.storeLine(merged, at(dst), streaming)
			}
			g.ADDQ(field(term, "term_dstStep"), dst)
			g.ADDQ(operand.U32(terms*termSize), term)
			g.CMPQ(term, end)
			g.JNE(next)
			g.MOVQ(first, term)
			g.ADDQ(g.ofMover("step"), src)
			g.SUBQ(g.ofMover("MinWidth"), left)
			g.JGE(next)
		})
	})
}

// laneShuffle emits the shuffle for a pattern that repeats in every lane of the target, Mover.laneStep
// bytes further on in the source. Its terms, of which only the first lane counts, stay in registers.
func (g *generator) laneShuffle(terms int, streaming bool) string {
	return g.kernel(shuffleName(fmt.Sprint(terms, "ByLanes"), streaming), func(ahead *prefetcher) {
		term, controls, windows := g.load(g.ofMover("terms")), make([]reg.VecPhysical, terms), make([]reg.Register, terms)
		for k := range terms {
			controls[k], windows[k] = g.take(), g.load(termField(term, k, "windows"))
			g.VBROADCASTI128(termField(term, k, "control"), controls[k])
		}
		merged, scratch := g.takeLine(), g.take()
		g.eachRow(func(j reg.Register) {
			dst, src, left := g.rowStart("Dst", j), g.rowStart("Src", j), g.load(g.ofBlock("Width"))
			g.SUBQ(g.ofMover("MinWidth"), left)
			g.align()
			next := g.here("line")
			ahead.advance(1)
			for _, half := range merged {
				upper := g.load(g.ofMover("laneStep"))
				g.ADDQ(src, upper)
				for k, v := 0, half; k < terms; k, v = k+1, scratch {
					g.VMOVUPS(at(src).Idx(windows[k], 1), v.AsX())
					g.VINSERTI128(operand.U8(1), at(upper).Idx(windows[k], 1), v, v)
					if g.VPSHUFB(controls[k], v, v); k > 0 {
						g.VPOR(v, half, half)
					}
				}
				g.MOVQ(upper, src)
				g.ADDQ(g.ofMover("laneStep"), src)
			}
			g.storeLine(merged, at(dst), streaming)
			g.ADDQ(operand.U8(line), dst)
			g.SUBQ(g.ofMover("MinWidth"), left)
			g.JGE(next)
		})
	})
}

// termField addresses a field of the kth term from term.
func termField(term reg.Register, k int, name string) operand.Mem {
	return field(term, "term_"+name).Offset(k * termSize)
}

func (g *generator) windowOf(src, term reg.Register, k, part int) operand.Mem {
	return at(src).Idx(g.load(termField(term, k, "windows").Offset(part*word)), 1)
}

// mergerByMask emits what AVX-512 needs before its loop, and returns the emitter of a line.
func (g *generator) mergerByMask() func(src, term reg.Register, terms int) []reg.VecPhysical {
	readable := g.K()
	g.KMOVQ(g.ofMover("readable"), readable)
	return func(src, term reg.Register, terms int) []reg.VecPhysical {
		merged, control, v := g.take(), g.take(), g.take()
		g.VMOVUPS(field(term, "term_control"), control)
		for k := range terms {
			if k == 0 {
				g.VMOVDQU8_Z(g.windowOf(src, term, k, 0), readable, v)
				g.VPERMB(v, control, merged)
				continue
			}
			// There are further terms only if the source is longer than a window.
			chosen := g.K()
			g.KMOVQ(termField(term, k, "chosen"), chosen)
			g.VPERMB(g.windowOf(src, term, k, 0), control, chosen, merged)
		}
		return []reg.VecPhysical{merged}
	}
}

func (g *generator) mergerByOr(part int) func(src, term reg.Register, terms int) []reg.VecPhysical {
	return func(src, term reg.Register, terms int) []reg.VecPhysical {
		merged, scratch := g.takeLine(), g.take()
		for k := range terms {
			for h, half := range merged {
				v := scratch
				if k == 0 {
					v = half
				}
				if part == lane {
					g.VMOVUPS(g.windowOf(src, term, k, 2*h), v.AsX())
					g.VINSERTI128(operand.U8(1), g.windowOf(src, term, k, 2*h+1), v, v)
				} else {
					g.VBROADCASTI128(g.windowOf(src, term, k, h), v)
				}
				g.VPSHUFB(termField(term, k, "control").Offset(h*g.vector), v, v)
				if k > 0 {
					g.VPOR(v, half, half)
				}
			}
		}
		return merged
	}
}
