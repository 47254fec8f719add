package safetensors

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/tlc/tlc/internal/files/sniff"
	"github.com/tlc/tlc/internal/files/tensorio"
	"github.com/tlc/tlc/internal/files/tensorio/jsonwalk"
	"github.com/tlc/tlc/tensor"
)

const (
	lengthWidth     = 8
	maxHeaderLength = 100_000_000 // the format's own limit
	metadataKey     = "__metadata__"
	// maxDescription bounds the JSON of one tensor. The longest name fits even if all of it is escaped.
	maxDescription = 8 * maxName
	maxName        = 64 << 10
)

// A Header lists what a file holds.
type Header struct {
	Entries  []Entry // in the order of their data
	Metadata map[string]string
}

// A description is an Entry as JSON has it. The offsets count from the end of the header.
type description struct {
	DType   string  `json:"dtype"`
	Shape   []int   `json:"shape"`
	Offsets []int64 `json:"data_offsets"`
}

// ReadHeader reads the header of a file of fileSize bytes, and checks that the tensors cover the rest exactly.
func ReadHeader(r io.Reader, fileSize int64) (*Header, error) {
	if r == nil {
		return nil, tensorio.ErrNil
	}
	text, err := readText(r, fileSize)
	if err != nil {
		return nil, err
	}
	dataStart := int64(lengthWidth + len(text))
	header, err := parseHeader(text)
	if err != nil {
		return nil, err
	}
	if err := checkCoverage(header.Entries, fileSize-dataStart); err != nil {
		return nil, err
	}
	for i := range header.Entries {
		header.Entries[i].Offset += dataStart
	}
	return header, nil
}

func readText(r io.Reader, fileSize int64) ([]byte, error) {
	field, err := tensorio.ReadUpTo(r, lengthWidth)
	if err != nil {
		return nil, err
	}
	if len(field) < lengthWidth {
		return nil, sniff.Mismatch(field, "a .safetensors file", "it is truncated in the header's length")
	}
	length := binary.LittleEndian.Uint64(field)
	if length > maxHeaderLength {
		more, _ := tensorio.ReadUpTo(r, sniff.Length) // only to word the error
		if bytes.HasPrefix(more, []byte("{")) {
			return nil, headerTooLong(length)
		}
		return nil, sniff.Mismatch(append(field, more...), "a .safetensors file", headerTooLong(length).Error())
	}
	if have := fileSize - lengthWidth; int64(length) > have {
		return nil, fmt.Errorf("truncated header: %d of %d bytes", have, length)
	}
	text := make([]byte, length)
	if _, err := io.ReadFull(r, text); err != nil {
		return nil, fmt.Errorf("reading the header: %w", err)
	}
	return text, nil
}

func headerTooLong(length uint64) error {
	return fmt.Errorf("header length %d is over the limit of %d bytes", length, maxHeaderLength)
}

// parseHeader walks the JSON token by token, so that a limit is met before the memory is spent.
func parseHeader(text []byte) (*Header, error) {
	if !utf8.Valid(text) {
		return nil, errors.New("the header is not valid UTF-8")
	}
	// The decoder reads a bytes.Buffer in place. Repeated names are found here, with a better message.
	decoder := jsontext.NewDecoder(bytes.NewBuffer(text), jsontext.AllowDuplicateNames(true))
	if decoder.PeekKind() != '{' {
		return nil, errors.New("the header is not a JSON object")
	}
	header := &Header{}
	seen := map[string]bool{}
	err := jsonwalk.Members(decoder, func(name string) (err error) {
		if seen[name] {
			return fmt.Errorf("the header names %.200q twice", name)
		}
		seen[name] = true
		if name == metadataKey {
			header.Metadata, err = parseMetadata(decoder)
			return err
		}
		entry, err := parseEntry(decoder, name)
		header.Entries = append(header.Entries, entry)
		return err
	})
	if err != nil {
		return nil, explain(err)
	}
	if len(bytes.Trim(text[decoder.InputOffset():], " \t\r\n")) > 0 {
		return nil, errors.New("the header has more than spaces after its JSON")
	}
	slices.SortStableFunc(header.Entries, func(a, b Entry) int {
		return cmp.Or(cmp.Compare(a.Offset, b.Offset), cmp.Compare(a.Size, b.Size))
	})
	return header, nil
}

func parseMetadata(decoder *jsontext.Decoder) (map[string]string, error) {
	errNotText := errors.New(metadataKey + " must map strings to strings")
	if decoder.PeekKind() != '{' {
		token, err := decoder.ReadToken()
		if err != nil || token.Kind() != 'n' {
			return nil, errNotText
		}
		return nil, nil
	}
	metadata := map[string]string{}
	return metadata, jsonwalk.Members(decoder, func(key string) error {
		token, err := decoder.ReadToken()
		if err != nil {
			return err
		}
		if token.Kind() != '"' {
			return errNotText
		}
		metadata[key] = token.String()
		return nil
	})
}

func parseEntry(decoder *jsontext.Decoder, name string) (Entry, error) {
	entry := Entry{Name: name}
	value, err := decoder.ReadValue()
	if err != nil {
		return entry, entry.wrap(explain(err))
	}
	if len(value) > maxDescription {
		return entry, entry.wrap(fmt.Errorf("its description is over the limit of %d bytes; rank is at most %d", maxDescription, tensor.MaxRank))
	}
	var fields description
	err = json.Unmarshal(value, &fields)
	switch {
	case err != nil:
		return entry, entry.wrap(explain(err))
	case fields.DType == "" || fields.Shape == nil || len(fields.Offsets) != 2:
		return entry, entry.wrap(errors.New("it needs a dtype, a shape and two data_offsets"))
	case slices.Min(fields.Offsets) < 0:
		return entry, entry.wrap(errors.New("it has a negative offset"))
	}
	entry.DType = fields.DType
	entry.Shape = fields.Shape
	entry.Offset = fields.Offsets[0]
	entry.Size = fields.Offsets[1] - fields.Offsets[0]
	return entry, entry.check()
}

// explain words the errors of the JSON decoder, and passes others on.
func explain(err error) error {
	if mismatch, ok := errors.AsType[*json.SemanticError](err); ok {
		return fmt.Errorf("unexpected value at %.60q", mismatch.JSONPointer)
	}
	if _, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		return fmt.Errorf("the header is not valid JSON: %w", err)
	}
	return err
}

func checkCoverage(entries []Entry, dataSize int64) error {
	var end int64
	for i, entry := range entries {
		if entry.Offset < end {
			return entry.wrap(fmt.Errorf("its data overlaps that of %.200q", entries[i-1].Name))
		}
		if entry.Offset > end {
			return entry.wrap(fmt.Errorf("a gap of %d bytes precedes its data", entry.Offset-end))
		}
		end += entry.Size
	}
	if end > dataSize {
		return tensorio.Truncated(dataSize, end)
	}
	if end < dataSize {
		return fmt.Errorf("%d trailing bytes belong to no tensor", dataSize-end)
	}
	return nil
}
