package certify

import (
	"context"

	"github.com/tlc/tlc/internal/trusted/chain"
	"github.com/tlc/tlc/internal/trusted/check"
	"github.com/tlc/tlc/internal/trusted/goals"
	"github.com/tlc/tlc/ir"
)

// An output's map and loops are never undecided. If no form that the prover offers is accepted, the
// chain itself serves, and that needs no proof of equality.

// concludeOutput records the claim about an output's map or loops, which has been shown.
func (s *session) concludeOutput(output ir.Named) {
	what := "the loops of " + output.Name + " equal the chain at every index, read in range, write each element once, and fit 64 bits"
	if s.Scope.IsOpen() {
		what = "the map of " + output.Name + " equals the chain at every index"
	}
	s.Claims = append(s.Claims, Claim{What: what, Source: s.Statement.Graph().Source, Pos: output.Node.Pos, Scope: s.Scope})
}

// fuse gives each output the simplest map that can be proved for all sizes.
func (s *session) fuse() {
	for _, output := range s.Statement.Graph().Outputs {
		n := chain.AsStored(output.Node)
		evidence := s.provedMap(output.Name, n)
		s.Record.Maps = append(s.Record.Maps, evidence)
		s.Maps = append(s.Maps, mapOf(n, evidence))
		s.concludeOutput(output)
	}
}

// provedMap returns no map if none simpler than the chain itself can be proved.
func (s *session) provedMap(name string, n *ir.Node) MapEvidence {
	for _, offer := range s.prover.Maps(s.ctx, n, s.Scope) {
		goal := s.Scope.MapGoal(n, offer.Value)
		if proof, err := s.confirm(goal, offer.Proof); err == nil {
			s.oblige("the map of "+name+" equals the chain", goal)
			return MapEvidence{Value: offer.Value, Proof: proof}
		}
	}
	return MapEvidence{}
}

func mapOf(n *ir.Node, evidence MapEvidence) *ir.Expr {
	if evidence.Value == nil {
		return goals.Unfused(n)
	}
	return evidence.Value
}

// Map returns a tensor's element at Index, proved equal to the chain. Its sizes must be known.
func Map(ctx context.Context, prover Prover, n *ir.Node) *ir.Expr {
	return MapWithin(ctx, prover, goals.NewScope(nil, nil), n)
}

// MapWithin is [Map] for all the sizes in a scope.
func MapWithin(ctx context.Context, prover Prover, scope *goals.Scope, n *ir.Node) *ir.Expr {
	s := session{Result: &Result{Scope: scope}, ctx: ctx, prover: prover}
	n = chain.Merged(n)
	return mapOf(n, s.provedMap("", n))
}

// plan lowers each output as far as can be certified.
func (s *session) plan() error {
	g := s.Statement.Graph()
	loops := &ir.Plan{Inputs: make([]*ir.Buffer, len(g.Inputs))}
	for _, b := range s.Statement.Buffers() {
		if !b.IsLiteral() {
			loops.Inputs[b.Input] = b
		}
	}
	for _, output := range g.Outputs {
		n := chain.AsStored(chain.Merged(output.Node))
		regions, err := s.planOutput(output.Name, n)
		if err != nil {
			return err
		}
		shape, _ := ir.Fixed(n.Shape)
		loops.Outputs = append(loops.Outputs, ir.OutputPlan{Name: output.Name, Type: n.Type, Shape: shape, Regions: regions})
		s.concludeOutput(output)
	}

	// The buffers are the graph's and the regions the prover's, so the plan takes its own.
	s.Plan = &Plan{loops: clonePlan(loops)}
	return nil
}

// planOutput returns the first loops that the checker accepts.
func (s *session) planOutput(name string, n *ir.Node) ([]ir.Region, error) {
	for offer := range s.prover.Loops(s.ctx, n) {
		if err := s.ctx.Err(); err != nil {
			return nil, err
		}
		stated := len(s.obligations)
		if regions, err := s.checkOffer(name, n, offer); err == nil {
			s.Record.Loops = append(s.Record.Loops, LoopEvidence{Cuts: offer.Cuts, Regions: offer.Regions})
			return regions, nil
		}
		s.obligations = s.obligations[:stated]
	}
	s.Record.Loops = append(s.Record.Loops, LoopEvidence{Verbatim: true})
	return s.Statement.Verbatim(n)
}

// checkOffer checks loops, and fills in the proofs that they lack.
func (s *session) checkOffer(name string, n *ir.Node, offer LoopEvidence) ([]ir.Region, error) {
	regions := offer.Nests()
	err := goals.CheckLoops(n, offer.Cuts, regions, func(i int, stated goals.RegionGoals) (err error) {
		if err := s.ctx.Err(); err != nil {
			return err
		}
		region := &offer.Regions[i]
		s.obligations = append(s.obligations, obligation{"a region of " + name + " equals the chain", func() check.Goal {
			return goals.RegionGoal(n, regions[i])
		}})
		if stated.CheckSame(new(check.Budget), region.Proof) != nil {
			region.Proof, err = s.prove(stated.Same(), Ordinary)
		}
		if err == nil && !stated.InRange.IsEvident() {
			s.oblige("a region of "+name+" reads its tables in range", stated.InRange)
			region.Reads, err = s.confirm(stated.InRange, region.Reads)
		}
		return err
	})
	return regions, err
}
