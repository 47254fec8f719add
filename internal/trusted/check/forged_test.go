package check_test

import (
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tlc/tlc/internal/trusted/check"
	"github.com/tlc/tlc/ir"
)

func TestALetBindsItsOwnLeafAndNoOther(t *testing.T) {
	leaf, three := ir.Size("p"), ir.Int(3)
	proof := &check.Proof{Rewrites: []check.FactID{0, 0}, Rest: check.Poly{{Coef: 1}}}
	goal := func(named, value *ir.Expr) check.Goal {
		return check.Goal{Claim: ir.New(ir.Eq, named, three), Let: check.Let{Leaf: leaf, Value: value}}
	}
	require.NoError(t, check.Check(goal(leaf, three), proof))
	require.Error(t, check.Check(goal(leaf, ir.Int(4)), proof))
	require.Error(t, check.Check(goal(ir.Size("p"), three), proof))
}

// Each step would teach the checker something false. Its name is the reason for refusing it.
func TestForgedStepsAreRejected(t *testing.T) {
	for _, forged := range []step{
		{"before it is derived", "", "", `"facts":[{"rule":"sum","parts":[{"c":1,"fact":1}]}]`},
		{"before it is derived", "", "", `"facts":[{"rule":"pinch","from":[2,2]},{"rule":"pinch","from":[1,1]}]`},
		{"before it is derived", "", "x >= 0", `"hints":[{"facts":[-1]}]`},
		{"negative constant", "", "", `"facts":[{"rule":"sum","n":-1}]`},
		{"may be negative", "x >= 0", "", `"facts":[{"rule":"sum","parts":[{"c":-1,"fact":1}]}]`},
		{"may be negative", "x >= 0", "", `"facts":[{"rule":"sum","parts":[{"c":1,"x":[1],"fact":1}]}]`},
		{"may be negative", "x >= 0, y == 0", "", `"facts":[{"rule":"sum","parts":[{"c":-1,"fact":1,"times":2}]}]`},
		{"may be negative", "", "", `"facts":[{"rule":"sum","n":1},{"rule":"sum","parts":[{"c":-1,"fact":1}]}]`},
		{"out of range", "", "", `"facts":[{"rule":"given"}]`},
		{"unknown rule", "", "", `"facts":[{}]`},
		{"rounding does not follow", "y >= 1, y*x + y >= 0", "", `"facts":[{"rule":"round","from":[1,2],"poly":[X]}]`},
		{"do not meet", "x >= 0", "", `"facts":[{"rule":"pinch","from":[1,1]}]`},
		{"not shown to be positive", "y >= 0", "", divisionOfXByY + axioms(5, "1", 1)},
		{"out of range", "y >= 1", "", divisionOfXByY + axioms(5, "1", 3)},
		{"no axioms", "y >= 1", "", divisionOfXByY + axioms(4, "1", 0)},
		{"no axioms", "", "", axioms(0, "", 0)},
		{"no axioms", "", "", `"atoms":[{"op":"read","args":[[X]]}],` + axioms(4, "", 0)},
		{"lacks its quotient", "y >= 1", "", `"atoms":[{"op":"div","args":[[Z],[Y]]},{"op":"mod","args":[[X],[Y]]}],` + axioms(5, "1", 2)},
		{"lacks its quotient", "y >= 1", "", `"atoms":[{"op":"shr","args":[[X],[Y]]},{"op":"mod","args":[[X],[Y]]}],` + axioms(5, "1", 2)},
		{"before it is defined", "", "", `"atoms":[{"op":"eq","args":[[{"c":1,"x":[4]}]]}],` + axioms(4, "", 2)},
		{"before it is defined", "", "", `"atoms":[{"op":"ge","args":[[{"c":1,"x":[-2]}]]}],` + axioms(4, "", 2)},
		{"malformed", "", "", `"atoms":[{"op":"ge","args":[[X],[Y]]}],` + axioms(4, "", 2)},
		{"malformed", "", "", `"atoms":[{"op":"min","args":[[X],[Y]]}],` + axioms(4, "", 2)},
		{"in its range", "x >= 0, x <= 2", "", `"atoms":[{"op":"where","args":[[X],[Y],[Z]]}],` + axioms(4, "1,2", 2)},
		{"other than a mask", "x >= 0, x <= 2, y >= 0, y <= 2", "", `"atoms":[{"op":"bitor","args":[[X],[Y]]}],` + axioms(4, "1,2,3,4", 1)},
		{"not a mask", "x >= 0, x <= 2", "x & 2", `"hints":[{"facts":[1,2]}]`},
		{"not a mask", "x >= 0, x <= y", "x & y", `"hints":[{"facts":[1,2]}]`},
		{"cut is out of range", "", "x & y", `"hints":[{"cut":64}]`},
		{"cut is out of range", "", "x & y", `"hints":[{"cut":-1}]`},
		{"in its range", "w >= 0, w <= y, x == y*z + w", "x // y", `"hints":[{"facts":[1,2,3],"quotient":[Z]}]`},
		{"used as an equation", "w >= 0, w < y, x >= y*z + w", "x // y", `"hints":[{"facts":[1,2,3],"quotient":[Z]}]`},
		{"make up the dividend", "w >= 0, w < y", "x // y", `"hints":[{"facts":[1,2,0],"quotient":[Z]}]`},
		{"used as an equation", "x >= 0", "x == 0", `"rewrites":[1]`},
		{"used as an equation", "z >= x", "z // y", divisionOfXByY + `"hints":[{"atom":4,"differences":[1]}]`},
		{"out of range", "", "x // y", divisionOfXByY + `"hints":[{"atom":4,"differences":[0,0,0]}]`},
		{"something else", "", "x % y", divisionOfXByY + `"hints":[{"atom":4}]`},
		{"something else", "", "y // x", divisionOfXByY + `"hints":[{"atom":4}]`},
		{"not decided", "x >= -1", "x >= 0", `"hints":[{"facts":[1]}]`},
		{"not decided", "x <= 0", "x >= 0", `"hints":[{"facts":[1]}]`},
		{"differ from 0", "x >= 0", "x == 0", `"hints":[{"facts":[1]}]`},
		{"taken for a fact", "", "x >= 0", `"hints":[{"facts":[1]}],"facts":[{"rule":"suppose","poly":[X]}]`},
		{"taken for a fact", "", "x >= 0", `"hints":[{"facts":[2]}],"facts":[{"rule":"suppose","poly":[X]},{"rule":"round","from":[0,1],"poly":[X]}]`},
		{"taken for a fact", "y == 1", "x*y >= 0", `"hints":[{"facts":[4]}],"facts":[{"rule":"suppose","poly":[X]},{"rule":"sum","n":1},{"rule":"sum","parts":[{"c":1,"fact":3,"times":2}]}]`},
		{"taken for a fact", "", "x < 0", `"hints":[{"facts":[3]}],"facts":[{"rule":"suppose","poly":[X]},{"rule":"suppose","poly":[{"c":-1}]},{"rule":"deny","from":[1,2]}]`},
		{"taken for a fact", "", "x < 0", `"hints":[{"facts":[2]}],"facts":[{"rule":"suppose","poly":[{"c":-1}]},{"rule":"carries","from":[1]}]`},
		{"other than a supposition", "x >= 0", "", `"facts":[{"rule":"suppose","poly":[{"c":-1}]},{"rule":"deny","from":[1,2]}]`},
		{"nothing absurd follows", "", "", `"facts":[{"rule":"suppose","poly":[{"c":-1,"x":[0]}]},{"rule":"deny","from":[1,1]}]`},
		{"nothing absurd follows", "", "", `"facts":[{"rule":"suppose","poly":[X]},{"rule":"deny","from":[1,0]}]`},
		{"may be negative", "x >= 0", "", `"facts":[{"rule":"sum","parts":[{"c":1,"x":[-1,1],"fact":1}]}]`},
		{"shift is out of range", "", "x << 70", `"hints":[{"cut":71}]`},
		{"shift is out of range", "", "x << y + 70", `"hints":[{"cut":70}]`},
		{"shift is out of range", "", "x << 513", `"hints":[{"cut":513}]`},
		{"shift is out of range", "", "x >> -1", `"hints":[{"cut":-1}]`},
		// Each of these would fold to 0, with no hint, if 64 bits wrapped or an invalid operation had a value.
		{"hints run out", "", "x*4294967296*4294967296 == 0", ""},
		{"hints run out", "", "(x - x + 4294967296)*4294967296 == 0", ""},
		{"hints run out", "", "x << 64", ""},
		{"hints run out", "", "(x - x) // (y - y)", ""},
		{"hints run out", "", "t[4]", ""},
	} {
		_, rejected := forged.learn(t, exprs(t, forged.premises))
		require.Contains(t, rejected, forged.name, "%+v", forged)
	}
}

