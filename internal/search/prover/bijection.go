package prover

import (
	"errors"
	"slices"

	"github.com/tlc/tlc/internal/search/inverse"
	"github.com/tlc/tlc/internal/search/simplify"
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

// A turn is one try to show that a reindex is injective: by an inverse, or directly if that is nil.
type turn struct {
	inverse []*ir.Expr
	steps   int
}

func (a *attempt) proveInjective(direct check.Goal) error {
	if direct.IsEvident() || ir.Product(a.claim.Node.Shape).Is(0) {
		return a.take(turn{nil, claimSteps}, direct)
	}
	var outcome error
	decides := func(t turn) bool {
		outcome = a.take(t, direct)
		return outcome == nil || a.hunt.Sample() || a.ctx.Err() != nil
	}

	// Most claims take one short turn or two.
	guesses := inverse.New(a.ctx, a.claim.Scope.Given, a.hunt.Samples()).Indices(a.claim.Node)
	first := guesses.At(0)
	short := []turn{{nil, turnSteps}}
	if first != nil {
		short = slices.Insert(short, 0, turn{first, firstGuessSteps})
	}
	if slices.ContainsFunc(short, decides) {
		return outcome
	}
	if a.hunt.NeedsData() { // A run checks it far sooner than more search would fail.
		return refute.ErrNeedsData
	}
	for k := 1; k < maxGuesses && guesses.At(k) != nil; k++ {
		if decides(turn{guesses.At(k), turnSteps}) {
			return outcome
		}
	}

	// A guess that is a table is proved by going through it. Any other that has failed so far is a long shot.
	last := []turn{{nil, lastDirectSteps}}
	if first != nil {
		last = append(last, turn{first, lastGuessSteps})
	}
	if slices.ContainsFunc(first, readsLongTable) {
		slices.Reverse(last)
	}
	if slices.ContainsFunc(last, decides) {
		return outcome
	}
	return errNoInverse
}

func readsLongTable(e *ir.Expr) bool {
	return e.Contains(func(part *ir.Expr) bool { return part.Op == ir.Read && len(part.Buffer.Values) > longTable })
}

// take searches for the proof of a turn, and records one that it finds.
func (a *attempt) take(t turn, direct check.Goal) (err error) {
	var proof *check.Proof
	if t.inverse == nil {
		proof, err = a.prove(direct, t.steps)
	} else {
		proof, err = a.proveUndone(t.inverse, t.steps)
	}
	if err != nil {
		return err
	}
	a.evidence.Proofs[injectivityIndex] = proof
	a.evidence.Inverse = t.inverse
	return nil
}

// proveUndone shows no points to the hunt: where a guess fails, only the guess need be wrong.
func (a *attempt) proveUndone(guess []*ir.Expr, steps int) (*check.Proof, error) {
	goals, err := a.claim.Goals(guess)
	if err != nil {
		return nil, err
	}
	return simplify.Prove(goals[injectivityIndex].Goal, budget(a.ctx, steps), nil)
}
