package npz

import (
	"archive/zip"
	"fmt"
	"io"
	"math"
	"strings"
	"unicode/utf8"

	"github.com/tlc/tlc/tensor"
	"github.com/tlc/tlc/tensor/npy"
)

// A Writer writes an archive from start to end, so it can write to a pipe, and compress.
type Writer struct {
	archive *zip.Writer
	method  uint16
	names   nameSet
	current *dataWriter
}

// NewWriter starts an archive whose members are deflated, as by np.savez_compressed, or stored, as by np.savez.
func NewWriter(w io.Writer, deflate bool) *Writer {
	method := zip.Store
	if deflate {
		method = zip.Deflate
	}
	return &Writer{archive: zip.NewWriter(w), method: method, names: nameSet{}, current: &dataWriter{}}
}

// Create adds an array. All its data must be written to the result before the next Create or Close.
func (w *Writer) Create(name string, spec tensor.Spec) (io.Writer, error) {
	if err := w.current.checkLength(); err != nil {
		return nil, err
	}
	header, size, err := w.names.add(name, spec)
	if err != nil {
		return nil, err
	}
	info := &zip.FileHeader{Name: name + extension, Method: w.method, ModifiedDate: firstDay} //nolint:staticcheck // Modified would add a time zone
	info.SetMode(0o644)
	member, err := w.archive.CreateHeader(info)
	if err != nil {
		return nil, err
	}
	w.current = &dataWriter{member: member, name: name, size: size}
	_, err = member.Write(header)
	return w.current, err
}

// Close writes the archive's directory. It does not close the underlying writer.
func (w *Writer) Close() error {
	if err := w.current.checkLength(); err != nil {
		return err
	}
	return w.archive.Close()
}

type dataWriter struct {
	member        io.Writer
	name          string
	size, written int64
}

func (w *dataWriter) Write(p []byte) (int, error) {
	n, err := w.member.Write(p)
	w.written += int64(n)
	return n, err
}

func (w *dataWriter) checkLength() error {
	if w.written != w.size {
		return fmt.Errorf("member %q needs %d bytes, but was given %d", w.name, w.size, w.written)
	}
	return nil
}

// A nameSet holds the names that an archive has so far.
type nameSet map[string]bool

// add checks a new member, and returns its .npy header and the length of its data.
func (s nameSet) add(name string, spec tensor.Spec) (header []byte, size int64, err error) {
	switch {
	case s[name]:
		return nil, 0, fmt.Errorf("two members are named %q", name)
	case len(name+extension) > math.MaxUint16:
		return nil, 0, fmt.Errorf("the name %.40q… is too long for a zip archive", name)
	case !utf8.ValidString(name) || strings.Contains(name, "\x00"):
		return nil, 0, fmt.Errorf("the name %q is not text that a zip archive can hold", name)
	}
	if header, err = npy.EncodeHeader(spec); err != nil {
		return nil, 0, fmt.Errorf("member %q: %w", name, err)
	}
	s[name] = true
	return header, int64(spec.Len() * spec.Type.Size), nil
}
