package tensorio

import (
	"io"
	"slices"
)

// In memory a 4-bit element has a byte to itself. In a file two share one: element 2k is the low
// half of byte k, and element 2k+1 the high half.
const nibble = 0x0f

// Unpacked returns a byte for each 4-bit element of packed.
func Unpacked(packed *io.SectionReader) *io.SectionReader {
	return io.NewSectionReader(unpacker{packed}, 0, 2*packed.Size())
}

type unpacker struct{ packed io.ReaderAt }

func (u unpacker) ReadAt(p []byte, offset int64) (read int, err error) {
	buffer := make([]byte, min(len(p), pieceSize)/2+1)
	for piece := range slices.Chunk(p, pieceSize) {
		first := offset + int64(read)
		skip := int(first % 2)
		pairs := buffer[:(skip+len(piece)+1)/2]
		if n, err := u.packed.ReadAt(pairs, first/2); n < len(pairs) {
			return read, err
		}
		for i := range piece {
			k := skip + i
			piece[i] = pairs[k/2] >> (4 * (k % 2)) & nibble
		}
		read += len(piece)
	}
	return read, nil
}

// Pack returns an even number of 4-bit elements in pairs.
func Pack(elements []byte) []byte {
	pairs := make([]byte, len(elements)/2)
	packInto(pairs, elements, 0)
	return pairs
}

// packInto replaces the elements of pairs that follow the first skip.
func packInto(pairs, elements []byte, skip int) {
	for i, element := range elements {
		k := skip + i
		shift := 4 * (k % 2)
		pairs[k/2] = pairs[k/2]&^(nibble<<shift) | (element&nibble)<<shift
	}
}

// A Packer takes a byte for each 4-bit element, and stores them in pairs from Start. It reads back
// a byte of which a write has only half, so its writes must come one at a time.
type Packer struct {
	File interface {
		io.ReaderAt
		io.WriterAt
	}
	Start int64
}

// WriteAt implements io.WriterAt.
func (w Packer) WriteAt(p []byte, offset int64) (written int, err error) {
	buffer := make([]byte, min(len(p), pieceSize)/2+1)
	for piece := range slices.Chunk(p, pieceSize) {
		first := offset + int64(written)
		skip := int(first % 2)
		pairs := buffer[:(skip+len(piece)+1)/2]
		if skip == 1 || len(piece)%2 == 1 {
			if n, err := w.File.ReadAt(pairs, w.Start+first/2); n < len(pairs) {
				return written, err
			}
		}
		packInto(pairs, piece, skip)
		if _, err := w.File.WriteAt(pairs, w.Start+first/2); err != nil {
			return written, err
		}
		written += len(piece)
	}
	return written, nil
}
