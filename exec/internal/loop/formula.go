package loop

import (
	"encoding/binary"
	"fmt"

	"github.com/tlc/tlc/ir"
)

// A Kind says what is at the root of a [Formula].
type Kind uint8

// The kinds of formula.
const (
	KindOperand  Kind = iota // the operand Number
	KindConstant             // the low bytes of Bits; zeros, if it is wider
	KindApply                // Func of Args, as [ir.ApplyScalar] defines it
	KindCompare              // 1 if Func holds of Args, and else 0, as an unsigned integer of their size
	KindCast                 // Args[0] converted from From to To
	KindSelect               // Args[1] where Args[0] is not 0, and else Args[2]
	KindSwap                 // Args[0], with the bytes of each From in it reversed
)

// A Formula computes one little-endian element from one of each operand. Formulas are immutable and
// share their parts.
//
// The constructors spell each operation of the language in a few simpler ones, so that every kernel
// set needs only those: see [Apply] and [Cast].
type Formula struct {
	Kind     Kind
	Func     ir.Op
	From, To ir.Scalar
	Size     int // of the result, in bytes
	Args     []*Formula
	Number   int
	Bits     int64
}

// Read returns the formula that is an operand.
func Read(number, size int) *Formula { return &Formula{Kind: KindOperand, Number: number, Size: size} }

// Const returns the formula that is the low bytes of a number.
func Const(bits int64, size int) *Formula {
	if size < 8 {
		bits &= 1<<(8*size) - 1
	}
	return &Formula{Kind: KindConstant, Bits: bits, Size: size}
}

// IsOperand reports whether f is just an operand.
func (f *Formula) IsOperand() bool { return f.Kind == KindOperand }

// IsConstant reports whether f is just a constant.
func (f *Formula) IsConstant() bool { return f.Kind == KindConstant }

func (f *Formula) is(bits int64) bool { return f.IsConstant() && f.Bits == bits }

// Walk calls visit once for each distinct formula under f, arguments first.
func (f *Formula) Walk(visit func(*Formula)) {
	seen := map[*Formula]bool{}
	var walk func(*Formula)
	walk = func(f *Formula) {
		if seen[f] {
			return
		}
		seen[f] = true
		for _, arg := range f.Args {
			walk(arg)
		}
		visit(f)
	}
	walk(f)
}

// AppendKey appends bytes that are equal for two formulas only if they compute alike, with their
// operands counted from the given numbers.
func (f *Formula) AppendKey(key []byte, firstOperand int) []byte {
	positions := map[*Formula]int{}
	f.Walk(func(f *Formula) {
		positions[f] = len(positions)
		key = append(key, byte(f.Kind), byte(f.Func), byte(f.From), byte(f.To), byte(len(f.Args)))
		key = binary.AppendVarint(binary.AppendVarint(key, int64(f.Size)), f.Bits)
		if f.IsOperand() {
			key = binary.AppendVarint(key, int64(f.Number-firstOperand))
		}
		for _, arg := range f.Args {
			key = binary.AppendVarint(key, int64(positions[arg]))
		}
	})
	return key
}

// String names the operation at the root.
func (f *Formula) String() string {
	switch f.Kind {
	case KindApply, KindCompare:
		return fmt.Sprint(f.From, " ", f.Func)
	case KindCast:
		return fmt.Sprint(f.From, " to ", f.To)
	case KindSelect:
		return "where"
	case KindSwap:
		return "swap bytes"
	}
	return ""
}

// Unsigned returns the unsigned integer type of a size in bytes, or Opaque if there is none.
func Unsigned(size int) ir.Scalar {
	if size > 8 {
		return ir.Opaque
	}
	return [...]ir.Scalar{1: ir.U8, 2: ir.U16, 4: ir.U32, 8: ir.U64}[size]
}

// WordSize returns the size of the parts of t that have a byte order.
func WordSize(t ir.Type) int {
	if t.Scalar.IsComplex() {
		return t.Size / 2
	}
	return t.Size
}

// Encode stores the low bytes of each value as an element of t. A type wider than an int64 gets zeros.
func Encode(t ir.Type, values ...int64) []byte {
	data := make([]byte, len(values)*t.Size)
	if t.Size > 8 {
		return data
	}
	flip := 0
	if t.BigEndian {
		flip = WordSize(t) - 1
	}
	for i, v := range values {
		for k := range t.Size {
			data[i*t.Size+(k^flip)] = byte(v >> (8 * k))
		}
	}
	return data
}

// Reorder changes elements from one type's byte order to another's.
func Reorder(f *Formula, from, to ir.Type) *Formula {
	if from.BigEndian == to.BigEndian {
		return f
	}
	if from.BigEndian {
		to = from
	}
	return &Formula{Kind: KindSwap, From: Unsigned(WordSize(to)), Size: f.Size, Args: []*Formula{f}}
}

// ArgumentType returns the type of argument k of an [ir.Apply].
func ArgumentType(e *ir.Expr, k int) ir.Type {
	if e.Func == ir.Where && k == 0 {
		return ir.Bool.Type()
	}
	return e.From.Type()
}

// Of returns the formula of an [ir.Apply], given those of its arguments.
func Of(e *ir.Expr, args []*Formula) *Formula {
	switch e.Func {
	case ir.Cast:
		return Cast(args[0], e.From, e.To)
	case ir.Reinterpret:
		return args[0]
	case ir.Where:
		return Select(args[0], args[1], args[2])
	}
	return Apply(e.Func, e.From, args...)
}

// Select returns a where the integer condition is not 0, and b elsewhere. In the result, the condition
// is as wide as the branches, or one byte if no integer is.
func Select(condition, a, b *Formula) *Formula {
	condition = bareCondition(condition)
	width := max(Unsigned(a.Size), ir.U8)
	if condition.Size > width.Size() && condition.Kind != KindCompare {
		condition = compare(ir.Ne, Unsigned(condition.Size), condition, Const(0, condition.Size))
	}
	if condition.Kind == KindCompare && width.Size() == a.Size && a.is(1) && b.is(0) {
		return resize(condition, a.Size)
	}
	return &Formula{Kind: KindSelect, Size: a.Size, Args: []*Formula{resize(condition, width.Size()), a, b}}
}

// bareCondition strips from a condition what does not change whether it is 0.
func bareCondition(f *Formula) *Formula {
	switch {
	case f.Kind == KindSelect && f.Args[1].IsConstant() && !f.Args[1].is(0) && f.Args[2].is(0):
		return bareCondition(f.Args[0])
	case f.Kind == KindCast && f.From.IsInteger() && f.To.IsInteger():
		if f.Args[0].Kind == KindCompare || !f.narrows() {
			return bareCondition(f.Args[0])
		}
	}
	return f
}

// resize converts unsigned integers to another size.
func resize(f *Formula, size int) *Formula { return Cast(f, Unsigned(f.Size), Unsigned(size)) }

func compare(fn ir.Op, s ir.Scalar, a, b *Formula) *Formula {
	return &Formula{Kind: KindCompare, Func: fn, From: s, Size: s.Size(), Args: []*Formula{a, b}}
}
