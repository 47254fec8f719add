//go:build !purego

#include "textflag.h"

// A cast takes 16 elements at a time, so elements of n bytes fill the n registers from V0. It loads
// them, changes them in place by one or more stages, and stores them.

// Go's assembler lacks most vector conversions, so they are encoded here. All but SXTL and UXTL are of
// the class "Advanced SIMD two-register miscellaneous".
#define MISC(unsigned, size, opcode) (0x0e200800 | (unsigned)<<29 | (size)<<22 | (opcode)<<12)
#define DO(instruction, from, to) WORD $((instruction) | (from)<<5 | (to))

// FULL makes an instruction take a whole register; or, if it widens or narrows, the upper half of one.
#define FULL 0x40000000

// The size of an instruction on integers is that of its narrower side.
#define BYTES 0
#define HALVES 1
#define WORDS 2
#define SXTL(size) (0x0f00a400 | (0x80000<<(size)))
#define UXTL(size) (0x2f00a400 | (0x80000<<(size)))
#define SHLL(size) MISC(1, size, 0x13)
#define XTN(size) MISC(0, size, 0x12)
#define SQXTN(size) MISC(0, size, 0x14)
#define UQXTN(size) MISC(1, size, 0x14)

// The size of an instruction on floats is that of its wider side.
#define SINGLES 0
#define DOUBLES 1
#define FCVTN(size) MISC(0, size, 0x16)
#define FCVTL(size) MISC(0, size, 0x17)
#define SCVTF(size) MISC(0, size, 0x1d)
#define UCVTF(size) MISC(1, size, 0x1d)
#define FCVTZS(size) MISC(0, 2+size, 0x1b)
#define FCVTZU(size) MISC(1, 2+size, 0x1b)

// The stages, named for the number of registers that they take.
#define EACH4(op) DO(op|FULL, 0, 0); DO(op|FULL, 1, 1); DO(op|FULL, 2, 2); DO(op|FULL, 3, 3)
#define EACH8(op) EACH4(op); DO(op|FULL, 4, 4); DO(op|FULL, 5, 5); DO(op|FULL, 6, 6); DO(op|FULL, 7, 7)

#define SPLIT(op, n) DO(op|FULL, n, 2*n+1); DO(op, n, 2*n)
#define WIDEN1(op) SPLIT(op, 0)
#define WIDEN2(op) SPLIT(op, 1); WIDEN1(op)
#define WIDEN4(op) SPLIT(op, 3); SPLIT(op, 2); WIDEN2(op)

#define JOIN(op, n) DO(op, 2*n, n); DO(op|FULL, 2*n+1, n)
#define NARROW2(op) JOIN(op, 0)
#define NARROW4(op) NARROW2(op); JOIN(op, 1)
#define NARROW8(op) NARROW4(op); JOIN(op, 2); JOIN(op, 3)

// QUIET is FMAX of register n with itself, which changes only a signalling NaN.
#define QUIET(n) DO(0x4e20f400 | n<<16, n, n)

// ROUND_BF16 rounds the floats of V, which is register n, to their upper halves. Adding 0x7fff and
// the last bit that stays rounds ties to even. A NaN, which FCMEQ finds, keeps only its sign.
#define ROUND_BF16(V, n) \
	DO(0x4e20e400 | n<<16, n, 16);  \
	VUSHR $16, V.S4, V17.S4;        \
	VAND  V28.B16, V17.B16, V17.B16; \
	VADD  V29.S4, V17.S4, V17.S4;   \
	VADD  V.S4, V17.S4, V17.S4;     \
	VAND  V30.B16, V.B16, V.B16;    \
	VORR  V31.B16, V.B16, V.B16;    \
	VBIT  V16.B16, V17.B16, V.B16

#define SPLAT(value, V) MOVD $value, R3; VDUP R3, V.S4

