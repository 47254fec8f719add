// Package neon has the vector kernels for arm64: transposes, a byte shuffle and casts. Every arm64
// processor has these instructions. Elsewhere, and under the build tag purego, the package is empty.
package neon
