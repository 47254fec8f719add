package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/tlc/tlc/internal/files/filejob"
)

func init() { handle("share", share) }

// A shareRequest is one step of a job that a cluster shares: a dry run, the opening of the target,
// or a part. It is a conversion, unless it has steps.
type shareRequest struct {
	convertRequest
	Steps *source
}

type shareReply struct {
	Warnings []string `json:"warnings"`
	// Plan is set by a dry run and by an opening, if the target is a store.
	Plan *filejob.StoreSummary `json:"plan"`
}

func share(ctx context.Context, r shareRequest) (any, error) {
	reply := &shareReply{}
	r.Store.Explain = func(plan *filejob.StoreSummary) { reply.Plan = plan }
	if r.Steps != nil {
		return reply, r.runSteps(ctx, reply)
	}
	converted, err := convert(ctx, r.convertRequest)
	if err != nil {
		return nil, err
	}
	reply.Warnings = converted.(*convertReply).Warnings
	return reply, nil
}

func (r shareRequest) runSteps(ctx context.Context, reply *shareReply) error {
	if r.Recipe != nil || r.ShardSize != "" {
		return errors.New("steps make one array, so they cannot go with a recipe or a shard size")
	}
	program, err := r.Steps.program()
	if err != nil {
		return err
	}
	job := filejob.Job{Program: program, Inputs: []string{string(r.Source)}, Outputs: []string{string(r.Target)}}
	job.Options = filejob.Options{Threads: r.Threads, Overwrite: r.Overwrite, DryRun: r.DryRun, Store: r.Store}
	job.Memory, err = byteCount(r.Memory)
	if err != nil {
		return fmt.Errorf("memory: %w", err)
	}
	if r.DryRun { // which gives every warning that the parts would, and from one goroutine
		job.Warn = func(message string) { reply.Warnings = append(reply.Warnings, message) }
	}
	return job.Run(ctx)
}
