package check

import (
	"math"
	"slices"

	"github.com/tlc/tlc/ir"
)

// A fact is p >= 0, or p = 0 if it is an equation.
type fact struct {
	p                 poly
	equation, derived bool
}

// fact derives fact id, once. It must come before limit, so that no derivation is circular.
func (c *checker) fact(id, limit FactID) fact {
	if id == 0 {
		return fact{equation: true}
	}
	require(0 < id && id < limit, "a fact is used before it is derived")
	if !c.facts[id].derived {
		c.depth++
		require(c.depth < maxDepth, "facts are nested too deeply")
		c.facts[id] = c.derive(&c.proof.Facts[id], id)
		c.facts[id].derived = true
		c.keep(c.facts[id].p)
		c.depth--
	}
	return c.facts[id]
}

// known returns a polynomial that is 0 or more.
func (c *checker) known(id FactID) poly { return c.fact(id, FactID(len(c.facts))).p }

// zero returns a polynomial that is 0.
func (c *checker) zero(id FactID) poly {
	f := c.fact(id, FactID(len(c.facts)))
	require(f.equation, "an inequality is used as an equation")
	return f.p
}

func (c *checker) derive(f *Fact, id FactID) fact {
	premise := func(i int) poly { return c.fact(at(f.From, i), id).p }
	switch f.Rule {
	case Sum:
		require(f.N >= 0, "a negative constant is added")
		sum := fact{p: c.constant(f.N), equation: f.N == 0}
		for _, part := range f.Parts {
			next := c.fact(part.Fact, id)
			require(next.equation || part.Coef >= 0 && len(part.Atoms) == 0, "an inequality is scaled by a factor that may be negative")
			if part.Times != 0 {
				next.p = c.mul(next.p, c.fact(part.Times, id).p)
			}
			sum.p = c.addTimes(sum.p, c.monomial(part.Coef, part.Atoms, len(c.atoms)), next.p)
			sum.equation = sum.equation && next.equation
		}
		return sum
	case Given:
		return at(c.assumed, f.N)
	case Round:
		p, below := c.read(f.Poly, len(c.atoms)), premise(0)
		require(premise(1).equal(c.add(c.mul(c.add(below, one), p), below)), "rounding does not follow")
		return fact{p: p}
	case Pinch:
		require(len(c.add(premise(0), premise(1))) == 0, "two bounds do not meet")
		return fact{p: premise(0), equation: true}
	}
	require(f.Rule == Axiom, "an unknown rule is used")
	return at(c.axioms(f.Atom, premise), f.N)
}

// axioms returns an atom's properties, in the order of AtLeast to Otherwise.
func (c *checker) axioms(id AtomID, premise func(int) poly) []fact {
	a, t := c.atom(id), atomPoly(id)
	between := func(low, high poly) []fact { return []fact{{p: c.sub(t, low)}, {p: c.sub(high, t)}} }
	switch a.op {
	case ir.Mod:
		x, d, quotient := a.args[0], a.args[1], c.atom(id-1)
		require(quotient.op == ir.Div && slices.EqualFunc(quotient.args, a.args, poly.equal), "a remainder lacks its quotient")
		require(premise(0).equal(c.sub(d, one)), "a divisor is not shown to be positive")
		return append(between(nil, premise(0)), fact{p: c.sub(x, c.add(c.mul(d, atomPoly(id-1)), t)), equation: true})
	case ir.Ge:
		x := a.args[0]
		return append(between(nil, one), fact{p: c.mul(t, x)}, fact{p: c.mul(c.sub(one, t), c.sub(minusOne, x))})
	case ir.Eq:
		return append(between(nil, one), fact{p: c.mul(t, a.args[0]), equation: true})
	case ir.Where:
		test, yes, no := a.args[0], a.args[1], a.args[2]
		c.requireWithin(test, one, premise(0), premise(1))
		return []fact{Definition: {p: c.sub(t, c.add(no, c.mul(test, c.sub(yes, no)))), equation: true}}
	case ir.BitAnd, ir.BitOr, ir.BitXor:
		mask := c.add(premise(0), premise(1))
		require(isMask(mask), "a bit operation is bounded by something other than a mask")
		c.requireWithin(a.args[0], mask, premise(0), premise(1))
		c.requireWithin(a.args[1], mask, premise(2), premise(3))
		return between(nil, mask)
	}
	require(a.op == ir.Read && a.head != nil, "an atom has no axioms")
	c.spend(len(a.head.Buffer.Values) / 64)
	low, high := ElementRange(a.head.Buffer)
	return between(c.constant(low), c.constant(high))
}

// requireWithin checks that low and high, both known to be 0 or more, say 0 <= p <= most.
func (c *checker) requireWithin(p, most, low, high poly) {
	require(low.equal(p) && high.equal(c.sub(most, p)), "a value is not shown to be in its range")
}

// isMask reports whether p is 2^k - 1.
func isMask(p poly) bool {
	n, ok := p.small()
	return ok && n >= 0 && n&(n+1) == 0
}

// ElementRange bounds the elements of a buffer.
func ElementRange(b *ir.Buffer) (low, high int64) {
	scalar := b.Type.Scalar
	switch width := 8 * scalar.Size(); {
	case len(b.Values) > 0:
		return slices.Min(b.Values), slices.Max(b.Values)
	case scalar.IsSigned():
		return -1 << (width - 1), ^(-1 << (width - 1))
	case scalar.IsInteger() && width < 64:
		return 0, 1<<width - 1
	}
	return math.MinInt64, math.MaxInt64
}
