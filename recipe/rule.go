package recipe

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tlc/tlc"
	"github.com/tlc/tlc/ir"
	"github.com/tlc/tlc/parser"
	"github.com/tlc/tlc/recipe/internal/ast"
	"github.com/tlc/tlc/tensor"
)

// A rule is a rule's program, made whole with the top-level definitions that it uses.
type rule struct {
	recipe *Recipe
	clause *ast.Clause

	statements []ir.Statement // all but the params
	params     []string       // those that the statements use: the recipe's, the rule's, its fields, and sizes that are set
	inputs     []ir.Statement
	outputs    []ir.Statement
	locals     map[string]*ir.Statement // its own params and defs

	bound map[string]*boundRule // by the values of params and the specs of inputs
}

// newRule prepares a clause that follows some top-level definitions.
func newRule(r *Recipe, clause *ast.Clause, definitions []ir.Statement) *rule {
	result := &rule{recipe: r, clause: clause, locals: definitionsIn(clause.Statements), bound: map[string]*boundRule{}}

	// A size that is set is a param from here on.
	isSet := func(name string) bool { _, found := r.settings[name]; return found }
	var candidates []string
	for _, s := range clause.Statements {
		if s.Keyword == ir.ParamStatement {
			candidates = append(candidates, s.Name)
			continue
		}
		result.params = append(result.params, slices.DeleteFunc(slices.Clone(s.Sizes), func(name string) bool { return !isSet(name) })...)
		s.Sizes = slices.DeleteFunc(slices.Clone(s.Sizes), isSet)
		if s.Keyword != ir.SizeStatement || len(s.Sizes) > 0 {
			result.statements = append(result.statements, s)
		}
	}
	result.inputs = withKeyword(result.statements, ir.InputStatement)
	result.outputs = withKeyword(result.statements, ir.OutputStatement)

	// A definition uses only earlier ones, so one walk backwards finds all that are needed.
	used := freeNames(result.statements...)
	for _, s := range slices.Backward(definitions) {
		switch {
		case s.Keyword == ir.ParamStatement:
			candidates = append(candidates, s.Name)
		case used[s.Name]:
			maps.Copy(used, freeNames(s))
			result.statements = slices.Insert(result.statements, 0, s)
		}
	}
	for _, pattern := range clause.From {
		candidates = append(candidates, fieldNames(pattern, ast.NumberField)...)
	}
	result.params = append(result.params, slices.DeleteFunc(candidates, func(name string) bool { return !used[name] })...)
	slices.Sort(result.params)
	result.params = slices.Compact(result.params)
	return result
}

// scopeOf returns the scope of one match.
func (r *rule) scopeOf(top *scope, found fields) *scope {
	s := top.forMatch(r.clause, found)
	s.definitions = r.locals
	for _, statement := range r.clause.Statements {
		for _, size := range statement.Sizes {
			if value, isSet := r.recipe.settings[size]; isSet {
				s.known[size] = value
			}
		}
	}
	return s
}

// withParams returns some of the rule's statements as a program, after the params that they use.
func (r *rule) withParams(s *scope, names []string, statements []ir.Statement) (*ir.Program, error) {
	program := &ir.Program{Source: r.recipe.syntax.Source}
	for _, name := range names {
		value, err := s.lookUp(name, r.clause.Pos)
		if err != nil {
			return nil, err
		}
		program.Statements = append(program.Statements, param(name, value))
	}
	program.Statements = append(program.Statements, statements...)
	return program, nil
}

// A boundRule is a rule at known params and shapes, with its claims decided. Matches that are alike share one.
type boundRule struct {
	*rule
	numbers   map[string]int64 // every param and size
	given     []tensor.Spec    // the inputs, with the types that the rule declares
	results   []tensor.Spec
	undecided []string // notes on the claims that only the data can settle
}

// bind resolves and certifies the rule for the inputs of a match.
func (r *rule) bind(ctx context.Context, s *scope, inputs []*value) (*boundRule, error) {
	specs := each(inputs, func(v *value) tensor.Spec { return v.spec.Dense() })
	program, err := r.withParams(s, r.params, r.statements)
	if err != nil {
		return nil, err
	}
	params := program.Statements[:len(r.params)]
	var key strings.Builder
	for _, p := range params {
		fmt.Fprint(&key, p.Default.Int, ",")
	}
	for _, spec := range specs {
		writeSpec(&key, spec)
	}
	if known := r.bound[key.String()]; known != nil {
		return known, nil
	}

	plan, err := tlc.FromSyntax(program).BindContext(ctx, specs...)
	if err != nil {
		return nil, err
	}
	graph, err := resolve(program, specs)
	if err != nil {
		return nil, err
	}
	bound := &boundRule{rule: r, numbers: sizesOf(graph), results: plan.Outputs(), undecided: plan.Notes()}
	for _, p := range params {
		bound.numbers[p.Name] = p.Default.Int
	}
	for n, input := range graph.Inputs {
		bound.given = append(bound.given, tensor.Spec{Type: input.Node.Type, Shape: specs[n].Shape})
	}
	r.bound[key.String()] = bound
	return bound, nil
}

// writeSpec adds all that tells one spec from another to a key.
func writeSpec(key *strings.Builder, spec tensor.Spec) {
	t := spec.Type
	fmt.Fprintln(key, uint8(t.Scalar), t.Size, t.BigEndian, len(t.Label), t.Label, spec.Shape, spec.Strides, spec.ColumnMajor)
}

// resolve gives a program's tensors their shapes, for row-major inputs.
func resolve(program *ir.Program, specs []tensor.Spec) (*ir.Graph, error) {
	return parser.Graph(program, nil, each(specs, func(spec tensor.Spec) parser.Input {
		return parser.Input{Type: spec.Type, Shape: ir.Ints(spec.Shape), Shaped: true}
	}))
}

func sizesOf(graph *ir.Graph) map[string]int64 {
	sizes := map[string]int64{}
	for _, size := range graph.Bound {
		if size.Value.Op == ir.Const {
			sizes[size.Name] = size.Value.Int
		}
	}
	return sizes
}

// apply returns the rule's application to some inputs.
func (b *boundRule) apply(inputs []*value) *value {
	application := &value{kind: applicationValue, rule: b, args: inputs}
	for n, spec := range b.results {
		output := &value{kind: resultValue, spec: spec, args: []*value{application}, index: []int{n}}
		if k := b.inputBehind(n); k >= 0 && inputs[k].spec.Type == spec.Type {
			output = inputs[k]
		}
		application.outputs = append(application.outputs, output)
	}
	return application
}

// inputBehind returns the input that an output only names, or -1.
func (r *rule) inputBehind(output int) int {
	chain := r.outputs[output].Tensor
	if len(chain) != 1 || chain[0].Verb != ir.CallName {
		return -1
	}
	return slices.IndexFunc(r.inputs, func(input ir.Statement) bool { return input.Name == chain[0].Names[0] })
}
