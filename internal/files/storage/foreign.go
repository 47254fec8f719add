package storage

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/tlc/tlc/tensor/format"
)

// Of returns a storage as a store. One that a user of the library has written can only be read. A nil storage gives nil.
func Of(s format.Storage) Store {
	switch s := s.(type) {
	case nil:
		return nil
	case Store:
		return s
	case format.Disk, *format.Disk, *format.MappedDisk:
		return &Disk{}
	}
	return readOnly{s}
}

// A readOnly store has nothing but a storage's own two methods to work with.
type readOnly struct{ format.Storage }

var errReadOnly = fmt.Errorf("a store is written only to the disk or to S3: %w", errors.ErrUnsupported)

func (r readOnly) Fetch(ctx context.Context, buffer []byte, path string, part Range) ([]byte, error) {
	blob, err := r.Open(ctx, path)
	if err != nil {
		return nil, format.Named(path, err)
	}
	defer blob.Close()
	return appendRange(buffer, blob, path, part)
}

// Version has only the length to go by.
func (r readOnly) Version(ctx context.Context, path string) (string, error) {
	blob, err := r.Open(ctx, path)
	if err != nil {
		return "", format.Named(path, err)
	}
	return fmt.Sprint(blob.Size()), blob.Close()
}

func (readOnly) Walk(context.Context, string, func(File) error) error { return errReadOnly }
func (readOnly) Put(context.Context, string, *io.SectionReader) error { return errReadOnly }
func (readOnly) Remove(context.Context, string) error                 { return errReadOnly }
func (readOnly) RemoveFolder(context.Context, string) error           { return errReadOnly }
func (readOnly) Flush() error                                         { return nil }
func (readOnly) Waiters() int                                         { return diskWaiters }
