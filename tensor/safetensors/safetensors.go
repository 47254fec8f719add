// Package safetensors reads and writes .safetensors files, and reads models that are split into shards.
//
// ReadFile, Map and WriteFile handle whole files. ReadHeader, ReadIndex and NewLayout leave the data
// to the caller, and so also serve for tensors whose type is unknown or has six bits.
package safetensors

import (
	"context"
	"errors"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/tlc/tlc/internal/files/safefile"
	"github.com/tlc/tlc/internal/files/tensorio"
	"github.com/tlc/tlc/tensor"
	"github.com/tlc/tlc/tensor/format"
)

// A Model is the contents of a file, or of all the shards of an index.
type Model struct {
	Tensors  map[string]*tensor.Tensor
	Metadata map[string]string
	// Unreadable lists the tensors that have no Spec. WriteFile refuses a model that has any.
	Unreadable []Entry
}

// ReadFile reads a file into memory. A path that ends in ".json" is an index of shards.
func ReadFile(path string) (*Model, error) {
	return load(path, format.Disk{}, (*format.Tensor).Read)
}

// Map is like ReadFile, but the tensors' buffers are the files themselves. They are read-only, and
// must not be used after Close; the files must not shrink before then. F4 is unpacked into memory.
func Map(path string) (*Model, io.Closer, error) {
	files := &format.MappedDisk{}
	model, err := load(path, files, (*format.Tensor).Share)
	if err != nil {
		return nil, nil, errors.Join(err, files.Close())
	}
	return model, files, nil
}

func load(path string, storage format.Storage, get func(*format.Tensor, context.Context) (*tensor.Tensor, error)) (*Model, error) {
	ctx := context.Background()
	var kind format.Format = Format{}
	if strings.HasSuffix(strings.ToLower(path), ".json") {
		kind = index
	}
	listing, err := kind.List(ctx, storage, path)
	if err != nil {
		return nil, format.Named(path, err)
	}
	model := &Model{Tensors: map[string]*tensor.Tensor{}, Metadata: listing.Metadata}
	for _, t := range listing.Tensors {
		if entry, present := t.Native.(*Entry); present && t.Err != nil {
			model.Unreadable = append(model.Unreadable, *entry)
			continue
		}
		model.Tensors[t.Name], err = get(t, ctx)
		if err != nil {
			return nil, format.Named(path, err)
		}
	}
	return model, nil
}

// WriteFile writes a model as one file. Big-endian tensors, and those that are not row-major, are converted.
// A failure leaves an existing file as it was.
func WriteFile(path string, model *Model) error {
	if model == nil {
		return tensorio.ErrNil
	}
	if len(model.Unreadable) > 0 {
		return model.Unreadable[0].wrap(errors.New("it was not read, so the new file would lack it"))
	}
	names := slices.Sorted(maps.Keys(model.Tensors))
	entries := make([]Entry, len(names))
	for i, name := range names {
		entry, err := entryFor(format.Entry{Name: name, Spec: model.Tensors[name].Spec().Dense()})
		if err != nil {
			return err
		}
		entries[i] = entry
	}
	layout, err := NewLayout(entries, model.Metadata)
	if err != nil {
		return err
	}

	// The data goes in the order of the file, which may be a pipe.
	return safefile.Write(path, layout.Size, func(file *safefile.File) error {
		if _, err := file.Write(layout.Header); err != nil {
			return err
		}
		for _, i := range sortedIndices(len(names), func(i int) int64 { return layout.Offsets[i] }) {
			data := model.Tensors[names[i]].Canonical().Bytes()
			if entries[i].isPaired() {
				data = tensorio.Pack(data)
			}
			if _, err := file.Write(data); err != nil {
				return err
			}
		}
		return nil
	})
}
