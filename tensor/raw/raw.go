// Package raw reads and writes .raw files: a tensor's bytes alone, row-major and little-endian.
// The reader of one gives its type and shape.
package raw

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/tlc/tlc/internal/files/safefile"
	"github.com/tlc/tlc/internal/files/sniff"
	"github.com/tlc/tlc/internal/files/tensorio"
	"github.com/tlc/tlc/tensor"
	"github.com/tlc/tlc/tensor/format"
)

// ReadFile reads a file that holds exactly the buffer which spec describes.
func ReadFile(path string, spec tensor.Spec) (*tensor.Tensor, error) {
	tensors, _, err := format.ReadFile(context.Background(), Format{}, path)
	if err != nil {
		return nil, err
	}
	t, err := tensor.FromBytes(spec, tensors[""].Bytes())
	if err != nil {
		return nil, format.Named(path, err)
	}
	return t, nil
}

// WriteFile writes t's elements. A failure leaves an existing file as it was.
func WriteFile(path string, t *tensor.Tensor) error {
	if !t.Type().Known() {
		return tensorio.ErrNil
	}
	data := t.Canonical().Bytes()
	return safefile.Write(path, int64(len(data)), func(file *safefile.File) error {
		_, err := file.Write(data)
		return err
	})
}

// Format lists a file as a vector of u8, and lays out new ones.
type Format struct{}

// Describe implements [format.Format].
func (Format) Describe() format.Description {
	return format.Description{Name: "raw", Patterns: []string{"*.raw"}, LooseNames: true, Bare: true}
}

// List implements [format.Format].
func (Format) List(ctx context.Context, storage format.Storage, path string) (*format.Listing, error) {
	file, err := format.Open(ctx, storage, path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	size := file.Size()
	spec := tensor.Spec{Type: tensor.U8, Shape: []int{int(size)}}
	listing := &format.Listing{Tensors: []*format.Tensor{{Spec: spec, Size: size, Open: format.Section(storage, path, 0, size)}}}

	// Any bytes are a valid file, so only this can show that they are not what the user thinks.
	head, err := tensorio.ReadUpTo(file, sniff.Length)
	if err != nil {
		return nil, err
	}
	if what := sniff.Evident(head); what != "" {
		listing.Warnings = []string{"it is read as bare elements, although it starts like " + what}
	}
	return listing, nil
}

// LayOut implements [format.Writer].
func (Format) LayOut(contents format.Contents) (*format.Layout, error) {
	entry, size, err := contents.Only()
	if err != nil {
		return nil, err
	}
	element := entry.Spec.Type
	switch {
	case !entry.Spec.IsRowMajor():
		return nil, errors.New("a .raw file holds only row-major data")
	case strings.HasPrefix(element.Label, ">"):
		return nil, fmt.Errorf("a .raw file holds only little-endian data, not %v", element)
	}
	return &format.Layout{
		Size:    size,
		Data:    func(file format.File, _ int) io.WriterAt { return tensorio.LittleEndian(file, element) },
		InOrder: true,
	}, nil
}
