package zarr

import (
	"bytes"
	"encoding/json"

	"github.com/tlc/tlc/internal/files/tensorio/pyjson"
)

// stored returns a document as it is written: indented, and with NaN and Infinity as Python has them.
func stored(text []byte) []byte {
	var indented bytes.Buffer
	if json.Indent(&indented, text, "", "  ") == nil {
		text = append(indented.Bytes(), '\n')
	}
	return pyjson.Loose(text)
}

// An object is a JSON object whose values are kept as they were written.
type object = map[string]json.RawMessage

// encode returns the JSON of a value that is made of plain data and valid JSON.
func encode(value any) json.RawMessage {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		panic(err)
	}
	return bytes.TrimSpace(text.Bytes())
}

// isNull reports whether a field is null or absent.
func isNull(value json.RawMessage) bool { return len(value) == 0 || string(value) == "null" }
