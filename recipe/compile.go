package recipe

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tlc/tlc"
	"github.com/tlc/tlc/ir"
	"github.com/tlc/tlc/parser"
	"github.com/tlc/tlc/recipe/internal/ast"
)

// A Report says what is known of a recipe's rules. It marshals to the JSON that tlc compile prints.
type Report struct {
	Status         tlc.Verdict         `json:"status"`                   // the worst of any rule
	Counterexample *tlc.Counterexample `json:"counterexample,omitempty"` // of the first refuted rule
	Rules          []RuleReport        `json:"rules"`
	// Conditions are those of all rules, each after its rule's line.
	Conditions []string `json:"conditions"`
}

// A RuleReport is the report on one rule, or the reason why there is none.
type RuleReport struct {
	Line    int         `json:"line"`
	Report  *tlc.Report `json:"report,omitempty"`
	Skipped string      `json:"skipped,omitempty"`
}

// Compile decides the claims of each rule whose ranks are known, for all sizes. The config is a JSON
// file for config(…), or "". A param that neither it nor [Recipe.Set] gives a value is an open size.
func (r *Recipe) Compile(ctx context.Context, configPath string) (*Report, error) {
	if ctx == nil {
		return nil, errors.New("the context is nil")
	}
	r = r.orEmpty()
	c := &config{}
	if configPath != "" {
		c = namedConfig(configPath)
	}
	if err := c.load(); err != nil {
		return nil, err
	}

	p := newPlanner(r, "", nil, c, nil)
	report := &Report{Rules: []RuleReport{}, Conditions: []string{}}
	var assumptions []ir.Statement // that need an open param
	for _, clause := range r.syntax.Clauses {
		switch clause.Action {
		case ast.DefineAction:
			err := p.define(clause)
			if needsValue(err) {
				assumptions = append(assumptions, clause.Statements...)
			} else if err != nil {
				return nil, err
			}
		case ast.RuleAction:
			entry, err := p.compileRule(ctx, clause, assumptions)
			if err != nil {
				return nil, err
			}
			report.add(entry)
		}
	}
	return report, nil
}

func needsValue(err error) bool {
	_, found := errors.AsType[noValueError](err)
	return found
}

func (r *Report) add(entry RuleReport) {
	r.Rules = append(r.Rules, entry)
	if entry.Report == nil {
		return
	}
	r.Status = max(r.Status, entry.Report.Status)
	r.Counterexample = cmp.Or(r.Counterexample, entry.Report.Counterexample)
	for _, condition := range entry.Report.Conditions {
		r.Conditions = append(r.Conditions, fmt.Sprintf("line %d: %s", entry.Line, condition))
	}
}

// String returns each rule's report, and a last line that sums them up.
func (r *Report) String() string {
	var text strings.Builder
	decided := 0
	for _, entry := range r.Rules {
		if entry.Report == nil {
			fmt.Fprintf(&text, "rule on line %d: %s\n\n", entry.Line, entry.Skipped)
			continue
		}
		fmt.Fprintf(&text, "rule on line %d:\n%v\n\n", entry.Line, entry.Report)
		decided++
	}
	switch {
	case len(r.Rules) == 0:
		text.WriteString("the recipe has no rule, so there is nothing to prove")
	case r.Status != tlc.Proved:
		text.WriteString(r.Status.String())
	case decided == 0:
		text.WriteString("nothing is proved yet: each rule is certified when it meets its tensors")
	default:
		fmt.Fprintf(&text, "proved: %d of %d rules", decided, len(r.Rules))
		if len(r.Conditions) > 0 {
			text.WriteString(" where " + strings.Join(r.Conditions, "; "))
		}
	}
	return text.String()
}

