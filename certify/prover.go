package certify

import (
	"context"
	"iter"

	"github.com/tlc/tlc/internal/trusted/check"
	"github.com/tlc/tlc/internal/trusted/goals"
	"github.com/tlc/tlc/internal/trusted/refute"
	"github.com/tlc/tlc/ir"
	"github.com/tlc/tlc/parser"
)

// A Prover does all the searching. Whatever it returns is checked, so it may be wrong, and may give up
// with a nil or empty result. It must not change what it is given, nor what it has returned.
type Prover interface {
	// NewNormalizer offers forms for the open sizes of one graph.
	NewNormalizer() parser.Normalizer
	// Prove offers a proof of one goal.
	Prove(context.Context, check.Goal, Effort) *check.Proof
	// Example offers sizes in a scope.
	Example(context.Context, *goals.Scope) map[string]int64
	// Decide offers evidence for a claim, or a counterexample.
	Decide(context.Context, *goals.Claim) Answer
	// Maps offers forms of a tensor's element at Index, the simplest first. A form may lack its proof.
	Maps(context.Context, *ir.Node, *goals.Scope) []MapEvidence
	// Loops offers loop nests for a tensor of known sizes, the fastest first. A region may lack its proofs.
	Loops(context.Context, *ir.Node) iter.Seq[LoopEvidence]
	// Inverses offers the texts of programs that undo a graph.
	Inverses(context.Context, *ir.Graph, *goals.Scope) iter.Seq[string]
	// Refute offers a counterexample to an Inversion.
	Refute(context.Context, *goals.Claim, Effort) *refute.Fault
}

// An Effort says how much a search is worth.
type Effort int

// The efforts.
const (
	Brief    Effort = iota // there are other ways to try
	Ordinary               // there is a plainer result to fall back on
	Utmost                 // the claim is undecided without it
)

// An Answer is what a Prover has found out about a claim.
type Answer struct {
	Evidence Evidence // its proofs may be fewer than the goals
	Fault    *refute.Fault
	Assume   string // a condition that would exclude the fault
	Reason   string // why there is neither a proof nor a fault
}
