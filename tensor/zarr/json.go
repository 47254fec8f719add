package zarr

import (
	"bytes"
	"encoding/json"
	"regexp"
)

// Python writes NaN and Infinity into JSON as bare words, which no strict parser takes. In memory
// they are numbers that nobody would write, so that they pass through json.RawMessage.
const (
	nanNumber      = "0e99999"
	infinityNumber = "1e99999"
)

var (
	bareWords   = regexp.MustCompile(`"(?:[^"\\]|\\.)*"|NaN|Infinity`)
	bareNumbers = regexp.MustCompile(`"(?:[^"\\]|\\.)*"|[0-9.]+e99999\b`)
	counterpart = map[string]string{"NaN": nanNumber, "Infinity": infinityNumber, nanNumber: "NaN", infinityNumber: "Infinity"}
)

func exchange(text []byte, tokens *regexp.Regexp) []byte {
	return tokens.ReplaceAllFunc(text, func(token []byte) []byte {
		if other, ok := counterpart[string(token)]; ok {
			return []byte(other)
		}
		return token
	})
}

// strict returns a stored document as valid JSON, without the byte-order mark that an editor may add.
func strict(text []byte) []byte {
	text = bytes.TrimPrefix(text, []byte("\uFEFF"))
	if json.Valid(text) {
		return text
	}
	return exchange(text, bareWords)
}

// stored undoes strict, and indents the document.
func stored(text []byte) []byte {
	var indented bytes.Buffer
	if json.Indent(&indented, text, "", "  ") == nil {
		text = append(indented.Bytes(), '\n')
	}
	return withBareWords(text)
}

func withBareWords(text []byte) []byte {
	if bytes.Contains(text, []byte("e99999")) {
		return exchange(text, bareNumbers)
	}
	return text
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
