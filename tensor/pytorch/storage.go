package pytorch

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"strings"

	"github.com/tlc/tlc/internal/files/tensorio"
	"github.com/tlc/tlc/internal/files/tensorio/zipfile"
	"github.com/tlc/tlc/ir"
	"github.com/tlc/tlc/tensor/format"
	"github.com/tlc/tlc/tensor/pytorch/internal/pickle"
)

// storageClasses maps the classes of typed storages.
var storageClasses = tensorio.ScalarsBy(func(names ir.FormatNames) string { return names.Storage })

// otherClasses gives the scalars that the remaining classes are stored as.
var otherClasses = map[string]ir.Scalar{
	"UntypedStorage": ir.U8, "_UntypedStorage": ir.U8,
	"QUInt8Storage": ir.U8, "QInt8Storage": ir.I8, "QInt32Storage": ir.I32, "QUInt4x2Storage": ir.U8, "QUInt2x4Storage": ir.U8,
}

var errBadReference = errors.New("a reference to a storage is malformed")

// A storageData is the bytes that a file has under one key.
type storageData struct {
	count  int64 // of elements
	size   int64
	start  int64           // in the file
	member *zipfile.Member // nil in the stream form
}

// A storage is a run of elements that tensors are views of.
type storage struct {
	data   *storageData
	scalar ir.Scalar
	offset int64 // in bytes, from the start of data
	size   int64
}

// resolve reads the tuple ("storage", class, key, device, count). The stream form adds None, or in
// files before PyTorch 0.4 (key, offset, count) for a part of the storage. It also refers to the
// classes of modules, as ("module", class, …).
func (c *checkpoint) resolve(id any) (any, error) {
	fields := items(id)
	if len(fields) >= 2 && fields[0] == "module" {
		return fields[1], nil
	}
	if len(fields) < 5 || fields[0] != "storage" {
		return nil, errBadReference
	}
	scalar, err := scalarOfClass(fields[1])
	if err != nil {
		return nil, err
	}
	key, hasKey := fields[2].(string)
	size, hasSize := byteCount(fields[4], scalar)
	if !hasKey || !hasSize {
		return nil, errBadReference
	}

	// The first reference to a key says how long its data is.
	if c.storages[key] == nil {
		c.storages[key] = &storageData{count: fields[4].(int64), size: size}
	}
	s := &storage{data: c.storages[key], scalar: scalar, size: size}
	if len(fields) > 5 && fields[5] != nil && !s.narrow(items(fields[5])) {
		return nil, errBadReference
	}
	if s.size > s.data.size-s.offset {
		return nil, errBadReference
	}
	return s, nil
}

func (s *storage) narrow(part []any) bool {
	if len(part) != 3 {
		return false
	}
	var hasOffset, hasSize bool
	s.offset, hasOffset = byteCount(part[1], s.scalar)
	s.size, hasSize = byteCount(part[2], s.scalar)
	return hasOffset && hasSize
}

func scalarOfClass(class any) (ir.Scalar, error) {
	global, _ := class.(pickle.Global)
	name := string(global[strings.LastIndexByte(string(global), '.')+1:])
	scalar := cmp.Or(storageClasses[name], otherClasses[name])
	if scalar == ir.Opaque {
		return scalar, fmt.Errorf("the class of storage %.60q is unknown", global)
	}
	return scalar, nil
}

// byteCount converts a count of elements from a pickle, unless it is something else or too large.
func byteCount(count any, scalar ir.Scalar) (int64, bool) {
	n, ok := count.(int64)
	width := int64(scalar.Size())
	return n * width, ok && n >= 0 && n <= math.MaxInt64/width
}

// items returns those of a list or tuple, and nil for anything else.
func items(value any) []any {
	if sequence, ok := value.(*pickle.Sequence); ok {
		return sequence.Items
	}
	return nil
}

// attach lets t read its bytes, which start at an offset of data.
func (c *checkpoint) attach(t *format.Tensor, data *storageData, offset int64) {
	member, size := data.member, t.Size
	if member == nil || member.IsStored() {
		t.Open = format.Section(c.files, c.path, data.start+offset, size)
	}

	// A checksum is of a whole storage, which is not read again for each of the tensors that share it.
	checked := member != nil && member.HasChecksum() && size == member.Size
	if t.Open != nil && !checked {
		return
	}
	t.Stream = format.Streamed(c.files, c.path, func(archive io.ReaderAt) (io.Reader, error) {
		contents, err := member.Open(archive)
		if err != nil {
			return nil, err
		}
		_, err = io.CopyN(io.Discard, contents, offset)
		return io.LimitReader(contents, size), err
	})
}
