package solve

import "github.com/tlc/tlc/internal/trusted/check"

// A fact is p >= 0, or p = 0 if it is an equation, with its derivation in the proof.
type fact struct {
	id       check.FactID
	p        sum
	equation bool
	rests    levels // the suppositions that it rests on
	// multiplied marks a product of other facts, which is not worth multiplying again.
	multiplied bool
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
func (s *solver) record(step check.Fact, p sum, premises ...*fact) *fact {
	s.spend(6 + len(p))
	f := &fact{id: check.FactID(len(s.proof.Facts)), p: p}
	for _, premise := range premises {
		step.From = append(step.From, premise.id)
		f.rests.include(premise.rests)
		f.multiplied = f.multiplied || premise.multiplied
	}
	s.proof.Facts = append(s.proof.Facts, step)
	return f
}

// A part is factor * of * times. Unless of is an equation, factor is a constant that is 0 or more.
// times may be nil.
type part struct {
	factor    sum
	of, times *fact
}

func once(f *fact) part               { return part{factor: one, of: f} }
func scaled(n integer, f *fact) part  { return part{factor: constant(n), of: f} }
func multiple(p sum, zero *fact) part { return part{factor: p, of: zero} }
func product(f, g *fact) part         { return part{one, f, g} }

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
			p = s.mul(p, part.times.p)
			times = part.times.id
			result.rests.include(part.times.rests)
		}
		for _, t := range s.write(part.factor) {
			step.Parts = append(step.Parts, check.Part{Coef: t.Coef, Atoms: t.Atoms, Fact: part.of.id, Times: times})
		}
		s.spend(2 + len(result.p)/2)
		result.p = result.p.add(s.mul(part.factor, p))
		result.equation = result.equation && part.of.equation
		result.rests.include(part.of.rests)
		result.multiplied = result.multiplied || part.of.multiplied && len(parts) <= 2
	}
	result.id = s.record(step, result.p).id
	return &result
}

// raised derives f + n, for an n that is 0 or more.
func (s *solver) raised(f *fact, n integer) *fact {
	if n.is(0) {
		return f
	}
	return s.total(once(f), scaled(n, s.unit))
}

// rounded divides f by k, which divides all its coefficients but the constant, and rounds that down.
func (s *solver) rounded(f *fact, k integer) *fact {
	if k.is(1) {
		return f
	}
	offset, rest := f.p.parts()
	p := rest.over(k).add(constant(offset.div(k)))
	kLessOne := k.sub(whole(1))
	step := check.Fact{Rule: check.Round, Poly: s.write(p)}
	return s.record(step, p, s.total(scaled(kLessOne, s.unit)), s.raised(f, kLessOne.sub(offset.mod(k))))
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
func (s *solver) axiom(a *atom, property int64, p sum, premises ...*fact) *fact {
	f := s.record(check.Fact{Rule: check.Axiom, Atom: a.id, N: property}, p, premises...)
	f.equation = property == check.Definition && !a.isOrder()
	return f
}
