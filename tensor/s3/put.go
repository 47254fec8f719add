package s3

import (
	"context"
	"crypto/md5"
	"encoding/base64"
	"io"

	"github.com/minio/minio-go/v7"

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
	digest, err := digestOf(data)
	if err != nil {
		return err
	}
	return s.request(ctx, path, func(ctx context.Context, o object, progress func()) error {
		body := reporter{io.NewSectionReader(data, 0, data.Size()), progress}
		_, err := o.PutObject(ctx, o.bucket, o.key, body, data.Size(), digest, "", minio.PutObjectOptions{DisableContentSha256: true})
		return err
	})
}

func (s *Storage) putInParts(ctx context.Context, path string, data *io.SectionReader) error {
	var upload string
	err := s.request(ctx, path, func(ctx context.Context, o object, _ func()) (err error) {
		upload, err = o.NewMultipartUpload(ctx, o.bucket, o.key, minio.PutObjectOptions{})
		return err
	})
	if err != nil {
		return err
	}

	size := max(partBytes, grid.CeilDiv(data.Size(), maxParts))
	parts := make([]minio.CompletePart, grid.CeilDiv(data.Size(), size))
	err = parallel.Do(ctx, waiters, len(parts), func(_, n int) error {
		offset := int64(n) * size
		parts[n].PartNumber = n + 1
		return s.putPart(ctx, path, upload, &parts[n], io.NewSectionReader(data, offset, min(size, data.Size()-offset)))
	})
	if err == nil {
		err = s.request(ctx, path, func(ctx context.Context, o object, _ func()) error {
			_, err := o.CompleteMultipartUpload(ctx, o.bucket, o.key, upload, parts, minio.PutObjectOptions{})
			return err
		})
	}
	if err != nil {
		s.abandon(ctx, path, upload)
	}
	return err
}

// putPart sends a part, and records its ETag.
func (s *Storage) putPart(ctx context.Context, path, upload string, part *minio.CompletePart, data *io.SectionReader) error {
	digest, err := digestOf(data)
	if err != nil {
		return err
	}
	return s.request(ctx, path, func(ctx context.Context, o object, progress func()) error {
		body := reporter{io.NewSectionReader(data, 0, data.Size()), progress}
		options := minio.PutObjectPartOptions{Md5Base64: digest, DisableContentSha256: true}
		sent, err := o.PutObjectPart(ctx, o.bucket, o.key, upload, part.PartNumber, body, data.Size(), options)
		part.ETag = sent.ETag
		return err
	})
}

// abandon tries briefly to drop the parts of a failed upload, which would otherwise be kept and billed.
func (s *Storage) abandon(ctx context.Context, path, upload string) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), s.patience.stall/10)
	defer cancel()
	_ = s.request(ctx, path, func(ctx context.Context, o object, _ func()) error { // the upload's own error is the one to report
		return o.AbortMultipartUpload(ctx, o.bucket, o.key, upload)
	})
}

// digestOf returns the Content-MD5 header, by which the server refuses data that was damaged on its way.
func digestOf(data *io.SectionReader) (string, error) {
	hash := md5.New()
	_, err := io.Copy(hash, io.NewSectionReader(data, 0, data.Size()))
	return base64.StdEncoding.EncodeToString(hash.Sum(nil)), err
}
