// Package budget divides a memory limit among the process, its threads and the data.
package budget

import (
	"cmp"
	"errors"
	"fmt"
	"runtime"

	"github.com/tlc/tlc/internal/sys/sysmem"
)

const (
	// process is about what tlc needs before it holds any data.
	process = 20 << 20
	// Thread is about what a thread takes for the engine's tiles or a codec's tables, garbage included.
	Thread = 6 << 20
	// LeastRoom is the floor under any room: smaller blocks would only be slower.
	LeastRoom = 1 << 20
	// lenient is the need that is never refused, since the process itself takes more.
	lenient = 16 << 20
	// unknownMachine stands in for the machine's memory, where the system does not tell.
	unknownMachine = 2 << 30
)

// Machine returns the bytes of memory that the machine or its cgroup allows.
func Machine() int64 { return cmp.Or(int64(sysmem.Allowed()), unknownMachine) }

// A Limit is what a job may use.
type Limit struct {
	Threads int
	Memory  int64 // resident, in bytes
}

// New returns a limit. 0 stands for a thread for each processor, and for half of the machine's memory.
func New(threads int, memory int64) (Limit, error) {
	if threads < 0 || memory < 0 {
		return Limit{}, errors.New("the number of threads and the memory limit cannot be negative")
	}
	if memory == 0 {
		memory = Machine() / 2
	}
	return Limit{Threads: cmp.Or(threads, runtime.GOMAXPROCS(0)), Memory: memory}, nil
}

// Share returns how many threads fit a quarter of the memory and leave the data the bytes that it
// needs, and the room that is then left for the data.
func (l Limit) Share(need int64) (threads int, room int64) {
	forThreads := min(l.Memory/4, l.Memory-process-need)
	fitting := max(min(int64(l.Threads), forThreads/Thread), 1)
	return int(fitting), max(l.Memory-process-fitting*Thread, l.Memory/4, LeastRoom)
}

// Room returns the most that data can have, which is beside one thread. It depends on the memory alone.
func (l Limit) Room() int64 {
	_, room := Limit{Threads: 1, Memory: l.Memory}.Share(0)
	return room
}

// A Shortage is the error for work that cannot be done within the limit.
type Shortage struct {
	Work string // as in "reading one chunk"
	Need int64  // of room, in bytes
}

func (s *Shortage) Error() string {
	mebibytes := (s.Need + process + Thread + 1<<20 - 1) >> 20
	return fmt.Sprintf("%s needs --memory %dMiB or more", s.Work, mebibytes)
}

// Check returns a [Shortage] if some work needs more than a room.
func Check(work string, need, room int64) error {
	if need > max(room, lenient) {
		return &Shortage{work, need}
	}
	return nil
}
