package s3

import (
	"context"
	"crypto/md5"
	"encoding/base64"
	"io"
	"sync"

	"github.com/minio/minio-go/v7"

	"github.com/tlc/tlc/internal/files/storage"
	"github.com/tlc/tlc/internal/grid"
	"github.com/tlc/tlc/internal/sys/parallel"
)

const (
	// partBytes is the size of the parts in which a large object is sent, if maxParts of them hold it.
	partBytes = 32 << 20
	maxParts  = 10_000
)

// Put writes an object, which appears whole or not at all.
func (s *Storage) Put(ctx context.Context, path string, data *io.SectionReader) error {
	if data.Size() > partBytes {
		return s.putInParts(ctx, path, data)
	}
	defer s.opened.Delete(path)
	return s.send(ctx, path, data, func(ctx context.Context, o object, body io.Reader, digest string) error {
		_, err := o.PutObject(ctx, o.bucket, o.key, body, data.Size(), digest, "", minio.PutObjectOptions{DisableContentSha256: true})
		return err
	})
}

func (s *Storage) putInParts(ctx context.Context, path string, data *io.SectionReader) error {
	u, err := s.Begin(ctx, path)
	if err != nil {
		return err
	}
	err = u.Send(ctx, data)
	if err == nil {
		err = u.Commit(ctx)
	}
	if err != nil {
		u.Abort(ctx)
	}
	return err
}

// An upload is a multipart upload, whose parts no reader sees until it is completed.
type upload struct {
	storage  *Storage
	path, id string
	parts    []minio.CompletePart
}

// Begin starts an object that takes its name only when it is committed.
func (s *Storage) Begin(ctx context.Context, path string) (storage.Upload, error) {
	u := &upload{storage: s, path: path}
	err := s.request(ctx, path, func(ctx context.Context, o object, _ func()) (err error) {
		u.id, err = o.NewMultipartUpload(ctx, o.bucket, o.key, minio.PutObjectOptions{})
		return err
	})
	return u, err
}

func (u *upload) Send(ctx context.Context, data *io.SectionReader) error {
	size := max(partBytes, grid.CeilDiv(data.Size(), maxParts))
	u.parts = make([]minio.CompletePart, max(grid.CeilDiv(data.Size(), size), 1))
	return parallel.Do(ctx, waiters, len(u.parts), func(_, n int) error {
		offset := int64(n) * size
		part := io.NewSectionReader(data, offset, min(size, data.Size()-offset))
		return u.storage.send(ctx, u.path, part, func(ctx context.Context, o object, body io.Reader, digest string) error {
			options := minio.PutObjectPartOptions{Md5Base64: digest, DisableContentSha256: true}
			sent, err := o.PutObjectPart(ctx, o.bucket, o.key, u.id, n+1, body, part.Size(), options)
			u.parts[n] = minio.CompletePart{PartNumber: n + 1, ETag: sent.ETag}
			return err
		})
	})
}

func (u *upload) Commit(ctx context.Context) error {
	defer u.storage.opened.Delete(u.path)
	return u.storage.request(ctx, u.path, func(ctx context.Context, o object, _ func()) error {
		_, err := o.CompleteMultipartUpload(ctx, o.bucket, o.key, u.id, u.parts, minio.PutObjectOptions{})
		return err
	})
}

// Abort drops the parts, which would otherwise be kept and billed. It follows another error, which is the one to report.
func (u *upload) Abort(ctx context.Context) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), u.storage.patience.stall/10)
	defer cancel()
	_ = u.storage.request(ctx, u.path, func(ctx context.Context, o object, _ func()) error {
		return o.AbortMultipartUpload(ctx, o.bucket, o.key, u.id)
	})
}

// send keeps up a request that has data for its body.
func (s *Storage) send(ctx context.Context, path string, data *io.SectionReader,
	try func(ctx context.Context, o object, body io.Reader, digest string) error,
) error {
	digest, err := digestOf(data)
	if err != nil {
		return err
	}
	return s.request(ctx, path, func(ctx context.Context, o object, progress func()) error {
		body := &loan{reader: io.NewSectionReader(data, 0, data.Size())}
		defer body.end()
		return try(ctx, o, reporter{body, progress}, digest)
	})
}

// A loan is a reader that can be taken back. A transport may go on reading the body of a request that
// has failed, when the caller has freed the memory behind it.
type loan struct {
	mutex  sync.Mutex
	reader io.Reader
}

func (l *loan) Read(p []byte) (int, error) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if l.reader == nil {
		return 0, io.EOF
	}
	return l.reader.Read(p)
}

func (l *loan) end() {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.reader = nil
}

// digestOf returns the Content-MD5 header, by which the server refuses data that was damaged on its way.
func digestOf(data *io.SectionReader) (string, error) {
	hash := md5.New()
	_, err := io.Copy(hash, io.NewSectionReader(data, 0, data.Size()))
	return base64.StdEncoding.EncodeToString(hash.Sum(nil)), err
}
