package check_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tlc/tlc/internal/trusted/check"
	"github.com/tlc/tlc/ir"
	"github.com/tlc/tlc/parser"
)

var (
	variables = []*ir.Expr{ir.Size("x"), ir.Size("y"), ir.Size("z"), ir.Size("w")}
	table     = &ir.Buffer{Name: "t", Input: -1, Type: ir.I64.Type(), Len: ir.Int(4), Values: []int64{2, -3, 0, 5}}
)

// exprs parses a list of expressions in the variables and the table.
func exprs(t *testing.T, list string) (parsed []*ir.Expr) {
	if list == "" {
		return nil
	}
	program, err := parser.Parse("", "input v: [x, y, z, w] const t = [0] output o = v |> pull(i: 1 -> "+list+")")
	require.NoError(t, err)
	bind := ir.Rewriter(func(e *ir.Expr) *ir.Expr {
		switch e.Op {
		case ir.Name:
			return variables[strings.Index("xyzw", e.Name)]
		case ir.Subscript:
			return table.At(e.Args[0])
		}
		return e
	})
	for _, e := range program.Statements[2].Tensor[1].Body {
		parsed = append(parsed, bind(e))
	}
	return parsed
}

// proofOf reads a proof's fields from JSON, in which X, Y, Z and W are the terms of atoms 0 to 3.
func proofOf(t *testing.T, fields string) *check.Proof {
	terms := strings.NewReplacer("X", `{"c":1,"x":[0]}`, "Y", `{"c":1,"x":[1]}`, "Z", `{"c":1,"x":[2]}`, "W", `{"c":1,"x":[3]}`)
	proof := &check.Proof{Rewrites: make([]check.FactID, 32)}
	decoder := json.NewDecoder(strings.NewReader("{" + terms.Replace(fields) + "}"))
	decoder.DisallowUnknownFields()
	require.NoError(t, decoder.Decode(proof), fields)
	return proof
}

// A step is one use of a rule. Atoms 0 to 3 are the variables, and the proof's own start at 4.
// Facts 1 to n are the n premises, and the proof's own follow.
type step struct{ name, premises, expr, proof string }

// learn returns what the checker believes after s, from the given premises.
func (s step) learn(t *testing.T, premises []*ir.Expr) (goal check.Goal, rejected string) {
	proof := proofOf(t, s.proof)
	facts := []check.Fact{{}}
	for i := range premises {
		facts = append(facts, check.Fact{Rule: check.Given, N: int64(i)})
	}
	proof.Atoms, proof.Facts = append(make([]check.Atom, len(variables)), proof.Atoms...), append(facts, proof.Facts...)
	beliefs, rejected := check.Learn(variables, premises, exprs(t, s.expr), proof)
	return check.Goal{Given: premises, Claim: ir.All(beliefs...)}, rejected
}

// axioms returns the facts that state some properties of an atom.
func axioms(atom int, from string, properties ...int) string {
	var facts []string
	for _, n := range properties {
		facts = append(facts, fmt.Sprintf(`{"rule":"axiom","atom":%d,"n":%d,"from":[%s]}`, atom, n, from))
	}
	return `"facts":[` + strings.Join(facts, ",") + `]`
}

const (
	divisionOfXByY = `"atoms":[{"op":"div","args":[[X],[Y]]},{"op":"mod","args":[[X],[Y]]}],`
	underSeven     = "x >= 0, x <= 7, y >= 0, y <= 7"
	singleBits     = "x >= 0, x <= 1, y >= 0, y <= 1"
)

