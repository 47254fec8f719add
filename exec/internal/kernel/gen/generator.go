package main

import (
	"fmt"
	"go/token"
	"go/types"
	"slices"

	"github.com/mmcloughlin/avo/attr"
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/gotypes"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

const (
	line = 64 // bytes in a cache line
	lane = 16 // bytes in the part of a vector that unpacks and byte shuffles stay within
	word = 8  // bytes in an int
)

// A generator emits the kernels of one instruction set.
type generator struct {
	*build.Context
	name   string
	vector int         // bytes in a register
	ramp   operand.Mem // see rampAt

	// The rest describes the function being emitted.
	mover, block reg.Register
	free         []reg.VecPhysical
	cold         []func() // emit what is seldom run, out of line
	labels       int
}

func newGenerator(name string, vector int) *generator {
	g := &generator{Context: build.NewContext(), name: name, vector: vector}
	g.ConstraintExpr("!purego")
	g.ramp = g.constant("ramp", 2*line, func(k int) int { return k/line*0x80 + k%line })
	return g
}

// masks reports whether the set has AVX-512's byte masks and whole-register byte permutes.
func (g *generator) masks() bool { return g.vector == line }

// kernel emits a func(*Mover, *Block), and returns its name.
func (g *generator) kernel(name string, body func(ahead *prefetcher)) string {
	pkg := types.NewPackage("kernel", "kernel")
	param := func(name, typeName string) *types.Var {
		named := types.NewNamed(types.NewTypeName(token.NoPos, pkg, typeName, nil), types.NewStruct(nil, nil), nil)
		return types.NewParam(token.NoPos, pkg, name, types.NewPointer(named))
	}
	params := types.NewTuple(param("m", "Mover"), param("b", "Block"))
	g.Function(name + g.name)
	g.Attributes(attr.NOSPLIT)
	g.Signature(gotypes.NewSignature(pkg, types.NewSignatureType(nil, nil, nil, params, nil, false)))
	g.mover, g.block = g.Load(g.Param("m"), g.GP64()), g.Load(g.Param("b"), g.GP64())
	g.cold, g.labels = nil, 0
	g.resetVectors()

	ahead := g.newPrefetcher()
	body(ahead)
	ahead.save()
	g.VZEROUPPER()
	g.RET()
	for k := 0; k < len(g.cold); k++ {
		g.cold[k]()
	}
	return name + g.name
}

// field addresses a field of a Go struct by the name that go_asm.h gives its offset.
func field(base reg.Register, name string) operand.Mem {
	return operand.Mem{Symbol: operand.Symbol{Name: name}, Base: base}
}

func (g *generator) ofMover(name string) operand.Mem { return field(g.mover, "Mover_"+name) }
func (g *generator) ofBlock(name string) operand.Mem { return field(g.block, "Block_"+name) }

// length addresses the length of a slice.
func length(slice operand.Mem) operand.Mem { return slice.Offset(word) }

func at(base reg.Register) operand.Mem { return operand.Mem{Base: base} }

// load copies a word to a new register.
func (g *generator) load(from operand.Op) reg.GPVirtual {
	r := g.GP64()
	g.MOVQ(from, r)
	return r
}

func (g *generator) zero() reg.GPVirtual {
	r := g.GP64()
	g.XORL(r.As32(), r.As32())
	return r
}

// rowStart returns the address of row j, on the side "Dst" or "Src".
func (g *generator) rowStart(side string, j reg.Register) reg.GPVirtual {
	r := g.load(g.ofBlock(side + "Rows"))
	g.MOVQ(at(r).Idx(j, word), r)
	g.ADDQ(g.ofBlock(side), r)
	return r
}

// eachRow emits a loop over the block's rows.
func (g *generator) eachRow(body func(j reg.Register)) {
	j, row := g.zero(), g.here("row")
	body(j)
	g.INCQ(j)
	g.CMPQ(j, length(g.ofBlock("DstRows")))
	g.JLT(row)
}

// label returns a new label, which place puts in the code.
func (g *generator) label(name string) operand.LabelRef {
	g.labels++
	return operand.LabelRef(fmt.Sprint(name, g.labels))
}

func (g *generator) place(l operand.LabelRef) { g.Label(string(l)) }

func (g *generator) here(name string) operand.LabelRef {
	l := g.label(name)
	g.place(l)
	return l
}

// resetVectors frees every vector register. They are handed out here because avo would give AVX2
// code the upper sixteen, which only AVX-512 has.
func (g *generator) resetVectors() {
	g.free = nil
	for _, r := range reg.Vector.Registers() {
		if int(r.Size()) == g.vector && int(r.PhysicalIndex()) < g.vector/2 {
			g.free = append(g.free, r.(reg.VecPhysical))
		}
	}
}

func (g *generator) take() reg.VecPhysical {
	v := g.free[0]
	g.free = g.free[1:]
	return v
}

func (g *generator) release(vs ...reg.VecPhysical) { g.free = slices.Concat(vs, g.free) }

// takeLine returns enough registers to hold a cache line.
func (g *generator) takeLine() []reg.VecPhysical {
	vs := make([]reg.VecPhysical, line/g.vector)
	for k := range vs {
		vs[k] = g.take()
	}
	return vs
}

func (g *generator) loadLine(from operand.Mem, vs []reg.VecPhysical) {
	for k, v := range vs {
		g.VMOVUPS(from.Offset(k*g.vector), v)
	}
}

func (g *generator) storeLine(vs []reg.VecPhysical, to operand.Mem, streaming bool) {
	for k, v := range vs {
		if streaming {
			g.VMOVNTDQ(v, to.Offset(k*g.vector))
		} else {
			g.VMOVUPS(v, to.Offset(k*g.vector))
		}
	}
}

// constant emits read-only data whose byte k is value(k).
func (g *generator) constant(name string, size int, value func(k int) int) operand.Mem {
	data := g.StaticGlobal(name)
	g.DataAttributes(attr.RODATA | attr.NOPTR)
	for k := 0; k < size; k += word {
		var w uint64
		for b := range word {
			w |= uint64(byte(value(k+b))) << (8 * b)
		}
		g.AppendDatum(operand.U64(w))
	}
	return data
}

// window returns the bytes that one permutation chooses from.
func (g *generator) window() int {
	if g.masks() {
		return line
	}
	return lane
}
