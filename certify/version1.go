package certify

import (
	"errors"
	"slices"

	"github.com/tlc/tlc/internal/trusted/certificate"
	"github.com/tlc/tlc/internal/trusted/goals"
)

// Version 1 proved every claim under the requirements of the whole program, and could add conditions of
// its own that keep a pull in range. Its proofs are replayed as they were stated, so a damaged file is
// still rejected. A proof counts only if its claim still has all those conditions; any other claim is
// decided afresh.

func (v *verifier) verifyVersion1(file *certificate.File) error {
	claims := withProofs(v.statement.Claims)
	count := func(kind goals.Kind) (n int) {
		for _, claim := range claims {
			if claim.Kind == kind {
				n++
			}
		}
		return n
	}
	evidence := file.Version1.Claims()
	old := v.statement.ScopeOfVersion1()
	switch {
	case len(evidence) != len(claims) || len(file.Ranges) != count(goals.Range) ||
		len(file.Bijections) != count(goals.Bijection) || len(file.Equalities) != count(goals.Equality):
		return errOtherClaims
	case !old.Meets(file.Example):
		return errors.New("its example sizes do not meet the conditions")
	case file.AddsConditions() && !old.IsOpen():
		return errors.New("a range is assumed, not proved")
	}

	// The program may have gained an assumption that the example does not meet.
	v.Example = file.Example
	if !v.Scope.Meets(file.Example) {
		v.Example = nil
		if err := v.findExample(); err != nil {
			return err
		}
	}

	for _, claim := range v.statement.Claims {
		if claim.Kind == goals.Data || file.AddsConditions() {
			v.decide(claim)
			continue
		}
		proofs := evidence[slices.Index(claims, claim)]
		all, err := v.statement.AsVersion1(claim, proofs.Witness())
		if err == nil {
			err = v.replay(all, proofs)
		}
		switch {
		case err != nil:
			return notShown(claim, err)
		case hasConditionsOf(claim.Scope, old):
			v.Claims = append(v.Claims, claimOf(claim))
		default:
			v.decide(claim)
		}
	}
	if err := v.firstFailure(); err != nil {
		return err
	}

	if file.AddsConditions() {
		v.fuse()
		return nil
	}
	return v.verifyOutputs(file, old)
}

// hasConditionsOf reports whether each condition of other is, word for word, one of scope.
func hasConditionsOf(scope, other *goals.Scope) bool {
	have := scope.Texts()
	return !slices.ContainsFunc(other.Texts(), func(text string) bool { return !slices.Contains(have, text) })
}
