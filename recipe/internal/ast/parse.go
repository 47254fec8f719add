package ast

import (
	"slices"
	"strconv"

	"github.com/alecthomas/participle/v2/lexer"

	"github.com/tlc/tlc/internal/diagnose"
	"github.com/tlc/tlc/ir"
	"github.com/tlc/tlc/parser"
	"github.com/tlc/tlc/parser/lex"
	"github.com/tlc/tlc/parser/syntax"
)

// Parse reads a recipe. The name and the text are as for [parser.Parse].
func Parse(name, text string) (recipe *Recipe, err error) {
	source := &ir.Source{Name: name}
	defer diagnose.Catch(source, &err)
	source.Text = lex.Decode(name, text)
	tokens, queries := foldQueries(lex.Tokenize(nil, source.Text, lex.Start))
	tree := parseFile(tokens)

	recipe = &Recipe{Source: source, Queries: queries}
	v := &validator{Validator: parser.NewValidator(), queries: queries}
	for _, written := range tree.Clauses {
		recipe.Clauses = append(recipe.Clauses, v.clause(written))
	}
	if !slices.ContainsFunc(recipe.Clauses, func(c *Clause) bool { return c.Action != DefineAction }) {
		diagnose.Fail(tokens[len(tokens)-1].Pos, `the recipe does nothing; write rename "A" -> "B", drop "A" or rule { … }`)
	}
	return recipe, nil
}

// IsRecipe reports whether a text has one of the clauses that only a recipe has. It need not be valid.
func IsRecipe(text string) (found bool) {
	var fault error // which either parser will meet again
	defer diagnose.Catch(&ir.Source{}, &fault)
	scanner := lex.NewScanner(lex.Decode("", text), lex.Start)
	var previous lex.Token
	for count := 0; count < ir.MaxTokens && previous.Kind != lex.End; count++ {
		next := scanner.Next()
		follows := next.Kind == lex.Quoted || slices.Contains([]string{"{", "if", "unless", "config"}, next.Text)
		if follows && slices.Contains(clauseWords, previous.Text) {
			return true
		}
		previous = next
	}
	return false
}

// A validator checks clauses. Each has a scope of its own, in which its numbered fields are params.
type validator struct {
	*parser.Validator
	queries map[string]*Query
	inputs  []string // of the rule whose condition is being checked
}

func (v *validator) clause(written *clause) *Clause {
	result := &Clause{Pos: lex.At(written.Pos), Optional: written.Optional != nil}
	if written.Definition != nil {
		result.Statements = []ir.Statement{v.definition(written.Definition)}
		return result
	}
	a := written.Action
	if result.Optional {
		a = written.Optional
	}
	v.Nested(func() { v.action(result, a) })
	v.inputs = nil
	return result
}

func (v *validator) action(result *Clause, a *action) {
	switch {
	case a.Rename != nil:
		result.Action = RenameAction
		fields := v.selection(result, &selection{Pattern: a.Rename.From, Guards: a.Rename.Guards})
		result.To = []*NamePattern{parseNamePattern(a.Rename.To)}
		refuseCounted(result.To[0])
		v.newName(result.To[0], fields)
	case a.Keep != nil:
		result.Action = KeepAction
		v.selection(result, a.Keep)
	case a.Rule != nil:
		result.Action = RuleAction
		v.rule(result, a.Rule)
	case a.Set != nil:
		result.Action = SetConfigAction
		v.configEdit(result, a.Set)
	case a.Drop.Key != nil:
		result.Action = DropConfigAction
		result.Key = a.Drop.Key.text
	default:
		result.Action = DropAction
		v.selection(result, a.Drop.Tensors)
	}
}

// definition checks a statement outside any rule.
func (v *validator) definition(written *syntax.Statement) ir.Statement {
	if written.Param == nil && written.Const == nil && written.Def == nil && written.Assume == nil {
		diagnose.Fail(lex.At(written.Pos), "outside a rule, a recipe has only param, const, def and assume; "+
			"to apply a program to some tensors, use tlc run with --each")
	}
	return v.statement(written, nil)
}

// statement checks a statement of a program, which may be a param that asks the config.
func (v *validator) statement(written *syntax.Statement, later []*syntax.Statement) ir.Statement {
	if written.Param != nil && written.Param.Default != nil {
		v.defineQueries(written.Param.Default.Expr)
	}
	return v.Statement(written, later)
}

