package ir

import "slices"

// A Scalar is an element type that the language can name.
type Scalar uint8

// The scalars. Each has one row in the table below.
const (
	Opaque Scalar = iota // every type that can be moved, but not computed with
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

	// The narrow types are moved, padded, cast and bitcast, and have no arithmetic.
	F8E4M3FN
	F8E5M2
	F8E4M3FNUZ
	F8E5M2FNUZ
	F8E8M0FNU
	F4E2M1FN
	Int4
	Uint4
	Int2
	Uint2

	// ScalarCount is the length of an array that a Scalar indexes.
	ScalarCount = iota
)

// A Kind says how a scalar's bits are read.
type Kind uint8

// The kinds of scalar.
const (
	KindOpaque Kind = iota
	KindBool
	KindSigned // two's complement
	KindUnsigned
	KindFloat
	KindComplex // two floats, the real part first
)

// FormatNames says what others call a scalar. A name is empty where the format lacks the type.
type FormatNames struct {
	NumPy       string // also the name in ml_dtypes, PyTorch and Zarr 3; a program may use it
	Npy         string // in a .npy header and in Zarr 2, without the byte order
	Safetensors string
	Storage     string // the class of a PyTorch storage
	GGUF        string
}

type scalarRow struct {
	name  string
	kind  Kind
	bits  int
	names FormatNames
	float FloatLayout // of a KindFloat
	part  Scalar      // of a KindComplex
}

var scalars = [ScalarCount]scalarRow{
	Opaque: {name: "opaque"},
	Bool:   {name: "bool", kind: KindBool, bits: 8, names: FormatNames{"bool", "b1", "BOOL", "BoolStorage", ""}},

	I8:  {name: "i8", kind: KindSigned, bits: 8, names: FormatNames{"int8", "i1", "I8", "CharStorage", "I8"}},
	I16: {name: "i16", kind: KindSigned, bits: 16, names: FormatNames{"int16", "i2", "I16", "ShortStorage", "I16"}},
	I32: {name: "i32", kind: KindSigned, bits: 32, names: FormatNames{"int32", "i4", "I32", "IntStorage", "I32"}},
	I64: {name: "i64", kind: KindSigned, bits: 64, names: FormatNames{"int64", "i8", "I64", "LongStorage", "I64"}},
	U8:  {name: "u8", kind: KindUnsigned, bits: 8, names: FormatNames{"uint8", "u1", "U8", "ByteStorage", ""}},
	U16: {name: "u16", kind: KindUnsigned, bits: 16, names: FormatNames{"uint16", "u2", "U16", "", ""}},
	U32: {name: "u32", kind: KindUnsigned, bits: 32, names: FormatNames{"uint32", "u4", "U32", "", ""}},
	U64: {name: "u64", kind: KindUnsigned, bits: 64, names: FormatNames{"uint64", "u8", "U64", "", ""}},

	F16:  {name: "f16", kind: KindFloat, bits: 16, names: FormatNames{"float16", "f2", "F16", "HalfStorage", "F16"}, float: FloatLayout{5, 10, 15, IEEE}},
	BF16: {name: "bf16", kind: KindFloat, bits: 16, names: FormatNames{"bfloat16", "", "BF16", "BFloat16Storage", "BF16"}, float: FloatLayout{8, 7, 127, IEEE}},
	F32:  {name: "f32", kind: KindFloat, bits: 32, names: FormatNames{"float32", "f4", "F32", "FloatStorage", "F32"}, float: FloatLayout{8, 23, 127, IEEE}},
	F64:  {name: "f64", kind: KindFloat, bits: 64, names: FormatNames{"float64", "f8", "F64", "DoubleStorage", "F64"}, float: FloatLayout{11, 52, 1023, IEEE}},
	C64:  {name: "c64", kind: KindComplex, bits: 64, names: FormatNames{"complex64", "c8", "C64", "ComplexFloatStorage", ""}, part: F32},
	C128: {name: "c128", kind: KindComplex, bits: 128, names: FormatNames{"complex128", "c16", "", "ComplexDoubleStorage", ""}, part: F64},

	F8E4M3FN:   narrowFloat("float8_e4m3fn", 8, "F8_E4M3", FloatLayout{4, 3, 7, NaNIsAllOnes}),
	F8E5M2:     narrowFloat("float8_e5m2", 8, "F8_E5M2", FloatLayout{5, 2, 15, IEEE}),
	F8E4M3FNUZ: narrowFloat("float8_e4m3fnuz", 8, "F8_E4M3FNUZ", FloatLayout{4, 3, 8, NaNIsMinusZero}),
	F8E5M2FNUZ: narrowFloat("float8_e5m2fnuz", 8, "F8_E5M2FNUZ", FloatLayout{5, 2, 16, NaNIsMinusZero}),
	F8E8M0FNU:  narrowFloat("float8_e8m0fnu", 8, "F8_E8M0", FloatLayout{8, 0, 127, PowersOfTwo}),
	F4E2M1FN:   narrowFloat("float4_e2m1fn", 4, "F4", FloatLayout{2, 1, 1, AllFinite}),

	Int4:  {name: "int4", kind: KindSigned, bits: 4, names: FormatNames{NumPy: "int4"}},
	Uint4: {name: "uint4", kind: KindUnsigned, bits: 4, names: FormatNames{NumPy: "uint4"}},
	Int2:  {name: "int2", kind: KindSigned, bits: 2, names: FormatNames{NumPy: "int2"}},
	Uint2: {name: "uint2", kind: KindUnsigned, bits: 2, names: FormatNames{NumPy: "uint2"}},
}

