package npy

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"

	"github.com/tlc/tlc/internal/files/sniff"
	"github.com/tlc/tlc/internal/files/tensorio"
	"github.com/tlc/tlc/tensor"
)

const (
	magic = "\x93NUMPY"
	// maxHeaderLength allows some ten thousand record fields. NumPy's own default is 10,000 bytes.
	maxHeaderLength = 256 << 10
	// NumPy starts the data at a multiple of alignment, and leaves room for the slowest axis to grow to growthDigits.
	alignment    = 64
	growthDigits = 21
)

var keys = []string{"descr", "fortran_order", "shape"}

// A Header says what a file holds, and where.
type Header struct {
	Spec   tensor.Spec
	Offset int64 // of the data, from the start of the file
	Size   int64 // of the data, in bytes
}

// Trailing returns how many bytes follow the data in a file of fileSize bytes, or an error if the
// data is cut short. Trailing bytes deserve a warning: they can be the only sign of a wrong shape.
func (h Header) Trailing(fileSize int64) (int64, error) {
	have := max(fileSize-h.Offset, 0)
	if have < h.Size {
		return 0, tensorio.Truncated(have, h.Size)
	}
	return have - h.Size, nil
}

// ReadHeader reads a header and nothing more, so that r is left at the start of the data.
func ReadHeader(r io.Reader) (Header, error) {
	if r == nil {
		return Header{}, tensorio.ErrNil
	}
	version, err := readVersion(r)
	if err != nil {
		return Header{}, err
	}
	raw, err := readText(r, version)
	if err != nil {
		return Header{}, err
	}
	text := raw
	if version < 3 {
		text, err = charmap.ISO8859_1.NewDecoder().Bytes(raw)
	}
	if err != nil || !utf8.Valid(text) {
		return Header{}, errors.New("the header is not valid UTF-8")
	}
	spec, usual := parseUsualHeader(string(text))
	if !usual {
		spec, err = parseHeader(string(text))
		if err != nil {
			return Header{}, err
		}
	}
	spec.ColumnMajor = !spec.IsRowMajor() // the flag is dropped where it makes no difference
	size, err := spec.ByteSize()
	if err != nil {
		return Header{}, err
	}
	return Header{Spec: spec, Offset: int64(prefixLength(version) + len(raw)), Size: int64(size)}, nil
}

func readVersion(r io.Reader) (byte, error) {
	head, err := tensorio.ReadUpTo(r, int64(len(magic)+2))
	if err != nil {
		return 0, err
	}
	version, found := bytes.CutPrefix(head, []byte(magic))
	switch {
	case len(head) == 0 || !found && !strings.HasPrefix(magic, string(head)):
		more, _ := tensorio.ReadUpTo(r, sniff.Length) // only to word the error
		return 0, sniff.Mismatch(append(head, more...), "a .npy file", "the magic string is wrong")
	case len(head) < len(magic)+2:
		return 0, errors.New("truncated header: the file ends before its version")
	case version[0] < 1 || version[0] > 3 || version[1] != 0:
		return 0, fmt.Errorf("unknown .npy version %d.%d", version[0], version[1])
	}
	return version[0], nil
}

// lengthWidth returns the bytes of the field that gives the header's length.
func lengthWidth(version byte) int {
	if version == 1 {
		return 2
	}
	return 4
}

func prefixLength(version byte) int { return len(magic) + 2 + lengthWidth(version) }

func readText(r io.Reader, version byte) ([]byte, error) {
	field, err := tensorio.ReadUpTo(r, int64(lengthWidth(version)))
	if err != nil {
		return nil, err
	}
	if len(field) < lengthWidth(version) {
		return nil, errors.New("truncated header: the file ends in the header's length")
	}
	length := int64(binary.LittleEndian.Uint32(append(field, 0, 0)))
	if length > maxHeaderLength {
		return nil, headerTooLong(length)
	}
	text, err := tensorio.ReadUpTo(r, length)
	if err == nil && int64(len(text)) < length {
		err = fmt.Errorf("truncated header: %d of %d bytes", len(text), length)
	}
	return text, err
}

