package storejob

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"

	"github.com/tlc/tlc/internal/files/catalog"
	"github.com/tlc/tlc/internal/files/storage"
	"github.com/tlc/tlc/tensor/format"
)

// The ledger is a folder in the target, which is there for as long as the job is unfinished:
//
//	job-FINGERPRINT     says whose the store's files are, and where the job's intermediate arrays lie
//	shared              says that the job has parts, of which one may come after the end
//	clearing            says that an old store is being removed
//	spoilt              says that some of the store's files may be wrong, so that no job can build on them
//	staging-RANDOM/     is where one process's files take shape, on a disk
//	PLAN/STAGE/TASK     says that a task is done: it is written once the task's files are safe
//
// A process whose staging folder is gone can give no more files their names. So a job that is still
// running stops when its store is removed, or taken over by another.
//
// A job that has parts leaves a receipt with its fingerprint, by which one that comes late knows it.
const (
	ledgerFolder  = storage.OwnPrefix + "job"
	jobPrefix     = "job-"
	sharedMark    = "shared"
	clearingMark  = "clearing"
	spoiltMark    = "spoilt"
	stagingPrefix = "staging-"
	receiptFile   = storage.OwnPrefix + "done"
	// tempPrefix is in the name of every folder of intermediate arrays, and no other is ever removed as one.
	tempPrefix = storage.OwnPrefix + "temp-"
)

type ledger struct {
	folder string
	// staged is the target's storage. On a disk, its files take shape in the folder named staging.
	staged      storage.Store
	staging     string // empty in a bucket
	fingerprint string
	plan        string
	temp        string // the folder of the job's intermediate arrays
	madeParent  bool   // --temp names a folder that was not there
	resumed     bool
	progressed  atomic.Bool // some task has been done
}

func (j *Job) newLedger() *ledger {
	l := &ledger{folder: format.Child(j.Path, ledgerFolder), staged: j.store, fingerprint: j.fingerprint, plan: j.planDigest()}
	if !catalog.IsRemote(j.Path) {
		l.staging = stagingPrefix + rand.Text()
		l.staged = &storage.Disk{Staging: l.path(l.staging)}
	}

	// The same job may be writing to another target, with the same --temp.
	root := j.place.outermost(j.Path)
	_, name := format.Split(root.folder)
	digest := sha256.Sum256([]byte(j.fingerprint + root.target))
	suffix := fmt.Sprintf("%s%x", tempPrefix, digest[:digestBytes/2])
	l.temp = root.folder + suffix
	if j.Temp != "" {
		l.temp = format.Child(j.Temp, name+suffix)
		_, err := os.Stat(j.Temp)
		l.madeParent = !catalog.IsRemote(j.Temp) && errors.Is(err, fs.ErrNotExist)
	}
	return l
}

func (l *ledger) path(name string) string { return format.Child(l.folder, name) }

func (l *ledger) ownMark() string { return jobPrefix + l.fingerprint }

func (l *ledger) isOtherJob(mark string) bool {
	return strings.HasPrefix(mark, jobPrefix) && mark != l.ownMark()
}

// disowns reports whether a mark says that the store's files are not, or not only, this job's.
func (l *ledger) disowns(mark string) bool {
	return mark == clearingMark || mark == spoiltMark || l.isOtherJob(mark)
}

// open lets this process write to the store.
func (l *ledger) open() error {
	if disk, ok := l.staged.(*storage.Disk); ok {
		return disk.MakeFolder(disk.Staging)
	}
	return nil
}

// shutOutOthers takes away the staging folders of other processes, each in one step.
func (l *ledger) shutOutOthers(ctx context.Context) error {
	marks, err := l.marks(ctx)
	if err != nil || l.staging == "" {
		return err
	}
	for _, mark := range marks {
		name := strings.TrimSuffix(mark, "/")
		if !strings.HasPrefix(name, stagingPrefix) || name == l.staging {
			continue
		}
		err := os.Rename(l.path(name), l.path("former-"+name))
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

var errLostStore = errors.New("the store was removed, or taken over by another job, while this one was writing it")

// checkHeld fails with errLostStore unless the store is still this job's.
func (l *ledger) checkHeld(ctx context.Context) error {
	held, err := storage.Exists(ctx, l.staged, l.path(l.ownMark()))
	if held && l.staging != "" {
		held, err = storage.Exists(ctx, l.staged, l.path(l.staging))
	}
	if err == nil && !held {
		return errLostStore
	}
	return err
}

// intermediates returns the folder of this plan's intermediate arrays.
func (l *ledger) intermediates() string { return format.Child(l.temp, l.plan) }

// mark writes a file in the ledger, once all that was written before it is safe.
func (l *ledger) mark(ctx context.Context, name, text string) error {
	if err := l.staged.Flush(); err != nil {
		return err
	}
	return l.staged.Put(ctx, l.path(name), storage.Bytes([]byte(text)))
}

func (l *ledger) stageFolder(stage int) string { return fmt.Sprintf("%s/%d", l.plan, stage) }

func (l *ledger) markDone(ctx context.Context, stage int, task int64) error {
	if err := l.checkHeld(ctx); err != nil {
		return err
	}
	l.progressed.Store(true)
	return l.mark(ctx, fmt.Sprintf("%s/%d", l.stageFolder(stage), task), "")
}

// doneIn returns the set of the tasks of a stage that are done.
func (l *ledger) doneIn(ctx context.Context, stage int) (map[int64]bool, error) {
	done := map[int64]bool{}
	err := l.staged.Walk(ctx, l.path(l.stageFolder(stage)), func(f storage.File) error {
		task, err := strconv.ParseInt(f.Name, 10, 64)
		if err == nil {
			done[task] = true
		}
		return nil
	})
	return done, err
}

// marks returns the names at the top of the ledger.
func (l *ledger) marks(ctx context.Context) ([]string, error) {
	return storage.Children(ctx, l.staged, l.folder)
}

// maxMarkBytes is above the length of any path.
const maxMarkBytes = 1 << 16

// tempOf returns the folder of intermediate arrays that a job's mark names, or "" if it names none.
func (l *ledger) tempOf(ctx context.Context, mark string) (string, error) {
	text, err := l.staged.Fetch(ctx, nil, l.path(mark), storage.AtMost(maxMarkBytes))
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil
	}
	_, name := format.Split(string(text))
	if err != nil || !strings.Contains(name, tempPrefix) {
		return "", err
	}
	return string(text), nil
}

// recordedTemp returns the folder of intermediate arrays in a form that holds from any working directory.
func (l *ledger) recordedTemp() string {
	if catalog.IsRemote(l.temp) {
		return l.temp
	}
	absolute, _ := filepath.Abs(l.temp)
	return cmp.Or(absolute, l.temp)
}
