package x86

import (
	"cmp"
	"math/bits"
	"slices"
)

// vectorRegisters is how many AVX2 has.
const vectorRegisters = 16

// fromMemory reports whether an instruction can read its argument k from memory.
func (i *instruction) fromMemory(k int) bool {
	return k == 1 && (i.op.form == twoOperands || i.op.form == blend)
}

func (i *instruction) hasResult() bool { return i.op.form != store && i.op.form != fetching }

// lastUses returns, for each value, the last instruction that reads it, or else its own.
func (b *Body) lastUses() []Value {
	last := make([]Value, len(b.instructions)+1)
	for n := range b.instructions {
		here := Value(n + 1)
		last[here] = here
		for _, arg := range b.instructions[n].args {
			if arg > 0 {
				last[arg] = here
			}
		}
	}
	return last
}

// pressure returns how many registers the body needs if all constants stay in memory.
func (b *Body) pressure() (most int) {
	last := b.lastUses()
	live := 0
	for n := range b.instructions {
		i, here := &b.instructions[n], Value(n+1)
		fetched, ended := 0, 0
		for k, arg := range i.args {
			switch {
			case arg.isConstant() && !i.fromMemory(k):
				fetched++
			case arg > 0 && last[arg] == here && slices.Index(i.args[:], arg) == k:
				ended++
			}
		}
		most = max(most, live+fetched, live-ended+1)
		live -= ended
		if last[here] != here {
			live++
		}
	}
	return most
}

// busiestConstants returns the constants that the body uses most, up to a number.
func (b *Body) busiestConstants(limit int) []Value {
	uses := make([]int, len(b.vectors))
	var constants []Value
	for n := range b.instructions {
		for _, arg := range b.instructions[n].args {
			if !arg.isConstant() {
				continue
			}
			if uses[arg.position()] == 0 {
				constants = append(constants, arg)
			}
			uses[arg.position()]++
		}
	}
	if len(constants) <= limit {
		return constants
	}
	slices.SortStableFunc(constants, func(x, y Value) int { return cmp.Compare(uses[y.position()], uses[x.position()]) })
	return constants[:limit]
}

// A registerSet has bit r set for register r.
type registerSet uint16

func (s *registerSet) take() register {
	r := register(bits.TrailingZeros16(uint16(*s)))
	*s &^= 1 << r
	return r
}

// body writes b's instructions. Constant number r of a.resident is in register r; the other registers
// go to values as they come, and are free again after their last use.
func (a *assembler) body(b *Body) {
	last := b.lastUses()
	registerOf := make([]register, len(last))
	free := ^registerSet(0) << len(a.resident)
	for n := range b.instructions {
		i, here := &b.instructions[n], Value(n+1)

		// Find the arguments. The result may reuse a register that they release.
		var args [3]place
		var released registerSet
		for k, arg := range i.args {
			switch {
			case arg > 0:
				args[k] = direct(registerOf[arg])
				if last[arg] == here {
					released |= 1 << registerOf[arg]
				}
			case arg == 0:
			case slices.Contains(a.resident, arg):
				args[k] = direct(register(slices.Index(a.resident, arg)))
			case i.fromMemory(k):
				args[k] = constantPlace(arg)
			default:
				args[k] = direct(free.take())
				released |= 1 << args[k].base
				a.fetch(args[k].base, arg)
			}
		}
		free |= released

		if i.hasResult() {
			registerOf[here] = free.take()
			if last[here] == here {
				free |= 1 << registerOf[here]
			}
		}
		a.instruction(i, registerOf[here], args)
	}
}

// constantPlace returns where a constant is: the pool lies at the start of the code.
func constantPlace(v Value) place { return place{kind: inCode, at: int32(v.position() * VectorSize)} }

func (a *assembler) fetch(r register, constant Value) {
	a.vector(loads[VectorSize], r, 0, constantPlace(constant), 0)
}

func (a *assembler) instruction(i *instruction, result register, args [3]place) {
	switch i.op.form {
	case twoOperands:
		a.vector(i.op, result, args[0].base, args[1], i.immediate)
	case oneOperand:
		a.vector(i.op, result, 0, args[0], i.immediate)
	case shift:
		a.vector(i.op, register(i.op.digit), result, args[0], i.immediate)
	case extract:
		a.vector(i.op, args[0].base, 0, direct(result), i.immediate)
	case blend:
		a.vector(i.op, result, args[0].base, args[1], uint8(args[2].base)<<4)
	case load:
		a.vector(i.op, result, 0, a.locate(i.address), 0)
	case store:
		a.vector(i.op, args[0].base, 0, a.locate(i.address), 0)
	case fetching:
		a.prefetch(a.locate(i.address))
	}
}
