package filejob

import (
	"cmp"
	"errors"
	"runtime"

	"github.com/tlc/tlc/internal/sys/sysmem"
)

// Options are what every job takes. The zero value gives the command's defaults, and says nothing.
type Options struct {
	Threads int   // 0 means one for each processor
	Memory  int64 // in bytes; 0 means half of what the machine or its cgroup allows
	// Format names the format of the outputs, whatever their extensions say.
	Format string
	// Overwrite allows a target that is a store, or a folder that is not empty.
	Overwrite bool
	// DryRun finds every error that the headers show, and writes nothing.
	DryRun bool
	Store  StoreOptions

	// These may be nil, and may be called from any goroutine.
	Note, Warn func(message string)
	Progress   func(done, total int64) // in bytes of output

	wave *waveMember // nil unless the job is one file of a batch
}

const (
	// processMemory is about what tlc needs before it holds any data.
	processMemory = 20 << 20
	// threadMemory is about what the engine takes for each thread's tiles, garbage included.
	threadMemory = 6 << 20
	// leastMemory is the floor under any limit: smaller blocks would only be slower.
	leastMemory = 1 << 20
	// unknownMemory stands in for the machine's, where the system does not tell.
	unknownMemory = 2 << 30
)

func (o Options) check() error {
	if o.Threads < 0 || o.Memory < 0 {
		return errors.New("the number of threads and the memory limit cannot be negative")
	}
	return nil
}

// memoryLimit returns Memory, or its default.
func (o Options) memoryLimit() int64 {
	if o.Memory > 0 {
		return o.Memory
	}
	return MachineMemory() / 2
}

// MachineMemory returns the bytes of memory that the machine or its cgroup allows.
func MachineMemory() int64 { return cmp.Or(int64(sysmem.Allowed()), unknownMemory) }

// Share divides the memory limit. It returns how many of the wanted threads fit a quarter of it,
// and the room that is left for tensors.
func (o Options) Share() (threads int, room int64) {
	limit := o.memoryLimit()
	wanted := cmp.Or(o.Threads, runtime.GOMAXPROCS(0))
	fitting := max(min(int64(wanted), limit/4/threadMemory), 1)
	return int(fitting), max(limit-processMemory-fitting*threadMemory, limit/4, leastMemory)
}

// withListeners returns the options with a function that does nothing for each that is nil.
func (o Options) withListeners() Options {
	if o.Note == nil {
		o.Note = func(string) {}
	}
	if o.Warn == nil {
		o.Warn = func(string) {}
	}
	if o.Progress == nil {
		o.Progress = func(int64, int64) {}
	}
	return o
}
