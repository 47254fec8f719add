package certify

import (
	"fmt"

	"github.com/tlc/tlc/internal/trusted/certificate"
	"github.com/tlc/tlc/internal/trusted/chain"
	"github.com/tlc/tlc/internal/trusted/check"
	"github.com/tlc/tlc/ir"
	"github.com/tlc/tlc/lower"
)

// outputSteps is the budget for proving one simplified map or region. There is always a less
// simplified one to fall back on, so it is short.
const outputSteps = 2_000_000

// mapGoal says that fused is an output's element at Index.
func (s *statement) mapGoal(n *ir.Node, fused *ir.Expr) check.Goal {
	return s.everywhere(n.Shape, equal(chain.At(n, ir.Indices(len(n.Shape))).Value, unshared(fused)))
}

// unshared copies a witness. A proof follows the sharing of subterms, and a witness read from a
// certificate shares none with the program, so it must not when the proof is made.
func unshared(e *ir.Expr) *ir.Expr {
	if e.Op == ir.Const {
		return e
	}
	return ir.Rewriter(func(node *ir.Expr) *ir.Expr {
		if len(node.Args) == 0 {
			return new(*node)
		}
		return node
	})(e)
}

// fuse gives each output the simplest map that can be proved for all sizes.
func (s *session) fuse() {
	for _, output := range s.Graphs[0].Outputs {
		evidence := s.provedMap(output)
		if s.evidence.Maps = append(s.evidence.Maps, evidence); evidence.Value.Expr == nil {
			evidence.Value.Expr = chain.At(output.Node, ir.Indices(len(output.Node.Shape))).Value
		}
		s.Maps = append(s.Maps, evidence.Value.Expr)
		what := fmt.Sprintf("the map of %s equals the chain at every index", output.Name)
		s.conclude(Claim{What: what, Source: s.Graphs[0].Source, Pos: output.Node.Pos}, nil, nil)
	}
}

// provedMap returns no map if none simpler than the chain itself can be proved.
func (s *session) provedMap(output ir.Named) certificate.Map {
	for _, fused := range lower.Map(output.Node, s.given) {
		goal := s.mapGoal(output.Node, fused)
		if proof, err := search(goal, outputSteps, nil); err == nil {
			s.oblige("the map of "+output.Name+" equals the chain", goal)
			return certificate.Map{Value: certificate.Expr{Expr: fused}, Proof: proof}
		}
	}
	return certificate.Map{}
}

// Map returns an output's element at Index, proved equal to the chain, for a graph whose sizes are known.
func Map(output ir.Named) *ir.Expr {
	s := session{statement: &statement{}}
	if fused := s.provedMap(output).Value.Expr; fused != nil {
		return fused
	}
	return chain.At(output.Node, ir.Indices(len(output.Node.Shape))).Value
}

// plan lowers each output as far as can be certified.
func (s *session) plan() error {
	g := s.Graphs[0]
	loops := &ir.Plan{Inputs: make([]*ir.Buffer, len(g.Inputs))}
	for _, b := range s.buffers {
		if !b.IsLiteral() {
			loops.Inputs[b.Input] = b
		}
	}
	for _, output := range g.Outputs {
		regions, err := s.planOutput(output)
		if err != nil {
			return err
		}
		shape, _ := ir.Fixed(output.Node.Shape)
		loops.Outputs = append(loops.Outputs, ir.OutputPlan{Name: output.Name, Type: output.Node.Type, Shape: shape, Regions: regions})
		what := "the loops of " + output.Name + " equal the chain at every index, read in range, write each element once, and fit 64 bits"
		s.conclude(Claim{What: what, Source: g.Source, Pos: output.Node.Pos}, nil, nil)
	}
	// The graph's buffers are the caller's, so the plan takes its own.
	s.Plan = &Plan{loops: clonePlan(loops)}
	return nil
}

func (s *session) planOutput(output ir.Named) ([]ir.Region, error) {
	for _, effort := range []lower.Effort{lower.Regions, lower.OneNest} {
		loops, ok := lower.Output(output.Node, effort)
		if !ok {
			continue
		}
		evidence := certificate.Loops{Cuts: loops.Cuts}
		stated := len(s.obligations)
		err := s.checkLoops(output.Node, loops, func(i int, same, inRange check.Goal) (err error) {
			region := certificate.RegionOf(loops.Regions[i], loops.Proofs[i])
			s.obligeLater("a region of "+output.Name+" equals the chain", func() check.Goal {
				return s.regionGoal(chain.AtFlat(output.Node, loops.Regions[i].Target.Expr()), loops.Regions[i])
			})
			if check.Check(same, region.Proof) != nil {
				region.Proof, err = search(same, outputSteps, nil)
			}
			if err == nil && !inRange.IsEvident() {
				s.oblige("a region of "+output.Name+" reads its tables in range", inRange)
				region.Reads, err = search(inRange, outputSteps, nil)
			}
			evidence.Regions = append(evidence.Regions, region)
			return err
		})
		if err == nil {
			s.evidence.Loops = append(s.evidence.Loops, evidence)
			return loops.Regions, nil
		}
		s.obligations = s.obligations[:stated]
	}
	s.evidence.Loops = append(s.evidence.Loops, certificate.Loops{Verbatim: true})
	return s.verbatim(output.Node)
}

// checkLoops checks all that is claimed of an output's regions. establish proves each one's goals.
func (s *statement) checkLoops(n *ir.Node, loops lower.Loops, establish func(region int, same, inRange check.Goal) error) error {
	if err := check.Covers(ir.Product(n.Shape).Int, loops.Cuts, loops.Regions); err != nil {
		return err
	}
	flat := chain.Anywhere(n)
	for i, region := range loops.Regions {
		region.Valid = unshared(region.Valid)
		inRange, err := runsSafely(region)
		if err != nil {
			return err
		}
		same := s.regionGoal(flat.Element, region)
		same.Let = check.Let{Leaf: flat.Position, Value: region.Target.Expr()}
		if err := establish(i, same, check.Goal{Given: same.Given, Claim: inRange}); err != nil {
			return err
		}
	}
	return nil
}

// regionGoal says that a region equals the chain's element at its target.
func (s *statement) regionGoal(element chain.Element, region ir.Region) check.Goal {
	claim := ir.New(ir.And, equal(element.Value, region.Value), equal(element.Valid, region.Valid))
	return s.everywhere(ir.Ints(region.Extents), claim)
}
