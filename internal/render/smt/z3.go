//go:build z3

package smt

import (
	"context"
	"fmt"
	"io"
	"os/exec"
	"strings"
)

// Z3 returns z3's answer to each query: "sat", "unsat" or "unknown". It is for tests. effort limits
// each query in z3's own steps, so that the answers do not depend on the machine.
func Z3(ctx context.Context, queries io.Reader, effort int) ([]string, error) {
	command := exec.CommandContext(ctx, "z3", "-in", fmt.Sprint("rlimit=", effort))
	command.Stdin = queries
	output, err := command.CombinedOutput()
	if err != nil {
		return nil, fmt.Errorf("z3: %w: %s", err, output)
	}
	return strings.Fields(string(output)), nil
}
