package storejob

import (
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"github.com/tlc/tlc/internal/files/catalog"
	"github.com/tlc/tlc/internal/files/version"
	"github.com/tlc/tlc/internal/grid"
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
			if versions[source] == "" && a.reads(n) {
				var err error
				versions[source], err = j.versionOf(ctx, t)
				if err != nil {
					return "", err
				}
			}
			_, name := format.Split(strings.TrimRight(t.File().Path, "/"))
			fmt.Fprintf(hash, "%q %q %v %q", name, t.Name, t.Spec, versions[source])
		}
	}
	return fmt.Sprintf("%x", hash.Sum(nil)[:digestBytes]), nil
}

// versionOf returns a text that changes when the files that hold a tensor do.
func (j *Job) versionOf(ctx context.Context, t *catalog.Tensor) (string, error) {
	member := memberOf(t)
	if member == nil {
		return version.OfFile(ctx, t.File(), j.IsShared())
	}
	store := t.File().Storage()
	paths, few := j.fewFilesOf(member)
	if !few {
		return version.OfArray(ctx, store, member, j.Note)
	}
	ofFiles, err := version.OfPaths(ctx, store, paths)
	return member.Node.String() + ofFiles, err
}

// listingGain is how many times as many files must be listed before asking for some one by one is quicker.
const listingGain = 100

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
