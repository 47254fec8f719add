// Package zarr reads and writes Zarr stores, of versions 2 and 3.
//
// A store is a folder: an array, whose chunks are files, or a group of arrays and other groups.
// [Read], [Open] and [Write] work on one array, on the disk (format.Disk) or in a bucket (package s3).
package zarr

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"slices"

	"github.com/tlc/tlc/internal/files/chunked"
	"github.com/tlc/tlc/internal/files/storage"
	"github.com/tlc/tlc/internal/files/tensorio"
	"github.com/tlc/tlc/internal/files/tensorio/pyjson"
	"github.com/tlc/tlc/internal/grid"
	"github.com/tlc/tlc/internal/sys/parallel"
	"github.com/tlc/tlc/tensor"
	"github.com/tlc/tlc/tensor/format"
)

// Open reads the metadata of the array at path.
func Open(ctx context.Context, s format.Storage, path string) (*Array, error) {
	if ctx == nil || s == nil {
		return nil, tensorio.ErrNil
	}
	node, err := ReadNode(ctx, storage.Of(s), path)
	if err != nil {
		return nil, format.Named(path, err)
	}
	array, err := node.existing(storage.Of(s), path)
	if err != nil {
		return nil, format.Named(path, err)
	}
	return array, nil
}

// Reader gives the array as one row-major buffer, as Plan.RunAt takes it. It decodes each chunk once,
// and keeps what it will need again in that many bytes of memory, then in a temporary file. The
// caller closes it.
func (a *Array) Reader(ctx context.Context, memory int64) *format.Blob {
	source := a.Source()
	cache := chunked.New(ctx, source, source.Within(memory))
	return &format.Blob{SectionReader: io.NewSectionReader(cache, 0, source.Bytes()), Closer: cache}
}

// ReadBox reads the elements from start, in a shape of size. It fetches only the chunks that hold them.
func (a *Array) ReadBox(ctx context.Context, start, size []int) (*tensor.Tensor, error) {
	if a == nil || a.store == nil || ctx == nil {
		return nil, errors.New("the context is nil, or the array was not opened")
	}
	box := grid.Box{Start: grid.Convert[int64](start), Size: grid.Convert[int64](size)}
	inside := len(start) == len(a.Shape) && len(size) == len(a.Shape)
	for k := 0; inside && k < len(size); k++ {
		inside = box.Start[k] >= 0 && box.Size[k] >= 0 && box.Size[k] <= a.Shape[k]-box.Start[k]
	}
	if !inside {
		return nil, fmt.Errorf("a box of size %v at %v does not lie in %v", size, start, a.Spec())
	}
	t, err := tensor.New(tensor.Spec{Type: a.Type, Shape: size})
	if err != nil {
		return nil, err
	}

	source := a.Source()
	cache := chunked.New(ctx, source, chunked.Limits{Memory: 2 * int64(source.Parallel) * source.ChunkBytes()})
	defer cache.Close()
	cache.Expect(grid.FootprintOf(box))
	if err := cache.ReadBox(box, t.Bytes()); err != nil {
		return nil, err
	}
	return t, nil
}

// Read reads the array at path into memory.
func Read(ctx context.Context, s format.Storage, path string) (*tensor.Tensor, error) {
	array, err := Open(ctx, s, path)
	if err != nil {
		return nil, err
	}
	return array.ReadBox(ctx, make([]int, len(array.Shape)), array.Spec().Shape)
}

// Options say how [Write] lays out an array. The zero value gives version 3, with zstd.
type Options struct {
	Version        int
	Chunks, Shards []int
	Compressor     string // NAME[:LEVEL], where the name is zstd, blosc, gzip or none
	Dimensions     []string
}

// Write stores a tensor as a new array. It refuses a path that holds any file, and writes the
// metadata last, so that a failed call leaves nothing that passes for an array.
func Write(ctx context.Context, s format.Storage, path string, t *tensor.Tensor, o Options) error {
	if ctx == nil || s == nil || t == nil {
		return errors.New("the context, the storage and the tensor cannot be nil")
	}
	store := storage.Of(s)
	node, err := o.describe(t.Spec())
	if err != nil {
		return err
	}
	array, err := node.Array(store, path)
	if err != nil {
		return err
	}
	if err := store.Walk(ctx, path, func(storage.File) error { return format.Named(path, fs.ErrExist) }); err != nil {
		return err
	}

	whole := grid.Whole(array.Shape).Dense(t.RowMajor().Bytes(), int64(array.Type.Size))
	scratches := make([][]byte, array.Source().Parallel)
	err = parallel.Do(ctx, len(scratches), int(array.Files().Len()), func(worker, n int) error {
		if scratches[worker] == nil {
			scratches[worker] = make([]byte, array.WriteScratch())
		}
		return array.WriteFile(ctx, int64(n), whole, scratches[worker])
	})
	if err := cmp.Or(err, store.Flush()); err != nil {
		return err
	}
	return cmp.Or(node.Write(ctx, store, path), store.Flush())
}

