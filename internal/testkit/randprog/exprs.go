package randprog

import (
	"fmt"
	"slices"

	"github.com/tlc/tlc/ir"
)

// indices returns an index name for each axis, and the text that binds them.
func indices(shape []size) (names []string, binding string) {
	var bindings []string
	for k, s := range shape {
		names = append(names, string(rune('i'+k)))
		bindings = append(bindings, names[k]+": "+s.text)
	}
	return names, join(bindings, ", ")
}

// index returns an index expression that is valid everywhere, but may have any value.
func (g *generator) index(names []string, x tensor, depth int) string {
	if depth == 0 {
		if len(names) == 0 || g.oneIn(4) {
			return g.near(g.between(-3, 9), x).text
		}
		return choose(g, names...)
	}
	sub := func() string { return g.index(names, x, g.IntN(depth)) }
	switch g.IntN(12) {
	case 0, 1:
		return fmt.Sprintf("(%s %s %d)", sub(), choose(g, "//", "%"), g.between(1, 6))
	case 2:
		return fmt.Sprintf("(%s %s %s)", sub(), choose(g, "&", "|", "^"), sub())
	case 3:
		return fmt.Sprintf("(%s %s %s)", sub(), choose(g, "<<", ">>"), choose(g, "1", "2", "("+sub()+" & 3)"))
	case 4:
		return fmt.Sprintf("%s(%s, %s)", choose(g, "min", "max"), sub(), sub())
	case 5:
		return fmt.Sprintf(choose(g, "abs(%s)", "(-%s)", "(not %s)"), sub())
	case 6:
		return fmt.Sprintf("(%s %s %s)", sub(), choose(g, "<", "<=", "==", "!=", ">", ">=", "and", "or"), sub())
	case 7:
		if divisor := sub(); g.oneIn(4) {
			return fmt.Sprintf("where(%s > 0, %s // %[1]s, %[3]s)", divisor, sub(), sub())
		}
		return fmt.Sprintf("where(%s < %s, %s, %s)", sub(), sub(), sub(), sub())
	case 8:
		return fmt.Sprintf("(%d*%s)", g.between(-3, 7), sub())
	}
	return fmt.Sprintf("(%s %s %s)", sub(), choose(g, "+", "+", "-"), sub())
}

// coordinate returns an index expression that lies inside an axis. names index the output shape.
func (g *generator) coordinate(axis size, names []string, shape []size, x tensor) string {
	var inside []string
	for k, s := range shape {
		if s.n <= axis.n {
			inside = append(inside, names[k], fmt.Sprintf("%v - 1 - %s", s, names[k]))
		}
	}
	switch {
	case axis.n == 0:
		return "0" // The output is empty too.
	case len(inside) > 0 && g.oneIn(2):
		return choose(g, inside...)
	case g.oneIn(4):
		var lengths []size
		var subscripts []string
		for range choose(g, 1, 1, 1, 2) {
			length := fixed(g.between(1, 6))
			lengths, subscripts = append(lengths, length), append(subscripts, g.coordinate(length, names, shape, x))
		}
		return fmt.Sprintf("%s[%s]", g.table(lengths, axis.n).text, join(subscripts, ", "))
	}
	if g.oneIn(4) {
		return fmt.Sprintf("min(max(%s, 0), %v - 1)", g.index(names, x, 2), axis)
	}
	return fmt.Sprintf("%s %% %v", g.index(names, x, 3), axis)
}

// pullShape returns an output shape for a pull on x, or fails.
func (g *generator) pullShape(x tensor) ([]size, bool) {
	var shape []size
	for _, k := range g.Perm(len(x.shape)) {
		if x.shape[k].n == 0 || !g.oneIn(4) {
			shape = append(shape, x.shape[k])
		}
	}
	if g.oneIn(2) {
		shape = slices.Insert(shape, g.IntN(len(shape)+1), g.near(g.smallSize(6), x))
	}
	return shape, g.fits(shape)
}

func (g *generator) pull(x tensor) tensor {
	shape, ok := g.pullShape(x)
	if !ok {
		return x
	}
	names, binding := indices(shape)
	var coords []string
	for _, axis := range x.shape {
		coords = append(coords, g.coordinate(axis, names, shape, x))
	}
	return x.then(shape, "pull(%s -> %s)", binding, join(coords, ", "))
}

func (g *generator) pullFlat(x tensor) tensor {
	shape, ok := g.pullShape(x)
	if !ok {
		return x
	}
	flat := g.coordinate(g.product(x.shape), []string{"k"}, []size{g.product(shape)}, x)
	return x.then(shape, "pull_flat(k: [%s] -> %s)", join(shape, ", "), flat)
}

