package engine

import (
	"math/rand/v2"
	"slices"

	"github.com/tlc/tlc/ir"
)

// A generator draws one region, and the inputs that it reads.
type generator struct {
	*rand.Rand
	extents []int64
	inputs  [][]byte
	drawn   []*ir.Expr // for sharing
}

func newGenerator(seed uint64, elements int) *generator {
	g := &generator{Rand: rand.New(rand.NewPCG(seed, 0))}
	for range g.IntN(5) {
		extent := 1 + g.IntN(min(elements, pick(g, 3, 8, 40, 700)))
		g.extents = append(g.extents, int64(extent))
		elements /= extent
	}
	g.Shuffle(len(g.extents), func(i, j int) { g.extents[i], g.extents[j] = g.extents[j], g.extents[i] })
	return g
}

func pick[T any](g *generator, choices ...T) T { return choices[g.IntN(len(choices))] }

func (g *generator) between(low, high int64) *ir.Expr { return ir.Int(low + g.Int64N(high-low+1)) }

// elementType draws any type that the exact evaluator can hold.
func (g *generator) elementType() ir.Type {
	if g.IntN(8) == 0 {
		return ir.Type{Size: pick(g, 1, 3, 4, 6), Label: "opaque"}
	}
	return g.stored(g.scalar())
}

func (g *generator) scalar() ir.Scalar {
	return pick(g, slices.DeleteFunc(ir.Scalars(), func(s ir.Scalar) bool { return s == ir.C128 })...)
}

func (g *generator) stored(s ir.Scalar) ir.Type {
	t := s.Type()
	t.BigEndian = t.Size > 1 && g.IntN(4) == 0
	return t
}

// target draws a layout, often with gaps, and returns the elements that it spans.
func (g *generator) target() (ir.Affine, int64) {
	a, span := ir.Affine{Offset: g.Int64N(3), Strides: make([]int64, len(g.extents))}, int64(1)
	gaps := pick(g, []int64{0}, []int64{0, 0, 0, 1, 5})
	for k, extent := range slices.Backward(g.extents) {
		a.Strides[k] = span + pick(g, gaps...)
		span = a.Strides[k] * extent
	}
	return a, a.Offset + span + 2
}

// buffer draws a literal or an input of n elements.
func (g *generator) buffer(t ir.Type, n int64, element func() int64) *ir.Buffer {
	values := make([]int64, n)
	for i := range values {
		values[i] = t.Scalar.Wrap(element())
	}
	b := &ir.Buffer{Name: "x", Input: -1, Type: t, Len: ir.Int(n), Values: values}
	if t.Scalar == ir.Opaque || g.IntN(4) > 0 {
		b.Input, b.Values = len(g.inputs), nil
		g.inputs = append(g.inputs, store(t, values...))
	}
	return b
}

// affine draws a map that starts at 0: a permuted, stretched or flipped layout of some axes.
func (g *generator) affine() (*ir.Expr, int64) {
	a, span := ir.Affine{Strides: make([]int64, len(g.extents))}, int64(1)
	order := g.Perm(len(g.extents))
	if g.IntN(2) == 0 {
		slices.SortFunc(order, func(i, j int) int { return j - i })
	}
	for _, k := range order {
		a.Strides[k] = span * pick[int64](g, 1, 1, 1, 1, 1, 0, 0, -1, 2)
		span += max(a.Strides[k], -a.Strides[k]) * (g.extents[k] - 1)
	}
	low, _, _ := a.Span(g.extents)
	a.Offset = -low
	return a.Expr(), span
}

