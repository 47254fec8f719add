package certify

import (
	"errors"
	"fmt"
	"slices"

	"github.com/tlc/tlc/internal/search/simplify"
	"github.com/tlc/tlc/internal/trusted/certificate"
	"github.com/tlc/tlc/internal/trusted/check"
	"github.com/tlc/tlc/ir"
)

// A pull that is in range only for some sizes makes that a requirement. A requirement must not
// exclude sizes at which the program is valid, or claims would be proved for too few. So it is
// always the range condition itself at one index, which is necessary whichever index is chosen.
// That the chosen indices also suffice is proved like anything else.

const (
	maxCorners = 256 // of a step's box, tried first
	maxRepairs = 16  // further indices, taken from counterexamples
)

// inRangeAt returns the condition that w is in range at an index, if its box has that index. A
// negative coordinate counts from the end.
func (w writtenStep) inRangeAt(index []int64) *ir.Expr {
	at, outside := ir.Ints(index), ir.Int(0)
	for k, size := range w.box {
		if index[k] < 0 {
			at[k] = ir.New(ir.Add, size, at[k])
		}
		if last := max(index[k], ^index[k]); last > 0 || size.Contains(mayBeLessThanOne) {
			outside = ir.New(ir.Or, outside, ir.New(ir.Le, size, ir.Int(last)))
		}
	}
	return ir.New(ir.Or, outside, ir.AtIndex(at)(w.inRange))
}

// mayBeLessThanOne holds of some part of a size, unless it is made of sums and products of positive numbers.
func mayBeLessThanOne(e *ir.Expr) bool {
	return e.Op != ir.Name && e.Op != ir.Add && e.Op != ir.Mul && (e.Op != ir.Const || e.Int < 1)
}

// corners lists the corners of w's box that differ in an axis that w uses, the far one first.
func (w writtenStep) corners() (corners [][]int64) {
	var used uint64
	ir.Walk(func(e *ir.Expr) {
		if e.Op == ir.Index {
			used |= 1 << e.Int
		}
	}, w.inRange)
	for far := used; far != 0 && len(corners) < maxCorners; far = (far - 1) & used {
		corner := make([]int64, len(w.box))
		for k := range corner {
			corner[k] = -int64(far >> k & 1)
		}
		corners = append(corners, corner)
	}
	return append(corners, make([]int64, len(w.box)))
}

// gatherRequirements lists what the steps need of the open sizes, and finds an example that meets it all.
func (s *session) gatherRequirements() (err error) {
	s.evidence.Ranges = make([]certificate.Range, len(s.written))
	for _, g := range s.Graphs {
		for _, requirement := range g.Requires {
			s.list(Requirement{Holds: requirement.Holds, Text: requirement.Holds.String(), Source: g.Source, Pos: requirement.Pos})
		}
	}
	if s.Example, err = s.findExample(); err != nil || !s.isOpen() {
		return err
	}
	if s.Example == nil {
		first := s.Requires[0]
		s.conclude(Claim{What: "any sizes meet the requirements", Source: first.Source, Pos: first.Pos}, nil, errors.New("none were found"))
		return nil
	}
	for _, w := range s.written {
		s.requireInRange(w)
	}
	s.evidence.Example = s.Example
	return nil
}

func (s *session) list(next Requirement) {
	if !slices.ContainsFunc(s.Requires, func(r Requirement) bool { return r.Holds != nil && r.Text == next.Text }) {
		s.Requires = append(s.Requires, next)
	}
}

// requireInRange narrows the sizes to those that keep w in range. If it finds none, it leaves them
// as they were, and w's claim will be refuted.
func (s *session) requireInRange(w writtenStep) {
	if _, holds := simplify.ProveDirectly(s.rangeGoal(w), &simplify.Budget{Steps: claimSteps}); holds {
		return
	}
	given, example, evidence := slices.Clip(s.given), s.Example, &s.evidence.Ranges[w.number]
	assume := func(index []int64) {
		s.given, evidence.At, s.samples = append(s.given, w.inRangeAt(index)), append(evidence.At, index), nil
	}
	for _, corner := range w.corners() {
		if !follows(w.inRangeAt(corner), s.given) {
			assume(corner)
		}
	}
	for corners := len(evidence.At); ; {
		if s.Example, _ = s.findExample(); s.Example == nil {
			break
		}
		hunt := s.rangeHunt(w)
		if _, err := hunt.search(s.rangeGoal(w), 4*sideSteps); err == nil || hunt.found == nil && len(evidence.At) == 0 {
			break
		} else if hunt.found == nil || len(evidence.At) == corners+maxRepairs {
			// It is in range for only some sizes, and no few indices say which.
			s.given, evidence.At, evidence.Assumed = s.given[:len(given)+corners], evidence.At[:corners], true
			break
		}
		assume(w.inBox(hunt.found.Index, hunt.probeAt(hunt.found.Sizes).shape))
	}
	if s.Example != nil && !s.keepsAssumedInRange(s.Example) {
		samples := s.sampleSizes()
		if s.Example = nil; slices.ContainsFunc(samples, s.keepsAssumedInRange) {
			s.Example = samples[slices.IndexFunc(samples, s.keepsAssumedInRange)]
		}
	}
	if s.samples = nil; s.Example == nil {
		s.given, s.Example, *evidence = given, example, certificate.Range{}
		return
	}
	s.listRange(w, given)
}

// listRange drops the conditions that w's others imply, and lists the rest.
func (s *session) listRange(w writtenStep, before []*ir.Expr) {
	evidence, conditions := &s.evidence.Ranges[w.number], slices.Clone(s.given[len(before):])
	for i := 0; i < len(conditions) && len(conditions) > 1; i++ {
		if follows(conditions[i], slices.Concat(before, conditions[:i], conditions[i+1:])) {
			conditions, evidence.At = slices.Delete(conditions, i, i+1), slices.Delete(evidence.At, i, i+1)
			i--
		}
	}
	s.given = slices.Concat(before, conditions)
	for _, condition := range conditions {
		shown := condition
		if simpler, ok := simplify.Normalise(before, &simplify.Budget{Steps: sideSteps}, condition); ok {
			shown = simpler[0]
		}
		s.list(Requirement{Holds: condition, Text: shown.String(), Source: w.source, Pos: w.node.Pos})
	}
	if evidence.Assumed {
		s.list(Requirement{Text: fmt.Sprintf("the %s in line %d stays in range", w.verb(), w.node.Pos.Line), Source: w.source, Pos: w.node.Pos})
	}
}

func follows(condition *ir.Expr, given []*ir.Expr) bool {
	_, err := search(check.Goal{Given: given, Claim: condition}, sideSteps, nil)
	return err == nil
}

// keepsAssumedInRange reports whether sizes meet the requirements that are known only as "it stays in range".
func (s *session) keepsAssumedInRange(sizes map[string]int64) bool {
	return !slices.ContainsFunc(s.written, func(w writtenStep) bool {
		if !s.evidence.Ranges[w.number].Assumed {
			return false
		}
		_, err := search(s.exampleGoal(w, sizes), claimSteps/8, nil)
		return err != nil
	})
}
