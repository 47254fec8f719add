package certificate

import (
	"slices"

	"github.com/tlc/tlc/internal/trusted/check"
)

// Version1 has the lists in which version 1 kept its claims, one for each kind.
type Version1 struct {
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
	Inverse []Expr       `json:"inverse"`
	Counts  *check.Proof `json:"counts"`
	Undone  *check.Proof `json:"undone"`
}

type equalityV1 struct {
	Shapes   *check.Proof `json:"shapes"`
	Elements *check.Proof `json:"elements"`
}

// Claims returns the evidence for the ranges, then for the bijections, and then for the asserts.
func (v Version1) Claims() (claims []Evidence) {
	for _, r := range v.Ranges {
		claims = append(claims, Evidence{Proofs: []*check.Proof{r.Proof}})
	}
	for _, b := range v.Bijections {
		claims = append(claims, Evidence{Inverse: b.Inverse, Proofs: []*check.Proof{b.Counts, b.Undone}})
	}
	for _, e := range v.Equalities {
		claims = append(claims, Evidence{Proofs: []*check.Proof{e.Shapes, e.Elements}})
	}
	return claims
}

// AddsConditions reports whether the proofs may rely on conditions that the program does not have.
func (v Version1) AddsConditions() bool {
	return slices.ContainsFunc(v.Ranges, func(r rangeV1) bool { return r.Assumed || len(r.At) > 0 })
}
