// Package storejob writes a Zarr store, so that nothing is lost and no unfinished store passes for a whole one.
//
// A job is a list of independent tasks, in one stage or two, which meet only in storage. So it can be
// stopped and taken up again, and shared among processes that know nothing of each other.
package storejob

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/tlc/tlc"
	"github.com/tlc/tlc/internal/files/budget"
	"github.com/tlc/tlc/internal/files/catalog"
	"github.com/tlc/tlc/internal/files/storage"
	"github.com/tlc/tlc/tensor/zarr"
)

// Options say how a store is laid out, and which share of the job this process does. The zero value
// keeps the layout of the source, and does all of the job.
type Options struct {
	Chunks, Shards string // sizes, as in "240,32,32" or "time=-1,lat=32"
	Compressor     string // NAME[:LEVEL]
	Version        int    // of Zarr
	Temp           string // the folder of intermediate arrays, in place of the one that holds the target
	Anonymous      bool   // send requests to S3 unsigned

	Part, Parts int // Parts is 0 if the job is not shared out
	Stage       int // from 1; 0 means every stage
	// Open only makes the target ready for parts, which may then follow an overwrite.
	Open bool
	// Fingerprint is that of the summary of the opened job. It spares a part listing the source.
	Fingerprint string

	// Explain, if it is set, is given the plan by a dry run and by Open.
	Explain func(*Summary)
}

// An Output is an array that is to be written.
type Output struct {
	Name string // its path in the group, or empty if it is the target itself
	// Plan makes it as its output number Index. It may be nil for a copy of an array in a store.
	Plan   *tlc.Plan
	Index  int
	Inputs []*catalog.Tensor
	Unread catalog.Skipped // the inputs that the plan takes nothing from
}

// A Request is a store that is to be written, and the means to do it.
type Request struct {
	Options
	Path    string
	Outputs []Output
	// From is the file whose attributes a group keeps. It may be nil.
	From *catalog.File
	// Identity is the text of the program or recipe, and its settings.
	Identity          string
	Overwrite, DryRun bool

	Files *catalog.Catalog
	// Memory is the room for data beside one thread. The plan depends on it, and not on Threads.
	Memory  int64
	Threads int

	Note, Warn func(message string)
	// Expect is told how many bytes there are to write, and Advance of each number that has been.
	Expect, Advance func(bytes int64)
}

// IsShared reports whether other processes do some of the job, so that its plan must not depend on this machine.
func (o Options) IsShared() bool { return o.Parts > 0 || o.Stage > 0 || o.Open }

// Check fails for options that make no sense, whatever the job.
func (o Options) Check() error {
	switch {
	case o.Version != 0 && o.Version != 2 && o.Version != 3:
		return errors.New("--zarr-format must be 2 or 3")
	case o.Parts < 0 || o.Part < 0 || o.Part >= max(o.Parts, 1):
		return errors.New("--part must be I/N, where I is from 0 to N-1")
	case o.Stage < 0:
		return errors.New("--stage counts from 1")
	}
	return nil
}

// A Job is a request that has been planned and found sound. Nothing has been written.
type Job struct {
	Request
	store   storage.Store
	place   *place
	version int
	arrays  []*array
	groups  []*zarr.Node // the root first, if it is one
	// threads and programs each hold a token for each busy thread: the first in a codec, the second in a plan.
	threads, programs chan struct{}

	stages      [][]*work
	fingerprint string
	ledger      *ledger
}

// Prepare plans a request, and finds every error that the metadata shows.
func Prepare(ctx context.Context, r Request) (*Job, error) {
	if err := r.Check(); err != nil {
		return nil, err
	}
	if r.Overwrite && r.Parts > 0 {
		return nil, errors.New("--overwrite cannot go with --part, as one part would remove another's work; remove the store first")
	}
	r.Path = tidied(r.Path)
	j := &Job{Request: r, threads: make(chan struct{}, r.Threads), programs: make(chan struct{}, r.Threads)}
	j.store = j.Files.Storage(r.Path)

	var err error
	j.place, err = locate(ctx, j.store, r.Path)
	if err != nil {
		return nil, err
	}
	if err := cmp.Or(j.describe(), j.checkSourcesStay()); err != nil {
		return nil, err
	}
	if err := j.plan(); err != nil {
		return nil, err
	}
	if err := j.checkStage(); err != nil {
		return nil, err
	}

	// A dry run does not list the source, so it cannot tell whose an unfinished store is.
	j.fingerprint = r.Fingerprint
	if j.fingerprint == "" && !r.DryRun {
		j.fingerprint, err = j.takeFingerprint(ctx)
		if err != nil {
			return nil, err
		}
	}
	j.ledger = j.newLedger()
	_, err = j.survey(ctx)
	return j, err
}

