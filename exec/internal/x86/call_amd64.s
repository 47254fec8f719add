//go:build !purego

#include "funcdata.h"
#include "textflag.h"

// The code pushes nothing. So if it faults, the runtime finds this function's return address on top
// of the stack, and unwinds from here. The frame is for the pointers that get no register.
//
// func call(code, target unsafe.Pointer, sources *unsafe.Pointer, repeats int)
TEXT ·call(SB), 0, $512-32
	NO_LOCAL_POINTERS
	MOVQ code+0(FP), AX
	MOVQ target+8(FP), DI
	MOVQ sources+16(FP), SI
	MOVQ repeats+24(FP), CX
	CALL AX
	RET
