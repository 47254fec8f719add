package recipe

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/tlc/tlc/recipe/internal/ast"
)

// fields holds the text that each field has matched, by the field's name.
type fields map[string]string

// maxMatchSteps bounds the search for one name. Only a pattern that repeats a field, or has many
// choices in a row, can come near it.
const maxMatchSteps = 1 << 22

var errMatchSteps = fmt.Errorf("matching the pattern takes more steps than the limit of %d", maxMatchSteps)

// A matcher matches whole names against one pattern, by backtracking. A regular expression could
// not say "all the adjacent digits", nor that a repeated field has one text.
type matcher struct {
	parts []ast.Part
	first []int // for each field, the part at which its name first stands
	// repeats says that some field stands twice.
	repeats bool

	name  string
	texts []string // of each part
	// hopeless is, for each text field, an offset from which the rest of the pattern has failed. The
	// field can take any text, so it fails from later offsets too. That keeps the search linear.
	hopeless []int
	steps    int
}

func newMatcher(pattern *ast.NamePattern) *matcher {
	m := &matcher{parts: slices.Clone(pattern.Parts)}
	m.texts = make([]string, len(m.parts))
	m.hopeless = make([]int, len(m.parts))
	for n, part := range m.parts {
		first := n
		if part.IsField() {
			first = slices.IndexFunc(m.parts, func(p ast.Part) bool { return p.IsField() && p.Text == part.Text })
		}
		m.first = append(m.first, first)
		m.repeats = m.repeats || first < n

		// Earlier fields take as little as they can.
		m.parts[n].Choices = slices.SortedStableFunc(slices.Values(part.Choices), func(a, b string) int { return len(a) - len(b) })
	}
	return m
}

// match returns the fields, or nil if the name does not match.
func (m *matcher) match(name string) (fields, error) {
	for n, part := range m.parts {
		if part.Kind == ast.LiteralPart && !strings.Contains(name, part.Text) {
			return nil, nil
		}
		m.hopeless[n] = len(name) + 1
	}
	m.name = name
	m.steps = 0
	if !m.from(0, 0) {
		if m.steps > maxMatchSteps {
			return nil, errMatchSteps
		}
		return nil, nil
	}

	found := fields{}
	for n, part := range m.parts {
		if part.IsField() {
			found[part.Text] = m.texts[n]
		}
	}
	return found, nil
}

// from reports whether the parts from n on match the name from offset on.
func (m *matcher) from(n, offset int) bool {
	m.steps++
	if m.steps > maxMatchSteps {
		return false
	}
	if n == len(m.parts) {
		return offset == len(m.name)
	}

	part := &m.parts[n]
	switch {
	case part.Kind == ast.LiteralPart:
		return m.take(n, offset, part.Text)
	case part.Kind == ast.ChoiceField && m.first[n] == n:
		return slices.ContainsFunc(part.Choices, func(choice string) bool { return m.take(n, offset, choice) })
	case part.Kind == ast.TextField && m.first[n] == n:
		return m.anyText(n, offset)
	case part.Kind == ast.TextField || part.Kind == ast.ChoiceField:
		return m.take(n, offset, m.texts[m.first[n]])
	}
	digits := numberAt(m.name, offset)
	if m.first[n] < n && digits != m.texts[m.first[n]] {
		return false
	}
	return digits != "" && m.take(n, offset, digits)
}

// take tries a text for part n, and goes on.
func (m *matcher) take(n, offset int, text string) bool {
	m.texts[n] = text
	return strings.HasPrefix(m.name[offset:], text) && m.from(n+1, offset+len(text))
}

func (m *matcher) anyText(n, offset int) bool {
	for end := offset; end < m.hopeless[n] && m.steps <= maxMatchSteps; end++ {
		if end < len(m.name) && !utf8.RuneStart(m.name[end]) {
			continue
		}
		m.texts[n] = m.name[offset:end]
		if m.from(n+1, end) {
			return true
		}
	}
	if !m.repeats {
		m.hopeless[n] = min(m.hopeless[n], offset)
	}
	return false
}

// numberAt returns the whole run of digits that starts at offset, or "" if there is none that fits 64 bits.
func numberAt(name string, offset int) string {
	isDigit := func(k int) bool { return 0 <= k && k < len(name) && '0' <= name[k] && name[k] <= '9' }
	if isDigit(offset - 1) {
		return ""
	}
	end := offset
	for isDigit(end) {
		end++
	}
	if end == offset {
		return ""
	}
	if _, err := strconv.ParseInt(name[offset:end], 10, 64); errors.Is(err, strconv.ErrRange) {
		return ""
	}
	return name[offset:end]
}

// number returns the value of a field that has matched a number.
func (f fields) number(name string) int64 {
	n, _ := strconv.ParseInt(f[name], 10, 64) // numberAt has checked it
	return n
}

// key returns a text that is the same for two sets of fields exactly if they agree on some names.
func (f fields) key(names []string) string {
	var key []byte
	for _, name := range names {
		if text, found := f[name]; found {
			key = strconv.AppendInt(key, int64(len(text)), 10)
			key = append(append(key, ':'), text...)
		}
		key = append(key, ',')
	}
	return string(key)
}

// spell returns the name that a pattern has with these fields. What they do not give stays in braces.
func (f fields) spell(parts []ast.Part) string {
	var name strings.Builder
	for _, part := range parts {
		text, found := f[part.Text]
		switch {
		case part.Kind == ast.LiteralPart:
			text = part.Text
		case !found || !part.IsField():
			text = part.String()
		}
		name.WriteString(text)
	}
	return name.String()
}

// fieldNames returns the names of a pattern's fields of some kinds, each once, from left to right.
func fieldNames(pattern *ast.NamePattern, kinds ...ast.PartKind) (names []string) {
	for _, part := range pattern.Parts {
		if slices.Contains(kinds, part.Kind) && !slices.Contains(names, part.Text) {
			names = append(names, part.Text)
		}
	}
	return names
}

// plainFields returns the fields that have one value in a match, in alphabetical order.
func plainFields(pattern *ast.NamePattern) []string {
	return slices.Sorted(slices.Values(fieldNames(pattern, ast.TextField, ast.ChoiceField, ast.NumberField)))
}
