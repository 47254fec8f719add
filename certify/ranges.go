package certify

import (
	"errors"
	"fmt"

	"github.com/tlc/tlc/internal/trusted/check"
	"github.com/tlc/tlc/internal/trusted/reference"
	"github.com/tlc/tlc/ir"
)

// sideSteps is the budget for a proof that only tidies or guides the search.
const sideSteps = 100_000

func (s *statement) rangeGoal(w writtenStep) check.Goal { return s.everywhere(w.box, w.inRange) }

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
		if found == nil && unexplained { // a u64 from 2^63 up, or an integer too long to evaluate
			return nil, w.source.Errorf(w.node.Pos, "%w", check.ErrOverflow)
		}
		return found, err
	}
	var err error
	if evidence.Assumed {
		if evidence.Proof, err = search(s.exampleGoal(w, s.Example), claimSteps, nil); err != nil {
			s.conclude(claim, nil, err)
		}
		return
	}
	hunt := s.rangeHunt(w)
	evidence.Proof, err = hunt.prove(claim.What, s.rangeGoal(w))
	s.conclude(claim, hunt.found, err)
}

func (s *session) rangeHunt(w writtenStep) *hunt {
	return s.newHunt(func(at *statement) probe {
		step := at.written[w.number]
		return probe{shape: step.node.Shape, flat: step.isFlat(), test: step.outOfRange}
	})
}

// exampleGoal is the range goal at the example sizes alone.
func (s *statement) exampleGoal(w writtenStep, example map[string]int64) check.Goal {
	goal := s.rangeGoal(w)
	for _, name := range s.sizes {
		goal = goal.Where(ir.Size(name), example[name])
	}
	return goal
}

// inBox returns an index into the step's output, whose shape is given, as an index into its box.
func (w writtenStep) inBox(index []int64, shape []*ir.Expr) []int64 {
	if w.isFlat() {
		return []int64{ir.Linearize(ir.Ints(index), shape).Int}
	}
	return index
}

func (w writtenStep) holdsAt(index []int64) bool {
	holds, err := w.inRange.Eval(ir.Env{Index: w.inBox(index, w.node.Shape)})
	return err == nil && holds.Sign() != 0
}

// outOfRange asks the reference evaluator about one index. Indices that come from an input are no
// claim's business, so a fault counts only if the claim itself fails there.
func (w writtenStep) outOfRange(index []int64) *Counterexample {
	fault := reference.CheckIndex(w.node, index, func(b *ir.Buffer, _ int64) []byte { return make([]byte, b.Type.Size) })
	if fault == nil || errors.Is(fault, ir.ErrIntegerSize) || w.holdsAt(index) {
		return nil
	}
	return &Counterexample{Kind: "range", Index: index, Detail: fault.Error()}
}
