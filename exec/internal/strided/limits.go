package strided

import "github.com/klauspost/cpuid/v2"

// limits are the sizes, in bytes, that shape a schedule. Tests shrink them.
type limits struct {
	band       int // what a kernel moves at a time from many runs of the source; it waits in the L2 cache
	smallBlock int // a block whose source is in order already
	dstRun     int // a row long enough for memory to take it at full speed
	srcRun     int // the same for a run of the source
	strip      int // a row of a transposition
	sweep      int // how far a large transposition follows the source before it turns to other columns
	row        int // the longest row
	piece      int // the part of a block that is staged at a time
	pack       int // what is packed at a time
	window     int // the part of a mosaic that is assembled at a time
	prefetch   int // jobs smaller than this are taken to be in cache
	stream     int // jobs this large would only flush the cache
	thread     int // the least work that repays waking a thread
	task       int // the most work between checks for cancellation

	// Streamed lines that lie multiples of this apart wait for one another. It is 0 if none do.
	bank int
	// A transposition whose columns crowd the cache takes only this many, unless it is 0.
	crowd int
	// A sweep is cut short to leave this many blocks, since each task starts and ends in partial lines.
	blocks int
}

var machine = limitsFor(cpuid.CPU.Cache.L2, cpuid.CPU.Cache.L3, cpuid.CPU.VendorID)

// limitsFor derives the limits from the sizes of the caches, which are negative if unknown. Sizes
// beyond the usual are not believed: such a cache is shared among many cores.
func limitsFor(l2, l3 int, vendor cpuid.Vendor) limits {
	l2, l3 = min(max(l2, 512<<10), 1<<20), min(max(l3, 8<<20), 32<<20)
	l := limits{
		band: 64 << 10, smallBlock: 16 << 10, dstRun: 512, srcRun: 8 << 10, strip: 512, sweep: 4 << 10,
		row: 8 << 10, piece: 2 << 10, pack: 8 << 10, window: 64 << 10,
		prefetch: l2, stream: l3 / 4, thread: 512 << 10, task: 8 << 20,
		bank: 1 << 10, crowd: 32, blocks: 128,
	}
	if vendor == cpuid.Intel {
		// Its streaming stores go anywhere at one speed, and it has few line buffers to read with.
		l.strip, l.bank = 128, 0
	}
	return l
}

// cached returns the limits for ordinary stores to memory. Those read the target first, so like the source
// it wants long runs.
func (l limits) cached() *limits {
	l.dstRun, l.band = 2*l.dstRun, 4*l.band
	l.strip, l.bank, l.crowd = l.dstRun, 0, 0
	return &l
}

// inCache returns the limits for a job whose target stays in the cache.
func (l limits) inCache() *limits {
	l.strip, l.bank, l.crowd = l.dstRun/2, 0, 0
	return &l
}
