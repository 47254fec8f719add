package certify

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/tlc/tlc/internal/trusted/certificate"
	"github.com/tlc/tlc/internal/trusted/chain"
	"github.com/tlc/tlc/internal/trusted/check"
	"github.com/tlc/tlc/internal/trusted/goals"
	"github.com/tlc/tlc/ir"
)

// ErrRejected is wrapped by the error for a certificate that does not prove a program's goals.
var ErrRejected = errors.New("the certificate is rejected")

// Verify restates a program's goals, and replays a certificate with the checker. The prover is asked
// only whether no data can keep an index in range, and about the claims of version 1 whose conditions
// have changed since.
func Verify(ctx context.Context, prover Prover, subject *goals.Subject, r io.Reader) (*Result, error) {
	s, err := newSession(ctx, prover, subject)
	if err != nil {
		return nil, err
	}
	if s.statement.IsComparison() {
		return nil, errNoCertificate
	}
	file, err := certificate.Read(r, s.statement.Buffers())
	if err == nil {
		err = (&verifier{session: s}).verify(file)
	}
	s.evidence = nil

	if _, unreadable := errors.AsType[*certificate.ReadError](err); err != nil && !unreadable {
		err = fmt.Errorf("%w: %.800w", ErrRejected, err) // It may quote the file.
	}
	return s.finish(err)
}

var errNoCertificate = errors.New("only the report of compiling one program has a certificate")

// WriteCertificate writes the proofs, for Verify. All claims must be proved. It writes only what Verify
// accepts, whose limits the search does not know.
func (r *Result) WriteCertificate(w io.Writer) error {
	if r.Verdict() != Proved {
		return fmt.Errorf("there is no certificate, since a claim is %v", r.Verdict())
	}
	if r.evidence == nil {
		return errNoCertificate
	}
	if indexType := r.IndexType(); indexType != ir.Opaque {
		r.evidence.IndexType = indexType.String()
	}
	var text bytes.Buffer
	if err := certificate.Write(&text, r.evidence, r.statement.Buffers()); err != nil {
		return err
	}

	file, err := certificate.Read(bytes.NewReader(text.Bytes()), r.statement.Buffers())
	if err == nil {
		trial := &Result{Scope: r.Scope, statement: r.statement}
		err = (&verifier{session: &session{Result: trial, ctx: context.Background()}}).verify(file)
	}
	if err != nil {
		return fmt.Errorf("the proofs cannot be stored: %w", err)
	}
	_, err = text.WriteTo(w)
	return err
}

// A verifier replays all of one certificate's proofs from one budget.
type verifier struct {
	*session
	check.Budget
}

var errOtherClaims = errors.New("it was made for a program with other claims")

func (v *verifier) verify(file *certificate.File) error {
	if err := v.adoptIndexType(file); err != nil {
		return err
	}
	outputs := len(v.statement.Graph().Outputs)
	switch {
	case v.Scope.IsOpen() && file.Example == nil:
		return errors.New("it was made for known sizes, and the program's sizes are open; give the same shapes")
	case !v.Scope.IsOpen() && file.Example != nil:
		return errors.New("it was made for open sizes, and the program's sizes are all known")
	case len(file.Maps)+len(file.Loops) != outputs, v.Scope.IsOpen() && len(file.Loops) > 0, !v.Scope.IsOpen() && len(file.Maps) > 0:
		return errOtherClaims
	case file.Version == 1:
		return v.verifyVersion1(file)
	case len(file.Claims) != len(withProofs(v.statement.Claims)):
		return errOtherClaims
	case !v.Scope.Meets(file.Example):
		return errors.New("its example sizes do not meet the conditions")
	}
	v.Example = file.Example

	evidence := file.Claims
	for _, claim := range v.statement.Claims {
		if claim.Kind == goals.Data {
			v.decideData(claim)
			continue
		}
		if err := v.verifyClaim(claim, evidence[0]); err != nil {
			return notShown(claim, err)
		}
		v.Claims = append(v.Claims, claimOf(claim))
		evidence = evidence[1:]
	}
	if err := v.firstFailure(); err != nil {
		return err
	}
	return v.verifyOutputs(file, v.Scope)
}

