package storejob

import (
	"context"
	"fmt"
	"slices"
	"time"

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
	isForeign := slices.ContainsFunc(marks, j.ledger.disowns)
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
