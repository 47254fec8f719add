package main

import (
	"fmt"
	"math/bits"

	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// A tile is the part of a block that is transposed in registers: height target rows of one
// register each. Elements of 3, 6 and 12 bytes are spread into slots of 4, 8 and 16 on the way.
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

// transpose emits the kernel. It goes along one strip of rows after another, and the last tile in
// each direction overlaps the one before. A streaming kernel takes enough tiles to finish lines.
func (t *tile) transpose(streaming bool) string {
	name, tiles := fmt.Sprint("transpose", t.size), 1
	if streaming {
		name, tiles = fmt.Sprint("streamTranspose", t.size), line/t.vector
	}
	return t.kernel(name, func(ahead *prefetcher) {
		if t.padded() {
			t.loadPadding(name)
		}
		var held operand.Mem // the first halves of lines, until their second halves are ready
		if tiles > 1 {
			held = t.AllocLocal(t.height * t.vector)
		}
		t.overlapping(length(t.ofBlock("DstRows")), t.height, func(j reg.Register) {
			src, rows := t.rowStart("Src", j), t.load(t.ofBlock("DstRows"))
			t.LEAQ(at(rows).Idx(j, word), rows)
			t.overlapping(t.ofBlock("Width"), tiles*t.width, func(i reg.Register) {
				ahead.advance((tiles*t.width*t.height*t.size + line - 1) / line)
				cols, dst := t.load(t.ofMover("cols")), t.GP64()
				t.LEAQ(at(cols).Idx(i, word), cols)
				t.IMUL3Q(operand.U8(t.size), i, dst)
				t.ADDQ(t.ofBlock("Dst"), dst)
				for k := range tiles {
					t.rows(src, at(cols).Offset(k*t.width*word), func(row int, v reg.VecPhysical) {
						defer t.release(v)
						if k < tiles-1 {
							t.VMOVUPS(v, held.Offset(row*t.vector))
							return
						}
						to := at(dst).Idx(t.load(at(rows).Offset(row*word)), 1)
						if streaming {
							t.streamAfter(held.Offset(row*t.vector), v, to)
						} else {
							t.store(v, to)
						}
					})
				}
			})
		})
	})
}

// overlapping emits a loop over 0, step, 2*step, ... whose last turn is at limit-step.
func (t *tile) overlapping(limit operand.Mem, step int, body func(i reg.Register)) {
	i, top, done := t.zero(), t.here("step"), t.label("stepped")
	body(i)
	last := t.load(limit)
	t.SUBQ(operand.U8(step), last)
	t.CMPQ(i, last)
	t.JGE(done)
	t.ADDQ(operand.U8(step), i)
	t.CMPQ(i, last)
	t.CMOVQGT(last, i)
	t.JMP(top)
	t.place(done)
}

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

// streamAfter streams a line that ends with v. If v is half a line, held has the other half.
func (t *tile) streamAfter(held operand.Mem, v reg.VecPhysical, to operand.Mem) {
	vs := []reg.VecPhysical{v}
	if t.vector < line {
		first := t.take()
		defer t.release(first)
		t.VMOVUPS(held, first)
		vs = []reg.VecPhysical{first, v}
	}
	t.storeLine(vs, to, true)
}
