package parser

import (
	"github.com/tlc/tlc/ir"
	"github.com/tlc/tlc/parser/internal/resolve"
)

// An Input is what is known of the data for one input.
type Input = resolve.Input

// ErrRankUnknown is wrapped by the error for an input whose rank nothing gives.
var ErrRankUnknown = resolve.ErrRankUnknown

// Graph gives every tensor of a checked program its type and shape. params overrides params and
// fixes sizes. inputs describes the first inputs; the others stay open.
func Graph(p *ir.Program, params map[string]int64, inputs []Input) (*ir.Graph, error) {
	return resolve.Graph(p, params, inputs)
}

// CheckSetting returns an error unless name is a param or a size of p that can take the value.
func CheckSetting(p *ir.Program, name string, value int64) error {
	return resolve.CheckSetting(p, name, value)
}