// index draws an integer expression that is valid everywhere and stays far from overflow.
func (g *generator) index(depth int) *ir.Expr {
	if len(g.drawn) > 0 && g.IntN(8) == 0 {
		return pick(g, g.drawn...)
	}
	if depth == 0 {
		switch affine, _ := g.affine(); {
		case g.IntN(3) == 0:
			return ir.New(ir.Add, affine, g.between(-20, 20))
		case len(g.extents) > 0 && g.IntN(4) > 0:
			return pick(g, ir.Indices(len(g.extents))...)
		}
		return g.between(-9, 40)
	}
	a, b := g.index(depth-1), g.index(g.IntN(depth))
	constant := pick(g, g.between(1, 9), g.between(1, 300), ir.Int(1<<g.IntN(7)))
	var e *ir.Expr
	switch g.IntN(12) {
	case 0, 1:
		e = ir.New(pick(g, ir.Add, ir.Sub), ir.New(ir.Mul, a, g.between(-4, 16)), b)
	case 2, 3:
		e = ir.New(pick(g, ir.Div, ir.Mod), a, constant)
	case 4:
		e = ir.New(pick(g, ir.BitAnd, ir.BitOr, ir.BitXor, ir.Min, ir.Max), a, pick(g, b, constant, ir.New(ir.Mod, b, constant)))
	case 5:
		e = ir.New(ir.Eq+ir.Op(g.IntN(int(ir.Or-ir.Eq)+1)), a, b)
	case 6:
		e = ir.New(pick(g, ir.Not, ir.Neg, ir.Abs), a)
	case 7: // The branch that is not chosen divides by zero, or shifts by a negative count.
		count := ir.New(ir.Min, b, ir.Int(5))
		e = ir.New(ir.Where, ir.New(ir.Gt, b, ir.Int(0)), ir.New(pick(g, ir.Div, ir.Mod, ir.Shl, ir.Shr, ir.Mul), a, count), a)
	case 8:
		e = ir.New(pick(g, ir.Shl, ir.Shr), a, g.between(0, 4))
	case 9: // Wide, and often negative.
		wide := ir.New(ir.Mul, ir.New(ir.Sub, ir.New(ir.Mod, a, ir.Int(1000)), constant), g.between(1<<30, 1<<50))
		e = ir.New(ir.Mod, ir.New(ir.Div, ir.New(ir.Add, wide, b), g.between(1, 1<<g.IntN(50))), ir.Int(777))
	case 10:
		e = g.read(g.stored(ir.I8+ir.Scalar(g.IntN(8))), depth-1, func() int64 { return g.Int64N(120) })
	default:
		e = g.apply(pick(g, ir.I8, ir.U8, ir.I16), depth-1)
	}
	g.drawn = append(g.drawn, e)
	return e
}

// read draws a strided read, a gather, or a guarded read that leaves its buffer.
func (g *generator) read(t ir.Type, depth int, element func() int64) *ir.Expr {
	at, n := g.affine()
	switch g.IntN(5) {
	case 0, 1:
		for range 1 + g.IntN(2) {
			rows := g.between(1, 5)
			row := pick(g, ir.New(ir.Mod, g.index(depth), rows),
				ir.New(ir.Min, ir.New(ir.Max, g.index(depth), ir.Int(0)), ir.Int(rows.Int-1)))
			at, n = ir.New(ir.Add, ir.New(ir.Mul, row, ir.Int(n)), at), n*rows.Int
		}
	case 2:
		at = ir.New(ir.Add, at, pick(g, g.between(-7, 7), g.index(depth)))
		n = g.Int64N(n + 1)
		return ir.New(ir.Where, ir.Within(at, ir.Int(n)), g.buffer(t, n, element).At(at), ir.Int(g.Int64N(3)))
	}
	return g.buffer(t, n, element).At(at)
}

// reshaped draws a read through two strided maps, with a reshape between them that fits no axis.
func (g *generator) reshaped(t ir.Type) *ir.Expr {
	flat, n := g.affine()
	skipped := g.Int64N(3)
	shape := []int64{0, 2 + g.Int64N(12), 2 + g.Int64N(5)}[:2+g.IntN(2)]
	shape[0] = (n+skipped)/int64(product(shape[1:])) + 1
	digits := ir.Unlinearize(ir.New(ir.Add, flat, ir.Int(skipped)), ir.Ints(shape))
	at, span := ir.Int(0), int64(1)
	if len(g.extents) > 0 && g.IntN(2) == 0 { // Channels, or a batch.
		k := pick(g, 0, len(g.extents)-1)
		at, span = ir.Indices(k + 1)[k], g.extents[k]
	}
	for _, j := range g.Perm(len(shape)) {
		digit := pick(g, digits[j], digits[j], ir.New(ir.Sub, ir.Int(shape[j]-1), digits[j]))
		at, span = ir.New(ir.Add, at, ir.New(ir.Mul, digit, ir.Int(span))), span*shape[j]
	}
	return g.buffer(t, span, func() int64 { return int64(g.Uint64()) }).At(at)
}

