// Package ints has the few functions on integers that every scheduler needs.
package ints

// CeilDiv returns a/b rounded up, for a >= 0 and b > 0.
func CeilDiv[T int | int64](a, b T) T { return (a + b - 1) / b }

// Abs returns the magnitude of n.
func Abs[T int | int64](n T) T { return max(n, -n) }
