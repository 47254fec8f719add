package main

import (
	"fmt"

	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// stagePitch is the distance between the rows of Block.Stage; package kernel has the same constant.
const stagePitch = 19 * line

// storeLead is how far along its row a tile that is stored through the cache asks for the target. No
// processor prefetches for so many rows of stores, and each would wait for its lines in turn.
const storeLead = 2 * line

// transpose emits a kernel that stores tiles straight to the target. To stream, it needs rows of
// whole lines, and takes as many tiles at a time as finish a line.
func (t *tile) transpose(streaming bool) string {
	name, tiles := fmt.Sprint("transpose", t.size), 1
	if streaming {
		name, tiles = fmt.Sprint("alignedTranspose", t.size), line/t.vector
	}
	return t.kernel(name, func(ahead *prefetcher) {
		var held operand.Mem // the first halves of lines, until their second halves are ready
		if tiles > 1 {
			held = t.AllocLocal(t.height * t.vector)
		}
		t.eachStrip(name, func(src, j, _ reg.Register) {
			rows := t.load(t.ofBlock("DstRows"))
			t.LEAQ(at(rows).Idx(j, word), rows)
			t.eachTile(tiles, t.ofBlock("Dst"), func(dst reg.Register, cols operand.Mem) {
				for k := range tiles {
					ahead.advance(t.lines())
					t.rows(src, cols.Offset(k*t.width*word), func(row int, v reg.VecPhysical) {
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
							t.PREFETCHT0(to.Offset(storeLead))
						}
					})
				}
			})
		})
	})
}

// stagedTranspose emits a kernel that builds each strip in Block.Stage and then streams its rows,
// at any alignment. Each of the two does half of the prefetching.
func (t *tile) stagedTranspose() string {
	name := fmt.Sprint("stagedTranspose", t.size)
	return t.kernel(name, func(ahead *prefetcher) {
		t.eachStrip(name, func(src, j, fresh reg.Register) {
			t.eachTile(1, t.ofBlock("Stage"), func(stage reg.Register, cols operand.Mem) {
				ahead.advance((t.lines() + 1) / 2)
				t.rows(src, cols, func(row int, v reg.VecPhysical) {
					t.store(v, at(stage).Offset(row*stagePitch))
					t.release(v)
				})
			})
			t.drainStrip(j, fresh, ahead)
		})
	})
}

// drainStrip streams the rows of the strip at j from row fresh on; earlier ones are done already.
func (t *tile) drainStrip(j, fresh reg.Register, ahead *prefetcher) {
	from, bytes, r := t.load(fresh), t.ofBlock("run"), t.GP64()
	t.SUBQ(j, from)
	t.IMUL3Q(operand.U32(stagePitch), from, from)
	t.ADDQ(t.ofBlock("Stage"), from)
	t.IMUL3Q(operand.U8(t.size), t.ofBlock("Width"), r)
	t.MOVQ(r, bytes)
	eachRow := func(stream func(dst reg.Register)) {
		row, end := t.here("row"), t.GP64()
		stream(t.rowStart("Dst", fresh))
		ahead.advanceBytes(bytes, 1)
		t.ADDQ(operand.U32(stagePitch), from)
		t.INCQ(fresh)
		t.LEAQ(at(j).Offset(t.height), end)
		t.CMPQ(fresh, end)
		t.JLT(row)
	}

	anyhow, done := t.label("anyhow"), t.label("drained")
	t.CMPB(t.ofBlock("WholeLines"), operand.U8(0))
	t.JEQ(anyhow)
	eachRow(func(dst reg.Register) { t.streamLines(dst, from, bytes) })
	t.JMP(done)

	t.place(anyhow)
	s := t.newStreamer()
	t.MOVQ(fresh, s.tail)
	t.IMULQ(t.ofBlock("tailStride"), s.tail)
	t.ADDQ(t.ofBlock("tails"), s.tail)
	eachRow(func(dst reg.Register) {
		s.appendStaged(dst, from, bytes)
		t.ADDQ(t.ofBlock("tailStride"), s.tail)
	})
	t.place(done)
}

// lines returns the size of the tile in lines.
func (t *tile) lines() int { return (t.width*t.height*t.size + line - 1) / line }

// eachStrip emits the loop over a block's strips, which are one tile high and start at row j.
func (t *tile) eachStrip(name string, body func(src, j, fresh reg.Register)) {
	if t.padded() {
		t.loadPadding(name)
	}
	t.overlapping(length(t.ofBlock("DstRows")), t.height, func(j, fresh reg.Register) {
		body(t.rowStart("Src", j), j, fresh)
	})
}

// eachTile emits the loop along a strip, some tiles at a time. The body gets their place in a row
// that starts at base, and their entries in the table of columns.
func (t *tile) eachTile(tiles int, base operand.Mem, body func(dst reg.Register, cols operand.Mem)) {
	t.overlapping(t.ofBlock("Width"), tiles*t.width, func(i, _ reg.Register) {
		dst, cols := t.GP64(), t.load(t.ofMover("cols"))
		t.IMUL3Q(operand.U8(t.size), i, dst)
		t.ADDQ(base, dst)
		t.LEAQ(at(cols).Idx(i, word), cols)
		body(dst, at(cols))
	})
}

// overlapping emits a loop over 0, step, 2*step, ..., whose last turn is moved back to end at end.
// The body also gets the first index that no earlier turn has covered, which it may destroy.
func (t *tile) overlapping(end operand.Mem, step int, body func(i, fresh reg.Register)) {
	fresh, top := t.zero(), t.here("step")
	i := t.load(end)
	t.SUBQ(operand.U8(step), i)
	t.CMPQ(fresh, i)
	t.CMOVQLT(fresh, i)
	body(i, fresh)
	t.LEAQ(at(i).Offset(step), fresh)
	t.CMPQ(fresh, end)
	t.JLT(top)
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