func headerTooLong(length int64) error {
	return fmt.Errorf("header length %d is over the limit of %d bytes", length, maxHeaderLength)
}

func parseHeader(text string) (spec tensor.Spec, err error) {
	entries, err := parseEntries(text)
	if err != nil {
		return spec, err
	}
	spec.Type, err = parseType(entries["descr"])
	if err != nil {
		return spec, err
	}
	order := entries["fortran_order"].Name
	if order == nil || *order != "True" && *order != "False" {
		return spec, errors.New("fortran_order in the header is not True or False")
	}
	values, ok := entries["shape"].Tuple.values()
	if !ok {
		return spec, errors.New("the shape in the header is not a tuple")
	}
	spec.Shape, err = sizes(values)
	if err != nil {
		return spec, fmt.Errorf("the shape in the header: %w", err)
	}
	spec.ColumnMajor = *order == "True"
	return spec, nil
}

// parseEntries returns the value of each of the keys.
func parseEntries(text string) (map[string]*literal, error) {
	header, err := parseLiteral(text)
	if err != nil {
		return nil, fmt.Errorf("malformed header: %w", err)
	}
	if header.Dict == nil {
		return nil, errors.New("the header is not a dictionary")
	}
	entries := map[string]*literal{}
	for _, item := range header.Dict.Items {
		text, err := item.Value.bare().text()
		key := string(text)
		switch {
		case err != nil || item.Mapped == nil:
			return nil, errors.New("malformed header: an entry is not 'key': value")
		case !slices.Contains(keys, key):
			return nil, fmt.Errorf("the header has the unknown key %s", quote(key))
		default:
			entries[key] = item.Mapped.bare()
		}
	}
	for _, key := range keys {
		if entries[key] == nil {
			return nil, fmt.Errorf("the header lacks %s", key)
		}
	}
	return entries, nil
}

// EncodeHeader returns the bytes that np.save puts before the data. Types that NumPy lacks are
// written as raw bytes: bf16 as |V2, and the narrow types as |V1, but float8_e5m2 as <f1.
func EncodeHeader(spec tensor.Spec) ([]byte, error) {
	if _, err := spec.ByteSize(); err != nil {
		return nil, err
	}
	descr, err := canonicalDescr(spec.Type)
	if err != nil {
		return nil, err
	}
	order := "False"
	slowest := 0
	switch {
	case spec.IsRowMajor():
	case spec.IsColumnMajor():
		order = "True"
		slowest = len(spec.Shape) - 1
	default:
		return nil, fmt.Errorf("a .npy file holds row-major or column-major data, not %v", spec)
	}
	text := fmt.Sprintf("{'descr': %s, 'fortran_order': %s, 'shape': %s, }", descr, order, formatTuple(spec.Shape))
	if len(spec.Shape) > 0 {
		text += strings.Repeat(" ", growthDigits-len(strconv.Itoa(spec.Shape[slowest])))
	}
	latin, err := charmap.ISO8859_1.NewEncoder().String(text)
	switch {
	case err != nil:
		return frame(text, 3)
	case paddedLength(latin, 1) > math.MaxUint16:
		return frame(latin, 2)
	}
	return frame(latin, 1)
}

// paddedLength counts text, 1 to 64 spaces and a newline.
func paddedLength(text string, version byte) int {
	return len(text) + 1 + alignment - (prefixLength(version)+len(text)+1)%alignment
}

func frame(text string, version byte) ([]byte, error) {
	length := paddedLength(text, version)
	if length > maxHeaderLength {
		return nil, headerTooLong(int64(length))
	}
	header := binary.LittleEndian.AppendUint32(append([]byte(magic), version, 0), uint32(length))
	header = append(header[:prefixLength(version)], text...)
	return append(header, strings.Repeat(" ", length-len(text)-1)+"\n"...), nil
}
