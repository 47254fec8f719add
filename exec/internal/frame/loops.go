package frame

import "slices"

// A Loop writes some periods of the target, one after another and without a gap. Its nests lie under
// it, and fill a period with their inner axes.
type Loop[W any] struct {
	Start, Turns, Period int64
	Nests                []Nest[W]
}

// Loops returns the outermost loops that nests have in common, in the order of the target. It reports
// false if they have none, or leave holes in a period.
func Loops[W any](nests []Nest[W]) (loops []Loop[W], ok bool) {
	return appendLoops(make([]Loop[W], 0, len(nests)), nests)
}

func appendLoops[W any](loops []Loop[W], nests []Nest[W]) (_ []Loop[W], ok bool) {
	for stretch, group := range Interleaved(nests, Nest[W].Stretch) {
		r, pieces := Frame[W]{Stretch: stretch, Nests: group}.nextRows(mostPieces(group))
		if slices.ContainsFunc(pieces, func(n Nest[W]) bool { return n.skips(r) }) {
			return nil, false
		}

		for _, band := range bands(pieces, r) {
			switch {
			case band.isFull():
				loops = append(loops, band.lengthened())
			case band.Turns == 1: // The rest of the row belongs to other nests.
				loops, ok = appendLoops(loops, band.Unrolled())
				if !ok {
					return nil, false
				}
			default:
				return nil, false
			}
		}
	}
	return loops, true
}

// skips reports whether n takes steps of more than one row.
func (n Nest[W]) skips(r rows) bool { return len(n.Inner()) > 0 && n.Inner()[0].Stride > r.pitch }

// bands goes down the rows. Between those at which a nest starts or ends, all rows hold the same
// nests, and make a loop. The nests are in order, and none crosses or skips a row.
func bands[W any](nests []Nest[W], r rows) []Loop[W] {
	if len(nests) == 1 { // as in each of a triangle's thousands of rows
		only := nests[0].entering(r.pitch)
		return []Loop[W]{{only.Offset - r.column(only.Offset), only.Loop().Extent, r.pitch, []Nest[W]{only}}}
	}
	firstRow := func(n Nest[W]) int64 { return r.row(n.Offset) }
	endRow := func(n Nest[W]) int64 { return firstRow(n) + n.Loop().Extent }

	// Put each nest under the loop over rows, and find where the bands meet.
	waiting := make([]Nest[W], len(nests))
	edges := make([]int64, 0, 2*len(nests))
	for k, n := range nests {
		waiting[k] = n.entering(r.pitch)
		edges = append(edges, firstRow(waiting[k]), endRow(waiting[k]))
	}
	slices.Sort(edges)
	edges = slices.Compact(edges)

	// A nest is active from its first row to its last.
	var active []Nest[W]
	loops := make([]Loop[W], len(edges)-1)
	for k := range loops {
		row := edges[k]
		active = slices.DeleteFunc(active, func(n Nest[W]) bool { return endRow(n) <= row })
		for len(waiting) > 0 && firstRow(waiting[0]) == row {
			active = append(active, waiting[0])
			waiting = waiting[1:]
		}
		loops[k] = Loop[W]{r.origin + row*r.pitch, edges[k+1] - row, r.pitch, make([]Nest[W], len(active))}
		for j, n := range active {
			loops[k].Nests[j] = n.moved(n.Loop(), row-firstRow(n))
		}
	}
	return loops
}

// isFull reports whether the nests leave no hole in a period.
func (l Loop[W]) isFull() bool {
	filled := int64(0)
	for _, n := range l.Nests {
		filled += Elements(n.Inner())
	}
	return filled == l.Period
}

// Unrolled returns the nests of a loop of one turn, without that loop.
func (l Loop[W]) Unrolled() []Nest[W] {
	nests := make([]Nest[W], len(l.Nests))
	for k, n := range l.Nests {
		nests[k] = n.leaving()
	}
	return nests
}

// lengthened merges l with the loop inside it, for as long as every nest has that one too and merely
// continues along it.
func (l Loop[W]) lengthened() Loop[W] {
	for len(l.Nests[0].Inner()) > 0 {
		next := l.Nests[0].Inner()[0]
		breaks := func(n Nest[W]) bool { return !l.continues(n, next) }
		if next.Extent*next.Stride != l.Period || slices.ContainsFunc(l.Nests, breaks) {
			break
		}
		l.Turns *= next.Extent
		l.Period = next.Stride
		for k, n := range l.Nests {
			l.Nests[k] = n.leaving().entering(l.Period)
		}
	}
	return l
}

// continues reports whether n's first inner axis is like next, and ends where l's next turn starts.
func (l Loop[W]) continues(n Nest[W], next Axis) bool {
	inner := n.Inner()
	if len(inner) == 0 || inner[0].Extent != next.Extent || inner[0].Stride != next.Stride {
		return false
	}
	if n.Offset+Reach(inner[1:]) >= l.Start+next.Stride {
		return false
	}
	goesOn := func(outer, slope int64) bool { return outer == next.Extent*slope }
	return l.Turns == 1 || slices.EqualFunc(n.Loop().Slopes, inner[0].Slopes, goesOn)
}
