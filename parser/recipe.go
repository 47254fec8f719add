package parser

import (
	"slices"
	"strconv"

	"github.com/alecthomas/participle/v2/lexer"

	"github.com/tlc/tlc/internal/diagnose"
	"github.com/tlc/tlc/ir"
)

// ParseRecipe reads a recipe. The name and the text are as for [Parse].
func ParseRecipe(name, text string) (recipe *ir.Recipe, err error) {
	source := &ir.Source{Name: name}
	defer diagnose.Catch(source, &err)
	source.Text = decode(name, text)
	tokens, queries := foldQueries(tokenize(nil, source.Text))
	tree, err := recipeGrammar().ParseFromLexer(newStream(tokens))
	if err != nil {
		failSyntax(err, tokens)
	}

	recipe = &ir.Recipe{Source: source, Queries: queries}
	v := &recipeValidator{validator: newValidator(), queries: queries}
	for _, written := range tree.Clauses {
		recipe.Clauses = append(recipe.Clauses, v.clause(written))
	}
	if !slices.ContainsFunc(recipe.Clauses, func(c *ir.Clause) bool { return c.Action != ir.DefineAction }) {
		diagnose.Fail(tokens[len(tokens)-1].pos, `the recipe does nothing; write rename "A" -> "B", drop "A" or rule { … }`)
	}
	return recipe, nil
}

// IsRecipe reports whether a text has one of the clauses that only a recipe has. It need not be valid.
func IsRecipe(text string) (found bool) {
	var fault error // which either parser will meet again
	defer diagnose.Catch(&ir.Source{}, &fault)
	scanner := newScanner(decode("", text), ir.Pos{Line: 1, Column: 1})
	var previous token
	for count := 0; count < ir.MaxTokens && previous.kind != end; count++ {
		next := scanner.next()
		follows := next.kind == quoted || slices.Contains([]string{"{", "if", "unless", "config"}, next.text)
		if follows && slices.Contains(clauseWords, previous.text) {
			return true
		}
		previous = next
	}
	return false
}

// A recipeValidator checks clauses. Each has a scope of its own, in which its numbered fields are params.
type recipeValidator struct {
	*validator
	queries map[string]*ir.Query
	inputs  []string // of the rule whose condition is being checked
}

func (v *recipeValidator) clause(written *clause) *ir.Clause {
	result := &ir.Clause{Pos: at(written.Pos), Optional: written.Optional != nil}
	if written.Definition != nil {
		result.Statements = []ir.Statement{v.definition(written.Definition)}
		return result
	}
	a := written.Action
	if result.Optional {
		a = written.Optional
	}

	inner := &recipeValidator{validator: v.clone(), queries: v.queries}
	switch {
	case a.Rename != nil:
		result.Action = ir.RenameAction
		fields := inner.selection(result, &selection{Pattern: a.Rename.From, Guards: a.Rename.Guards})
		result.To = []*ir.NamePattern{parseNamePattern(a.Rename.To)}
		refuseCounted(result.To[0])
		inner.newName(result.To[0], fields)
	case a.Keep != nil:
		result.Action = ir.KeepAction
		inner.selection(result, a.Keep)
	case a.Rule != nil:
		result.Action = ir.RuleAction
		inner.rule(result, a.Rule)
	case a.Set != nil:
		result.Action = ir.SetConfigAction
		inner.configEdit(result, a.Set)
	case a.Drop.Key != nil:
		result.Action = ir.DropConfigAction
		result.Key = a.Drop.Key.text
	default:
		result.Action = ir.DropAction
		inner.selection(result, a.Drop.Tensors)
	}

	// What a clause has spent of the limits stays spent.
	v.defNodes = inner.defNodes
	v.results = inner.results
	return result
}

// definition checks a statement outside any rule.
func (v *recipeValidator) definition(written *statement) ir.Statement {
	if written.Param == nil && written.Const == nil && written.Def == nil && written.Assume == nil {
		diagnose.Fail(at(written.Pos), "outside a rule, a recipe has only param, const, def and assume; "+
			"to apply a program to some tensors, use tlc run with --each")
	}
	return v.statement(written)
}

// statement checks a statement of a program, which may be a param that asks the config.
func (v *recipeValidator) statement(written *statement) ir.Statement {
	if written.Param != nil && written.Param.Default != nil {
		v.defineQueries(written.Param.Default.expr)
	}
	return v.validator.statement(written)
}

