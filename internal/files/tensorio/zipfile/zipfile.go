// Package zipfile finds the members of a zip archive, so that they can be read after the archive
// has been closed and opened again, and mapped where they are not compressed.
package zipfile

import (
	"archive/zip"
	"bufio"
	"compress/bzip2"
	"compress/flate"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"math"
	"strings"

	"github.com/tlc/tlc/internal/files/sniff"
	"github.com/tlc/tlc/internal/files/tensorio"
)

const (
	methodBzip2   = 12
	flagEncrypted = 1 << 0
	// maxInflation is the most that deflate can expand: 258 bytes from two bits.
	maxInflation = 1032
	// readAhead spares a decompressor a system call, or a request, for every few bytes.
	readAhead = 64 << 10
)

// A Member is one file of an archive.
type Member struct {
	Name  string
	Start int64 // of its bytes in the archive
	Size  int64 // when it is unpacked

	packed    int64
	sum       uint32
	method    uint16
	encrypted bool
	unchecked bool
}

// List returns the files of an archive, without its folders and what macOS adds.
// For anything else, the error says that it is not what was wanted: "an .npz archive".
func List(r io.ReaderAt, size int64, wanted string) ([]Member, error) {
	archive, err := zip.NewReader(r, size)
	if err != nil && !errors.Is(err, zip.ErrInsecurePath) { // names are never used as paths
		return nil, notAnArchive(r, wanted, err)
	}
	members := make([]Member, 0, len(archive.File))
	for _, file := range archive.File {
		if strings.HasSuffix(file.Name, "/") || strings.HasPrefix(file.Name, "__MACOSX/") {
			continue
		}
		member, err := locate(file, size)
		if err != nil {
			return nil, fmt.Errorf("member %.200q: %w", file.Name, damaged(err))
		}
		members = append(members, member)
	}
	return members, nil
}

func notAnArchive(r io.ReaderAt, wanted string, cause error) error {
	head, err := tensorio.ReadUpTo(io.NewSectionReader(r, 0, sniff.Length), sniff.Length)
	if err != nil {
		return err
	}
	if strings.HasPrefix(string(head), "PK") {
		return fmt.Errorf("the archive is truncated or damaged: %w", cause)
	}
	return sniff.Mismatch(head, wanted, "it has no zip directory")
}

// locate finds the member's bytes, and checks its lengths before anything is allocated for them.
func locate(file *zip.File, archiveSize int64) (Member, error) {
	start, err := file.DataOffset()
	if err != nil {
		return Member{}, err
	}
	packed, size := file.CompressedSize64, file.UncompressedSize64
	switch {
	case start < 0 || start > archiveSize || packed > uint64(archiveSize-start):
		return Member{}, errors.New("its bytes run past the end of the file")
	case size > math.MaxInt64,
		file.Method == zip.Store && size > packed,
		file.Method == zip.Deflate && size/maxInflation > packed:
		return Member{}, fmt.Errorf("%d bytes cannot hold %d", packed, size)
	}
	return Member{
		Name: file.Name, Start: start, Size: int64(size),
		packed: int64(packed), sum: file.CRC32, method: file.Method, encrypted: file.Flags&flagEncrypted != 0,
	}, nil
}

// IsStored reports whether the member's contents lie at Start as they are.
func (m Member) IsStored() bool { return m.method == zip.Store && !m.encrypted }

// WithOptionalChecksum returns the member as torch.save means it, for which a checksum of 0 is none.
func (m Member) WithOptionalChecksum() Member {
	m.unchecked = m.sum == 0
	return m
}

// HasChecksum reports whether Open compares one.
func (m Member) HasChecksum() bool { return !m.unchecked }

// Open returns the member's contents. If they are damaged, the Read that would deliver the last byte fails instead.
func (m Member) Open(archive io.ReaderAt) (io.Reader, error) {
	var r io.Reader = io.NewSectionReader(archive, m.Start, m.packed)
	switch {
	case m.encrypted:
		return nil, errors.New("it is encrypted")
	case m.method == zip.Deflate:
		r = flate.NewReader(bufio.NewReaderSize(r, int(min(m.packed, readAhead))))
	case m.method == methodBzip2:
		r = bzip2.NewReader(bufio.NewReaderSize(r, int(min(m.packed, readAhead))))
	case m.method != zip.Store:
		return nil, fmt.Errorf("it is compressed by zip method %d; only stored, deflated and bzip2 members can be read", m.method)
	}
	if m.unchecked {
		return io.LimitReader(r, m.Size), nil
	}
	return &checkedReader{source: r, left: m.Size, want: m.sum}, nil
}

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
