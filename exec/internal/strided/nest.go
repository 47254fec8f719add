// Package strided copies a strided loop nest at nearly the speed of a plain copy.
//
// Schedule cuts a nest into blocks. The rows of a block are contiguous in the target, and are
// picked so that the block is a few long runs in the source too. One kernel call moves a block
// while it prefetches the next. docs/performance.md gives the reasons for the rules.
package strided

import (
	"cmp"
	"slices"

	"github.com/tlc/tlc/exec/internal/ints"
	"github.com/tlc/tlc/exec/internal/machine"
	"github.com/tlc/tlc/ir"
)

// An Axis is one loop. Strides are in elements; Src may be 0 or negative, and Dst is positive.
type Axis struct{ Extent, Dst, Src int }

// A Nest copies element SrcOffset + Σ i[k]*Axes[k].Src to DstOffset + Σ i[k]*Axes[k].Dst, for
// every index i. No two indices have the same target.
type Nest struct {
	ElemSize, DstOffset, SrcOffset int
	Axes                           []Axis
}

// A box is a nest in normal form. Offsets and strides are in bytes, and the axes go from the
// innermost in the target outwards. No axis has extent 1, no two neighbours can be merged, and
// what is contiguous on both sides has become part of the element.
type box struct {
	size, dst, src int
	axes           []Axis
}

func (n Nest) empty() bool {
	return slices.ContainsFunc(n.Axes, func(a Axis) bool { return a.Extent <= 0 })
}

func (n Nest) normalise() box {
	b := box{size: n.ElemSize, dst: n.DstOffset * n.ElemSize, src: n.SrcOffset * n.ElemSize}
	sorted := make([]Axis, 0, len(n.Axes))
	for _, a := range n.Axes {
		if a.Extent > 1 {
			sorted = append(sorted, Axis{a.Extent, a.Dst * n.ElemSize, a.Src * n.ElemSize})
		}
	}
	slices.SortFunc(sorted, func(a, b Axis) int { return cmp.Compare(a.Dst, b.Dst) })
	b.axes = sorted[:0]
	for _, a := range sorted {
		switch last := len(b.axes) - 1; {
		case last < 0 && a.Dst == b.size && a.Src == b.size:
			b.size *= a.Extent
		case last >= 0 && a.Dst == b.axes[last].Dst*b.axes[last].Extent && a.Src == b.axes[last].Src*b.axes[last].Extent:
			b.axes[last].Extent *= a.Extent
		default:
			b.axes = append(b.axes, a)
		}
	}
	return b
}

func (b box) bytes() int { return b.size * count(b.axes) }

// count returns the number of indices of some axes.
func count(axes []Axis) int {
	n := 1
	for _, a := range axes {
		n *= a.Extent
	}
	return n
}

// A span is the range of bytes [low, high).
type span struct{ low, high int }

func (s span) within(length int) bool { return 0 <= s.low && s.high <= length }

// along returns the bytes that s covers when it is repeated at a stride.
func (s span) along(extent, stride int) span {
	reach := (extent - 1) * stride
	return span{s.low + min(reach, 0), s.high + max(reach, 0)}
}

func (b box) spans() (dst, src span) {
	dst, src = span{b.dst, b.dst + b.size}, span{b.src, b.src + b.size}
	for _, a := range b.axes {
		dst, src = dst.along(a.Extent, a.Dst), src.along(a.Extent, a.Src)
	}
	return dst, src
}

// stretch returns the length of the box's contiguous pieces of the target.
func (b box) stretch() int {
	length := b.size
	for _, a := range b.axes {
		if a.Dst != length {
			break
		}
		length *= a.Extent
	}
	return length
}

// inWholeLines reports whether each stretch is whole lines, if the target starts on one.
func (b box) inWholeLines() bool {
	stretch := b.stretch()
	offLine := func(a Axis) bool { return a.Dst >= stretch && a.Dst%machine.Line != 0 }
	return (b.dst|stretch)%machine.Line == 0 && !slices.ContainsFunc(b.axes, offLine)
}

func dstStride(a Axis) int { return a.Dst }
func srcStride(a Axis) int { return a.Src }

func bySource(a, b Axis) int { return cmp.Compare(ints.Abs(a.Src), ints.Abs(b.Src)) }

// offsets lists where each index of some axes lies, with the first axis varying fastest.
func offsets(axes []Axis, stride func(Axis) int) []int {
	table := make([]int, count(axes))
	filled := 1
	for _, a := range axes {
		step := stride(a)
		for k := filled; k < filled*a.Extent; k++ {
			table[k] = table[k-filled] + step
		}
		filled *= a.Extent
	}
	return table
}

func roundUp(x, unit int) int { return ints.CeilDiv(x, unit) * unit }

func gcd(x, y int) int { return int(ir.GCD(int64(x), int64(y))) }
