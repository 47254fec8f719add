// Package smt writes goals as SMT-LIB, so that a solver can give a second opinion.
package smt

import (
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/tlc/tlc/internal/trusted/check"
	"github.com/tlc/tlc/ir"
)

// An Obligation is a goal, and what it says in words.
type Obligation struct {
	Name string
	Goal check.Goal
}

const preamble = `; Each query asks for a counterexample to one obligation, so "unsat" means that it holds.
; Inputs and elementwise operations are uninterpreted functions, so "sat" may not refute a claim that computes.
(set-logic ALL)
`

// Integers have no bit operations in SMT-LIB, so they are defined bit by bit where they are needed.
var helpers = map[string]string{
	"bitand": `(define-fun-rec bitand ((a Int) (b Int)) Int
  (ite (or (= a 0) (= b (- 1))) a (ite (or (= b 0) (= a (- 1))) b
    (+ (* 2 (bitand (div a 2) (div b 2))) (ite (= (mod a 2) 1) (mod b 2) 0)))))`,
	"power": `(define-fun-rec power2 ((k Int)) Int (ite (<= k 0) 1 (* 2 (power2 (- k 1)))))`,
}

// templates give each operator's term from its arguments' terms. Truth is an integer, as in tlc.
var templates = map[ir.Op]string{
	ir.Add: "(+ %s %s)", ir.Sub: "(- %s %s)", ir.Mul: "(* %s %s)", ir.Div: "(div %s %s)", ir.Mod: "(mod %s %s)", ir.Neg: "(- %s)", ir.Abs: "(abs %s)",
	ir.BitAnd: "(bitand %s %s)", ir.BitOr: "(- (+ %[1]s %[2]s) (bitand %[1]s %[2]s))", ir.BitXor: "(- (+ %[1]s %[2]s) (* 2 (bitand %[1]s %[2]s)))",
	ir.Shl: "(* %s (power2 %s))", ir.Shr: "(div %s (power2 %s))",
	ir.Min: "(ite (<= %[1]s %[2]s) %[1]s %[2]s)", ir.Max: "(ite (>= %[1]s %[2]s) %[1]s %[2]s)",
	ir.Eq: "(ite (= %s %s) 1 0)", ir.Ne: "(ite (= %s %s) 0 1)", ir.Lt: "(ite (< %s %s) 1 0)", ir.Le: "(ite (<= %s %s) 1 0)",
	ir.Gt: "(ite (> %s %s) 1 0)", ir.Ge: "(ite (>= %s %s) 1 0)",
	ir.And: "(ite (or (= %s 0) (= %s 0)) 0 1)", ir.Or: "(ite (and (= %s 0) (= %s 0)) 0 1)", ir.Not: "(ite (= %s 0) 1 0)",
	ir.Where: "(ite (= %[1]s 0) %[3]s %[2]s)",
}

// Write writes one query for each obligation.
func Write(w io.Writer, obligations []Obligation) error {
	var text strings.Builder
	text.WriteString(preamble)
	for _, obligation := range obligations {
		fmt.Fprintf(&text, "\n; %s\n(push 1)\n", strconv.Quote(obligation.Name))
		q := query{&text, map[*ir.Expr]string{}, map[any]string{}, map[*ir.Expr][]int64{}}
		for _, given := range obligation.Goal.Given {
			fmt.Fprintf(&text, "(assert (not (= %s 0)))\n", q.term(given))
		}
		fmt.Fprintf(&text, "(assert (= %s 0))\n(check-sat)\n(pop 1)\n", q.term(obligation.Goal.Claim))
	}
	_, err := io.WriteString(w, text.String())
	return err
}

// A query defines each subterm once. No name from the program becomes a symbol.
type query struct {
	text     *strings.Builder
	terms    map[*ir.Expr]string
	symbols  map[any]string
	literals map[*ir.Expr][]int64 // the program's numbers that a subterm may come to
}

func number(n int64) string {
	if digits, negative := strings.CutPrefix(strconv.FormatInt(n, 10), "-"); negative {
		return "(- " + digits + ")"
	}
	return strconv.FormatInt(n, 10)
}

// declare returns the symbol for key, and whether it is new.
func (q query) declare(key any, prefix, meaning string, arguments int) (string, bool) {
	symbol, known := q.symbols[key]
	if !known {
		symbol = prefix + strconv.Itoa(len(q.symbols))
		q.symbols[key] = symbol
		fmt.Fprintf(q.text, "(declare-fun %s (%s) Int) ; %s\n", symbol, strings.TrimSpace(strings.Repeat("Int ", arguments)), strconv.Quote(meaning))
	}
	return symbol, !known
}

