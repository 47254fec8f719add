package recipe

import (
	"math/rand/v2"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tlc/tlc/ir"
	"github.com/tlc/tlc/recipe/internal/ast"
)

func matcherOf(t *testing.T, pattern string) *matcher {
	r, err := Parse("r.tl", "keep "+ast.Quoted(pattern))
	require.NoError(t, err)
	return newMatcher(r.syntax.Clauses[0].From[0])
}

func TestPatternsMatchAsLazyRegularExpressionsDo(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	pieces := [][2]string{{"a", "a"}, {".", `\.`}, {"é", "é"}, {"{F}", "(?P<F>.*?)"}, {"{F:aa|a|.}", `(?P<F>a|\.|aa)`}}
	for range 300 {
		var pattern, expression string
		for n := range 1 + random.IntN(5) {
			piece := pieces[random.IntN(len(pieces))]
			pattern += strings.ReplaceAll(piece[0], "F", "f"+strconv.Itoa(n))
			expression += strings.ReplaceAll(piece[1], "F", "f"+strconv.Itoa(n))
		}
		m, reference := matcherOf(t, pattern), regexp.MustCompile("^"+expression+"$")
		for range 30 {
			name := ""
			for range random.IntN(7) {
				name += pieces[random.IntN(3)][0]
			}
			var want fields
			if found := reference.FindStringSubmatch(name); found != nil {
				want = fields{}
				for n, field := range reference.SubexpNames()[1:] {
					want[field] = found[n+1]
				}
			}
			got, err := m.match(name)
			require.NoError(t, err)
			require.Equal(t, want, got, "%s on %s", pattern, name)
		}
	}
}

func TestMatchingIsLinearOrRefused(t *testing.T) {
	name := "b" + strings.Repeat("a", 50_000)
	found, err := matcherOf(t, "{p}a{q}a{r}a{s}b").match(name)
	require.NoError(t, err)
	assert.Nil(t, found)

	_, err = matcherOf(t, "{p}a{q}a{r}a{p}b").match(name)
	assert.ErrorIs(t, err, errMatchSteps)
}

func FuzzParse(f *testing.F) {
	f.Add(`param h = config("a", config("b") / 2) optional drop "{p:a|b}" unless "{{" if h > 1`)
	f.Add(`rule if x is not float and rank(x) == n { input x = "{i:int}.{#e:2}": [n] or skip output "{=r:2}/{i + 1}" = x } set config("k") = "v"`)
	f.Fuzz(func(t *testing.T, text string) {
		if r, err := Parse("r.tl", text); err != nil {
			var fault *ir.Error
			require.ErrorAs(t, err, &fault)
		} else {
			assert.NotEmpty(t, r.syntax.Clauses)
		}
	})
}
