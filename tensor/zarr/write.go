package zarr

import (
	"bytes"
	"context"
	"errors"
	"slices"

	"github.com/tlc/tlc/internal/files/storage"
	"github.com/tlc/tlc/internal/grid"
	"github.com/tlc/tlc/tensor/zarr/internal/codec"
)

// WriteFile stores the chunk or shard that has a number in [Metadata.Files], from a view that holds
// its elements. The array must have been described by [Metadata.Node]. As other writers do, it
// leaves out what holds only the fill value.
func (a *Array) WriteFile(ctx context.Context, n int64, from grid.View) error {
	if a.chunk.Order != nil || a.chunk.Sharding != nil {
		return errors.New("the array has a layout that is only read")
	}
	buffer := codec.Borrow()
	defer codec.Return(buffer)
	encode := a.appendChunk
	if a.sharding != nil {
		encode = a.appendShard
	}
	err := a.compute(func() (err error) {
		*buffer, err = encode(*buffer, a.Files().Full(n), from)
		return err
	})
	if err != nil || len(*buffer) == 0 {
		return err
	}
	return a.store.Put(ctx, a.FilePath(n), storage.Bytes(*buffer))
}

// appendChunk appends the encoded chunk that covers a box, unless it can be left out.
func (a *Array) appendChunk(to []byte, chunk grid.Box, from grid.View) ([]byte, error) {
	inside := chunk.Meet(grid.Whole(a.Shape))
	if inside.Len() == 0 {
		return to, nil
	}
	dense := chunk.Dense(nil, a.chunk.Width)
	if inside.Len() == chunk.Len() && slices.Equal(dense.Strides, from.Strides) {
		return a.appendElements(to, from.Data[from.Offset(chunk.Start):][:a.chunk.Bytes()])
	}

	// The chunk is gathered in a buffer, where what lies past the array's end is filled.
	buffer := codec.Borrow()
	defer codec.Return(buffer)
	*buffer, dense.Data = codec.Extend(*buffer, int(a.chunk.Bytes()))
	if inside.Len() < chunk.Len() {
		grid.Fill(dense.Data, a.Fill)
	}
	grid.Copy(dense, from, inside, a.chunk.Width)
	return a.appendElements(to, dense.Data)
}

func (a *Array) appendElements(to, elements []byte) ([]byte, error) {
	if !a.Complete && a.Fill != nil && repeats(elements, a.Fill) {
		return to, nil
	}
	return a.chunk.Chain.Encode(to, elements)
}

// repeats reports whether data is one element over and over.
func repeats(data, element []byte) bool {
	return bytes.HasPrefix(data, element) && bytes.Equal(data[len(element):], data[:len(data)-len(element)])
}

// appendShard fills an empty buffer with the shard that covers a box, unless it can be left out.
func (a *Array) appendShard(to []byte, shard grid.Box, from grid.View) ([]byte, error) {
	extents := make([]codec.Extent, shard.Tiles(a.Chunks))
	for n := range extents {
		start := len(to)
		var err error
		if to, err = a.appendChunk(to, shard.Tile(a.Chunks, int64(n)), from); err != nil {
			return nil, err
		}
		extents[n] = codec.Extent{Offset: int64(start), Length: int64(len(to) - start)}
		if len(to) == start {
			extents[n] = codec.Absent
		}
	}
	if len(to) == 0 {
		return to, nil
	}
	return a.sharding.AppendIndex(to, extents)
}
