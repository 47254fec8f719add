//go:build !amd64 || purego

package kernel

const supported = Portable

var vectors [len(setNames)]*vectorKernels
