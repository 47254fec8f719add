package x86

import "math"

// maxSources is the most pointers that a loop reads through. The frame of call has room for them.
const maxSources = 64

// The general registers. The first three are the arguments of the code; see call.
const (
	targetRegister  register = 7 // DI
	sourcesRegister register = 6 // SI
	countRegister   register = 1 // CX
	scratchRegister register = 0 // AX
	stackRegister   register = 4 // SP
)

// sourceRegisters hold the first sources. The others live in the caller's frame.
var sourceRegisters = [...]register{2, 3, 8, 9, 10, 11, 12, 13, 14, 15}

// A Loop repeats a piece of work, and advances its pointers after each repeat.
type Loop struct {
	// Unrolled does Factor repeats at once. If the count is no multiple of that, its last turn is moved
	// back and does some repeats again, which must therefore be harmless.
	Unrolled *Body
	Factor   int
	// Single does one repeat, and has the same pool. If it is nil, counts must be Factor or more.
	Single *Body

	TargetStep  int // in bytes, for one repeat
	SourceSteps []int
}

// Code is a loop's machine code, which works at any address that is a multiple of VectorSize.
type Code struct {
	Bytes []byte
	entry int
}

type assembler struct {
	encoder
	*Loop
	resident []Value // the constants that stay in registers
}

// Assemble returns the loop's code, or false if the registers or the fields of instructions are too few.
func (l *Loop) Assemble() (Code, bool) {
	pressure := l.Unrolled.pressure()
	if l.Single != nil {
		pressure = max(pressure, l.Single.pressure())
	}
	if pressure > vectorRegisters || !l.pointersFit() {
		return Code{}, false
	}
	a := assembler{Loop: l, resident: l.Unrolled.busiestConstants(vectorRegisters - pressure)}

	const bytesPerInstruction, frameBytes = 10, 512
	pool := l.Unrolled.vectors
	a.code = make([]byte, 0, len(pool)*VectorSize+len(l.Unrolled.instructions)*bytesPerInstruction+frameBytes)
	for k := range pool {
		a.bytes(pool[k][:]...)
	}
	entry := len(a.code)
	a.enter()
	a.loops()
	return Code{a.code, entry}, true
}

func (l *Loop) pointersFit() bool {
	longest := l.TargetStep
	for _, step := range l.SourceSteps {
		longest = max(longest, step, -step)
	}
	return len(l.SourceSteps) <= maxSources && longest <= math.MaxInt32/l.Factor
}

// enter puts the sources and the resident constants in their places.
func (a *assembler) enter() {
	for k := range a.SourceSteps {
		argument := memory(sourcesRegister, int32(8*k))
		if home := homeOf(k); home.kind == inRegister {
			a.general(moveFrom, home.base, argument)
		} else {
			a.general(moveFrom, scratchRegister, argument)
			a.general(moveTo, scratchRegister, home)
		}
	}
	for r, constant := range a.resident {
		a.fetch(register(r), constant)
	}
}

// loops writes the rest of the code. While the unrolled body runs, the count register holds the
// repeats that will be left after the current turn.
func (a *assembler) loops() {
	count := direct(countRegister)
	a.arithmetic(subtracting, count, a.Factor)
	tooFew := a.jump(ifLess, 0)

	unrolled := len(a.code)
	a.body(a.Unrolled)
	a.advance(a.Factor)
	a.arithmetic(subtracting, count, a.Factor)
	a.jump(ifNotLess, unrolled)
	a.arithmetic(comparing, count, -a.Factor)
	remainder := a.jump(ifNotEqual, 0)
	a.leave()

	// The count is negative, and says how far to move back for one more turn.
	a.land(remainder)
	a.eachPointer(func(pointer place, step int) {
		a.general(multiplyBy, scratchRegister, count)
		a.int32(int32(step))
		a.general(addTo, scratchRegister, pointer)
	})
	a.arithmetic(anding, count, 0)
	a.jump(ifEqual, unrolled)

	a.land(tooFew)
	if a.Single != nil {
		a.arithmetic(adding, count, a.Factor)
		single := len(a.code)
		a.body(a.Single)
		a.advance(1)
		a.arithmetic(subtracting, count, 1)
		a.jump(ifNotEqual, single)
	}
	a.leave()
}

func (a *assembler) advance(repeats int) {
	a.eachPointer(func(pointer place, step int) { a.arithmetic(adding, pointer, repeats*step) })
}

// eachPointer visits the pointers that move.
func (a *assembler) eachPointer(visit func(pointer place, step int)) {
	visit(direct(targetRegister), a.TargetStep)
	for k, step := range a.SourceSteps {
		if step != 0 {
			visit(homeOf(k), step)
		}
	}
}

// homeOf returns where a source's pointer is kept. In the frame, the return address comes first.
func homeOf(source int) place {
	if source < len(sourceRegisters) {
		return direct(sourceRegisters[source])
	}
	return memory(stackRegister, int32(8*(1+source-len(sourceRegisters))))
}

// locate returns the operand for an address, and first fetches its pointer if that is in the frame.
func (a *assembler) locate(at Address) place {
	if at.Pointer == Target {
		return memory(targetRegister, at.Offset)
	}
	home := homeOf(int(at.Pointer))
	if home.kind == inRegister {
		return memory(home.base, at.Offset)
	}
	a.general(moveFrom, scratchRegister, home)
	return memory(scratchRegister, at.Offset)
}
