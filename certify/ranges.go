package certify

import (
	"errors"
	"fmt"
	"slices"

	"github.com/tlc/tlc/internal/certificate"
	"github.com/tlc/tlc/internal/check"
	"github.com/tlc/tlc/internal/simplify"
	"github.com/tlc/tlc/ir"
)

// A pull that is in range only for some sizes makes that a requirement. A requirement must not
// exclude sizes at which the program is valid, or claims would be proved for too few. So it is
// always the range condition itself at one corner of the step's box, which is necessary whichever
// corner is chosen. That the corners also suffice is proved like anything else.

const (
	// maxCornerAxes is the most axes for which every corner is tried.
	maxCornerAxes = 8
	// sideSteps is the budget for a proof that only tidies or guides the search.
	sideSteps = 200_000
)

func (s *statement) rangeGoal(w writtenStep) check.Goal { return s.everywhere(w.box, w.inRange) }

// atCorner returns the condition that w is in range at a corner, if it has any element. Bit k of
// corner picks the far end of axis k.
func (w writtenStep) atCorner(corner uint64) *ir.Expr {
	index, empty := make([]*ir.Expr, len(w.box)), ir.Int(0)
	for k, size := range w.box {
		if index[k] = ir.Int(0); corner>>k&1 == 1 {
			index[k] = ir.New(ir.Sub, size, ir.Int(1))
		}
		if size.Contains(mayBeLessThanOne) {
			empty = ir.New(ir.Or, empty, ir.New(ir.Lt, size, ir.Int(1)))
		}
	}
	return ir.New(ir.Or, empty, ir.AtIndex(index)(w.inRange))
}

// mayBeLessThanOne holds of some part of a size, unless it is made of sums and products of positive numbers.
func mayBeLessThanOne(e *ir.Expr) bool {
	return e.Op != ir.Name && e.Op != ir.Add && e.Op != ir.Mul && (e.Op != ir.Const || e.Int < 1)
}

// corners lists the corners worth trying, the far one first.
func (w writtenStep) corners() (corners []uint64) {
	var used uint64
	ir.Walk(func(e *ir.Expr) {
		if e.Op == ir.Index {
			used |= 1 << e.Int
		}
	}, w.inRange)
	for corner := used; corner != 0 && len(corners) < 1<<maxCornerAxes; corner = (corner - 1) & used {
		corners = append(corners, corner)
	}
	return append(corners, 0)
}

func (w writtenStep) verb() string {
	if _, ok := w.node.Step.(ir.Take); ok {
		return "take"
	} else if w.isReindex() {
		return "reindex"
	}
	return "pull"
}

func (w writtenStep) claim(what string) Claim {
	return Claim{What: fmt.Sprintf("the %s %s", w.verb(), what), Source: w.source, Pos: w.node.Pos}
}

// decideRanges proves that written indices are in range, gathers the requirements, and finds sizes
// that meet them.
func (s *session) decideRanges() error {
	for _, g := range s.Graphs {
		for _, requirement := range g.Requires {
			s.require(Requirement{Holds: requirement.Holds, Text: requirement.Holds.String(), Source: g.Source, Pos: requirement.Pos})
		}
	}
	ofSteps, listed := len(s.given), len(s.Requires)
	example, err := s.findExample()
	if err != nil {
		return err
	}
	s.evidence.Ranges = make([]certificate.Range, len(s.written))
	if s.isOpen() && example != nil {
		for _, w := range s.written {
			s.requireCorners(w)
		}
		if len(s.given) > ofSteps {
			if narrower, _ := s.findExample(); narrower != nil {
				example = narrower
			} else {
				// No sizes keep every step in range, so the steps are refuted instead.
				s.given, s.evidence.Ranges = s.given[:ofSteps], make([]certificate.Range, len(s.written))
				s.Requires = s.Requires[:listed]
			}
		}
	}
	if s.isOpen() && example == nil {
		first := s.Requires[0]
		s.conclude(Claim{What: "any sizes meet the requirements", Source: first.Source, Pos: first.Pos}, nil, errors.New("none were found"))
		return nil
	}
	s.Example, s.evidence.Example = example, example
	for _, w := range s.written {
		s.decideRange(w)
	}
	return nil
}

