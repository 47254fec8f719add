package strided

import "github.com/klauspost/cpuid/v2"

// limits are the sizes, in bytes, that shape a schedule. Tests shrink them.
type limits struct {
	block      int // a block whose source is in many runs; it waits in the L2 cache
	smallBlock int // a block whose source is in order already
	dstRun     int // a row long enough for memory to take it at full speed
	srcRun     int // the same for a run of the source
	row        int // the longest row
	piece      int // the part of a block that is staged at a time
	pack       int // the length of the runs that a packing copies
	window     int // the part of a mosaic that is assembled at a time
	prefetch   int // jobs smaller than this are taken to be in cache
	stream     int // jobs this large would only flush the cache
	thread     int // the least work that repays waking a thread
	task       int // the most work between checks for cancellation
}

var machine = limitsFor(cpuid.CPU.Cache.L2, cpuid.CPU.Cache.L3)

// cached returns the limits for ordinary stores. Those read the target first, so like the source
// it wants long runs.
func (l limits) cached() *limits {
	l.dstRun, l.block = 4*l.dstRun, 4*l.block
	return &l
}

// limitsFor derives the limits from the sizes of the caches, which are negative if unknown. Sizes
// beyond the usual are not believed: such a cache is shared among many cores.
func limitsFor(l2, l3 int) limits {
	l2, l3 = min(max(l2, 512<<10), 1<<20), min(max(l3, 8<<20), 32<<20)
	return limits{
		block: l2 / 16, smallBlock: 16 << 10, dstRun: 256, srcRun: 2 << 10, row: 8 << 10, piece: 2 << 10, pack: 256, window: l2 / 16,
		prefetch: l2, stream: l3 / 4, thread: 512 << 10, task: 8 << 20,
	}
}
