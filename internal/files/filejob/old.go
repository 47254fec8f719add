package filejob

import (
	"context"
	"fmt"
	"strings"

	"github.com/tlc/tlc"
	"github.com/tlc/tlc/internal/files/catalog"
)

// Inputs is OpenInputs for names alone.
func Inputs(ctx context.Context, files Opener, names, operands []string) ([]*catalog.Tensor, error) {
	var text strings.Builder
	for _, name := range names {
		fmt.Fprintf(&text, "input %s ", name)
	}
	program, err := tlc.Parse("", text.String()+"assert all(i: 1 -> 1)")
	if err != nil {
		return nil, err
	}
	return OpenInputs(ctx, files, program, operands, nil)
}

// Bind is BindInputs without a context.
func Bind(program *tlc.Program, inputs ...*catalog.Tensor) (*tlc.Plan, error) {
	return BindInputs(context.Background(), program, inputs...)
}
