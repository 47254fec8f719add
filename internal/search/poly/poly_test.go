package poly_test

import (
	"math"
	"math/big"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tlc/tlc/internal/search/effort"
	"github.com/tlc/tlc/internal/search/poly"
	"github.com/tlc/tlc/ir"
)

func newTable(limits poly.Limits) *poly.Table {
	return poly.NewTable(&effort.Budget{Steps: 1_000_000}, limits)
}

// randomInt favours the edges of int64.
func randomInt(random *rand.Rand) poly.Int {
	exponents := []int{0, 1, 3, 31, 32, 62, 63, 64, 100}
	n := poly.TwoToThe(exponents[random.IntN(len(exponents))]).Plus(random.Int64N(5) - 2)
	return n.Signed(random.IntN(2)*2 - 1)
}

func TestIntsAgreeWithBigInts(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for range 3000 {
		a, b := randomInt(random), randomInt(random)
		x, y := a.Big(), b.Big()
		same := func(want *big.Int, got poly.Int) {
			require.True(t, poly.FromBig(want).Equal(got), "of %v and %v: %v, not %v", x, y, got.Big(), want)
		}
		same(new(big.Int).Add(x, y), a.Add(b))
		same(new(big.Int).Sub(x, y), a.Sub(b))
		same(new(big.Int).Mul(x, y), a.Mul(b))
		same(new(big.Int).Abs(x), a.Abs())
		same(new(big.Int).GCD(nil, nil, x, y), a.GCD(b))
		require.Equal(t, x.Cmp(y), a.Cmp(b))
		require.Equal(t, x.BitLen(), a.BitLen())
		require.Equal(t, int(x.TrailingZeroBits()), a.TrailingZeros())
		if b.Sign() > 0 {
			same(new(big.Int).Div(x, y), a.Div(b))
			same(new(big.Int).Mod(x, y), a.Mod(b))
		}
		if b.Sign() != 0 {
			quotient, divides := a.Over(b)
			require.Equal(t, new(big.Int).Rem(x, y).Sign() == 0, divides)
			require.Equal(t, divides, quotient.Mul(b).Equal(a))
			miss := a.Sub(a.NearestQuotient(b).Mul(b)).Abs()
			require.LessOrEqual(t, miss.Add(miss).Cmp(b.Abs()), 0)
		}
	}
}

// A world has two sizes and two indices, each with a value.
type world struct {
	*poly.Table
	random *rand.Rand
	values []poly.Int
}

func newWorld(seed uint64) *world {
	w := &world{Table: newTable(poly.Narrow), random: rand.New(rand.NewPCG(seed, 2))}
	for _, variable := range append(ir.Indices(2), ir.Size("m"), ir.Size("n")) {
		w.Intern(variable.Op, variable)
		w.values = append(w.values, poly.IntOf(w.random.Int64N(2001)-1000))
	}
	return w
}

func (w *world) sum() (p poly.Sum) {
	for range w.random.IntN(5) {
		term := poly.Number(w.random.Int64N(9) - 4)
		for range w.random.IntN(4) {
			term = term.Mul(w.Atoms[w.random.IntN(len(w.Atoms))].Sum)
		}
		p = p.Add(term)
	}
	return p
}

// value also checks that p is in the canonical form.
func (w *world) value(t *testing.T, p poly.Sum) (total poly.Int) {
	for i, term := range p {
		require.False(t, term.Coef.Is(0))
		require.True(t, i == 0 || p[i-1].Of.ID < term.Of.ID)
		require.True(t, slices.IsSorted(term.Of.Factors))
		product := term.Coef
		for _, id := range term.Of.Factors {
			product = product.Mul(w.values[id])
		}
		total = total.Add(product)
	}
	return total
}

