package zarr

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"

	"github.com/tlc/tlc/tensor/zarr/internal/codec"
)

// dimensionsAttribute is where xarray keeps the names of the axes in version 2.
const dimensionsAttribute = "_ARRAY_DIMENSIONS"

// decode2 fills a from the documents of version 2.
func (a *Array) decode2(documents object) error {
	var fields struct {
		Shape      []int64         `json:"shape"`
		Chunks     []int64         `json:"chunks"`
		Type       json.RawMessage `json:"dtype"`
		Fill       json.RawMessage `json:"fill_value"`
		Order      string          `json:"order"`
		Filters    []codec.Spec    `json:"filters"`
		Compressor *codec.Spec     `json:"compressor"`
		Separator  string          `json:"dimension_separator"`
	}
	err := json.Unmarshal(documents[arrayFile], &fields)
	if err != nil {
		return fmt.Errorf("%s: %w", arrayFile, err)
	}
	if fields.Shape == nil {
		return fmt.Errorf("%s has no shape", arrayFile)
	}
	a.Shape = fields.Shape
	a.Chunks = fields.Chunks
	a.Type, err = decodeType2(fields.Type)
	if err != nil {
		return err
	}
	a.Fill, err = decodeElement(fields.Fill, a.Type)
	if err != nil {
		return err
	}
	a.keys, err = newKeyEncoding(false, cmp.Or(fields.Separator, "."))
	if err != nil {
		return err
	}
	var names []string
	if json.Unmarshal(a.Attributes[dimensionsAttribute], &names) == nil && names != nil && len(names) == len(a.Shape) {
		a.Dimensions = names
		delete(a.Attributes, dimensionsAttribute)
	}

	a.chunk = &codec.Pipeline{Shape: a.Chunks, Width: int64(a.Type.Size)}
	switch fields.Order {
	case "C":
	case "F":
		a.chunk.ColumnMajor()
	default:
		return fmt.Errorf("the order %q is neither C nor F", fields.Order)
	}
	if fields.Compressor != nil {
		fields.Filters = append(fields.Filters, *fields.Compressor)
	}
	for _, spec := range fields.Filters {
		if err := a.chunk.Append(spec); err != nil {
			return err
		}
	}
	return nil
}

// encode2 returns the documents of version 2.
func (m *Metadata) encode2() (object, error) {
	if m.Shards != nil {
		return nil, errors.New("version 2 of Zarr has no shards")
	}
	dtype, err := encodeType2(m.Type)
	if err != nil {
		return nil, err
	}
	fields := map[string]any{
		"zarr_format": 2, "shape": list(m.Shape), "chunks": list(m.Chunks), "dtype": dtype, "order": "C",
		"fill_value": encodeElement(m.Fill, m.Type, 2), "dimension_separator": ".", "compressor": nil,
	}
	// The last codec is the compressor, and any others are filters.
	var filters []map[string]any
	for k, c := range m.Compression.chain {
		if k == len(m.Compression.chain)-1 {
			fields["compressor"] = c.Spec(2).Flat()
		} else {
			filters = append(filters, c.Spec(2).Flat())
		}
	}
	fields["filters"] = filters

	attributes := object{}
	maps.Copy(attributes, m.Attributes)
	if m.Dimensions != nil {
		names := make([]string, len(m.Dimensions))
		for k, name := range m.Dimensions {
			names[k] = cmp.Or(name, fmt.Sprint("dim_", k)) // xarray needs a name for every axis
		}
		attributes[dimensionsAttribute] = encode(names)
	}
	return object{arrayFile: encode(fields), attributesFile: encode(attributes)}, nil
}