func (s *session) require(next Requirement) {
	if !slices.ContainsFunc(s.Requires, func(r Requirement) bool { return r.Holds != nil && r.Text == next.Text }) {
		s.Requires = append(s.Requires, next)
	}
}

// requireCorners assumes the range condition at each corner where it does not follow already.
func (s *session) requireCorners(w writtenStep) {
	if _, holds := simplify.ProveDirectly(s.rangeGoal(w), &simplify.Budget{Steps: claimSteps}); holds {
		return
	}
	for _, corner := range w.corners() {
		condition := w.atCorner(corner)
		if _, err := search(check.Goal{Given: s.given, Claim: condition}, sideSteps, nil); err == nil {
			continue
		}
		shown := condition
		if simpler, ok := simplify.Normalise(s.given, &simplify.Budget{Steps: sideSteps}, condition); ok {
			shown = simpler[0]
		}
		s.require(Requirement{Holds: condition, Text: shown.String(), Source: w.source, Pos: w.node.Pos})
		s.given = append(s.given, condition)
		s.evidence.Ranges[w.number].Corners = append(s.evidence.Ranges[w.number].Corners, corner)
	}
}

func (s *session) decideRange(w writtenStep) {
	claim, evidence := w.claim("stays in range"), &s.evidence.Ranges[w.number]
	claim.settle = func(run *evaluation) (*Counterexample, error) {
		var unexplained bool
		found, err := run.everyIndex(w.node.Shape, func(index []int64) *Counterexample {
			if w.holdsAt(index) {
				return nil
			}
			found := w.outOfRange(index)
			unexplained = unexplained || found == nil
			return found
		})
		if found == nil && unexplained { // a u64 from 2^63 up, which the reference evaluator can hold
			return nil, w.source.Errorf(w.node.Pos, "%w", check.ErrOverflow)
		}
		return found, err
	}
	hunt := s.newHunt(func(at *statement) probe {
		step := at.written[w.number]
		return probe{shape: step.node.Shape, flat: step.isFlat(), test: step.outOfRange}
	})
	var err error
	evidence.Proof, err = hunt.prove(claim.What, s.rangeGoal(w))
	if hunt.found != nil && s.isOpen() {
		// It fails for some sizes, but its corners do not say which.
		if proof, exampleErr := search(s.exampleGoal(w, s.Example), claimSteps, nil); exampleErr == nil {
			evidence.Proof, evidence.Assumed = proof, true
			s.require(Requirement{Text: fmt.Sprintf("%s (line %d)", claim.What, claim.Pos.Line), Source: w.source, Pos: claim.Pos})
			s.obligations = s.obligations[:len(s.obligations)-1]
			return
		}
	}
	s.conclude(claim, hunt.found, err)
}

// exampleGoal is the range goal at the example sizes alone.
func (s *statement) exampleGoal(w writtenStep, example map[string]int64) check.Goal {
	goal := s.rangeGoal(w)
	for _, name := range s.sizes {
		goal = goal.Where(ir.Size(name), example[name])
	}
	return goal
}

func (w writtenStep) holdsAt(index []int64) bool {
	if w.isFlat() {
		index = []int64{ir.Linearize(ir.Ints(index), w.node.Shape).Int}
	}
	holds, err := w.inRange.Eval(ir.Env{Index: index})
	return err == nil && holds.Sign() != 0
}

// outOfRange asks the reference evaluator about one index. Indices that come from an input are no
// claim's business, so a fault counts only if the claim itself fails there.
func (w writtenStep) outOfRange(index []int64) *Counterexample {
	fault := w.node.CheckIndex(index, func(b *ir.Buffer, _ int64) []byte { return make([]byte, b.Type.Size) })
	if fault == nil || w.holdsAt(index) {
		return nil
	}
	return &Counterexample{Kind: "range", Index: index, Detail: fault.Error()}
}
