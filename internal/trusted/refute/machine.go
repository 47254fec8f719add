package refute

import (
	"github.com/tlc/tlc/internal/trusted/reference"
	"github.com/tlc/tlc/ir"
)

// A machine evaluates expressions of known sizes at one index after another, in int64s and without
// allocating. It evaluates both branches of a lazy operator, and lets only the chosen one fail.
type machine struct {
	data    Data
	steps   []step // each after its arguments
	roots   []int
	results []int64
	args    [3]int64
}

type step struct {
	*ir.Expr
	args  [3]*step
	value int64
	valid bool
}

func newMachine(data Data, roots ...*ir.Expr) *machine {
	m := &machine{data: data, results: make([]int64, len(roots))}
	position := map[*ir.Expr]int{}
	ir.Walk(func(e *ir.Expr) {
		position[e] = len(m.steps)
		m.steps = append(m.steps, step{Expr: e})
	}, roots...)
	for i := range m.steps {
		for k, arg := range m.steps[i].Args {
			m.steps[i].args[k] = &m.steps[position[arg]]
		}
	}
	for _, root := range roots {
		m.roots = append(m.roots, position[root])
	}
	return m
}

// run returns the value of each root, until the next run. It fails if one is invalid or passes 64 bits.
func (m *machine) run(index []int64) ([]int64, bool) {
	for i := range m.steps {
		s := &m.steps[i]
		s.value, s.valid = m.evaluate(s, index)
	}
	for k, root := range m.roots {
		if !m.steps[root].valid {
			return nil, false
		}
		m.results[k] = m.steps[root].value
	}
	return m.results, true
}

func (m *machine) evaluate(s *step, index []int64) (int64, bool) {
	first := s.args[0]
	switch {
	case s.Op == ir.Const:
		return s.Int, true
	case s.Op == ir.Index:
		return index[s.Int], true
	case first == nil || !first.valid:
		return 0, false
	case s.Op == ir.Where && first.value != 0:
		return s.args[1].value, s.args[1].valid
	case s.Op == ir.Where:
		return s.args[2].value, s.args[2].valid
	case s.Op == ir.And && first.value == 0:
		return 0, true
	case s.Op == ir.Or && first.value != 0:
		return 1, true
	case s.Op == ir.Read:
		return m.read(s.Buffer, first.value)
	}

	// Every other operator needs all its arguments.
	args := m.args[:len(s.Args)]
	for k := range args {
		if !s.args[k].valid {
			return 0, false
		}
		args[k] = s.args[k].value
	}
	if s.Op != ir.Apply {
		return ir.Fold(s.Op, args[0], args[len(args)-1])
	}
	if !fitsWord(s.From) || !fitsWord(s.To) {
		return 0, false
	}
	return ir.ApplyScalar(s.Func, s.From, s.To, args...), true
}

func fitsWord(s ir.Scalar) bool { return s != ir.Opaque && s.Size() <= 8 }

func (m *machine) read(b *ir.Buffer, at int64) (int64, bool) {
	switch {
	case at < 0 || at >= b.Len.Int:
		return 0, false
	case b.IsLiteral():
		return b.Values[at], true
	}
	return reference.ElementValue(b.Type, m.data(b, at)), fitsWord(b.Type.Scalar)
}
