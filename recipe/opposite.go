package recipe

import (
	"context"
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/tlc/tlc/ir"
	"github.com/tlc/tlc/recipe/internal/ast"
)

// An opposite is a clause's patterns, turned round.
type opposite struct {
	from, to []string // quoted
	// solved gives, for a field that the clause computes with in a new name, its old value from its new one.
	solved map[string]*ir.Expr
	// domain says which new values come from an old one.
	domain []*ir.Expr
}

// candidates yields texts that may undo a step, or the reason why one cannot be written.
func (v *inverter) candidates(ctx context.Context, s *step) iter.Seq2[string, error] {
	return func(yield func(string, error) bool) {
		o, err := v.turnRound(s)
		if err != nil {
			yield("", err)
			return
		}
		if s.clause.Action == ast.RuleAction {
			v.ruleCandidates(ctx, s, o, yield)
			return
		}
		head := "keep " + o.from[0]
		if s.clause.Action == ast.RenameAction {
			head = "rename " + o.from[0] + " -> " + o.to[0]
		}
		for _, g := range v.guardChoices(s.clause, o, nil) {
			if !yield(optional(s.clause)+head+g.String(), nil) {
				return
			}
		}
	}
}

func optional(clause *ast.Clause) string {
	if clause.Optional {
		return "optional "
	}
	return ""
}

func (v *inverter) turnRound(s *step) (*opposite, error) {
	o := &opposite{solved: map[string]*ir.Expr{}}
	newNames := s.clause.To
	if s.clause.Action == ast.KeepAction {
		newNames = s.clause.From
	}

	// The new names become patterns to match.
	for _, pattern := range newNames {
		var text strings.Builder
		for _, part := range pattern.Parts {
			matching, err := v.partToMatch(s.clause, part, o)
			if err != nil {
				return nil, err
			}
			text.WriteString(matching.String())
		}
		o.from = append(o.from, ast.Quoted(text.String()))
	}

	// The patterns become new names.
	for _, pattern := range s.clause.From {
		var text strings.Builder
		for _, part := range pattern.Parts {
			switch {
			case part.Kind == ast.CopyField && part.Size == nil:
				part.Size = ir.Int(s.counts[part.Text])
			case part.Kind == ast.NumberField && o.solved[part.Text] != nil:
				part = ast.Part{Kind: ast.SizePart, Size: o.solved[part.Text]}
			case part.Kind == ast.NumberField || part.Kind == ast.ChoiceField:
				part.Kind = ast.TextField
			}
			text.WriteString(part.String())
		}
		o.to = append(o.to, ast.Quoted(text.String()))
	}
	return o, nil
}

// partToMatch returns the part that matches what a part of a new name makes.
func (v *inverter) partToMatch(clause *ast.Clause, part ast.Part, o *opposite) (ast.Part, error) {
	if part.Size == nil {
		return part, nil
	}
	value, err := v.scope.size(part.Size)
	needsParamsAlone := err == nil
	switch {
	case part.IsCounted() && !needsParamsAlone:
		part.Size = nil
		return part, nil
	case part.IsCounted():
		return part, nil
	case needsParamsAlone:
		return ast.Part{Kind: ast.LiteralPart, Text: fmt.Sprint(value)}, nil
	}

	for _, pattern := range clause.From {
		for _, field := range fieldNames(pattern, ast.NumberField) {
			if old, domain := solve(part.Size, field, ir.Size(field)); old != nil {
				o.solved[field] = old
				o.domain = append(o.domain, domain...)
				return ast.Part{Kind: ast.NumberField, Text: field}, nil
			}
		}
	}
	return part, fmt.Errorf("%v cannot be solved for a field", part)
}

