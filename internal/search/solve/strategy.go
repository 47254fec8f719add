package solve

import (
	"github.com/tlc/tlc/internal/search/poly"
	"github.com/tlc/tlc/internal/trusted/check"
	"github.com/tlc/tlc/ir"
)

// A strategy is a solver as a [poly.Strategy]. It rewrites next to nothing, and leaves operations to atoms.
type strategy struct{ *solver }

// Rewrite changes nothing.
func (strategy) Rewrite(p poly.Sum) (poly.Sum, check.FactID) { return p, 0 }

// Compare decides nothing.
func (strategy) Compare(_ ir.Op, p poly.Sum) poly.Comparison { return poly.Comparison{Margin: p} }

// Element names the element as it is.
func (s strategy) Element(e *ir.Expr, args []poly.Sum) check.Hint {
	return check.Hint{Atom: s.Intern(e.Op, e, args...).ID}
}

// Divide takes the terms that are multiples of a constant divisor out of x, and divides the rest. So dividends
// that differ by such terms share their atoms, and a bounded rest has a bounded quotient.
func (s strategy) Divide(x, d poly.Sum) (q, r poly.Sum, facts []check.FactID) {
	divisor, isConstant := d.Constant()
	if !isConstant || divisor.Sign() <= 0 {
		return nil, nil, nil
	}
	offset, terms := x.Parts()
	rest := terms.Filter(func(term poly.Term) bool { return !term.Coef.Mod(divisor).Is(0) })
	rest = rest.Add(poly.Constant(offset.Mod(divisor)))
	whole := x.Sub(rest).Shrink(divisor)
	if rest.IsConstant() {
		return whole, rest, []check.FactID{s.known(rest).id, s.known(d.Sub(rest).Plus(-1)).id, 0}
	}
	quotient, remainder := s.Division(rest, d)
	return whole.Add(quotient.Sum), remainder.Sum, idsOf(s.remainderFacts(s.atoms[remainder.ID]))
}

// Bitwise turns a & (2^k - 1) into a remainder. It has the operation cut at k: above that the mask is 0,
// and below it the remainder by 2^k lies under the mask.
func (s strategy) Bitwise(op ir.Op, a, b poly.Sum) check.Hint {
	mask, _ := b.Constant()
	if op != ir.BitAnd || !poly.IsMask(b) || mask.BitLen() > check.MaxShift {
		return check.Hint{}
	}
	if r := s.soleAtom(a); r != nil && r.Op == ir.Mod && r.Args[1].Equal(b.Plus(1)) {
		return check.Hint{Facts: idsOf(s.remainderFacts(r)[:2])}
	}
	return check.Hint{Cut: mask.BitLen()}
}
