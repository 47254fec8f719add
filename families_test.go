package tlc_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tlc/tlc"
	"github.com/tlc/tlc/internal/testkit/randexpr"
)

// A layout is a shape whose axes are products of the input's sizes, given by their positions.
type layout [][]int

// A claimWriter writes chains whose relation is known by construction.
type claimWriter struct {
	*rand.Rand
	sizes   []string // names, or numbers
	aligned bool     // the whole claim never cuts a size
}

func newClaimWriter(seed uint64, open bool) *claimWriter {
	w := &claimWriter{Rand: rand.New(rand.NewPCG(seed, 7))}
	for k := range 4 + w.IntN(3) {
		size := strconv.Itoa([]int{2, 3, 5, 8, 16, 28, 31, 64, 96, 101, 128, 224}[w.IntN(12)])
		if open {
			size = string(rune('a' + k))
		}
		w.sizes = append(w.sizes, size)
	}
	return w
}

func (w *claimWriter) size(axis []int) string {
	factors := make([]string, len(axis))
	for i, k := range axis {
		factors[i] = w.sizes[k]
	}
	return "(" + strings.Join(factors, "*") + ")"
}

func list(n int, item func(k int) string) string {
	items := make([]string, n)
	for k := range items {
		items[k] = item(k)
	}
	return strings.Join(items, ", ")
}

func (w *claimWriter) plain() (l layout) {
	for k := range w.sizes {
		l = append(l, []int{k})
	}
	return l
}

// grouped cuts an order of the sizes into two axes or more.
func (w *claimWriter) grouped(order []int) (l layout) {
	forced := 1 + w.IntN(len(order)-1)
	for i, k := range order {
		if i == 0 || i == forced || w.IntN(2) == 0 {
			l = append(l, nil)
		}
		l[len(l)-1] = append(l[len(l)-1], k)
	}
	return l
}

func (w *claimWriter) pull(to layout, coordinates string) string {
	return fmt.Sprintf(" |> pull(%s -> %s)", list(len(to), func(k int) string { return fmt.Sprintf("i%d: %s", k, w.size(to[k])) }), coordinates)
}

// reshape is written as the step, or by hand in one of three ways that people cut a flat index.
func (w *claimWriter) reshape(from, to layout) string {
	style := w.IntN(6)
	if style == 2 && !w.aligned {
		style = 1 // The prover does not cancel y % (a*b) // b against an unaligned reshape.
	}
	if style > 2 {
		return " |> reshape(" + list(len(to), func(k int) string { return w.size(to[k]) }) + ")"
	}
	flat := "i0"
	for k := 1; k < len(to); k++ {
		flat = fmt.Sprintf("(%s*%s + i%d)", flat, w.size(to[k]), k)
	}
	return w.pull(to, list(len(from), func(k int) string {
		digit := flat
		if style == 2 && k > 0 {
			digit += " % " + w.size(slices.Concat(from[k:]...))
		}
		if style == 0 {
			for _, inner := range slices.Backward(from[k+1:]) {
				digit += " // " + w.size(inner)
			}
		} else if k+1 < len(from) {
			digit += " // " + w.size(slices.Concat(from[k+1:]...))
		}
		if style < 2 && k > 0 {
			digit += " % " + w.size(from[k])
		}
		return digit
	}))
}

func (w *claimWriter) permute(from layout, axes []int) (string, layout) {
	to := make(layout, len(from))
	for k, axis := range axes {
		to[k] = from[axis]
	}
	if w.IntN(3) == 0 {
		return w.pull(to, list(len(to), func(k int) string { return fmt.Sprint("i", slices.Index(axes, k)) })), to
	}
	return " |> permute(" + list(len(axes), func(k int) string { return strconv.Itoa(axes[k]) }) + ")", to
}

// along flips an axis if shift is 0, and otherwise rolls it.
func (w *claimWriter) along(l layout, axis, shift int) string {
	step, moved := fmt.Sprintf(" |> roll(%d, %d)", axis, shift), fmt.Sprintf("(i%d - %d) %% %s", axis, shift, w.size(l[axis]))
	if shift == 0 {
		step, moved = fmt.Sprintf(" |> flip(%d)", axis), fmt.Sprintf("%s - 1 - i%d", w.size(l[axis]), axis)
	}
	if w.IntN(2) == 0 {
		return step
	}
	return w.pull(l, list(len(l), func(k int) string { return map[bool]string{true: moved, false: fmt.Sprint("i", k)}[k == axis] }))
}

// shuffle regroups and permutes the sizes, never cutting one.
func (w *claimWriter) shuffle(l layout, rounds int) (text string, _ layout) {
	for range rounds {
		regrouped := w.grouped(slices.Concat(l...))
		permuted, next := w.permute(regrouped, w.Perm(len(regrouped)))
		text, l = text+w.reshape(l, regrouped)+permuted, next
	}
	return text, l
}

// arrange takes the sizes to the axes of target.
func (w *claimWriter) arrange(l, target layout) string {
	var split layout
	for _, k := range slices.Concat(l...) {
		split = append(split, []int{k})
	}
	var axes []int
	for _, k := range slices.Concat(target...) {
		axes = append(axes, slices.Index(slices.Concat(l...), k))
	}
	permuted, next := w.permute(split, axes)
	return w.reshape(l, split) + permuted + w.reshape(next, target)
}

