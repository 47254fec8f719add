// Package chunked gives random access to an array that can be read only a chunk at a time, such as
// a compressed or a remote one. It reads each chunk once, and stays within a memory limit.
package chunked

import (
	"container/list"
	"context"
	"errors"
	"sync"
	"sync/atomic"

	"github.com/tlc/tlc/internal/files/spool"
	"github.com/tlc/tlc/internal/grid"
	"github.com/tlc/tlc/internal/sys/offheap"
	"github.com/tlc/tlc/internal/sys/parallel"
)

// An Array is a source of chunks: the cells of its grid.
type Array struct {
	grid.Grid
	Width int64 // of an element, in bytes
	// Read fills data with all of chunk n, in row-major order. Several goroutines call it at once.
	Read func(ctx context.Context, n int64, data, scratch []byte) error
	// Scratch is how many bytes each call of Read is lent, for the chunk as it is stored.
	Scratch int64
	// Parallel is how many calls of Read are worth making at once.
	Parallel int
}

// ChunkBytes returns the size of a chunk in memory.
func (a Array) ChunkBytes() int64 { return grid.Volume(a.Cell) * a.Width }

// Bytes returns the size of the whole array.
func (a Array) Bytes() int64 { return grid.Volume(a.Shape) * a.Width }

// LeastMemory returns what it takes to read one chunk.
func (a Array) LeastMemory() int64 { return a.ChunkBytes() + a.Scratch }

// Within returns the limits of a cache that takes some memory in all. A quarter is for scratch.
func (a Array) Within(memory int64) Limits {
	loads := max(min(memory/4/max(a.Scratch, 1), int64(a.Parallel)), 1)
	return Limits{Memory: memory - loads*a.Scratch, Loads: int(loads)}
}

// Limits say what a cache may use.
type Limits struct {
	Memory int64  // for chunks, in bytes; a cache always holds at least one
	Loads  int    // the most chunks that are read at once, each with its scratch; 0 leaves that to the array
	Folder string // for the file that takes what memory cannot; empty means TMPDIR
}

// A Cache keeps the chunks that it has read. When memory is full it forgets one that is spent, which
// means that all that was expected of it has been read. If there is none, the oldest moves to a
// temporary file. Several goroutines may read at once.
type Cache struct {
	Array
	ctx     context.Context
	cancel  context.CancelFunc
	folder  string
	loads   chan *offheap.Buffer // holds the scratch of each read that could start now
	loading sync.WaitGroup
	runAxis int // the first axis of the runs that are contiguous both in the array and in a chunk

	// mutex is held for reading while a chunk is copied, and for writing while one is moved.
	mutex    sync.RWMutex
	entries  map[int64]*entry
	expected *grid.Footprint // nil stands for everything
	ahead    readAhead

	memory   offheap.Buffer
	inMemory shelf
	capacity int64 // of the memory, in chunks

	file   *spool.File
	inFile shelf
}

// An entry is a chunk that is being read, or is in memory, or is in the file.
type entry struct {
	number int64
	loaded chan struct{} // closed once the read has ended
	err    error
	data   []byte        // nil unless it is in memory
	shelf  *shelf        // nil unless it has been read and is kept
	place  *list.Element // in shelf.live, until it is spent
	slot   int64         // in the file
	unread atomic.Int64  // bytes that are still expected
	used   atomic.Bool
}

// maxResident bounds the chunks in memory, whose entries would outweigh them if they are tiny.
const maxResident = 1 << 17

// New returns an empty cache, whose reads stop when ctx ends. The caller must close it.
func New(ctx context.Context, array Array, limits Limits) *Cache {
	c := &Cache{Array: array, folder: limits.Folder, entries: map[int64]*entry{}}
	c.ctx, c.cancel = context.WithCancel(ctx)
	c.capacity = max(min(limits.Memory/max(array.ChunkBytes(), 1), array.Len(), maxResident), 1)
	loads := array.Parallel
	if limits.Loads > 0 {
		loads = min(loads, limits.Loads)
	}
	c.loads = make(chan *offheap.Buffer, max(min(int64(loads), c.capacity), 1))
	for range cap(c.loads) {
		c.loads <- &offheap.Buffer{}
	}
	c.runAxis = max(len(array.Shape)-1, 0)
	for c.runAxis > 0 && array.Cell[c.runAxis] == array.Shape[c.runAxis] {
		c.runAxis--
	}
	return c
}

