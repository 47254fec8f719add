package inverse

import (
	"math/big"
	"math/bits"
	"slices"

	"github.com/tlc/tlc/ir"
)

// maxRounds is how often t = y ^ h(t) is substituted into itself. Maps that need more rounds have
// a shorter inverse as a matrix of bits.
const maxRounds = 3

// maxOperands bounds the walk over a xor, which does not remember shared subterms.
const maxOperands = 4096

// peelXor solves e = y, where e is a xor of several operands.
func (s *solver) peelXor(e, y *ir.Expr) []equation {
	// Move the operands that are known to the right side.
	var unknown []*ir.Expr
	operands := slices.Clone(e.Args)
	for k := 0; k < len(operands) && k < maxOperands; k++ {
		switch operand := operands[k]; {
		case !s.isUnknown(operand):
			y = s.apply(ir.BitXor, y, s.value(operand))
		case operand.Op == ir.BitXor:
			operands = append(operands, operand.Args...)
		default:
			unknown = append(unknown, operand)
		}
	}

	// In a swizzle t ^ h(t), h reads bits that are right already, or will be after a round or two.
	for i, t := range unknown {
		rest := s.xorAll(without(unknown, i))
		guess := y
		for range maxRounds {
			flipped := s.valueIf(rest, equation{t, guess})
			if flipped == nil {
				break
			}
			guess = s.apply(ir.BitXor, y, flipped)
			if s.agree(t, guess) {
				return []equation{{t, guess}}
			}
		}
	}
	return []equation{{s.xorAll(unknown), y}}
}

func (s *solver) xorAll(operands []*ir.Expr) *ir.Expr {
	all := s.number(0)
	for _, operand := range operands {
		all = s.apply(ir.BitXor, all, operand)
	}
	return all
}

// valueIf returns the value that e would have if q held, or nil.
func (s *solver) valueIf(e *ir.Expr, q equation) *ir.Expr {
	s.known[q.left] = q.right
	clear(s.values)
	defer clear(s.values)
	defer delete(s.known, q.left)
	return s.value(e)
}

// A bit is one binary digit of a word.
type bit struct {
	word     *ir.Expr
	position int
}

// bitsOf lists the bits of words, which must have fixed spans from 0 up.
func (s *solver) bitsOf(words []*ir.Expr) (all []bit, ok bool) {
	for _, word := range words {
		r, fixed := s.fixedSpan(word)
		if !fixed || r.Low < 0 {
			return nil, false
		}
		for position := range bits.Len64(uint64(r.High)) {
			all = append(all, bit{word, position})
		}
	}
	return all, true
}

// invertMatrix solves a knot in which each bit of a left side is a xor of bits, as in Gray codes and
// Morton order. It reads the matrix off the points that have one bit set.
func (s *solver) invertMatrix(k knot) []equation {
	unknown, fixed := s.bitsOf(k.leaves)
	given, fixedGiven := s.bitsOf(k.parameters)
	if !fixed || !fixedGiven {
		return nil
	}

	// Make a point for each bit alone, and a last one with no bit set.
	columns := slices.Concat(unknown, given)
	points := newPoints(slices.Repeat(s.sizes.sizes[:1], len(columns)+1))
	for _, word := range slices.Concat(k.leaves, k.parameters) {
		points.columns[word] = make([]int64, len(columns)+1)
	}
	for i, b := range columns {
		points.columns[b.word][i] = 1 << b.position
	}

	// A row has bit i set for each column i in a xor that is 0. The constant 1 is a column too.
	var rows []*big.Int
	one := len(columns)
	columns = append(columns, bit{word: s.number(1)})
	for _, q := range k.equations {
		values := points.at(q.left)
		for position := range bits.Len64(uint64(max(slices.Max(values), 0))) {
			row := new(big.Int).SetBit(new(big.Int), len(columns), 1)
			for i, value := range values[:one] {
				row.SetBit(row, i, uint((value^values[one])>>position&1))
			}
			row.SetBit(row, one, uint(values[one]>>position&1))
			rows = append(rows, row)
			columns = append(columns, bit{q.right, position})
		}
	}
	if !diagonalise(rows, len(unknown)) {
		return nil
	}

	// Row i now gives unknown bit i as a xor of known ones.
	sources := map[*ir.Expr][]move{}
	for i, b := range unknown {
		for j := len(unknown); j < len(columns); j++ {
			if from := columns[j]; rows[i].Bit(j) == 1 {
				if j < one {
					from.word = s.value(from.word)
				}
				sources[b.word] = withBit(sources[b.word], from, b.position)
			}
		}
	}
	solved := make([]equation, len(k.leaves))
	for i, leaf := range k.leaves {
		solved[i] = equation{leaf, s.assemble(sources[leaf])}
	}
	return solved
}

// diagonalise adds rows to each other until row i is the only one with bit i, for each i below n.
func diagonalise(rows []*big.Int, n int) bool {
	for i := range n {
		pivot := slices.IndexFunc(rows[i:], func(row *big.Int) bool { return row.Bit(i) == 1 })
		if pivot < 0 {
			return false
		}
		rows[i], rows[i+pivot] = rows[i+pivot], rows[i]
		for j, row := range rows {
			if j != i && row.Bit(i) == 1 {
				row.Xor(row, rows[i])
			}
		}
	}
	return true
}

// A move is word >> shift & mask. The shift may be negative.
type move struct {
	word  *ir.Expr
	shift int
	mask  int64
}

func withBit(moves []move, from bit, to int) []move {
	i := slices.IndexFunc(moves, func(m move) bool { return m.word == from.word && m.shift == from.position-to })
	if i < 0 {
		i = len(moves)
		moves = append(moves, move{word: from.word, shift: from.position - to})
	}
	moves[i].mask |= 1 << to
	return moves
}

// assemble returns the xor of moves.
func (s *solver) assemble(moves []move) *ir.Expr {
	result := s.number(0)
	var covered int64 // the bits that earlier moves may set
	for _, m := range moves {
		up := max(-m.shift, 0)
		moved := s.apply(ir.Shr, m.word, s.number(int64(max(m.shift, 0))))
		moved = s.apply(ir.Shl, moved, s.number(int64(up)))

		// The mask is needed only if other bits may be set.
		r, fixed := s.fixedSpan(moved)
		possible := int64(1)<<bits.Len64(uint64(r.High)) - 1<<up
		if !fixed || possible&^m.mask != 0 {
			moved = s.apply(ir.BitAnd, moved, s.number(m.mask))
		}
		op := ir.BitXor
		if covered&m.mask == 0 {
			op = ir.BitOr
		}
		result = s.apply(op, result, moved)
		covered |= m.mask
	}
	return result
}