func narrowFloat(name string, bits int, safetensors string, layout FloatLayout) scalarRow {
	names := FormatNames{NumPy: name, Safetensors: safetensors}
	return scalarRow{name: name, kind: KindFloat, bits: bits, names: names, float: layout}
}

// Scalars returns every scalar but Opaque.
func Scalars() []Scalar {
	all := make([]Scalar, 0, ScalarCount)
	for s := Opaque + 1; s < ScalarCount; s++ {
		all = append(all, s)
	}
	return all
}

// FindScalar returns the first scalar that matches, or else Opaque.
func FindScalar(match func(Scalar) bool) (Scalar, bool) {
	all := Scalars()
	if k := slices.IndexFunc(all, match); k >= 0 {
		return all[k], true
	}
	return Opaque, false
}

// ScalarNamed returns the scalar that a program spells name, briefly or as NumPy does.
func ScalarNamed(name string) (Scalar, bool) {
	return FindScalar(func(s Scalar) bool { return s.String() == name || s.Names().NumPy == name })
}

// Unsigned returns the unsigned integer type of a width, or Opaque if there is none.
func Unsigned(bits int) Scalar {
	s, _ := FindScalar(func(s Scalar) bool { return s.Kind() == KindUnsigned && s.Bits() == bits })
	return s
}

func (s Scalar) String() string { return scalars[s].name }

// Names returns what file formats and libraries call s.
func (s Scalar) Names() FormatNames { return scalars[s].names }

// Kind returns how the bits of s are read.
func (s Scalar) Kind() Kind { return scalars[s].kind }

// Bits returns the width of a value, or 0 for Opaque.
func (s Scalar) Bits() int { return scalars[s].bits }

// Size returns the bytes that an element takes in memory, or 0 for Opaque. An element of under 8 bits
// has a byte to itself, and is its low bits.
func (s Scalar) Size() int { return (s.Bits() + 7) / 8 }

// Float returns the encoding of a scalar of KindFloat.
func (s Scalar) Float() FloatLayout { return scalars[s].float }

// Part returns the type of the real part of a complex scalar, and any other scalar itself.
func (s Scalar) Part() Scalar {
	if s.IsComplex() {
		return scalars[s].part
	}
	return s
}

// IsNarrow reports whether s is a float of at most 8 bits or an integer of fewer. Those have no
// arithmetic, so they count for none of IsInteger, IsSigned and IsFloat.
func (s Scalar) IsNarrow() bool {
	if s.Kind() == KindFloat {
		return s.Bits() <= 8
	}
	return s != Opaque && s.Bits() < 8
}

// IsInteger reports whether s has integer arithmetic.
func (s Scalar) IsInteger() bool {
	return (s.Kind() == KindSigned || s.Kind() == KindUnsigned) && s.Bits() >= 8
}

// IsSigned reports whether s has signed integer arithmetic.
func (s Scalar) IsSigned() bool { return s.Kind() == KindSigned && s.Bits() >= 8 }

// IsFloat reports whether s has floating-point arithmetic.
func (s Scalar) IsFloat() bool { return s.Kind() == KindFloat && s.Bits() > 8 }

// IsComplex reports whether s is a pair of floats.
func (s Scalar) IsComplex() bool { return s.Kind() == KindComplex }

// IntegerRange returns the least and the greatest value of a bool, or of an integer of any width.
func (s Scalar) IntegerRange() (least int64, most uint64) {
	switch s.Kind() {
	case KindSigned:
		return -1 << (s.Bits() - 1), 1<<(s.Bits()-1) - 1
	case KindUnsigned:
		return 0, 1<<s.Bits() - 1
	}
	return 0, 1
}

// Type returns the little-endian type of s.
func (s Scalar) Type() Type { return Type{Scalar: s, Size: s.Size()} }
