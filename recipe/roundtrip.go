package recipe

import (
	"context"
	"encoding/hex"
	"slices"

	"github.com/tlc/tlc"
	"github.com/tlc/tlc/ir"
	"github.com/tlc/tlc/recipe/internal/ast"
	"github.com/tlc/tlc/tensor"
)

// A roundTrip cancels the applications of one clause's rule against those of its inverse:
//
//	inverse(forward(x1, …, xn))[k] = xk
//
// once that is proved for the two bound rules. Stacks and their pieces cancel as they are made.
type roundTrip struct {
	*inverter
	forward *ast.Clause
	undone  map[*value]*value
}

// undo returns a value that equals v, with what can be cancelled cancelled.
func (t roundTrip) undo(ctx context.Context, v *value) *value {
	if t.undone[v] == nil {
		t.undone[v] = v
		switch v.kind {
		case pieceValue:
			t.undone[v] = pieceOf(t.undo(ctx, v.args[0]), v.index)
		case resultValue:
			back := v.args[0]
			if forward := t.applicationBehind(back); forward != nil && t.undoes(ctx, forward.rule, back.rule) {
				t.undone[v] = forward.args[v.index[0]]
			}
		}
	}
	return t.undone[v]
}

// applicationBehind returns the application of the forward rule whose outputs, in order, are back's inputs; or nil.
func (t roundTrip) applicationBehind(back *value) *value {
	for _, input := range back.args {
		if input.kind != resultValue {
			continue
		}
		forward := input.args[0]
		if forward.rule.clause == t.forward && len(back.outputs) == len(forward.args) && slices.EqualFunc(back.args, forward.outputs, sameValue) {
			return forward
		}
	}
	return nil
}

// undoes reports whether back is proved to give each input of forward back, whatever its elements.
func (t roundTrip) undoes(ctx context.Context, forward, back *boundRule) bool {
	pair := [2]*boundRule{forward, back}
	if _, known := t.proved[pair]; !known {
		t.proved[pair] = changesNothing(ctx, forward, back) || forward.changesTypes() && isProvedInverse(ctx, forward, back)
	}
	return t.proved[pair]
}

// changesNothing tries to prove, as asserts, that forward and then back give each input again.
func changesNothing(ctx context.Context, forward, back *boundRule) bool {
	inputs := forward.anyInputs()
	restored := back.apply(forward.apply(inputs).outputs).outputs
	o := outlineOf(allMembers, slices.Concat(restored, inputs)...)
	var claims []ir.Statement
	for k, input := range inputs {
		claims = append(claims, ir.Statement{Keyword: ir.AssertStatement, Tensor: named(o.name(restored[k])), Other: named(o.name(input))})
	}
	program, err := o.program(nil, claims...)
	if err != nil {
		return false
	}
	report, err := program.CompileContext(ctx, pointers(o.specs())...)
	return err == nil && report.Status == tlc.Proved
}

// isProvedInverse tries to prove back equal to the inverse that forward has at its own sizes. An assert
// does not know that a narrowing cast undoes a widening one, and the proof of an inverse does.
func isProvedInverse(ctx context.Context, forward, back *boundRule) bool {
	inverse, _, err := forward.alone().InvertContext(ctx, pointers(forward.given)...)
	if inverse == nil || err != nil {
		return false
	}
	report, err := tlc.EquivContext(ctx, inverse, back.alone(), pointers(back.given)...)
	return err == nil && report.Status == tlc.Proved
}

// anyInputs returns values that stand for any tensors that the rule is bound to.
func (b *boundRule) anyInputs() []*value {
	return each(b.given, func(spec tensor.Spec) *value { return &value{kind: storedValue, spec: spec} })
}

// alone returns the rule as a program with names that can be parsed, or nil if it is past a limit.
func (b *boundRule) alone() *tlc.Program {
	program, err := outlineOf(allMembers, b.apply(b.anyInputs())).program(nil)
	if err != nil {
		return nil
	}
	syntax, _ := program.Syntax()
	spell := func(name string) string { return "x" + hex.EncodeToString([]byte(name)) }
	return tlc.FromSyntax(&ir.Program{Statements: renameAll(spell).statements(syntax.Statements)})
}

func pointers(specs []tensor.Spec) []*tensor.Spec {
	return each(specs, func(spec tensor.Spec) *tensor.Spec { return &spec })
}

// restores reports whether got is the original tensor, or copies that a conversion checks against it.
func restores(got, original *value) bool {
	isOriginal := func(v *value) bool { return sameValue(v, original) }
	return isOriginal(got) || got.kind == copiesValue && slices.ContainsFunc(got.args, isOriginal)
}

// sameValue reports whether two values are one, or the same stacks or pieces of the same values.
func sameValue(a, b *value) bool {
	if a == b {
		return true
	}
	isRebuilt := a.kind == b.kind && (a.kind == pieceValue || a.kind == stackValue)
	return isRebuilt && slices.Equal(a.index, b.index) && slices.EqualFunc(a.args, b.args, sameValue)
}
