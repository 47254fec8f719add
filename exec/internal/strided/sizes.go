package strided

import (
	"github.com/tlc/tlc/exec/internal/kernel"
	"github.com/tlc/tlc/exec/internal/machine"
)

// sizesFor adapts the machine's sizes to where a job's stores go.
func sizesFor(o kernel.Options) *machine.Sizes {
	s := machine.Tuning
	if o.Streams() {
		return &s
	}

	// Only streamed lines wait for one another.
	s.Bank = 0
	s.Crowd = 0
	if o.Footprint < s.Cached {
		s.Band = s.Tile
	}
	if o.Footprint < s.Cached || o.Kernels.Streams() && (o.Footprint < s.Stream || o.Cached && !o.FromCache) {
		s.Strip = s.DstRun / 2
		return &s
	}
	// Ordinary stores to memory read the target first, so like the source it wants long runs.
	s.DstRun *= 2
	s.Band *= 4
	s.Strip = s.DstRun
	return &s
}
