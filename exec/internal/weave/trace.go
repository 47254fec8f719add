package weave

import (
	"github.com/tlc/tlc/exec/internal/ints"
	"github.com/tlc/tlc/ir"
)

const (
	// maxNodes bounds a region's expression, which is evaluated for each piece and generated for each register.
	maxNodes = 512
	// maxTraced bounds the values and slopes that are followed, so that their differences cannot overflow.
	maxTraced = 1 << 60
)

// An axisSet has bit k set for axis k.
type axisSet uint64

func (s axisSet) has(k int) bool { return s>>k&1 != 0 }

// A node is an expression, with what is known of it.
type node struct {
	*ir.Expr
	args    []*node
	axes    axisSet // those it depends on
	varies  bool    // its value cannot be known before the job runs
	strides []int64 // of the affine part of a Read's index

	visited, traced int // see tracer.visit
	line
}

// A line is an integer along a piece: value + slope*step.
type line struct{ value, slope int64 }

// A tracer evaluates integers at an index, together with their slopes along one axis. It shortens the
// piece to the steps for which all that it has evaluated stays on its line.
type tracer struct {
	nodes  map[*ir.Expr]*node
	index  []int64
	along  int // the axis, or -1
	length int64
	visit  int  // counts the walks, one for each piece. A node that bears the current number is up to date.
	failed bool // something is invalid or too large, so the results mean nothing
}

func (t *tracer) nodeOf(e *ir.Expr) *node {
	if n := t.nodes[e]; n != nil {
		return n
	}
	if t.nodes == nil {
		t.nodes = map[*ir.Expr]*node{}
	}
	n := &node{Expr: e}
	t.nodes[e] = n
	if len(t.nodes) > maxNodes {
		t.failed = true
		return n
	}

	switch e.Op {
	case ir.Index:
		n.axes = 1 << e.Int
	case ir.Read:
		n.varies = !e.Buffer.IsLiteral()
	case ir.Apply:
		n.varies = e.From == ir.C128 || e.To == ir.C128 // It does not fit an int64.
	}
	n.args = make([]*node, len(e.Args))
	for k, arg := range e.Args {
		n.args[k] = t.nodeOf(arg)
		n.axes |= n.args[k].axes
		n.varies = n.varies || n.args[k].varies
	}
	return n
}

// trace returns the line of a node that does not vary.
func (t *tracer) trace(n *node) line {
	if n.traced != t.visit {
		n.line = t.derive(n)
		n.traced = t.visit
		if n.slope != 0 && (!isModest(n.value) || !isModest(n.slope)) {
			n.line = t.point(n.line)
		}
	}
	return n.line
}

func isModest(n int64) bool { return -maxTraced < n && n < maxTraced }

// point makes l constant, by ending the piece after one step if need be.
func (t *tracer) point(l line) line {
	if l.slope != 0 {
		t.length = 1
	}
	return line{value: l.value}
}

// constant returns the value of n, and ends the piece where that changes.
func (t *tracer) constant(n *node) int64 { return t.point(t.trace(n)).value }

// isBelow reports whether l is less than a limit, and ends the piece where that changes.
func (t *tracer) isBelow(l, limit line) bool {
	if !isModest(l.value) || !isModest(limit.value) {
		return t.point(l).value < t.point(limit).value
	}
	gap, closing := limit.value-l.value, l.slope-limit.slope
	switch {
	case gap > 0 && closing > 0:
		t.length = min(t.length, ints.CeilDiv(gap, closing))
	case gap <= 0 && closing < 0:
		t.length = min(t.length, gap/closing+1)
	}
	return gap > 0
}

func (t *tracer) differ(a, b line) bool { return t.isBelow(a, b) || t.isBelow(b, a) }

// holds reports whether n is not 0, and ends the piece where that changes.
func (t *tracer) holds(n *node) bool { return t.differ(t.trace(n), line{}) }

func truth(holds bool) line {
	if holds {
		return line{value: 1}
	}
	return line{}
}

