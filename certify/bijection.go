package certify

import (
	"errors"
	"slices"

	"github.com/tlc/tlc/internal/search/inverse"
	"github.com/tlc/tlc/internal/trusted/certificate"
	"github.com/tlc/tlc/internal/trusted/check"
	"github.com/tlc/tlc/internal/trusted/reference"
	"github.com/tlc/tlc/ir"
)

// A map between two boxes with equally many elements is a bijection if it has a left inverse. The
// inverse is a witness: any expression in the source's coordinates will do, if the goal is proved.

var errNoInverse = errors.New("no inverse could be proved, and no two indices were found that read one element")

func (s *statement) countGoal(m mapping) check.Goal {
	return s.everywhere(nil, equal(totalCount(m.outputs), totalCount(m.inputs)))
}

// undoneGoal says that witness takes what a step reads back to its index. It copies the witness, so
// that the goal shares the same subterms and tables whether or not that came from a certificate.
func (s *statement) undoneGoal(w writtenStep, witness []certificate.Expr) check.Goal {
	tables, shared := slices.Clone(s.buffers), map[*ir.Buffer]*ir.Buffer{}
	for _, b := range tables {
		shared[b] = b
	}
	atReads := func(e *ir.Expr) *ir.Expr {
		copied := *e
		switch {
		case e.Op == ir.Index:
			return w.reads[e.Int]
		case e.Op == ir.Read && e.Buffer.IsLiteral():
			if shared[e.Buffer] == nil {
				tables = append(tables, e.Buffer)
				shared[e.Buffer] = tables[slices.IndexFunc(tables, func(b *ir.Buffer) bool { return slices.Equal(b.Values, e.Buffer.Values) })]
			}
			copied.Buffer = shared[e.Buffer]
		}
		return &copied
	}
	same := ir.Indices(len(w.box))
	for k, i := range same {
		same[k] = equal(ir.Rewriter(atReads)(witness[k].Expr), i)
	}
	return s.everywhere(w.box, ir.All(same...))
}

// fits reports whether a witness is an index expression in the coordinates that w reads.
func (w writtenStep) fits(witness []certificate.Expr) bool {
	return len(witness) == len(w.box) && !slices.ContainsFunc(witness, func(coordinate certificate.Expr) bool {
		return coordinate.Expr.Contains(func(e *ir.Expr) bool {
			return e.Op > ir.Read || e.Op == ir.Index && (e.Int < 0 || e.Int >= int64(len(w.reads)))
		})
	})
}

func (s *session) decideBijection(w writtenStep) {
	claim := w.claim("is a bijection")
	claim.settle = func(run *evaluation) (*Counterexample, error) {
		found, err := w.mapping().survey(run).scan(everyPlace)
		if fault, ok := errors.AsType[*reference.RangeError](err); ok {
			err = w.source.Errorf(fault.Node.Pos, "%w", fault)
		}
		return found, err
	}
	hunt := s.newCollisionHunt(func(at *statement) mapping { return at.written[w.number].mapping() })
	var evidence certificate.Bijection
	var err error
	if evidence.Counts, err = hunt.prove(claim.What+": it has as many elements as its source", s.countGoal(w.mapping())); err == nil {
		evidence.Inverse, evidence.Undone, err = s.proveInverse(w, hunt.glance)
	}
	if err != nil {
		hunt.pursue()
	}
	if err != nil && hunt.found == nil && w.mapping().needsData() {
		err = errNeedsData
	}
	s.evidence.Bijections = append(s.evidence.Bijections, evidence)
	s.conclude(claim, hunt.found, err)
}

// proveInverse tries each guess at w's inverse. It gives up as soon as refuted returns true.
func (s *session) proveInverse(w writtenStep, refuted func() bool) ([]certificate.Expr, *check.Proof, error) {
	guesses := inverse.Guesses([]inverse.Piece{{Box: w.box, Coords: w.reads, Target: ir.Indices(len(w.box))}}, w.node.Args[0].Shape, s.knownSizes())
	if ir.Product(w.box).Is(0) {
		guesses = slices.Values([][]*ir.Expr{ir.Ints(make([]int, len(w.box)))})
	}
	for guess := range guesses {
		witness := make([]certificate.Expr, len(guess))
		for k, e := range guess {
			witness[k].Expr = e
		}
		if !w.fits(witness) {
			continue
		}
		goal := s.undoneGoal(w, witness)
		proof, err := search(goal, sideSteps, nil)
		if err != nil && refuted() {
			break
		} else if err != nil {
			proof, err = search(goal, claimSteps, nil)
		}
		if err == nil {
			s.oblige("the reindex has a left inverse", goal)
			return witness, proof, nil
		}
	}
	return nil, nil, errNoInverse
}

func (s *session) knownSizes() inverse.Sizes {
	return inverse.Sizes{Given: slices.Clip(s.given), Samples: s.sampleSizes()}
}
