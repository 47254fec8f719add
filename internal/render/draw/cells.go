package draw

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/tlc/tlc/internal/trusted/reference"
	"github.com/tlc/tlc/ir"
)

const (
	constantLabel = "·"
	faultLabel    = "!"
	maxOrigins    = 2  // in one label
	maxExample    = 12 // bounds the indices made up for an input
)

// A cell is one element. It has a colour for each origin in its label.
type cell struct {
	label   string
	colours []colour
}

// A source is a tensor whose elements are numbered: an input or a const that is read as data, or a step
// that makes new elements.
type source struct {
	grid
	number int
	letter string
}

// A tracer finds what cells hold.
type tracer struct {
	width   int
	sources map[string]*source    // by the name of a buffer
	traced  map[*ir.Node]*ir.Node // for each node that is data, the same with every source as a buffer
	bounds  map[string]int64      // by input: its made-up elements are less than this
}

func newTracer(panels []*panel, width int) *tracer {
	t := &tracer{width: width, sources: map[string]*source{}, traced: map[*ir.Node]*ir.Node{}, bounds: map[string]int64{}}
	numbered := slices.DeleteFunc(slices.Clone(panels), func(p *panel) bool { return !p.isSource() })
	for number, p := range numbered {
		s := &source{number: number}
		if len(numbered) > 1 {
			s.letter = letters(number)
		}
		buffer := p.buffer()
		if buffer == nil {
			buffer = &ir.Buffer{Name: fmt.Sprint("source ", number), Type: p.node.Type, Len: ir.Product(p.node.Shape)}
			t.traced[p.node] = &ir.Node{Step: ir.Stored{Buffer: buffer}, Shape: p.node.Shape, Type: p.node.Type}
		}
		longestLabel := s.letter + strconv.FormatInt(buffer.Len.Int-1, 10)
		s.grid = gridFor(p.extents(), len(longestLabel), width)
		p.grid = s.grid
		t.sources[buffer.Name] = s
	}
	return t
}

// letters returns a, b, …, z, aa, ab and so on.
func letters(number int) string {
	const count = 26
	last := string(rune('a' + number%count))
	if number < count {
		return last
	}
	return letters(number/count-1) + last
}

// fromSources returns n as it is made from the sources. Its tables stay as they are.
func (t *tracer) fromSources(n *ir.Node) *ir.Node {
	if t.traced[n] == nil {
		copied := *n
		copied.Args = slices.Clone(n.Args)
		for k, arg := range n.Args {
			if !isTableOf(n, k) {
				copied.Args[k] = t.fromSources(arg)
			}
		}
		t.traced[n] = &copied
	}
	return t.traced[n]
}

// fill gives each panel its grid and cells. Where a made-up index is out of range, it tries smaller ones.
// It returns the first fault that then remains.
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
		if outside.Size > 0 {
			bound = min(bound, outside.Size)
		}
		t.bounds[outside.Table.Name] = bound
	}
}

func (t *tracer) fillPanel(p *panel) (fault error) {
	n := p.node
	if !p.isTable {
		n = t.fromSources(n)
	}
	cellAt := func(index []int64) cell {
		traced, err := reference.Trace(n, index, t.element)
		switch {
		case err != nil:
			fault = cmp.Or(fault, err)
			return cell{label: faultLabel}
		case p.isTable:
			return indexCell(n.Type.Scalar, traced.Bytes)
		}
		return t.originCell(traced.Reads)
	}
	if p.isSource() {
		p.fillGrid(cellAt)
	} else {
		p.fitGrid(p.extents(), t.width, cellAt)
	}
	return fault
}

func (t *tracer) bound(input string) int64 { return cmp.Or(t.bounds[input], maxExample) }

// example makes up an input's element. Within each stretch of the bound they are a shuffle.
func (t *tracer) example(input *ir.Buffer, at int64) int64 {
	bound := t.bound(input.Name)
	stride := bound/2 + 1
	for ir.GCD(stride, bound) != 1 {
		stride++
	}
	return (at%bound + 1) * stride % bound
}

// element returns the bytes of an example. An input of no known type counts as i64.
func (t *tracer) element(input *ir.Buffer, at int64) []byte {
	scalar := cmp.Or(input.Type.Scalar, ir.I64)
	low, high := ir.CastWide(ir.I64, scalar, t.example(input, at), 0)
	words := binary.LittleEndian.AppendUint64(nil, uint64(low))
	words = binary.LittleEndian.AppendUint64(words, uint64(high))
	element := make([]byte, cmp.Or(input.Type.Size, scalar.Size()))
	copy(element, words)
	return element
}

func indexCell(scalar ir.Scalar, element []byte) cell {
	var word [8]byte
	copy(word[:], element)
	scalar = cmp.Or(scalar, ir.I64)
	return cell{label: ir.ElementString(scalar, scalar.Wrap(int64(binary.LittleEndian.Uint64(word[:]))))}
}

// originCell returns the cell of an element that is made from some reads.
func (t *tracer) originCell(reads []reference.Access) (c cell) {
	var origins []string
	for _, read := range reads {
		if read.Table {
			continue
		}
		s := t.sources[read.Name]
		origin := s.letter + strconv.FormatInt(read.Flat, 10)
		if slices.Contains(origins, origin) {
			continue
		}
		if len(origins) == maxOrigins {
			origins = append(origins, "…")
			break
		}
		origins = append(origins, origin)
		c.colours = append(c.colours, s.colour(read.Index, len(t.sources)))
	}
	c.label = cmp.Or(strings.Join(origins, ","), constantLabel)
	return c
}
