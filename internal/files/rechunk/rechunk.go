// Package rechunk plans and runs the making of a chunked array within a memory limit, with a program fused in.
//
// A pass cuts its target into tasks: boxes of whole files, which are independent and can be repeated.
// A task decodes the chunks that its box needs, and holds them while it computes and encodes its files.
//
// If the tasks can be cut so that no two need the same chunk, and each fits the memory, one pass does
// the job. Otherwise an earlier pass copies the input to an intermediate array. That is not
// compressed, and its chunks are what a task of the first pass and a task of the second have in common.
// Either way each chunk of the input is decoded once, and each of the target is encoded once. A job that
// fits neither, such as a gather, has one pass that reads chunks as they are asked for.
//
// The plan decides only what is read when. The values come from the certified plan of each box.
package rechunk

import (
	"fmt"

	"github.com/tlc/tlc"
	"github.com/tlc/tlc/internal/files/chunked"
	"github.com/tlc/tlc/internal/grid"
)

// A Job is an array that is to be made.
type Job struct {
	// Files cuts the array into the boxes that are written as a whole.
	Files grid.Grid
	Width int64 // of an element, in bytes
	// Scratch is what a worker is lent to write a file, and Tables what a thread takes to encode one.
	Scratch, Tables int64
	// Program gives the array as its output number Output. If it is nil, the array is a copy of the only input.
	Program *tlc.Plan
	Output  int
	// Inputs has nil for each input that is not chunked, of which any byte can be read alone.
	Inputs []*chunked.Array
}

// Bytes returns the size of the array.
func (j *Job) Bytes() int64 { return grid.Volume(j.Files.Shape) * j.Width }

func (j *Job) fileBytes() int64 { return grid.Volume(j.Files.Cell) * j.Width }

// writingBytes returns what a worker takes to compute and write pieces of some size.
func (j *Job) writingBytes(piece int64) int64 { return piece + j.streamBytes(piece) + j.Scratch }

// streamBytes returns the memory in which the program computes a piece of some size.
func (j *Job) streamBytes(piece int64) int64 {
	if j.Program == nil {
		return 0
	}
	return min(piece, goodPieceBytes)
}

// programFor returns the certified plan of a box of the array.
func (j *Job) programFor(box grid.Box) (*tlc.Plan, error) {
	if box.Len() == grid.Volume(j.Files.Shape) && len(j.Program.Outputs()) == 1 {
		return j.Program, nil
	}
	return j.Program.Box(j.Output, grid.Convert[int](box.Start), grid.Convert[int](box.Size))
}

// Footprints returns what a box of the array needs of each chunked input.
func (j *Job) Footprints(box grid.Box) ([]grid.Footprint, error) {
	if j.Program == nil {
		return []grid.Footprint{grid.FootprintOf(box)}, nil
	}
	program, err := j.programFor(box)
	if err != nil {
		return nil, err
	}
	footprints := make([]grid.Footprint, len(j.Inputs))
	for n, input := range j.Inputs {
		if input != nil {
			footprints[n] = program.Footprint(n)
		}
	}
	return footprints, nil
}

// A Pass is a job, cut into tasks.
type Pass struct {
	Job
	// Region is the part of the array that the pass makes, and Task the shape of the boxes that tile it.
	Region grid.Box
	Task   []int64
	// Feeds says how each input is read.
	Feeds []Feed
}

// A Feed is how a pass reads a chunked input.
type Feed struct {
	// Shared says that all tasks read through one cache, which takes chunks as they are asked for.
	// Otherwise each task starts by reading all that it needs.
	Shared bool
	Memory int64 // that the cache takes
	Reads  int64 // about how many chunks the whole pass reads
}

// Tasks returns the number of tasks.
func (p *Pass) Tasks() int64 { return p.Region.Tiles(p.Task) }

// TaskBox returns the box that task n makes.
func (p *Pass) TaskBox(n int64) grid.Box { return p.Region.Tile(p.Task, n) }

// Writes returns the number of files in the region.
func (p *Pass) Writes() int64 { return p.Region.Tiles(p.Files.Cell) }

// checkCover fails unless each file in a box belongs to exactly one task, which holds all of it.
//
// The tasks are numbered in row-major order, and the coordinates of one decide its place along each
// axis apart. So it is enough that along each axis they follow each other from one end of the box to
// the other, and are cut only between files.
func (p *Pass) checkCover(box grid.Box) error {
	if box.Len() == 0 && p.Tasks() == 0 {
		return nil
	}
	stride := int64(1) // between the numbers of tasks that are neighbours along axis k
	for k := len(box.Size) - 1; k >= 0; k-- {
		reached := box.Start[k]
		count := int64(0)
		for ; reached < box.End(k); count++ {
			task := p.TaskBox(count * stride)
			if task.Start[k] != reached || task.Size[k] < 1 || reached%p.Files.Cell[k] != 0 {
				return coverError(k, reached)
			}
			reached = task.End(k)
		}
		if reached != box.End(k) || reached != p.Files.Shape[k] && reached%p.Files.Cell[k] != 0 {
			return coverError(k, reached)
		}
		stride *= count
	}
	if stride != p.Tasks() {
		return fmt.Errorf("internal error: %d tasks cover the target, but there are %d", stride, p.Tasks())
	}
	return nil
}

func coverError(axis int, at int64) error {
	return fmt.Errorf("internal error: the tasks do not cover each chunk once, at %d along axis %d", at, axis)
}
