package check

import (
	"math/big"
	"math/bits"

	"github.com/tlc/tlc/ir"
)

// The rule Words goes through all values of some bounded atoms at once. It gives each enough unknown
// bits for its bounds, computes the other atoms from them, and finds that the facts never all hold.

// maxUnknownBits limits the levels of a diagram, and with them the depth of its recursion.
const maxUnknownBits = 4096

// A partialWord is right wherever valid holds. Elsewhere an operation in it is invalid, and its value is unknown.
type partialWord struct {
	word
	valid bit
}

// A circuit computes atoms as words.
type circuit struct {
	*diagram
	checker *checker
	atoms   map[AtomID]partialWord
}

func (c *checker) requireNoWords(facts []fact, order []AtomID) {
	require(len(order) <= maxUnknownBits, "there are too many unknown bits")
	g := &circuit{newDiagram(c.Budget), c, map[AtomID]partialWord{}}
	unknowns := map[AtomID]word{}
	for level, id := range order {
		unknowns[id] = append(unknowns[id], g.decide(decision{int32(level), always, never}))
	}
	for _, id := range order {
		if _, done := g.atoms[id]; !done {
			g.atoms[id] = partialWord{c.covering(id, unknowns[id], facts), always}
		}
	}

	// A fact rules a point out only if it is valid there.
	possible := always
	for _, f := range facts {
		holds, valid := g.compare(f.p, f.equation)
		possible = g.and(possible, g.choose(valid, holds, always))
		if possible == never {
			return
		}
	}

	set := g.example(possible)
	values := map[AtomID]*big.Int{}
	for id := range unknowns {
		values[id] = g.valueOf(g.atoms[id].word, set)
	}
	panic(Satisfied{values})
}

// covering makes a word of unknown bits, which must be able to hold every value that facts allow the atom.
func (c *checker) covering(id AtomID, unknown word, facts []fact) word {
	require(len(unknown) < maxBits, "a word is too wide")
	c.spend(len(facts))
	bounds := func(low, end poly) bool {
		above := c.sub(atomPoly(id), low)
		below := c.sub(c.sub(end, one), atomPoly(id))
		return c.someFactImplies(facts, above) && c.someFactImplies(facts, below)
	}
	if bounds(nil, c.power(int64(len(unknown)))) {
		return append(unknown, never)
	}
	half := c.power(int64(len(unknown) - 1))
	require(bounds(c.sub(nil, half), half), "an atom is not shown to fit its bits")
	return unknown
}

// someFactImplies reports whether p is one of facts plus a constant that is 0 or more.
func (c *checker) someFactImplies(facts []fact, p poly) bool {
	for _, f := range facts {
		slack := c.sub(p, f.p)
		if len(slack) == 0 || c.sub(nil, slack).isNegative() {
			return true
		}
	}
	return false
}

// valueOf evaluates a word of unknowns, of which those at some levels are set.
func (g *circuit) valueOf(w word, set map[int32]bool) *big.Int {
	n := new(big.Int)
	if set[g.decisions[w.sign()].level] {
		n.SetInt64(-1)
	}
	for i, b := range w {
		value := uint(0)
		if set[g.decisions[b].level] {
			value = 1
		}
		n.SetBit(n, i, value)
	}
	return n
}

// sides returns the sum of p's positive terms, and that of its negative ones with their signs dropped.
func (g *circuit) sides(p poly) (plus, minus word, valid bit) {
	plus = zeroWord
	minus = zeroWord
	valid = always
	for _, m := range p {
		product := constantWord(new(big.Int).Abs(m.coef))
		for _, id := range m.atoms {
			factor := g.atom(id)
			product = g.product(factor.word, product)
			valid = g.and(valid, factor.valid)
		}
		if m.coef.Sign() > 0 {
			plus = g.sum(plus, product, never)
		} else {
			minus = g.sum(minus, product, never)
		}
	}
	return plus, minus, valid
}

func (g *circuit) poly(p poly) partialWord {
	plus, minus, valid := g.sides(p)
	return partialWord{g.difference(plus, minus), valid}
}

// compare returns where p = 0 if it is an equation, and otherwise where p >= 0.
func (g *circuit) compare(p poly, equation bool) (holds, valid bit) {
	plus, minus, valid := g.sides(p)
	if equation {
		return g.equal(plus, minus), valid
	}
	return g.atLeast(plus, minus), valid
}

func (g *circuit) atom(id AtomID) partialWord {
	w, done := g.atoms[id]
	if !done {
		g.checker.depth++
		require(g.checker.depth < maxDepth, "atoms are nested too deeply")
		w = g.compute(g.checker.atom(id))
		g.checker.depth--
		g.atoms[id] = w
	}
	return w
}

func (g *circuit) compute(a *atom) partialWord {
	switch a.op {
	case ir.Ge, ir.Eq:
		holds, valid := g.compare(a.args[0], a.op == ir.Eq)
		return partialWord{word{holds, never}.trimmed(), valid}
	case ir.Where:
		fails, valid := g.compare(a.args[0], true)
		yes, no := g.poly(a.args[1]), g.poly(a.args[2])
		return partialWord{g.chooseWord(fails, no.word, yes.word), g.and(valid, g.choose(fails, no.valid, yes.valid))}
	case ir.Read:
		require(a.head != nil && len(a.head.Buffer.Values) > 0, "an atom has no bits")
		values := a.head.Buffer.Values
		position := g.poly(a.args[0])
		element := g.lookUp(values, position.word, bits.Len(uint(len(values)-1)))
		return partialWord{element, g.and(position.valid, g.below(position.word, len(values)))}
	}
	require(arity[a.op] == 2, "an atom has no bits")
	x, y := g.poly(a.args[0]), g.poly(a.args[1])
	result, valid := g.binary(a.op, x.word, y.word)
	return partialWord{result, g.and(valid, g.and(x.valid, y.valid))}
}

func (g *circuit) binary(op ir.Op, x, y word) (result word, valid bit) {
	switch op {
	case ir.BitAnd:
		return bitByBit(x, y, g.and), always
	case ir.BitOr:
		return bitByBit(x, y, g.or), always
	case ir.BitXor:
		return bitByBit(x, y, g.xor), always
	case ir.Shl:
		return g.shift(x, y, 1), g.below(y, 1<<countBits)
	case ir.Shr:
		return g.shift(x, y, -1), g.below(y, 1<<countBits)
	}
	q, r := g.divide(x, y)
	positive := g.not(g.atLeast(zeroWord, y))
	if op == ir.Div {
		return q, positive
	}
	return r, positive
}
