// Package gguf reads GGUF files of versions 2 and 3, and writes them from a GGUF source, whose
// metadata and alignment they keep.
//
// Shapes are in row-major order, the reverse of the file's. A block of a quantised type is one
// opaque element, labelled as in "Q4_K", so the last axis counts blocks.
package gguf

import (
	"context"

	"github.com/tlc/tlc/tensor"
	"github.com/tlc/tlc/tensor/format"
)

// ReadFile reads every tensor into memory. In the metadata, a string is itself, and any other value is JSON.
func ReadFile(path string) (tensors map[string]*tensor.Tensor, metadata map[string]string, err error) {
	tensors, listing, err := format.ReadFile(context.Background(), Format{}, path)
	if err != nil {
		return nil, nil, err
	}
	return tensors, listing.Metadata, nil
}

// Format lists and lays out GGUF files.
type Format struct{}

// Describe implements [format.Format].
func (Format) Describe() format.Description {
	return format.Description{Name: "gguf", Patterns: []string{"*.gguf"}, Archive: true, KeepsMetadata: true}
}
