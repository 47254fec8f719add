package inverse

import (
	"cmp"
	"slices"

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
	return modulus == nil || other != nil && s.sizes.Divides(other, modulus)
}

// fieldOf reads nested quotients and remainders as one field.
func (s *solver) fieldOf(e *ir.Expr) field {
	e = s.arithmetic(e)
	if e.Op != ir.Div && e.Op != ir.Mod || s.varies[e.Args[1]] {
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
				f = *both
				s.fields = slices.Delete(s.fields, i, i+1)
				i = -1 // the longer field may meet one that was passed
			}
		}
	}
	switch {
	case !s.sizes.Always(f.unit, ir.Eq, s.number(1)):
	case f.modulus == nil:
		s.learn(equation{f.base, f.value})
	case f.value != q.right:
		left := s.mod(f.base, f.modulus)
		s.known[left] = f.value
		s.pending = append(s.pending, equation{left, f.value})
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
	}
	if high.modulus == nil || high.unit != low.unit {
		return nil
	}

	// The Chinese remainder theorem.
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

// rejoinDigits puts a number together from its quotient and remainder by a divisor that varies, once that
// is known, as the height of a band of tiles is. The remainder may be that of another number, if the
// two differ by something known.
func (s *solver) rejoinDigits() bool {
	isDigit := func(q equation, op ir.Op) bool {
		return q.left.Op == op && s.varies[q.left.Args[1]] && !s.isUnknown(q.left.Args[1])
	}
	for _, quotient := range s.pending {
		for _, remainder := range s.pending {
			if !isDigit(quotient, ir.Div) || !isDigit(remainder, ir.Mod) || quotient.left.Args[1] != remainder.left.Args[1] {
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
