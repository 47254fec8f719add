package main

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"slices"

	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/ir"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// A machine is an instruction set. Its methods hide the differences between the two.
type machine bool

const (
	avx2   machine = false
	avx512 machine = true
)

type (
	vec  = reg.VecVirtual
	mask = reg.Register // an opmask in AVX-512, and lanes of all ones or zeros in AVX2
)

// suffix names a lane size in an integer instruction, and floatSuffix in a floating-point one.
var (
	suffix      = map[int]string{1: "B", 2: "W", 4: "D", 8: "Q", 16: "DQ"}
	floatSuffix = map[int]string{4: "PS", 8: "PD"}
)

func (m machine) String() string { return map[machine]string{avx2: "AVX2", avx512: "AVX512"}[m] }

func (m machine) bytes() int { return map[machine]int{avx2: 32, avx512: 64}[m] }

func (m machine) register() vec {
	if m == avx512 {
		return build.ZMM()
	}
	return build.YMM()
}

func param(name string) reg.Register { return build.Load(build.Param(name), build.GP64()) }

// instruction emits opcode, whose last operand is its result.
func instruction(opcode string, operands ...operand.Op) {
	last := len(operands) - 1
	build.Instruction(&ir.Instruction{Opcode: opcode, Operands: operands, Inputs: operands[:last], Outputs: operands[last:]})
}

// op returns the result of opcode in a new register. The operands are in Go's order, the reverse of Intel's.
func (m machine) op(opcode string, operands ...operand.Op) vec {
	result := m.register()
	instruction(opcode, append(operands, result)...)
	return result
}

var constants = map[string]operand.Mem{}

// pattern returns memory that repeats bytes for the length of the widest vector.
func pattern(bytes []byte) operand.Mem {
	name := fmt.Sprintf("repeat%x", bytes)
	if _, ok := constants[name]; !ok {
		constants[name] = build.GLOBL(name, build.RODATA|build.NOPTR)
		repeated := slices.Repeat(bytes, 64/len(bytes))
		for at := 0; at < len(repeated); at += 8 {
			build.DATA(at, operand.U64(binary.LittleEndian.Uint64(repeated[at:])))
		}
	}
	return constants[name]
}

// constant returns a register with bits in each lane.
func (m machine) constant(lane int, bits uint64) vec {
	return m.op("VMOVUPS", pattern(binary.LittleEndian.AppendUint64(nil, bits)[:lane]))
}

// load widens elements of s to lanes.
func (m machine) load(from operand.Mem, s scalar, lane int) vec {
	switch {
	case s == f16:
		return m.op("VCVTPH2PS", from)
	case s == f32 && lane == 8:
		return m.op("VCVTPS2PD", from)
	case s.size == lane:
		return m.op("VMOVUPS", from)
	case s.signed:
		return m.op("VPMOVSX"+suffix[s.size]+suffix[lane], from)
	}
	return m.op("VPMOVZX"+suffix[s.size]+suffix[lane], from)
}

// narrow packs lanes into elements of s, in a register just wide enough. Integers keep their low bytes.
func (m machine) narrow(v vec, lane int, s scalar) reg.Register {
	result := build.XMM()
	if m.bytes()/lane*s.size == 32 {
		result = build.YMM()
	}
	switch {
	case s.size == lane:
		return v
	case s == f16:
		instruction("VCVTPS2PH", operand.Imm(0), v, result)
	case s == f32:
		instruction(map[machine]string{avx2: "VCVTPD2PSY", avx512: "VCVTPD2PS"}[m], v, result)
	case m == avx512:
		instruction("VPMOV"+suffix[lane]+suffix[s.size], v, result)
	default:
		// Pack each half of the vector, then join the two.
		v = m.shuffle(v, func(i int) int { return i/s.size*lane%16 + i%s.size })
		build.VEXTRACTI128(operand.Imm(1), v, result)
		half := 16 / lane * s.size
		instruction("VPUNPCKL"+suffix[half]+suffix[2*half], result, v.AsX(), result)
	}
	return result
}

// store narrows lanes to elements of s and writes them, past the cache if stream.
func (m machine) store(to operand.Mem, v vec, lane int, s scalar, stream bool) {
	switch packed, bytes := m.narrow(v, lane, s), m.bytes()/lane*s.size; {
	case stream && bytes == 8:
		word := build.GP64()
		build.VMOVQ(packed, word)
		build.MOVNTIQ(word, to)
	case stream:
		build.VMOVNTPS(packed, to)
	default:
		instruction(cmp.Or(map[int]string{4: "VMOVD", 8: "VMOVQ"}[bytes], "VMOVUPS"), packed, to)
	}
}

// shuffle puts byte source(i) at byte i, within each 16 bytes of v.
func (m machine) shuffle(v vec, source func(i int) int) vec {
	control := make([]byte, 16)
	for i := range control {
		control[i] = byte(source(i))
	}
	return m.op("VPSHUFB", pattern(control), v)
}

// test emits a comparison.
func (m machine) test(opcode string, operands ...operand.Op) mask {
	if m == avx2 {
		return m.op(opcode, operands...)
	}
	k := build.K()
	instruction(opcode, append(operands, k)...)
	return k
}

func (m machine) equal(lane int, a, b vec) mask { return m.test("VPCMPEQ"+suffix[lane], b, a) }

func (m machine) less(s scalar, a, b vec) mask {
	switch {
	case s.signed:
	case m == avx512:
		return m.test("VPCMPU"+suffix[s.size], operand.Imm(1), b, a)
	default:
		sign := m.constant(s.size, 1<<(8*s.size-1))
		a, b = m.op("VXORPS", sign, a), m.op("VXORPS", sign, b)
	}
	return m.test("VPCMPGT"+suffix[s.size], a, b)
}

// The predicates of a floating-point comparison.
var predicates = map[string]uint64{"Eq": 0, "Lt": 1, "Le": 2, "Unordered": 3, "Ne": 4}

func (m machine) compare(predicate string, lane int, a, b vec) mask {
	return m.test("VCMP"+floatSuffix[lane], operand.Imm(predicates[predicate]), b, a)
}

func (m machine) isNaN(lane int, v vec) mask { return m.compare("Unordered", lane, v, v) }

// blend returns yes in the lanes of k, and no in the others.
func (m machine) blend(lane int, k mask, yes, no vec) vec {
	if m == avx512 {
		return m.op("VPBLENDM"+suffix[lane], yes, no, k)
	}
	return m.op("VPBLENDVB", k, yes, no)
}
