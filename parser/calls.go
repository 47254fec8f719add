package parser

import (
	"slices"
	"strings"

	"github.com/tlc/tlc/internal/diagnose"
	"github.com/tlc/tlc/ir"
)

func (v *validator) chain(t *tensor) ir.Chain {
	var chain ir.Chain
	if t.Source.Inner != nil {
		chain = v.chain(t.Source.Inner)
	} else {
		chain = append(make(ir.Chain, 0, 1+len(t.Steps)), v.source(t.Source))
	}
	for _, s := range t.Steps {
		v.spend(1, at(s.Pos))
		chain = append(chain, v.step(s))
	}
	return chain
}

func (v *validator) source(s *source) *ir.Call {
	call := &ir.Call{Pos: at(s.Pos)}
	switch {
	case s.Join != nil:
		call.Verb, _ = ir.VerbNamed(s.Join.Verb)
		v.leadingAxis(call, s.Join.Axis)
		if len(s.Join.Tensors) == 0 {
			diagnose.Fail(call.Pos, "%v needs a tensor; write %s", call.Verb, usage[call.Verb])
		}
		for _, t := range s.Join.Tensors {
			call.Tensors = append(call.Tensors, v.chain(t))
		}
	case s.Full != nil:
		call.Verb = ir.CallFull
		call.Scalar = scalarNamed(s.Full.Type.Value, at(s.Full.Type.Pos))
		call.Args = v.sizes(s.Full.Shape.value)
		v.body(call, valueExpr, s.Full.Value)
	case s.Arange != nil:
		call.Verb = ir.CallArange
		call.Scalar = scalarNamed(s.Arange.Type.Value, at(s.Arange.Type.Pos))
		call.Args = v.sizes(s.Arange.Shape.value)
	case s.Zip != nil:
		call.Verb = ir.CallZip
		for _, o := range s.Zip.Operands {
			call.Names = bind(call.Names, o.Name, call.Verb)
			if len(call.Names) > ir.MaxOperands {
				diagnose.Fail(at(o.Name.Pos), "%w", ir.ErrOperands)
			}
			call.Tensors = append(call.Tensors, v.chain(o.Tensor))
		}
		v.body(call, valueExpr, s.Zip.Value)
	default:
		v.use(s.Name, call.Pos, tensorRole, nil)
		call.Names = []string{s.Name}
		return call
	}
	v.spend(1, call.Pos)
	return call
}

func (v *validator) step(s *step) *ir.Call {
	call := &ir.Call{Pos: at(s.Pos)}
	switch {
	case s.Pull != nil:
		v.pull(call, s.Pull)
	case s.Slice != nil:
		v.slice(call, s.Slice)
	case s.Take != nil:
		call.Verb = ir.CallTake
		v.leadingAxis(call, s.Take.Axis)
		call.Tensors = []ir.Chain{v.chain(s.Take.Indices)}
	case s.Map != nil:
		call.Verb = ir.CallMap
		call.Names = bind(call.Names, s.Map.Name, call.Verb)
		v.body(call, valueExpr, s.Map.Value)
	default:
		v.plain(call, s.Plain)
	}
	return call
}

func (v *validator) body(call *ir.Call, kind exprKind, exprs ...*expression) {
	for _, e := range exprs {
		call.Body = append(call.Body, v.expr(e.expr, scope{kind: kind, bound: call.Names}))
	}
}

func (v *validator) size(written value) *ir.Expr {
	return v.expr(written.size(), scope{kind: sizeExpr})
}

// sizes returns one size for each value, or for each item if the only value is a list.
func (v *validator) sizes(values ...value) []*ir.Expr {
	if len(values) == 1 && values[0].isList() {
		values = values[0].items
	}
	sizes := make([]*ir.Expr, len(values))
	for i, written := range values {
		checkRank(i+1, written.pos)
		sizes[i] = v.size(written)
	}
	return sizes
}

// leadingAxis checks the axis that stands before the tensors of concat, stack and take.
func (v *validator) leadingAxis(call *ir.Call, a *argument) {
	if a.key != "" && a.key != "axis" || a.expr == nil || v.symbols[a.expr.Name].role == tensorRole {
		diagnose.Fail(a.pos, "the axis comes first; write %s", usage[call.Verb])
	}
	call.Args = []*ir.Expr{v.size(a.value)}
}

func (v *validator) pull(call *ir.Call, p *pull) {
	call.Verb, _ = ir.VerbNamed(p.Verb)
	if call.Verb == ir.CallPullFlat && (len(p.Axes) != 1 || len(p.Coords) != 1) {
		diagnose.Fail(call.Pos, "pull_flat maps one index to one index; write %s", usage[call.Verb])
	}
	checkRank(max(len(p.Axes), len(p.Coords)), call.Pos)
	for _, a := range p.Axes {
		call.Names = bind(call.Names, a.Name, call.Verb)
		if call.Verb == ir.CallPullFlat {
			call.Args = v.sizes(*a.Size)
		} else {
			call.Args = append(call.Args, v.size(*a.Size))
		}
	}
	v.body(call, indexExpr, p.Coords...)
}

