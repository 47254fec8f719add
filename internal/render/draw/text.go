package draw

import (
	"fmt"
	"slices"
	"strings"
)

// A Palette is the colours that a terminal has.
type Palette int

// The palettes.
const (
	NoColour Palette = iota
	Indexed          // xterm's 256
	TrueColour
)

// styled wraps text in a terminal's attributes.
func (p Palette) styled(attributes, text string) string {
	if p == NoColour || text == "" {
		return text
	}
	return "\x1b[" + attributes + "m" + text + "\x1b[0m"
}

func (p Palette) blackOn(c colour) string {
	if p == TrueColour {
		return fmt.Sprintf("38;5;16;48;2;%d;%d;%d", c[0], c[1], c[2])
	}
	// The cube's levels are 0, 95, 135, 175, 215 and 255.
	level := func(k int) int { return max(int(c[k])-35, 0) / 40 }
	return fmt.Sprintf("38;5;16;48;5;%d", 16+36*level(0)+6*level(1)+level(2))
}

// Attributes of text in a terminal.
const (
	bold  = "1"
	faint = "2"
)

// Text returns the picture for a terminal.
func (p *Picture) Text(palette Palette) string {
	var lines []string
	for _, panel := range p.panels {
		lines = append(lines, panel.text(palette)...)
		lines = append(lines, "")
	}
	lines = append(lines, p.notes...)
	return strings.TrimRight(strings.Join(lines, "\n"), "\n") + "\n"
}

func (p *panel) text(palette Palette) (lines []string) {
	if p.skipped > 0 {
		lines = append(lines, palette.styled(faint, p.omission()), "")
	}
	title := palette.styled(bold, p.name)
	switch {
	case p.name == "" || p.step == "":
	case p.node == nil: // a law
		title += ", "
	case strings.HasPrefix(p.step, "|>"):
		title += " = … "
	default:
		title += " = "
	}
	lines = append(lines, title+p.step+": "+p.shape)

	cellWidth := p.labelWidth() + 1
	for _, line := range p.lines() {
		if line.cut {
			lines = append(lines, fmt.Sprintf(" %*s", cellWidth, "⋮"))
		} else {
			lines = append(lines, slices.Repeat([]string{""}, min(line.gap, 2))...)
		}
		lines = append(lines, line.text(cellWidth, palette))
	}
	for _, caption := range p.captions() {
		lines = append(lines, "  "+palette.styled(faint, caption))
	}
	return lines
}

func (l line) text(cellWidth int, palette Palette) string {
	var text strings.Builder
	text.WriteString(" ")
	for i, c := range l.cells {
		if col := l.cols[i]; col.cut {
			text.WriteString(" …")
		} else if i > 0 {
			text.WriteString(strings.Repeat(" ", col.gap))
		}
		label := fmt.Sprintf("%*s", cellWidth, c.label)
		if len(c.colours) == 0 {
			text.WriteString(label)
			continue
		}
		for k, part := range strings.SplitAfterN(label, ",", len(c.colours)) {
			text.WriteString(palette.styled(palette.blackOn(c.colours[k]), part))
		}
	}
	return text.String()
}
