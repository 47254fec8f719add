package x86

import "encoding/binary"

// A register is the number of a general or a vector register, from 0 to 15.
type register uint8

// A place is the operand that the r/m field names.
type place struct {
	kind placeKind
	base register
	at   int32 // from base, or from the start of the code
}

type placeKind uint8

const (
	inRegister placeKind = iota
	inMemory
	inCode
)

func direct(r register) place { return place{base: r} }

func memory(base register, at int32) place { return place{inMemory, base, at} }

// An encoder collects machine code.
type encoder struct{ code []byte }

func (e *encoder) bytes(b ...byte) { e.code = append(e.code, b...) }

func (e *encoder) int32(n int32) { e.code = binary.LittleEndian.AppendUint32(e.code, uint32(n)) }

// operands writes the ModRM byte and what belongs to it. Trailing is the number of bytes that the
// instruction has after those, since an address in the code counts from the instruction's end.
func (e *encoder) operands(reg register, p place, trailing int) {
	const (
		// The mod field.
		byteOffset = 0x40
		longOffset = 0x80
		noMemory   = 0xc0
		// Special values of the r/m field, and the index byte that means none.
		needsIndexByte = 4
		fromHere       = 5
		noIndex        = 0x24
	)
	fields := byte(reg&7)<<3 | byte(p.base&7)
	switch p.kind {
	case inRegister:
		e.bytes(noMemory | fields)
	case inCode:
		e.bytes(fields | fromHere)
		e.int32(p.at - int32(len(e.code)+4+trailing))
	case inMemory:
		short := p.at == int32(int8(p.at))
		if short {
			e.bytes(byteOffset | fields)
		} else {
			e.bytes(longOffset | fields)
		}
		if p.base&7 == needsIndexByte {
			e.bytes(noIndex)
		}
		if short {
			e.bytes(byte(p.at))
		} else {
			e.int32(p.at)
		}
	}
}

// vector writes an instruction with a three-byte VEX prefix, which holds the registers' numbers inverted.
func (e *encoder) vector(op *Op, reg, vvvv register, p place, immediate uint8) {
	const vex, noIndex, wide, long = 0xc4, 0x40, 0x80, 0x04
	first := byte(^reg&8)<<4 | noIndex | byte(^p.base&8)<<2 | op.table
	second := byte(^vvvv&15)<<3 | op.prefix
	if op.wide {
		second |= wide
	}
	if !op.short {
		second |= long
	}
	e.bytes(vex, first, second, op.code)
	if !op.immediate {
		e.operands(reg, p, 0)
		return
	}
	e.operands(reg, p, 1)
	e.bytes(immediate)
}

// The opcodes of instructions on 64-bit general registers.
const (
	addTo        = 0x01 // r/m += reg
	moveTo       = 0x89 // r/m = reg
	moveFrom     = 0x8b // reg = r/m
	multiplyBy   = 0x69 // reg = r/m * immediate
	withConstant = 0x81 // r/m op= immediate, where the reg field is one of the following
	adding       = 0
	anding       = 4
	subtracting  = 5
	comparing    = 7
)

// general writes an instruction on 64-bit general registers.
func (e *encoder) general(code byte, reg register, p place) {
	const rexW = 0x48
	e.bytes(rexW|byte(reg&8)>>1|byte(p.base&8)>>3, code)
	e.operands(reg, p, 0)
}

func (e *encoder) arithmetic(operation register, p place, n int) {
	e.general(withConstant, operation, p)
	e.int32(int32(n))
}

// prefetch writes PREFETCHT0.
func (e *encoder) prefetch(p place) {
	const rex, toAllLevels = 0x40, 1
	e.bytes(rex|byte(p.base&8)>>3, 0x0f, 0x18)
	e.operands(toAllLevels, p, 0)
}

// The conditions of jumps.
const (
	ifEqual    = 0x84
	ifNotEqual = 0x85
	ifLess     = 0x8c
	ifNotLess  = 0x8d
)

// jump writes a jump to a position in the code, and returns the position after it.
func (e *encoder) jump(condition byte, to int) int {
	e.bytes(0x0f, condition)
	e.int32(int32(to - len(e.code) - 4))
	return len(e.code)
}

// land makes the jump that ends at a position come here.
func (e *encoder) land(jump int) {
	binary.LittleEndian.PutUint32(e.code[jump-4:], uint32(len(e.code)-jump))
}

// leave writes VZEROUPPER and RET.
func (e *encoder) leave() { e.bytes(0xc5, 0xf8, 0x77, 0xc3) }
