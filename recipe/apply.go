package recipe

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tlc/tlc/ir"
	"github.com/tlc/tlc/recipe/internal/ast"
	"github.com/tlc/tlc/tensor"
)

// A ruleMatch is a match of a rule, on its way to being applied.
type ruleMatch struct {
	match
	*planner
	rule   *rule
	scope  *scope
	counts map[string]int64 // of each {#e} and {=r}
}

// applyRule gives the changes of a rule.
func (p *planner) applyRule(ctx context.Context, s *step, matches []match) ([]change, error) {
	r := newRule(p.recipe, s.clause, p.definitions)
	accepted, err := p.accept(r, matches)
	if err != nil {
		return nil, err
	}

	// Without a count of its own, each match needs as many numbers as any has.
	s.counts = map[string]int64{}
	for _, m := range accepted {
		for name, count := range m.counts {
			s.counts[name] = max(s.counts[name], count)
		}
	}

	var changes []change
	total := len(p.tensors)
	for _, m := range accepted {
		m.counts = maps.Clone(s.counts)
		application, added, err := m.apply(ctx)
		if err != nil {
			return nil, err
		}
		total += len(added)
		if total > maxTensors {
			return nil, p.recipe.errorf(s.clause.Pos, "%w", errTensors)
		}
		s.applications = append(s.applications, application)
		s.subjects = append(s.subjects, m.subject())
		changes = append(changes, change{places: m.places(), added: added})
	}
	return changes, nil
}

// accept returns the matches for which a rule's condition holds.
func (p *planner) accept(r *rule, matches []match) (accepted []*ruleMatch, err error) {
	var rejected []string
	for _, found := range matches {
		m := &ruleMatch{match: found, planner: p, rule: r, scope: r.scopeOf(p.scope, found.fields), counts: found.counts(r.clause)}
		m.scope.match = m.answer
		holds, err := m.scope.holds(r.clause.If)
		switch {
		case err != nil:
			return nil, m.explain(err)
		case holds:
			accepted = append(accepted, m)
		case p.recipe.leftAlone != "":
			rejected = append(rejected, m.subject())
		}
	}
	if len(rejected) > 0 {
		p.warn(p.recipe.leftAlone + listNames(rejected))
	}
	return accepted, nil
}

// subject returns the name of the match's first tensor.
func (m *ruleMatch) subject() string {
	if len(m.groups) == 0 {
		return "no tensor"
	}
	return m.tensors[m.places()[0]].name
}

// answer gives a size of the inputs, or the answer to a query about one, before the rule is bound.
func (m *ruleMatch) answer(name string) (value int64, found bool, err error) {
	query := m.recipe.syntax.Queries[name]
	n := slices.IndexFunc(m.rule.inputs, func(input ir.Statement) bool {
		return query != nil && input.Name == query.Subject || slices.Contains(input.Sizes, name)
	})
	switch {
	case n < 0:
		return 0, false, nil
	case m.groups[n] == nil:
		return 0, false, m.lacks(n, m.fields)
	case query == nil:
		sizes, err := m.sizes()
		value, found = sizes[name]
		return value, found, err
	}

	spec := m.expectedSpec(n)
	holds := spec.Type.Scalar == query.Scalar
	switch query.Kind {
	case ast.RankQuery:
		return int64(len(spec.Shape)), true, nil
	case ast.FloatQuery:
		holds = spec.Type.Scalar.IsFloat()
	}
	if holds {
		return 1, true, nil
	}
	return 0, true, nil
}

// expectedSpec returns the spec that an input has if none of its tensors is missing or odd.
func (m *ruleMatch) expectedSpec(input int) tensor.Spec {
	first := m.tensors[m.groups[input].hits[0].place].value.spec
	axes := m.countsOf(fieldNames(m.rule.clause.From[input], ast.AxisField))
	return tensor.Spec{Type: first.Type, Shape: slices.Concat(axes, first.Shape)}
}

func (m *ruleMatch) countsOf(names []string) []int {
	return each(names, func(name string) int { return int(m.counts[name]) })
}

// sizes binds the sizes of the inputs that the match has. Their types are not looked at.
func (m *ruleMatch) sizes() (map[string]int64, error) {
	var inputs []ir.Statement
	var specs []tensor.Spec
	for n, input := range m.rule.inputs {
		if m.groups[n] != nil {
			input.Scalar = ir.Opaque
			inputs = append(inputs, input)
			specs = append(specs, m.expectedSpec(n))
		}
	}
	used := freeNames(inputs...)
	params := slices.DeleteFunc(slices.Clone(m.rule.params), func(name string) bool { return !used[name] })
	program, err := m.rule.withParams(m.scope, params, inputs)
	if err != nil {
		return nil, err
	}
	graph, err := resolve(program, specs)
	if err != nil {
		return nil, err
	}
	return sizesOf(graph), nil
}

// apply returns the rule's application to the match, and the tensors that it adds.
func (m *ruleMatch) apply(ctx context.Context) (application *value, added []item, err error) {
	if err := m.fixCounts(); err != nil {
		return nil, nil, m.explain(err)
	}
	inputs := make([]*value, len(m.groups))
	for n := range inputs {
		inputs[n], err = m.gather(n)
		if err != nil {
			return nil, nil, err
		}
	}
	bound, err := m.rule.bind(ctx, m.scope, inputs)
	if err != nil {
		return nil, nil, m.explain(err)
	}
	application = bound.apply(inputs)
	if len(bound.undecided) > 0 {
		m.checks = append(m.checks, check{pos: m.rule.clause.Pos, application: application})
	}

	for n, output := range application.outputs {
		tensors, err := m.scatter(m.rule.clause.To[n], output, m.scope.inner(bound.numbers))
		if err != nil {
			return nil, nil, m.explain(err)
		}
		added = append(added, tensors...)
	}
	return application, added, nil
}

// explain adds the match's tensors to an error.
func (m *ruleMatch) explain(err error) error {
	var inputs strings.Builder
	for n, g := range m.groups {
		if g == nil {
			continue
		}
		first := m.tensors[g.hits[0].place]
		from := first.String()
		if v := first.value; v.kind == storedValue && v.stored.Name == first.name {
			from = v.stored.Pass.Inputs[0].Label
		}
		if len(g.hits) > 1 {
			from += fmt.Sprintf(" and %d more", len(g.hits)-1)
		}
		fmt.Fprintf(&inputs, "\ninput %s is %v, from %s", m.rule.inputs[n].Name, m.expectedSpec(n), from)
	}
	return fmt.Errorf("%w%s", err, &inputs)
}
