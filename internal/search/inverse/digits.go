package inverse

import (
	"cmp"
	"slices"

	"github.com/tlc/tlc/ir"
)

// A term is a size times something unknown.
type term struct{ coef, atom *ir.Expr }

// A linearForm is a sum of terms, the least coefficient first, and of what the coordinates tell.
type linearForm struct {
	terms []term
	known *ir.Expr
}

func (s *solver) negated(e *ir.Expr) *ir.Expr {
	if e.Op == ir.Neg {
		return e.Args[0]
	}
	return s.apply(ir.Neg, e)
}

func (s *solver) isNegative(size *ir.Expr) bool { return slices.Min(s.sizes.at(size)) < 0 }

func (s *solver) absolute(size *ir.Expr) *ir.Expr {
	if s.isNegative(size) {
		return s.negated(size)
	}
	return size
}

// isSum reports whether e is a sum, or an or or xor of operands that have no bit in common.
func (s *solver) isSum(e *ir.Expr) bool {
	return e.Op == ir.Add || (e.Op == ir.BitOr || e.Op == ir.BitXor) && s.agree(e, s.add(e.Args[0], e.Args[1]))
}

func (s *solver) linear(e *ir.Expr) linearForm {
	if value := s.value(e); value != nil {
		return linearForm{known: value}
	}
	return s.linearInside(e)
}

// maxSummands bounds the walk in linearInside, which does not remember shared subterms.
const maxSummands = 4096

// linearInside takes e apart even if its value is known.
func (s *solver) linearInside(e *ir.Expr) linearForm {
	form, visits := linearForm{known: s.number(0)}, 0
	var add func(e, coef *ir.Expr)
	add = func(e, coef *ir.Expr) {
		if visits++; visits > 1 && !s.isUnknown(e) {
			form.known = s.addTimes(form.known, coef, s.value(e))
			return
		}
		switch e = s.arithmetic(e); {
		case visits > maxSummands:
			form.terms = s.plusTerm(form.terms, term{coef, e})
		case s.isSum(e):
			add(e.Args[0], coef)
			add(e.Args[1], coef)
		case e.Op == ir.Sub:
			add(e.Args[0], coef)
			add(e.Args[1], s.negated(coef))
		case e.Op == ir.Neg:
			add(e.Args[0], s.negated(coef))
		case e.Op == ir.Mul && !s.varies[e.Args[0]]:
			add(e.Args[1], s.mul(coef, e.Args[0]))
		case e.Op == ir.Mul && !s.varies[e.Args[1]]:
			add(e.Args[0], s.mul(coef, e.Args[1]))
		default:
			form.terms = s.plusTerm(form.terms, term{coef, e})
		}
	}
	add(e, s.number(1))
	// Beside one of its own digits, a number is written in digits too: k - k % 2 is 2*(k // 2).
	for _, digit := range slices.Clone(form.terms) {
		if d := digit.atom; (d.Op == ir.Div || d.Op == ir.Mod) && !s.varies[d.Args[1]] {
			if i := slices.IndexFunc(form.terms, func(t term) bool { return t.atom == d.Args[0] }); i >= 0 {
				whole := form.terms[i]
				form.terms = slices.Delete(form.terms, i, i+1)
				add(s.add(s.mul(d.Args[1], s.div(whole.atom, d.Args[1])), s.mod(whole.atom, d.Args[1])), whole.coef)
			}
		}
	}
	form.terms = s.ordered(form.terms)
	return form
}

func (s *solver) plusTerm(terms []term, t term) []term {
	i := slices.IndexFunc(terms, func(other term) bool { return other.atom == t.atom })
	if i < 0 {
		return append(terms, t)
	}
	terms[i].coef = s.add(terms[i].coef, t.coef)
	return terms
}

// ordered drops the terms that are 0, and puts the least coefficient first.
func (s *solver) ordered(terms []term) []term {
	terms = slices.DeleteFunc(terms, func(t term) bool { return s.sizes.Magnitude(t.coef) == 0 })
	slices.SortStableFunc(terms, func(a, b term) int { return cmp.Compare(s.sizes.Magnitude(a.coef), s.sizes.Magnitude(b.coef)) })
	return terms
}

// addTimes returns sum + coef*e.
func (s *solver) addTimes(sum, coef, e *ir.Expr) *ir.Expr {
	if s.isNegative(coef) && !sum.Is(0) {
		return s.sub(sum, s.mul(s.negated(coef), e))
	}
	return s.add(sum, s.mul(coef, e))
}

func (s *solver) total(terms []term) *ir.Expr {
	sum := s.number(0)
	for _, t := range slices.Backward(terms) {
		sum = s.addTimes(sum, t.coef, t.atom)
	}
	return sum
}

// rescaled returns terms with other coefficients.
func (s *solver) rescaled(terms []term, change func(coef *ir.Expr) *ir.Expr) []term {
	changed := make([]term, len(terms))
	for i, t := range terms {
		changed[i] = term{change(t.coef), t.atom}
	}
	return s.ordered(changed)
}

func (s *solver) divided(terms []term, factor *ir.Expr) []term {
	return s.rescaled(terms, func(coef *ir.Expr) *ir.Expr { return s.div(coef, factor) })
}

