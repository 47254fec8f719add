package inverse_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tlc/tlc/internal/search/inverse"
	"github.com/tlc/tlc/ir"
	"github.com/tlc/tlc/parser"
)

// parse reads a list of expressions in the index k and in sizes.
func parse(t *testing.T, list string) []*ir.Expr {
	exprs, err := parser.ParseExprs("", list)
	require.NoError(t, err)
	bind := ir.Rewriter(func(e *ir.Expr) *ir.Expr {
		if e.Op == ir.Name && e.Name == "k" {
			return ir.Indices(1)[0]
		}
		return e
	})
	for i, e := range exprs {
		exprs[i] = bind(e)
	}
	return exprs
}

// undoes reports whether guess takes coords back to k, at every k below size.
func undoes(guess *ir.Expr, coords []*ir.Expr, size *ir.Expr, sizes map[string]int64) bool {
	roundTrip := ir.AtIndex(coords)(guess)
	count, _ := size.Eval(ir.Env{Sizes: sizes})
	for k := range count.Int64() {
		back, err := roundTrip.Eval(ir.Env{Sizes: sizes, Index: []int64{k}})
		if err != nil || back.Int64() != k {
			return false
		}
	}
	return true
}

// Each guess is made from small samples, and tested at other sizes.
func TestTheFirstGuessUndoesEachKindOfMap(t *testing.T) {
	const height = "min(m - k // (4*n)*4, 4)"
	for _, c := range []struct{ kind, given, shape, coords string }{
		{"digits", "1", "m, n", "k % m, k // m"},
		{"a skew", "1", "m, n", "k % m, (k // m + k % m) % n"},
		{"a swizzle", "1", "8*n", "k ^ k // 8 % 8"},
		{"two pieces", "1", "n", "where(k % 2, n - 1 - k // 2, k // 2)"},
		{"bands", "1", "m, n", "k // (4*n)*4 + k % (4*n) % H, k % (4*n) // H"},
		{"turning bands", "1", "m, n", "k // (4*n)*4 + k % H, k % (4*n) // H"},
		{"uneven runs", "1", "n", "k % 6*(n // 6) + min(k % 6, n % 6) + k // 6"},
		{"a short last block", "1", "n", "k // m*m + min(m, n - k // m*m) - 1 - k % m"},
		{"a constant multiplier", "n % 3 != 0", "n", "3*k % n"},
		{"a multiplier that is its own reciprocal", "1", "4*n", "k*(2*n + 1) % (4*n)"},
	} {
		t.Run(c.kind, func(t *testing.T) {
			given, shape := parse(t, c.given+", m >= 1, n >= 1"), parse(t, c.shape)
			coords := parse(t, strings.ReplaceAll(c.coords, "H", height))
			meeting := func(pairs ...[2]int64) (samples []map[string]int64) {
				for _, pair := range pairs {
					sizes := map[string]int64{"m": pair[0], "n": pair[1]}
					if holds, _ := given[0].Eval(ir.Env{Sizes: sizes}); holds.Sign() != 0 {
						samples = append(samples, sizes)
					}
				}
				return samples
			}
			size := ir.Product(shape)
			pull := &ir.Node{Step: ir.Pull{Coords: coords}, Shape: []*ir.Expr{size}, Args: []*ir.Node{{Shape: shape}}}
			samples := meeting([2]int64{2, 3}, [2]int64{3, 2}, [2]int64{5, 4}, [2]int64{7, 10}, [2]int64{9, 5}, [2]int64{4, 11}, [2]int64{1, 1})
			guess := inverse.New(t.Context(), given, samples).Indices(pull).At(0)
			require.NotNil(t, guess)
			for _, sizes := range meeting([2]int64{6, 1}, [2]int64{13, 17}, [2]int64{3, 44}, [2]int64{8, 24}) {
				require.True(t, undoes(guess[0], coords, size, sizes), "%v at %v", guess, sizes)
			}
		})
	}
}
