package draw

import (
	"cmp"
	"encoding/binary"
	"errors"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/tlc/tlc/internal/trusted/reference"
	"github.com/tlc/tlc/ir"
)

const (
	constantLabel = "·"
	faultLabel    = "!"
	maxOrigins    = 2  // in one label
	maxExample    = 12 // bounds the indices made up for an input
	minColumns    = 4
)

// A cell is one element. It has a colour for each origin in its label.
type cell struct {
	label   string
	colours []colour
}

// A source is an input or a const that is read as data.
type source struct {
	grid
	number int
	letter string
}

// A tracer finds what cells hold.
type tracer struct {
	width   int
	sources map[string]*source
	bounds  map[string]int64 // by input: its made-up elements are less than this
}

func newTracer(panels []*panel, width int) *tracer {
	t := &tracer{width: width, sources: map[string]*source{}, bounds: map[string]int64{}}
	stored := slices.DeleteFunc(slices.Clone(panels), func(p *panel) bool { return p.buffer() == nil || p.isTable })
	for i, p := range stored {
		s := &source{number: i}
		for n := i + 1; n > 0 && len(stored) > 1; n = (n - 1) / 26 {
			s.letter = string(rune('a'+(n-1)%26)) + s.letter
		}
		s.grid = t.grid(p, len(s.letter+strconv.FormatInt(p.buffer().Len.Int-1, 10)))
		t.sources[p.buffer().Name] = s
	}
	return t
}

// grid returns a panel's grid for labels of some length. An eighth of the width is kept for gaps.
func (t *tracer) grid(p *panel, labelLength int) grid {
	shape, _ := ir.Fixed(p.node.Shape)
	return newGrid(shape, int64(max(t.width*7/8/(max(labelLength, 2)+1), minColumns)))
}

// fill gives each panel its grid and cells, and returns the first fault that remains once the
// made-up indices are as small as they can be.
func (t *tracer) fill(panels []*panel) error {
	for {
		var fault error
		for _, p := range panels {
			fault = cmp.Or(fault, t.fillPanel(p))
		}
		outside, ok := errors.AsType[*reference.RangeError](fault)
		if !ok || outside.Table == nil || outside.Table.Input < 0 || t.bound(outside.Table.Name) == 1 {
			return fault
		}
		bound := t.bound(outside.Table.Name) - 1
		t.bounds[outside.Table.Name] = max(min(bound, cmp.Or(outside.Size, bound)), 1)
	}
}

// fillPanel crops a panel further until the labels that it shows fit.
func (t *tracer) fillPanel(p *panel) (fault error) {
	for length := 1; ; length = p.labelLength() {
		if p.buffer() != nil && !p.isTable {
			p.grid = t.sources[p.buffer().Name].grid
		} else {
			p.grid = t.grid(p, length)
		}
		p.cells, fault = nil, nil
		for _, row := range p.rows {
			for _, col := range p.cols {
				traced, err := reference.Trace(p.node, p.index(row, col), t.element)
				p.cells, fault = append(p.cells, t.cell(p, traced, err)), cmp.Or(fault, err)
			}
		}
		if p.labelLength() <= max(length, 2) {
			return fault
		}
	}
}

func (p *panel) labelLength() (length int) {
	for _, c := range p.cells {
		length = max(length, utf8.RuneCountInString(c.label))
	}
	return length
}

func (t *tracer) bound(input string) int64 { return cmp.Or(t.bounds[input], maxExample) }

// element makes up an input's element. Within each stretch of the bound they are a shuffle.
func (t *tracer) element(input *ir.Buffer, at int64) []byte {
	bound := t.bound(input.Name)
	stride := bound/2 + 1
	for ir.GCD(stride, bound) != 1 {
		stride++
	}
	scalar := cmp.Or(input.Type.Scalar, ir.I64)
	low, high := ir.CastWide(ir.I64, scalar, (at%bound+1)*stride%bound, 0)
	bytes := binary.LittleEndian.AppendUint64(binary.LittleEndian.AppendUint64(nil, uint64(low)), uint64(high))
	return bytes[:scalar.Size()]
}

func (t *tracer) cell(p *panel, traced reference.Traced, err error) (c cell) {
	if err != nil {
		return cell{label: faultLabel}
	} else if p.isTable {
		var word [8]byte
		copy(word[:], traced.Bytes)
		scalar := cmp.Or(p.node.Type.Scalar, ir.I64)
		return cell{label: ir.ElementString(scalar, scalar.Wrap(int64(binary.LittleEndian.Uint64(word[:]))))}
	}
	var origins []string
	for _, read := range traced.Reads {
		if read.Table {
			continue
		}
		s := t.sources[read.Name]
		origin := s.letter + strconv.FormatInt(read.Flat, 10)
		if slices.Contains(origins, origin) {
			continue
		} else if len(origins) == maxOrigins {
			origins = append(origins, "…")
			break
		}
		origins, c.colours = append(origins, origin), append(c.colours, s.colour(read.Index, len(t.sources)))
	}
	c.label = cmp.Or(strings.Join(origins, ","), constantLabel)
	return c
}
