package rearrange

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
)

// Steps writes the order as steps of the language, from one shape to another. It leaves out those that change nothing.
func (o Order) Steps(from, to []int) string {
	if len(o) <= 1 {
		return step("reshape", to)
	}

	// A shape lists its axes the slowest first.
	targetDigits := o.cutAtAxes(from)
	slices.Reverse(targetDigits)
	sourceDigits := slices.SortedFunc(slices.Values(targetDigits), func(a, b Digit) int { return cmp.Compare(b.Stride, a.Stride) })
	axes := make([]int, len(targetDigits))
	for n, digit := range targetDigits {
		axes[n] = slices.Index(sourceDigits, digit)
	}

	if slices.Equal(sizes(sourceDigits), withoutOnes(from)) && slices.Equal(sizes(targetDigits), withoutOnes(to)) && len(from) == len(to) {
		return step("permute", withAxesOfOne(axes, from, to))
	}
	var steps []string
	if !slices.Equal(sizes(sourceDigits), from) {
		steps = append(steps, step("reshape", sizes(sourceDigits)))
	}
	steps = append(steps, step("permute", axes))
	if !slices.Equal(sizes(targetDigits), to) {
		steps = append(steps, step("reshape", to))
	}
	return strings.Join(steps, " |> ")
}

// cutAtAxes splits the digits that span several axes of the source, since people think in those.
func (o Order) cutAtAxes(shape []int) Order {
	var cut Order
	for _, digit := range o {
		boundary := 1
		for _, size := range slices.Backward(shape) {
			boundary *= size
			inside := digit.Stride < boundary && boundary < digit.end()
			if inside && boundary%digit.Stride == 0 && digit.end()%boundary == 0 {
				cut = append(cut, Digit{Size: boundary / digit.Stride, Stride: digit.Stride})
				digit = Digit{Size: digit.end() / boundary, Stride: boundary}
			}
		}
		cut = append(cut, digit)
	}
	return cut
}

// withAxesOfOne extends a permutation of the axes longer than 1 to the rest, which keep their order.
func withAxesOfOne(axes, from, to []int) []int {
	var long, ones []int
	for axis, size := range from {
		if size == 1 {
			ones = append(ones, axis)
		} else {
			long = append(long, axis)
		}
	}
	all := make([]int, len(to))
	for axis, size := range to {
		if size == 1 {
			all[axis] = ones[0]
			ones = ones[1:]
		} else {
			all[axis] = long[axes[0]]
			axes = axes[1:]
		}
	}
	return all
}

func withoutOnes(shape []int) []int {
	return slices.DeleteFunc(slices.Clone(shape), func(size int) bool { return size == 1 })
}

func sizes(digits []Digit) []int {
	all := make([]int, len(digits))
	for n, digit := range digits {
		all[n] = digit.Size
	}
	return all
}

func step(name string, arguments []int) string {
	texts := make([]string, len(arguments))
	for n, argument := range arguments {
		texts[n] = strconv.Itoa(argument)
	}
	return name + "(" + strings.Join(texts, ", ") + ")"
}
