// Package s3 is the storage of paths that start with s3://, for stores and for tensor files. Only a
// program that imports it links an S3 client.
//
// Keys, the region and the endpoint come from the usual AWS_* variables and the files in ~/.aws. The
// instance metadata service is asked only if AWS_EC2_METADATA_DISABLED is "false".
package s3

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"

	"github.com/minio/minio-go/v7"

	"github.com/tlc/tlc/internal/files/storage"
	"github.com/tlc/tlc/internal/sys/parallel"
)

// Scheme starts the paths of this storage.
const Scheme = "s3://"

// Options say how to reach the service. The zero value follows the environment.
type Options struct {
	Anonymous bool              // send requests unsigned, as a public bucket allows
	Endpoint  string            // a URL, in place of AWS_ENDPOINT_URL
	Transport http.RoundTripper // in place of the usual one
}

// A Storage reads and writes objects. Several goroutines may use it at once.
type Storage struct {
	client   func() (*minio.Core, error)
	patience patience
	opened   sync.Map // the ETag that each path had when it was first opened
}

// New returns a storage. A fault in the configuration is reported by its first request.
func New(o Options) *Storage {
	connect := func() (*minio.Core, error) { return newClient(o) }
	return &Storage{client: sync.OnceValues(connect), patience: defaultPatience}
}

// waiters is enough requests at once to hide their latency.
const waiters = 16

// Waiters returns how many requests are worth having under way.
func (*Storage) Waiters() int { return waiters }

// An object is a key in a bucket, and the client that reaches it.
type object struct {
	*minio.Core
	bucket, key string
}

// request keeps up a request about a path.
func (s *Storage) request(ctx context.Context, path string, try func(ctx context.Context, o object, progress func()) error) error {
	rest, isURL := strings.CutPrefix(path, Scheme)
	bucket, key, _ := strings.Cut(rest, "/")
	if !isURL || bucket == "" {
		return fmt.Errorf("%s is not of the form %sBUCKET/KEY", path, Scheme)
	}
	client, err := s.client()
	if err != nil {
		return err
	}
	return explain(path, s.patience.insist(ctx, func(ctx context.Context, progress func()) error {
		return try(ctx, object{client, bucket, key}, progress)
	}))
}

// list visits the objects under a folder, with names that start after it. Unless it is recursive, it
// gives subfolders as names that end in a slash.
func (s *Storage) list(ctx context.Context, folder string, recursive bool, visit func(storage.File) error) error {
	// An attempt that follows a failed one starts after the last key that was visited.
	var last string
	var stopped error
	err := s.request(ctx, strings.TrimSuffix(folder, "/")+"/", func(ctx context.Context, o object, progress func()) error {
		options := minio.ListObjectsOptions{Prefix: o.key, Recursive: recursive, StartAfter: last}
		for info := range o.ListObjectsIter(ctx, o.bucket, options) {
			if info.Err != nil {
				return info.Err
			}
			progress()
			stopped = visit(storage.File{Name: strings.TrimPrefix(info.Key, o.key), Size: info.Size, Version: info.ETag})
			if stopped != nil {
				return nil
			}
			if recursive { // otherwise a page's subfolders follow its objects, out of order
				last = info.Key
			}
		}
		return ctx.Err() // a listing that is cancelled just ends
	})
	return errors.Join(err, stopped)
}

// Children returns the sorted names in a folder. Those of folders end in a slash.
func (s *Storage) Children(ctx context.Context, folder string) ([]string, error) {
	var names []string
	err := s.list(ctx, folder, false, func(f storage.File) error {
		if f.Name != "" { // which is the object by which some tools mark a folder
			names = append(names, f.Name)
		}
		return nil
	})
	slices.Sort(names)
	return slices.Compact(names), err
}

// Walk visits the objects at any depth under a folder.
func (s *Storage) Walk(ctx context.Context, folder string, visit func(storage.File) error) error {
	return s.list(ctx, folder, true, func(f storage.File) error {
		if f.Name == "" || strings.HasSuffix(f.Name, "/") {
			return nil
		}
		return visit(f)
	})
}

// Flush does nothing, since a request that has been answered has taken effect for good.
func (*Storage) Flush() error { return nil }

// Remove removes an object, if it is there.
func (s *Storage) Remove(ctx context.Context, path string) error {
	defer s.opened.Delete(path)
	return s.request(ctx, path, func(ctx context.Context, o object, _ func()) error {
		return o.RemoveObject(ctx, o.bucket, o.key, minio.RemoveObjectOptions{})
	})
}

// removalBatch is the most keys that one request removes.
const removalBatch = 1000

// RemoveFolder removes all the objects under a folder.
func (s *Storage) RemoveFolder(ctx context.Context, folder string) error {
	folder = strings.TrimSuffix(folder, "/") + "/"
	var names []string
	err := s.list(ctx, folder, true, func(f storage.File) error {
		names = append(names, f.Name)
		if len(names) < waiters*removalBatch {
			return nil
		}
		defer func() { names = nil }()
		return s.removeAll(ctx, folder, names)
	})
	if err != nil {
		return err
	}
	return s.removeAll(ctx, folder, names)
}

func (s *Storage) removeAll(ctx context.Context, folder string, names []string) error {
	batches := slices.Collect(slices.Chunk(names, removalBatch))
	return parallel.Do(ctx, waiters, len(batches), func(_, n int) error {
		return s.request(ctx, folder, func(ctx context.Context, o object, _ func()) error {
			keys := make([]minio.ObjectInfo, len(batches[n]))
			for k, name := range batches[n] {
				keys[k].Key = o.key + name
			}
			results, err := o.RemoveObjectsWithIter(ctx, o.bucket, slices.Values(keys), minio.RemoveObjectsOptions{})
			if err != nil {
				return err
			}
			for result := range results {
				if result.Err != nil {
					return result.Err
				}
			}
			return ctx.Err()
		})
	})
}
