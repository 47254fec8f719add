//go:build z3

package smt

import (
	"bytes"
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tlc/tlc/internal/trusted/check"
	"github.com/tlc/tlc/ir"
)

// Each operator must give what ir says and nothing else, on variables and on a constant.
func TestZ3ComputesEveryOperator(t *testing.T) {
	var obligations []Obligation
	var want []string
	for _, op := range ir.Operators() {
		if !op.IsArithmetic() {
			continue
		}
		for _, values := range [][]int64{{-77, 5, 3}, {182, 3, 0}, {0, 66, 1}, {109, -42, 9}, {6, 6, 2}} {
			variables := ir.Indices(op.Arity())
			result, err := (&ir.Expr{Op: op, Args: variables}).Eval(ir.Env{Index: values})
			if err != nil {
				continue
			}
			var given []*ir.Expr
			for k, variable := range variables {
				given = append(given, ir.New(ir.Eq, variable, ir.Int(values[k])))
			}
			withConstant := append(ir.Indices(op.Arity()-1), ir.Int(values[op.Arity()-1]))
			for _, args := range [][]*ir.Expr{variables, withConstant} {
				for _, comparison := range []ir.Op{ir.Eq, ir.Ne} {
					claim := &ir.Expr{Op: comparison, Args: []*ir.Expr{{Op: op, Args: args}, ir.BigInt(result)}}
					obligations = append(obligations, Obligation{fmt.Sprint(claim, " at ", values), check.Goal{Given: given, Claim: claim}})
				}
				want = append(want, "unsat", "sat")
			}
		}
	}

	var queries bytes.Buffer
	require.NoError(t, Write(&queries, obligations))
	answers, err := Z3(t.Context(), &queries, 50_000_000)
	require.NoError(t, err)
	require.Len(t, answers, len(want))
	for k, answer := range answers {
		assert.Equal(t, want[k], answer, obligations[k].Name)
	}
}
