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
	"github.com/tlc/tlc/recipe/internal/ast"
)

// maxTensors is far above any model's count, and keeps a slip in a rule from exhausting memory.
const maxTensors = 1 << 21

var errTensors = fmt.Errorf("the recipe makes more tensors than the limit of %d", maxTensors)

// An item is a value, and the name that it has between two clauses.
type item struct {
	name    string
	value   *value
	matched bool // some clause has matched or made it, which --strict asks of every tensor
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
	definitions []ir.Statement // the top-level params, consts and defs so far
	// tensors is the checkpoint as the clauses so far leave it. A position in it is a place. Each clause
	// makes a new list, so the steps can keep the old ones.
	tensors []item
	edits   []edit  // of the config, to be made when the result is written
	checks  []check // to be made when the data is read
	// steps records each clause that has been applied, for [Recipe.Invert] to undo.
	steps []*step
}

// A step is what one clause did.
type step struct {
	clause        *ast.Clause
	before, after []item
	matches       int              // those that no "if", "unless" or "or skip" turned down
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

// run applies all the clauses, in order.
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

// apply carries out the clause of s, and records in s what it matched. All matches are found in the
// tensors as they were before the clause, so a clause never matches what it has made itself.
func (p *planner) apply(ctx context.Context, s *step) error {
	switch s.clause.Action {
	case ast.DefineAction:
		return p.define(s.clause)
	case ast.SetConfigAction, ast.DropConfigAction:
		return p.addEdit(s.clause)
	}

	// Match by the names alone.
	matches, err := p.findMatches(s.clause, p.tensors)
	if err != nil {
		return err
	}
	byName := len(matches)
	p.warnOfIdleChoices(s.clause, matches)
	matches = slices.DeleteFunc(matches, func(m match) bool { return m.isLeftAlone(s.clause) })

	// Each match for which the clause's condition holds gives one change.
	var changes []change
	if s.clause.Action == ast.RuleAction {
		changes, err = p.applyRule(ctx, s, matches)
	} else {
		changes, err = p.applyToNames(s.clause, matches)
	}
	if err != nil {
		return err
	}
	s.matches = len(changes)
	if len(changes) == 0 && !s.clause.Optional {
		return p.matchesNothing(s.clause, byName)
	}
	return p.commit(s.clause, changes)
}

// define makes a param, const or def known to all later clauses, or checks an assumption.
func (p *planner) define(clause *ast.Clause) error {
	s := clause.Statements[0] // the only one
	if s.Keyword == ir.AssumeStatement {
		return p.checkAssumption(s)
	}
	p.definitions = append(slices.Clip(p.definitions), s)
	maps.Copy(p.scope.definitions, definitionsIn(clause.Statements))
	return nil
}

// checkAssumption returns an error, with the values of its names, unless an assume statement holds.
func (p *planner) checkAssumption(s ir.Statement) error {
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

// addEdit notes a change to the config, and works out the value that it sets.
func (p *planner) addEdit(clause *ast.Clause) (err error) {
	e := edit{clause: clause}
	switch {
	case clause.Value != nil:
		e.value, err = p.scope.size(clause.Value)
	case clause.Action == ast.SetConfigAction:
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
func (p *planner) applyToNames(clause *ast.Clause, matches []match) (changes []change, err error) {
	for _, m := range matches {
		place := m.groups[0].hits[0].place // Such a clause has one pattern, and each match one tensor.
		added, holds, err := p.successor(clause, m.fields, p.tensors[place])
		if err != nil {
			return nil, fmt.Errorf("%w\nfor the tensor %v", err, p.tensors[place])
		}
		if holds {
			changes = append(changes, change{places: []int{place}, added: added})
		}
	}
	return changes, nil
}

// successor returns what a rename, drop or keep leaves of a tensor, if the clause's condition holds for it.
func (p *planner) successor(clause *ast.Clause, matched fields, t item) (added []item, holds bool, err error) {
	s := p.scope.forMatch(clause, matched)
	holds, err = s.holds(clause.If)
	if err != nil || !holds {
		return nil, false, err
	}
	switch clause.Action {
	case ast.DropAction:
		return nil, true, nil
	case ast.RenameAction:
		parts, err := p.withSizes(clause.To[0], s)
		if err != nil {
			return nil, false, err
		}
		t.name = matched.spell(parts)
	}
	return []item{t}, true, nil
}

// withSizes returns the parts of a new name, with a literal for each number that it computes.
func (p *planner) withSizes(pattern *ast.NamePattern, s *scope) ([]ast.Part, error) {
	parts := slices.Clone(pattern.Parts)
	for n, part := range parts {
		if part.Kind != ast.SizePart {
			continue
		}
		value, err := s.size(part.Size)
		if err != nil {
			return nil, err
		}
		if value < 0 {
			return nil, p.recipe.errorf(part.Size.Pos, "%v is %d, and a number in a name cannot be negative", part.Size, value)
		}
		parts[n] = ast.Part{Kind: ast.LiteralPart, Text: strconv.FormatInt(value, 10)}
	}
	return parts, nil
}

// commit makes all of a clause's changes at once. What a match adds stands where its first tensor stood,
// or at the end if it takes none. Two tensors may not end up with one name.
func (p *planner) commit(clause *ast.Clause, changes []change) error {
	// Sort the changes by place.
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

	// List what is added and what stays, place by place.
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