#define LOAD1 VLD1.P 16(R1), [V0.B16]
#define LOAD2 VLD1.P 32(R1), [V0.B16, V1.B16]
#define LOAD4 VLD1.P 64(R1), [V0.B16, V1.B16, V2.B16, V3.B16]
#define LOAD8 LOAD4; VLD1.P 64(R1), [V4.B16, V5.B16, V6.B16, V7.B16]
#define STORE1 VST1.P [V0.B16], 16(R0)
#define STORE2 VST1.P [V0.B16, V1.B16], 32(R0)
#define STORE4 VST1.P [V0.B16, V1.B16, V2.B16, V3.B16], 64(R0)
#define STORE8 STORE4; VST1.P [V4.B16, V5.B16, V6.B16, V7.B16], 64(R0)

#define BEGIN MOVD dst+0(FP), R0; MOVD src+8(FP), R1; MOVD n+16(FP), R2; again:
#define END SUB $16, R2; CBNZ R2, again; RET

// Integers to floats.

TEXT ·i8ToF32(SB), NOSPLIT, $0-24
	BEGIN; LOAD1
	WIDEN1(SXTL(BYTES))
	WIDEN2(SXTL(HALVES))
	EACH4(SCVTF(SINGLES))
	STORE4; END

TEXT ·u8ToF32(SB), NOSPLIT, $0-24
	BEGIN; LOAD1
	WIDEN1(UXTL(BYTES))
	WIDEN2(UXTL(HALVES))
	EACH4(UCVTF(SINGLES))
	STORE4; END

TEXT ·i16ToF32(SB), NOSPLIT, $0-24
	BEGIN; LOAD2
	WIDEN2(SXTL(HALVES))
	EACH4(SCVTF(SINGLES))
	STORE4; END

TEXT ·u16ToF32(SB), NOSPLIT, $0-24
	BEGIN; LOAD2
	WIDEN2(UXTL(HALVES))
	EACH4(UCVTF(SINGLES))
	STORE4; END

TEXT ·i32ToF32(SB), NOSPLIT, $0-24
	BEGIN; LOAD4
	EACH4(SCVTF(SINGLES))
	STORE4; END

TEXT ·u32ToF32(SB), NOSPLIT, $0-24
	BEGIN; LOAD4
	EACH4(UCVTF(SINGLES))
	STORE4; END

TEXT ·i32ToF64(SB), NOSPLIT, $0-24
	BEGIN; LOAD4
	WIDEN4(SXTL(WORDS))
	EACH8(SCVTF(DOUBLES))
	STORE8; END

TEXT ·i64ToF64(SB), NOSPLIT, $0-24
	BEGIN; LOAD8
	EACH8(SCVTF(DOUBLES))
	STORE8; END

// Floats to integers. Each instruction truncates or saturates as a cast does, and turns NaN into 0.

TEXT ·f32ToI8(SB), NOSPLIT, $0-24
	BEGIN; LOAD4
	EACH4(FCVTZS(SINGLES))
	NARROW4(SQXTN(HALVES))
	NARROW2(SQXTN(BYTES))
	STORE1; END

TEXT ·f32ToU8(SB), NOSPLIT, $0-24
	BEGIN; LOAD4
	EACH4(FCVTZU(SINGLES))
	NARROW4(UQXTN(HALVES))
	NARROW2(UQXTN(BYTES))
	STORE1; END

TEXT ·f32ToI16(SB), NOSPLIT, $0-24
	BEGIN; LOAD4
	EACH4(FCVTZS(SINGLES))
	NARROW4(SQXTN(HALVES))
	STORE2; END

TEXT ·f32ToU16(SB), NOSPLIT, $0-24
	BEGIN; LOAD4
	EACH4(FCVTZU(SINGLES))
	NARROW4(UQXTN(HALVES))
	STORE2; END

TEXT ·f32ToI32(SB), NOSPLIT, $0-24
	BEGIN; LOAD4
	EACH4(FCVTZS(SINGLES))
	STORE4; END

TEXT ·f32ToU32(SB), NOSPLIT, $0-24
	BEGIN; LOAD4
	EACH4(FCVTZU(SINGLES))
	STORE4; END

TEXT ·f64ToI32(SB), NOSPLIT, $0-24
	BEGIN; LOAD8
	EACH8(FCVTZS(DOUBLES))
	NARROW8(SQXTN(WORDS))
	STORE4; END

