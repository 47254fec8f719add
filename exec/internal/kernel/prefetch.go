package kernel

const (
	volley     = 4    // prefetches that are issued together
	volleyCost = 1024 // in the credit that kernels earn by writing lines
)

// A Prefetch is memory that vector kernels request bit by bit while they work, so that the next
// block's source arrives in address order, whatever order it is read in. The zero value is idle.
type Prefetch struct {
	runs           []int
	gap            int // bytes between the requests of a volley
	toLast         int // from the start of a run to its last volley
	pace, credit   int
	base, at, last uintptr
	next           int
}

// Start requests length bytes at each of the offsets from base, spread evenly over the time that
// it takes to write the given number of bytes. The addresses need not be valid.
func (p *Prefetch) Start(base uintptr, offsets []int, length, written int) {
	if len(offsets) == 0 {
		p.Stop()
		return
	}

	// A short run has one volley, spread over it. A longer one has a volley for every few lines.
	p.runs = offsets
	p.gap = min(Line, (length-1)/(volley-1))
	p.toLast = max(0, length-1-(volley-1)*Line)

	// Each line that is written earns its share of all the volleys.
	volleys := len(offsets) * (1 + (p.toLast+volley*Line-1)/(volley*Line))
	p.pace = volleys*volleyCost*Line/written + 1
	p.credit = 0

	// Start at the first run.
	p.base = base
	p.at = base + uintptr(offsets[0])
	p.next = 1
	p.last = p.at + uintptr(p.toLast)
}

// ToFetch returns the length to request of some runs, given the union of the bits of their addresses.
// If they all start on a line, the first byte of the last line is enough.
func ToFetch(length int, addresses uintptr) int {
	if addresses%Line == 0 {
		return length - (length-1)%Line
	}
	return length
}

// Stop makes p idle.
func (p *Prefetch) Stop() { p.pace, p.credit = 0, 0 }

// Touch is prefetching for the portable set. It reads a byte of each line of some runs, as far as
// they lie in buffer: loads that nothing waits for reach memory many at a time. The result is
// there only so that the loads are compiled.
//
//go:noinline
func Touch(buffer []byte, base int, offsets []int, length int) (junk byte) {
	for _, offset := range offsets {
		start := min(max(base+offset, 0), len(buffer))
		run := buffer[start:min(start+length, len(buffer))]
		for k := 0; k < len(run); k += Line {
			junk |= run[k]
		}
	}
	return junk
}
