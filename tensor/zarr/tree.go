package zarr

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/tlc/tlc/internal/files/storage"
	"github.com/tlc/tlc/internal/sys/parallel"
	"github.com/tlc/tlc/tensor/format"
)

// Limits on a group.
const (
	maxNodes      = 100_000
	maxGroupDepth = 32
)

// ReadTree reads the node in a folder and all those under it, sorted by name, so the root comes first.
//
// The folders count for more than consolidated metadata, which may be stale. That stands in only
// for a folder that has no metadata of its own, or if the folders may not be listed.
func ReadTree(ctx context.Context, s storage.Store, folder string) ([]*Node, error) {
	root, err := ReadNode(ctx, s, folder)
	if err != nil {
		return nil, err
	}
	summary := root.consolidated()
	nodes, err := readBelow(ctx, s, folder, root, summary)
	if errors.Is(err, fs.ErrPermission) && len(summary) > 0 {
		nodes = slices.Collect(maps.Values(summary))
		err = nil
	}
	slices.SortFunc(nodes, func(a, b *Node) int { return strings.Compare(a.Name, b.Name) })
	return append([]*Node{root}, nodes...), err
}

// readBelow reads the nodes under a group, a level at a time. It records the strays in the root.
func readBelow(ctx context.Context, s storage.Store, folder string, root *Node, summary map[string]*Node) (nodes []*Node, err error) {
	level := []*Node{root}
	for depth := 0; len(level) > 0; depth++ {
		names, err := foldersIn(ctx, s, folder, level)
		if err != nil {
			return nil, err
		}
		if len(nodes)+len(names) > maxNodes || depth > maxGroupDepth {
			return nil, fmt.Errorf("the group passes the limits of %d members and %d levels", maxNodes, maxGroupDepth)
		}

		level = make([]*Node, len(names))
		err = parallel.Do(ctx, s.Waiters(), len(names), func(_, k int) error {
			node, err := ReadNode(ctx, s, format.Child(folder, names[k]))
			switch {
			case errors.Is(err, ErrNoStore):
				level[k] = summary[names[k]]
			case err != nil:
				return fmt.Errorf("%s: %w", names[k], err)
			default:
				level[k] = node.Renamed(names[k])
			}
			return nil
		})
		if err != nil {
			return nil, err
		}
		for k, name := range names {
			if level[k] == nil && !strings.HasPrefix(path.Base(name), ".") {
				root.strays = append(root.strays, name)
			}
		}
		level = slices.DeleteFunc(level, func(n *Node) bool { return n == nil })
		nodes = append(nodes, level...)
	}
	return nodes, nil
}

// foldersIn lists the folders in those of some nodes that are groups, by their paths from the root.
func foldersIn(ctx context.Context, s storage.Store, root string, nodes []*Node) (names []string, err error) {
	for _, node := range nodes {
		if node.IsArray {
			continue
		}
		children, err := s.Children(ctx, Join(root, node.Name))
		if err != nil {
			return nil, err
		}
		for _, child := range children {
			name, isFolder := strings.CutSuffix(child, "/")
			if CheckName(name) != nil {
				continue
			}
			name = path.Join(node.Name, name)
			if isFolder {
				names = append(names, name)
				continue
			}
			// A link that leads nowhere may stand for an array, so it is an error.
			if _, err := storage.Exists(ctx, s, format.Child(root, name)); err != nil {
				return nil, err
			}
		}
	}
	return names, nil
}
