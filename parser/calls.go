package parser

import (
	"slices"

	"github.com/tlc/tlc/internal/diagnose"
	"github.com/tlc/tlc/internal/diagnose/advice"
	"github.com/tlc/tlc/ir"
	"github.com/tlc/tlc/parser/lex"
	"github.com/tlc/tlc/parser/syntax"
)

func (v *Validator) chain(t *syntax.Tensor) ir.Chain {
	var chain ir.Chain
	if t.Source.Inner != nil {
		chain = v.chain(t.Source.Inner)
	} else {
		chain = append(make(ir.Chain, 0, 1+len(t.Steps)), v.source(t.Source))
	}
	for _, s := range t.Steps {
		v.spend(1, lex.At(s.Pos))
		chain = append(chain, v.step(s))
	}
	return chain
}

func (v *Validator) source(s *syntax.Source) *ir.Call {
	call := &ir.Call{Pos: lex.At(s.Pos)}
	switch {
	case s.Join != nil:
		call.Verb, _ = ir.VerbNamed(s.Join.Verb)
		v.leadingAxis(call, s.Join.Axis)
		if len(s.Join.Tensors) == 0 {
			diagnose.Fail(call.Pos, "%v needs a tensor; write %s", call.Verb, advice.Usage(call.Verb))
		}
		for _, t := range s.Join.Tensors {
			call.Tensors = append(call.Tensors, v.chain(t))
		}
	case s.Full != nil:
		call.Verb = ir.CallFull
		call.Scalar = syntax.ScalarNamed(s.Full.Type.Value, lex.At(s.Full.Type.Pos))
		call.Args = v.sizes(s.Full.Shape.Value)
		v.body(call, valueExpr, s.Full.Value)
	case s.Arange != nil:
		call.Verb = ir.CallArange
		call.Scalar = syntax.ScalarNamed(s.Arange.Type.Value, lex.At(s.Arange.Type.Pos))
		call.Args = v.sizes(s.Arange.Shape.Value)
	case s.Zip != nil:
		call.Verb = ir.CallZip
		for _, o := range s.Zip.Operands {
			call.Names = bind(call.Names, o.Name, call.Verb)
			if len(call.Names) > ir.MaxOperands {
				diagnose.Fail(lex.At(o.Name.Pos), "%w", ir.ErrOperands)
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

func (v *Validator) step(s *syntax.Step) *ir.Call {
	call := &ir.Call{Pos: lex.At(s.Pos)}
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

func (v *Validator) body(call *ir.Call, kind exprKind, exprs ...*syntax.Expression) {
	for _, e := range exprs {
		call.Body = append(call.Body, v.expr(e.Expr, scope{kind: kind, bound: call.Names}))
	}
}

func (v *Validator) size(written syntax.Value) *ir.Expr {
	return v.expr(written.Size(), scope{kind: sizeExpr})
}

// sizes returns one size for each value, or for each item if the only value is a list.
func (v *Validator) sizes(values ...syntax.Value) []*ir.Expr {
	if len(values) == 1 && values[0].IsList() {
		values = values[0].Items
	}
	sizes := make([]*ir.Expr, len(values))
	for i, written := range values {
		checkRank(i+1, written.Pos)
		sizes[i] = v.size(written)
	}
	return sizes
}

// leadingAxis checks the axis that stands before the tensors of concat, stack and take.
func (v *Validator) leadingAxis(call *ir.Call, a *syntax.Argument) {
	if a.Key != "" && a.Key != "axis" || a.Expr == nil || v.symbols[a.Expr.Name].role == tensorRole {
		diagnose.Fail(a.Pos, "the axis comes first; write %s", advice.Usage(call.Verb))
	}
	call.Args = []*ir.Expr{v.size(a.Value)}
}

func (v *Validator) pull(call *ir.Call, p *syntax.Pull) {
	call.Verb, _ = ir.VerbNamed(p.Verb)
	if call.Verb == ir.CallPullFlat && (len(p.Axes) != 1 || len(p.Coords) != 1) {
		diagnose.Fail(call.Pos, "pull_flat maps one index to one index; write %s", advice.Usage(call.Verb))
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

func (v *Validator) slice(call *ir.Call, s *syntax.Slice) {
	call.Verb = ir.CallSlice
	part := func(e *syntax.Expression) *ir.Expr { return v.optionalExpr(e, scope{kind: sizeExpr}) }
	for _, written := range s.Selectors {
		selector := ir.Selector{Pos: lex.At(written.Pos), Ellipsis: written.Ellipsis, Start: part(written.Start)}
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

func (v *Validator) plain(call *ir.Call, p *syntax.Plain) {
	verb, ok := ir.VerbNamed(p.Verb)
	if !ok || verb.IsSource() {
		argument := ""
		if len(p.Args) == 1 {
			argument = p.Args[0].Word()
		}
		diagnose.Fail(call.Pos, "%s", advice.UnknownStep(p.Verb, argument))
	}
	call.Verb = verb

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
			args[2] = &syntax.Value{Expr: &ir.Expr{Op: ir.Const, Int: 1, Pos: call.Pos}}
		}
		call.Args = v.sizes(*args[0], *args[1], *args[2])
	case ir.CallPad:
		v.pad(call, match(call, p.Args, 3, "axis", "before", "after", "mode", "value"))
	case ir.CallBitcast:
		to := match(call, p.Args, 1, "type")[0]
		call.Scalar = syntax.ScalarNamed(to.Word(), to.Pos)
	case ir.CallCast:
		args := match(call, p.Args, 1, "type", "saturate")
		call.Scalar = syntax.ScalarNamed(args[0].Word(), args[0].Pos)
		call.Saturate = args[1] != nil && args[1].Flag("saturate")
	default:
		v.einops(call, p.Args)
	}
}

// list returns arguments that are all sizes. As in NumPy, they may be one list, called key.
func (v *Validator) list(call *ir.Call, args []*syntax.Argument, key string) []*ir.Expr {
	values := make([]syntax.Value, len(args))
	for i, a := range args {
		values[i] = a.Value
		if a.Key != "" && a.Key != key {
			diagnose.Fail(a.KeyPos, "%s", advice.UnknownArgument(call.Verb, a.Key))
		}
	}
	if k := slices.IndexFunc(args, func(a *syntax.Argument) bool { return a.Key == key }); k >= 0 && len(args) > 1 {
		diagnose.Fail(args[k].KeyPos, "%v takes no %s= here; write %s", call.Verb, key, advice.Usage(call.Verb))
	}
	return v.sizes(values...)
}

// match pairs arguments with parameters as Python does. The first few parameters are required.
func match(call *ir.Call, args []*syntax.Argument, required int, parameters ...string) []*syntax.Value {
	values := make([]*syntax.Value, len(parameters))
	for i, a := range args {
		k := slices.Index(parameters, a.Key)
		switch {
		case a.Key == "" && i > 0 && args[i-1].Key != "":
			diagnose.Fail(a.Pos, "an argument without a name cannot follow %s=", args[i-1].Key)
		case a.Key == "" && i >= len(parameters):
			diagnose.Fail(a.Pos, "too many arguments; write %s", advice.Usage(call.Verb))
		case a.Key == "":
			k = i
		case k < 0:
			diagnose.Fail(a.KeyPos, "%s", advice.UnknownArgument(call.Verb, a.Key))
		case values[k] != nil:
			diagnose.Fail(a.KeyPos, "%s is given twice; write %s", a.Key, advice.Usage(call.Verb))
		}
		values[k] = &a.Value
	}
	if k := slices.Index(values[:required], nil); k >= 0 {
		diagnose.Fail(call.Pos, "%v lacks its argument %s; write %s", call.Verb, parameters[k], advice.Usage(call.Verb))
	}
	return values
}

func (v *Validator) pad(call *ir.Call, args []*syntax.Value) {
	call.Args = v.sizes(*args[0], *args[1], *args[2])
	if written := args[3]; written != nil {
		mode, ok := ir.PadModeNamed(written.Word())
		if !ok {
			diagnose.Fail(written.Pos, "%s", advice.UnknownMode(written.Word()))
		}
		call.Mode = mode
	}
	if fill := args[4]; fill != nil {
		call.Body = []*ir.Expr{v.expr(fill.Size(), scope{kind: valueExpr})}
		if call.Mode != ir.PadConstant && !fill.Expr.Is(0) {
			diagnose.Fail(fill.Pos, `mode="%v" takes no value; only mode="constant" does`, call.Mode)
		}
	}
}