func (v *validator) slice(call *ir.Call, s *slice) {
	call.Verb = ir.CallSlice
	part := func(e *expression) *ir.Expr { return v.optionalExpr(e, scope{kind: sizeExpr}) }
	for _, written := range s.Selectors {
		selector := ir.Selector{Pos: at(written.Pos), Ellipsis: written.Ellipsis, Start: part(written.Start)}
		switch {
		case written.Bounds != nil:
			selector.Stop = part(written.Bounds.Stop)
			selector.Stride = part(written.Bounds.Stride)
		case !written.Ellipsis:
			selector.Single = true
		case slices.ContainsFunc(call.Selectors, func(s ir.Selector) bool { return s.Ellipsis }):
			diagnose.Fail(selector.Pos, `slice can have only one "..."`)
		}
		call.Selectors = append(call.Selectors, selector)
	}
}

func (v *validator) plain(call *ir.Call, p *plain) {
	verb, ok := ir.VerbNamed(p.Verb)
	if !ok || verb.IsSource() {
		failStep(p.Verb, call.Pos, p.Args)
	}
	call.Verb = verb
	failIfOrdered(call, p.Args)

	switch verb {
	case ir.CallPermute:
		call.Args = v.list(call, p.Args, "axes")
	case ir.CallFlip:
		call.Args = v.list(call, p.Args, "axis")
		if len(call.Args) == 0 && len(p.Args) > 0 {
			diagnose.Fail(call.Pos, "an empty list of axes flips nothing; write flip() to flip them all")
		}
	case ir.CallReshape, ir.CallBroadcast:
		call.Args = v.list(call, p.Args, "shape")
	case ir.CallFlatten:
		match(call, p.Args, 0)
	case ir.CallRoll:
		args := match(call, p.Args, 2, "axis", "shift")
		call.Args = v.sizes(*args[0], *args[1])
	case ir.CallWindow:
		args := match(call, p.Args, 2, "axis", "size", "step")
		if args[2] == nil {
			args[2] = &value{expr: &ir.Expr{Op: ir.Const, Int: 1, Pos: call.Pos}}
		}
		call.Args = v.sizes(*args[0], *args[1], *args[2])
	case ir.CallPad:
		v.pad(call, match(call, p.Args, 3, "axis", "before", "after", "mode", "value"))
	case ir.CallBitcast:
		to := match(call, p.Args, 1, "type")[0]
		call.Scalar = scalarNamed(to.word(), to.pos)
	case ir.CallCast:
		args := match(call, p.Args, 1, "type", "saturate")
		call.Scalar = scalarNamed(args[0].word(), args[0].pos)
		call.Saturate = args[1] != nil && args[1].flag("saturate")
	default:
		v.einops(call, p.Args)
	}
}

// list returns arguments that are all sizes. As in NumPy, they may be one list, called key.
func (v *validator) list(call *ir.Call, args []*argument, key string) []*ir.Expr {
	values := make([]value, len(args))
	for i, a := range args {
		values[i] = a.value
		if a.key != "" && (a.key != key || len(args) > 1) {
			diagnose.Fail(a.keyPos, "%v takes no %s= here; write %s", call.Verb, a.key, usage[call.Verb])
		}
	}
	return v.sizes(values...)
}

// match pairs arguments with parameters as Python does. The first few parameters are required.
func match(call *ir.Call, args []*argument, required int, parameters ...string) []*value {
	values := make([]*value, len(parameters))
	for i, a := range args {
		k := slices.Index(parameters, a.key)
		switch {
		case a.key == "" && i > 0 && args[i-1].key != "":
			diagnose.Fail(a.pos, "an argument without a name cannot follow %s=", args[i-1].key)
		case a.key == "" && i >= len(parameters):
			diagnose.Fail(a.pos, "too many arguments; write %s", usage[call.Verb])
		case a.key == "":
			k = i
		case k < 0:
			diagnose.Fail(a.keyPos, "%v has no argument %s; write %s", call.Verb, a.key, usage[call.Verb])
		case values[k] != nil:
			diagnose.Fail(a.keyPos, "%s is given twice; write %s", a.key, usage[call.Verb])
		}
		values[k] = &a.value
	}
	if k := slices.Index(values[:required], nil); k >= 0 {
		diagnose.Fail(call.Pos, "%v lacks its argument %s; write %s", call.Verb, parameters[k], usage[call.Verb])
	}
	return values
}

func (v *validator) pad(call *ir.Call, args []*value) {
	call.Args = v.sizes(*args[0], *args[1], *args[2])
	if mode := args[3]; mode != nil {
		modes := spellings(ir.PadConstant, ir.PadWrap)
		k := slices.Index(modes, mode.word())
		if k < 0 {
			diagnose.Fail(mode.pos, "the pad modes are %s, not %s%s",
				strings.Join(modes, ", "), diagnose.Quote(mode.word()), advise(mode.word(), modeHabits, modes))
		}
		call.Mode = ir.PadMode(k)
	}
	if fill := args[4]; fill != nil {
		call.Body = []*ir.Expr{v.expr(fill.size(), scope{kind: valueExpr})}
		if call.Mode != ir.PadConstant && !fill.expr.Is(0) {
			diagnose.Fail(fill.pos, `mode="%v" takes no value; only mode="constant" does`, call.Mode)
		}
	}
}
