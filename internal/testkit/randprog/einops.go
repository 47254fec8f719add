package randprog

import (
	"fmt"
	"slices"
)

// A patternAxis is a name in a pattern, or the ellipsis, and the axes that it stands for.
type patternAxis struct {
	name  string
	sizes []size
}

func (a patternAxis) String() string { return a.name }

func (g *generator) rearrange(x tensor) tensor { return g.einops("rearrange", x, 0) }

func (g *generator) repeat(x tensor) tensor { return g.einops("repeat", x, choose(g, 1, 1, 2)) }

func (g *generator) einops(verb string, x tensor, newAxes int) tensor {
	var axes []patternAxis
	var left, right []string
	arguments := ""
	add := func(s size, given bool) patternAxis {
		axis := patternAxis{string(rune('a' + len(axes))), []size{s}}
		axes = append(axes, axis)
		if given {
			arguments += fmt.Sprintf(", %s=%v", axis.name, s)
		}
		return axis
	}
	spread := false
	for rest := x.shape; len(rest) > 0; {
		s, used := rest[0], 1
		switch {
		case !spread && g.oneIn(8):
			spread, used = true, g.IntN(len(rest)+1)
			axes, left = append(axes, patternAxis{"...", rest[:used]}), append(left, "...")
		case s.n == 1 && g.oneIn(2):
			left = append(left, choose(g, "1", "()"))
		case g.oneIn(2):
			given, free := g.split(s)
			if g.oneIn(2) {
				left = append(left, fmt.Sprintf("(%v %v)", add(given, true), add(free, g.oneIn(6))))
			} else {
				left = append(left, fmt.Sprintf("(%v %v)", add(free, g.oneIn(6)), add(given, true)))
			}
		default:
			left = append(left, add(s, g.oneIn(10)).name)
		}
		rest = rest[used:]
	}
	for range newAxes {
		if n := g.smallSize(4); n > 1 && g.oneIn(2) {
			axes = append(axes, patternAxis{fmt.Sprint(n), []size{fixed(n)}})
		} else {
			add(g.near(n, x), true)
		}
	}

	var shape []size
	g.Shuffle(len(axes), func(i, j int) { axes[i], axes[j] = axes[j], axes[i] })
	for len(axes) > 0 {
		group := axes[:min(choose(g, 0, 1, 1, 1, 1, 1, 2, 2, 2, 3), len(axes))]
		axes = axes[len(group):]
		var sizes []size
		for _, axis := range group {
			sizes = append(sizes, axis.sizes...)
		}
		if len(group) == 1 && !g.oneIn(6) {
			right, shape = append(right, group[0].name), slices.Concat(shape, sizes)
		} else {
			right, shape = append(right, "("+join(group, " ")+")"), append(shape, g.product(sizes))
		}
	}
	if !g.fits(shape) {
		return x
	}
	return x.then(shape, `%s("%s -> %s"%s)`, verb, join(left, " "), join(right, " "), arguments)
}
