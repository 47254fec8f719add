package solve

import "slices"

// A model is the solution of the linear program, as fractions with one denominator. It need not
// respect what the atoms and products stand for; where it does not, the search goes on.
type model struct {
	denominator integer
	numerators  []integer // by column
	active      []bool    // by column: whether some fact mentions the product
	products    []column  // those that are active and have several factors
}

// readModel takes the model from a feasible tableau.
func (s *solver) readModel() {
	s.spend(len(s.unknowns)/8 + len(s.bounded) + len(s.rows))
	m := model{denominator: whole(1), numerators: make([]integer, len(s.unknowns)), active: make([]bool, len(s.unknowns))}
	for _, r := range s.rows {
		if !r.scale.is(1) && r.basic.atoms != nil {
			denominator := r.scale.div(r.scale.gcd(r.total))
			m.denominator = m.denominator.mul(denominator.div(denominator.gcd(m.denominator)))
		}
	}
	for c, u := range s.unknowns {
		switch {
		case u.atoms == nil:
		case u.row != nil:
			m.numerators[c] = u.row.total.mul(m.denominator).div(u.row.scale)
		default:
			m.numerators[c] = u.value.mul(m.denominator)
		}
	}
	m.numerators[0] = m.denominator
	m.active[0] = true
	for _, u := range s.bounded {
		for _, e := range u.form {
			if !m.active[e.column] && s.degree(e.column) > 1 && slices.Max(s.unknowns[e.column].atoms) < s.horizon {
				m.products = append(m.products, e.column)
			}
			m.active[e.column] = true
		}
	}
	s.model = m
}

func (m *model) isActive(c column) bool { return c >= 0 && int(c) < len(m.active) && m.active[c] }

// numerator returns p's value times the denominator. A column that is newer than the model is 0.
func (m *model) numerator(p sum) (total integer) {
	for _, e := range p {
		if int(e.column) < len(m.numerators) {
			total = total.add(e.coef.mul(m.numerators[e.column]))
		}
	}
	return total
}

func (m *model) holds(p sum) bool      { return m.numerator(p).sign() >= 0 }
func (m *model) isZero(p sum) bool     { return m.numerator(p).is(0) }
func (m *model) floor(p sum) integer   { return m.numerator(p).div(m.denominator) }
func (m *model) isFraction(p sum) bool { return !m.numerator(p).mod(m.denominator).is(0) }

func (s *solver) modelValue(a *atom) integer { return s.model.floor(a.sum) }

// splitAt returns one of form <= n and form > n: the one nearer to 0, which is tried first so that
// counterexamples are small.
func splitAt(form sum, n integer) sum {
	atMost := constant(n).sub(form)
	if n.sign() < 0 {
		return atMost.opposite()
	}
	return atMost
}
