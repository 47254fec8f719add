//go:build !purego

#include "go_asm.h"
#include "textflag.h"

#define DST R0
#define DST_STEP R1
#define REPEATS R2
#define WINDOWS R3
#define COUNT R4
#define FILL V31
#define RESULT V0

// HOLD loads the next window into registers.
#define HOLD(control, src, step) \
	VLD1 (WINDOWS), [control.B16];         \
	LDP  Window_Src(WINDOWS), (src, step); \
	ADD  $Window__size, WINDOWS

// TAKE makes RESULT the OR of sofar and the bytes that a window gives, and moves the window on.
#define TAKE(sofar, control, src, step) \
	VLD1 (src), [V1.B16];               \
	ADD  step, src;                     \
	VTBL control.B16, [V1.B16], V1.B16; \
	VORR V1.B16, sofar.B16, RESULT.B16

// NEXT stores RESULT, and goes back to a label or returns.
#define NEXT(label) \
	VST1 [RESULT.B16], (DST); \
	ADD  DST_STEP, DST;       \
	SUB  $1, REPEATS;         \
	CBNZ REPEATS, label;      \
	RET

// Up to four windows stay in registers, with a loop for each count.
TEXT ·Shuffle(SB), NOSPLIT, $0-56
	MOVD dst+0(FP), DST
	MOVD dstStep+8(FP), DST_STEP
	MOVD repeats+16(FP), REPEATS
	MOVD fill+24(FP), R5
	MOVD windows_base+32(FP), WINDOWS
	MOVD windows_len+40(FP), COUNT
	VLD1 (R5), [FILL.B16]
	VMOV FILL.B16, RESULT.B16
	CBZ  COUNT, none
	CMP  $4, COUNT
	BGT  many

	HOLD(V16, R8, R9)
	CMP $1, COUNT
	BEQ one
	HOLD(V17, R10, R11)
	CMP $2, COUNT
	BEQ two
	HOLD(V18, R12, R13)
	CMP $3, COUNT
	BEQ three
	HOLD(V19, R14, R15)

four:
	TAKE(FILL, V16, R8, R9)
	TAKE(RESULT, V17, R10, R11)
	TAKE(RESULT, V18, R12, R13)
	TAKE(RESULT, V19, R14, R15)
	NEXT(four)

three:
	TAKE(FILL, V16, R8, R9)
	TAKE(RESULT, V17, R10, R11)
	TAKE(RESULT, V18, R12, R13)
	NEXT(three)

two:
	TAKE(FILL, V16, R8, R9)
	TAKE(RESULT, V17, R10, R11)
	NEXT(two)

one:
	TAKE(FILL, V16, R8, R9)
	NEXT(one)

none:
	NEXT(none)

	// More windows are read from memory at each repeat. R5 counts the repeats, and R6 the windows.
many:
	MOVD ZR, R5
	MOVD WINDOWS, R7

repeat:
	VMOV FILL.B16, RESULT.B16
	MOVD R7, WINDOWS
	MOVD COUNT, R6

window:
	HOLD(V16, R8, R9)
	MADD R5, R8, R9, R8
	TAKE(RESULT, V16, R8, R9)
	SUB  $1, R6
	CBNZ R6, window
	ADD  $1, R5
	NEXT(repeat)