func TestForgedProofsOfFalseGoalsAreRejected(t *testing.T) {
	const (
		x      = `"atoms":[{"op":"size"}],"hints":[{}],"rest":[X],`
		bounds = `"facts":[{},{"rule":"given"},{"rule":"given","n":1}],`
	)
	for _, forged := range []step{
		{"reduces to something else", "", "x", `"atoms":[{"op":"size"}],"hints":[{}],"rest":[{"c":1}]`},
		{"stands for something else", "", "x == y", `"atoms":[{"op":"size"}],"hints":[{},{}],"rest":[{"c":1}]`},
		{"out of range", "", "x", x + `"next":[]`},
		{"not proved", "", "x", x + `"next":[null]`},
		{"not proved", "", "0", `"next":[null]`},
		{"nothing absurd follows", "", "0", `"contrary":true,"rest":[{"c":1}]`},
		{"taken for a fact", "", "0", `"facts":[{},{"rule":"suppose","poly":[{"c":-1}]}],"absurd":1`},
		{"contradict", "x >= 0", "0", x + bounds + `"absurd":1,"assumed":1`},
		{"contradict", "", "0", `"facts":[{},{"rule":"sum"}],"absurd":1`},
		{"out of range", "x >= 0", "0", x + bounds + `"absurd":1`},
		{"out of range", "", "x", x + `"split":{"on":[X]},"next":[]`},
		{"out of place", "", "x", x + `"split":{"on":[X],"at":1},"next":[null,null]`},
		{"out of place", "", "x", x + `"split":{"on":[X],"at":-1},"next":[null,null]`},
		{"stands for nothing", "", "x", `"atoms":[{"op":"size"},{"op":"read","args":[[]]}],"hints":[{}],"rest":[X],"split":{"on":[Y]},"next":[null,null]`},
		{"not proved", "x >= 0, x <= 1", "x", x + bounds + `"each":{"low":1,"high":2},"next":[null,null]`},
		{"in its range", "x >= 0, x <= 1", "x", x + bounds + `"each":{"from":1,"low":1,"high":2},"next":[null]`},
		{"in its range", "x >= -1, x <= 0", "x", x + bounds + `"each":{"from":-1,"low":1,"high":2},"next":[null]`},
		{"in its range", "x >= 0, x <= 0", "x", x + bounds + `"each":{"low":1,"high":2}`},
		{"overflows", "", "x", x + `"each":{"from":9223372036854775807},"next":[null,null]`},
		{"other than a variable", "", "x", `"atoms":[{"op":"size"},{"op":"size"}],"hints":[{}],"rest":[X],"each":{"atom":1}`},
		{"other than a variable", "", "t[x]", `"atoms":[{"op":"size"},{"op":"read","args":[[X]]}],"hints":[{},{"atom":1}],"rest":[Y],"each":{"atom":1}`},
	} {
		goal := check.Goal{Given: exprs(t, forged.premises), Claim: exprs(t, forged.expr)[0]}
		_, counterexample := enumerate(goal)
		require.NotNil(t, counterexample, "%+v", forged)
		require.ErrorContains(t, check.Check(goal, proofOf(t, forged.proof)), forged.name, "%+v", forged)
	}
}

