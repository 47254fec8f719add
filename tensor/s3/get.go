package s3

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"

	"github.com/minio/minio-go/v7"

	"github.com/tlc/tlc/internal/files/chunked"
	"github.com/tlc/tlc/internal/files/storage"
	"github.com/tlc/tlc/internal/grid"
	"github.com/tlc/tlc/tensor/format"
)

// An answer is some bytes of an object, and what the server told of the whole.
type answer struct {
	data []byte // after what the buffer held
	size int64
	etag string
}

// A query asks for a range. If it is lenient, a range that reaches past the end gets what there is.
type query struct {
	storage.Range
	lenient bool
	etag    string // that the object must have, if it is set
}

func (q query) options() (options minio.GetObjectOptions, err error) {
	switch {
	case q.Whole:
	case q.Offset < 0:
		err = options.SetRange(0, q.Offset)
	default:
		err = options.SetRange(q.Offset, q.Offset+q.Length-1)
	}
	if err == nil && q.etag != "" {
		err = options.SetMatchETag(q.etag)
	}
	return options, err
}

// get appends a range to a buffer. It never asks with HEAD, whose answer has no body to tell a
// missing key from a missing bucket.
func (s *Storage) get(ctx context.Context, buffer []byte, path string, q query) (a answer, err error) {
	options, err := q.options()
	if err != nil {
		return a, err
	}
	err = s.request(ctx, path, func(ctx context.Context, o object, progress func()) error {
		if o.key == "" || strings.HasSuffix(o.key, "/") { // where some tools put an empty object, to mark a folder
			return format.ErrFolder
		}
		body, info, header, err := o.GetObject(ctx, o.bucket, o.key, options)
		switch pastTheEnd := minio.ToErrorResponse(err).StatusCode == http.StatusRequestedRangeNotSatisfiable; {
		case pastTheEnd && q.lenient && q.Offset == 0: // the object is empty
			a = answer{data: buffer}
			return nil
		case pastTheEnd:
			return storage.ErrTooShort
		case err != nil:
			return err
		}
		defer body.Close()
		a, err = q.receive(buffer, reporter{body, progress}, info, header.Get("Content-Range"))
		return err
	})
	return a, err
}

// receive checks that a body is what was asked for, and appends it to a buffer.
func (q query) receive(buffer []byte, body io.Reader, info minio.ObjectInfo, contentRange string) (answer, error) {
	// The body starts at byte first of the object. A server may ignore a range and send everything.
	a := answer{size: info.Size, etag: info.ETag}
	var first, last int64
	if contentRange != "" {
		if _, err := fmt.Sscanf(contentRange, "bytes %d-%d/%d", &first, &last, &a.size); err != nil {
			return a, fmt.Errorf("the server sent the range %q", contentRange)
		}
	}
	if a.size < 0 { // it is sent in pieces, with no length
		data, err := io.ReadAll(io.LimitReader(body, max(q.Offset, 0)+q.Length+1))
		if err != nil {
			return a, fmt.Errorf("%w: %w", errBrokenOff, err)
		}
		if !q.Whole && int64(len(data)) > q.Length {
			return a, errors.New("the server sent neither the range nor the length of the object")
		}
		a.size = int64(len(data))
		body = bytes.NewReader(data)
	}

	if q.lenient {
		q.Length = max(min(q.Length, a.size-q.Offset), 0)
	}
	offset, length, err := q.In(a.size)
	switch {
	case err != nil:
		return a, err
	case q.etag != "" && a.etag != q.etag:
		return a, errChanged
	case first > offset:
		return a, fmt.Errorf("the server sent the range %q for one that starts at %d", contentRange, offset)
	}

	a.data = slices.Grow(buffer, int(length))[:len(buffer)+int(length)]
	_, err = io.CopyN(io.Discard, body, offset-first)
	if err == nil {
		_, err = io.ReadFull(body, a.data[len(buffer):])
	}
	if err != nil {
		return a, fmt.Errorf("%w: %v", errBrokenOff, err) //nolint:errorlint // callers must not see an end of file
	}
	return a, nil
}

// Fetch appends a range of an object to a buffer, with one request.
func (s *Storage) Fetch(ctx context.Context, buffer []byte, path string, r storage.Range) ([]byte, error) {
	a, err := s.get(ctx, buffer, path, query{Range: r})
	return a.data, err
}

// Version returns an object's ETag.
func (s *Storage) Version(ctx context.Context, path string) (string, error) {
	a, err := s.get(ctx, nil, path, query{Range: storage.Range{Length: 1}, lenient: true})
	return a.etag, err
}

const (
	// headBytes come with the request that opens an object. They hold most headers, and all of a small file.
	headBytes = 64 << 10
	// The rest is read in blocks, of which an open object keeps some in memory.
	blockBytes      = 1 << 20
	leastBlockBytes = 64 << 10
	leastBlocks     = 8
	mostBlocks      = 32
)

// Open gives an object to be read at any offset. It fetches each block once, and ahead of a reader
// that goes in order. A read fails if the object has changed since this storage first opened it.
func (s *Storage) Open(ctx context.Context, path string) (*format.Blob, error) {
	head, err := s.get(ctx, nil, path, query{Range: storage.Range{Length: headBytes}, lenient: true})
	if err != nil {
		return nil, err
	}
	first, _ := s.opened.LoadOrStore(path, head.etag)
	if first != head.etag {
		return nil, explain(path, errChanged)
	}
	blocks := s.blocksOf(ctx, path, storage.Range{Length: head.size}, mostBlocks*blockBytes)
	return &format.Blob{SectionReader: io.NewSectionReader(openObject{head.data, blocks}, 0, head.size), Closer: blocks}, nil
}

// OpenSection is like Open for some bytes of an object that has been listed. It fetches no others, and
// keeps about room bytes of them in memory.
func (s *Storage) OpenSection(ctx context.Context, path string, offset, size, room int64) (*format.Blob, error) {
	blocks := s.blocksOf(ctx, path, storage.Range{Offset: offset, Length: size}, min(room, mostBlocks*blockBytes))
	return &format.Blob{SectionReader: io.NewSectionReader(openObject{blocks: blocks}, 0, size), Closer: blocks}, nil
}

// blocksOf returns a cache of a range of an object, in the version that was first opened.
func (s *Storage) blocksOf(ctx context.Context, path string, whole storage.Range, room int64) *chunked.Cache {
	first, _ := s.opened.Load(path)
	etag, _ := first.(string)
	size := min(max(room/leastBlocks, leastBlockBytes), blockBytes, max(whole.Length, 1))
	blocks := chunked.Array{Grid: grid.Grid{Shape: []int64{whole.Length}, Cell: []int64{size}}, Width: 1, Parallel: waiters / 2}
	blocks.Read = func(ctx context.Context, n int64, data, _ []byte) error {
		block := blocks.Box(n)
		part := storage.Range{Offset: whole.Offset + block.Start[0], Length: block.Size[0]}
		_, err := s.get(ctx, data[:0], path, query{Range: part, etag: etag})
		return err
	}
	return chunked.New(ctx, blocks, chunked.Limits{Memory: room})
}

// An openObject serves what it can from the head.
type openObject struct {
	head   []byte
	blocks *chunked.Cache
}

func (o openObject) ReadAt(p []byte, offset int64) (int, error) {
	if offset+int64(len(p)) <= int64(len(o.head)) {
		return copy(p, o.head[offset:]), nil
	}
	return o.blocks.ReadAt(p, offset)
}
