package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime"
	"strconv"
	"syscall"

	"github.com/KimMachineGun/automemlimit/memlimit"
	"github.com/dustin/go-humanize"

	"github.com/tlc/tlc/internal/files/filejob"
)

type runCommand struct {
	Args   []string `arg:"" optional:"" name:"program-and-files" help:"PROGRAM, then [NAME=]FILE[:TENSOR] for each input."`
	Output []string `short:"o" sep:"none" placeholder:"[NAME=]FILE" help:"The file for an output, or one archive for all."`
	programFlags
	threadsFlag
	storeFlags
	Memory byteCount `placeholder:"SIZE" help:"Limit memory, as in 512MiB. The default is half of what the machine or its cgroup allows."`
	Each   []string  `sep:"none" placeholder:"GLOB" help:"Apply the program to each tensor of an archive whose name matches, and copy the others."`
	Quiet  bool      `short:"q" help:"Show no progress bar and no notes."`
}

func (runCommand) Help() string {
	return `Files are .npy, .npz or .safetensors; - is a .npy on standard input or output. Unnamed files go with inputs and outputs in order of declaration. A run that fails leaves existing files as they were.

Examples:

	tlc run -e 'permute(2, 0, 1)' image.npy -o planes.npy
	tlc run split.tl qkv=model.safetensors:attn.weight --set heads=12 -o parts.npz
	tlc run rope.tl model.safetensors --each '*.q_proj.weight' -o out.safetensors
	zcat big.npy.gz | tlc run -e 'permute()' - -o big.npy --memory 512MiB`
}

func (c runCommand) Run(ctx context.Context) error {
	program, inputs, err := c.load(c.Args)
	if err != nil {
		return err
	}
	ctx, stop := untilInterrupted(ctx)
	defer stop()
	bar := newProgress(c.Quiet)
	defer bar.clear()
	threads, memory := c.Memory.share(cmp.Or(int(c.Threads), runtime.GOMAXPROCS(0)))
	job := filejob.Job{
		Program: program, Inputs: inputs, Outputs: c.Output, Each: c.Each,
		Threads: threads, Memory: memory,
		Note: bar.above(note), Warn: bar.above(warn), Progress: bar.show,
	}
	if c.Quiet {
		job.Note = func(string) {}
	}
	if err = job.Run(ctx); err != nil && ctx.Err() != nil {
		return fmt.Errorf("interrupted (%w); no file was changed", err)
	}
	return err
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

// A byteCount is the value of --memory, or 0.
type byteCount int64

const (
	// processMemory is about what tlc needs before it holds any data.
	processMemory = 20 << 20
	// threadMemory is about what the engine takes for each thread's tiles, garbage included.
	threadMemory = 6 << 20
	// leastMemory is the floor under any limit: smaller blocks would only be slower.
	leastMemory = 1 << 20
	// unknownMemory stands in for the machine's, where the system does not tell.
	unknownMemory = 2 << 30
)

func (b *byteCount) UnmarshalText(text []byte) error {
	n, err := humanize.ParseBytes(string(text))
	if err != nil || int64(n) <= 0 {
		return errors.New("write a size such as 512MiB or 2GB")
	}
	if bare, err := strconv.Atoi(string(text)); err == nil && bare < leastMemory/16 {
		return fmt.Errorf("%d bytes is too little; add a unit, as in %[1]dMiB", bare)
	}
	*b = byteCount(n)
	return nil
}

// share divides the limit, or the default one. It returns how many of the wanted threads fit a
// quarter of it, and what is left for tensors.
func (b byteCount) share(wanted int) (threads int, data int64) {
	limit := int64(b)
	if limit == 0 {
		limit = int64(machineMemory() / 2)
	}
	fitting := max(min(int64(wanted), limit/4/threadMemory), 1)
	return int(fitting), max(limit-processMemory-fitting*threadMemory, limit/4, leastMemory)
}

func machineMemory() uint64 {
	total, err := memlimit.FromSystem()
	if err != nil {
		total = unknownMemory
	}
	if allowed, err := memlimit.FromCgroup(); err == nil {
		return min(total, allowed)
	}
	return total
}
