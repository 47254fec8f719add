package main

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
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
	Files     []string `arg:"" name:"file" help:"A tensor file, an index of shards, a model's folder or a store, or - for standard input."`
	JSON      bool     `help:"Print one JSON object, on one line, for each file."`
	Anonymous bool     `help:"Do not sign requests to S3."`
}

func (infoCommand) Help() string {
	return `Examples:

	tlc info image.npy
	tlc info model/ --json`
}

const (
	// smallPipe is how much of a pipe is kept in memory by the commands that have no --memory.
	smallPipe = 16 << 20
	// maxShownValue is where the table cuts a value of metadata short, which may be a whole vocabulary.
	maxShownValue = 200
	// alignedRows is how many rows of the table are kept in memory, to give them columns of one width.
	alignedRows = 50_000
)

// Run goes on after a file that cannot be read, as ls does.
func (c infoCommand) Run(ctx context.Context) (outcome error) {
	for _, operand := range c.Files {
		if err := c.describe(ctx, operand); err != nil {
			outcome = report(err)
		}
	}
	return outcome
}

func (c infoCommand) describe(ctx context.Context, operand string) error {
	files := catalog.Catalog{PipeRoom: smallPipe, Anonymous: c.Anonymous, Note: note, Warn: warn}
	defer files.Close()
	file, tensors, single, err := files.Select(ctx, operand)
	if err != nil {
		return err
	}
	if c.JSON {
		return json.NewEncoder(os.Stdout).Encode(describeFile(file, tensors))
	}
	out := bufio.NewWriter(os.Stdout)
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	if single {
		fmt.Fprintf(table, "%s\t%s\n", tensors[0].Label, summary(tensors[0]))
	} else {
		listArchive(table, file)
	}
	return errors.Join(table.Flush(), out.Flush())
}

func listArchive(table *tabwriter.Writer, file *catalog.File) {
	var total uint64
	for _, t := range file.Tensors {
		total += ownBytes(t)
	}
	fmt.Fprintf(table, "%s: %s, %s\n", file.Label, english.Plural(len(file.Tensors), "tensor", ""), humanize.IBytes(total))
	for n, t := range file.Tensors {
		fmt.Fprintf(table, "  %s\t%s\n", catalog.Printable(t.Name), summary(t))
		if (n+1)%alignedRows == 0 {
			_ = table.Flush() // the buffer under it keeps any error
		}
	}
	for _, key := range slices.Sorted(maps.Keys(file.Metadata)) {
		value := file.Metadata[key]
		if len(value) > maxShownValue {
			value = fmt.Sprintf("%s… (%d bytes)", strings.ToValidUTF8(value[:maxShownValue], ""), len(value))
		}
		fmt.Fprintf(table, "  metadata %s = %s\n", catalog.Printable(key), catalog.Printable(value))
	}
}

// summary returns the type, shape and size of a tensor, as cells of a table.
func summary(t *catalog.Tensor) string {
	size := humanize.IBytes(ownBytes(t))
	if t.Chunks != nil {
		size += " in chunks of " + strings.ReplaceAll(fmt.Sprint(t.Chunks), " ", ", ")
	}
	if t.Err == nil {
		return catalog.Printable(t.Spec.String()) + "\t" + size
	}
	if described, ok := t.Native.(fmt.Stringer); ok {
		return catalog.Printable(described.String()) + "\t" + size + " (can only be copied)"
	}
	return "?\t" + catalog.Printable(t.Err.Error())
}

// ownBytes is the size of a tensor's own elements, although a view may span more or less of its storage.
func ownBytes(t *catalog.Tensor) uint64 {
	if t.Err != nil {
		return uint64(t.Size)
	}
	return uint64(t.Spec.Len() * t.Spec.Type.Size)
}

// A fileDescription is the JSON of one file.
type fileDescription struct {
	File     string              `json:"file"`
	Format   string              `json:"format"`
	Tensors  []tensorDescription `json:"tensors"`
	Metadata map[string]string   `json:"metadata,omitempty"`
}

type tensorDescription struct {
	Name        string `json:"name"`
	Type        string `json:"type,omitzero"`
	Shape       []int  `json:"shape,omitzero"`
	Bytes       uint64 `json:"bytes"`
	BigEndian   bool   `json:"big_endian,omitzero"`
	ColumnMajor bool   `json:"column_major,omitzero"`
	Strides     []int  `json:"strides,omitzero"`
	Chunks      []int  `json:"chunks,omitzero"`
	Error       string `json:"error,omitzero"`
}

func describeFile(file *catalog.File, tensors []*catalog.Tensor) fileDescription {
	described := make([]tensorDescription, len(tensors))
	for n, t := range tensors {
		d := tensorDescription{Name: t.Name, Bytes: ownBytes(t), Chunks: t.Chunks}
		if t.Err != nil {
			d.Error = t.Err.Error()
		} else {
			element := t.Spec.Type
			element.BigEndian = false
			d.Type = element.String()
			d.Shape = append([]int{}, t.Spec.Shape...) // rank 0 is [], not absent
			d.BigEndian = t.Spec.Type.BigEndian
			d.ColumnMajor = t.Spec.ColumnMajor
			d.Strides = t.Spec.Strides
		}
		described[n] = d
	}
	return fileDescription{File: file.Path, Format: file.Format.Describe().Name, Tensors: described, Metadata: file.Metadata}
}
