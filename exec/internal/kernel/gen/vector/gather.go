package main

import (
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
)

// runsAhead is how many runs early a run is prefetched.
const runsAhead = 16

// runs emits the gather of runs that are at least a vector long. A run's last vector overlaps the one before.
func (m machine) runs() {
	build.TEXT("runs"+m.String(), build.NOSPLIT,
		"func(dst, src *byte, offsets *int64, count int, base int64, limit uint64, size, bytes int) (skipped bool)")
	build.Pragma("noescape")
	dst, src, offsets, count := param("dst"), param("src"), param("offsets"), param("count")
	base, limit, size, last := param("base"), param("limit"), param("size"), param("bytes")
	build.SUBQ(operand.Imm(uint64(m.bytes())), last)
	skipped := build.GP8()
	build.MOVB(operand.U8(0), skipped)

	build.Label("run")
	from, later, at := build.GP64(), build.GP64(), build.GP64()
	build.MOVQ(operand.Mem{Base: offsets}, from)
	build.MOVQ(from, later)
	build.CMPQ(count, operand.Imm(runsAhead))
	build.JLE(operand.LabelRef("check"))
	build.MOVQ(operand.Mem{Base: offsets, Disp: 8 * runsAhead}, later)
	build.Label("check")
	build.ADDQ(base, from)
	build.ADDQ(base, later)
	build.CMPQ(from, limit)
	build.JCC(operand.LabelRef("skip"))
	for _, address := range []operand.Op{from, later} {
		build.IMULQ(size, address)
		build.ADDQ(src, address)
	}

	move := func(at operand.Mem) {
		source, target, prefetched := at, at, at
		source.Base, target.Base, prefetched.Base = from, dst, later
		build.PREFETCHT0(prefetched.Offset(m.bytes() - 1))
		build.VMOVUPS(m.op("VMOVUPS", source), target)
	}
	build.PREFETCHT0(operand.Mem{Base: later})
	build.XORQ(at, at)
	build.JMP(operand.LabelRef("more"))
	build.Label("vector")
	move(operand.Mem{Index: at, Scale: 1})
	build.ADDQ(operand.Imm(uint64(m.bytes())), at)
	build.Label("more")
	build.CMPQ(at, last)
	build.JLT(operand.LabelRef("vector"))
	move(operand.Mem{Index: last, Scale: 1})

	build.Label("next")
	build.LEAQ(operand.Mem{Base: dst, Index: last, Scale: 1, Disp: m.bytes()}, dst)
	build.ADDQ(operand.Imm(8), offsets)
	build.DECQ(count)
	build.JNZ(operand.LabelRef("run"))
	build.Store(skipped, build.Return("skipped"))
	build.VZEROUPPER()
	build.RET()

	build.Label("skip")
	build.MOVB(operand.U8(1), skipped)
	build.JMP(operand.LabelRef("next"))
}
