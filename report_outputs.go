package tlc

import (
	"context"
	"fmt"
	"strings"

	"github.com/tlc/tlc/certify"
	"github.com/tlc/tlc/exec"
	"github.com/tlc/tlc/internal/trusted/chain"
	"github.com/tlc/tlc/ir"
)

// A TensorInfo describes an input or an output, in the language's syntax.
type TensorInfo struct {
	Name  string   `json:"name"`
	Type  string   `json:"type,omitempty"`
	Shape []string `json:"shape"`
	// Map gives an output's element from flat positions in the inputs, after any named subterms.
	Map []string `json:"map,omitempty"`
	// The rest is set for an output whose sizes are known.
	Loops    []string `json:"loops,omitempty"`    // each certified region
	Schedule []string `json:"schedule,omitempty"` // how this machine would run them, if the type is known
	Moves    *bool    `json:"moves_data,omitempty"`
}

func describeAll(tensors []ir.Named) []TensorInfo {
	infos := make([]TensorInfo, len(tensors))
	for i, t := range tensors {
		infos[i] = TensorInfo{Name: t.Name, Type: t.Node.Type.String(), Shape: []string{}}
		for _, size := range t.Node.Shape {
			infos[i].Shape = append(infos[i].Shape, size.String())
		}
	}
	return infos
}

// describeOutputs adds each output's map and, for known sizes, its loops.
func (r *Report) describeOutputs(ctx context.Context) error {
	r.maps = r.result.Maps
	if r.result.Plan == nil && r.maps == nil {
		return nil
	}
	for i, output := range r.subject.Graph().Outputs {
		n := chain.AsStored(output.Node)
		if r.result.Plan != nil {
			r.maps = append(r.maps, certify.Map(ctx, search, n))
		}
		r.Outputs[i].Map = assignment(output.Name, ir.Indices(len(n.Shape)), r.maps[i])
	}
	if r.result.Plan == nil {
		return nil
	}
	return r.describePlan(r.result.Plan)
}

// assignment writes name[index] = value, after a line for each large shared subterm.
func assignment(name string, index []*ir.Expr, value *ir.Expr) (lines []string) {
	lets, texts := ir.Printer{}.Share(value)
	for _, let := range lets {
		lines = append(lines, let.Name+" = "+let.Text)
	}
	return append(lines, name+ir.ShapeString(index)+" = "+texts[0])
}

func (r *Report) describePlan(plan *certify.Plan) error {
	loops, err := plan.Loops()
	if err != nil {
		return err
	}

	// How the loops would run depends on the types.
	typed := true
	for _, input := range loops.Inputs {
		typed = typed && input.Type.Known()
	}
	var runner *exec.Runner
	if typed {
		runner, err = exec.New(plan, exec.Options{})
		if err != nil {
			return err
		}
	}

	for i, output := range loops.Outputs {
		info := &r.Outputs[i]
		for _, region := range output.Regions {
			info.Loops = append(info.Loops, describeRegion(output.Name, region))
		}
		_, unmoved := output.Unmoved()
		info.Moves = new(!unmoved && len(output.Regions) > 0)
		if typed {
			info.Schedule = runner.Schedule(i)
		}
	}
	return nil
}

func describeRegion(output string, region ir.Region) string {
	text := strings.Join(assignment(output, []*ir.Expr{region.Target.Expr()}, region.Value), "; ")
	if !region.Valid.Is(1) {
		text += ", with indices checked first"
	}
	var loops []string
	for k, i := range ir.Indices(len(region.Extents)) {
		loops = append(loops, fmt.Sprintf("%v < %d", i, region.Extents[k]))
	}
	if len(loops) == 0 {
		return text
	}
	return "for " + strings.Join(loops, ", ") + ": " + text
}
