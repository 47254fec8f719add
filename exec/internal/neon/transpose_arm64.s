//go:build !purego

#include "textflag.h"

// A tile is eight registers. Number its elements in order, so that an element's number is the bits of
// its column and then the three bits of its row. To zip the first four registers with the last four
// rotates every number left by one bit. After one zip for each bit of a column, the row's bits come
// first: register k holds row k.

#define ZIP_OUT(T) \
	VZIP1 V4.T, V0.T, V16.T; VZIP2 V4.T, V0.T, V17.T; \
	VZIP1 V5.T, V1.T, V18.T; VZIP2 V5.T, V1.T, V19.T; \
	VZIP1 V6.T, V2.T, V20.T; VZIP2 V6.T, V2.T, V21.T; \
	VZIP1 V7.T, V3.T, V22.T; VZIP2 V7.T, V3.T, V23.T

#define ZIP_BACK(T) \
	VZIP1 V20.T, V16.T, V0.T; VZIP2 V20.T, V16.T, V1.T; \
	VZIP1 V21.T, V17.T, V2.T; VZIP2 V21.T, V17.T, V3.T; \
	VZIP1 V22.T, V18.T, V4.T; VZIP2 V22.T, V18.T, V5.T; \
	VZIP1 V23.T, V19.T, V6.T; VZIP2 V23.T, V19.T, V7.T

#define DST R0
#define SRC R1
#define COLS R3
#define LAST R4   // the first column of the last tile
#define FIRST R5  // the first column of this tile
#define CURSOR R6 // the next entry of cols
#define AT R7

// BEGIN makes R8 to R15 the addresses of the rows, and starts the loop over tiles.
#define BEGIN(width) \
	MOVD dst+0(FP), DST;        \
	MOVD src+8(FP), SRC;        \
	MOVD rows+16(FP), R2;       \
	MOVD cols_base+24(FP), COLS; \
	MOVD cols_len+32(FP), LAST; \
	SUB  $width, LAST;          \
	LDP  0(R2), (R8, R9);       \
	LDP  16(R2), (R10, R11);    \
	LDP  32(R2), (R12, R13);    \
	LDP  48(R2), (R14, R15);    \
	ADD  DST, R8; ADD DST, R9; ADD DST, R10; ADD DST, R11; \
	ADD  DST, R12; ADD DST, R13; ADD DST, R14; ADD DST, R15; \
	MOVD ZR, FIRST;             \
tile:                           \
	ADD  FIRST<<3, COLS, CURSOR

// COLUMN makes AT the address of the next column.
#define COLUMN MOVD.P 8(CURSOR), AT; ADD SRC, AT

#define STORE(V, row, shift) ADD FIRST<<shift, row, AT; VST1 [V.B16], (AT)

// END stores the rows, whose elements have 1<<shift bytes, and goes on to the next tile.
#define END(width, shift, r0, r1, r2, r3, r4, r5, r6, r7) \
	STORE(r0, R8, shift); STORE(r1, R9, shift); STORE(r2, R10, shift); STORE(r3, R11, shift);   \
	STORE(r4, R12, shift); STORE(r5, R13, shift); STORE(r6, R14, shift); STORE(r7, R15, shift); \
	CMP  LAST, FIRST;            \
	BEQ  done;                   \
	ADD  $width, FIRST;          \
	CMP  LAST, FIRST;            \
	CSEL LT, FIRST, LAST, FIRST; \
	JMP  tile;                    \
done:                            \
	RET

#define TWO_COLUMNS(V) COLUMN; VLD1 (AT), V.D[0]; COLUMN; VLD1 (AT), V.D[1]

TEXT ·strip8(SB), NOSPLIT, $0-48
	BEGIN(16)
	TWO_COLUMNS(V0); TWO_COLUMNS(V1); TWO_COLUMNS(V2); TWO_COLUMNS(V3)
	TWO_COLUMNS(V4); TWO_COLUMNS(V5); TWO_COLUMNS(V6); TWO_COLUMNS(V7)
	ZIP_OUT(B16); ZIP_BACK(B16); ZIP_OUT(B16); ZIP_BACK(B16)
	END(16, 0, V0, V1, V2, V3, V4, V5, V6, V7)

#define ONE_COLUMN(V) COLUMN; VLD1 (AT), [V.B16]

TEXT ·strip16(SB), NOSPLIT, $0-48
	BEGIN(8)
	ONE_COLUMN(V0); ONE_COLUMN(V1); ONE_COLUMN(V2); ONE_COLUMN(V3)
	ONE_COLUMN(V4); ONE_COLUMN(V5); ONE_COLUMN(V6); ONE_COLUMN(V7)
	ZIP_OUT(H8); ZIP_BACK(H8); ZIP_OUT(H8)
	END(8, 1, V16, V17, V18, V19, V20, V21, V22, V23)

TEXT ·strip32(SB), NOSPLIT, $0-48
	BEGIN(4)
	COLUMN; VLD1 (AT), [V0.B16, V1.B16]
	COLUMN; VLD1 (AT), [V2.B16, V3.B16]
	COLUMN; VLD1 (AT), [V4.B16, V5.B16]
	COLUMN; VLD1 (AT), [V6.B16, V7.B16]
	ZIP_OUT(S4); ZIP_BACK(S4)
	END(4, 2, V0, V1, V2, V3, V4, V5, V6, V7)

TEXT ·strip64(SB), NOSPLIT, $0-48
	BEGIN(2)
	COLUMN; VLD1 (AT), [V0.B16, V1.B16, V2.B16, V3.B16]
	COLUMN; VLD1 (AT), [V4.B16, V5.B16, V6.B16, V7.B16]
	ZIP_OUT(D2)
	END(2, 3, V16, V17, V18, V19, V20, V21, V22, V23)
