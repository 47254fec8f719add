package check

import (
	"math/big"
	"slices"
)

// A word is an integer in two's complement, the lowest bit first. Its last bit is the sign, and
// repeats without end. Each operation makes its result wide enough, so nothing wraps.
type word []bit

var zeroWord, minusOneWord = word{never}, word{always}

func (w word) bit(i int) bit { return w[min(i, len(w)-1)] }
func (w word) sign() bit     { return w[len(w)-1] }

// trimmed drops the repeats of the sign.
func (w word) trimmed() word {
	for len(w) > 1 && w[len(w)-2] == w.sign() {
		w = w[:len(w)-1]
	}
	require(len(w) <= maxBits, "a word is too wide")
	return w
}

// shifted returns w * 2^k, rounded down if k is negative.
func (w word) shifted(k int) word {
	if k < 0 {
		return w[min(-k, len(w)-1):]
	}
	return slices.Concat(make(word, k), w).trimmed()
}

func constantWord(n *big.Int) word {
	w := make(word, n.BitLen()+1)
	for i := range w {
		w[i] = bit(n.Bit(i))
	}
	return w.trimmed()
}

func bitByBit(a, b word, op func(x, y bit) bit) word {
	w := make(word, max(len(a), len(b)))
	for i := range w {
		w[i] = op(a.bit(i), b.bit(i))
	}
	return w.trimmed()
}

func (g *diagram) chooseWord(test bit, yes, no word) word {
	return bitByBit(yes, no, func(x, y bit) bit { return g.choose(test, x, y) })
}

// sum returns a + b + carry.
func (g *diagram) sum(a, b word, carry bit) word {
	w := make(word, max(len(a), len(b))+1)
	for i := range w {
		differ := g.xor(a.bit(i), b.bit(i))
		w[i] = g.xor(differ, carry)
		carry = g.choose(differ, carry, a.bit(i))
	}
	return w.trimmed()
}

// difference uses that -b is b with each bit flipped, plus 1.
func (g *diagram) difference(a, b word) word {
	return g.sum(a, bitByBit(b, minusOneWord, g.xor), always)
}

// product is long multiplication. Bit i of b is worth 2^i, but its sign is worth -2^i.
func (g *diagram) product(a, b word) word {
	total := zeroWord
	row := func(i int) word { return g.chooseWord(b[i], a.shifted(i), zeroWord) }
	for i := range len(b) - 1 {
		if b[i] != never {
			total = g.sum(total, row(i), never)
		}
	}
	return g.difference(total, row(len(b)-1))
}

// divide is long division, and is right wherever d is positive. It keeps d*q + r equal to the bits
// of x that it has taken so far. The sign alone is 0, or else -1, which is d*-1 + (d - 1).
func (g *diagram) divide(x, d word) (q, r word) {
	q = word{x.sign()}
	r = g.chooseWord(x.sign(), g.sum(d, minusOneWord, never), zeroWord)
	for _, next := range slices.Backward(x[:len(x)-1]) {
		r = slices.Concat(word{next}, r)
		less := g.difference(r, d)
		q = slices.Concat(word{g.not(less.sign())}, q)
		r = g.chooseWord(less.sign(), r, less)
	}
	return q.trimmed(), r
}

// countBits is how many bits of a shift's count are read.
const countBits = 8

// shift moves x by count bits, up if direction is 1 and down if it is -1. It is right wherever
// count lies from 0 to 2^countBits - 1.
func (g *diagram) shift(x, count word, direction int) word {
	for i := range countBits {
		if count.bit(i) != never {
			x = g.chooseWord(count.bit(i), x.shifted(direction<<i), x)
		}
	}
	return x
}

// lookUp returns values[position], wherever that is in range. width is the bits of a position.
func (g *diagram) lookUp(values []int64, position word, width int) word {
	if width == 0 {
		return constantWord(big.NewInt(values[0]))
	}
	half := 1 << (width - 1)
	if len(values) <= half {
		return g.lookUp(values, position, width-1)
	}
	return g.chooseWord(position.bit(width-1), g.lookUp(values[half:], position, width-1), g.lookUp(values[:half], position, width-1))
}

func (g *diagram) equal(a, b word) bit {
	same := always
	for _, differ := range slices.Backward(bitByBit(a, b, g.xor)) {
		same = g.choose(differ, never, same)
	}
	return same
}

func (g *diagram) atLeast(a, b word) bit { return g.not(g.difference(a, b).sign()) }

// below returns where 0 <= w < n.
func (g *diagram) below(w word, n int) bit {
	return g.not(g.or(w.sign(), g.atLeast(w, constantWord(big.NewInt(int64(n))))))
}
