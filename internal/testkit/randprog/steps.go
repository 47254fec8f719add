package randprog

import (
	"fmt"
	"slices"

	"github.com/tlc/tlc/ir"
)

const maxRank = 7

// then returns x after a step that keeps its type.
func (x tensor) then(shape []size, format string, args ...any) tensor {
	return tensor{x.text + " |> " + fmt.Sprintf(format, args...), x.typ, shape}
}

func replaced(shape []size, axis int, others ...size) []size {
	return slices.Concat(shape[:axis], others, shape[axis+1:])
}

// step applies a random step, or builds a source around x. One that does not suit x returns x.
func (g *generator) step(x tensor) tensor {
	steps := [...]func(tensor) tensor{
		ir.CallConcat: g.concat, ir.CallStack: g.stack, ir.CallZip: g.zip, ir.CallMap: g.mapping, ir.CallCast: g.cast,
		ir.CallPermute: g.permute, ir.CallReshape: g.reshape, ir.CallFlatten: g.flatten, ir.CallBroadcast: g.broadcast,
		ir.CallFlip: g.flip, ir.CallRoll: g.roll, ir.CallSlice: g.slice, ir.CallPad: g.pad, ir.CallWindow: g.window,
		ir.CallPull: g.pull, ir.CallPullFlat: g.pullFlat, ir.CallReindex: g.reindex, ir.CallTake: g.take,
		ir.CallRearrange: g.rearrange, ir.CallRepeat: g.repeat,
	}
	if g.Bits {
		steps[ir.CallBitcast] = g.bitcast
	}
	for range 20 {
		verb := ir.Verb(g.IntN(len(steps)))
		if len(g.Verbs) > 0 {
			verb = choose(g, g.Verbs...)
		}
		computes := verb == ir.CallZip || verb == ir.CallMap || verb == ir.CallCast
		if steps[verb] == nil || computes && (g.MovementOnly || x.typ.Scalar == ir.Opaque) {
			continue
		}
		if y := steps[verb](x); y.text != x.text {
			return y
		}
	}
	return x
}

// fits reports whether a tensor of the shape is one to go on with.
func (g *generator) fits(shape []size) bool {
	nonZero := count(slices.DeleteFunc(slices.Clone(shape), func(s size) bool { return s.n == 0 }))
	return len(shape) <= maxRank && nonZero <= 4*g.Elements && (count(shape) > 0 || !g.NoEmpty)
}

// axis picks one of rank axes, and writes it from either end.
func (g *generator) axis(rank int) (int, size) {
	axis := g.IntN(rank)
	return axis, g.writeAxis(axis, rank)
}

func (g *generator) writeAxis(axis, rank int) size {
	return g.number(int64(choose(g, axis, axis, axis-rank)))
}

func (g *generator) permute(x tensor) tensor {
	shape := slices.Clone(x.shape)
	if g.oneIn(5) {
		slices.Reverse(shape)
		return x.then(shape, "permute()")
	}
	var axes []size
	for k, axis := range g.Perm(len(shape)) {
		shape[k], axes = x.shape[axis], append(axes, g.writeAxis(axis, len(shape)))
	}
	return x.then(shape, "permute(%s)", join(axes, ", "))
}

// split returns two factors of s. The first is a number.
func (g *generator) split(s size) (size, size) {
	divisors := []int64{1}
	for d := int64(2); d <= min(s.n, 256) || s.n == 0 && d < 4; d++ {
		if s.n%d == 0 {
			divisors = append(divisors, d, d)
		}
	}
	d := choose(g, divisors...)
	return g.number(d), g.derived(s.n/d, choose(g, "%v // %d", "%v / %d"), s, d)
}

func (g *generator) reshape(x tensor) tensor {
	var factors, shape []size
	for _, s := range x.shape {
		if a, b := g.split(s); g.oneIn(2) {
			factors = append(factors, choose(g, []size{a, b}, []size{b, a})...)
		} else {
			factors = append(factors, s)
		}
	}
	if g.oneIn(3) { // Such a reshape has no strided form.
		g.Shuffle(len(factors), func(i, j int) { factors[i], factors[j] = factors[j], factors[i] })
	}
	for len(factors) > 0 {
		n := min(choose(g, 0, 1, 1, 1, 1, 2, 2, 3), len(factors))
		shape, factors = append(shape, g.product(factors[:n])), factors[n:]
	}
	if !g.fits(shape) {
		return x
	}
	written := slices.Clone(shape)
	if count(shape) > 0 && len(shape) > 0 && g.oneIn(3) {
		written[g.IntN(len(shape))] = g.number(-1)
	}
	return x.then(shape, "reshape(%s)", join(written, ", "))
}

