package solve

import (
	"slices"

	"github.com/tlc/tlc/internal/search/poly"
)

// A model is the solution of the linear program, as fractions with one denominator. It need not
// respect what the atoms and products stand for; where it does not, the search goes on.
type model struct {
	denominator poly.Int
	numerators  []poly.Int       // by the ID of the monomial
	active      []bool           // likewise: whether some fact mentions the product
	products    []*poly.Monomial // those that are active and have several factors
}

// readModel takes the model from a feasible tableau.
func (s *solver) readModel() {
	s.Spend(len(s.unknowns)/8 + len(s.bounded) + len(s.rows))
	m := model{denominator: poly.IntOf(1), numerators: make([]poly.Int, len(s.unknowns)), active: make([]bool, len(s.unknowns))}

	// The denominator is the least common multiple of those of the products.
	for _, r := range s.rows {
		if !r.scale.Is(1) && !r.basic.isSlack() {
			denominator := r.scale.Div(r.scale.GCD(r.total))
			m.denominator = m.denominator.Mul(denominator.Div(denominator.GCD(m.denominator)))
		}
	}
	for c, u := range s.unknowns {
		switch {
		case u.isSlack():
		case u.row != nil:
			m.numerators[c] = u.row.total.Mul(m.denominator).Div(u.row.scale)
		default:
			m.numerators[c] = u.value.Mul(m.denominator)
		}
	}
	m.numerators[poly.Unit.ID] = m.denominator

	m.active[poly.Unit.ID] = true
	for _, u := range s.bounded {
		for _, term := range u.form {
			if !m.active[term.Of.ID] && term.Of.Degree() > 1 && slices.Max(term.Of.Factors) < s.horizon {
				m.products = append(m.products, term.Of)
			}
			m.active[term.Of.ID] = true
		}
	}
	s.model = m
}

func (m *model) isActive(c *poly.Monomial) bool {
	return c != nil && c.ID < len(m.active) && m.active[c.ID]
}

// numerator returns p's value times the denominator. A monomial that is newer than the model is 0.
func (m *model) numerator(p poly.Sum) (total poly.Int) {
	for _, term := range p {
		if term.Of.ID < len(m.numerators) {
			total = total.Add(term.Coef.Mul(m.numerators[term.Of.ID]))
		}
	}
	return total
}

func (m *model) holds(p poly.Sum) bool      { return m.numerator(p).Sign() >= 0 }
func (m *model) isZero(p poly.Sum) bool     { return m.numerator(p).Is(0) }
func (m *model) floor(p poly.Sum) poly.Int  { return m.numerator(p).Div(m.denominator) }
func (m *model) isFraction(p poly.Sum) bool { return !m.numerator(p).Mod(m.denominator).Is(0) }

func (s *solver) modelValue(a *atom) poly.Int { return s.model.floor(a.Sum) }

// splitAt returns one of form <= n and form > n: the one nearer to 0, which is tried first so that
// counterexamples are small.
func splitAt(form poly.Sum, n poly.Int) poly.Sum {
	atMost := poly.Constant(n).Sub(form)
	if n.Sign() < 0 {
		return atMost.Opposite()
	}
	return atMost
}
