package npz

import (
	"archive/zip"
	"compress/flate"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"math"
	"strings"

	"github.com/tlc/tlc/internal/files/sniff"
	"github.com/tlc/tlc/internal/files/tensorio"
	"github.com/tlc/tlc/tensor"
	"github.com/tlc/tlc/tensor/npy"
)

const (
	extension     = ".npy"
	flagEncrypted = 1 << 0
	// maxInflation is the most that deflate can expand: 258 bytes from two bits.
	maxInflation = 1032
)

// A Member is one file of an archive, usually an array. Its methods may be called from several goroutines.
type Member struct {
	Name string // without ".npy"

	file  *zip.File
	start int64 // of its bytes in the archive
}

// ReadMembers lists the files of an archive of size bytes, without reading any. Of two with one name
// the later counts, as in NumPy. A member that is no array, or holds objects, fails only when it is read.
func ReadMembers(r io.ReaderAt, size int64) ([]*Member, error) {
	archive, err := zip.NewReader(r, size)
	if err != nil && !errors.Is(err, zip.ErrInsecurePath) { // names are never used as paths
		return nil, notAnArchive(r, err)
	}
	var members []*Member
	position := map[string]int{}
	for _, file := range archive.File {
		if strings.HasSuffix(file.Name, "/data.pkl") {
			return nil, errors.New("this is a PyTorch checkpoint, which is a pickle, not an .npz archive")
		}
		if strings.HasSuffix(file.Name, "/") || strings.HasPrefix(file.Name, "__MACOSX/") {
			continue
		}
		member := &Member{Name: strings.TrimSuffix(file.Name, extension), file: file}
		if err := member.locate(size); err != nil {
			return nil, member.wrap(err)
		}
		if i, seen := position[file.Name]; seen {
			members[i] = member
			continue
		}
		position[file.Name] = len(members)
		members = append(members, member)
	}
	return members, nil
}

func notAnArchive(r io.ReaderAt, cause error) error {
	head, err := tensorio.ReadUpTo(io.NewSectionReader(r, 0, sniff.Length), sniff.Length)
	if err != nil {
		return err
	}
	if strings.HasPrefix(string(head), "PK") {
		return fmt.Errorf("the archive is truncated or damaged: %w", cause)
	}
	return sniff.Mismatch(head, "an .npz archive", "it has no zip directory")
}

// locate finds the member's bytes, and checks its lengths before anything is allocated for them.
func (m *Member) locate(archiveSize int64) (err error) {
	if m.start, err = m.file.DataOffset(); err != nil {
		return damaged(err)
	}
	packed, size := m.file.CompressedSize64, m.file.UncompressedSize64
	switch {
	case m.start < 0 || m.start > archiveSize || packed > uint64(archiveSize-m.start):
		return damaged(errors.New("its bytes run past the end of the file"))
	case size > math.MaxInt64,
		m.file.Method == zip.Store && size > packed,
		m.file.Method == zip.Deflate && size/maxInflation > packed:
		return damaged(fmt.Errorf("%d bytes cannot hold %d", packed, size))
	}
	return nil
}

// Size returns the length of the member's .npy file, header included.
func (m *Member) Size() int64 { return int64(m.file.UncompressedSize64) }

// Stored returns where in the archive the member's .npy file starts, unless it is compressed.
// Reading it from there skips the checksum.
func (m *Member) Stored() (start int64, ok bool) {
	return m.start, m.file.Method == zip.Store && m.file.Flags&flagEncrypted == 0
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
	return tensorio.Read(&dataReader{member: m, contents: contents, left: header.Size}, header.Spec)
}

func (m *Member) open() (npy.Header, *checkedReader, error) {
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

func (m *Member) contents() (*checkedReader, error) {
	r, err := m.file.OpenRaw()
	switch {
	case err != nil:
		return nil, damaged(err)
	case m.file.Flags&flagEncrypted != 0:
		return nil, errors.New("it is encrypted")
	case m.file.Method == zip.Deflate:
		r = flate.NewReader(r)
	case m.file.Method != zip.Store:
		return nil, fmt.Errorf("it is compressed by zip method %d; only stored and deflated members can be read", m.file.Method)
	}
	return &checkedReader{source: r, left: m.Size(), want: m.file.CRC32}, nil
}

func (m *Member) wrap(err error) error { return fmt.Errorf("member %q: %w", m.Name, err) }

func damaged(cause error) error {
	if errors.Is(cause, io.EOF) || errors.Is(cause, io.ErrUnexpectedEOF) {
		return errors.New("the archive is damaged: the member ends early")
	}
	return fmt.Errorf("the archive is damaged: %w", cause)
}

// A checkedReader compares the checksum when it reaches the last byte. The reader of archive/zip
// waits for a Read beyond it, which a caller who knows the length never makes.
type checkedReader struct {
	source    io.Reader
	left      int64
	sum, want uint32
}

func (r *checkedReader) Read(p []byte) (int, error) {
	if r.left == 0 {
		return 0, io.EOF
	}
	n, err := r.source.Read(p[:min(int64(len(p)), r.left)])
	r.sum = crc32.Update(r.sum, crc32.IEEETable, p[:n])
	r.left -= int64(n)
	switch {
	case r.left == 0 && r.sum != r.want:
		return 0, damaged(errors.New("the CRC checksum does not match"))
	case r.left > 0 && err != nil:
		return n, damaged(err)
	}
	return n, nil
}

// A dataReader stops at the end of the array, but reads any trailing bytes to reach the checksum.
type dataReader struct {
	member   *Member
	contents *checkedReader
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
	if r.left -= int64(n); r.left == 0 && err == nil {
		_, err = io.Copy(io.Discard, r.contents)
	}
	if err != nil {
		r.err = r.member.wrap(err)
		return 0, r.err
	}
	return n, nil
}
