package gguf

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// A valueType is the type of a value of metadata, by its number in files.
type valueType uint32

const (
	uint8Type valueType = iota
	int8Type
	uint16Type
	int16Type
	uint32Type
	int32Type
	float32Type
	boolType
	stringType
	arrayType
	uint64Type
	int64Type
	float64Type
)

// widths gives the bytes of each type that has a fixed number.
var widths = map[valueType]int{
	uint8Type: 1, int8Type: 1, uint16Type: 2, int16Type: 2, uint32Type: 4, int32Type: 4,
	uint64Type: 8, int64Type: 8, float32Type: 4, float64Type: 8, boolType: 1,
}

const (
	maxValues  = 1 << 23 // in all the metadata, counting each element of an array
	maxNesting = 8
	// maxItem bounds a string in an array, which JSON may make six times as long.
	maxItem = 1 << 20
)

var (
	errTooManyValues = fmt.Errorf("the metadata is over the limit of %d values", maxValues)
	errItemTooLong   = fmt.Errorf("a string in an array of metadata is over the limit of %d bytes", maxItem)
	errTooNested     = fmt.Errorf("arrays of metadata are nested over the limit of %d deep", maxNesting)
)

// A field is one key of metadata.
type field struct {
	key     string
	kind    valueType
	text    string // a string as it is, and any other value as JSON
	encoded []byte // the value as the file has it
}

func (d *decoder) field() field {
	f := field{key: d.string()}
	f.kind = valueType(d.uint32())
	start := d.offset
	if f.kind == stringType {
		f.text = strings.ToValidUTF8(d.string(), "\uFFFD")
	} else {
		f.text = string(d.appendValue(nil, f.kind, 0))
	}
	f.encoded = slices.Clone(d.data[start:d.offset])
	return f
}

// appendValue reads a value, and appends it to text as JSON.
func (d *decoder) appendValue(text []byte, kind valueType, depth int) []byte {
	switch kind {
	case stringType:
		return d.appendItem(text)
	case arrayType:
		return d.appendArray(text, depth)
	}
	width, known := widths[kind]
	if !known {
		d.fail(fmt.Errorf("the type %d of a value of metadata is unknown", kind))
	}
	bits := d.unsigned(width)
	switch kind {
	case boolType:
		return strconv.AppendBool(text, bits != 0)
	case float32Type:
		return strconv.AppendFloat(text, float64(math.Float32frombits(uint32(bits))), 'g', -1, 32)
	case float64Type:
		return strconv.AppendFloat(text, math.Float64frombits(bits), 'g', -1, 64)
	case int8Type, int16Type, int32Type, int64Type:
		unused := 64 - 8*width
		return strconv.AppendInt(text, int64(bits<<unused)>>unused, 10)
	}
	return strconv.AppendUint(text, bits, 10)
}

func (d *decoder) appendItem(text []byte) []byte {
	length := d.uint64()
	if length > maxItem {
		d.fail(errItemTooLong)
	}
	before := len(text)
	text, _ = jsontext.AppendQuote(text, d.take(length)) // it replaces what is not UTF-8
	d.quoted += len(text) - before
	if d.quoted > maxHeader {
		d.fail(errHeaderTooLong)
	}
	return text
}

func (d *decoder) appendArray(text []byte, depth int) []byte {
	kind := valueType(d.uint32())
	count := d.uint64()
	switch {
	case count > d.left():
		d.fail(errTruncated)
	case count > uint64(maxValues-d.values):
		d.fail(errTooManyValues)
	case depth == maxNesting:
		d.fail(errTooNested)
	}
	d.values += int(count)
	text = append(text, '[')
	for n := uint64(0); n < count && d.err == nil; n++ {
		if n > 0 {
			text = append(text, ',')
		}
		text = d.appendValue(text, kind, depth+1)
	}
	return append(text, ']')
}

// newField takes text that is a small whole number for one, and any other for a string.
func newField(key, text string) field {
	f, err := field{key: key, kind: uint32Type}.edited(text)
	if err != nil {
		f = field{key: key, kind: stringType, text: text, encoded: appendString(nil, text)}
	}
	return f
}

// edited returns the field with another value of the same type.
func (f field) edited(text string) (field, error) {
	width := widths[f.kind]
	var bits uint64
	var err error
	switch f.kind {
	case stringType:
		return field{f.key, f.kind, text, appendString(nil, text)}, nil
	case uint8Type, uint16Type, uint32Type, uint64Type:
		bits, err = strconv.ParseUint(text, 10, 8*width)
	case int8Type, int16Type, int32Type, int64Type:
		var number int64
		number, err = strconv.ParseInt(text, 10, 8*width)
		bits = uint64(number)
	case float32Type, float64Type:
		var number float64
		number, err = strconv.ParseFloat(text, 8*width)
		bits = math.Float64bits(number)
		if f.kind == float32Type {
			bits = uint64(math.Float32bits(float32(number)))
		}
	default:
		err = errors.ErrUnsupported
	}
	if err != nil {
		return f, fmt.Errorf("the metadata %.200q has a type that cannot be set to %.200q", f.key, text)
	}
	return field{f.key, f.kind, text, binary.LittleEndian.AppendUint64(nil, bits)[:width]}, nil
}

func appendString(data []byte, text string) []byte {
	return append(binary.LittleEndian.AppendUint64(data, uint64(len(text))), text...)
}