func (g *generator) flatten(x tensor) tensor { return x.then([]size{g.product(x.shape)}, "flatten()") }

func (g *generator) broadcast(x tensor) tensor {
	shape := slices.Clone(x.shape)
	for k := range shape {
		if shape[k].n == 1 && g.oneIn(2) {
			shape[k] = g.number(g.smallSize(4))
		}
	}
	if g.oneIn(2) {
		shape = slices.Insert(shape, 0, g.number(g.smallSize(3)))
	}
	if !g.fits(shape) {
		return x
	}
	return x.then(shape, "broadcast(%s)", join(shape, ", "))
}

func (g *generator) flip(x tensor) tensor {
	var axes []size
	for _, axis := range g.Perm(len(x.shape))[:g.IntN(len(x.shape)+1)] {
		axes = append(axes, g.writeAxis(axis, len(x.shape)))
	}
	return x.then(x.shape, "flip(%s)", join(axes, ", "))
}

// near returns the number n, often written from the size of one of x's axes.
func (g *generator) near(n int64, x tensor) size {
	if len(x.shape) == 0 || !g.oneIn(3) {
		return g.number(n)
	}
	s := choose(g, x.shape...)
	return choose(g,
		g.derived(n, "%v + %d", s, n-s.n), g.derived(n, "%d - %v", n+s.n, s), g.derived(n, "%v // 2 - %d", s, s.n/2-n),
		g.derived(n, "%v %% 3 + %d", s, n-s.n%3), g.derived(n, "min(%v, 4) + %d", s, n-min(s.n, 4)))
}

func (g *generator) roll(x tensor) tensor {
	if len(x.shape) == 0 {
		return x
	}
	axis, written := g.axis(len(x.shape))
	reach := 2*x.shape[axis].n + 1
	return x.then(x.shape, "roll(%v, %v)", written, g.near(g.between(-reach, reach), x))
}

func (g *generator) slice(x tensor) tensor {
	var shape []size
	var subscripts []string
	skipFrom := g.IntN(len(x.shape) + 1)
	skipTo := skipFrom + choose(g, 0, g.IntN(len(x.shape)-skipFrom+1))
	for k, s := range x.shape {
		switch {
		case skipFrom <= k && k < skipTo:
			shape = append(shape, s)
			if k == skipFrom && (skipTo < len(x.shape) || g.oneIn(2)) {
				subscripts = append(subscripts, "...")
			}
		case s.n > 0 && g.oneIn(6):
			subscripts = append(subscripts, g.near(g.between(-s.n, s.n-1), x).text)
		default:
			text, length := g.interval(s, x)
			subscripts, shape = append(subscripts, text), append(shape, length)
		}
	}
	return x.then(shape, "slice(%s)", join(subscripts, ", "))
}

// interval returns start:stop:step for an axis, and the number of elements that it selects.
func (g *generator) interval(axis size, x tensor) (string, size) {
	n, step := axis.n, choose[int64](g, 1, 1, 1, 1, 2, 3, -1, -1, -2)
	if g.oneIn(3) {
		if step == 1 {
			return ":", axis
		}
		pace := max(step, -step)
		return fmt.Sprint("::", step), g.derived((n+pace-1)/pace, "(%v + %d) // %d", axis, pace-1, pace)
	}
	start, stop := g.between(0, max(n-1, 0)/3), g.between(n-n/3, n)
	if !g.NoEmpty && g.oneIn(12) {
		start, stop = g.between(0, n), g.between(0, n)
	}
	if step < 0 {
		start, stop = stop, choose(g, start, -1)
		if g.NoEmpty && min(start, n-1) <= stop {
			stop = -1
		}
	}
	bound := func(position int64, omitted bool) string {
		switch {
		case omitted && (position < 0 || g.oneIn(2)):
			return ""
		case position < n && g.oneIn(2):
			position -= n
		}
		return g.near(position, x).text
	}
	text := bound(start, step > 0 && start == 0 || step < 0 && start == n) + ":" + bound(stop, step > 0 && stop == n || stop < 0)
	if step != 1 || g.oneIn(8) {
		text += ":" + g.near(step, x).text
	}
	if step < 0 {
		start = min(start, n-1)
	}
	length := int64(0)
	for i := start; step > 0 && i < stop || step < 0 && i > stop; i += step {
		length++
	}
	return text, fixed(length)
}

