package certificate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/tlc/tlc/certify"
	"github.com/tlc/tlc/internal/trusted/chain"
	"github.com/tlc/tlc/internal/trusted/check"
	"github.com/tlc/tlc/internal/trusted/goals"
	"github.com/tlc/tlc/ir"
)

var (
	errOtherClaims = errors.New("it was made for a program with other claims")
	errExample     = errors.New("its example sizes do not meet the conditions")
)

// An auditor replays all the proofs of one file from one budget, which limits what a stranger can ask for.
// A file of version 1 is replayed twice, with a budget for each time.
type auditor struct {
	ctx       context.Context
	statement *goals.Statement
	file      *file
	record    *certify.Record
	budget    check.Budget
	passed    map[*goals.Claim]certify.Evidence
}

// audit replays a file's proofs, and returns a prover that offers those that hold today. It fails if
// one does not prove what the file's version stated of the program.
func audit(ctx context.Context, statement *goals.Statement, f *file) (*replayer, error) {
	record, err := f.record(statement.Buffers())
	if err != nil {
		return nil, err
	}
	a := auditor{ctx: ctx, statement: statement, file: f, record: record, passed: map[*goals.Claim]certify.Evidence{}}
	if err := a.checkOutline(); err != nil {
		return nil, err
	}
	if f.Version == 1 {
		err = a.auditVersion1()
	} else {
		err = a.auditCurrent()
	}
	return &replayer{example: f.Example, claims: a.passed, maps: record.Maps, loops: record.Loops}, err
}

// checkOutline checks that the file has an entry for each claim and each output.
func (a *auditor) checkOutline() error {
	// With open sizes each output has a map, and with known sizes it has loops.
	isOpen := a.statement.Scope.IsOpen()
	var maps, loops int
	if isOpen {
		maps = len(a.statement.Graph().Outputs)
	} else {
		loops = len(a.statement.Graph().Outputs)
	}

	switch {
	case isOpen && a.file.Example == nil:
		return errors.New("it was made for known sizes, and the program's sizes are open; give the same shapes")
	case !isOpen && a.file.Example != nil:
		return errors.New("it was made for open sizes, and the program's sizes are all known")
	case len(a.record.Maps) != maps || len(a.record.Loops) != loops || len(a.record.Claims) != len(a.claims()):
		return errOtherClaims
	}
	return nil
}

// claims returns the claims that have evidence, which are all but those that a run checks.
func (a *auditor) claims() []*goals.Claim {
	return slices.DeleteFunc(slices.Clone(a.statement.Claims), func(c *goals.Claim) bool { return c.Kind == goals.Data })
}

func (a *auditor) auditCurrent() error {
	if !a.statement.Scope.Meets(a.file.Example) {
		return errExample
	}
	for k, claim := range a.claims() {
		if err := a.auditClaim(claim, a.record.Claims[k]); err != nil {
			return notShown(claim, err)
		}
	}
	return a.auditOutputs(a.statement.Scope)
}

func notShown(claim *goals.Claim, err error) error {
	return fmt.Errorf("it does not show that %s, in line %d: %w", claim.What, claim.Pos.Line, err)
}

// auditClaim records evidence in a.passed if it proves a claim. The range of a strided pull needs none.
func (a *auditor) auditClaim(claim *goals.Claim, evidence certify.Evidence) error {
	if len(evidence.Proofs) == 0 && claim.IsStridedInRange() {
		return nil
	}
	all, err := claim.Goals(evidence.Inverse)
	if err != nil {
		return err
	}
	if err := a.replay(all, evidence.Proofs); err != nil {
		return err
	}
	a.passed[claim] = evidence
	return nil
}

func (a *auditor) replay(all []goals.Goal, proofs []*check.Proof) error {
	if len(proofs) != len(all) {
		return errors.New("it has proofs for other goals")
	}
	for k, goal := range all {
		if err := cmp.Or(a.ctx.Err(), a.budget.Replay(goal.Goal, proofs[k])); err != nil {
			return err
		}
	}
	return nil
}

// auditOutputs replays each output's map, which was proved in a scope, or its loops.
func (a *auditor) auditOutputs(scope *goals.Scope) error {
	for i, output := range a.statement.Graph().Outputs {
		var err error
		if scope.IsOpen() {
			err = a.auditMap(scope, output.Node, a.record.Maps[i])
		} else {
			err = a.auditLoops(output.Node, a.record.Loops[i])
		}
		if err != nil {
			return fmt.Errorf("output %s in line %d: %w", output.Name, output.Node.Pos.Line, err)
		}
	}
	return nil
}

func (a *auditor) auditMap(scope *goals.Scope, n *ir.Node, evidence certify.MapEvidence) error {
	if evidence.Value == nil {
		return nil // The map is the chain itself.
	}
	return a.budget.Replay(scope.MapGoal(chain.AsStored(n), evidence.Value), evidence.Proof)
}

func (a *auditor) auditLoops(n *ir.Node, evidence certify.LoopEvidence) error {
	// Version 1 did not restate a run of concats or pads as one step.
	if a.file.Version > 1 {
		n = chain.Merged(n)
	}
	n = chain.AsStored(n)
	if evidence.Verbatim {
		_, err := a.statement.Verbatim(n)
		return err
	}
	return goals.CheckLoops(n, evidence.Cuts, evidence.Nests(), func(i int, stated goals.RegionGoals) error {
		// The regions share the chain, so only what each adds to it is charged for.
		region := evidence.Regions[i]
		own := check.Goal{Given: []*ir.Expr{region.Valid}, Claim: region.Value}
		return cmp.Or(
			a.ctx.Err(),
			a.budget.Charge(own),
			stated.CheckSame(&a.budget, region.Proof),
			a.budget.Replay(stated.InRange, region.Reads),
		)
	})
}
