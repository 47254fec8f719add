//go:build !purego

package neon

import (
	"unsafe"

	"github.com/tlc/tlc/ir"
)

// A Cast converts elements as [ir.ApplyScalar] does, bit for bit.
type Cast struct {
	From, To ir.Scalar
	// Run converts n elements, a positive multiple of 16.
	Run func(dst, src unsafe.Pointer, n int)
}

// Casts has all that there are.
var Casts = []Cast{
	{ir.I8, ir.F32, i8ToF32},
	{ir.U8, ir.F32, u8ToF32},
	{ir.I16, ir.F32, i16ToF32},
	{ir.U16, ir.F32, u16ToF32},
	{ir.I32, ir.F32, i32ToF32},
	{ir.U32, ir.F32, u32ToF32},
	{ir.I32, ir.F64, i32ToF64},
	{ir.I64, ir.F64, i64ToF64},

	{ir.F32, ir.I8, f32ToI8},
	{ir.F32, ir.U8, f32ToU8},
	{ir.F32, ir.I16, f32ToI16},
	{ir.F32, ir.U16, f32ToU16},
	{ir.F32, ir.I32, f32ToI32},
	{ir.F32, ir.U32, f32ToU32},
	{ir.F64, ir.I32, f64ToI32},
	{ir.F64, ir.I64, f64ToI64},

	{ir.F16, ir.F32, f16ToF32},
	{ir.F32, ir.F16, f32ToF16},
	{ir.F32, ir.F64, f32ToF64},
	{ir.F64, ir.F32, f64ToF32},
	{ir.BF16, ir.F32, bf16ToF32},
	{ir.F32, ir.BF16, f32ToBF16},

	{ir.I8, ir.I16, i8To16}, {ir.I8, ir.U16, i8To16},
	{ir.U8, ir.I16, u8To16}, {ir.U8, ir.U16, u8To16},
	{ir.I8, ir.I32, i8To32}, {ir.I8, ir.U32, i8To32},
	{ir.U8, ir.I32, u8To32}, {ir.U8, ir.U32, u8To32},
	{ir.I16, ir.I32, i16To32}, {ir.I16, ir.U32, i16To32},
	{ir.U16, ir.I32, u16To32}, {ir.U16, ir.U32, u16To32},
	{ir.I32, ir.I64, i32To64}, {ir.I32, ir.U64, i32To64},
	{ir.U32, ir.I64, u32To64}, {ir.U32, ir.U64, u32To64},
	{ir.I16, ir.I8, wrap16To8}, {ir.I16, ir.U8, wrap16To8}, {ir.U16, ir.I8, wrap16To8}, {ir.U16, ir.U8, wrap16To8},
	{ir.I32, ir.I8, wrap32To8}, {ir.I32, ir.U8, wrap32To8}, {ir.U32, ir.I8, wrap32To8}, {ir.U32, ir.U8, wrap32To8},
	{ir.I32, ir.I16, wrap32To16}, {ir.I32, ir.U16, wrap32To16}, {ir.U32, ir.I16, wrap32To16}, {ir.U32, ir.U16, wrap32To16},
	{ir.I64, ir.I32, wrap64To32}, {ir.I64, ir.U32, wrap64To32}, {ir.U64, ir.I32, wrap64To32}, {ir.U64, ir.U32, wrap64To32},
}

//go:noescape
func i8ToF32(dst, src unsafe.Pointer, n int)

//go:noescape
func u8ToF32(dst, src unsafe.Pointer, n int)

//go:noescape
func i16ToF32(dst, src unsafe.Pointer, n int)

//go:noescape
func u16ToF32(dst, src unsafe.Pointer, n int)

//go:noescape
func i32ToF32(dst, src unsafe.Pointer, n int)

//go:noescape
func u32ToF32(dst, src unsafe.Pointer, n int)

//go:noescape
func i32ToF64(dst, src unsafe.Pointer, n int)

//go:noescape
func i64ToF64(dst, src unsafe.Pointer, n int)

//go:noescape
func f32ToI8(dst, src unsafe.Pointer, n int)

//go:noescape
func f32ToU8(dst, src unsafe.Pointer, n int)

//go:noescape
func f32ToI16(dst, src unsafe.Pointer, n int)

//go:noescape
func f32ToU16(dst, src unsafe.Pointer, n int)

//go:noescape
func f32ToI32(dst, src unsafe.Pointer, n int)

//go:noescape
func f32ToU32(dst, src unsafe.Pointer, n int)

//go:noescape
func f64ToI32(dst, src unsafe.Pointer, n int)

//go:noescape
func f64ToI64(dst, src unsafe.Pointer, n int)

//go:noescape
func f16ToF32(dst, src unsafe.Pointer, n int)

//go:noescape
func f32ToF16(dst, src unsafe.Pointer, n int)

//go:noescape
func f32ToF64(dst, src unsafe.Pointer, n int)

//go:noescape
func f64ToF32(dst, src unsafe.Pointer, n int)

//go:noescape
func bf16ToF32(dst, src unsafe.Pointer, n int)

//go:noescape
func f32ToBF16(dst, src unsafe.Pointer, n int)

//go:noescape
func i8To16(dst, src unsafe.Pointer, n int)

//go:noescape
func u8To16(dst, src unsafe.Pointer, n int)

//go:noescape
func i8To32(dst, src unsafe.Pointer, n int)

//go:noescape
func u8To32(dst, src unsafe.Pointer, n int)

//go:noescape
func i16To32(dst, src unsafe.Pointer, n int)

//go:noescape
func u16To32(dst, src unsafe.Pointer, n int)

//go:noescape
func i32To64(dst, src unsafe.Pointer, n int)

//go:noescape
func u32To64(dst, src unsafe.Pointer, n int)

//go:noescape
func wrap16To8(dst, src unsafe.Pointer, n int)

//go:noescape
func wrap32To8(dst, src unsafe.Pointer, n int)

//go:noescape
func wrap32To16(dst, src unsafe.Pointer, n int)

//go:noescape
func wrap64To32(dst, src unsafe.Pointer, n int)
