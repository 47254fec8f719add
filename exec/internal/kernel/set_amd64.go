//go:build !purego

package kernel

import (
	"sync"
	"unsafe"

	"github.com/tlc/tlc/exec/internal/avx2"
	"github.com/tlc/tlc/exec/internal/loop"
	"github.com/tlc/tlc/exec/internal/machine"
	"github.com/tlc/tlc/exec/internal/x86"
)

// nativeTables gives both sets the same generated loops: those are bound by memory, not by the width
// of a register.
func nativeTables() map[Set]*table {
	native := map[Set]*table{}
	if machine.HasAVX2() {
		native[AVX2] = &table{tiles: tilesAVX2, tileCycles: vectorCycles(5), memory: &memoryAVX2, generate: generateAVX2, translation: translationAVX2}
	}
	if machine.HasAVX512() {
		native[AVX512] = &table{tiles: tilesAVX512, tileCycles: vectorCycles(3.5), memory: &memoryAVX512, generate: generateAVX2, translation: translationAVX2}
	}
	return native
}

func generateAVX2(l *loop.Loop, mode loop.Mode) (Code, int) {
	program, ok := avx2.Generate(l, mode)
	if !ok {
		return nil, 0
	}
	routine := x86.Load(program.Code)
	if routine == nil {
		return nil, 0
	}
	return routine.Run, program.Factor
}

var translationAVX2 = sync.OnceValue(func() Translation {
	code, ok := avx2.Translation()
	if !ok {
		return nil
	}
	routine := x86.Load(code)
	if routine == nil {
		return nil
	}
	return func(dst, src []byte, table [256]byte) {
		avx2.Differences(&table)
		routine.Run(unsafe.Pointer(&dst[0]), []unsafe.Pointer{unsafe.Pointer(&src[0]), unsafe.Pointer(&table)}, len(dst))
	}
})
