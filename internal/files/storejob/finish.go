package storejob

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/tlc/tlc/internal/files/storage"
	"github.com/tlc/tlc/internal/sys/parallel"
	"github.com/tlc/tlc/tensor/zarr"
)

// finish makes the chunks a store, once every task is done.
func (j *Job) finish(ctx context.Context) error {
	l := j.ledger
	if err := j.checkSourcesUnchanged(ctx); err != nil {
		return err
	}
	marks, err := l.marks(ctx)
	switch {
	case err != nil:
		return err
	case !slices.Contains(marks, l.ownMark()) || slices.Contains(marks, clearingMark):
		return errLostStore
	case slices.Contains(marks, spoiltMark):
		return fmt.Errorf("%s may hold chunks of another job or version of the source; start afresh with --overwrite", j.Path)
	}

	if err := j.writeMetadata(ctx); err != nil {
		return err
	}
	if slices.Contains(marks, sharedMark) {
		if err := l.staged.Put(ctx, j.receiptPath(), storage.Bytes([]byte(j.fingerprint))); err != nil {
			return err
		}
	}
	if err := cmp.Or(l.staged.Flush(), j.store.Flush()); err != nil {
		return err
	}
	return j.tidy(ctx)
}

// checkSourcesUnchanged fails if the chunks may be of two versions of a source. They are then marked
// as spoilt, or else the job would build on them once the source was as it had been.
func (j *Job) checkSourcesUnchanged(ctx context.Context) error {
	if err := j.Files.Unchanged(); err != nil {
		return err
	}
	now, err := j.takeFingerprint(ctx)
	if err != nil || now == j.fingerprint {
		return err
	}
	changed := fmt.Errorf("the source changed while %s was written; start afresh with --overwrite", j.Path)
	return errors.Join(changed, j.ledger.mark(ctx, spoiltMark, ""))
}

// writeMetadata writes the arrays' metadata, then each group's after all that it holds, and the root's last.
func (j *Job) writeMetadata(ctx context.Context) error {
	store := j.ledger.staged
	err := parallel.Do(ctx, store.Waiters(), len(j.arrays), func(_, n int) error {
		return j.arrays[n].node.Write(ctx, store, zarr.Join(j.Path, j.arrays[n].Name))
	})
	if err != nil {
		return err
	}

	var below []*zarr.Node
	for _, a := range j.arrays {
		below = append(below, a.node)
	}
	source := j.sourceTree()
	for _, group := range slices.Backward(j.groups) {
		if group.Name == "" && source != nil && source[0].IsConsolidated() {
			group = group.Consolidate(below)
		}
		if err := cmp.Or(store.Flush(), ctx.Err()); err != nil {
			return err
		}
		if err := group.Write(ctx, store, zarr.Join(j.Path, group.Name)); err != nil {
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