// Expect says what will be read, unless that has been said before. It changes only the speed and
// the room that reads take.
func (c *Cache) Expect(f grid.Footprint) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if c.expected == nil {
		c.expected = &f
	}
}

// Restart forgets all chunks, and reads as many of those in a footprint as fit the memory, side by
// side. No other call may be under way.
func (c *Cache) Restart(f grid.Footprint) error {
	c.loading.Wait()
	clear(c.entries)
	c.inMemory = shelf{}
	c.inFile = shelf{}
	c.expected = &f
	c.ahead = readAhead{frontier: c.Len()} // what is not read here would not fit either
	if f.Sparse {
		return nil
	}

	var numbers []int64
	listed := map[int64]bool{}
	for _, lattice := range f.Lattices {
		for n := range c.Touching(lattice) {
			if int64(len(numbers)) == c.capacity {
				break
			}
			if !listed[n] {
				listed[n] = true
				numbers = append(numbers, n)
			}
		}
	}
	return parallel.Do(c.ctx, cap(c.loads), len(numbers), func(_, k int) error { return c.load(numbers[k]) })
}

// Close stops the reads that are under way, and frees the memory and the file.
func (c *Cache) Close() error {
	c.cancel()
	c.mutex.Lock() // after this, no load starts
	clear(c.entries)
	c.mutex.Unlock()
	c.loading.Wait()

	err := c.memory.Close()
	for len(c.loads) > 0 {
		err = errors.Join(err, (<-c.loads).Close())
	}
	if c.file != nil {
		err = errors.Join(err, c.file.Close())
		c.file = nil
	}
	return err
}

// load returns once chunk n has been read, by this call or by another.
func (c *Cache) load(n int64) error {
	c.mutex.Lock()
	e, known := c.entries[n]
	if err := c.ctx.Err(); err != nil {
		c.mutex.Unlock()
		return err
	}
	if !known {
		e = c.announce(n)
	}
	c.mutex.Unlock()
	if !known {
		c.fetch(e)
	}
	<-e.loaded
	return e.err
}

// announce makes the entry of a chunk that the caller will fetch. The caller holds the mutex.
func (c *Cache) announce(n int64) *entry {
	e := &entry{number: n, loaded: make(chan struct{})}
	elements := c.expectedOf(n)
	if elements == 0 {
		elements = c.Box(n).Len()
	}
	e.unread.Store(elements * c.Width)
	c.entries[n] = e
	c.loading.Add(1)
	return e
}

// expectedOf returns how many elements of chunk n are likely to be read.
func (c *Cache) expectedOf(n int64) int64 {
	if c.expected == nil {
		return c.Box(n).Len()
	}
	return c.expected.PointsIn(c.Box(n))
}

// fetch reads an announced chunk into memory.
func (c *Cache) fetch(e *entry) {
	defer c.loading.Done()
	defer close(e.loaded)
	scratch := <-c.loads
	defer func() { c.loads <- scratch }()

	data, err := c.makeRoom()
	if err == nil {
		_, err = scratch.Resize(c.Scratch)
	}
	if err == nil {
		err = c.Read(c.ctx, e.number, data, scratch.Bytes())
	}
	c.mutex.Lock()
	defer c.mutex.Unlock()
	e.err = err
	if err == nil {
		e.data = data
		c.inMemory.add(e)
	} else if data != nil {
		// The memory goes back as that of a chunk that is spent and was never known.
		c.inMemory.spent.PushFront(&entry{number: -1, data: data})
	}
}
