package filejob

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/tlc/tlc/internal/files/catalog"
	"github.com/tlc/tlc/internal/sys/parallel"
	"github.com/tlc/tlc/tensor/format"
)

// A Batch is many files that each get the same job, and the folder for the results.
type Batch struct {
	Pattern string // as filepath.Glob takes it
	Folder  string
	Options
}

// A FileJob makes one file from another.
type FileJob func(ctx context.Context, from, to string, options Options) error

// ForEachFile returns the job of a program with one input and one output. Files of one shape share a plan.
func (j Job) ForEachFile() (FileJob, error) {
	input, output, err := OnlyInputAndOutput(j.Program, "--batch")
	if err != nil {
		return nil, err
	}
	plans := &binder{program: j.Program}
	return func(ctx context.Context, from, to string, options Options) error {
		one := Job{Program: j.Program, Inputs: []string{input + "=" + from}, Outputs: []string{output + "=" + to}, Shapes: j.Shapes, Options: options}
		return one.run(ctx, plans)
	}, nil
}

// Run does the job for each file, which is all or nothing by itself, and joins the errors of those that fail.
func (b Batch) Run(ctx context.Context, job FileJob) error {
	if err := b.check(); err != nil {
		return err
	}
	paths, sizes, err := b.files()
	if err != nil {
		return err
	}
	if !b.DryRun && !catalog.IsRemote(b.Folder) {
		if err := os.MkdirAll(b.Folder, 0o777); err != nil {
			return err
		}
	}

	progress := meter{report: b.withListeners().Progress}
	for _, size := range sizes {
		progress.expect(size)
	}

	// A few files are made at a time. Many more may be waiting for the disk, which then syncs them together.
	computing, each := b.divide(len(paths))
	turns := make(chan struct{}, computing)
	failures := make([]error, len(paths))
	err = parallel.Do(ctx, computing+maxWaiting, len(paths), func(_, n int) error {
		turns <- struct{}{}
		options := each
		options.idle = sync.OnceFunc(func() { <-turns })
		defer options.idle()
		failures[n] = job(ctx, paths[n], format.Child(b.Folder, filepath.Base(paths[n])), options)
		progress.advance(sizes[n])
		return nil
	})
	if err != nil || ctx.Err() != nil {
		return errors.Join(context.Cause(ctx), errBatchStopped)
	}

	failures = slices.DeleteFunc(failures, func(err error) bool { return err == nil })
	if len(failures) == 0 {
		return nil
	}
	return errors.Join(append(failures, fmt.Errorf("%d of %d files failed, and their outputs are as they were", len(failures), len(paths)))...)
}

// maxWaiting is how many files may be waiting for the disk. Each is open.
const maxWaiting = 64

var errBatchStopped = errors.New("the files that were finished stay")

// files returns the paths that match, and their sizes. No two may have one name.
func (b Batch) files() (paths []string, sizes []int64, err error) {
	matches, err := filepath.Glob(b.Pattern)
	if err != nil {
		return nil, nil, fmt.Errorf("--batch %s: %w", b.Pattern, err)
	}
	byName := map[string]string{}
	for _, path := range matches {
		var size int64
		if info, err := os.Stat(path); err == nil { // or else the file's own job reports it
			if info.IsDir() {
				continue
			}
			size = info.Size()
		}
		name := filepath.Base(path)
		if other, taken := byName[name]; taken {
			return nil, nil, fmt.Errorf("both %s and %s would go to %s", other, path, format.Child(b.Folder, name))
		}
		byName[name] = path
		paths = append(paths, path)
		sizes = append(sizes, size)
	}
	if len(paths) == 0 {
		return nil, nil, fmt.Errorf("--batch %s matches no file", b.Pattern)
	}
	return paths, sizes, nil
}

// divide returns how many files are done side by side, and the options for each.
func (b Batch) divide(files int) (workers int, each Options) {
	threads, _ := b.Share()
	workers = min(files, threads)
	each = b.Options
	each.Threads = threads / workers
	each.Memory = b.memoryLimit() / int64(workers)
	each.Progress = nil
	return workers, each
}