// defineQueries checks the queries in e, and makes each a param.
func (v *recipeValidator) defineQueries(e *ir.Expr) {
	ir.Walk(func(use *ir.Expr) {
		query := v.queries[use.Name]
		if query == nil {
			return
		}
		if query.Kind != ir.ConfigQuery && !slices.Contains(v.inputs, query.Subject) {
			diagnose.Fail(use.Pos, "%s is not an input of a rule here%s", query.Subject, diagnose.Suggest(query.Subject, v.inputs))
		}
		if query.Default != nil {
			v.defineQueries(query.Default)
			v.expr(query.Default, scope{kind: sizeExpr, paramsOnly: true})
		}
		v.symbols[use.Name] = symbol{role: paramRole, pos: use.Pos}
	}, e)
}

// number checks an expression that the planner evaluates, in a clause with some fields.
func (v *recipeValidator) number(e *ir.Expr, kind exprKind, fields fieldSet) *ir.Expr {
	ir.Walk(func(use *ir.Expr) {
		field, isField := fields[use.Name]
		if isField && use.Op == ir.Name && v.symbols[use.Name].role == 0 {
			diagnose.Fail(use.Pos, "%v is not one number; write {%s:int} to compute with it", field, use.Name)
		}
	}, e)
	v.defineQueries(e)
	return v.expr(e, scope{kind: kind, noTables: true})
}

// defineFields checks the patterns that a clause matches, and makes a param of each {i:int}.
func (v *recipeValidator) defineFields(c *ir.Clause) fieldSet {
	fields := declareFields(c.From...)
	for name, field := range fields {
		if field.Kind == ir.NumberField {
			v.define(name, symbol{role: paramRole, pos: c.From[0].Pos})
		}
	}
	return fields
}

// selection checks the pattern and the guards of a rename, drop or keep.
func (v *recipeValidator) selection(result *ir.Clause, written *selection) fieldSet {
	result.From = []*ir.NamePattern{parseNamePattern(written.Pattern)}
	refuseCounted(result.From[0])
	fields := v.defineFields(result)
	v.guards(result, written.Guards, fields)
	return fields
}

func (v *recipeValidator) guards(result *ir.Clause, written []*guard, fields fieldSet) {
	for _, g := range written {
		switch {
		case g.Unless != nil:
			pattern := parseNamePattern(g.Unless)
			refuseCounted(pattern)
			declareFields(pattern)
			result.Unless = append(result.Unless, pattern)
		case result.If != nil:
			diagnose.Fail(g.If.expr.Pos, `a statement has one "if"; join conditions with "and"`)
		default:
			result.If = v.number(g.If.expr, indexExpr, fields)
		}
	}
}

func (v *recipeValidator) configEdit(result *ir.Clause, written *configEdit) {
	result.Key = written.Key.text
	switch {
	case written.Value.isString():
		result.Text = written.Value.text[1:]
	case written.Value.expr != nil:
		result.Value = v.number(written.Value.expr, sizeExpr, nil)
	default:
		diagnose.Fail(written.Value.pos, "a key of the config can be set to a size or a string")
	}
}

// rule checks a rule as the program that it is, once its patterns are taken out.
func (v *recipeValidator) rule(result *ir.Clause, written *rule) {
	program := make([]*statement, len(written.Body))
	for n, s := range written.Body {
		program[n] = takePattern(result, s)
	}
	fields := v.defineFields(result)

	before := v.results
	for n, s := range program {
		v.later = program[n+1:]
		result.Statements = append(result.Statements, v.statement(s))
	}
	if v.results == before {
		diagnose.Fail(result.Pos, `the rule has no output; write output "{name}" = …, or use drop`)
	}

	// The patterns and the condition may use the names that the program defines.
	for _, pattern := range result.From {
		for _, part := range pattern.Parts {
			if part.Size != nil {
				v.expr(part.Size, scope{kind: sizeExpr, paramsOnly: true})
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
func takePattern(rule *ir.Clause, s *ruleStatement) *statement {
	switch {
	case s.Input != nil:
		pattern := parseNamePattern(s.Input.Pattern)
		pattern.OrSkip = s.Input.SkipFirst || s.Input.SkipLast
		rule.From = append(rule.From, pattern)
		return &statement{Pos: s.Pos, Input: &input{Name: s.Input.Name, Colon: s.Input.Colon, Type: s.Input.Type, Shape: s.Input.Shape}}
	case s.Output != nil:
		// An output is named by its pattern, so that reports show it.
		rule.To = append(rule.To, parseNamePattern(s.Output.Pattern))
		name := lexer.Token{Value: strconv.Quote(s.Output.Pattern.text), Pos: s.Pos}
		return &statement{Pos: s.Pos, Definition: &definition{Output: true, Name: name, Tensor: s.Output.Tensor}}
	}
	return s.Other
}
