package smt

import (
	"fmt"
	"math/big"
	"math/bits"
	"strings"

	"github.com/tlc/tlc/internal/trusted/check"
	"github.com/tlc/tlc/ir"
)

// SMT-LIB's integers have no bit operations. Recursion defines them exactly, but solvers are poor at
// it. So the low bits are spelled out, and recursion is left only for those above. How many are spelled
// out is a guess, which can cost time but cannot change an answer.

// maxSpelledBits bounds that guess.
const maxSpelledBits = 64

// spelledBits guesses how many bits the values in a goal have: as many as its largest number.
func spelledBits(goal check.Goal) int {
	width := 1
	ir.Walk(func(e *ir.Expr) {
		if e.Op == ir.Const {
			width = max(width, bits.Len64(uint64(max(e.Int, ^e.Int))))
		}
	}, append([]*ir.Expr{goal.Claim}, goal.Given...)...)
	return min(width, maxSpelledBits)
}

func powerOfTwo(exponent int) string { return new(big.Int).Lsh(big.NewInt(1), uint(exponent)).String() }

// field returns the value of some bits of a, in their places.
func field(a string, lowest, count int) string {
	return fmt.Sprintf("(* %s (mod (div %s %[1]s) %[3]s))", powerOfTwo(lowest), a, powerOfTwo(count))
}

// bitwise returns one of the three operators, each from a & b: a + b counts each common bit twice.
func (q *query) bitwise(e *ir.Expr, a, b string) string {
	var common string
	switch {
	case e.Args[1].Op == ir.Const:
		common = masked(a, e.Args[1].Int)
	case e.Args[0].Op == ir.Const:
		common = masked(b, e.Args[0].Int)
	default:
		common = q.bitAnd(a, b)
	}
	switch e.Op {
	case ir.BitOr:
		return fmt.Sprintf("(- (+ %s %s) %s)", a, b, common)
	case ir.BitXor:
		return fmt.Sprintf("(- (+ %s %s) (* 2 %s))", a, b, common)
	}
	return common
}

// masked returns a & mask, as one field for each run of ones in the mask.
func masked(a string, mask int64) string {
	if mask < 0 {
		return fmt.Sprintf("(- %s %s)", a, masked(a, ^mask))
	}
	sum := "(+ 0 0"
	for rest := uint64(mask); rest != 0; {
		lowest := bits.TrailingZeros64(rest)
		count := bits.TrailingZeros64(^(rest >> lowest))
		sum += " " + field(a, lowest, count)
		rest &^= 1<<(lowest+count) - 1
	}
	return sum + ")"
}

const bitAndDefinition = `(define-fun-rec bitand ((a Int) (b Int)) Int
  (ite (or (= a 0) (= b (- 1))) a (ite (or (= b 0) (= a (- 1))) b
    (+ (* 2 (bitand (div a 2) (div b 2))) (ite (= (mod a 2) 1) (mod b 2) 0)))))`

func (q *query) bitAnd(a, b string) string {
	q.define("bitand", func() string { return bitAndDefinition })
	x := q.spelled(a)
	y := q.spelled(b)
	bit := func(k int) string { return fmt.Sprintf("(and %s-%d %s-%[2]d)", x, k, y) }
	return q.fromBits(bit, call("bitand", x, y))
}

// spelled declares the low bits of a term, once. It returns the symbol of the number above them, which
// is also the stem of theirs.
func (q *query) spelled(term string) string {
	type bitsOf string
	high, isNew := q.declare(bitsOf(term), "h", "the high bits of "+term, 0)
	if isNew {
		bit := func(k int) string { return fmt.Sprintf("%s-%d", high, k) }
		for k := range q.spelledBits {
			q.line("(declare-fun %s () Bool)", bit(k))
		}
		q.line("(assert (= %s %s))", term, q.fromBits(bit, high))
	}
	return high
}

// fromBits returns the number that has some low bits, and high above them.
func (q *query) fromBits(bit func(k int) string, high string) string {
	var parts []string
	for k := range q.spelledBits {
		parts = append(parts, call("ite", bit(k), powerOfTwo(k), "0"))
	}
	return call("+", append(parts, call("*", powerOfTwo(q.spelledBits), high))...)
}

// shift returns a shift as a product or a quotient. Each usual count is a case, so that it stays linear.
func (q *query) shift(e *ir.Expr, a, count string) string {
	operator := "*"
	if e.Op == ir.Shr {
		operator = "div"
	}
	if fixed := e.Args[1]; fixed.Op == ir.Const && 0 <= fixed.Int && fixed.Int <= maxSpelledBits {
		return fmt.Sprintf("(%s %s %s)", operator, a, powerOfTwo(int(fixed.Int)))
	}
	q.define("power2", func() string {
		return "(define-fun-rec power2 ((k Int)) Int (ite (<= k 0) 1 (* 2 (power2 (- k 1)))))"
	})
	name, _ := e.Op.MarshalText()
	q.define(string(name), func() string {
		text := fmt.Sprintf("(define-fun %s ((a Int) (k Int)) Int", name)
		for k := range maxSpelledBits {
			text += fmt.Sprintf("\n  (ite (= k %d) (%s a %s)", k, operator, powerOfTwo(k))
		}
		return text + fmt.Sprintf("\n  (%s a (power2 k))", operator) + strings.Repeat(")", maxSpelledBits+1)
	})
	return fmt.Sprintf("(%s %s %s)", name, a, count)
}
