package recipe

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/tlc/tlc/internal/files/catalog"
	"github.com/tlc/tlc/ir"
)

// maxTensors is far above any model's count, and keeps a slip in a rule from exhausting memory.
const maxTensors = 1 << 21

var errTensors = fmt.Errorf("the recipe makes more tensors than the limit of %d", maxTensors)

// An item is a value, and the name that it has between two clauses.
type item struct {
	name    string
	value   *value
	matched bool // by some clause, or made by one
}

// String names the item for a message, with its name in the source if that is another.
func (t item) String() string {
	if t.value.kind == storedValue && t.value.stored.Name != t.name {
		return fmt.Sprintf("%s (%s in the source)", catalog.Printable(t.name), catalog.Printable(t.value.stored.Name))
	}
	return catalog.Printable(t.name)
}

// A planner applies a recipe's clauses to the tensors of a checkpoint, from their headers alone.
type planner struct {
	recipe *Recipe
	source string // what messages call the checkpoint
	warn   func(message string)

	scope       *scope
	definitions []ir.Statement // the top-level ones so far
	tensors     []item
	edits       []edit
	checks      []check
	// steps records each clause that has been applied.
	steps []*step
}

// A step is what one clause did.
type step struct {
	clause        *ir.Clause
	before, after []item
	matches       int
	applications  []*value         // of a rule
	subjects      []string         // for each application, the name of one of its tensors
	counts        map[string]int64 // of a rule's {#e} and {=r}: the most that any match has
}

// A check is what only the data can tell: that copies have the same bits, or that an application's claims hold.
type check struct {
	pos         ir.Pos
	copies      []item
	application *value
}

func newPlanner(r *Recipe, source string, tensors []item, c *config, warn func(string)) *planner {
	return &planner{recipe: r, source: source, tensors: tensors, scope: topScope(r, c), warn: warn}
}

func (p *planner) run(ctx context.Context) error {
	for _, clause := range p.recipe.syntax.Clauses {
		if err := ctx.Err(); err != nil {
			return err
		}
		s := &step{clause: clause, before: p.tensors}
		if err := p.apply(ctx, s); err != nil {
			return err
		}
		s.after = p.tensors
		p.steps = append(p.steps, s)
	}
	return nil
}

func (p *planner) apply(ctx context.Context, s *step) error {
	switch s.clause.Action {
	case ir.DefineAction:
		return p.define(s.clause.Statements)
	case ir.SetConfigAction, ir.DropConfigAction:
		return p.edit(s.clause)
	}

	matches, err := p.findMatches(s.clause, p.tensors)
	if err != nil {
		return err
	}
	named := len(matches)
	p.warnOfIdleChoices(s.clause, matches)
	matches = slices.DeleteFunc(matches, func(m match) bool { return m.isLeftAlone(s.clause) })

	var changes []change
	if s.clause.Action == ir.RuleAction {
		changes, err = p.applyRule(ctx, s, matches)
	} else {
		changes, err = p.applyToNames(s.clause, matches)
	}
	if err != nil {
		return err
	}
	s.matches = len(changes)
	if len(changes) == 0 && !s.clause.Optional {
		return p.matchesNothing(s.clause, named)
	}
	return p.commit(s.clause, changes)
}

func (p *planner) define(statements []ir.Statement) error {
	s := statements[0]
	if s.Keyword != ir.AssumeStatement {
		p.definitions = append(slices.Clip(p.definitions), s)
		maps.Copy(p.scope.definitions, definitionsIn(statements))
		return nil
	}
	holds, err := p.scope.holds(s.Condition)
	if err != nil || holds {
		return err
	}
	var values []string
	for _, name := range slices.Sorted(maps.Keys(freeNames(s))) {
		if value, found := p.scope.known[name]; found {
			values = append(values, fmt.Sprintf(", with %s = %d", name, value))
		}
	}
	return p.recipe.errorf(s.Pos, "the assumption %v does not hold%s", s.Condition, strings.Join(values, ""))
}

func (p *planner) edit(clause *ir.Clause) (err error) {
	e := edit{clause: clause}
	switch {
	case clause.Value != nil:
		e.value, err = p.scope.size(clause.Value)
	case clause.Action == ir.SetConfigAction:
		e.value = clause.Text
	}
	p.edits = append(p.edits, e)
	return err
}

// A change is what one match does: it takes the tensors at some places away, and adds others.
type change struct {
	places []int
	added  []item
}

