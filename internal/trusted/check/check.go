package check

import (
	"errors"
	"fmt"
	"math/big"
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
func (b *Budget) Check(goal Goal, proof *Proof) error {
	b.limit = min(b.spent+maxWork, maxTotal)
	return rejectionOf(func() { b.check(goal, proof, 0) })
}

// Try derives one fact of an unfinished proof, within the given work, and returns the work that it
// took. It proves nothing: it lets a search see whether the rule Words or Carries applies.
func Try(goal Goal, proof *Proof, id FactID, work int) (spent int, err error) {
	b := &Budget{limit: min(work, maxWork)}
	err = rejectionOf(func() { b.start(goal, proof, 0).fact(id, id+1) })
	return b.spent, err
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
	b.spent += goal.weight()
	if b.spent >= maxTotal {
		return errors.New("the proofs take too much work")
	}
	return nil
}

// weight is the work of going once through g and its tables.
func (g Goal) weight() (work int) {
	tables := map[*ir.Buffer]bool{}
	ir.Walk(func(e *ir.Expr) {
		work += 2
		if e.Op == ir.Read && !tables[e.Buffer] {
			tables[e.Buffer] = true
			work += len(e.Buffer.Values) / 64
		}
	}, append([]*ir.Expr{g.Claim}, g.Given...)...)
	return work
}

// A rejection is the reason for refusing a proof. The checker panics with it.
type rejection string

func (r rejection) Error() string { return string(r) }

// A Satisfied error rejects a claim that some facts contradict each other. For the rule Words, it
// has values of the atoms that satisfy them.
type Satisfied struct{ Values map[AtomID]*big.Int }

func (Satisfied) Error() string { return "facts that are said to contradict each other do not" }

func rejectionOf(replay func()) (err error) {
	defer func() {
		switch reason := recover().(type) {
		case nil:
		case rejection, Satisfied:
			err = fmt.Errorf("the proof is rejected: %w", reason.(error))
		default:
			panic(reason)
		}
	}()
	replay()
	return nil
}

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
	spareNumbers    []number // what is left of the last block that was allocated
	spareMonomials  poly
	depth           int
}

func (b *Budget) spend(work int) {
	b.spent += work
	require(b.spent < b.limit, "it takes too much work")
}

// keep charges for a polynomial that stays in memory.
func (b *Budget) keep(p poly) { b.spend(2 + 2*len(p)) }

// start returns a checker that has made a proof's assumptions.
func (b *Budget) start(goal Goal, proof *Proof, depth int) *checker {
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
	if proof.Contrary {
		require(proof.Absurd != 0, "the claim is assumed to be false, and nothing absurd follows")
		c.assume(ir.New(ir.Not, goal.Claim))
	}
	for _, lemma := range proof.Lemmas {
		c.assume(c.state(lemma))
	}
	return c
}

func (b *Budget) check(goal Goal, proof *Proof, depth int) {
	if goal.IsEvident() {
		return
	}
	if proof == nil || depth >= maxDepth {
		panic(rejection("a case is not proved"))
	}
	c := b.start(goal, proof, depth)
	if proof.Absurd != 0 {
		require(c.known(proof.Absurd).isNegative(), "the assumptions are not shown to contradict each other")
		return
	}

	// Reduce the claim, and go on with what is left of it.
	require(c.operand(goal.Claim).equal(c.read(proof.Rest, len(c.atoms))), "the claim reduces to something else")
	rest := Goal{Given: goal.Given, Claim: c.express(proof.Rest)}
	switch {
	case rest.IsEvident():
	case proof.Split != nil:
		c.checkSplit(rest, proof.Split)
	case proof.Each != nil:
		c.checkEach(rest, proof.Each)
	default:
		b.check(rest, at(proof.Next, 0), depth+1)
	}
}

func (c *checker) checkSplit(goal Goal, split *Split) {
	require(0 <= split.At && split.At <= len(goal.Given), "a case is out of place")
	on := c.express(split.On)
	c.check(goal.Case(on, false, split.At), at(c.proof.Next, 0), c.depth+1)
	c.check(goal.Case(on, true, split.At), at(c.proof.Next, 1), c.depth+1)
}

func (c *checker) checkEach(goal Goal, each *Each) {
	variable := c.atom(each.Atom)
	isVariable := variable.head != nil && (variable.op == ir.Name || variable.op == ir.Index)
	require(isVariable, "something other than a variable is enumerated")

	// The cases must cover the variable's range.
	last, fits := ir.Fold(ir.Add, each.From, int64(len(c.proof.Next))-1)
	require(fits, "an enumeration overflows")
	from := c.constant(each.From)
	c.requireWithin(c.sub(atomPoly(each.Atom), from), c.sub(c.constant(last), from), c.known(each.Low), c.known(each.High))

	c.spend(goal.weight() * len(c.proof.Next) / 2)
	for i, next := range c.proof.Next {
		c.check(goal.Where(variable.head, each.From+int64(i)), next, c.depth+1)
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
		require(a.head != nil || a.op.IsArithmetic(), "an atom stands for nothing")
		return Atom{Op: a.op, Args: c.proof.Atoms[id].Args, Head: a.head}
	})
}
