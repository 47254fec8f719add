//go:build !amd64 || purego

package kernel

const supported = Portable
