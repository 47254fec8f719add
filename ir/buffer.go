package ir

// A Buffer is storage that a Read refers to: an input or a literal tensor. Buffers compare by address.
type Buffer struct {
	Name   string
	Input  int // position among the inputs, or -1 for a literal
	Type   Type
	Len    *Expr   // number of elements
	Values []int64 // a literal's elements
}

// IsLiteral reports whether the program holds the elements itself.
func (b *Buffer) IsLiteral() bool { return b.Input < 0 }

// At returns the element of b at a flat index.
func (b *Buffer) At(flat *Expr) *Expr { return &Expr{Op: Read, Buffer: b, Args: []*Expr{flat}} }
