package storejob

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"

	"github.com/tlc/tlc/internal/files/catalog"
	"github.com/tlc/tlc/tensor/format"
)

// claim makes the target this job's.
func (j *Job) claim(ctx context.Context, found finding) error {
	l := j.ledger
	if err := l.open(); err != nil {
		return err
	}
	var err error
	if found == begun {
		err = j.resume(ctx)
	} else {
		err = j.begin(ctx, found)
	}
	if err == nil && j.IsShared() {
		err = l.mark(ctx, sharedMark, "")
	}
	if err := cmp.Or(err, l.staged.Flush()); err != nil {
		return err
	}

	// Of two jobs that start at once, at least one sees the other.
	marks, err := l.marks(ctx)
	if slices.ContainsFunc(marks, l.isOtherJob) {
		withdrawErr := l.staged.Remove(ctx, l.path(l.ownMark()))
		return errors.Join(fmt.Errorf("another job has begun to write %s", j.Path), withdrawErr)
	}
	return err
}

// begin marks a target as this job's, once nothing else is left there.
func (j *Job) begin(ctx context.Context, found finding) error {
	l := j.ledger
	if err := j.tryNames(); err != nil {
		return err
	}
	if found == vacant {
		// Consolidated metadata may still tell of a store that was here, which the new chunks would pass for.
		if err := j.place.refresh(ctx, withoutTarget); err != nil {
			return err
		}
		return l.mark(ctx, l.ownMark(), l.recordedTemp())
	}

	if err := j.checkNoLinkLeadsIn(ctx); err != nil {
		return err
	}
	if err := j.clear(ctx); err != nil {
		return err
	}
	if err := l.mark(ctx, l.ownMark(), l.recordedTemp()); err != nil {
		return err
	}
	return l.staged.Remove(ctx, l.path(clearingMark))
}

// resume joins a job that has begun. Its intermediate arrays stay where they are, unless the user names the place.
func (j *Job) resume(ctx context.Context) error {
	l := j.ledger
	l.resumed = true
	recorded, err := l.tempOf(ctx, l.ownMark())
	switch {
	case err != nil || recorded == "":
		return err
	case j.Temp == "" && !j.IsShared():
		l.temp = recorded
	case j.Temp != "" && j.IsShared() && recorded != l.recordedTemp() && len(j.stages) > 1:
		return fmt.Errorf("%s: the job keeps its intermediate store in %s; every part needs the same --temp", j.Path, recorded)
	}
	return nil
}

// tryNames makes the folders of a group in the staging folder. Only the file system knows which names
// it takes, and which are one to it: it may ignore case, or how accents are encoded.
func (j *Job) tryNames() error {
	if catalog.IsRemote(j.Path) || j.isArray() {
		return nil
	}
	trial := format.Child(j.ledger.path(j.ledger.staging), "names")
	if err := os.Mkdir(trial, 0o777); err != nil {
		return err
	}
	defer os.RemoveAll(trial)

	for _, name := range j.memberNames() {
		err := os.Mkdir(format.Child(trial, name), 0o777)
		if errors.Is(err, fs.ErrExist) {
			return fmt.Errorf("%s: to this file system, %q is the same name as another; rename one with a recipe", j.Path, name)
		}
		if err != nil {
			return fmt.Errorf("%s: this file system cannot make a folder %q: %w", j.Path, name, errors.Unwrap(err))
		}
	}
	return nil
}
