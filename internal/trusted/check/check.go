package check

import (
	"errors"
	"fmt"
	"slices"

	"github.com/tlc/tlc/ir"
)

// Limits on what a proof may ask for. They are above what the prover's budget allows, and keep a
// forged proof from using up the time, the memory or the stack. Stored proofs rely on them, so
// none may be lowered.
const (
	maxWork  = 1 << 25 // operations on terms
	maxTotal = 1 << 27 // the same, in all the proofs of one Budget
	maxBits  = 1024    // of a coefficient
	maxAtoms = 256     // factors in a term
	maxDepth = 100_000 // nested facts, cuts and goals
	maxSize  = 1 << 18 // terms and factors in the claim of a next goal
)

// Check returns nil only if proof proves goal.
func Check(goal Goal, proof *Proof) error { return new(Budget).Check(goal, proof) }

// A Budget limits the work of several proofs together. The zero value is unspent.
type Budget struct{ spent, limit int }

// Check is [Check] within what is left of b.
func (b *Budget) Check(goal Goal, proof *Proof) (err error) {
	defer func() {
		switch reason := recover().(type) {
		case nil:
		case rejection:
			err = fmt.Errorf("the proof is rejected: %s", string(reason))
		default:
			panic(reason)
		}
	}()
	b.limit = min(b.spent+maxWork, maxTotal)
	b.check(goal, proof, 0)
	return nil
}

// Replay is Check for a goal that a stranger helped to state. It also charges for the goal's size,
// since a proof need not visit all of it.
func (b *Budget) Replay(goal Goal, proof *Proof) error {
	if err := b.Charge(goal); err != nil {
		return err
	}
	return b.Check(goal, proof)
}

// Charge spends the work of stating goal.
func (b *Budget) Charge(goal Goal) error {
	if b.spent += goal.weight(); b.spent >= maxTotal {
		return errors.New("the proofs take too much work")
	}
	return nil
}

// weight is the work of going once through g and its tables.
func (g Goal) weight() (work int) {
	tables := map[*ir.Buffer]bool{}
	ir.Walk(func(e *ir.Expr) {
		if work += 2; e.Op == ir.Read && !tables[e.Buffer] {
			tables[e.Buffer], work = true, work+len(e.Buffer.Values)/64
		}
	}, append([]*ir.Expr{g.Claim}, g.Given...)...)
	return work
}

type rejection string

func require(condition bool, reason rejection) {
	if !condition {
		panic(reason)
	}
}

// at indexes a list with a number that came from the proof.
func at[T any, I ~int | ~int32 | ~int64](list []T, i I) T {
	require(0 <= i && int64(i) < int64(len(list)), "a reference is out of range")
	return list[i]
}

// A checker replays one Proof, without its Next.
type checker struct {
	*Budget
	proof           *Proof
	let             Let
	hints, rewrites int // how many are used up
	atoms           []*atom
	facts           []fact
	assumed         []fact
	values          map[*ir.Expr]poly
	numbers         []number // what is left of the last block, like terms
	terms           poly
	depth           int
}

func (b *Budget) spend(work int) {
	b.spent += work
	require(b.spent < b.limit, "it takes too much work")
}

// keep charges for a polynomial that stays in memory.
func (b *Budget) keep(p poly) { b.spend(2 + 2*len(p)) }

func (b *Budget) check(goal Goal, proof *Proof, depth int) {
	if goal.IsEvident() {
		return
	}
	require(proof != nil && depth < maxDepth, "a case is not proved")
	b.spend(len(goal.Given))
	c := &checker{
		Budget: b, proof: proof, let: goal.Let, depth: depth, values: make(map[*ir.Expr]poly, 2*len(proof.Hints)),
		atoms: make([]*atom, len(proof.Atoms)), facts: make([]fact, len(proof.Facts)),
	}
	for i, given := range goal.Given {
		if proof.Absurd == 0 || i < proof.Assumed {
			c.assume(given)
		}
	}
	if proof.Absurd != 0 {
		n, ok := c.known(proof.Absurd).small()
		require(ok && n < 0, "the assumptions are not shown to contradict each other")
		return
	}
	require(c.operand(goal.Claim).equal(c.read(proof.Rest, len(c.atoms))), "the claim reduces to something else")
	goal = Goal{Given: goal.Given, Claim: c.express(proof.Rest)}
	switch split, each := proof.Split, proof.Each; {
	case goal.IsEvident():
	case split != nil:
		require(0 <= split.At && split.At <= len(goal.Given), "a case is out of place")
		on := c.express(split.On)
		b.check(goal.Case(on, false, split.At), at(proof.Next, 0), depth+1)
		b.check(goal.Case(on, true, split.At), at(proof.Next, 1), depth+1)
	case each != nil:
		variable := c.atom(each.Atom)
		require(variable.head != nil && (variable.op == ir.Name || variable.op == ir.Index), "something other than a variable is enumerated")
		last, fits := ir.Fold(ir.Add, each.From, int64(len(proof.Next))-1)
		require(fits, "an enumeration overflows")
		from := c.constant(each.From)
		c.requireWithin(c.sub(atomPoly(each.Atom), from), c.sub(c.constant(last), from), c.known(each.Low), c.known(each.High))
		b.spend(goal.weight() * len(proof.Next) / 2)
		for i, next := range proof.Next {
			b.check(goal.Where(variable.head, each.From+int64(i)), next, depth+1)
		}
	default:
		b.check(goal, at(proof.Next, 0), depth+1)
	}
}

// assume adds what e being true says to the facts that the rule Given can cite.
func (c *checker) assume(e *ir.Expr) {
	switch e.Op {
	case ir.And:
		c.assume(e.Args[0])
		c.assume(e.Args[1])
	case ir.Lt, ir.Le, ir.Gt, ir.Ge, ir.Eq:
		margin := c.margin(e)
		c.assumed = append(c.assumed, fact{p: margin, equation: e.Op == ir.Eq})
	default:
		holds := c.truth(e)
		c.assumed = append(c.assumed, fact{p: c.sub(holds, one), equation: true})
	}
}

// express is Express with the heads that the checker found, not those that the proof names.
func (c *checker) express(p Poly) *ir.Expr {
	size := 0
	measure := func(polys ...Poly) {
		for _, t := range slices.Concat(polys...) {
			size += 1 + len(t.Atoms)
		}
		require(size < maxSize, "a claim is too large")
	}
	measure(p)
	return Express(p, func(id AtomID) Atom {
		a := c.atom(id)
		measure(c.proof.Atoms[id].Args...)
		require(a.head != nil || ir.Add <= a.op && a.op <= ir.Where, "an atom stands for nothing")
		return Atom{Op: a.op, Args: c.proof.Atoms[id].Args, Head: a.head}
	})
}
