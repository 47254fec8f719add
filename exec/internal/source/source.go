// Package source finds the bytes of a plan's buffers while it runs.
package source

import (
	"github.com/tlc/tlc/exec/internal/loop"
	"github.com/tlc/tlc/ir"
)

// A Source is an input, or bytes that the program holds.
type Source struct {
	input   int // or -1
	length  int
	literal []byte
}

// Bytes returns all of the source. inputs is indexed by Buffer.Input; it panics if one is too short.
func (s Source) Bytes(inputs [][]byte) []byte {
	if s.input < 0 {
		return s.literal
	}
	input := inputs[s.input]
	return input[:s.length:len(input)]
}

// Literal returns the source that holds some bytes.
func Literal(bytes []byte) Source { return Source{input: -1, literal: bytes} }

// A Table gives buffers their sources, and encodes each literal once. The zero Table is ready.
type Table struct{ literals map[*ir.Buffer][]byte }

// Of returns the source of a buffer whose length is a constant.
func (t *Table) Of(b *ir.Buffer) Source {
	if !b.IsLiteral() {
		return Source{input: b.Input, length: int(b.Len.Int) * b.Type.Size}
	}
	if t.literals == nil {
		t.literals = map[*ir.Buffer][]byte{}
	}
	if t.literals[b] == nil {
		t.literals[b] = loop.Encode(b.Type, b.Values...)
	}
	return Literal(t.literals[b])
}
