package ast

import (
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/tlc/tlc/internal/diagnose"
	"github.com/tlc/tlc/ir"
	"github.com/tlc/tlc/parser/lex"
	"github.com/tlc/tlc/parser/syntax"
)

// maxPatternParts bounds the depth of the search that matches a name.
const maxPatternParts = 200

var (
	// patternPiece cuts a pattern into doubled braces, fields, stray braces and other text.
	patternPiece = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\{\{|\}\}|\{[^{}]*\}|[{}]|[^{}]+`) })
	// fieldForm is what stands between a field's braces: a mark, a name, and what follows a colon.
	fieldForm = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?s)^\s*([#=]?)\s*([\pL_]` + lex.NameRest + `*)\s*(:.*)?$`)
	})
)

// parseNamePattern reads a pattern by itself: a field that is only named is a TextField.
func parseNamePattern(written *quotation) *NamePattern {
	pattern := &NamePattern{Text: written.text, Pos: written.pos}
	pos := ir.Pos{Line: written.pos.Line, Column: written.pos.Column + 1}
	for _, piece := range patternPiece().FindAllString(written.text, maxPatternParts+1) {
		part := Part{Kind: LiteralPart, Text: piece}
		switch {
		case len(pattern.Parts) == maxPatternParts:
			diagnose.Fail(pos, "the pattern has more parts than the limit of %d", maxPatternParts)
		case piece == "{{" || piece == "}}":
			part.Text = piece[:1]
		case piece == "{":
			diagnose.Fail(pos, `this "{" is never closed; write {{ for a brace in a name`)
		case piece == "}":
			diagnose.Fail(pos, `this "}" closes nothing; write }} for a brace in a name`)
		case piece[0] == '{':
			part = parseField(piece[1:len(piece)-1], pos)
		}
		pattern.Parts = append(pattern.Parts, part)
		pos.Column += int32(utf8.RuneCountInString(piece))
	}
	return pattern
}

// parseField reads the text between braces, the first of which is at pos.
func parseField(text string, pos ir.Pos) Part {
	form := fieldForm().FindStringSubmatch(text)
	if form == nil {
		if strings.Trim(text, "#= ") == "" {
			diagnose.Fail(pos, "a field needs a name, as in {layer} or {#e}")
		}
		return Part{Kind: SizePart, Size: parseInField(text, 0, pos)}
	}
	mark := form[1]
	part := Part{Kind: TextField, Text: form[2]}
	detail, hasDetail := strings.CutPrefix(form[3], ":")

	switch {
	case mark != "":
		part.Kind = map[string]PartKind{"#": AxisField, "=": CopyField}[mark]
		if hasDetail {
			part.Size = parseInField(text, len(text)-len(detail), pos)
		}
	case strings.TrimSpace(detail) == "int":
		part.Kind = NumberField
	case hasDetail:
		part.Kind = ChoiceField
		part.Choices = strings.Split(detail, "|")
	}
	return part
}

// parseInField reads the expression that starts at an offset in the text of the field at pos.
func parseInField(text string, offset int, pos ir.Pos) *ir.Expr {
	pos.Column += 1 + int32(utf8.RuneCountInString(text[:offset]))
	stream := lex.NewStream(lex.Tokenize(nil, text[offset:], pos))
	expr := syntax.ParseExpr(stream)
	if !stream.Peek().EOF() {
		syntax.FailExpected(`"}"`, stream.Peek())
	}
	return expr
}

// A fieldSet holds the fields of one clause, by name.
type fieldSet map[string]Part

// declareFields gives each field of some patterns to match one meaning: the one that any of them spells out.
func declareFields(patterns ...*NamePattern) fieldSet {
	fields := fieldSet{}
	for _, pattern := range patterns {
		for _, part := range pattern.Parts {
			if part.Kind == SizePart {
				diagnose.Fail(pattern.Pos, "%v computes a number, which only a new name can do; match a number with {i:int}", part)
			}
			known, seen := fields[part.Text]
			switch {
			case !part.IsField():
			case !seen || known.Kind == TextField && !part.IsCounted():
				fields[part.Text] = part
			case !agree(known, part):
				diagnose.Fail(pattern.Pos, "the field %s is both %v and %v", part.Text, known, part)
			}
		}
	}
	for _, pattern := range patterns {
		for n, part := range pattern.Parts {
			if part.Kind == TextField {
				pattern.Parts[n] = fields[part.Text]
			}
		}
	}
	return fields
}

// agree reports whether a later use of a field says nothing against its declaration.
func agree(declared, use Part) bool {
	if use.Kind == TextField {
		return !declared.IsCounted()
	}
	return declared.Kind == use.Kind && slices.Equal(declared.Choices, use.Choices)
}

// refuseCounted fails if a pattern outside a rule has a field that only a rule can have.
func refuseCounted(pattern *NamePattern) {
	for _, part := range pattern.Parts {
		if part.IsCounted() {
			diagnose.Fail(pattern.Pos, "%v can stand only in a rule's input or output; write {%s:int} for any number", part, part.Text)
		}
	}
}

// newName checks a pattern that makes names, and ties it to the fields that the clause matches.
func (v *validator) newName(pattern *NamePattern, fields fieldSet) {
	counted := fieldSet{}
	for n, part := range pattern.Parts {
		declared, isField := fields[part.Text]
		switch {
		case part.Kind == LiteralPart:
		case part.Kind == SizePart:
			v.Size(v.planned(part.Size, fields))
		case part.IsCounted():
			v.countedInNewName(pattern, part, declared, counted)
		case isField && declared.IsCounted():
			diagnose.Fail(pattern.Pos, "%v runs over several tensors; write {#%s} to split the output again", declared, part.Text)
		case isField && agree(declared, part):
			pattern.Parts[n] = declared
		case isField:
			diagnose.Fail(pattern.Pos, "the field is %v, not %v; in a new name write {%s}", declared, part, part.Text)
		case part.Kind == TextField && v.IsDefined(part.Text):
			size := &ir.Expr{Op: ir.Name, Name: part.Text, Pos: pattern.Pos}
			pattern.Parts[n] = Part{Kind: SizePart, Size: v.Size(v.planned(size, fields))}
		default:
			diagnose.Fail(pattern.Pos, "%s is no field of the old name%s", part.Text, diagnose.Suggest(part.Text, slices.Collect(maps.Keys(fields))))
		}
	}
}

// countedInNewName checks a {#e} or {=r} in an output. counted holds those before it in the pattern.
func (v *validator) countedInNewName(pattern *NamePattern, part, declared Part, counted fieldSet) {
	earlier, repeated := counted[part.Text]
	counted[part.Text] = part
	switch {
	case declared.IsField() && !declared.IsCounted():
		diagnose.Fail(pattern.Pos, "the field %s is both %v and %v", part.Text, declared, part)
	case repeated && earlier.Kind != part.Kind:
		diagnose.Fail(pattern.Pos, "the field %s is both %v and %v", part.Text, earlier, part)
	case part.Size != nil:
		v.Size(v.planned(part.Size, nil))
	case part.Kind == CopyField && !declared.IsCounted() && !repeated:
		diagnose.Fail(pattern.Pos, "%v needs the number of copies, as in {=%s:2}", part, part.Text)
	}
}
