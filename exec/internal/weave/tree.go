package weave

import (
	"slices"

	"github.com/tlc/tlc/exec/internal/machine"
)

// shortPeriod is the most bytes of a period that costs too little to count.
const shortPeriod = 256

// A branch is a loop that writes some periods of the target without a gap. Under depth branches, a
// strand's first depth axes are their loops; here the next one is this branch's.
type branch struct {
	dst, count, period int // in elements
	strands            []strand
	// The parts of a period, in order, unless one kernel writes it.
	body []branch
	// calls is how many calls of kernels the whole branch takes.
	calls int
}

// sequence returns the branches of strands that lie under some loops, which turn repeats times in
// all. It reports false if the strands leave holes in a period, or follow no common loops.
func (b *builder) sequence(strands []strand, depth, repeats int) (branches []branch, ok bool) {
	stretchOf := func(s strand) stretch { return stretch{s.dst, s.dst + s.reach(depth) + 1} }
	for _, group := range interleaved(strands, stretchOf) {
		pitch := 0
		for _, s := range group {
			if len(s.axes) > depth {
				pitch = max(pitch, s.axes[depth].dst)
			}
		}
		if pitch == 0 { // A single element is a loop of one turn.
			once := axis{extent: 1, dst: 1, src: make([]int, len(group[0].reads))}
			branches = append(branches, branch{group[0].dst, 1, 1, []strand{group[0].withAxes(depth, 0, once)}, nil, 1})
			continue
		}
		more, ok := b.byRows(group, depth, pitch, repeats)
		if !ok {
			return nil, false
		}
		branches = append(branches, more...)
	}
	return branches, true
}

// byRows sees the target of some interleaved strands as rows of a pitch, which is their longest
// stride. Between the rows at which a strand starts or ends, all rows are alike, and make a branch.
func (b *builder) byRows(strands []strand, depth, pitch, repeats int) (branches []branch, ok bool) {
	rowed := make([]strand, len(strands))
	for k, s := range strands {
		rowed[k] = s.inRows(depth, pitch)
	}
	origin, ok := rowOrigin(rowed, depth, pitch)
	if !ok {
		return nil, false
	}
	firstRow := func(s *strand) int { return (s.dst - origin) / pitch }
	edges := make([]int, 0, 2*len(strands))
	for _, s := range rowed {
		edges = append(edges, firstRow(&s), firstRow(&s)+s.axes[depth].extent)
	}
	slices.Sort(edges)
	edges = slices.Compact(edges)

	// Go down the rows. The strands come in the order of their first rows, and are active until their last.
	var active []strand
	for k, first := range edges[:len(edges)-1] {
		active = slices.DeleteFunc(active, func(s strand) bool { return firstRow(&s)+s.axes[depth].extent <= first })
		for len(rowed) > 0 && firstRow(&rowed[0]) == first {
			active = append(active, rowed[0])
			rowed = rowed[1:]
		}
		br := branch{dst: origin + first*pitch, count: edges[k+1] - first, period: pitch, strands: make([]strand, len(active))}
		filled := 0
		for j, s := range active {
			br.strands[j] = s.moved(s.axes[depth], first-firstRow(&s))
			filled += s.elements(depth + 1)
		}
		var more []branch
		switch {
		case filled == pitch:
			more, ok = b.grow(br, depth, repeats)
		case br.count == 1: // The rest of the row belongs to other strands.
			more, ok = b.dissolve(br, depth, repeats)
		default:
			ok = false
		}
		if !ok {
			return nil, false
		}
		branches = append(branches, more...)
	}
	return branches, true
}

// rowOrigin returns a start for rows of a pitch, at which no strand's row is cut in two. Most often
// that is where the first strand starts, or else a multiple of the pitch.
func rowOrigin(strands []strand, depth, pitch int) (origin int, ok bool) {
	first := strands[0].dst
	for _, origin := range [...]int{first, first - first%pitch} {
		isCut := func(s strand) bool { return (s.dst-origin)%pitch+s.reach(depth+1) >= pitch }
		if !slices.ContainsFunc(strands, isCut) {
			return origin, true
		}
	}
	return 0, false
}

