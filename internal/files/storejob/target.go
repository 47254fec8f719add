package storejob

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/tlc/tlc/internal/files/catalog"
	"github.com/tlc/tlc/internal/files/storage"
	"github.com/tlc/tlc/internal/sys/parallel"
	"github.com/tlc/tlc/tensor/format"
	"github.com/tlc/tlc/tensor/zarr"
)

// A finding is what a job finds at its target.
type finding int

const (
	vacant   finding = iota
	begun            // by this job
	finished         // by this job
	occupied         // by a store, or by another job, which may be removed
)

// survey looks at the target, and fails unless the job may go on.
func (j *Job) survey(ctx context.Context) (finding, error) {
	// The ledger is read last, since a part that starts now writes that first.
	names, err := childrenOf(ctx, j.store, j.Path)
	if err != nil {
		return 0, format.Named(j.Path, err)
	}
	marks, err := j.ledger.marks(ctx)
	if err != nil {
		return 0, err
	}
	own := jobPrefix + j.fingerprint
	isForeign := func(mark string) bool {
		return mark == clearingMark || strings.HasPrefix(mark, jobPrefix) && mark != own
	}
	isStore := slices.ContainsFunc(names, func(name string) bool { return slices.Contains(zarr.Documents, name) && name != ".zattrs" })

	switch {
	case slices.ContainsFunc(marks, isForeign) && !j.Overwrite && !j.DryRun:
		return 0, fmt.Errorf("%s holds the unfinished work of another program, layout or version of the source; "+
			"remove it, or start afresh with --overwrite", j.Path)
	case slices.ContainsFunc(marks, isForeign):
		return occupied, nil
	case j.Parts > 0 && j.isFinished(ctx), j.Stage > 0 && !j.Overwrite && j.isFinished(ctx):
		return finished, nil
	case slices.Contains(marks, own):
		return begun, nil
	case !slices.ContainsFunc(names, func(name string) bool { return name != ledgerFolder+"/" }):
		return vacant, nil
	case !isStore:
		return 0, fmt.Errorf("%s is a folder that is not empty, and not a store, so it is not written to or removed", j.Path)
	case !j.Overwrite:
		return 0, fmt.Errorf("%s exists; add --overwrite to replace it", j.Path)
	}
	return occupied, nil
}

// receiptPath lies in an array if there is one, since readers warn of unknown files in a group.
func (j *Job) receiptPath() string {
	if len(j.arrays) == 0 {
		return format.Child(j.Path, receiptFile)
	}
	return format.Child(zarr.Join(j.Path, j.arrays[0].Name), receiptFile)
}

// isFinished reports whether the target is known to be the whole result of this job, which had parts.
func (j *Job) isFinished(ctx context.Context) bool {
	receipt, err := j.store.Fetch(ctx, nil, j.receiptPath(), storage.AtMost(maxMarkBytes))
	return err == nil && string(receipt) == j.fingerprint
}

// claim makes the target this job's.
func (j *Job) claim(ctx context.Context, found finding) error {
	own := jobPrefix + j.fingerprint
	l := j.ledger
	switch found {
	case occupied:
		if err := j.clear(ctx); err != nil {
			return err
		}
	case begun:
		l.resumed = true
		// The intermediate arrays stay where the job began them, unless the user names the place.
		recorded, err := l.tempOf(ctx, own)
		if err != nil {
			return err
		}
		if j.Temp == "" && !j.IsShared() {
			l.temp = cmp.Or(recorded, l.temp)
		}
	}
	if found != begun {
		if err := l.mark(ctx, own, l.recordedTemp()); err != nil {
			return err
		}
	}
	if j.IsShared() {
		if err := l.mark(ctx, sharedMark, ""); err != nil {
			return err
		}
	}
	if err := cmp.Or(l.staged.Remove(ctx, l.path(clearingMark)), l.staged.Flush()); err != nil {
		return err
	}

	// Of two jobs that start at once, at least one sees the other.
	marks, err := l.marks(ctx)
	if slices.ContainsFunc(marks, func(mark string) bool { return strings.HasPrefix(mark, jobPrefix) && mark != own }) {
		return errors.Join(fmt.Errorf("another job has begun to write %s", j.Path), l.staged.Remove(ctx, l.path(own)))
	}
	return err
}

// clear removes what the target holds: the metadata first, so that no reader takes the rest for a store.
func (j *Job) clear(ctx context.Context) error {
	l := j.ledger
	if err := cmp.Or(l.mark(ctx, clearingMark, ""), l.staged.Flush()); err != nil {
		return err
	}
	if err := j.place.refresh(ctx, j.Path); err != nil {
		return err
	}
	folders := []string{j.Path}
	if tree, err := zarr.ReadTree(ctx, j.store, j.Path); err == nil { // or else no reader makes sense of it either
		for _, node := range tree[1:] {
			if folder := zarr.Join(j.Path, node.Name); !j.leadsOutside(folder) {
				folders = append(folders, folder)
			}
		}
	}
	for _, folder := range folders {
		for _, name := range append([]string{receiptFile}, zarr.Documents...) {
			if err := j.store.Remove(ctx, format.Child(folder, name)); err != nil {
				return err
			}
		}
	}
	if err := j.store.Flush(); err != nil {
		return err
	}

	if err := j.removeTemps(ctx); err != nil {
		return err
	}
	if err := j.empty(ctx, j.Path, ledgerFolder+"/"); err != nil {
		return err
	}
	return cmp.Or(j.empty(ctx, l.folder, clearingMark), j.store.Flush())
}

// leadsOutside reports whether a folder under the target is reached through a link, so that it is not the target's to remove.
func (j *Job) leadsOutside(folder string) bool {
	for ; len(folder) > len(j.Path) && !catalog.IsRemote(folder); folder = folder[:strings.LastIndex(folder, "/")] {
		if _, err := os.Readlink(folder); err == nil {
			return true
		}
	}
	return false
}

// empty removes all that a folder holds, but one name.
func (j *Job) empty(ctx context.Context, folder, kept string) error {
	names, err := childrenOf(ctx, j.store, folder)
	if err != nil {
		return err
	}
	return parallel.Do(ctx, j.store.Waiters(), len(names), func(_, n int) error {
		switch path := format.Child(folder, names[n]); {
		case names[n] == kept:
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
			err = j.storeAt(temp).RemoveFolder(ctx, temp)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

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

	shared, err := exists(ctx, j.store, j.ledger.path(sharedMark))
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
	return j.place.refresh(ctx, "")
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
		err = j.storeAt(l.temp).RemoveFolder(ctx, l.temp)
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
		for _, folder := range slices.Backward(append(slices.Clone(j.place.above), j.Path)) {
			_ = os.Remove(folder + "/") // only if it is empty, and not a link
		}
	}
}
