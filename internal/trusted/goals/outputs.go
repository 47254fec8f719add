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

// RegionGoals are what must be proved of one region of an output.
type RegionGoals struct {
	Same    check.Goal // it equals the chain
	InRange check.Goal // it reads its tables in range
}

// CheckLoops checks all that is claimed of the regions of a tensor whose sizes are known: that they
// are what cuts make of one loop, and run safely. establish must prove the goals of each.
func CheckLoops(n *ir.Node, cuts []check.Cut, regions []ir.Region, establish func(region int, goals RegionGoals) error) error {
	if err := check.Covers(ir.Product(n.Shape).Int, cuts, regions); err != nil {
		return err
	}

	// The regions share one chain, in which a leaf stands for the position that each writes.
	flat := chain.Anywhere(n)
	for i, region := range regions {
		region.Valid = unshared(region.Valid)
		inRange, err := runsSafely(region)
		if err != nil {
			return err
		}
		same := regionGoal(flat.Element, region)
		same.Let = check.Let{Leaf: flat.Position, Value: region.Target.Expr()}
		if err := establish(i, RegionGoals{Same: same, InRange: check.Goal{Given: same.Given, Claim: inRange}}); err != nil {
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