func (p *planner) compileRule(ctx context.Context, written *ast.Clause, assumptions []ir.Statement) (RuleReport, error) {
	entry := RuleReport{Line: int(written.Pos.Line)}

	// The rule runs only where its condition holds, so it may assume what that says of sizes.
	clause := *written
	clause.Statements = slices.Concat(clause.Statements, assumptions)
	local := p.scope.inner(map[string]int64{})
	local.definitions = definitionsIn(clause.Statements)
	for _, condition := range conjuncts(clause.If) {
		holds, err := local.holds(condition)
		switch {
		case err == nil && !holds:
			entry.Skipped = fmt.Sprintf("it never runs, as %v does not hold", condition)
			return entry, nil
		case err != nil && !p.recipe.asks(condition):
			clause.Statements = append(clause.Statements, ir.Statement{Keyword: ir.AssumeStatement, Pos: condition.Pos, Condition: condition})
		}
	}

	program, err := newRule(p.recipe, &clause, p.definitions).opened(p.scope)
	if err != nil {
		return entry, err
	}
	entry.Report, err = tlc.FromSyntax(program).CompileContext(ctx)
	if errors.Is(err, parser.ErrRankUnknown) {
		entry.Skipped = "an input's rank is not declared, so the rule is certified only when it meets its tensors"
		return entry, nil
	}
	return entry, err
}

// asks reports whether an expression has a query in it.
func (r *Recipe) asks(e *ir.Expr) bool {
	return e.Contains(func(part *ir.Expr) bool { return r.syntax.Queries[part.Name] != nil })
}

// opened returns the rule as a program in which each param without a value is an open size.
func (r *rule) opened(top *scope) (*ir.Program, error) {
	s := r.scopeOf(top, nil)
	numberFields := map[string]bool{}
	for _, pattern := range r.clause.From {
		for _, name := range fieldNames(pattern, ast.NumberField) {
			numberFields[name] = true
		}
	}
	s.match = func(name string) (int64, bool, error) {
		if numberFields[name] {
			return 0, false, noValueError{errors.New("it is a field")}
		}
		return 0, false, nil
	}

	// An open param that others define is assumed to be what they make it.
	var declarations []ir.Statement
	declared := map[string]bool{}
	var declare func(name string) error
	declare = func(name string) error {
		if declared[name] {
			return nil
		}
		declared[name] = true
		value, err := s.lookUp(name, r.clause.Pos)
		if !needsValue(err) {
			declarations = append(declarations, param(name, value))
			return err
		}
		declarations = append(declarations, ir.Statement{Keyword: ir.SizeStatement, Pos: r.clause.Pos, Sizes: []string{name}})
		definition := cmp.Or(r.locals[name], top.definitions[name])
		if numberFields[name] || definition.Default == nil || r.recipe.asks(definition.Default) {
			return nil
		}
		equation := ir.Statement{Keyword: ir.AssumeStatement, Pos: definition.Pos, Condition: ir.New(ir.Eq, ir.Size(name), definition.Default)}
		for _, used := range slices.Sorted(maps.Keys(freeNames(equation))) {
			if err := declare(used); err != nil {
				return err
			}
		}
		declarations = append(declarations, equation)
		return nil
	}
	for _, name := range r.params {
		if err := declare(name); err != nil {
			return nil, err
		}
	}

	// An open size is 1 or more, and a field may be 0. So the size is the field plus one.
	statements := slices.Concat(declarations, r.statements)
	shift := renamer{free: func(name string) *ir.Expr {
		if numberFields[name] {
			return ir.New(ir.Sub, ir.Size(plusOne(name)), ir.Int(1))
		}
		return ir.Size(name)
	}}
	for n, statement := range statements {
		if statement.Keyword == ir.SizeStatement && numberFields[statement.Sizes[0]] {
			statements[n].Sizes = []string{plusOne(statement.Sizes[0])}
		}
	}
	return &ir.Program{Source: r.recipe.syntax.Source, Statements: shift.statements(statements)}, nil
}

func plusOne(field string) string { return "(" + field + " + 1)" }
