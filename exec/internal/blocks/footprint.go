package blocks

import (
	"slices"

	"github.com/tlc/tlc/exec/internal/affine"
	"github.com/tlc/tlc/exec/internal/ints"
	"github.com/tlc/tlc/internal/grid"
	"github.com/tlc/tlc/internal/interval"
	"github.com/tlc/tlc/ir"
)

// Footprint bounds the elements that a plan reads of an input, which is a row-major array of a shape
// with elements of width bytes. The plan may see those bytes as elements of another width.
func Footprint(plan *ir.Plan, input int, shape []int64, width int64) grid.Footprint {
	var f grid.Footprint
	if grid.Volume(shape)*width == 0 {
		return f
	}
	var picked, spanned float64 // by the gathers, in bytes
	for _, output := range plan.Outputs {
		for _, r := range output.Regions {
			_, accesses := accessesOf(len(r.Extents), r.Valid, r.Value)
			for _, a := range accesses {
				if a.buffer.Input != input {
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
	// maxAddressTerms bounds the terms of an address.
	maxAddressTerms = 256
	// maxReach keeps the sum of that many terms from overflowing.
	maxReach = 1 << 53
)

// address bounds the bytes that an access reads. Each term of its index counts as taking every value
// between its bounds.
func (a access) address(extents []int64) address {
	form := affine.Of(a.index, len(extents))
	terms := append([]affine.Term{{Factor: 1, Expr: ir.Int(form.Offset)}}, form.Terms...)
	for k, i := range ir.Indices(len(extents)) {
		if form.Strides[k] != 0 {
			terms = append(terms, affine.Term{Factor: form.Strides[k], Expr: i})
		}
	}
	anywhere := address{terms: []addressTerm{{1, a.buffer.Len.Int*a.width() - 1}}}
	if len(terms) > maxAddressTerms {
		return anywhere
	}

	// The first term is the bytes of one element.
	result := address{terms: []addressTerm{{1, a.width() - 1}}}
	bounds := interval.Over(extents)
	for _, t := range terms {
		step, stepFits := ir.Fold(ir.Mul, t.Factor, a.width())
		reach, reachFits := interval.Apply(ir.Mul, bounds.Of(t.Expr), interval.Exactly(step))
		if !stepFits || !reachFits || reach.Low < -maxReach || reach.High > maxReach {
			return anywhere
		}
		result.base += reach.Low
		if !reach.IsExact() {
			result.terms = append(result.terms, addressTerm{ints.Abs(step), (reach.High - reach.Low) / ints.Abs(step)})
		}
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
	radices := slices.Concat([]int64{1}, shape, []int64{width}) // the 1 gives rank 0 a first axis
	first := min(len(shape), 1)
	l := grid.Whole(radices).Solid()
	l.Size = slices.Clone(radices)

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
			low = 0
			step = 1
		}
		l.Start[k] = low
		l.Size[k] = max(min(high+1, radices[k])-low, 0)
		l.Step[k] = max(step, 1)
	}
	end := len(radices) - 1
	return grid.Lattice{Box: grid.Box{Start: l.Start[1:end], Size: l.Size[1:end]}, Step: l.Step[1:end]}
}