// defineQueries checks the queries in e, and makes each a param.
func (v *validator) defineQueries(e *ir.Expr) {
	ir.Walk(func(use *ir.Expr) {
		query := v.queries[use.Name]
		if query == nil {
			return
		}
		if query.Kind != ConfigQuery && !slices.Contains(v.inputs, query.Subject) {
			diagnose.Fail(use.Pos, "%s is not an input of a rule here%s", query.Subject, diagnose.Suggest(query.Subject, v.inputs))
		}
		if query.Default != nil {
			v.defineQueries(query.Default)
			v.Constant(query.Default)
		}
		if !v.IsDefined(use.Name) {
			v.DefineParam(use.Name, use.Pos)
		}
	}, e)
}

// planned checks the fields and queries in an expression that the planner evaluates, and returns it.
func (v *validator) planned(e *ir.Expr, fields fieldSet) *ir.Expr {
	ir.Walk(func(use *ir.Expr) {
		field, isField := fields[use.Name]
		if isField && use.Op == ir.Name && !v.IsDefined(use.Name) {
			diagnose.Fail(use.Pos, "%v is not one number; write {%s:int} to compute with it", field, use.Name)
		}
	}, e)
	v.defineQueries(e)
	return e
}

// defineFields checks the patterns that a clause matches, and makes a param of each {i:int}.
func (v *validator) defineFields(c *Clause) fieldSet {
	fields := declareFields(c.From...)
	for name, field := range fields {
		if field.Kind == NumberField {
			v.DefineParam(name, c.From[0].Pos)
		}
	}
	return fields
}

// selection checks the pattern and the guards of a rename, drop or keep.
func (v *validator) selection(result *Clause, written *selection) fieldSet {
	result.From = []*NamePattern{parseNamePattern(written.Pattern)}
	refuseCounted(result.From[0])
	fields := v.defineFields(result)
	v.guards(result, written.Guards, fields)
	return fields
}

func (v *validator) guards(result *Clause, written []*guard, fields fieldSet) {
	for _, g := range written {
		switch {
		case g.Unless != nil:
			pattern := parseNamePattern(g.Unless)
			refuseCounted(pattern)
			declareFields(pattern)
			result.Unless = append(result.Unless, pattern)
		case result.If != nil:
			diagnose.Fail(g.If.Expr.Pos, `a statement has one "if"; join conditions with "and"`)
		default:
			result.If = v.Condition(v.planned(g.If.Expr, fields))
		}
	}
}

func (v *validator) configEdit(result *Clause, written *configEdit) {
	result.Key = written.Key.text
	switch {
	case written.Value.IsString():
		result.Text = written.Value.Text[1:]
	case written.Value.Expr != nil:
		result.Value = v.Size(v.planned(written.Value.Expr, nil))
	default:
		diagnose.Fail(written.Value.Pos, "a key of the config can be set to a size or a string")
	}
}

// rule checks a rule as the program that it is, once its patterns are taken out.
func (v *validator) rule(result *Clause, written *rule) {
	program := make([]*syntax.Statement, len(written.Body))
	for n, s := range written.Body {
		program[n] = takePattern(result, s)
	}
	fields := v.defineFields(result)

	for n, s := range program {
		result.Statements = append(result.Statements, v.statement(s, program[n+1:]))
	}
	hasResult := len(result.To) > 0 || slices.ContainsFunc(program, func(s *syntax.Statement) bool { return s.Assert != nil })
	if !hasResult {
		diagnose.Fail(result.Pos, `the rule has no output; write output "{name}" = …, or use drop`)
	}

	// The patterns and the condition may use the names that the program defines.
	for _, pattern := range result.From {
		for _, part := range pattern.Parts {
			if part.Size != nil {
				v.Constant(part.Size)
			}
		}
	}
	for _, pattern := range result.To {
		v.newName(pattern, fields)
	}
	v.inputs = (&ir.Program{Statements: result.Statements}).Names(ir.InputStatement)
	v.guards(result, written.Guards, fields)
}

// takePattern returns a rule's statement as a program has it, and adds its pattern, if any, to the rule.
func takePattern(rule *Clause, s *ruleStatement) *syntax.Statement {
	switch {
	case s.Input != nil:
		pattern := parseNamePattern(s.Input.Pattern)
		pattern.OrSkip = s.Input.SkipFirst || s.Input.SkipLast
		rule.From = append(rule.From, pattern)
		return &syntax.Statement{Pos: s.Pos, Input: &syntax.Input{Name: s.Input.Name, Colon: s.Input.Colon, Type: s.Input.Type, Shape: s.Input.Shape}}
	case s.Output != nil:
		// An output is named by its pattern, so that reports show it.
		rule.To = append(rule.To, parseNamePattern(s.Output.Pattern))
		name := lexer.Token{Value: strconv.Quote(s.Output.Pattern.text), Pos: s.Pos}
		return &syntax.Statement{Pos: s.Pos, Definition: &syntax.Definition{Output: true, Name: name, Tensor: s.Output.Tensor}}
	}
	return s.Other
}
