package sizes

import (
	"slices"

	"github.com/tlc/tlc/internal/diagnose"
	"github.com/tlc/tlc/internal/trusted/check"
	"github.com/tlc/tlc/ir"
)

// A Normalizer proposes simpler forms of one program's sizes and conditions. It may be wrong, and may
// propose nil. An error refuses the program, as one that passes a limit. It must not change what it is
// given, nor what it has returned.
type Normalizer interface {
	// Open tells of a size that is 1 or more.
	Open(size *ir.Expr)
	// Simplify proposes a form of one operation or comparison, whose arguments are simplified.
	Simplify(operation *ir.Expr) (*ir.Expr, error)
	// Require proposes a form of a condition that holds from then on: simplified comparisons, joined by Or.
	Require(condition *ir.Expr) (*ir.Expr, error)
	// Divide proposes a form of x % d == 0, which holds from then on, and one of x // d.
	Divide(x, d *ir.Expr) (divides, quotient *ir.Expr, err error)
	// Argue offers steps that show lemmas, and then one whose Claim is this very claim. Each lemma becomes
	// a fact, up to the first that the checker rejects.
	Argue(claim *ir.Expr, facts []*ir.Expr) []Step
}

// simplified returns op(args...), in the normalizer's form if that is shown to be the same.
func (a *Algebra) simplified(op ir.Op, args ...*ir.Expr) *ir.Expr {
	if a.normalizer == nil {
		return ir.New(op, args...)
	}
	operation := &ir.Expr{Op: op, Args: slices.Clone(args)}
	form, err := a.normalizer.Simplify(operation)
	return a.checked(operation, form, err)
}

// checked returns form if the facts show that it equals plain, and otherwise plain.
func (a *Algebra) checked(plain, form *ir.Expr, err error) *ir.Expr {
	if err != nil {
		diagnose.Fail(a.Pos, "%w", err)
	}
	if form == nil {
		return plain
	}

	// Facts are only ever added, so what was shown once stays so.
	key := equationOf(plain, form)
	if a.shown[key] || areAlike(plain, form) {
		return form
	}
	if !a.shows(ir.New(ir.Eq, plain, form)) {
		return plain
	}
	if a.shown == nil {
		a.shown = map[equation]bool{}
	}
	a.shown[key] = true
	return form
}

// shows reports whether the checker accepts the normalizer's argument for a claim. The lemmas that it
// accepts stay as facts, whatever becomes of the claim.
func (a *Algebra) shows(claim *ir.Expr) bool {
	for _, step := range a.normalizer.Argue(claim, slices.Clip(a.facts)) {
		goal, stated := step.Goal(a.facts)
		switch {
		case !stated || check.Check(goal, step.Proof) != nil:
			return false
		case step.Claim == claim:
			return true
		}
		a.facts = append(a.facts, step.Claim)
	}
	return false
}

// areAlike reports whether two expressions are the same arithmetic on the same sizes.
func areAlike(x, y *ir.Expr) bool {
	return Identical(x, y) || x.Op == y.Op && x.Op.IsArithmetic() && slices.EqualFunc(x.Args, y.Args, Identical)
}

// An equation says that an operation equals a form. Equations compare with ==.
type equation struct {
	op   ir.Op
	args [3]operand
	form operand
}

// An operand is an expression or, if that is nil, a constant.
type operand struct {
	expr     *ir.Expr
	constant int64
}

func equationOf(plain, form *ir.Expr) equation {
	key := equation{op: plain.Op, form: operandOf(form)}
	if !plain.Op.IsArithmetic() {
		key.args[0] = operandOf(plain)
		return key
	}
	for k, arg := range plain.Args {
		key.args[k] = operandOf(arg)
	}
	return key
}

func operandOf(e *ir.Expr) operand {
	if e.Op == ir.Const {
		return operand{constant: e.Int}
	}
	return operand{expr: e}
}
