package blocks

import (
	"github.com/tlc/tlc/internal/grid"
	"github.com/tlc/tlc/internal/interval"
	"github.com/tlc/tlc/ir"
)

// Footprint bounds the elements that a plan reads of an input, which is a row-major array of a shape
// with elements of width bytes. The plan may see those bytes as elements of another width.
func Footprint(plan *ir.Plan, input int, shape []int64, width int64) grid.Footprint {
	var f grid.Footprint
	var picked, spanned float64 // by the gathers, in bytes
	for _, output := range plan.Outputs {
		for _, r := range output.Regions {
			_, accesses := accessesOf(len(r.Extents), len(plan.Inputs), r.Valid, r.Value)
			for _, a := range accesses {
				if a.buffer.Input != input || grid.Volume(shape)*width == 0 {
					continue
				}
				lattice := a.address(r.Extents).lattice(shape, width)
				if lattice.Len() > 0 {
					f.Lattices = append(f.Lattices, lattice)
				}
				if !a.strided {
					f.Gathered = true
					picked += float64(grid.Volume(r.Extents)) * float64(a.width())
					spanned += float64(lattice.PointsIn(lattice.Box)) * float64(width)
				}
			}
		}
	}
	f.Sparse = picked*sparseShare < spanned
	return f
}

// sparseShare says when a gather is sparse: if it picks less than one in so many of the elements that it spans.
const sparseShare = 2

// An address is the bytes base + Σ terms[n].step*t[n], for all t with 0 <= t[n] <= terms[n].most.
type address struct {
	base  int64
	terms []addressTerm
}

type addressTerm struct{ step, most int64 }

const (
	// maxAddressTerms bounds the walk over an index, whose subterms may be shared.
	maxAddressTerms = 256
	// maxReach keeps the sum of that many terms from overflowing.
	maxReach = 1 << 53
)

// address bounds the bytes that an access reads. Whatever in its index is not a sum or a multiple
// counts as a term that takes every value between its bounds.
func (a access) address(extents []int64) address {
	size := a.buffer.Len.Int * a.width()
	anywhere := address{terms: []addressTerm{{1, size - 1}}}
	bounds := interval.Over(extents)
	result := address{terms: []addressTerm{{1, a.width() - 1}}}
	visits := 0

	var add func(e *ir.Expr, scale int64) bool
	scaled := func(e *ir.Expr, scale, factor int64) bool {
		product, fits := ir.Fold(ir.Mul, scale, factor)
		return fits && abs(product) < maxReach && add(e, product)
	}
	add = func(e *ir.Expr, scale int64) bool {
		visits++
		switch {
		case visits > maxAddressTerms:
			return false
		case e.Op == ir.Add:
			return add(e.Args[0], scale) && add(e.Args[1], scale)
		case e.Op == ir.Sub:
			return add(e.Args[0], scale) && add(e.Args[1], -scale)
		case e.Op == ir.Neg:
			return add(e.Args[0], -scale)
		case e.Op == ir.Mul && e.Args[0].Op == ir.Const:
			return scaled(e.Args[1], scale, e.Args[0].Int)
		case e.Op == ir.Mul && e.Args[1].Op == ir.Const:
			return scaled(e.Args[0], scale, e.Args[1].Int)
		}
		reach, fits := interval.Apply(ir.Mul, bounds.Of(e), interval.Exactly(scale))
		if !fits || reach.Low < -maxReach || reach.High > maxReach {
			return false
		}
		result.base += reach.Low
		if !reach.IsExact() {
			result.terms = append(result.terms, addressTerm{abs(scale), (reach.High - reach.Low) / abs(scale)})
		}
		return true
	}
	if !add(a.index, a.width()) {
		return anywhere
	}
	return result
}

// lattice bounds the elements that hold the bytes of an address.
//
// Write the base and each step as digits, whose radices are the shape and then the width. Along each
// axis the coordinate is then the base's digit plus multiples of the steps' digits, plus what the
// axis after it carries. If that can pass the axis's size, it may wrap to any coordinate, and carries
// to the axis before. The first axis has nowhere to carry to: what passes its ends is not read.
func (a address) lattice(shape []int64, width int64) grid.Lattice {
	radices := append(append([]int64{1}, shape...), width) // the 1 gives rank 0 a first axis
	first := min(len(shape), 1)
	l := grid.Whole(radices).Solid()
	l.Size = append([]int64{}, radices...)

	strides := grid.Strides(radices)
	carry := int64(0)
	for k := len(radices) - 1; k >= first; k-- {
		digit := func(n int64) int64 {
			quotient, _ := ir.Fold(ir.Div, n, strides[k])
			if k > first {
				quotient, _ = ir.Fold(ir.Mod, quotient, radices[k])
			}
			return quotient
		}
		low := digit(a.base)
		high := low + carry
		step := min(carry, 1)
		for _, t := range a.terms {
			if t.most > 0 {
				high += digit(t.step) * t.most
				step = ir.GCD(step, digit(t.step))
			}
		}

		carry = max(high, 0) / radices[k]
		if low < 0 || carry > 0 && k > first {
			low, step = 0, 1
		}
		l.Start[k] = low
		l.Size[k] = max(min(high+1, radices[k])-low, 0)
		l.Step[k] = max(step, 1)
	}
	end := len(radices) - 1
	return grid.Lattice{Box: grid.Box{Start: l.Start[1:end], Size: l.Size[1:end]}, Step: l.Step[1:end]}
}
