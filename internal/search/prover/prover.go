// Package prover is the search behind package certify. It proposes proofs, example sizes,
// counterexamples, fused maps, loops and inverses. All of it is checked, so a mistake here can only
// lose a verdict or a fast plan.
package prover

import (
	"context"
	"errors"
	"iter"

	"github.com/tlc/tlc/certify"
	"github.com/tlc/tlc/internal/search/effort"
	"github.com/tlc/tlc/internal/search/hunt"
	"github.com/tlc/tlc/internal/search/inverse"
	"github.com/tlc/tlc/internal/search/normalize"
	"github.com/tlc/tlc/internal/search/simplify"
	"github.com/tlc/tlc/internal/trusted/check"
	"github.com/tlc/tlc/internal/trusted/goals"
	"github.com/tlc/tlc/internal/trusted/reference"
	"github.com/tlc/tlc/internal/trusted/refute"
	"github.com/tlc/tlc/ir"
	"github.com/tlc/tlc/lower"
	"github.com/tlc/tlc/parser"
)

// Budgets are counted in steps of about 200 ns, not in time, so that a verdict is the same on every machine.
const (
	sideSteps   = 100_000    // for a proof that only tidies or guides the search
	briefSteps  = 400_000    // for one of several ways to prove a thing
	outputSteps = 2_000_000  // for a map or a region, which has a plainer form to fall back on
	claimSteps  = 10_000_000 // for one goal of a claim
)

// Search is the [certify.Prover] that tlc uses.
type Search struct{}

var _ certify.Prover = Search{}

func budget(ctx context.Context, steps int) *effort.Budget {
	return &effort.Budget{Steps: steps, Done: ctx.Done()}
}

// NewNormalizer returns a normalizer that knows no size.
func (Search) NewNormalizer() parser.Normalizer { return normalize.New() }

// Prove searches for a proof of one goal.
func (Search) Prove(ctx context.Context, goal check.Goal, worth certify.Effort) *check.Proof {
	steps := [...]int{certify.Brief: briefSteps, certify.Ordinary: outputSteps, certify.Utmost: claimSteps}[worth]
	proof, _ := simplify.Prove(goal, budget(ctx, steps), nil)
	return proof
}

// Example searches for sizes in a scope.
func (Search) Example(ctx context.Context, scope *goals.Scope) map[string]int64 {
	return hunt.Example(ctx, scope)
}

// Decide searches for a proof of each goal of a claim in turn, and for a counterexample as soon as
// rewriting alone falls short.
func (Search) Decide(ctx context.Context, claim *goals.Claim) certify.Answer {
	a := attempt{ctx: ctx, claim: claim, hunt: hunt.New(ctx, claim)}
	var err error
	switch claim.Kind {
	case goals.Data:
		a.hunt.Sample()
	case goals.Bijection:
		err = a.proveBijection()
	default:
		err = a.proveGoals()
	}

	answer := certify.Answer{Evidence: a.evidence}
	if err != nil {
		a.hunt.Sample()
		answer.Reason = a.explain(err)
	}
	answer.Fault = a.hunt.Fault()
	if answer.Fault != nil && claim.Kind == goals.Range && claim.Scope.IsOpen() {
		answer.Assume = advise(ctx, claim)
	}
	return answer
}

// An attempt decides one claim.
type attempt struct {
	ctx      context.Context
	claim    *goals.Claim
	hunt     *hunt.Hunt
	evidence certify.Evidence
}

// proveGoals goes on past a goal that it cannot decide, since a later one may be refuted. Those after
// it share what would be the budget of one.
func (a *attempt) proveGoals() (failure error) {
	all, err := a.claim.Goals(nil)
	if err != nil {
		return err
	}
	steps := claimSteps
	for _, goal := range all {
		proof, err := a.prove(goal.Goal, steps)
		a.evidence.Proofs = append(a.evidence.Proofs, proof)
		if errors.Is(err, simplify.ErrRefuted) || a.ctx.Err() != nil {
			return err
		}
		if err != nil && failure == nil {
			failure = err
			steps = claimSteps / len(all)
		}
	}
	return failure
}

func (a *attempt) prove(goal check.Goal, steps int) (*check.Proof, error) {
	if goal.IsEvident() {
		return nil, nil
	}
	return simplify.Prove(goal, budget(a.ctx, steps), a.hunt.Refutes)
}

// explain words why a claim that is not refuted is not proved either.
func (a *attempt) explain(err error) string {
	switch c := a.claim; {
	case c.Obstacle != nil:
		return c.Obstacle.Error()
	case c.Kind == goals.Equality && errors.Is(err, simplify.ErrStuck) && (reference.Computes(c.Node) || reference.Computes(c.Other)):
		return "the two sides may compute differently, and no sample values tell them apart; elementwise expressions are compared by structure"
	case errors.Is(err, simplify.ErrStuck):
		return "no proof was found, and no counterexample"
	case errors.Is(err, simplify.ErrBudget):
		return "the search ran out of steps, and found no counterexample"
	}
	return err.Error()
}

// Refute searches for a reason why a program is no bijection: briefly at samples, or else by all means.
func (Search) Refute(ctx context.Context, claim *goals.Claim, effort certify.Effort) *refute.Fault {
	h := hunt.New(ctx, claim)
	if h.Sample() || effort != certify.Brief {
		h.Pursue()
	}
	return h.Fault()
}

// Maps returns simplified forms of a tensor's element.
func (Search) Maps(ctx context.Context, n *ir.Node, scope *goals.Scope) (offers []certify.MapEvidence) {
	for _, form := range lower.Map(ctx, n, scope.Given) {
		offers = append(offers, certify.MapEvidence{Value: form})
	}
	return offers
}

// Loops yields loop nests for a tensor: regions, and then one nest that gathers.
func (Search) Loops(ctx context.Context, n *ir.Node) iter.Seq[certify.LoopEvidence] {
	return func(yield func(certify.LoopEvidence) bool) {
		for _, effort := range []lower.Effort{lower.Regions, lower.OneNest} {
			if ctx.Err() != nil {
				return
			}
			loops, ok := lower.Output(ctx, n, effort)
			if !ok {
				continue
			}
			offer := certify.LoopEvidence{Cuts: loops.Cuts, Regions: make([]certify.RegionEvidence, len(loops.Regions))}
			for i, region := range loops.Regions {
				offer.Regions[i] = certify.RegionEvidence{Region: region, Proof: loops.Proofs[i]}
			}
			if !yield(offer) {
				return
			}
		}
	}
}

// Inverses yields the texts of programs that may undo a graph.
func (Search) Inverses(ctx context.Context, g *ir.Graph, scope *goals.Scope) iter.Seq[string] {
	return inverse.New(ctx, scope.Given, hunt.Samples(ctx, scope)).Programs(g)
}
