package storejob

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/tlc/tlc/internal/files/catalog"
	"github.com/tlc/tlc/internal/files/safefile"
	"github.com/tlc/tlc/internal/files/storage"
	"github.com/tlc/tlc/tensor/format"
)

// checkSourcesStay fails if the target holds something that the job reads, or if its intermediate
// arrays would lie in a source, and so change it.
func (j *Job) checkSourcesStay() error {
	checked := map[*catalog.File]bool{}
	for _, output := range j.Outputs {
		for _, t := range output.Inputs {
			var paths []string
			if file := t.File(); !checked[file] {
				paths = append([]string{file.Path}, file.Parts...)
				checked[file] = true
			}
			if member := memberOf(t); member != nil {
				paths = append(paths, member.Folder)
				if j.Temp != "" && Holds(member.Folder, j.Temp) {
					return fmt.Errorf("--temp %s lies in the source %s; choose another folder", j.Temp, member.Folder)
				}
			}
			for _, path := range paths {
				if Holds(j.Path, path) {
					return j.holdsSource(path)
				}
			}
		}
	}
	return nil
}

func (j *Job) holdsSource(path string) error {
	return fmt.Errorf("%s holds the source %s, so it cannot be the target; write a new store", j.Path, path)
}

// Holds reports whether a path is a folder or lies under it, as it is written or once links are
// followed. Neither need exist.
func Holds(folder, path string) bool {
	if catalog.IsRemote(folder) || catalog.IsRemote(path) {
		return isWithin(strings.TrimRight(path, "/"), strings.TrimRight(folder, "/"))
	}
	written, _ := filepath.Abs(path) // if that fails it is empty, and the other counts
	place := resolved(folder)
	for _, path := range []string{written, resolved(path)} {
		for ; path != filepath.Dir(path) && path != ""; path = filepath.Dir(path) {
			if path == place || safefile.SameFile(path, folder) {
				return true
			}
		}
	}
	return false
}

// resolved returns an absolute path in which the part that exists has no links.
func resolved(path string) string {
	if !filepath.IsAbs(path) {
		current, _ := os.Getwd() // without one, no relative path leads anywhere
		path = format.Child(current, path)
	}
	if real, err := filepath.EvalSymlinks(path); err == nil {
		return real
	}
	parent, name := format.Split(strings.TrimRight(filepath.ToSlash(path), "/"))
	if parent == "" {
		return path
	}
	return filepath.Join(resolved(parent), name)
}

// checkNoLinkLeadsIn fails if some file of a source is a link into the target, which is about to be removed.
func (j *Job) checkNoLinkLeadsIn(ctx context.Context) error {
	if catalog.IsRemote(j.Path) {
		return nil
	}
	target := filepath.ToSlash(resolved(j.Path))
	for _, output := range j.Outputs {
		for _, t := range output.Inputs {
			member := memberOf(t)
			if member == nil || catalog.IsRemote(member.Folder) {
				continue
			}
			err := j.store.Walk(ctx, member.Folder, func(f storage.File) error {
				if path := format.Child(member.Folder, f.Name); isWithin(filepath.ToSlash(resolved(path)), target) {
					return j.holdsSource(path)
				}
				return nil
			})
			if err != nil {
				return err
			}
		}
	}
	return nil
}
