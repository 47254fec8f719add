package safetensors

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"unicode/utf8"

	"github.com/tlc/tlc/internal/sniff"
	"github.com/tlc/tlc/internal/tensorio"
	"github.com/tlc/tlc/tensor"
)

const (
	lengthWidth     = 8
	maxHeaderLength = 100_000_000 // the format's own limit
	metadataKey     = "__metadata__"
	// maxDescription bounds the JSON of one tensor, which a shape of the highest rank does not come near.
	maxDescription = 64 << 10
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

// parseHeader walks the outer object itself, since decoding into a map would hide a repeated name.
func parseHeader(text []byte) (*Header, error) {
	if !utf8.Valid(text) {
		return nil, errors.New("the header is not valid UTF-8")
	}
	if !json.Valid(text) {
		return nil, fmt.Errorf("the header is not valid JSON: %w", json.Unmarshal(text, new(struct{})))
	}
	decoder := json.NewDecoder(bytes.NewReader(text))
	if token, err := decoder.Token(); err != nil || token != json.Delim('{') {
		return nil, errors.New("the header is not a JSON object")
	}
	header := &Header{}
	seen := map[string]bool{}
	for decoder.More() {
		token, err := decoder.Token()
		if err != nil {
			return nil, err
		}
		name := token.(string)
		if seen[name] {
			return nil, fmt.Errorf("the header names %.200q twice", name)
		}
		seen[name] = true
		if name == metadataKey {
			if err := decoder.Decode(&header.Metadata); err != nil {
				return nil, fmt.Errorf("%s does not map strings to strings", metadataKey)
			}
			continue
		}
		entry := Entry{Name: name}
		if err := decoder.Decode((*entryDecoder)(&entry)); err != nil {
			return nil, err
		}
		header.Entries = append(header.Entries, entry)
	}
	slices.SortStableFunc(header.Entries, func(a, b Entry) int {
		return cmp.Or(cmp.Compare(a.Offset, b.Offset), cmp.Compare(a.Size, b.Size))
	})
	return header, nil
}

// An entryDecoder fills in an Entry that has its name.
type entryDecoder Entry

func (d *entryDecoder) UnmarshalJSON(text []byte) error {
	entry := (*Entry)(d)
	if len(text) > maxDescription {
		return entry.wrap(fmt.Errorf("its description is over the limit of %d bytes; rank is at most %d", maxDescription, tensor.MaxRank))
	}
	var fields description
	if json.Unmarshal(text, &fields) != nil || fields.DType == "" || fields.Shape == nil || len(fields.Offsets) != 2 {
		return entry.wrap(fmt.Errorf("it needs a dtype, a shape and two data_offsets, all sizes being 64-bit integers, but has %.200s", text))
	}
	if slices.Min(fields.Offsets) < 0 {
		return entry.wrap(errors.New("it has a negative offset"))
	}
	entry.DType, entry.Shape = fields.DType, fields.Shape
	entry.Offset, entry.Size = fields.Offsets[0], fields.Offsets[1]-fields.Offsets[0]
	return entry.check()
}

func checkCoverage(entries []Entry, dataSize int64) error {
	var end int64
	for i, entry := range entries {
		if entry.Offset < end {
			return entry.wrap(fmt.Errorf("its data overlaps that of %.200q", entries[i-1].Name))
		} else if entry.Offset > end {
			return entry.wrap(fmt.Errorf("a gap of %d bytes precedes its data", entry.Offset-end))
		}
		end += entry.Size
	}
	if end > dataSize {
		return tensorio.Truncated(dataSize, end)
	} else if end < dataSize {
		return fmt.Errorf("%d trailing bytes belong to no tensor", dataSize-end)
	}
	return nil
}
