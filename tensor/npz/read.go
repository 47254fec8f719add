package npz

import (
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/tlc/tlc/internal/files/tensorio"
	"github.com/tlc/tlc/internal/files/tensorio/zipfile"
	"github.com/tlc/tlc/tensor"
	"github.com/tlc/tlc/tensor/npy"
)

const extension = ".npy"

// A Member is one file of an archive, usually an array. Its methods may be called from several goroutines.
type Member struct {
	Name string // without ".npy", unless another member has that name

	archive io.ReaderAt
	file    zipfile.Member
}

// ReadMembers lists the files of an archive of size bytes, without reading any. Of two with one name
// the later counts, as in NumPy. A member that is no array, or holds objects, fails only when it is read.
func ReadMembers(r io.ReaderAt, size int64) ([]*Member, error) {
	if r == nil {
		return nil, tensorio.ErrNil
	}
	files, err := zipfile.List(r, size, "an .npz archive")
	if err != nil {
		return nil, err
	}
	var members []*Member
	position := make(map[string]int, len(files))
	for _, file := range files {
		if strings.HasSuffix(file.Name, "/data.pkl") {
			return nil, errors.New("this is a PyTorch checkpoint, not an .npz archive: name it .pt")
		}
		member := &Member{Name: file.Name, archive: r, file: file}
		if earlier, seen := position[file.Name]; seen {
			members[earlier] = member
			continue
		}
		position[file.Name] = len(members)
		members = append(members, member)
	}

	// To NumPy, the name a means the member a if there is one, and only otherwise a.npy.
	for _, member := range members {
		short := strings.TrimSuffix(member.Name, extension)
		if _, taken := position[short]; !taken {
			member.Name = short
		}
	}
	return members, nil
}

func (m *Member) isMade() bool { return m != nil && m.archive != nil }

func (m *Member) isArray() bool { return strings.HasSuffix(m.file.Name, extension) }

// renamed returns the name in an archive of a copy of m that is to be called name.
func (m *Member) renamed(name string) string {
	return name + strings.TrimPrefix(m.file.Name, m.Name)
}

// Size returns the length of the member's .npy file, header included.
func (m *Member) Size() int64 {
	if !m.isMade() {
		return 0
	}
	return m.file.Size
}

// Stored returns where in the archive the member's .npy file starts, unless it is compressed.
// Reading it from there skips the checksum.
func (m *Member) Stored() (start int64, ok bool) {
	if !m.isMade() {
		return 0, false
	}
	return m.file.Start, m.file.IsStored()
}

// Header reads the member's header. Its Offset counts from the start of the member.
func (m *Member) Header() (npy.Header, error) {
	header, _, err := m.open()
	return header, err
}

// Open returns the member's data, without its header. If the member is damaged, the Read that
// would deliver the last byte fails instead.
func (m *Member) Open() (io.ReadCloser, error) {
	header, contents, err := m.open()
	if err != nil {
		return nil, err
	}
	return io.NopCloser(&dataReader{member: m, contents: contents, left: header.Size}), nil
}

// Tensor reads the member into memory.
func (m *Member) Tensor() (*tensor.Tensor, error) {
	header, contents, err := m.open()
	if err != nil {
		return nil, err
	}
	data := &dataReader{member: m, contents: contents, left: header.Size}
	if m.file.IsStored() {
		return tensorio.Read(data, header.Spec)
	}
	return tensorio.ReadClaimed(data, header.Spec)
}

func (m *Member) open() (npy.Header, io.Reader, error) {
	if !m.isMade() {
		return npy.Header{}, nil, tensorio.ErrNil
	}
	contents, err := m.contents()
	if err != nil {
		return npy.Header{}, nil, m.wrap(err)
	}
	header, err := npy.ReadHeader(contents)
	if err == nil {
		_, err = header.Trailing(m.Size())
	}
	if err == nil && header.Size == 0 { // no Read will come to check that the header is intact
		_, err = io.Copy(io.Discard, contents)
	}
	if err != nil {
		return npy.Header{}, nil, m.wrap(err)
	}
	return header, contents, nil
}

func (m *Member) contents() (io.Reader, error) { return m.file.Open(m.archive) }

func (m *Member) wrap(err error) error { return fmt.Errorf("member %q: %w", m.Name, err) }

// A dataReader stops at the end of the array, but reads any trailing bytes to reach the checksum.
type dataReader struct {
	member   *Member
	contents io.Reader
	left     int64
	err      error
}

func (r *dataReader) Read(p []byte) (int, error) {
	if r.err != nil {
		return 0, r.err
	}
	if r.left == 0 {
		return 0, io.EOF
	}
	n, err := r.contents.Read(p[:min(int64(len(p)), r.left)])
	r.left -= int64(n)
	if r.left == 0 && err == nil {
		_, err = io.Copy(io.Discard, r.contents)
	}
	if err != nil {
		r.err = r.member.wrap(err)
		return 0, r.err
	}
	return n, nil
}
