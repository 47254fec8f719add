package solve

import (
	"math"
	"math/big"
	"slices"

	"github.com/tlc/tlc/internal/search/poly"
)

// A form that takes few values is the best to split on, and is often one that no fact names: if x % 8
// and x % 32 % 8 differ by a multiple of 8, an eighth of their difference can only be 0. Scaled by their
// widths, the facts with two bounds confine the model to a cube. A coordinate then takes few values if a
// step along it is long, and the reduction of Lenstra, Lenstra and Lovász finds a basis whose last
// steps are as long as can be. Floats only guide it: each change of basis is exact.

// lovász is how much shorter a vector may be than the one before it. maxReductions stops a
// reduction that rounding errors keep from ending.
const (
	lovász        = 0.75
	maxReductions = 2000
)

// reduce changes the basis to suit the rows from first on that have a weight, and returns the
// coordinates that those rows depend on, the one with the most values first.
func (b *basis) reduce(first int, weights []float64) (order []*poly.Monomial) {
	for _, row := range b.rows[first : first+len(weights)] {
		for _, term := range row {
			order = append(order, term.Of)
		}
	}
	slices.SortFunc(order, func(a, b *poly.Monomial) int { return a.ID - b.ID })
	order = slices.Compact(order)

	// orthogonal[k] is the step along coordinate k, less its parts along the earlier ones.
	orthogonal := make([][]float64, len(order))
	for k, rounds := 0, 0; k < len(order) && rounds < maxReductions; rounds++ {
		b.Spend(2 + len(weights)*(k+4)/16)
		step := b.step(order[k], first, weights)
		if dot(step, step) == 0 {
			order = slices.Delete(order, k, k+1)
			continue
		}

		// Take from the step the whole multiples of earlier ones that shorten it.
		j, share := overlap(step, orthogonal[:k])
		if j >= 0 {
			times, _ := big.NewFloat(math.Round(share)).Int(nil)
			b.shear(first, order[j], order[k].Sum().Scale(poly.FromBig(times)))
			continue
		}

		orthogonal[k] = step
		if k > 0 && dot(step, step) < (lovász-float64(share*share))*dot(orthogonal[k-1], orthogonal[k-1]) {
			order[k], order[k-1] = order[k-1], order[k]
			k--
		} else {
			k++
		}
	}
	return order
}

// step returns what the weighted rows gain when a coordinate gains 1.
func (b *basis) step(c *poly.Monomial, first int, weights []float64) []float64 {
	step := make([]float64, len(weights))
	for i, weight := range weights {
		step[i] = weight * b.rows[first+i].Coef(c).Float()
	}
	return step
}

// overlap takes from v its parts along orthogonal vectors, the last first. It stops at a part that is
// more than half of such a vector, and returns its position and that share. Otherwise it returns -1,
// and the share of the last vector.
func overlap(v []float64, orthogonal [][]float64) (position int, share float64) {
	for j, u := range slices.Backward(orthogonal) {
		along := dot(v, u) / dot(u, u)
		if math.IsNaN(along) || math.IsInf(along, 0) {
			continue
		}
		if math.Abs(along) > 0.51 {
			return j, along
		}
		if j == len(orthogonal)-1 {
			share = along
		}
		for i := range v {
			v[i] -= float64(along * u[i])
		}
	}
	return -1, share
}

// dot rounds each product, so that no processor fuses it with the sum, and all give the same verdicts.
func dot(u, v []float64) (total float64) {
	for i := range u {
		total += float64(u[i] * v[i])
	}
	return total
}
