package randprog

import (
	"encoding/binary"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/tlc/tlc/ir"
)

func (g *generator) scalar() ir.Scalar {
	if g.oneIn(3) {
		return choose(g, ir.F32, ir.U8)
	}
	if g.Bits {
		return choose(g, ir.Scalars()...)
	}
	return ir.Scalar(g.between(int64(ir.Bool), int64(ir.C128)))
}

// stored returns s in either byte order.
func (g *generator) stored(s ir.Scalar) ir.Type {
	t := s.Type()
	t.BigEndian = t.Size > 1 && s != ir.BF16 && g.oneIn(6)
	return t
}

func (g *generator) firstType() ir.Type {
	switch {
	case len(g.Types) > 0:
		return choose(g, g.Types...)
	case g.oneIn(10):
		width := choose(g, 1, 3, 3, 5, 6, 12, 16, 24)
		return ir.Type{Size: width, Label: fmt.Sprint("|V", width)}
	}
	return g.stored(g.scalar())
}

func (g *generator) firstShape() []size {
	shape := make([]size, choose(g, 0, 1, 1, 2, 2, 2, 2, 2, 3, 3, 3, 3, 4, 4, 5))
	room := g.Elements
	for k := range shape {
		share := int64(math.Pow(float64(room), 1/float64(len(shape)-k)))
		n := g.smallSize(min(room, 2*share))
		if k < len(shape)-1 && g.oneIn(3) {
			n = min(n, g.between(1, 4))
		}
		room /= max(n, 1)
		switch {
		case g.oneIn(6):
			shape[k] = fixed(n)
		case n%2 == 0 && g.oneIn(2):
			shape[k] = size{n, "(2*" + g.named(n/2).text + ")"}
		case n > 1 && g.oneIn(8):
			shape[k] = size{n, "(" + g.named(n-1).text + " + 1)"}
		default:
			shape[k] = g.named(n)
		}
	}
	g.Shuffle(len(shape), func(i, j int) { shape[i], shape[j] = shape[j], shape[i] })
	return shape
}

// input declares an input. element appends the little-endian bytes of one random element.
func (g *generator) input(t ir.Type, shape []size, element func([]byte, ir.Type) []byte) tensor {
	in := Input{Name: g.fresh("x"), Type: t, Shape: values(shape), ColumnMajor: len(shape) > 1 && g.oneIn(8)}
	for range count(shape) {
		in.Data = element(in.Data, t)
	}
	if t.BigEndian {
		width := t.Size
		if t.Scalar.IsComplex() {
			width /= 2
		}
		for part := range slices.Chunk(in.Data, width) {
			slices.Reverse(part)
		}
	}
	g.program.Inputs = append(g.program.Inputs, in)

	declared := "[" + join(shape, ", ") + "]"
	if !g.Open && len(shape) > 0 && shape[0] == fixed(shape[0].n) && g.oneIn(2) {
		declared = "[..." + strings.TrimPrefix(declared, "["+shape[0].text)
	}
	if t.Scalar != ir.Opaque && (t.Scalar.Names().Npy == "" || g.oneIn(2)) {
		declared = t.Scalar.String() + declared
	}
	g.head = append(g.head, "input "+in.Name+": "+declared)
	return tensor{in.Name, t, shape}
}

func appendWord(data []byte, word int64, width int) []byte {
	return binary.LittleEndian.AppendUint64(data, uint64(word))[:len(data)+width]
}

// data appends any bits, or a plain or an extreme number.
func (g *generator) data(data []byte, t ir.Type) []byte {
	switch s := t.Scalar; {
	case s == ir.Bool:
		return append(data, byte(g.IntN(2)))
	case s.IsNarrow():
		return append(data, byte(g.IntN(1<<s.Bits())))
	case s == ir.C64:
		return g.data(g.data(data, ir.F32.Type()), ir.F32.Type())
	case s == ir.C128:
		return g.data(g.data(data, ir.F64.Type()), ir.F64.Type())
	case s != ir.Opaque && !g.oneIn(3):
		x := g.NormFloat64() * choose(g, 1.0, 4, 100)
		if g.oneIn(8) {
			x = choose(g, 0, math.Copysign(0, -1), 1, -1, 0.5, math.Inf(1), math.Inf(-1), math.NaN())
		}
		return appendWord(data, ir.ApplyScalar(ir.Cast, ir.F64, s, int64(math.Float64bits(x))), t.Size)
	}
	for left := t.Size; left > 0; left -= 8 {
		data = appendWord(data, int64(g.Uint64()), min(left, 8))
	}
	return data
}

// table declares a const or an input of integers from 0 to limit-1.
func (g *generator) table(shape []size, limit int64) tensor {
	s := ir.Scalar(g.between(int64(ir.I8), int64(ir.U64)))
	if s.Size() < 8 && limit > 1<<(8*s.Size()-1) {
		s = ir.I64
	}
	n := count(shape)
	// A const cannot have an axis of 0 before another, and rank 0 has no place for a type.
	if !g.NoInputIndex && (n == 0 || n > 64 || len(shape) == 0 || g.oneIn(2)) {
		return g.input(g.stored(s), shape, func(data []byte, t ir.Type) []byte { return appendWord(data, g.Int64N(limit), t.Size) })
	}
	entries := make([]int64, n)
	for i := range entries {
		entries[i] = g.Int64N(limit)
	}
	if n == 0 || len(shape) == 0 {
		return g.let(g.constant(s, []size{fixed(n)}, entries).then(shape, "reshape(%s)", join(shape, ", ")))
	}
	return g.constant(s, shape, entries)
}

func (g *generator) constant(s ir.Scalar, shape []size, entries []int64) tensor {
	var nest func(shape []size, entries []int64) string
	nest = func(shape []size, entries []int64) string {
		if len(shape) == 1 {
			return "[" + join(entries, ", ") + "]"
		}
		var rows []string
		for row := range slices.Chunk(entries, int(count(shape[1:]))) {
			rows = append(rows, nest(shape[1:], row))
		}
		return "[" + join(rows, ", ") + "]"
	}
	t := tensor{text: g.fresh("c"), typ: s.Type()}
	for _, axis := range shape {
		t.shape = append(t.shape, fixed(axis.n))
	}
	g.head = append(g.head, fmt.Sprintf("const %s = %v%s", t.text, s, nest(shape, entries)))
	return t
}

// other returns a second tensor with x's scalar type and the given shape, to stand beside x.
func (g *generator) other(x tensor, shape []size) tensor {
	s := x.typ.Scalar
	if g.Bits && s != ir.Opaque && g.oneIn(5) {
		if positions, ok := g.arange(s, shape); ok {
			return positions
		}
	}
	switch n := count(shape); {
	case slices.Equal(shape, x.shape) && !g.oneIn(3):
		return choose(g, g.flip, g.roll)(x)
	case s == ir.Opaque:
		return g.input(x.typ, shape, g.data)
	case g.oneIn(4):
		return tensor{fmt.Sprintf("full(%v[%s], %s)", s, join(shape, ", "), g.literal(s)), s.Type(), shape}
	case len(shape) > 0 && 0 < n && n < 12 && s != ir.Bool && !s.IsNarrow() && g.oneIn(3):
		entries := make([]int64, n)
		for i := range entries {
			entries[i] = g.Int64N(100)
		}
		return g.constant(s, shape, entries)
	}
	return g.input(g.stored(s), shape, g.data)
}
