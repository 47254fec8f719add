package strided

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/tlc/tlc/exec/internal/ints"
	"github.com/tlc/tlc/exec/internal/kernel"
	"github.com/tlc/tlc/exec/internal/machine"
)

// A part is the schedule of one nest.
type part struct {
	choice
	set    kernel.Set
	stream bool

	loops   []Axis // around the blocks, innermost first
	rowLoop int    // which of them goes over the chunks of rows; the first goes over those of columns
	blocks  int

	dstRows, srcRows []int
	aligned          bool // every row starts on a line if the first does
	touching         bool // rows continue one another in the target
	innerSpan        span // of the source, for one step of both groups' last axes

	// A kernel that cannot write a block where it belongs builds it in a stage, a piece at a time.
	padded     bool // the kernel writes more than the block
	compact    bool // see compacts
	pieceWidth int
	stageRows  []int // where each row of a piece lies in the stage
	stageSize  int

	packing *packing

	runs      []int // where the runs of the source that a block reads start; nil if all is in cache
	runLength int
	runBits   int // the union of their bits, to tell their alignment

	fetchesTarget bool // the source is in the cache, but the target is not, and cannot be streamed
}

// newPart schedules a box.
func newPart(b box, o kernel.Options) *part {
	sizes := sizesFor(o)
	p := &part{choice: choose(b, o.Kernels, sizes), set: o.Kernels}
	rows := p.rows.largest()
	p.dstRows, p.srcRows = offsets(rows, dstStride), offsets(rows, srcStride)
	p.orderLoops()

	// Decide whether to stream.
	offLine := func(a Axis) bool { return a.Extent > 1 && a.Dst%machine.Line != 0 }
	p.aligned = !slices.ContainsFunc(p.loops, offLine) && !slices.ContainsFunc(rows, offLine)
	p.touching = p.rowsTouch()
	hasWholeLines := b.stretch() >= minStretch || b.inWholeLines() || o.FromCache && b.stretch() >= machine.Line
	p.stream = o.Streams() && p.pitch == p.size && hasWholeLines

	// Decide whether blocks go through the stage.
	p.innerSpan = span{0, p.size}
	for _, g := range []*group{&p.cols, &p.rows} {
		for _, a := range g.axes[:len(g.axes)-1] {
			p.innerSpan = p.innerSpan.along(a.Extent, a.Src)
		}
	}
	p.compact = p.compacts()
	p.padded = p.needsStage()
	if p.stream || p.padded {
		p.planStage(sizes)
	}

	// Beyond the cache, plan what to prefetch.
	if o.Footprint >= sizes.Cached && !o.FromCache {
		p.findRuns()
		_, src := b.spans()
		p.fetchesTarget = o.Streams() && !p.stream && src.high-src.low < sizes.Stream/2
		p.packing = newPacking(p, o.Footprint, sizes)
	}
	return p
}

// minStretch is the shortest piece of the target with enough whole lines in it to stream them.
const minStretch = 4 * machine.Line

// orderLoops puts innermost the loops that continue a block's rows in the target, so that the line
// which two blocks share is finished by the next block. The others walk the source in order.
func (p *part) orderLoops() {
	cols, rows := p.cols.loop(), p.rows.loop()
	rest := append(slices.Clip(p.axes), rows)
	slices.SortStableFunc(rest, bySource)
	p.loops = append(make([]Axis, 0, len(rest)+1), cols)
	for row := p.cols.count() * p.pitch; row < longRow; {
		k := slices.IndexFunc(rest, func(a Axis) bool { return a.Dst == row })
		if k < 0 {
			break
		}
		row *= rest[k].Extent
		p.loops = append(p.loops, rest[k])
		rest = slices.Delete(rest, k, k+1)
	}
	p.loops = append(p.loops, rest...)
	p.rowLoop = 1 + slices.Index(p.loops[1:], rows)
	p.blocks = count(p.loops)
}

// longRow is the length of a row at which the lines at its ends no longer matter.
const longRow = 8 << 10

func (p *part) planStage(sizes *machine.Sizes) {
	m := p.mover
	p.pieceWidth = max(count(p.cols.largest()), m.MinWidth)
	if m.Periodic() && p.stream {
		p.pieceWidth = min(p.pieceWidth, roundUp(ints.CeilDiv(sizes.Piece, p.size), m.MinWidth))
	}
	height := roundUp(max(1, min(sizes.Piece/(p.pieceWidth*p.size), len(p.dstRows))), m.MinHeight)
	// A row has room for a remainder and a spill.
	pitch := oddLines((p.pieceWidth+m.MinWidth)*p.size + machine.Line)
	if p.compact {
		pitch = p.cols.count() * p.size
	}
	p.stageRows = offsets([]Axis{{Extent: height, Dst: pitch}}, dstStride)
	p.stageSize = max(height*pitch+2*machine.Line, kernel.StageSize)
}

// findRuns describes the source of a band, in address order, taking gaps of less than a line as read.
func (p *part) findRuns() {
	rows := p.rows.largest()
	if p.band > 0 {
		rows = []Axis{{Extent: p.band, Src: p.size}}
	}
	axes := slices.Concat(p.cols.largest(), rows)
	slices.SortFunc(axes, bySource)
	run := span{0, p.size}
	for len(axes) > 0 && ints.Abs(axes[0].Src) < run.high-run.low+machine.Line {
		run = run.along(axes[0].Extent, axes[0].Src)
		axes = axes[1:]
	}
	if count(axes) > maxRows {
		return
	}
	p.runs = offsets(axes, srcStride)
	p.runLength = run.high - run.low
	for k := range p.runs {
		p.runs[k] += run.low
		p.runBits |= p.runs[k]
	}
}

func (p *part) String() string {
	var loops []string
	for _, a := range slices.Backward(p.loops) {
		if a.Extent > 1 {
			loops = append(loops, strconv.Itoa(a.Extent))
		}
	}
	blocks := "1 block"
	if p.blocks > 1 {
		blocks = strings.Join(loops, "×") + " blocks"
	}
	name := p.mover.Name
	if p.packing != nil {
		name = "packed " + name
	}
	if p.band > 0 {
		name += fmt.Sprintf(" in bands of %d rows", p.band)
	}
	return fmt.Sprintf("%v %s; %s of %d×%d elements of %d B; %s",
		p.set, name, blocks, p.rows.usualCount(), p.cols.usualCount(), p.size, kernel.Stores(p.stream))
}
