package main

import (
	"math/bits"

	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// A tile is the part of a block that is transposed in registers: height target rows of one
// register each. Elements of other sizes than 2^k are spread into such slots on the way.
type tile struct {
	*generator
	size, slot    int
	width, height int

	spread, pack reg.VecPhysical // byte permutations between elements and slots
	filled       reg.Register    // masks the bytes of width elements
}

func (g *generator) tileFor(size int) *tile {
	t := &tile{generator: g, size: size, slot: 1 << bits.Len(uint(size-1))}
	t.width = g.vector / t.slot
	// A tile may fill half of the registers, and the taller it is, the wider its loads are.
	t.height = max(min(t.width, g.vector/4), t.perLane())
	if t.padded() && !g.masks() {
		t.height = t.perLane()
	}
	return t
}

func (t *tile) padded() bool { return t.slot != t.size }
func (t *tile) perLane() int { return lane / t.slot }

// rows transposes one tile, and hands over each target row. Column i of the tile is contiguous
// at src + cols[i].
//
// With n slots to a lane, a group of n registers is transposed within its lanes by zip, after
// which register c of the group has, in lane l, n elements of row l*n+c. Then unzip gathers
// lane l of every group into one register.
func (t *tile) rows(src reg.Register, cols operand.Mem, emit func(row int, v reg.VecPhysical)) {
	n, groups := t.perLane(), t.height/t.perLane()
	column := func(group, k int) reg.VecPhysical {
		pieces := make([]operand.Mem, t.width/t.height)
		for p := range pieces {
			pieces[p] = cols.Offset(((group*len(pieces)+p)*n + k) * word)
		}
		return t.loadPieces(src, pieces)
	}
	if len(t.free) <= t.height {
		// Sixteen rows of bytes do not fit AVX2's registers. Pairs of bytes make two tiles of eight.
		for half, unpack := range t.unpacks(1) {
			pairs := make([]reg.VecPhysical, n/2)
			for k := range pairs {
				pairs[k] = column(0, 2*k)
				odd := column(0, 2*k+1)
				unpack(odd, pairs[k], pairs[k])
				t.release(odd)
			}
			for row, v := range t.zip(pairs, 2) {
				emit(half*n/2+row, v)
			}
		}
		return
	}
	byRow := make([][]reg.VecPhysical, n)
	for group := range groups {
		vs := make([]reg.VecPhysical, n)
		for k := range vs {
			vs[k] = column(group, k)
		}
		for c, v := range t.zip(vs, t.slot) {
			byRow[c] = append(byRow[c], v)
		}
	}
	for c := range byRow {
		byRow[c] = t.unzip(byRow[c])
	}
	for row := range t.height {
		emit(row, byRow[row%n][row/n])
	}
}

// loadPieces fills a register with equal pieces, from the offsets that the operands hold.
func (t *tile) loadPieces(src reg.Register, offsets []operand.Mem) reg.VecPhysical {
	v := t.take()
	for p, offset := range offsets {
		from := at(src).Idx(t.load(offset), 1)
		switch piece := t.vector / len(offsets); {
		case t.padded() && t.masks():
			t.VMOVDQU8_Z(from, t.filled, v)
		case piece == t.vector:
			t.VMOVUPS(from, v)
		case p == 0 && piece == lane:
			t.VMOVUPS(from, v.AsX())
		case p == 0:
			t.VMOVUPS(from, v.AsY())
		case !t.masks():
			t.VINSERTI128(operand.U8(p), from, v, v)
		case piece == lane:
			t.VINSERTI32X4(operand.U8(p), from, v, v)
		default:
			t.VINSERTI64X4(operand.U8(p), from, v, v)
		}
	}
	if t.padded() {
		t.permuteBytes(t.spread, v)
	}
	return v
}

type instruction func(...operand.Op)

// unpacks returns the instructions that interleave the low and the high halves of lanes.
func (t *tile) unpacks(size int) [2]instruction {
	return map[int][2]instruction{
		1: {t.VPUNPCKLBW, t.VPUNPCKHBW},
		2: {t.VPUNPCKLWD, t.VPUNPCKHWD},
		4: {t.VPUNPCKLDQ, t.VPUNPCKHDQ},
		8: {t.VPUNPCKLQDQ, t.VPUNPCKHQDQ},
	}[size]
}

// butterfly replaces a and b by the results of two instructions on them.
func (t *tile) butterfly(ops [2]instruction, a, b reg.VecPhysical) (first, second reg.VecPhysical) {
	first = t.take()
	ops[0](b, a, first)
	ops[1](b, a, b)
	t.release(a)
	return first, b
}

// zip transposes the square of elements in each lane. A perfect shuffle rotates the bits of an
// element's position (register, slot) left by one, so log2(n) of them swap register and slot.
func (t *tile) zip(vs []reg.VecPhysical, size int) []reg.VecPhysical {
	n := len(vs)
	for range bits.Len(uint(n - 1)) {
		next := make([]reg.VecPhysical, n)
		for k := range n / 2 {
			next[2*k], next[2*k+1] = t.butterfly(t.unpacks(size), vs[k], vs[k+n/2])
		}
		vs = next
	}
	return vs
}

// unzip does the same for whole lanes, rotating right: even lanes are parted from odd ones.
func (t *tile) unzip(vs []reg.VecPhysical) []reg.VecPhysical {
	pick := func(forAVX2, forAVX512 operand.U8) instruction {
		return func(ops ...operand.Op) {
			if t.masks() {
				t.VSHUFI64X2(forAVX512, ops[0], ops[1], ops[2])
			} else {
				t.VPERM2I128(forAVX2, ops[0], ops[1], ops[2])
			}
		}
	}
	evenAndOdd := [2]instruction{pick(0x20, 0x88), pick(0x31, 0xdd)}
	n := len(vs)
	for range bits.Len(uint(n - 1)) {
		next := make([]reg.VecPhysical, n)
		for k := range n / 2 {
			next[k], next[k+n/2] = t.butterfly(evenAndOdd, vs[2*k], vs[2*k+1])
		}
		vs = next
	}
	return vs
}

func (t *tile) loadPadding(name string) {
	t.spread, t.pack = t.take(), t.take()
	convert := func(from, to int) func(int) int {
		return func(k int) int { k %= t.window(); return (k/to*from + k%to) % t.window() }
	}
	t.VMOVUPS(t.constant(name+"Spread", t.vector, convert(t.size, t.slot)), t.spread)
	t.VMOVUPS(t.constant(name+"Pack", t.vector, convert(t.slot, t.size)), t.pack)
	if t.masks() {
		t.filled = t.K()
		t.KMOVQ(t.load(operand.U64(1<<(t.width*t.size)-1)), t.filled)
	}
}

func (t *tile) permuteBytes(control, v reg.VecPhysical) {
	if t.masks() {
		t.VPERMB(v, control, v)
	} else {
		t.VPSHUFB(control, v, v)
	}
}

func (t *tile) store(v reg.VecPhysical, to operand.Mem) {
	if !t.padded() {
		t.VMOVUPS(v, to)
		return
	}
	t.permuteBytes(t.pack, v)
	if t.masks() {
		t.VMOVDQU8(v, t.filled, to)
		return
	}
	t.VMOVUPS(v.AsX(), to)
	t.VEXTRACTI128(operand.U8(1), v, to.Offset(t.perLane()*t.size))
}
