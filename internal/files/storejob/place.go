package storejob

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tlc/tlc/internal/files/catalog"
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
	store   storage.Store
	above   []group // from the innermost
	version int     // of the innermost group that exists, or 0
}

// A group is a folder that is one or will be, and the path of the target in it.
type group struct{ folder, target string }

// maxGroups is above the depth of any store, and ends a walk through a loop of links.
const maxGroups = 100

// locate finds the groups that a target lies in. From the last part of its path that ends in .zarr,
// every folder is to be one. Above that, those count that are groups already, whatever their names:
// their consolidated metadata would otherwise go on telling of an array that has been replaced.
func locate(ctx context.Context, store storage.Store, path string) (*place, error) {
	p := &place{store: store}
	toBeGroups := len(path) // the length from which a start of the path is to be a group
	if starts := roots(path); len(starts) > 0 {
		toBeGroups = starts[len(starts)-1]
	}

	for inner := (group{folder: path}); len(p.above) < maxGroups; {
		outer, isGroup, err := p.lookAbove(ctx, inner, toBeGroups)
		if err != nil {
			return nil, err
		}
		if isGroup {
			p.above = append(p.above, outer)
			inner = outer
			continue
		}

		// The path as it is written leads no higher, but the working folder or a link may lie in a group.
		if catalog.IsRemote(path) {
			break
		}
		followed := filepath.ToSlash(resolved(inner.folder))
		if followed == inner.folder {
			break
		}
		inner.folder = followed
		toBeGroups = math.MaxInt
	}
	if len(p.above) > 0 {
		return p, zarr.CheckName(p.above[len(p.above)-1].target)
	}
	return p, nil
}

// lookAbove returns the folder that a path says another lies in, and reports whether that is a group or is to be one.
func (p *place) lookAbove(ctx context.Context, inner group, toBeGroups int) (outer group, isGroup bool, err error) {
	parent, name := format.Split(inner.folder)
	if parent == "" || parent == "/" || strings.HasSuffix(parent, "://") || strings.Trim(name, ".") == "" {
		return outer, false, nil
	}
	outer = group{folder: parent[:len(parent)-1], target: strings.TrimSuffix(name+"/"+inner.target, "/")}
	isToBe := len(outer.folder) >= toBeGroups

	node, err := zarr.ReadNode(ctx, p.store, outer.folder)
	switch {
	case errors.Is(err, zarr.ErrNoStore) && isToBe:
		return outer, true, p.checkNotUnfinished(ctx, outer.folder)
	case errors.Is(err, zarr.ErrNoStore), errors.Is(err, fs.ErrPermission) && !isToBe: // keys may be good for one folder alone
		return outer, false, nil
	case err != nil:
		return outer, false, format.Named(outer.folder, err)
	case node.IsArray:
		return outer, false, fmt.Errorf("%s is an array, so it cannot hold %s", outer.folder, outer.target)
	}
	p.version = cmp.Or(p.version, node.Version)
	return outer, true, nil
}

// checkNotUnfinished fails for the target of another job, which would look whole if it were made a group.
func (p *place) checkNotUnfinished(ctx context.Context, folder string) error {
	return p.store.Walk(ctx, format.Child(folder, ledgerFolder), func(storage.File) error {
		return fmt.Errorf("%s is an unfinished store; finish or remove it first", folder)
	})
}

// outermost returns the root of the store that a target belongs to.
func (p *place) outermost(target string) group {
	if len(p.above) > 0 {
		return p.above[len(p.above)-1]
	}
	if _, name := format.Split(target); strings.Trim(name, ".") == "" { // which has no name to put a folder beside
		target = resolved(target)
	}
	return group{folder: target}
}

// makeGroups gives metadata to the folders above the target that have none, from the innermost.
func (p *place) makeGroups(ctx context.Context, version int) error {
	for _, g := range p.above {
		_, err := zarr.ReadNode(ctx, p.store, g.folder)
		if errors.Is(err, zarr.ErrNoStore) {
			err = zarr.NewGroup("", version, nil).Write(ctx, p.store, g.folder)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// maxRefreshes ends the chase after a group that others keep changing.
const maxRefreshes = 5

// Whether refreshed metadata tells of the target.
const (
	withTarget    = true
	withoutTarget = false
)

// refresh brings up to date the consolidated metadata of the groups above the target. Another job may
// be adding to a group at the same time, so it looks again after each write.
func (p *place) refresh(ctx context.Context, listsTarget bool) error {
	for _, g := range p.above {
		root, err := zarr.ReadNode(ctx, p.store, g.folder)
		if errors.Is(err, zarr.ErrNoStore) || err == nil && !root.IsConsolidated() {
			continue
		}
		for range maxRefreshes {
			tree, err := zarr.ReadTree(ctx, p.store, g.folder)
			if err != nil {
				return format.Named(g.folder, err)
			}
			below := slices.DeleteFunc(tree[1:], func(n *zarr.Node) bool { return !listsTarget && isWithin(n.Name, g.target) })
			fresh := tree[0].Consolidate(below)
			if fresh.String() == tree[0].String() {
				break
			}
			if err := fresh.Write(ctx, p.store, g.folder); err != nil {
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
