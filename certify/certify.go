// Package certify decides a program's claims, and seals the plan that package exec runs.
//
// It searches for nothing. Package goals states what must hold, and a [Prover] proposes the evidence.
// A claim is proved only if the checker accepts that, and refuted only if package refute has confirmed
// a counterexample.
package certify

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"maps"
	"strings"

	"github.com/tlc/tlc/internal/trusted/check"
	"github.com/tlc/tlc/internal/trusted/goals"
	"github.com/tlc/tlc/ir"
)

// A Result is what is known of a subject.
type Result struct {
	Statement *goals.Statement
	Claims    []Claim
	// Scope has the sizes at which the program binds, and Example is one of them.
	Scope   *goals.Scope
	Example map[string]int64
	// Maps has each output's element, in Index, if sizes are open.
	Maps []*ir.Expr
	// Plan is set if all sizes are known and nothing is refuted. Settle must pass before it runs.
	Plan *Plan
	// Record is nil for a comparison and for an inverse.
	Record *Record

	obligations []obligation
}

// An obligation is a goal that was stated. It is made again on demand, since it may be large.
type obligation struct {
	name string
	goal func() check.Goal
}

// Verdict returns the worst verdict of any claim: refuted outranks undecided. It is never Checked.
func (r *Result) Verdict() Verdict {
	worst := Proved
	for _, claim := range r.Claims {
		if claim.Verdict != Checked {
			worst = max(worst, claim.Verdict)
		}
	}
	return worst
}

// Failure returns a [*ClaimError] for the first claim that is refuted or undecided, if there is one.
func (r *Result) Failure() error {
	for _, claim := range r.Claims {
		if claim.Verdict >= Undecided {
			return &ClaimError{claim}
		}
	}
	return nil
}

// Goals yields each goal that was stated, with what it says in words.
func (r *Result) Goals() iter.Seq2[string, check.Goal] {
	return func(yield func(string, check.Goal) bool) {
		for _, o := range r.obligations {
			if !yield(o.name, o.goal()) {
				return
			}
		}
	}
}

// A session decides the claims of one subject.
type session struct {
	*Result
	ctx    context.Context
	prover Prover
	ranges map[*ir.Node]Verdict // of the steps that are not proved to be in range
}

func newSession(ctx context.Context, prover Prover, statement *goals.Statement) (*session, error) {
	if prover == nil {
		return nil, errors.New("there is no prover")
	}
	result := &Result{Statement: statement, Scope: statement.Scope, Record: &Record{}}
	return &session{Result: result, ctx: ctx, prover: prover, ranges: map[*ir.Node]Verdict{}}, nil
}

// Certify decides every claim of a subject, and fuses or plans its outputs. It fails if the context
// ends, or if the subject has no meaning: its graph is malformed, no sizes meet its conditions, or its
// arithmetic does not fit 64 bits.
func Certify(ctx context.Context, prover Prover, subject *goals.Subject) (*Result, error) {
	statement, err := goals.State(subject)
	if err != nil {
		return nil, err
	}
	return Decide(ctx, prover, statement)
}

// Decide is [Certify] for a subject whose claims are stated.
func Decide(ctx context.Context, prover Prover, statement *goals.Statement) (*Result, error) {
	s, err := newSession(ctx, prover, statement)
	if err != nil {
		return nil, err
	}
	if err := s.decideAll(s.Statement.Claims); err != nil {
		return nil, err
	}

	switch {
	case s.Statement.IsComparison():
		s.Record = nil
	case s.Verdict() == Refuted:
	case s.Scope.IsOpen():
		s.fuse()
	default:
		err = s.plan()
	}
	return s.finish(err)
}

// finish keeps no result of a search that was cut short, since that would depend on the time.
func (s *session) finish(err error) (*Result, error) {
	if s.ctx.Err() != nil {
		return nil, s.ctx.Err()
	}
	if err != nil {
		return nil, err
	}
	return s.Result, nil
}

// decideAll finds example sizes, and then decides some claims. Without an example the conditions may
// contradict each other and anything would follow, so the result is then at best undecided.
func (s *session) decideAll(claims []*goals.Claim) error {
	if err := s.findExample(); err != nil {
		return err
	}
	for _, claim := range claims {
		if err := s.ctx.Err(); err != nil {
			return err
		}
		s.decide(claim)
	}
	return nil
}

