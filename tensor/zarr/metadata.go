package zarr

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/tlc/tlc/internal/grid"
	"github.com/tlc/tlc/tensor"
)

// Metadata describes an array, in terms that both versions share.
type Metadata struct {
	Version int
	Type    tensor.Type
	Shape   []int64
	// Chunks is the shape of the boxes that are encoded as a whole.
	Chunks []int64
	// Shards is the shape of the boxes of chunks that share a file, or nil if each has its own.
	Shards      []int64
	Compression Compression
	// Fill is the element that an absent chunk holds. Version 2 may have none, which reads as zeros.
	Fill []byte
	// Dimensions is nil, or has a name for each axis, which may be empty.
	Dimensions []string
	Attributes map[string]json.RawMessage
}

// maxChunkBytes is the most that a chunk may hold once it is decoded.
const maxChunkBytes = math.MaxInt32

// Spec returns the array's type and shape.
func (m *Metadata) Spec() tensor.Spec {
	return tensor.Spec{Type: m.Type, Shape: grid.Convert[int](m.Shape)}
}

// Files returns the grid of the boxes that have a file each: the shards, or else the chunks.
func (m *Metadata) Files() grid.Grid {
	if m.Shards != nil {
		return grid.Grid{Shape: m.Shape, Cell: m.Shards}
	}
	return grid.Grid{Shape: m.Shape, Cell: m.Chunks}
}

// checkShapes fails unless the array, and a box of it of some shape, have sizes that can be counted.
func (m *Metadata) checkShapes(box []int64) error {
	if _, err := m.Spec().ByteSize(); err != nil {
		return err
	}
	switch {
	case m.Type.Size == 0:
		return fmt.Errorf("elements of the type %v have no bytes", m.Type)
	case len(box) != len(m.Shape) || slices.ContainsFunc(box, func(size int64) bool { return size < 1 }):
		return fmt.Errorf("an array of shape %s cannot have chunks of %s", ShapeString(m.Shape), ShapeString(box))
	}
	// Cells reach past the end, so it is the padded array whose size must not overflow.
	bytes := float64(m.Type.Size)
	for k, size := range box {
		bytes *= max(math.Ceil(float64(m.Shape[k])/float64(size)), 1) * float64(size)
	}
	if bytes > math.MaxInt64/4 {
		return fmt.Errorf("an array of shape %s in chunks of %s is too large", ShapeString(m.Shape), ShapeString(box))
	}
	return nil
}

// check fails if the metadata does not describe an array that can be read.
func (m *Metadata) check() error {
	if err := m.checkShapes(m.Chunks); err != nil {
		return err
	}
	if grid.Volume(m.Chunks)*int64(m.Type.Size) > maxChunkBytes {
		return fmt.Errorf("a chunk of %s is over the limit of 2 GiB", ShapeString(m.Chunks))
	}
	if m.Dimensions != nil && len(m.Dimensions) != len(m.Shape) {
		return fmt.Errorf("there are %d dimension names for %d axes", len(m.Dimensions), len(m.Shape))
	}
	return nil
}

// Node returns the documents of the array, under a name.
func (m *Metadata) Node(name string) (*Node, error) {
	if err := m.check(); err != nil {
		return nil, err
	}
	var documents object
	var err error
	switch m.Version {
	case 2:
		documents, err = m.encode2()
	case 3:
		documents, err = m.encode3()
	default:
		err = errors.New("the version of Zarr must be 2 or 3")
	}
	if err != nil {
		return nil, err
	}
	return &Node{Name: name, Version: m.Version, IsArray: true, documents: documents}, nil
}

// ShapeString writes a shape as a program would.
func ShapeString(shape []int64) string { return strings.ReplaceAll(fmt.Sprint(shape), " ", ", ") }

// A keyEncoding gives the name of the file at some coordinates of the grid.
type keyEncoding struct {
	prefixed  bool // with "c", as is the default of version 3
	separator string
}

func newKeyEncoding(prefixed bool, separator string) (keyEncoding, error) {
	if separator != "." && separator != "/" {
		return keyEncoding{}, fmt.Errorf("the separator %q is neither . nor /", separator)
	}
	return keyEncoding{prefixed, separator}, nil
}

func (e keyEncoding) key(coordinates []int64) string {
	var parts []string
	if e.prefixed {
		parts = append(parts, "c")
	}
	for _, coordinate := range coordinates {
		parts = append(parts, strconv.FormatInt(coordinate, 10))
	}
	if len(parts) == 0 {
		return "0"
	}
	return strings.Join(parts, e.separator)
}

// list returns sizes in a form that is encoded as [] when there are none.
func list(sizes []int64) []int64 { return append([]int64{}, sizes...) }