func TestOneAtomCannotStandForTwoElements(t *testing.T) {
	input := func(position int) *ir.Expr { return (&ir.Buffer{Name: "x", Input: position}).At(ir.Int(0)) }
	apply := func(fn ir.Op, s ir.Scalar) *ir.Expr {
		return &ir.Expr{Op: ir.Apply, Func: fn, From: s, To: ir.C64, Args: []*ir.Expr{ir.Int(0)}}
	}
	number := func(text string, s ir.Scalar) *ir.Expr { return &ir.Expr{Op: ir.Number, Name: text, To: s} }
	for _, pair := range [][]*ir.Expr{
		{input(0), input(1)}, ir.Indices(2), {apply(ir.Neg, ir.F32), apply(ir.Abs, ir.F32)}, {apply(ir.Cast, ir.F32), apply(ir.Cast, ir.I32)},
		{number("n", ir.F32), number("m", ir.F32)}, {number("n", ir.F32), number("n", ir.F16)}, {number("n", ir.Opaque), ir.Size("n")},
	} {
		proof := proofOf(t, `"hints":[{},{}],"rest":[{"c":1}]`)
		proof.Atoms = []check.Atom{{Op: pair[0].Op, Args: make([]check.Poly, len(pair[0].Args))}}
		require.NoError(t, check.Check(check.Goal{Claim: ir.New(ir.Eq, pair[0], new(*pair[0]))}, proof))
		require.ErrorContains(t, check.Check(check.Goal{Claim: ir.New(ir.Eq, pair...)}, proof), "stands for something else")
	}
}