// commonFactor returns a large size that divides the coefficients of terms, and others.
func (s *solver) commonFactor(terms []term, others ...*ir.Expr) *ir.Expr {
	for _, t := range terms {
		others = append(others, s.absolute(t.coef))
	}
	var constant int64
	for _, size := range others {
		if !slices.ContainsFunc(others, func(other *ir.Expr) bool { return !s.sizes.Divides(size, other) }) {
			return size
		}
		for _, n := range s.sizes.at(size) {
			constant = ir.GCD(constant, n)
		}
	}
	return s.number(max(constant, 1))
}

// peelSum solves Σ terms = y. If a factor of the higher terms exceeds the spread of the lower, then
// dividing by it parts them.
func (s *solver) peelSum(terms []term, y *ir.Expr) []equation {
	if len(terms) == 1 {
		coef := terms[0].coef
		if s.isNegative(coef) {
			if coef = s.negated(coef); y.Op == ir.Sub {
				y = s.sub(y.Args[1], y.Args[0])
			} else {
				y = s.negated(y)
			}
		}
		return []equation{{terms[0].atom, s.div(y, coef)}}
	}
	for cut := 1; cut < len(terms); cut++ {
		low, unit := s.total(terms[:cut]), s.commonFactor(terms[cut:])
		if r := s.span(low); s.narrowerThan(r, unit) {
			y = s.sub(y, r.low)
			return []equation{{low, s.add(s.mod(y, unit), r.low)}, {s.total(s.divided(terms[cut:], unit)), s.div(y, unit)}}
		}
	}
	return []equation{{s.total(terms), y}}
}

// A field is base % modulus // unit, where unit divides modulus. A nil modulus keeps all high digits.
type field struct{ base, unit, modulus *ir.Expr }

type knownField struct {
	field
	value *ir.Expr
}

// reaches reports whether a modulus, which may be nil, is a multiple of another.
func (s *solver) reaches(modulus, other *ir.Expr) bool {
	return modulus == nil || other != nil && s.sizes.Divides(other, modulus)
}

// fieldOf reads nested quotients and remainders as one field.
func (s *solver) fieldOf(e *ir.Expr) field {
	if e = s.arithmetic(e); e.Op != ir.Div && e.Op != ir.Mod || s.varies[e.Args[1]] {
		return field{base: e, unit: s.number(1)}
	}
	f := s.fieldOf(e.Args[0])
	cut := s.mul(f.unit, e.Args[1])
	if !s.reaches(f.modulus, cut) {
		f, cut = field{base: e.Args[0], unit: s.number(1)}, e.Args[1]
	}
	if e.Op == ir.Div {
		f.unit = cut
	} else if !s.isIndex(f.base, cut) {
		f.modulus = cut
	}
	return f
}

// fieldValue takes e out of a known field that contains it.
func (s *solver) fieldValue(e *ir.Expr) *ir.Expr {
	if e.Op != ir.Div && e.Op != ir.Mod {
		return nil
	}
	f := s.fieldOf(e)
	for _, outer := range s.fields {
		if outer.base == f.base && s.sizes.Divides(outer.unit, f.unit) && s.reaches(outer.modulus, f.modulus) {
			value := s.div(outer.value, s.div(f.unit, outer.unit))
			if f.modulus != outer.modulus {
				value = s.mod(value, s.div(f.modulus, f.unit))
			}
			return value
		}
	}
	return nil
}

// learnField joins the field that q gives, if any, with the known fields that it meets.
func (s *solver) learnField(q equation) {
	f := knownField{s.fieldOf(q.left), q.right}
	if f.base == s.arithmetic(q.left) {
		return
	}
	for i := 0; i < len(s.fields); i++ {
		if other := s.fields[i]; other.base == f.base {
			if both := cmp.Or(s.joined(f, other), s.joined(other, f)); both != nil {
				f, s.fields, i = *both, slices.Delete(s.fields, i, i+1), -1
			}
		}
	}
	switch {
	case !s.sizes.Always(f.unit, ir.Eq, s.number(1)):
	case f.modulus == nil:
		s.learn(equation{f.base, f.value})
	case f.value != q.right:
		left := s.mod(f.base, f.modulus)
		s.known[left], s.pending = f.value, append(s.pending, equation{left, f.value})
	}
	s.fields = append(s.fields, f)
	clear(s.values)
}

// joined returns one field for two, if high starts within low or just above it, or if they are
// remainders by coprime numbers.
func (s *solver) joined(low, high knownField) *knownField {
	if low.modulus == nil || !s.sizes.Divides(low.unit, high.unit) {
		return nil
	}
	radix := s.div(low.modulus, low.unit)
	if s.sizes.Divides(high.unit, low.modulus) && s.reaches(high.modulus, low.modulus) {
		above := s.div(high.value, s.div(low.modulus, high.unit))
		return &knownField{field{low.base, low.unit, high.modulus}, s.add(s.mul(radix, above), low.value)}
	} else if high.modulus == nil || high.unit != low.unit {
		return nil
	}
	other := s.div(high.modulus, high.unit)
	inverse := s.reciprocal(radix, other)
	if inverse == nil {
		return nil
	}
	both := field{low.base, low.unit, s.mul(low.modulus, other)}
	if s.isIndex(both.base, both.modulus) {
		both.modulus = nil
	}
	return &knownField{both, s.add(s.mul(radix, s.mod(s.mul(inverse, s.sub(high.value, low.value)), other)), low.value)}
}
