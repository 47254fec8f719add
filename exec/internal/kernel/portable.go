package kernel

import (
	"encoding/binary"
	"unsafe"
)

// portableHeight is the number of rows in a portable tile. So many fit one set of the L1 cache,
// where a stride that is a power of two puts them all.
const portableHeight = 8

var portableTiles = []tile{
	stripTile(1, 8, transposeBytes),
	stripTile(2, 4, transposePairs),
	stripTile(4, 4, transposeUnits[[4]byte]),
	stripTile(8, 4, transposeUnits[[8]byte]),
}

// A stripLoop transposes the columns cols, of at least a tile's width, into some rows. Its last
// tile is moved back to overlap the one before.
type stripLoop func(dst, src unsafe.Pointer, rows *[portableHeight]int, cols []int)

// stripTile returns a kernel that goes down one band of a block after another. A band is narrow
// enough for its source lines to stay in the L1 cache from one strip to the next.
func stripTile(size, width int, strip stripLoop) tile {
	const band = 64
	return tile{size: size, width: width, height: portableHeight, cached: func(m *Mover, b *Block) {
		for i := 0; i < b.Width; i += band {
			first := min(i, b.Width-width)
			dst, cols := unsafe.Add(b.Dst, first*size), m.cols[first:min(i+band, b.Width)]
			for j := 0; j < len(b.DstRows); j += portableHeight {
				j := min(j, len(b.DstRows)-portableHeight)
				strip(dst, unsafe.Add(b.Src, b.SrcRows[j]), (*[portableHeight]int)(b.DstRows[j:]), cols)
			}
		}
	}}
}

func transposeUnits[U unit](dst, src unsafe.Pointer, rows *[portableHeight]int, cols []int) {
	var u U
	for i := 0; i < len(cols); i += 4 {
		i := min(i, len(cols)-4)
		c, dst := (*[4]int)(cols[i:]), unsafe.Add(dst, i*len(u))
		c0, c1 := (*[portableHeight]U)(unsafe.Add(src, c[0])), (*[portableHeight]U)(unsafe.Add(src, c[1]))
		c2, c3 := (*[portableHeight]U)(unsafe.Add(src, c[2])), (*[portableHeight]U)(unsafe.Add(src, c[3]))
		for k, row := range rows {
			to := (*[4]U)(unsafe.Add(dst, row))
			to[0], to[1], to[2], to[3] = c0[k], c1[k], c2[k], c3[k]
		}
	}
}

// Elements of one and two bytes are transposed in words, by exchanging ever larger fields.

func load64(p unsafe.Pointer, offset int) uint64 {
	return binary.LittleEndian.Uint64((*[8]byte)(unsafe.Add(p, offset))[:])
}

func store64(p unsafe.Pointer, offset int, v uint64) {
	binary.LittleEndian.PutUint64((*[8]byte)(unsafe.Add(p, offset))[:], v)
}

// exchange swaps the odd fields of a with the even fields of b, which transposes 2×2 squares of
// fields. Even selects the even ones, each of some bits.
func exchange(a, b uint64, bits uint, even uint64) (uint64, uint64) {
	differ := (a>>bits ^ b) & even
	return a ^ differ<<bits, b ^ differ
}

const (
	even8  = 0x00ff00ff00ff00ff
	even16 = 0x0000ffff0000ffff
	even32 = 0x00000000ffffffff
)

func transposePairs(dst, src unsafe.Pointer, rows *[portableHeight]int, cols []int) {
	for i := 0; i < len(cols); i += 4 {
		i := min(i, len(cols)-4)
		c, dst := (*[4]int)(cols[i:]), unsafe.Add(dst, 2*i)
		for j := 0; j <= portableHeight-4; j += 4 {
			src := unsafe.Add(src, 2*j)
			w0, w1 := exchange(load64(src, c[0]), load64(src, c[1]), 16, even16)
			w2, w3 := exchange(load64(src, c[2]), load64(src, c[3]), 16, even16)
			w0, w2 = exchange(w0, w2, 32, even32)
			w1, w3 = exchange(w1, w3, 32, even32)
			store64(dst, rows[j], w0)
			store64(dst, rows[j+1], w1)
			store64(dst, rows[j+2], w2)
			store64(dst, rows[j+3], w3)
		}
	}
}

func transposeBytes(dst, src unsafe.Pointer, rows *[portableHeight]int, cols []int) {
	for i := 0; i < len(cols); i += 8 {
		i := min(i, len(cols)-8)
		c, dst := (*[8]int)(cols[i:]), unsafe.Add(dst, i)
		w0, w1 := exchange(load64(src, c[0]), load64(src, c[1]), 8, even8)
		w2, w3 := exchange(load64(src, c[2]), load64(src, c[3]), 8, even8)
		w0, w2 = exchange(w0, w2, 16, even16)
		w1, w3 = exchange(w1, w3, 16, even16)
		w4, w5 := exchange(load64(src, c[4]), load64(src, c[5]), 8, even8)
		w6, w7 := exchange(load64(src, c[6]), load64(src, c[7]), 8, even8)
		w4, w6 = exchange(w4, w6, 16, even16)
		w5, w7 = exchange(w5, w7, 16, even16)
		w0, w4 = exchange(w0, w4, 32, even32)
		store64(dst, rows[0], w0)
		w1, w5 = exchange(w1, w5, 32, even32)
		store64(dst, rows[1], w1)
		w2, w6 = exchange(w2, w6, 32, even32)
		store64(dst, rows[2], w2)
		w3, w7 = exchange(w3, w7, 32, even32)
		store64(dst, rows[3], w3)
		store64(dst, rows[4], w4)
		store64(dst, rows[5], w5)
		store64(dst, rows[6], w6)
		store64(dst, rows[7], w7)
	}
}