func (q query) need(helper string) {
	if _, known := q.symbols[helper]; !known {
		q.symbols[helper] = helper
		fmt.Fprintln(q.text, helpers[helper])
	}
}

func (q query) term(e *ir.Expr) string {
	if e.Op == ir.Const {
		return number(e.Int)
	}
	if _, known := q.terms[e]; !known {
		term := q.translate(e)
		if len(e.Args) > 0 {
			name := "t" + strconv.Itoa(len(q.terms))
			fmt.Fprintf(q.text, "(define-fun %s () Int %s)\n", name, term)
			term = name
		}
		q.terms[e] = term
	}
	return q.terms[e]
}

func (q query) translate(e *ir.Expr) string {
	args := make([]any, len(e.Args))
	for i, arg := range e.Args {
		args[i] = q.term(arg)
	}
	if constants, fixed := ir.Fixed(e.Args); fixed {
		if n, ok := check.FoldElement(e, constants); ok {
			q.literals[e] = []int64{n}
			return number(n)
		}
	}
	type head struct {
		op, fn   ir.Op
		from, to ir.Scalar
		n        int64
		name     string
	}
	key := head{e.Op, e.Func, e.From, e.To, e.Int, e.Name}
	switch e.Op {
	case ir.Name, ir.Index, ir.Number:
		symbol, _ := q.declare(key, "v", e.String(), 0)
		return symbol
	case ir.Apply:
		name, _ := e.Func.MarshalText()
		symbol, _ := q.declare(key, "f", fmt.Sprintf("%s from %v to %v", name, e.From, e.To), len(args))
		q.tabulate(e, symbol, nil)
		return call(symbol, args)
	case ir.Where:
		q.literals[e] = slices.Concat(q.literalsOf(e.Args[1]), q.literalsOf(e.Args[2]))
	case ir.Read:
		q.literals[e] = e.Buffer.Values
		return q.read(e.Buffer, args[0])
	case ir.BitAnd, ir.BitOr, ir.BitXor:
		q.need("bitand")
	case ir.Shl, ir.Shr:
		if count := e.Args[1]; count.Op == ir.Const && 0 <= count.Int && count.Int <= check.MaxShift {
			return fmt.Sprintf(templates[map[ir.Op]ir.Op{ir.Shl: ir.Mul, ir.Shr: ir.Div}[e.Op]], args[0], number(1<<count.Int))
		}
		q.need("power")
	}
	return fmt.Sprintf(templates[e.Op], args...)
}

func call(symbol string, args []any) string {
	return "(" + symbol + fmt.Sprintf(strings.Repeat(" %s", len(args)), args...) + ")"
}

// maxLiterals limits the points at which one elementwise operation is given its value.
const maxLiterals = 256

func (q query) literalsOf(e *ir.Expr) []int64 {
	if e.Op == ir.Const {
		return []int64{e.Int}
	}
	distinct := slices.Compact(slices.Sorted(slices.Values(q.literals[e])))
	return distinct[:min(len(distinct), maxLiterals)]
}

// tabulate gives an Apply its value on pad values and tables, where the checker computes it too.
// chosen has the first arguments.
func (q query) tabulate(e *ir.Expr, symbol string, chosen []int64) {
	if len(chosen) < len(e.Args) {
		for _, n := range q.literalsOf(e.Args[len(chosen)]) {
			if len(q.literals[e]) < maxLiterals {
				q.tabulate(e, symbol, append(chosen, n))
			}
		}
	} else if value, ok := check.FoldElement(e, chosen); ok {
		args := make([]any, len(chosen))
		for i, n := range chosen {
			args[i] = number(n)
		}
		fmt.Fprintf(q.text, "(assert (= %s %s))\n", call(symbol, args), number(value))
		q.literals[e] = append(q.literals[e], value)
	}
}

func (q query) read(b *ir.Buffer, at any) string {
	symbol, isNew := q.declare(b, "x", b.Name, 1)
	for i := 0; isNew && i < len(b.Values); i++ {
		fmt.Fprintf(q.text, "(assert (= (%s %d) %s))\n", symbol, i, number(b.Values[i]))
	}
	element := fmt.Sprintf("(%s %s)", symbol, at)
	if low, high := check.ElementRange(b); low > math.MinInt64 {
		fmt.Fprintf(q.text, "(assert (<= %s %s %s))\n", number(low), element, number(high))
	}
	return element
}
