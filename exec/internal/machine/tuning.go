package machine

import "github.com/klauspost/cpuid/v2"

// Sizes shape every schedule. They are in bytes, unless they say otherwise.
type Sizes struct {
	// For all jobs.
	Cached int // a job or a buffer smaller than this is taken to be in the cache
	Stream int // an output this large would only flush the cache, so its stores bypass it
	Thread int // the least work that repays waking a thread
	Task   int // the most that a worker writes between checks for cancellation
	Tile   int // a few buffers of this size fit the first-level cache
	Batch  int // of the widest element, for a formula that is computed in passes

	// For package strided.
	Band       int // what a kernel moves at a time from many runs of the source; it waits in the L2 cache
	SmallBlock int // a block whose source is in order already
	DstRun     int // a row long enough for memory to take it at full speed
	SrcRun     int // the same for a run of the source
	Strip      int // a row of a transposition
	Sweep      int // how far a large transposition follows the source before it turns to other columns
	Row        int // the longest row
	Piece      int // the part of a block that is staged at a time
	Pack       int // what is packed at a time
	Bank       int // streamed lines that lie multiples of this apart wait for one another; 0 if none do
	Crowd      int // a transposition whose columns crowd the cache takes only this many; 0: any number
	Blocks     int // a sweep is cut short to leave this many blocks, since tasks start and end in partial lines

	// For package weave.
	Period  int // the longest period of one kernel
	Periods int // all the periods of an output, but for the shortest
	Call    int // what a call of a kernel must write for its cost not to matter
	Canvas  int // what is assembled in the cache before it is streamed

	// For package tiled.
	MaxTile     int // a few fit the second-level cache
	MinStaged   int // a gather from less than this stays in the cache
	Stage       int // what a worker holds of a staged view; it fits the second-level cache
	MaxStage    int // the most, where that would make runs of under two lines
	ShuffleRows int // so many rows repay working out a shuffle
}

// Tuning has the sizes for this processor. Tests shrink them, so that small jobs take every path.
var Tuning = sizesFor(cpuid.CPU.Cache.L2, cpuid.CPU.Cache.L3, cpuid.CPU.VendorID)

// sizesFor derives the sizes from those of the caches, which are negative if unknown. Sizes beyond
// the usual are not believed: such a cache is shared among many cores.
func sizesFor(l2, l3 int, vendor cpuid.Vendor) Sizes {
	const kiB, miB = 1 << 10, 1 << 20
	l2 = min(max(l2, 512*kiB), 1*miB)
	l3 = min(max(l3, 8*miB), 32*miB)
	s := Sizes{
		Cached: l2, Stream: l3 / 4, Thread: 1 * miB, Task: 4 * miB, Tile: 16 * kiB, Batch: 4 * kiB,

		Band: 64 * kiB, SmallBlock: 16 * kiB, DstRun: 512, SrcRun: 8 * kiB, Strip: 512, Sweep: 4 * kiB,
		Row: 8 * kiB, Piece: 2 * kiB, Pack: 8 * kiB, Bank: 1 * kiB, Crowd: 32, Blocks: 128,

		Period: 16 * kiB, Periods: 96 * kiB, Call: 1 * kiB, Canvas: 1 * kiB,

		MaxTile: 128 * kiB, MinStaged: 64 * kiB, Stage: 1 * miB, MaxStage: 8 * miB, ShuffleRows: 512,
	}
	if vendor == cpuid.Intel {
		// Its streaming stores go anywhere at one speed, and it has few line buffers to read with.
		s.Strip = 128
		s.Bank = 0
	}
	return s
}
