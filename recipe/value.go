package recipe

import (
	"iter"
	"slices"

	"github.com/tlc/tlc/internal/files/filejob"
	"github.com/tlc/tlc/tensor"
)

// A value is a tensor that has not been built: a record of how it would be made from the source's.
// Values never change, and share their parts.
type value struct {
	kind valueKind
	spec tensor.Spec // row-major, except in a stored value
	args []*value

	stored  filejob.Product // a copy of the tensor, under its name in the source
	rule    *boundRule
	index   []int
	outputs []*value // of an application
}

type valueKind uint8

const (
	storedValue      valueKind = iota // a tensor of the source
	stackValue                        // args, in row-major order on the leading axes, whose sizes are index
	pieceValue                        // args[0] at index on its leading axes
	copiesValue                       // args[0]; the other args must have the same bits
	applicationValue                  // rule applied to args; it has no spec, and only results use it
	resultValue                       // output index[0] of args[0], an application
)

func storedAs(copied filejob.Product) *value {
	return &value{kind: storedValue, spec: copied.Spec, stored: copied}
}

// usable fails for a stored tensor that can only be copied.
func (v *value) usable() error {
	if v.kind != storedValue {
		return nil
	}
	return v.stored.Pass.Inputs[0].Usable()
}

// stackOf puts values of one type and shape on new leading axes. The pieces of a whole give that whole.
func stackOf(members []*value, axes []int) *value {
	if len(axes) == 0 {
		return members[0]
	}
	if whole := wholeOf(members, axes); whole != nil {
		return whole
	}
	spec := tensor.Spec{Type: members[0].spec.Type, Shape: slices.Concat(axes, members[0].spec.Shape)}
	for _, member := range members {
		spec.Type.BigEndian = spec.Type.BigEndian && member.spec.Type.BigEndian
	}
	return &value{kind: stackValue, spec: spec, args: members, index: axes}
}

// wholeOf returns the value that the members are all the pieces of, in order, or nil.
func wholeOf(members []*value, axes []int) *value {
	first := members[0]
	if first.kind != pieceValue || len(first.index) != len(axes) {
		return nil
	}
	whole := first.args[0]
	if !slices.Equal(whole.spec.Shape[:len(axes)], axes) {
		return nil
	}
	for n, member := range members {
		if member.kind != pieceValue || member.args[0] != whole || len(member.index) != len(axes) || position(axes, member.index) != n {
			return nil
		}
	}
	return whole
}

// pieceOf returns a value at an index on its leading axes. A piece of a stack is one of its members.
func pieceOf(whole *value, index []int) *value {
	if len(index) == 0 {
		return whole
	}
	if whole.kind == stackValue && len(whole.index) == len(index) {
		if member := whole.args[position(whole.index, index)]; member.spec.Type == whole.spec.Type {
			return member
		}
	}
	spec := tensor.Spec{Type: whole.spec.Type, Shape: whole.spec.Shape[len(index):]}
	return &value{kind: pieceValue, spec: spec, args: []*value{whole}, index: slices.Clone(index)}
}

// copiesOf returns the one value that several stand for.
func copiesOf(copies []*value) *value {
	if !slices.ContainsFunc(copies, func(v *value) bool { return v != copies[0] }) {
		return copies[0]
	}
	return &value{kind: copiesValue, spec: copies[0].spec.Dense(), args: copies}
}

// firstCopy looks through copies, to the value that is computed with.
func (v *value) firstCopy() *value {
	for v.kind == copiesValue {
		v = v.args[0]
	}
	return v
}

// position returns the row-major position of an index in a shape.
func position(shape, index []int) (n int) {
	for k, size := range shape {
		n = n*size + index[k]
	}
	return n
}

// eachIndex yields every index into a shape, in row-major order. It reuses the slice.
func eachIndex(shape []int) iter.Seq[[]int] {
	return func(yield func([]int) bool) {
		if slices.Contains(shape, 0) {
			return
		}
		index := make([]int, len(shape))
		for yield(index) {
			k := len(shape) - 1
			for ; k >= 0 && index[k] == shape[k]-1; k-- {
				index[k] = 0
			}
			if k < 0 {
				return
			}
			index[k]++
		}
	}
}
