package gguf

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"slices"

	"github.com/tlc/tlc/internal/files/tensorio"
	"github.com/tlc/tlc/tensor/format"
)

// LayOut implements [format.Writer]. The contents' Native must be that of a GGUF file. Where their
// Metadata differs from that file's, its keys are dropped, added, or given another value of the same type.
func (Format) LayOut(contents format.Contents) (*format.Layout, error) {
	source, ok := contents.Native.(*preamble)
	if !ok {
		return nil, errors.New("a GGUF file is written only from another, whose metadata says what model it is")
	}
	if source.bigEndian {
		return nil, errors.New("a big-endian GGUF file is only read")
	}
	fields, err := editedFields(source.fields, contents.Metadata)
	if err != nil {
		return nil, err
	}
	alignment, err := alignmentOf(fields)
	if err != nil {
		return nil, err
	}
	descriptions, size, err := place(contents.Entries, alignment)
	if err != nil {
		return nil, err
	}

	header := encodeHeader(source.version, fields, descriptions)
	if len(header) > maxHeader {
		return nil, errHeaderTooLong
	}
	start := roundUp(int64(len(header)), alignment)
	data := func(file format.File, n int) io.WriterAt {
		place := io.NewOffsetWriter(file, start+int64(descriptions[n].offset))
		return tensorio.LittleEndian(place, contents.Entries[n].Spec.Type)
	}
	return &format.Layout{Size: start + size, Header: header, Data: data}, nil
}

func editedFields(source []field, metadata map[string]string) ([]field, error) {
	if metadata == nil {
		return source, nil
	}
	var fields []field
	added := maps.Clone(metadata)
	for _, f := range source {
		text, kept := metadata[f.key]
		if !kept {
			continue
		}
		if text != f.text {
			var err error
			f, err = f.edited(text)
			if err != nil {
				return nil, err
			}
		}
		fields = append(fields, f)
		delete(added, f.key)
	}
	for _, key := range slices.Sorted(maps.Keys(added)) {
		fields = append(fields, newField(key, added[key]))
	}
	return fields, nil
}

// place gives the entries their offsets, in order, and returns the length of the data.
func place(entries []format.Entry, alignment int64) ([]description, int64, error) {
	descriptions := make([]description, len(entries))
	names := map[string]bool{}
	var end int64
	for n, entry := range entries {
		d, size, err := describe(entry)
		switch {
		case err != nil:
			return nil, 0, err
		case names[entry.Name]:
			return nil, 0, fmt.Errorf("tensor %.200q: the name is used twice", entry.Name)
		case size > tensorio.MaxFileSize-end:
			return nil, 0, tensorio.ErrTooLarge
		}
		names[entry.Name] = true
		d.name = entry.Name
		d.offset = uint64(end)
		descriptions[n] = d
		end = roundUp(end+size, alignment)
	}
	return descriptions, end, nil
}

// describe gives an entry's type and dimensions, and the length of its data.
func describe(entry format.Entry) (description, int64, error) {
	if entry.Verbatim != nil {
		source, ours := entry.Verbatim.Native.(*description)
		if !ours {
			return description{}, 0, entry.Verbatim.Err
		}
		return *source, entry.Verbatim.Size, nil
	}

	spec := entry.Spec
	number, known := numberOf(spec.Type)
	weights := ggmlTypes[number].weights
	last := len(spec.Shape) - 1
	size, err := spec.ByteSize()
	switch {
	case err != nil:
	case !known:
		err = fmt.Errorf("GGUF has no type for %.80v; cast or bitcast it", spec.Type)
	case !spec.IsRowMajor():
		err = errors.New("GGUF holds only row-major data")
	case weights > 1 && (last < 0 || spec.Shape[last] > math.MaxInt/weights):
		err = fmt.Errorf("%v has no last axis that can count its weights", spec)
	}
	if err != nil {
		return description{}, 0, fmt.Errorf("tensor %.200q: %w", entry.Name, err)
	}
	d := description{number: number}
	for _, size := range slices.Backward(spec.Shape) {
		d.dimensions = append(d.dimensions, uint64(size))
	}
	if weights > 1 {
		d.dimensions[0] *= uint64(weights)
	}
	return d, int64(size), nil
}

func encodeHeader(version uint32, fields []field, descriptions []description) []byte {
	order := binary.LittleEndian
	header := order.AppendUint32([]byte(magic), version)
	header = order.AppendUint64(header, uint64(len(descriptions)))
	header = order.AppendUint64(header, uint64(len(fields)))
	for _, f := range fields {
		header = appendString(header, f.key)
		header = order.AppendUint32(header, uint32(f.kind))
		header = append(header, f.encoded...)
	}
	for _, d := range descriptions {
		header = appendString(header, d.name)
		header = order.AppendUint32(header, uint32(len(d.dimensions)))
		for _, size := range d.dimensions {
			header = order.AppendUint64(header, size)
		}
		header = order.AppendUint32(header, d.number)
		header = order.AppendUint64(header, d.offset)
	}
	return header
}
