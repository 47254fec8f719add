package shards

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/tlc/tlc/internal/files/sniff"
	"github.com/tlc/tlc/internal/files/tensorio/jsonwalk"
	"github.com/tlc/tlc/internal/files/tensorio/pyjson"
	"github.com/tlc/tlc/tensor/format"
)

// maxJSON bounds an index, and a model's config. It is safetensors' limit on a header.
const maxJSON = 100_000_000

// readIndex returns the name of each tensor's shard, and the text in the index's metadata.
func readIndex(ctx context.Context, storage format.Storage, path string) (homes, metadata map[string]string, err error) {
	var index struct {
		WeightMap object[string]         `json:"weight_map"`
		Metadata  object[jsontext.Value] `json:"metadata"`
	}
	if err := readJSON(ctx, storage, path, "an index of shards", &index); err != nil {
		return nil, nil, err
	}
	if index.WeightMap == nil {
		return nil, nil, errors.New("not an index of shards: it has no weight_map")
	}
	for name, shard := range index.WeightMap {
		if !filepath.IsLocal(shard) {
			return nil, nil, fmt.Errorf("the shard %.200q is outside the index's folder", shard)
		}
		index.WeightMap[name] = filepath.ToSlash(filepath.Clean(shard))
	}

	// Numbers, and total_size however it is written, describe these shards and no others.
	delete(index.Metadata, "total_size")
	for key, value := range index.Metadata {
		var text string
		if value.Kind() == '"' && json.Unmarshal(value, &text) == nil {
			if metadata == nil {
				metadata = map[string]string{}
			}
			metadata[key] = text
		}
	}
	return index.WeightMap, metadata, nil
}

// readJSON decodes a file that Python has written, and that someone may have edited.
func readJSON(ctx context.Context, storage format.Storage, path, wanted string, into any, options ...json.Options) error {
	file, err := format.Open(ctx, storage, path)
	if err != nil {
		return err
	}
	defer file.Close()
	if file.Size() > maxJSON {
		return fmt.Errorf("it is over the limit of %d bytes for %s", maxJSON, wanted)
	}
	text, err := io.ReadAll(file)
	if err == nil {
		text, err = pyjson.Strict(text)
	}
	if err != nil {
		return err
	}
	err = json.Unmarshal(text, into, options...)
	switch {
	case errors.Is(err, format.ErrTooMany):
		return format.ErrTooMany
	case err != nil:
		return sniff.Mismatch(text[:min(len(text), sniff.Length)], wanted, symptom(text, err))
	}
	return nil
}

// symptom words an error of the decoder for someone who will open the file in an editor.
func symptom(text []byte, err error) string {
	lineOf := func(offset int64) int { return 1 + bytes.Count(text[:min(offset, int64(len(text)))], []byte("\n")) }
	if fault, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		return fmt.Sprintf("line %d is not valid JSON: %v", lineOf(fault.ByteOffset), fault.Err)
	}
	if fault, ok := errors.AsType[*json.SemanticError](err); ok {
		return fmt.Sprintf("line %d has a value of the wrong kind, at %.200q", lineOf(fault.ByteOffset), fault.JSONPointer)
	}
	return err.Error()
}

// An object is a JSON object, or null, whose members are counted as they are read.
type object[V any] map[string]V

// UnmarshalJSONFrom implements json.UnmarshalerFrom.
func (o *object[V]) UnmarshalJSONFrom(decoder *jsontext.Decoder) error {
	if decoder.PeekKind() != '{' {
		return json.UnmarshalDecode(decoder, (*map[string]V)(o))
	}
	*o = object[V]{}
	return jsonwalk.Members(decoder, func(name string) error {
		var value V
		err := json.UnmarshalDecode(decoder, &value)
		(*o)[name] = value
		return err
	})
}
