package zarr

import (
	"encoding/binary"
	"encoding/json"
	"maps"
	"math"
	"strings"

	"github.com/tlc/tlc/ir"
	"github.com/tlc/tlc/tensor"
)

// xarray takes the fill value of a version 2 array for its missing value, and masks the elements
// that equal it. In version 3 the fill value means nothing to it, and this attribute has that role.
const missingAttribute = "_FillValue"

// otherMissingAttribute holds a number, or a list of them, that xarray masks too.
const otherMissingAttribute = "missing_value"

// Converted returns m for another version and element type, with the same meaning to xarray, which
// is taken to be the reader of an array whose axes have names.
func (m *Metadata) Converted(version int, t tensor.Type) *Metadata {
	c := *m
	c.Version = version
	c.Type = t
	c.Fill = convertElement(m.Fill, m.Type, t)
	c.Compression = m.Compression.For(t)
	if version != m.Version {
		c.Compression.chain = c.Compression.chain.Portable(t.Size)
	}
	if version == 2 {
		c.Shards = nil
	}
	if values, _ := m.otherMissing(t); values != nil && t.Scalar != m.Type.Scalar {
		c.Attributes = maps.Clone(m.Attributes)
		c.Attributes[otherMissingAttribute] = values
	}
	if m.Dimensions == nil || version == m.Version && t == m.Type {
		return &c
	}

	missing := convertElement(m.missing(), m.Type, t)
	kept := c.Attributes
	c.Attributes = object{}
	maps.Copy(c.Attributes, kept)
	delete(c.Attributes, missingAttribute)
	if version == 2 {
		c.Fill = missing
	} else if missing != nil && t.Scalar != ir.Opaque {
		c.Attributes[missingAttribute] = encode(encodeMissing(missing, t))
	}
	return &c
}

// otherMissing returns that attribute as a cast to a type leaves it, or nil if there is none. It
// fails if the type has no such value.
func (m *Metadata) otherMissing(t tensor.Type) (values json.RawMessage, ok bool) {
	values = m.Attributes[otherMissingAttribute]
	if isNull(values) {
		return nil, true
	}
	var items []json.RawMessage
	isList := json.Unmarshal(values, &items) == nil
	if !isList {
		items = []json.RawMessage{values}
	}
	for k, item := range items {
		element, err := decodeElement(item, m.Type)
		if err != nil || element == nil { // it masks nothing as it is
			continue
		}
		element = convertElement(element, m.Type, t)
		if element == nil {
			return nil, false
		}
		// A word such as "NaN" has to stay the bare one that it was.
		if number := encode(encodeElement(element, t, 2)); number[0] != '"' {
			items[k] = number
		}
	}
	if isList {
		return encode(items), true
	}
	return items[0], true
}

// LosesMissing reports whether a cast to a type turns the elements that xarray masks into data.
func (m *Metadata) LosesMissing(t tensor.Type) bool {
	_, kept := m.otherMissing(t)
	missing := m.missing()
	return !kept || m.Dimensions != nil && missing != nil && convertElement(missing, m.Type, t) == nil
}

// missing returns the element that xarray masks, or nil.
func (m *Metadata) missing() []byte {
	if m.Version == 2 && m.Fill != nil {
		return m.Fill
	}
	// xarray writes each float as a float64 in base64, and other writers as they would a fill value.
	value := m.Attributes[missingAttribute]
	var floats [][]byte
	if m.Type.Scalar.Part().Kind() == ir.KindFloat {
		_ = json.Unmarshal([]byte("["+strings.Trim(string(value), "[]")+"]"), &floats)
	}
	var words []int64
	for _, bits := range floats {
		if len(bits) == 8 {
			words = append(words, ir.FloatBits(m.Type.Scalar.Part(), math.Float64frombits(binary.LittleEndian.Uint64(bits))))
		}
	}
	if len(words) > 0 && len(words)*wordBytes(m.Type) == m.Type.Size {
		return join(m.Type, words...)
	}
	element, _ := decodeElement(value, m.Type) // one of another type masks nothing
	return element
}

func encodeMissing(element []byte, t tensor.Type) any {
	part := t.Scalar.Part()
	if part.Kind() != ir.KindFloat {
		return encodeElement(element, t, 3)
	}
	var floats [][]byte
	for _, word := range split(t, element) {
		floats = append(floats, binary.LittleEndian.AppendUint64(nil, math.Float64bits(ir.FloatValue(part, word))))
	}
	if t.Scalar.IsComplex() {
		return floats
	}
	return floats[0]
}

// Interpreted reports whether xarray gives the stored values a meaning that computing with them
// would spoil: by a scale, an offset, or a missing value other than NaN.
func (m *Metadata) Interpreted() bool {
	if m.Attributes["scale_factor"] != nil || m.Attributes["add_offset"] != nil || m.Attributes[otherMissingAttribute] != nil {
		return true
	}
	missing := m.missing()
	return m.Dimensions != nil && missing != nil && encodeElement(missing, m.Type, 2) != "NaN"
}
