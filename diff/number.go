package diff

import (
	"encoding/binary"
	"math"
	"slices"
	"strconv"
	"sync"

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

// fitsFloat64 reports whether every value of a scalar is a float64.
func fitsFloat64(s ir.Scalar) bool {
	return s == ir.F64 || s != ir.Opaque && s.Bits() <= 32
}

// appendValues reads elements of a scalar that fitsFloat64.
func appendValues(values []float64, s ir.Scalar, elements []byte) []float64 {
	switch {
	case s.Size() == 1:
		table := valueTables[s]()
		for _, bits := range elements {
			values = append(values, table[bits])
		}
	case s.Size() == 2:
		table := valueTables[s]()
		for k := 0; k < len(elements); k += 2 {
			values = append(values, table[binary.LittleEndian.Uint16(elements[k:])])
		}
	case s == ir.F32:
		for k := 0; k < len(elements); k += 4 {
			values = append(values, float64(math.Float32frombits(binary.LittleEndian.Uint32(elements[k:]))))
		}
	default:
		for element := range slices.Chunk(elements, s.Size()) {
			values = append(values, real(numberOf(s, element)))
		}
	}
	return values
}

// valueTables lists the values of each scalar of one or two bytes, when they are first needed.
var valueTables = func() (tables [ir.ScalarCount]func() []float64) {
	for _, s := range ir.Scalars() {
		tables[s] = sync.OnceValue(func() []float64 { return everyValue(s) })
	}
	return tables
}()

func everyValue(s ir.Scalar) []float64 {
	values := make([]float64, 1<<(8*s.Size()))
	for bits := range values {
		element := binary.LittleEndian.AppendUint16(nil, uint16(bits))
		values[bits] = real(numberOf(s, element[:s.Size()]))
	}
	return values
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
