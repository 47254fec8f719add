package storejob

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"golang.org/x/sync/semaphore"

	"github.com/tlc/tlc/internal/files/catalog"
	"github.com/tlc/tlc/internal/files/chunked"
	"github.com/tlc/tlc/internal/files/rechunk"
	"github.com/tlc/tlc/internal/files/storage"
	"github.com/tlc/tlc/internal/sys/parallel"
	"github.com/tlc/tlc/tensor/format"
	"github.com/tlc/tlc/tensor/zarr"
)

// An errand is the tasks of a work that this process has to do.
type errand struct {
	*work
	stage int
	tasks []int64 // by their numbers within the work
}

// runStages does this process's share of the stages that were asked for.
func (j *Job) runStages(ctx context.Context) error {
	errands := make([][]errand, len(j.stages)+1)
	for stage := 1; stage <= len(j.stages); stage++ {
		if j.Stage == 0 || j.Stage == stage {
			done, err := j.ledger.doneIn(ctx, stage)
			if err != nil {
				return err
			}
			errands[stage] = j.errandsIn(stage, done)
		}
	}
	for stage, some := range errands {
		if stage == 2 && len(some) > 0 {
			left, err := j.tasksLeft(ctx, 1)
			if err != nil {
				return err
			}
			if left > 0 {
				return fmt.Errorf("%s: stage 2 cannot start, as %d of the %d tasks of stage 1 are not done; run those with --stage 1 and the same --memory",
					j.Path, left, j.tasksIn(1))
			}
		}
		if err := j.runErrands(ctx, some); err != nil {
			return err
		}
	}
	return nil
}

// errandsIn deals out the tasks of a stage to the parts in turn, and returns those of this part that are not done.
func (j *Job) errandsIn(stage int, done map[int64]bool) (errands []errand) {
	for _, w := range j.stages[stage-1] {
		e := errand{work: w, stage: stage}
		for task := range w.tasks() {
			if number := w.first + task; number%int64(max(j.Parts, 1)) != int64(j.Part) || done[number] {
				continue
			}
			e.tasks = append(e.tasks, task)
			if w.pass != nil {
				j.Expect(w.pass.TaskBox(task).Len() * w.pass.Width)
			}
		}
		if len(e.tasks) > 0 {
			errands = append(errands, e)
		}
	}
	return errands
}

// maxErrands is how many arrays are under way at once, if they are small enough to share the memory.
const maxErrands = 8

func (j *Job) runErrands(ctx context.Context, errands []errand) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	memory := semaphore.NewWeighted(j.Memory)
	err := parallel.Do(ctx, maxErrands, len(errands), func(_, n int) error {
		err := j.runErrand(ctx, errands[n], memory)
		if err != nil {
			cancel(err)
		}
		return err
	})
	return cmp.Or(context.Cause(ctx), err)
}

func (j *Job) runErrand(ctx context.Context, e errand, memory *semaphore.Weighted) error {
	if e.pass == nil {
		if err := j.copyFiles(ctx, e.verbatim, zarr.Join(j.Path, e.Name)); err != nil {
			return err
		}
		return j.ledger.markDone(ctx, e.stage, e.first)
	}

	target, err := j.targetOf(e.work)
	if err != nil {
		return err
	}
	pass, err := j.connect(e.work, target)
	if err != nil {
		return err
	}

	// Wait until the crew fits beside those of other arrays.
	crew := pass.Staff(int64(len(e.tasks)), j.Threads, j.waiters(e.array), j.Memory-e.flatRoom())
	taken := min(crew.Memory+e.flatRoom(), j.Memory)
	if err := memory.Acquire(ctx, taken); err != nil {
		return err
	}
	defer memory.Release(taken)

	run := rechunk.Errand{
		Tasks: e.tasks, Crew: crew, Readers: make([]io.ReaderAt, 1), Threads: j.programs, Spill: j.spillFolder(),
		Write: target.WriteFile, Advance: j.Advance,
		Done: func(ctx context.Context, task int64) error { return j.ledger.markDone(ctx, e.stage, e.first+task) },
	}
	if e.intermediate != nil {
		return pass.Run(ctx, run)
	}
	run.Overflow = func(int) { j.Warn("a cast makes a finite value infinite or NaN in " + zarr.Join(j.Path, e.Name)) }
	if j.ledger.resumed {
		run.Has = func(ctx context.Context, n int64) (bool, error) {
			return storage.Exists(ctx, j.store, target.FilePath(n))
		}
	}

	// The pass reads the chunked inputs itself.
	skipped := make([]bool, len(e.Inputs))
	for n, t := range e.Inputs {
		skipped[n] = !e.reads(n) || memberOf(t) != nil
	}
	return catalog.With(ctx, e.Inputs, skipped, e.flatRoom(), func(readers []io.ReaderAt) error {
		run.Readers = readers
		return pass.Run(ctx, run)
	})
}

