package filejob

import (
	"fmt"
	"io/fs"
	"os"

	"golang.org/x/term"

	"github.com/tlc/tlc/internal/files/catalog"
)

// A stream is standard output, a pipe or a device. It is opened for its first byte and closed after
// its last, so that a failed check writes nothing, and one reader can take several pipes in turn.
type stream struct {
	name   string
	info   fs.FileInfo
	header []byte // goes before the first data
	left   int64
	file   *os.File
	lent   bool // someone else opened the file, and closes it
}

// streamAt returns the stream that path names, or nil if it names a file, old or new.
func streamAt(path string, size int64) (*stream, error) {
	if path == catalog.Standard {
		return openStream(os.Stdout, "standard output", size)
	}
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() && !info.IsDir() {
		return &stream{name: path, info: info, left: size}, nil
	}
	return nil, nil
}

// openStream returns the stream for a file that is open already.
func openStream(file *os.File, name string, size int64) (*stream, error) {
	info, err := file.Stat()
	if err != nil {
		return nil, writeError(name, err)
	}
	s := &stream{name: name, info: info, left: size, file: file, lent: true}
	return s, s.refuseTerminal()
}

func (s *stream) refuseTerminal() error {
	if s.info.Mode()&fs.ModeCharDevice != 0 && term.IsTerminal(int(s.file.Fd())) {
		return fmt.Errorf("%s is a terminal, and the output is binary; redirect it, or name a file with -o", s.name)
	}
	return nil
}

// clashes reports whether two outputs would be mixed. Any number may go to a device such as /dev/null.
func (s *stream) clashes(other *stream) bool {
	return other != nil && os.SameFile(s.info, other.info) && s.info.Mode()&fs.ModeDevice == 0
}

func (s *stream) Write(p []byte) (n int, err error) {
	if s.left == 0 {
		return 0, nil
	}
	if s.file == nil {
		s.file, err = os.OpenFile(s.name, os.O_WRONLY, 0)
		if err != nil {
			return 0, err
		}
		if err := s.refuseTerminal(); err != nil {
			return 0, err
		}
	}
	for _, piece := range [][]byte{s.header, p} {
		if len(piece) > 0 {
			n, err = s.file.Write(piece)
			if err != nil {
				return 0, writeError(s.name, err)
			}
			s.left -= int64(n)
		}
	}
	s.header = nil
	if s.left == 0 {
		err = writeError(s.name, s.close())
	}
	return len(p), err
}

func (s *stream) close() error {
	file := s.file
	s.file = nil
	if s.lent {
		return nil
	}
	return file.Close()
}
