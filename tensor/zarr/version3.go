package zarr

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"github.com/tlc/tlc/tensor/zarr/internal/codec"
)

// arrayFields are the fields of an array that version 3 defines.
var arrayFields = []string{
	"zarr_format", "node_type", "shape", "data_type", "chunk_grid", "chunk_key_encoding", "fill_value",
	"codecs", "attributes", "dimension_names", "storage_transformers",
}

// checkExtensions fails for a field that changes what the array means in some unknown way.
func checkExtensions(document json.RawMessage) error {
	var fields object
	if err := json.Unmarshal(document, &fields); err != nil {
		return err
	}
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		extension := struct {
			MustUnderstand bool `json:"must_understand"`
		}{true}
		_ = json.Unmarshal(fields[name], &extension) // only an object can say that it may be ignored
		if extension.MustUnderstand && !slices.Contains(arrayFields, name) {
			return fmt.Errorf("the field %q is not supported", name)
		}
	}
	return nil
}

// decode3 fills a from the document of version 3.
func (a *Array) decode3(document json.RawMessage) error {
	var fields struct {
		Shape        []int64         `json:"shape"`
		Type         codec.Spec      `json:"data_type"`
		Grid         codec.Spec      `json:"chunk_grid"`
		Keys         codec.Spec      `json:"chunk_key_encoding"`
		Fill         json.RawMessage `json:"fill_value"`
		Codecs       []codec.Spec    `json:"codecs"`
		Dimensions   []string        `json:"dimension_names"`
		Transformers []codec.Spec    `json:"storage_transformers"`
	}
	err := json.Unmarshal(document, &fields)
	if err == nil {
		err = checkExtensions(document)
	}
	switch {
	case err != nil:
		return fmt.Errorf("%s: %w", nodeFile, err)
	case fields.Shape == nil:
		return fmt.Errorf("%s has no shape", nodeFile)
	case len(fields.Transformers) > 0:
		return fmt.Errorf("the storage transformer %q is not supported", fields.Transformers[0].Name)
	}
	a.Shape = fields.Shape
	a.Dimensions = fields.Dimensions
	a.Type, err = decodeType3(fields.Type)
	if err != nil {
		return err
	}
	a.keys, err = decodeKeys(fields.Keys)
	if err != nil {
		return err
	}
	if err := a.decodeLayout(fields.Grid, fields.Codecs); err != nil {
		return err
	}
	a.Type = inByteOrder(a.Type, a.chunk.Innermost().BigEndian)
	a.Fill, err = decodeElement(fields.Fill, a.Type)
	return err
}

func decodeKeys(spec codec.Spec) (keyEncoding, error) {
	defaults := map[string]string{"default": "/", "v2": "."}
	settings := struct{ Separator string }{defaults[spec.Name]}
	if settings.Separator == "" {
		return keyEncoding{}, fmt.Errorf("the chunk key encoding %q is not supported", spec.Name)
	}
	if err := spec.Into(&settings); err != nil {
		return keyEncoding{}, err
	}
	return newKeyEncoding(spec.Name == "default", settings.Separator)
}

// decodeLayout sets the chunks, the shards and the codecs.
func (a *Array) decodeLayout(chunkGrid codec.Spec, codecs []codec.Spec) error {
	var settings struct {
		Shape []int64 `json:"chunk_shape"`
	}
	if chunkGrid.Name != "regular" {
		return fmt.Errorf("the chunk grid %q is not supported", chunkGrid.Name)
	}
	err := chunkGrid.Into(&settings)
	if err == nil {
		err = a.checkShapes(settings.Shape)
	}
	if err == nil {
		a.chunk, err = codec.NewPipeline(codecs, settings.Shape, int64(a.Type.Size))
	}
	if err != nil {
		return err
	}
	// The chunks of a shard can be read one by one, unless the shard as a whole is transposed or compressed.
	if file := a.chunk; file.Sharding != nil && file.Order == nil && len(file.Chain) == 0 {
		a.Shards = list(file.Shape)
		a.sharding = file.Sharding
		a.chunk = file.Sharding.Inner
	}
	a.Chunks = a.chunk.Shape
	return nil
}

// encode3 returns the document of version 3.
func (m *Metadata) encode3() (object, error) {
	dataType, err := encodeType3(m.Type)
	if err != nil {
		return nil, err
	}
	width := int64(m.Type.Size)
	file := &codec.Pipeline{Shape: m.Chunks, Width: width, BigEndian: isBigEndian(m.Type), Chain: m.Compression.chain}
	if m.Shards != nil {
		if err := m.checkShapes(m.Shards); err != nil {
			return nil, err
		}
		sharding, err := codec.NewSharding(m.Shards, file)
		if err != nil {
			return nil, err
		}
		file = &codec.Pipeline{Shape: m.Shards, Width: width, Sharding: sharding}
	}
	fill := m.Fill
	if fill == nil {
		fill = make([]byte, width)
	}

	attributes := object{}
	maps.Copy(attributes, m.Attributes)
	fields := map[string]any{
		"zarr_format": 3, "node_type": "array", "shape": list(m.Shape), "data_type": dataType,
		"chunk_grid":         codec.Spec{Name: "regular", Configuration: map[string]any{"chunk_shape": list(file.Shape)}},
		"chunk_key_encoding": codec.Spec{Name: "default", Configuration: map[string]any{"separator": "/"}},
		"fill_value":         encodeElement(fill, m.Type, 3), "codecs": file.Specs(), "attributes": attributes,
	}
	if m.Dimensions != nil {
		names := make([]any, len(m.Dimensions))
		for k, name := range m.Dimensions {
			if name != "" {
				names[k] = name
			}
		}
		fields["dimension_names"] = names
	}
	return object{nodeFile: encode(fields)}, nil
}