func rules() []step {
	steps := []step{
		{"polynomials", "", "(x - 2*y)*(z + -x) - y*x", ""},
		{"sum", "x >= 0, y >= z", "", `"facts":[{"rule":"sum","n":1,"parts":[{"c":2,"fact":1},{"c":3,"fact":2}]}]`},
		{"product", "x >= 1, y > z", "", `"facts":[{"rule":"sum","parts":[{"c":1,"fact":1,"times":2}]}]`},
		{"multiple of an equation", "x == y, z >= 0", "", `"facts":[{"rule":"sum","parts":[{"c":-2,"x":[2,0],"fact":1,"times":2}]}]`},
		{"round", "y >= 1, y*x + y >= 1", "", `"facts":[{"rule":"round","from":[1,2],"poly":[X]}]`},
		{"pinch", "x >= y, x <= y", "", `"facts":[{"rule":"pinch","from":[1,2]}]`},
		{"remainder", "y >= 1", "", divisionOfXByY + axioms(5, "1", 0, 1, 2)},
		{"order", "", "", `"atoms":[{"op":"ge","args":[[X]]}],` + axioms(4, "", 0, 1, 2, 3)},
		{"equality", "", "", `"atoms":[{"op":"eq","args":[[X]]}],` + axioms(4, "", 0, 1, 2, 3)},
		{"deny", "x >= y, y >= 0", "", `"facts":[{"rule":"suppose","poly":[{"c":-1,"x":[0]},{"c":-1}]},` +
			`{"rule":"sum","parts":[{"c":1,"fact":1},{"c":1,"fact":2},{"c":1,"fact":3}]},{"rule":"deny","from":[3,4]}]`},
		{"wide coefficients", "x >= y", "", `"facts":[{"rule":"sum","parts":[{"c":1,"x":[-1],"fact":1}]}]`},
		{"long shifts", "", "x << 70 >> 69", `"hints":[{"cut":70},{"cut":69},{"facts":[0,2,0],"quotient":[X,X]}],` +
			`"facts":[{"rule":"sum","n":1},{"rule":"sum","parts":[{"c":127,"x":[-1],"fact":1},{"c":4611686018427387903,"fact":1}]}]`},
		{"choice", "x >= 0, x <= 1", "", `"atoms":[{"op":"where","args":[[X],[Y],[Z]]}],` + axioms(4, "1,2", 0, 1, 2)},
		{"table", "x >= 0, x <= 3", "t[x] + t[1]", `"atoms":[{"op":"read","args":[[X]]}],"hints":[{"atom":4}],` + axioms(4, "", 0, 1)},
		{"division", "w >= 0, w < y, x == y*z + w", "x // y, x % y", `"hints":[{"facts":[1,2,3],"quotient":[Z]},{"facts":[1,2,3],"quotient":[Z]}]`},
		{"rewrite", "y >= 1, z == x", "z % y", divisionOfXByY + `"rewrites":[2,0],"hints":[{"atom":5}]`},
		{"difference", "y >= 1, z == x", "z // y", divisionOfXByY + `"hints":[{"atom":4,"differences":[2]}]`},
		{"shifts", "", "x << 2, x >> 1", `"atoms":[{"op":"div","args":[[X],[{"c":2}]]}],"hints":[{"atom":4}]`},
		{"decided orders", "x >= y", "x >= y, y <= x, x < y, y > x", `"hints":[{"facts":[1]},{"facts":[1]},{"facts":[1]},{"facts":[1]}]`},
		{"not zero", "x > y", "x == y, y != x", `"hints":[{"facts":[1]},{"facts":[1]}]`},
		{"truth of a bit", "x >= 0, x <= 1", "not x", `"hints":[{"facts":[1,2]}]`},
		{"decided choices", "x >= y", "max(x, y), min(y, x), abs(x - y), where(x < y, z, w)", `"hints":[{"facts":[1]},{"facts":[1]},{"facts":[1]},{"facts":[1]}]`},
		{"equal branches", "", "where(x >= 0, y + z, z + y)", `"atoms":[{"op":"ge","args":[[X]]}],"hints":[{"atom":4}]`},
		{"lazy operators", "x >= 1", "x and y, x or y", `"atoms":[{"op":"eq","args":[[Y]]}],"hints":[{"facts":[1]},{"atom":4},{"facts":[1]}]`},
	}
	for op, name := range map[string]string{"&": "bitand", "|": "bitor", "^": "bitxor"} {
		of := func(a, b string) string { return a + " " + op + " " + b }
		halves := `{"op":"div","args":[[X],[{"c":4}]]},{"op":"div","args":[[Y],[{"c":4}]]},{"op":"mod","args":[[X],[{"c":4}]]},{"op":"mod","args":[[Y],[{"c":4}]]}`
		joined := fmt.Sprintf(`{"op":%q,"args":[[{"c":1,"x":[4]}],[{"c":1,"x":[5]}]]},{"op":%[1]q,"args":[[{"c":1,"x":[6]}],[{"c":1,"x":[7]}]]}`, name)
		adder := map[bool]string{false: "div", true: "mod"}[op == "^"]
		steps = append(steps,
			step{name + " bounds", underSeven, "", `"atoms":[{"op":"` + name + `","args":[[X],[Y]]}],` + axioms(4, "1,2,3,4", 0, 1)},
			step{name + " identities", "", of("x", "0") + "," + of("-1", "x") + "," + of("x", "x"), ""},
			step{name + " under a mask", "x >= 0, x <= 3", of("3", "x"), `"hints":[{"facts":[1,2]}]`},
			step{name + " of bits", singleBits, of("x", "y"), `"atoms":[{"op":"` + adder + `","args":[[X,Y],[{"c":2}]]}],"hints":[{"facts":[1,2,3,4]},{"atom":4}]`},
			step{name + " cut", "", of("x", "y"), `"atoms":[` + halves + `,` + joined + `],"hints":[{"cut":2},{"atom":4},{"atom":5},{"atom":8},{"atom":6},{"atom":7},{"atom":9}]`},
		)
	}
	return steps
}

