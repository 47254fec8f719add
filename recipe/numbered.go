package recipe

import (
	"maps"
	"slices"
	"strconv"

	"github.com/dustin/go-humanize/english"

	"github.com/tlc/tlc/internal/files/catalog"
	"github.com/tlc/tlc/ir"
	"github.com/tlc/tlc/recipe/internal/ast"
	"github.com/tlc/tlc/tensor"
)

// A rule takes numbered tensors as one value, and makes numbered tensors of one, where a pattern has {#e} or {=r}.

// fixCounts takes the counts that the inputs' patterns give, as in {#e:8}.
func (m *ruleMatch) fixCounts() error {
	fixed := map[string]bool{}
	for _, pattern := range m.rule.clause.From {
		for _, part := range pattern.Parts {
			if !part.IsCounted() || part.Size == nil {
				continue
			}
			count, err := m.count(part, m.scope)
			if err != nil {
				return err
			}
			if fixed[part.Text] && m.counts[part.Text] != count {
				return m.recipe.errorf(pattern.Pos, "the field %s has both %d and %d numbers", part.Text, m.counts[part.Text], count)
			}
			m.counts[part.Text] = count
			fixed[part.Text] = true
		}
	}
	return nil
}

func (m *ruleMatch) count(part ast.Part, s *scope) (int64, error) {
	count, err := s.size(part.Size)
	if err == nil && (count < 1 || count > maxTensors) {
		err = m.recipe.errorf(part.Size.Pos, "the count in %v is %d, but must be from 1 to the limit of %d", part, count, maxTensors)
	}
	return count, err
}

// gather returns the value of an input: its one tensor, or the stack of its numbered ones.
func (m *ruleMatch) gather(input int) (*value, error) {
	pattern := m.rule.clause.From[input]
	axisFields := fieldNames(pattern, ast.AxisField)
	copyFields := fieldNames(pattern, ast.CopyField)
	tensors, err := m.inNumericOrder(input, slices.Concat(axisFields, copyFields))
	if err != nil {
		return nil, err
	}
	for _, t := range tensors {
		if err := t.value.usable(); err != nil {
			return nil, m.recipe.errorf(pattern.Pos, "%w", err)
		}
		if first := tensors[0]; !alike(t.value.spec, first.value.spec) {
			return nil, m.recipe.errorf(pattern.Pos, "the numbered tensors must have one type and shape, but %v is %v and %v is %v",
				first, first.value.spec.Dense(), t, t.value.spec.Dense())
		}
	}

	// The copies of each member lie side by side.
	var members []*value
	for copies := range slices.Chunk(tensors, tensor.Spec{Shape: m.countsOf(copyFields)}.Len()) {
		member := copiesOf(each(copies, func(t item) *value { return t.value }))
		if member != copies[0].value {
			m.checks = append(m.checks, check{pos: pattern.Pos, copies: copies})
		}
		members = append(members, member)
	}
	if len(members) > ir.MaxArguments {
		return nil, m.recipe.errorf(pattern.Pos, "the input stacks %d tensors, which is more than the limit of %d", len(members), ir.MaxArguments)
	}
	return stackOf(members, m.countsOf(axisFields)), nil
}

// alike reports whether two tensors have one shape, and one type in any byte order.
func alike(a, b tensor.Spec) bool {
	a.Type.BigEndian = b.Type.BigEndian
	return a.Type == b.Type && slices.Equal(a.Shape, b.Shape)
}

