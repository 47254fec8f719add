// Package machine holds what exec knows of the processor: its instructions, and the sizes that suit it.
package machine

import "github.com/klauspost/cpuid/v2"

// Line is the size of a cache line in bytes.
const Line = 64

// HasAVX2 reports whether the processor runs every instruction of the AVX2 kernels.
func HasAVX2() bool { return cpuid.CPU.Supports(cpuid.AVX, cpuid.AVX2, cpuid.BMI2, cpuid.F16C) }

// HasAVX512 is HasAVX2 for the AVX-512 kernels.
func HasAVX512() bool {
	return HasAVX2() && cpuid.CPU.Supports(cpuid.AVX512F, cpuid.AVX512BW, cpuid.AVX512VL, cpuid.AVX512DQ, cpuid.AVX512VBMI)
}