// inRows returns s with an axis at depth that moves by rows of a pitch. That is its own, or the outer
// part of its own, or else a new one of one turn.
func (s strand) inRows(depth, pitch int) strand {
	rows := axis{extent: 1, dst: pitch}
	if len(s.axes) == depth {
		rows.src = make([]int, len(s.reads))
		return s.withAxes(depth, 0, rows)
	}
	own := s.axes[depth]
	if own.dst == pitch {
		return s
	}
	rows.src = make([]int, len(s.reads))
	perRow := pitch / own.dst
	if pitch%own.dst != 0 || own.extent%perRow != 0 {
		return s.withAxes(depth, 0, rows)
	}
	rows.extent = own.extent / perRow
	for k, stride := range own.src {
		rows.src[k] = stride * perRow
	}
	own.extent = perRow
	return s.withAxes(depth, 1, rows, own)
}

// grow completes a branch, or replaces one of a single turn by its body. A period becomes one kernel
// if it is short enough, and its parts would be too short to repay a call each.
func (b *builder) grow(br branch, depth, repeats int) ([]branch, bool) {
	br.absorb(depth)
	br.calls = 1
	repeats *= br.count

	// A period costs time and code by its length, so a long one must be written several times.
	bytes := br.period * b.target.Size
	mayFlatten := bytes <= shortPeriod || bytes <= machine.Tuning.Period && repeats >= minRepeats && b.flattened < machine.Tuning.Periods
	if br.period == 1 || mayFlatten && bytes < machine.Tuning.Call {
		return b.flatten(br), true
	}

	if br.count == 1 {
		return b.dissolve(br, depth, repeats)
	}

	// Only the body tells how many calls a longer period would save. Streaming wants the fewest.
	flattenedBefore := b.flattened
	body, ok := b.sequence(br.strands, depth+1, repeats)
	calls := 0
	for _, part := range body {
		calls += part.calls
	}
	if mayFlatten && (!ok || bytes < calls*machine.Tuning.Call || b.stream) {
		b.flattened = flattenedBefore
		return b.flatten(br), true
	}
	br.body = body
	br.calls = br.count * calls
	return []branch{br}, ok
}

// dissolve returns the body of a branch of one turn.
func (b *builder) dissolve(br branch, depth, repeats int) ([]branch, bool) {
	for k, s := range br.strands {
		br.strands[k] = s.withAxes(depth, 1)
	}
	return b.sequence(br.strands, depth, repeats)
}

// flatten counts br's period against the limit for all.
func (b *builder) flatten(br branch) []branch {
	if bytes := br.period * b.target.Size; bytes > shortPeriod {
		b.flattened += bytes
	}
	return []branch{br}
}

// absorb merges the branch's loop with the next, for as long as every strand has that one too and
// merely continues along it.
func (br *branch) absorb(depth int) {
	for len(br.strands[0].axes) > depth+1 {
		next := br.strands[0].axes[depth+1]
		if next.extent*next.dst != br.period || slices.ContainsFunc(br.strands, func(s strand) bool { return !br.continues(s, depth, next) }) {
			return
		}
		br.count *= next.extent
		br.period = next.dst
		for k, s := range br.strands {
			br.strands[k] = s.withAxes(depth, 1)
		}
	}
}

// continues reports whether the axis of s after depth is like next, and ends where the branch's next turn starts.
func (br *branch) continues(s strand, depth int, next axis) bool {
	if len(s.axes) <= depth+1 {
		return false
	}
	outer, inner := s.axes[depth], s.axes[depth+1]
	if inner.extent != next.extent || inner.dst != next.dst || s.dst-br.dst+s.reach(depth+2) >= next.dst {
		return false
	}
	for k, stride := range outer.src {
		if br.count > 1 && stride != inner.extent*inner.src[k] {
			return false
		}
	}
	return true
}