func (s *session) findExample() error {
	if len(s.Scope.Given) == 0 {
		return nil
	}
	if example := maps.Clone(s.prover.Example(s.ctx, s.Scope)); s.Scope.Meets(example) {
		s.Example = example
		return nil
	}

	source := s.Statement.Graph().Source
	var pos ir.Pos
	for _, condition := range s.Statement.Graph().Conditions {
		if condition.Ground != ir.Imposed {
			pos = condition.Pos
		}
	}
	if _, err := s.prove(s.Scope.Empty(), Ordinary); err == nil {
		return source.Errorf(pos, "no sizes of 1 and more meet all the conditions: %s", strings.Join(s.Scope.Texts(), "; "))
	}
	s.Claims = append(s.Claims, Claim{
		What: "any sizes meet the conditions", Source: source, Pos: pos, Scope: s.Scope, Verdict: Undecided, Reason: "none were found",
	})
	return nil
}

// prove asks for a proof of goal, and has the checker accept it.
func (s *session) prove(goal check.Goal, effort Effort) (*check.Proof, error) {
	if goal.IsEvident() {
		return nil, nil
	}
	proof := s.prover.Prove(s.ctx, goal, effort)
	return proof, check.Check(goal, proof)
}

// confirm returns an offered proof of goal if the checker accepts it, and otherwise asks for one.
func (s *session) confirm(goal check.Goal, offered *check.Proof) (*check.Proof, error) {
	if offered != nil && check.Check(goal, offered) == nil {
		return offered, nil
	}
	return s.prove(goal, Ordinary)
}

func (s *session) oblige(name string, goal check.Goal) {
	s.obligations = append(s.obligations, obligation{name, func() check.Goal { return goal }})
}

// decide gives a claim its verdict, from what holds of the prover's answer.
func (s *session) decide(stated *goals.Claim) {
	claim := claimOf(stated)

	// The goals of a bijection take it for granted that the step is in range, which is an earlier claim.
	if stated.Kind == goals.Bijection {
		switch s.ranges[stated.Node] {
		case Refuted:
			return
		case Undecided:
			claim.What += " if it stays in range"
		}
	}

	if stated.IsStridedInRange() {
		s.Claims = append(s.Claims, claim)
		s.Record.Claims = append(s.Record.Claims, Evidence{})
		s.obligations = append(s.obligations, obligation{claim.What, func() check.Goal {
			all, _ := stated.Goals(nil)
			return all[0].Goal
		}})
		return
	}

	answer := s.prover.Decide(s.ctx, stated)
	shown, open := s.checkEvidence(stated, answer.Evidence)

	switch found := answer.Fault.Against(stated); {
	case found != nil:
		found.Assume = answer.Assume
		claim.Pos = answer.Fault.Pos()
		claim.Verdict = Refuted
		claim.Counterexample = found
	case stated.Kind == goals.Data:
		claim.Verdict = Checked
	case len(open) > 0:
		claim.Verdict = Undecided
		claim.Reason = whyUndecided(answer.Reason, shown, open)
	}

	s.Claims = append(s.Claims, claim)
	if stated.Kind == goals.Range && claim.Verdict != Proved {
		s.ranges[stated.Node] = claim.Verdict
	}
	if stated.Kind != goals.Data {
		s.Record.Claims = append(s.Record.Claims, answer.Evidence)
	}
}

// checkEvidence sorts the parts of a claim into those that the checker accepts, and the others.
func (s *session) checkEvidence(claim *goals.Claim, evidence Evidence) (shown, open []string) {
	all, err := claim.Goals(evidence.Inverse)
	if err != nil {
		return nil, []string{""}
	}
	for k, goal := range all {
		var proof *check.Proof
		if k < len(evidence.Proofs) {
			proof = evidence.Proofs[k]
		}
		if check.Check(goal.Goal, proof) == nil {
			shown = append(shown, goal.Part)
		} else {
			open = append(open, goal.Part)
		}
		name := claim.What
		if goal.Part != "" {
			name += ": " + goal.Part
		}
		s.oblige(name, goal.Goal)
	}
	return shown, open
}

// maxParts is the most parts of a claim that a reason lists as shown, and as open.
const maxParts = 4

func whyUndecided(reason string, shown, open []string) string {
	if reason == "" {
		reason = "the checker accepted no proof"
	}
	if len(shown) == 0 && len(open) == 1 {
		return reason
	}
	list := func(parts []string) string {
		text := strings.Join(parts[:min(len(parts), maxParts)], ", and that ")
		if len(parts) > maxParts {
			text += fmt.Sprintf(", and %d more", len(parts)-maxParts)
		}
		return text
	}
	reason += "; it is not shown that " + list(open)
	if len(shown) > 0 {
		reason += "; it is shown that " + list(shown)
	}
	return reason
}