// These proofs are short or wrong in no step, but would take the stack, the memory or hours.
func TestCostlyProofsAreRejected(t *testing.T) {
	goal := check.Goal{Given: exprs(t, "x >= 1, x <= 1000"), Claim: variables[0]}
	start := func() *check.Proof {
		return proofOf(t, `"atoms":[{"op":"size"}],"hints":[{}],"rest":[X],"facts":[{},{"rule":"given"},{"rule":"given","n":1}],"next":[null]`)
	}
	withNothing := func(factors int) *check.Proof {
		proof := start()
		proof.Rest = append(proof.Rest, check.Term{Atoms: make([]check.AtomID, factors)})
		return proof
	}
	require.ErrorContains(t, check.Check(goal, withNothing(1<<20)), "too large")

	nested := start()
	for id := range check.AtomID(1 << 18) {
		nested.Atoms = append(nested.Atoms, check.Atom{Op: ir.Ge, Args: []check.Poly{{{Coef: 1, Atoms: []check.AtomID{id}}}}})
	}
	nested.Split = &check.Split{On: check.Poly{{Coef: 1, Atoms: []check.AtomID{1 << 18}}}}
	require.ErrorContains(t, check.Check(goal, nested), "too large")

	cases := withNothing(50_000)
	cases.Each, cases.Next = &check.Each{From: 1, Low: 1, High: 2}, make([]*check.Proof, 1000)
	require.ErrorContains(t, check.Check(goal, cases), "too much work")

	derived := func(facts int, times func(id check.FactID) check.FactID, coef int64) *check.Proof {
		proof := start()
		for id := check.FactID(2); int(id) < facts; id++ {
			proof.Facts = append(proof.Facts, check.Fact{Rule: check.Sum, Parts: []check.Part{{Coef: coef, Fact: id, Times: times(id)}}})
		}
		proof.Absurd, proof.Assumed = check.FactID(facts), 2
		return proof
	}
	squares := derived(60, func(id check.FactID) check.FactID { return id }, math.MaxInt64)
	require.ErrorContains(t, check.Check(goal, squares), "too large")
	require.ErrorContains(t, check.Check(goal, derived(120_000, func(check.FactID) check.FactID { return 0 }, 1)), "nested too deeply")
}

func TestABudgetIsSharedByItsProofs(t *testing.T) {
	goal := check.Goal{Claim: exprs(t, "x - x + 1")[0]}
	proof, budget := proofOf(t, `"atoms":[{"op":"size"}],"hints":[{}],"rest":[{"c":1}]`), check.BudgetOf(100)
	require.NoError(t, budget.Check(goal, proof))
	require.True(t, slices.ContainsFunc(make([]int, 100), func(int) bool { return budget.Check(goal, proof) != nil }))
}