func (g *generator) pad(x tensor) tensor {
	if len(x.shape) == 0 {
		return x
	}
	axis, written := g.axis(len(x.shape))
	n := x.shape[axis]
	width := func() size { return g.near(g.between(0, choose(g, 1, 3, min(2*n.n+1, 12))), x) }
	before, after := width(), width()
	shape := replaced(x.shape, axis, g.derived(n.n+before.n+after.n, "%v + %v + %v", n, before, after))
	options := ""
	switch {
	case !g.fits(shape):
		return x
	case n.n > 0 && g.oneIn(2):
		options = fmt.Sprintf(`, mode="%v"`, ir.PadMode(g.IntN(int(ir.PadWrap)+1)))
	case x.typ.Scalar != ir.Opaque && g.oneIn(2):
		options = ", value=" + g.literal(x.typ.Scalar)
	}
	return x.then(shape, "pad(%v, %v, %v%s)", written, before, after, options)
}

func (g *generator) window(x tensor) tensor {
	if len(x.shape) == 0 {
		return x
	}
	axis, written := g.axis(len(x.shape))
	n := x.shape[axis]
	width, step := g.near(min(n.n, g.smallSize(5)), x), g.near(g.between(1, 3), x)
	windows := g.derived((n.n-width.n)/step.n+1, "(%v - %v) // %v + 1", n, width, step)
	shape := append(replaced(x.shape, axis, windows), width)
	switch {
	case !g.fits(shape):
		return x
	case step.text == "1":
		return x.then(shape, "window(%v, %v)", written, width)
	}
	return x.then(shape, "window(%v, %v, step=%v)", written, width, step)
}

func (g *generator) take(x tensor) tensor {
	if len(x.shape) == 0 {
		return x
	}
	axis, written := g.axis(len(x.shape))
	n := x.shape[axis].n
	picks := choose(g, nil, []size{fixed(g.smallSize(min(n, 1000) + 2))}, []size{fixed(g.smallSize(min(n, 1000) + 2))},
		[]size{fixed(g.smallSize(3)), fixed(g.smallSize(3))})
	shape := replaced(x.shape, axis, picks...)
	if n == 0 || !g.fits(shape) {
		return x
	}
	table := g.table(picks, n)
	if g.oneIn(5) {
		table = g.flip(table)
	}
	return x.then(shape, "take(%v, %s)", written, table.text)
}

func (g *generator) concat(x tensor) tensor {
	if len(x.shape) == 0 {
		return x
	}
	axis, written := g.axis(len(x.shape))
	var shapes [][]size
	total := x.shape[axis]
	for range choose(g, 1, 1, 2) {
		length := choose(g, x.shape[axis], fixed(g.smallSize(4)))
		shapes, total = append(shapes, replaced(x.shape, axis, length)), g.derived(total.n+length.n, "%v + %v", total, length)
	}
	return g.joined("concat", written, x, shapes, replaced(x.shape, axis, total))
}

func (g *generator) stack(x tensor) tensor {
	axis, written := g.axis(len(x.shape) + 1)
	shapes := slices.Repeat([][]size{x.shape}, choose(g, 0, 1, 1, 2, 3))
	return g.joined("stack", written, x, shapes, slices.Insert(slices.Clone(x.shape), axis, fixed(int64(len(shapes)+1))))
}

// joined puts x, and a tensor for each of the other shapes, into a concat or a stack.
func (g *generator) joined(verb string, axis size, x tensor, others [][]size, shape []size) tensor {
	if !g.fits(shape) {
		return x
	}
	x = g.let(x)
	parts, t := []string{x.text}, x.typ
	for _, partShape := range others {
		part := g.other(x, partShape)
		parts, t.BigEndian = slices.Insert(parts, g.IntN(len(parts)+1), part.text), t.BigEndian && part.typ.BigEndian
	}
	return tensor{fmt.Sprintf("%s(%v, %s)", verb, axis, join(parts, ", ")), t, shape}
}
