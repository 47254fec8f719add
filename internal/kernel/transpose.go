package kernel

import (
	"encoding/binary"
	"slices"
	"unsafe"
)

const (
	// stagePitch is the distance between the rows of Block.Stage. An odd number of lines keeps them
	// out of each other's cache sets.
	stagePitch = 19 * Line
	// StageSize is the size of Block.Stage, which needs a readable line on each side as well.
	StageSize = 16 * stagePitch
	// LongestTransposed is the longest row that a transposing mover streams at any alignment.
	LongestTransposed = stagePitch - 2*Line
)

// A tile is a transposing kernel for one element size.
type tile struct {
	size, width, height        int
	overrun                    int // bytes read, and written, past the last element
	cached, aligned, streaming loop
}

var portableTiles = []tile{
	{size: 1, width: 8, height: 8, cached: transposeBytes},
	{size: 2, width: 4, height: 4, cached: transposePairs},
	{size: 4, width: 4, height: 16, cached: transposeUnits[[4]byte]},
	{size: 8, width: 4, height: 16, cached: transposeUnits[[8]byte]},
}

// Transpose returns a mover for blocks whose rows are neighbours in the source, so that
// SrcRows[j+1] is SrcRows[j]+size. It returns nil if the set has none for the size.
func (s Set) Transpose(size int) *Mover {
	tiles := portableTiles
	if v := vectors[s]; v != nil {
		tiles = v.tiles
	}
	k := slices.IndexFunc(tiles, func(t tile) bool { return t.size == size })
	if k < 0 {
		return nil
	}
	t, cycles := tiles[k], [...]float64{Portable: 16, AVX2: 5, AVX512: 3.5}[s]
	if size < 4 {
		cycles *= 1.6
	}
	return &Mover{
		Name: "transpose", Size: size, Pitch: size, MinWidth: t.width, MinHeight: t.height,
		Overrun: t.overrun, Spills: t.overrun > 0, Prefetches: s.Streams(), Cycles: cycles,
		cached: t.cached, exact: gatherFor(size), aligned: t.aligned,
		streaming: t.streaming, shortest: Line, longest: LongestTransposed,
	}
}

// Like the generated kernels, the portable ones go along strips of rows, and move the last tile in
// each direction back to overlap the one before.

func transposeUnits[U unit](m *Mover, b *Block) {
	var u U
	for j := 0; j < len(b.DstRows); j += 16 {
		j := min(j, len(b.DstRows)-16)
		rows, src := (*[16]int)(b.DstRows[j:]), unsafe.Add(b.Src, b.SrcRows[j])
		for i := 0; i < b.Width; i += 4 {
			i := min(i, b.Width-4)
			cols, dst := (*[4]int)(m.cols[i:]), unsafe.Add(b.Dst, i*len(u))
			c0, c1 := (*[16]U)(unsafe.Add(src, cols[0])), (*[16]U)(unsafe.Add(src, cols[1]))
			c2, c3 := (*[16]U)(unsafe.Add(src, cols[2])), (*[16]U)(unsafe.Add(src, cols[3]))
			for k, row := range rows {
				to := (*[4]U)(unsafe.Add(dst, row))
				to[0], to[1], to[2], to[3] = c0[k], c1[k], c2[k], c3[k]
			}
		}
	}
}

func load64(p unsafe.Pointer, offset int) uint64 {
	return binary.LittleEndian.Uint64((*[8]byte)(unsafe.Add(p, offset))[:])
}

func store64(p unsafe.Pointer, offset int, v uint64) {
	binary.LittleEndian.PutUint64((*[8]byte)(unsafe.Add(p, offset))[:], v)
}

// exchange swaps the odd fields of a with the even fields of b, which transposes 2×2 squares.
// Fields are of some bits, and even selects the even ones.
func exchange(a, b uint64, bits uint, even uint64) (uint64, uint64) {
	differ := (a>>bits ^ b) & even
	return a ^ differ<<bits, b ^ differ
}

// transposeWords transposes 4×4 fields of 16 bits.
func transposeWords(a, b, c, d uint64) (_, _, _, _ uint64) {
	a, b = exchange(a, b, 16, even16)
	c, d = exchange(c, d, 16, even16)
	a, c = exchange(a, c, 32, even32)
	b, d = exchange(b, d, 32, even32)
	return a, b, c, d
}

const (
	even8  = 0x00ff00ff00ff00ff
	even16 = 0x0000ffff0000ffff
	even32 = 0x00000000ffffffff
)

func transposePairs(m *Mover, b *Block) {
	for j := 0; j < len(b.DstRows); j += 4 {
		j := min(j, len(b.DstRows)-4)
		rows, src := (*[4]int)(b.DstRows[j:]), unsafe.Add(b.Src, b.SrcRows[j])
		for i := 0; i < b.Width; i += 4 {
			i := min(i, b.Width-4)
			cols, dst := (*[4]int)(m.cols[i:]), unsafe.Add(b.Dst, 2*i)
			r0, r1, r2, r3 := transposeWords(load64(src, cols[0]), load64(src, cols[1]), load64(src, cols[2]), load64(src, cols[3]))
			store64(dst, rows[0], r0)
			store64(dst, rows[1], r1)
			store64(dst, rows[2], r2)
			store64(dst, rows[3], r3)
		}
	}
}

// transposeBytes pairs up the bytes of neighbouring columns, and then transposes the pairs of the
// even rows and those of the odd rows.
func transposeBytes(m *Mover, b *Block) {
	for j := 0; j < len(b.DstRows); j += 8 {
		j := min(j, len(b.DstRows)-8)
		rows, src := (*[8]int)(b.DstRows[j:]), unsafe.Add(b.Src, b.SrcRows[j])
		for i := 0; i < b.Width; i += 8 {
			i := min(i, b.Width-8)
			cols, dst := (*[8]int)(m.cols[i:]), unsafe.Add(b.Dst, i)
			var pairs [2][4]uint64
			for k := range 4 {
				pairs[0][k], pairs[1][k] = exchange(load64(src, cols[2*k]), load64(src, cols[2*k+1]), 8, even8)
			}
			for odd := range 2 {
				p := &pairs[odd]
				r0, r1, r2, r3 := transposeWords(p[0], p[1], p[2], p[3])
				store64(dst, rows[odd], r0)
				store64(dst, rows[odd+2], r1)
				store64(dst, rows[odd+4], r2)
				store64(dst, rows[odd+6], r3)
			}
		}
	}
}
