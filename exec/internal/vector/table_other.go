//go:build !amd64 || purego

package vector

import "github.com/tlc/tlc/exec/internal/kernel"

func generated(kernel.Set, operation) loop { return loop{} }

func generatedRuns(kernel.Set, int) runsLoop { return nil }

var links []Link

func runChain(kernel.Set, *instruction, int) {}
