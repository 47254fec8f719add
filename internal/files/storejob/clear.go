package storejob

import (
	"cmp"
	"context"
	"os"
	"slices"
	"strings"

	"github.com/tlc/tlc/internal/files/catalog"
	"github.com/tlc/tlc/internal/files/storage"
	"github.com/tlc/tlc/internal/sys/parallel"
	"github.com/tlc/tlc/tensor/format"
	"github.com/tlc/tlc/tensor/zarr"
)

// clear removes what the target holds, and leaves the clearing mark.
func (j *Job) clear(ctx context.Context) error {
	// From here on, no job builds on what is left or adds to it.
	l := j.ledger
	if err := l.mark(ctx, clearingMark, ""); err != nil {
		return err
	}
	if err := cmp.Or(l.staged.Flush(), l.shutOutOthers(ctx)); err != nil {
		return err
	}

	// The metadata goes first, so that no reader takes the rest for a store.
	if err := j.place.refresh(ctx, withoutTarget); err != nil {
		return err
	}
	if err := j.removeMetadata(ctx); err != nil {
		return err
	}

	if err := j.removeTemps(ctx); err != nil {
		return err
	}
	if err := j.empty(ctx, j.Path, ledgerFolder+"/"); err != nil {
		return err
	}
	if err := j.empty(ctx, l.folder, clearingMark, l.staging+"/"); err != nil {
		return err
	}
	return j.store.Flush()
}

// removeMetadata removes the documents and the receipt of each node of the store that is at the target.
func (j *Job) removeMetadata(ctx context.Context) error {
	folders := []string{j.Path}
	tree, err := zarr.ReadTree(ctx, j.store, j.Path)
	if err == nil { // or else no reader makes sense of it either
		for _, node := range tree[1:] {
			folders = append(folders, zarr.Join(j.Path, node.Name))
		}
	}
	for _, folder := range slices.DeleteFunc(folders, j.leadsOutside) {
		for _, name := range append([]string{receiptFile}, zarr.Documents...) {
			if err := j.store.Remove(ctx, format.Child(folder, name)); err != nil {
				return err
			}
		}
	}
	return j.store.Flush()
}

// leadsOutside reports whether a folder under the target is reached through a link, so that it is not the target's to remove.
func (j *Job) leadsOutside(folder string) bool {
	if catalog.IsRemote(folder) {
		return false
	}
	for len(folder) > len(j.Path) {
		if _, err := os.Readlink(folder); err == nil {
			return true
		}
		folder = folder[:strings.LastIndex(folder, "/")]
	}
	return false
}

// empty removes all that a folder holds, but some names.
func (j *Job) empty(ctx context.Context, folder string, kept ...string) error {
	names, err := storage.Children(ctx, j.store, folder)
	if err != nil {
		return err
	}
	return parallel.Do(ctx, j.store.Waiters(), len(names), func(_, n int) error {
		path := format.Child(folder, names[n])
		switch {
		case slices.Contains(kept, names[n]):
			return nil
		case strings.HasSuffix(path, "/"):
			return j.store.RemoveFolder(ctx, path)
		default:
			return j.store.Remove(ctx, path)
		}
	})
}

// removeTemps removes the intermediate arrays of the jobs in the ledger.
func (j *Job) removeTemps(ctx context.Context) error {
	marks, err := j.ledger.marks(ctx)
	if err != nil {
		return err
	}
	for _, mark := range marks {
		if !strings.HasPrefix(mark, jobPrefix) {
			continue
		}
		temp, err := j.ledger.tempOf(ctx, mark)
		if err == nil && temp != "" {
			err = j.Files.Storage(temp).RemoveFolder(ctx, temp)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
