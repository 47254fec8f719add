package parser

import (
	"slices"
	"strconv"
	"strings"

	"github.com/tlc/tlc/internal/diagnose"
	"github.com/tlc/tlc/internal/diagnose/advice"
	"github.com/tlc/tlc/ir"
	"github.com/tlc/tlc/parser/lex"
	"github.com/tlc/tlc/parser/syntax"
)

// einops checks the arguments of rearrange and repeat.
func (v *Validator) einops(call *ir.Call, args []*syntax.Argument) {
	if len(args) == 0 || !args[0].IsString() || args[0].Key != "" {
		diagnose.Fail(call.Pos, "%v needs a pattern in quotes; write %s", call.Verb, advice.Usage(call.Verb))
	}
	p := patternReader{verb: call.Verb, pos: args[0].Pos}
	p.read(args[0].Word())
	call.Pattern = &p.Pattern

	// The other arguments give the sizes of axes.
	for _, a := range args[1:] {
		k := p.find(a.Key)
		switch {
		case a.Key == "":
			diagnose.Fail(a.Pos, "a size needs the name of its axis; write %s", advice.Usage(call.Verb))
		case k < 0:
			diagnose.Fail(a.KeyPos, "the pattern has no axis %s%s", a.Key, diagnose.Suggest(a.Key, p.names()))
		case p.Axes[k].Size != nil:
			diagnose.Fail(a.KeyPos, "%s is given twice", a.Key)
		}
		p.Axes[k].Size = v.size(a.Value)
		call.Names = append(call.Names, a.Key)
		call.Args = append(call.Args, p.Axes[k].Size)
	}
	p.checkSolvable()
}

// A patternReader builds a pattern from its text.
type patternReader struct {
	ir.Pattern
	verb     ir.Verb
	pos      ir.Pos      // of the opening quote
	mentions []lex.Token // the first of each axis
	sources  int         // the number of axes on the left
	placed   []bool      // whether each axis is on the right
	spelled  strings.Builder
}

func (p *patternReader) find(name string) int {
	return slices.IndexFunc(p.Axes, func(a ir.PatternAxis) bool { return a.Name == name })
}

func (p *patternReader) names() []string {
	var names []string
	for _, t := range p.mentions {
		if t.Kind == lex.Name || t.Kind == lex.Keyword {
			names = append(names, t.Text)
		}
	}
	return names
}

func (p *patternReader) read(text string) {
	if strings.Contains(text, "#") {
		diagnose.Fail(p.pos, `a pattern cannot hold "#"`)
	}

	s := lex.NewScanner(text, ir.Pos{Line: p.pos.Line, Column: p.pos.Column + 1})
	p.Left = p.side(s, "->", p.sourceAxis)
	p.sources = len(p.Axes)
	p.Right = p.side(s, "", p.placeAxis)
	p.Text = strings.TrimSpace(p.spelled.String())

	if k := slices.Index(p.placed[:p.sources], false); k >= 0 {
		diagnose.Fail(p.mentions[k].Pos, "%s is only on the left of the pattern, and %v drops no axis; slice does", p.Axes[k].Name, p.verb)
	}
}

// spell adds a token to the pattern's text, with one space between tokens and none inside brackets.
func (p *patternReader) spell(t lex.Token) {
	if t.Text != ")" && !strings.HasSuffix(p.spelled.String(), "(") {
		p.spelled.WriteByte(' ')
	}
	p.spelled.WriteString(t.Text)
}

