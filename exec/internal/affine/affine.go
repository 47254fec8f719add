// Package affine takes an index apart into what is linear in the axes and what is not. It is the
// linear form of all the schedulers.
package affine

import (
	"math"

	"github.com/tlc/tlc/ir"
)

// A Form is an index as Offset + Σ Strides[k]*i[k] + Σ term.Factor*term.Expr, in mathematical
// integers. No stride or factor is [math.MinInt64], so each has a magnitude.
type Form struct {
	ir.Affine
	Terms []Term
}

// A Term is a multiple of something that is not taken apart, such as a quotient or a read.
type Term struct {
	Factor int64 // never 0
	Expr   *ir.Expr
}

// maxVisits bounds the walk over an index, which does not remember shared subterms.
const maxVisits = 4096

// Of returns the form of an index over rank axes. If the index is too long, or a coefficient does
// not fit, all of it is one term.
func Of(index *ir.Expr, rank int) Form {
	var s sum
	s.Strides = make([]int64, rank)
	s.add(index, 1)
	if s.failed {
		return Form{ir.Affine{Strides: make([]int64, rank)}, []Term{{1, index}}}
	}
	return s.Form
}

// IsStrided reports whether the index is linear in the axes.
func (f Form) IsStrided() bool { return len(f.Terms) == 0 }

// A sum is a form that is being collected. Once it has failed, it means nothing.
type sum struct {
	Form
	visits int
	failed bool
}

// add adds factor*e.
func (s *sum) add(e *ir.Expr, factor int64) {
	s.visits++
	s.failed = s.failed || s.visits > maxVisits
	if s.failed || factor == 0 {
		return
	}
	switch {
	case e.Op == ir.Const:
		s.Offset = s.fold(ir.Add, s.Offset, s.fold(ir.Mul, factor, e.Int))
	case e.Op == ir.Index:
		s.Strides[e.Int] = s.fold(ir.Add, s.Strides[e.Int], factor)
	case e.Op == ir.Add:
		s.add(e.Args[0], factor)
		s.add(e.Args[1], factor)
	case e.Op == ir.Sub:
		s.add(e.Args[0], factor)
		s.add(e.Args[1], -factor)
	case e.Op == ir.Neg:
		s.add(e.Args[0], -factor)
	case e.Op == ir.Mul && e.Args[0].Op == ir.Const:
		s.add(e.Args[1], s.fold(ir.Mul, factor, e.Args[0].Int))
	case e.Op == ir.Mul && e.Args[1].Op == ir.Const:
		s.add(e.Args[0], s.fold(ir.Mul, factor, e.Args[1].Int))
	default:
		s.Terms = append(s.Terms, Term{factor, e})
	}
}

func (s *sum) fold(op ir.Op, a, b int64) int64 {
	result, fits := ir.Fold(op, a, b)
	s.failed = s.failed || !fits || result == math.MinInt64
	return result
}
