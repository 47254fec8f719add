package kernel

import (
	"slices"
	"unsafe"
)

// A tile is a transposing kernel for one element size.
type tile struct {
	size, width, height       int
	overrun                   int // bytes read, and written, past the last element
	cached, streaming, direct loop
}

var portableTiles = []tile{
	{size: 1, width: 4, height: 16, cached: transposeUnits[[1]byte]},
	{size: 2, width: 4, height: 16, cached: transposeUnits[[2]byte]},
	{size: 4, width: 4, height: 16, cached: transposeUnits[[4]byte]},
	{size: 8, width: 4, height: 16, cached: transposeUnits[[8]byte]},
}

// Transpose returns a mover for blocks whose rows are neighbours in the source, so that
// SrcRows[j+1] is SrcRows[j]+size. It returns nil if the set has none for the size.
func (s Set) Transpose(size int) *Mover {
	tiles, cycles := portableTiles, float64(Line/size)
	if v := vectors[s]; v != nil {
		tiles, cycles = v.tiles, 4
		if s == AVX2 {
			cycles = 7
		}
	}
	k := slices.IndexFunc(tiles, func(t tile) bool { return t.size == size })
	if k < 0 {
		return nil
	}
	t := tiles[k]
	return &Mover{
		Name: "transpose", Size: size, Pitch: size, MinWidth: t.width, MinHeight: t.height,
		Overrun: t.overrun, Spills: t.overrun > 0, Prefetches: s.Streams(), Cycles: cycles,
		cached: t.cached, streaming: t.streaming, direct: t.direct, anyAlignment: true, exact: gatherFor(size),
	}
}

func transposeUnits[U unit](m *Mover, b *Block) {
	var u U
	for j := 0; j < len(b.DstRows); j += 16 {
		j := min(j, len(b.DstRows)-16)
		rows, src := (*[16]int)(b.DstRows[j:]), unsafe.Add(b.Src, b.SrcRows[j])
		for i := 0; i < b.Width; i += 4 {
			i := min(i, b.Width-4)
			cols, dst := (*[4]int)(m.cols[b.First+i:]), unsafe.Add(b.Dst, i*len(u))
			c0, c1 := (*[16]U)(unsafe.Add(src, cols[0])), (*[16]U)(unsafe.Add(src, cols[1]))
			c2, c3 := (*[16]U)(unsafe.Add(src, cols[2])), (*[16]U)(unsafe.Add(src, cols[3]))
			for k, row := range rows {
				to := (*[4]U)(unsafe.Add(dst, row))
				to[0], to[1], to[2], to[3] = c0[k], c1[k], c2[k], c3[k]
			}
		}
	}
}
