package vector

import (
	"slices"
	"unsafe"

	"github.com/tlc/tlc/exec/internal/kernel"
	"github.com/tlc/tlc/ir"
)

const (
	// ChainLanes is how many elements a chain takes at a time, and the fewest that it can compute.
	ChainLanes = 128
	// maxLinks is the most links in a chain.
	maxLinks = 12
	// MaxAhead is the most pieces of memory that a chain prefetches.
	MaxAhead = 8
)

// A Link is one operation of a chain on its running f32 value. A binary Fn takes its other operand,
// of f32s, on the right, or on the left if Reversed. A Cast rounds the value to Type, which is
// otherwise F32.
type Link struct {
	Fn       ir.Op
	Type     ir.Scalar
	Reversed bool
}

// binary reports whether l has an operand.
func (l Link) binary() bool { return l.Fn != ir.Cast && l.Fn != ir.Sqrt }

// A Chain casts elements to f32, passes them through some links and casts the result, all in
// registers. It gives the same bits as a kernel for each step, in one pass over memory.
type Chain struct {
	set      kernel.Set
	from, to ir.Scalar
	links    []Link
	codes    []int // of the load and the links
	store    [2]int
}

// An instruction is a link as the generated interpreter reads it.
type instruction struct {
	code    int
	mask    int // 0 for a splat, else -1
	address unsafe.Pointer
	// A prefetch requests pace bytes at its cursor for each step of the interpreter.
	cursor, pace int
}

// Ahead is memory to prefetch: Length bytes at each address, which need not be valid.
type Ahead struct {
	Addresses []int
	Length    int
}

var prefetchCode = slices.Index(links, Link{prefetch, ir.F32, false})

// NewChain returns the chain that only casts from one type to f32, or nil if the set has none.
func NewChain(set kernel.Set, from ir.Scalar) *Chain {
	code := slices.Index(links, Link{load, from, false})
	if set == kernel.Portable || code < 0 {
		return nil
	}
	return (&Chain{set: set, from: from, to: ir.F32, codes: []int{code}}).Cast(ir.F32, ir.F32)
}

// Then returns c followed by a link, or nil if that is not a chain. A nil c gives nil.
func (c *Chain) Then(l Link) *Chain {
	code := slices.Index(links, l)
	if c == nil || c.to != ir.F32 || len(c.links) == maxLinks || code < 0 {
		return nil
	}
	longer := *c
	longer.links, longer.codes = append(slices.Clip(c.links), l), append(slices.Clip(c.codes), code)
	return &longer
}

// Cast returns c followed by a cast, or nil if that is not a chain. A nil c gives nil.
func (c *Chain) Cast(from, to ir.Scalar) *Chain {
	if c == nil || c.to != from {
		return nil
	}
	cast := *c
	cast.to, cast.store = to, [2]int{slices.Index(links, Link{store, to, false}), slices.Index(links, Link{stream, to, false})}
	switch {
	case from == ir.F32 && cast.store[0] >= 0:
		return &cast
	case to == ir.F32:
		return cast.Then(Link{ir.Cast, from, false})
	}
	return nil
}

// Run computes the elements from first on into dst, which holds at least ChainLanes and overlaps no
// operand. The operands are the source, then those of the binary links, which may be splats.
func (c *Chain) Run(dst []byte, operands [][]byte, first int) {
	out := c.to.Size()
	last := len(dst)/out - ChainLanes
	c.run(c.store[0], dst[:(last/ChainLanes+1)*ChainLanes*out], operands, first, Ahead{})
	if last%ChainLanes != 0 {
		c.run(c.store[0], dst[last*out:], operands, first+last, Ahead{})
	}
}

// Stream is Run with stores that bypass the cache, as in [kernel.Set.Stream]. It spreads the
// prefetches of ahead among them, and needs room for ChainLanes elements in scratch.
func (c *Chain) Stream(dst, scratch []byte, operands [][]byte, first int, ahead Ahead) {
	out := c.to.Size()
	head := int(-uintptr(unsafe.Pointer(&dst[0])) % kernel.Line)
	if head%out != 0 {
		c.Run(dst, operands, first)
		return
	}
	scratch = scratch[:ChainLanes*out]
	end := len(dst) - (len(dst)-head)%len(scratch)
	if head > 0 {
		c.run(c.store[0], scratch, operands, first, Ahead{})
		copy(dst[:head], scratch)
	}
	if end > head {
		c.run(c.store[1], dst[head:end], operands, first+head/out, ahead)
	}
	if end < len(dst) {
		c.run(c.store[0], scratch, operands, first+len(dst)/out-ChainLanes, Ahead{})
		c.set.Stream(dst[end:], scratch[len(scratch)-len(dst[end:]):])
	}
}

// run fills dst, which holds a multiple of ChainLanes elements.
func (c *Chain) run(store int, dst []byte, operands [][]byte, first int, ahead Ahead) {
	n := len(dst) / c.to.Size()
	tile := func(code int, operand []byte, size int) instruction {
		return instruction{code: code, mask: -1, address: unsafe.Pointer(&operand[:(first+n)*size][first*size])}
	}
	program := make([]instruction, 0, MaxAhead+maxLinks+2)
	for _, address := range ahead.Addresses {
		steps := n / ChainLanes
		if c.set == kernel.AVX2 {
			steps *= 2
		}
		program = append(program, instruction{code: prefetchCode, cursor: address, pace: (ahead.Length + steps - 1) / steps})
	}
	program = append(program, tile(c.codes[0], operands[0], c.from.Size()))
	for i, l := range c.links {
		next := instruction{code: c.codes[i+1]}
		if l.binary() {
			operands = operands[1:]
			if next.address = unsafe.Pointer(&operands[0][0]); len(operands[0]) >= 4*ChainLanes {
				next = tile(next.code, operands[0], 4)
			}
		}
		program = append(program, next)
	}
	program = append(program, instruction{code: store, mask: -1, address: unsafe.Pointer(&dst[0])})
	runChain(c.set, &program[0], n)
}
