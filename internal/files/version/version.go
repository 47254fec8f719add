// Package version tells whether the source of a job is the one that an earlier process read.
//
// A version is a text that is the same on every machine that sees the files. In a bucket it comes from
// their ETags. On a disk it comes from their lengths and times of last change, and from a sample of
// their bytes, since files that were unpacked together often agree in all else.
package version

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"crypto/subtle"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"sync"

	"github.com/tlc/tlc/internal/files/catalog"
	"github.com/tlc/tlc/internal/files/storage"
	"github.com/tlc/tlc/internal/sys/parallel"
	"github.com/tlc/tlc/tensor/format"
	"github.com/tlc/tlc/tensor/zarr"
)

// ofPipes stands for the version of a pipe, which no other process sees again.
var ofPipes = sync.OnceValue(rand.Text)

// OfFile returns the version of a file, or of a model's shards. In a job that is shared, a pipe is an error.
func OfFile(ctx context.Context, file *catalog.File, shared bool) (string, error) {
	isPipe := catalog.IsPipe(file.Path)
	switch {
	case isPipe && shared:
		return "", fmt.Errorf("%s is a pipe, which parts and stages cannot share", file.Label)
	case isPipe:
		return ofPipes(), nil
	case len(file.Parts) > 0:
		return OfPaths(ctx, file.Storage(), file.Parts)
	}
	return OfPaths(ctx, file.Storage(), []string{file.Path})
}

// OfPaths returns the version of some files, which need not exist.
func OfPaths(ctx context.Context, store storage.Store, paths []string) (string, error) {
	versions := make([]string, len(paths))
	err := parallel.Do(ctx, store.Waiters(), len(paths), func(_, n int) (err error) {
		versions[n], err = store.Version(ctx, paths[n])
		if errors.Is(err, fs.ErrNotExist) {
			return nil
		}
		return err
	})
	if err != nil {
		return "", err
	}
	bytes, err := sample(ctx, int64(len(paths)), func(n int64) string { return paths[n] })
	return fmt.Sprintf("%q %x", versions, bytes), err
}

// OfArray returns the version of an array in a store. If its files may not be listed, note is told so.
func OfArray(ctx context.Context, store storage.Store, member *zarr.Member, note func(string)) (string, error) {
	// The files come in no fixed order, so their hashes are joined by an operation that ignores it.
	var sum [sha256.Size]byte
	err := store.Walk(ctx, member.Folder, func(f storage.File) error {
		if !storage.IsOwn(f.Name) {
			hash := sha256.Sum256(fmt.Appendf(nil, "%q %q", f.Name, f.Version))
			subtle.XORBytes(sum[:], sum[:], hash[:])
		}
		return nil
	})
	if errors.Is(err, fs.ErrPermission) {
		note(member.Folder + " may not be listed, so a change to its chunks would not be noticed")
		err = nil
	}

	var bytes []byte
	if err == nil && member.Array != nil {
		bytes, err = sample(ctx, member.Array.Files().Len(), member.Array.FilePath)
	}
	return fmt.Sprintf("%v %x %x", member.Node, sum, bytes), err
}

// A sample is some evenly spaced pieces of some evenly spaced files.
const (
	sampledFiles  = 4
	sampledPieces = 8
	pieceBytes    = 4096
)

// sample returns the hash of a sample of numbered files, which need not exist. It leaves out those in a bucket.
func sample(ctx context.Context, files int64, pathOf func(n int64) string) ([]byte, error) {
	hash := sha256.New()
	for _, n := range spread(sampledFiles, files) {
		path := pathOf(n)
		if catalog.IsRemote(path) {
			continue
		}
		if err := copyPieces(ctx, hash, path); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, format.Named(path, err)
		}
	}
	return hash.Sum(nil), nil
}

func copyPieces(ctx context.Context, to io.Writer, path string) error {
	file, err := format.Disk{}.Open(ctx, path)
	if err != nil {
		return err
	}
	defer file.Close()
	for _, n := range spread(sampledPieces, file.Size()/pieceBytes+1) {
		if _, err := io.Copy(to, io.NewSectionReader(file, n*pieceBytes, pieceBytes)); err != nil {
			return err
		}
	}
	return nil
}

// spread returns at most so many evenly spaced numbers below a limit.
func spread(most, limit int64) []int64 {
	numbers := make([]int64, min(most, limit))
	for k := range numbers {
		step := limit / int64(len(numbers))
		numbers[k] = int64(k)*step + step/2
	}
	return numbers
}
