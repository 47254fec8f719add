package certificate

import (
	"errors"
	"slices"

	"github.com/tlc/tlc/certify"
	"github.com/tlc/tlc/internal/trusted/check"
	"github.com/tlc/tlc/internal/trusted/goals"
	"github.com/tlc/tlc/ir"
)

// Version 1 proved every claim in the graph of the whole program, under the requirements of all steps, and
// for all data. It could also add conditions of its own that keep a pull in range. Its proofs are audited
// as they were stated, and a claim whose goals they no longer prove is left to the search. If a file adds
// conditions, any of its proofs may rely on them, so none is replayed and every claim is left to the search.

// version1 has the lists in which version 1 kept its claims, one for each kind.
type version1 struct {
	Ranges     []rangeV1     `json:"ranges,omitempty"`
	Bijections []bijectionV1 `json:"bijections,omitempty"`
	Equalities []equalityV1  `json:"asserts,omitempty"`
}

// A rangeV1 could make it a condition that its step is in range: at each index in At, or everywhere
// if Assumed.
type rangeV1 struct {
	At      [][]int64    `json:"at,omitempty"`
	Assumed bool         `json:"assumed,omitempty"`
	Proof   *check.Proof `json:"proof"`
}

type bijectionV1 struct {
	Inverse []storedExpr `json:"inverse"`
	Counts  *check.Proof `json:"counts"`
	Undone  *check.Proof `json:"undone"`
}

type equalityV1 struct {
	Shapes   *check.Proof `json:"shapes"`
	Elements *check.Proof `json:"elements"`
}

// claimsOfVersion1 returns the evidence for the ranges, then for the bijections, and then for the asserts.
func (v version1) claimsOfVersion1() (claims []storedClaim) {
	for _, r := range v.Ranges {
		claims = append(claims, storedClaim{Proofs: []*check.Proof{r.Proof}})
	}
	for _, b := range v.Bijections {
		claims = append(claims, storedClaim{Inverse: b.Inverse, Proofs: []*check.Proof{b.Counts, b.Undone}})
	}
	for _, e := range v.Equalities {
		claims = append(claims, storedClaim{Proofs: []*check.Proof{e.Shapes, e.Elements}})
	}
	return claims
}

// addsConditions reports whether the proofs may rely on conditions that the program does not have.
func (v version1) addsConditions() bool {
	return slices.ContainsFunc(v.Ranges, func(r rangeV1) bool { return r.Assumed || len(r.At) > 0 })
}

func (a *auditor) auditVersion1() error {
	g := a.statement.Graph()
	ranges, bijections := stepsOfVersion1(g)
	scope := goals.NewScope(a.statement.Scope.Sizes, ir.WithGround(g.Conditions, ir.Declared, ir.Required))
	switch {
	case len(a.file.Ranges) != len(ranges) || len(a.file.Bijections) != len(bijections) || len(a.file.Equalities) != len(g.Asserts):
		return errOtherClaims
	case !scope.Meets(a.file.Example):
		return errExample
	case a.file.addsConditions() && !scope.IsOpen():
		return errors.New("a range is assumed, not proved")
	case a.file.addsConditions():
		clear(a.record.Maps) // No proof counts.
		return nil
	}

	// The claims come in the file's order: those of the steps, and then the asserts.
	steps := slices.Concat(ranges, bijections)
	for k, claim := range a.claims() {
		evidence := a.record.Claims[k]
		var err error
		if k < len(steps) {
			err = a.auditStepOfVersion1(scope, *claim, steps[k], evidence)
		} else {
			sides := g.Asserts[k-len(steps)]
			stated := []goals.Goal{{Goal: scope.SameShape(sides.Left, sides.Right)}, {Goal: scope.SameElements(sides.Left, sides.Right)}}
			err = a.replay(stated, evidence.Proofs)
		}
		if err != nil {
			return notShown(claim, err)
		}
	}
	if err := a.auditOutputs(scope); err != nil {
		return err
	}

	// Pass what also proves a claim as it is stated today.
	a.budget = check.Budget{}
	for k, claim := range a.claims() {
		_ = a.auditClaim(claim, a.record.Claims[k])
	}
	return nil
}

// stepsOfVersion1 returns the steps that make a claim about their range, and those that are said to be bijections.
func stepsOfVersion1(g *ir.Graph) (ranges, bijections []*ir.Node) {
	for _, n := range g.Nodes {
		pull, isPull := n.Step.(ir.Pull)
		_, isTake := n.Step.(ir.Take)
		if isPull || isTake {
			ranges = append(ranges, n)
		}
		if pull.Bijective {
			bijections = append(bijections, n)
		}
	}
	return ranges, bijections
}

func (a *auditor) auditStepOfVersion1(scope *goals.Scope, claim goals.Claim, step *ir.Node, evidence certify.Evidence) error {
	claim.Scope = scope
	claim.Node = step
	stated, err := claim.Goals(evidence.Inverse)
	if err != nil {
		return err
	}
	return a.replay(stated, evidence.Proofs)
}
