package recipe

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tlc/tlc/internal/files/catalog"
	"github.com/tlc/tlc/recipe/internal/ast"
)

// This file words the planner's errors and warnings about names.

// describeOrigins says where two tensors with one name come from, given their places. The place past the
// end is that of a rule without inputs.
func (p *planner) describeOrigins(first, second int) string {
	switch {
	case second == len(p.tensors):
		return "the rule makes it, and it is there already"
	case first == second:
		return fmt.Sprintf("both come from %v", p.tensors[first])
	}
	return fmt.Sprintf("one comes from %v, and one from %v", p.tensors[first], p.tensors[second])
}

// matchesNothing returns the error for a clause without a match. byName counts the matches of
// its patterns, all of which were then turned down.
func (p *planner) matchesNothing(clause *ast.Clause, byName int) error {
	if byName > 0 || len(clause.From) == 0 {
		return p.recipe.errorf(clause.Pos, `the statement matches nothing, as its "if", "unless" or "or skip" turns down all %d matches of its names; `+
			`write optional before it if that may be`, byName)
	}

	// A pattern with only some of another's fields starts no match, so the one with the most is to blame.
	pattern := slices.MaxFunc(clause.From, func(a, b *ast.NamePattern) int { return len(plainFields(a)) - len(plainFields(b)) })
	return p.recipe.errorf(pattern.Pos, "%q matches no tensor of %s; %s", pattern.Text, p.sourceSoFar(), p.nearest(pattern.Parts))
}

// sourceSoFar says that the names in a message are those that earlier clauses have left.
func (p *planner) sourceSoFar() string {
	if len(p.steps) > 0 && len(namesOnlyIn(p.steps[0].before, p.tensors)) > 0 {
		return p.source + ", as the statements before leave it"
	}
	return p.source
}

// nearest returns the end of a message, which lists the names that are most like a pattern.
func (p *planner) nearest(parts []ast.Part) string {
	var glob strings.Builder
	for _, part := range parts {
		switch part.Kind {
		case ast.LiteralPart:
			glob.WriteString(part.Text)
		case ast.ChoiceField:
			glob.WriteString(part.Choices[0])
		default:
			glob.WriteString("*")
		}
	}
	return catalog.Nearest(glob.String(), each(p.tensors, func(t item) string { return t.name }))
}

// warnOfIdleChoices warns of each alternative of a field that no match has. A slip in one would
// otherwise go unseen, since the others still match.
func (p *planner) warnOfIdleChoices(clause *ast.Clause, matches []match) {
	if clause.Optional || len(matches) == 0 {
		return
	}
	seen := map[string]bool{}
	for _, pattern := range clause.From {
		for _, part := range pattern.Parts {
			if part.Kind != ast.ChoiceField || seen[part.Text] {
				continue
			}
			seen[part.Text] = true
			for _, choice := range part.Choices {
				if !slices.ContainsFunc(matches, func(m match) bool { return m.fields[part.Text] == choice }) {
					p.warn(fmt.Sprintf("%s:%d: the alternative %q of {%s} matches no tensor", p.recipe.syntax.Source.Name, pattern.Pos.Line, choice, part.Text))
				}
			}
		}
	}
}

// maxListed is how many names a message shows.
const maxListed = 20

func listNames(names []string) string {
	shown := strings.Join(each(names[:min(len(names), maxListed)], catalog.Printable), ", ")
	if len(names) > maxListed {
		return fmt.Sprintf("%s and %d more", shown, len(names)-maxListed)
	}
	return shown
}
