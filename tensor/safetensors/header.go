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

	"github.com/tlc/tlc/internal/files/sniff"
	"github.com/tlc/tlc/internal/files/tensorio"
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

// A headerParser walks the outer object itself. Decoding it into a map would hide a repeated name,
// and would take in a description of any length before refusing it.
type headerParser struct {
	*json.Decoder
	budget *io.LimitedReader
}

func parseHeader(text []byte) (*Header, error) {
	if !utf8.Valid(text) {
		return nil, errors.New("the header is not valid UTF-8")
	}
	budget := &io.LimitedReader{R: bytes.NewReader(text), N: maxDescription}
	p := headerParser{json.NewDecoder(budget), budget}
	if token, _ := p.Token(); token != json.Delim('{') {
		return nil, errors.New("the header is not a JSON object")
	}
	header := &Header{}
	for seen := map[string]bool{}; p.More(); budget.N = maxDescription {
		if err := p.member(header, seen); err != nil {
			return nil, err
		}
	}
	if _, err := p.Token(); err != nil {
		return nil, p.explain(err)
	}
	if len(bytes.Trim(text[p.InputOffset():], " \t\r\n")) > 0 {
		return nil, errors.New("the header has more than spaces after its JSON")
	}
	slices.SortStableFunc(header.Entries, func(a, b Entry) int {
		return cmp.Or(cmp.Compare(a.Offset, b.Offset), cmp.Compare(a.Size, b.Size))
	})
	return header, nil
}

func (p headerParser) member(header *Header, seen map[string]bool) error {
	token, err := p.Token()
	if err != nil {
		return p.explain(err)
	}
	name := token.(string)
	if seen[name] {
		return fmt.Errorf("the header names %.200q twice", name)
	}
	seen[name] = true
	if name == metadataKey {
		p.budget.N = maxHeaderLength
		if err := p.Decode(&header.Metadata); err != nil {
			return fmt.Errorf("%s must map strings to strings: %w", metadataKey, p.explain(err))
		}
		return nil
	}
	entry := Entry{Name: name}
	var fields description
	switch err := p.Decode(&fields); {
	case err != nil:
		return entry.wrap(p.explain(err))
	case fields.DType == "" || fields.Shape == nil || len(fields.Offsets) != 2:
		return entry.wrap(errors.New("it needs a dtype, a shape and two data_offsets"))
	case slices.Min(fields.Offsets) < 0:
		return entry.wrap(errors.New("it has a negative offset"))
	}
	entry.DType, entry.Shape = fields.DType, fields.Shape
	entry.Offset, entry.Size = fields.Offsets[0], fields.Offsets[1]-fields.Offsets[0]
	header.Entries = append(header.Entries, entry)
	return entry.check()
}

func (p headerParser) explain(err error) error {
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return fmt.Errorf("unexpected %.60s in %s", mismatch.Value, cmp.Or(mismatch.Field, "the header"))
	}
	if errors.Is(err, io.ErrUnexpectedEOF) && p.budget.N == 0 {
		return fmt.Errorf("a description is over the limit of %d bytes; rank is at most %d", maxDescription, tensor.MaxRank)
	}
	return fmt.Errorf("the header is not valid JSON: %w", err)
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
