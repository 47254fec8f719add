//go:build !purego

package kernel

import (
	"unsafe"

	"github.com/tlc/tlc/exec/internal/loop"
	"github.com/tlc/tlc/exec/internal/neon"
	"github.com/tlc/tlc/ir"
)

// nativeTables asks the processor nothing, since every arm64 has NEON.
func nativeTables() map[Set]*table {
	t := &table{tileCycles: vectorCycles(8), shuffle: shuffleNEON, casts: map[[2]ir.Scalar]Cast{}}
	for _, strip := range neon.Strips {
		t.tiles = append(t.tiles, stripTile(strip.Size, strip.Width, strip.Run))
	}
	for _, cast := range neon.Casts {
		t.casts[[2]ir.Scalar{cast.From, cast.To}] = cast.Run
	}
	return map[Set]*table{NEON: t}
}

func shuffleNEON(dst unsafe.Pointer, dstStep, repeats int, fill *[loop.WindowSize]byte, windows []Window) {
	neon.Shuffle(dst, dstStep, repeats, fill, unsafe.Slice((*neon.Window)(unsafe.SliceData(windows)), len(windows)))
}
