package tlc_test

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tlc/tlc"
	"github.com/tlc/tlc/internal/testkit/randexpr"
	"github.com/tlc/tlc/tensor"
)

// A formula is the text of an INDEX, with its meaning written in Go, as Python would evaluate it.
type formula struct {
	text  string
	value func(*evaluation) int64
}

// An evaluation has the values of n, i and j, and notes what goes wrong.
type evaluation struct {
	names             map[string]int64
	invalid, overflow bool // overflow is of i8, in a part that comes before any invalid one
}

func (e *evaluation) of(f formula) int64 {
	value := f.value(e)
	e.overflow = e.overflow || !e.invalid && int64(int8(value)) != value
	return value
}

func truth(holds bool) int64 {
	if holds {
		return 1
	}
	return 0
}

func (e *evaluation) divide(a, b int64) (quotient, remainder int64) {
	if b < 1 {
		e.invalid = true
		return 0, 0
	}
	remainder = (a%b + b) % b
	return (a - remainder) / b, remainder
}

const formulaDefs = "def mix(i, k) = where(i > 1, k, n) "

func randomFormula(random *rand.Rand, depth int) formula {
	if depth == 0 {
		if name := []string{"n", "i", "j", ""}[random.IntN(4)]; name != "" {
			return formula{name, func(e *evaluation) int64 { return e.names[name] }}
		}
		number := []int64{0, 1, 2, 3, 7, 40}[random.IntN(6)]
		return formula{fmt.Sprint(number), func(*evaluation) int64 { return number }}
	}
	a, b := randomFormula(random, depth-1), randomFormula(random, random.IntN(depth))
	forms := []formula{
		{"(%s + %s)", func(e *evaluation) int64 { return e.of(a) + e.of(b) }},
		{"(%s - %s)", func(e *evaluation) int64 { return e.of(a) - e.of(b) }},
		{"(%s * %s)", func(e *evaluation) int64 { return e.of(a) * e.of(b) }},
		{"min(%s, %s)", func(e *evaluation) int64 { return min(e.of(a), e.of(b)) }},
		{"(%s <= %s)", func(e *evaluation) int64 { return truth(e.of(a) <= e.of(b)) }},
		{"(%s != %s)", func(e *evaluation) int64 { return truth(e.of(a) != e.of(b)) }},
		{"(%s and %s)", func(e *evaluation) int64 { return truth(e.of(a) != 0 && e.of(b) != 0) }},
		{"(%s or %s)", func(e *evaluation) int64 { return truth(e.of(a) != 0 || e.of(b) != 0) }},
		{"(%s // %s)", func(e *evaluation) int64 {
			quotient, _ := e.divide(e.of(a), e.of(b))
			return quotient
		}},
		{"mix(%s, %s)", func(e *evaluation) int64 {
			if test, other := e.of(a), e.of(b); test > 1 {
				return other
			}
			return e.names["n"]
		}},
	}
	chosen := forms[random.IntN(len(forms))]
	return formula{fmt.Sprintf(chosen.text, a.text, b.text), chosen.value}
}

func TestClaimsAboutIntegersAgreeWithEnumeration(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(7, 7))
	verdicts := map[string]int{}
	for range randexpr.Trials(250) {
		f := randomFormula(random, 1+random.IntN(3))
		text := "size n assume n <= 5 " + formulaDefs + "assert all(i: -2..n, j: i + 3 -> " + f.text + ")"
		faults := func(n, i, j int64) (isFalse, overflows bool) {
			e := &evaluation{names: map[string]int64{"n": n, "i": i, "j": j}}
			value := e.of(f)
			return value == 0 || e.invalid, e.overflow
		}
		var anyFalse, anyOverflow bool
		for n := int64(1); n <= 5; n++ {
			for i := int64(-2); i < n; i++ {
				for j := range i + 3 {
					isFalse, overflows := faults(n, i, j)
					anyFalse = anyFalse || isFalse
					anyOverflow = anyOverflow || overflows
				}
			}
		}

		program, err := parse(t, text).WithIndexType(tensor.I8)
		require.NoError(t, err)
		report, err := program.Compile()
		require.NoError(t, err, text)
		for k, fails := range []bool{anyFalse, anyOverflow} {
			claim := report.Claims[k]
			verdicts[fmt.Sprint(k, claim.Status)]++
			if k == 0 || !anyFalse { // Overflow may be undecided in a claim that is not valid.
				require.NotEqual(t, tlc.Undecided, claim.Status, text)
			}
			if claim.Status != tlc.Undecided {
				require.Equal(t, fails, claim.Status == tlc.Refuted, "%s\n%v", text, report)
			}
			if found := claim.Counterexample; found != nil {
				isFalse, overflows := faults(found.Sizes["n"], found.Index[0], found.Index[1])
				require.True(t, []bool{isFalse, overflows}[k], "%s\n%v", text, report)
			}
		}
		if report.Status == tlc.Proved {
			var certificate bytes.Buffer
			require.NoError(t, report.WriteCertificate(&certificate), text)
			require.NoError(t, program.Verify(&certificate), text)
		}
	}
	for _, verdict := range []string{"0 proved", "0 refuted", "1 proved", "1 refuted"} {
		require.Greater(t, verdicts[verdict], 4, verdicts)
	}
}
