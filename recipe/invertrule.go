package recipe

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/tlc/tlc/internal/files/catalog"
	"github.com/tlc/tlc/ir"
	"github.com/tlc/tlc/recipe/internal/ast"
)

// A generality says how much of a rule stays open when its program is inverted. The most general
// inverse is the most useful, and the least is the easiest to find.
type generality int

const (
	openParams generality = iota // sizes and params stay open
	openSizes                    // params are numbers
	fixedSizes                   // the inverse has one rule for each shape
)

// ruleCandidates yields texts that may undo a rule, the most general first.
func (v *inverter) ruleCandidates(ctx context.Context, s *step, o *opposite, yield func(string, error) bool) {
	for level := openParams; level <= fixedSizes && s.matches > 0 && ctx.Err() == nil; level++ {
		inverses, err := v.invertKinds(ctx, s, o, level)
		if err != nil {
			if !yield("", err) {
				return
			}
			continue
		}

		subjects := map[string]string{}
		for n, input := range inverses[0].forward.inputs {
			subjects[input.Name] = inverses[0].outputNames[min(n, len(o.from)-1)]
		}
		orSkip := len(o.from) > 1 && slices.ContainsFunc(s.clause.From, func(pattern *ast.NamePattern) bool { return pattern.OrSkip })
		for _, g := range v.guardChoices(s.clause, o, subjects) {
			for _, onlyOwnKind := range slices.Compact([]bool{len(inverses) > 1, true}) {
				texts := each(inverses, func(inverse *ruleInverse) string { return inverse.text(g, orSkip, onlyOwnKind) })
				if !yield(strings.Join(texts, "\n"), nil) {
					return
				}
			}
		}
	}
}

// invertKinds sorts a rule's applications into kinds that one inverse can serve, and inverts each.
func (v *inverter) invertKinds(ctx context.Context, s *step, o *opposite, level generality) (inverses []*ruleInverse, err error) {
	byKind := map[string]*ruleInverse{}
	for n, application := range s.applications {
		bound := application.rule
		kind := ""
		for _, spec := range bound.given {
			kind += fmt.Sprintln(len(spec.Shape))
			if level == fixedSizes {
				kind += fmt.Sprintln(spec.Shape)
			}
			if bound.changesTypes() {
				kind += fmt.Sprintln(spec.Type.Scalar)
			}
		}
		if bound.onlyNames() {
			kind = ""
		}
		if byKind[kind] == nil {
			byKind[kind] = &ruleInverse{inverter: v, opposite: o, forward: bound.rule, level: level, subject: s.subjects[n]}
			inverses = append(inverses, byKind[kind])
		}
		if !slices.Contains(byKind[kind].uses, bound) {
			byKind[kind].uses = append(byKind[kind].uses, bound)
		}
	}
	for _, inverse := range inverses {
		if err := inverse.find(ctx); err != nil {
			return nil, fmt.Errorf("for %s, %w", catalog.Printable(inverse.subject), err)
		}
	}
	return inverses, nil
}

// onlyNames reports whether each output is just an input.
func (r *rule) onlyNames() bool {
	for n := range r.outputs {
		if r.inputBehind(n) < 0 {
			return false
		}
	}
	return true
}

// changesTypes reports whether the rule has a cast or a bitcast, whose inverse depends on the input's type.
func (r *rule) changesTypes() bool {
	var changes func(chain ir.Chain) bool
	changes = func(chain ir.Chain) bool {
		return slices.ContainsFunc(chain, func(call *ir.Call) bool {
			return call.Verb == ir.CallCast || call.Verb == ir.CallBitcast || slices.ContainsFunc(call.Tensors, changes)
		})
	}
	return slices.ContainsFunc(r.statements, func(s ir.Statement) bool { return changes(s.Tensor) })
}

// text writes the inverse as a rule. It may take only tensors of its own kind, as it must if a clause has several inverses.
func (r *ruleInverse) text(g guards, orSkip, onlyOwnKind bool) string {
	statements := slices.Clone(r.statements)
	if onlyOwnKind {
		g.conditions = slices.Concat(r.ownKind(statements), g.conditions)
	}

	var text strings.Builder
	fmt.Fprintf(&text, "%srule%v {\n", optional(r.forward.clause), g)
	for _, s := range withKeyword(r.forward.clause.Statements, ir.ParamStatement) {
		fmt.Fprintf(&text, "  %s\n", r.pinned(s))
	}
	from, to := r.from, r.to
	for _, s := range statements {
		line := s.String()
		switch s.Keyword {
		case ir.InputStatement:
			declaration := strings.TrimPrefix(line, "input "+s.Name)
			line = "input " + s.Name + " = " + from[0] + declaration
			if orSkip {
				line += " or skip"
			}
			from = from[1:]
		case ir.OutputStatement:
			s.Name = to[0]
			line = s.String()
			to = to[1:]
		}
		fmt.Fprintf(&text, "  %s\n", strings.ReplaceAll(line, "\n", "\n  "))
	}
	return text.String() + "}"
}

// ownKind returns the conditions that tell this inverse's inputs from another's. For fixed sizes, it
// changes the inputs among the statements to name their axes, so that the conditions can look at them.
func (r *ruleInverse) ownKind(statements []ir.Statement) (conditions []*ir.Expr) {
	equals := func(name string, n int) *ir.Expr { return ir.New(ir.Eq, ir.Size(name), ir.Int(int64(n))) }
	var onSizes []*ir.Expr
	for n, spec := range r.uses[0].results {
		name := r.outputNames[n]
		conditions = append(conditions, equals((&ast.Query{Kind: ast.RankQuery, Subject: name}).String(), len(spec.Shape)))
		if r.forward.changesTypes() {
			conditions = append(conditions, ir.Size((&ast.Query{Kind: ast.TypeQuery, Subject: name, Scalar: spec.Type.Scalar}).String()))
		}
		if r.level != fixedSizes {
			continue
		}
		input := &statements[slices.IndexFunc(statements, func(s ir.Statement) bool { return s.Name == name })]
		input.Shape = []*ir.Expr{}
		for k, size := range spec.Shape {
			axis := fmt.Sprintf("%s_%d", name, k)
			input.Shape = append(input.Shape, ir.Size(axis))
			onSizes = append(onSizes, equals(axis, size))
		}
	}
	return append(conditions, onSizes...)
}
