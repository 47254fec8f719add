package check

import (
	"math"
	"slices"

	"github.com/tlc/tlc/ir"
)

// A fact is p >= 0, or p = 0 if it is an equation. It holds wherever the goal's assumptions and
// all its suppositions do.
type fact struct {
	p                 poly
	equation, derived bool
	suppositions      []FactID // in order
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

// established returns a fact that rests on no supposition.
func (c *checker) established(id FactID) fact {
	f := c.fact(id, FactID(len(c.facts)))
	require(len(f.suppositions) == 0, "a supposition is taken for a fact")
	return f
}

// known returns a polynomial that is 0 or more.
func (c *checker) known(id FactID) poly { return c.established(id).p }

// zero returns a polynomial that is 0.
func (c *checker) zero(id FactID) poly {
	f := c.established(id)
	require(f.equation, "an inequality is used as an equation")
	return f.p
}

// A derivation is one fact in the making. It inherits the suppositions of each fact that it uses.
type derivation struct {
	*checker
	*Fact
	id           FactID
	suppositions []FactID
}

func (d *derivation) use(id FactID) fact {
	f := d.fact(id, d.id)
	if len(f.suppositions) > 0 {
		all := slices.Concat(d.suppositions, f.suppositions)
		d.spend(len(all))
		slices.Sort(all)
		d.suppositions = slices.Compact(all)
	}
	return f
}

func (d *derivation) premise(i int) poly { return d.use(at(d.From, i)).p }

func (d *derivation) premises() []fact {
	facts := make([]fact, len(d.From))
	for i, id := range d.From {
		facts[i] = d.use(id)
		d.spend(1 + len(facts[i].p))
	}
	return facts
}

func (c *checker) derive(written *Fact, id FactID) fact {
	d := derivation{checker: c, Fact: written, id: id}
	f := d.conclusion()
	f.suppositions = d.suppositions
	return f
}

func (d *derivation) conclusion() fact {
	switch d.Rule {
	case Given:
		return at(d.assumed, d.N)
	case Sum:
		return d.sum()
	case Round:
		// If p were -1 or less, k*p + k - 1 would be too, for any k >= 1.
		p := d.read(d.Poly, len(d.atoms))
		kLessOne := d.premise(0)
		require(d.premise(1).equal(d.add(d.mul(d.add(kLessOne, one), p), kLessOne)), "rounding does not follow")
		return fact{p: p}
	case Pinch:
		require(len(d.add(d.premise(0), d.premise(1))) == 0, "two bounds do not meet")
		return fact{p: d.premise(0), equation: true}
	case Suppose:
		d.suppositions = []FactID{d.id}
		return fact{p: d.read(d.Poly, len(d.atoms))}
	case Deny:
		return d.deny()
	case Words:
		d.requireNoWords(d.premises(), d.Bits)
		return fact{p: minusOne}
	case Carries:
		d.requireNoIntegers(d.premises())
		return fact{p: minusOne}
	}
	require(d.Rule == Axiom, "an unknown rule is used")
	return at(d.axioms(), d.N)
}

func (d *derivation) sum() fact {
	require(d.N >= 0, "a negative constant is added")
	sum := fact{p: d.constant(d.N), equation: d.N == 0}
	for _, part := range d.Parts {
		next := d.use(part.Fact)
		factor := d.readTerm(part.Coef, part.Atoms, len(d.atoms))
		require(next.equation || part.Coef >= 0 && len(factor.atoms) == 0, "an inequality is scaled by a factor that may be negative")
		if part.Times != 0 {
			next.p = d.mul(next.p, d.use(part.Times).p)
		}
		sum.p = d.addTimes(sum.p, factor, next.p)
		sum.equation = sum.equation && next.equation
	}
	return sum
}

// deny is proof by contradiction. If p >= 0 and some other suppositions cannot all hold, then
// wherever the others do, p is -1 or less.
func (d *derivation) deny() fact {
	supposed := d.premise(0)
	require(d.proof.Facts[d.From[0]].Rule == Suppose && d.From[0] != 0, "something other than a supposition is denied")
	require(d.premise(1).isNegative(), "a supposition is denied, and nothing absurd follows from it")
	d.suppositions = slices.DeleteFunc(d.suppositions, func(id FactID) bool { return id == d.From[0] })
	return fact{p: d.sub(minusOne, supposed)}
}

// axioms returns the properties of the atom t, in the order of AtLeast to Otherwise.
func (d *derivation) axioms() []fact {
	a := d.atom(d.Atom)
	t := atomPoly(d.Atom)
	between := func(low, high poly) []fact { return []fact{{p: d.sub(t, low)}, {p: d.sub(high, t)}} }
	switch a.op {
	case ir.Mod:
		x, divisor := a.args[0], a.args[1]
		quotient := d.atom(d.Atom - 1)
		require(quotient.op == ir.Div && slices.EqualFunc(quotient.args, a.args, poly.equal), "a remainder lacks its quotient")
		require(d.premise(0).equal(d.sub(divisor, one)), "a divisor is not shown to be positive")
		rejoined := d.add(d.mul(divisor, atomPoly(d.Atom-1)), t)
		return append(between(nil, d.premise(0)), fact{p: d.sub(x, rejoined), equation: true})
	case ir.Ge:
		x := a.args[0]
		return append(between(nil, one), fact{p: d.mul(t, x)}, fact{p: d.mul(d.sub(one, t), d.sub(minusOne, x))})
	case ir.Eq:
		x := a.args[0]
		properties := append(between(nil, one), fact{p: d.mul(t, x), equation: true})
		if d.N == Otherwise { // t is 1, or else x*x is 1 or more
			properties = append(properties, fact{p: d.add(d.mul(x, x), d.sub(t, one))})
		}
		return properties
	case ir.Where:
		test, yes, no := a.args[0], a.args[1], a.args[2]
		d.requireWithin(test, one, d.premise(0), d.premise(1))
		return []fact{Definition: {p: d.sub(t, d.add(no, d.mul(test, d.sub(yes, no)))), equation: true}}
	case ir.BitAnd, ir.BitOr, ir.BitXor:
		mask := d.add(d.premise(0), d.premise(1))
		require(isMask(mask), "a bit operation is bounded by something other than a mask")
		d.requireWithin(a.args[0], mask, d.premise(0), d.premise(1))
		d.requireWithin(a.args[1], mask, d.premise(2), d.premise(3))
		return between(nil, mask)
	}
	require(a.op == ir.Read && a.head != nil, "an atom has no axioms")
	d.spend(len(a.head.Buffer.Values) / 64)
	low, high := ElementRange(a.head.Buffer)
	return between(d.constant(low), d.constant(high))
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
	switch width := scalar.Bits(); {
	case len(b.Values) > 0:
		return slices.Min(b.Values), slices.Max(b.Values)
	case scalar.IsSigned():
		return -1 << (width - 1), ^(-1 << (width - 1))
	case scalar.IsInteger() && width < 64:
		return 0, 1<<width - 1
	}
	return math.MinInt64, math.MaxInt64
}
