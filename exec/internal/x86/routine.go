package x86

import (
	"runtime"
	"sync"
	"sync/atomic"
	"unsafe"
)

const (
	// maxRemembered bounds the routines that are kept for plans that will have the same code.
	maxRemembered = 256
	// maxMapped bounds the routines in memory. Each may be a mapping, of which a process has about 65,000.
	maxMapped = 16 << 10
)

// A Routine is code in executable memory. The memory is released when the Routine is garbage.
type Routine struct{ entry unsafe.Pointer }

var (
	mapped     atomic.Int64
	remembered struct {
		sync.Mutex
		byCode map[string]*Routine
	}
)

// Load makes code executable. It returns nil if the system refuses. No page is ever both writable
// and executable.
func Load(code Code) *Routine {
	remembered.Lock()
	defer remembered.Unlock()
	if r := remembered.byCode[string(code.Bytes)]; r != nil {
		return r
	}
	if mapped.Load() >= maxMapped {
		return nil
	}
	pages, err := mapExecutable(code.Bytes)
	if err != nil {
		return nil
	}

	mapped.Add(1)
	r := &Routine{unsafe.Pointer(&pages[code.entry])}
	runtime.AddCleanup(r, release, pages)
	if remembered.byCode == nil || len(remembered.byCode) == maxRemembered {
		remembered.byCode = map[string]*Routine{}
	}
	remembered.byCode[string(code.Bytes)] = r
	return r
}

func release(pages []byte) {
	if unmap(pages) == nil {
		mapped.Add(-1)
	}
}

// Run does one or more repeats. Nothing is checked: the caller vouches for every address. The goroutine
// cannot be preempted meanwhile. A memory fault becomes a panic, as it would in Go code.
func (r *Routine) Run(target unsafe.Pointer, sources []unsafe.Pointer, repeats int) {
	call(r.entry, target, unsafe.SliceData(sources), repeats)
	runtime.KeepAlive(r)
}