// side reads groups up to the token last. A nested group means the same without its brackets.
func (p *patternReader) side(s *lex.Scanner, last string, axis func(lex.Token) int) []ir.Group {
	var groups []ir.Group
	for depth := 0; ; {
		t := s.Next()
		p.spell(t)

		// Outside brackets, each token ends the side or starts a group.
		switch {
		case depth > 0 && (t.Kind == lex.End || t.Text == "->"):
			diagnose.Fail(t.Pos, `the pattern lacks a ")"`)
		case t.Text == last:
			return groups
		case t.Kind == lex.End:
			diagnose.Fail(t.Pos, `the pattern lacks "->", as in "h w -> w h"`)
		case depth == 0:
			groups = append(groups, ir.Group{Spread: t.Text == "..."})
			checkRank(len(groups), t.Pos)
		}

		// An axis joins the last group.
		switch {
		case t.Text == "(":
			depth++
		case t.Text == ")" && depth > 0:
			depth--
		case t.Kind == lex.Number && strings.TrimLeft(t.Text, "0") == "1":
		case t.Kind == lex.Name || t.Kind == lex.Keyword || t.Kind == lex.Number || t.Text == "...":
			group := &groups[len(groups)-1]
			group.Axes = append(group.Axes, axis(t))
		default:
			diagnose.Fail(t.Pos, `unexpected %s in the pattern; write names and groups with spaces between, as in "b (h w) -> b h w"`,
				diagnose.Quote(t.Text))
		}
	}
}

func (p *patternReader) sourceAxis(t lex.Token) int {
	if p.find(t.Text) >= 0 {
		p.failRepeated(t)
	}
	return p.addAxis(t)
}

func (p *patternReader) addAxis(t lex.Token) int {
	axis := ir.PatternAxis{Name: t.Text}
	if t.Kind == lex.Number {
		n, err := strconv.ParseInt(t.Text, 10, 64)
		if err != nil || n < 1 {
			diagnose.Fail(t.Pos, "a size in a pattern is a whole number of 1 or more that fits 64 bits, not %s", diagnose.Quote(t.Text))
		}
		axis.Size = &ir.Expr{Op: ir.Const, Int: n, Pos: t.Pos}
	}
	checkRank(len(p.Axes)+1, t.Pos)
	p.Axes = append(p.Axes, axis)
	p.mentions = append(p.mentions, t)
	p.placed = append(p.placed, false)
	return len(p.Axes) - 1
}

// placeAxis finds an axis of the right side on the left, or else adds it as a new one.
func (p *patternReader) placeAxis(t lex.Token) int {
	k := p.find(t.Text)
	switch {
	case k >= 0 && p.placed[k] && (t.Kind != lex.Number || k < p.sources):
		p.failRepeated(t)
	case k >= 0 && k < p.sources:
	case t.Text == "...":
		diagnose.Fail(t.Pos, `"..." is only on the right of the pattern`)
	case p.verb == ir.CallRearrange:
		hint := diagnose.Suggest(t.Text, p.names())
		if hint == "" {
			hint = "; repeat makes new axes"
		}
		diagnose.Fail(t.Pos, "%s is only on the right of the pattern%s", t.Text, hint)
	default:
		k = p.addAxis(t)
	}
	p.placed[k] = true
	return k
}

func (p *patternReader) failRepeated(t lex.Token) {
	if t.Kind == lex.Number {
		diagnose.Fail(t.Pos, "it is not clear which %s is which; give the axes names", t.Text)
	}
	diagnose.Fail(t.Pos, "%s stands twice on one side of the pattern", t.Text)
}

// checkSolvable checks that a shape and the given sizes determine every axis.
func (p *patternReader) checkSolvable() {
	for _, group := range p.Left {
		unknown := -1
		for _, k := range group.Axes {
			if p.Axes[k].Size != nil {
				continue
			}
			if unknown >= 0 {
				a, b := p.Axes[unknown].Name, p.Axes[k].Name
				example := b
				if b == "..." {
					example = a
				}
				diagnose.Fail(p.mentions[k].Pos, "one size cannot give both %s and %s; give one after the pattern, as in %s=2", a, b, example)
			}
			unknown = k
		}
	}
	for k := p.sources; k < len(p.Axes); k++ {
		if p.Axes[k].Size == nil {
			diagnose.Fail(p.mentions[k].Pos, "the new axis %s needs a size after the pattern, as in %[1]s=2", p.Axes[k].Name)
		}
	}
}
