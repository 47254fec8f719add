package ir

import "slices"

// A Scalar is an element type that the language can name.
type Scalar uint8

// The scalars. Opaque stands for every type that can be moved but not computed with.
const (
	Opaque Scalar = iota
	Bool
	I8
	I16
	I32
	I64
	U8
	U16
	U32
	U64
	F16
	BF16
	F32
	F64
	C64
	C128
)

var (
	scalarNames = [...]string{"opaque", "bool", "i8", "i16", "i32", "i64", "u8", "u16", "u32", "u64", "f16", "bf16", "f32", "f64", "c64", "c128"}
	scalarSizes = [...]int{0, 1, 1, 2, 4, 8, 1, 2, 4, 8, 2, 2, 4, 8, 8, 16}
)

// ScalarNamed returns the scalar that a program spells name.
func ScalarNamed(name string) (Scalar, bool) {
	i := slices.Index(scalarNames[:], name)
	return Scalar(max(i, 0)), i > 0
}

func (s Scalar) String() string { return scalarNames[s] }

// Size returns the width in bytes, or 0 for Opaque.
func (s Scalar) Size() int { return scalarSizes[s] }

// IsInteger reports whether s is a signed or unsigned integer. Bool is neither.
func (s Scalar) IsInteger() bool { return I8 <= s && s <= U64 }

// IsSigned reports whether s is a signed integer.
func (s Scalar) IsSigned() bool { return I8 <= s && s <= I64 }

// IsFloat reports whether s is a real floating-point type.
func (s Scalar) IsFloat() bool { return F16 <= s && s <= F64 }

// IsComplex reports whether s is a pair of floats.
func (s Scalar) IsComplex() bool { return s == C64 || s == C128 }

// Type returns the little-endian type of s.
func (s Scalar) Type() Type { return Type{Scalar: s, Size: s.Size()} }

// A Type says how elements are stored. Types compare with ==. The zero Type is not yet known.
type Type struct {
	Scalar    Scalar
	Size      int    // in bytes
	BigEndian bool   // set only for scalars wider than a byte
	Label     string // what a file calls an opaque type; never empty for one
}

// Known reports whether t is a type, rather than the lack of one.
func (t Type) Known() bool { return t != Type{} }

func (t Type) String() string {
	switch {
	case t.Scalar == Opaque:
		return t.Label
	case t.BigEndian:
		return "big-endian " + t.Scalar.String()
	}
	return t.Scalar.String()
}
