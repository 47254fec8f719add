package npy

import (
	"context"
	"fmt"
	"io"
	"math"

	"github.com/tlc/tlc/tensor/format"
)

// Format lists and lays out .npy files.
type Format struct{}

// Describe implements [format.Format].
func (Format) Describe() format.Description {
	return format.Description{Name: "npy", Patterns: []string{"*.npy"}}
}

// List implements [format.Format].
func (Format) List(ctx context.Context, storage format.Storage, path string) (*format.Listing, error) {
	file, err := format.Open(ctx, storage, path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	header, err := ReadHeader(file)
	if err != nil {
		return nil, err
	}
	trailing, err := header.Trailing(file.Size())
	if err != nil {
		return nil, err
	}
	array := &format.Tensor{Spec: header.Spec, Size: header.Size, Open: format.Section(storage, path, header.Offset, header.Size)}
	listing := &format.Listing{Tensors: []*format.Tensor{array}}
	if trailing > 0 {
		listing.Ignore(fmt.Sprintf("%d trailing bytes after the data of %v", trailing, header.Spec))
	}
	return listing, nil
}

// Measure implements [format.Measurer].
func (Format) Measure(r io.Reader) (int64, error) {
	header, err := ReadHeader(r)
	return header.Offset + min(header.Size, math.MaxInt64-header.Offset), err
}

// LayOut implements [format.Writer]. The tensor keeps its byte order, and may be column-major.
func (Format) LayOut(contents format.Contents) (*format.Layout, error) {
	entry, size, err := contents.Only()
	if err != nil {
		return nil, err
	}
	header, err := EncodeHeader(entry.Spec)
	if err != nil {
		return nil, err
	}
	start := int64(len(header))
	return &format.Layout{
		Size:    start + size,
		Header:  header,
		Data:    func(file format.File, _ int) io.WriterAt { return io.NewOffsetWriter(file, start) },
		InOrder: true,
	}, nil
}
