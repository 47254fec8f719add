package diff

import (
	"encoding/binary"
	"math"
	"strconv"

	"github.com/tlc/tlc/ir"
)

// bitsOf reads a little-endian element of at most 8 bytes.
func bitsOf(element []byte) uint64 {
	switch len(element) {
	case 1:
		return uint64(element[0])
	case 2:
		return uint64(binary.LittleEndian.Uint16(element))
	case 4:
		return uint64(binary.LittleEndian.Uint32(element))
	}
	return binary.LittleEndian.Uint64(element)
}

// A whole is any i64 or u64, of which a float64 would lose the low bits.
type whole struct {
	negative  bool
	magnitude uint64
}

func isWhole(s ir.Scalar) bool { return s.Kind() != ir.KindFloat && s.Kind() != ir.KindComplex }

func wholeOf(s ir.Scalar, element []byte) whole {
	unused := 64 - s.Bits()
	high := bitsOf(element) << unused
	if s.Kind() == ir.KindSigned && int64(high) < 0 {
		return whole{negative: true, magnitude: -uint64(int64(high) >> unused)}
	}
	return whole{magnitude: high >> unused}
}

func (w whole) distance(other whole) float64 {
	if w.negative != other.negative {
		return float64(w.magnitude) + float64(other.magnitude)
	}
	return float64(max(w.magnitude, other.magnitude) - min(w.magnitude, other.magnitude))
}

// numberOf reads an element of any scalar.
func numberOf(s ir.Scalar, element []byte) complex128 {
	switch s.Kind() {
	case ir.KindFloat:
		return complex(floatOf(s, element), 0)
	case ir.KindComplex:
		half := len(element) / 2
		return complex(floatOf(s.Part(), element[:half]), floatOf(s.Part(), element[half:]))
	}
	w := wholeOf(s, element)
	if w.negative {
		return complex(-float64(w.magnitude), 0)
	}
	return complex(float64(w.magnitude), 0)
}

func floatOf(s ir.Scalar, element []byte) float64 {
	return ir.FloatValue(s, int64(bitsOf(element)&(math.MaxUint64>>(64-s.Bits()))))
}

// textOf prints an element with enough digits to tell it from any other of its type.
func textOf(s ir.Scalar, element []byte) string {
	switch s.Kind() {
	case ir.KindFloat:
		return strconv.FormatFloat(floatOf(s, element), 'g', -1, max(s.Bits(), 32))
	case ir.KindComplex:
		return strconv.FormatComplex(numberOf(s, element), 'g', -1, s.Bits())
	}
	w := wholeOf(s, element)
	if w.negative {
		return "-" + strconv.FormatUint(w.magnitude, 10)
	}
	return strconv.FormatUint(w.magnitude, 10)
}
