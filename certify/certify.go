// Package certify states what must hold of a program, and proves or refutes it.
//
// The goals are stated here, from the source chain and from the very plan that package exec is
// given. A claim is proved only if the checker accepted a proof, and refuted only if the reference
// evaluator confirmed a counterexample.
package certify

import (
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/tlc/tlc/internal/render/smt"
	"github.com/tlc/tlc/internal/search/simplify"
	"github.com/tlc/tlc/internal/trusted/certificate"
	"github.com/tlc/tlc/internal/trusted/chain"
	"github.com/tlc/tlc/internal/trusted/check"
	"github.com/tlc/tlc/ir"
)

// claimSteps is the budget of the search for one proof: a second or two.
const claimSteps = 8_000_000

// A Subject is a program to certify, or two to compare.
type Subject struct {
	// Graphs has one graph, or two whose outputs are claimed to be equal. One takes its
	// inputs' shapes from the other.
	Graphs []*ir.Graph
	// At returns the same graphs with values for the open sizes, and with standIn for the type of
	// each input that has none. Counterexamples are confirmed on them.
	At func(sizes map[string]int64, standIn ir.Type) ([]*ir.Graph, error)
}

// A Result is what is known of a subject.
type Result struct {
	Claims []Claim
	Sizes  []string // those that are open
	// Requires lists what the claims assume of the open sizes, and Example meets it all.
	Requires []Requirement
	Example  map[string]int64
	// Maps has each output's element, in Index, if sizes are open.
	Maps []*ir.Expr
	// Plan is set if all sizes are known and nothing is refuted. Settle must pass before it runs.
	Plan *Plan

	obligations []func() smt.Obligation // a goal may be too large to keep
	evidence    certificate.File
	stated      *statement
}

// A Requirement is a condition on the open sizes.
type Requirement struct {
	// Holds is nil if the condition is just that a pull stays in range.
	Holds  *ir.Expr
	Text   string
	Source *ir.Source
	Pos    ir.Pos
}

// Verdict returns the worst verdict of any claim: refuted outranks undecided.
func (r *Result) Verdict() Verdict {
	worst := Proved
	for _, claim := range r.Claims {
		worst = max(worst, claim.Verdict)
	}
	return worst
}

// WriteCertificate writes the proofs, for Verify. All claims must be proved.
func (r *Result) WriteCertificate(w io.Writer) error {
	if r.Verdict() != Proved {
		return fmt.Errorf("there is no certificate, since a claim is %v", r.Verdict())
	}
	return r.stated.writeCertificate(w, &r.evidence)
}

// WriteSMT writes each goal that was stated as an SMT-LIB query, which is unsatisfiable if it holds.
func (r *Result) WriteSMT(w io.Writer) error {
	obligations := make([]smt.Obligation, len(r.obligations))
	for i, state := range r.obligations {
		obligations[i] = state()
	}
	return smt.Write(w, obligations)
}

// A session decides the claims of one subject.
type session struct {
	*statement
	Result
	samples []map[string]int64 // sizes at which to look for counterexamples; made on demand
}

// Certify decides every claim of a subject, and fuses or plans its outputs. It fails only if the
// subject has no meaning: no sizes meet its requirements, or its arithmetic does not fit 64 bits.
func Certify(subject Subject) (*Result, error) {
	s, err := newSession(subject)
	if err != nil {
		return nil, err
	}
	if s.decideSteps(); s.hasExample() {
		for i := range s.equalities {
			s.decideEquality(i)
		}
	}
	switch {
	case len(subject.Graphs) > 1 || s.Verdict() == Refuted:
	case s.isOpen():
		s.fuse()
	default:
		err = s.plan()
	}
	return &s.Result, err
}

func newSession(subject Subject) (*session, error) {
	stated, err := state(subject)
	if err != nil {
		return nil, err
	}
	s := &session{statement: stated}
	s.Sizes, s.stated = stated.sizes, stated
	return s, s.gatherRequirements()
}

// Without an example the requirements may contradict each other, and anything would follow.
func (s *session) hasExample() bool { return !s.isOpen() || s.Example != nil }

// decideSteps decides the claims that pulls, takes and reindexes make.
func (s *session) decideSteps() {
	if !s.hasExample() {
		return
	}
	for _, step := range s.written {
		s.decideRange(step)
	}
	for _, step := range s.written {
		if step.isReindex() {
			s.decideBijection(step)
		}
	}
}

func (s *session) oblige(name string, goal check.Goal) {
	s.obligeLater(name, func() check.Goal { return goal })
}

func (s *session) obligeLater(name string, goal func() check.Goal) {
	s.obligations = append(s.obligations, func() smt.Obligation { return smt.Obligation{Name: name, Goal: goal()} })
}

// search looks for a proof of goal, and has the checker accept it.
func search(goal check.Goal, steps int, refutes func(simplify.Point) bool) (*check.Proof, error) {
	proof, err := simplify.Prove(goal, &simplify.Budget{Steps: steps}, refutes)
	if err != nil {
		return nil, err
	}
	return proof, check.Check(goal, proof)
}

