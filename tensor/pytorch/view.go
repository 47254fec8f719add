package pytorch

import (
	"errors"
	"fmt"
	"strings"

	"github.com/tlc/tlc/internal/files/tensorio"
	"github.com/tlc/tlc/ir"
	"github.com/tlc/tlc/tensor"
	"github.com/tlc/tlc/tensor/format"
	"github.com/tlc/tlc/tensor/pytorch/internal/pickle"
)

// A rebuilder says where one of PyTorch's functions takes the arguments that follow (storage, offset,
// shape, strides). Zero means that it has none such.
type rebuilder struct{ dtype, flags int }

var rebuilders = map[pickle.Global]rebuilder{
	"torch._utils._rebuild_tensor":    {},
	"torch._utils._rebuild_tensor_v2": {flags: 6},
	"torch._utils._rebuild_tensor_v3": {dtype: 6, flags: 7},
}

// dtypes maps the names of types that have no class of storage, and of the rest.
var dtypes = tensorio.ScalarsBy(func(names ir.FormatNames) string { return names.NumPy })

// pairedDType has two elements of float4_e2m1fn in each byte.
const pairedDType = "float4_e2m1fn_x2"

var errBadTensor = errors.New("its description is malformed")

// A view is a tensor as PyTorch describes it.
type view struct {
	storage *storage
	scalar  ir.Scalar
	offset  any // in elements
	shape   []int
	strides []int
}

// rebuild describes the tensor that a rebuilder would make. An error means that the file is damaged;
// a tensor that is only of an unusual kind gets an Err of its own.
func (c *checkpoint) rebuild(how rebuilder, args []any) (*format.Tensor, error) {
	if len(args) <= max(3, how.dtype) {
		return nil, errBadTensor
	}
	source, hasStorage := args[0].(*storage)
	shape, hasShape := naturals(args[2])
	strides, hasStrides := naturals(args[3])
	if !hasStorage || !hasShape || !hasStrides || len(shape) != len(strides) {
		return nil, errBadTensor
	}
	if how.flags > 0 && len(args) > how.flags && hasFlag(args[how.flags]) {
		return &format.Tensor{Err: errors.New("it is lazily conjugated or negated; save its resolve_conj().resolve_neg()")}, nil
	}
	v := view{storage: source, scalar: source.scalar, offset: args[1], shape: shape, strides: strides}
	if how.dtype == 0 {
		return c.tensor(v)
	}

	global, _ := args[how.dtype].(pickle.Global)
	dtype := strings.TrimPrefix(string(global), "torch.")
	if dtype == pairedDType {
		return c.pairedTensor(v)
	}
	v.scalar = dtypes[dtype]
	if v.scalar.Bits() < 8 {
		return &format.Tensor{Err: fmt.Errorf("the type %.60q is unknown; save its view(torch.uint8)", global)}, nil
	}
	return c.tensor(v)
}

// tensor checks a view against its storage.
func (c *checkpoint) tensor(v view) (*format.Tensor, error) {
	spec := tensor.Spec{Type: v.scalar.Type(), Shape: v.shape, Strides: v.strides}
	spec.Type.BigEndian = c.bigEndian && spec.Type.Size > 1
	size, err := spec.ByteSize()
	if err != nil {
		return nil, err
	}
	offset, ok := byteCount(v.offset, v.scalar)
	if size == 0 {
		offset = 0 // an empty view may start anywhere
	}
	if !ok || int64(size) > v.storage.size-offset {
		return nil, fmt.Errorf("%v does not lie in its storage of %d bytes", spec, v.storage.size)
	}
	if spec.IsRowMajor() {
		spec = spec.Dense()
	}
	t := &format.Tensor{Spec: spec, Size: int64(size)}
	c.attach(t, v.storage.data, v.storage.offset+offset)
	return t, nil
}

// pairedTensor doubles the last axis, as safetensors does for this type.
func (c *checkpoint) pairedTensor(v view) (*format.Tensor, error) {
	v.scalar = ir.U8
	t, err := c.tensor(v)
	if err != nil {
		return nil, err
	}
	if len(v.shape) == 0 || !t.Spec.IsRowMajor() || t.Open == nil {
		return &format.Tensor{Err: errors.New("a " + pairedDType + " tensor must be contiguous, have an axis, and not be compressed")}, nil
	}
	t.Spec.Type = ir.F4E2M1FN.Type()
	t.Spec.Shape[len(v.shape)-1] *= 2
	if _, err := t.Spec.ByteSize(); err != nil {
		return nil, err
	}
	t.Stream = nil
	t.Unpack()
	return t, nil
}

// wholeStorage describes a storage that was saved by itself, as a vector.
func (c *checkpoint) wholeStorage(s *storage) (*format.Tensor, error) {
	return c.tensor(view{storage: s, scalar: s.scalar, offset: int64(0), shape: []int{int(s.size) / s.scalar.Size()}})
}

// naturals converts a tuple of sizes or strides, none of which PyTorch lets be negative.
func naturals(value any) ([]int, bool) {
	sequence, ok := value.(*pickle.Sequence)
	if !ok || len(sequence.Items) > tensor.MaxRank {
		return nil, false
	}
	numbers := make([]int, len(sequence.Items))
	for n, item := range sequence.Items {
		number, ok := item.(int64)
		if !ok || number < 0 {
			return nil, false
		}
		numbers[n] = int(number)
	}
	return numbers, true
}

// hasFlag reports whether a dictionary such as {"conj": True} says that the stored bits are not the values.
func hasFlag(flags any) bool {
	dict, ok := flags.(*pickle.Dict)
	return ok && len(dict.Pairs) > 0
}
