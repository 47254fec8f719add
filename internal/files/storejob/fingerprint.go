package storejob

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"crypto/subtle"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"
	"sync"

	"github.com/tlc/tlc/internal/files/catalog"
	"github.com/tlc/tlc/internal/files/storage"
	"github.com/tlc/tlc/internal/grid"
	"github.com/tlc/tlc/internal/sys/parallel"
	"github.com/tlc/tlc/tensor/format"
	"github.com/tlc/tlc/tensor/zarr"
)

// digestBytes is the length of the hashes that name a job and a plan.
const digestBytes = 12

// takeFingerprint hashes all that decides the bytes of the store: the program, the metadata, and the
// version of each file that is read. Of paths it takes only the last name, as machines mount a disk
// in different places.
func (j *Job) takeFingerprint(ctx context.Context) (string, error) {
	hash := sha256.New()
	fmt.Fprintf(hash, "%q %v", j.Identity, j.groups)
	versions := map[any]string{} // by file, or by array of a store
	for _, a := range j.arrays {
		fmt.Fprint(hash, a.node, a.Index)
		for n, t := range a.Inputs {
			var source any = t.File()
			if member := memberOf(t); member != nil {
				source = member
			}
			if _, known := versions[source]; !known && a.reads(n) {
				version, err := j.versionOf(ctx, t)
				if err != nil {
					return "", err
				}
				versions[source] = version
			}
			_, name := format.Split(strings.TrimRight(t.File().Path, "/"))
			fmt.Fprintf(hash, "%q %q %v %q", name, t.Name, t.Spec, versions[source])
		}
	}
	return fmt.Sprintf("%x", hash.Sum(nil)[:digestBytes]), nil
}

// pipeVersion stands for the version of a pipe, which no other process sees again.
var pipeVersion = sync.OnceValue(rand.Text)

// versionOf returns a text that changes when the files that hold a tensor do.
func (j *Job) versionOf(ctx context.Context, t *catalog.Tensor) (string, error) {
	file := t.File()
	store := j.Files.Storage(file.Path)
	if member := memberOf(t); member != nil {
		return j.versionOfArray(ctx, store, member)
	}
	if info, err := os.Stat(file.Path); file.Path == catalog.Standard || err == nil && !info.IsDir() && !info.Mode().IsRegular() {
		if j.IsShared() {
			return "", fmt.Errorf("%s is a pipe, which parts and stages cannot share", file.Label)
		}
		return pipeVersion(), nil
	}

	paths := file.Parts
	if len(paths) == 0 {
		paths = []string{file.Path}
	}
	return versionOfFiles(ctx, store, paths)
}

// listingGain is how many times as many files must be listed before asking for some one by one is quicker.
const listingGain = 100

func (j *Job) versionOfArray(ctx context.Context, store storage.Store, member *zarr.Member) (string, error) {
	if paths, few := j.fewFilesOf(member); few {
		version, err := versionOfFiles(ctx, store, paths)
		return member.Node.String() + version, err
	}
	// The files come in no fixed order, so their hashes are joined by an operation that ignores it.
	var sum [sha256.Size]byte
	err := store.Walk(ctx, member.Folder, func(f storage.File) error {
		if !isOwn(f.Name) {
			hash := sha256.Sum256(fmt.Appendf(nil, "%q %q", f.Name, f.Version))
			subtle.XORBytes(sum[:], sum[:], hash[:])
		}
		return nil
	})
	if errors.Is(err, fs.ErrPermission) {
		j.Note(member.Folder + " may not be listed, so a change to its chunks would not be noticed")
		err = nil
	}
	return fmt.Sprintf("%v %x", member.Node, sum), err
}

// fewFilesOf returns the files that a job of one array reads of a source, if those are a small part of it.
func (j *Job) fewFilesOf(member *zarr.Member) (paths []string, few bool) {
	final := j.stages[len(j.stages)-1][0]
	if len(j.arrays) > 1 || final.pass == nil || final.pass.Region.Len() == 0 {
		return nil, false
	}
	footprints, err := final.pass.Footprints(final.pass.Region)
	if err != nil {
		return nil, false
	}
	var read grid.Footprint
	for n, t := range final.Inputs {
		if memberOf(t) == member {
			read.Lattices = append(read.Lattices, footprints[n].Lattices...)
		}
	}
	files := member.Array.Files()
	if files.Touched(read)*listingGain >= files.Len() {
		return nil, false
	}
	for _, lattice := range read.Lattices {
		for n := range files.Touching(lattice) {
			paths = append(paths, member.Array.FilePath(n))
		}
	}
	slices.Sort(paths)
	return slices.Compact(paths), true
}

// versionOfFiles joins the versions of some files. One that is absent has the empty version.
func versionOfFiles(ctx context.Context, store storage.Store, paths []string) (string, error) {
	versions := make([]string, len(paths))
	err := parallel.Do(ctx, store.Waiters(), len(paths), func(_, n int) (err error) {
		versions[n], err = store.Version(ctx, paths[n])
		if errors.Is(err, fs.ErrNotExist) {
			return nil
		}
		return err
	})
	return fmt.Sprintf("%q", versions), err
}

// planDigest names the division of the job into tasks. The same job under another memory limit has
// other tasks, but writes the same files.
func (j *Job) planDigest() string {
	hash := sha256.New()
	for stage, works := range j.stages {
		for _, w := range works {
			fmt.Fprint(hash, stage, w.first)
			if w.pass != nil {
				fmt.Fprint(hash, w.pass.Files, w.pass.Region, w.pass.Task)
			}
		}
	}
	return fmt.Sprintf("%x", hash.Sum(nil)[:digestBytes])
}