// A statement holds what a subject claims. Searching and verifying both take their goals from it.
type statement struct {
	Subject
	sizes      []string
	given      []*ir.Expr // each size is 1 or more, and the requirements
	written    []writtenStep
	equalities []equality
	buffers    []*ir.Buffer // inputs, then distinct literals
}

// A writtenStep is a pull or a take: a step whose index the program wrote.
type writtenStep struct {
	number  int // among the written steps
	source  *ir.Source
	node    *ir.Node
	box     []*ir.Expr
	reads   []*ir.Expr
	inRange *ir.Expr
}

func (w writtenStep) isReindex() bool {
	pull, ok := w.node.Step.(ir.Pull)
	return ok && pull.Bijective
}

func (w writtenStep) isFlat() bool {
	pull, ok := w.node.Step.(ir.Pull)
	return ok && pull.Flat
}

// An equality is an assert, or a pair of outputs.
type equality struct {
	ir.Assertion
	source *ir.Source
	what   string
}

func (s *statement) isOpen() bool { return len(s.sizes) > 0 }

func state(subject Subject) (*statement, error) {
	if len(subject.Graphs) == 0 || len(subject.Graphs) > 2 {
		return nil, errors.New("a subject has one graph or two")
	}
	s := &statement{Subject: subject}
	for _, g := range subject.Graphs {
		for _, name := range g.Sizes {
			if !slices.Contains(s.sizes, name) {
				s.sizes, s.given = append(s.sizes, name), append(s.given, ir.New(ir.Ge, ir.Size(name), ir.Int(1)))
			}
		}
	}
	s.shareBuffers()
	for _, g := range subject.Graphs {
		for _, requirement := range g.Requires {
			s.given = append(s.given, requirement.Holds)
		}
		for _, n := range g.Nodes {
			if box, reads, inRange, ok := chain.Written(n); ok {
				s.written = append(s.written, writtenStep{len(s.written), g.Source, n, box, reads, inRange})
			}
		}
	}
	return s, s.stateEqualities()
}

// shareBuffers gives one Buffer to the same input of both graphs, and to literals with the same
// elements, since the checker tells buffers apart by identity.
func (s *statement) shareBuffers() {
	type identity struct {
		input  int
		t      ir.Type
		values string
	}
	shared, seen := map[identity]*ir.Buffer{}, map[*ir.Buffer]*ir.Buffer{}
	for _, g := range s.Graphs {
		for _, n := range g.Nodes {
			stored, ok := n.Step.(ir.Stored)
			if !ok {
				continue
			}
			b := stored.Buffer
			if seen[b] == nil {
				id := identity{input: b.Input}
				if b.IsLiteral() {
					id.t, id.values = b.Type, fmt.Sprint(b.Values)
				}
				if shared[id] == nil {
					shared[id], s.buffers = b, append(s.buffers, b)
				}
				seen[b] = shared[id]
			}
			if seen[b] != b {
				n.Step = ir.Stored{Buffer: seen[b]}
			}
		}
	}
}

func (s *statement) stateEqualities() error {
	first, last := s.Graphs[0], s.Graphs[len(s.Graphs)-1]
	if len(s.Graphs) == 1 {
		for _, assertion := range first.Asserts {
			s.equalities = append(s.equalities, equality{assertion, first.Source, "the two sides are equal"})
		}
		return nil
	}
	if len(first.Inputs) != len(last.Inputs) || len(first.Outputs) != len(last.Outputs) || len(first.Outputs) == 0 {
		return fmt.Errorf("the programs need the same number of inputs, and of outputs, and at least one output; they have %d and %d inputs, and %d and %d outputs",
			len(first.Inputs), len(last.Inputs), len(first.Outputs), len(last.Outputs))
	}
	for i, left := range first.Outputs {
		right := last.Outputs[i]
		a, b := left.Node.Type, right.Node.Type
		if a.Known() && b.Known() && a.Scalar != b.Scalar {
			return last.Source.Errorf(right.Node.Pos, "cannot compare output %s, which is %v, with output %s, which is %v", right.Name, b, left.Name, a)
		}
		what := fmt.Sprintf("output %s equals the first program's output %s", right.Name, left.Name)
		s.equalities = append(s.equalities, equality{ir.Assertion{Left: left.Node, Right: right.Node, Pos: right.Node.Pos}, last.Source, what})
	}
	return nil
}

// everywhere returns the goal that claim holds at each Index of a box.
func (s *statement) everywhere(box []*ir.Expr, claim *ir.Expr, also ...*ir.Expr) check.Goal {
	return check.Goal{Given: slices.Concat(s.given, also, chain.Box(box)), Claim: claim}
}

// equal returns a == b, which needs no proof if they are one expression.
func equal(a, b *ir.Expr) *ir.Expr {
	if a == b {
		return ir.Int(1)
	}
	return ir.New(ir.Eq, a, b)
}
