package storejob

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/tlc/tlc/internal/files/catalog"
	"github.com/tlc/tlc/tensor/format"
)

// What a job does after a failure. It reports no errors of that: what cannot be removed is still marked
// as unfinished, and the failure is what the user needs to hear of. A bucket is asked little, as one that
// is down would only delay the report.

// hasLostStore reports whether the cause of an error is that the store is no longer this job's.
func (j *Job) hasLostStore(ctx context.Context, err error) bool {
	if !errors.Is(err, errLostStore) && !catalog.IsRemote(j.Path) {
		err = j.ledger.checkHeld(ctx)
	}
	return errors.Is(err, errLostStore)
}

// giveUp returns the error of a job that has lost its store.
func (j *Job) giveUp(ctx context.Context) error {
	l := j.ledger
	lost := format.Named(j.Path, errLostStore)
	marks, err := l.marks(ctx)

	// Intermediate arrays may have been written since. A successor that is the same job uses them.
	if err == nil && len(j.stages) > 1 && !slices.Contains(marks, l.ownMark()) {
		_ = j.Files.Storage(l.temp).RemoveFolder(ctx, l.temp)
	}
	if !catalog.IsRemote(j.Path) {
		return lost
	}

	// A bucket cannot shut a job out, so its last chunks may have replaced those of its successor.
	if slices.ContainsFunc(marks, l.disowns) {
		_ = l.mark(ctx, spoiltMark, "")
	}
	return fmt.Errorf("%w; it may now hold chunks of both, so write it again with --overwrite", lost)
}

// abandon removes the target of a job that failed before it had done a task, as there is nothing to take up.
func (j *Job) abandon(ctx context.Context) {
	if j.ledger.progressed.Load() || catalog.IsRemote(j.Path) {
		return
	}
	err := j.removeTemps(ctx)
	if err == nil {
		err = j.empty(ctx, j.Path, ledgerFolder+"/")
	}
	if err == nil {
		_ = j.store.RemoveFolder(ctx, j.ledger.folder)
		j.removeEmptyFolders()
	}
}

// withdraw removes what a job has made that could not claim its target.
func (j *Job) withdraw(ctx context.Context) {
	if catalog.IsRemote(j.Path) {
		return
	}
	_ = j.store.RemoveFolder(ctx, j.ledger.path(j.ledger.staging))
	j.removeEmptyFolders()
}

// removeEmptyFolders removes the ledger, the target and the groups above it, where they hold nothing.
func (j *Job) removeEmptyFolders() {
	folders := []string{j.ledger.folder, j.Path}
	for _, g := range j.place.above {
		folders = append(folders, g.folder)
	}
	for _, folder := range folders {
		_ = os.Remove(folder + "/") // with the slash, a link stays
	}
}
