package inverse

import (
	"cmp"

	"github.com/tlc/tlc/ir"
)

// A field is base % modulus // unit, where unit divides modulus. A nil modulus keeps all high digits.
type field struct{ base, unit, modulus *ir.Expr }

type knownField struct {
	field
	value *ir.Expr
}

// reaches reports whether a modulus, which may be nil, is a multiple of another.
func (s *solver) reaches(modulus, other *ir.Expr) bool {
	return modulus == nil || other != nil && s.sizes.divides(other, modulus)
}

// isDigit reports whether e is a quotient or a remainder by a size.
func (s *solver) isDigit(e *ir.Expr) bool {
	return (e.Op == ir.Div || e.Op == ir.Mod) && !s.varies[e.Args[1]]
}

// fieldOf reads nested quotients and remainders as one field.
func (s *solver) fieldOf(e *ir.Expr) field {
	e = s.arithmetic(e)
	if !s.isDigit(e) {
		return field{base: e, unit: s.number(1)}
	}
	f := s.fieldOf(e.Args[0])
	cut := s.mul(f.unit, e.Args[1])
	if !s.reaches(f.modulus, cut) {
		f = field{base: e.Args[0], unit: s.number(1)}
		cut = e.Args[1]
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
		if outer.base == f.base && s.sizes.divides(outer.unit, f.unit) && s.reaches(outer.modulus, f.modulus) {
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
	f = s.absorb(f)

	// A field that starts at the lowest digit is the number itself, or a remainder that may be peeled.
	if s.sizes.always(f.unit, ir.Eq, s.number(1)) {
		if f.modulus == nil {
			s.learn(equation{f.base, f.value})
		} else if f.value != q.right {
			remainder := s.mod(f.base, f.modulus)
			s.known[remainder] = f.value
			s.pending = append(s.pending, equation{remainder, f.value})
		}
	}
	s.fields = append(s.fields, f)
	clear(s.values)
}

// absorb takes out of the known fields all that can be joined to f, and returns the whole.
func (s *solver) absorb(f knownField) knownField {
	for i, other := range s.fields {
		if both := cmp.Or(s.joined(f, other), s.joined(other, f)); both != nil {
			s.fields = without(s.fields, i)
			return s.absorb(*both)
		}
	}
	return f
}

// joined returns one field for two, if high starts within low or just above it, or if they are
// remainders by coprime numbers.
func (s *solver) joined(low, high knownField) *knownField {
	if low.base != high.base || low.modulus == nil || !s.sizes.divides(low.unit, high.unit) {
		return nil
	}
	radix := s.div(low.modulus, low.unit)
	if s.sizes.divides(high.unit, low.modulus) && s.reaches(high.modulus, low.modulus) {
		above := s.div(high.value, s.div(low.modulus, high.unit))
		return &knownField{field{low.base, low.unit, high.modulus}, s.add(s.mul(radix, above), low.value)}
	}
	if high.modulus == nil || high.unit != low.unit {
		return nil
	}

	// By the Chinese remainder theorem, the number is low + radix*above, where radix*above = high - low
	// modulo the other radix.
	other := s.div(high.modulus, high.unit)
	inverse := s.reciprocal(radix, other)
	if inverse == nil {
		return nil
	}
	both := field{low.base, low.unit, s.mul(low.modulus, other)}
	if s.isIndex(both.base, both.modulus) {
		both.modulus = nil
	}
	above := s.mod(s.mul(inverse, s.sub(high.value, low.value)), other)
	return &knownField{both, s.add(s.mul(radix, above), low.value)}
}

// rejoinDigits puts a number together from its quotient and remainder by a divisor that varies, once that
// is known, as the height of a band of tiles is. The remainder may be that of another number, if the
// two differ by something known.
func (s *solver) rejoinDigits() bool {
	hasKnownDivisor := func(q equation, op ir.Op) bool {
		return q.left.Op == op && s.varies[q.left.Args[1]] && !s.isUnknown(q.left.Args[1])
	}
	for _, quotient := range s.pending {
		for _, remainder := range s.pending {
			if !hasKnownDivisor(quotient, ir.Div) || !hasKnownDivisor(remainder, ir.Mod) || quotient.left.Args[1] != remainder.left.Args[1] {
				continue
			}
			x := quotient.left.Args[0]
			d := s.value(quotient.left.Args[1])
			offset := s.linear(s.sub(remainder.left.Args[0], x))
			low := remainder.right
			if !offset.known.Is(0) {
				low = s.mod(s.sub(low, offset.known), d)
			}
			if len(offset.summands) == 0 && s.learn(equation{x, s.add(s.mul(d, quotient.right), low)}) {
				return true
			}
		}
	}
	return false
}