func (j *Job) checkStage() error {
	switch {
	case j.Stage > len(j.stages):
		return fmt.Errorf("there is no stage %d: the plan for %s has %d, as --dry-run shows", j.Stage, j.Path, len(j.stages))
	case j.Stage == 0 && j.Parts > 1 && len(j.stages) > 1 && !j.DryRun:
		return fmt.Errorf("the plan for %s has two stages: run every part with --stage 1, and then every part with --stage 2", j.Path)
	}
	return nil
}

// Run does this process's share of the job, and finishes the store if no task is left.
func (j *Job) Run(ctx context.Context) error {
	if j.DryRun {
		j.explain()
		return nil
	}
	found, err := j.survey(ctx)
	if err != nil {
		return err
	}
	if found == finished {
		j.Note(j.Path + ": the job is finished already")
		return j.tidy(ctx)
	}
	if found != begun && j.Parts == 0 {
		if err := j.checkIndices(ctx); err != nil {
			return err
		}
	}

	err = j.claim(ctx, found)
	claimed := err == nil
	if claimed && j.Open {
		j.explain()
		return nil
	}
	if claimed {
		err = j.work(ctx)
	}

	switch {
	case ctx.Err() != nil:
	case j.IsShared() && j.isFinished(ctx):
		// Another process may have finished the job, and removed what this one was still using.
		return cmp.Or(j.place.refresh(ctx, withTarget), j.tidy(ctx))
	case err == nil:
	case !claimed:
		j.withdraw(ctx)
	case j.hasLostStore(ctx, err):
		return j.giveUp(ctx)
	case found != begun && !j.IsShared():
		j.abandon(ctx)
	}
	return err
}

// checkIndices finds a fault in the indices that inputs give before anything is removed or written.
// A part leaves that to its tasks, which check their own.
func (j *Job) checkIndices(ctx context.Context) error {
	for _, o := range j.Outputs {
		if o.Plan == nil {
			continue
		}
		half := max(j.Memory-catalog.LeastRoom(o.read()...), budget.LeastRoom) / 2
		err := catalog.With(ctx, o.Inputs, o.Unread, half, func(readers []io.ReaderAt) error {
			return o.Plan.WithThreads(1).CheckAt(ctx, readers, tlc.StreamOptions{Memory: half})
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// work runs the stages that were asked for, and finishes the store if that leaves no task.
func (j *Job) work(ctx context.Context) error {
	err := j.runStages(ctx)
	if errors.Is(err, errTilesLost) && j.ledger.resumed && !j.IsShared() {
		// Temporary files need not outlast a restart of the machine. They are made again.
		err = j.store.RemoveFolder(ctx, j.ledger.path(j.ledger.stageFolder(1)))
		if err == nil {
			err = j.runStages(ctx)
		}
	}
	if err != nil {
		return err
	}
	last := len(j.stages)
	if j.Stage != 0 && j.Stage != last {
		return nil
	}
	left, err := j.tasksLeft(ctx, last)
	switch {
	case err != nil:
		return err
	case left > 0 && j.Parts > 1:
		j.Note(fmt.Sprintf("%s: this part is done; the one that finds the other %d tasks done writes the metadata", j.Path, left))
		return nil
	case left > 0:
		return errLostStore
	}
	return j.finish(ctx)
}

func (o Output) reads(input int) bool { return !o.Unread.Has(input) }

// read returns the inputs that the output takes something from.
func (o Output) read() []*catalog.Tensor { return o.Unread.Others(o.Inputs) }

// memberOf returns what a store says of a tensor, or nil if it lies elsewhere.
func memberOf(t *catalog.Tensor) *zarr.Member {
	member, _ := t.Native.(*zarr.Member)
	return member
}