func TestArithmeticKeepsValuesAndOneForm(t *testing.T) {
	for seed := range uint64(300) {
		w := newWorld(seed)
		p, q, r := w.sum(), w.sum(), w.sum()
		x, y := w.value(t, p), w.value(t, q)
		require.True(t, w.value(t, p.Sub(q)).Equal(x.Sub(y)))
		require.True(t, w.value(t, p.Mul(q)).Equal(x.Mul(y)))
		require.True(t, w.value(t, p.Opposite()).Equal(x.Neg().Plus(-1)))

		left, right := p.Mul(q.Add(r)), r.Mul(p).AddProduct(q, p)
		require.True(t, left.Equal(right))
		require.Equal(t, left.Hash(0), right.Hash(0))
		require.Equal(t, len(q) == 0, p.Equal(p.Add(q)))
	}
}

func TestASumIsMadeOfItsParts(t *testing.T) {
	for seed := range uint64(300) {
		w := newWorld(seed)
		p := w.sum()

		a := w.Atoms[seed%4]
		coef, rest := p.Factor(a)
		require.True(t, rest.AddProduct(coef, a.Sum).Equal(p))
		require.False(t, rest.Has(a.ID))

		digits, total := p.Digits()
		require.False(t, total.Varies())
		for _, digit := range digits {
			require.False(t, digit.Coef.Varies())
			total = total.AddProduct(digit.Coef, digit.Of.Sum())
		}
		require.True(t, total.Equal(p))

		if !p.IsConstant() {
			scale, form, offset := p.Direction()
			require.True(t, form.Scale(scale).Add(poly.Constant(offset)).Equal(p))
			_, parallel, _ := p.Scale(poly.IntOf(-6)).Plus(5).Direction()
			require.True(t, parallel.Equal(form))
		}
	}
}

func TestDivisionUndoesMultiplication(t *testing.T) {
	for seed := range uint64(300) {
		w := newWorld(seed)
		p, d := w.sum(), w.sum()
		if len(d) == 0 {
			continue
		}
		quotient, divides := p.Mul(d).Over(d)
		require.True(t, divides && quotient.Equal(p))

		q, r := p.QuoRem(d)
		require.True(t, w.value(t, r).Add(w.value(t, q).Mul(w.value(t, d))).Equal(w.value(t, p)))
		for _, term := range r {
			_, divides := term.Over(d.Leading())
			require.False(t, divides)

			common := term.GCD(d[0])
			left, _ := term.Over(common)
			right, _ := d[0].Over(common)
			require.True(t, left.GCD(right).Sum().Is(1))
		}
	}
}

func TestOpaqueAtomsAreWrittenAsTheirNodes(t *testing.T) {
	table := newTable(poly.Narrow)
	n := ir.Size("n")
	digit := ir.New(ir.Mod, ir.Indices(1)[0], n)
	var value func(e *ir.Expr) poly.Sum
	value = func(e *ir.Expr) poly.Sum {
		if p, isArithmetic := table.Expand(e, value); isArithmetic {
			return p
		}
		return table.Opaque(e, e != n).Sum
	}
	written := table.Writer().Sum(value(ir.New(ir.Add, ir.New(ir.Mul, digit, n), digit)))
	require.Equal(t, "n + 1", written.Args[0].String())
	require.Same(t, digit, written.Args[1])
}

func TestATableGivesUpAtItsLimits(t *testing.T) {
	n := ir.Size("n")
	for limit, pass := range map[string]func(*poly.Table, poly.Sum){
		"atoms":  func(table *poly.Table, x poly.Sum) { table.Division(x, x) },
		"degree": func(_ *poly.Table, x poly.Sum) { x.Mul(x).Mul(x) },
		"width":  func(table *poly.Table, x poly.Sum) { table.Intern(ir.Ge, nil, x.Plus(math.MaxInt64).Plus(1)) },
		"bits":   func(_ *poly.Table, x poly.Sum) { x.Scale(poly.TwoToThe(poly.MaxBits)) },
		"steps":  func(table *poly.Table, _ poly.Sum) { table.Spend(math.MaxInt32) },
	} {
		table := newTable(poly.Limits{Atoms: 2, Degree: 2})
		x := table.Intern(ir.Name, n).Sum
		require.True(t, poly.Attempt(func() { x.Mul(x) }))
		require.False(t, poly.Attempt(func() { pass(table, x) }), limit)
	}
	require.Panics(t, func() { poly.Attempt(func() { panic("a fault") }) })
}