// connect returns a work's pass as it runs: it writes a target, and reads the intermediate arrays of
// its detours in the place of their inputs.
func (j *Job) connect(w *work, target *zarr.Array) (*rechunk.Pass, error) {
	pass := *w.pass
	pass.Scratch = target.WriteScratch()
	pass.Inputs = slices.Clone(pass.Inputs)
	for n, detour := range w.detours {
		if detour == nil {
			continue
		}
		intermediate, err := j.targetOf(detour)
		if err != nil {
			return nil, err
		}
		pass.Inputs[n] = tilesOf(intermediate)
	}
	return &pass, nil
}

var errTilesLost = errors.New("the intermediate store has lost what stage 1 wrote; every part needs the same --temp")

// tilesOf returns the chunks of an intermediate array, whose loss is told apart from that of the source's.
func tilesOf(intermediate *zarr.Array) *chunked.Array {
	tiles := intermediate.Source()
	read := tiles.Read
	tiles.Read = func(ctx context.Context, n int64, data, scratch []byte) error {
		err := read(ctx, n, data, scratch)
		if errors.Is(err, zarr.ErrDamaged) {
			return fmt.Errorf("%w: %w", errTilesLost, err)
		}
		return err
	}
	return &tiles
}

// targetOf returns the array that a work writes.
func (j *Job) targetOf(w *work) (*zarr.Array, error) {
	node, store, root := w.node, j.ledger.staged, j.Path
	if w.intermediate != nil {
		node = w.intermediate
		root = j.ledger.intermediates()
		store = j.Files.Storage(root)
		if !catalog.IsRemote(root) {
			// Each tile has a checksum, and must be there, so what a crash loses is noticed.
			store = &storage.Disk{Volatile: true}
		}
	}
	target, err := node.Array(store, zarr.Join(root, node.Name))
	if err != nil {
		return nil, err
	}
	target.Complete = w.intermediate != nil
	target.Threads = j.threads
	return target, nil
}

// waiters returns how many workers, beyond one for each thread, the slowest storage of an array can use.
func (j *Job) waiters(a *array) int {
	most := max(j.store.Waiters(), j.Files.Storage(j.ledger.temp).Waiters())
	for _, t := range a.Inputs {
		most = max(most, j.Files.Storage(t.File().Path).Waiters())
	}
	return most
}

// spillFolder returns a folder for temporary files: on the target's disk, or else TMPDIR.
func (j *Job) spillFolder() string {
	if catalog.IsRemote(j.Path) {
		return ""
	}
	return j.ledger.folder
}

// copyFiles copies the chunks of an array as they are.
func (j *Job) copyFiles(ctx context.Context, from *zarr.Member, folder string) error {
	source := j.Files.Storage(from.Folder)
	var names []string
	err := source.Walk(ctx, from.Folder, func(f storage.File) error {
		if slices.Contains(zarr.Documents, f.Name) || storage.IsOwn(f.Name) {
			return nil
		}
		names = append(names, f.Name)
		return zarr.CheckName(f.Name) // a key in a bucket may hold ".."
	})
	if err != nil {
		return err
	}
	return parallel.Do(ctx, j.Threads+source.Waiters(), len(names), func(_, n int) error {
		blob, err := source.Open(ctx, format.Child(from.Folder, names[n]))
		if err != nil {
			return err
		}
		defer blob.Close()
		return j.ledger.staged.Put(ctx, format.Child(folder, names[n]), blob.SectionReader)
	})
}
