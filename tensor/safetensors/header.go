package safetensors

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"hash/maphash"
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
	header, err := parseHeader(text, fileSize-dataStart)
	if err != nil {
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

// parseHeader builds nothing that grows with the header until all of it has been checked.
func parseHeader(text []byte, dataSize int64) (*Header, error) {
	if !utf8.Valid(text) {
		return nil, errors.New("the header is not valid UTF-8")
	} else if !bytes.HasPrefix(bytes.TrimLeft(text, spaces), []byte("{")) {
		return nil, errors.New("the header is not a JSON object")
	}
	object, err := validated(text)
	if err != nil {
		return nil, fmt.Errorf("the header is not valid JSON: %w", err)
	}
	places, metadata, err := locate(object)
	if err == nil {
		err = cmp.Or(checkNames(object, places), checkCoverage(object, places, dataSize))
	}
	if err != nil {
		return nil, err
	}
	header := &Header{Entries: slices.Grow([]Entry(nil), len(places))}
	for _, p := range places {
		entry, _ := parseEntry(object[p.description:p.end], []int{}) // locate has checked it
		entry.Name = string(p.nameIn(object))
		header.Entries = append(header.Entries, entry)
	}
	if metadata != nil {
		err = json.Unmarshal(metadata, &header.Metadata)
	}
	return header, err
}

// A place says where a tensor is in the header's object, and in the data.
type place struct {
	name, nameEnd, description, end int32
	offset, size                    int64
}

func (p place) nameIn(object value) []byte { return object[p.name:p.nameEnd].unquoted() }

// shortestEntry is the least that a header can say of a tensor.
const shortestEntry = `"":{"dtype":"x","shape":[],"data_offsets":[0,0]}`

// locate checks each member of the header by itself.
func locate(object value) (places []place, metadata value, err error) {
	position := func(part value) int32 { return int32(cap(object) - cap(part)) }
	places, shape := make([]place, 0, len(object)/len(shortestEntry)), make([]int, 0, tensor.MaxRank)
	for name, member := range object.members() {
		if string(name.unquoted()) == metadataKey {
			if metadata != nil {
				return nil, nil, namedTwice(name.unquoted())
			} else if err := member.checkStrings("the header"); err != nil {
				return nil, nil, fmt.Errorf("%s must map strings to strings: %w", metadataKey, err)
			}
			metadata = member
			continue
		}
		if len(name)+len(member) > maxDescription {
			return nil, nil, fmt.Errorf("a description is over the limit of %d bytes; rank is at most %d", maxDescription, tensor.MaxRank)
		}
		entry, err := parseEntry(member, shape)
		if err == nil {
			err = entry.check()
		}
		if err != nil {
			return nil, nil, Entry{Name: string(name.unquoted())}.wrap(err)
		}
		places = append(places, place{
			position(name), position(name) + int32(len(name)), position(member), position(member) + int32(len(member)), entry.Offset, entry.Size,
		})
	}
	return places, metadata, nil
}

var errIncomplete = errors.New("it needs a dtype, a shape and two data_offsets")

// parseEntry reads a description, with its shape in room if that is long enough.
func parseEntry(description value, room []int) (entry Entry, err error) {
	if description.isNull() {
		return entry, errIncomplete
	} else if !description.isObject() {
		return entry, description.unexpectedIn("the header")
	}
	offsets := make([]int64, 0, 2)
	for name, field := range description.members() {
		switch name := name.unquoted(); {
		case field.isNull():
		case string(name) == "dtype" && !field.isString():
			err = field.unexpectedIn("dtype")
		case string(name) == "dtype":
			entry.DType = string(field.unquoted())
		case string(name) == "shape":
			entry.Shape, err = integers(room[:0], field, "shape")
		case string(name) == "data_offsets":
			offsets, err = integers(offsets[:0], field, "data_offsets")
		}
		if err != nil {
			return entry, err
		}
	}
	if entry.DType == "" || entry.Shape == nil || len(offsets) != 2 {
		return entry, errIncomplete
	} else if slices.Min(offsets) < 0 {
		return entry, errors.New("it has a negative offset")
	}
	entry.Offset, entry.Size = offsets[0], offsets[1]-offsets[0]
	return entry, nil
}

func namedTwice(name []byte) error { return fmt.Errorf("the header names %.200q twice", name) }

// checkNames finds a repeated name, with a table of positions that is a tenth the size of a map.
func checkNames(object value, places []place) error {
	seed, slots := maphash.MakeSeed(), make([]int32, 2*len(places)) // 0 is free
	for i, p := range places {
		name := p.nameIn(object)
		slot := maphash.Bytes(seed, name) % uint64(len(slots))
		for ; slots[slot] != 0; slot = (slot + 1) % uint64(len(slots)) {
			if bytes.Equal(name, places[slots[slot]-1].nameIn(object)) {
				return namedTwice(name)
			}
		}
		slots[slot] = int32(i + 1)
	}
	return nil
}

// checkCoverage also sorts places by their data.
func checkCoverage(object value, places []place, dataSize int64) error {
	slices.SortFunc(places, func(a, b place) int {
		return cmp.Or(cmp.Compare(a.offset, b.offset), cmp.Compare(a.size, b.size), cmp.Compare(a.name, b.name))
	})
	var end int64
	for i, p := range places {
		if p.offset != end {
			err := fmt.Errorf("a gap of %d bytes precedes its data", p.offset-end)
			if p.offset < end {
				err = fmt.Errorf("its data overlaps that of %.200q", places[i-1].nameIn(object))
			}
			return Entry{Name: string(p.nameIn(object))}.wrap(err)
		}
		end += p.size
	}
	if end > dataSize {
		return tensorio.Truncated(dataSize, end)
	} else if end < dataSize {
		return fmt.Errorf("%d trailing bytes belong to no tensor", dataSize-end)
	}
	return nil
}
