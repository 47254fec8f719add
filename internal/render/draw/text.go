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

// Text returns the picture for a terminal.
func (p *Picture) Text(palette Palette) string {
	const bold, faint = "1", "2"
	var lines []string
	for _, panel := range p.panels {
		if panel.skipped > 0 {
			lines = append(lines, palette.styled(faint, panel.omission()), "")
		}
		title := palette.styled(bold, panel.name)
		if panel.name != "" && panel.step != "" {
			title += " = "
		}
		if panel.name != "" && strings.HasPrefix(panel.step, "|>") {
			title += "… "
		}
		lines = append(lines, title+panel.step+": "+panel.shape())
		for _, line := range panel.lines() {
			if line.cut {
				lines = append(lines, fmt.Sprintf(" %*s", max(panel.labelLength(), 2)+1, "⋮"))
			} else if line.gap > 0 {
				lines = append(lines, slices.Repeat([]string{""}, min(line.gap, 2))...)
			}
			lines = append(lines, line.text(max(panel.labelLength(), 2)+1, palette))
		}
		for _, caption := range panel.captions() {
			lines = append(lines, "  "+palette.styled(faint, caption))
		}
		lines = append(lines, "")
	}
	return strings.TrimRight(strings.Join(append(lines, p.notes...), "\n"), "\n") + "\n"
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
