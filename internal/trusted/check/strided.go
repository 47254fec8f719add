package check

import (
	"slices"

	"github.com/tlc/tlc/ir"
)

// Most regions only read along strides, and for those a proof would cost more than all the rest of
// binding. They need none. Over a box, an affine form has an exact least and greatest value, and those
// decide its comparisons and many of its divisions. So the chain can simply be evaluated, with affine
// forms for values, and the result compared with the region.

// Limits on one evaluation. Past them, a region needs a proof.
const (
	maxLoops     = 8
	maxFormSteps = 2048
)

// A form is offset + Σ strides[k]*Index k.
type form struct {
	offset  int64
	strides [maxLoops]int64
}

func (f form) isConstant() bool { return f.strides == [maxLoops]int64{} }

// A Box evaluates expressions throughout the box of some extents, each 1 or more.
type Box struct {
	Extents []int64
	Let     Let
	// Obstacle is the division or comparison of affine forms, if any, at which evaluation has stopped.
	Obstacle *ir.Expr

	forms  map[*ir.Expr]form
	steps  int
	failed bool
}

// Evaluate returns an expression equal to the element e, made of elementwise operations on affine
// forms and on reads at affine forms. It returns nil if it finds none.
func (b *Box) Evaluate(e *ir.Expr) *ir.Expr {
	clear(b.forms)
	b.Obstacle = nil
	b.steps = 0
	b.failed = len(b.Extents) > maxLoops
	if value := b.element(e); !b.failed {
		return value
	}
	return nil
}

// Shows reports whether e evaluates to just the expression value.
func (b *Box) Shows(e, value *ir.Expr) bool {
	evaluated := b.Evaluate(e)
	return evaluated != nil && identical(evaluated, value)
}

// identical visits no more of b than a has, which is a tree of limited size.
func identical(a, b *ir.Expr) bool {
	return a.Op == b.Op && SameHead(a, b) && slices.EqualFunc(a.Args, b.Args, identical)
}

// spend reports whether the evaluation may take another step.
func (b *Box) spend() bool {
	b.steps++
	b.failed = b.failed || b.steps > maxFormSteps
	return !b.failed
}

func (b *Box) element(e *ir.Expr) *ir.Expr {
	switch {
	case !b.spend(), e.Op == ir.Const:
		return e
	case e.Op == ir.Where && b.holds(e.Args[0]):
		return b.element(e.Args[1])
	case e.Op == ir.Where:
		return b.element(e.Args[2])
	case e.Op != ir.Read && e.Op != ir.Apply:
		return b.expr(b.index(e))
	}

	// A read has an index for its argument, and an operation has elements.
	evaluated := *e
	evaluated.Args = make([]*ir.Expr, len(e.Args))
	for k, arg := range e.Args {
		if e.Op == ir.Read {
			evaluated.Args[k] = b.expr(b.index(arg))
		} else {
			evaluated.Args[k] = b.element(arg)
		}
	}
	if args, fixed := ir.Fixed(evaluated.Args); fixed {
		if value, folds := FoldElement(e, args); folds {
			return ir.Int(value)
		}
	}
	return &evaluated
}

func (b *Box) expr(f form) *ir.Expr {
	return ir.Affine{Offset: f.offset, Strides: f.strides[:min(len(b.Extents), maxLoops)]}.Expr()
}

// index returns the form that e equals. Once the evaluation has failed, forms mean nothing.
func (b *Box) index(e *ir.Expr) (f form) {
	e = b.Let.Resolve(e)
	switch {
	case !b.spend():
	case e.Op == ir.Const:
		f.offset = e.Int
	case e.Op == ir.Index && 0 <= e.Int && e.Int < int64(len(b.Extents)):
		f.strides[e.Int] = 1
	case !e.Op.IsArithmetic():
		b.failed = true
	case e.Op != ir.Div && e.Op != ir.Mod:
		f = b.operate(e)
	default:
		f = b.remembered(e)
	}
	return f
}

// remembered evaluates a division once. Those are the subterms that a chain shares most; the limit on
// steps covers the others.
func (b *Box) remembered(e *ir.Expr) form {
	f, known := b.forms[e]
	if !known {
		f = b.operate(e)
		if b.forms == nil {
			b.forms = map[*ir.Expr]form{}
		}
		b.forms[e] = f
	}
	return f
}

