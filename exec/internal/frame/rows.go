package frame

import "slices"

// rows cut a target at origin plus each multiple of pitch.
type rows struct{ origin, pitch int64 }

// row and column say where a position lies. It is not before the origin.
func (r rows) row(position int64) int64    { return (position - r.origin) / r.pitch }
func (r rows) column(position int64) int64 { return (position - r.origin) % r.pitch }

// sideways returns the first of n's inner axes that does not move by whole rows, and how far all
// such axes reach.
func (n Nest[W]) sideways(r rows) (outermost int, reach int64) {
	for k := len(n.Axes) - 1; k >= n.Depth; k-- {
		if a := n.Axes[k]; a.Stride%r.pitch != 0 {
			outermost = k
			reach += (a.Extent - 1) * a.Stride
		}
	}
	return outermost, reach
}

// crosses reports whether n runs over the end of a row.
func (n Nest[W]) crosses(r rows) bool {
	_, reach := n.sideways(r)
	return r.column(n.Offset)+reach >= r.pitch
}

func anyCrosses[W any](nests []Nest[W], r rows) bool {
	return slices.ContainsFunc(nests, func(n Nest[W]) bool { return n.crosses(r) })
}

// inRows cuts nests into pieces that cross no row's end, in the order of the target. It reports false
// if one cannot be cut so.
func inRows[W any](nests []Nest[W], r rows) (pieces []Nest[W], ok bool) {
	if !anyCrosses(nests, r) {
		return nests, true
	}
	for _, n := range nests {
		if !n.crosses(r) {
			pieces = append(pieces, n)
			continue
		}
		cut, ok := n.cut(r)
		if !ok {
			return nil, false
		}
		pieces = append(pieces, cut...)
	}
	return inOrder(pieces, Nest[W].Stretch), true
}

// cut makes the axis by which n crosses rows into a head, which ends a row, then whole rows, and a tail:
//
//	. . . h h
//	w w w w w
//	w w w w w
//	t t . . .
//
// That takes an axis whose steps divide a row, and of which no step lies in two rows.
func (n Nest[W]) cut(r rows) (pieces []Nest[W], ok bool) {
	k, reach := n.sideways(r)
	a := n.Axes[k]
	column := r.column(n.Offset)
	withinStep := reach - (a.Extent-1)*a.Stride
	if r.pitch%a.Stride != 0 || column%a.Stride+withinStep >= a.Stride {
		return nil, false
	}

	perRow := r.pitch / a.Stride
	head := (perRow - column/a.Stride) % perRow
	whole := (a.Extent - head) / perRow
	tail := (a.Extent - head) % perRow
	if head > 0 {
		pieces = append(pieces, n.part(k, 0, 1, head))
	}
	if whole > 0 {
		pieces = append(pieces, n.part(k, head, whole, perRow))
	}
	if tail > 0 {
		pieces = append(pieces, n.part(k, a.Extent-tail, 1, tail))
	}
	return pieces, true
}
