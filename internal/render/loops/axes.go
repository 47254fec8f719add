package loops

import (
	"slices"

	"github.com/tlc/tlc/ir"
)

// maxAxes is the most loops that tiling may lead to.
const maxAxes = 16

// A space is a value at each Index of a box, in row-major order. Tiling an axis, and merging two
// neighbours, change neither the values nor their order.
type space struct {
	box   []*ir.Expr
	value *ir.Expr
}

// plain returns a loop for each axis that needs one.
func (s space) plain() Nest {
	body := []Statement{Store{s.value}}
	for axis, extent := range slices.Backward(s.box) {
		if !extent.Is(1) {
			body = []Statement{Loop{axis, zero, extent, body}}
		}
	}
	return Nest{s.box, body}
}

func (s space) withoutSingleAxes() space {
	var box []*ir.Expr
	index := make([]*ir.Expr, len(s.box))
	for axis, extent := range s.box {
		index[axis] = zero
		if !extent.Is(1) {
			index[axis] = counter(len(box))
			box = append(box, extent)
		}
	}
	return space{box, ir.AtIndex(index)(s.value)}
}

// divisions returns the quotients and remainders that change from one element to another.
func (s space) divisions() (found []*ir.Expr) {
	d := depths{}
	ir.Walk(func(e *ir.Expr) {
		if (e.Op == ir.Div || e.Op == ir.Mod) && d.of(e) > 0 {
			found = append(found, e)
		}
	}, s.value)
	return found
}

// tiled splits axes for as long as that removes divisions: with i = d*a + b, i // d is a and i % d is b.
func (r *rewriter) tiled(s space) space {
	for len(s.box) < maxAxes {
		finer, ok := r.bestTiling(s)
		if !ok {
			break
		}
		s = finer
	}
	return s
}

// bestTiling returns the first tiling by one of s's divisors that leaves fewer divisions.
func (r *rewriter) bestTiling(s space) (space, bool) {
	divisions := s.divisions()
	for _, division := range divisions {
		dividend := division.Args[0]
		divisor := division.Args[1]
		if depthOf(divisor) > 0 || !r.isTotal(r.given, division.WithArgs(one, divisor)) {
			continue
		}
		for axis := range s.box {
			if !dependsOn(dividend, axis) {
				continue
			}
			finer, ok := r.tile(s, axis, divisor)
			if ok && len(finer.divisions()) < len(divisions) {
				return finer, true
			}
		}
	}
	return s, false
}

// tile splits an axis in two, of which the second has a positive width, if that divides its extent.
func (r *rewriter) tile(s space, axis int, width *ir.Expr) (space, bool) {
	extent := s.box[axis]
	tiles := r.guess(r.given, ir.New(ir.Div, extent, width))
	if tiles.Is(1) || !r.proves(r.given, ir.New(ir.Eq, ir.New(ir.Mul, tiles, width), extent)) {
		return s, false
	}
	box := slices.Replace(slices.Clone(s.box), axis, axis+1, tiles, width)
	index := ir.Indices(len(box))
	whole := ir.Linearize(index[axis:axis+2], box[axis:axis+2])
	value := ir.AtIndex(slices.Replace(index, axis, axis+2, whole))(s.value)
	return space{box, r.simplified(r.within(box), value)}, true
}

// merged joins neighbouring axes wherever that needs no division, so that loops are few and long.
func (r *rewriter) merged(s space) space {
	for axis := len(s.box) - 2; axis >= 0; axis-- {
		coarser := r.merge(s, axis)
		divides := func(division *ir.Expr) bool { return dependsOn(division, axis) }
		if !slices.ContainsFunc(coarser.divisions(), divides) {
			s = coarser
		}
	}
	return s
}

// merge joins an axis and the next.
func (r *rewriter) merge(s space, axis int) space {
	pair := s.box[axis : axis+2]
	box := slices.Replace(slices.Clone(s.box), axis, axis+2, r.simplified(r.given, ir.Product(pair)))
	index := slices.Replace(ir.Indices(len(box)), axis, axis+1, ir.Unlinearize(counter(axis), pair)...)
	return space{box, r.simplified(r.within(box), ir.AtIndex(index)(s.value))}
}
