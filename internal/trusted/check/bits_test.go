package check_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tlc/tlc/internal/trusted/check"
	"github.com/tlc/tlc/ir"
)

const satisfied = "said to contradict each other"

// contradiction returns a step that applies Words or Carries to all its premises. The last premise has
// one operation on x and y. Words gives each of those three bits.
func contradiction(rule check.Rule, operation string, premises ...string) step {
	from := make([]string, len(premises))
	for i := range from {
		from[i] = fmt.Sprint(i + 1)
	}
	atom := fmt.Sprintf(`{"op":%q,"args":[[X],[Y]]}`, operation)
	switch operation {
	case "read", "ge", "eq":
		atom = fmt.Sprintf(`{"op":%q,"args":[[X]]}`, operation)
	}
	proof := fmt.Sprintf(`"atoms":[%s],"hints":[{"atom":4},{"atom":4}],"facts":[{"rule":%q,"from":[%s],"bits":[0,1,0,1,0,1]}]`, atom, rule, strings.Join(from, ","))
	return step{premises: strings.Join(premises, ","), proof: proof}
}

// wordOperations has the text of each atom that the rule Words computes.
var wordOperations = map[string]string{
	"div": "x // y", "mod": "x % y", "bitand": "x & y", "bitor": "x | y", "bitxor": "x ^ y", "shl": "x << y", "shr": "x >> y",
	"read": "t[x]", "ge": "x >= 0", "eq": "x == 0",
}

var threeBits = []string{"x >= -4", "x <= 3", "y >= -4", "y <= 3"}

// At each point, the rule must rule out every value of an operation but its own, and none if it is invalid.
func TestWordsComputeEveryOperationOnSmallIntegers(t *testing.T) {
	t.Parallel()
	bounds := exprs(t, strings.Join(threeBits, ","))
	for operation, text := range wordOperations {
		e := ir.New(ir.Sub, exprs(t, text)[0], exprs(t, "3*x*y")[0])
		s := contradiction(check.Words, operation, make([]string, 7)...)
		for point := range int64(8 * 8) {
			x, y := point%8-4, point/8-4
			value, err := e.Eval(ir.Env{Sizes: map[string]int64{"x": x, "y": y}})
			own := ir.Int(0)
			if err == nil {
				own = ir.Int(value.Int64())
			}
			for _, op := range []ir.Op{ir.Lt, ir.Eq, ir.Gt} {
				at := []*ir.Expr{ir.New(ir.Eq, variables[0], ir.Int(x)), ir.New(ir.Eq, variables[1], ir.Int(y)), ir.New(op, e, own)}
				_, rejected := s.learn(t, append(at, bounds...))
				if op == ir.Eq || err != nil {
					require.Contains(t, rejected, satisfied, "%s at %d, %d", text, x, y)
				} else {
					require.Empty(t, rejected, "%s at %d, %d", text, x, y)
				}
			}
		}
	}
}

func TestWordsMustHoldEveryValue(t *testing.T) {
	for _, bounds := range []string{"x >= -5, x <= 3", "x >= -4, x <= 4", "x >= 0, x <= 8", "x >= -1, x <= 7", "x >= 0, y <= 7", "x >= y, x <= 7", "2*x >= 0, x <= 7"} {
		s := contradiction(check.Words, "bitand", append(strings.Split(bounds, ","), "y >= 0", "y <= 7", "x & y > 7")...)
		_, rejected := s.learn(t, exprs(t, s.premises))
		require.Contains(t, rejected, "not shown to fit its bits", bounds)
	}
	s := contradiction(check.Words, "bitand", "x >= 0", "x <= 7", "y >= 0", "y <= 7", "x & y > z")
	_, rejected := s.learn(t, exprs(t, s.premises))
	require.Contains(t, rejected, "has no bits")
}

// carrySystems returns small linear systems in x, y and one bit operation on them.
func carrySystems(bounds ...string) (systems []step) {
	for _, operation := range []string{"bitand", "bitor", "bitxor"} {
		for code := range 3 * 3 * 3 * 2 * 2 {
			a, b, c := code%3-1, code/3%3-1, code/9%3*3-4
			sign, relation := []string{">= 0", "< 0"}[code/27%2], []string{"==", ">="}[code/54]
			premises := append([]string{"x " + sign, "y >= x"}, bounds...)
			premises = append(premises, fmt.Sprintf("%d*x + %d*y + %d %s 2*(%s)", a, 2*b, c, relation, wordOperations[operation]))
			systems = append(systems, contradiction(check.Carries, operation, premises...))
		}
	}
	return systems
}

func hasSolution(system *ir.Expr) bool {
	const reach = 40
	var x, y int64
	var value func(*ir.Expr) int64
	value = func(e *ir.Expr) int64 {
		switch {
		case e.Op == ir.Const:
			return e.Int
		case e.Name == "x":
			return x
		case e.Name == "y":
			return y
		}
		n, _ := ir.Fold(e.Op, value(e.Args[0]), value(e.Args[len(e.Args)-1]))
		return n
	}
	for x = -reach; x <= reach; x++ {
		for y = x; y <= reach; y++ {
			if value(system) != 0 {
				return true
			}
		}
	}
	return false
}

// These systems have a solution near 0 if they have any.
func TestCarriesAgreeWithEnumeration(t *testing.T) {
	t.Parallel()
	accepted := 0
	for _, s := range append(carrySystems(), carrySystems("y <= 5", "x >= -6")...) {
		premises := exprs(t, s.premises)
		_, rejected := s.learn(t, premises)
		if !hasSolution(ir.All(premises...)) {
			accepted++
			require.Empty(t, rejected, s.premises)
		} else {
			require.Contains(t, rejected, satisfied, s.premises)
		}
	}
	require.Greater(t, accepted, 100)
}

func TestCarriesFindASolutionFarFromZero(t *testing.T) {
	s := contradiction(check.Carries, "bitand", "y == x - 1", "x > 1 << 61", "x & y == 0")
	_, rejected := s.learn(t, exprs(t, s.premises))
	require.Contains(t, rejected, satisfied)
}

func TestCarriesRefuseWhatTheyCannotAdd(t *testing.T) {
	for _, premise := range []string{"x*y >= 0", "(1 << 51)*x >= 0", "x + (1 << 62) + 1 >= 0", "x - (1 << 62)*4 >= 0"} {
		s := contradiction(check.Carries, "bitand", premise)
		_, rejected := s.learn(t, exprs(t, premise))
		require.Contains(t, rejected, "added bit by bit", premise)
	}
}
