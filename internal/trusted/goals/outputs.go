package goals

import (
	"github.com/tlc/tlc/internal/trusted/chain"
	"github.com/tlc/tlc/internal/trusted/check"
	"github.com/tlc/tlc/ir"
)

// Unfused returns a tensor's element at Index as the chain gives it.
func Unfused(n *ir.Node) *ir.Expr { return chain.At(n, ir.Indices(len(n.Shape))).Value }

// MapGoal says that fused is a tensor's element at Index.
func (s *Scope) MapGoal(n *ir.Node, fused *ir.Expr) check.Goal {
	return s.Everywhere(n.Shape, equal(Unfused(n), unshared(fused)))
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

// RegionGoals are what must be shown of one region of an output.
type RegionGoals struct {
	// InRange says that the region reads its tables in range.
	InRange check.Goal

	region ir.Region
	flat   chain.Flat
	box    *check.Box // nil if the regions are too many to evaluate
}

// maxEvaluated is the most regions of an output that may go without proofs. It bounds the work that a
// certificate can ask for.
const maxEvaluated = 64

func (g RegionGoals) let() check.Let {
	return check.Let{Leaf: g.flat.Position, Value: g.region.Target.Expr()}
}

// Same returns the goal that the region equals the chain.
func (g RegionGoals) Same() check.Goal {
	same := regionGoal(g.flat.Element, g.region)
	same.Let = g.let()
	return same
}

// CheckSame checks a proof of Same. A region that is just what the chain evaluates to needs none.
func (g RegionGoals) CheckSame(budget *check.Budget, proof *check.Proof) error {
	if proof == nil && g.box != nil && g.flat.Valid.Is(1) && g.region.Valid.Is(1) {
		g.box.Extents = g.region.Extents
		g.box.Let = g.let()
		if g.box.Shows(g.flat.Value, g.region.Value) {
			return nil
		}
	}
	return budget.Check(g.Same(), proof)
}

// CheckLoops checks all that is claimed of the regions of a tensor whose sizes are known: that they
// are what cuts make of one loop, and run safely. establish must prove the goals of each.
func CheckLoops(n *ir.Node, cuts []check.Cut, regions []ir.Region, establish func(region int, goals RegionGoals) error) error {
	if err := check.Covers(ir.Product(n.Shape).Int, cuts, regions); err != nil {
		return err
	}

	// The regions share one chain, in which a leaf stands for the position that each writes.
	shared := RegionGoals{flat: chain.Anywhere(n)}
	if len(regions) <= maxEvaluated {
		shared.box = new(check.Box)
	}
	for i, region := range regions {
		region.Valid = unshared(region.Valid)
		inRange, err := runsSafely(region)
		if err != nil {
			return err
		}
		goals := shared
		goals.region = region
		goals.InRange.Claim = inRange
		if !goals.InRange.IsEvident() {
			goals.InRange.Given = chain.Box(ir.Ints(region.Extents))
		}
		if err := establish(i, goals); err != nil {
			return err
		}
	}
	return nil
}

// RegionGoal is [RegionGoals.Same] written out for one region alone.
func RegionGoal(n *ir.Node, region ir.Region) check.Goal {
	return regionGoal(chain.AtFlat(n, region.Target.Expr()), region)
}

func regionGoal(element chain.Element, region ir.Region) check.Goal {
	claim := ir.New(ir.And, equal(element.Value, region.Value), equal(element.Valid, region.Valid))
	return check.Goal{Given: chain.Box(ir.Ints(region.Extents)), Claim: claim}
}
