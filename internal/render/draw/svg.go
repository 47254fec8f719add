package draw

import (
	"cmp"
	"fmt"
	"html"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/width"
)

// SVGWidth is the width to give [New] for a picture that becomes SVG.
const SVGWidth = 132

// Lengths, in pixels.
const (
	pageWidth  = 1000 // after which panels go on a new shelf
	margin     = 24
	gutter     = 48 // between panels
	cellHeight = 26
	gapStep    = 6  // for each axis that starts again
	cutWidth   = 18 // for hidden indices
	lineHeight = 19
)

// The picture has its own background, so it is legible even where the page's scheme is not the reader's.
const style = `
text { font: 12px ui-monospace, SFMono-Regular, Menlo, Consolas, "DejaVu Sans Mono", monospace; fill: #1f2328 }
.card { fill: #fff; stroke: #d1d9e0 }
.name { font-weight: bold }
.quiet { fill: #59636e }
.mark, .cells text { font-size: 11px; text-anchor: middle }
.blank { fill: #eff2f5 }
.arrow { fill: none; stroke: #818b98; stroke-width: 2; stroke-linecap: round; stroke-linejoin: round }
@media (prefers-color-scheme: dark) {
  text { fill: #f0f6fc }
  .card { fill: #151b23; stroke: #3d444d }
  .quiet { fill: #9198a1 }
  .blank { fill: #2a313c }
}
.cells text { fill: #111 }
`

// A drawing is SVG elements, and the size of the box that holds them.
type drawing struct {
	strings.Builder
	width, height int
}

func (d *drawing) add(format string, args ...any) { fmt.Fprintf(d, format+"\n", args...) }

func (d *drawing) cover(x, y int) { d.width, d.height = max(d.width, x), max(d.height, y) }

func (d *drawing) place(part *drawing, x, y int) {
	d.add("<g transform=\"translate(%d %d)\">\n%s</g>", x, y, part.String())
	d.cover(x+part.width, y+part.height)
}

// textLine adds a line below everything else: a bold name, and then other text.
func (d *drawing) textLine(name, class, text string) {
	if name != "" {
		text = " " + text
	}
	d.add(`<text y="%d"><tspan class="name">%s</tspan><tspan class="%s">%s</tspan></text>`,
		d.height+13, html.EscapeString(name), class, html.EscapeString(text))
	d.cover(textWidth(name+text), d.height+lineHeight)
}

// textWidth is enough for the usual monospaced fonts, whose letters are 0.6 em wide.
func textWidth(text string) int {
	columns := 0
	for _, r := range text {
		columns++
		if width.LookupRune(r).Kind() == width.EastAsianWide {
			columns++
		}
	}
	return (columns*29 + 3) / 4
}

// SVG returns the picture as a file.
func (p *Picture) SVG() string {
	page := p.shelves()
	page.height += lineHeight / 2
	for _, note := range p.notes {
		for _, line := range wrapped(note, max(page.width, pageWidth/2)) {
			page.textLine("", "quiet", line)
		}
	}

	var file drawing
	w := page.width + 2*margin
	h := page.height + 2*margin - 6
	file.add(`<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d" viewBox="0 0 %[1]d %[2]d" role="img" xml:space="preserve">`, w, h)
	file.add("<title>Where each element goes</title>\n<style>%s</style>", style)
	file.add(`<rect class="card" x="0.5" y="0.5" width="%d" height="%d" rx="10"/>`, w-1, h-1)
	file.place(page, margin, margin)
	file.add("</svg>")
	return file.String()
}

// shelves sets the panels side by side, with an arrow from each to the step that follows it.
func (p *Picture) shelves() *drawing {
	page := &drawing{}
	var x, y, middleBefore int
	for _, panel := range p.panels {
		part, middle := panel.svg()
		if x > 0 && x+part.width > pageWidth {
			x, y = 0, page.height+margin
		}
		if x > 0 && panel.follows {
			page.add(`<path class="arrow" d="M%d %dh20m-7 -7l7 7l-7 7"/>`, x-gutter/2-10, y+min(middle, middleBefore))
		}
		page.place(part, x, y)
		x += part.width + gutter
		middleBefore = middle
	}
	return page
}