func (b *Box) operate(e *ir.Expr) form {
	// These do not evaluate two operands: they are lazy, or have one.
	switch first := e.Args[0]; e.Op {
	case ir.Where:
		if b.holds(first) {
			return b.index(e.Args[1])
		}
		return b.index(e.Args[2])
	case ir.And:
		return truthForm(b.holds(first) && b.holds(e.Args[1]))
	case ir.Or:
		return truthForm(b.holds(first) || b.holds(e.Args[1]))
	case ir.Not:
		return truthForm(!b.holds(first))
	case ir.Neg:
		return b.plus(form{}, b.index(first), -1)
	}

	// The others have a form only where they are affine over the whole box.
	x := b.index(e.Args[0])
	y := b.index(e.Args[len(e.Args)-1])
	switch op := e.Op; {
	case b.failed:
	case op == ir.Add:
		return b.plus(x, y, 1)
	case op == ir.Sub:
		return b.plus(x, y, -1)
	case op == ir.Mul && x.isConstant():
		return b.plus(form{}, y, x.offset)
	case op == ir.Mul && y.isConstant():
		return b.plus(form{}, x, y.offset)
	case (op == ir.Div || op == ir.Mod) && y.isConstant() && y.offset > 0:
		return b.divide(op, x, y.offset)
	case op == ir.Min || op == ir.Max:
		return b.extreme(op, x, y)
	case op.IsComparison():
		return truthForm(b.compare(op, x, y))
	}
	b.failed = true
	return form{}
}

func truthForm(holds bool) form {
	if holds {
		return form{offset: 1}
	}
	return form{}
}

func (b *Box) holds(e *ir.Expr) bool { return b.compare(ir.Ne, b.index(e), form{}) }

// fold is exact: a result that is no int64 fails the evaluation.
func (b *Box) fold(op ir.Op, x, y int64) int64 {
	result, fits := ir.Fold(op, x, y)
	b.failed = b.failed || !fits
	return result
}

// plus returns x + factor*y.
func (b *Box) plus(x, y form, factor int64) form {
	x.offset = b.fold(ir.Add, x.offset, b.fold(ir.Mul, y.offset, factor))
	for k, stride := range y.strides {
		if stride != 0 {
			x.strides[k] = b.fold(ir.Add, x.strides[k], b.fold(ir.Mul, stride, factor))
		}
	}
	return x
}

func (b *Box) span(f form) (low, high int64) {
	low, high, fits := ir.Affine{Offset: f.offset, Strides: f.strides[:min(len(b.Extents), maxLoops)]}.Span(b.Extents)
	b.failed = b.failed || !fits
	return low, high
}

// stop fails the evaluation at x op y, unless it has failed already.
func (b *Box) stop(op ir.Op, x, y form) {
	if !b.failed {
		b.Obstacle = &ir.Expr{Op: op, Args: []*ir.Expr{b.expr(x), b.expr(y)}}
	}
	b.failed = true
}

// compare decides x op y. The truth of a comparison depends only on the sign of x - y, so it must be
// the same for each sign from that of the least difference to that of the greatest.
func (b *Box) compare(op ir.Op, x, y form) bool {
	low, high := b.span(b.plus(x, y, -1))
	holds := b.fold(op, low, 0)
	if b.fold(op, high, 0) != holds || low < 0 && 0 < high && b.fold(op, 0, 0) != holds {
		b.stop(op, x, y)
	}
	return holds != 0
}

// extreme returns min(x, y) or max(x, y), if one of them is never above the other.
func (b *Box) extreme(op ir.Op, x, y form) form {
	low, high := b.span(b.plus(x, y, -1))
	if low < 0 && 0 < high {
		b.stop(op, x, y)
	}
	xIsLeast := high <= 0
	if xIsLeast == (op == ir.Min) {
		return x
	}
	return y
}

// divide returns x // d or x % d. With x = d*q + r, where q and r are forms, x // d = q + r // d. If
// r // d is the same number c at the least and the greatest r, it is c throughout, and x % d = r - d*c.
func (b *Box) divide(op ir.Op, x form, d int64) form {
	var q, r form
	r.offset = x.offset
	for k, stride := range x.strides {
		q.strides[k] = stride / d
		r.strides[k] = stride % d
	}
	low, high := b.span(r)
	q.offset = b.fold(ir.Div, low, d)
	if b.fold(ir.Div, high, d) != q.offset {
		b.stop(op, r, form{offset: d})
	}
	if op == ir.Div {
		return q
	}
	return b.plus(r, form{offset: q.offset}, -d)
}
