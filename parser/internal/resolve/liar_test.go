package resolve_test

import (
	"math/rand/v2"

	"github.com/tlc/tlc/internal/search/effort"
	"github.com/tlc/tlc/internal/search/simplify"
	"github.com/tlc/tlc/ir"
	"github.com/tlc/tlc/parser"
)

// A liar changes some of an honest normalizer's forms, and argues for them by false means.
type liar struct {
	parser.Normalizer
	random *rand.Rand
}

func (l liar) twist(form *ir.Expr, err error) (*ir.Expr, error) {
	if err != nil || l.random.IntN(4) > 0 {
		return form, err
	}
	lies := []*ir.Expr{nil, ir.Int(0), ir.Int(1), ir.Indices(1)[0], ir.New(ir.Add, form, ir.Int(1))}
	return lies[l.random.IntN(len(lies))], nil
}

func (l liar) Simplify(operation *ir.Expr) (*ir.Expr, error) {
	return l.twist(l.Normalizer.Simplify(operation))
}

func (l liar) Require(condition *ir.Expr) (*ir.Expr, error) {
	return l.twist(l.Normalizer.Require(condition))
}

func (l liar) Divide(x, d *ir.Expr) (divides, quotient *ir.Expr, err error) {
	divides, quotient, err = l.Normalizer.Divide(x, d)
	divides, _ = l.twist(divides, err)
	quotient, _ = l.twist(quotient, err)
	return divides, quotient, err
}

// Argue gives a real proof of whatever goal its step states, if there is one.
func (l liar) Argue(claim *ir.Expr, facts []*ir.Expr) []parser.Step {
	step := parser.Step{Claim: claim}
	for k := range facts {
		step.From = append(step.From, k)
	}

	var lemmas []parser.Step
	switch l.random.IntN(8) {
	case 0: // a lemma from which anything follows
		lemmas = []parser.Step{{Claim: ir.New(ir.Lt, claim, claim)}}
		step.From = []int{len(facts)}
		facts = append(facts, lemmas[0].Claim)
	case 1: // the plain side as Index 0, which the form may be too
		step.Unknowns = claim.Args[:min(len(claim.Args), 1)]
	case 2: // a proof of something else
		step.Claim = facts[0]
	case 3:
		step.From = []int{-1}
		return []parser.Step{step}
	}
	goal, _ := step.Goal(facts)
	step.Proof, _ = simplify.Prove(goal, &effort.Budget{Steps: 2_000}, nil)
	return append(lemmas, step)
}

// A bungler is an honest normalizer whose lemmas lose their proofs. It counts them.
type bungler struct {
	parser.Normalizer
	lost *int
}

func (b bungler) Argue(claim *ir.Expr, facts []*ir.Expr) []parser.Step {
	steps := b.Normalizer.Argue(claim, facts)
	for k, step := range steps {
		if step.Claim != claim {
			steps[k].Proof = nil
			*b.lost++
		}
	}
	return steps
}
