// Package ir holds the compiler's data: one table of scalars, one of operators, and what each computes.
//
// A program passes through three forms. A [Program] is the text as data. A [Graph] is a program
// at known ranks: every step has a shape, in numbers or in open sizes. A [Plan] is a graph at known
// sizes, as loops. All three are written in one expression type, [Expr].
package ir
