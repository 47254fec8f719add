package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"strconv"
	"syscall"

	"github.com/dustin/go-humanize"

	"github.com/tlc/tlc/internal/files/filejob"
	"github.com/tlc/tlc/recipe"
)

// jobFlags belong to the commands that write tensors.
type jobFlags struct {
	threadsFlag
	Memory    byteCount `placeholder:"SIZE" help:"Limit memory, as in 512MiB. The default is half of what the machine or its cgroup allows."`
	Format    string    `placeholder:"NAME" help:"Write npy, npz, safetensors, gguf or raw, whatever the extension says."`
	Overwrite bool      `help:"Replace a store, or the model in a folder that is not empty."`
	DryRun    bool      `help:"Find every error that the headers show, say what would be done, and write nothing."`
	JSON      bool      `help:"With --dry-run, print one JSON object."`
	Quiet     bool      `short:"q" help:"Show no progress bar and no notes."`
	storeFlags
}

// do runs a job with the options that the flags give, under a progress bar, until a signal ends it.
func (f jobFlags) do(ctx context.Context, job func(context.Context, filejob.Options) error) error {
	if f.JSON && !f.DryRun {
		return errors.New("--json needs --dry-run")
	}
	var stores []*filejob.StoreSummary
	store, err := f.options(func(s *filejob.StoreSummary) { stores = append(stores, s) })
	if err != nil {
		return err
	}
	bar := newProgress(f.Quiet)
	defer bar.clear()
	options := filejob.Options{
		Threads: int(f.Threads), Memory: int64(f.Memory), Format: f.Format, Overwrite: f.Overwrite, DryRun: f.DryRun, Store: store,
		Warn: bar.above(warn), Progress: bar.show,
	}
	if !f.Quiet {
		options.Note = bar.above(note)
	}

	ctx, stop := untilInterrupted(ctx)
	defer stop()
	err = job(ctx, options)
	if err != nil && ctx.Err() != nil {
		return fmt.Errorf("interrupted (%w); no file is left half written", context.Cause(ctx))
	}
	if err != nil {
		return err
	}
	return printStores(stores, f.JSON)
}

// forRecipe restates a job's options as package recipe takes them.
func forRecipe(o filejob.Options) recipe.Options {
	return recipe.Options{
		Threads: o.Threads, Memory: o.Memory, Format: o.Format, Overwrite: o.Overwrite, Store: o.Store,
		Note: o.Note, Warn: o.Warn, Progress: o.Progress,
	}
}

// untilInterrupted turns the signals that would end the process into the end of a context, and a
// closed pipe into an error from the write.
func untilInterrupted(ctx context.Context) (context.Context, context.CancelFunc) {
	signal.Ignore(syscall.SIGPIPE)
	signals := []os.Signal{syscall.SIGTERM}
	for _, s := range []os.Signal{syscall.SIGINT, syscall.SIGHUP} {
		if !signal.Ignored(s) { // as under nohup
			signals = append(signals, s)
		}
	}
	return signal.NotifyContext(ctx, signals...)
}

type threadsFlag struct {
	Threads threadCount `placeholder:"N" help:"Compute on at most N threads. The default is one for each processor."`
}

// A threadCount is 0 if none was given.
type threadCount int

// maxThreads is far above any machine's count, and keeps a typing slip from exhausting memory.
const maxThreads = 4096

func (t *threadCount) UnmarshalText(text []byte) error {
	n, err := strconv.Atoi(string(text))
	if err != nil || n < 1 || n > maxThreads {
		return fmt.Errorf("write a number from 1 to %d", maxThreads)
	}
	*t = threadCount(n)
	return nil
}

// A fileSize is a size such as 2GB, or 0 if none was given.
type fileSize int64

func (f *fileSize) UnmarshalText(text []byte) error {
	n, err := humanize.ParseBytes(string(text))
	if err != nil || int64(n) <= 0 {
		return errors.New("write a size such as 512MiB or 2GB")
	}
	*f = fileSize(n)
	return nil
}

// A byteCount is the value of --memory, or 0.
type byteCount int64

// leastBareCount is the limit under which a number without a unit has surely lost it.
const leastBareCount = 64 << 10

func (b *byteCount) UnmarshalText(text []byte) error {
	if bare, err := strconv.Atoi(string(text)); err == nil && 0 < bare && bare < leastBareCount {
		return fmt.Errorf("%d bytes is too little; add a unit, as in %[1]dMiB", bare)
	}
	return (*fileSize)(b).UnmarshalText(text)
}
