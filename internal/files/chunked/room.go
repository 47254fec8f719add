package chunked

import (
	"container/list"

	"github.com/tlc/tlc/internal/files/spool"
)

// A shelf is the slots of the memory or of the file, and the entries that have them, from the oldest.
type shelf struct {
	slots       int64 // how many have been handed out
	live, spent list.List
}

func (s *shelf) add(e *entry) {
	e.shelf = s
	e.place = s.live.PushBack(e)
}

// forgetSpent drops the chunk that was spent first, if there is one, and returns it for its slot.
// The caller holds the mutex.
func (c *Cache) forgetSpent(s *shelf) *entry {
	if s.spent.Len() == 0 {
		return nil
	}
	e := s.spent.Remove(s.spent.Front()).(*entry)
	e.shelf = nil
	delete(c.entries, e.number)
	return e
}

// makeRoom returns memory for a chunk. There are no more loads than slots, so one that is not being
// loaded is always left.
func (c *Cache) makeRoom() ([]byte, error) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if size := c.ChunkBytes(); c.inMemory.slots < c.capacity {
		memory, err := c.memory.Resize(c.capacity * size)
		if err != nil {
			return nil, err
		}
		start := c.inMemory.slots * size
		c.inMemory.slots++
		return memory[start:][:size:size], nil
	}
	if spent := c.forgetSpent(&c.inMemory); spent != nil {
		return spent.data, nil
	}

	oldest := c.inMemory.live.Front().Value.(*entry)
	if err := c.spill(oldest); err != nil {
		return nil, err
	}
	c.inMemory.live.Remove(oldest.place)
	c.inFile.add(oldest)
	data := oldest.data
	oldest.data = nil
	return data, nil
}

// spill copies a chunk to a slot of the file. The caller holds the mutex.
func (c *Cache) spill(e *entry) error {
	if c.file == nil {
		file, err := spool.CreateIn(c.folder)
		if err != nil {
			return err
		}
		c.file = file
	}
	if spent := c.forgetSpent(&c.inFile); spent != nil {
		e.slot = spent.slot
	} else {
		e.slot = c.inFile.slots
		c.inFile.slots++
	}
	_, err := c.file.WriteAt(e.data, e.slot*c.ChunkBytes())
	return err
}

// served records that some bytes of a chunk have been read.
func (c *Cache) served(e *entry, bytes int64) {
	if !e.used.Load() && !e.used.Swap(true) {
		c.readAheadOf(e.number)
	}
	left := e.unread.Add(-bytes)
	if justSpent := left <= 0 && left+bytes > 0; justSpent {
		c.mutex.Lock()
		defer c.mutex.Unlock()
		e.shelf.live.Remove(e.place)
		e.shelf.spent.PushBack(e)
	}
}
