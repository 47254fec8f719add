package solve

import (
	"github.com/tlc/tlc/internal/search/poly"
	"github.com/tlc/tlc/internal/trusted/check"
)

// A fact is p >= 0, or p = 0 if it is an equation, with its derivation in the proof.
type fact struct {
	id       check.FactID
	p        poly.Sum
	equation bool
	rests    levels // the suppositions that it rests on
	// multiplied marks a product of other facts, which is not worth multiplying again.
	multiplied bool
}

func idsOf(facts []*fact) (ids []check.FactID) {
	for _, f := range facts {
		ids = append(ids, f.id)
	}
	return ids
}

// maxLevels is the most suppositions that can be open at once.
const maxLevels = 256

// levels is a set of open suppositions, each known by how many were open before it.
type levels [maxLevels / 64]uint64

func (l *levels) include(other levels) {
	for i := range l {
		l[i] |= other[i]
	}
}

func (l *levels) has(level int) bool { return l[level/64]>>(level%64)&1 == 1 }
func (l *levels) flip(level int)     { l[level/64] ^= 1 << (level % 64) }

// record adds a step to the proof. It concludes p from premises.
func (s *solver) record(step check.Fact, p poly.Sum, premises ...*fact) *fact {
	s.Spend(6 + len(p))
	step.From = idsOf(premises)
	f := &fact{p: p}
	for _, premise := range premises {
		f.rests.include(premise.rests)
		f.multiplied = f.multiplied || premise.multiplied
	}
	f.id = s.Record(step)
	return f
}

// A part is factor * of * times. Unless of is an equation, factor is a constant that is 0 or more.
// times may be nil.
type part struct {
	factor    poly.Sum
	of, times *fact
}

func once(f *fact) part                    { return part{factor: poly.One, of: f} }
func negated(zero *fact) part              { return scaled(poly.IntOf(-1), zero) }
func scaled(n poly.Int, f *fact) part      { return part{factor: poly.Constant(n), of: f} }
func multiple(p poly.Sum, zero *fact) part { return part{factor: p, of: zero} }
func product(f, g *fact) part              { return part{poly.One, f, g} }

// total derives the sum of parts.
func (s *solver) total(parts ...part) *fact {
	step := check.Fact{Rule: check.Sum}
	result := fact{equation: true}
	for _, part := range parts {
		if len(part.factor) == 0 {
			continue
		}
		p := part.of.p
		var times check.FactID
		if part.times != nil {
			p = s.Mul(p, part.times.p)
			times = part.times.id
			result.rests.include(part.times.rests)
		}
		for _, t := range part.factor.ForProof() {
			step.Parts = append(step.Parts, check.Part{Coef: t.Coef, Atoms: t.Atoms, Fact: part.of.id, Times: times})
		}
		s.Spend(2 + len(result.p)/2)
		result.p = result.p.Add(s.Mul(part.factor, p))
		result.equation = result.equation && part.of.equation
		result.rests.include(part.of.rests)
		result.multiplied = result.multiplied || part.of.multiplied && len(parts) <= 2
	}
	result.id = s.record(step, result.p).id
	return &result
}

// raised derives f + n, for an n that is 0 or more.
func (s *solver) raised(f *fact, n poly.Int) *fact {
	if n.Is(0) {
		return f
	}
	return s.total(once(f), scaled(n, s.unit))
}

// rounded divides f by k, which divides all its coefficients but the constant, and rounds that down.
func (s *solver) rounded(f *fact, k poly.Int) *fact {
	if k.Is(1) {
		return f
	}
	offset, rest := f.p.Parts()
	p := rest.Shrink(k).Add(poly.Constant(offset.Div(k)))
	kLessOne := k.Plus(-1)
	step := check.Fact{Rule: check.Round, Poly: p.ForProof()}
	return s.record(step, p, s.total(scaled(kLessOne, s.unit)), s.raised(f, kLessOne.Sub(offset.Mod(k))))
}

// pinched derives p = 0 from p >= 0 and -p >= 0.
func (s *solver) pinched(above, below *fact) *fact {
	if above.equation {
		return above
	}
	f := s.record(check.Fact{Rule: check.Pinch}, above.p, above, below)
	f.equation = true
	return f
}

// axiom states one property of an atom, which the checker knows as p.
func (s *solver) axiom(a *atom, property int64, p poly.Sum, premises ...*fact) *fact {
	f := s.record(check.Fact{Rule: check.Axiom, Atom: a.ID, N: property}, p, premises...)
	f.equation = property == check.Definition && !a.isOrder()
	return f
}
