package blocks

import (
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/edsrzf/mmap-go"

	"github.com/tlc/tlc/internal/files/chunked"
	"github.com/tlc/tlc/internal/sys/offheap"
)

// mapAlignment is a multiple of every system's granularity for the start of a mapping.
const mapAlignment = 64 << 10

// A source is an input. If it is held, all of it is in data; otherwise tiles read what they need.
type source struct {
	name    string
	reader  io.ReaderAt
	size    int64
	gap     int64          // the widest hole, in bytes, that a read may pass over
	chunks  *chunked.Cache // the reader, if it is a chunked array
	held    bool
	data    []byte
	mapping mmap.MMap
}

// unread is the source of the elements that a check has no use for.
var unread = &source{held: true}

// storage returns what the input is a section of, and where in that it starts.
func (s *source) storage() (reader io.ReaderAt, offset int64) {
	for reader = s.reader; ; {
		section, ok := reader.(*io.SectionReader)
		if !ok {
			return reader, offset
		}
		outer, start, size := section.Outer()
		if size < offset+s.size {
			return reader, offset
		}
		reader = outer
		offset += start
	}
}

// adopt holds the input if it is in memory already.
func (s *source) adopt() {
	reader, offset := s.storage()
	if buffer, ok := reader.(*offheap.Buffer); ok {
		s.data = buffer.Bytes()[offset:][:s.size]
	}
	s.held = int64(len(s.data)) == s.size
}

// cache returns the chunked array that the input is, or nil.
func (s *source) cache() *chunked.Cache {
	reader, offset := s.storage()
	if cache, ok := reader.(*chunked.Cache); ok && offset == 0 && cache.Bytes() == s.size {
		return cache
	}
	return nil
}

// mapFile holds the input if it is in a file that the system can map.
func (s *source) mapFile() {
	reader, offset := s.storage()
	file, ok := reader.(*os.File)
	if !ok || s.intact() != nil {
		return
	}
	lead := offset % mapAlignment
	mapping, err := mmap.MapRegion(file, int(lead+s.size), mmap.RDONLY, 0, offset-lead)
	if err != nil {
		return // it is read instead
	}
	s.held = true
	s.data = mapping[lead:]
	s.mapping = mapping
}

// read fills p from a byte offset. A run under a where may reach past either end of the input:
// that part of p is never used, and stays as it is.
func (s *source) read(p []byte, offset int64) error {
	if offset >= s.size || offset <= -int64(len(p)) {
		return nil
	}
	if offset < 0 {
		p = p[-offset:]
		offset = 0
	}
	p = p[:min(int64(len(p)), s.size-offset)]
	n, err := s.reader.ReadAt(p, offset)
	switch {
	case n == len(p):
		return nil
	case err == nil || errors.Is(err, io.EOF):
		return fmt.Errorf("input %s is shorter than its %d bytes: %w", s.name, s.size, io.ErrUnexpectedEOF)
	default:
		return s.named(err)
	}
}

// readRuns copies the runs of a strided access into data.
func (s *source) readRuns(data []byte, r runs, origin, pitch, width int64) error {
	// A chunked array finds a series of short runs much faster together than one by one.
	series := int64(1)
	stride := int64(0)
	if last := len(r.outer) - 1; s.chunks != nil && last >= 0 && pitch == r.length {
		series = r.size[r.outer[last]]
		stride = r.strides[r.outer[last]]
		r.outer = r.outer[:last]
		r.count /= series
	}

	runBytes := r.length * width
	for n, start := range r.starts(origin) {
		target := data[n*series*pitch*width:][:series*runBytes]
		if err := s.readSeries(target, start*width, runBytes, stride*width, series); err != nil {
			return err
		}
	}
	return nil
}

// readSeries fills p with count runs of a length that lie a stride apart. All are in bytes.
func (s *source) readSeries(p []byte, offset, length, stride, count int64) error {
	if count > 1 {
		if box, ok := s.chunks.BoxOf(offset, length, stride, count); ok {
			return s.named(s.chunks.ReadBox(box, p))
		}
	}
	for k := range count {
		if err := s.read(p[k*length:][:length], offset+k*stride); err != nil {
			return err
		}
	}
	return nil
}

// named adds the input's name to an error, if there is one.
func (s *source) named(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("input %s: %w", s.name, err)
}

// intact fails if the input has lost its last byte.
func (s *source) intact() error { return s.read(make([]byte, 1), s.size-1) }

// release ends the mapping, if there is one. A file that shrinks under it faults only where whole
// pages are gone, and the rest of its last page reads as zeros; so release looks at its end again.
func (s *source) release() error {
	if s.mapping == nil {
		return nil
	}
	return errors.Join(s.intact(), s.mapping.Unmap())
}
