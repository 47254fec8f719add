//go:build !(amd64 || arm64 || loong64 || ppc64le || riscv64)

package ir

// Kernels and files treat elements as little-endian words, and positions as an int. On any other
// processor tlc would give wrong bytes, so it must not build there. Every package that handles a tensor
// imports this one, and the compiler's complaint about the next line quotes the reason.
const _ int = "tlc needs a 64-bit little-endian processor: amd64, arm64, loong64, ppc64le or riscv64"
