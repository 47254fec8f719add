package filejob

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/tlc/tlc/internal/files/budget"
	"github.com/tlc/tlc/internal/files/catalog"
	"github.com/tlc/tlc/internal/files/safefile"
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
	identity := j.identity()
	return func(ctx context.Context, from, to string, options Options) error {
		one := Job{Program: j.Program, Inputs: []string{input + "=" + from}, Outputs: []string{output + "=" + to}, Shapes: j.Shapes, Options: options}
		return one.run(ctx, plans, identity)
	}, nil
}

// Run does the job for each file, which is all or nothing by itself, and joins the errors of those that fail.
func (b Batch) Run(ctx context.Context, job FileJob) error {
	limit, err := budget.New(b.Threads, b.Memory)
	if err != nil {
		return err
	}
	files, err := b.files()
	if err != nil {
		return err
	}
	run := &batchRun{Batch: b, job: job, limit: limit, progress: meter{report: b.withListeners().Progress}}
	if err := run.makeFolder(); err != nil {
		return err
	}

	// The files go side by side. Those that their share of the memory is too little for then go alone.
	threads, _ := limit.Share(0)
	sideBySide := min(len(files), threads)
	run.makeAll(ctx, files, sideBySide)
	if sideBySide > 1 {
		run.makeAll(ctx, shortOfMemory(files), 1)
	}
	if err := cmp.Or(run.syncFolder(), ctx.Err()); err != nil {
		return err
	}

	var failures []error
	for _, file := range files {
		if file.err != nil {
			failures = append(failures, file.err)
		}
	}
	if len(failures) == 0 {
		return nil
	}
	return errors.Join(append(failures, fmt.Errorf("%d of %d files failed, and their outputs are as they were", len(failures), len(files)))...)
}

func shortOfMemory(files []*batchFile) (short []*batchFile) {
	for _, file := range files {
		if _, isShort := errors.AsType[*budget.Shortage](file.err); isShort {
			short = append(short, file)
		}
	}
	return short
}

// A batchFile is one input of a batch.
type batchFile struct {
	path string
	size int64
	err  error
}

// files returns the files that match. No two may have one name.
func (b Batch) files() (files []*batchFile, err error) {
	if strings.Contains(b.Pattern, "**") {
		return nil, fmt.Errorf("--batch %s: a pattern has no **; write */ for each level of folders", b.Pattern)
	}
	matches, err := filepath.Glob(b.Pattern)
	if err != nil {
		return nil, fmt.Errorf("--batch %s: %w", b.Pattern, err)
	}
	byTarget := map[string]string{}
	for _, path := range matches {
		if isHidden(path) && !isHidden(b.Pattern) { // as in a shell
			continue
		}
		file := &batchFile{path: path}
		if info, err := os.Stat(path); err == nil { // or else the file's own job reports it
			if info.IsDir() && filepath.Ext(path) != ".zarr" {
				continue
			}
			file.size = info.Size()
		}
		target := b.targetOf(path)
		if other, taken := byTarget[target]; taken {
			return nil, fmt.Errorf("both %s and %s would go to %s", other, path, target)
		}
		byTarget[target] = path
		files = append(files, file)
	}
	if len(files) == 0 {
		return nil, fmt.Errorf("--batch %s matches no file", b.Pattern)
	}
	return files, b.checkLinks(files)
}

// checkLinks refuses a batch in which links lead one file's output to another's input or output.
func (b Batch) checkLinks(files []*batchFile) error {
	targetExists := func(file *batchFile) bool {
		_, err := os.Lstat(b.targetOf(file.path))
		return err == nil
	}
	if !slices.ContainsFunc(files, targetExists) {
		return nil
	}

	writers := map[string]*batchFile{}
	for _, file := range files {
		place := safefile.Resolve(b.targetOf(file.path))
		if other := writers[place]; other != nil {
			return fmt.Errorf("both %s and %s would go to %s", other.path, file.path, place)
		}
		writers[place] = file
	}
	for _, file := range files {
		if writer := writers[safefile.Resolve(file.path)]; writer != nil && writer != file {
			return fmt.Errorf("the output %s would replace the input %s, to which a link leads", b.targetOf(writer.path), file.path)
		}
	}
	return nil
}

func isHidden(path string) bool { return strings.HasPrefix(filepath.Base(path), ".") }

func (b Batch) targetOf(path string) string { return format.Child(b.Folder, filepath.Base(path)) }

// A batchRun is a batch under way. To sync a small file takes longer than to make it, so the files go
// in waves: all of a wave are made, a few at a time; the disk is synced once; and then each takes its name.
type batchRun struct {
	Batch
	job      FileJob
	limit    budget.Limit
	progress meter
	each     Options       // for one file
	synced   fs.FileInfo   // the folder, if its files are synced together
	turns    chan struct{} // holds one value for each file that is being made
}

// waveSize keeps two waves, one being made and one being synced, within the 256 files that a process may be allowed.
const waveSize = 96

// A waveMember is what a session needs to know of its wave.
type waveMember struct {
	syncedFolder fs.FileInfo  // whose files the wave syncs, if any
	made         func()       // gives the turn to another file
	synced       func() error // waits until the whole wave is made and synced
}

// makeAll does the job for some files, and divides the threads and the memory among those that it makes at once.
func (r *batchRun) makeAll(ctx context.Context, files []*batchFile, sideBySide int) {
	r.turns = make(chan struct{}, sideBySide)
	r.each = r.Options
	r.each.Threads = r.limit.Threads / sideBySide
	r.each.Memory = r.limit.Memory / int64(sideBySide)
	r.each.Progress = nil
	for _, file := range files {
		r.progress.expect(file.size)
	}

	previous := &sync.WaitGroup{}
	for wave := range slices.Chunk(files, waveSize) {
		if ctx.Err() != nil {
			break
		}
		current := r.startWave(ctx, wave)
		previous.Wait()
		previous = current
	}
	previous.Wait()
}

func (r *batchRun) makeFolder() (err error) {
	if r.DryRun || catalog.IsRemote(r.Folder) {
		return nil
	}
	if err := os.MkdirAll(r.Folder, 0o777); err != nil || !syncsFileSystems {
		return err
	}
	r.synced, err = os.Stat(r.Folder)
	return err
}

func (r *batchRun) syncFolder() error {
	if r.synced == nil {
		return nil
	}
	return syncFileSystem(r.Folder)
}

// startWave returns when the last of the files has had its turn. The result waits until they all have their names.
func (r *batchRun) startWave(ctx context.Context, files []*batchFile) *sync.WaitGroup {
	var unmade, unfinished sync.WaitGroup
	unmade.Add(len(files))
	synced := sync.OnceValue(func() error {
		unmade.Wait()
		return r.syncFolder()
	})
	for _, file := range files {
		r.turns <- struct{}{}
		made := sync.OnceFunc(func() {
			<-r.turns
			r.progress.advance(file.size)
			unmade.Done()
		})
		options := r.each
		options.wave = &waveMember{syncedFolder: r.synced, made: made, synced: synced}
		unfinished.Go(func() {
			defer made()
			file.err = r.job(ctx, file.path, r.targetOf(file.path), options)
		})
	}
	return &unfinished
}
