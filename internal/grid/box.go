// Package grid is the geometry of arrays that are cut into cells: boxes of indices, regular grids
// of them, and copies between dense arrays that each hold a box.
package grid

import "slices"

// A Box is the indices i with Start[k] <= i[k] < Start[k]+Size[k].
type Box struct{ Start, Size []int64 }

// Whole returns the box of all indices into a shape.
func Whole(shape []int64) Box { return Box{make([]int64, len(shape)), shape} }

// Len returns the number of indices in b.
func (b Box) Len() int64 { return Volume(b.Size) }

// End returns the first coordinate past b along axis k.
func (b Box) End(k int) int64 { return b.Start[k] + b.Size[k] }

// With returns b with axis k replaced.
func (b Box) With(k int, start, size int64) Box {
	b = Box{slices.Clone(b.Start), slices.Clone(b.Size)}
	b.Start[k] = start
	b.Size[k] = size
	return b
}

// Meet returns the indices that lie in both boxes.
func (b Box) Meet(other Box) Box {
	met := Whole(make([]int64, len(b.Size)))
	for k := range b.Size {
		met.Start[k] = max(b.Start[k], other.Start[k])
		met.Size[k] = max(min(b.End(k), other.End(k))-met.Start[k], 0)
	}
	return met
}

// Hull returns the least box that holds both.
func (b Box) Hull(other Box) Box {
	hull := Whole(make([]int64, len(b.Size)))
	for k := range b.Size {
		hull.Start[k] = min(b.Start[k], other.Start[k])
		hull.Size[k] = max(b.End(k), other.End(k)) - hull.Start[k]
	}
	return hull
}

// Tiles returns how many tiles of a shape cover b.
func (b Box) Tiles(shape []int64) int64 {
	count := int64(1)
	for k, size := range b.Size {
		count *= CeilDiv(size, shape[k])
	}
	return count
}

// Tile returns the nth of those tiles, in row-major order. The last along each axis ends with b.
func (b Box) Tile(shape []int64, n int64) Box {
	tile := Whole(make([]int64, len(shape)))
	for k := len(shape) - 1; k >= 0; k-- {
		along := CeilDiv(b.Size[k], shape[k])
		skip := n % along * shape[k]
		tile.Start[k] = b.Start[k] + skip
		tile.Size[k] = min(shape[k], b.Size[k]-skip)
		n /= along
	}
	return tile
}

// Leading returns the largest box that starts at a row-major position in a shape, and holds only
// the next count positions or fewer. The rank and the count must be 1 or more.
func Leading(shape []int64, position, count int64) Box {
	box := Box{Unravel(position, shape), slices.Repeat([]int64{1}, len(shape))}
	for k := len(shape) - 1; k >= 0 && count > 0; k-- {
		box.Size[k] = min(count, shape[k]-box.Start[k])
		if box.Size[k] < shape[k] {
			break
		}
		count /= shape[k]
	}
	return box
}

// Unravel returns the index at a row-major position in a shape.
func Unravel(position int64, shape []int64) []int64 {
	index := make([]int64, len(shape))
	for k := len(shape) - 1; k >= 0; k-- {
		index[k] = position % shape[k]
		position /= shape[k]
	}
	return index
}

// Strides returns the strides of a dense row-major array.
func Strides(shape []int64) []int64 {
	strides := make([]int64, len(shape))
	stride := int64(1)
	for k := len(shape) - 1; k >= 0; k-- {
		strides[k] = stride
		stride *= shape[k]
	}
	return strides
}

// Volume returns the product of the sizes.
func Volume(shape []int64) int64 {
	volume := int64(1)
	for _, size := range shape {
		volume *= size
	}
	return volume
}

// Dot returns the sum of the products a[k]*b[k].
func Dot(a, b []int64) int64 {
	sum := int64(0)
	for k := range a {
		sum += a[k] * b[k]
	}
	return sum
}

// CeilDiv rounds a/b up, for a >= 0 and b > 0.
func CeilDiv(a, b int64) int64 { return a/b + min(a%b, 1) }

// Convert returns a list of sizes in another integer type. It keeps nil.
func Convert[To, From int | int64](sizes []From) []To {
	if sizes == nil {
		return nil
	}
	converted := make([]To, len(sizes))
	for k, size := range sizes {
		converted[k] = To(size)
	}
	return converted
}