TEXT ·f64ToI64(SB), NOSPLIT, $0-24
	BEGIN; LOAD8
	EACH8(FCVTZS(DOUBLES))
	STORE8; END

// Between floats.

TEXT ·f16ToF32(SB), NOSPLIT, $0-24
	BEGIN; LOAD2
	WIDEN2(FCVTL(SINGLES))
	STORE4; END

TEXT ·f32ToF16(SB), NOSPLIT, $0-24
	BEGIN; LOAD4
	NARROW4(FCVTN(SINGLES))
	STORE2; END

TEXT ·f32ToF64(SB), NOSPLIT, $0-24
	BEGIN; LOAD4
	WIDEN4(FCVTL(DOUBLES))
	STORE8; END

TEXT ·f64ToF32(SB), NOSPLIT, $0-24
	BEGIN; LOAD8
	NARROW8(FCVTN(DOUBLES))
	STORE4; END

TEXT ·bf16ToF32(SB), NOSPLIT, $0-24
	BEGIN; LOAD2
	WIDEN2(SHLL(HALVES))
	QUIET(0); QUIET(1); QUIET(2); QUIET(3)
	STORE4; END

TEXT ·f32ToBF16(SB), NOSPLIT, $0-24
	SPLAT(1, V28); SPLAT(0x7fff, V29); SPLAT(0x80000000, V30); SPLAT(0x7fc00000, V31)
	BEGIN; LOAD4
	ROUND_BF16(V0, 0); ROUND_BF16(V1, 1); ROUND_BF16(V2, 2); ROUND_BF16(V3, 3)
	VUZP2 V1.H8, V0.H8, V0.H8
	VUZP2 V3.H8, V2.H8, V1.H8
	STORE2; END

// Between integers. Only the source's sign matters when they widen, and neither when they narrow.

TEXT ·i8To16(SB), NOSPLIT, $0-24
	BEGIN; LOAD1
	WIDEN1(SXTL(BYTES))
	STORE2; END

TEXT ·u8To16(SB), NOSPLIT, $0-24
	BEGIN; LOAD1
	WIDEN1(UXTL(BYTES))
	STORE2; END

TEXT ·i8To32(SB), NOSPLIT, $0-24
	BEGIN; LOAD1
	WIDEN1(SXTL(BYTES))
	WIDEN2(SXTL(HALVES))
	STORE4; END

TEXT ·u8To32(SB), NOSPLIT, $0-24
	BEGIN; LOAD1
	WIDEN1(UXTL(BYTES))
	WIDEN2(UXTL(HALVES))
	STORE4; END

TEXT ·i16To32(SB), NOSPLIT, $0-24
	BEGIN; LOAD2
	WIDEN2(SXTL(HALVES))
	STORE4; END

TEXT ·u16To32(SB), NOSPLIT, $0-24
	BEGIN; LOAD2
	WIDEN2(UXTL(HALVES))
	STORE4; END

TEXT ·i32To64(SB), NOSPLIT, $0-24
	BEGIN; LOAD4
	WIDEN4(SXTL(WORDS))
	STORE8; END

TEXT ·u32To64(SB), NOSPLIT, $0-24
	BEGIN; LOAD4
	WIDEN4(UXTL(WORDS))
	STORE8; END

TEXT ·wrap16To8(SB), NOSPLIT, $0-24
	BEGIN; LOAD2
	NARROW2(XTN(BYTES))
	STORE1; END

TEXT ·wrap32To8(SB), NOSPLIT, $0-24
	BEGIN; LOAD4
	NARROW4(XTN(HALVES))
	NARROW2(XTN(BYTES))
	STORE1; END

TEXT ·wrap32To16(SB), NOSPLIT, $0-24
	BEGIN; LOAD4
	NARROW4(XTN(HALVES))
	STORE2; END

TEXT ·wrap64To32(SB), NOSPLIT, $0-24
	BEGIN; LOAD8
	NARROW8(XTN(WORDS))
	STORE4; END
