package parser

import (
	"slices"
	"strconv"
	"strings"

	"github.com/tlc/tlc/internal/diagnose"
	"github.com/tlc/tlc/ir"
)

// einops checks the arguments of rearrange and repeat.
func (v *validator) einops(call *ir.Call, args []*argument) {
	if len(args) == 0 || !args[0].isString() || args[0].key != "" {
		diagnose.Fail(call.Pos, "%v needs a pattern in quotes; write %s", call.Verb, usage[call.Verb])
	}
	p := patternReader{verb: call.Verb, pos: args[0].pos}
	p.read(args[0].word())
	call.Pattern = &p.Pattern

	// The other arguments give the sizes of axes.
	for _, a := range args[1:] {
		k := p.find(a.key)
		switch {
		case a.key == "":
			diagnose.Fail(a.pos, "a size needs the name of its axis; write %s", usage[call.Verb])
		case k < 0:
			diagnose.Fail(a.keyPos, "the pattern has no axis %s%s", a.key, diagnose.Suggest(a.key, p.names()))
		case p.Axes[k].Size != nil:
			diagnose.Fail(a.keyPos, "%s is given twice", a.key)
		}
		p.Axes[k].Size = v.size(a.value)
		call.Names = append(call.Names, a.key)
		call.Args = append(call.Args, p.Axes[k].Size)
	}
	p.checkSolvable()
}

// A patternReader builds a pattern from its text.
type patternReader struct {
	ir.Pattern
	verb     ir.Verb
	pos      ir.Pos  // of the opening quote
	mentions []token // the first of each axis
	sources  int     // the number of axes on the left
	placed   []bool  // whether each axis is on the right
	spelled  strings.Builder
}

func (p *patternReader) find(name string) int {
	return slices.IndexFunc(p.Axes, func(a ir.PatternAxis) bool { return a.Name == name })
}

func (p *patternReader) names() []string {
	var names []string
	for _, t := range p.mentions {
		if t.kind == name || t.kind == keyword {
			names = append(names, t.text)
		}
	}
	return names
}

func (p *patternReader) read(text string) {
	if strings.Contains(text, "#") {
		diagnose.Fail(p.pos, `a pattern cannot hold "#"`)
	}

	s := newScanner(text, ir.Pos{Line: p.pos.Line, Column: p.pos.Column + 1})
	p.Left = p.side(s, "->", p.sourceAxis)
	p.sources = len(p.Axes)
	p.Right = p.side(s, "", p.placeAxis)
	p.Text = strings.TrimSpace(p.spelled.String())

	if k := slices.Index(p.placed[:p.sources], false); k >= 0 {
		diagnose.Fail(p.mentions[k].pos, "%s is only on the left of the pattern, and %v drops no axis; slice does", p.Axes[k].Name, p.verb)
	}
}

// spell adds a token to the pattern's text, with one space between tokens and none inside brackets.
func (p *patternReader) spell(t token) {
	if t.text != ")" && !strings.HasSuffix(p.spelled.String(), "(") {
		p.spelled.WriteByte(' ')
	}
	p.spelled.WriteString(t.text)
}

// side reads groups up to the token last. A nested group means the same without its brackets.
func (p *patternReader) side(s *scanner, last string, axis func(token) int) []ir.Group {
	var groups []ir.Group
	for depth := 0; ; {
		t := s.next()
		p.spell(t)

		// Outside brackets, each token ends the side or starts a group.
		switch {
		case depth > 0 && (t.kind == end || t.text == "->"):
			diagnose.Fail(t.pos, `the pattern lacks a ")"`)
		case t.text == last:
			return groups
		case t.kind == end:
			diagnose.Fail(t.pos, `the pattern lacks "->", as in "h w -> w h"`)
		case depth == 0:
			groups = append(groups, ir.Group{Spread: t.text == "..."})
			checkRank(len(groups), t.pos)
		}

		// An axis joins the last group.
		switch {
		case t.text == "(":
			depth++
		case t.text == ")" && depth > 0:
			depth--
		case t.kind == number && strings.TrimLeft(t.text, "0") == "1":
		case t.kind == name || t.kind == keyword || t.kind == number || t.text == "...":
			group := &groups[len(groups)-1]
			group.Axes = append(group.Axes, axis(t))
		default:
			diagnose.Fail(t.pos, `unexpected %s in the pattern; write names and groups with spaces between, as in "b (h w) -> b h w"`,
				diagnose.Quote(t.text))
		}
	}
}

func (p *patternReader) sourceAxis(t token) int {
	if p.find(t.text) >= 0 {
		p.failRepeated(t)
	}
	return p.addAxis(t)
}

func (p *patternReader) addAxis(t token) int {
	axis := ir.PatternAxis{Name: t.text}
	if t.kind == number {
		n, err := strconv.ParseInt(t.text, 10, 64)
		if err != nil || n < 1 {
			diagnose.Fail(t.pos, "a size in a pattern is a whole number of 1 or more that fits 64 bits, not %s", diagnose.Quote(t.text))
		}
		axis.Size = &ir.Expr{Op: ir.Const, Int: n, Pos: t.pos}
	}
	checkRank(len(p.Axes)+1, t.pos)
	p.Axes = append(p.Axes, axis)
	p.mentions = append(p.mentions, t)
	p.placed = append(p.placed, false)
	return len(p.Axes) - 1
}

// placeAxis finds an axis of the right side on the left, or else adds it as a new one.
func (p *patternReader) placeAxis(t token) int {
	k := p.find(t.text)
	switch {
	case k >= 0 && p.placed[k] && (t.kind != number || k < p.sources):
		p.failRepeated(t)
	case k >= 0 && k < p.sources:
	case t.text == "...":
		diagnose.Fail(t.pos, `"..." is only on the right of the pattern`)
	case p.verb == ir.CallRearrange:
		advice := diagnose.Suggest(t.text, p.names())
		if advice == "" {
			advice = "; repeat makes new axes"
		}
		diagnose.Fail(t.pos, "%s is only on the right of the pattern%s", t.text, advice)
	default:
		k = p.addAxis(t)
	}
	p.placed[k] = true
	return k
}

func (p *patternReader) failRepeated(t token) {
	if t.kind == number {
		diagnose.Fail(t.pos, "it is not clear which %s is which; give the axes names", t.text)
	}
	diagnose.Fail(t.pos, "%s stands twice on one side of the pattern", t.text)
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
				diagnose.Fail(p.mentions[k].pos, "one size cannot give both %s and %s; give one after the pattern, as in %s=2", a, b, example)
			}
			unknown = k
		}
	}
	for k := p.sources; k < len(p.Axes); k++ {
		if p.Axes[k].Size == nil {
			diagnose.Fail(p.mentions[k].pos, "the new axis %s needs a size after the pattern, as in %[1]s=2", p.Axes[k].Name)
		}
	}
}
