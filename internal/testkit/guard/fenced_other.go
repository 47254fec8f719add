//go:build !unix

package guard

import "testing"

// fenced has no guard pages here, so tests check values only.
func fenced(_ testing.TB, n, _ int) []byte { return make([]byte, n) }