// solve returns the value of a field at which e is result, by undoing e's operators from the outside
// in, and the conditions on result under which there is one. It returns nil if it meets another operator.
func solve(e *ir.Expr, field string, result *ir.Expr) (old *ir.Expr, domain []*ir.Expr) {
	hasField := func(e *ir.Expr) bool { return freeNames(ir.Statement{Body: e})[field] }
	apply := func(op ir.Op, a, b *ir.Expr) *ir.Expr { return &ir.Expr{Op: op, Args: []*ir.Expr{a, b}} }
	for e.Op != ir.Name {
		if len(e.Args) != 2 || hasField(e.Args[0]) == hasField(e.Args[1]) {
			return nil, nil
		}
		inner, other := e.Args[0], e.Args[1]
		isLeft := hasField(inner)
		if !isLeft {
			inner, other = other, inner
		}
		switch {
		case e.Op == ir.Add:
			domain = append(domain, apply(ir.Ge, result, other))
			result = apply(ir.Sub, result, other)
		case e.Op == ir.Mul:
			domain = append(domain, apply(ir.Eq, apply(ir.Mod, result, other), ir.Int(0)))
			result = apply(ir.Div, result, other)
		case e.Op == ir.Sub && isLeft:
			result = apply(ir.Add, result, other)
		case e.Op == ir.Sub:
			domain = append(domain, apply(ir.Le, result, other))
			result = apply(ir.Sub, other, result)
		case (e.Op == ir.Ratio || e.Op == ir.Div) && isLeft:
			result = apply(ir.Mul, result, other)
		default:
			return nil, nil
		}
		e = inner
	}
	if e.Name != field {
		return nil, nil
	}
	return result, domain
}

// inNewTerms returns the renamer that turns a clause's expressions into its inverse's.
func (v *inverter) inNewTerms(o *opposite) renamer {
	return renamer{free: func(name string) *ir.Expr {
		if old := o.solved[name]; old != nil {
			return old
		}
		return v.pinQuery(name)
	}}
}

// guards are the "unless" and "if" of a clause.
type guards struct {
	unless     []*ast.NamePattern
	conditions []*ir.Expr
}

func (g guards) String() string {
	var text strings.Builder
	for _, pattern := range g.unless {
		text.WriteString(" unless " + ast.Quoted(pattern.Text))
	}
	if len(g.conditions) > 0 {
		text.WriteString(" if " + ir.All(g.conditions...).String())
	}
	return text.String()
}

// guardChoices returns the guards to try on an inverse. The clause's own guards are about the old
// names and tensors, so they may or may not keep the inverse off what the clause left alone.
// subjects gives the inverse's input that stands for each of the clause's.
func (v *inverter) guardChoices(clause *ast.Clause, o *opposite, subjects map[string]string) (choices []guards) {
	all := slices.Clone(o.domain)
	onFields := slices.Clone(o.domain)
	restate := v.inNewTerms(o)
	aboutSubjects := renamer{free: func(name string) *ir.Expr {
		if query := v.recipe.syntax.Queries[name]; query != nil && query.Kind != ast.ConfigQuery {
			moved := *query
			moved.Subject = subjects[query.Subject]
			return ir.Size(moved.String())
		}
		return restate.free(name)
	}}
	for _, condition := range conjuncts(clause.If) {
		all = append(all, aboutSubjects.expr(condition, nil))
		if !v.isAboutTensors(clause, condition) {
			onFields = append(onFields, restate.expr(condition, nil))
		}
	}

	seen := map[string]bool{}
	for _, conditions := range [][]*ir.Expr{all, onFields} {
		for _, unless := range [][]*ast.NamePattern{clause.Unless, nil} {
			if g := (guards{unless, conditions}); !seen[g.String()] {
				seen[g.String()] = true
				choices = append(choices, g)
			}
		}
	}
	return choices
}

// isAboutTensors reports whether a condition asks for a size, rank or type of an input.
func (v *inverter) isAboutTensors(clause *ast.Clause, condition *ir.Expr) bool {
	for name := range freeNames(ir.Statement{Body: condition}) {
		query := v.recipe.syntax.Queries[name]
		isSize := slices.ContainsFunc(clause.Statements, func(s ir.Statement) bool { return slices.Contains(s.Sizes, name) })
		if isSize || query != nil && query.Kind != ast.ConfigQuery {
			return true
		}
	}
	return false
}
