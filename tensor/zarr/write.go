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

// WriteScratch returns the bytes of scratch that [Array.WriteFile] takes: for the encoded file, for
// one chunk's elements, and for what lies between the codecs.
func (a *Array) WriteScratch() int64 { return a.fileBound() + a.chunk.Bytes() + a.chunk.Scratch() }

// EncoderTables returns the memory that a thread takes for a strong compressor.
func (a *Array) EncoderTables() int64 { return a.chunk.Chain.Tables(int(a.chunk.Bytes())) }

func (a *Array) fileBound() int64 {
	if a.sharding != nil {
		return a.sharding.Bound()
	}
	return a.chunk.Bound()
}

// WriteFile stores the chunk or shard that has a number in [Metadata.Files], from a view that holds
// its elements. The array must have been described by [Metadata.Node]. As other writers do, it
// leaves out what holds only the fill value.
func (a *Array) WriteFile(ctx context.Context, n int64, from grid.View, scratch []byte) error {
	if a.chunk.Order != nil || a.chunk.Sharding != nil {
		return errors.New("the array has a layout that is only read")
	}
	encode := a.appendChunk
	if a.sharding != nil {
		encode = a.appendShard
	}
	file, scratch := codec.Take(scratch, int(a.fileBound()))
	err := a.compute(func() (err error) {
		file, err = encode(file, a.Files().Full(n), from, scratch)
		return err
	})
	if err != nil || len(file) == 0 {
		return err
	}
	return a.store.Put(ctx, a.FilePath(n), storage.Bytes(file))
}

// appendChunk appends the encoded chunk that covers a box, unless it can be left out.
func (a *Array) appendChunk(to []byte, chunk grid.Box, from grid.View, scratch []byte) ([]byte, error) {
	if chunk.Meet(grid.Whole(a.Shape)).Len() == 0 {
		return to, nil
	}
	buffer, scratch := codec.Take(scratch, int(a.chunk.Bytes()))
	elements := a.elementsOf(chunk, from, buffer)
	if !a.Complete && a.Fill != nil && repeats(elements, a.Fill) {
		return to, nil
	}
	return a.chunk.Chain.Encode(to, elements, scratch)
}

// elementsOf returns a chunk in row-major order. Unless the view has it so, it is gathered in a
// buffer, where what lies past the array's end is filled.
func (a *Array) elementsOf(chunk grid.Box, from grid.View, buffer []byte) []byte {
	dense := chunk.Dense(buffer[:a.chunk.Bytes()], a.chunk.Width)
	inside := chunk.Meet(grid.Whole(a.Shape))
	switch {
	case inside.Len() < chunk.Len():
		grid.Fill(dense.Data, a.Fill)
	case slices.Equal(dense.Strides, from.Strides):
		return from.Data[from.Offset(chunk.Start):][:a.chunk.Bytes()]
	}
	grid.Copy(dense, from, inside, a.chunk.Width)
	return dense.Data
}

// repeats reports whether data is one element over and over.
func repeats(data, element []byte) bool {
	return bytes.HasPrefix(data, element) && bytes.Equal(data[len(element):], data[:len(data)-len(element)])
}

// appendShard fills an empty buffer with the shard that covers a box, unless it can be left out.
func (a *Array) appendShard(to []byte, shard grid.Box, from grid.View, scratch []byte) ([]byte, error) {
	extents := make([]codec.Extent, shard.Tiles(a.Chunks))
	for n := range extents {
		start := len(to)
		var err error
		to, err = a.appendChunk(to, shard.Tile(a.Chunks, int64(n)), from, scratch)
		if err != nil {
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
