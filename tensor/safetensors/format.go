package safetensors

import (
	"context"
	"io"

	"github.com/tlc/tlc/internal/files/tensorio"
	"github.com/tlc/tlc/tensor/format"
)

// Format lists and lays out .safetensors files. A tensor's Native is its *Entry.
type Format struct{}

// Describe implements [format.Format].
func (Format) Describe() format.Description {
	patterns := []string{"*.safetensors", "*.safetensor", "*.sft"}
	return format.Description{Name: "safetensors", Patterns: patterns, Archive: true, KeepsMetadata: true}
}

// List implements [format.Format].
func (Format) List(ctx context.Context, storage format.Storage, path string) (*format.Listing, error) {
	file, err := format.Open(ctx, storage, path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	header, err := ReadHeader(file, file.Size())
	if err != nil {
		return nil, err
	}
	listing := &format.Listing{Tensors: make([]*format.Tensor, len(header.Entries)), Metadata: header.Metadata}
	for n := range header.Entries {
		listing.Tensors[n] = header.Entries[n].tensor(storage, path)
	}
	return listing, nil
}

func (e *Entry) tensor(storage format.Storage, path string) *format.Tensor {
	t := &format.Tensor{Name: e.Name, Size: e.Size, Open: format.Section(storage, path, e.Offset, e.Size), Native: e}
	if e.isPaired() {
		t.Spec = e.unpacked()
		t.Unpack()
	} else {
		t.Spec, t.Err = e.Spec()
	}
	return t
}

// LayOut implements [format.Writer].
func (Format) LayOut(contents format.Contents) (*format.Layout, error) {
	entries := make([]Entry, len(contents.Entries))
	for n, wanted := range contents.Entries {
		entry, err := entryFor(wanted)
		if err != nil {
			return nil, err
		}
		entries[n] = entry
	}
	layout, err := NewLayout(entries, contents.Metadata)
	if err != nil {
		return nil, err
	}
	data := func(file format.File, n int) io.WriterAt {
		if entries[n].isPaired() {
			return tensorio.Packer{File: file, Start: layout.Offsets[n]}
		}
		return tensorio.LittleEndian(io.NewOffsetWriter(file, layout.Offsets[n]), contents.Entries[n].Spec.Type)
	}
	return &format.Layout{Size: layout.Size, Header: layout.Header, Data: data}, nil
}

func entryFor(wanted format.Entry) (Entry, error) {
	if wanted.Verbatim == nil {
		wanted.Spec.Type.BigEndian = false // the bytes are swapped as they are written
		return NewEntry(wanted.Name, wanted.Spec)
	}
	source, ours := wanted.Verbatim.Native.(*Entry)
	if !ours {
		return Entry{}, wanted.Verbatim.Err
	}
	entry := *source
	entry.Name = wanted.Name
	return entry, nil
}
