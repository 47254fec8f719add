// Package guard gives tests memory between two inaccessible pages, so that a kernel that strays by
// one byte faults.
package guard

import (
	"os"
	"testing"
)

// An Arena is memory with a guard page at each end.
type Arena []byte

// New returns an arena of at least n bytes, which lasts as long as the test.
func New(t testing.TB, n int) Arena {
	t.Helper()
	page := os.Getpagesize()
	return fenced(t, (n/page+1)*page, page)
}

// Head returns the n bytes that follow the first guard page.
func (a Arena) Head(n int) []byte { return a[:n:n] }

// Tail returns the n bytes that end at the second guard page.
func (a Arena) Tail(n int) []byte { return a[len(a)-n:] }

// Bytes returns n bytes that end at a guard page.
func Bytes(t testing.TB, n int) []byte {
	t.Helper()
	return New(t, n).Tail(n)
}
