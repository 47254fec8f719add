package certify

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"

	"github.com/tlc/tlc/internal/trusted/certificate"
	"github.com/tlc/tlc/internal/trusted/check"
	"github.com/tlc/tlc/ir"
	"github.com/tlc/tlc/lower"
)

// maxConditionNodes limits the requirements that a certificate may add to a program's own.
const maxConditionNodes = 1 << 21

// ErrRejected is wrapped by the error for a certificate that does not prove a program's goals.
var ErrRejected = errors.New("the certificate is rejected")

// Verify restates a graph's goals, and replays a certificate with the checker alone.
func Verify(graph *ir.Graph, r io.Reader) error {
	s, err := state(Subject{Graphs: []*ir.Graph{graph}})
	if err != nil {
		return err
	}
	file, err := certificate.Read(r, s.buffers)
	if err == nil {
		err = (&verifier{statement: s}).verify(file)
	}
	if _, unreadable := errors.AsType[*certificate.ReadError](err); err != nil && !unreadable {
		return fmt.Errorf("%w: %.400w", ErrRejected, err) // it may quote the file
	}
	return err
}

// writeCertificate writes only what Verify accepts, whose limits the search does not know.
func (s *statement) writeCertificate(w io.Writer, file *certificate.File) error {
	if s == nil || len(s.Graphs) != 1 {
		return errors.New("only the report of compiling one program has a certificate")
	}
	var text bytes.Buffer
	if err := certificate.Write(&text, file, s.buffers); err != nil {
		return err
	} else if err := Verify(s.Graphs[0], bytes.NewReader(text.Bytes())); err != nil {
		return fmt.Errorf("the proofs cannot be stored: %s", err.Error())
	}
	_, err := text.WriteTo(w)
	return err
}

// A verifier replays all of one certificate's proofs from one budget.
type verifier struct {
	*statement
	check.Budget
}

func (s *verifier) verify(file *certificate.File) error {
	var reindexes []writtenStep
	for _, w := range s.written {
		if w.isReindex() {
			reindexes = append(reindexes, w)
		}
	}
	outputs := s.Graphs[0].Outputs
	switch {
	case s.isOpen() && file.Example == nil:
		return errors.New("it was made for known sizes, and the program's sizes are open; give the same shapes")
	case !s.isOpen() && file.Example != nil:
		return errors.New("it was made for open sizes, and the program's sizes are all known")
	case len(file.Ranges) != len(s.written) || len(file.Bijections) != len(reindexes) || len(file.Equalities) != len(s.equalities) ||
		s.isOpen() && (len(file.Maps) != len(outputs) || len(file.Loops) > 0) || !s.isOpen() && (len(file.Loops) != len(outputs) || len(file.Maps) > 0):
		return errors.New("it was made for a program with other claims")
	}
	if err := s.verifyRanges(file); err != nil {
		return err
	}
	for i, w := range reindexes {
		if err := s.verifyBijection(w, file.Bijections[i]); err != nil {
			return inLine(w.node.Pos, "the reindex", err)
		}
	}
	for i, e := range s.equalities {
		shapes, elements := s.equalityGoals(e)
		if err := cmp.Or(s.Replay(shapes, file.Equalities[i].Shapes), s.Replay(elements, file.Equalities[i].Elements)); err != nil {
			return inLine(e.Pos, "the assert", err)
		}
	}
	for i, output := range outputs {
		var err error
		if !s.isOpen() {
			err = s.verifyLoops(output.Node, file.Loops[i])
		} else if fused := file.Maps[i]; fused.Value.Expr != nil {
			err = s.Replay(s.mapGoal(output.Node, fused.Value.Expr), fused.Proof)
		}
		if err != nil {
			return inLine(output.Node.Pos, "output "+output.Name, err)
		}
	}
	return nil
}

func inLine(pos ir.Pos, what string, err error) error {
	return fmt.Errorf("%s in line %d: %w", what, pos.Line, err)
}

func (s *verifier) verifyRanges(file *certificate.File) error {
	size := 0
	for _, w := range s.written {
		evidence := file.Ranges[w.number]
		if !s.isOpen() && (len(evidence.At) > 0 || evidence.Assumed) {
			return inLine(w.node.Pos, "the "+w.verb(), errors.New("its range is assumed, not proved"))
		}
		for _, index := range evidence.At {
			if len(index) != len(w.box) {
				return inLine(w.node.Pos, "the "+w.verb(), errors.New("an index has another rank"))
			}
			condition := w.inRangeAt(index) // It may fold to nothing, after work on all of w.inRange.
			if ir.Walk(func(*ir.Expr) { size++ }, condition, w.inRange); size > maxConditionNodes {
				return errors.New("its requirements are too large")
			}
			s.given = append(s.given, condition)
		}
	}
	if !s.meets(file.Example) {
		return errors.New("its example sizes do not meet the requirements")
	}
	for _, w := range s.written {
		goal := s.rangeGoal(w)
		if file.Ranges[w.number].Assumed {
			goal = s.exampleGoal(w, file.Example)
		}
		if err := s.Replay(goal, file.Ranges[w.number].Proof); err != nil {
			return inLine(w.node.Pos, "the range of the "+w.verb(), err)
		}
	}
	return nil
}

func (s *verifier) verifyBijection(w writtenStep, evidence certificate.Bijection) error {
	if !w.fits(evidence.Inverse) {
		return errors.New("its inverse is malformed")
	}
	return cmp.Or(s.Replay(s.countGoal(w.mapping()), evidence.Counts), s.Replay(s.undoneGoal(w, evidence.Inverse), evidence.Undone))
}

func (s *verifier) verifyLoops(n *ir.Node, evidence certificate.Loops) error {
	if evidence.Verbatim {
		_, err := s.verbatim(n)
		return err
	}
	loops := lower.Loops{Cuts: evidence.Cuts}
	for _, region := range evidence.Regions {
		loops.Regions = append(loops.Regions, region.Region())
	}
	return s.checkLoops(n, loops, func(i int, same, inRange check.Goal) error {
		// The regions share the chain, so only what each adds to it is charged for.
		own := check.Goal{Given: []*ir.Expr{loops.Regions[i].Valid}, Claim: loops.Regions[i].Value}
		return cmp.Or(s.Charge(own), s.Check(same, evidence.Regions[i].Proof), s.Replay(inRange, evidence.Regions[i].Reads))
	})
}
