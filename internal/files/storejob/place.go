package storejob

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tlc/tlc/internal/files/catalog"
	"github.com/tlc/tlc/internal/files/safefile"
	"github.com/tlc/tlc/internal/files/storage"
	"github.com/tlc/tlc/tensor/format"
	"github.com/tlc/tlc/tensor/zarr"
)

const extension = ".zarr"

// roots returns the lengths of the starts of a path that end in a part that ends in .zarr.
func roots(path string) (lengths []int) {
	for end := range len(path) + 1 {
		atBoundary := end == len(path) || os.IsPathSeparator(path[end])
		if atBoundary && strings.HasSuffix(strings.ToLower(path[:end]), extension) {
			lengths = append(lengths, end)
		}
	}
	return lengths
}

// IsTarget reports whether an output at path is a store: whether a part of the path ends in .zarr.
func IsTarget(path string) bool { return len(roots(tidied(path))) > 0 }

// tidied returns a path without the separators at its end. A local one that goes up out of a store loses that detour.
func tidied(path string) string {
	if !catalog.IsRemote(path) && len(roots(path)) > 0 {
		first := roots(path)[0]
		folder, name := format.Split(path[:first])
		return folder + filepath.ToSlash(filepath.Clean(name+path[first:]))
	}
	return strings.TrimRight(path, "/")
}

// A place is the groups around a target.
type place struct {
	store storage.Store
	// above lists the folders that are groups or will be, from the outermost.
	above   []string
	version int // of the innermost group that exists, or 0
}

// locate finds the groups that a target lies in. From the last part of its path that ends in .zarr,
// every folder is to be one; before that, only those that are already.
func locate(ctx context.Context, store storage.Store, path string) (*place, error) {
	p := &place{store: store}
	starts := roots(path)
	for end := 0; end < len(path) && len(starts) > 0; end++ {
		if end < starts[0] || path[end] != '/' {
			continue
		}
		folder := path[:end]
		node, err := zarr.ReadNode(ctx, store, folder)
		switch {
		case errors.Is(err, zarr.ErrNoStore) && end < starts[len(starts)-1]:
			p.above = nil
			p.version = 0
			continue
		case errors.Is(err, zarr.ErrNoStore):
			if err := p.checkNotUnfinished(ctx, folder); err != nil {
				return nil, err
			}
		case err != nil:
			return nil, format.Named(folder, err)
		case node.IsArray:
			return nil, fmt.Errorf("%s is an array, so it cannot hold %s", folder, path)
		default:
			p.version = node.Version
		}
		p.above = append(p.above, folder)
	}
	if len(p.above) > 0 {
		return p, zarr.CheckName(path[len(p.above[0])+1:])
	}
	return p, nil
}

// checkNotUnfinished fails for the target of another job, which would look whole if it were made a group.
func (p *place) checkNotUnfinished(ctx context.Context, folder string) error {
	return p.store.Walk(ctx, format.Child(folder, ledgerFolder), func(storage.File) error {
		return fmt.Errorf("%s is an unfinished store; finish or remove it first", folder)
	})
}

// outermost returns the root of the store that a target belongs to.
func (p *place) outermost(target string) string {
	if len(p.above) == 0 {
		return target
	}
	return p.above[0]
}

// makeGroups gives metadata to the folders above the target that have none, from the innermost.
func (p *place) makeGroups(ctx context.Context, version int) error {
	for _, folder := range slices.Backward(p.above) {
		_, err := zarr.ReadNode(ctx, p.store, folder)
		if errors.Is(err, zarr.ErrNoStore) {
			err = zarr.NewGroup("", version, nil).Write(ctx, p.store, folder)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// maxRefreshes ends the chase after a group that others keep changing.
const maxRefreshes = 5

// refresh brings up to date the consolidated metadata of the groups above the target, leaving out
// what lies at the path gone. Another job may be adding to a group at the same time, so it looks
// again after each write.
func (p *place) refresh(ctx context.Context, gone string) error {
	for _, folder := range slices.Backward(p.above) {
		root, err := zarr.ReadNode(ctx, p.store, folder)
		if errors.Is(err, zarr.ErrNoStore) || err == nil && !root.IsConsolidated() {
			continue
		}
		for range maxRefreshes {
			tree, err := zarr.ReadTree(ctx, p.store, folder)
			if err != nil {
				return format.Named(folder, err)
			}
			below := slices.DeleteFunc(tree[1:], func(n *zarr.Node) bool { return isWithin(zarr.Join(folder, n.Name), gone) })
			fresh := tree[0].Consolidate(below)
			if fresh.String() == tree[0].String() {
				break
			}
			if err := fresh.Write(ctx, p.store, folder); err != nil {
				return err
			}
		}
	}
	return nil
}

// isWithin reports whether a path is a folder or lies under it, going by their names.
func isWithin(path, folder string) bool {
	return folder != "" && strings.HasPrefix(path+"/", folder+"/")
}

// checkSourcesStay fails if the target holds something that the job reads.
func (j *Job) checkSourcesStay() error {
	checked := map[string]bool{}
	for _, output := range j.Outputs {
		for _, t := range output.Inputs {
			paths := append([]string{t.File().Path}, t.File().Parts...)
			if member := memberOf(t); member != nil {
				paths = append(paths, member.Folder)
			}
			for _, path := range paths {
				if !checked[path] && Holds(j.Path, path) {
					return fmt.Errorf("%s holds the source %s, so it cannot be the target; write a new store", j.Path, path)
				}
				checked[path] = true
			}
		}
	}
	return nil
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
					return fmt.Errorf("%s holds the source %s, so it cannot be the target; write a new store", j.Path, path)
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
