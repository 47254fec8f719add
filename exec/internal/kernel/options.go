package kernel

import "github.com/tlc/tlc/exec/internal/machine"

// Options say what a schedule may use, and what surrounds it.
type Options struct {
	Kernels   Set
	Threads   int  // the most goroutines to use; 0 means 1
	Footprint int  // bytes that the whole job writes, of which the schedule may be one part; 0: its own
	Cached    bool // the target is about to be read: no streaming stores
	FromCache bool // the source is a tile that has just been made; the next one may continue its rows
	Frugal    bool // a memory limit leaves each thread only a few MiB
}

// Streams reports whether the job's stores should bypass the cache.
func (o Options) Streams() bool {
	return o.Kernels.Streams() && !o.Cached && o.Footprint >= machine.Tuning.Stream
}

// tasksPerThread lets threads finish together, though they run at different speeds.
const tasksPerThread = 8

// Share returns the threads and the tasks for writing some bytes, which come in units that cannot be cut.
func (o Options) Share(bytes, units int) (threads, tasks int) {
	threads = max(1, min(o.Threads, units, bytes/machine.Tuning.Thread))
	tasks = 1 + bytes/machine.Tuning.Task
	if threads > 1 {
		tasks = max(tasks, tasksPerThread*threads)
	}
	return threads, min(tasks, units)
}

// TaskStart returns the first unit of a task. Tasks shrink steadily: long ones keep prefetching
// busy, and short ones at the end let the threads finish together.
func TaskStart(task, tasks, units int) int {
	left := float64(tasks-task) / float64(tasks)
	return units - (tasks - task) - int(float64(units-tasks)*left*left)
}

// Stores names the kind of store, for the description of a schedule.
func Stores(streaming bool) string {
	if streaming {
		return "streaming stores"
	}
	return "cached stores"
}