// element draws an expression for elements of t, in whichever byte order.
func (g *generator) element(t ir.Type, depth int) *ir.Expr {
	if t.Scalar != ir.Opaque {
		t = g.stored(t.Scalar)
	}
	switch kind := g.IntN(12); {
	case kind == 0:
		return pick(g, g.between(-3, 9), ir.Int(int64(g.Uint64())), g.index(depth))
	case kind == 1 && depth > 0:
		return ir.New(ir.Where, g.index(depth), g.element(t, depth-1), g.element(t, depth-1))
	case kind < 7 && depth > 0 && t.Scalar != ir.Opaque:
		return g.apply(t.Scalar, depth-1)
	}
	return g.read(t, depth, func() int64 { return pick(g, int64(g.Uint64()), g.Int64N(7)-3, 1<<(8*t.Size-1)) })
}

// floats draws f32 arithmetic on reads of the types that are often converted.
func (g *generator) floats(depth int) *ir.Expr {
	if depth == 0 {
		s := pick(g, ir.F32, ir.F32, ir.F16, ir.BF16, ir.U8, ir.I16)
		return cast(s, ir.F32, g.read(s.Type(), 0, func() int64 { return int64(g.Uint64()) }))
	}
	a, b := g.floats(depth-1), pick(g, g.floats(g.IntN(depth)), number(ir.F32, g.NormFloat64()))
	fn, half := pick(g, ir.Add, ir.Sub, ir.Mul, ir.Ratio, ir.Min, ir.Max), pick(g, ir.F16, ir.BF16)
	return pick(g, on(ir.F32, fn, a, b), on(ir.F32, fn, b, a), on(ir.F32, fn, a, a), on(ir.F32, ir.Sqrt, a),
		cast(half, ir.F32, on(half, fn, cast(ir.F32, half, a), cast(ir.F32, half, b))))
}

func (g *generator) apply(s ir.Scalar, depth int) *ir.Expr {
	e := &ir.Expr{Op: ir.Apply, From: s, To: s}
	arg := func(s ir.Scalar) { e.Args = append(e.Args, g.element(s.Type(), depth)) }
	switch kind := g.IntN(10); {
	case kind < 3 || !s.IsInteger() && !s.IsFloat():
		e.Func, e.From = ir.Cast, g.scalar()
	case kind == 3:
		e.Func = ir.Where
		arg(ir.Bool)
		arg(s)
	case kind == 4 && s.IsFloat():
		e.Func = pick(g, ir.Neg, ir.Abs, ir.Sqrt, ir.Floor, ir.Round)
	case kind == 4:
		e.Func = pick(g, ir.Neg, ir.Abs)
	case s.IsFloat():
		e.Func = pick(g, ir.Add, ir.Sub, ir.Mul, ir.Ratio, ir.Min, ir.Max, ir.Eq+ir.Op(g.IntN(6)))
		arg(s)
	case kind == 5:
		e.Func, e.Args = pick(g, ir.Div, ir.Mod), []*ir.Expr{g.element(s.Type(), depth), g.between(-2, 17)}
		return e
	default:
		e.Func = ir.Add + ir.Op(g.IntN(int(ir.Ge-ir.Add)+1))
		arg(s)
	}
	arg(e.From)
	return e
}

func with(op ir.Op, a *ir.Expr, b int64) *ir.Expr { return ir.New(op, a, ir.Int(b)) }

func strides(each ...int64) *ir.Expr { return ir.Affine{Strides: each}.Expr() }

// row returns the position of an element in rows of a length.
func row(number *ir.Expr, length int64, within *ir.Expr) *ir.Expr {
	return ir.New(ir.Add, with(ir.Mul, number, length), within)
}

func on(s ir.Scalar, fn ir.Op, args ...*ir.Expr) *ir.Expr {
	return &ir.Expr{Op: ir.Apply, Func: fn, From: s, To: s, Args: args}
}

func cast(from, to ir.Scalar, e *ir.Expr) *ir.Expr {
	return &ir.Expr{Op: ir.Apply, Func: ir.Cast, From: from, To: to, Args: []*ir.Expr{e}}
}

func number(s ir.Scalar, x float64) *ir.Expr { return ir.Int(ir.FloatBits(s, x)) }
