package check

import (
	"encoding/binary"
	"slices"

	"github.com/tlc/tlc/ir"
)

// The rule Carries decides linear facts about unbounded integers and their &, | and ^.
//
// It reads all the integers at once in two's complement, from the lowest bit up, as one adds by hand.
// All that a linear sum keeps from one column to the next is its carry, which starts as its constant:
//
//	total = carry + Σ coef*bit;  the sum's own bit is total % 2;  the next carry is total // 2
//
// The carries are bounded, so there are only so many states. Far enough up, each integer's bits all
// equal its sign, and soon after that the carries stop changing; then each sum's bit is its sign too.
// So if the facts have a solution, some state can be reached that a column leaves as it is, with a 0
// for the bit of every fact. An equation has a 0 in every column on the way.

// Limits under which no total leaves an int64, and the columns of one state can be counted.
const (
	maxSums        = 1 << 10 // and terms in one
	maxFreeStreams = 16
	maxStreamCoef  = 1 << 50
	maxCarry       = 1 << 62
)

// A linearSum is Σ coefs[i] * atoms[i], apart from its constant.
type linearSum struct {
	coefs []int64
	atoms []AtomID
}

// A stream is an atom, read bit by bit. It is free, or else a bit operation on two sums.
type stream struct {
	atom        AtomID
	free        bool
	op          ir.Op
	left, right int
}

type adder struct {
	*checker
	facts   []fact
	sums    []linearSum // the facts, and then the operands of the bit operations
	initial []int64     // the carry of each sum
	terms   int         // in all the sums
	streams []stream    // in the order of their atoms, so that operands come first
	bits    []int64     // by atom, in the present column
}

func (c *checker) requireNoIntegers(facts []fact) {
	m := &adder{checker: c, facts: facts, bits: make([]int64, len(c.atoms))}
	c.spend(len(c.atoms))
	for _, f := range facts {
		m.addSum(f.p)
	}
	free := m.addStreams()
	require(free <= maxFreeStreams, "there are too many integers to be added bit by bit")

	// Visit every state that can be reached.
	seen := map[string]bool{}
	next := make([]int64, len(m.sums))
	var key []byte
	for pending := [][]int64{m.initial}; len(pending) > 0; pending = pending[1:] {
		for column := range int64(1) << free {
			c.spend(1 + (m.terms+len(m.sums))/8)
			m.setBits(column, pending[0])
			if !m.step(pending[0], next) {
				continue
			}
			key, _ = binary.Append(key[:0], binary.LittleEndian, next)
			c.spend(2)
			if !seen[string(key)] {
				c.spend(decisionWork + 4*len(next))
				seen[string(key)] = true
				pending = append(pending, slices.Clone(next))
			}
		}
	}
}

// addSum takes in a linear polynomial, and returns its position among the sums.
func (m *adder) addSum(p poly) int {
	require(len(p) <= maxSums && len(m.sums) < maxSums, "there is too much to be added bit by bit")
	m.keep(p)
	var sum linearSum
	var constant int64
	for _, t := range p {
		n := t.coef.Int64()
		if len(t.atoms) == 0 {
			require(t.coef.IsInt64() && -maxCarry <= n && n <= maxCarry, "a constant is too large to be added bit by bit")
			constant = n
			continue
		}
		require(len(t.atoms) == 1 && t.coef.IsInt64() && -maxStreamCoef <= n && n <= maxStreamCoef, "a term cannot be added bit by bit")
		sum.coefs = append(sum.coefs, n)
		sum.atoms = append(sum.atoms, t.atoms[0])
	}
	m.terms += len(p)
	m.sums = append(m.sums, sum)
	m.initial = append(m.initial, constant)
	return len(m.sums) - 1
}

// addStreams takes in the atoms of the sums, whose operands bring in more. It counts the free ones.
func (m *adder) addStreams() (free int) {
	seen := map[AtomID]bool{}
	for i := 0; i < len(m.sums); i++ {
		for _, id := range m.sums[i].atoms {
			a := m.atom(id)
			switch {
			case seen[id]:
			case isBitwise(a.op):
				m.streams = append(m.streams, stream{atom: id, op: a.op, left: m.addSum(a.args[0]), right: m.addSum(a.args[1])})
			default:
				m.streams = append(m.streams, stream{atom: id, free: true})
				free++
			}
			seen[id] = true
		}
	}
	slices.SortFunc(m.streams, func(a, b stream) int { return int(a.atom - b.atom) })
	return free
}

// setBits gives the bits of column to the free streams, and computes those of the others.
func (m *adder) setBits(column int64, carries []int64) {
	for _, s := range m.streams {
		if s.free {
			m.bits[s.atom] = column & 1
			column >>= 1
		} else {
			m.bits[s.atom], _ = ir.Fold(s.op, m.total(s.left, carries)&1, m.total(s.right, carries)&1)
		}
	}
}

func (m *adder) total(sum int, carries []int64) int64 {
	total := carries[sum]
	for i, id := range m.sums[sum].atoms {
		total += m.sums[sum].coefs[i] * m.bits[id]
	}
	return total
}

// step sets next to the carries after the present column, and reports whether that keeps the equations.
// It rejects the proof if the column, repeated for ever, satisfies the facts.
func (m *adder) step(carries, next []int64) bool {
	allNatural := true
	for i := range m.sums {
		total := m.total(i, carries)
		next[i] = total >> 1
		if i < len(m.facts) && total&1 == 1 {
			if m.facts[i].equation {
				return false
			}
			allNatural = false
		}
	}
	if allNatural && slices.Equal(next, carries) {
		panic(Satisfied{})
	}
	return true
}
