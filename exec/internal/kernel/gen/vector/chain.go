package main

import (
	"fmt"
	"slices"

	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

const (
	// accumulators is how many vectors pass through a chain together, to share the cost of finding each link.
	accumulators = 8
	// readAhead is how many bytes early a chain prefetches its source.
	readAhead = 2048
	// The layout of an instruction in package vector.
	codeField, maskField, addressField, cursorField, paceField, instructionBytes = 0, 8, 16, 24, 32, 40
)

// A link is one kind of instruction in a chain.
type link struct {
	name    string                          // the Link in package vector, as Go
	pitch   int                             // bytes per element at the instruction's address; 0 if it has none
	body    func(v vec, at operand.Mem) vec // the accumulator's new value; nil if the link ends the chain
	reading bool
}

func (m machine) links() (links []link) {
	for _, s := range floatPartners {
		named := func(fn string) string { return fmt.Sprintf("{%s, ir.%s, false}", fn, s.name) }
		storing := func(stream bool) func(vec, operand.Mem) vec {
			return func(v vec, at operand.Mem) vec {
				m.store(at, m.fromFloat(s, v), 4, s, stream)
				return nil
			}
		}
		links = append(links,
			link{named("load"), s.size, func(_ vec, at operand.Mem) vec { return m.toFloat(s, m.load(at, s, 4)) }, true},
			link{named("store"), s.size, storing(false), false},
			link{named("stream"), s.size, storing(true), false})
	}
	for _, l := range m.floating(f32, 0)[:floatOperators] {
		for reversed := range l.arity {
			name := fmt.Sprintf("{ir.%s, ir.F32, %v}", l.fn, reversed == 1)
			links = append(links, link{name, 4 * (l.arity - 1), func(v vec, at operand.Mem) vec {
				if l.arity == 1 {
					return l.body([]vec{v})
				}
				args := []vec{v, m.load(at, f32, 4)}
				if reversed == 1 {
					slices.Reverse(args)
				}
				return l.body(args)
			}, false})
		}
	}
	return append(links,
		link{name: "{prefetch, ir.F32, false}"},
		link{name: "{ir.Cast, ir.F16, false}", body: func(v vec, _ operand.Mem) vec { return m.op("VCVTPH2PS", m.narrow(v, 4, f16)) }},
		link{name: "{ir.Cast, ir.BF16, false}", body: func(v vec, _ operand.Mem) vec {
			return m.op("VPSLLD", operand.Imm(16), m.fromFloat(bf16, v))
		}})
}

// chain emits an interpreter that passes n elements through a program. An
// instruction's code is the position of its link, which a tree of comparisons finds.
func (m machine) chain() {
	build.TEXT("chain"+m.String(), build.NOSPLIT, "func(program *int, n int)")
	build.Pragma("noescape")
	program, end := param("program"), param("n")
	index, current, code := build.GP64(), build.GP64(), build.GP64()
	build.XORQ(index, index)
	vectors := make([]vec, accumulators)
	for i := range vectors {
		vectors[i] = m.constant(4, 0)
	}
	build.Label("start")
	build.LEAQ(operand.Mem{Base: program, Disp: -instructionBytes}, current)
	build.Label("next")
	build.ADDQ(operand.Imm(instructionBytes), current)
	build.MOVQ(operand.Mem{Base: current, Disp: codeField}, code)

	links := m.links()
	var find func(low, high int)
	find = func(low, high int) {
		if high-low == 1 {
			m.link(links[low], vectors, current, index)
			return
		}
		middle := (low + high) / 2
		upper := fmt.Sprint("from", middle)
		build.CMPQ(code, operand.Imm(uint64(middle)))
		build.JGE(operand.LabelRef(upper))
		find(low, middle)
		build.Label(upper)
		find(middle, high)
	}
	find(0, len(links))

	build.Label("stored")
	build.ADDQ(operand.U32(accumulators*m.bytes()/4), index)
	build.CMPQ(index, end)
	build.JLT(operand.LabelRef("start"))
	build.VZEROUPPER()
	build.RET()
}

// prefetch emits the link that leaves the accumulators alone, and moves its cursor on by its pace.
func prefetch(current reg.Register) {
	at, end := build.GP64(), build.GP64()
	build.MOVQ(operand.Mem{Base: current, Disp: cursorField}, at)
	build.MOVQ(operand.Mem{Base: current, Disp: paceField}, end)
	build.ADDQ(at, end)
	build.MOVQ(end, operand.Mem{Base: current, Disp: cursorField})
	build.Label("line")
	build.PREFETCHT1(operand.Mem{Base: at})
	build.ADDQ(operand.Imm(64), at)
	build.CMPQ(at, end)
	build.JCS(operand.LabelRef("line"))
	build.JMP(operand.LabelRef("next"))
}

// link applies l to each accumulator. The mask of a splat is 0, which keeps its address still.
func (m machine) link(l link, vectors []vec, current, index reg.Register) {
	if l.body == nil {
		prefetch(current)
		return
	}
	address, step, stride := build.GP64(), build.GP64(), l.pitch*m.bytes()/4
	if l.pitch > 0 {
		build.MOVQ(operand.Mem{Base: current, Disp: maskField}, step)
		build.IMUL3Q(operand.U8(l.pitch), index, address)
		build.ANDQ(step, address)
		build.ANDQ(operand.U8(stride), step)
		build.ADDQ(operand.Mem{Base: current, Disp: addressField}, address)
	}
	then := "next"
	for i, v := range vectors {
		if l.reading && i*stride%64 == 0 {
			build.PREFETCHT0(operand.Mem{Base: address, Disp: readAhead})
		}
		if result := l.body(v, operand.Mem{Base: address}); result != nil {
			build.VMOVUPS(result, v)
		} else {
			then = "stored"
		}
		if l.pitch > 0 {
			build.ADDQ(step, address)
		}
	}
	build.JMP(operand.LabelRef(then))
}