// derive traces the operators that need more than their arguments' lines, or not all of them.
func (t *tracer) derive(n *node) line {
	switch n.Op {
	case ir.Const:
		return line{value: n.Int}
	case ir.Index:
		return line{t.index[n.Int], truth(int(n.Int) == t.along).value}
	case ir.Where:
		if t.holds(n.args[0]) {
			return t.trace(n.args[1])
		}
		return t.trace(n.args[2])
	case ir.And:
		return truth(t.holds(n.args[0]) && t.holds(n.args[1]))
	case ir.Or:
		return truth(t.holds(n.args[0]) || t.holds(n.args[1]))
	case ir.Not:
		return truth(!t.holds(n.args[0]))
	case ir.Read:
		at := t.constant(n.args[0])
		if uint64(at) >= uint64(len(n.Buffer.Values)) {
			t.failed = true
			return line{}
		}
		return line{value: n.Buffer.Values[at]}
	case ir.Apply:
		return t.apply(n)
	}
	return t.operate(n.Op, t.trace(n.args[0]), t.trace(n.args[len(n.args)-1]))
}

// operate traces an operator on mathematical integers. A unary one ignores b.
func (t *tracer) operate(op ir.Op, a, b line) line {
	switch op {
	case ir.Add, ir.Sub, ir.Neg:
		return line{t.fold(op, a.value, b.value), t.fold(op, a.slope, b.slope)}
	case ir.Mul:
		if a.slope == 0 {
			a, b = b, a
		}
		factor := t.point(b).value
		return line{t.fold(op, a.value, factor), t.fold(op, a.slope, factor)}
	case ir.Div, ir.Mod:
		return t.divide(op, a, t.point(b).value)
	case ir.Lt, ir.Ge:
		return truth(t.isBelow(a, b) == (op == ir.Lt))
	case ir.Gt, ir.Le:
		return truth(t.isBelow(b, a) == (op == ir.Gt))
	case ir.Eq, ir.Ne:
		return truth(t.differ(a, b) == (op == ir.Ne))
	case ir.Min, ir.Max:
		if t.isBelow(a, b) == (op == ir.Min) {
			return a
		}
		return b
	case ir.Abs:
		return t.operate(ir.Max, a, t.operate(ir.Neg, a, a))
	}
	return line{value: t.fold(op, t.point(a).value, t.point(b).value)}
}

func (t *tracer) fold(op ir.Op, a, b int64) int64 {
	result, ok := ir.Fold(op, a, b)
	t.failed = t.failed || !ok
	return result
}

// divide traces Div or Mod. With slope = whole*d + part, the quotient moves by whole and the remainder
// by part, until the remainder leaves [0, d). The part nearest to zero takes longest to do so.
func (t *tracer) divide(op ir.Op, a line, d int64) line {
	if !isModest(d) {
		a = t.point(a)
	}
	quotient := line{t.fold(ir.Div, a.value, d), t.fold(ir.Div, a.slope+d/2, d)}
	remainder := line{t.fold(ir.Mod, a.value, d), a.slope - quotient.slope*d}
	t.isBelow(remainder, line{})
	t.isBelow(remainder, line{value: d})
	if op == ir.Div {
		return quotient
	}
	return remainder
}

// apply traces an operation on elements. Integers follow their lines for as long as they do not
// wrap round, which finds the pieces of a mask that compares two aranges.
func (t *tracer) apply(n *node) line {
	a, b := t.trace(n.args[0]), t.trace(n.args[len(n.args)-1])
	isLinear := n.Func == ir.Cast || n.Func == ir.Add || n.Func == ir.Sub || ir.Eq <= n.Func && n.Func <= ir.Ge
	if isLinear && n.From.IsInteger() && n.To.IsInteger() && t.fits(a, n.From) && t.fits(b, n.From) {
		result := a
		if n.Func != ir.Cast {
			result = t.operate(n.Func, a, b)
		}
		if t.fits(result, n.To) {
			return result
		}
	}
	args := make([]int64, 0, 3)
	for _, arg := range n.args {
		args = append(args, t.constant(arg))
	}
	return line{value: ir.ApplyScalar(n.Func, n.From, n.To, args...)}
}

// fits reports whether l is a modest value of an integer type, and ends the piece where that changes.
func (t *tracer) fits(l line, s ir.Scalar) bool {
	least, most := s.IntegerRange()
	least = max(least, -maxTraced/2)
	most = min(most, maxTraced/2)
	return !t.isBelow(l, line{value: least}) && t.isBelow(l, line{value: int64(most) + 1})
}
