//go:build !purego

package kernel

import "golang.org/x/sys/cpu"

var (
	supported = detect()
	vectors   = [len(setNames)]*vectorKernels{AVX2: &kernelsAVX2, AVX512: &kernelsAVX512}
)

func detect() Set {
	switch x := &cpu.X86; {
	case !x.HasAVX2 || !x.HasBMI2:
		return Portable
	case x.HasAVX512F && x.HasAVX512BW && x.HasAVX512VL && x.HasAVX512DQ && x.HasAVX512VBMI:
		return AVX512
	}
	return AVX2
}
