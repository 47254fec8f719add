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
; An index that comes from an input is checked when the program runs, and has no query.
(set-logic ALL)
`

// formats give an operator's term from its arguments' terms. Truth is an integer, as in tlc.
var formats = map[ir.Op]string{
	ir.Add:   "(+ %s %s)",
	ir.Sub:   "(- %s %s)",
	ir.Mul:   "(* %s %s)",
	ir.Div:   "(div %s %s)",
	ir.Mod:   "(mod %s %s)",
	ir.Neg:   "(- %s)",
	ir.Abs:   "(abs %s)",
	ir.Min:   "(ite (<= %[1]s %[2]s) %[1]s %[2]s)",
	ir.Max:   "(ite (>= %[1]s %[2]s) %[1]s %[2]s)",
	ir.Eq:    "(ite (= %s %s) 1 0)",
	ir.Ne:    "(ite (= %s %s) 0 1)",
	ir.Lt:    "(ite (< %s %s) 1 0)",
	ir.Le:    "(ite (<= %s %s) 1 0)",
	ir.Gt:    "(ite (> %s %s) 1 0)",
	ir.Ge:    "(ite (>= %s %s) 1 0)",
	ir.And:   "(ite (or (= %s 0) (= %s 0)) 0 1)",
	ir.Or:    "(ite (and (= %s 0) (= %s 0)) 0 1)",
	ir.Not:   "(ite (= %s 0) 1 0)",
	ir.Where: "(ite (= %[1]s 0) %[3]s %[2]s)",
}

// Write writes one query for each obligation.
func Write(w io.Writer, obligations []Obligation) error {
	var text strings.Builder
	text.WriteString(preamble)
	for _, obligation := range obligations {
		fmt.Fprintf(&text, "\n; %s\n(push 1)\n", strconv.Quote(obligation.Name))
		q := newQuery(&text, obligation.Goal)
		for _, given := range obligation.Goal.Given {
			q.line("(assert (not (= %s 0)))", q.term(given))
		}
		q.line("(assert (= %s 0))", q.term(obligation.Goal.Claim))
		q.line("(check-sat)\n(pop 1)")
	}
	_, err := io.WriteString(w, text.String())
	return err
}

// A query defines each subterm once. No name from the program becomes a symbol.
type query struct {
	text        *strings.Builder
	terms       map[*ir.Expr]string
	symbols     map[any]string
	literals    map[*ir.Expr][]int64 // the program's numbers that a subterm may come to
	spelledBits int
}

func newQuery(text *strings.Builder, goal check.Goal) *query {
	return &query{text, map[*ir.Expr]string{}, map[any]string{}, map[*ir.Expr][]int64{}, spelledBits(goal)}
}

func (q *query) line(format string, args ...any) { fmt.Fprintf(q.text, format+"\n", args...) }

func number(n int64) string {
	digits, negative := strings.CutPrefix(strconv.FormatInt(n, 10), "-")
	if negative {
		return "(- " + digits + ")"
	}
	return digits
}

func call(symbol string, args ...string) string {
	return "(" + symbol + " " + strings.Join(args, " ") + ")"
}

// declare returns the symbol of an uninterpreted function for key, and whether it is new.
func (q *query) declare(key any, prefix, meaning string, arity int) (symbol string, isNew bool) {
	if symbol, known := q.symbols[key]; known {
		return symbol, false
	}
	symbol = prefix + strconv.Itoa(len(q.symbols))
	q.symbols[key] = symbol
	q.line("(declare-fun %s (%s) Int) ; %s", symbol, strings.TrimSpace(strings.Repeat("Int ", arity)), strconv.Quote(meaning))
	return symbol, true
}

// define writes the definition of a helper, the first time that it is needed.
func (q *query) define(name string, definition func() string) {
	if _, known := q.symbols[name]; !known {
		q.symbols[name] = name
		q.line("%s", definition())
	}
}

func (q *query) term(e *ir.Expr) string {
	if e.Op == ir.Const {
		return number(e.Int)
	}
	if term, known := q.terms[e]; known {
		return term
	}
	term := q.translate(e)
	if len(e.Args) > 0 {
		name := "t" + strconv.Itoa(len(q.terms))
		q.line("(define-fun %s () Int %s)", name, term)
		term = name
	}
	q.terms[e] = term
	return term
}

// A head is an expression without its arguments. Equal heads stand for one function or variable.
type head struct {
	op, fn   ir.Op
	from, to ir.Scalar
	n        int64
	name     string
}

func headOf(e *ir.Expr) head { return head{e.Op, e.Func, e.From, e.To, e.Int, e.Name} }

func (q *query) translate(e *ir.Expr) string {
	args := make([]string, len(e.Args))
	for k, arg := range e.Args {
		args[k] = q.term(arg)
	}
	if constants, fixed := ir.Fixed(e.Args); fixed {
		if n, ok := check.FoldElement(e, constants); ok {
			q.literals[e] = []int64{n}
			return number(n)
		}
	}

	switch e.Op {
	case ir.Name, ir.Index, ir.Number:
		symbol, _ := q.declare(headOf(e), "v", e.String(), 0)
		return symbol
	case ir.Apply:
		name, _ := e.Func.MarshalText()
		symbol, _ := q.declare(headOf(e), "f", fmt.Sprintf("%s from %v to %v", name, e.From, e.To), len(args))
		q.tabulate(e, symbol, nil)
		return call(symbol, args...)
	case ir.Read:
		q.literals[e] = e.Buffer.Values
		return q.read(e.Buffer, args[0])
	case ir.BitAnd, ir.BitOr, ir.BitXor:
		return q.bitwise(e, args[0], args[1])
	case ir.Shl, ir.Shr:
		return q.shift(e, args[0], args[1])
	case ir.Where:
		q.literals[e] = slices.Concat(q.literalsOf(e.Args[1]), q.literalsOf(e.Args[2]))
	}
	operands := make([]any, len(args))
	for k, arg := range args {
		operands[k] = arg
	}
	return fmt.Sprintf(formats[e.Op], operands...)
}

// maxLiterals limits the points at which one elementwise operation is given its value.
const maxLiterals = 256

func (q *query) literalsOf(e *ir.Expr) []int64 {
	if e.Op == ir.Const {
		return []int64{e.Int}
	}
	distinct := slices.Compact(slices.Sorted(slices.Values(q.literals[e])))
	return distinct[:min(len(distinct), maxLiterals)]
}

// tabulate gives an Apply its value on pad values and tables, where the checker computes it too.
// chosen has the first arguments.
func (q *query) tabulate(e *ir.Expr, symbol string, chosen []int64) {
	if len(chosen) < len(e.Args) {
		for _, n := range q.literalsOf(e.Args[len(chosen)]) {
			if len(q.literals[e]) < maxLiterals {
				q.tabulate(e, symbol, append(chosen, n))
			}
		}
		return
	}
	value, ok := check.FoldElement(e, chosen)
	if !ok {
		return
	}
	args := make([]string, len(chosen))
	for k, n := range chosen {
		args[k] = number(n)
	}
	q.line("(assert (= %s %s))", call(symbol, args...), number(value))
	q.literals[e] = append(q.literals[e], value)
}

// read returns an element of a buffer, and states what is known of it.
func (q *query) read(b *ir.Buffer, position string) string {
	symbol, isNew := q.declare(b, "x", b.Name, 1)
	if isNew {
		for k, value := range b.Values {
			q.line("(assert (= (%s %d) %s))", symbol, k, number(value))
		}
	}
	element := call(symbol, position)
	if low, high := check.ElementRange(b); low > math.MinInt64 {
		q.line("(assert (<= %s %s %s))", number(low), element, number(high))
	}
	return element
}
