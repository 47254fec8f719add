package parser

import (
	"github.com/tlc/tlc/ir"
	"github.com/tlc/tlc/parser/internal/resolve"
	"github.com/tlc/tlc/parser/internal/sizes"
)

type (
	// A Setup is all that a program is given from outside.
	Setup = resolve.Setup
	// An Input is what is known of the data for one input.
	Input = resolve.Input
	// An Assumption is a condition from outside the program.
	Assumption = resolve.Assumption
	// A Focus is one step or one assert of a program.
	Focus = resolve.Focus
	// A Normalizer proposes simpler forms of open sizes, with proofs.
	Normalizer = sizes.Normalizer
	// A Step is a part of a Normalizer's argument.
	Step = sizes.Step
	// A Refusal is the error for sizes that a program does not accept.
	Refusal = resolve.Refusal
)

var (
	// ErrRankUnknown is wrapped by the error for an input whose rank nothing gives.
	ErrRankUnknown = resolve.ErrRankUnknown
	// ErrUnknownName is wrapped by the error for an Assumption that names what the program lacks.
	ErrUnknownName = resolve.ErrUnknownName
)

// Resolve gives every tensor of a checked program its type and shape.
func Resolve(p *ir.Program, setup Setup) (*ir.Graph, error) { return resolve.Graph(p, setup) }

// Graph is [Resolve] for a setup that has only params and inputs. It leaves open sizes as they are written.
func Graph(p *ir.Program, params map[string]int64, inputs []Input) (*ir.Graph, error) {
	return Resolve(p, Setup{Params: params, Inputs: inputs})
}

// CheckSetting returns an error unless name is a param or a size of p that can take the value.
func CheckSetting(p *ir.Program, name string, value int64) error {
	return resolve.CheckSetting(p, name, value)
}

// AxisNames names the size of each axis of a shape, for [Input.Axes].
func AxisNames(shape []*ir.Expr) []string {
	names := resolve.NumberedAxes(len(shape))
	for k, size := range shape {
		if size.Op == ir.Name {
			names[k] = size.Name
		}
	}
	return names
}
