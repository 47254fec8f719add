package prover

import (
	"errors"
	"iter"
	"slices"

	"github.com/tlc/tlc/internal/search/inverse"
	"github.com/tlc/tlc/internal/search/simplify"
	"github.com/tlc/tlc/internal/trusted/chain"
	"github.com/tlc/tlc/internal/trusted/check"
	"github.com/tlc/tlc/internal/trusted/refute"
	"github.com/tlc/tlc/ir"
)

// A reindex is shown to be injective by an inverse, or directly. Either may be far the easier, so they
// take turns, with growing budgets.
const (
	firstGuessSteps  = 300_000
	turnSteps        = 1_000_000
	longTable        = 64 // elements
	maxGuesses       = 4
	lastGuessSteps   = 4_000_000
	lastDirectSteps  = 8_000_000
	injectivityIndex = 1 // the position of that goal among a bijection's
)

var errNoInverse = errors.New("no inverse could be proved, and no two indices were found that read one element")

func (a *attempt) proveBijection() error {
	direct, err := a.claim.Goals(nil)
	if err != nil {
		return err
	}
	counts, err := a.prove(direct[0].Goal, claimSteps)
	a.evidence.Proofs = []*check.Proof{counts, nil}
	if err == nil {
		err = a.proveInjective(direct[injectivityIndex].Goal)
	}
	if err != nil {
		a.hunt.Pursue()
	}
	return err
}

func (a *attempt) proveInjective(direct check.Goal) error {
	// by tries an inverse, or the direct goal if that is nil. It reports whether the claim is decided.
	var outcome error
	by := func(guess []*ir.Expr, steps int) bool {
		var proof *check.Proof
		if guess == nil {
			proof, outcome = a.prove(direct, steps)
		} else {
			proof, outcome = a.proveUndone(guess, steps)
		}
		if outcome == nil {
			a.evidence.Proofs[injectivityIndex] = proof
			a.evidence.Inverse = guess
		}
		return outcome == nil || a.hunt.Sample() || a.ctx.Err() != nil
	}
	if direct.IsEvident() || ir.Product(a.claim.Node.Shape).Is(0) {
		by(nil, claimSteps)
		return outcome
	}

	next, stop := iter.Pull(a.guesses())
	defer stop()
	first, guessed := next()
	if guessed && by(first, firstGuessSteps) || by(nil, turnSteps) {
		return outcome
	}
	if a.hunt.NeedsData() { // A run checks it far sooner than more search would fail.
		return refute.ErrNeedsData
	}
	for range maxGuesses - 1 {
		if guess, ok := next(); ok && by(guess, turnSteps) {
			return outcome
		}
	}

	// A guess that is a table is proved by going through it. Any other that has failed so far is a long shot.
	isTable := slices.ContainsFunc(first, func(e *ir.Expr) bool {
		return e.Contains(func(part *ir.Expr) bool { return part.Op == ir.Read && len(part.Buffer.Values) > longTable })
	})
	if isTable && by(first, lastGuessSteps) || by(nil, lastDirectSteps) || guessed && !isTable && by(first, lastGuessSteps) {
		return outcome
	}
	return errNoInverse
}

func (a *attempt) guesses() iter.Seq[[]*ir.Expr] {
	n := a.claim.Node
	box, reads, _, _ := chain.Written(n)
	piece := inverse.Piece{Box: box, Coords: reads, Target: ir.Indices(len(box))}
	sizes := inverse.Sizes{Given: a.claim.Scope.Given, Samples: a.hunt.Samples()}
	if len(sizes.Samples) == 0 {
		return func(func([]*ir.Expr) bool) {}
	}
	return inverse.Guesses([]inverse.Piece{piece}, n.Args[0].Shape, sizes)
}

// proveUndone shows no points to the hunt: where a guess fails, only the guess need be wrong.
func (a *attempt) proveUndone(guess []*ir.Expr, steps int) (*check.Proof, error) {
	goals, err := a.claim.Goals(guess)
	if err != nil {
		return nil, err
	}
	return simplify.Prove(goals[injectivityIndex].Goal, budget(a.ctx, steps), nil)
}