// applyToNames gives the changes of a rename, drop or keep.
func (p *planner) applyToNames(clause *ir.Clause, matches []match) (changes []change, err error) {
	for _, m := range matches {
		place := m.groups[0].hits[0].place
		t := p.tensors[place]
		s := p.scope.forMatch(clause, m.fields)
		holds, err := s.holds(clause.If)
		if err == nil && holds && clause.Action == ir.RenameAction {
			var parts []ir.Part
			parts, err = p.withSizes(clause.To[0], s)
			t.name = m.fields.spell(parts)
		}
		if err != nil {
			return nil, fmt.Errorf("%w\nfor the tensor %v", err, p.tensors[place])
		}
		if !holds {
			continue
		}

		c := change{places: []int{place}}
		if clause.Action != ir.DropAction {
			c.added = []item{t}
		}
		changes = append(changes, c)
	}
	return changes, nil
}

// withSizes returns the parts of a new name, with a literal for each number that it computes.
func (p *planner) withSizes(pattern *ir.NamePattern, s *scope) ([]ir.Part, error) {
	parts := slices.Clone(pattern.Parts)
	for n, part := range parts {
		if part.Kind != ir.SizePart {
			continue
		}
		value, err := s.size(part.Size)
		if err != nil {
			return nil, err
		}
		if value < 0 {
			return nil, p.recipe.errorf(part.Size.Pos, "%v is %d, and a number in a name cannot be negative", part.Size, value)
		}
		parts[n] = ir.Part{Kind: ir.LiteralPart, Text: strconv.FormatInt(value, 10)}
	}
	return parts, nil
}

// commit makes all of a clause's changes at once. What a match adds stands where its first tensor stood.
func (p *planner) commit(clause *ir.Clause, changes []change) error {
	end := len(p.tensors)
	taken := make([]bool, end)
	addedAt := make([][]item, end+1)
	for _, c := range changes {
		first := end
		for _, place := range c.places {
			taken[place] = true
			first = min(first, place)
		}
		addedAt[first] = append(addedAt[first], c.added...)
	}

	next := make([]item, 0, end)
	origins := make(map[string]int, end) // the place that each name comes from
	for place := range end + 1 {
		here := addedAt[place]
		for n := range here {
			here[n].matched = true
		}
		if place < end && !taken[place] {
			here = append(here, p.tensors[place])
		}
		for _, t := range here {
			if other, clashes := origins[t.name]; clashes {
				return p.recipe.errorf(clause.Pos, "two tensors would have the name %s: %s", catalog.Printable(t.name), p.describeOrigins(other, place))
			}
			origins[t.name] = place
			next = append(next, t)
		}
	}
	p.tensors = next
	return nil
}

func (p *planner) describeOrigins(first, second int) string {
	switch {
	case second == len(p.tensors):
		return "the rule makes it, and it is there already"
	case first == second:
		return fmt.Sprintf("both come from %v", p.tensors[first])
	}
	return fmt.Sprintf("one comes from %v, and one from %v", p.tensors[first], p.tensors[second])
}

// matchesNothing returns the error for a clause without a match. named counts those that its guards turned down.
func (p *planner) matchesNothing(clause *ir.Clause, named int) error {
	if named > 0 || len(clause.From) == 0 {
		return p.recipe.errorf(clause.Pos, `the statement matches nothing, as its "if", "unless" or "or skip" turns down all %d matches of its names; `+
			`write optional before it if that may be`, named)
	}
	pattern := slices.MaxFunc(clause.From, func(a, b *ir.NamePattern) int { return len(plainFields(a)) - len(plainFields(b)) })
	return p.recipe.errorf(pattern.Pos, "%q matches no tensor of %s; %s", pattern.Text, p.sourceSoFar(), p.nearest(pattern.Parts))
}

// sourceSoFar says that the names in a message are those that earlier clauses have left.
func (p *planner) sourceSoFar() string {
	if len(p.steps) > 0 && len(namesOnlyIn(p.steps[0].before, p.tensors)) > 0 {
		return p.source + ", as the statements before leave it"
	}
	return p.source
}

// nearest returns a clause of a message, with the names that are most like a pattern.
func (p *planner) nearest(parts []ir.Part) string {
	var glob strings.Builder
	for _, part := range parts {
		switch part.Kind {
		case ir.LiteralPart:
			glob.WriteString(part.Text)
		case ir.ChoiceField:
			glob.WriteString(part.Choices[0])
		default:
			glob.WriteString("*")
		}
	}
	return catalog.Nearest(glob.String(), each(p.tensors, func(t item) string { return t.name }))
}

// warnOfIdleChoices finds a slip in one alternative, which the other alternatives would hide.
func (p *planner) warnOfIdleChoices(clause *ir.Clause, matches []match) {
	if clause.Optional || len(matches) == 0 {
		return
	}
	seen := map[string]bool{}
	for _, pattern := range clause.From {
		for _, part := range pattern.Parts {
			if part.Kind != ir.ChoiceField || seen[part.Text] {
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
