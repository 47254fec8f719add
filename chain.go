package tlc

import (
	"maps"
	"slices"
	"strings"
	"unicode"

	"github.com/tlc/tlc/tensor"
)

// A Chain is a tensor of the program that a [Builder] is making. Each method is the language's step
// of that name, and returns a new Chain. Negative axes count from the end.
type Chain struct {
	builder *Builder
	text    string
}

func (x Chain) then(format string, args ...any) Chain {
	return x.builder.chain("%s |> "+format, append([]any{x.text}, args...)...)
}

// Permute makes x's axis axes[k] the axis k. With no axes, it reverses them.
func (x Chain) Permute(axes ...int) Chain { return x.then("permute(%s)", x.builder.list(axes)) }

// Reshape keeps the row-major order. One size may be -1.
func (x Chain) Reshape(sizes ...any) Chain { return x.then("reshape(%s)", x.builder.list(sizes)) }

// Flatten reshapes to one axis.
func (x Chain) Flatten() Chain { return x.then("flatten()") }

// Broadcast repeats axes of size 1, and may add leading axes.
func (x Chain) Broadcast(sizes ...any) Chain { return x.then("broadcast(%s)", x.builder.list(sizes)) }

// Pull gives the output's axes names and sizes, and reads x at one index expression for each of its
// axes: Pull([]string{"i", "j"}, []any{"n", 3}, "j", "(i + 1) % n").
func (x Chain) Pull(names []string, sizes any, index ...string) Chain {
	return x.pull("pull", names, sizes, index)
}

// Reindex is a Pull that must be proved a bijection.
func (x Chain) Reindex(names []string, sizes any, index ...string) Chain {
	return x.pull("reindex", names, sizes, index)
}

func (x Chain) pull(verb string, names []string, sizes any, index []string) Chain {
	b := x.builder
	axes := b.entries([]any{sizes}, 2)
	if len(axes) != len(names) {
		b.fail("%s has the index names %v, but the sizes %v", verb, names, axes)
		return x
	}
	for k, name := range names {
		axes[k] = b.name(name) + ": " + axes[k]
	}
	return x.then("%s(%s -> %s)", verb, strings.Join(axes, ", "), b.list(index))
}

// PullFlat reads x at the flat index that an expression gives for the flat output index name.
func (x Chain) PullFlat(name string, sizes any, index string) Chain {
	b := x.builder
	return x.then("pull_flat(%s: [%s] -> %s)", b.name(name), b.list(sizes), b.expr(index))
}

// Rearrange applies an einops pattern. sizes gives the axes that x's shape does not determine.
func (x Chain) Rearrange(pattern string, sizes map[string]any) Chain {
	return x.einops("rearrange", pattern, sizes)
}

// Repeat is a Rearrange whose pattern may have new axes on the right.
func (x Chain) Repeat(pattern string, sizes map[string]any) Chain {
	return x.einops("repeat", pattern, sizes)
}

func (x Chain) einops(verb, pattern string, sizes map[string]any) Chain {
	b := x.builder
	args := `"` + pattern + `"`
	if strings.ContainsFunc(pattern, func(r rune) bool { return unicode.Is(unicode.Quotation_Mark, r) }) {
		b.fail("the pattern %q has a quote in it", pattern)
	}
	for _, name := range slices.Sorted(maps.Keys(sizes)) {
		args += ", " + b.name(name) + "=" + b.expr(sizes[name])
	}
	return x.then("%s(%s)", verb, args)
}

// Slice takes one of Python's subscripts for each axis: Slice("1:-1", "::2", 0, "...").
func (x Chain) Slice(subscripts ...any) Chain {
	texts := make([]string, len(subscripts))
	for k, subscript := range subscripts {
		written, ok := subscript.(string)
		if !ok || !strings.Contains(written, ":") {
			texts[k] = x.builder.list(subscript)
			continue
		}
		parts := strings.Split(written, ":")
		for i, part := range parts {
			if strings.TrimSpace(part) != "" {
				parts[i] = x.builder.expr(part)
			}
		}
		texts[k] = strings.Join(parts, ":")
	}
	return x.then("slice(%s)", strings.Join(texts, ", "))
}

// Flip reverses axes, or all of them if none is given.
func (x Chain) Flip(axes ...int) Chain { return x.then("flip(%s)", x.builder.list(axes)) }

// Roll shifts an axis cyclically towards its end.
func (x Chain) Roll(axis int, shift any) Chain {
	return x.then("roll(%d, %s)", axis, x.builder.expr(shift))
}

// Pad adds a value before and after an axis.
func (x Chain) Pad(axis int, before, after, value any) Chain {
	b := x.builder
	return x.then("pad(%d, %s, %s, value=%s)", axis, b.expr(before), b.expr(after), b.expr(value))
}

// PadMode continues an axis past its ends. The mode is "edge", "reflect", "symmetric" or "wrap".
func (x Chain) PadMode(axis int, before, after any, mode string) Chain {
	b := x.builder
	return x.then("pad(%d, %s, %s, mode=%q)", axis, b.expr(before), b.expr(after), b.name(mode))
}

// Window makes an axis count sliding windows, and adds a last axis that runs inside one.
func (x Chain) Window(axis int, size, step any) Chain {
	return x.then("window(%d, %s, step=%s)", axis, x.builder.expr(size), x.builder.expr(step))
}

// Take replaces an axis by the axes of indices, whose elements index it.
func (x Chain) Take(axis int, indices Chain) Chain {
	return x.then("take(%d, %s)", axis, x.builder.tensor(indices))
}

// Map computes value from each element, which it calls name: Map("v", "2*v + 1").
func (x Chain) Map(name, value string) Chain {
	return x.then("map(%s -> %s)", x.builder.name(name), x.builder.expr(value))
}

// Cast converts each element to a scalar type, in little-endian byte order.
func (x Chain) Cast(t tensor.Type) Chain { return x.then("cast(%s)", x.builder.scalar(t)) }

// CastSaturating is a Cast that gives the nearest finite value for one that is too large.
func (x Chain) CastSaturating(t tensor.Type) Chain {
	return x.then("cast(%s, saturate=1)", x.builder.scalar(t))
}

// Bitcast reads the same bits as another type. The last axis grows or shrinks by the ratio of the widths.
func (x Chain) Bitcast(t tensor.Type) Chain { return x.then("bitcast(%s)", x.builder.scalar(t)) }
