package certify

import (
	"errors"

	"github.com/tlc/tlc/internal/certificate"
	"github.com/tlc/tlc/internal/check"
	"github.com/tlc/tlc/ir"
)

// A map between two boxes with equally many elements is a bijection if it has a left inverse.
func (s *statement) bijectionGoals(w writtenStep, inverse []*ir.Expr) (counts, undone check.Goal) {
	undo, index := ir.AtIndex(w.reads), ir.Indices(len(w.box))
	same := make([]*ir.Expr, len(index))
	for k, i := range index {
		same[k] = equal(undo(inverse[k]), i)
	}
	return s.everywhere(nil, equal(ir.Product(w.box), ir.Product(w.node.Args[0].Shape))), s.everywhere(w.box, ir.All(same...))
}

func (s *session) decideBijection(w writtenStep) {
	claim := w.claim("is a bijection")
	claim.settle = func(run *evaluation) (*Counterexample, error) {
		found, err := w.mapping().survey(run).scan(everyPlace)
		if fault, ok := errors.AsType[*ir.RangeError](err); ok {
			err = w.source.Errorf(fault.Node.Pos, "%w", fault)
		}
		return found, err
	}
	s.conclude(claim, nil, errors.New("no inverse was found"))
}

func (s *statement) verifyBijection(w writtenStep, evidence certificate.Bijection) error {
	if len(evidence.Inverse) != len(w.box) {
		return errors.New("its inverse has another rank")
	}
	inverse := make([]*ir.Expr, len(w.box))
	for k, e := range evidence.Inverse {
		if inverse[k] = e.Expr; e.Expr.Contains(func(e *ir.Expr) bool { return e.Op == ir.Index && (e.Int < 0 || e.Int >= int64(len(w.reads))) }) {
			return errors.New("its inverse is malformed")
		}
	}
	counts, undone := s.bijectionGoals(w, inverse)
	return errors.Join(check.Check(counts, evidence.Counts), check.Check(undone, evidence.Undone))
}
