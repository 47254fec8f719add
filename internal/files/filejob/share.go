package filejob

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/tlc/tlc/internal/files/catalog"
	"github.com/tlc/tlc/internal/files/storage"
	"github.com/tlc/tlc/internal/files/version"
	"github.com/tlc/tlc/tensor/format"
	"github.com/tlc/tlc/tensor/zarr"
)

// Independent processes can share a model's folder, a shard a task. They meet only in the folder:
//
//  1. The first to come leaves a marker, an empty file whose name is a hash of the job.
//  2. Each writes its shards, which appear whole or not at all, and skips those that are there.
//  3. Whoever then finds every shard adds the other files and the index, and removes the marker.
//
// So shards beside this job's marker are this job's. A folder without a marker is a finished model,
// and a process that comes late compares its shards with that model's to tell whose it is.
const markerPrefix = storage.OwnPrefix + "job-"

// writeShare does this process's share of the folders.
func (s *Session) writeShare(ctx context.Context, folders []*folder) error {
	if s.Overwrite {
		return errors.New("--overwrite cannot go with --part, as one part would remove another's work; empty the folder first")
	}
	sources, err := s.versionsOfInputs(ctx)
	if err != nil {
		return err
	}
	task := 0
	for _, f := range folders {
		var mine []*output
		for _, shard := range f.shards {
			if task%s.Store.Parts == s.Store.Part {
				mine = append(mine, shard)
			}
			task++
		}
		if err := s.shareFolder(ctx, f, mine, sources); err != nil {
			return err
		}
	}
	return nil
}

// shareFolder writes some shards of a folder, from inputs that have some versions.
func (s *Session) shareFolder(ctx context.Context, f *folder, mine []*output, sources []string) error {
	marker := s.markerOf(f, sources)
	if err := checkMarkers(f, marker); err != nil {
		return err
	}
	f.old = slices.DeleteFunc(f.old, func(name string) bool { return storage.IsOwn(name) && name != marker })
	if len(f.old) > 0 && !slices.Contains(f.old, marker) {
		return s.checkFinished(ctx, f, mine)
	}

	// Join the job, and write the shards that are missing.
	if !catalog.IsRemote(f.path) {
		if err := os.MkdirAll(f.path, 0o777); err != nil {
			return err
		}
	}
	err := s.commitNow(ctx, func(c *changes) error {
		return s.put(ctx, c, format.Child(f.path, marker), strings.NewReader(""), 0)
	})
	if err != nil {
		return err
	}
	mine = slices.DeleteFunc(mine, f.has)
	s.expect(mine)
	for _, shard := range mine {
		err := s.commitNow(ctx, func(c *changes) error { return s.fill(ctx, c, shard) })
		if err != nil {
			return err
		}
	}

	// Finish the job, if no shard is missing.
	f.old, err = s.files.Storage(f.path).Children(ctx, f.path)
	if err != nil {
		return err
	}
	if err := checkMarkers(f, marker); err != nil {
		return err
	}
	if !f.hasEveryShard() {
		s.Note(fmt.Sprintf("%s: this part is done; the last part to finish writes the index", f.path))
		return nil
	}
	now, err := s.versionsOfInputs(ctx)
	if err != nil {
		return err
	}
	if !slices.Equal(now, sources) {
		return fmt.Errorf("the source changed while %s was written; empty it, and start afresh", f.path)
	}
	err = s.commitNow(ctx, func(c *changes) error { return s.complete(ctx, c, f) })
	if err != nil {
		return err
	}
	return s.files.Storage(f.path).Remove(ctx, format.Child(f.path, marker))
}

// markerOf hashes all that decides a folder's shards: the recipe, the layout and the version of the source.
func (s *Session) markerOf(f *folder, sources []string) string {
	hash := sha256.New()
	fmt.Fprintf(hash, "%q", s.Identity)
	for _, shard := range f.shards {
		fmt.Fprintf(hash, "%q", shard.layout.Header)
	}
	fmt.Fprintf(hash, "%q", sources)
	return fmt.Sprintf("%s%.12x", markerPrefix, hash.Sum(nil))
}

// versionsOfInputs returns one for each file, and for each array of a store.
func (s *Session) versionsOfInputs(ctx context.Context) (versions []string, err error) {
	for _, input := range s.inputs {
		if _, isStore := input.Format.(zarr.Format); !isStore {
			ofFile, err := version.OfFile(ctx, input, true)
			if err != nil {
				return nil, err
			}
			versions = append(versions, ofFile)
			continue
		}
		for _, t := range input.Tensors {
			ofArray, err := version.OfArray(ctx, input.Storage(), t.Native.(*zarr.Member), s.Note)
			if err != nil {
				return nil, err
			}
			versions = append(versions, ofArray)
		}
	}
	return versions, nil
}

func checkMarkers(f *folder, marker string) error {
	for _, name := range f.old {
		if strings.HasPrefix(name, markerPrefix) && name != marker {
			return fmt.Errorf("%s holds the unfinished work of another recipe, shard size or version of the source; empty it first", f.path)
		}
	}
	return nil
}

func (f *folder) has(shard *output) bool {
	_, name := format.Split(shard.path)
	return slices.Contains(f.old, name)
}

func (f *folder) hasEveryShard() bool {
	return !slices.ContainsFunc(f.shards, func(shard *output) bool { return !f.has(shard) })
}

// commitNow gives the files that write makes their names at once, so that they outlast a failure of this process.
func (s *Session) commitNow(ctx context.Context, write func(*changes) error) error {
	var c changes
	defer c.abort(ctx)
	err := write(&c)
	if err := cmp.Or(s.files.Unchanged(), err, s.syncing.Wait()); err != nil {
		return err
	}
	return c.commit(ctx)
}

// checkFinished fails unless a folder holds a whole model, whose edited files, and whose shards in
// this process's share, are what it would write.
func (s *Session) checkFinished(ctx context.Context, f *folder, mine []*output) error {
	foreign := fmt.Errorf("%s is not empty, and does not hold this job's model; empty it first", f.path)
	if !f.hasEveryShard() || f.index != nil && !slices.Contains(f.old, indexName) {
		return foreign
	}
	for _, e := range f.extras {
		if e.from != "" {
			continue
		}
		written, err := s.ReadSmall(ctx, format.Child(f.path, e.name), int64(len(e.contents)))
		if err != nil || !bytes.Equal(written, e.contents) {
			return foreign
		}
	}

	for _, shard := range mine {
		written, err := s.files.Open(ctx, shard.path)
		if err != nil {
			return err
		}
		if len(written.Tensors) != len(shard.products) {
			return foreign
		}
		for _, p := range shard.products {
			t := written.Find(p.Name)
			if t == nil || t.Spec.Type.Scalar != p.Spec.Type.Scalar || !slices.Equal(t.Spec.Shape, p.Spec.Shape) {
				return foreign
			}
			odd, err := s.FirstUnlike(ctx, p, Copy(p.Name, t))
			if err != nil {
				return err
			}
			if odd >= 0 {
				return foreign
			}
		}
	}
	s.Note(fmt.Sprintf("%s is finished already", f.path))
	return nil
}
