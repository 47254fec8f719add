package main

import (
	"context"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"github.com/tlc/tlc/internal/files/catalog"
)

type infoCommand struct {
	Files []string `arg:"" name:"file" predictor:"file" help:"A .npy, .npz, .safetensors or .safetensors.index.json file, or - for standard input."`
}

func (infoCommand) Help() string {
	return `Examples:

	tlc info image.npy
	tlc info model.safetensors.index.json`
}

// smallPipe is how much of a pipe is kept in memory by the commands that have no --memory.
const smallPipe = 16 << 20

// Run goes on after a file that cannot be read, as ls does.
func (c infoCommand) Run(ctx context.Context) (outcome error) {
	for _, operand := range c.Files {
		if err := describe(ctx, operand); err != nil {
			outcome = report(err)
		}
	}
	return outcome
}

func describe(ctx context.Context, operand string) error {
	files := catalog.Catalog{Room: smallPipe, Warn: warn}
	defer files.Close()
	path, name, picks := catalog.CutTensor(operand)
	file, err := files.Open(ctx, path)
	if err != nil {
		return err
	}
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	switch {
	case picks:
		t, err := file.Pick(name)
		if err != nil {
			return err
		}
		fmt.Fprintf(table, "%s\t%s\n", t.Label, summary(t))
	case file.Format == catalog.NPY:
		fmt.Fprintf(table, "%s\t%s\n", file.Label, summary(file.Tensors[0]))
	default:
		listArchive(table, file)
	}
	return table.Flush()
}

func listArchive(table io.Writer, file *catalog.File) {
	var total int64
	for _, t := range file.Tensors {
		total += t.Size
	}
	fmt.Fprintf(table, "%s: %s, %s\n", file.Label, english.Plural(len(file.Tensors), "tensor", ""), humanize.IBytes(uint64(total)))
	for _, t := range file.Tensors {
		fmt.Fprintf(table, "  %s\t%s\n", catalog.Printable(t.Name), summary(t))
	}
	for _, key := range slices.Sorted(maps.Keys(file.Metadata)) {
		fmt.Fprintf(table, "  metadata %s = %s\n", catalog.Printable(key), catalog.Printable(file.Metadata[key]))
	}
}

// summary returns the type, shape and size of a tensor, as cells of a table.
func summary(t *catalog.Tensor) string {
	size := humanize.IBytes(uint64(t.Size))
	switch {
	case t.Err == nil:
		return catalog.Printable(t.Spec.String()) + "\t" + size
	case t.Entry != nil:
		shape := strings.ReplaceAll(fmt.Sprint(t.Entry.Shape), " ", ", ")
		return catalog.Printable(t.Entry.DType) + shape + "\t" + size + " (can only be copied)"
	}
	return "?\t" + catalog.Printable(t.Err.Error())
}
