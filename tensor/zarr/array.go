package zarr

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"runtime"
	"sync"

	"github.com/tlc/tlc/internal/files/chunked"
	"github.com/tlc/tlc/internal/files/storage"
	"github.com/tlc/tlc/internal/grid"
	"github.com/tlc/tlc/tensor/format"
	"github.com/tlc/tlc/tensor/zarr/internal/codec"
)

// An Array is the chunks in a folder, and the metadata that says how to read them.
type Array struct {
	Metadata
	// Complete says that every chunk is stored, whatever it holds, so that an absent one is an error.
	Complete bool
	// Threads, if it is set, holds a token for each chunk that is being encoded or decoded.
	Threads chan struct{}

	store    storage.Store
	folder   string
	document string // the path of its metadata, if it was read from a disk
	keys     keyEncoding
	chunk    *codec.Pipeline
	sharding *codec.Sharding // nil unless there are Shards
	indexes  *indexCache
}

// Array returns the array that n describes, with its chunks in a folder. It reads nothing.
func (n *Node) Array(store storage.Store, folder string) (*Array, error) {
	if !n.IsArray {
		return nil, errors.New("it is a group, not an array")
	}
	a := &Array{store: store, folder: folder, indexes: &indexCache{}}
	a.Version = n.Version
	var err error
	a.Attributes, err = n.Attributes()
	if err != nil {
		return nil, err
	}
	if n.Version == 2 {
		err = a.decode2(n.documents)
	} else {
		err = a.decode3(n.documents[nodeFile])
	}
	if err != nil {
		return nil, err
	}
	a.Compression = Compression{a.chunk.Innermost().Chain}
	return a, a.check()
}

// existing is like [Node.Array], for a node that has been read from that folder.
func (n *Node) existing(store storage.Store, folder string) (*Array, error) {
	a, err := n.Array(store, folder)
	_, isBucket := store.(storage.Bucket)
	if err == nil && !isBucket && !n.isCopy {
		a.document = n.arrayDocument(folder)
	}
	return a, err
}

// arrayDocument returns the path of the file that makes a folder this array.
func (n *Node) arrayDocument(folder string) string {
	if n.Version == 3 {
		return format.Child(folder, nodeFile)
	}
	return format.Child(folder, arrayFile)
}

// Source returns the array as a source of chunks.
func (a *Array) Source() chunked.Array {
	return chunked.Array{
		Grid:     a.chunkGrid(),
		Width:    int64(a.Type.Size),
		Read:     a.readChunk,
		Scratch:  a.chunk.Bound() + a.chunk.Scratch(),
		Parallel: runtime.GOMAXPROCS(0) + a.store.Waiters(),
	}
}

func (a *Array) chunkGrid() grid.Grid { return grid.Grid{Shape: a.Shape, Cell: a.Chunks} }

// FilePath returns the path of the chunk or shard that has a number in [Metadata.Files].
func (a *Array) FilePath(n int64) string {
	return format.Child(a.folder, a.keys.key(grid.Unravel(n, a.Files().Counts())))
}

// compute calls work once a thread is free.
func (a *Array) compute(work func() error) error {
	if a.Threads != nil {
		a.Threads <- struct{}{}
		defer func() { <-a.Threads }()
	}
	return work()
}

// readChunk fills data with chunk n.
func (a *Array) readChunk(ctx context.Context, n int64, data, scratch []byte) error {
	start := a.chunkGrid().Box(n).Start
	file := a.Files().Holding(start)
	path := a.FilePath(file)
	buffer, scratch := codec.Take(scratch, int(a.chunk.Bound()))

	encoded, stored, err := a.fetch(ctx, buffer, file, start)
	switch {
	case errors.Is(err, storage.ErrTooLong):
		return damaged(path, storage.ErrTooLong)
	case errors.Is(err, storage.ErrTooShort):
		return damaged(path, storage.ErrTooShort)
	case err != nil:
		return err
	case !stored && a.Complete:
		return damaged(path, errors.New("it is missing"))
	case !stored:
		grid.Fill(data, a.Fill)
		return a.checkStillThere(ctx)
	}
	err = a.compute(func() error { return a.chunk.Decode(data, encoded, a.Fill, scratch) })
	if err != nil {
		return damaged(path, err)
	}
	return nil
}

