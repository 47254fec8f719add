package storejob

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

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
	found, err := j.surveyLedger(ctx)
	if found != vacant || err != nil {
		return found, err
	}
	names, err := storage.Children(ctx, j.store, j.Path)
	if err != nil {
		return 0, format.Named(j.Path, err)
	}
	if !slices.ContainsFunc(names, func(name string) bool { return name != ledgerFolder+"/" }) {
		return vacant, nil
	}

	// The files may be those of a part that has started meanwhile.
	found, err = j.surveyLedger(ctx)
	switch {
	case found != vacant || err != nil:
		return found, err
	case !slices.ContainsFunc(names, zarr.MakesNode):
		return 0, fmt.Errorf("%s is a folder that is not empty, and not a store, so it is not written to or removed", j.Path)
	case !j.Overwrite:
		return 0, fmt.Errorf("%s exists; add --overwrite to replace it", j.Path)
	}
	return occupied, nil
}

// surveyLedger returns what the ledger and the receipt say of the target, or vacant if they say nothing.
func (j *Job) surveyLedger(ctx context.Context) (finding, error) {
	marks, err := j.ledger.marks(ctx)
	if err != nil {
		return 0, format.Named(j.Path, err)
	}
	isForeign := slices.Contains(marks, clearingMark) || slices.ContainsFunc(marks, j.ledger.isOtherJob)
	mayComeLate := j.Parts > 0 || j.Stage > 0 && !j.Overwrite
	switch {
	case isForeign && !j.Overwrite && !j.DryRun:
		return 0, fmt.Errorf("%s holds the unfinished work of another program, layout or version of the source; "+
			"remove it, or start afresh with --overwrite", j.Path)
	case isForeign:
		return occupied, nil
	case mayComeLate && j.isFinished(ctx):
		return finished, nil
	case slices.Contains(marks, j.ledger.ownMark()):
		return begun, nil
	}
	return vacant, nil
}

// receiptPath lies in an array if there is one, since readers warn of unknown files in a group.
func (j *Job) receiptPath() string {
	if len(j.arrays) == 0 {
		return format.Child(j.Path, receiptFile)
	}
	return format.Child(zarr.Join(j.Path, j.arrays[0].Name), receiptFile)
}

// receiptPatience keeps a look at the receipt from putting off the report of a storage that is down.
const receiptPatience = 15 * time.Second

// isFinished reports whether the target is known to be the whole result of this job, which had parts.
func (j *Job) isFinished(ctx context.Context) bool {
	brief, cancel := context.WithTimeout(ctx, receiptPatience)
	defer cancel()
	receipt, err := j.store.Fetch(brief, nil, j.receiptPath(), storage.AtMost(maxMarkBytes))
	if err != nil || string(receipt) != j.fingerprint {
		return false
	}
	// Someone may have removed an array since.
	return parallel.Do(ctx, j.store.Waiters(), len(j.arrays), func(_, n int) error {
		_, err := zarr.ReadNode(ctx, j.store, zarr.Join(j.Path, j.arrays[n].Name))
		return err
	}) == nil
}

// claim makes the target this job's.
func (j *Job) claim(ctx context.Context, found finding) error {
	l := j.ledger
	own := l.ownMark()
	switch found {
	case vacant:
		// Consolidated metadata may still tell of a store that was here, which the new chunks would pass for.
		if err := j.place.refresh(ctx, withoutTarget); err != nil {
			return err
		}
	case occupied:
		if err := j.checkNoLinkLeadsIn(ctx); err != nil {
			return err
		}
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
		if j.Temp != "" && j.IsShared() && recorded != "" && recorded != l.recordedTemp() && len(j.stages) > 1 {
			return fmt.Errorf("%s: the job keeps its intermediate store in %s; every part needs the same --temp", j.Path, recorded)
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
	if slices.ContainsFunc(marks, l.isOtherJob) {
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
	if err := j.place.refresh(ctx, withoutTarget); err != nil {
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
	names, err := storage.Children(ctx, j.store, folder)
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
			err = j.Files.Storage(temp).RemoveFolder(ctx, temp)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
