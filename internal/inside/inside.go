// Package inside lets the command reach what package tlc does not export.
package inside

import (
	"github.com/tlc/tlc/certify"
	"github.com/tlc/tlc/ir"
	"github.com/tlc/tlc/tensor"
)

// Resolve returns a *tlc.Program's statements, and its graph for the inputs. Package tlc sets it.
var Resolve func(program any, inputs []*tensor.Spec) (*ir.Program, certify.Subject, error)
