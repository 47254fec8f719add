package check

import (
	"encoding/binary"
	"maps"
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
	maxStreams     = 1 << 10
	maxFreeStreams = 16
	maxStreamCoef  = 1 << 50
	maxCarry       = 1 << 62
)

// A linearSum is Σ coefs[i] * atoms[i], apart from its constant.
type linearSum struct {
	coefs []int64
	atoms []AtomID
}

// A gate is an atom that is a bit operation on two sums.
type gate struct {
	op          ir.Op
	left, right int
}

type adder struct {
	*checker
	facts   []fact
	sums    []linearSum // the facts, and then the operands of the gates
	initial []int64     // the carry of each sum
	gates   map[AtomID]gate
	bits    map[AtomID]int64 // of every atom, in the present column
}

// addSum takes in a linear polynomial and the gates in it, and returns its position among the sums.
func (m *adder) addSum(p poly) int {
	require(len(p) <= maxStreams, "a fact has too many terms to be added bit by bit")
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
		m.bits[t.atoms[0]] = 0
	}
	m.sums = append(m.sums, sum)
	m.initial = append(m.initial, constant)
	require(len(m.sums) <= maxStreams, "there are too many sums to be added bit by bit")
	return len(m.sums) - 1
}

func (c *checker) requireNoIntegers(facts []fact) {
	m := &adder{checker: c, facts: facts, gates: map[AtomID]gate{}, bits: map[AtomID]int64{}}
	for _, f := range facts {
		m.addSum(f.p)
	}
	// The operands of a gate bring in more atoms, and more gates.
	for i := 0; i < len(m.sums); i++ {
		for _, id := range m.sums[i].atoms {
			a := c.atom(id)
			if _, done := m.gates[id]; !done && (a.op == ir.BitAnd || a.op == ir.BitOr || a.op == ir.BitXor) {
				m.gates[id] = gate{a.op, m.addSum(a.args[0]), m.addSum(a.args[1])}
			}
		}
	}
	atoms := slices.Sorted(maps.Keys(m.bits)) // so a gate comes after the atoms in its operands
	free := len(atoms) - len(m.gates)
	require(free <= maxFreeStreams, "there are too many integers to be added bit by bit")

	// Visit every state that can be reached.
	seen := map[string]bool{}
	for pending := [][]int64{m.initial}; len(pending) > 0; pending = pending[1:] {
		for column := range int64(1) << free {
			m.setBits(atoms, column, pending[0])
			next, possible := m.step(pending[0])
			if !possible {
				continue
			}
			key, _ := binary.Append(nil, binary.LittleEndian, next)
			if !seen[string(key)] {
				c.spend(decisionWork + 4*len(next))
				seen[string(key)] = true
				pending = append(pending, next)
			}
		}
	}
}

// setBits gives the bits of column to the atoms that are free, and computes those of the gates.
func (m *adder) setBits(atoms []AtomID, column int64, carries []int64) {
	m.spend(len(atoms))
	for _, id := range atoms {
		if g, isGate := m.gates[id]; isGate {
			m.bits[id], _ = ir.Fold(g.op, m.total(g.left, carries)&1, m.total(g.right, carries)&1)
		} else {
			m.bits[id] = column & 1
			column >>= 1
		}
	}
}

func (m *adder) total(sum int, carries []int64) int64 {
	m.spend(1 + len(m.sums[sum].atoms))
	total := carries[sum]
	for i, id := range m.sums[sum].atoms {
		total += m.sums[sum].coefs[i] * m.bits[id]
	}
	return total
}

// step returns the carries after the present column, unless that breaks an equation. It rejects the
// proof if the column, repeated for ever, satisfies the facts.
func (m *adder) step(carries []int64) (next []int64, possible bool) {
	next = make([]int64, len(carries))
	allNatural := true
	for i := range m.sums {
		total := m.total(i, carries)
		next[i] = total >> 1
		if i < len(m.facts) && total&1 == 1 {
			if m.facts[i].equation {
				return nil, false
			}
			allNatural = false
		}
	}
	if allNatural && slices.Equal(next, carries) {
		panic(Satisfied{})
	}
	return next, true
}