func (o Options) describe(spec tensor.Spec) (*Node, error) {
	compression, err := ParseCompression(cmp.Or(o.Compressor, "zstd"))
	if err != nil {
		return nil, err
	}
	m := Metadata{
		Version: cmp.Or(o.Version, 3), Type: spec.Type, Shape: grid.Convert[int64](spec.Shape),
		Chunks: grid.Convert[int64](o.Chunks), Shards: grid.Convert[int64](o.Shards),
		Compression: compression.For(spec.Type), Dimensions: o.Dimensions,
	}
	if m.Chunks == nil {
		m.Chunks = DefaultChunks(m.Shape, spec.Type, 0)
	}
	return m.Node("")
}

// goodChunkBytes is large enough for a bucket, and small enough to fetch for a few elements.
const goodChunkBytes = 4 << 20

// DefaultChunks cuts the leading axes of a box until it has a good size for a chunk, or as many
// elements as are allowed if that is more.
func DefaultChunks(box []int64, t tensor.Type, allowed int64) []int64 {
	chunks := make([]int64, len(box))
	room := max(allowed, goodChunkBytes/int64(max(t.Size, 1)))
	for k, size := range slices.Backward(box) {
		size = max(size, 1)
		pieces := grid.CeilDiv(size, max(room, 1))
		chunks[k] = grid.CeilDiv(size, pieces)
		room /= size
	}
	return chunks
}

// Format is the format of stores. A group is an archive whose names are the paths of its arrays, and
// an array is one tensor with the empty name.
type Format struct{}

// Describe implements [format.Format].
func (Format) Describe() format.Description {
	return format.Description{Name: "zarr", Patterns: []string{"*.zarr"}, Archive: true, KeepsMetadata: true}
}

// Holds implements [format.Folder].
func (Format) Holds(ctx context.Context, s format.Storage, path string) (bool, error) {
	if ctx == nil || s == nil {
		return false, tensorio.ErrNil
	}
	for _, name := range nodeFiles {
		found, err := storage.Exists(ctx, storage.Of(s), format.Child(path, name))
		if found || err != nil {
			return found, err
		}
	}
	return false, nil
}

// A Member is the Native of a listed tensor. That of the listing is its nodes, as [ReadTree] gives them.
type Member struct {
	Node   *Node
	Folder string
	Array  *Array // nil if the tensor has an Err
}

// List implements [format.Format]. The metadata is the attributes of a group, as JSON unless they are strings.
func (Format) List(ctx context.Context, s format.Storage, path string) (*format.Listing, error) {
	if ctx == nil || s == nil {
		return nil, tensorio.ErrNil
	}
	nodes, err := ReadTree(ctx, storage.Of(s), path)
	if err != nil {
		return nil, err
	}
	listing := &format.Listing{Native: nodes}
	for _, node := range nodes {
		if node.IsArray {
			listing.Tensors = append(listing.Tensors, listed(node, s, Join(path, node.Name)))
		}
	}
	if nodes[0].IsArray {
		return listing, nil
	}

	if strays := nodes[0].strays; len(strays) > 0 {
		listing.Warnings = []string{fmt.Sprintf("folders without Zarr metadata are not read, and may hold unfinished arrays: %.300s", fmt.Sprintf("%q", strays))}
	}
	attributes, err := nodes[0].Attributes()
	listing.Metadata = make(map[string]string, len(attributes))
	for key, value := range attributes {
		text := string(pyjson.Loose(encode(value)))
		_ = json.Unmarshal(value, &text) // which changes the text only if it is a string
		listing.Metadata[key] = text
	}
	return listing, err
}

func listed(node *Node, s format.Storage, folder string) *format.Tensor {
	array, err := node.existing(storage.Of(s), folder)
	if err != nil {
		if node.Name != "" {
			err = fmt.Errorf("array %q: %w", node.Name, err)
		}
		return &format.Tensor{Name: node.Name, Err: err, Native: &Member{Node: node, Folder: folder}}
	}
	attributes, _ := node.Attributes() // reading the node has checked them
	return &format.Tensor{
		Attributes: slices.Sorted(maps.Keys(attributes)),

		Name:      node.Name,
		Spec:      array.Spec(),
		Size:      array.Source().Bytes(),
		Chunks:    grid.Convert[int](list(array.Chunks)),
		LeastRoom: array.Source().LeastMemory(),
		Native:    &Member{node, folder, array},
		Open: func(ctx context.Context, room int64) (*format.Blob, error) {
			if err := watch(ctx, s, node, folder); err != nil {
				return nil, err
			}
			return array.Reader(ctx, room), nil
		},
	}
}

// watch opens an array's metadata, since a storage may notice when a file that it has opened changes.
// Otherwise the chunks of an array that is being replaced would pass for absent.
func watch(ctx context.Context, s format.Storage, node *Node, folder string) error {
	document := node.arrayDocument(folder)
	blob, err := s.Open(ctx, document)
	switch {
	case err == nil:
		return blob.Close()
	case node.isCopy:
		return nil
	}
	return format.Named(document, err)
}
