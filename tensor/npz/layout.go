package npz

import (
	"context"
	"fmt"
	"hash/crc32"
	"io"

	"github.com/tlc/tlc/internal/files/tensorio"
	"github.com/tlc/tlc/tensor"
	"github.com/tlc/tlc/tensor/format"
)

// An Entry is an array that an archive is to hold.
type Entry struct {
	Name string
	Spec tensor.Spec
	// Copy, if it is set, replaces Name and Spec: Finish copies this member of another archive, whatever it holds.
	Copy *Member
	// verbatim replaces Spec: the data is the whole of a member like this one.
	verbatim *Member
}

// A Layout fixes where each array of an uncompressed archive lies, so that the data can be written
// in any order. Finish then writes everything else.
type Layout struct {
	Size    int64   // of the whole archive
	Offsets []int64 // of each entry's data; multiples of 64

	members   []placed
	directory int64
}

// A placed member is a local zip header at start, a .npy header, and size bytes of data.
type placed struct {
	name        string
	header      []byte
	start, size int64
	source      *Member // if it is copied; its data is then the whole file
}

const checksumChunk = 1 << 20

// NewLayout places the entries in the order given.
func NewLayout(entries []Entry) (*Layout, error) {
	l := &Layout{}
	names := nameSet{}
	for _, entry := range entries {
		member, err := names.add(entry)
		if err != nil {
			return nil, err
		}
		member.start = l.directory
		offset := member.start + int64(len(member.localHeader(0))+len(member.header))
		if member.size > tensorio.MaxFileSize-offset {
			return nil, tensorio.ErrTooLarge
		}
		l.members = append(l.members, member)
		l.Offsets = append(l.Offsets, offset)
		l.directory = offset + member.size
	}
	l.Size = l.directory + int64(len(l.tail(make([]uint32, len(entries)))))
	return l, nil
}

// A File can be written and read back at any offset, as an *os.File can.
type File = format.File

// Finish completes a file that has each entry's data at its offset. It reads the data back for the checksums.
func (l *Layout) Finish(ctx context.Context, file File) error {
	if l == nil || ctx == nil || file == nil {
		return tensorio.ErrNil
	}
	sums := make([]uint32, len(l.members))
	buffer := make([]byte, min(checksumChunk, l.Size))
	for i, member := range l.members {
		data, err := member.data(file, l.Offsets[i])
		if err != nil {
			return err
		}
		sums[i], err = member.checksum(ctx, data, buffer)
		if err != nil {
			return fmt.Errorf("member %q: %w", member.name, err)
		}
		if _, err := file.WriteAt(append(member.localHeader(sums[i]), member.header...), member.start); err != nil {
			return err
		}
	}
	_, err := file.WriteAt(l.tail(sums), l.directory)
	return err
}

// data reads the member's data from file or, if it is a copy, on its way there.
func (m placed) data(file File, offset int64) (io.Reader, error) {
	if m.source == nil {
		return io.NewSectionReader(file, offset, m.size), nil
	}
	contents, err := m.source.contents()
	if err != nil {
		return nil, m.source.wrap(err)
	}
	return io.TeeReader(contents, io.NewOffsetWriter(file, offset)), nil
}

func (m placed) checksum(ctx context.Context, data io.Reader, buffer []byte) (uint32, error) {
	sum := crc32.ChecksumIEEE(m.header)
	for left := m.size; left > 0; left -= int64(len(buffer)) {
		if err := ctx.Err(); err != nil {
			return 0, err
		}
		chunk := buffer[:min(int64(len(buffer)), left)]
		if _, err := io.ReadFull(data, chunk); err != nil {
			return 0, err
		}
		sum = crc32.Update(sum, crc32.IEEETable, chunk)
	}
	return sum, nil
}