// checkStillThere fails if the array has been moved or its disk unmounted, which makes every chunk look absent.
func (a *Array) checkStillThere(ctx context.Context) error {
	if a.document == "" {
		return nil
	}
	found, err := storage.Exists(ctx, a.store, a.document)
	if err == nil && !found {
		return fmt.Errorf("the array %s went away while it was read", a.folder)
	}
	return err
}

// ErrDamaged is in the error for a chunk whose stored bytes cannot be right.
var ErrDamaged = errors.New("damaged")

// damaged does not wrap the cause, which may be an end of file that a caller would take for the array's.
func damaged(path string, cause error) error {
	return fmt.Errorf("the chunk %s is %w: %s", path, ErrDamaged, cause.Error())
}

// fetch appends to a buffer the encoded chunk that starts at an index, if its file has it.
func (a *Array) fetch(ctx context.Context, buffer []byte, file int64, start []int64) (encoded []byte, stored bool, err error) {
	path := a.FilePath(file)
	if a.sharding == nil {
		encoded, err = a.store.Fetch(ctx, buffer, path, storage.AtMost(a.chunk.Bound()))
		if errors.Is(err, fs.ErrNotExist) {
			return nil, false, nil
		}
		return encoded, true, err
	}

	index, err := a.indexes.get(file, a.sharding.IndexBytes(), func() ([]codec.Extent, error) { return a.readIndex(ctx, path) })
	if err != nil || index == nil {
		return nil, false, err
	}
	within := make([]int64, len(start))
	for k := range start {
		within[k] = start[k] % a.Shards[k]
	}
	extent := index[a.sharding.Grid.Holding(within)]
	if extent == codec.Absent {
		return nil, false, nil
	}
	encoded, err = a.store.Fetch(ctx, buffer, path, storage.Range{Offset: extent.Offset, Length: extent.Length})
	return encoded, true, err
}

// readIndex returns where the chunks of a shard lie, or nil if there is no such shard.
func (a *Array) readIndex(ctx context.Context, path string) ([]codec.Extent, error) {
	place := storage.Range{Length: a.sharding.IndexBytes()}
	if !a.sharding.IndexFirst {
		place.Offset = -place.Length
	}
	encoded, err := a.store.Fetch(ctx, nil, path, place)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	index, err := a.sharding.DecodeIndex(encoded)
	if err != nil {
		return nil, damaged(path, err)
	}
	return index, nil
}

// An indexCache keeps the indexes of the shards that were read last.
type indexCache struct {
	mutex   sync.Mutex
	indexes map[int64]func() ([]codec.Extent, error)
}

const (
	maxIndexesBytes = 8 << 20
	minIndexes      = 4
	indexOverhead   = 256
)

// get returns the index of a shard, and reads it if no other call has.
func (c *indexCache) get(shard, bytes int64, read func() ([]codec.Extent, error)) ([]codec.Extent, error) {
	c.mutex.Lock()
	once := c.indexes[shard]
	if once == nil {
		if c.indexes == nil || int64(len(c.indexes)) > max(maxIndexesBytes/(bytes+indexOverhead), minIndexes) {
			c.indexes = map[int64]func() ([]codec.Extent, error){}
		}
		once = sync.OnceValues(read)
		c.indexes[shard] = once
	}
	c.mutex.Unlock()

	index, err := once()
	if err != nil { // which may be that of a caller whose context has ended
		c.mutex.Lock()
		delete(c.indexes, shard)
		c.mutex.Unlock()
	}
	return index, err
}
