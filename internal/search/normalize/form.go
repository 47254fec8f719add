package normalize

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/tlc/tlc/internal/search/poly"
	"github.com/tlc/tlc/ir"
)

// inWrittenOrder puts higher degrees first, and then the atoms that the program names first.
func inWrittenOrder(a, b poly.Term) int {
	return cmp.Or(cmp.Compare(b.Of.Degree(), a.Of.Degree()), slices.Compare(a.Of.Factors, b.Of.Factors))
}

func writtenTerms(p poly.Sum) []poly.Term { return slices.SortedFunc(slices.Values(p), inWrittenOrder) }

// firstTerm returns the term of p, which is not 0, that comes first in the written order.
func firstTerm(p poly.Sum) poly.Term { return slices.MinFunc(p, inWrittenOrder) }

func isPositive(t poly.Term) bool { return t.Coef.Sign() > 0 }

// key returns a text that only equal polynomials share, if their coefficients are int64s.
func key(p poly.Sum) string {
	var text []byte
	for _, t := range writtenTerms(p) {
		coef, _ := t.Coef.Int64()
		text = strconv.AppendInt(append(text, ' '), coef, 36)
		for _, id := range t.Of.Factors {
			text = strconv.AppendInt(append(text, '*'), int64(id), 36)
		}
	}
	return string(text)
}

// form returns the one expression for p.
func (n *normalizer) form(p poly.Sum) *ir.Expr {
	if value, fixed := n.checked(p).Int64(); fixed {
		return ir.Int(value)
	}
	name := key(p)
	if n.forms[name] == nil {
		e := n.write(p)
		n.forms[name] = e
		n.sums[e] = p
	}
	return n.forms[name]
}

// write writes p out, starting with a positive term if it has one.
func (n *normalizer) write(p poly.Sum) *ir.Expr {
	terms := writtenTerms(p)
	first := max(0, slices.IndexFunc(terms, isPositive))
	sum := n.writeTerm(terms[first].Coef, terms[first].Of)
	for _, t := range slices.Delete(terms, first, first+1) {
		op := ir.Sub
		if isPositive(t) {
			op = ir.Add
		}
		sum = ir.New(op, sum, n.writeTerm(t.Coef.Abs(), t.Of))
	}
	return sum
}

func (n *normalizer) writeTerm(coef poly.Int, m *poly.Monomial) *ir.Expr {
	narrow, _ := coef.Int64()
	term := ir.Int(narrow)
	for _, id := range m.Factors {
		term = ir.New(ir.Mul, term, n.table.Atoms[id].Head)
	}
	return term
}

// testForm returns t as 1, as 0, or as a new comparison that has a constant side on the right.
func (n *normalizer) testForm(t test) *ir.Expr {
	switch t.verdict {
	case holds:
		return ir.Int(1)
	case fails:
		return ir.Int(0)
	}
	positive := t.p.Filter(isPositive)
	left := n.form(positive)
	right := n.form(positive.Sub(t.p))
	comparison := ir.New(ir.Ge, left, right)
	if t.equal {
		comparison = ir.New(ir.Eq, left, right)
	} else if left.Op == ir.Const {
		comparison = ir.New(ir.Le, right, left)
	}
	n.tests[comparison] = t
	return comparison
}
