package storejob

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"

	"github.com/tlc/tlc/internal/files/catalog"
	"github.com/tlc/tlc/internal/files/storage"
	"github.com/tlc/tlc/internal/sys/parallel"
	"github.com/tlc/tlc/tensor/zarr"
)

// finish makes the chunks a store, once every task is done.
func (j *Job) finish(ctx context.Context) error {
	if err := j.Files.Unchanged(); err != nil {
		return err
	}
	now, err := j.takeFingerprint(ctx)
	if err != nil {
		return err
	}
	if now != j.fingerprint {
		return fmt.Errorf("the source changed while %s was written; start afresh with --overwrite", j.Path)
	}
	if err := j.writeMetadata(ctx); err != nil {
		return err
	}

	shared, err := storage.Exists(ctx, j.store, j.ledger.path(sharedMark))
	if err == nil && (shared || j.IsShared()) {
		err = j.store.Put(ctx, j.receiptPath(), storage.Bytes([]byte(j.fingerprint)))
	}
	if err := cmp.Or(err, j.store.Flush()); err != nil {
		return err
	}
	return j.tidy(ctx)
}

// writeMetadata writes the arrays' metadata, then each group's after all that it holds, and the root's last.
func (j *Job) writeMetadata(ctx context.Context) error {
	var below []*zarr.Node
	err := parallel.Do(ctx, j.store.Waiters(), len(j.arrays), func(_, n int) error {
		return j.arrays[n].node.Write(ctx, j.store, zarr.Join(j.Path, j.arrays[n].Name))
	})
	if err != nil {
		return err
	}
	for _, a := range j.arrays {
		below = append(below, a.node)
	}
	for _, group := range slices.Backward(j.groups) {
		if tree := j.sourceTree(); group.Name == "" && tree != nil && tree[0].IsConsolidated() {
			group = group.Consolidate(below)
		}
		if err := cmp.Or(j.store.Flush(), ctx.Err()); err != nil {
			return err
		}
		if err := group.Write(ctx, j.store, zarr.Join(j.Path, group.Name)); err != nil {
			return err
		}
		below = append(below, group)
	}
	if err := j.place.makeGroups(ctx, j.version); err != nil {
		return err
	}
	return j.place.refresh(ctx, withTarget)
}

// tidy removes the intermediate arrays and the ledger of a job that has ended.
func (j *Job) tidy(ctx context.Context) error {
	l := j.ledger
	// The record of the first stage goes before its files, so that it never tells of tiles that are gone.
	err := j.store.RemoveFolder(ctx, l.path(l.stageFolder(1)))
	if err == nil {
		err = j.removeTemps(ctx)
	}
	if err == nil && len(j.stages) > 1 {
		err = j.Files.Storage(l.temp).RemoveFolder(ctx, l.temp)
	}
	if err == nil {
		err = j.store.RemoveFolder(ctx, l.folder)
	}
	if l.madeParent {
		_ = os.Remove(j.Temp) // which fails if another job uses it
	}
	if err != nil && !j.IsShared() { // a part may still be writing there, and will tidy after itself
		j.Warn(fmt.Sprintf("%s is whole, but not all temporary files could be removed: %v", j.Path, err))
	}
	return ctx.Err()
}

// abandon removes the target of a job that failed before it had done a task, as there is nothing to take up.
func (j *Job) abandon(ctx context.Context) {
	if j.ledger.progressed.Load() || catalog.IsRemote(j.Path) { // a bucket that fails would only delay the error
		return
	}
	// What cannot be removed is still marked as unfinished, so the job's own error is the one to report.
	if j.removeTemps(ctx) == nil && j.empty(ctx, j.Path, ledgerFolder+"/") == nil && j.store.RemoveFolder(ctx, j.ledger.folder) == nil {
		_ = os.Remove(j.Path + "/") // only if it is empty, and not a link
		for _, g := range j.place.above {
			_ = os.Remove(g.folder + "/")
		}
	}
}
