package codec

import (
	"slices"
	"sync"
	"weak"
)

// What is as large as a chunk is taken from scratch that the caller lends, so that the caller can
// count it and free it. Only the tables of coders, and Blosc's blocks, lie on the heap.

// Take returns an empty buffer with room for n bytes, and the rest of the scratch. If that is too
// short, the buffer comes from the heap.
func Take(scratch []byte, n int) (buffer, rest []byte) {
	if n > len(scratch) {
		return make([]byte, 0, n), scratch
	}
	return scratch[:0:n], scratch[n:]
}

// extend makes a buffer n bytes longer, and returns it and the new part.
func extend(buffer []byte, n int) (whole, added []byte) {
	whole = slices.Grow(buffer, n)[:len(buffer)+n]
	return whole, whole[len(buffer):]
}

// A recycler keeps idle values, by their settings, until the next garbage collection. It has no more
// of them than were in use at once, whereas a sync.Pool keeps one for each processor.
type recycler[Settings comparable, T any] struct {
	mutex sync.Mutex
	idle  map[Settings][]weak.Pointer[T]
}

// get returns an idle value, or nil.
func (r *recycler[Settings, T]) get(s Settings) *T {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	for last := len(r.idle[s]) - 1; last >= 0; last-- {
		value := r.idle[s][last].Value()
		r.idle[s] = r.idle[s][:last]
		if value != nil {
			return value
		}
	}
	return nil
}

func (r *recycler[Settings, T]) put(s Settings, value *T) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if r.idle == nil {
		r.idle = map[Settings][]weak.Pointer[T]{}
	}
	r.idle[s] = append(r.idle[s], weak.Make(value))
}

// unset is the settings of what has none.
type unset struct{}