// reindex permutes the axes, and moves each by a bijection that may depend on the ones before it.
func (g *generator) reindex(x tensor) tensor {
	order := g.Perm(len(x.shape))
	shape, coords := make([]size, len(order)), make([]string, len(order))
	for k, axis := range order {
		shape[k] = x.shape[axis]
	}
	names, binding := indices(shape)
	for k, axis := range order {
		i, n := names[k], shape[k]
		earlier := choose(g, append(names[:k:k], "1", "3")...)
		switch choice := g.IntN(6); {
		case choice == 0:
			coords[axis] = fmt.Sprintf("%v - 1 - %s", n, i)
		case choice == 1:
			coords[axis] = fmt.Sprintf("(%s + %s) %% %v", i, earlier, n)
		case choice == 2 && n.n%2 == 0:
			coords[axis] = fmt.Sprintf("%s ^ %s & 1", i, earlier)
		case choice == 3 && n.n%2 == 0:
			coords[axis] = fmt.Sprintf("%s // 2 + %[1]s %% 2 * (%v // 2)", i, n)
		case choice == 4 && 0 < n.n && n.n <= 16:
			var entries []int64
			for _, entry := range g.Perm(int(n.n)) {
				entries = append(entries, int64(entry))
			}
			coords[axis] = g.constant(ir.I64, []size{n}, entries).text + "[" + i + "]"
		default:
			coords[axis] = i
		}
	}
	return x.then(shape, "reindex(%s -> %s)", binding, join(coords, ", "))
}

// literal returns numbers that fit s.
func (g *generator) literal(s ir.Scalar) string {
	switch {
	case s == ir.Bool:
		return choose(g, "0", "1")
	case s.IsNarrow():
		return g.narrowLiteral(s)
	case s.IsSigned() && g.oneIn(3):
		return choose(g, "-1", "-3", "-128", "(7 // -2)")
	case s.IsInteger() || g.oneIn(3):
		return choose(g, "0", "1", "2", "3", "5", "8", "0x7f", "(2*3 + 1)", g.number(g.between(0, 70)).text)
	}
	return choose(g, "0.5", "-1.25", "0.1", "1e-3", "255", "(1 / 3)", "-0.0", "6e4", "inf", "-inf", "nan")
}

// value returns an elementwise expression in the operands. masks are bools that where may test.
func (g *generator) value(s ir.Scalar, operands, masks []string, depth int) string {
	if depth == 0 {
		return choose(g, operands...)
	}
	a := g.value(s, operands, masks, g.IntN(depth))
	b := choose(g, g.literal(s), g.value(s, operands, masks, g.IntN(depth)))
	if g.oneIn(4) {
		a, b = b, a
	}
	switch choice := g.IntN(10); {
	case choice == 0 || s == ir.Bool || s.IsComplex() || s.IsNarrow() || len(masks) > 0 && choice < 5:
		return fmt.Sprintf("where(%s, %s, %s)", choose(g, append(masks, g.value(s, operands, nil, depth-1))...), a, b)
	case choice == 1:
		return fmt.Sprintf("%s(%s, %s)", choose(g, "min", "max"), a, b)
	case choice == 2:
		return fmt.Sprintf("(%s %s %s)", a, choose(g, "<", "<=", "==", "!=", ">", ">="), b)
	case choice == 3 && s.IsFloat() && g.Bits && g.oneIn(2):
		return fmt.Sprintf("%s(%s)", choose(g, "floor", "ceil", "round"), g.value(s, operands, masks, depth-1))
	case choice == 3 && s.IsFloat():
		return fmt.Sprintf(choose(g, "abs(%s)", "(-%s)", "sqrt(%s)"), g.value(s, operands, masks, depth-1))
	case choice == 3:
		return fmt.Sprintf(choose(g, "abs(%s)", "(-%s)"), g.value(s, operands, masks, depth-1))
	case choice < 7:
		return fmt.Sprintf("(%s %s %s)", a, choose(g, "+", "-", "*"), b)
	case s.IsFloat():
		return fmt.Sprintf("(%s %s %s)", a, choose(g, "/", "*", "+"), b)
	}
	return fmt.Sprintf("(%s %s %s)", a, choose(g, "//", "%", "&", "|", "^", "<<", ">>"), b)
}

func (g *generator) mapping(x tensor) tensor {
	x.typ = x.typ.Scalar.Type()
	return x.then(x.shape, "map(v -> %s)", g.value(x.typ.Scalar, []string{"v"}, nil, 1+g.IntN(3)))
}

func (g *generator) cast(x tensor) tensor {
	x.typ = g.scalar().Type()
	if g.Bits && g.oneIn(4) {
		return x.then(x.shape, "cast(%v, saturate=1)", x.typ)
	}
	return x.then(x.shape, "cast(%v)", x.typ)
}

func (g *generator) zip(x tensor) tensor {
	// narrowed returns a shape that broadcasts to x's.
	narrowed := func() []size {
		shape := slices.Clone(x.shape[choose(g, 0, 0, g.IntN(len(x.shape)+1)):])
		for k := range shape {
			if g.oneIn(5) {
				shape[k] = fixed(1)
			}
		}
		return shape
	}
	x = g.let(x)
	parts := []string{"u: " + x.text, "v: " + g.other(x, narrowed()).text}
	var masks []string
	if g.oneIn(4) {
		masks, parts = []string{"m"}, append(parts, "m: "+g.input(ir.Bool.Type(), narrowed(), g.data).text)
	}
	g.Shuffle(len(parts), func(i, j int) { parts[i], parts[j] = parts[j], parts[i] })
	value := g.value(x.typ.Scalar, []string{"u", "v"}, masks, 1+g.IntN(3))
	return tensor{fmt.Sprintf("zip(%s -> %s)", join(parts, ", "), value), x.typ.Scalar.Type(), x.shape}
}
