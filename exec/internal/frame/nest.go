package frame

import "slices"

// A Nest is loops that write a target at affine positions. However it is cut, it keeps its Work, and
// keeps track of some Values that are affine too, such as the addresses that it reads. The slices are
// shared between nests, and never changed.
type Nest[W any] struct {
	Work   W
	Offset int64   // the position at index 0
	Values []int64 // at index 0
	Axes   []Axis  // from the outermost
	Depth  int     // how many of the axes are common loops that the nest lies under
}

// An Axis is one loop of a nest.
type Axis struct {
	Extent int64
	Stride int64   // of the position
	Slopes []int64 // of the values
}

// Inner returns the axes under the common loops. Their strides descend, and none has an extent of 1.
func (n Nest[W]) Inner() []Axis { return n.Axes[n.Depth:] }

// Loop returns the axis of the innermost common loop. Its extent may be more than that loop's turns.
func (n Nest[W]) Loop() Axis { return n.Axes[n.Depth-1] }

// Stretch returns the positions that the inner axes span.
func (n Nest[W]) Stretch() Stretch { return Stretch{n.Offset, n.Offset + Reach(n.Inner()) + 1} }

// Elements returns the number of indices of some axes.
func Elements(axes []Axis) int64 {
	elements := int64(1)
	for _, a := range axes {
		elements *= a.Extent
	}
	return elements
}

// Reach returns how far some axes move in the target.
func Reach(axes []Axis) (reach int64) {
	for _, a := range axes {
		reach += (a.Extent - 1) * a.Stride
	}
	return reach
}

// moved returns n after some steps along an axis.
func (n Nest[W]) moved(a Axis, steps int64) Nest[W] {
	if steps == 0 {
		return n
	}
	n.Offset += steps * a.Stride
	n.Values = slices.Clone(n.Values)
	for k, slope := range a.Slopes {
		n.Values[k] += steps * slope
	}
	return n
}

// part returns rows*columns steps of axis k from start on, as an axis of rows and one of columns.
func (n Nest[W]) part(k int, start, rows, columns int64) Nest[W] {
	own := n.Axes[k]
	var axes []Axis
	if rows > 1 {
		row := Axis{rows, columns * own.Stride, make([]int64, len(own.Slopes))}
		for j, slope := range own.Slopes {
			row.Slopes[j] = columns * slope
		}
		axes = append(axes, row)
	}
	if columns > 1 {
		axes = append(axes, Axis{columns, own.Stride, own.Slopes})
	}
	n = n.moved(own, start)
	n.Axes = slices.Concat(n.Axes[:k], axes, n.Axes[k+1:])
	return n
}

// entering returns n under one more common loop, which moves by a pitch. That is n's first inner
// axis, or else a new one of one turn.
func (n Nest[W]) entering(pitch int64) Nest[W] {
	if inner := n.Inner(); len(inner) == 0 || inner[0].Stride != pitch {
		once := Axis{1, pitch, make([]int64, len(n.Values))}
		n.Axes = slices.Concat(n.Axes[:n.Depth], []Axis{once}, inner)
	}
	n.Depth++
	return n
}

// leaving returns n in the first turn of its innermost common loop, without that loop.
func (n Nest[W]) leaving() Nest[W] {
	n.Axes = slices.Concat(n.Axes[:n.Depth-1], n.Inner())
	n.Depth--
	return n
}
