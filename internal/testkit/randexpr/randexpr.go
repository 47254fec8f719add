// Package randexpr makes random index expressions and claims over boxes small enough to enumerate,
// for the tests of the simplifier and the checker.
package randexpr

import (
	"math/rand/v2"
	"os"
	"strconv"

	"github.com/tlc/tlc/ir"
)

// largestSize is the most that enumeration gives an open size.
const largestSize = 4

// Trials returns a test's usual number of trials, times TLC_TRIALS if that is set.
func Trials(usual int) int {
	factor, _ := strconv.Atoi(os.Getenv("TLC_TRIALS"))
	return usual * max(factor, 1)
}

// A World is a box of indices, which may have negative ones and open sizes.
type World struct {
	Given []*ir.Expr
	Open  bool

	random     *rand.Rand
	sizes      []*ir.Expr
	index      []*ir.Expr
	lows, ends []*ir.Expr
	table      *ir.Buffer
}

// New returns a random world.
func New(random *rand.Rand) *World {
	w := &World{random: random, Open: random.IntN(3) == 0, index: ir.Indices(1 + random.IntN(2))}
	w.table = &ir.Buffer{Name: "t", Input: -1, Type: ir.I64.Type(), Len: ir.Int(4), Values: []int64{2, random.Int64N(7) - 2, 0, 3}}
	if w.Open {
		w.sizes = []*ir.Expr{ir.Size("m"), ir.Size("n")}
		w.Given = []*ir.Expr{ir.New(ir.Ge, w.sizes[0], ir.Int(1)), ir.New(ir.Ge, w.sizes[1], ir.Int(1))}
		if random.IntN(4) == 0 {
			w.Given = append(w.Given, ir.New(pick(w, ir.Eq, ir.Le), ir.New(ir.Mod, w.positive(), w.positive()), ir.Int(0)))
		}
	}
	for _, i := range w.index {
		low, end := ir.Int(pick[int64](w, 0, 0, 0, -3, -8, 2)), ir.New(ir.Mul, w.positive(), ir.Int(pick[int64](w, 1, 2, 3)))
		w.lows, w.ends = append(w.lows, low), append(w.ends, end)
		w.Given = append(w.Given, ir.New(ir.And, ir.New(ir.Le, low, i), ir.New(ir.Lt, i, end)))
	}
	if random.IntN(4) == 0 {
		w.Given = append(w.Given, ir.New(pick(w, ir.Le, ir.Eq, ir.Ne, ir.Or), w.Expr(1), w.Expr(2)))
	}
	return w
}

func pick[T any](w *World, choices ...T) T { return choices[w.random.IntN(len(choices))] }

func (w *World) positive() *ir.Expr {
	if !w.Open || w.random.IntN(3) == 0 {
		return ir.Int(pick[int64](w, 1, 2, 2, 3, 4, 4, 5, 6, 8))
	}
	size := pick(w, w.sizes...)
	return pick(w, size, size, ir.New(ir.Mul, size, ir.Int(2)), ir.New(ir.Add, size, ir.Int(1)), ir.New(ir.Mul, w.sizes[0], w.sizes[1]))
}

// Expr returns an expression that is valid everywhere.
func (w *World) Expr(depth int) *ir.Expr {
	if depth == 0 {
		return pick(w, pick(w, w.index...), pick(w, w.index...), pick(w, w.index...), w.positive(), ir.Int(w.random.Int64N(13)-5))
	}
	sub := func() *ir.Expr { return w.Expr(max(depth-1-w.random.IntN(2), 0)) }
	switch w.random.IntN(16) {
	case 0, 1, 2:
		return ir.New(pick(w, ir.Add, ir.Sub), sub(), sub())
	case 3, 4:
		return ir.New(ir.Add, ir.New(ir.Mul, sub(), w.positive()), sub())
	case 5, 6, 7, 8, 9:
		return ir.New(pick(w, ir.Div, ir.Mod), sub(), w.positive())
	case 10:
		return ir.New(pick(w, ir.BitAnd, ir.BitOr, ir.BitXor), sub(), sub())
	case 11:
		return ir.New(pick(w, ir.Shl, ir.Shr), sub(), pick(w, ir.Int(1), ir.Int(2), ir.New(ir.Mod, w.Expr(0), ir.Int(3))))
	case 12:
		return ir.New(pick(w, ir.Min, ir.Max, ir.Min, ir.Max, ir.Eq, ir.Ne, ir.Lt, ir.Le, ir.Gt, ir.Ge, ir.And, ir.Or), sub(), sub())
	case 13:
		return ir.New(ir.Where, pick(w, sub(), ir.New(ir.Lt, sub(), sub())), sub(), sub())
	case 14:
		return ir.New(pick(w, ir.Neg, ir.Abs, ir.Not), sub())
	}
	return pick(w, w.table.At(ir.New(ir.Mod, sub(), ir.Int(4))), ir.New(ir.Mul, sub(), sub()), ir.New(ir.Div, sub(), ir.New(ir.Max, sub(), ir.Int(1))))
}

// Claim returns a claim that is often true, and often nearly so.
func (w *World) Claim() *ir.Expr {
	e, d, k := w.Expr(3), w.positive(), w.positive()
	div := func(x, d *ir.Expr) *ir.Expr { return ir.New(ir.Div, x, d) }
	mod := func(x, d *ir.Expr) *ir.Expr { return ir.New(ir.Mod, x, d) }
	other, both := w.Expr(1), ir.New(ir.Mul, d, pick(w, k, k, w.positive()))
	switch w.random.IntN(8) {
	case 0:
		return ir.New(ir.Eq, div(div(e, d), k), div(e, both))
	case 1:
		return ir.New(ir.Eq, mod(div(e, d), k), div(mod(e, both), d))
	case 2:
		return ir.New(ir.Eq, mod(ir.New(ir.Add, mod(e, both), other), d), mod(ir.New(ir.Add, e, other), pick(w, d, d, k)))
	case 3:
		return ir.New(ir.Eq, ir.New(ir.BitXor, ir.New(ir.BitXor, e, other), pick(w, other, other, d)), e)
	case 4:
		return ir.New(ir.Eq, w.Expr(2), w.Expr(2))
	}
	return ir.New(pick(w, ir.Le, ir.Ne), e, ir.New(ir.Add, ir.New(ir.Mul, d, k), other))
}

// Counterexample enumerates the world, with small values for open sizes, for a point where claim fails.
func (w *World) Counterexample(claim *ir.Expr) (at ir.Env, found bool) {
	value := func(e *ir.Expr) int64 {
		n, err := e.Eval(at)
		if err != nil {
			panic(err)
		}
		return n.Int64()
	}
	var visit func(axis int) bool
	visit = func(axis int) bool {
		if axis == len(w.index) {
			return value(ir.All(w.Given...)) != 0 && value(claim) == 0
		}
		for at.Index[axis] = value(w.lows[axis]); at.Index[axis] < min(value(w.ends[axis]), 24); at.Index[axis]++ {
			if visit(axis + 1) {
				return true
			}
		}
		return false
	}
	for choice := range int64(largestSize * largestSize) {
		at = ir.Env{Sizes: map[string]int64{"m": 1 + choice/largestSize, "n": 1 + choice%largestSize}, Index: make([]int64, len(w.index))}
		found = visit(0)
		if found || !w.Open {
			break
		}
	}
	return at, found
}
