package tensorio

import (
	"errors"
	"io"
	"math"
	"slices"

	"github.com/tlc/tlc/tensor"
)

// MaxFileSize leaves room to add any header to an offset without overflow.
const MaxFileSize = math.MaxInt64 / 2

// ErrTooLarge is the error for an output of more than MaxFileSize bytes.
var ErrTooLarge = errors.New("the output is too large for a file")

// pieceSize is how much a writer converts at once. It is a multiple of every word.
const pieceSize = 64 << 10

// Contiguous returns t if it is row-major or column-major, and else a row-major copy.
func Contiguous(t *tensor.Tensor) *tensor.Tensor {
	if !t.Type().Known() || t.Spec().IsColumnMajor() {
		return t
	}
	return t.RowMajor()
}

// LittleEndian returns a writer that takes whole elements of type t, and stores them little-endian.
func LittleEndian(w io.WriterAt, t tensor.Type) io.WriterAt {
	if !t.BigEndian {
		return w
	}
	return swapper{w, t.Scalar.Part().Size()}
}

// A swapper reverses the bytes of each word.
type swapper struct {
	io.WriterAt
	word int
}

func (s swapper) WriteAt(p []byte, offset int64) (written int, err error) {
	buffer := make([]byte, min(len(p), pieceSize))
	for piece := range slices.Chunk(p, pieceSize) {
		swapped := buffer[:copy(buffer, piece)]
		for word := range slices.Chunk(swapped, s.word) {
			slices.Reverse(word)
		}
		n, err := s.WriterAt.WriteAt(swapped, offset+int64(written))
		written += n
		if err != nil {
			return written, err
		}
	}
	return written, nil
}
