package main

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"math"
	"os"
	"runtime"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/tlc/tlc/exec"
	"github.com/tlc/tlc/internal/files/budget"
	"github.com/tlc/tlc/internal/files/catalog"
	"github.com/tlc/tlc/internal/files/filejob"
	"github.com/tlc/tlc/internal/sys/pages"
	"github.com/tlc/tlc/tensor"
)

type benchCommand struct {
	Args []string `arg:"" optional:"" name:"program-and-files" predictor:"file" help:"PROGRAM, then [NAME=]FILE[:TENSOR] for each input."`
	programFlags
	threadsFlag
	JSON bool `help:"Print one JSON object."`
}

func (benchCommand) Help() string {
	return `The inputs are copied into memory, and the program runs into buffers that exist. The best of several runs counts. The copy moves as many bytes as the program reads and writes, on as many threads.

Examples:

	tlc bench -e 'permute()' matrix.npy
	tlc bench windows.tl images.npy --threads 1 --json`
}

// A measurement is the result of bench.
type measurement struct {
	Seconds      float64 `json:"seconds"`
	CopySeconds  float64 `json:"copy_seconds"`
	Runs         int     `json:"runs"`
	BytesRead    int     `json:"bytes_read"`
	BytesWritten int     `json:"bytes_written"`
	Threads      int     `json:"threads"`
	Kernels      string  `json:"kernels"`
}

const (
	minRuns     = 5
	programTime = 300 * time.Millisecond
	copyTime    = 100 * time.Millisecond
)

func (c benchCommand) Run(ctx context.Context) error {
	kernels, err := exec.Kernels()
	if err != nil {
		return err
	}
	m := measurement{Threads: cmp.Or(int(c.Threads), runtime.GOMAXPROCS(0)), Kernels: kernels}
	if err := c.timeProgram(ctx, &m); err != nil {
		return err
	}
	runtime.GC() // the copy's buffers take the place of the program's
	m.CopySeconds, err = timeCopy(ctx, (m.BytesRead+m.BytesWritten)/2, m.Threads)
	if err != nil {
		return err
	}
	if c.JSON {
		return json.NewEncoder(os.Stdout).Encode(m)
	}
	timing := func(seconds float64) string {
		rate := float64(m.BytesRead+m.BytesWritten) / seconds
		return fmt.Sprintf("%10s %12s", humanize.SIWithDigits(seconds, 2, "s"), humanize.SIWithDigits(rate, 1, "B/s"))
	}
	_, err = fmt.Printf("program %s   %.2f of copy speed\ncopy    %s\nbest of %d runs; %s read, %s written; threads: %d; kernels: %s\n",
		timing(m.Seconds), m.CopySeconds/m.Seconds, timing(m.CopySeconds),
		m.Runs, humanize.IBytes(uint64(m.BytesRead)), humanize.IBytes(uint64(m.BytesWritten)), m.Threads, m.Kernels)
	return err
}

func (c benchCommand) timeProgram(ctx context.Context, m *measurement) error {
	program, operands, err := c.load(c.Args)
	if err != nil {
		return err
	}
	files := catalog.Catalog{PipeRoom: smallPipe, Warn: warn}
	defer files.Close()
	stored, err := filejob.OpenInputs(ctx, &files, program, operands, nil)
	if err != nil {
		return err
	}
	plan, err := filejob.BindInputs(ctx, program, stored...)
	if err != nil {
		return err
	}
	for _, message := range plan.Notes() {
		note(message)
	}
	var specs []tensor.Spec
	for _, t := range stored {
		specs = append(specs, t.Spec)
	}
	tensors, err := allocate(append(specs, plan.Outputs()...))
	if err != nil {
		return err
	}
	inputs, outputs := tensors[:len(stored)], tensors[len(stored):]
	for n, input := range inputs {
		if err := stored[n].CopyTo(ctx, bytes.NewBuffer(input.Bytes()[:0]), stored[n].Size); err != nil {
			return err
		}
		m.BytesRead += len(input.Bytes())
	}
	for _, output := range outputs {
		m.BytesWritten += len(output.Bytes())
	}
	plan = plan.WithThreads(m.Threads)
	m.Seconds, m.Runs, err = best(programTime, func() error { return plan.RunInto(ctx, outputs, inputs...) })
	return err
}

// allocate makes tensors, if they all fit in memory together.
func allocate(specs []tensor.Spec) ([]*tensor.Tensor, error) {
	room := uint64(budget.Machine())
	tensors := make([]*tensor.Tensor, len(specs))
	for n, spec := range specs {
		size, err := spec.ByteSize()
		if err != nil {
			return nil, err
		}
		if uint64(size) > room {
			return nil, fmt.Errorf("bench keeps every tensor in memory, and %v needs %s where %s is left",
				spec, humanize.IBytes(uint64(size)), humanize.IBytes(room))
		}
		room -= uint64(size)
		tensors[n], err = tensor.FromBytes(spec, pages.Alloc(size))
		if err != nil {
			return nil, err
		}
	}
	return tensors, nil
}

func timeCopy(ctx context.Context, size, threads int) (float64, error) {
	size = max(size, 1)
	dst, src := pages.Alloc(size), pages.Alloc(size)
	for i := 0; i < size; i += os.Getpagesize() {
		src[i] = 1 // untouched pages are all one page of zeros, which stays in cache
	}
	copyAll, err := exec.Copier(size, threads)
	if err != nil {
		return 0, err
	}
	seconds, _, err := best(copyTime, func() error { return copyAll(ctx, dst, src) })
	return seconds, err
}

// best returns the time of the quickest of the runs that fit in a budget. The budget starts after
// one more run, which brings the target's pages in.
func best(budget time.Duration, run func() error) (seconds float64, runs int, err error) {
	quickest := time.Duration(math.MaxInt64)
	err = run()
	for first := time.Now(); err == nil && (runs < minRuns || time.Since(first) < budget); runs++ {
		start := time.Now()
		err = run()
		quickest = min(quickest, time.Since(start))
	}
	return max(quickest, time.Nanosecond).Seconds(), runs, err
}
