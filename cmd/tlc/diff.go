package main

import (
	"context"

	"github.com/tlc/tlc/diff"
)

type diffCommand struct {
	A    string `arg:"" help:"A tensor file, an index of shards, a model's folder or a store. FILE:TENSOR picks one tensor."`
	B    string `arg:"" help:"Another, of any format."`
	JSON bool   `help:"Print one JSON object."`
	threadsFlag
	Memory    byteCount `placeholder:"SIZE" help:"Limit memory, as in 512MiB. Tensors of any size can be compared."`
	Anonymous bool      `help:"Do not sign requests to S3."`
}

func (diffCommand) Help() string {
	return `Names, types, shapes and bits are compared; metadata is not. A tensor that has only been renamed is found, and for one whose elements have been moved by a reshape and a permute, the steps are printed, fit for -e. The exit status is 0 if all is the same, and 1 if not.

Examples:

	tlc diff original/ ported.safetensors
	tlc diff model.pt:conv1.weight conv1.npy`
}

func (c diffCommand) Run(ctx context.Context) error {
	options := diff.Options{Threads: int(c.Threads), Memory: int64(c.Memory), Anonymous: c.Anonymous, Note: note, Warn: warn}
	report, err := diff.Files(ctx, c.A, c.B, options)
	if err != nil {
		return err
	}
	err = printAs(c.JSON, report)
	if err == nil && !report.Same() {
		return refuted
	}
	return err
}