// wrapped breaks text at spaces into lines of at most some pixels.
func wrapped(text string, pixels int) (lines []string) {
	for word := range strings.FieldsSeq(text) {
		if last := len(lines) - 1; last >= 0 && textWidth(lines[last]+" "+word) <= pixels {
			lines[last] += " " + word
		} else {
			lines = append(lines, word)
		}
	}
	return lines
}

// svg returns a panel, and the height of its grid's middle.
func (p *panel) svg() (d *drawing, middle int) {
	d = &drawing{}
	grid := p.gridSVG()
	d.textLine(p.name, "quiet", p.shape)
	d.textLine("", "step", cmp.Or(p.step, " "))
	middle = d.height + 4 + grid.height/2
	d.place(grid, 0, d.height+4)
	d.height += 4
	for _, caption := range p.captions() {
		d.textLine("", "quiet", caption)
	}
	if p.skipped > 0 {
		d.textLine("", "quiet", p.omission()+" before this one")
	}
	return d, middle
}

// A gridDrawing keeps coloured cells apart from the rest, since their text is dark on any page.
type gridDrawing struct {
	drawing
	coloured  drawing
	cellWidth int
}

func (p *panel) gridSVG() *drawing {
	d := &gridDrawing{cellWidth: max(cellHeight, 7*p.labelWidth()+8) - 2}
	between := 2
	if slices.ContainsFunc(p.cells, func(c cell) bool { return len(c.colours) > 1 }) {
		d.cellWidth += 4
		between += 4
	}
	for _, line := range p.lines() {
		x, y := 0, d.height+line.space()
		for i, c := range line.cells {
			col := line.cols[i]
			if i > 0 || col.cut {
				x += col.space()
			}
			if col.cut {
				d.mark(x-cutWidth/2-1, y+cellHeight/2-1, "quiet", "…")
			}
			if line.cut {
				d.mark(x+d.cellWidth/2, y-cutWidth/2-1, "quiet", "⋮")
			}
			d.cell(c, x, y)
			x += d.cellWidth + between
		}
	}
	d.add("<g class=\"cells\">\n%s</g>", d.coloured.String())
	return &d.drawing
}

// mark adds text that is centred on a point.
func (d *gridDrawing) mark(x, y int, class, text string) {
	d.add(`<text class="mark %s" x="%d" y="%d">%s</text>`, class, x, y+4, html.EscapeString(text))
}

func (d *gridDrawing) cell(c cell, x, y int) {
	const box = `<rect x="%d" y="%d" width="%d" height="%d" rx="3" %s/>`
	d.cover(x+d.cellWidth, y+cellHeight)
	if len(c.colours) == 0 {
		d.add(box, x, y, d.cellWidth, cellHeight-2, `class="blank"`)
		d.mark(x+d.cellWidth/2, y+cellHeight/2-1, "value", c.label)
		return
	}

	// The origins share the cell in proportion to their labels.
	length := utf8.RuneCountInString(c.label) + 1
	used := 0
	left := x
	for k, origin := range strings.SplitN(c.label, ",", len(c.colours)) {
		used += utf8.RuneCountInString(origin) + 1
		right := x + d.cellWidth*used/length
		d.coloured.add(box+`<text x="%d" y="%d">%s</text>`, left, y, right-left, cellHeight-2,
			fmt.Sprintf(`fill="#%x"`, c.colours[k]), (left+right)/2, y+cellHeight/2+3, html.EscapeString(origin))
		left = right
	}
}

// space returns the room before a row or a column.
func (s slot) space() int {
	if s.cut {
		return cutWidth
	}
	return gapStep * min(s.gap, 3)
}
