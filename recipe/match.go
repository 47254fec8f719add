package recipe

import (
	"fmt"
	"maps"
	"slices"

	"github.com/tlc/tlc/recipe/internal/ast"
)

// A hit is a tensor whose name a pattern matches.
type hit struct {
	place  int // in the list that the clause works on
	fields fields
}

// A group is the tensors that one input has in one match: one tensor, unless the pattern counts.
type group struct {
	fields fields // those that are not counted
	hits   []hit  // none, if "unless" has taken them all away
}

// A match is one set of values for a clause's fields, and the tensors that have them.
type match struct {
	fields fields
	groups []*group // for each pattern; nil if no tensor has its name
}

// findMatches returns a clause's matches among some tensors, before its condition is asked.
func (p *planner) findMatches(clause *ast.Clause, tensors []item) ([]match, error) {
	if len(clause.From) == 0 { // a rule that makes something from nothing
		return []match{{fields: fields{}}}, nil
	}
	names := each(clause.From, plainFields)
	groups := make([][]*group, len(clause.From))
	byKey := make([]map[string]*group, len(clause.From))
	for n, pattern := range clause.From {
		var err error
		groups[n], byKey[n], err = p.findGroups(pattern, clause.Unless, tensors)
		if err != nil {
			return nil, err
		}
	}

	// A pattern that has only some of another's fields is shared, and starts no match by itself.
	// The others give the values, joined on the fields that they have in common.
	var rows []fields
	var joined []string
	for n := range clause.From {
		if isShared(names, n) {
			continue
		}
		common := slices.DeleteFunc(slices.Clone(names[n]), func(name string) bool { return !slices.Contains(joined, name) })
		var err error
		rows, err = outerJoin(rows, groups[n], common)
		if err != nil {
			return nil, p.recipe.errorf(clause.Pos, "%w", err)
		}
		joined = append(joined, names[n]...)
	}

	return each(rows, func(row fields) match {
		m := match{fields: row}
		for n := range clause.From {
			m.groups = append(m.groups, byKey[n][row.key(names[n])])
		}
		return m
	}), nil
}

// findGroups returns what a pattern matches, in the order of the tensors and by the key of its fields.
func (p *planner) findGroups(pattern *ast.NamePattern, unless []*ast.NamePattern, tensors []item) ([]*group, map[string]*group, error) {
	matchers := each(append([]*ast.NamePattern{pattern}, unless...), newMatcher)
	names := plainFields(pattern)
	var groups []*group
	byKey := map[string]*group{}
	for place, t := range tensors {
		found, isExcepted, err := matchUnless(matchers, t.name)
		if err != nil {
			return nil, nil, p.recipe.errorf(pattern.Pos, "%w, for %s", err, t)
		}
		if found == nil {
			continue
		}

		key := found.key(names)
		if byKey[key] == nil {
			byKey[key] = &group{fields: fields{}}
			for _, name := range names {
				byKey[key].fields[name] = found[name]
			}
			groups = append(groups, byKey[key])
		}
		if !isExcepted {
			byKey[key].hits = append(byKey[key].hits, hit{place, found})
		}
	}
	return groups, byKey, nil
}

// matchUnless returns what the first matcher finds in a name, and whether one of the others matches it too.
func matchUnless(matchers []*matcher, name string) (found fields, isExcepted bool, err error) {
	found, err = matchers[0].match(name)
	if found == nil {
		return nil, false, err
	}
	for _, exception := range matchers[1:] {
		if also, err := exception.match(name); also != nil || err != nil {
			return found, true, err
		}
	}
	return found, false, nil
}

// isShared reports whether another pattern has all the fields of pattern n, and more.
func isShared(names [][]string, n int) bool {
	return slices.ContainsFunc(names, func(other []string) bool {
		lacksOne := slices.ContainsFunc(names[n], func(name string) bool { return !slices.Contains(other, name) })
		return !lacksOne && len(other) > len(names[n])
	})
}

// outerJoin extends each row by each group that agrees with it on the common fields. A row or group
// that has no partner stays, as a match that lacks an input.
func outerJoin(rows []fields, groups []*group, common []string) (joined []fields, err error) {
	partners := map[string][]*group{}
	for _, g := range groups {
		key := g.fields.key(common)
		partners[key] = append(partners[key], g)
	}

	taken := map[string]bool{}
	for _, row := range rows {
		key := row.key(common)
		taken[key] = true
		if len(partners[key]) == 0 {
			joined = append(joined, row)
		}
		if len(joined)+len(partners[key]) > maxTensors {
			return nil, fmt.Errorf("the rule has more matches than the limit of %d; do its inputs share their fields?", maxTensors)
		}
		for _, g := range partners[key] {
			both := maps.Clone(row)
			maps.Copy(both, g.fields)
			joined = append(joined, both)
		}
	}
	for _, g := range groups {
		if !taken[g.fields.key(common)] {
			joined = append(joined, g.fields)
		}
	}
	return joined, nil
}

// isLeftAlone reports whether "unless" or "or skip" lets a match pass through.
func (m match) isLeftAlone(clause *ast.Clause) bool {
	for n, g := range m.groups {
		if g == nil && clause.From[n].OrSkip || g != nil && len(g.hits) == 0 {
			return true
		}
	}
	return false
}

// places returns the places of all the match's tensors.
func (m match) places() (places []int) {
	for _, g := range m.groups {
		if g != nil {
			places = append(places, each(g.hits, func(h hit) int { return h.place })...)
		}
	}
	return places
}

// counts returns, for each {#e} and {=r} of a clause, the highest number in the match plus one.
func (m match) counts(clause *ast.Clause) map[string]int64 {
	counts := map[string]int64{}
	for n, g := range m.groups {
		if g == nil {
			continue
		}
		for _, name := range fieldNames(clause.From[n], ast.AxisField, ast.CopyField) {
			for _, h := range g.hits {
				counts[name] = max(counts[name], min(h.fields.number(name), maxTensors)+1)
			}
		}
	}
	return counts
}