// inNumericOrder returns an input's tensors in row-major order of some counted fields. It wants exactly one for each index.
func (m *ruleMatch) inNumericOrder(input int, counted []string) (tensors []item, err error) {
	if m.groups[input] == nil {
		return nil, m.lacks(input, m.fields)
	}
	pattern := m.rule.clause.From[input]
	byNumbers := map[string]item{}
	for _, h := range m.groups[input].hits {
		t := m.tensors[h.place]
		numbers := fields{}
		for _, name := range counted {
			if h.fields.number(name) >= m.counts[name] {
				return nil, m.recipe.errorf(pattern.Pos, "%v is one too many: the field %s has the numbers 0 to %d", t, name, m.counts[name]-1)
			}
			numbers[name] = strconv.FormatInt(h.fields.number(name), 10)
		}
		key := numbers.key(counted)
		if other, taken := byNumbers[key]; taken {
			return nil, m.recipe.errorf(pattern.Pos, "%v and %v have the same numbers", other, t)
		}
		byNumbers[key] = t
	}

	wanted := maps.Clone(m.fields)
	for index := range eachIndex(m.countsOf(counted)) {
		wanted.setNumbers(counted, index)
		t, found := byNumbers[wanted.key(counted)]
		if !found {
			return nil, m.lacks(input, wanted)
		}
		tensors = append(tensors, t)
	}
	return tensors, nil
}

func (f fields) setNumbers(names []string, numbers []int) {
	for k, name := range names {
		f[name] = strconv.Itoa(numbers[k])
	}
}

// lacks returns the error for the missing tensor that an input would have with some fields.
func (m *ruleMatch) lacks(input int, wanted fields) error {
	pattern := m.rule.clause.From[input]
	partner := m.tensors[m.places()[0]]
	advice := ""
	if m.groups[input] == nil {
		advice = `; write "or skip" after its pattern if it may be absent`
	} else {
		partner = m.tensors[m.groups[input].hits[0].place]
	}
	return m.recipe.errorf(pattern.Pos, "there is no tensor %s to go with %v%s", catalog.Printable(wanted.spell(pattern.Parts)), partner, advice)
}

// scatter names an output: as one tensor, or as the numbered pieces and copies that its pattern asks for.
func (m *ruleMatch) scatter(pattern *ast.NamePattern, output *value, s *scope) (tensors []item, err error) {
	parts, err := m.withSizes(pattern, s)
	if err != nil {
		return nil, err
	}
	axisFields := fieldNames(pattern, ast.AxisField)
	counted := slices.Concat(axisFields, fieldNames(pattern, ast.CopyField))
	if len(axisFields) > len(output.spec.Shape) {
		return nil, m.recipe.errorf(pattern.Pos, "the output is %v, but its name splits %s", output.spec.Dense(), english.Plural(len(axisFields), "axis", "axes"))
	}

	// An axis gives its own count, which the pattern may check. Copies take the pattern's, or else the input's.
	counts := slices.Concat(output.spec.Shape[:len(axisFields)], m.countsOf(counted[len(axisFields):]))
	for _, part := range parts {
		if !part.IsCounted() || part.Size == nil {
			continue
		}
		count, err := m.count(part, s)
		if err != nil {
			return nil, err
		}
		k := slices.Index(counted, part.Text)
		if part.Kind == ast.AxisField && int64(counts[k]) != count {
			return nil, m.recipe.errorf(pattern.Pos, "the output is %v, but %v wants %d on axis %d", output.spec.Dense(), part, count, k)
		}
		counts[k] = int(count)
	}

	if exceeds(counts, maxTensors) {
		return nil, m.recipe.errorf(pattern.Pos, "%w", errTensors)
	}

	numbered := maps.Clone(m.fields)
	var piece *value
	for index := range eachIndex(counts) {
		if isFirstCopy := !slices.ContainsFunc(index[len(axisFields):], func(n int) bool { return n > 0 }); isFirstCopy {
			piece = pieceOf(output, index[:len(axisFields)])
		}
		numbered.setNumbers(counted, index)
		tensors = append(tensors, item{name: numbered.spell(parts), value: piece})
	}
	return tensors, nil
}

// exceeds reports whether the product of some counts is above a limit.
func exceeds(counts []int, limit int) bool {
	product := 1.0 // which cannot wrap round
	for _, count := range counts {
		product *= float64(count)
	}
	return product > float64(limit)
}
