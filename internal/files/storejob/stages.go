package storejob

import (
	"context"
	"errors"
	"fmt"

	"github.com/tlc/tlc/internal/files/budget"
	"github.com/tlc/tlc/internal/files/chunked"
	"github.com/tlc/tlc/internal/files/rechunk"
	"github.com/tlc/tlc/tensor/zarr"
)

// A work is the tasks of one stage for one array: a pass, or one task that copies the array's files.
type work struct {
	*array
	pass  *rechunk.Pass
	first int64 // the number of its first task in the stage

	// A detour writes the intermediate array with this node, and a final pass reads those of its detours.
	intermediate *zarr.Node
	detours      []*work
}

func (w *work) tasks() int64 {
	if w.pass == nil {
		return 1
	}
	return w.pass.Tasks()
}

// plan divides the job into stages: the detours of all arrays, if any has one, and then their final passes.
func (j *Job) plan() error {
	jobs := make([]rechunk.Job, len(j.arrays))
	total := int64(0)
	for k, a := range j.arrays {
		if a.verbatim != nil {
			continue
		}
		target, err := a.node.Array(j.store, "")
		if err != nil {
			return err
		}
		jobs[k] = rechunk.Job{
			Files: target.Files(), Width: int64(target.Type.Size), Scratch: target.WriteScratch(), Tables: target.EncoderTables(),
			Program: a.Plan, Output: a.Index, Inputs: j.sourcesOf(a),
		}
		total += jobs[k].Bytes()
	}

	var detours, finals []*work
	var worst *budget.Shortage
	for k, a := range j.arrays {
		final := &work{array: a, detours: make([]*work, len(a.Inputs))}
		finals = append(finals, final)
		if a.verbatim != nil {
			continue
		}
		plan, err := rechunk.NewPlan(jobs[k], rechunk.NewBudget(max(j.Memory-a.flatRoom(), j.Memory/2), total))
		if shortage, isShort := errors.AsType[*budget.Shortage](err); isShort {
			// The limit that is named must do for every array.
			need := shortage.Need + a.flatRoom()
			if worst == nil || need > worst.Need {
				worst = &budget.Shortage{Work: zarr.Join(j.Path, a.Name) + ": " + shortage.Work, Need: need}
			}
			continue
		}
		if err != nil {
			return fmt.Errorf("%s: %w", zarr.Join(j.Path, a.Name), err)
		}
		final.pass = plan.Final
		for n, pass := range plan.Detours {
			if pass == nil {
				continue
			}
			tiles := zarr.Metadata{
				Version: 3, Type: a.Inputs[n].Spec.Type, Shape: pass.Files.Shape, Chunks: pass.Files.Cell, Compression: zarr.Checksummed(),
			}
			node, err := tiles.Node(fmt.Sprint(len(detours)))
			if err != nil {
				return err
			}
			final.detours[n] = &work{array: a, pass: pass, intermediate: node}
			detours = append(detours, final.detours[n])
		}
	}

	if worst != nil {
		return worst
	}

	j.stages = [][]*work{finals}
	if len(detours) > 0 {
		j.stages = [][]*work{detours, finals}
	}
	for _, stage := range j.stages {
		for k := 1; k < len(stage); k++ {
			stage[k].first = stage[k-1].first + stage[k-1].tasks()
		}
	}
	return nil
}

// sourcesOf returns the chunks of those of an array's inputs that lie in a store.
func (j *Job) sourcesOf(a *array) []*chunked.Array {
	sources := make([]*chunked.Array, len(a.Inputs))
	for n, t := range a.Inputs {
		if member := memberOf(t); member != nil && a.reads(n) {
			source := *member.Array
			source.Threads = j.threads
			sources[n] = new(source.Source())
		}
	}
	return sources
}

// flatBuffer is the memory for an input that has no chunks, and yet cannot be read in place.
const flatBuffer = 8 << 20

// flatRoom returns the memory for all such inputs of an array.
func (a *array) flatRoom() (bytes int64) {
	for _, t := range a.read() {
		if memberOf(t) == nil && t.IsBuffered() {
			bytes += min(t.Size, flatBuffer)
		}
	}
	return min(bytes, 2*flatBuffer)
}

// tasksIn returns the number of tasks in a stage, which counts from 1.
func (j *Job) tasksIn(stage int) (tasks int64) {
	for _, w := range j.stages[stage-1] {
		tasks += w.tasks()
	}
	return tasks
}

// tasksLeft returns how many tasks of a stage are not recorded as done.
func (j *Job) tasksLeft(ctx context.Context, stage int) (left int64, err error) {
	done, err := j.ledger.doneIn(ctx, stage)
	for task := range j.tasksIn(stage) {
		if !done[task] {
			left++
		}
	}
	return left, err
}
