package chain

import (
	"slices"

	"github.com/tlc/tlc/ir"
)

// A bitcast makes the claims read a tensor in pieces: runs of bits that are narrower than an element.
// The survey finds the widths in which each input is read, from which wordWidth chooses its words. It
// also refuses a graph whose reads would multiply past ir.MaxPieces, before any of them is built.

// readCounts says how many reads of a tensor the claims of a graph take, for each width of piece.
type readCounts map[int]int

// with adds reads, and may make a new map to hold them.
func (r readCounts) with(bits, count int) readCounts {
	if r == nil {
		r = readCounts{}
	}
	r[bits] += count
	return r
}

// computed is the width of a read of whole elements, which a zip or an index needs. Whole elements
// that are only moved are not counted, since any width would serve them.
const computed = 0

// A survey follows pieces from the ends of graphs back to their inputs, as [piece.at] will.
type survey map[*ir.Node]readCounts

func (s survey) add(n *ir.Node, bits, count int) { s[n] = s[n].with(bits, count) }

// surveyReads returns how each input is read, by its position.
func surveyReads(graphs []*ir.Graph) (map[int]readCounts, error) {
	s := survey{}
	for _, g := range graphs {
		s.addEnds(g, graphs)
	}

	// Each node comes after its arguments, so going backwards meets it with all its reads counted.
	inputs := map[int]readCounts{}
	total := 0
	for _, g := range graphs {
		for _, n := range slices.Backward(g.Nodes) {
			for bits, count := range s[n] {
				total += count
				if total > ir.MaxPieces {
					return nil, g.Source.Errorf(n.Pos, "%w", ir.ErrPieces)
				}
				if bits != computed && !n.Type.Known() {
					return nil, errUntyped(g, n)
				}
				if stored, ok := n.Step.(ir.Stored); ok {
					inputs[stored.Buffer.Input] = inputs[stored.Buffer.Input].with(bits, count)
				}
			}
			s.passDown(n)
		}
	}
	return inputs, nil
}

// addEnds counts the reads of g's outputs and asserts. An output is compared with those of all the graphs.
func (s survey) addEnds(g *ir.Graph, graphs []*ir.Graph) {
	addTogether := func(nodes ...*ir.Node) {
		// Without a bitcast, whole elements are only moved.
		if bits := finestPiece(nodes...); bits != 0 {
			for _, n := range nodes {
				s.add(n, bits, 1)
			}
		}
	}
	for _, assertion := range g.Asserts {
		addTogether(assertion.Left, assertion.Right)
	}
	for _, law := range g.Laws {
		for _, table := range law.Tables {
			s.add(table, computed, 1)
		}
	}
	for k := range g.Outputs {
		var alike []*ir.Node
		for _, other := range graphs {
			if k < len(other.Outputs) {
				alike = append(alike, other.Outputs[k].Node)
			}
		}
		addTogether(alike...)
	}
}

// passDown counts the reads that n makes of its arguments. A table or a zip's operand is read whole,
// and at least once, since a step has claims of its own. A bitcast that joins k narrower pieces into
// each of its own reads its source k times as often; every other step passes its reads on as they are.
func (s survey) passDown(n *ir.Node) {
	all := 0
	for _, count := range s[n] {
		all += count
	}
	sources := moved(n)
	for _, operand := range n.Args[len(sources):] {
		s.add(operand, computed, max(all, 1))
	}

	for _, source := range sources {
		for bits, count := range s[n] {
			if !isBitcast(n) {
				s.add(source, bits, count)
				continue
			}
			if bits == computed {
				bits = n.Type.Bits()
			}
			narrow := min(bits, widestPiece(source.Type))
			s.add(source, narrow, count*(bits/narrow))
		}
	}
}