// roundTrip scrambles a tensor with reshapes that fit no axis, applies middle, and unscrambles it.
func (w *claimWriter) roundTrip(l layout, rounds int, middle func(layout) string) string {
	if rounds == 0 {
		return middle(l)
	}
	cut := w.grouped(w.Perm(len(w.sizes)))
	there, back := w.reshape(l, cut), w.reshape(cut, l)
	if w.IntN(3) > 0 {
		axis, shift := w.IntN(len(cut)), max(w.IntN(14)-4, 0)
		there, back = there+w.along(cut, axis, shift), w.along(cut, axis, -shift)+back
	}
	axes, inverse := w.Perm(len(cut)), make([]int, len(cut))
	for k, axis := range axes {
		inverse[axis] = k
	}
	permuted, next := w.permute(cut, axes)
	unpermuted, _ := w.permute(next, inverse)
	return there + permuted + w.roundTrip(next, rounds-1, middle) + unpermuted + back
}

// needle moves one element of the tensor.
func (w *claimWriter) needle(l layout) string {
	flat, count := layout{slices.Concat(l...)}, int64(1)
	for _, size := range w.sizes {
		n, _ := strconv.ParseInt(size, 10, 64)
		count *= n
	}
	at := 1 + w.Int64N(count-1)
	moved := []string{fmt.Sprintf("i0 - (i0 + %d) %% %d // %d", count-1-at, count, count-1), fmt.Sprintf("where(i0 == %d, 0, i0)", at)}[w.IntN(4)/3]
	return w.reshape(l, flat) + w.pull(flat, moved) + w.reshape(flat, l)
}

func (w *claimWriter) program(left, right string) string {
	return fmt.Sprintf("input x: [%s]\noutput left = x%s\nassert left == x%s\n", strings.Join(w.sizes, ", "), left, right)
}

var families = map[string]func(w *claimWriter) (text string, want tlc.Verdict){
	"shuffle": func(w *claimWriter) (string, tlc.Verdict) {
		w.aligned = true
		target := w.grouped(w.Perm(len(w.sizes)))
		left, l := w.shuffle(w.plain(), 1+w.IntN(5))
		right, r := w.shuffle(w.plain(), 1+w.IntN(5))
		return w.program(left+w.arrange(l, target), right+w.arrange(r, target)), tlc.Proved
	},
	"swapped": func(w *claimWriter) (string, tlc.Verdict) {
		order := w.Perm(len(w.sizes))
		left, l := w.shuffle(w.plain(), 1+w.IntN(5))
		swapped := slices.Concat([]int{order[1], order[0]}, order[2:])
		return w.program(left+w.arrange(l, layout{order}), w.arrange(w.plain(), layout{swapped})), tlc.Refuted
	},
	"round trip": func(w *claimWriter) (string, tlc.Verdict) {
		return w.program(w.roundTrip(w.plain(), 1+w.IntN(6), func(layout) string { return "" }), ""), tlc.Proved
	},
	"mixed": func(w *claimWriter) (string, tlc.Verdict) {
		target := w.grouped(w.Perm(len(w.sizes)))
		before, l := w.shuffle(w.plain(), 1+w.IntN(3))
		trip := w.roundTrip(l, 1+w.IntN(4), func(layout) string { return "" })
		after, l := w.shuffle(l, 1+w.IntN(3))
		return w.program(before+trip+after+w.arrange(l, target), w.arrange(w.plain(), target)), tlc.Proved
	},
	"needle": func(w *claimWriter) (string, tlc.Verdict) {
		return w.program(w.roundTrip(w.plain(), 1+w.IntN(6), w.needle), ""), tlc.Refuted
	},
}

func TestFamiliesOfClaimsAreDecided(t *testing.T) {
	for name, family := range families {
		for _, open := range []bool{false, true} {
			if open && name == "needle" {
				continue
			}
			t.Run(fmt.Sprintf("%s, open %v", name, open), func(t *testing.T) {
				trials, undecided := randexpr.Trials(20), 0
				for seed := range uint64(trials) {
					text, want := family(newClaimWriter(seed, open))
					if got := compile(t, text).Status; got == tlc.Undecided {
						undecided++
						t.Logf("undecided:\n%s", text)
					} else {
						require.Equal(t, want, got, text)
					}
				}
				require.LessOrEqual(t, undecided, trials/20)
			})
		}
	}
}

// The time should grow in proportion to the number of steps.
func BenchmarkAlignedChain(b *testing.B) {
	for _, open := range []bool{false, true} {
		for _, steps := range []int{20, 200} {
			w := newClaimWriter(1, open)
			target := w.grouped(w.Perm(len(w.sizes)))
			left, l := w.shuffle(w.plain(), steps/2-1)
			text := w.program(left+w.arrange(l, target), w.arrange(w.plain(), target))
			b.Run(fmt.Sprintf("open=%v/steps=%d", open, steps), func(b *testing.B) {
				for b.Loop() {
					require.Equal(b, tlc.Proved, compile(b, text).Status)
				}
			})
		}
	}
}