// adoptIndexType adds the claims that a certificate makes about overflow, unless the caller has asked for others.
func (v *verifier) adoptIndexType(file *certificate.File) (err error) {
	asked := v.statement.IndexType()
	made, _ := ir.ScalarNamed(file.IndexType)
	switch {
	case file.IndexType != "" && !made.IsInteger():
		return errors.New("it is damaged: its index type is no integer type")
	case made == asked:
		return nil
	case asked != ir.Opaque:
		return fmt.Errorf("it was not made with --index-type %v", asked)
	}
	v.statement, err = v.statement.WithIndexType(made)
	return err
}

// withProofs leaves out the claims that a run checks.
func withProofs(claims []*goals.Claim) []*goals.Claim {
	return slices.DeleteFunc(slices.Clone(claims), func(c *goals.Claim) bool { return c.Kind == goals.Data })
}

func (v *verifier) verifyClaim(claim *goals.Claim, evidence certificate.Evidence) error {
	if len(evidence.Proofs) == 0 && claim.IsStridedInRange() {
		return nil
	}
	all, err := claim.Goals(evidence.Witness())
	if err != nil {
		return err
	}
	return v.replay(all, evidence)
}

func (v *verifier) replay(all []goals.Goal, evidence certificate.Evidence) error {
	if len(evidence.Proofs) != len(all) {
		return errors.New("it has proofs for other goals")
	}
	for k, goal := range all {
		if err := cmp.Or(v.ctx.Err(), v.Replay(goal.Goal, evidence.Proofs[k])); err != nil {
			return err
		}
	}
	return nil
}

// decideData looks for a fault in a claim that a run checks, since no certificate speaks of that. A
// verifier without a prover tries out a certificate whose claims have just been decided.
func (v *verifier) decideData(claim *goals.Claim) {
	if v.prover != nil {
		v.decide(claim)
	}
}

// firstFailure returns the first claim that was decided afresh, and is not proved.
func (v *verifier) firstFailure() error {
	for _, claim := range v.Claims {
		if claim.Verdict >= Undecided {
			return &ClaimError{claim}
		}
	}
	return nil
}

func notShown(claim *goals.Claim, err error) error {
	return fmt.Errorf("it does not show that %s, in line %d: %w", claim.What, claim.Pos.Line, err)
}

// verifyOutputs replays each output's map, which was proved in a scope, or its loops.
func (v *verifier) verifyOutputs(file *certificate.File, scope *goals.Scope) error {
	for i, output := range v.statement.Graph().Outputs {
		n := output.Node
		if !scope.IsOpen() && file.Version > 1 {
			n = chain.Merged(n)
		}
		n = chain.AsStored(n)

		var err error
		switch {
		case !scope.IsOpen():
			err = v.verifyLoops(n, file.Loops[i])
		case file.Maps[i].Value.Expr != nil:
			err = v.Replay(scope.MapGoal(n, file.Maps[i].Value.Expr), file.Maps[i].Proof)
		}
		if err != nil {
			return fmt.Errorf("output %s in line %d: %w", output.Name, output.Node.Pos.Line, err)
		}
		v.concludeOutput(output)
	}
	return nil
}

func (v *verifier) verifyLoops(n *ir.Node, evidence certificate.Loops) error {
	if evidence.Verbatim {
		_, err := v.statement.Verbatim(n)
		return err
	}
	regions := regionsOf(evidence)
	return goals.CheckLoops(n, evidence.Cuts, regions, func(i int, stated goals.RegionGoals) error {
		// The regions share the chain, so only what each adds to it is charged for.
		own := check.Goal{Given: []*ir.Expr{regions[i].Valid}, Claim: regions[i].Value}
		return cmp.Or(v.ctx.Err(), v.Charge(own), stated.CheckSame(&v.Budget, evidence.Regions[i].Proof), v.Replay(stated.InRange, evidence.Regions[i].Reads))
	})
}
