package check_test

import (
	"fmt"
	"math"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tlc/tlc/internal/trusted/check"
	"github.com/tlc/tlc/ir"
)

// identityStatements returns, by name, each identity about each operation on indices that it applies to.
func identityStatements() map[string]*ir.Expr {
	x, y, z, w := variables[0], variables[1], variables[2], variables[3]
	statements := map[string]*ir.Expr{}
	for _, op := range []ir.Op{ir.Div, ir.Mod, ir.BitAnd, ir.BitOr, ir.BitXor, ir.Shl, ir.Shr} {
		for _, identity := range []check.Identity{check.Congruence, check.Meaning, check.Extent, check.Fields, check.Mask, check.Modulus, check.Single, check.Stages} {
			others := []*ir.Expr{z}
			if identity == check.Congruence {
				others = append(others, w)
			}
			if statement := identity.About(ir.New(op, x, y), others...); statement != nil {
				statements[fmt.Sprintf("%s of %v", identity, op)] = statement
			}
		}
	}
	return statements
}

func TestEveryIdentityHoldsOnSmallIntegers(t *testing.T) {
	statements := identityStatements()
	require.Len(t, statements, 20)
	for name, statement := range statements {
		met, counterexample := enumerate(check.Goal{Claim: statement})
		require.Nil(t, counterexample, "%s: %v", name, statement)
		require.Greater(t, met, 80, name)
	}
}

// The checker takes an invalid operation for some unknown integer, of which an identity must say nothing.
// Congruence alone may: the unknown integer is the same for the same operands.
func TestNoIdentityNeedsAnInvalidOperation(t *testing.T) {
	for name, statement := range identityStatements() {
		if statement.Contains(func(e *ir.Expr) bool { return e == variables[3] }) {
			continue
		}
		for point := range int64(7 * 7 * 7) {
			sizes := map[string]int64{"x": point%7 - 3, "y": point/7%7 - 3, "z": point/49 - 3}
			_, err := statement.Eval(ir.Env{Sizes: sizes})
			require.NoError(t, err, "%s at %v", name, sizes)
		}
	}
}

// elementwiseOperations returns every Apply on integer types to which the checker gives a meaning.
func elementwiseOperations() (operations []*ir.Expr) {
	for _, from := range ir.Scalars() {
		for _, to := range ir.Scalars() {
			for fn := range ir.Op(ir.OpCount) {
				operands := variables[:max(min(fn.Arity(), 3), 1)]
				e := &ir.Expr{Op: ir.Apply, Func: fn, From: from, To: to, Args: operands}
				if check.Meaning.About(e) != nil {
					operations = append(operations, e)
				}
			}
		}
	}
	return operations
}

// The ends of every type, and numbers that are none of its values, since only their low bytes count.
func TestTheMeaningOfElementsIsTheEvaluators(t *testing.T) {
	edges := []int64{
		0, 1, 2, 7, 8, 63, 64, 127, 128, 255, 256, 1<<15 - 1, 1<<16 + 3, 1<<31 - 1, 1 << 31, 1<<32 - 1, math.MaxInt64,
		-1, -2, -7, -128, -129, -1 << 15, -1 << 31, math.MinInt64,
	}
	operations := elementwiseOperations()
	require.Len(t, operations, 8*21+10*8) // 21 operations on each of 8 types, and casts among those and bool
	for _, operation := range operations {
		statement := check.Meaning.About(operation)
		for i, x := range edges {
			for j, y := range edges[:1+(len(edges)-1)*min(len(operation.Args)-1, 1)] {
				sizes := map[string]int64{"x": x, "y": y, "z": edges[(i+j)%len(edges)]}
				holds, err := statement.Eval(ir.Env{Sizes: sizes})
				if err != nil || holds.Sign() == 0 {
					require.Fail(t, "the meaning differs", "%v from %v to %v at %v: %v", operation.Func, operation.From, operation.To, sizes, err)
				}
			}
		}
	}
}

func TestALemmaNeedsAnIdentityThatApplies(t *testing.T) {
	const atoms = `"atoms":[{"op":"bitor","args":[[],[]]},{"op":"ge","args":[[]]},{"op":"apply","args":[[]]},{"op":"size"}],"absurd":1,"facts":[{},{"rule":"given"}],`
	for _, lemma := range []string{
		`"law":"extent","atom":0`, `"law":"mask","atom":0,"args":[[]]`, `"law":"fields","atom":0`, `"law":"congruence","atom":0,"args":[[]]`,
		`"law":"congruence","atom":1,"args":[[]]`, `"law":"meaning","atom":2`, `"law":"congruence","atom":3`, `"law":"wishful","atom":0`,
	} {
		err := check.Check(check.Goal{Claim: ir.Int(0)}, proofOf(t, atoms+`"lemmas":[{`+lemma+`}]`))
		require.ErrorContains(t, err, "an identity does not apply", lemma)
	}
}
