package resolve

import (
	"iter"
	"slices"
	"strconv"
	"strings"

	"github.com/tlc/tlc/ir"
)

// An input that is declared with "...", or with no shape, may get its rank from its first step. Each
// axis that the declaration leaves out then has an open size of its own, so the step's needs are
// requirements like any other.

// openShape returns the shape of an input of whose data nothing is known.
func (r *resolver) openShape(s *ir.Statement, in Input) []*ir.Expr {
	ellipsis := slices.Index(s.Shape, nil)
	if ellipsis < 0 {
		return r.shape(s.Shape)
	}
	names := r.axisNames(s, in)
	hidden := len(names) - (len(s.Shape) - 1)
	if names == nil || hidden < 0 {
		r.fail("the rank of input %s is not known; declare it, as in %[1]s: [n, m], or %w", s.Name, ErrRankUnknown)
	}
	shape := r.shape(s.Shape[:ellipsis])
	for _, name := range names[ellipsis:][:hidden] {
		if r.declares(name) {
			name += "_size"
		}
		shape = append(shape, r.open(r.unusedName(name)))
	}
	return append(shape, r.shape(s.Shape[ellipsis+1:])...)
}

// nameAxes lets what is imposed use the names of an input's axes, also when its shape is known.
func (r *resolver) nameAxes(s *ir.Statement, in Input) {
	if len(r.setup.Imposed) == 0 || !slices.Contains(s.Shape, nil) {
		return
	}
	names := r.axisNames(s, in)
	if len(names) != len(in.Shape) {
		return
	}
	if r.axisSizes == nil {
		r.axisSizes = map[string]*ir.Expr{}
	}
	for k, name := range names {
		if r.axisSizes[name] == nil {
			r.axisSizes[name] = in.Shape[k]
		}
	}
}

// axisNames returns a name for the size of each axis of an input, or nil if nothing gives its rank.
func (r *resolver) axisNames(s *ir.Statement, in Input) []string {
	for chain := range chains(r.program) {
		if len(chain) < 2 || chain[0].Verb != ir.CallName || chain[0].Names[0] != s.Name {
			continue
		}
		if names := axesRead(chain[1]); names != nil {
			return names
		}
	}
	return in.Axes
}

// axesRead names the axes of the tensor that a step reads, or returns nil if it takes several ranks.
func axesRead(step *ir.Call) []string {
	switch step.Verb {
	case ir.CallPermute:
		if len(step.Args) > 0 {
			return NumberedAxes(len(step.Args))
		}
	case ir.CallPull, ir.CallReindex:
		return NumberedAxes(len(step.Body))
	case ir.CallRearrange, ir.CallRepeat:
		return patternAxes(step.Pattern)
	}
	return nil
}

// NumberedAxes returns the names n0, n1 and so on.
func NumberedAxes(rank int) []string {
	names := make([]string, rank)
	for k := range names {
		names[k] = "n" + strconv.Itoa(k)
	}
	return names
}

// patternAxes names each axis on the left of a pattern after its group: h for h, and h_p for (h p).
func patternAxes(p *ir.Pattern) []string {
	names := NumberedAxes(len(p.Left))
	for k, group := range p.Left {
		if group.Spread {
			return nil
		}
		var words []string
		for _, axis := range group.Axes {
			if name := p.Axes[axis].Name; strings.Trim(name, ".0123456789") != "" {
				words = append(words, name)
			}
		}
		if len(words) > 0 {
			names[k] = strings.Join(words, "_")
		}
	}
	return names
}

// chains yields every chain that a program writes, those within calls too.
func chains(p *ir.Program) iter.Seq[ir.Chain] {
	return func(yield func(ir.Chain) bool) {
		var pending []ir.Chain
		for i := range p.Statements {
			pending = append(pending, p.Statements[i].Tensor, p.Statements[i].Other)
			for ; len(pending) > 0; pending = pending[1:] {
				if !yield(pending[0]) {
					return
				}
				for _, call := range pending[0] {
					pending = append(pending, call.Tensors...)
				}
			}
		}
	}
}
