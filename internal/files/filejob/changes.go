package filejob

import (
	"context"
	"errors"
	"io"
	"sync"

	"github.com/tlc/tlc/internal/files/catalog"
	"github.com/tlc/tlc/internal/files/safefile"
	"github.com/tlc/tlc/internal/files/storage"
)

// changes are the files that a job writes and removes, on the disk and in buckets. None is seen before the commit.
//
// The disk's changes are all or nothing. A bucket has no way back, so all that can go wrong is done
// first: at the commit only a short request for each file is left.
type changes struct {
	local safefile.Group

	mu      sync.Mutex
	remote  []func(context.Context) error // in the order in which they were asked for
	uploads map[storage.Upload]bool       // that are neither committed nor dropped
	ended   bool
}

// smallUpload is the size up to which a file waits in memory, since holding it back in the bucket takes two more requests.
const smallUpload = 256 << 10

// upload sends a whole file to a bucket, where it takes its name at the commit.
func (c *changes) upload(ctx context.Context, bucket storage.Bucket, path string, data *io.SectionReader) error {
	if data.Size() <= smallUpload {
		contents, err := io.ReadAll(data)
		c.later(func(ctx context.Context) error { return bucket.Put(ctx, path, storage.Bytes(contents)) })
		return err
	}

	upload, err := bucket.Begin(ctx, path)
	if err != nil {
		return err
	}
	if err := c.track(upload); err != nil {
		upload.Abort(ctx)
		return err
	}
	c.later(func(ctx context.Context) error {
		err := upload.Commit(ctx)
		if err == nil {
			delete(c.uploads, upload)
		}
		return err
	})
	return upload.Send(ctx, data)
}

// track has an upload dropped if the job fails.
func (c *changes) track(upload storage.Upload) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.ended {
		return errors.New("the outputs were abandoned")
	}
	if c.uploads == nil {
		c.uploads = map[storage.Upload]bool{}
	}
	c.uploads[upload] = true
	return nil
}

// later has the commit make a request.
func (c *changes) later(request func(context.Context) error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.remote = append(c.remote, request)
}

// guard has the commit fail if another process writes a file before it. A bucket is not watched so.
func (c *changes) guard(path string) {
	if !catalog.IsRemote(path) {
		c.local.Guard(path)
	}
}

// remove has the commit remove a file, if it is there.
func (c *changes) remove(store storage.Store, path string) error {
	if !catalog.IsRemote(path) {
		return c.local.Remove(path)
	}
	c.later(func(ctx context.Context) error { return store.Remove(ctx, path) })
	return nil
}

// commit makes the changes, even if ctx ends meanwhile.
func (c *changes) commit(ctx context.Context) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, request := range c.remote {
		if err := request(context.WithoutCancel(ctx)); err != nil {
			return err
		}
	}
	return c.local.Commit()
}

// abort discards all that has not been committed.
func (c *changes) abort(ctx context.Context) {
	c.local.Abort()
	c.mu.Lock()
	defer c.mu.Unlock()
	c.ended = true
	var dropping sync.WaitGroup
	for upload := range c.uploads {
		dropping.Go(func() { upload.Abort(ctx) })
	}
	dropping.Wait()
}
