package gguf

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"
)

const (
	// maxHeader bounds the metadata and the list of tensors. A large vocabulary takes a tenth of it.
	maxHeader = 128 << 20
	readAhead = 256 << 10
)

var (
	errHeaderTooLong = fmt.Errorf("the header is over the limit of %d bytes", maxHeader)
	errTruncated     = errors.New("truncated header: it claims more than the file holds")
)

// A decoder reads a header. After its first error it reads only zeros, so callers check once, and in every loop.
type decoder struct {
	file   *io.SectionReader
	order  binary.ByteOrder
	data   []byte // the start of the file
	offset int
	values int // of metadata, so far
	quoted int // bytes of JSON that strings have become
	err    error
}

func (d *decoder) fail(err error) {
	if d.err == nil {
		d.err = err
	}
}

// left returns how many bytes of the file follow.
func (d *decoder) left() uint64 { return uint64(d.file.Size() - int64(d.offset)) }

// take returns the next n bytes, or nil.
func (d *decoder) take(n uint64) []byte {
	switch {
	case n > d.left():
		d.fail(errTruncated)
	case n > uint64(maxHeader-d.offset):
		d.fail(errHeaderTooLong)
	}
	if d.err != nil {
		return nil
	}
	end := d.offset + int(n)
	if have := len(d.data); end > have {
		want := int(min(int64(max(end, have+have/2)+readAhead), d.file.Size()))
		d.data = slices.Grow(d.data, want-have)[:want]
		if _, err := io.ReadFull(io.NewSectionReader(d.file, int64(have), int64(want-have)), d.data[have:]); err != nil {
			d.fail(err)
			return nil
		}
	}
	field := d.data[d.offset:end]
	d.offset = end
	return field
}

// unsigned reads an integer of 1, 2, 4 or 8 bytes.
func (d *decoder) unsigned(width int) uint64 {
	field := d.take(uint64(width))
	switch len(field) {
	case 1:
		return uint64(field[0])
	case 2:
		return uint64(d.order.Uint16(field))
	case 4:
		return uint64(d.order.Uint32(field))
	case 8:
		return d.order.Uint64(field)
	}
	return 0
}

func (d *decoder) uint32() uint32 { return uint32(d.unsigned(4)) }
func (d *decoder) uint64() uint64 { return d.unsigned(8) }
func (d *decoder) string() string { return string(d.take(d.uint64())) }
