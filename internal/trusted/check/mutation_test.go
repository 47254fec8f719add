package check_test

import (
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tlc/tlc/internal/search/effort"
	"github.com/tlc/tlc/internal/search/simplify"
	"github.com/tlc/tlc/internal/search/solve"
	"github.com/tlc/tlc/internal/testkit/randexpr"
	"github.com/tlc/tlc/internal/trusted/check"
	"github.com/tlc/tlc/ir"
)

// eachProof calls f with random true goals and proofs of them, the simplifier's and the solver's in turn.
func eachProof(trials int, f func(*rand.Rand, *randexpr.World, check.Goal, *check.Proof)) {
	for seed := range uint64(randexpr.Trials(trials)) {
		random := rand.New(rand.NewPCG(seed, 3))
		world := randexpr.New(random)
		goal := check.Goal{Given: world.Given, Claim: world.Claim()}
		var proof *check.Proof
		if budget := (&effort.Budget{Steps: 20_000}); seed%2 == 0 {
			proof, _ = simplify.Prove(goal, budget, nil)
		} else {
			proof = solve.Goal(goal, budget, false).Proof
		}
		if proof != nil {
			f(random, world, goal, proof)
		}
	}
}

// mutated returns a copy of proof with one number, operator, rule or list changed.
func mutated(random *rand.Rand, proof *check.Proof) *check.Proof {
	var places []reflect.Value
	var visit func(reflect.Value) // and copy on the way down
	visit = func(v reflect.Value) {
		switch {
		case v.Type() == reflect.TypeFor[*ir.Expr](): // a stored proof has none
			v.SetZero()
		case v.Kind() == reflect.Pointer:
			if !v.IsNil() {
				copied := reflect.New(v.Type().Elem())
				copied.Elem().Set(v.Elem())
				v.Set(copied)
				visit(v.Elem())
			}
		case v.Kind() == reflect.Struct:
			for i := range v.NumField() {
				visit(v.Field(i))
			}
		case v.Kind() != reflect.Slice:
			places = append(places, v)
		case v.Len() > 0:
			v.Set(reflect.AppendSlice(reflect.Zero(v.Type()), v))
			places = append(places, v)
			for i := range v.Len() {
				visit(v.Index(i))
			}
		}
	}
	visit(reflect.ValueOf(&proof).Elem())
	switch v := places[random.IntN(len(places))]; v.Kind() {
	case reflect.String:
		v.SetString(string([]check.Rule{check.Sum, check.Given, check.Round, check.Pinch, check.Axiom, check.Suppose, check.Deny, check.Words, check.Carries}[random.IntN(9)]))
	case reflect.Bool:
		v.SetBool(!v.Bool())
	case reflect.Uint8:
		v.SetUint(random.Uint64N(uint64(ir.Operand) + 1))
	case reflect.Slice:
		// Drops an element, or repeats one.
		cut := random.IntN(v.Len())
		front := reflect.AppendSlice(reflect.Zero(v.Type()), v.Slice(0, cut+1-random.IntN(2)))
		v.Set(reflect.AppendSlice(front, v.Slice(2*cut+1-front.Len(), v.Len())))
	default:
		n := v.Int()
		v.SetInt([]int64{n + 1, n - 1, n + 1, n - 1, -n, 0, random.Int64N(8), math.MinInt64, math.MaxInt64}[random.IntN(9)])
	}
	return proof
}

// altered returns goal with one constant or operator changed. Its subterms are shared as before, so
// that the hints of a proof still line up.
func altered(random *rand.Rand, goal check.Goal) check.Goal {
	copies, roots := map[*ir.Expr]*ir.Expr{}, append(slices.Clone(goal.Given), goal.Claim)
	var nodes []*ir.Expr
	ir.Walk(func(e *ir.Expr) {
		clone := *e
		clone.Args = nil
		for _, arg := range e.Args {
			clone.Args = append(clone.Args, copies[arg])
		}
		if copies[e] = &clone; e.Op == ir.Const || len(e.Args) == 2 {
			nodes = append(nodes, &clone)
		}
	}, roots...)
	if e := nodes[random.IntN(len(nodes))]; e.Op == ir.Const {
		e.Int += 2*random.Int64N(2) - 1
	} else {
		e.Op = min(max(e.Op+ir.Op(2*random.IntN(2))-1, ir.Add), ir.Or)
	}
	for i, root := range roots {
		roots[i] = copies[root]
	}
	return check.Goal{Given: roots[:len(goal.Given)], Claim: roots[len(goal.Given)]}
}

// refutes reports whether goal is false at some point of world. An invalid operation ends the search.
func refutes(world randexpr.World, goal check.Goal) (found bool) {
	defer func() { _ = recover() }()
	world.Given = goal.Given
	_, found = world.Counterexample(goal.Claim)
	return found
}

func TestNoProofOfATrueGoalProvesAFalseOne(t *testing.T) {
	t.Parallel()
	const enoughFalseGoals = 100 // to show that altering makes them; past that, a rejected goal needs no enumeration
	falseGoals := 0
	eachProof(400, func(random *rand.Rand, world *randexpr.World, goal check.Goal, proof *check.Proof) {
		proofs := []*check.Proof{proof, mutated(random, proof), mutated(random, proof), mutated(random, proof)}
		for range 8 {
			other := altered(random, goal)
			accepted := slices.ContainsFunc(proofs, func(p *check.Proof) bool { return check.Check(other, p) == nil })
			if (accepted || falseGoals <= enoughFalseGoals && !world.Open) && refutes(*world, other) {
				require.False(t, accepted, "%v given %v", other.Claim, other.Given)
				falseGoals++
			}
		}
	})
	require.Greater(t, falseGoals, enoughFalseGoals)
}

// A false step need not lead to a false claim, so this looks at all that the checker believes on the way.
func TestAMutatedProofTeachesNothingFalse(t *testing.T) {
	t.Parallel()
	tested := 0
	eachProof(300, func(random *rand.Rand, world *randexpr.World, goal check.Goal, proof *check.Proof) {
		if world.Open || proof.Contrary { // sixteen times the points, or assumptions that no point meets
			return
		}
		seen := map[string]bool{}
		for range 12 {
			beliefs, _ := check.Learn(nil, goal.Given, []*ir.Expr{goal.Claim}, mutated(random, proof))
			for _, belief := range beliefs {
				if text := belief.String(); !seen[text] {
					seen[text], tested = true, tested+1
					require.False(t, refutes(*world, check.Goal{Given: goal.Given, Claim: belief}), "%v given %v", belief, goal.Given)
				}
			}
		}
	})
	require.Greater(t, tested, 1000)
}
