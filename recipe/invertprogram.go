package recipe

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"

	"github.com/tlc/tlc"
	"github.com/tlc/tlc/ir"
	"github.com/tlc/tlc/parser/lex"
	"github.com/tlc/tlc/recipe/internal/ast"
	"github.com/tlc/tlc/tensor"
)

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
		for _, field := range fieldNames(pattern, ast.NumberField) {
			r.taken[field] = true
		}
	}
	r.values = maps.Clone(r.uses[0].numbers)
	r.outputNames = each(r.forward.clause.To, func(pattern *ast.NamePattern) string { return r.fresh(lastWord(pattern)) })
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
	r.adopt(r.withFewestParams(syntax.Statements))
	return nil
}

// withFewestParams gives the params of an inverse the values that they have in the source. But it
// removes each that the inputs' shapes determine, once the recipe's own params are numbers.
func (r *ruleInverse) withFewestParams(inverse []ir.Statement) []ir.Statement {
	var known []ir.Statement
	for _, name := range r.forward.params {
		known = append(known, param(name, r.values[name]))
	}
	var sizes, rest []ir.Statement
	for _, s := range inverse {
		switch {
		case s.Keyword != ir.ParamStatement:
			rest = append(rest, s)
		case !slices.Contains(r.forward.params, s.Name):
			sizes = append(sizes, param(s.Name, r.values[s.Name]))
		}
	}

	inputs := withKeyword(rest, ir.InputStatement)
	for n := len(sizes) - 1; n >= 0; n-- {
		others := slices.Delete(slices.Clone(sizes), n, n+1)
		_, err := resolve(&ir.Program{Statements: slices.Concat(known, others, inputs)}, r.uses[0].results)
		if err == nil && freeNames(inputs...)[sizes[n].Name] {
			sizes = others
		}
	}
	return append(sizes, rest...)
}

// fresh takes a name that neither the recipe nor the rule has.
func (r *ruleInverse) fresh(stem string) string {
	name := stem
	for n := 2; r.taken[name] || !lex.IsName(name); n++ {
		name = stem + strconv.Itoa(n)
	}
	r.taken[name] = true
	return name
}

var word = regexp.MustCompile(`[A-Za-z]\w*`)

// lastWord returns a word of a pattern that tells its tensors from others.
func lastWord(pattern *ast.NamePattern) string {
	last := "y"
	for _, part := range pattern.Parts {
		for _, found := range word.FindAllString(part.Text, -1) {
			if part.Kind == ast.LiteralPart && found != "weight" {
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
			s.Name = outputs[0]
			outputs = outputs[1:]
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
	renamed := map[string]string{}
	for _, s := range statements {
		if r.scope.definitions[s.Name] != nil || s.Keyword == ir.ConstStatement && r.taken[s.Name] {
			renamed[s.Name] = r.fresh(s.Name)
		}
	}
	restate := r.inNewTerms(r.opposite)
	r.statements = renamer{free: func(name string) *ir.Expr {
		if renamed[name] != "" {
			return ir.Size(renamed[name])
		}
		return restate.free(name)
	}}.statements(statements)
}
