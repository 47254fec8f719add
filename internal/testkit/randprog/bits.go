package randprog

import (
	"fmt"

	"github.com/tlc/tlc/ir"
)

// bitcast views x as a random type that its last axis allows.
func (g *generator) bitcast(x tensor) tensor {
	to := g.scalar()
	from, width := int64(x.typ.Bits()), int64(to.Bits())
	shape := x.shape
	if from != width {
		if len(shape) == 0 || from > width && from%width != 0 {
			return x
		}
		last := shape[len(shape)-1]
		if last.n*from%width != 0 {
			return x
		}
		shape = replaced(shape, len(shape)-1, g.derived(last.n*from/width, "%v*%d // %d", last, from, width))
	}
	if !g.fits(shape) {
		return x
	}
	x.typ = to.Type()
	return x.then(shape, "bitcast(%v)", to)
}

// arange returns the positions of a shape as elements of s, if s has them all.
func (g *generator) arange(s ir.Scalar, shape []size) (tensor, bool) {
	_, most := s.IntegerRange()
	switch {
	case s == ir.F8E8M0FNU: // It has no 0.
		return tensor{}, false
	case s.Kind() == ir.KindFloat || s.IsComplex():
		most = 200
	}
	fits := uint64(count(shape)) <= most
	return tensor{fmt.Sprintf("arange(%v[%s])", s, join(shape, ", ")), s.Type(), shape}, fits
}

// narrowLiteral returns a number that fits the narrow type s.
func (g *generator) narrowLiteral(s ir.Scalar) string {
	switch s.Kind() {
	case ir.KindFloat:
		return choose(g, "1", "0.5", "3", "0.3")
	case ir.KindSigned:
		return choose(g, "0", "1", "-1", "-2")
	}
	return choose(g, "0", "1", "3")
}
