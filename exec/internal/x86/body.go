// Package x86 assembles loops of AVX2 instructions while tlc runs, and calls them.
//
// A [Body] is straight-line code on as many values as it likes. [Loop.Assemble] gives the values
// registers and wraps the body in a loop that advances some pointers, and [Load] makes the bytes
// executable. The package knows instructions, and nothing of what they are used for.
package x86

// VectorSize is the size of a register in bytes.
const VectorSize = 32

// A Vector is the contents of a register.
type Vector [VectorSize]byte

// A Value is the result of an instruction if it is positive, and a constant if it is negative. The
// zero Value stands for no operand.
type Value int32

func (v Value) isConstant() bool { return v < 0 }

// A Pool holds the constants of the bodies of one loop. The zero Pool is empty.
type Pool struct {
	vectors []Vector
	values  map[Vector]Value
}

// Constant returns the value that holds v.
func (p *Pool) Constant(v Vector) Value {
	if value, known := p.values[v]; known {
		return value
	}
	if p.values == nil {
		p.values = map[Vector]Value{}
	}
	p.vectors = append(p.vectors, v)
	p.values[v] = Value(-len(p.vectors))
	return p.values[v]
}

// position returns where a constant is among the pool's vectors.
func (v Value) position() int { return int(-v) - 1 }

// An Address is an offset in bytes from one of the loop's pointers.
type Address struct {
	Pointer int32 // the number of a source, or Target
	Offset  int32
}

// Target is the pointer that a loop stores through.
const Target = -1

type instruction struct {
	op        *Op
	args      [3]Value
	immediate uint8
	address   Address
}

// A Body is one turn of a loop.
type Body struct {
	*Pool
	instructions []instruction // value v is the result of number v-1
}

func (b *Body) add(i instruction) Value {
	b.instructions = append(b.instructions, i)
	return Value(len(b.instructions))
}

// Do returns the result of op. The operands are in Intel's order.
func (b *Body) Do(op *Op, args ...Value) Value { return b.With(op, 0, args...) }

// With is Do for an instruction that has an immediate byte.
func (b *Body) With(op *Op, immediate int, args ...Value) Value {
	i := instruction{op: op, immediate: uint8(immediate)}
	copy(i.args[:], args)
	return b.add(i)
}

// Load returns a register that is filled with copies of some bytes, whose number is a power of two.
func (b *Body) Load(from Address, bytes int) Value {
	return b.add(instruction{op: loads[bytes], address: from})
}

// Store writes the low bytes of v, whose number is a power of two.
func (b *Body) Store(to Address, bytes int, v Value) {
	b.add(instruction{op: stores[bytes], args: [3]Value{v}, address: to})
}

// Stream writes all of v past the cache, to an address that is a multiple of VectorSize.
func (b *Body) Stream(to Address, v Value) {
	b.add(instruction{op: streamingStore, args: [3]Value{v}, address: to})
}

// Prefetch requests the line at an address, which need not be valid.
func (b *Body) Prefetch(at Address) { b.add(instruction{op: prefetch, address: at}) }
