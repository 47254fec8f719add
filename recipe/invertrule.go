package recipe

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/tlc/tlc"
	"github.com/tlc/tlc/internal/files/catalog"
	"github.com/tlc/tlc/ir"
	"github.com/tlc/tlc/parser"
	"github.com/tlc/tlc/tensor"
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
		orSkip := len(o.from) > 1 && slices.ContainsFunc(s.clause.From, func(pattern *ir.NamePattern) bool { return pattern.OrSkip })
		for _, g := range v.guardChoices(s.clause, o, subjects) {
			texts := each(inverses, func(inverse *ruleInverse) string { return inverse.text(g, orSkip, len(inverses) > 1) })
			if !yield(strings.Join(texts, "\n"), nil) {
				return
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

// A ruleInverse is the inverse of a rule, for some of its uses.
type ruleInverse struct {
	*inverter
	*opposite
	forward *rule
	uses    []*boundRule
	level   generality
	subject string // one of the tensors, for messages

	taken       map[string]bool  // names
	values      map[string]int64 // of the sizes and params, in the first use
	outputNames []string         // the forward rule's outputs are the inverse's inputs, so they need names
	statements  []ir.Statement
}

// find fills in the statements.
func (r *ruleInverse) find(ctx context.Context) error {
	r.taken = freeNames(slices.Concat(r.definitions, r.forward.clause.Statements)...)
	for _, pattern := range r.forward.clause.From {
		for _, field := range fieldNames(pattern, ir.NumberField) {
			r.taken[field] = true
		}
	}
	r.values = maps.Clone(r.uses[0].numbers)
	r.outputNames = each(r.forward.clause.To, func(pattern *ir.NamePattern) string { return r.fresh(lastWord(pattern)) })
	if r.forward.onlyNames() {
		return r.swapNames()
	}

	program, specs := r.forwardProgram()
	inverse, report, err := tlc.FromSyntax(program).InvertContext(ctx, specs...)
	switch {
	case err != nil:
		return errors.New(withoutPlace(err))
	case report.Counterexample != nil:
		return fmt.Errorf("the rule is no bijection: %v", report.Counterexample)
	case inverse == nil:
		return errors.New("no inverse of the rule could be proved")
	}
	syntax, _ := inverse.Syntax()
	r.adopt(syntax.Statements)
	return nil
}

// fresh takes a name that neither the recipe nor the rule has.
func (r *ruleInverse) fresh(stem string) string {
	name := stem
	for n := 2; r.taken[name] || !parser.IsName(name); n++ {
		name = stem + strconv.Itoa(n)
	}
	r.taken[name] = true
	return name
}

var word = regexp.MustCompile(`[A-Za-z]\w*`)

// lastWord returns a word of a pattern that tells its tensors from others.
func lastWord(pattern *ir.NamePattern) string {
	last := "y"
	for _, part := range pattern.Parts {
		for _, found := range word.FindAllString(part.Text, -1) {
			if part.Kind == ir.LiteralPart && found != "weight" {
				last = found
			}
		}
	}
	return last
}

// swapNames inverts a rule that only regroups tensors.
func (r *ruleInverse) swapNames() error {
	behind := make([]int, len(r.outputNames))
	for n, name := range r.outputNames {
		behind[n] = r.forward.inputBehind(n)
		r.statements = append(r.statements, ir.Statement{Keyword: ir.InputStatement, Name: name, Shape: []*ir.Expr{nil}})
	}
	for k, input := range r.forward.inputs {
		n := slices.Index(behind, k)
		if n < 0 {
			return fmt.Errorf("no output holds its input %s, %q", input.Name, r.forward.clause.From[k].Text)
		}
		r.statements = append(r.statements, ir.Statement{Keyword: ir.OutputStatement, Tensor: named(r.outputNames[n])})
	}
	return nil
}

// forwardProgram returns the rule as a program that can be inverted, and the shapes that are fixed.
func (r *ruleInverse) forwardProgram() (*ir.Program, []*tensor.Spec) {
	program := &ir.Program{Source: r.recipe.syntax.Source}
	for _, name := range r.forward.params {
		varies := slices.ContainsFunc(r.uses, func(use *boundRule) bool { return use.numbers[name] != r.values[name] })
		declaration := param(name, r.values[name])
		if varies || r.level == openParams {
			declaration = ir.Statement{Keyword: ir.SizeStatement, Sizes: []string{name}}
		}
		program.Statements = append(program.Statements, declaration)
	}

	var specs []*tensor.Spec
	var inputs []ir.Statement
	outputs := r.outputNames
	for _, s := range r.forward.statements {
		switch s.Keyword {
		case ir.AssertStatement, ir.AssertAllStatement:
			continue
		case ir.OutputStatement:
			s.Name, outputs = outputs[0], outputs[1:]
		case ir.InputStatement:
			given := r.uses[0].given[len(inputs)]
			if r.forward.changesTypes() {
				s.Scalar = given.Type.Scalar
			}
			if r.level == fixedSizes {
				specs = append(specs, &tensor.Spec{Shape: given.Shape})
			} else {
				s = r.withRank(s, inputs)
			}
			inputs = append(inputs, s)
		}
		program.Statements = append(program.Statements, s)
	}
	return program, specs
}

// withRank names the axes that an input's "..." stands for. An axis that always has the size of the
// same axis of an earlier input takes that one's name, so that the inverse can split them evenly.
func (r *ruleInverse) withRank(input ir.Statement, earlier []ir.Statement) ir.Statement {
	dots := slices.Index(input.Shape, nil)
	if dots < 0 {
		return input
	}
	n := len(earlier)
	shape := r.uses[0].given[n].Shape
	input.Sizes = slices.Clone(input.Sizes)
	var axes []*ir.Expr
	for k := dots; k <= dots+len(shape)-len(input.Shape); k++ {
		axis := r.twinAxis(earlier, k)
		if axis == nil {
			axis = ir.Size(r.fresh("n"))
			r.values[axis.Name] = int64(shape[k])
			input.Sizes = append(input.Sizes, axis.Name)
		}
		axes = append(axes, axis)
	}
	input.Shape = slices.Concat(input.Shape[:dots], axes, input.Shape[dots+1:])
	return input
}

// twinAxis returns the size of an earlier input's axis k, if the next input's is the same in every use.
func (r *ruleInverse) twinAxis(earlier []ir.Statement, k int) *ir.Expr {
	for other, input := range earlier {
		differs := func(use *boundRule) bool { return use.given[other].Shape[k] != use.given[len(earlier)].Shape[k] }
		if k < len(input.Shape) && !slices.ContainsFunc(r.uses, differs) {
			return input.Shape[k]
		}
	}
	return nil
}

// adopt takes the statements of an inverse program into the recipe's scope.
func (r *ruleInverse) adopt(statements []ir.Statement) {
	// The recipe defines its own params. A size that the inverse's shapes do not give is the source's.
	renamed := map[string]string{}
	for _, s := range statements {
		switch {
		case s.Keyword == ir.ParamStatement && slices.Contains(r.forward.params, s.Name):
			continue
		case s.Keyword == ir.ParamStatement && s.Default == nil:
			s.Default = ir.Int(r.values[s.Name])
		case r.scope.definitions[s.Name] != nil || s.Keyword == ir.ConstStatement && r.taken[s.Name]:
			renamed[s.Name] = r.fresh(s.Name)
		}
		r.statements = append(r.statements, s)
	}
	restate := r.inNewTerms(r.opposite)
	r.statements = renamer{free: func(name string) *ir.Expr {
		if renamed[name] != "" {
			return ir.Size(renamed[name])
		}
		return restate.free(name)
	}}.statements(r.statements)
}

// text writes the inverse as a rule. If there are several for one clause, each takes only its own kind.
func (r *ruleInverse) text(g guards, orSkip, isOneOfSeveral bool) string {
	statements := slices.Clone(r.statements)
	if isOneOfSeveral {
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
		conditions = append(conditions, equals((&ir.Query{Kind: ir.RankQuery, Subject: name}).String(), len(spec.Shape)))
		if r.forward.changesTypes() {
			conditions = append(conditions, ir.Size((&ir.Query{Kind: ir.TypeQuery, Subject: name, Scalar: spec.Type.Scalar}).String()))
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
