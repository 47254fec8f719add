package npz

import (
	"archive/zip"
	"fmt"
	"io"
	"math"
	"strings"
	"unicode/utf8"

	"github.com/tlc/tlc/internal/files/tensorio"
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
	if w == nil {
		return &Writer{} // whose methods fail
	}
	method := zip.Store
	if deflate {
		method = zip.Deflate
	}
	return &Writer{archive: zip.NewWriter(w), method: method, names: nameSet{}, current: &dataWriter{}}
}

// Create adds an array. All its data must be written to the result before the next Create or Close.
func (w *Writer) Create(name string, spec tensor.Spec) (io.Writer, error) {
	return w.start(Entry{Name: name, Spec: spec})
}

// Copy adds a member of another archive, whatever it holds.
func (w *Writer) Copy(member *Member) error {
	if !member.isMade() {
		return tensorio.ErrNil
	}
	contents, err := member.contents()
	if err != nil {
		return member.wrap(err)
	}
	data, err := w.start(Entry{Copy: member})
	if err != nil {
		return err
	}
	if _, err := io.Copy(data, contents); err != nil {
		return member.wrap(err)
	}
	return nil
}

func (w *Writer) start(entry Entry) (io.Writer, error) {
	if err := w.checkReady(); err != nil {
		return nil, err
	}
	member, err := w.names.add(entry)
	if err != nil {
		return nil, err
	}

	// The field Modified would add a time zone to the member.
	info := &zip.FileHeader{Name: member.name, Method: w.method, ModifiedDate: firstDay}
	info.SetMode(0o644)
	file, err := w.archive.CreateHeader(info)
	if err != nil {
		return nil, err
	}
	w.current = &dataWriter{member: file, name: member.name, size: member.size}
	_, err = file.Write(member.header)
	return w.current, err
}

// Close writes the archive's directory. It does not close the underlying writer.
func (w *Writer) Close() error {
	if err := w.checkReady(); err != nil {
		return err
	}
	return w.archive.Close()
}

// checkReady fails unless the writer has been made, and its last member is complete.
func (w *Writer) checkReady() error {
	switch {
	case w == nil || w.archive == nil:
		return tensorio.ErrNil
	case w.current.written != w.current.size:
		return fmt.Errorf("member %q needs %d bytes, but was given %d", w.current.name, w.current.size, w.current.written)
	}
	return nil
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

// A nameSet holds the names that an archive has so far.
type nameSet map[string]bool

// add checks a new member, and describes all of it but its place.
func (s nameSet) add(entry Entry) (member placed, err error) {
	switch {
	case entry.Copy != nil && !entry.Copy.isMade():
		return member, tensorio.ErrNil
	case entry.Copy != nil:
		member = placed{name: entry.Copy.file.Name, size: entry.Copy.Size(), source: entry.Copy}
	case entry.verbatim != nil:
		member = placed{name: entry.verbatim.renamed(entry.Name), size: entry.verbatim.Size()}
	default:
		member = placed{name: entry.Name + extension, size: int64(entry.Spec.Len() * entry.Spec.Type.Size)}
		member.header, err = npy.EncodeHeader(entry.Spec)
	}
	name := member.name
	switch {
	case err != nil:
		return member, fmt.Errorf("member %q: %w", name, err)
	case s[name]:
		return member, fmt.Errorf("two members are named %q", name)
	case len(name) > math.MaxUint16:
		return member, fmt.Errorf("the name %.40q… is too long for a zip archive", name)
	case !utf8.ValidString(name) || strings.Contains(name, "\x00"):
		return member, fmt.Errorf("the name %q is not text that a zip archive can hold", name)
	}
	s[member.name] = true
	return member, nil
}