// enumerate evaluates a goal on all small integers. It counts the points that meet the givens, and
// returns one where the claim is valid and false.
func enumerate(goal check.Goal) (met int, counterexample map[string]int64) {
	given, values := ir.All(goal.Given...), map[string]int64{}
	var used []string // by name, since the checker copies the nodes of a belief
	ir.Walk(func(e *ir.Expr) {
		if e.Op == ir.Name && !slices.Contains(used, e.Name) {
			used = append(used, e.Name)
		}
	}, given, goal.Claim)
	reach := []int64{0, 40, 12, 6, 4}[len(used)]
	var fails func(k int) bool
	fails = func(k int) bool {
		if k < len(used) {
			for n := -reach; n <= reach; n++ {
				if values[used[k]] = n; fails(k + 1) {
					return true
				}
			}
			return false
		}
		if holds, err := given.Eval(ir.Env{Sizes: values}); err != nil || holds.Sign() == 0 {
			return false
		}
		holds, err := goal.Claim.Eval(ir.Env{Sizes: values})
		if err == nil {
			met++
		}
		return err == nil && holds.Sign() == 0
	}
	if fails(0) {
		return met, values
	}
	return met, nil
}

func TestEveryRuleHoldsOnSmallIntegers(t *testing.T) {
	for _, rule := range rules() {
		t.Run(rule.name, func(t *testing.T) {
			goal, rejected := rule.learn(t, exprs(t, rule.premises))
			require.Empty(t, rejected)
			met, counterexample := enumerate(goal)
			require.Nil(t, counterexample, "%v", goal.Claim)
			require.Greater(t, met, 1)
		})
	}
}

// With a premise that is off by one, or only half an equation, a rule is refused or still right.
func TestNoRuleSettlesForAWeakerPremise(t *testing.T) {
	for _, rule := range rules() {
		premises := exprs(t, rule.premises)
		for i, premise := range premises {
			a, b := premise.Args[0], premise.Args[1]
			for _, other := range []*ir.Expr{
				ir.New(premise.Op, ir.New(ir.Add, a, ir.Int(1)), b), ir.New(premise.Op, a, ir.New(ir.Add, b, ir.Int(1))),
				ir.New(ir.Ge, a, b), ir.New(ir.Le, a, b),
			} {
				goal, _ := rule.learn(t, slices.Replace(slices.Clone(premises), i, i+1, other))
				_, counterexample := enumerate(goal)
				require.Nil(t, counterexample, "%s: %v given %v", rule.name, goal.Claim, goal.Given)
			}
		}
	}
}
