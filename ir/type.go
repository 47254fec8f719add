package ir

// A Type says how elements are stored. Types compare with ==. The zero Type is not yet known.
type Type struct {
	Scalar    Scalar
	Size      int    // in bytes
	BigEndian bool   // set only for scalars wider than a byte
	Label     string // what a file calls an opaque type; never empty for one
}

// Known reports whether t is a type, rather than the lack of one.
func (t Type) Known() bool { return t != Type{} }

// Bits returns the width of an element, which for some narrow types is less than its byte.
func (t Type) Bits() int {
	if t.Scalar == Opaque {
		return 8 * t.Size
	}
	return t.Scalar.Bits()
}

// StandsFor reports whether t is how NumPy saves s, which it has no name for: as bytes of that size.
// ml_dtypes marks some 8-bit floats as "f1" instead.
func (t Type) StandsFor(s Scalar) bool {
	if t.Scalar != Opaque {
		return false
	}
	switch t.Label {
	case "|V2":
		return s == BF16
	case "|V1":
		return s.IsNarrow()
	case "|f1", "<f1":
		return s.IsNarrow() && s.Kind() == KindFloat
	}
	return false
}

func (t Type) String() string {
	switch {
	case t.Scalar == Opaque:
		return t.Label
	case t.BigEndian:
		return "big-endian " + t.Scalar.String()
	}
	return t.Scalar.String()
}
