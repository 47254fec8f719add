package filejob

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tlc/tlc/internal/files/catalog"
	"github.com/tlc/tlc/internal/files/safefile"
	"github.com/tlc/tlc/internal/files/spool"
	"github.com/tlc/tlc/internal/files/storage"
	"github.com/tlc/tlc/tensor/format"
)

// An extra is a file of a model's folder that holds no weights.
type extra struct {
	name     string
	from     string // the path that it is copied from, unless it has contents
	contents []byte
}

// foreignExtensions are those of the weights of other frameworks, which tlc cannot read.
var foreignExtensions = strings.Fields(".h5 .hdf5 .keras .msgpack .ot .onnx .onnx_data .tflite .pb .pdparams .mlmodel .nemo .ggml")

// isAnyWeights reports whether a file holds weights, of which a copy would be the model before its conversion.
func isAnyWeights(name string) bool {
	name = strings.ToLower(name)
	return catalog.IsWeights(name) || slices.Contains(foreignExtensions, filepath.Ext(name)) ||
		strings.HasSuffix(name, ".onnx.data") || strings.Contains(name, ".ckpt.")
}

// extrasOf lists the files that go beside the shards of one rank, and names what the source has beyond
// those. They come from the source's rank of that number, or else from its first.
func (s *Session) extrasOf(ctx context.Context, c Checkpoint, rank int) (extras []extra, err error) {
	for _, name := range slices.Sorted(maps.Keys(c.Edited)) {
		extras = append(extras, extra{name: name, contents: c.Edited[name]})
	}
	if !c.Source.IsFolder {
		return extras, nil
	}
	source := cmp.Or(c.Source.byRank[rank], c.Source.Files[0])
	names, err := source.Storage().Children(ctx, source.Path)
	if err != nil {
		return nil, err
	}

	var left []string
	for _, name := range names {
		path := format.Child(source.Path, name)
		switch {
		case c.Edited[name] != nil:
			if err := s.checkAlike(ctx, format.Child(c.Source.Folder, name), path); err != nil {
				return nil, err
			}
		case slices.Contains(source.Parts, path) || storage.IsOwn(name):
		case strings.HasSuffix(name, "/") || isAnyWeights(name):
			left = append(left, catalog.Printable(name))
		default:
			if err := s.checkReadable(ctx, path); err != nil {
				return nil, fmt.Errorf("%w; it is one of the files that go with the model", err)
			}
			extras = append(extras, extra{name: name, from: path})
		}
	}
	if len(left) > 0 {
		s.Note(fmt.Sprintf("%s: subfolders and other weights are not copied: %s", source.Path, strings.Join(left, ", ")))
	}
	return extras, nil
}

// checkAlike fails unless one rank's config is like the first rank's, whose edited copy takes its place.
func (s *Session) checkAlike(ctx context.Context, first, other string) error {
	if first == other {
		return nil
	}
	want, firstErr := s.ReadSmall(ctx, first, maxIndexBytes)
	got, otherErr := s.ReadSmall(ctx, other, maxIndexBytes)
	if err := cmp.Or(firstErr, otherErr); err != nil || bytes.Equal(got, want) {
		return err
	}
	return fmt.Errorf("%s differs from %s, so one edited copy cannot stand for both; edit them apart from the recipe", other, first)
}

// checkReadable finds a broken link now, and not after the shards are written.
func (s *Session) checkReadable(ctx context.Context, path string) error {
	blob, err := s.files.Storage(path).Open(ctx, path)
	if err != nil {
		return format.Named(path, err)
	}
	return blob.Close()
}

// complete adds the extras to a folder that has its shards, and then the index, which makes it a model.
func (s *Session) complete(ctx context.Context, c *changes, f *folder) error {
	extras := f.extras
	if f.index != nil {
		extras = append(slices.Clip(extras), extra{name: indexName, contents: f.index})
	}
	for _, e := range extras {
		if err := s.putExtra(ctx, c, format.Child(f.path, e.name), e); err != nil {
			return err
		}
	}
	return nil
}

func (s *Session) putExtra(ctx context.Context, c *changes, path string, e extra) error {
	if e.from == "" {
		return s.put(ctx, c, path, bytes.NewReader(e.contents), int64(len(e.contents)))
	}
	if safefile.SameFile(e.from, path) {
		return nil
	}
	blob, err := s.files.Storage(e.from).Open(ctx, e.from)
	if err != nil {
		return err
	}
	defer blob.Close()
	return s.put(ctx, c, path, blob, blob.Size())
}

// put writes a whole file.
func (s *Session) put(ctx context.Context, c *changes, path string, contents io.ReaderAt, size int64) error {
	if catalog.IsRemote(path) {
		return c.upload(ctx, s.files.Bucket(path), path, io.NewSectionReader(contents, 0, size))
	}
	file, err := c.local.CreateOverLink(path, size)
	if err != nil {
		return err
	}
	if _, err := spool.Copy(ctx, file, io.NewSectionReader(contents, 0, size), size); err != nil {
		return writeError(path, err)
	}
	s.syncing.Go(file.Done)
	return nil
}
