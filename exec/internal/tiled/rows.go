package tiled

import (
	"slices"
	"unsafe"

	"github.com/tlc/tlc/exec/internal/ints"
	"github.com/tlc/tlc/exec/internal/loop"
	"github.com/tlc/tlc/exec/internal/machine"
	"github.com/tlc/tlc/exec/internal/vector"
	"github.com/tlc/tlc/ir"
)

// A rowOperand is an operand of a formula that is computed a row at a time.
type rowOperand struct {
	value
	starts []int // the byte at which each row starts
}

// storeByRows returns the sweep whose last kernel writes each row of a tile to the target itself, or
// nil if v is no formula or the rows are short. An operand whose rows lie in order in a buffer is read
// there. So in x + xᵀ only the transposed operand passes through a tile.
func (c *compiler) storeByRows(v value, target ir.Affine) *Sweep {
	along := c.lanes.last()
	if v.formula == nil || v.axes != c.lanes || !c.isDense(v) || c.lanes.len() < 2 || target.Strides[along] != 1 {
		return nil
	}
	length := int(c.tile[along])
	if length*v.size < minStreamBytes {
		return nil
	}

	across := c.lanes &^ axis(along)
	last := &node{name: v.describe(), loops: c.loops}
	var operands []rowOperand
	var numbers, steps []int
	for _, operand := range v.operands {
		numbers = append(numbers, operand.id)
		if view := operand.arranged; view != nil && ints.Abs(c.stridesOf(*view)[along]) <= 1 {
			operand = *view
		}
		strides := c.stridesOf(operand)
		steps = append(steps, int(strides[along])*operand.size)
		operands = append(operands, rowOperand{operand, c.offsets(across, operand.offset, strides, operand.size)})
		last.args = append(last.args, operand.node)
	}

	k := vector.Compile(c.Kernels, loop.Elementwise(v.formula, numbers, steps))
	rows, position := c.offsets(across, 0, target.Strides, v.size), c.affine(target).drift()
	streams := c.Streams() && length*v.size >= machine.Tuning.DstRun
	last.fill = func(f *frame, _ []byte) {
		tile := f.dst[int(position.at(f))*v.size:]
		for row, start := range rows {
			f.streams = f.streams[:0]
			for _, operand := range operands {
				f.streams = append(f.streams, unsafe.Pointer(&f.data[operand.id][operand.starts[row]]))
			}
			dst := unsafe.Pointer(&tile[start:][:length*v.size][0])
			if !streams || !k.Stream(dst, f.streams, length) {
				k.Run(dst, f.streams, length)
			}
		}
	}
	to := sink{name: "store by rows", take: func(*frame, []byte, int64) {}}
	if streams {
		to.name = "stream by rows"
		to.retile = (*tiler).lengthenRows
		to.flush = func(*frame) { c.Kernels.Fence() }
	}
	return c.link(value{node: c.add(last), size: v.size}, target, to)
}

// offsets returns the byte at which each lane along some axes lies, in row-major order, for a layout
// in elements of a size.
func (c *compiler) offsets(axes axisSet, first int64, strides []int64, size int) []int {
	offsets := []int{int(first) * size}
	for k, extent := range slices.Backward(c.tile) {
		if !axes.has(k) {
			continue
		}
		for lane := range len(offsets) * int(extent-1) {
			offsets = append(offsets, offsets[lane]+int(strides[k])*size)
		}
	}
	return offsets
}
