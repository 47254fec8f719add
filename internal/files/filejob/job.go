// Package filejob runs a program on files: it matches a command line's operands with the program's
// inputs and outputs, and sees to it that a run that fails changes nothing.
package filejob

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/tlc/tlc"
	"github.com/tlc/tlc/internal/files/catalog"
	"github.com/tlc/tlc/internal/files/safefile"
	"github.com/tlc/tlc/tensor"
)

// A Job is a program and its files.
type Job struct {
	Program *tlc.Program
	Inputs  []string // each [NAME=]FILE[:TENSOR]
	Outputs []string
	Each    []string // patterns: the program is applied to each tensor of an archive that matches one
	Threads int      // 0 means all
	Memory  int64

	Note, Warn func(message string)
	Progress   func(done, total int64) // in bytes of output
}

// A run is a job under way.
type run struct {
	Job
	files       catalog.Catalog
	group       safefile.Group
	targets     []*target
	done, total int64
}

// Run does the job. When ctx ends it discards the outputs and returns at once, although the job may
// be left waiting for a pipe.
func (j Job) Run(ctx context.Context) error {
	r := &run{Job: j, files: catalog.Catalog{Room: j.Memory / 2, Warn: j.Warn}}
	defer r.group.Abort()
	var decided atomic.Bool // whoever sets it chooses between the old files and the new
	result := make(chan error, 1)
	go func() {
		err := r.write(ctx)
		if err == nil && !decided.Swap(true) {
			err = r.group.Commit()
		}
		result <- err
	}()
	select {
	case err := <-result:
		if err != nil && ctx.Err() != nil {
			return context.Cause(ctx)
		}
		return err
	case <-ctx.Done():
		if decided.Swap(true) {
			return <-result
		}
		return context.Cause(ctx)
	}
}

// write makes every output ready to take its name.
func (r *run) write(ctx context.Context) error {
	defer r.files.Close()
	defer func() {
		for _, t := range r.targets {
			t.close()
		}
	}()
	compute := r.once
	if len(r.Each) > 0 {
		compute = r.each
	}
	// An input that changed is the cause of any error, and spoils a result that seems good.
	err := compute(ctx)
	if err := cmp.Or(r.files.Unchanged(), err); err != nil {
		return err
	}
	for _, t := range r.targets {
		if err := t.finish(ctx); err != nil {
			return err
		}
	}
	return nil
}

// once runs the program on one set of inputs.
func (r *run) once(ctx context.Context) error {
	operands, err := matchOutputs(r.Program.Outputs(), r.Outputs)
	if err != nil {
		return err
	}
	inputs, err := Inputs(ctx, &r.files, r.Program.Inputs(), r.Inputs)
	if err != nil {
		return err
	}
	plan, err := Bind(r.Program, inputs...)
	if err != nil {
		return err
	}
	r.report(plan)

	homes, positions := make([]*target, len(operands)), make([]int, len(operands))
	for n, spec := range plan.Outputs() {
		homes[n] = r.targetAt(operands[n].path)
		positions[n] = len(homes[n].items)
		homes[n].items = append(homes[n].items, item{name: operands[n].tensor, spec: spec})
	}
	if err := r.createTargets(); err != nil {
		return err
	}
	outputs := make([]io.WriterAt, len(homes))
	for n, t := range homes {
		outputs[n] = t.data(positions[n])
	}
	return r.apply(ctx, plan, inputs, outputs)
}

// Bind binds a program to tensors. An error goes on to say which files they are.
func Bind(program *tlc.Program, inputs ...*catalog.Tensor) (*tlc.Plan, error) {
	specs := make([]tensor.Spec, len(inputs))
	for n, t := range inputs {
		specs[n] = t.Spec
	}
	plan, err := program.Bind(specs...)
	if err != nil {
		var origins strings.Builder
		for n, name := range program.Inputs() {
			fmt.Fprintf(&origins, "\ninput %s is %v, from %s", name, specs[n], inputs[n].Label)
		}
		return nil, fmt.Errorf("%w%s", err, &origins)
	}
	return plan, nil
}

func (r *run) report(plan *tlc.Plan) {
	for _, note := range plan.Notes() {
		r.Note(note)
	}
}

// targetAt returns the target for one more tensor. Only an archive takes several.
func (r *run) targetAt(path string) *target {
	n := slices.IndexFunc(r.targets, func(t *target) bool { return t.path == path })
	if n < 0 || catalog.FormatOf(path) == catalog.NPY {
		n, r.targets = len(r.targets), append(r.targets, &target{path: path})
	}
	return r.targets[n]
}

func (r *run) createTargets() error {
	for n, t := range r.targets {
		if err := t.create(&r.group); err != nil {
			return err
		}
		if t.stream != nil && slices.ContainsFunc(r.targets[:n], func(other *target) bool { return t.stream.clashes(other.stream) }) {
			return fmt.Errorf("two outputs go to %s", t.stream.name)
		}
		r.total += t.size
	}
	return nil
}

// apply runs a plan on tensors.
func (r *run) apply(ctx context.Context, plan *tlc.Plan, inputs []*catalog.Tensor, outputs []io.WriterAt) error {
	if r.Threads > 0 {
		plan = plan.WithThreads(r.Threads)
	}
	before := r.done
	return r.files.With(ctx, inputs, func(readers []io.ReaderAt) error {
		return plan.RunAt(ctx, outputs, readers, tlc.StreamOptions{
			Memory:   r.Memory,
			InOrder:  slices.ContainsFunc(r.targets, (*target).inOrder),
			Progress: func(done, _ int64) { r.reach(before + done) },
		})
	})
}

func (r *run) reach(done int64) {
	r.done = done
	r.Progress(done, r.total)
}
