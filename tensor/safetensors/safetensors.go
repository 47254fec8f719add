// Package safetensors reads and writes .safetensors files, and reads models that are split into shards.
//
// ReadFile, Map and WriteFile handle whole files. ReadHeader, ReadIndex and NewLayout leave the data
// to the caller, and so also serve for tensors whose type is unknown or smaller than a byte.
package safetensors

import (
	"errors"
	"io"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/tlc/tlc/internal/files/safefile"
	"github.com/tlc/tlc/internal/files/tensorio"
	"github.com/tlc/tlc/tensor"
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
	return load(path, func(file *os.File, _ int64) (loader, error) {
		return func(entry Entry, spec tensor.Spec) (*tensor.Tensor, error) {
			return tensorio.Read(io.NewSectionReader(file, entry.Offset, entry.Size), spec)
		}, nil
	})
}

// Map is like ReadFile, but the tensors' buffers are the files themselves. They are read-only, and
// must not be used after Close; the files must not shrink before then.
func Map(path string) (*Model, io.Closer, error) {
	var all mappings
	model, err := load(path, func(file *os.File, size int64) (loader, error) {
		mapping, err := tensorio.Map(file, size)
		if err != nil {
			return nil, err
		}
		all = append(all, mapping)
		return func(entry Entry, spec tensor.Spec) (*tensor.Tensor, error) {
			if entry.Offset+entry.Size > size {
				return nil, tensorio.Truncated(size, entry.Offset+entry.Size)
			}
			return tensor.FromBytes(spec, mapping.MMap[entry.Offset:][:entry.Size])
		}, nil
	})
	if err != nil {
		return nil, nil, errors.Join(err, all.Close())
	}
	return model, all, nil
}

type mappings []*tensorio.Mapping

func (all mappings) Close() (err error) {
	for _, mapping := range all {
		err = errors.Join(err, mapping.Close())
	}
	return err
}

// A loader gets the tensors of one file.
type loader func(Entry, tensor.Spec) (*tensor.Tensor, error)

func load(path string, open func(file *os.File, size int64) (loader, error)) (*Model, error) {
	shards, err := shardsOf(path)
	if err != nil {
		return nil, err
	}
	model := &Model{Tensors: map[string]*tensor.Tensor{}}
	for _, shard := range shards {
		_, err := tensorio.WithFile(shard.Path, func(file *os.File, info fs.FileInfo) (*Model, error) {
			get, err := open(file, info.Size())
			if err != nil {
				return nil, err
			}
			return model, model.add(shard.Header, get)
		})
		if err != nil {
			return nil, err
		}
	}
	return model, nil
}

func shardsOf(path string) ([]Shard, error) {
	if strings.HasSuffix(strings.ToLower(path), ".json") {
		return ReadIndex(path)
	}
	header, err := tensorio.WithFile(path, readFileHeader)
	if err != nil {
		return nil, err
	}
	return []Shard{{Path: path, Header: *header}}, nil
}

func readFileHeader(file *os.File, info fs.FileInfo) (*Header, error) {
	return ReadHeader(file, info.Size())
}

func (m *Model) add(header Header, get loader) error {
	if m.Metadata == nil {
		m.Metadata = header.Metadata
	} else {
		maps.Copy(m.Metadata, header.Metadata)
	}
	for _, entry := range header.Entries {
		spec, err := entry.Spec()
		if err != nil {
			m.Unreadable = append(m.Unreadable, entry)
			continue
		}
		if m.Tensors[entry.Name], err = get(entry, spec); err != nil {
			return entry.wrap(err)
		}
	}
	return nil
}

// WriteFile writes a model as one file. Big-endian and column-major tensors are converted.
// A failure leaves an existing file as it was.
func WriteFile(path string, model *Model) error {
	if len(model.Unreadable) > 0 {
		return model.Unreadable[0].wrap(errors.New("it was not read, so the new file would lack it"))
	}
	names := slices.Sorted(maps.Keys(model.Tensors))
	entries := make([]Entry, len(names))
	for i, name := range names {
		spec := model.Tensors[name].Spec()
		spec.Type.BigEndian, spec.ColumnMajor = false, false
		var err error
		if entries[i], err = NewEntry(name, spec); err != nil {
			return err
		}
	}
	layout, err := NewLayout(entries, model.Metadata)
	if err != nil {
		return err
	}
	return safefile.Write(path, layout.Size, func(file *safefile.File) error {
		if _, err := file.Write(layout.Header); err != nil {
			return err
		}
		for _, i := range sortedIndices(len(names), func(i int) int64 { return layout.Offsets[i] }) {
			if _, err := file.Write(model.Tensors[names[i]].Canonical().Bytes()); err != nil {
				return err
			}
		}
		return nil
	})
}
