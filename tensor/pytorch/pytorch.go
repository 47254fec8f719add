// Package pytorch reads what torch.save writes, in its zip form and in the older stream of pickles.
//
// Nothing in a file is run. Tensors, parameters, storages and plain containers are recognised, and
// every other object is skipped. Nested dictionaries and lists give names joined by dots. A tensor
// is a view of a storage, so its Spec may have Strides.
package pytorch

import (
	"bytes"
	"context"
	"errors"
	"io"

	"github.com/tlc/tlc/internal/files/sniff"
	"github.com/tlc/tlc/internal/files/tensorio"
	"github.com/tlc/tlc/tensor"
	"github.com/tlc/tlc/tensor/format"
)

const wanted = "a PyTorch checkpoint"

// ReadFile reads every tensor of a checkpoint into memory. It fails if tensors lie inside an object
// that it skips; [format.ReadFile] reads the others all the same, and gives a warning.
func ReadFile(path string) (map[string]*tensor.Tensor, error) {
	tensors, listing, err := format.ReadFile(context.Background(), Format{}, path)
	if err == nil && len(listing.Warnings) > 0 {
		return nil, format.Named(path, errors.New(listing.Warnings[0]))
	}
	return tensors, err
}

// Format lists PyTorch checkpoints.
type Format struct{}

// Describe implements [format.Format].
func (Format) Describe() format.Description {
	patterns := []string{"*.pt", "*.pth", "*.bin", "*.ckpt", "*.pth.tar"}
	return format.Description{Name: "pytorch", Patterns: patterns, LooseNames: true, Archive: true}
}

// List implements [format.Format].
func (Format) List(ctx context.Context, storage format.Storage, path string) (*format.Listing, error) {
	file, err := format.Open(ctx, storage, path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	head, err := tensorio.ReadUpTo(io.NewSectionReader(file, 0, sniff.Length), sniff.Length)
	if err != nil {
		return nil, err
	}

	c := &checkpoint{files: storage, path: path, storages: map[string]*storageData{}}
	if bytes.HasPrefix(head, []byte("PK")) {
		err = c.readZip(file.SectionReader)
	} else {
		err = c.readStream(file.SectionReader, head)
	}
	if err != nil {
		return nil, err
	}
	return c.list()
}

// A checkpoint is a saved value, and the places of the storages that it refers to.
type checkpoint struct {
	files format.Storage
	path  string

	root      any
	storages  map[string]*storageData
	bigEndian bool
	trailing  int64 // bytes after the last storage
}
